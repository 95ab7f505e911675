"""Reports, as text for a terminal."""

from collections.abc import Iterator
from typing import Any

from treelstm_np.tables import text_table

MOST_LABELS = 12  # in a printed confusion matrix


def printable(text: str) -> str:
    """A user's text on one line, with spaces for unprintable characters."""
    return "".join(char if char.isprintable() else " " for char in text)


def counted(scores: dict[str, Any], noun: str) -> str:
    """What a report's `pairs` counts: the examples, or if no root had a label, the nodes."""
    return "labelled nodes" if scores["pairs"] == scores.get("nodes") else noun


def accuracy(scores: dict[str, Any], noun: str = "pairs") -> str:
    """Such as `82.0% (95% interval 80.9 to 83.0) on 4,927 pairs`."""
    text = f"{scores['accuracy']:.1%} (95% interval {_interval(scores)})"
    return f"{text} on {scores['pairs']:,} {counted(scores, noun)}"


def seen(scores: dict[str, Any], noun: str) -> Iterator[str]:
    """A line on the examples that the model trained on, if there are any."""
    if scores.get("seen"):
        unit = counted(scores, noun)
        rest = scores["unseen"] and f"Without them: {accuracy(scores['unseen'], unit)}"
        advice = rest or "The score says nothing about new data."
        yield f"The model has trained on {scores['seen']:,} of these {noun}. {advice}"


def result(
    title: str, scores: dict[str, Any], baselines: Any, noun: str, on: str = ""
) -> Iterator[str]:
    """An accuracy, with all that belongs beside it."""
    from treelstm_np.tasks.baselines import describe

    yield f"{title}: {accuracy(scores, noun)}"
    yield from seen(scores, noun)
    if baselines:
        yield f"Baselines{on}: {describe(baselines)}"


def _interval(scores: dict[str, Any]) -> str:
    low, high = scores["interval"]
    return f"{100 * low:.1f} to {100 * high:.1f}"


def details(scores: dict[str, Any], noun: str = "pairs", before: Any = None) -> Iterator[str]:
    """Every part of an evaluation except its accuracy. `before` is an initial model's `by`."""
    if scores.get("nodes", scores["pairs"]) != scores["pairs"]:
        yield f"Accuracy at all {scores['nodes']:,} labelled nodes: {scores['node_accuracy']:.1%}"
    yield f"Calibration error: {scores['calibration_error']:.3f}"
    if "mse" in scores:
        figures = {"Pearson": "pearson", "Spearman": "spearman", "MSE": "mse"}
        yield "Relatedness: " + ", ".join(
            f"{name} " + ("undefined" if scores[key] is None else f"{scores[key]:.4f}")
            for name, key in figures.items()
        )
    confusion = scores["confusion"]
    if len(confusion) <= MOST_LABELS:
        rows = [[printable(gold), *row.values()] for gold, row in confusion.items()]
        yield ""
        yield from text_table([["gold \\ answered", *map(printable, confusion)], *rows])
    # The stored report of a model of format 1 or 2 has no table by confidence.
    tables = {"confidence": scores["by_confidence"]} if "by_confidence" in scores else {}
    for name, groups in (tables | scores.get("by", {})).items():
        yield ""
        earlier = {"before fine-tuning": before[name]} if name in (before or ()) else {}
        rows = [
            [printable(key), g["pairs"], f"{g['accuracy']:.1%}", _interval(g)]
            + [f"{each[key]['accuracy']:.1%}" for each in earlier.values()]
            for key, g in groups.items()
        ]
        header = [name, counted(scores, noun), "accuracy", "95% interval", *earlier]
        yield from text_table([header, *rows])
    for mistake in scores.get("mistakes", []):
        yield ""
        yield (
            f"Answered {mistake['answer']} ({mistake['confidence']:.1%}), labelled "
            f"{mistake['label']}"
            + (f", {noun[:-1]} {printable(mistake['id'])}" if mistake["id"] else "")
        )
        yield from sides(mistake)


def sides(example: dict[str, Any]) -> Iterator[str]:
    """An example's text, and its hypothesis if it has one."""
    for name in ("text", "hypothesis"):
        if name in example:
            yield f"  {name + ':':11} {printable(example[name])}"
