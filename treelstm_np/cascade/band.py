"""The cascade's two thresholds on the first score, and each label's revision of that score.

Everything here is fitted to N held-out pairs with C labels: their first scores (N,), their gold
labels y (N,), and the labels that the Tree-LSTM gave them (N,).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.scale import HIGHEST, LOWEST

FEWEST = 20  # the fewest held-out pairs beyond a threshold, for it to be used


@dataclass(frozen=True)
class Band:
    """A first score strictly between `low` and `high` is borderline.

    Any other pair is settled without the Tree-LSTM. Its probabilities are `below` or `above`: the
    labels' frequencies among the held-out pairs at that end. An unused threshold is 0 or 6.
    """

    low: float
    high: float
    below: list[float]  # (C,)
    above: list[float]  # (C,)

    def borderline(self, first: Array) -> Array:
        """(B,) which pairs need the Tree-LSTM."""
        inside: Array = (self.low < first) & (first < self.high)
        return inside

    def settle(self, first: Array) -> Array:
        """(B, C) the labels' probabilities. The caller replaces the borderline pairs' rows."""
        return np.where((first <= self.low)[:, None], self.below, self.above)


class End(NamedTuple):
    """One end of the scale. Row n says what happens if the n outermost pairs are settled."""

    edge: Array  # (N + 1,) the innermost of their scores
    counts: Array  # (N + 1, C) counts of their gold labels; all get the commonest
    lost: Array  # (N + 1,) how many of them the Tree-LSTM had right, and that label gets wrong
    possible: Array  # (N + 1,) whether a threshold can settle just these

    def reach(self, budget: int, most: int) -> int:
        """The most pairs that can be settled with no more than `budget` lost."""
        return int((self.possible & (self.lost <= budget))[: most + 1].nonzero()[0][-1])

    def frequencies(self, n: int) -> list[float]:
        """(C,) the labels' frequencies, with add-one smoothing."""
        smoothed: list[float] = ((self.counts[n] + 1) / (self.counts[n] + 1).sum()).tolist()
        return smoothed


def learn_band(first: Array, y: Indices, structural: Indices, C: int, tolerance: float) -> Band:
    """Settle as many pairs as possible, while losing at most the fraction `tolerance` of all pairs.

    A pair is lost if the Tree-LSTM has it right and the score has it wrong. Gains are not counted
    against losses: on a few hundred pairs, the search would overfit to them.
    """
    order = first.argsort()
    bottom, top = (
        _end(first[way], y[way], structural[way] == y[way], C, beyond)
        for way, beyond in ((order, LOWEST - 1), (order[::-1], HIGHEST + 1))
    )
    N, budget = len(first), int(tolerance * len(first) + 1e-9)
    choices = []
    for spent in range(budget + 1):  # on the bottom end; the top end may have what is left
        i = bottom.reach(spent, N)
        choices.append((i, top.reach(budget - bottom.lost[i], N - i)))
    i, j = max(choices, key=lambda c: (c[0] + c[1], -bottom.lost[c[0]] - top.lost[c[1]]))
    return Band(
        float(bottom.edge[i]), float(top.edge[j]), bottom.frequencies(i), top.frequencies(j)
    )


def _end(first: Array, y: Indices, right: Array, C: int, beyond: float) -> End:
    """The pairs come outermost first. `right` (N,) is whether the Tree-LSTM had each right."""
    gold = np.vstack([np.zeros(C, int), np.eye(C, dtype=int)[y]])
    counts = gold.cumsum(axis=0)
    had_right = (gold * np.append(False, right)[:, None]).cumsum(axis=0)  # (N + 1, C)
    n = np.arange(len(counts))
    lost = had_right.sum(axis=1) - had_right[n, counts.argmax(axis=1)]
    edge = np.append(beyond, first)
    # No threshold can separate two equal scores.
    possible = np.append(edge[:-1] != edge[1:], True) & ((n == 0) | (n >= FEWEST))
    return End(edge, counts, lost, possible)


def revise(first: Array, amounts: Array) -> Array:
    """(B,) each score moved by its amount, and kept on the scale."""
    revised: Array = (first + amounts).clip(LOWEST, HIGHEST)
    return revised


def learn_amounts(first: Array, predicted: Indices, gold: Array, C: int) -> list[float]:
    """(C,) for each predicted label, the amount that leaves the least squared error.

    It would be the mean error but for the ends of the scale, so every hundredth of a point is
    tried, smallest first. A label that is never predicted thus gets 0.
    """
    reach = 100 * (HIGHEST - LOWEST)
    tries = np.array(sorted(range(-reach, reach + 1), key=abs)) / 100
    amounts = []
    for label in range(C):
        scores, wanted = first[predicted == label], gold[predicted == label]
        errors = [((revise(scores, amount) - wanted) ** 2).sum() for amount in tries]
        amounts.append(float(tries[np.argmin(errors)]))
    return amounts
