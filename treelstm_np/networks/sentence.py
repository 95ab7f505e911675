"""The first paper's network: encode each side by itself, then compare the two roots.

    word vectors -> Tree-LSTM (one layer, or a stack) -> h at the two roots -> comparison head

Shapes: B pairs, N nodes in their 2B trees, V words, D vector size, H hidden size.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs, Trace, get_cell
from treelstm_np.layers import dropout, head
from treelstm_np.networks import compiled_head, neighbours
from treelstm_np.networks.interface import Embed
from treelstm_np.networks.parameters import Parameters
from treelstm_np.settings import Settings
from treelstm_np.trees import Forest, Tree


class Batch(NamedTuple):
    """B texts and then their B hypotheses, as one forest."""

    forest: Forest
    inputs: Inputs
    words: Indices  # (V,) the row of the whole embedding matrix for each row of `inputs.table`


class Examples:
    """Every distinct tree once, and for each pair the numbers of its two trees.

    With `narrow`, a batch gets a copy of its own words' embeddings, so that their gradient is a
    small array. Frozen embeddings have no gradient, and need no copy.
    """

    def __init__(self, trees: Sequence[tuple[Tree, Tree]], embed: Embed, narrow: bool) -> None:
        sides = [pair[side] for side in range(2) for pair in trees]
        distinct = {id(tree): tree for tree in sides}
        number = {key: t for t, key in enumerate(distinct)}
        self.sides = np.array([number[id(tree)] for tree in sides], np.intp).reshape(2, -1)
        self.forest = Forest(distinct.values())
        self.inputs = embed([word for tree in distinct.values() for word in tree.words])
        self.all_words = None if narrow else _every_row(len(self.inputs.table))

    def batch(self, pairs: Indices) -> Batch:
        """The pairs at these positions."""
        forest, nodes = self.forest.select(self.sides.take(pairs, axis=1).ravel())
        table, rows = self.inputs.table, self.inputs.rows[nodes]
        if self.all_words is not None:
            return Batch(forest, Inputs(table, rows), self.all_words)
        words, rows = np.unique(rows, return_inverse=True)
        return Batch(forest, Inputs(table[words], rows), words)


@lru_cache(maxsize=1)
def _every_row(V: int) -> Indices:
    """Cached, so that the time to predict one pair does not grow with the vocabulary."""
    rows = np.arange(V)
    rows.setflags(write=False)
    return rows


class Cache(NamedTuple):
    """What the backward pass needs."""

    batch: Batch
    memos: list[object]  # one for each layer, from the bottom up
    masks: list[Array | None]  # dropout between one layer and the next
    head: head.Cache


class SentenceNetwork:
    """Models 1 and 2 of Adebayo et al., and the relatedness model of Tai et al."""

    def __init__(
        self,
        settings: Settings,
        D: int,
        outputs: int,
        rng: np.random.Generator,
        backend: str = "cython",
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.settings = settings
        self.cells = [get_cell(settings.cell, backend) for _ in settings.hidden]
        self.compiled = backend == "cython"
        layers = {}
        for n, H in enumerate(settings.hidden):
            layers[f"cell{n}"] = self.cells[n].init_weights(rng, D, H)
            D = H
        layers["head"] = head.init_weights(rng, len(settings.features) * H, settings.head, outputs)
        self.parameters = Parameters(layers, dtype)

    def prepare(self, trees: Sequence[tuple[Tree, Tree]], embed: Embed) -> Examples:
        """Lay out (text, hypothesis) pairs."""
        return Examples(trees, embed, narrow=self.settings.tune_vectors)

    def forward(self, batch: Batch, rng: np.random.Generator | None = None) -> tuple[Array, Cache]:
        """Return the outputs (B, C) and a cache. Dropout acts if there is a generator."""
        settings, weights = self.settings, self.parameters.weights
        forest, inputs = batch.forest, self._node_inputs(batch)
        memos, masks = [], []
        for n, cell in enumerate(self.cells):
            is_top = cell is self.cells[-1]  # the head reads only the top layer's roots
            h, memo = cell.encode(
                forest, inputs, weights[f"cell{n}"], forest.roots if is_top else None, rng
            )
            memos.append(memo)
            if not is_top:  # the next layer reads this one's h, node for node
                x, mask = dropout.forward(h, settings.dropout, rng)
                inputs = Inputs(x, np.arange(len(forest)))
                masks.append(mask)
        h_txt, h_hyp = h.reshape(2, len(h) // 2, -1)  # (B, H) each
        head_forward = compiled_head.forward if self.compiled else head.forward
        outputs, head_cache = head_forward(
            weights["head"], h_txt, h_hyp, settings.features, settings.dropout, rng
        )
        return outputs, Cache(batch, memos, masks, head_cache)

    def backward(self, cache: Cache, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return dtable (V, D) as well."""
        forest, inputs, _ = cache.batch
        weights, dweights = self.parameters.weights, self.parameters.dweights
        head_backward = compiled_head.backward if self.compiled else head.backward
        dhead, dh_txt, dh_hyp = head_backward(weights["head"], cache.head, doutputs)
        self.parameters.store("head", dhead)
        dh = np.concatenate([dh_txt, dh_hyp])  # (2B, H) the loss reads only the roots
        for n in reversed(range(1, len(self.cells))):
            dx = np.zeros((len(forest), self.settings.hidden[n - 1]), dh.dtype)
            self.cells[n].encode_backward(cache.memos[n], dh, dweights[f"cell{n}"], dx)
            dh = dropout.backward(cache.masks[n - 1], dx)
        literal = self.settings.node_input == "literal"
        shape = (len(forest), inputs.table.shape[1]) if literal else inputs.table.shape
        dtable = np.zeros(shape, dh.dtype) if vectors else None  # frozen vectors save a product
        self.cells[0].encode_backward(cache.memos[0], dh, dweights["cell0"], dtable)
        if dtable is not None and literal:
            return neighbours.backward(forest, inputs, dtable)
        return dtable

    def traces(self, batch: Batch) -> list[Trace]:
        """Every node's gates and states, for each layer from the bottom up, with no dropout."""
        inputs, traces = self._node_inputs(batch), []
        for n, cell in enumerate(self.cells):
            traces.append(cell.forward(batch.forest, inputs, self.parameters.weights[f"cell{n}"]))
            inputs = Inputs(traces[-1].h, np.arange(len(batch.forest)))
        return traces

    def _node_inputs(self, batch: Batch) -> Inputs:
        forest, inputs, _ = batch
        if self.settings.node_input == "own":
            return inputs
        return Inputs(neighbours.forward(forest, inputs), np.arange(len(forest)))

    def influence(self, batch: Batch, doutputs: Array) -> Array:
        """(N,) gradient times input, for the vector of each node's word."""
        x = batch.inputs.table[batch.inputs.rows]  # a row for each node, so repeats stay apart
        apart = Batch(batch.forest, Inputs(x, np.arange(len(x))), batch.words[batch.inputs.rows])
        dx = self.backward(self.forward(apart)[1], doutputs, vectors=True)
        influence: Array = np.sum(x * dx, axis=1)
        return influence
