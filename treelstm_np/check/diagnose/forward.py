"""Check the forward pass: a gradient check passes the right gradient of a wrong function."""

from collections.abc import Mapping

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.diagnose import reference_cells
from treelstm_np.check.diagnose.by_tree import ByTree
from treelstm_np.check.diagnose.learner import learnable
from treelstm_np.check.diagnose.reference_cells import Layout
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem

LARGE = 30


def require_repeatable(subject: ByTree, problem: Problem, seed: int) -> None:
    first = subject.states(problem, seed)["h"]
    for _ in range(8):
        if not np.allclose(subject.states(problem, seed)["h"], first, 1e-13, 0, equal_nan=True):
            hint = (
                "Finite differences need a forward pass that repeats exactly. For dropout, give "
                "the forward function a parameter named `rng` and draw from that. Otherwise look "
                "for something that one call leaves behind for the next."
            )
            summary = "the same input gave two different values of h"
            raise Fault("random", summary, quantity="h", hints=[hint])


def require_finite(problem: Problem, states: Mapping[str, Array]) -> None:
    for j in problem.forest.order.tolist():
        for name in reversed(list(states)):
            if not np.isfinite(states[name][j]).all():
                if np.abs(states[name][problem.forest.children[j]]).max(initial=0) > LARGE:
                    return  # a right cell with an unbounded activation may overflow on a deep tree
                raise Fault("forward", f"{name} of node {j} is not finite", j, name)


def shown_nodes(subject: ByTree, problem: Problem) -> list[int]:
    """The nodes whose h the code gives, children before parents."""
    at_roots = subject.learner.root_loss_only and subject.forests
    nodes: list[int] = (problem.forest.roots if at_roots else problem.forest.order).tolist()
    return nodes


def best_reading(
    subject: ByTree, cell: str, problem: Problem, seed: int
) -> tuple[Layout | None, bool]:
    """The reading of the weights that agrees at most nodes, and whether that is all of them."""
    learner, D, H = subject.learner, problem.inputs.table.shape[1], problem.dh.shape[1]

    def convert(weights: Weights) -> Weights:
        result = learner.attempt("as_reference", [learner.read_only(weights)], seed)
        given = result.value if isinstance(result.value, Mapping) else {}
        shapes = reference_cells.shapes(
            cell, H=len(given.get("b", [0] * 4 * H)) // 4 or H, D=_width(given, D)
        )
        return {k: result.array(given.get(k), shape, k) for k, shape in shapes.items()}

    readings = list(reference_cells.readings(cell, problem.weights, D, H))
    if "as_reference" in learner.functions:
        readings = [Layout(cell, {}, convert=convert)]
    h, tolerance = subject.states(problem, seed)["h"], subject.findings.precision.tolerance
    best, most, nodes = None, -1, shown_nodes(subject, problem)
    for reading in readings:
        gaps = np.abs(reading.forward(problem).h - h)[nodes].max(axis=1)
        agreed = int((gaps < tolerance / 10).sum())
        if agreed > most:
            best, most = reading, agreed
        if most == len(nodes):
            break
    return best, most == len(nodes)


def _width(given: Mapping[str, Array], default: int) -> int:
    return int(np.shape(given["W"])[1]) if np.ndim(given.get("W", 0)) == 2 else default


def unreadable(cell: str, weights: Weights) -> Fault:
    hint = (
        "The forward check reads three stacked weights, W (4H, D), U and b, or one for each gate, "
        "named W_i, U_i, b_i and so on for i, o, u and f. For any other layout, add a function "
        "as_reference(weights) that returns W, U and b with their blocks in that order."
    )
    found = ", ".join(f"{name} {weight.shape}" for name, weight in learnable(weights).items())
    summary = f"these are not the weights of the {cell} cell"
    return Fault("forward", summary, quantity="weights", hints=[f"Found: {found}.", hint])


def require_same(
    subject: ByTree, reading: Layout, problem: Problem, states: Mapping[str, Array]
) -> None:
    """Raise a fault at the first node whose c or h is not the reference's."""
    trace, findings = reading.forward(problem), subject.findings
    for j in shown_nodes(subject, problem):
        for name in (name for name in ("c", "h") if name in states):
            yours, expected = states[name][j], getattr(trace, name)[j]
            if relative_error(yours, expected, floor=1) <= findings.precision.tolerance / 10:
                continue
            fault = findings.mismatch(name, name, yours, expected)
            fault.kind, fault.node = "forward", j
            fault.summary = f"{name} of node {j} is not that of the {reading.cell} cell"
            keys = ["h_sum", "f", "c"] if problem.forest.children[j] else ["i", "u", "c"]
            if name == "h":
                keys = ["o", "h"] if "c" in states else [*keys, "o", "h"]
            fault.equation = reading.equations(*keys)
            raise fault
