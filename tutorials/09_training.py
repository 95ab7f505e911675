# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. Training, and what a score is worth
#
# **The paper that this package implements reports 82 to 87% on RTE3, from 800 training pairs. We
# have its model, and our gradients are right. What do we get?**
#
# A gradient check tells you whether the code does what you meant. This lesson is about the checks
# that tell you whether a *result* means what you think.

# %% tags=["hide-input"]
import logging
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np

import treelstm_np
from toolbox.backend import choose_backend
from toolbox.corpora import choose
from toolbox.pictures import BLUE, GREEN, GREY, RED, panels, set_style, show_picture
from toolbox.reading import show
from treelstm_np.tasks.entailment import baselines
from treelstm_np.tasks.entailment_baselines import word_overlap
from treelstm_np.training.evaluation import accuracy_of

set_style()
logging.getLogger("treelstm_np").setLevel(logging.ERROR)  # a dozen runs would repeat their notes

# %% [markdown]
# ## The data
#
# RTE3 has long sentences from news and the web, and two labels. SICK has 4,500 training pairs of
# short picture captions, and three labels. This lesson never downloads. It uses each one that is on
# your machine. If one is missing, synthetic pairs stand in for it. They show the method, but say
# nothing about the real corpus. Every printed figure names its corpus. To get both:
#
# ```console
# python -m pip install -e ".[parse]"
# treelstm download
# ```
#
# The first run then parses their sentences, which adds about a minute, once.

# %%
backend = choose_backend()
small, large = choose()
print(f"\n{small.train[0].text}\n  -> {small.train[0].hypothesis}\n  {small.train[0].label}")

# %% [markdown]
# ## Baselines first
#
# Before you train anything, find out how well a trivial method does. One **baseline** always gives
# the commonest label. Another only counts shared words, and knows no word's meaning:

# %% tags=["remove-input"]
show(word_overlap)

# %%
for corpus in (small, large):
    scores = baselines(corpus.train, corpus.test)
    print(f"{corpus.name}: majority {scores['majority']:.1%}, overlap {scores['overlap']:.1%}")

# %% [markdown]
# (Word overlap helps a lot in real corpora. The synthetic corpus is built so that it helps little.)
#
# ## Train
#
# `treelstm_np.train` is lesson 7's loop on lesson 8's kernel. We take the paper's first model, with
# 48 hidden units in place of 300 so that a run takes seconds. After each **epoch**, one pass
# through the training pairs, it is scored on **validation** pairs that it does not learn from. We
# keep the weights of the best epoch, which is called **early stopping**. Only those weights are
# scored on the *test* pairs.


# %%
def train(corpus, epochs, seed=0):
    settings = {"preset": "paper-1", "hidden": 48, "head": 32, "epochs": epochs, "patience": epochs}
    return treelstm_np.train(corpus, seed=seed, backend=backend, threads=1, **settings)


model = train(small, epochs=16)
report = model.report
for part in ("training", "validation", "test"):
    print(
        f"{small.name}, {part:10} {report[part]['accuracy']:6.1%} of {report[part]['pairs']} pairs"
    )

# %% [markdown]
# On RTE3 the test score is a long way from 82%. So is that of the full-size model, in
# [Results](../docs/results.md). These scores belong to the one epoch that was kept. Does the model
# fail to learn in the others too? We will plot its loss in every epoch. For comparison, we train it
# once more with the labels *shuffled*, so that there is nothing true to find.

# %%
rng = np.random.default_rng(0)
labels = rng.permutation([pair.label for pair in small.train]).tolist()
nonsense = [replace(pair, label=label) for pair, label in zip(small.train, labels, strict=True)]
shuffled = train(replace(small, train=nonsense), epochs=16).report

