"""The Cython kernel as a `Layer`. It trusts its arguments, so they are checked here."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from treelstm_np import kernel, threads
from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells.interface import CellSpec, Grads, Inputs, Trace
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest

STATES = ("i", "o", "u", "c", "h")  # one row for each slot, while f has one for each edge
MAX_SHARDS = 64  # the kernel's limit on threads
TREES_IN_SHARD = 8  # with fewer, the shards would differ much in size


class CompiledLayer:
    """A `Layer` on the kernel. All that it keeps between calls is scratch memory."""

    def __init__(self, spec: CellSpec) -> None:
        kernel.load(np.dtype(np.float32))  # fail early if it is missing
        self.spec = spec
        self._spare: dict[tuple[Any, int], list[Array]] = defaultdict(list)  # by dtype and shard

    def __reduce__(self) -> tuple[type, tuple[CellSpec]]:
        return CompiledLayer, (self.spec,)

    def init_weights(
        self, rng: np.random.Generator, D: int, H: int, words: int = 0, relations: int = 0
    ) -> Weights:
        weights: Weights = self.spec.reference.init_weights(rng, D, H)
        return weights

    def encode(
        self,
        forest: Forest,
        inputs: Inputs,
        weights: Weights,
        nodes: Indices | None = None,
        rng: np.random.Generator | None = None,
    ) -> tuple[Array, Any]:
        recursion = self._recursion(forest, inputs, weights, nodes, merge=True)
        return recursion.forward(threads.current()), recursion

    def encode_backward(
        self, memo: Any, dh: Array, dweights: Weights, dtable: Array | None = None
    ) -> None:
        dh = np.ascontiguousarray(dh, memo.dtype)
        _require_shape("dh", dh, memo.h_shape)
        try:
            memo.backward(
                dh, dweights["W"], dweights["U"], dweights["b"], dtable, threads.current()
            )
        except ValueError as error:
            raise InputError(f"the kernel cannot write its gradients there: {error}") from None

    def forward(self, forest: Forest, inputs: Inputs, weights: Weights) -> Trace:
        recursion = self._recursion(forest, inputs, weights, None, merge=False)
        h = recursion.forward(threads.current())
        inside, slot = recursion.inside(), np.asarray(recursion.plan.slot)
        i, o, u, c = (inside[name][slot] for name in "iouc")
        f = np.zeros_like(h)
        f[_lower_nodes(recursion.plan)] = inside["f"]
        return Trace(inputs, i, f, o, u, c, h)

    def backward(self, forest: Forest, weights: Weights, trace: Trace, dh: Array) -> Grads:
        recursion = self._recursion(forest, trace.inputs, weights, None, merge=False)
        inside, slot = recursion.inside(), np.asarray(recursion.plan.slot)
        for name in (*STATES, "f"):
            _require_shape(f"the trace's {name}", getattr(trace, name), recursion.h_shape)
        for name in STATES:
            inside[name][slot] = getattr(trace, name)
        inside["f"][:] = trace.f[_lower_nodes(recursion.plan)]
        recursion.resume()
        dweights = {name: np.empty(weights[name].shape, recursion.dtype) for name in "WUb"}
        dtable = np.zeros(trace.inputs.table.shape, recursion.dtype)
        self.encode_backward(recursion, dh, dweights, dtable)
        return Grads(dweights, dtable, inside["dh"][slot], inside["dc"][slot])

    def _recursion(
        self, forest: Forest, inputs: Inputs, weights: Weights, nodes: Indices | None, merge: bool
    ) -> Any:
        if not isinstance(forest, Forest):
            raise InputError(f"the kernel needs a Forest, not {type(forest).__name__}")
        table, W, U, b = inputs.table, weights["W"], weights["U"], weights["b"]
        if table.ndim != 2 or b.ndim != 1 or not table.size or len(b) < 4:
            raise InputError(f"expected a table (V, D) and b (4H,), not {table.shape}, {b.shape}")
        D, H = table.shape[1], len(b) // 4
        sides = self.spec.arity or 1  # a cell of fixed arity has weights for each child's position
        _require_shape("b", b, (4 * H,))
        _require_shape("W", W, (4 * H, D))
        _require_shape("U", U, ((3 + sides) * H, sides * H))
        dtype = np.result_type(table, W, U, b)
        module = kernel.load(dtype)
        rows = _indices("rows", inputs.rows)
        nodes = np.arange(len(forest)) if nodes is None else _indices("nodes", nodes)
        arrays = [np.ascontiguousarray(array, dtype) for array in (table, W, U, b)]
        cell, shards = getattr(module, str(self.spec.kernel)), []
        count = threads.current() if merge else 1  # a trace's arrays are in one piece
        by_tree = 3 * len(forest) * H > W.size + U.size  # measured; see csrc/shards.pxi
        cuts = _cuts(forest, count if by_tree else 1)
        panels = count if len(cuts) == 1 else 1
        try:
            for n, (start, stop) in enumerate(cuts):
                plan = module.Plan(forest, rows, len(table), merge, sides == 1, start, stop)
                if plan.most_children > (self.spec.arity or len(forest)):
                    self.spec.check_arity(forest)  # which words the error
                shards.append(cell(plan, *arrays, nodes, self._spare[dtype, n], panels))
        except ValueError as error:
            raise InputError(str(error)) from None
        return module.Shards(shards) if len(shards) > 1 else shards[0]


def _cuts(forest: Forest, count: int) -> list[tuple[int, int]]:
    """The nodes start:stop of at most `count` shards of whole trees, of about equal size."""
    N, count = len(forest), min(count, MAX_SHARDS, len(forest.roots) // TREES_IN_SHARD)
    inner = (forest.starts[forest.starts.searchsorted(N * n // count)] for n in range(1, count))
    return list(pairwise(sorted({0, *inner, N})))


def _lower_nodes(plan: Any) -> Indices:
    """For each of a plan's edges, the node at its lower end."""
    nodes: Indices = np.asarray(plan.node)[np.asarray(plan.child)[: plan.edges]]
    return nodes


def _indices(name: str, values: Indices) -> Indices:
    values = np.asarray(values)
    if values.ndim != 1 or values.dtype.kind not in "iu":
        raise InputError(f"{name} must be a flat array of whole numbers")
    return values.astype(np.intp)  # a copy, so that it cannot change after it is checked


def _require_shape(name: str, array: Array, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}, and should have {shape}")
