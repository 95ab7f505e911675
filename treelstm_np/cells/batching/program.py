"""A cell's record for one number of children, cut into the stages of a walk.

    shared      once for all programs: what needs only the weights, such as `np.split(W, 4)`
    start       once for a batch: what needs only the weights, `x` and the ids, such as `W @ x`
    forward     once for each height, from the leaves up: the states
    backward    once for each height, from the roots down: the children's gradients
    finish      once for a batch: the weights' gradients, and `dx` if it is wanted

Shapes: B nodes, K children, D input size, H hidden size, S states at a node.
"""

import copy
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells.batching import graph
from treelstm_np.cells.batching.graph import Value, ancestors
from treelstm_np.cells.batching.rules import lift
from treelstm_np.cells.batching.scope import Scope
from treelstm_np.cells.batching.tracer import RecordedGenerator, Recording, Tracer, values
from treelstm_np.cells.contract import BY_NODE, Contract, gradient_for
from treelstm_np.cells.walks import Job

Arrays = dict[Value, Array]
LARGE = 2**13  # a value with more entries at each node is computed again rather than kept
ROOM = 2**24  # the most entries that the values of one call may have in all


class Stage:
    """The steps that compute some values from those that are known."""

    def __init__(self, wanted: Sequence[Value], known: Collection[Value]) -> None:
        needed = ancestors(wanted, known)
        uses = Counter([*wanted, *(operand for value in needed for operand in value.operands)])
        self.reads = [value for value in uses if value in known]
        self.constants = {value: value.array for value in needed if not value.sources}
        self.steps: list[tuple[Value, Callable[..., Array], Sequence[Value]]] = []
        self.gives: list[Value] = []
        for value in (value for value in needed if value.function is not None):
            options, first = value.options, value.operands[0]
            is_own = first.function in graph.ASSIGNMENTS and first not in known and uses[first] == 1
            if value.function in graph.ASSIGNMENTS and is_own:
                options = (*options[:-1], False)  # nothing else reads the array: write in place
                self.gives = [given for given in self.gives if given is not first]
            self.steps.append((value, partial(value.function, *options), value.operands))
            if value.size <= LARGE or not value.batched:
                self.gives.append(value)

    def run(self, arrays: Arrays) -> Arrays:
        """Add the results that `arrays` lacks, and return it."""
        arrays |= self.constants
        get = arrays.__getitem__
        for value, function, operands in self.steps:
            if value not in arrays:
                arrays[value] = function(*map(get, operands))
        return arrays


class Program:
    """What `node_forward` and `node_backward` do at nodes like one example.

    Args:
        cell: The learner's functions.
        job: The batch, for its weights and sizes.
        word, relation: The example's ids. `relation` is (K,).
        table: The values of other programs for such batches, which this one may use too.
    """

    def __init__(
        self, cell: Contract, job: Job, word: int, relation: Indices, table: dict[Any, Value]
    ) -> None:
        recording, K, D, H = Recording(), len(relation), job.inputs.table.shape[1], job.H
        scope, cell = Scope(recording, cell.files), copy.copy(cell)
        cell.functions = {name: scope.copy(cell.functions[name]) for name in BY_NODE}
        numbers = np.random.default_rng(0)

        def example(source: str, *shape: int) -> Tracer:
            return recording.input(numbers.uniform(0.1, 0.9, shape).astype(job.dtype), source)

        def result(returned: Any, *shape: int) -> Value:
            if returned is None or 0 in shape:
                return graph.zeros(shape, job.dtype)
            return graph.broadcast(lift(values(returned)), shape)

        weights = scope.copy(job.constants)
        for name, weight in job.weights.items():
            weights[name] = recording.input(np.broadcast_to(weight, weight.shape), "weights")
            weights[name].overwrite(table.setdefault(name, weights[name].value))
        x, states_k = example("input", D), [example("children", K, H) for _ in range(cell.states)]
        dstates = [example("upstream", H) for _ in range(cell.states)]
        given = {"word": np.int64(word), "relation": relation.astype(np.int64)}
        ids = {name: recording.input(real, "ids") for name, real in given.items()}
        self.x, self.states_k, self.dstates = values((x, states_k, dstates))
        self.word, self.relation, self.ones = values([*ids.values(), example("input")])
        self.weights = {name: table[name] for name in job.weights}

        rng = job.rng and RecordedGenerator(recording)
        *returned, cache = cell.call("node_forward", [weights, x, *states_k], rng, **ids)
        self.states = graph.merge_equal([result(state, H) for state in returned], table)
        dweights, dx, *returned = cell.call("node_backward", [weights, cache, *dstates])
        self.dstates_k = graph.merge_equal([result(d, K, H) for d in returned], table)
        gradients = [result(gradient_for(n, dweights), *w.shape) for n, w in job.weights.items()]
        self.dx, *gradients = graph.merge_equal([result(dx, D), *gradients], table)

        self.draws, self.guards, self.checked = recording.draws, recording.guards, False
        self.can_merge = not self.draws and _is_linear([self.dx, *self.dstates_k, *gradients])
        self._cut(gradients)

    def _cut(self, gradients: Sequence[Value]) -> None:
        """Give each step to the earliest stage that can take it, or else to `finish`."""
        walked = ancestors([*self.states, *self.dstates_k])
        totals = graph.totals(gradients, self.ones, set(walked))
        self.dweights = {n: t for n, t in zip(self.weights, totals, strict=True) if not t.zero}
        everything = ancestors([*walked, *totals, self.dx])
        self.capacity = max(1, ROOM // (1 + sum(v.size for v in everything if v.batched)))
        known = {v for v in everything if v.sources and v.function is None}  # the inputs

        def stage(wanted: Sequence[Value]) -> Stage:
            made = Stage(wanted, known)
            known.update(made.gives)
            return made

        self.shared = stage([v for v in everything if v.sources == {"weights"}])
        early = [v for v in walked if v.batched and not v.sources & {"children", "upstream"}]
        self.start = stage([v for v in early if v.size <= LARGE])
        self.forward, self.backward = stage(self.states), stage(self.dstates_k)
        self.finish = {
            with_dx: Stage([*self.dweights.values(), *[self.dx] * with_dx], known)
            for with_dx in (False, True)
        }
        self.kept = {*self.backward.reads, *self.finish[True].reads}  # after `forward`
        self.guard = Stage([value for value, _ in self.guards], {self.word, self.relation})

    def fits(self, words: Indices, relations: Indices) -> Array:
        """(B,) whether nodes with these ids take the same branches as the example did."""
        arrays = self.guard.run({self.word: words, self.relation: relations})
        fits = np.ones(len(words), bool)
        for value, seen in self.guards:
            fits &= (arrays[value] == seen).reshape(len(words), -1).all(axis=1)
        return fits


def _is_linear(gradients: Sequence[Value]) -> bool:
    """Whether the gradients are linear in the upstream gradient, as true gradients are.

    Only then may equal subtrees add up their upstream gradients and share one backward step. A cell
    that clips its gradients, say, may not.
    """

    def follows(value: Value) -> bool:
        moving = {n for n, operand in enumerate(value.operands) if "upstream" in operand.sources}
        zero = {n for n, operand in enumerate(value.operands) if operand.zero}
        return not moving or any(moving <= {*group} <= moving | zero for group in value.linear)

    depend = all(value.zero or "upstream" in value.sources for value in gradients)
    return depend and all(map(follows, ancestors(gradients)))
