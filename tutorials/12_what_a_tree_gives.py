# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. What a tree gives
#
# **A chain is given every word and every bracket of a formula. So why does the tree beat it? And
# does it win on English too?**
#
# To find out what one part of a model contributes, change that part and nothing else. That is
# called an **ablation**. We will do it three times: on formulas, on sentences from a small grammar,
# and on real English.

# %% tags=["hide-input"]
from collections import Counter
from functools import cache

import numpy as np

from toolbox import corpora, curves, experiment, logic
from toolbox.backend import choose_backend
from toolbox.pictures import GREY, draw_tree, panels, set_style, show_picture
from toolbox.reference import Reference
from toolbox.stories import LEMMAS, RELATIONS, story
from treelstm_np import Forest, MissingResourceError, threads
from treelstm_np.cells import Inputs, child_sum, get_cell
from treelstm_np.data import formulas
from treelstm_np.layers import linear
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

set_style()
backend = choose_backend()
seeds = range(3 if backend == "cython" else 1)

# %% [markdown]
# ## Formulas, as they grow
#
# This is your capstone again, with twice as many pairs. The same cell is trained in three ways: on
# each formula's tree, on its words as a chain, and child-blind, on its root alone. The training
# formulas have up to 4 operators. The test formulas are new and have up to 12, where only a model
# that has learnt the *rules* can do well.

# %%
model, corpus = Reference(backend), logic.corpus(pairs=24_000)
scores = {"tree": [], "chain": [], "child-blind": []}
with threads.limit(1):
    for shape in scores:
        for seed in seeds:
            weights, _ = experiment.fit(model, corpus, shape, seed=seed)
            scores[shape].append(experiment.scores_by_size(model, weights, corpus, shape))

# %% tags=["hide-input"]
curves.plot_sizes(panels(1, 4)[0], scores, corpus)
show_picture(
    "Test accuracy against the size of the formulas. The tree is highest at every size. The chain "
    "starts lower, and falls much faster. The child-blind cell stays near the commonest label. "
    "The figures are printed below."
)

means = {shape: np.mean(runs, axis=0) for shape, runs in scores.items()}
for name, row in {"operators": logic.TEST_SIZES, **means}.items():
    print(f"{name:12}", *(f"{number:3.0f}" for number in row))
assert (means["tree"] > means["chain"] + 15)[1:].all()
assert (means["chain"] > means["child-blind"])[:3].all()
assert means["chain"][-1] < means["child-blind"][-1] + 10

# %% [markdown]
# Each line is a mean over the seeds, and its band runs from the worst seed to the best.
#
# **The child-blind cell** sees only the top operator of each formula. It does little better than
# always giving the commonest label. So this task does need the recursion.
#
# **The chain** has all the information, and does well on the smallest formulas. But it must learn
# for itself what a bracket means: put the work so far aside, and pick it up at the matching
# bracket. That is hard to learn from so few pairs, so the chain is already behind at 4 operators.
# Larger formulas have deeper brackets than any that it trained on, and by 12 operators it is little
# better than the child-blind cell.
#
# **The tree** has three small rules to learn, one for each operator. `and` does the same job on two
# large subformulas as on two letters, so a large formula asks for nothing new. The meaning of the
# whole is built from the meanings of its parts, and the network is built in the same way. Its score
# still falls, because each node is slightly wrong and the errors add up.
#
# The tree also shortens the gradient's journey, which lesson 3 showed to matter:

# %%
largest = logic.by_size(corpus.test)[12]
sides = [max(pair.text, pair.hypothesis, key=len) for pair in largest]
as_tree = np.mean([max(tree.heights) for tree in sides])
as_chain = np.mean([len(logic.tokens(tree)) - 1 for tree in sides])
print(formulas.show(sides[0]))
print(f"steps from the farthest word to the loss: tree {as_tree:.0f}, chain {as_chain:.0f}")
assert as_chain > 4 * as_tree

# %% [markdown]
# `treelstm train logic` runs the full task, with six letters and a larger model.
#
# ## Sentences: the same words, and another meaning
#
# English has no brackets, but it has the same kind of structure. Here we compare the tree and the
# chain with a **bag of words**, which knows which words occur but not how they are arranged. We ask
# each of them two questions.
#
# *Who does what to whom?*
#
# > The dog that the cat saw chased the fox.
# >
# > The cat that the dog saw chased the fox.
#
# The words are the same. So are their grammatical roles: in both, "dog" and "cat" are subjects.
# Only the tree says *whose* subject each is.
#
# *What does a negation apply to?* That is called its **scope**.
#
# > The dog that never saw the cat chased the fox.
# >
# > The dog that saw the cat never chased the fox.
#
# In the first there was a chase, and in the second there was none. A bag of words gets the same
# input for both sentences of a pair, so it must get one wrong, however large it is and however long
# it trains. In the tree, the scope is plain: "never" applies to the verb that it hangs from. (The
# pictures leave out "the" and "that".)