# %% tags=["hide-input"]
plots = panels(2, 2.6, sharey=True)
for axes, run, title in zip(plots, (report, shuffled), ("true", "shuffled"), strict=True):
    history = run["history"][0]
    epochs = [epoch["epoch"] for epoch in history]
    axes.plot(epochs, [epoch["loss"] for epoch in history], label="training")
    axes.plot(epochs, [epoch["validation_loss"] for epoch in history], label="validation")
    axes.set(
        title=f"{small.name}, {title} labels", xlabel="epoch", ylabel="loss", xticks=epochs[1::2]
    )
    assert history[-1]["loss"] < 0.5 * history[0]["loss"]
    assert history[-1]["validation_loss"] > 2 * history[-1]["loss"]
plots[0].set(ylim=0)
plots[0].legend()
show_picture(
    "Loss by epoch, with true labels and with shuffled ones. In both, the training loss falls "
    "while the validation loss ends far above it."
)

print(f"{model.networks[0].parameters.values.size:,} weights, {len(small.train)} pairs")

# %% [markdown]
# The model fits shuffled labels about as easily as true ones. It has so many weights for each pair
# that it can learn the answers by heart. That is **overfitting**: the training loss falls while the
# validation loss does not. A falling training loss shows that backpropagation works. It shows
# nothing else.
#
# ## Error bars
#
# Could a gap of thirty points be luck? Suppose that a model is right with probability
# $p$. Its score on one pair is 1 or 0, with mean $p$ and variance
#
# $$ p \, (1 - p)^2 + (1 - p) \, p^2 = p \, (1 - p) $$
#
# Over $n$ independent pairs the variances add up to $n \, p (1 - p)$. Dividing the total by $n$
# divides its variance by $n^2$. So an accuracy has the **standard error**
#
# $$ \sqrt{\frac{p \, (1 - p)}{n}} $$
#
# In 19 tests out of 20, the measured accuracy is within two standard errors of the true one. For
# $p = 0.5$ and RTE3's 800 test pairs, the standard error is 1.8 points, so any score is good to
# about $\pm 3.5$.

# %%
p, n = report["test"]["accuracy"], report["test"]["pairs"]
error = np.sqrt(p * (1 - p) / n)
low, high = report["test"]["interval"]
print(f"{small.name}, by hand: {p - 1.96 * error:.1%} to {p + 1.96 * error:.1%}")
print(f"{small.name}, by the package: {low:.1%} to {high:.1%}")
assert small.name != "RTE3" or high < 0.8

# %% [markdown]
# (The package uses Wilson's interval, which also behaves near 0 and 100%.)
#
# Luck can add more if you look at the test score again and again, and report the best. The paper
# trains for up to 350 epochs, which would give 350 looks. How much could that add? Let 350 coins
# each guess the labels of 800 pairs, and take the best coin.

# %%
coins = rng.random((350, 800)) < 0.5
scores = coins.mean(axis=1)
best = accuracy_of(coins[scores.argmax()])

# %% tags=["hide-input"]
panels(1, 2.6)
plt.hist(100 * scores, np.arange(43, 58, 0.5), color=GREY, label="350 coins")
plt.axvline(100 * scores.max(), color=BLUE, label="the best of them")
plt.axvspan(82.2, 86.9, color=RED, alpha=0.4, label="the paper's model")
plt.legend(loc=(0.3, 0.4), handlelength=1)
plt.gca().set(xlabel="accuracy on 800 pairs, %", ylabel="coins")
show_picture(
    "The scores of 350 coins on 800 pairs form a heap around 50%. The best is near 55%, far below "
    "the paper's 82 to 87%."
)

print(f"the best coin: {best['accuracy']:.1%}, 'interval' from {best['interval'][0]:.1%}")
assert 0.5 < best["interval"][0] < best["accuracy"] < 0.6

# %% [markdown]
# The best coin seems to beat chance, even allowing for its error bar. That is why we choose epochs
# and settings on validation pairs, and look at the test once. But even this adds only about five
# points, and not thirty. Luck is not the explanation.
#
# ## A learning curve
#
# Now take the larger corpus, and give the same model more and more of it. The starting weights and
# the order of the pairs are random, so we try more than one seed.

