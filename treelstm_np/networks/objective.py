"""The loss of a whole network: labels, scores from 1 to 5, or a weighted sum of the two."""

from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.layers import losses
from treelstm_np.layers.partial_label import ANY_BUT_FIRST, any_but_first
from treelstm_np.networks.settings import NetworkSettings
from treelstm_np.trees import spans

STEPS = len(losses.SCORES)
UNLABELLED = -2  # in place of a label's position: the row adds nothing to the loss


class Targets(NamedTuple):
    """The gold label and score for each of A rows of outputs."""

    y: Indices  # (A,) the label's position, ANY_BUT_FIRST or UNLABELLED
    scores: Array  # (A,) from 1 to 5, or NaN for a row that has none

    def select(self, chosen: Indices) -> "Targets":
        """The targets of the examples at these positions."""
        return Targets(self.y[chosen], self.scores[chosen])

    def scored(self, chosen: Indices) -> Indices:
        """Those rows of `select(chosen)` on which accuracy is measured."""
        return np.flatnonzero(self.y[chosen] != UNLABELLED)


class NodeTargets(NamedTuple):
    """The gold labels of the N nodes of T trees. The methods are those of `Targets`."""

    y: Indices  # (N,)
    starts: Indices  # (T + 1,) tree t owns nodes starts[t]:starts[t + 1]
    is_root: Array  # (N,)

    def select(self, chosen: Indices) -> Targets:
        y = self.y[spans(self.starts, chosen)[0]]
        return Targets(y, np.full(len(y), np.nan, np.float32))

    def scored(self, chosen: Indices) -> Indices:
        """The labelled roots or, if there are none, all labelled nodes."""
        nodes = spans(self.starts, chosen)[0]
        labelled = self.y[nodes] != UNLABELLED
        roots = labelled & self.is_root[nodes]
        return np.flatnonzero(roots if roots.any() else labelled)


def output_size(settings: NetworkSettings, C: int) -> int:
    """How many logits the network must give, with C labels."""
    return C * (settings.entailment_weight > 0) + STEPS * (settings.relatedness_weight > 0)


def objective(settings: NetworkSettings, outputs: Array, targets: Targets) -> tuple[Array, Array]:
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
    """The mean over the rows that have a label, whole or partial."""
    whole, partial = y >= 0, y == ANY_BUT_FIRST
    if whole.all():
        return losses.cross_entropy(logits, y)
    loss, dlogits = np.zeros((), logits.dtype), np.zeros_like(logits)
    for rows in (partial, whole):
        if rows.any():
            fraction = rows.sum() / (whole | partial).sum()
            part, dpart = (
                losses.cross_entropy(logits[rows], y[rows])
                if rows is whole
                else any_but_first(logits[rows])
            )
            loss, dlogits[rows] = loss + fraction * part, fraction * dpart
    return loss, dlogits