# %% tags=["hide-input"]
words = ["dog", "never", "saw", "cat", "chased", "fox"]
shapes = {"a chase": [4, 2, 0, 2, -1, 4], "no chase": [4, 4, 0, 2, -1, 4]}
for axes, (title, parents) in zip(panels(2, 2.6), shapes.items(), strict=True):
    draw_tree(parents, words, axes=axes).set_title(title)
show_picture(
    "Two trees of the same words. In the first, 'never' hangs from 'saw', so the chase happened. "
    "In the second it hangs from 'chased', so it did not."
)

# %% [markdown]
# A small grammar writes sentences like those, with their trees. It also has "managed to", which
# passes a claim on, and "failed to", which reverses it. We train on sentences of two or three
# clauses. We test on new ones like them, and on sentences of six clauses.

# %%
rng = np.random.default_rng(0)
data = {
    "train": [story(rng, clauses=2 + n % 2) for n in range(2000)],
    "short": [story(rng, clauses=2 + n % 2) for n in range(500)],
    "long": [story(rng, clauses=6) for _ in range(500)],
}
seen = {s.tree.words for s in data["train"]}
data["short"] = [s for s in data["short"] if s.tree.words not in seen]

for s in [*data["train"][:3], data["long"][0]]:
    print(f"{s.tree.text}\n  the dog is the chaser: {s.dog_chases}   it happened: {s.happened}\n")

# %% [markdown]
# To keep the comparison fair, only the list of parents changes. The cell, the number of weights and
# the training are the same. Each word's $x$ marks its lemma and its **dependency relation**, such
# as subject or object, since lesson 4 showed that a Child-Sum node cannot otherwise tell its
# children apart. The bag and the chain get those relations too.


# %%
SHAPES = {
    "bag": lambda tree: [len(tree)] * len(tree) + [-1],  # every word under one extra root
    "chain": lambda tree: [*range(1, len(tree)), -1],
    "tree": lambda tree: tree.parents,
}
FEATURES = [*LEMMAS, *RELATIONS, "denied"]


@cache
def lay_out(split, shape, polarity):
    """All of a split's sentences as one forest, and its inputs."""
    trees, xs = [SHAPES[shape](s.tree) for s in data[split]], []
    for s, parents in zip(data[split], trees, strict=True):
        x = np.zeros((len(parents), len(FEATURES)), np.float32)
        for j, names in enumerate(zip(s.tree.lemmas, s.tree.relations, strict=True)):
            x[j, [FEATURES.index(name) for name in names]] = 1
            x[j, -1] = polarity and s.polarity[j] < 0  # used at the end of the lesson
        xs.append(x)
    return Forest(trees), Inputs(*np.unique(np.concatenate(xs), axis=0, return_inverse=True))


# %% [markdown]
# A linear layer reads the root's $h$ and answers yes or no. The training loop is the one that you
# wrote in lesson 11, but it uses the package's cell. The forget gates start open, as in lesson 3.

# %% tags=["hide-input"]
cell = get_cell("child_sum", backend)
H, steps, batch_size = 24, 600, 32


def train_and_test(question, shape, polarity, seed):
    """The accuracy on the short and on the long test sentences."""
    rng = np.random.default_rng(seed)
    w = child_sum.init_weights(rng, len(FEATURES), H)
    w["b"][3 * H :] += 2
    w["W_p"], w["b_p"] = linear.init(rng, H, 2)
    w = {name: weight.astype(np.float32) for name, weight in w.items()}
    dw, m, v = ({name: np.zeros_like(w[name]) for name in w} for _ in range(3))
    y = {split: np.array([getattr(s, question) for s in data[split]], int) for split in data}

    def forward(forest, inputs):
        h, memo = cell.encode(forest, inputs, {name: w[name] for name in "WUb"}, forest.roots)
        return linear.forward(w["W_p"], w["b_p"], h), h, memo

    everything, (table, rows) = lay_out("train", shape, polarity)
    for t in range(1, steps + 1):
        chosen = rng.integers(len(y["train"]), size=batch_size)
        forest, nodes = everything.select(chosen)
        z, h, memo = forward(forest, Inputs(table, rows[nodes]))
        _, dz = cross_entropy(z, y["train"][chosen])
        dw["W_p"], dw["b_p"], dh = linear.backward(w["W_p"], h, dz)
        cell.encode_backward(memo, dh, {name: dw[name] for name in "WUb"})
        for name in w:
            adam_step(w[name], dw[name], m[name], v[name], 0.02, t)
    return [
        np.mean(forward(*lay_out(split, shape, polarity))[0].argmax(axis=1) == y[split])
        for split in ("short", "long")
    ]


