"""Check a cell that is given as one node's forward and backward step.

The checker walks the tree itself. It runs every forward step, then every backward step, as
training would. Then it perturbs each node's arguments, parents first, to find the wrong step.

Where children tie, a step has no derivative for one child alone. So a tree that repeats a word is
checked as a whole: a change to a weight or a word moves equal subtrees together.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.comparing import Comparison
from treelstm_np.check.diagnose.by_tree import TABLE, ByTree, Run, repeats_a_word
from treelstm_np.check.diagnose.findings import ARGUMENT, Piece, Program, in_order
from treelstm_np.check.diagnose.learner import Result, learnable
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.problems import Problem


class Visit(NamedTuple):
    """One node's forward step."""

    j: int
    seed: int
    values: dict[str, Array]  # the weights, x, h_k and c_k
    states: Array  # (S, H) h, and c if the cell has one
    cache: Any


class Reply(NamedTuple):
    """One node's backward step."""

    dstates: Array  # (S, H) the dh and dc that reached it
    gradients: dict[str, Array]  # keyed like `Visit.values`


def _only_at_ties(name: str, visit: Visit, result: Comparison) -> bool:
    """Whether all wrong entries are of children that tie by chance, as a ReLU's zeros do."""
    if not (name.startswith(ARGUMENT) and name.endswith("_k")):
        return False
    states = visit.values[name]  # (K, H)
    return bool(((states[:, None] == states).sum(axis=1) > 1)[result.wrong].all())


