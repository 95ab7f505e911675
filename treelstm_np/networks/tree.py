"""The network over one tree, with an answer at its root or at every node.

    word vectors -> Tree-LSTM (one layer, or a stack) -> h at the root, or at each node -> MLP

Shapes: N nodes, V words, D vector size, H hidden size, A answers (roots, or nodes), C outputs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import CELLS, Inputs, Trace, get_cell
from treelstm_np.layers import dropout, head, mlp
from treelstm_np.networks import node_inputs
from treelstm_np.networks.interface import OPERATIONS, Embed, MakeForest, Trees
from treelstm_np.networks.layout import Batch, Examples
from treelstm_np.networks.parameters import Parameters
from treelstm_np.networks.settings import NetworkSettings
from treelstm_np.trees import Forest


class Cache(NamedTuple):
    """What the backward pass needs. The lists have an entry for each layer, from the bottom up."""

    reading: node_inputs.Cache | None
    x: list[Array]  # the table that the layer read
    masks: list[Array | None]  # the dropout on it
    memos: list[object]
    head: Any


class TreeNetwork:
    """A stack of cells, and a head on their hidden states.

    Args:
        settings: The architecture.
        D, C: The size of a word's vector, and the number of outputs.
        rng: Draws the initial weights.
        backend: "cython" or "numpy".
        dtype: Of the weights.
        words, relations: How many ids of each there are.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        D: int,
        C: int,
        rng: np.random.Generator,
        backend: str = "cython",
        dtype: DTypeLike = np.float32,
        words: int = 1,
        relations: int = 1,
    ) -> None:
        self.settings, self.backend, self.R = settings, backend, relations
        self.cells = [get_cell(settings.cell, backend) for _ in settings.hidden]
        layers, D = {}, node_inputs.size(settings.node_input, D, relations)
        for n, H in enumerate(settings.hidden):
            layers[f"cell{n}"] = self.cells[n].init_weights(rng, D, H, words, relations)
            if settings.forget_bias and settings.cell in CELLS:
                layers[f"cell{n}"]["b"][3 * H :] += settings.forget_bias
            D = H
        layers["head"] = head.init_weights(rng, self.head_size(H), settings.head, C)
        self.parameters = Parameters(layers, dtype)

    def prepare(self, trees: Trees, embed: Embed, make_forest: MakeForest = Forest) -> Examples:
        """Lay out each example's trees."""
        narrow = self.settings.tune_vectors or self.settings.input_dropout > 0
        return Examples(trees, embed, make_forest, narrow)

    def forward(self, batch: Batch, rng: np.random.Generator | None = None) -> tuple[Array, Cache]:
        """Return the outputs (A, C) and a cache. Dropout acts if there is a generator."""
        settings, weights = self.settings, self.parameters.weights
        forest, (table, rows), _ = batch
        answered = forest.roots if settings.targets == "root" else None
        v, mask = dropout.forward(table, settings.input_dropout, rng)
        walked, inputs, reading = self._read(forest, Inputs(v, rows))
        x, masks, memos = [inputs.table], [mask], []
        for n, cell in enumerate(self.cells):
            is_top = n == len(self.cells) - 1
            h, memo = cell.encode(
                walked, inputs, weights[f"cell{n}"], answered if is_top else None, rng
            )
            memos.append(memo)
            if not is_top:  # the next layer reads this one's h, node for node
                h, mask = dropout.forward(h, settings.dropout, rng)
                inputs = Inputs(h, np.arange(len(forest)))
                x.append(h)
                masks.append(mask)
        outputs, head_cache = self.head_forward(h, rng)
        return outputs, Cache(reading, x, masks, memos, head_cache)

    def _read(
        self, forest: Forest, words: Inputs
    ) -> tuple[Forest, Inputs, node_inputs.Cache | None]:
        """The forest that the cells walk, what each node reads, and a cache."""
        kind = self.settings.node_input
        walked = forest if self.settings.recurrence else forest.without_edges()
        # `literal` reads the children's words, so it loses the edges too.
        inputs, cache = node_inputs.forward(
            kind, forest if kind == "roles" else walked, words, self.R
        )
        return walked, inputs, cache

    def backward(self, cache: Cache, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return dtable (V, D) as well."""
        dweights = self.parameters.dweights
        dhead, dh = self.head_backward(cache.head, doutputs)
        self.parameters.store("head", dhead)
        for n in reversed(range(1, len(self.cells))):
            dx = np.zeros_like(cache.x[n])
            self.cells[n].encode_backward(cache.memos[n], dh, dweights[f"cell{n}"], dx)
            dh = dropout.backward(cache.masks[n], dx)
        dx0 = np.zeros_like(cache.x[0]) if vectors else None  # frozen vectors save a product
        self.cells[0].encode_backward(cache.memos[0], dh, dweights["cell0"], dx0)
        if dx0 is None:
            return None
        return dropout.backward(cache.masks[0], node_inputs.backward(cache.reading, dx0))

    def head_size(self, H: int) -> int:
        """The size of the head's input."""
        return H

    def head_forward(self, h: Array, rng: np.random.Generator | None = None) -> tuple[Array, Any]:
        """From h (A, H) to the outputs and a cache."""
        settings, weights = self.settings, self.parameters.weights["head"]
        linear = OPERATIONS[self.backend].linear
        return mlp.forward(weights, h, settings.activation, settings.dropout, rng, linear)

    def head_backward(self, cache: Any, doutputs: Array) -> tuple[Weights, Array]:
        """From doutputs to the head's gradients and dh (A, H)."""
        linear = OPERATIONS[self.backend].linear
        return mlp.backward(self.parameters.weights["head"], cache, doutputs, linear)

    def traces(self, batch: Batch) -> list[Trace]:
        """Every node's gates and states, for each layer from the bottom up, with no dropout."""
        forest, traces = batch.forest, []
        walked, inputs, _ = self._read(forest, batch.inputs)
        for n, cell in enumerate(self.cells):
            traces.append(cell.forward(walked, inputs, self.parameters.weights[f"cell{n}"]))
            inputs = Inputs(traces[-1].h, np.arange(len(forest)))
        return traces

    def influence(self, batch: Batch, doutputs: Array) -> Array:
        """(N,) gradient times input, for the vector of each node's word."""
        x = batch.inputs.table[batch.inputs.rows]  # a row for each node, so repeats stay apart
        apart = Batch(batch.forest, Inputs(x, np.arange(len(x))), batch.words[batch.inputs.rows])
        dx = self.backward(self.forward(apart)[1], doutputs, vectors=True)
        influence: Array = np.sum(x * dx, axis=1)
        return influence
