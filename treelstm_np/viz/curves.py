"""The picture that `treelstm train` saves: the learning curve, and accuracy by size."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from treelstm_np.files import atomic


def learning_curve(report: Mapping[str, Any], title: str = "") -> Figure:
    """Loss and validation figure by epoch, one line for each member. A dot marks the epoch kept."""
    history, scored = report["history"], report.get("test", report["validation"])
    panels = 2 + ("size" in scored.get("by", ()))
    figure = Figure(figsize=(4.5 * panels, 3.6))
    # Fixed margins, since an automatic layout would draw the figure twice.
    margins = {"left": 0.16 / panels, "right": 0.98, "bottom": 0.14, "top": 0.89, "wspace": 0.22}
    left, right, *more = figure.subplots(1, panels, gridspec_kw=margins)
    merit = "accuracy" if "accuracy" in history[0][0] else "pearson"
    lines = [(left, "loss", "training", "C0"), (left, "validation_loss", "validation", "C1")]
    for axes, key, label, colour in [*lines, (right, merit, "validation", "C1")]:
        for m, (epochs, best) in enumerate(zip(history, report["best_epochs"], strict=True)):
            axes.plot(
                [epoch["epoch"] for epoch in epochs],
                [epoch[key] for epoch in epochs],
                "o-",
                color=colour,
                markevery=[best - 1],
                label=None if m else label,
            )
    for axes, name in ((left, "loss"), (right, merit)):
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend()
    if more:
        draw_by_size(more[0], {"this model": scored} | report.get("ablations", {}))
    figure.suptitle(title, parse_math=False)  # a file's name may hold a $
    return figure


def draw_by_size(axes: Axes, reports: Mapping[str, Mapping[str, Any]]) -> None:
    """A line for each report's `by["size"]`, and one for the first report's majority baseline."""
    bands = next(iter(reports.values()))["by"]["size"]
    sizes, units = zip(*(band.split() for band in bands), strict=True)
    for name, report in reports.items():
        accuracies = [band["accuracy"] for band in report["by"]["size"].values()]
        axes.plot(sizes, accuracies, "o-", markersize=4, label=name.replace("_", " "))
    commonest = [band["majority"] for band in bands.values()]
    axes.plot(sizes, commonest, ":", color="grey", label="commonest label")
    axes.set(xlabel=units[-1], ylabel="accuracy")
    axes.tick_params("x", labelsize="x-small" if len("".join(sizes)) > 30 else None)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    axes.legend()


def save_learning_curve(path: Path, report: Mapping[str, Any], title: str, mark: str) -> None:
    """Write the picture as a PNG, with `mark` as the Software field of its metadata."""
    figure = learning_curve(report, title)
    with atomic(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the title holds a file's name
        figure.savefig(scratch, format="png", dpi=110, metadata={"Software": mark})