# %%
sizes = [len(large.train) // divisor for divisor in (20, 5, 1)]
seeds = range(3 if backend == "cython" else 1)
runs = [
    [train(replace(large, train=large.train[:size]), 6, seed).report for seed in seeds]
    for size in sizes
]
accuracy = 100 * np.array([[run["test"]["accuracy"] for run in row] for row in runs])

# %% tags=["hide-input"]
plt.semilogx(sizes, accuracy.mean(axis=1), color=BLUE, label="Tree-LSTM; a dot per seed")
plt.plot(sizes, accuracy, "o", color=BLUE, markersize=4)
for name, colour, line in [("overlap", GREEN, "--"), ("majority", GREY, ":")]:
    plt.axhline(100 * runs[-1][0]["baselines"][name], color=colour, linestyle=line, label=name)
plt.gca().set(title=large.name, xlabel="training pairs", ylabel="test accuracy, %")
plt.xticks(sizes, sizes)
plt.minorticks_off()
plt.legend()
show_picture(
    "Test accuracy rises with the number of training pairs, and ends above both baselines. The "
    "figures are printed below."
)

for size, row in zip(sizes, accuracy, strict=True):
    print(
        f"{large.name}, {size:5} pairs: {row.mean():.1f}%, from {row.min():.1f} to {row.max():.1f}"
    )
assert accuracy[-1].min() > max(accuracy[0].max(), 100 * runs[-1][0]["baselines"]["overlap"])

# %% [markdown]
# On this corpus the same code, given enough examples, leaves both baselines behind. How many are
# enough depends on the corpus. The overlap baseline is told to look for the hypothesis's words in
# the text. Our model must discover that rule from the training pairs, and its head sees only two
# sentence vectors. The rule is easier to discover when the same few words keep coming back. So
# count how many of a test pair's words are new:


# %%
def words(pair):
    return set(f"{pair.text} {pair.hypothesis}".lower().split())


for corpus in (small, large):
    some = corpus.train[: len(small.train)]
    seen = set().union(*map(words, some))
    new = np.mean([len(words(pair) - seen) for pair in corpus.test])
    print(f"{corpus.name}: after {len(some)} pairs, a test pair has {new:.1f} words never seen")

if small.name == "RTE3":
    print("\nEach RTE3 pair is about something new. Probably 800 such pairs are too few")
    print("to teach the rule that the overlap baseline has built in.")
else:
    print("\nRTE3 was not used, so this run shows nothing about it, or about the paper's figure.")

# %% [markdown]
# [Results](../docs/results.md) has the full-size models on the real RTE3, over several seeds. They
# do not reproduce 87%, and we do not know how it came about. What cannot be learnt from so few
# pairs can be supplied as input: the package's [default model](../docs/aligned.md) gives each node
# features beyond its word, and [lesson 12](12_what_a_tree_gives.py) shows the idea. It still uses
# the cell and the backward pass of lesson 5. Train both models, and compare them with the baselines
# and the error bars in mind:
#
# ```console
# treelstm train rte3 --preset paper-1 --out paper.safetensors
# treelstm train rte3 --out aligned.safetensors
# ```
#
# ## What to keep
#
# - Work out the baselines first.
# - A model that can fit shuffled labels proves nothing by fitting true ones.
# - Give a score with its error bar and its spread over seeds. Choose on validation, and test once.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 9
# ```
#
# 1. `pairs_needed`: how large must a test set be, to measure to within one point?
# 2. `honest_score`: early stopping, without a peek at the test.
# 3. `split_by_text`: hold out validation pairs so that no text is on both sides.
# 4. `sign_test`: is one model really better than another, on the same test pairs?
# 5. `fit_baseline`: logistic regression, from your own loss and your own Adam.
