"""The learning curve that `treelstm train` saves."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from treelstm_np.files import atomic


def learning_curve(
    history: Sequence[Sequence[dict[str, Any]]], best_epochs: Sequence[int], title: str = ""
) -> Figure:
    """Loss and validation figure by epoch, one line for each member. A dot marks the epoch kept."""
    figure = Figure(figsize=(9, 3.6))
    # Fixed margins, since an automatic layout would draw the figure twice.
    margins = {"left": 0.08, "right": 0.98, "bottom": 0.14, "top": 0.89, "wspace": 0.22}
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    merit = "accuracy" if "accuracy" in history[0][0] else "pearson"
    lines = [(left, "loss", "training", "C0"), (left, "validation_loss", "validation", "C1")]
    for axes, key, label, colour in [*lines, (right, merit, "validation", "C1")]:
        for m, (epochs, best) in enumerate(zip(history, best_epochs, strict=True)):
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
    figure.suptitle(title, parse_math=False)  # a file's name may hold a $
    return figure


def save_learning_curve(
    path: Path,
    history: Sequence[Sequence[dict[str, Any]]],
    best_epochs: Sequence[int],
    title: str,
    mark: str,
) -> None:
    """Write the picture as a PNG, with `mark` as the Software field of its metadata."""
    figure = learning_curve(history, best_epochs, title)
    with atomic(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the title holds a file's name
        figure.savefig(scratch, format="png", dpi=110, metadata={"Software": mark})
