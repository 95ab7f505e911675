"""Reports, as text for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Lines with the first column to the left and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])


def printable(text: str) -> str:
    """A user's text on one line, with spaces for unprintable characters."""
    return "".join(char if char.isprintable() else " " for char in text)


def accuracy(scores: dict[str, Any]) -> str:
    """Such as `82.0% (95% interval 80.9 to 83.0) on 4,927 pairs`."""
    return (
        f"{scores['accuracy']:.1%} (95% interval {_interval(scores)}) on {scores['pairs']:,} pairs"
    )


def _interval(scores: dict[str, Any]) -> str:
    low, high = scores["interval"]
    return f"{100 * low:.1f} to {100 * high:.1f}"


def details(scores: dict[str, Any]) -> Iterator[str]:
    """Every part of an evaluation except its accuracy."""
    yield f"Calibration error: {scores['calibration_error']:.3f}"
    if "mse" in scores:
        figures = {"Pearson": "pearson", "Spearman": "spearman", "MSE": "mse"}
        yield "Relatedness: " + ", ".join(
            f"{name} " + ("undefined" if scores[key] is None else f"{scores[key]:.4f}")
            for name, key in figures.items()
        )
    confusion = scores["confusion"]
    yield ""
    yield from table(
        [
            ["gold \\ answered", *confusion],
            *([gold, *row.values()] for gold, row in confusion.items()),
        ]
    )
    for name, groups in scores.get("by", {}).items():
        yield ""
        rows = [
            [printable(key), g["pairs"], f"{g['accuracy']:.1%}", _interval(g)]
            for key, g in groups.items()
        ]
        yield from table([[name, "pairs", "accuracy", "95% interval"], *rows])
    for mistake in scores.get("mistakes", []):
        yield ""
        yield (
            f"Answered {mistake['answer']} ({mistake['confidence']:.1%}), labelled "
            f"{mistake['label']}" + (f", pair {printable(mistake['id'])}" if mistake["id"] else "")
        )
        yield f"  text:       {printable(mistake['text'])}"
        yield f"  hypothesis: {printable(mistake['hypothesis'])}"
