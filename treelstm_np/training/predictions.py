"""What a model answers, and how a network's outputs become that answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.errors import InputError
from treelstm_np.layers.activations import log_softmax, softmax
from treelstm_np.layers.losses import SCORES
from treelstm_np.networks.interface import Trees
from treelstm_np.networks.objective import STEPS
from treelstm_np.training.settings import TrainingSettings


@dataclass(frozen=True)
class Prediction:
    """The answer for one example.

    Attributes:
        label: The likeliest label.
        probabilities: Each label's calibrated probability.
        relatedness: A score from 1 to 5, or `None` if the model did not learn relatedness.
    """

    label: str
    probabilities: dict[str, float]
    relatedness: float | None


@dataclass(frozen=True)
class TreePrediction(Prediction):
    """The answer of a model that learnt labels at the nodes. `label` is the root's.

    Attributes:
        node_labels: Each node's likeliest label, in the order of the tree's words.
    """

    node_labels: list[str]


@dataclass(frozen=True)
class Predictions:
    """The answers for B examples, as arrays. Iterate to get a `Prediction` for each.

    Attributes:
        labels: The C labels, in the order of the columns.
        probabilities: (B, C) calibrated probabilities.
        relatedness: (B,) scores from 1 to 5, or `None` if the model did not learn relatedness.
        nodes: For each tree of N nodes, (N, C) probabilities, if the model learnt labels at nodes.
        by_rule: Each example's label by a fixed rule, which serves as a baseline. It is empty if
            the model has no such rule.
    """

    labels: tuple[str, ...]
    probabilities: Array
    relatedness: Array | None
    nodes: Sequence[Array] | None = None
    by_rule: Sequence[str] = ()

    @property
    def chosen(self) -> list[str]:
        """Each example's likeliest label (equation 14)."""
        return [self.labels[k] for k in self.probabilities.argmax(axis=1)]

    def two_way(self) -> "Predictions":
        """Merge neutral and contradiction into not_entailment, before any label is chosen.

        Returns:
            The same answers, with the columns entailment and not_entailment.

        Raises:
            InputError: If entailment is not among the labels.

        Examples:
            >>> labels = ("entailment", "neutral", "contradiction")
            >>> Predictions(labels, np.array([[0.4, 0.3, 0.3]]), None).two_way().chosen
            ['not_entailment']
        """
        if "entailment" not in self.labels:
            raise InputError("only the answers of a model of entailment can be made two-way")
        is_entailment = np.array(self.labels) == "entailment"
        merged = self.probabilities @ np.stack([is_entailment, ~is_entailment], axis=1)
        return Predictions(("entailment", "not_entailment"), merged, self.relatedness)

    def select(self, positions: Sequence[int]) -> "Predictions":
        """Take some of the answers.

        Args:
            positions: The examples to keep, counted from 0.

        Returns:
            Their answers, in that order.
        """
        rows = list(positions)
        scores = None if self.relatedness is None else self.relatedness[rows]
        nodes = None if self.nodes is None else [self.nodes[n] for n in rows]
        by_rule = self.by_rule and [self.by_rule[n] for n in rows]
        return Predictions(self.labels, self.probabilities[rows], scores, nodes, by_rule)

    def __len__(self) -> int:
        return len(self.probabilities)

    def __iter__(self) -> Iterator[Prediction]:
        for n, label in enumerate(self.chosen):
            probabilities = dict(zip(self.labels, self.probabilities[n].tolist(), strict=True))
            score = None if self.relatedness is None else float(self.relatedness[n])
            if self.nodes is None:
                yield Prediction(label, probabilities, score)
            else:
                node_labels = [self.labels[k] for k in self.nodes[n].argmax(axis=1)]
                yield TreePrediction(label, probabilities, score, node_labels)


def concatenate(parts: Sequence[Predictions]) -> Predictions:
    """The answers of several parts of the data, end to end."""
    scores = [part.relatedness for part in parts if part.relatedness is not None]
    return Predictions(
        parts[0].labels,
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate(scores) if len(scores) == len(parts) else None,
        [tree for part in parts for tree in part.nodes or ()] or None,
        [label for part in parts for label in part.by_rule],
    )


