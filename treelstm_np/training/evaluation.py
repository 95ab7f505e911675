"""Score a model's answers against the right ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data.labels import ALL_LABELS, FINE, check_scorable, merge
from treelstm_np.errors import InputError
from treelstm_np.pairs import ENTAILMENT, NOT_ENTAILMENT, Pair
from treelstm_np.training.predictions import Predictions

CALIBRATION_BINS = 10
LENGTHS = (10, 20, 40, 80, 160, 320)


def length_band(pair: Pair) -> str:
    """How long the text is, as a band such as `21-40 words`."""
    band = int(np.searchsorted(LENGTHS, len(pair.text.split())))
    if band == len(LENGTHS):
        return f"{LENGTHS[-1] + 1}+ words"
    return f"{(0, *LENGTHS)[band] + 1}-{LENGTHS[band]} words"


BREAKDOWNS: dict[str, Callable[[Pair], str | None]] = {
    "task": lambda pair: pair.task,
    "length": length_band,
    "year": lambda pair: pair.year,
}


def score(
    pairs: Sequence[Pair], predictions: Predictions, *, by: Sequence[str] = (), mistakes: int = 0
) -> dict[str, Any]:
    """The report that `treelstm evaluate --json` prints; `docs/training.md` lists its keys."""
    if not pairs:
        raise InputError("there are no pairs to score")
    check_scorable(predictions.labels, pairs)
    two_way = {pair.label for pair in pairs} <= {ENTAILMENT, NOT_ENTAILMENT} and any(
        pair.label == NOT_ENTAILMENT for pair in pairs
    )
    answers = [NOT_ENTAILMENT if two_way and a in FINE else a for a in predictions.chosen]
    outcomes = [merge(str(pair.label), a) for pair, a in zip(pairs, answers, strict=True)]
    right = np.array([gold == answer for gold, answer in outcomes])
    confidence = predictions.probabilities.max(axis=1)
    if NOT_ENTAILMENT not in predictions.labels:  # a merged answer has both labels' probability
        rest = predictions.probabilities[:, [k in FINE for k in predictions.labels]].sum(axis=1)
        confidence = np.where([a == NOT_ENTAILMENT for _, a in outcomes], rest, confidence)

    counts = Counter(outcomes)
    shown = [label for label in ALL_LABELS if any(label in outcome for outcome in counts)]
    report: dict[str, Any] = accuracy_of(right) | {
        "confusion": {gold: {answer: counts[gold, answer] for answer in shown} for gold in shown},
        "calibration_error": calibration_error(confidence, right),
    }
    scored = [n for n, pair in enumerate(pairs) if pair.relatedness is not None]
    if predictions.relatedness is not None and scored:
        gold_scores = np.array([pairs[n].relatedness for n in scored])
        report |= relatedness_errors(gold_scores, predictions.relatedness[scored])
    for name in by:
        groups = groups_by(name, pairs).items()
        report.setdefault("by", {})[name] = {key: accuracy_of(right[at]) for key, at in groups}
    if mistakes:
        wrong = sorted((~right).nonzero()[0].tolist(), key=lambda n: -confidence[n])[:mistakes]
        report["mistakes"] = [
            {key: getattr(pairs[n], key) for key in ("id", "text", "hypothesis", "label")}
            | {"answer": outcomes[n][1], "confidence": float(confidence[n])}
            for n in wrong
        ]
    return report


def accuracy_of(right: Array) -> dict[str, Any]:
    """The share of true values in `right`, with Wilson's 95% interval."""
    from scipy.stats import binomtest

    interval = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return {
        "pairs": len(right),
        "accuracy": float(right.mean()),
        "interval": [float(interval.low), float(interval.high)],
    }


def calibration_error(confidence: Array, right: Array) -> float:
    """The mean gap between confidence and accuracy, over equal-width bins of confidence."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def pearson(a: Array, b: Array) -> float | None:
    """The correlation, or `None` if either side is constant and so has none."""
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) > 0 and np.ptp(b) > 0 else None


def relatedness_errors(gold: Array, predicted: Array) -> dict[str, float | None]:
    """Pearson, Spearman and mean squared error."""
    from scipy.stats import rankdata

    return {
        "pearson": pearson(gold, predicted),
        "spearman": pearson(rankdata(gold), rankdata(predicted)),
        "mse": float(np.mean((gold - predicted) ** 2)),
    }


def groups_by(name: str, pairs: Sequence[Pair]) -> dict[str, list[int]]:
    """The pairs' positions, for each task, band of length or year."""
    if name not in BREAKDOWNS:
        raise InputError(f"accuracy can be broken down by {', '.join(BREAKDOWNS)}, not {name!r}")
    groups = defaultdict(list)
    for n, pair in enumerate(pairs):
        groups[BREAKDOWNS[name](pair) or "none"].append(n)
    if list(groups) == ["none"]:
        raise InputError(f"these pairs have no {name}, so accuracy cannot be broken down by it")
    # Bands of length go from short to long, and everything else by name.
    order = sorted(groups)
    if name == "length":
        order.sort(key=lambda key: len(pairs[groups[key][0]].text.split()))
    return {key: groups[key] for key in order}
