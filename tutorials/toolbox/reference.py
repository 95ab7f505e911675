"""Lesson 11's model, put together from the package's parts. The learner's is compared with it."""

from collections.abc import Sequence

import numpy as np

from toolbox.batches import Batch
from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import child_sum, get_cell
from treelstm_np.layers import head
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

HEAD = {"W_s": "W0", "b_s": "b0", "W_p": "Wp", "b_p": "bp"}  # the course's names, and the package's
FEATURES = ("times", "plus", "angle", "minus")


class Reference:
    """Has the functions of a finished lesson11.py, on either back end."""

    def __init__(self, backend: str) -> None:
        self.cell = get_cell("child_sum", backend)

    def new_model(self, rng: np.random.Generator, D: int, H: int, S: int, C: int) -> Weights:
        """The same numbers that the learner's model starts from."""
        W_s = rng.uniform(-1, 1, (S, 4 * H)) / np.sqrt(4 * H)
        W_p = rng.uniform(-1, 1, (C, S)) / np.sqrt(S)
        top = {"W_s": W_s, "b_s": np.zeros(S), "W_p": W_p, "b_p": np.zeros(C)}
        return child_sum.init_weights(rng, D, H) | top

    def run(self, weights: Weights, batch: Batch) -> tuple[Array, float, Weights]:
        """The logits, the loss and every weight's gradient."""
        forest, inputs, y = batch
        cell = {name: weights[name] for name in "WUb"}
        top = {theirs: weights[name] for name, theirs in HEAD.items()}
        h, memo = self.cell.encode(forest, inputs, cell, forest.roots)
        z, cache = head.forward(top, h[: len(y)], h[len(y) :], FEATURES)
        loss, dz = cross_entropy(z, y)
        dtop, *droots = head.backward(top, cache, dz)
        dcell = {name: np.empty_like(weight) for name, weight in cell.items()}
        self.cell.encode_backward(memo, np.concatenate(droots), dcell)
        return z, float(loss), dcell | {name: dtop[theirs] for name, theirs in HEAD.items()}

    def train(
        self, weights: Weights, batches: Sequence[Batch], learning_rate: float
    ) -> tuple[Weights, list[float]]:
        """One step of Adam for each batch. Returns the new weights, and each batch's loss."""
        w, losses = {name: weight.copy() for name, weight in weights.items()}, []
        m, v = ({name: np.zeros_like(w[name]) for name in w} for _ in range(2))
        for t, batch in enumerate(batches, 1):
            _, loss, dw = self.run(w, batch)
            losses.append(loss)
            for name in w:
                adam_step(w[name], dw[name], m[name], v[name], learning_rate, t)
        return w, losses

    def accuracy(self, weights: Weights, batch: Batch) -> float:
        """The fraction of pairs that get the right label."""
        return float(np.mean(self.run(weights, batch)[0].argmax(axis=1) == batch.y))
