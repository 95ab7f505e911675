"""Check a cell that is given as one node's forward and backward step.

The checker walks the tree itself. It runs every forward step, then every backward step, as
training would. Then it nudges each node's arguments, parents first, to see which step went wrong.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.comparing import Comparison, compare
from treelstm_np.check.diagnose.findings import Findings, Piece
from treelstm_np.check.diagnose.learner import Learner, Result, learnable
from treelstm_np.check.diagnose.report import Fault, Place
from treelstm_np.check.problems import Problem

ARGUMENT = "argument "  # keeps x and h_k apart from any weights of the same names


class Visit(NamedTuple):
    """One node's forward step."""

    j: int
    seed: int
    values: dict[str, Array]  # the weights, x, h_k and c_k
    states: Array  # (S, H) h, and c if the cell has one
    cache: Any
    result: Result


class Reply(NamedTuple):
    """One node's backward step."""

    dstates: Array  # (S, H) the dh and dc that reached it
    gradients: dict[str, Array]  # keyed like `Visit.values`
    result: Result


@dataclass
class ByNode:
    """A learner's `node_forward` and `node_backward`."""

    learner: Learner
    findings: Findings
    title = "node_forward and node_backward"
    forests = False

    def __post_init__(self) -> None:
        more = self.learner.arguments("node_forward")[4:]
        count = max(1, len(self.learner.arguments("node_forward")) - 2)
        self.names = ["h", "c", *(name.removesuffix("_k") for name in more)][:count]
        self.arguments = ["x", *(f"{name}_k" for name in self.names)]

    def step(self, j: int, seed: int, values: dict[str, Array], watch: bool = False) -> Visit:
        weights = {name: w for name, w in values.items() if not name.startswith(ARGUMENT)}
        arrays = [self.learner.own(values[ARGUMENT + name]) for name in self.arguments]
        result = self._call(
            "node_forward", [self.learner.lend(weights), *arrays], j, seed, values, watch
        )
        *given, cache = result.unpack([*self.names, "cache"])
        H = arrays[1].shape[1]
        states = [
            np.zeros(H) if n and state is None else result.array(state, (H,), self.names[n], n)
            for n, state in enumerate(given)
        ]
        return Visit(j, seed, values, np.array(states), cache, result)

    def step_back(self, visit: Visit, dstates: Array, watch: bool = False) -> Reply:
        j, seed, values, _, cache, _ = visit
        weights = {name: w for name, w in values.items() if not name.startswith(ARGUMENT)}
        arguments = [self.learner.lend(weights), cache, *map(self.learner.own, dstates)]
        # Other dice than the forward step's: to draw the mask again must not work by luck.
        result = self._call("node_backward", arguments, j, seed + 2**31, values, watch)
        dweights, *rest = result.unpack(["dweights", *(f"d{name}" for name in self.arguments)])
        gradients = result.dweights(dweights, weights)
        for n, (name, given) in enumerate(zip(self.arguments, rest, strict=True), 1):
            shape = values[ARGUMENT + name].shape
            gradients[ARGUMENT + name] = result.gradient(given, shape, f"d{name}", n)
        return Reply(dstates, gradients, result)

    def _call(
        self, name: str, arguments: list[Any], j: int, seed: int, values: Weights, watch: bool
    ) -> Result:
        try:
            return self.learner.call(name, arguments, seed, j, watch)
        except Fault as fault:
            if "NotImplementedError" in fault.summary or "read-only" in fault.summary:
                raise  # the shapes have nothing to do with it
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

    def walk_up(self, problem: Problem, seed: int, watch: bool = False) -> list[Visit]:
        forest, (table, rows), weights, dh = problem
        states = np.zeros((len(self.names), *dh.shape))
        visits = []
        for j in forest.order.tolist():
            arrays = [table[rows[j]], *states[:, forest.children[j]]]
            values = {ARGUMENT + n: array for n, array in zip(self.arguments, arrays, strict=True)}
            visits.append(self.step(j, seed + 7919 * j, weights | values, watch))
            states[:, j] = visits[-1].states.real
        return visits

    def walk_down(self, problem: Problem, visits: list[Visit], watch: bool = False) -> list[Reply]:
        # The loss reads c as well as h, or a wrong dc would be found a level late.
        dstates = np.random.default_rng(visits[0].seed).normal(
            size=(len(self.names), *problem.dh.shape)
        )
        dstates[0] = problem.dh
        replies = []
        for visit in reversed(visits):
            replies.append(self.step_back(visit, dstates[:, visit.j].copy(), watch))
            for s, name in enumerate(self.arguments[1:]):
                dstates[s, problem.forest.children[visit.j]] += replies[-1].gradients[
                    ARGUMENT + name
                ]
        return replies

    def states(self, problem: Problem, seed: int) -> dict[str, Array]:
        """h (N, H), and c if there is one."""
        visits = sorted(self.walk_up(problem, seed), key=lambda visit: visit.j)
        return dict(zip(self.names, np.stack([v.states for v in visits], axis=1), strict=True))

    def gradients(self, problem: Problem, seed: int) -> list[Array]:
        replies = self.walk_down(problem, self.walk_up(problem, seed))
        return [gradient for reply in replies for gradient in reply.gradients.values()]

    def origin(self, problem: Problem, seed: int, j: int, name: str) -> Place | None:
        """The line that set state `name` of node j."""
        visit = next(visit for visit in self.walk_up(problem, seed, watch=True) if visit.j == j)
        return visit.result.place(self.names.index(name))

    def examine(self, problem: Problem, seed: int) -> None:
        """Raise the first fault that the backward pass meets."""
        visits = self.walk_up(problem, seed, watch=True)
        replies = self.walk_down(problem, visits, watch=True)
        H = problem.dh.shape[1]
        for visit, reply in zip(reversed(visits), replies, strict=True):
            results = self.judge(visit, reply)
            if not all(result.passed for result in results.values()):
                raise self.explain(visit, reply, results, problem.forest.children[visit.j])
            for name, result in results.items():
                if not name.startswith(ARGUMENT):
                    self.findings.record(name, result, H)
                elif result.claimed.size:
                    self.findings.record(name.removeprefix(ARGUMENT), result)

    def judge(self, visit: Visit, reply: Reply) -> dict[str, Comparison]:
        def loss(values: dict[str, Array]) -> Array:
            terms: Array = (
                self.step(visit.j, visit.seed, visit.values | values).states * reply.dstates
            )
            return terms

        rng = np.random.default_rng(visit.seed)
        return compare(loss, learnable(visit.values), reply.gradients, self.findings.precision, rng)

    def explain(
        self, visit: Visit, reply: Reply, results: dict[str, Comparison], children: list[int]
    ) -> Fault:
        """Name the wrong quantity that comes earliest in a backward step: dc, weights, dh, dx."""
        findings, H = self.findings, visit.states.shape[1]
        weights = {name: r for name, r in results.items() if not name.startswith(ARGUMENT)}
        wrong = [name for name in self.arguments if not results[ARGUMENT + name].passed]
        if findings.wrong_pieces(weights, H) and "c_k" not in wrong:
            fault, piece = findings.weight_fault(weights, H)
            fault.summary, fault.node = f"{fault.summary} at node {visit.j}", visit.j
            misplaced = any("order of blocks" in hint for hint in fault.hints)
            fault.place = reply.result.place(0, piece.name, None if misplaced else fault.yours)
            if "x" in wrong:  # or else only the weights' own lines can be at fault
                fault = self.wrong_dc_total(visit, reply, weights) or fault
        else:
            name = "c_k" if "c_k" in wrong else wrong[-1]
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
            fault.node, fault.place = node, reply.result.place(1 + self.arguments.index(name))
            if findings.reading:
                fault.equation = findings.reading.equations(quantity)
        fault.step = visit.j
        if fault.equation is None:
            of = piece.name.removeprefix(ARGUMENT)
            terms = [f"d{state} @ (the derivative of {state} by {of})" for state in self.names]
            fault.equation = f"d{of} = " + " + ".join(terms)
        fault.hints += self.experiments(visit, reply, piece)
        findings.verdicts(fault, weights, H)
        for name in self.arguments:
            if name in wrong or results[ARGUMENT + name].tested.any():
                (fault.wrong if name in wrong else fault.right).append(f"d{name}")
        return fault

    def wrong_dc_total(
        self, visit: Visit, reply: Reply, weights: dict[str, Comparison]
    ) -> Fault | None:
        """In a known cell, da_i and da_u are multiples of dc_total. Off alike, they betray it."""
        findings, H = self.findings, visit.states.shape[1]
        ratios = {
            piece.equation: (weights[piece.name].claimed / weights[piece.name].numerical)[
                piece.index
            ]
            for piece in findings.wrong_pieces(weights, H)
        }
        if not findings.reading or len(self.names) != 2 or "db_i" not in ratios:
            return None
        ratio = ratios["db_i"]
        alike = {key for key, other in ratios.items() if findings.close(ratio, other)}
        if "db_u" not in alike or "db_o" in alike:  # da_o does not come by way of c
            return None
        (h, c), (dh, dc) = visit.states.real, reply.dstates
        true = dc + dh * h / np.tanh(c) * (1 - np.tanh(c) ** 2)
        fault = findings.mismatch(f"dc_total of node {visit.j}", "dc_total", ratio * true, true)
        fault.node, fault.equation = visit.j, findings.reading.equations("dc_total")
        fault.place = reply.result.place(0, wrong=fault.yours)
        return fault

    def experiments(self, visit: Visit, reply: Reply, piece: Piece) -> list[str]:
        """Run the guilty step again, alone and with parts of its input, to narrow the search."""

        def retry(dstates: Array) -> Comparison:
            fresh = self.step(visit.j, visit.seed, visit.values)
            return self.judge(fresh, self.step_back(fresh, dstates))[piece.name]

        again = retry(reply.dstates)
        if not np.array_equal(again.claimed, reply.gradients[piece.name], equal_nan=True):
            return [
                "Run again by itself, this step gives another answer. Something outside the cache "
                "is carried from call to call: a global, a reused buffer or a running total."
            ]
        hints = []
        other = self.step_back(
            self.step(visit.j, visit.seed, visit.values)._replace(seed=visit.seed + 1),
            reply.dstates,
        )
        if not np.array_equal(other.gradients[piece.name], again.claimed, equal_nan=True):
            hints.append("node_backward draws random numbers. Keep the forward mask in the cache.")
        paths = {}
        for s, name in enumerate(self.names if len(self.names) > 1 else []):
            part = retry(reply.dstates * (np.arange(len(self.names)) == s)[:, None])
            if part.wrong[piece.index].any():
                relation = self.findings.relation(
                    part.claimed[piece.index], part.numerical[piece.index]
                )
                paths[name] = relation[1] or "is wrong"
            elif part.tested[piece.index].any():
                paths[name] = "is right"
        if "is right" in paths.values():
            hints += [
                f"The part that comes from the node's own d{s} {how}." for s, how in paths.items()
            ]
        if (K := len(visit.values[ARGUMENT + "h_k"])) > 1 and (self.learner.children or {1}) >= {1}:
            first = {
                n: v[:1] for n, v in visit.values.items() if n.startswith(ARGUMENT) and v.ndim > 1
            }
            only = self.step(visit.j, visit.seed, visit.values | first)
            if self.judge(only, self.step_back(only, reply.dstates))[piece.name].passed:
                hints.append(f"With one child this step is right, and with {K} it is not.")
        return hints
