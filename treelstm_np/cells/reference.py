"""Any NumPy cell as a `Layer`: a built-in reference, or a user's file that passes `gradcheck`.

A cell gives `node_forward` and `node_backward`, and is walked here, or it walks the trees itself
with `forward` and `backward`. `docs/checker.md` has the contract.

Shapes: N nodes, H hidden size, S states at a node (2 for h and c, 1 for a GRU).
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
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
        self.walks_itself = all(
            hasattr(spec.reference, name) and len(_arguments(getattr(spec.reference, name))) == n
            for name, n in [("forward", 3), ("backward", 4)]
        )
        self.H = 0  # known once `init_weights` has run
        self.constants: dict[str, Any] = {}  # entries of the weights that are not floats

    def init_weights(self, rng: np.random.Generator, D: int, H: int) -> Weights:
        function = self.spec.reference.init_weights
        if len(_arguments(function)) > 2:  # the generator comes first, under another name
            given = function(rng, D, H)
        elif "rng" in _parameters(function):
            given = _call(function, [D, H], rng)
        else:  # it draws from NumPy's global generator
            state = np.random.get_state()  # noqa: NPY002
            np.random.seed(rng.integers(2**32))  # noqa: NPY002
            given = function(D, H)
            np.random.set_state(state)  # noqa: NPY002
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
        everything = weights | self.constants
        if self.walks_itself:
            copied = Inputs(inputs.table.copy(), inputs.rows)
            cache = _call(self.spec.reference.forward, [forest, copied, everything], rng)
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
        given = _call(self.spec.reference.backward, arguments, None)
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
        step, x, caches = self.spec.reference.node_forward, inputs.table[inputs.rows], {}
        states = np.zeros((len(_arguments(step)) - 2, len(forest), self.H), x.dtype)  # (S, N, H)
        for j in forest.order.tolist():
            *new, caches[j] = _call(step, [weights, x[j], *states[:, forest.children[j]]], rng)
            for s, state in enumerate(new):
                if state is not None:
                    states[s, j] = state
        return states[0], caches

    def _walk_down(self, memo: Memo, dh: Array) -> Grads:
        """Call `node_backward` at every node, parents before children."""
        forest, (table, rows), cell = memo.forest, memo.inputs, self.spec.reference
        weights = memo.weights | self.constants
        dweights = {name: np.zeros_like(weight) for name, weight in memo.weights.items()}
        dtable = np.zeros_like(table)
        dstates = np.zeros((len(_arguments(cell.node_forward)) - 2, *dh.shape), dh.dtype)
        dstates[0] = dh
        for j in forest.order[::-1].tolist():
            arguments = [weights, memo.cache[j], *dstates[:, j].copy()]
            contribution, dx, *dstates_k = _call(cell.node_backward, arguments, None)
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
        if (gradient := given.get(name, given.get(f"d{name}"))) is not None:
            total += np.reshape(gradient, total.shape) if total.size == 1 else gradient


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


@cache
def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _arguments(function: Callable[..., Any]) -> list[str]:
    """The names of a function's positional parameters, without `rng` and trailing options."""
    return [
        name
        for n, (name, p) in enumerate(_parameters(function).items())
        if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        and name != "rng"
        and (p.default is p.empty or n < 3 or name == "c_k")
    ]


def _call(
    function: Callable[..., Any], arguments: list[Any], rng: np.random.Generator | None
) -> Any:
    """Pass `rng` if the function takes it.

    Outside training it gets `None` if that is its default, and otherwise a generator with a fixed
    seed, so that a prediction can be repeated.
    """
    parameters = _parameters(function)
    if "rng" not in parameters:
        return function(*arguments)
    if rng is None and parameters["rng"].default is not None:
        rng = np.random.default_rng(0)
    if (position := list(parameters).index("rng")) < len(arguments):
        return function(*arguments[:position], rng, *arguments[position:])
    return function(*arguments, rng=rng)
