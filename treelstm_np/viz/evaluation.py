"""The plots of `treelstm evaluate` and `treelstm compare`."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from treelstm_np.viz.curves import draw_by_size


def plot_confusion(scores: dict[str, Any]) -> Figure:
    """Draw a confusion matrix, with each row shaded by its fractions.

    Args:
        scores: The report of `Model.evaluate`.

    Returns:
        A Matplotlib figure.
    """
    labels = list(scores["confusion"])
    counts = np.array([list(row.values()) for row in scores["confusion"].values()])
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    panels = 1 + ("size" in scores.get("by", ()))
    figure = Figure(figsize=(5.4 * panels, 4.4), layout="constrained")
    axes, *more = figure.subplots(1, panels, squeeze=False)[0]
    if more:
        draw_by_size(more[0], {"this model": scores})
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    for (row, column), fraction in np.ndenumerate(fractions) if len(labels) <= 12 else ():
        cell, colour = f"{counts[row, column]:,}\n{fraction:.0%}", "w" if fraction > 0.6 else "k"
        axes.text(
            column,
            row,
            cell,
            ha="center",
            va="center",
            color=colour,
            size=min(10, 60 / len(labels)),
        )
    axes.set_xticks(range(len(labels)), labels, parse_math=False)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    title = f"Accuracy {scores['accuracy']:.1%} on {scores['pairs']:,} examples"
    axes.set(xlabel="predicted label", ylabel="gold label", title=title)
    return figure


def plot_comparison(report: dict[str, Any]) -> Figure:
    """Draw each model's and baseline's accuracy, with its 95% interval.

    Args:
        report: The report of `experiments.comparison.compare`.

    Returns:
        A Matplotlib figure.
    """
    rows = [*report["models"], *report["baseline_rows"]]
    figure = Figure(figsize=(7, 1.2 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for y, row in enumerate(rows):
        colour = "#0072B2" if y < len(report["models"]) else "#777777"
        axes.plot(row["interval"], [y, y], "|-", color=colour)
        axes.plot(row["accuracy"], y, "o", color=colour)
    names = [textwrap.fill(row["name"], 36) for row in rows]
    axes.set_yticks(range(len(rows)), names, parse_math=False)  # a file's name may hold a $
    task = "two-way accuracy" if report["two_way"] else "accuracy"
    axes.set_xlabel(f"{task} on {report['pairs']:,} examples, with 95% intervals")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", alpha=0.3)
    return figure
