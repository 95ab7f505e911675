"""Try the edits of `edits.py`, and keep those that remove the fault."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.diagnose.findings import Findings, Program
from treelstm_np.check.diagnose.learner import Learner
from treelstm_np.check.diagnose.lines.edits import Edit, Editor
from treelstm_np.check.diagnose.lines.tape import Event, Tape, functions_run
from treelstm_np.check.diagnose.report import Fault, Place
from treelstm_np.check.diagnose.source import MAX_LINES

MAX_EDITS = 4000

# Kinds of repair, the likeliest first. Bugs are commoner in the backward pass, and commoner as
# omissions than as additions. A forward formula can often be bent to fit a wrong slope.
Tier = IntEnum(
    "Tier",
    "GIVES_REFERENCE MENDS_BACKWARD CHANGES_STATEMENT TRIMS_BACKWARD BENDS_FORMULA TRIMS_FORWARD",
)


class Repair(NamedTuple):
    """An edit that removes the fault."""

    edit: Edit
    in_forward: bool  # whether it is in a function that the forward pass runs
    changes_forward: bool
    gives_reference: bool  # whether it turns the forward pass into that of a built-in cell

    @property
    def place(self) -> Place:
        return self.edit.place

    @property
    def tier(self) -> Tier:
        if self.gives_reference:
            return Tier.GIVES_REFERENCE
        if self.edit.removes:
            return Tier.TRIMS_FORWARD if self.changes_forward else Tier.TRIMS_BACKWARD
        if not self.changes_forward:
            return Tier.MENDS_BACKWARD
        is_statement = isinstance(next(iter(self.edit.swaps)), ast.stmt)
        return Tier.CHANGES_STATEMENT if is_statement else Tier.BENDS_FORMULA


@dataclass
class Repairer:
    """Finds the repairs for one fault.

    Attributes:
        learner: The code.
        findings: What is known of the code.
        recheck: Checks the failing case again, and raises a `Fault` if it still fails.
        is_reference: Whether the forward pass is that of a built-in cell.
        right: The names of functions that have passed a check of their own, and are not edited.
    """

    learner: Learner
    findings: Findings
    recheck: Callable[[], Any]
    is_reference: Callable[[], bool] = lambda: False
    right: Collection[str] = ()

    def of_states(
        self, tape: Tape, events: list[Event], error: Callable[[], Array]
    ) -> list[Repair]:
        """The edits that turn the forward pass into a built-in cell's, one for each line."""

        def attempt(edit: Edit) -> Repair | None:
            agrees = np.abs(error()).max() < self.findings.precision.tolerance
            return Repair(edit, True, False, True) if agrees and self.is_reference() else None

        editor = Editor(tape, events)
        return list(self._passing(editor, editor.edits(self.right), attempt))

    def of_gradients(
        self, tape: Tape, events: list[Event], program: Program, lines: list[int], only: bool = True
    ) -> Iterator[Repair]:
        """The edits that make the gradients right, one for each line, those in `lines` first.

        With `only`, no formula of the backward pass is edited outside those lines.
        """
        tape.restore()
        rng, (_, _, step, tolerance, _) = np.random.default_rng(0), self.findings.precision
        direction = {name: rng.normal(size=value.shape) for name, value in program.values.items()}
        original: Weights = {}
        with suppress(Fault):  # a loss need not give a gradient for every value
            original = program.gradients()
            direction = {name: direction[name] for name in original}
        in_forward = functions_run(partial(program.loss, program.values), self.learner.files)
        forward_names = {f.__code__.co_qualname.split(".<")[0].split(".")[-1] for f in in_forward}

        def slope() -> float:
            ahead, behind = (program.along(direction, t) for t in (step, -step))
            return float(np.sum(ahead - behind)) / (2 * step)

        before = None
        with suppress(Fault):
            before = slope()
        was_reference = before is not None and self.is_reference()

        def is_forward(edit: Edit) -> bool:
            return getattr(edit.function, "name", "<lambda>") in forward_names

        def may_help(edit: Edit) -> bool:
            if not (lines and only) or not edit.in_arithmetic or edit.line in lines:
                return True
            return is_forward(edit) and not was_reference

        def attempt(edit: Edit) -> Repair | None:
            claimed = program.gradients()
            claim = sum(float(np.sum(claimed[name] * direction[name])) for name in claimed)
            true = slope() if is_forward(edit) or before is None else before
            if not abs(claim - true) < 10 * tolerance * abs(true):
                return None
            if before is None or np.isclose(true, before, 10 * tolerance, 0):
                self.recheck()
                return Repair(edit, is_forward(edit), False, False)
            # An edit that cuts some weights off from the loss only hides the fault.
            # After a crash there is no telling whether it does.
            hides = any(g[claimed[name] == 0].any() for name, g in original.items())
            if was_reference or hides or not (original or self.is_reference()):
                return None
            self.recheck()
            return Repair(edit, True, True, self.is_reference())

        editor = Editor(tape, events)
        edits = filter(may_help, editor.edits(self.right))
        in_order = sorted(edits, key=lambda edit: [*lines, edit.line].index(edit.line))
        return self._passing(editor, in_order, attempt)

    def _passing(
        self, editor: Editor, edits: Iterable[Edit], attempt: Callable[[Edit], Repair | None]
    ) -> Iterator[Repair]:
        """The first repair of each line."""
        editor.tape.restore()
        watchdog = self.learner.watchdog
        limit = min(5 * watchdog.most + 5000, MAX_LINES - 1)  # an edit may loop for ever
        done = set()
        for edit in islice(edits, MAX_EDITS):
            if (edit.file, edit.line) not in done:
                repair = None
                with suppress(Exception), watchdog.limited(limit), editor.applied(edit):
                    repair = attempt(edit)
                if repair:
                    done.add((edit.file, edit.line))
                    yield repair
