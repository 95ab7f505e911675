"""Check a cell that is given as a forward and a backward pass over a whole forest.

Here the checker cannot reach inside. It nudges the weights and the inputs, and finds the node by
shrinking the tree, by the row of `dtable`, and by putting the loss at one node at a time.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells.interface import Inputs
from treelstm_np.check.comparing import Comparison, compare
from treelstm_np.check.diagnose.findings import Findings
from treelstm_np.check.diagnose.learner import Learner, Result, describe, learnable
from treelstm_np.check.diagnose.report import Fault, Place
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem

TABLE = "input table"  # not a name that a weight would have
OUTPUTS = ("dweights", "dtable", "dh", "dc")


class Run(NamedTuple):
    """One forward and backward pass."""

    states: dict[str, Array]
    gradients: dict[str, Array]  # for the weights and the table
    flows: dict[str, Array]  # dh and dc (N, H), where the learner gives them
    result: Result


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


@dataclass
class ByTree:
    """A learner's `forward` and `backward`."""

    learner: Learner
    findings: Findings
    title = "forward and backward"
    forests = True

    def forward(
        self, problem: Problem, seed: int, watch: bool = False
    ) -> tuple[dict[str, Array], Any, Result]:
        forest, (table, rows), weights, dh = problem
        inputs = Inputs(self.learner.own(table), rows.copy())
        arguments = [forest, inputs, self.learner.lend(weights)]
        result = self.learner.call("forward", arguments, seed, watch=watch)
        trace, h = result.value, _field(result.value, "h")
        if h is None and isinstance(trace, tuple) and len(trace) == 2:
            h, trace = trace
        if h is None:
            what = f"must return a trace that has h, or the pair h, cache, not {describe(trace)}"
            raise result.misfit(what, "h", None)
        states = {"h": result.array(h, dh.shape, "h", 0)}
        if isinstance(c := _field(trace, "c"), np.ndarray) and c.shape == dh.shape:
            states["c"] = c.copy()
        return states, trace, result

    def run(self, problem: Problem, seed: int, watch: bool = False) -> Run:
        forest, (table, _), weights, dh = problem
        states, trace, _ = self.forward(problem, seed, watch)
        arguments = [forest, self.learner.lend(weights), trace, self.learner.own(dh)]
        result = self.learner.call("backward", arguments, seed + 2**31, watch=watch)
        given = result.value
        if _field(given, "dweights") is not None:
            given = [_field(given, name) for name in OUTPUTS]
        elif not (isinstance(given, tuple) and 2 <= len(given) <= 4):
            result.unpack(OUTPUTS[:2])
        gradients = result.dweights(given[0], weights)
        gradients[TABLE] = result.gradient(given[1], table.shape, "dtable", 1)
        flows = {
            OUTPUTS[n]: result.gradient(given[n], dh.shape, OUTPUTS[n], n)
            for n in range(2, len(given))
            if given[n] is not None
        }
        return Run(states, gradients, flows, result)

    def states(self, problem: Problem, seed: int) -> dict[str, Array]:
        """h (N, H), and c if the trace shows one."""
        return self.forward(problem, seed)[0]

    def gradients(self, problem: Problem, seed: int) -> list[Array]:
        return list(self.run(problem, seed).gradients.values())

    def origin(self, problem: Problem, seed: int, j: int, name: str) -> Place | None:
        """The line that returned the states."""
        return self.forward(problem, seed, watch=True)[2].place(None)

    def examine(self, problem: Problem, seed: int) -> None:
        """Raise the first fault that the backward pass meets."""
        run = self.run(problem, seed, watch=True)
        weights = self.judge(problem, seed, run)
        table, H = weights.pop(TABLE), problem.dh.shape[1]
        bad_weights = bool(self.findings.wrong_pieces(weights, H))
        # If even a root's dx is wrong, so is its own step, and the weights say which gate.
        bad_root = table.wrong[problem.inputs.rows[problem.forest.roots]].any()
        own_step = bad_weights and bad_root
        fault = None
        if not own_step or len(problem.forest) > 1:  # a wrong flow spoils the children's shares
            fault = self.wrong_flow(problem, run)
        if fault is None and not own_step and not table.passed:
            fault = self.wrong_row(problem, run, table)
        if fault is None and bad_weights:
            fault = self.wrong_weight(problem, seed, run, weights, table.passed)
        if fault is not None:
            self.findings.verdicts(fault, weights, H)
            (fault.right if table.passed else fault.wrong).append("dtable")
            raise fault
        for name, result in weights.items():
            self.findings.record(name, result, H)
        self.findings.record("table", table)

    def judge(self, problem: Problem, seed: int, run: Run) -> dict[str, Comparison]:
        def loss(values: dict[str, Array]) -> Array:
            inputs = problem.inputs._replace(table=values.pop(TABLE))
            moved = problem._replace(inputs=inputs, weights=problem.weights | values)
            terms: Array = self.states(moved, seed)["h"] * problem.dh
            return terms

        values = learnable(problem.weights) | {TABLE: problem.inputs.table}
        rng = np.random.default_rng(seed)
        return compare(loss, values, run.gradients, self.findings.precision, rng)

    def wrong_flow(self, problem: Problem, run: Run) -> Fault | None:
        """For a known cell, hold each node's dh and dc against the reference's."""
        reading, tolerance = self.findings.reading, self.findings.precision.tolerance
        if reading is None or not run.flows:
            return None
        trace = reading.forward(problem)
        if relative_error(run.states["h"], trace.h) > tolerance / 100:
            return None  # a variant of the known cell, for which the reference cannot speak
        grads = reading.backward(problem, trace)
        dc_total = grads.dc + grads.dh * trace.o * (1 - np.tanh(trace.c) ** 2)
        fair = {"dc": [grads.dc, dc_total], "dh": [grads.dh]}  # people mean either by dc
        for j in problem.forest.order[::-1].tolist():
            for name in sorted(run.flows):
                yours = run.flows[name][j]
                if all(relative_error(yours, true[j], 1) > tolerance for true in fair[name]):
                    fault = self.findings.mismatch(
                        f"{name} of node {j}", name, yours, fair[name][0][j]
                    )
                    fault.node, fault.equation = j, reading.equations(name)
                    fault.place = run.result.place(OUTPUTS.index(name))
                    if (parent := int(problem.forest.parents[j])) >= 0:
                        fault.step = parent
                    if name == "dh" and self.findings.close(yours + problem.dh[j], grads.dh[j]):
                        fault.hints.append(
                            "The loss's own dh for this node is lost: use +=, not =."
                        )
                    elif name == "dh" and self.findings.close(yours, problem.dh[j]):
                        fault.hints.append("Nothing has come down from the parent.")
                    return fault
        return None

    def wrong_row(self, problem: Problem, run: Run, table: Comparison) -> Fault:
        """The highest node whose input has a wrong gradient."""
        forest, (_, rows), _, _ = problem
        wrong = np.asarray(table.wrong.any(axis=1))
        nodes = [j for j in forest.order[::-1].tolist() if wrong[rows[j]]]
        row = rows[nodes[0]] if nodes else wrong.argmax()
        readers = np.flatnonzero(rows == row).tolist()
        values = table.claimed[row], table.numerical[row]
        if len(readers) == 1:
            fault = self.findings.mismatch(f"dx of node {nodes[0]}", "dx", *values)
            if (parent := forest.parents[nodes[0]]) >= 0:
                fault.hints.append(
                    f"dx is row {row} of dtable, and above this node it is right. So look at the "
                    "dh and dc that reach the node: is each right, is it added to the loss's own "
                    "dh there, and is the parent finished before the child starts?"
                )
                if len(forest.children[parent]) > 1:
                    fault.hints.append(
                        "The node has a sibling. `a[parents] += b` counts only one of them, "
                        "forward or backward; np.add.at(a, parents, b) counts all."
                    )
        else:
            fault = self.findings.mismatch(f"row {row} of dtable", "dtable", *values)
            if readers:
                fault.hints.append(
                    f"Nodes {readers} read the same word, so their dx must add up. "
                    "`a[rows] += b` counts a repeated row once; np.add.at(a, rows, b) counts all."
                )
        fault.node, fault.place = nodes[0] if nodes else int(forest.roots[0]), run.result.place(1)
        fault.equation = "dtable[r] = the sum of dx over the nodes j with rows[j] == r"
        if self.findings.reading and len(readers) == 1:
            fault.equation = self.findings.reading.equations("dx")
        return fault

    def wrong_weight(
        self,
        problem: Problem,
        seed: int,
        run: Run,
        weights: dict[str, Comparison],
        dx_is_right: bool,
    ) -> Fault:
        """The lowest node whose loss alone gives the wrong gradient for a weight."""
        forest, H = problem.forest, problem.dh.shape[1]
        fault, piece = self.findings.weight_fault(weights, H)
        fault.node, fault.place = int(forest.roots[0]), run.result.place(0, piece.name)
        for j in forest.order.tolist():
            alone = problem._replace(dh=problem.dh * (np.arange(len(forest)) == j)[:, None])
            part = self.run(alone, seed)
            part = part._replace(gradients={piece.name: part.gradients[piece.name]})
            result = self.judge(alone, seed, part)[piece.name]
            if result.wrong[piece.index].any():
                fault.node = j
                how = self.findings.relation(
                    result.claimed[piece.index], result.numerical[piece.index]
                )
                if len(forest) > 1:
                    fault.hints.append(
                        f"With a loss at node {j} alone, it {how[1] or 'is wrong too'}."
                    )
                break
        fault.summary += f" at node {fault.node}"
        total = (
            f"d{piece.name} = the sum of every node's share, since all use the same {piece.name}"
        )
        fault.equation = f"{fault.equation}\n{total}" if fault.equation else total
        return fault