class Readout(NamedTuple):
    """Calibration: the labels' logits are `outputs @ W + b`."""

    W: Array  # (outputs, C)
    b: Array  # (C,)

    def answer(
        self,
        settings: TrainingSettings,
        labels: tuple[str, ...],
        outputs: Array,
        trees: Trees = (),
        by_rule: Sequence[str] = (),
    ) -> Predictions:
        """Turn the ensemble's mean outputs into answers. Answers at nodes need the `trees`."""
        scores = expected_score(outputs) if settings.relatedness_weight else None
        probabilities = softmax(outputs @ self.W + self.b)
        if settings.targets == "root":
            return Predictions(labels, probabilities, scores, by_rule=by_rule)
        starts = np.cumsum([0, *(len(tree) for (tree,) in trees)])
        roots = starts[:-1] + np.array([tree.root for (tree,) in trees], np.intp)
        return Predictions(
            labels, probabilities[roots], None, np.split(probabilities, starts[1:-1])
        )


def expected_score(outputs: Array) -> Array:
    """(B,) the mean of the distribution over the five steps, whose logits come last."""
    scores: Array = (softmax(outputs[:, -STEPS:].astype(np.float64)) @ SCORES).clip(1, 5)
    return scores


def calibrate(settings: TrainingSettings, outputs: Array, y: Indices, C: int) -> Readout:
    """Fit a readout to validation outputs and gold labels y."""
    from scipy.optimize import minimize_scalar

    if not settings.entailment_weight:
        from sklearn.linear_model import LogisticRegression

        # The network predicts only relatedness, so a logistic regression maps that to labels.
        # One average pair for each label keeps all C in the fit, however few the pairs.
        x = np.concatenate([outputs, np.tile(outputs.mean(axis=0), (C, 1))]).astype(np.float64)
        fitted = LogisticRegression(max_iter=1000).fit(x, np.concatenate([y, np.arange(C)]))
        first = C - len(fitted.coef_)  # with two labels, scikit-learn fixes the first logit at 0
        W, b = np.zeros((STEPS, C)), np.zeros(C)
        W[:, first:], b[first:] = fitted.coef_.T, fitted.intercept_
        return Readout(W, b)

    # Temperature scaling: one factor on all logits, which changes no label. As in Platt's method
    # the targets are softened a little, or perfect accuracy would drive the factor to infinity.
    others = min(C - 1, 2)  # or with many labels and few examples, every answer would be unsure
    doubt = others / (len(y) + others + 1)
    target = np.where(np.arange(C) == y[:, None], 1 - doubt, doubt / (C - 1))
    logits = outputs[:, :C].astype(np.float64)
    best = minimize_scalar(
        lambda factor: -(target * log_softmax(factor * logits)).sum(), bounds=(0.01, 4)
    )
    return Readout(best.x * np.eye(outputs.shape[1], C), np.zeros(C))


def for_ensemble(readout: Readout, by_fold: Sequence[Array], mean: Array) -> Readout:
    """Turn a readout that was fitted out-of-fold into one for the whole ensemble's mean.

    A held-out pair was answered only by the members that held it out. Their logits are the
    ensemble's plus noise, and noise in a predictor shrinks its fitted slope by the ratio of the
    two mean squares (regression dilution). That ratio needs no labels, so it is divided out here.

    Args:
        readout: Fitted to out-of-fold outputs.
        by_fold: For each fold, (B, outputs) the mean outputs of its members on the same B pairs.
        mean: (B, outputs) the whole ensemble's mean outputs on those pairs.
    """

    def power(outputs: Array) -> float:
        return float((outputs @ readout.W).var(axis=1).mean())  # softmax ignores a row's mean

    whole, parts = power(mean), np.mean([power(outputs) for outputs in by_fold])
    return Readout(readout.W * parts / whole, readout.b) if whole > 0 else readout
