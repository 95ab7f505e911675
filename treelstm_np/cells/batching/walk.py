"""Walk a forest one group of nodes at a time, and check that against the plain walk.

Shapes: N nodes in the forest, B in a group, K children, H hidden size, S states at a node.
"""

import linecache
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells import source
from treelstm_np.cells.batching import scope
from treelstm_np.cells.batching.graph import UnbatchableError, Value
from treelstm_np.cells.batching.program import Arrays, Program
from treelstm_np.cells.contract import Contract
from treelstm_np.cells.interface import Inputs
from treelstm_np.cells.walks import Job, Walk, add_rows
from treelstm_np.trees import Forest

MAX_PROGRAMS = 100  # for one number of children, where the cell branches on its ids
TOLERANCE = {4: 1e-3, 8: 1e-5}  # by the bytes in a float. A cell may round to float32 inside


class Kind(NamedTuple):
    """The nodes that run one program, lowest first."""

    program: Program
    nodes: Indices  # (B,)
    children: Indices  # (B, K)


def _ids(forest: Forest, nodes: Indices, children: Indices) -> tuple[Array, Array]:
    """(B,) words and (B, K) relations. They are 0 if the forest has none."""
    words, relations = (
        np.zeros(at.shape, np.int64) if ids is None else ids[at].astype(np.int64)
        for ids, at in ((forest.words, nodes), (forest.relations, children))
    )
    return words, relations


def _runs(keys: Indices) -> list[slice]:
    """The stretches of equal keys."""
    edges = [0, *((keys[1:] != keys[:-1]).nonzero()[0] + 1).tolist(), len(keys)]
    return [slice(*pair) for pair in pairwise(edges)]


