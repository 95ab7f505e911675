"""The default network: a Child-Sum Tree-LSTM that reads each text in the light of the other.

    e       = W v + b                         v is a word's vector, scaled to a fixed length
    x_j     = [e_j, e_j - e_k, features_j]    k is node j's counterpart on the other side
    h       = Tree-LSTM(x)
    s       = [mean of h, max of h]           over the nodes of the text, and of the hypothesis
    a       = max(0, W r + b)                 r compares s_txt with s_hyp, as in equations 9 to 11
    outputs = Wp a + bp + W z + votes         z pools the match features as s pools h

Shapes: B pairs, N nodes, V distinct words, D vector size, P projected size, H hidden size,
A head size, C outputs, F features, of which the first M describe the match.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.aligned.examples import Batch, Examples
from treelstm_np.aligned.features import MATCH, NAMES
from treelstm_np.aligned.layers import contrast, length_gate, pooling, sparse_linear, unit_length
from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs, Trace, child_sum, get_cell, nary
from treelstm_np.layers import comparison, dropout, head, linear
from treelstm_np.networks.interface import Embed
from treelstm_np.networks.parameters import Parameters
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

M, F = len(MATCH), len(NAMES)
CONTENT = NAMES.index("content")
LENGTH = 3  # of a word's vector: any longer, and it drowns the match features


class Cache(NamedTuple):
    """What the backward pass needs. v, r and a are as they were after dropout."""

    batch: Batch
    unit: tuple[Array, Array]
    v: Array  # (V, D)
    x: Array  # (N, 2P + F)
    h: Array  # (N, H)
    memo: object
    share: Array  # (N,) each node's weight in its side's mean
    s: Array  # (2B, 2H)
    r: Array
    a: Array  # (B, A)
    g: Array  # (2B, 2M)
    masks: tuple[Array | None, ...]  # for v, r and a


class AlignedNetwork:
    """The `aligned` preset."""

    def __init__(
        self,
        settings: Settings,
        D: int,
        C: int,
        rng: np.random.Generator,
        backend: str = "cython",
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.settings = settings
        self.cell = get_cell(settings.cell, backend)
        init_weights = nary.init_weights if settings.cell == "nary" else child_sum.init_weights
        (H,), P = settings.hidden, settings.projection
        W, b = linear.init(rng, D, P)
        layers = {
            "projection": {"W": W, "b": b},
            "cell0": init_weights(rng, 2 * P + F, H),
            "head": head.init_weights(rng, len(settings.features) * 2 * H, settings.head, C),
            "direct": {"W": np.zeros((C, 6 * M))},
            "votes": {"W": np.zeros((settings.slots, C))},
        }
        self.parameters = Parameters(layers, dtype)

    def prepare(self, trees: Sequence[tuple[Tree, Tree]], embed: Embed) -> Examples:
        """Align (text, hypothesis) pairs and lay them out."""
        inputs = embed([word for pair in trees for tree in pair for word in tree.words])
        return Examples(trees, inputs, self.settings)

    def forward(self, batch: Batch, rng: np.random.Generator | None = None) -> tuple[Array, Cache]:
        """Return the outputs (B, C) and a cache. Dropout acts if there is a generator."""
        forest, starts, (table, rows), _, k, features, clues = batch
        settings, weights = self.settings, self.parameters.weights
        top = weights["head"]

        unit = unit_length.forward(table)
        v, mask_v = dropout.forward(LENGTH * unit[0], settings.dropout / 2, rng)
        e = linear.forward(weights["projection"]["W"], weights["projection"]["b"], v)  # (V, P)
        x = np.concatenate([contrast.forward(e, rows, rows[k]), features], axis=1)
        h, memo = self.cell.encode(forest, Inputs(x, np.arange(len(x))), weights["cell0"])

        share = pooling.shares(features[:, CONTENT], starts)
        s = pooling.forward(h, starts, share)
        r = comparison.forward(*_sides(s), settings.features)
        r, mask_r = dropout.forward(r, settings.dropout, rng)
        a = np.maximum(0, linear.forward(top["W0"], top["b0"], r))
        a, mask_a = dropout.forward(a, settings.dropout, rng)
        outputs = linear.forward(top["Wp"], top["bp"], a)

        g = pooling.forward(features[:, :M], starts, share)
        outputs += (
            length_gate.forward(*_sides(g), length_gate.balance(starts)) @ weights["direct"]["W"].T
        )
        outputs += sparse_linear.forward(
            weights["votes"]["W"], clues.slots, clues.pair, len(outputs)
        )
        return outputs, Cache(
            batch, unit, v, x, h, memo, share, s, r, a, g, (mask_v, mask_r, mask_a)
        )

    def backward(self, cache: Cache, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return dtable (V, D) as well."""
        (table, rows), k = cache.batch.inputs, cache.batch.counterparts
        weights, store = self.parameters.weights, self.parameters.store

        slots, pair, _ = cache.batch.clues
        sparse_linear.backward(self.parameters.dweights["votes"]["W"], slots, pair, doutputs)
        z = length_gate.forward(*_sides(cache.g), length_gate.balance(cache.batch.starts))
        store("direct", {"W": doutputs.T @ z})
        dx = self._backward_to_nodes(cache, doutputs)
        de = contrast.backward(len(table), rows, rows[k], dx[:, :-F])
        store("projection", {"W": de.T @ cache.v, "b": de.sum(axis=0)})
        if not vectors:
            return None
        dv = dropout.backward(cache.masks[0], de @ weights["projection"]["W"])
        return unit_length.backward(*cache.unit, LENGTH * dv)

    def _backward_to_nodes(self, cache: Cache, doutputs: Array) -> Array:
        """Go back through the head and the trees, and return dx."""
        top, (_, mask_r, mask_a) = self.parameters.weights["head"], cache.masks
        dWp, dbp, da = linear.backward(top["Wp"], cache.a, doutputs)
        da = dropout.backward(mask_a, da) * (cache.a > 0)
        dW0, db0, dr = linear.backward(top["W0"], cache.r, da)
        self.parameters.store("head", {"W0": dW0, "b0": db0, "Wp": dWp, "bp": dbp})
        dr = dropout.backward(mask_r, dr)
        ds = np.vstack(comparison.backward(*_sides(cache.s), self.settings.features, dr))
        dh = pooling.backward(cache.h, cache.batch.starts, cache.share, cache.s, ds)
        dx = np.zeros_like(cache.x)
        self.cell.encode_backward(cache.memo, dh, self.parameters.dweights["cell0"], dx)
        return dx

    def traces(self, batch: Batch) -> list[Trace]:
        """The gates and states of every node, with no dropout."""
        x = self.forward(batch)[1].x
        inputs = Inputs(x, np.arange(len(x)))
        return [self.cell.forward(batch.forest, inputs, self.parameters.weights["cell0"])]

    def influence(self, batch: Batch, doutputs: Array) -> Array:
        """(N,) gradient times input, over all that each node gives: x, features and votes."""
        cache, weights = self.forward(batch)[1], self.parameters.weights
        influence: Array = (self._backward_to_nodes(cache, doutputs) * cache.x).sum(axis=1)
        match = batch.features[:, :M]
        dg = np.vstack(
            length_gate.backward(
                length_gate.balance(batch.starts), doutputs @ weights["direct"]["W"]
            )
        )
        dmatch = pooling.backward(match, batch.starts, cache.share, cache.g, dg)
        influence += (dmatch * match).sum(axis=1)
        slots, pair, node = batch.clues
        cast = sparse_linear.WEIGHT * weights["votes"]["W"][slots]  # (K, C)
        np.add.at(influence, node, (cast * doutputs[pair]).sum(axis=1))
        return influence


def _sides(both: Array) -> tuple[Array, Array]:
    """The texts' rows and the hypotheses' rows."""
    return both[: len(both) // 2], both[len(both) // 2 :]
