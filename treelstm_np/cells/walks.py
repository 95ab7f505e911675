"""Two plain ways to take a NumPy cell through a forest: node by node, or by its own functions.

Shapes: N nodes, H hidden size, S states at a node (2 for h and c, 1 for a GRU).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells.contract import Contract, gradient_for
from treelstm_np.cells.interface import Inputs
from treelstm_np.trees import Forest


@dataclass(frozen=True)
class Job:
    """What a forward pass is given."""

    forest: Forest
    inputs: Inputs
    weights: Weights
    constants: dict[str, Any]  # what `init_weights` gave that is not a float
    H: int
    rng: np.random.Generator | None

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(self.inputs.table, *self.weights.values())

    @property
    def everything(self) -> dict[str, Any]:
        """The weights as the cell takes them."""
        return self.weights | self.constants


class Walk:
    """A forward pass, which is run as the walk is made, and the backward pass that goes with it."""

    h: Array  # (N, H) node j's hidden state is row `slot[j]`, which equal subtrees may share

    def __init__(self, cell: Contract, job: Job) -> None:
        self.cell, self.job, self.slot = cell, job, np.arange(len(job.forest))

    def gathered(self, dh: Array, slots: Indices) -> Array:
        """(N, H) the sum of the rows of `dh` that belong to each row of `h`."""
        total = np.zeros_like(self.h)
        add_rows(total, slots, np.broadcast_to(dh, (len(slots), total.shape[1])))
        return total

    def backward(self, dh: Array, dweights: Weights, dtable: Array | None) -> Any:
        """Add the gradients to `dweights` and `dtable`. Return (S, N, H) the states', if known."""
        raise NotImplementedError


class NodeWalk(Walk):
    """Calls `node_forward` and `node_backward` at one node after another."""

    def __init__(self, cell: Contract, job: Job) -> None:
        super().__init__(cell, job)
        forest, weights, x = job.forest, job.everything, job.inputs.table[job.inputs.rows]
        states = np.zeros((cell.states, len(forest), job.H), job.dtype)
        self.caches = {}
        for j in forest.order.tolist():
            k = forest.children[j]
            word = None if forest.words is None else int(forest.words[j])
            relation = None if forest.relations is None else forest.relations[k]
            *new, self.caches[j] = cell.call(
                "node_forward",
                [weights, x[j], *states[:, k]],
                job.rng,
                word=word,
                relation=relation,
            )
            for s, state in enumerate(new):
                if state is not None:
                    states[s, j] = state
        self.h = states[0]

    def backward(self, dh: Array, dweights: Weights, dtable: Array | None) -> Any:
        forest, rows, weights = self.job.forest, self.job.inputs.rows, self.job.everything
        dstates = np.zeros((self.cell.states, *dh.shape), dh.dtype)
        dstates[0] = dh
        for j in forest.order[::-1].tolist():
            arguments = [weights, self.caches[j], *dstates[:, j].copy()]
            contribution, dx, *dstates_k = self.cell.call("node_backward", arguments)
            _add_gradients(dweights, contribution)
            if dx is not None and dtable is not None:
                dtable[rows[j]] += dx
            for s, dstate_k in enumerate(dstates_k):
                if dstate_k is not None and (k := forest.children[j]):
                    dstates[s, k] += dstate_k
        return dstates


class TreeWalk(Walk):
    """Leaves the walk to the cell's own `forward` and `backward`."""

    def __init__(self, cell: Contract, job: Job, trace: Any = None) -> None:
        super().__init__(cell, job)
        if trace is None:
            copied = Inputs(job.inputs.table.copy(), job.inputs.rows)
            trace = cell.call("forward", [job.forest, copied, job.everything], job.rng)
        h, self.cache = trace if _field(trace, "h") is None else (_field(trace, "h"), trace)
        self.h = np.asarray(h, job.dtype)

    def backward(self, dh: Array, dweights: Weights, dtable: Array | None) -> Any:
        given = self.cell.call("backward", [self.job.forest, self.job.everything, self.cache, dh])
        if _field(given, "dweights") is None:
            given = (
                {"dweights": given}
                if isinstance(given, Mapping)
                else {"dweights": given[0], "dtable": given[1]}
            )
        _add_gradients(dweights, _field(given, "dweights"))
        if dtable is not None and _field(given, "dtable") is not None:
            dtable += _field(given, "dtable")
        return [dstate for name in ("dh", "dc") if (dstate := _field(given, name)) is not None]


def add_rows(total: Array, rows: Indices, new: Array, repeats: bool = True) -> None:
    """`np.add.at(total, rows, new)`, which is itself quick only on flat arrays."""
    width = math.prod(total.shape[1:])
    if not repeats:
        total[rows] += new
    elif width < 512 and total.flags.c_contiguous:
        places = rows[:, None] * width + np.arange(width)
        np.add.at(total.reshape(-1), places.ravel(), new.astype(total.dtype, copy=False).ravel())
    else:
        for row, part in zip(rows.tolist(), new, strict=True):
            total[row] += part


def _add_gradients(dweights: Weights, given: Mapping[str, Any]) -> None:
    for name, total in dweights.items():
        if (gradient := gradient_for(name, given)) is not None:
            total += np.reshape(gradient, total.shape) if total.size == 1 else gradient


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
