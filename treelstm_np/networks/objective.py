"""The loss of a whole network: labels, relatedness, or a weighted sum of the two."""

from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.layers import losses
from treelstm_np.layers.partial_label import ANY_BUT_FIRST, any_but_first
from treelstm_np.settings import Settings

STEPS = len(losses.SCORES)


class Targets(NamedTuple):
    """The gold labels and scores of some pairs."""

    y: Indices  # (B,) the label's position, or ANY_BUT_FIRST
    scores: Array  # (B,) relatedness from 1 to 5, or NaN for a pair that has none

    def select(self, pairs: Indices) -> "Targets":
        """The targets at these positions."""
        return Targets(self.y[pairs], self.scores[pairs])


def output_size(settings: Settings, C: int) -> int:
    """How many logits the network must give, with C labels."""
    return C * (settings.entailment_weight > 0) + STEPS * (settings.relatedness_weight > 0)


def objective(settings: Settings, outputs: Array, targets: Targets) -> tuple[Array, Array]:
    """From outputs, with the labels' logits first, to the loss and doutputs."""
    C = outputs.shape[1] - STEPS * (settings.relatedness_weight > 0)
    loss: Array = np.zeros((), outputs.dtype)
    doutputs = np.empty_like(outputs)
    if weight := settings.entailment_weight:
        part, dlogits = _label_loss(outputs[:, :C], targets.y)
        loss = loss + weight * part
        doutputs[:, :C] = weight * dlogits
    if weight := settings.relatedness_weight:
        target = np.nan_to_num(losses.sparse_target(targets.scores))
        part, dlogits = losses.kl_divergence(outputs[:, C:], target)
        loss = loss + weight * part
        doutputs[:, C:] = weight * dlogits
    return loss, doutputs


def _label_loss(logits: Array, y: Indices) -> tuple[Array, Array]:
    partial = y == ANY_BUT_FIRST
    if not partial.any():
        return losses.cross_entropy(logits, y)
    fraction = partial.mean()
    loss, dlogits = any_but_first(logits[partial])
    loss, dall = fraction * loss, np.empty_like(logits)
    dall[partial] = fraction * dlogits
    if fraction < 1:
        rest, dlogits = losses.cross_entropy(logits[~partial], y[~partial])
        loss, dall[~partial] = loss + (1 - fraction) * rest, (1 - fraction) * dlogits
    return loss, dall
