"""Score a model's answers against the gold labels.

NumPy alone is used here: importing `scipy.stats` would take longer than evaluating RTE3.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices

CALIBRATION_BINS = 10
CONFIDENCE_BANDS = (0.0, 0.6, 0.7, 0.8, 0.9, 1.0)


class Outcomes(NamedTuple):
    """A gold labels, of roots or of nodes, each beside a model's answer."""

    gold: list[str]
    answers: list[str]
    confidence: Array  # (A,) the probability of the answer
    example: Indices  # (A,) the position of the example that it belongs to

    @property
    def right(self) -> Array:
        """(A,) booleans."""
        return np.array([a == b for a, b in zip(self.gold, self.answers, strict=True)], bool)


def match(
    labels: Sequence[str], probabilities: Array, gold: Sequence[str | None], example: Indices
) -> Outcomes:
    """Set each row of probabilities (rows, C) beside its gold label, if it has one."""
    rows = [n for n, label in enumerate(gold) if label is not None]
    answers = [labels[k] for k in probabilities[rows].argmax(axis=1)]
    confidence = probabilities[rows].max(axis=1)
    return Outcomes([str(gold[n]) for n in rows], answers, confidence, example[rows])


def summarise(outcomes: Outcomes, order: Sequence[str]) -> dict[str, Any]:
    """Accuracy, the confusion matrix with its labels in this order, and calibration."""
    right, confidence = outcomes.right, outcomes.confidence
    counts = Counter(zip(outcomes.gold, outcomes.answers, strict=True))
    present = dict.fromkeys(label for outcome in counts for label in outcome)
    shown = list({label: None for label in order if label in present} | present)
    band = np.digitize(confidence, CONFIDENCE_BANDS[1:-1])
    return accuracy_of(right) | {
        "confusion": {gold: {answer: counts[gold, answer] for answer in shown} for gold in shown},
        "calibration_error": calibration_error(confidence, right),
        "by_confidence": {
            f"{low:g} to {high:g}": accuracy_of(right[band == n])
            for n, (low, high) in enumerate(pairwise(CONFIDENCE_BANDS))
            if (band == n).any()
        },
    }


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
