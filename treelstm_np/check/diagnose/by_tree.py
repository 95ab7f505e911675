"""Check a cell that is given as a forward and a backward pass over a whole forest.

The checker perturbs the weights and the inputs. It finds the node by shrinking the tree, by the row
of `dtable`, and by putting the loss at one node at a time.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells.interface import Inputs
from treelstm_np.check.comparing import Comparison
from treelstm_np.check.diagnose.findings import Findings, Program, in_order
from treelstm_np.check.diagnose.learner import Learner, describe, learnable
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem

States = Callable[[Problem], Array]
TABLE = "input table"  # not a name that a weight would have
OUTPUTS = ("dweights", "dtable", "dh", "dc")
TIES = (
    "This tree passes when its words all differ. Equal words give equal values, which tie in a "
    "max, a min or a sort. Tied values have one gradient between them: give it to the first, as "
    "argmax does, or share it."
)


class Run(NamedTuple):
    """One forward and backward pass."""

    states: dict[str, Array]
    gradients: dict[str, Array]  # for the weights and the embeddings
    flows: dict[str, Array]  # dh and dc (N, H), where the learner gives them


def repeats_a_word(problem: Problem) -> bool:
    return len(set(problem.inputs.rows.tolist())) < len(problem.forest)


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


@dataclass
class ByTree:
    """A learner's `forward` and `backward`."""

    learner: Learner
    findings: Findings
    title = "forward and backward"
    forests = True
    inputs = "table"

    def forward(
        self, problem: Problem, seed: int, watch: bool = False
    ) -> tuple[dict[str, Array], Any]:
        forest, (table, rows), weights, dh = problem
        inputs = Inputs(self.learner.own(table), rows.copy())
        arguments = [forest, inputs, self.learner.read_only(weights)]
        result = self.learner.attempt("forward", arguments, seed, watch=watch)
        trace, h = result.value, _field(result.value, "h")
        if h is None and isinstance(trace, tuple) and len(trace) == 2:
            h, trace = trace
        if h is None:
            what = f"must return a trace that has h, or the pair h, cache, not {describe(trace)}"
            raise result.misfit(what, "h")
        states = {"h": result.array(h, dh.shape, "h")}
        if isinstance(c := _field(trace, "c"), np.ndarray) and c.shape == dh.shape:
            states["c"] = c.copy()
        return states, trace

    def run(self, problem: Problem, seed: int, watch: bool = False) -> Run:
        problem = problem._replace(forest=copy.copy(problem.forest))  # its lists may get changed
        forest, (table, _), weights, dh = problem
        states, trace = self.forward(problem, seed, watch)
        arguments = [forest, self.learner.read_only(weights), trace, self.learner.own(dh)]
        result = self.learner.attempt("backward", arguments, seed + 2**31, watch=watch)
        given = result.value
        if _field(given, "dweights") is not None:
            given = [_field(given, name) for name in OUTPUTS]
        elif isinstance(given, Mapping) and self.learner.frozen_inputs:
            given = [given]
        elif not (isinstance(given, tuple) and 2 <= len(given) <= 4):
            result.unpack(OUTPUTS[:2])
        gradients = result.dweights(given[0], weights)
        if not self.learner.frozen_inputs:
            gradients[TABLE] = result.gradient(given[1], table.shape, "dtable")
        flows = {
            OUTPUTS[n]: result.gradient(given[n], dh.shape, OUTPUTS[n])
            for n in range(2, len(given))
            if given[n] is not None
        }
        return Run(states, gradients, flows)

    def states(self, problem: Problem, seed: int) -> dict[str, Array]:
        """h (N, H), and c if the trace shows one."""
        return self.forward(problem._replace(forest=copy.copy(problem.forest)), seed)[0]

    def program(self, problem: Problem, seed: int, j: int = 0) -> Program:
        """The least that must be run to see a fault at node j."""
        return self.whole(problem, seed)

    def whole(self, problem: Problem, seed: int, h: States | None = None) -> Program:
        """Both passes over the forest. `h` is another forward pass to take the loss from."""

        def loss(values: Weights) -> Array:
            inputs = problem.inputs._replace(table=values.get(TABLE, problem.inputs.table))
            weights = {name: values.get(name, w) for name, w in problem.weights.items()}
            moved = problem._replace(inputs=inputs, weights=weights)
            terms: Array = (h(moved) if h else self.states(moved, seed)["h"]) * problem.dh
            return terms

        values = learnable(problem.weights)
        if not self.learner.frozen_inputs:
            values[TABLE] = problem.inputs.table
        return Program(values, loss, lambda: self.run(problem, seed).gradients)

    def examine(self, problem: Problem, seed: int) -> None:
        """Raise the first fault that the backward pass meets."""
        run = self.run(problem, seed, watch=True)
        weights = self.compare(self.whole(problem, seed), run.gradients, seed)
        table, H = weights.pop(TABLE, None), problem.dh.shape[1]
        bad_weights = bool(in_order(weights))
        # If even a root's dx is wrong, so is its own step, and the weights say which gate.
        root_rows = problem.inputs.rows[problem.forest.roots]
        tied = bad_weights and repeats_a_word(problem)
        own_step = tied or (bad_weights and (table is None or table.wrong[root_rows].any()))
        fault = None
        if not own_step or len(problem.forest) > 1:  # a wrong dh or dc spoils all below it
            fault = self.wrong_flow(problem, run)
        if fault is None and not own_step and table and not table.passed:
            fault = self.wrong_row(problem, table)
        if fault is None and bad_weights:
            fault = self.wrong_weight(problem, seed, weights)
        if fault is not None:
            fault.hints += [TIES] * tied
            self.findings.verdicts(fault, weights, H)
            if table:
                (fault.right if table.passed else fault.wrong).append(f"d{self.inputs}")
            raise fault
        for name, result in weights.items():
            self.findings.record(name, result, H)
        if table:
            self.findings.record(self.inputs, table)

    def compare(self, program: Program, claimed: Weights, seed: int) -> dict[str, Comparison]:
        """A verdict on each gradient, or none if the quick test confirms them all."""
        with self.learner.watchdog.limited(None):
            # Some cases skip the quick test, so that the report has errors from many trees.
            if seed % 8 and self.findings.confirms(program, claimed, seed):
                return {}
            return self.findings.compare(program, claimed, seed)

    def wrong_flow(self, problem: Problem, run: Run) -> Fault | None:
        """For a known cell, compare each node's dh and dc with the reference's."""
        reading, tolerance = self.findings.reading, self.findings.precision.tolerance
        if reading is None or not run.flows:
            return None
        trace = reading.forward(problem)
        if relative_error(run.states["h"], trace.h) > tolerance / 100:
            return None  # a variant of the known cell, with other gradients
        grads = reading.backward(problem, trace)
        dc_total = grads.dc + grads.dh * trace.o * (1 - np.tanh(trace.c) ** 2)
        accepted = {"dc": [grads.dc, dc_total], "dh": [grads.dh]}  # dc may mean either
        for j in problem.forest.order[::-1].tolist():
            for name in sorted(run.flows):
                yours = run.flows[name][j]
                if all(relative_error(yours, true[j], 1) > tolerance for true in accepted[name]):
                    fault = self.findings.mismatch(
                        f"{name} of node {j}", name, yours, accepted[name][0][j]
                    )
                    fault.node, fault.equation = j, reading.equations(name)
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

    def wrong_row(self, problem: Problem, table: Comparison) -> Fault:
        """The highest node whose input has a wrong gradient."""
        forest, (_, rows), _, _ = problem
        wrong = np.asarray(table.wrong.any(axis=1))
        nodes = [j for j in forest.order[::-1].tolist() if wrong[rows[j]]]
        row = rows[nodes[0]] if nodes else wrong.argmax()
        readers = np.flatnonzero(rows == row).tolist()
        values = table.claimed[row], table.numerical[row]
        if len(readers) == 1:
            fault = self.findings.mismatch(f"dx of node {nodes[0]}", "dx", *values)
            if forest.parents[nodes[0]] >= 0:
                fault.hints.append(
                    f"dx is row {row} of dtable, and above this node it is right. So the upstream "
                    "gradient that reaches the node may be wrong, or may come too late."
                )
        else:
            fault = self.findings.mismatch(f"row {row} of dtable", "dtable", *values)
            if readers:
                fault.hints.append(
                    f"Nodes {readers} read the same word, so their dx must add up. "
                    "`a[rows] += b` counts a repeated row once; np.add.at(a, rows, b) counts all."
                )
        fault.node = nodes[0] if nodes else int(forest.roots[0])
        fault.equation = "dtable[r] = the sum of dx over the nodes j with rows[j] == r"
        if self.findings.reading and len(readers) == 1:
            fault.equation = self.findings.reading.equations("dx")
        return fault

    def wrong_weight(self, problem: Problem, seed: int, weights: dict[str, Comparison]) -> Fault:
        """The lowest node whose loss alone gives the wrong gradient for a weight."""
        forest, H = problem.forest, problem.dh.shape[1]
        fault, piece = self.findings.weight_fault(weights, H)
        fault.node = int(forest.roots[0])
        for j in forest.order.tolist():
            alone = problem._replace(dh=problem.dh * (np.arange(len(forest)) == j)[:, None])
            claimed = {piece.name: self.run(alone, seed).gradients[piece.name]}
            results = self.findings.compare(self.whole(alone, seed), claimed, seed)
            if results[piece.name].wrong[piece.index].any():
                fault.node = j
                break
        fault.summary += f" at node {fault.node}"
        total = (
            f"d{piece.name} = the sum of every node's contribution, since all share {piece.name}"
        )
        fault.equation = f"{fault.equation}\n{total}" if fault.equation else total
        return fault