@dataclass
class ByNode(ByTree):
    """A learner's `node_forward` and `node_backward`."""

    title = "node_forward and node_backward"
    forests = False
    inputs = "x"

    def __post_init__(self) -> None:
        more = self.learner.arguments("node_forward")[4:]
        count = max(1, len(self.learner.arguments("node_forward")) - 2)
        self.names = ["h", "c", *(name.removesuffix("_k") for name in more)][:count]
        self.arguments = ["x", *(f"{name}_k" for name in self.names)]

    def step(self, j: int, seed: int, values: dict[str, Array], watch: bool = False) -> Visit:
        weights = {name: w for name, w in values.items() if not name.startswith(ARGUMENT)}
        arrays = [self.learner.own(values[ARGUMENT + name]) for name in self.arguments]
        result = self._call(
            "node_forward", [self.learner.read_only(weights), *arrays], j, seed, values, watch
        )
        *given, cache = result.unpack([*self.names, "cache"])
        H = arrays[1].shape[1]
        states = [
            np.zeros(H) if n and state is None else result.array(state, (H,), self.names[n])
            for n, state in enumerate(given)
        ]
        return Visit(j, seed, values, np.array(states), cache)

    def step_back(self, visit: Visit, dstates: Array, watch: bool = False) -> Reply:
        j, seed, values, _, cache = visit
        weights = {name: w for name, w in values.items() if not name.startswith(ARGUMENT)}
        arguments = [self.learner.read_only(weights), cache, *map(self.learner.own, dstates)]
        # Another seed than the forward step's, so that drawing a dropout mask again is caught.
        result = self._call("node_backward", arguments, j, seed + 2**31, values, watch)
        dweights, *rest = result.unpack(["dweights", *(f"d{name}" for name in self.arguments)])
        gradients = result.dweights(dweights, weights)
        for name, given in zip(self.arguments, rest, strict=True):
            shape = values[ARGUMENT + name].shape
            gradients[ARGUMENT + name] = result.gradient(given, shape, f"d{name}")
        if self.learner.frozen_inputs:
            del gradients[ARGUMENT + "x"]
        return Reply(dstates, gradients)

    def _call(
        self, name: str, arguments: list[Any], j: int, seed: int, values: Weights, watch: bool
    ) -> Result:
        try:
            return self.learner.attempt(name, arguments, seed, j, watch)
        except Fault as fault:
            if fault.sure:
                raise  # its cause is known, so the shapes need no mention
            K, H = values[ARGUMENT + "h_k"].shape
            D = len(values[ARGUMENT + "x"])
            fault.hints.append(f"At this node x has shape ({D},) and h_k has shape ({K}, {H}).")
            if K == 0:
                fault.hints.append(
                    "It is a leaf, so h_k has no rows. h_k.sum(axis=0) then gives H zeros, but "
                    "Python's sum(h_k) gives one 0, and h_k[0] and h_k.max(axis=0) fail."
                )
            elif self.learner.children is None and name == "node_forward":
                fault.hints.append(
                    f"If the cell is not meant for K = {K} children, list the numbers that it "
                    "takes at the top of the file, as in CHILDREN = (0, 2)."
                )
            raise

    def walk_up(
        self, problem: Problem, seed: int, watch: bool = False, until: int | None = None
    ) -> list[Visit]:
        """Run every forward step. With `until`, the last visit holds that node's arguments only."""
        forest, (table, rows), weights, dh = problem
        dtype = np.result_type(table, *learnable(weights).values())  # complex, in a complex step
        states = np.zeros((len(self.names), *dh.shape), dtype)
        visits: list[Visit] = []
        for j in forest.order.tolist():
            arrays = [table[rows[j]], *states[:, forest.children[j]]]
            values = {ARGUMENT + n: array for n, array in zip(self.arguments, arrays, strict=True)}
            own_seed = seed + 7919 * int(rows[j])  # equal words tie even under dropout
            if j == until:
                return [*visits, Visit(j, own_seed, weights | values, states[:, j], None)]
            visits.append(self.step(j, own_seed, weights | values, watch))
            states[:, j] = visits[-1].states
        return visits

    def walk_down(
        self, problem: Problem, visits: list[Visit], dstates: Array, watch: bool = False
    ) -> list[Reply]:
        """Run every backward step. `dstates` (S, N, H) has the loss's gradients for c and on."""
        dstates[0] = problem.dh
        replies = []
        for visit in reversed(visits):
            replies.append(self.step_back(visit, dstates[:, visit.j].copy(), watch))
            sent = [replies[-1].gradients[ARGUMENT + name] for name in self.arguments[1:]]
            dstates[:, problem.forest.children[visit.j]] += sent
        return replies

    def states(self, problem: Problem, seed: int) -> dict[str, Array]:
        """h (N, H), and c if there is one."""
        visits = sorted(self.walk_up(problem, seed), key=lambda visit: visit.j)
        return dict(zip(self.names, np.stack([v.states for v in visits], axis=1), strict=True))

    def run(self, problem: Problem, seed: int, watch: bool = False) -> Run:
        visits, (table, rows) = self.walk_up(problem, seed, watch), problem.inputs
        dstates = np.zeros((len(self.names), *problem.dh.shape))
        steps = [reply.gradients for reply in self.walk_down(problem, visits, dstates, watch)]
        gradients = {k: np.sum([s[k] for s in steps], axis=0) for k in learnable(problem.weights)}
        if not self.learner.frozen_inputs:
            gradients[TABLE] = np.zeros_like(table)
            nodes = problem.forest.order[::-1]
            np.add.at(gradients[TABLE], rows[nodes], [step[ARGUMENT + "x"] for step in steps])
        return Run({}, gradients, {})

    def program(self, problem: Problem, seed: int, j: int = 0) -> Program:
        """Node j's forward and backward step alone."""
        if repeats_a_word(problem):
            return self.whole(problem, seed)
        visit = self.walk_up(problem, seed, until=j)[-1]
        dstates = np.random.default_rng(seed).normal(size=visit.states.shape)
        return self._program(visit, dstates * np.abs(problem.dh[j]).max())

    def _program(self, visit: Visit, dstates: Array) -> Program:
        def loss(values: Weights) -> Array:
            terms: Array = self.step(visit.j, visit.seed, visit.values | values).states * dstates
            return terms

        def gradients() -> Weights:
            return self.step_back(self.step(visit.j, visit.seed, visit.values), dstates).gradients

        values = learnable(visit.values)
        if self.learner.frozen_inputs:
            del values[ARGUMENT + "x"]
        return Program(values, loss, gradients)

    def examine(self, problem: Problem, seed: int) -> None:
        """Raise the first fault that the backward pass meets."""
        if repeats_a_word(problem):
            return super().examine(problem, seed)
        visits, H = self.walk_up(problem, seed, watch=True), problem.dh.shape[1]
        # The loss reads c as well as h, or a wrong dc would be found a level late.
        dstates = np.random.default_rng(seed).normal(size=(len(self.names), *problem.dh.shape))
        replies = self.walk_down(problem, visits, dstates, watch=True)
        for visit, reply in zip(reversed(visits), replies, strict=True):
            results = self.compare(self._program(visit, reply.dstates), reply.gradients, visit.seed)
            if wrong := in_order(results):
                if all(_only_at_ties(name, visit, results[name]) for name in wrong):
                    return super().examine(problem, seed)
                raise self.explain(visit, reply, results, problem.forest.children[visit.j])
            for name, result in results.items():
                is_weight = not name.startswith(ARGUMENT)
                self.findings.record(name.removeprefix(ARGUMENT), result, H if is_weight else None)

    def explain(
        self, visit: Visit, reply: Reply, results: dict[str, Comparison], children: list[int]
    ) -> Fault:
        """Name the wrong quantity that comes earliest in a backward step: dc, weights, dh, dx."""
        findings, H = self.findings, visit.states.shape[1]
        weights = {name: r for name, r in results.items() if not name.startswith(ARGUMENT)}
        checked = [name for name in self.arguments if ARGUMENT + name in results]
        wrong = [name for name in checked if not results[ARGUMENT + name].passed]
        if (first := in_order(results)[0]) in weights:
            fault, piece = findings.weight_fault(weights, H)
            fault.summary, fault.node = f"{fault.summary} at node {visit.j}", visit.j
        else:
            name = first.removeprefix(ARGUMENT)
            result, quantity = results[ARGUMENT + name], "d" + name.removesuffix("_k")
            k = int(result.wrong.any(axis=-1).argmax())
            piece = Piece(ARGUMENT + name, ... if name == "x" else k)
            node = visit.j if name == "x" else children[k]
            yours, expected = result.claimed[piece.index], result.numerical[piece.index]
            fault = findings.mismatch(f"{quantity} of node {node}", quantity, yours, expected)
            if not fault.hints and (
                whole := findings.relation(result.claimed, result.numerical)[1]
            ):
                fault.hints.append(f"Your d{name} {whole}.")
            for other in wrong:
                if other != name and findings.close(
                    result.claimed, results[ARGUMENT + other].numerical
                ):
                    order = ", ".join(f"d{argument}" for argument in self.arguments)
                    fault.hints.append(f"Yours is the true d{other}. Return dweights, {order}.")
            fault.node = node
            if findings.reading:
                fault.equation = findings.reading.equations(quantity)
        fault.step = visit.j
        if fault.equation is None:
            of = piece.name.removeprefix(ARGUMENT)
            terms = [f"d{state} @ (the derivative of {state} by {of})" for state in self.names]
            fault.equation = f"d{of} = " + " + ".join(terms)
        fault.hints += self.hidden_inputs(visit, reply, piece.name)
        findings.verdicts(fault, weights, H)
        for name in checked:
            if name in wrong or results[ARGUMENT + name].tested.any():
                (fault.wrong if name in wrong else fault.right).append(f"d{name}")
        return fault

    def hidden_inputs(self, visit: Visit, reply: Reply, name: str) -> list[str]:
        """Run the step again, to see whether its result depends on more than its arguments."""

        def differs(seed: int) -> bool:
            fresh = self.step(visit.j, visit.seed, visit.values)._replace(seed=seed)
            again = self.step_back(fresh, reply.dstates).gradients[name]
            return not np.array_equal(again, reply.gradients[name], equal_nan=True)

        if differs(visit.seed):
            return [
                "Run again by itself, this step gives another answer. Something outside the cache "
                "is carried from call to call: a global, a reused buffer or a running total."
            ]
        if differs(visit.seed + 1):
            return ["node_backward draws random numbers. Keep the forward mask in the cache."]
        return []
