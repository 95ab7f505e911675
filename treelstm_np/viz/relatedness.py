"""The paper's pictures, drawn from the reports of `analyze` and `cascade_report`."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT

# From Okabe and Ito's palette, which stays distinct to colour-blind readers.
COLOURS = {
    ENTAILMENT: "#009E73",
    NEUTRAL: "#56B4E9",
    CONTRADICTION: "#D55E00",
    NOT_ENTAILMENT: "#E69F00",
}
LINE = "#0072B2"


def plot_analysis(*reports: dict[str, Any]) -> Figure:
    """Draw the counts, P(label | bin), P(score | label) and purity.

    Args:
        *reports: Reports of `relatedness.analyze`. Several get a column each.

    Returns:
        A Matplotlib figure.
    """
    rows, columns = (2, 2) if len(reports) == 1 else (4, len(reports))
    figure = Figure(figsize=(4.6 * columns, 2.7 * rows), layout="constrained")
    panels = figure.subplots(rows, columns).reshape(4, -1).T
    for report, (counts, stacked, spread, purity) in zip(reports, panels, strict=True):
        bins = report["bins"][report["width"]]
        bounds = np.array([*(b["from"] for b in bins), bins[-1]["to"]])
        middles, below = (bounds[1:] + bounds[:-1]) / 2, np.zeros(len(bins))
        for label, median in report["medians"].items():
            colour = COLOURS[label]
            counts.plot(middles, [b["counts"][label] for b in bins], ".-", c=colour, label=label)
            fractions = [(b["label_given_bin"] or {}).get(label, 0) for b in bins]
            stacked.bar(middles, fractions, 0.94 * np.diff(bounds), below, color=colour)
            below = below + fractions
            spread.stairs([b["bin_given_label"][label] for b in bins], bounds, color=colour, lw=1.5)
            spread.axvline(median, color=colour, linestyle=":", label=f"median {median:.3g}")
        names = {counts: "pairs", stacked: "P(label | bin)", spread: "P(score | label)"}
        for axes, name in names.items():
            axes.set(xlim=(1, 5), ylim=(0, None), ylabel=name, xticks=range(1, 6))
            axes.set_xlabel(f"relatedness, in bins of {report['width']}")
        marked = "\nscores are model-labelled" if report["model_labelled"] else ""
        title = textwrap.fill(f"{report['name']} ({report['pairs']:,} pairs)", 42) + marked
        counts.set_title(title, parse_math=False)  # a file's name may hold a $
        counts.legend(frameon=False)
        spread.legend(frameon=False)
        _purity(purity, report)
    return figure


def _purity(axes: Axes, report: dict[str, Any]) -> None:
    widths, values = list(report["purity"]), list(report["purity"].values())
    best = widths.index(report["suggested_width"])
    axes.plot(values, ".-", color=LINE)
    axes.plot(best, values[best], "o", color=LINE, label=f"suggested: {widths[best]}")
    axes.set_xticks(range(len(widths)), ["1", *(f"1/{k + 1}" for k in range(1, len(widths)))])
    axes.set(xlabel="width of a bin", ylabel="purity")
    axes.legend(frameon=False)


def plot_cascade(report: dict[str, Any]) -> Figure:
    """Draw the gold class 2 to 3 before and after revision, and accuracy against pairs sent.

    Args:
        report: The report of `relatedness.cascade_report`.

    Returns:
        A Matplotlib figure.
    """
    figure = Figure(figsize=(12, 3.7), layout="constrained")
    before, after, curve = figure.subplots(1, 3)
    after.sharey(before)
    chosen = report["gold_class"]
    for axes, name in ((before, "before"), (after, "after")):
        _gold_class(axes, chosen["edges"], chosen[name]["counts"])
        in_place = f"{chosen[name]['within']:,} of {chosen['pairs']:,} in place"
        axes.set_title(f"Gold 2 to 3, {name} revision:\n{in_place}")

    accuracy = {name: figures["accuracy"] for name, figures in report["systems"].items()}
    points = [(0, accuracy["distributional"]), (1, accuracy["structural"])]
    points += [(point["sent"], point["accuracy"]) for point in report["curve"]]
    curve.plot(*zip(*sorted(points), strict=True), ".-", color=LINE, label="other bands")
    curve.plot(report["sent"], accuracy["cascade"], "o", color="#D55E00", label="this cascade")
    curve.axhline(accuracy["structural"], color="grey", linestyle=":", label="Tree-LSTM alone")
    curve.set(xlabel="pairs sent to the Tree-LSTM", ylabel="accuracy", title="What skipping costs")
    curve.xaxis.set_major_formatter(PercentFormatter(1))
    curve.yaxis.set_major_formatter(PercentFormatter(1))
    curve.legend(frameon=False, loc="lower right")
    return figure


def _gold_class(axes: Axes, bounds: Sequence[float], counts: Sequence[int]) -> None:
    colours = [LINE if 2 <= start < 3 else "#BBBBBB" for start in bounds[:-1]]
    axes.bar_label(axes.bar(bounds[:-1], counts, 0.48, align="edge", color=colours))
    axes.set(xlabel="predicted relatedness", ylabel="pairs", xlim=(1, 5))
    axes.margins(y=0.1)