def compare(question, title, polarity=False):
    """Train each shape, and plot the results. Return each one's mean accuracy on long sentences."""
    with threads.limit(1):
        runs = [[train_and_test(question, s, polarity, seed) for seed in seeds] for s in SHAPES]
    scores, [axes] = 100 * np.array(runs), panels(1, 3.2)
    for n, name in enumerate(("2 or 3 clauses", "6 clauses")):
        x = np.arange(len(SHAPES)) + 0.4 * n - 0.2
        bars = axes.bar(x, scores[..., n].mean(axis=1), 0.38, label=name, color=f"C{3 * n}")
        axes.bar_label(bars, fmt="%.0f", label_type="center", color="white", weight="bold")
        axes.plot(x, scores[..., n], "k.")
    axes.axhline(50, color=GREY, linestyle=":", zorder=0)
    axes.set(title=title, ylabel="accuracy, %; a dot per seed", ylim=(0, 104))
    axes.set_xticks(range(len(SHAPES)), SHAPES)
    axes.figure.legend(loc="outside lower center", ncols=2)
    means = dict(zip(SHAPES, scores.mean(axis=1), strict=True))
    bars = (f"{shape} {short:.0f}% and {long:.0f}%" for shape, (short, long) in means.items())
    show_picture(f"{title} Accuracy on short and on long sentences. {'; '.join(bars)}.")
    return {shape: long for shape, (_, long) in means.items()}


# %% [markdown]
# ### Who does what to whom
#
# Guess first: how will each shape do on the long sentences?

# %%
who = compare("dog_chases", "Is the dog the chaser?")
assert who["bag"] + 10 < who["chain"] < who["tree"]

# %% [markdown]
# The bag beats 50% by using one clue: a dog that is an object is seldom the chaser. It gets no
# further than that. The chain learns the short sentences, and slips on the long ones. In "the dog
# that the cat that the fox saw helped chased the hen", it has to keep a stack of subjects and match
# each to its verb. In the tree, "dog" is a child of "chased", however many words lie between them.
#
# ### The scope of negation

# %%
scope = compare("happened", "Did the chase happen?")
assert scope["bag"] + 20 < min(scope["chain"], scope["tree"])

# %% [markdown]
# The bag fails again: it can count the negations, but cannot tell which of them apply to the chase.
# But here the chain does as well as the tree. In this grammar, every word that can negate "chase"
# stands just before it, so reading order is enough. **A tree helps where words that belong together
# are far apart.** And remember that our trees are perfect, while a parser's have mistakes.
#
# ### Polarity goes down, and evidence comes up
#
# A Tree-LSTM's states flow only upward. When it reads "chase", it cannot know that "failed" stands
# above. It has to carry the chase up, and learn to reverse it at each negation on the way. That
# took 2,000 examples of one small grammar. A real corpus may have a handful for each construction.
#
# But scope follows rules that we can write down. Walk *down* the tree, as a backward pass does, and
# give each node a **polarity**: asserted, $+$, or denied, $-$. A node starts with its parent's
# polarity. The polarity flips at the verb after "failed to", and it flips at a verb that has
# "never" as a child. A relative clause starts again at $+$.

# %% tags=["hide-input"]
words = ["dog", "that", "never", "saw", "cat", "failed", "to", "chase", "fox"]
signs = "+−−−−+−−−"
labels = [f"{word} {sign}" for word, sign in zip(words, signs, strict=True)]
draw_tree([5, 3, 3, 0, 3, -1, 7, 5, 7], labels, backward=True)
show_picture(
    "The tree of 'dog that never saw cat failed to chase fox'. 'failed' and 'dog' are marked "
    "plus. 'saw', 'chase' and the words below them are marked minus."
)

# %% [markdown]
# Put that into each node's $x$, as one more feature, and train again.

