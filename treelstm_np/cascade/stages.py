"""Vo and Popescu's cascade: score first, ask the Tree-LSTM if in doubt, then revise the score.

Prediction receives only a pair's two trees, so no gold label can leak into it.
Shapes: B pairs, C labels.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cascade import distributional
from treelstm_np.cascade.band import Band, learn_amounts, learn_band, revise
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import Embed
from treelstm_np.networks.objective import Targets
from treelstm_np.scale import bin_of, edges
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

Trees: TypeAlias = Sequence[tuple[Tree, Tree]]
# For each network, the positions of the pairs that it learnt from and of those that it held out.
Splits: TypeAlias = Sequence[tuple[Indices, Indices]]
# The other tolerances for which a band is kept, to show what each would cost and save.
TOLERANCES = (0.0, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.08)
QUARTERS = 4  # the paper's bins, in which the first score alone is read as a label


class Stages(NamedTuple):
    """Each stage's output for B pairs."""

    first: Array  # (B,) the distributional module's score
    sent: Array  # (B,) whether the pair went to the Tree-LSTM
    probabilities: Array  # (B, C)
    revised: Array  # (B,)


@dataclass(frozen=True)
class Cascade:
    """All that the cascade has learnt, apart from its Tree-LSTM."""

    counts: dict[str, int]  # how common each word is
    weights: dict[str, float]  # of the similarities and penalties
    band: Band
    amounts: list[float]  # (C,) what each predicted label adds to the score
    # These serve only for comparison, in `treelstm relatedness cascade`.
    other_bands: list[Band]  # one for each of TOLERANCES
    label_of_bin: list[int]  # the distributional module alone
    score_of_label: list[float]  # the structural module alone

    def first_scores(self, trees: Trees, embed: Embed, settings: Settings) -> Array:
        """(B,) step 1."""
        features = distributional.describe(trees, embed, settings, self.counts)
        return distributional.first_scores(features, self.weights)

    def finish(self, first: Array, structural: Callable[[Indices], Array]) -> Stages:
        """Steps 2 and 3. `structural` gives the probabilities of the pairs at some positions."""
        sent, probabilities = self.band.borderline(first), self.band.settle(first)
        if sent.any():
            probabilities[sent] = structural(sent.nonzero()[0])
        amounts = np.array(self.amounts)[probabilities.argmax(axis=1)]
        return Stages(first, sent, probabilities, revise(first, amounts))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Cascade":
        """The reverse of `dataclasses.asdict`."""
        fields: dict[str, Any] = {**record, "band": Band(**record["band"])}
        fields["other_bands"] = [Band(**band) for band in record["other_bands"]]
        return cls(**fields)


def check_scores(scores: Array, splits: Splits) -> None:
    """Refuse, before training, pairs from which no cascade can be learnt."""
    scored = np.isfinite(scores)
    parts = {
        "training": all(scored[training].any() for training, _ in splits),
        "validation": any(scored[held].any() for _, held in splits),
    }
    for name, enough in parts.items():
        if not enough:
            raise InputError(
                f"the cascade learns from relatedness scores, but the {name} pairs have none. "
                "Try the corpus `sick`, or add scores with `treelstm relatedness`"
            )


def learn_cascade(
    settings: Settings,
    trees: Trees,
    embed: Embed,
    targets: Targets,
    splits: Splits,
    structural: Array,
) -> tuple[Cascade, Stages]:
    """Fit the first score, band and revision to a trained Tree-LSTM. Also run the held-out pairs.

    `structural` has its probabilities for the held-out pairs, in order of position.
    """
    learnt_from, held = (np.unique(np.concatenate(part)) for part in zip(*splits, strict=True))
    counts = distributional.count_words([trees[n] for n in learnt_from])
    features = distributional.describe(trees, embed, settings, counts)
    # One network's held-out pairs may be another's training pairs, so each split has its own fit.
    first = np.empty(len(trees))
    for training, validation in splits:
        weights = distributional.learn_weights(features[training], targets.scores[training])
        first[validation] = distributional.first_scores(features[validation], weights)
    weights = distributional.learn_weights(features[learnt_from], targets.scores[learnt_from])

    first, (y, gold), C = first[held], targets.select(held), structural.shape[1]
    answers, scored = structural.argmax(axis=1), np.isfinite(gold)
    band, *others = (
        learn_band(first, y, answers, C, tolerance)
        for tolerance in (settings.cascade_tolerance, *TOLERANCES)
    )
    means = [
        float(gold[chosen if (chosen := scored & (answers == label)).any() else scored].mean())
        for label in range(C)
    ]
    cascade = Cascade(counts, weights, band, [0.0] * C, others, _label_of_bin(first, y, C), means)
    predicted = cascade.finish(first, structural.__getitem__).probabilities.argmax(axis=1)
    amounts = learn_amounts(first[scored], predicted[scored], gold[scored], C)
    cascade = dataclasses.replace(cascade, amounts=amounts)
    return cascade, cascade.finish(first, structural.__getitem__)


def _label_of_bin(first: Array, y: Indices, C: int) -> list[int]:
    """Each bin's commonest label. An empty bin follows the nearest that has pairs."""
    counts = np.zeros((len(edges(QUARTERS)) - 1, C), int)
    np.add.at(counts, (bin_of(first, QUARTERS), y), 1)
    filled = np.flatnonzero(counts.any(axis=1))
    return [int(counts[filled[np.abs(filled - b).argmin()]].argmax()) for b in range(len(counts))]
