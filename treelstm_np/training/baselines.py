"""Three baselines that need no Tree-LSTM: majority class, word overlap, and hypothesis only.

A model stores its baselines, so they can be scored on any pairs without the training data.
Scoring needs NumPy alone; SciPy is imported only to fit.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np

from treelstm_np.aligned.english import STEM, is_content
from treelstm_np.arrays import Array, Indices
from treelstm_np.data.labels import ALL_LABELS
from treelstm_np.layers.activations import log_softmax, softmax
from treelstm_np.pairs import Pair
from treelstm_np.training.evaluation import outcomes
from treelstm_np.training.predictions import Predictions

NAMES = {"majority": "majority", "overlap": "word overlap", "hypothesis_only": "hypothesis only"}
VOCABULARY = 2000  # the most hypothesis words that get a weight, which keeps model files small
BIAS = ""  # the key of the bias among the words' weights


@dataclass(frozen=True)
class Baselines:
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
        frequent = Counter(word for bag in bags for word in bag).most_common(VOCABULARY)
        vocabulary = [*(word for word, _ in frequent), BIAS]
        x = csr_array(_bag_entries(pairs, vocabulary), shape=(len(pairs), len(vocabulary)))
        weights = _logistic_regression(x, y, len(labels), l2=1.0)
        return cls(
            labels,
            [counts[label] for label in labels],
            overlap.tolist(),
            dict(zip(vocabulary, weights.round(4).tolist(), strict=True)),
        )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The baselines in a model file's header.

        Format 1 stores none, but its training report has the counts for the majority baseline.
        """
        if record.get("baselines"):
            return cls(**record["baselines"])
        confusion = record["report"]["training"]["confusion"]
        return cls(list(confusion), [sum(row.values()) for row in confusion.values()])

    def record(self) -> dict[str, Any]:
        """What to store under `baselines` in a model file's header."""
        return asdict(self)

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

    def score(self, pairs: Sequence[Pair]) -> dict[str, float]:
        """Each baseline's accuracy on labelled pairs, under its key in `NAMES`."""
        answers = self.predict(pairs).items()
        return {name: float(outcomes(pairs, each).right.mean()) for name, each in answers}


def baselines(train: Sequence[Pair], test: Sequence[Pair]) -> dict[str, float]:
    """Fit the baselines to `train`, and score them on `test`.

    Returns:
        The accuracies under `majority`, `overlap` and `hypothesis_only`.

    Examples:
        >>> yes = Pair("Hens sit", "Hens sit", "entailment")
        >>> no = Pair("Hens sit", "Owls fly", "neutral")
        >>> baselines([yes, no, no], [yes, no])["majority"]
        0.5
    """
    return Baselines.fit(train).score(test)


def held_out_baselines(
    pairs: Sequence[Pair], splits: Iterable[tuple[Indices, Indices]]
) -> dict[str, float]:
    """The baselines' out-of-fold accuracy: each pair is scored by a fit that did not see it.

    Args:
        pairs: Labelled pairs.
        splits: For each fold, the positions to fit on and the positions to score. A fold that is
            repeated, as when an ensemble shares one validation set, counts once.
    """
    folds = {held.tobytes(): (training, held) for training, held in splits}.values()
    scores = [baselines([pairs[n] for n in a], [pairs[n] for n in b]) for a, b in folds]
    sizes = [len(held) for _, held in folds]
    return {name: float(np.average([s[name] for s in scores], weights=sizes)) for name in NAMES}


def describe(scores: Mapping[str, float]) -> str:
    """Such as `majority 51.2%, word overlap 65.9%, hypothesis only 52.0%`."""
    return ", ".join(f"{NAMES[name]} {accuracy:.1%}" for name, accuracy in scores.items())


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
