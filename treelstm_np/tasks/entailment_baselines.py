"""Three baselines for entailment: majority class, word overlap, and hypothesis only.

Scoring needs NumPy alone; SciPy is imported only to fit.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np

from treelstm_np.aligned.english import is_content
from treelstm_np.arrays import Array, Indices
from treelstm_np.layers.activations import log_softmax, softmax
from treelstm_np.pairs import Pair
from treelstm_np.tasks.baselines import MOST_WORDS
from treelstm_np.tasks.entailment_labels import ALL_LABELS
from treelstm_np.training.predictions import Predictions

STEM = 5  # letters, which stand for a content word in the overlap
BIAS = ""  # the key of the bias among the words' weights


@dataclass(frozen=True)
class WordBaselines:
    """The fitted baselines, as plain lists that JSON can hold.

    Attributes:
        labels: The C labels of the training pairs.
        counts: (C,) how many training pairs have each label.
        overlap: (3, C) a logistic regression on `word_overlap`: two rows of weights, then the bias.
        hypothesis_only: A logistic regression on the hypothesis's bag of words: (C,) for each word.
    """

    labels: list[str]
    counts: list[int]
    overlap: list[list[float]] = field(default_factory=list)
    hypothesis_only: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def fit(cls, pairs: Sequence[Pair]) -> Self:
        """Fit all three baselines to labelled pairs."""
        from scipy.sparse import csr_array

        counts = Counter(pair.label for pair in pairs)
        labels = [label for label in ALL_LABELS if label in counts]
        y = np.array([labels.index(str(pair.label)) for pair in pairs], np.intp)
        overlap = _logistic_regression(_overlap_features(pairs), y, len(labels), l2=0.01)

        bags = (dict.fromkeys(_words(pair.hypothesis)) for pair in pairs)
        frequent = Counter(word for bag in bags for word in bag).most_common(MOST_WORDS)
        vocabulary = [*(word for word, _ in frequent), BIAS]
        x = csr_array(_bag_entries(pairs, vocabulary), shape=(len(pairs), len(vocabulary)))
        weights = _logistic_regression(x, y, len(labels), l2=1.0)
        return cls(
            labels,
            [counts[label] for label in labels],
            overlap.tolist(),
            dict(zip(vocabulary, weights.round(4).tolist(), strict=True)),
        )

    def predict(self, pairs: Sequence[Pair]) -> dict[str, Predictions]:
        """Each baseline's answers, under its key in `NAMES`."""
        priors = np.array(self.counts) / sum(self.counts)
        probabilities = {"majority": np.tile(priors, (len(pairs), 1))}
        if self.overlap:
            probabilities["overlap"] = softmax(_overlap_features(pairs) @ np.array(self.overlap))
        if self.hypothesis_only:
            _, (rows, columns) = _bag_entries(pairs, list(self.hypothesis_only))
            logits = np.zeros((len(pairs), len(self.labels)))
            np.add.at(logits, rows, np.array(list(self.hypothesis_only.values()))[columns])
            probabilities["hypothesis_only"] = softmax(logits)
        return {name: Predictions(tuple(self.labels), p, None) for name, p in probabilities.items()}


def word_overlap(pair: Pair) -> tuple[float, float]:
    """The fractions of the hypothesis's words, and of its content stems, that the text has too."""
    return _overlap(pair.text, pair.hypothesis)


@lru_cache(maxsize=2**14)  # cross-validation asks for each pair once a fold
def _overlap(text: str, hypothesis: str) -> tuple[float, float]:
    def fraction(seen: set[str], words: list[str]) -> float:
        return sum(word in seen for word in words) / max(len(words), 1)

    def stems(words: Iterable[str]) -> list[str]:
        return [word[:STEM] for word in words if is_content(word)]

    seen, words = set(_words(text)), _words(hypothesis)
    return fraction(seen, words), fraction(set(stems(seen)), stems(words))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _overlap_features(pairs: Sequence[Pair]) -> Array:
    """(B, 3) the two fractions, and 1 for the bias."""
    return np.array([(*word_overlap(pair), 1.0) for pair in pairs])


def _bag_entries(pairs: Sequence[Pair], vocabulary: Sequence[str]) -> tuple[Array, Indices]:
    """The ones of the (B, V) matrix of which hypothesis has which word, and their coordinates."""
    column = {word: k for k, word in enumerate(vocabulary)}
    entries = (
        (n, column[word])
        for n, pair in enumerate(pairs)
        for word in dict.fromkeys([*_words(pair.hypothesis), BIAS])
        if word in column
    )
    coordinates = np.fromiter(chain.from_iterable(entries), np.intp).reshape(-1, 2).T
    return np.ones(coordinates.shape[1]), coordinates


def _logistic_regression(x: Any, y: Indices, C: int, l2: float) -> Array:
    """(D, C) weights for features x (B, D), dense or sparse, whose last column is the bias's 1.

    scikit-learn would take longer to import than this takes to run.
    """
    from scipy.optimize import minimize

    B, D = x.shape
    target, x_T = np.eye(C)[y], x.T
    penalty = np.append(np.full(D - 1, l2), 0)[:, None]

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        W = flat.reshape(D, C)
        log_p = log_softmax(x @ W)
        loss = -(target * log_p).sum() + (penalty * W**2).sum() / 2
        dW = x_T @ (np.exp(log_p) - target) + penalty * W
        return loss / B, dW.ravel() / B

    options = {"maxiter": 200, "gtol": 1e-4}
    best = minimize(
        loss_and_gradient, np.zeros(D * C), jac=True, method="L-BFGS-B", options=options
    )
    weights: Array = best.x.reshape(D, C)
    return weights
