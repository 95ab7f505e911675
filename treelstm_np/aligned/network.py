"""The default network: a Child-Sum Tree-LSTM over the features of each node.

    e       = W v + b                              v is a word's vector, scaled to a fixed length
    y_j     = the sum of the embeddings of node j's sparse features
    x_j     = [e_j, e_j - e_k, features_j, y_j]    k is node j's counterpart on the other side
    h       = Tree-LSTM(x)
    s       = [mean of h, max of h]                over the text's nodes, and over the hypothesis's
    a       = max(0, W r + b)                      r compares s_txt with s_hyp (equations 9 to 11)
    outputs = Wp a + bp

Shapes: B pairs, N nodes, V distinct words, D vector size, P projected size, F features, E size of
y, H hidden size, A head size, C outputs. On a small corpus P and E are 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.aligned import linear_path
from treelstm_np.aligned.examples import Batch, Examples
from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.layers import contrast, pooling, sparse_linear, unit_length
from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs, Trace, get_cell
from treelstm_np.kernel import pooling as compiled_pooling
from treelstm_np.layers import dropout, head, linear
from treelstm_np.networks.interface import OPERATIONS, Embed, MakeForest
from treelstm_np.networks.parameters import Parameters
from treelstm_np.settings import Settings
from treelstm_np.trees import Forest, Tree

CONTENT = NAMES.index("content")
LENGTH = 3  # of a word's vector; a longer one outweighs the features
SPARSE_DROPOUT = 0.8  # with less, the words of varied hypotheses are memorised in two epochs
SPARSE_SIZE = 8  # E, if there are sparse features
POOLING = {"numpy": pooling, "cython": compiled_pooling}


class Cache(NamedTuple):
    """What the backward pass needs. v is as it was after dropout."""

    batch: Batch
    unit: tuple[Array, Array]
    v: Array  # (V, D)
    x: Array  # (N, 2P + F + E)
    h: Array  # (N, H)
    memo: object
    weight: Array  # (N,) each node's weight in its side's mean
    s: Array  # (2B, 2H)
    head: head.Cache
    z: Array | None  # of the linear path
    masks: tuple[Array | None, ...]  # for v and y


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
        words: int = 1,
        relations: int = 1,
    ) -> None:
        self.settings, self.backend = settings, backend
        self.cell = get_cell(settings.cell, backend)
        self.F = settings.node_features or len(NAMES)
        (H,), P = settings.hidden, settings.projection
        self.E = SPARSE_SIZE if settings.slots and not settings.linear_path else 0
        W, b = linear.init(rng, D, P)
        layers = {
            "projection": {"W": W, "b": b},
            "cell0": self.cell.init_weights(rng, 2 * P + self.F + self.E, H, words, relations),
            "head": head.init_weights(rng, len(settings.features) * 2 * H, settings.head, C),
        }
        if settings.linear_path:
            layers |= linear_path.init_weights(settings.slots, C)
        elif self.E:
            layers["sparse"] = {"W": np.zeros((settings.slots, self.E))}
        self.parameters = Parameters(layers, dtype)

    def prepare(
        self, trees: Sequence[tuple[Tree, Tree]], embed: Embed, make_forest: MakeForest = Forest
    ) -> Examples:
        """Align (text, hypothesis) pairs and lay them out."""
        inputs = embed([word for pair in trees for tree in pair for word in tree.words])
        return Examples(trees, inputs, self.settings, make_forest)

    def forward(self, batch: Batch, rng: np.random.Generator | None = None) -> tuple[Array, Cache]:
        """Return the outputs (B, C) and a cache. Dropout acts if there is a generator."""
        forest, starts, (table, rows), _, k, features, (buckets, _, nodes) = batch
        settings, weights = self.settings, self.parameters.weights

        parts, unit, v, mask_v = [features[:, : self.F]], (table, table), table, None
        if settings.projection:
            unit = unit_length.forward(table)
            v, mask_v = dropout.forward(LENGTH * unit[0], settings.dropout / 2, rng)
            e = linear.forward(weights["projection"]["W"], weights["projection"]["b"], v)  # (V, P)
            parts.insert(0, contrast.forward(e, rows, rows[k]))
        mask_y = None
        if self.E:
            y = sparse_linear.forward(weights["sparse"]["W"], buckets, nodes, len(k))
            usual = settings.crossed_features or not settings.dropout
            y, mask_y = dropout.forward(y, settings.dropout if usual else SPARSE_DROPOUT, rng)
            parts.append(y)
        x = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
        h, memo = self.cell.encode(forest, Inputs(x, np.arange(len(x))), weights["cell0"], rng=rng)

        weight = pooling.mean_weights(features[:, CONTENT], starts)
        s = POOLING[self.backend].forward(h, starts, weight)
        s_txt, s_hyp = s.reshape(2, len(s) // 2, -1)
        how = settings.features, settings.dropout, rng, "relu", OPERATIONS[self.backend]
        outputs, head_cache = head.forward(weights["head"], s_txt, s_hyp, *how)

        z = None
        if settings.linear_path:
            bypass, z = linear_path.forward(weights, batch, weight)
            outputs += bypass
        return outputs, Cache(
            batch, unit, v, x, h, memo, weight, s, head_cache, z, (mask_v, mask_y)
        )

    def backward(self, cache: Cache, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return dtable (V, D) as well."""
        _, _, (table, rows), _, k, _, (buckets, _, nodes) = cache.batch
        weights, dweights = self.parameters.weights, self.parameters.dweights
        P, E = self.settings.projection, self.E

        if cache.z is not None:
            linear_path.backward(dweights, cache.batch, cache.z, doutputs)
        dx = np.zeros_like(cache.x) if P or E else None  # the features have no weights before them
        self._backward_to_nodes(cache, doutputs, dx)
        if dx is not None and E:
            dy = dropout.backward(cache.masks[1], dx[:, -E:])
            sparse_linear.backward(dweights["sparse"]["W"], buckets, nodes, dy)
        if dx is None or not P:
            return np.zeros_like(table) if vectors else None
        de = contrast.backward(len(table), rows, rows[k], dx[:, : 2 * P])
        self.parameters.store("projection", {"W": de.T @ cache.v, "b": de.sum(axis=0)})
        if not vectors:
            return None
        dv = dropout.backward(cache.masks[0], de @ weights["projection"]["W"])
        return unit_length.backward(*cache.unit, LENGTH * dv)

    def _backward_to_nodes(self, cache: Cache, doutputs: Array, dx: Array | None) -> None:
        """Go back through the head and the trees, and add to dx if it is given."""
        dhead, *ds = head.backward(self.parameters.weights["head"], cache.head, doutputs)
        self.parameters.store("head", dhead)
        pool = POOLING[self.backend]
        dh = pool.backward(cache.h, cache.batch.starts, cache.weight, cache.s, np.vstack(ds))
        self.cell.encode_backward(cache.memo, dh, self.parameters.dweights["cell0"], dx)

    def traces(self, batch: Batch) -> list[Trace]:
        """The gates and states of every node, with no dropout."""
        x = self.forward(batch)[1].x
        inputs = Inputs(x, np.arange(len(x)))
        return [self.cell.forward(batch.forest, inputs, self.parameters.weights["cell0"])]

    def influence(self, batch: Batch, doutputs: Array) -> Array:
        """(N,) gradient times input at each node."""
        cache = self.forward(batch)[1]
        dx = np.zeros_like(cache.x)
        self._backward_to_nodes(cache, doutputs, dx)
        total: Array = (dx * cache.x).sum(axis=1)
        if self.settings.linear_path:
            total += linear_path.influence(self.parameters.weights, batch, cache.weight, doutputs)
        return total
