"""The plots of the capstone's experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from toolbox import logic
from toolbox.batches import Corpus
from toolbox.pictures import BLUE, GOLD, GREY, RED

STYLES = {"tree": (BLUE, "o"), "chain": (GOLD, "s"), "child-blind": (RED, "^")}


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
