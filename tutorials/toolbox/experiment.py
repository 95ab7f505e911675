"""The capstone's recipe. `model` is the learner's lesson11.py, or a `Reference`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from toolbox import logic
from toolbox.batches import Corpus
from toolbox.pictures import BLUE, GOLD, GREY, RED
from treelstm_np.arrays import Weights

PAIRS, HIDDEN, RATE, BATCH_SIZE = 12_000, 48, 0.01, 16
SCHEDULE = (1, 0.75, 0.5, 0.25)  # the learning rate's factor in each quarter of the run
STYLES = {"tree": (BLUE, "o"), "chain": (GOLD, "s"), "child-blind": (RED, "^")}


def new_weights(model: Any, corpus: Corpus, hidden: int, rng: np.random.Generator) -> Weights:
    """Initial weights that fit the corpus."""
    D = len(corpus.embedding(corpus.train[0].text.words[0]))
    weights: Weights = model.new_model(rng, D, hidden, hidden, len(corpus.labels))
    return weights


def fit(
    model: Any,
    corpus: Corpus,
    shape: str,
    epochs: int = 1,
    hidden: int = HIDDEN,
    rate: float = RATE,
    seed: int = 0,
) -> tuple[Weights, list[float]]:
    """Train a new model on the corpus in one shape. Returns its weights, and each step's loss."""
    rng, losses = np.random.default_rng(seed), []
    weights = new_weights(model, corpus, hidden, rng)
    order = np.concatenate([rng.permutation(len(corpus.train)) for _ in range(epochs)])
    for factor, part in zip(SCHEDULE, np.array_split(order, len(SCHEDULE)), strict=True):
        examples = [corpus.train[n] for n in part]
        starts = range(0, len(examples), BATCH_SIZE)
        batches = [corpus.batch(examples[n : n + BATCH_SIZE], shape) for n in starts]
        weights, more = model.train(weights, batches, factor * rate)
        losses += list(more)
    return weights, losses


def scores_by_size(model: Any, weights: Weights, corpus: Corpus, shape: str) -> list[float]:
    """The test accuracy in percent, for each size of formula."""
    groups = logic.by_size(corpus.test).values()
    return [100 * model.accuracy(weights, corpus.batch(group, shape)) for group in groups]


def plot_losses(axes: Axes, losses: Mapping[str, Sequence[float]], corpus: Corpus) -> None:
    """Each shape's training loss, as a mean over every few steps."""
    for shape, curve in losses.items():
        parts = np.array_split(np.array(curve), min(len(curve), 30))
        steps = np.cumsum([len(part) for part in parts])
        axes.plot(steps, [part.mean() for part in parts], color=STYLES[shape][0], label=shape)
    C = len(corpus.labels)
    axes.axhline(np.log(C), color=GREY, linestyle=":", label=f"guessing: log {C}")
    axes.set(xlabel="step", ylabel="training loss", ylim=(0, 1.45 * np.log(C)))
    axes.legend(loc="upper right", ncols=2)


def plot_sizes(axes: Axes, scores: Mapping[str, ArrayLike], corpus: Corpus) -> None:
    """Accuracy against size. Each shape's scores have a row for each seed."""
    groups = logic.by_size(corpus.test)
    sizes = list(groups)
    axes.axvspan(1, max(logic.TRAIN_SIZES), color=GREY, alpha=0.15, linewidth=0)
    axes.text(1.2, 3, "sizes seen\nin training")
    for shape, rows in scores.items():
        runs, (colour, marker) = np.atleast_2d(rows), STYLES[shape]
        axes.plot(sizes, runs.mean(axis=0), color=colour, marker=marker, label=shape)
        axes.fill_between(sizes, runs.min(axis=0), runs.max(axis=0), color=colour, alpha=0.2)
    commonest = [100 * corpus.majority(group) for group in groups.values()]
    axes.plot(sizes, commonest, color=GREY, linestyle=":", label="commonest label")
    axes.set(xlabel="operators in the larger formula", ylabel="test accuracy, %")
    axes.set(xticks=sizes, xlim=(1, sizes[-1] + 0.5), ylim=(0, 103))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
