"""The two calls that check a file, a module or a few functions."""

import io
import os
import warnings
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from treelstm_np.cells.contract import CONTRACT, FUNCTIONS, SETTINGS
from treelstm_np.check.diagnose import reference_cells
from treelstm_np.check.diagnose.by_node import ByNode
from treelstm_np.check.diagnose.by_tree import ByTree
from treelstm_np.check.diagnose.cell_check import CellCheck
from treelstm_np.check.diagnose.findings import Findings
from treelstm_np.check.diagnose.learner import Learner, names_in
from treelstm_np.check.diagnose.loss_check import check_loss
from treelstm_np.check.diagnose.report import Fault, Report
from treelstm_np.errors import InputError


class Discard(io.TextIOBase):
    """Drops output, since a `print` in the learner's code runs thousands of times."""

    def write(self, text: str) -> int:
        return len(text)


def gradcheck(code: Any = None, /, cell: str | None = None, seed: int = 0, **parts: Any) -> Report:
    """Check the gradients of a cell, or of a head, loss or whole model.

    Args:
        code: The path of a Python file, or a module, object or dict that holds the functions.
        cell: "child_sum" or "nary", to check the forward pass against that cell as well.
        seed: Chooses the trees and the numbers.
        parts: Functions and settings by name, such as `node_backward` or `FROZEN_INPUTS`. They
            add to those of `code`, or replace them.

    Returns:
        A report, which is true if the check passed. An exception in the checked code is reported
        as a fault, and is not raised.

    Raises:
        InputError: `cell` is unknown.
        TypeError: A name in `parts` is unknown.

    Example:
        >>> from treelstm_np.cells import child_sum
        >>> gradcheck(child_sum, cell="child_sum").passed
        True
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
            _check_all(Learner(names_in(code) | parts), cell, seed, report)
        except Fault as fault:
            report.fault, report.notes = fault, []
    return report


def _check_all(learner: Learner, cell: str | None, seed: int, report: Report) -> None:
    """The node functions first, then the whole-tree functions, then a loss."""
    if cell == "nary":
        learner.children = (learner.children or {0, 1, 2}) & {0, 1, 2}
    with learner.generators.restored():
        if learner.by_node:
            CellCheck(ByNode(learner, Findings()), cell, seed, report).run()
        if learner.by_tree and report.passed:
            CellCheck(ByTree(learner, Findings()), cell, seed, report).run()
            if report.fault and learner.by_node:
                report.notes = ["node_forward and node_backward passed: the fault is in the walk."]
        if learner.by_loss and report.passed:
            check_loss(learner, seed, report)
    if report.fault:
        report.fault.hints[:0] = learner.suspicions()
    elif idle := learner.unchecked():
        report.untested += [heading.partition("(")[0] for heading in idle]
        report.notes.append(f"NOT TESTED: {', '.join(idle)}. {CONTRACT}")


def assert_gradients(
    code: Any = None, /, cell: str | None = None, seed: int = 0, **parts: Any
) -> None:
    """Run `gradcheck` as a test.

    Args:
        code: As for `gradcheck`.
        cell: As for `gradcheck`.
        seed: As for `gradcheck`.
        parts: As for `gradcheck`.

    Raises:
        AssertionError: The check failed. The message is the whole report.
    """
    __tracebackhide__ = True  # pytest then points at the test, not at this line
    if not (report := gradcheck(code, cell, seed, **parts)):
        raise AssertionError(str(report))
