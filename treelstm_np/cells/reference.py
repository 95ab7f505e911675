"""Any NumPy cell as a `Layer`: a built-in reference, or a user's file that passes `gradcheck`.

A cell gives `node_forward` and `node_backward`, and is walked here, or it walks the trees itself
with `forward` and `backward`. `docs/checker.md` has the contract.

Shapes: N nodes, H hidden size, S states at a node (2 for h and c, 1 for a GRU).
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells.contract import Contract, gradient_for, names_in
from treelstm_np.cells.interface import CellSpec, Grads, Inputs, Trace
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest


class Memo(NamedTuple):
    """What the backward pass needs."""

    forest: Forest
    inputs: Inputs
    weights: Weights
    h: Array  # (N, H)
    cache: Any  # the cell's own: one for the forest, or a dict with one for each node
    nodes: Indices | None


class ReferenceLayer:
    """A `Layer` in NumPy."""

    def __init__(self, spec: CellSpec) -> None:
        self.spec = spec
        self.cell = Contract(names_in(spec.reference))
        self.walks_itself = self.cell.by_tree and not self.cell.asks
        self.H = 0  # known once `init_weights` has run
        self.constants: dict[str, Any] = {}  # entries of the weights that are not floats

    def __reduce__(self) -> tuple[Any, ...]:
        return ReferenceLayer, (self.spec,), {"H": self.H, "constants": self.constants}

    def init_weights(
        self, rng: np.random.Generator, D: int, H: int, words: int = 0, relations: int = 0
    ) -> Weights:
        cell = self.cell
        with cell.generators.restored():
            if "rng" not in cell.named["init_weights"] and len(cell.arguments("init_weights")) < 3:
                cell.generators.seed(int(rng.integers(2**32)))  # it draws from a global generator
            given = cell.call("init_weights", [D, H], rng, words=words, relations=relations)
        weights = {k: np.asarray(w) for k, w in given.items() if np.asarray(w).dtype.kind == "f"}
        self.H, self.constants = H, {k: w for k, w in given.items() if k not in weights}
        return weights

    def encode(
        self,
        forest: Forest,
        inputs: Inputs,
        weights: Weights,
        nodes: Indices | None = None,
        rng: np.random.Generator | None = None,
    ) -> tuple[Array, Memo]:
        self.spec.check_arity(forest)
        for ask in self.cell.asks:
            if getattr(forest, f"{ask}s") is None:
                raise InputError(f"the cell asks for `{ask}`: give the ids with Forest.with_ids")
        everything = weights | self.constants
        if self.walks_itself:
            copied = Inputs(inputs.table.copy(), inputs.rows)
            cache = self.cell.call("forward", [forest, copied, everything], rng)
            if (h := _field(cache, "h")) is None:
                h, cache = cache
        else:
            h, cache = self._walk_up(forest, inputs, everything, rng)
        h = np.asarray(h, np.result_type(inputs.table, *weights.values()))
        return h.copy() if nodes is None else h[nodes], Memo(
            forest, inputs, weights, h, cache, nodes
        )

    def encode_backward(
        self, memo: Memo, dh: Array, dweights: Weights, dtable: Array | None = None
    ) -> None:
        dh_all = np.zeros_like(memo.h)
        np.add.at(dh_all, slice(None) if memo.nodes is None else memo.nodes, dh)  # type: ignore[arg-type]
        grads = self._backward(memo, dh_all)
        for name, gradient in grads.dweights.items():
            dweights[name][...] = gradient
        if dtable is not None:
            dtable += grads.dtable

    def forward(self, forest: Forest, inputs: Inputs, weights: Weights) -> Trace:
        h, memo = self.encode(forest, inputs, weights)
        if isinstance(memo.cache, Trace):
            return memo.cache
        i, f, o, u, c = np.zeros((5, len(h), 0), h.dtype)
        return Trace(inputs, i, f, o, u, c, h)

    def backward(self, forest: Forest, weights: Weights, trace: Trace, dh: Array) -> Grads:
        if trace.c.size:
            memo = Memo(forest, trace.inputs, weights, trace.h, trace, None)
        else:  # the trace does not hold the cell's cache
            memo = self.encode(forest, trace.inputs, weights)[1]
        return self._backward(memo, dh.astype(trace.h.dtype))

    def _backward(self, memo: Memo, dh: Array) -> Grads:
        if not self.walks_itself:
            return self._walk_down(memo, dh)
        arguments = [memo.forest, memo.weights | self.constants, memo.cache, dh]
        given = self.cell.call("backward", arguments)
        if isinstance(given, Grads):
            return given
        if _field(given, "dweights") is not None:
            given = _field(given, "dweights"), _field(given, "dtable")
        dweights = {name: np.zeros_like(weight) for name, weight in memo.weights.items()}
        _add_gradients(dweights, given[0])
        dtable = np.zeros_like(memo.inputs.table) + (0 if given[1] is None else given[1])
        return Grads(dweights, dtable, dh[:, :0], dh[:, :0])

    def _walk_up(
        self, forest: Forest, inputs: Inputs, weights: Weights, rng: np.random.Generator | None
    ) -> tuple[Array, dict[int, Any]]:
        """Call `node_forward` at every node, children before parents."""
        if not self.H:
            raise InputError("make the weights with this layer's init_weights, which sets its size")
        cell, x, caches = self.cell, inputs.table[inputs.rows], {}
        S = len(cell.arguments("node_forward")) - 2
        states = np.zeros((S, len(forest), self.H), x.dtype)  # (S, N, H)
        for j in forest.order.tolist():
            k = forest.children[j]
            word = None if forest.words is None else int(forest.words[j])
            relation = None if forest.relations is None else forest.relations[k]
            arguments = [weights, x[j], *states[:, k]]
            *new, caches[j] = cell.call(
                "node_forward", arguments, rng, word=word, relation=relation
            )
            for s, state in enumerate(new):
                if state is not None:
                    states[s, j] = state
        return states[0], caches

    def _walk_down(self, memo: Memo, dh: Array) -> Grads:
        """Call `node_backward` at every node, parents before children."""
        forest, (table, rows), cell = memo.forest, memo.inputs, self.cell
        weights = memo.weights | self.constants
        dweights = {name: np.zeros_like(weight) for name, weight in memo.weights.items()}
        dtable = np.zeros_like(table)
        dstates = np.zeros((len(cell.arguments("node_forward")) - 2, *dh.shape), dh.dtype)
        dstates[0] = dh
        for j in forest.order[::-1].tolist():
            arguments = [weights, memo.cache[j], *dstates[:, j].copy()]
            contribution, dx, *dstates_k = cell.call("node_backward", arguments)
            _add_gradients(dweights, contribution)
            if dx is not None:
                dtable[rows[j]] += dx
            if k := forest.children[j]:
                for s, dstate_k in enumerate(dstates_k):
                    if dstate_k is not None:
                        dstates[s, k] += dstate_k
        return Grads(dweights, dtable, dstates[0], dstates[1] if len(dstates) > 1 else dh[:, :0])


def _add_gradients(dweights: Weights, given: Mapping[str, Any]) -> None:
    """A gradient may be keyed "W" or "dW". One that is missing or `None` is zero."""
    for name, total in dweights.items():
        if (gradient := gradient_for(name, given)) is not None:
            total += np.reshape(gradient, total.shape) if total.size == 1 else gradient


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
