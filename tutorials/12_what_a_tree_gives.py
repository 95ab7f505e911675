# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. What a tree gives that a bag of words cannot
#
# **Two sentences have the very same words, and one says the opposite of the other. What must a
# model see, to tell them apart?**
#
# A **bag of words** knows which words occur, and nothing of how they are arranged. A chain knows
# their order. A tree knows which word belongs to which. We will give one cell the same sentences in
# all three shapes, and ask it two questions.

# %% tags=["hide-input"]
from functools import cache

import matplotlib.pyplot as plt
import numpy as np

from toolbox.backend import choose_backend
from toolbox.pictures import GREY, draw_tree, panels, set_style
from toolbox.stories import LEMMAS, RELATIONS, story
from treelstm_np import Forest, threads
from treelstm_np.cells import Inputs, child_sum, get_cell
from treelstm_np.layers import linear
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

set_style()

# %% [markdown]
# ## The same words, and another meaning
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
plt.show()

# %% [markdown]
# ## The experiment
#
# A small grammar writes sentences like those, with their trees. It also has "managed to", which
# passes a claim on, and "failed to", which reverses it. We train on sentences of two or three
# clauses. We test on new ones like them, and on sentences of six clauses, where only a model that
# has learnt the *rule* will do well.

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
# wrote in lesson 11, here on the package's kernel, with the forget gates opened as in lesson 3.

# %% tags=["hide-input"]
backend = choose_backend()
cell, H = get_cell("child_sum", backend), 24
seeds, steps, batch_size = (range(3), 600, 32) if backend == "cython" else (range(1), 200, 8)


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


def experiment(question, title, polarity=False):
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
    plt.show()
    return dict(zip(SHAPES, scores[..., 1].mean(axis=1), strict=True))


# %% [markdown]
# ## Who does what to whom
#
# Guess first: how will each shape do on the long sentences?

# %%
who = experiment("dog_chases", "Is the dog the chaser?")
assert backend == "numpy" or who["bag"] + 10 < who["chain"] < who["tree"]

# %% [markdown]
# The bag is above 50%, since a dog that is an object is seldom the chaser, and there it stops. The
# chain learns the short sentences, and slips on the long ones. In "the dog that the cat that the
# fox saw helped chased the hen", it has to keep a stack of subjects and match each to its verb. In
# the tree, "dog" is a child of "chased", however many words lie between them.
#
# ## The scope of negation

# %%
scope = experiment("happened", "Did the chase happen?")
assert backend == "numpy" or scope["bag"] + 20 < min(scope["chain"], scope["tree"])

# %% [markdown]
# The bag fails again: it can count the negations, and cannot tell which of them count. But here the
# chain does as well as the tree. In this grammar, every word that can negate "chase" stands just
# before it, so reading order is enough. **A tree helps where words that belong together are far
# apart.** And remember that our trees are perfect, while a parser's have mistakes.
#
# ## Polarity goes down, and evidence comes up
#
# A Tree-LSTM's states flow only upward. When it reads "chase", it cannot know that "failed" stands
# above. It has to carry the chase up, and learn to reverse it at each negation on the way. That
# took 2,000 examples of one small grammar. A real corpus may have a handful for each construction.
#
# But scope follows rules that we can write down. Walk *down* the tree, as a backward pass does, and
# give each node a **polarity**: asserted, $+$, or denied, $-$. A node takes its parent's. That
# flips below "fail", and flips at a verb that has a "never". A relative clause starts again at $+$.

# %% tags=["hide-input"]
words = ["dog", "that", "never", "saw", "cat", "failed", "to", "chase", "fox"]
signs = "+−−−−+−−−"
labels = [f"{word} {sign}" for word, sign in zip(words, signs, strict=True)]
draw_tree([5, 3, 3, 0, 3, -1, 7, 5, 7], labels, backward=True)
plt.show()

# %% [markdown]
# Put that into each node's $x$, as one more feature, and train again.

# %%
marked = experiment("happened", "Did the chase happen? With polarity", polarity=True)
assert backend == "numpy" or min(marked.values()) > 95

# %% [markdown]
# Now even the bag succeeds, for all it has to find is one word: "chase", denied or not. That is no
# point for bags. The tree was used to compute the feature, and the network is left with the easy
# part: to gather the evidence.
#
# This division of labour is the idea of **natural logic**. There, polarity says which edits keep a
# sentence true. "A dog barked" entails "an animal barked", but under "no" the direction reverses:
# "no animal barked" entails "no dog barked". The package's
# [default model](../docs/aligned.md#natural-logic) computes polarity from the root down, with fixed
# rules. Its Tree-LSTM composes that evidence from the leaves up, and learns how far to trust it.
#
# ## What to keep
#
# - A bag of words cannot see who does what to whom, nor what a negation applies to.
# - A chain can, while the words concerned are close. A tree makes them close.
# - Context goes down a tree, and evidence comes up. What a rule can compute need not be learnt.
# - To learn what a structure gives, change the structure and nothing else: an **ablation**.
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
#
# Then change the experiment. Train on 200 sentences: which shape suffers most? Leave the relations
# out of $x$: what can the tree still answer? Add a fourth shape, a chain read from right to left.
