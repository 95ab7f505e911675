"""Any NumPy cell as a `Layer`: a built-in reference, or a user's file that passes `gradcheck`.

`encode` batches the cell's node functions where it can. `forward` and `backward` never do.
"""

import logging
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells.batching.walk import Batcher, explain
from treelstm_np.cells.contract import Contract, names_in
from treelstm_np.cells.interface import CellSpec, Grads, Inputs, Trace
from treelstm_np.cells.walks import Job, NodeWalk, TreeWalk, Walk
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest

log = logging.getLogger(__name__)

MIN_BATCHED = 32  # fewer nodes do not repay the cost of recording the cell


class Memo(NamedTuple):
    """What the backward pass needs."""

    walk: Walk
    slots: Indices  # the rows of `walk.h` that `encode` returned


class ReferenceLayer:
    """A `Layer` in NumPy.

    Attributes:
        unbatched: Why the cell runs node by node, once an attempt to batch it has failed.
        has_drawn: Whether the cell has drawn from a global generator when it was given no `rng`.
    """

    def __init__(self, spec: CellSpec) -> None:
        self.spec, self.cell = spec, Contract(names_in(spec.reference))
        self.plain = TreeWalk if self.cell.by_tree and not self.cell.asks else NodeWalk
        self.batcher = Batcher(self.cell, self.plain)
        self.unbatched: str | None = None
        self.has_drawn = False
        self.sizes: dict[Any, int] = {}  # the H that goes with the shapes of each set of weights
        self.constants: dict[str, Any] = {}  # entries of the weights that are not floats

    def __reduce__(self) -> tuple[Any, ...]:
        return ReferenceLayer, (self.spec,), {"sizes": self.sizes, "constants": self.constants}

    def init_weights(
        self, rng: np.random.Generator, D: int, H: int, words: int = 0, relations: int = 0
    ) -> Weights:
        cell = self.cell
        takes_rng = "rng" in cell.named["init_weights"] or len(cell.arguments("init_weights")) > 2
        with nullcontext() if takes_rng else cell.generators.seeded(int(rng.integers(2**32))):
            given = cell.call("init_weights", [D, H], rng, words=words, relations=relations)
        weights = {k: np.asarray(w) for k, w in given.items() if np.asarray(w).dtype.kind == "f"}
        self.constants = {k: w for k, w in given.items() if k not in weights}
        self.sizes[_shapes(weights)] = H
        self.batcher = Batcher(cell, self.plain)  # its programs have the old constants built in
        return weights

    def encode(
        self,
        forest: Forest,
        inputs: Inputs,
        weights: Weights,
        nodes: Indices | None = None,
        rng: np.random.Generator | None = None,
    ) -> tuple[Array, Memo]:
        job = self._job(forest, inputs, weights, rng)
        walk = self._batched(job) or self._unbatched(job)
        slots = walk.slot if nodes is None else walk.slot[nodes]
        return walk.h[slots], Memo(walk, slots)

    def encode_backward(
        self, memo: Memo, dh: Array, dweights: Weights, dtable: Array | None = None
    ) -> None:
        own = {name: dweights[name] for name in memo.walk.job.weights}
        for gradient in own.values():
            gradient[...] = 0
        memo.walk.backward(memo.walk.gathered(dh, memo.slots), own, dtable)

    def forward(self, forest: Forest, inputs: Inputs, weights: Weights) -> Trace:
        walk = self._unbatched(self._job(forest, inputs, weights, None))
        if isinstance(walk, TreeWalk) and isinstance(walk.cache, Trace):
            return walk.cache
        i, f, o, u, c = np.zeros((5, len(forest), 0), walk.h.dtype)
        return Trace(inputs, i, f, o, u, c, walk.h)

    def backward(self, forest: Forest, weights: Weights, trace: Trace, dh: Array) -> Grads:
        job = self._job(forest, trace.inputs, weights, None)
        # A trace without gates does not hold the cell's cache, so the forward pass is run again.
        walk = TreeWalk(self.cell, job, trace) if trace.c.size else self._unbatched(job)
        dweights = {name: np.zeros_like(w, job.dtype) for name, w in weights.items()}
        dtable = np.zeros_like(trace.inputs.table, job.dtype)
        dstates = [*walk.backward(dh.astype(job.dtype), dweights, dtable), dh[:, :0], dh[:, :0]]
        return Grads(dweights, dtable, *dstates[:2])

    def _job(
        self, forest: Forest, inputs: Inputs, weights: Weights, rng: np.random.Generator | None
    ) -> Job:
        self.spec.check_arity(forest)
        for ask in self.cell.asks:
            if getattr(forest, f"{ask}s") is None:
                raise InputError(f"the cell asks for `{ask}`: give the ids with Forest.with_ids")
        H = self.sizes.get(_shapes(weights), 0)
        if not H and self.plain is NodeWalk:
            raise InputError("make the weights with this layer's init_weights, which sets its size")
        return Job(forest, inputs, weights, self.constants, H, rng)

    def _unbatched(self, job: Job) -> Walk:
        """The plain walk. In prediction it is repeatable, even if the cell uses `np.random`."""
        if job.rng is not None:
            return self.plain(self.cell, job)
        with self.cell.generators.seeded(0):
            before, walk = self.cell.generators.states(), self.plain(self.cell, job)
            self.has_drawn |= self.cell.generators.states() != before
        return walk

    def _batched(self, job: Job) -> Walk | None:
        cell, is_real = self.cell, job.dtype in (np.float32, np.float64)
        worth_it = len(job.forest) >= MIN_BATCHED
        if self.unbatched or not (cell.by_node and cell.batched and is_real and worth_it):
            return None
        if not job.H:  # the cell's own `forward` tells its size
            leaf = Inputs(job.inputs.table[:1], np.zeros(1, np.intp))
            walk = TreeWalk(cell, replace(job, forest=Forest([[-1]]), inputs=leaf, rng=None))
            self.sizes[_shapes(job.weights)] = walk.h.shape[1]
        try:
            return self.batcher.walk(replace(job, H=self.sizes[_shapes(job.weights)]))
        except Exception as error:  # a fault of the cell's own is raised again by the plain walk
            self.unbatched = explain(error, cell)
        if self.unbatched not in self.spec.said:
            self.spec.said.add(self.unbatched)
            log.warning(self.unbatched)
        return None


def _shapes(weights: Weights) -> frozenset[tuple[str, tuple[int, ...]]]:
    return frozenset((name, np.shape(weight)) for name, weight in weights.items())
