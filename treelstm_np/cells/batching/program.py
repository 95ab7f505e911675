"""A cell's record for one number of children, cut into the stages of a walk.

    start       once for a batch: what needs only the weights, `x` and the ids, such as `W @ x`
    forward     once for each height, from the leaves up: the states
    backward    once for each height, from the roots down: the children's gradients
    finish      once for a batch: the weights' gradients, and `dx` if it is wanted

Shapes: B nodes, K children, D input size, H hidden size, S states at a node.
"""

import copy
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells.batching import graph
from treelstm_np.cells.batching.graph import Value, ancestors
from treelstm_np.cells.batching.rules import lift
from treelstm_np.cells.batching.scope import Scope
from treelstm_np.cells.batching.tracer import RecordedGenerator, Recording, values
from treelstm_np.cells.contract import Contract, gradient_for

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
        self.steps, self.gives, self.drops = [], [], []
        for value in (value for value in needed if value.function is not None):
            options, first = value.options, value.operands[0]
            is_own = first.function in graph.ASSIGNMENTS and first not in known and uses[first] == 1
            if value.function in graph.ASSIGNMENTS and is_own:
                options = (*options[:-1], False)  # nothing else reads the array: write in place
                self.gives = [given for given in self.gives if given is not first]
            self.steps.append((value, partial(value.function, *options), value.operands))
            if value.size <= LARGE or not value.batched:
                self.gives.append(value)
            else:
                self.drops.append(value)

    def run(self, arrays: Arrays) -> Arrays:
        """Add the results to `arrays`, and return it."""
        arrays |= self.constants
        get = arrays.__getitem__
        for value, function, operands in self.steps:
            arrays[value] = function(*map(get, operands))
        return arrays


class Program:
    """What `node_forward` and `node_backward` do at nodes like one example.

    Args:
        cell: The learner's functions.
        weights: With the entries that are constants.
        learnt: The names of the others.
        x: (D,) the example's input.
        H: The hidden size.
        word, relation: The example's ids. `relation` is (K,).
        training: Whether the cell gets a generator.
    """

    def __init__(
        self,
        cell: Contract,
        weights: Mapping[str, Any],
        learnt: Collection[str],
        x: Array,
        H: int,
        word: int,
        relation: Indices,
        training: bool,
    ) -> None:
        recording, K, S = Recording(), len(relation), cell.states
        scope, cell = Scope(recording, cell.files), copy.copy(cell)
        cell.functions = {
            n: scope.copy(cell.functions[n]) for n in ("node_forward", "node_backward")
        }
        examples = np.random.default_rng(0).uniform(0.1, 0.9, (S, K + 1, H)).astype(x.dtype)

        def tracer(example: Any, source: str) -> Any:
            made = recording.input(example, source)
            if not example.size:
                made.overwrite(graph.zeros(example.shape, example.dtype))
            return made

        given = {
            name: tracer(np.broadcast_to(w, np.shape(w)), "weights")
            if name in learnt
            else scope.copy(w)
            for name, w in weights.items()
        }
        arguments = [
            tracer(x.copy(), "input"),
            *(tracer(e[:K].copy(), "children") for e in examples),
        ]
        upstream = [tracer(e[K].copy(), "upstream") for e in examples]
        ids = {
            "word": tracer(np.int64(word), "ids"),
            "relation": tracer(relation.astype(np.int64), "ids"),
        }
        self.weights = {name: given[name].value for name in learnt}
        self.x, *self.states_k = values(arguments)
        self.dstates, (self.word, self.relation) = values(upstream), values([*ids.values()])
        self.ones = tracer(x.dtype.type(1), "input").value

        def result(returned: Any, shape: tuple[int, ...]) -> Value:
            if returned is None or 0 in shape:
                return graph.zeros(shape, x.dtype)
            return graph.broadcast(lift(values(returned)), shape)

        rng = RecordedGenerator(recording) if training else None
        *states, cache = cell.call("node_forward", [dict(given), *arguments], rng, **ids)
        self.states = [result(state, (H,)) for state in states]
        dweights, dx, *dstates_k = cell.call("node_backward", [dict(given), cache, *upstream])
        self.dx, self.dstates_k = result(dx, x.shape), [result(d, (K, H)) for d in dstates_k]
        gradients = [result(gradient_for(n, dweights), w.shape) for n, w in self.weights.items()]

        self.K, self.draws, self.guards, self.checked = K, recording.draws, recording.guards, False
        self.can_merge = not self.draws and _is_linear([self.dx, *self.dstates_k, *gradients])
        self._cut(gradients)

    def _cut(self, gradients: Sequence[Value]) -> None:
        """Give each step to the earliest stage that can take it, or else to `finish`."""
        walked = ancestors([*self.states, *self.dstates_k])
        totals = graph.totals(gradients, self.ones, set(walked))
        self.dweights = {n: t for n, t in zip(self.weights, totals, strict=True) if not t.zero}
        everything = ancestors([*walked, *totals, self.dx])
        self.capacity = max(1, ROOM // (1 + sum(v.size for v in everything if v.batched)))
        known = {v for v in everything if v.sources and v.function is None}

        def stage(wanted: Sequence[Value]) -> Stage:
            made = Stage(wanted, known)
            known.update(made.gives)
            return made

        early = [v for v in walked if v.sources and not v.sources & {"children", "upstream"}]
        self.start = stage([v for v in early if v.size <= LARGE or not v.batched])
        self.forward, self.backward = stage(self.states), stage(self.dstates_k)
        self.finish = {
            with_dx: Stage([*self.dweights.values(), *[self.dx] * with_dx], known)
            for with_dx in (False, True)
        }
        self.kept = {*self.backward.reads, *self.finish[True].reads}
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