def _first_equal(job: Job, kinds: list[Kind], asks: frozenset[str]) -> Indices:
    """(N,) for each node, the first with an equal subtree under it."""
    forest, first = job.forest, np.arange(len(job.forest))
    groups = []
    for _, nodes, children in kinds:
        words, relations = _ids(forest, nodes, children)
        own = np.vstack([job.inputs.rows[nodes], *([words, relations.T] if asks else [])])
        heights = forest.heights[nodes]
        groups += [(heights[s.start], nodes[s], children[s], own[:, s]) for s in _runs(heights)]
    for _, nodes, children, own in sorted(groups, key=lambda group: group[0]):
        if len(nodes) > 1:
            keys = np.concatenate([own, first[children.T]])
            order = np.lexsort(keys)
            keys, nodes, is_new = keys[:, order], nodes[order], np.ones(len(nodes), bool)
            is_new[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
            first[nodes] = nodes[is_new][is_new.cumsum() - 1]
    return first


@dataclass(eq=False)
class Group:
    """The nodes of one kind that have the same height."""

    height: int
    program: Program
    nodes: Indices  # (B,)
    children: Indices  # (B, K)
    arrays: Arrays


class BatchedWalk(Walk):
    """Replays each kind's program on all its nodes of one height at once."""

    @np.errstate(all="ignore")  # `np.where` in the place of a mask computes both branches
    def __init__(self, cell: Contract, job: Job, kinds: list[Kind]) -> None:
        super().__init__(cell, job)
        self.repeats = np.bincount(job.inputs.rows).max() > 1  # if not, no two subtrees are equal
        if self.repeats and all(kind.program.can_merge for kind in kinds):
            self.slot = _first_equal(job, kinds, cell.asks)
        draws = self._draw(kinds)
        self.shared: Arrays = {}
        self.parts: list[tuple[Program, Indices, Arrays, list[Group]]] = []
        for program, every, below in kinds:
            self.shared |= {v: np.asarray(job.weights[n])[None] for n, v in program.weights.items()}
            program.shared.run(self.shared)
            distinct = np.flatnonzero(self.slot[every] == every)
            for start in range(0, len(distinct), program.capacity):
                chosen = distinct[start : start + program.capacity]
                drawn = {draw.value: draws[draw.value][chosen] for draw in program.draws}
                self._start(program, every[chosen], below[chosen], drawn)
        self.groups = sorted((g for part in self.parts for g in part[3]), key=lambda g: g.height)

        states = np.zeros((cell.states, len(job.forest), job.H), job.dtype)
        for group in self.groups:
            program, states_k = group.program, states.take(group.children, axis=1)  # (S, B, K, H)
            results = program.forward.run(
                group.arrays | dict(zip(program.states_k, states_k, strict=True))
            )
            for state, value in zip(states, program.states, strict=True):
                state[group.nodes] = results[value]
            group.arrays |= {v: results[v] for v in program.kept if v in results}
        self.h = states[0]

    def _draw(self, kinds: list[Kind]) -> Arrays:
        """Each node's random numbers, drawn in the order of the plain walk."""
        at = {j: p.draws for p, nodes, _ in kinds if p.draws for j in nodes.tolist()}
        drawn: dict[Any, list[Any]] = {}
        for j in self.job.forest.order.tolist() if at else ():
            for value, call in at.get(j, ()):
                drawn.setdefault(value, []).append(call(self.job.rng))
        return {value: np.array(rows) for value, rows in drawn.items()}

    def _start(self, program: Program, nodes: Indices, children: Indices, arrays: Arrays) -> None:
        forest, (table, rows) = self.job.forest, self.job.inputs
        arrays[program.x] = table[rows[nodes]].astype(self.job.dtype, copy=False)
        arrays[program.ones] = np.ones(len(nodes), self.job.dtype)
        arrays[program.word], arrays[program.relation] = _ids(forest, nodes, children)
        results = program.start.run(arrays | self.shared)
        read = [v for v in (*program.forward.reads, *program.backward.reads) if v in results]
        shared, own = {v: results[v] for v in read if not v.batched}, [v for v in read if v.batched]
        heights, slots, groups = forest.heights[nodes], self.slot[children], []
        for s in _runs(heights):
            part = shared | {v: results[v][s] for v in own}
            groups.append(Group(heights[s.start], program, nodes[s], slots[s], part))
        kept = {v: results[v] for v in program.finish[True].reads if v in results}
        self.parts.append((program, nodes, kept, groups))

    @np.errstate(all="ignore")
    def backward(self, dh: Array, dweights: Weights, dtable: Array | None) -> Any:
        dstates = np.zeros((self.cell.states, *dh.shape), dh.dtype)
        dstates[0] = dh
        ends: dict[Group, Arrays] = {}
        for group in reversed(self.groups):
            program, nodes, children = group.program, group.nodes, group.children
            upstream = dict(zip(program.dstates, dstates.take(nodes, axis=1), strict=True))
            results = program.backward.run(group.arrays | upstream)
            for dstate, value in zip(dstates, program.dstates_k, strict=False):
                if not value.zero:
                    dstate_k = _for_each(results[value], nodes).reshape(children.size, -1)
                    add_rows(dstate, children.ravel(), dstate_k, self.repeats)
            ends[group] = {v: results[v] for v in program.finish[True].reads if v in results}

        for program, nodes, kept, groups in self.parts:
            stage = program.finish[dtable is not None]
            joined = {
                v: np.concatenate([ends[g][v] for g in groups])
                for v in stage.reads
                if v not in kept
            }
            results = stage.run(kept | joined)
            for name, value in program.dweights.items():
                dweights[name] += results[value][0]
            if dtable is not None and not program.dx.zero:
                dx = _for_each(results[program.dx], nodes)
                add_rows(dtable, self.job.inputs.rows[nodes], dx, self.repeats)


def _for_each(array: Array, nodes: Indices) -> Array:
    return array if len(array) == len(nodes) else array.repeat(len(nodes), axis=0)


class Batcher:
    """Records a cell's programs as they are needed, and checks each before it is trusted.

    Args:
        cell: The learner's functions.
        plain: Walks a forest without batching.
    """

    def __init__(self, cell: Contract, plain: Callable[[Contract, Job], Walk]) -> None:
        self.cell, self.plain = cell, plain
        self.programs: dict[Any, list[Program]] = {}
        self.tables: dict[Any, dict[Any, Value]] = {}
        self.seen: list[Any] = []
        self.lock = threading.Lock()

    def walk(self, job: Job) -> Walk:
        """Run the forward pass. Any exception means that the cell cannot be batched."""
        with self.lock:
            if (seen := self._snapshot()) != self.seen:
                self.programs, self.tables, self.seen = {}, {}, seen
            kinds = self._kinds(job)
            if new := [kind for kind in kinds if not kind.program.checked]:
                self._check(job, np.concatenate([kind.nodes[:3] for kind in new]))
            for kind in new:
                kind.program.checked = True
        return BatchedWalk(self.cell, job, kinds)

    def _snapshot(self) -> list[Any]:
        steps = [self.cell.functions[name] for name in ("node_forward", "node_backward")]
        return scope.snapshot(steps, self.cell.files)

    @np.errstate(all="ignore")
    def _kinds(self, job: Job) -> list[Kind]:
        forest, cell, kinds = job.forest, self.cell, []
        training = job.rng is not None and "rng" in cell.named["node_forward"]
        shapes = tuple((name, w.shape, w.dtype) for name, w in job.weights.items())
        key = (job.H, job.inputs.table.shape[1], job.dtype, shapes, training)
        table = self.tables.setdefault(key, {})
        counts = np.bincount(forest.parents + 1, minlength=len(forest) + 1)  # the roots come first
        by_parent, starts = forest.parents.argsort(kind="stable"), counts.cumsum()
        by_count = forest.order[counts[forest.order + 1].argsort(kind="stable")]
        for run in _runs(counts[by_count + 1]):
            nodes, K = by_count[run], int(counts[by_count[run.start] + 1])
            children = by_parent[starts[nodes, None] + np.arange(K)]
            programs, n = self.programs.setdefault((key, K), []), 0
            while len(nodes):
                words, relations = _ids(forest, nodes, children)
                if n == MAX_PROGRAMS:
                    raise UnbatchableError("branches on its ids in too many ways")
                if n == len(programs):
                    programs.append(Program(cell, job, words[0], relations[0], table))
                if not programs[n].guards:  # it serves whatever the ids are
                    kinds.append(Kind(programs[n], nodes, children))
                    break
                if (fits := programs[n].fits(words, relations)).any():
                    kinds.append(Kind(programs[n], nodes[fits], children[fits]))
                nodes, children, n = nodes[~fits], children[~fits], n + 1
        return kinds

    def _check(self, job: Job, nodes: Indices) -> None:
        """Compare with the plain walk, on the trees that hold these nodes."""
        trees = np.unique(job.forest.starts.searchsorted(nodes, side="right") - 1)
        forest, kept = job.forest.select(trees)
        used, rows = np.unique(job.inputs.rows[kept], return_inverse=True)
        before = self.cell.generators.states()
        # In float32, rounding alone can tip a ReLU or a maximum. Float64 then decides.
        for dtype in dict.fromkeys([job.dtype, np.dtype(np.float64)]):
            noise = np.random.default_rng(0)  # a weight that starts at zero would hide its path
            weights = {
                name: np.where(w, w, noise.normal(0, 0.01, w.shape)).astype(dtype)
                for name, w in job.weights.items()
            }
            inputs = Inputs(job.inputs.table[used].astype(dtype), rows)
            sample = replace(job, forest=forest, inputs=inputs, weights=weights)
            expected = self._results(sample, self.plain)
            if self.cell.generators.states() != before:
                raise UnbatchableError(scope.GLOBAL_DRAW)
            if self._snapshot() != self.seen:
                raise UnbatchableError("changes a global variable, or an object that outlives it")
            found = self._results(sample, lambda cell, j: BatchedWalk(cell, j, self._kinds(j)))
            sizes = [np.abs(array).max(initial=0) for array in expected]
            errors = [np.abs(a - b).max(initial=0) for a, b in zip(found, expected, strict=True)]
            if np.all(errors <= TOLERANCE[dtype.itemsize] * np.maximum(sizes, 1e-3 * max(sizes))):
                return
        raise UnbatchableError("gives other results on many nodes at once than in the plain walk")

    def _results(self, job: Job, make: Callable[[Contract, Job], Walk]) -> list[Array]:
        """Every node's h, and the gradients of a random loss."""
        walk = make(self.cell, replace(job, rng=job.rng and np.random.default_rng(1)))
        dh = np.random.default_rng(2).normal(size=walk.h.shape).astype(job.dtype)
        dh[job.forest.parents >= 0] *= not self.cell.root_loss_only
        dweights = {name: np.zeros_like(weight) for name, weight in job.weights.items()}
        dtable = np.zeros_like(job.inputs.table)
        walk.backward(walk.gathered(dh, walk.slot), dweights, dtable)
        return [np.nan_to_num(a) for a in (walk.h[walk.slot], dtable, *dweights.values())]


def explain(error: Exception, cell: Contract) -> str:
    """Why a cell runs node by node, with the deepest line of its own that the error passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        (f.filename, f.lineno or 0) for f in frames if source.is_learners(f.filename, cell.files)
    ]
    reason = f"raised {type(error).__name__} when batched ({error})"
    place = own[-1] if own else None
    if isinstance(error, UnbatchableError):
        reason, place = str(error), error.place or place
    if place is None:
        return f"The cell runs node by node, which is slow, because it {reason}."
    file, line = place
    return (
        f"The cell runs node by node, which is slow, because {file}:{line} {reason}:\n"
        f"    {linecache.getline(file, line).strip()}"
    )