# %%
marked = compare("happened", "With polarity: did the chase happen?", polarity=True)
assert min(marked.values()) > 95

# %% [markdown]
# Now even the bag succeeds, because it only has to check whether the word "chase" is marked as
# denied. The credit still goes to the tree, because we used it to compute the feature. The network
# is left with the easy part, which is to gather the evidence.
#
# This division of labour is the idea of **natural logic**. There, polarity says which edits keep a
# sentence true. "A dog barked" entails "an animal barked", but under "no" the direction reverses:
# "no animal barked" entails "no dog barked". The package's
# [default model](../docs/aligned.md#natural-logic) computes polarity from the root down, with fixed
# rules. Its Tree-LSTM composes that evidence from the leaves up, and learns how far to trust it.
#
# ## Real English: RTE3
#
# Now give the capstone's model the real thing: the 800 training pairs of RTE3, with a parser's
# trees and pretrained word vectors. There are two labels, so guessing gets 50%. Will the tree beat
# the chain, and the chain beat the child-blind cell, as they did on formulas?

# %%
try:
    rte3 = corpora.rte3()
except MissingResourceError as error:
    rte3 = None
    print(error)
else:
    train, test = rte3.train, rte3.test
    print(f"{train[0].text.text}\n  -> {train[0].hypothesis.text}\n  {rte3.labels[train[0].y]}\n")
    with threads.limit(1):
        for shape in scores:
            weights, _ = experiment.fit(model, rte3, shape, epochs=4)
            seen, new = (model.accuracy(weights, rte3.batch(part, shape)) for part in (train, test))
            print(f"{shape:12} training pairs {seen:4.0%}   test pairs {new:4.0%}")
            assert new < corpora.rte3_overlap()
    print(f"counting shared words:             test pairs {corpora.rte3_overlap():4.0%}")

# %% [markdown]
# No. Each shape does far better on its training pairs than on new ones, and none beats the baseline
# that only counts shared words. With 800 test pairs, a score is good to about 3.5 points either way
# (lesson 9), so ignore small gaps between the shapes.
#
# The code is the same, so the reason must be in the data.


# %% tags=["hide-input"]
def words_of(pairs):
    return [word.lower() for pair in pairs for word in pair.text.words + pair.hypothesis.words]


for name, source in {"formulas": corpus, "RTE3": rte3}.items():
    if source is not None:
        seen = Counter(words_of(source.train))
        known = set(seen)
        unseen = np.mean([not known.issuperset(words_of([pair])) for pair in source.test])
        print(f"{name}: {len(source.train):,} training pairs, {len(known):,} different words")
        print(f"  times that the median word is seen: {np.median(list(seen.values())):,.0f}")
        print(f"  {unseen:.0%} of test pairs have a word that was never seen")

# %% [markdown]
# - **There is far more to learn, from far fewer examples.** Logic has three operators, and each is
#   seen thousands of times. RTE3 has thousands of words, and most are seen once or twice.
# - **The root cannot hold enough.** A formula's whole meaning is a truth table of eight bits, which
#   fits easily in $h$. A news sentence has names, dates and places, and the tree must compress it
#   without knowing which of them the hypothesis will ask about.
# - **The answer is often not in the words.** That "X was born in Lyon" entails "X was born in
#   France" is a fact about the world. No rule of composition gives it.
# - **The trees are guesses.** A parser makes mistakes, and a formula's tree is exact.
#
# This is why the package's default model for English does not start from words alone. It first
# aligns the hypothesis with the text and computes polarity, and the tree learns from those.
#
# ## What to keep
#
# - To learn what a structure gives, change the structure and nothing else.
# - A tree wins where the meaning is built from parts, by a few rules that are seen many times.
# - A chain keeps up while the words that belong together are close. A tree makes them close.
# - Context goes down a tree, and evidence comes up. What a rule can compute need not be learnt.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 12
# ```
#
# 1. `subject_of`: who does it, read from the tree.
# 2. `polarity`: pass polarity down, with your own 5.1.
# 3. `compose`: compose evidence up, seeing only what a cell sees.
# 4. `truth_table`: write by hand the three rules that the tree had to learn for formulas.
#
# Then move your own model to RTE3, and see whether it fares any better. It needs the data and the
# parser of [lesson 9](09_training.py).
#
# ```console
# python tutorials/capstone.py rte3
# ```
#
# You can also change the experiments above. Train on 200 sentences: which shape suffers most? Leave
# the relations out of $x$: what can the tree still answer?
