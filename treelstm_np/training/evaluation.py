"""Score a model's answers against the gold labels.

NumPy alone is used here: importing `scipy.stats` would take longer than evaluating RTE3.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data.labels import ALL_LABELS, FINE, check_scorable
from treelstm_np.errors import InputError
from treelstm_np.pairs import NOT_ENTAILMENT, TWO_WAY, Pair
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


class Outcomes(NamedTuple):
    """B pairs' gold labels and a model's answers, merged to two-way where either side is."""

    gold: list[str]
    answers: list[str]
    confidence: Array  # (B,) the probability of the answer
    right: Array  # (B,) booleans


def outcomes(pairs: Sequence[Pair], predictions: Predictions) -> Outcomes:
    """Match answers to gold labels.

    A two-way model is scored on merged labels, and two-way data on merged probabilities. In data
    that mixes both kinds, a three-way model still has to tell neutral from contradiction.
    """
    gold = [str(pair.label) for pair in pairs]
    if NOT_ENTAILMENT in predictions.labels:
        gold = [NOT_ENTAILMENT if label in FINE else label for label in gold]
    merge = np.isin(gold, TWO_WAY) & (NOT_ENTAILMENT in gold)
    merged = predictions.two_way()
    answers = np.where(merge, merged.chosen, predictions.chosen)
    confidence = np.where(
        merge, merged.probabilities.max(axis=1), predictions.probabilities.max(axis=1)
    )
    return Outcomes(gold, answers.tolist(), confidence, answers == np.array(gold))


def score(
    pairs: Sequence[Pair],
    predictions: Predictions,
    *,
    by: str | Sequence[str] = (),
    mistakes: int = 0,
) -> dict[str, Any]:
    """Score answers to labelled pairs.

    Args:
        pairs: The pairs, with their gold labels.
        predictions: One answer for each pair.
        by: Break the accuracy down by `task`, `length` or `year`, or by several of them.
        mistakes: How many of the most confident mistakes to list.

    Returns:
        The report that `treelstm evaluate --json` prints; `docs/training.md` lists its keys.

    Raises:
        InputError: There are no pairs, or they have a label that the model cannot give.
    """
    if not pairs:
        raise InputError("there are no pairs to score")
    check_scorable(predictions.labels, pairs)
    labels, answers, confidence, right = outcomes(pairs, predictions)

    counts = Counter(zip(labels, answers, strict=True))
    shown = [label for label in ALL_LABELS if any(label in outcome for outcome in counts)]
    report: dict[str, Any] = accuracy_of(right) | {
        "confusion": {gold: {answer: counts[gold, answer] for answer in shown} for gold in shown},
        "calibration_error": calibration_error(confidence, right),
    }
    scored = [n for n, pair in enumerate(pairs) if pair.relatedness is not None]
    if predictions.relatedness is not None and scored:
        gold_scores = np.array([pairs[n].relatedness for n in scored])
        report |= relatedness_errors(gold_scores, predictions.relatedness[scored])
    for name in [by] if isinstance(by, str) else by:
        groups = groups_by(name, pairs).items()
        report.setdefault("by", {})[name] = {key: accuracy_of(right[at]) for key, at in groups}
    if mistakes:
        wrong = sorted((~right).nonzero()[0].tolist(), key=lambda n: -confidence[n])[:mistakes]
        report["mistakes"] = [
            {key: getattr(pairs[n], key) for key in ("id", "text", "hypothesis", "label")}
            | {"answer": answers[n], "confidence": float(confidence[n])}
            for n in wrong
        ]
    return report


def accuracy_of(right: Array) -> dict[str, Any]:
    """The fraction of true values in `right`, with Wilson's 95% score interval."""
    n, p, z = len(right), float(right.mean()), NormalDist().inv_cdf(0.975)
    centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
    radius = z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5 / (1 + z**2 / n)
    low, high = 0.0 if p == 0 else centre - radius, 1.0 if p == 1 else centre + radius
    return {"pairs": n, "accuracy": p, "interval": [low, high]}


def calibration_error(confidence: Array, right: Array) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over ten bins."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def pearson(a: Array, b: Array) -> float | None:
    """The correlation, or `None` if either side is constant and so has none."""
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) > 0 and np.ptp(b) > 0 else None


def relatedness_errors(gold: Array, predicted: Array) -> dict[str, float | None]:
    """Pearson, Spearman and mean squared error."""
    return {
        "pearson": pearson(gold, predicted),
        "spearman": pearson(_ranks(gold), _ranks(predicted)),
        "mse": float(np.mean((gold - predicted) ** 2)),
    }


def _ranks(values: Array) -> Array:
    """Ranks from 1, with tied values given their mean rank."""
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (ties.cumsum() - (ties - 1) / 2)[position]
    return ranks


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
