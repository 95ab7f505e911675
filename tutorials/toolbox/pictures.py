"""The lessons' diagrams. Blue is always the forward pass, and red the backward pass."""

import base64
import html
import io
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from toolbox.reading import numbers
from treelstm_np.viz.layout import layout

BLUE, RED, GREEN, GOLD, GREY, INK = "#1f63b5", "#c8372d", "#22855b", "#c98a00", "#8a929c", "#20242a"
PAPER = "#f3f5f8"
# A phone shows a picture about 330 pixels wide, where 11 points in 4.8 inches is 10.5 pixels.
WIDTH, FONT_SIZE = 4.8, 11
STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 3.3),
    "figure.dpi": 130,
    "figure.constrained_layout.use": True,
    "font.size": FONT_SIZE,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, GOLD, GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": FONT_SIZE,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def set_style() -> None:
    """The look of every lesson's plots and printed arrays."""
    plt.switch_backend(plt.get_backend())  # a notebook's back end sets its own style on loading
    plt.rcParams.update(STYLE)
    np.set_printoptions(precision=4, suppress=True)


def show_picture(alt: str) -> None:
    """`plt.show()`, with alt text: what the picture says, for a reader who cannot see it."""
    if "ipykernel" not in sys.modules:
        plt.show()
        return
    from IPython import display

    plt.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
    plt.close()
    png = base64.b64encode(file.getvalue()).decode()
    image = f'<img src="data:image/png;base64,{png}" alt="{html.escape(alt)}">'
    display.publish_display_data({"text/html": image, "text/plain": alt})  # type: ignore[no-untyped-call]


def panels(count: int, height: float, **shared: Any) -> list[Axes]:
    """Axes of this height in inches, one above another, so that each has a phone's whole width."""
    grid = plt.subplots(count, squeeze=False, figsize=(WIDTH, count * height), **shared)[1]
    return list(grid[:, 0])


def canvas(x: Any, y: Any, height: float, axes: Axes | None = None) -> Axes:
    """Bare axes, with room around the points."""
    axes = axes or panels(1, height)[0]
    axes.set(xlim=(min(x) - 0.5, max(x) + 0.5), ylim=(min(y) - 0.45, max(y) + 0.45))
    axes.axis("off")
    return axes


def box(axes: Axes, x: float, y: float, text: str, fill: Any = PAPER, **style: Any) -> Text:
    """A label in a rounded box."""
    frame = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": GREY}
    style |= {"color": INK, "ha": "center", "va": "center", "parse_math": False}
    return axes.text(x, y, text, bbox=frame, zorder=2, **style)


def arrow(axes: Axes, start: Text, end: Text, colour: str = GREY, width: float = 1.2) -> None:
    """From the edge of one box to the edge of another."""
    style = {
        "arrowstyle": "-|>",
        "color": colour,
        "linewidth": width,
        "mutation_scale": 11 + 1.5 * width,
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
        "shrinkB": 2 + width / 2,
    }
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=style, zorder=3)


def draw_graph(
    places: Mapping[str, tuple[float, float]],
    edges: str,
    values: Mapping[str, Any],
    gradients: Mapping[str, Any],
) -> None:
    """A computational graph, with each name's value and gradient. `edges` is as in "a>b b>c"."""
    x, y = zip(*places.values(), strict=True)
    axes = canvas(x, y, 1.0 * (max(y) - min(y) + 1))
    boxes = {}
    for name, place in places.items():
        rows = [name, numbers(values[name]), numbers(gradients.get(name, []))]
        blank = "\n".join(" " * max(map(len, rows)) for _ in rows)
        boxes[name] = box(axes, *place, blank, family="monospace")
        for row, colour, lift in zip(rows, (INK, BLUE, RED), (13, 0, -13), strict=True):
            style: dict[str, Any] = {"ha": "center", "va": "center", "color": colour}
            axes.annotate(row, place, (0, lift), textcoords="offset points", **style)
    for edge in edges.split():
        start, end = edge.split(">")
        arrow(axes, boxes[start], boxes[end])


def draw_tree(
    parents: Sequence[int],
    labels: Sequence[str],
    edges: Sequence[str] | None = None,
    widths: Sequence[float] | None = None,
    backward: bool = False,
    axes: Axes | None = None,
) -> Axes:
    """A tree, root on top. Entry k of `edges` and `widths` is for the edge above node k."""
    x, depth = layout(parents)
    y = -depth
    row = 0.85 + 0.2 * max(label.count("\n") for label in [*labels, *(edges or [])])
    axes = canvas(x, y, row * (max(depth) + 1), axes)
    colour = RED if backward else BLUE
    boxes = [box(axes, x[j], y[j], label) for j, label in enumerate(labels)]
    for k, j in enumerate(parents):
        if j < 0:
            continue
        start, end = (j, k) if backward else (k, j)
        arrow(axes, boxes[start], boxes[end], colour, 1.2 if widths is None else widths[k])
        if edges is not None:
            left = x[k] < x[j]
            axes.annotate(
                edges[k],
                ((x[j] + x[k]) / 2, (y[j] + y[k]) / 2),
                (-22 if left else 22 if x[k] > x[j] else 7, 0 if x[k] == x[j] else 7),
                textcoords="offset points",
                ha="right" if left else "left",
                va="center",
                color=colour,
            )
    return axes
