"""Check a learner's cell on many trees, and explain the first fault on the smallest."""

import io
import os
import warnings
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.check.comparing import CENTRAL, SINGLE, is_coarse
from treelstm_np.check.diagnose import forward, reference_cells
from treelstm_np.check.diagnose.by_node import ByNode
from treelstm_np.check.diagnose.by_tree import ByTree
from treelstm_np.check.diagnose.cases import Case, cases, sample, shrink
from treelstm_np.check.diagnose.findings import Findings
from treelstm_np.check.diagnose.forward import Subject
from treelstm_np.check.diagnose.learner import (
    CONTRACT,
    FUNCTIONS,
    SETTINGS,
    Learner,
    learnable,
    names_in,
)
from treelstm_np.check.diagnose.report import Fault, Report
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem
from treelstm_np.errors import InputError

EXPLODED = 1e4  # a tree whose states grow this large proves nothing either way
PLAIN = 0.02  # a relative gap that the eye catches
MAX_PRINTED = 4000


class Discard(io.TextIOBase):
    """A `print` in the learner's code runs thousands of times."""

    def write(self, text: str) -> int:
        return len(text)


def gradcheck(code: Any = None, /, cell: str | None = None, seed: int = 0, **parts: Any) -> Report:
    """Check a cell's gradients, and return a report that is true if they are right.

    Args:
        code: the path of a file, or a module, object or dict that holds the cell's functions.
        cell: "child_sum" or "nary", to check the forward pass against that cell as well.
        seed: chooses the trees and the numbers.
        parts: functions and settings by name, which add to those of `code` or replace them.
    """
    cell = cell and cell.lower().replace("-", "_")
    if cell is not None and cell not in reference_cells.CELLS:
        raise InputError(f"unknown cell {cell!r}: choose from {', '.join(reference_cells.CELLS)}")
    if unknown := parts.keys() - {*FUNCTIONS, *SETTINGS}:
        raise TypeError(f"gradcheck() got an unexpected keyword argument {min(unknown)!r}")
    is_path = isinstance(code, str | os.PathLike)
    report = Report(os.fspath(code) if is_path else getattr(code, "__name__", "your cell"))
    with (
        redirect_stdout(Discard()),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            _check_both(Learner(names_in(code) | parts), cell, seed, report)
        except Fault as fault:
            report.fault, report.notes = fault, []
    return report


def _check_both(learner: Learner, cell: str | None, seed: int, report: Report) -> None:
    """The node functions first, then the walk."""
    if cell == "nary":
        learner.children = (learner.children or {0, 1, 2}) & {0, 1, 2}
    with learner.generators.restored():
        if learner.by_node:
            Check(ByNode(learner, Findings()), cell, seed, report).run()
        if learner.by_tree and report.passed:
            Check(ByTree(learner, Findings()), cell, seed, report).run()
            if report.fault and learner.by_node:
                report.notes = ["node_forward and node_backward passed: the fault is in the walk."]
    if report.fault:
        report.fault.hints[:0] = learner.suspicions()
    elif idle := learner.unchecked():
        report.untested += [heading.partition("(")[0] for heading in idle]
        report.notes.append(f"NOT TESTED: {', '.join(idle)}. {CONTRACT}")


def assert_gradients(
    code: Any = None, /, cell: str | None = None, seed: int = 0, **parts: Any
) -> None:
    """`gradcheck` for a test: a fault raises an AssertionError that holds the whole report."""
    __tracebackhide__ = True  # pytest then points at the test, not at this line
    if not (report := gradcheck(code, cell, seed, **parts)):
        raise AssertionError(str(report))


class Check:
    """One pair of forward and backward functions, from first call to verdict."""

    def __init__(self, subject: Subject, cell: str | None, seed: int, report: Report) -> None:
        self.subject, self.cell, self.seed, self.report = subject, cell, seed, report
        self.learner, self.findings = subject.learner, subject.findings
        self.trees = 0
        self.lookalike: str | None = None

    def run(self) -> None:
        first = sample(self.learner, self.seed)
        try:
            self.prepare(first)
        except Fault as fault:
            if fault.kind not in ("error", "shape") or not self.fails(first):
                raise
            return self.sharpen(shrink(first, self.fails, self.learner.children))
        for case in cases(self.learner, self.seed, self.subject.forests):
            if self.fails(case):
                return self.sharpen(shrink(case, self.fails, self.learner.children))
        self.conclude()

    def sharpen(self, case: Case) -> None:
        """A near miss convinces nobody, so look for numbers that show the same fault plainly."""

        def gap(case: Case) -> float:
            fault = self.report.fault if self.fails(case) else None
            if not fault or fault.summary != summary or fault.yours is None:
                return 0
            return relative_error(fault.yours, np.asarray(fault.expected))

        first = self.report.fault
        if not first or first.yours is None or first.expected is None:
            return
        summary = first.summary
        if relative_error(first.yours, first.expected) < PLAIN:
            self.fails(max((case._replace(seed=case.seed + n) for n in range(8)), key=gap))

    def prepare(self, case: Case) -> None:
        """Learn how finely the code computes, and whether it is a cell that we know."""
        subject, problem = self.subject, case.problem(self.learner)
        try:
            subject.gradients(problem, case.seed)
        except Fault as fault:
            self.findings.precision, self.learner.narrow = SINGLE, True
            try:  # the code may take nothing but float32
                subject.gradients(problem, case.seed)
            except Fault:
                self.findings.precision, self.learner.narrow = Findings.precision, False
                raise fault from None
        forward.require_repeatable(subject, problem, case.seed)
        # One probe in three may cross a kink, which looks like rounding.
        if sum(self.rounds_coarsely(case._replace(seed=case.seed + n)) for n in range(3)) > 1:
            self.findings.precision = SINGLE
        binary = max(self.learner.children or {3}) <= 2
        for cell in [self.cell] if self.cell else ["child_sum", "nary"][: 1 + binary]:
            reading, agrees = forward.best_reading(subject, cell, problem, case.seed)
            if self.cell and reading is None:
                raise forward.unreadable(cell, problem.weights)
            if self.cell or agrees:
                self.findings.reading = reading
            elif reading:
                self.lookalike = cell

    def rounds_coarsely(self, case: Case) -> bool:
        problem = case.problem(self.learner)

        def everything(t: float) -> Array:
            weights = {
                name: np.asarray(w * (1 + t)) for name, w in learnable(problem.weights).items()
            }
            inputs = problem.inputs._replace(table=problem.inputs.table * (1 + t))
            moved = Problem(problem.forest, inputs, problem.weights | weights, problem.dh * (1 + t))
            arrays = [
                self.subject.states(moved, case.seed)["h"],
                *self.subject.gradients(moved, case.seed),
            ]
            return np.concatenate([array.real.ravel() for array in arrays])

        return is_coarse(everything)

    def fails(self, case: Case) -> bool:
        """Try one case. A fault goes into the report, in the place of any earlier one."""
        problem = case.problem(self.learner)
        self.learner.printed = io.StringIO()
        try:
            self.examine(case, problem)
        except Fault as fault:
            if fault.node is None:
                fault.node = int(problem.forest.roots[0])
            self.report.fault, self.report.parents = fault, problem.forest.parents.tolist()
            self.report.rows = problem.inputs.rows.tolist()
            self.report.printed = self.learner.printed.getvalue()[-MAX_PRINTED:]
            return True
        return False

    def examine(self, case: Case, problem: Problem) -> None:
        states = self.subject.states(problem, case.seed)
        if not all((np.abs(state) < EXPLODED).all() for state in states.values()):
            if case.scale is None:
                forward.require_finite(self.subject, problem, case.seed, states)
            return
        if self.cell and self.findings.reading:
            forward.require_same(self.subject, self.findings.reading, problem, case.seed, states)
        self.subject.examine(problem, case.seed)
        self.trees += 1

    def conclude(self) -> None:
        """Say what a pass does and does not cover. To have tested nothing is not to pass."""
        findings, report = self.findings, self.report
        untested = [label for label, tested in findings.tested.items() if not tested]
        weights = sample(self.learner, self.seed).problem(self.learner).weights
        if not findings.weights_matter and (learnable(weights) or not findings.methods):
            hint = (
                "No nudge of any weight moved the output smoothly, so any backward pass that "
                "returns zeros would agree. Is the forward pass finished, and does it read the "
                "weights that it is given?"
            )
            if not self.trees:
                hint = f"On every tree some state was not finite, or was above {EXPLODED:g}."
            raise Fault("empty", "nothing could be tested", quantity="dweights", hints=[hint])
        for name, gap in findings.gaps.items():
            error = (
                gap / findings.sizes[name] if name not in untested and findings.sizes[name] else 0
            )
            report.errors[name] = max(report.errors.get(name, 0), float(error))
        method = (
            CENTRAL if findings.methods[CENTRAL] > findings.methods.total() / 20 else "complex step"
        )
        notes = [f"Checked {self.subject.title} on {self.trees} trees, by {method}."]
        if findings.precision is SINGLE:
            notes.append("The code rounds to float32, so an error below about 1% may go unseen.")
        if findings.kinks:
            notes.append(
                "Some entries sat on a kink, where there is no slope, and were passed over."
            )
        if constants := weights.keys() - learnable(weights).keys():
            notes.append(f"Taken as constants, not being floats: {', '.join(sorted(constants))}.")
        if untested:
            notes.append(
                f"NOT TESTED: {', '.join(untested)}. The true gradient was always zero or too "
                "small to measure. Is something unused, or a gate stuck shut or open?"
            )
        if self.cell:
            notes.append(f"The forward pass is that of the {self.cell} cell.")
        elif findings.reading:
            notes.append(f"The forward pass matched the {findings.reading.cell} cell on one tree.")
        elif self.lookalike:
            notes.append(
                f"The weights look like the {self.lookalike} cell's, but the forward pass is NOT "
                f"that cell's. If it should be, --cell {self.lookalike} shows where they part."
            )
        else:
            notes.append(
                "This shows that backward fits forward, not that forward is what you meant."
            )
        report.notes = list(dict.fromkeys([*report.notes, *notes]))
        report.untested = list(dict.fromkeys([*report.untested, *untested]))
