"""Name the line that holds a fault, and say how sure that is.

There are two kinds of evidence. `intermediates.py` finds the statements whose result alone could
explain the fault, and `repairs.py` finds the lines at which a small edit removes it.
"""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.comparing import DOUBLE
from treelstm_np.check.diagnose import source
from treelstm_np.check.diagnose.findings import Program, in_order
from treelstm_np.check.diagnose.lines import contributions, intermediates
from treelstm_np.check.diagnose.lines.edits import Editor
from treelstm_np.check.diagnose.lines.intermediates import (
    NOISE,
    Known,
    Suspect,
    only_hands_on,
    same,
)
from treelstm_np.check.diagnose.lines.repairs import Repair, Repairer, Tier
from treelstm_np.check.diagnose.lines.tape import READS, Event, Tape, finite, functions_run
from treelstm_np.check.diagnose.reference_cells import CELLS
from treelstm_np.check.diagnose.report import Fault, Place

MAX_WORK = 2e7  # recorded numbers times events, which is about a minute
NUDGE = 1e-4  # enough to break a tie, and far less than the jump that follows


@dataclass
class Locator:
    """Fills in the `place`, `sure`, `other_places` and `ticks` of a fault.

    Attributes:
        fault: The fault, as found on the smallest failing case.
        repairer: Finds the edits that remove it.
        owners: Afterwards, the forward values whose gradient the blamed line should compute.
        values: Afterwards, what that line gave and what it should have given.
        repaired: Afterwards, whether an edit to that line removes the fault.
    """

    fault: Fault
    repairer: Repairer
    owners: list[Event] = field(default_factory=list)
    values: tuple[Array, Array] | None = None
    repaired: bool = False

    def __post_init__(self) -> None:
        self.learner, self.findings = self.repairer.learner, self.repairer.findings

    def gradient(self, programs: Iterable[Program]) -> None:
        """Locate a wrong gradient, on the first program that fails. The last is the smallest."""
        failing, fault = None, self.fault
        for program in programs:
            with suppress(Fault):
                results = self.findings.compare(program, program.gradients(), 0)
                if wrong := in_order(results):
                    expected = {name: result.numerical for name, result in results.items()}
                    first_try = failing is None
                    failing = program, results, expected, wrong
                    if first_try and self._search(program, expected):
                        return
        if failing is None:
            return
        # No one line explains everything, so there may be several bugs. Take one wrong output.
        program, results, expected, (first, *others) = failing
        self._search(program, {k: v for k, v in expected.items() if k not in others}, several=True)
        fault.sure = False
        if not results[first].claimed.any():
            fault.hints.append(
                "Is the backward pass still to write? Start from the last line of the forward "
                "pass, and work up. Each run of the checker names a gradient that is still zero."
            )
        elif self.findings.precision is DOUBLE:
            fault.hints.append("No one line explains all that is wrong: there may be more bugs.")
        if fault.place is None:
            entries = results[first].claimed[results[first].wrong]
            with self._tape(program.gradients) as tape:
                events = tape.record(program.gradients)[0]
            holders = (e for e in events if e.is_result and np.isin(e.value, entries).any())
            fault.place = next((event.site.place for event in holders), None)

    def _search(self, program: Program, expected: Weights, several: bool = False) -> bool:
        """Look for one line that explains `expected`. With `several` bugs, take the first."""
        fault, loss = self.fault, partial(program.loss, program.values)
        error = _error(program.gradients, expected)
        with self._tape(program.gradients) as tape:
            forward, (events, claimed) = tape.record(loss)[0], tape.record(program.gradients)
            if not self._can_perturb(events):
                return self._decide([], list(self.repairer.of_gradients(tape, events, program, [])))
            gradients = intermediates.true_gradients(tape, loss, forward)
            known = intermediates.known_values(forward, gradients, expected)
            # An expression that the loss depends on belongs to the forward pass.
            live = {
                e.site.node
                for e, g in zip(forward, gradients, strict=True)
                if g.any() or e.site.is_parameter
            }
            backward = [
                n for n, e in enumerate(events) if n >= len(forward) or e.site.node not in live
            ]
            backward = [n for n in backward if events[n].site.name not in self.repairer.right]
            results = [n for n in backward if events[n].is_result]
            unknown = [n for n in results if not known.explains(events, n)]
            suspects = intermediates.suspects(tape, error, events, backward, known)
            short = contributions.find(tape, suspects, events, gradients)
            absent = contributions.absent(events, gradients, claimed, expected)
            if absent and not suspects:
                fault.place, fault.missing = absent
                return True
            # A parameter is no line, so it can only lack a contribution.
            suspects = [s for s in suspects if not events[s.first].site.is_parameter]
            if short:
                suspects.insert(0, short[0]._replace(needs_known=True, gives_unknown=True))
            earlier = [n for n in unknown if not suspects or n < suspects[0].first]
            upstream = _first_that_matters(tape, error, events, earlier)

            # An edit to a formula can help only if its result is in doubt.
            doubtful = [suspect.first for suspect in suspects] + unknown[:6]
            nodes = [events[n].site.node for n in doubtful if suspects]
            lines = [n for node in nodes for n in range(node.lineno, (node.end_lineno or 0) + 1)]
            clear = suspects[0].place if suspects and suspects[0].is_clear else None
            found = () if several else self.repairer.of_gradients(tape, events, program, lines)
            repairs = []
            for repair in found:
                repairs.append(repair)
                if repair.place == clear and (self.findings.reading or not repair.edit.removes):
                    break

            if several and upstream is not None and not short:
                fault.place = events[upstream].site.place
                pairs = [(n, events[n], events[n].value) for n in results if n <= upstream]
            elif self._decide(suspects, repairs):
                fault.sure &= self.repaired or upstream is None
                if short and short[0].place == fault.place:
                    fault.missing = short[1]
                    fault.sure &= not only_hands_on(events[short[0].first])
                pairs = self._pairs(tape, program.gradients, suspects, repairs)
            else:
                return False
        stores = {event.site.node for event in events if event.site.is_store}
        fault.ticks = intermediates.ticks(pairs, stores, forward, gradients, expected, fault.place)
        for _, event, right in pairs:
            if event.site.place == fault.place and not same(event.value, right, NOISE):
                self.owners = intermediates.owners(right, forward, gradients)
                self.values = event.value, right
                break
        return True

    def tie(self, program: Program) -> bool:
        """Break the ties by a nudge to each input, and blame the first line whose total jumps.

        A line that treats a tie rightly may then choose another child, but sends as much in all.
        """
        inputs, rng = Known(program.values.values(), 0), np.random.default_rng(0)
        with self._tape(program.gradients) as tape:
            nudges = {
                n: NUDGE * rng.normal(size=event.value.shape)
                for n, event in enumerate(tape.record(partial(program.loss, program.values))[0])
                if isinstance(event.site.node, READS)
                and event.value.any()
                and event.value in inputs
            }
            tied, apart = (tape.record(program.gradients, given)[0] for given in ({}, nudges))
        totals: dict[ast.AST, list[float]] = {}
        for event in reversed(apart):
            totals.setdefault(event.site.node, []).append(np.abs(event.value).sum())
        sums = {node: sum(values) for node, values in totals.items()}
        for event in tied:
            node, total = event.site.node, np.abs(event.value).sum()
            other = totals[node].pop() if totals.get(node) else 0
            jumps = not np.isclose(total, other, 50 * NUDGE, NUDGE)
            if jumps and (event.is_result or event.site.is_store):
                overall = sum(np.abs(e.value).sum() for e in tied if e.site.node is node)
                if abs(overall - sums.get(node, 0)) > abs(total - other) / 2:
                    self.fault.place, self.fault.sure = event.site.place, True
                    return True
        return False

    def not_finite(self, run: Callable[[], Any]) -> None:
        """Say where a NaN or an infinity on the blamed line comes from."""
        with self._tape(run) as tape:
            events = [event for event in tape.record(run)[0] if not np.isfinite(event.value).all()]
        if self.fault.place is None:
            self.fault.place = next((e.site.place for e in events if e.is_result), None)
        here = [e.site.node for e in events if e.site.place == self.fault.place]
        cause = f"`{ast.unparse(here[0])}` is not finite there. " if here else ""
        self.fault.hints += [
            f"{cause}Look for 0 / 0, an overflow, a root or log of a negative number, or a mean "
            "of no children.",
            "A mask does not remove a NaN, since 0 * nan and 0 * inf are nan. Choose between "
            "branches with np.where(mask, one, other).",
        ]

    def forward(
        self,
        outputs: Callable[[], Weights],
        expected: Weights,
        forward: Callable[[], Any],
        reference: Callable[[], Any],
    ) -> bool:
        """Locate the line at which the forward pass parts from a built-in cell's, if there is one.

        `outputs` runs the learner's code, and `expected` is what it gives if it is that cell.
        `forward` runs their forward pass alone, and `reference` the built-in cell's.
        """
        files = [inspect.getfile(cell) for cell in CELLS.values()]
        with Tape(functions_run(reference, files)) as tape:
            known = Known((event.value for event in tape.record(reference)[0]), NOISE)
        error = _error(outputs, expected)
        with self._tape(outputs) as tape:
            events, suspects = tape.record(outputs)[0], []
            sites = {event.site.node for event in tape.record(forward)[0]}
            if self._can_perturb(events):
                among = [
                    n
                    for n, e in enumerate(events)
                    if e.site.node in sites and not e.site.is_parameter
                ]
                suspects = intermediates.suspects(tape, error, events, among, known)
            repairs = []
            if self.fault.kind == "forward":  # for a wrong gradient, the edits have been tried
                repairs = self.repairer.of_states(tape, events, error)
            if found := self._decide(suspects, repairs):
                pairs = self._pairs(tape, outputs, suspects, repairs)
                pairs = [pair for pair in pairs if pair[1].site.node in sites]
                self.fault.ticks = intermediates.ticks(pairs, (), [], [], {}, self.fault.place)
            return found

    def crash(self, program: Program) -> None:
        """Look for the cause of an exception or a wrong shape, which may be in an earlier line."""
        with self._tape(program.gradients) as tape:
            events, again = tape.record(program.gradients)
            raised = self.fault.place
            if isinstance(again, Fault) and again.kind == "shape":
                self.fault.place = _origin(tape, events, again.given) or raised
                if not isinstance(again.given, np.ndarray | np.generic | list):
                    return
            # The cause is likeliest to be in that line, or shortly before it.
            last = raised.line if raised else 0
            lines = [self.fault.place.line if self.fault.place else 0, *range(last, 0, -1)]
            repairs = list(
                islice(self.repairer.of_gradients(tape, [], program, lines, only=False), 1)
            )
        if self._decide([], repairs) and raised and raised != self.fault.place:
            self.fault.hints.append(f"The fault shows at line {raised.line}: {raised.code}")

    @contextmanager
    def _tape(self, run: Callable[[], Any]) -> Iterator[Tape]:
        functions = functions_run(run, self.learner.files)
        with Tape(functions) as tape, self.learner.watchdog.limited(None):
            yield tape

    def _can_perturb(self, events: list[Event]) -> bool:
        if len(events) * sum(event.value.size for event in events) > MAX_WORK:
            self.fault.hints.append("The example is too large to check every intermediate value.")
            return False
        return self.findings.precision is DOUBLE

    def _decide(self, suspects: list[Suspect], repairs: list[Repair]) -> bool:
        """Rank the lines. The verdict is sure only if the evidence points to one alone."""
        suspected = [suspect.place for suspect in suspects]

        repairs = sorted(
            repairs, key=lambda r: (r.tier, r.in_forward, [*suspected, r.place].index(r.place))
        )
        mended = [repair.place for repair in repairs if not repair.changes_forward]
        likely = [repair.place for repair in repairs if repair.tier < Tier.BENDS_FORMULA]
        likely += [suspect.place for suspect in suspects if suspect.is_plausible]
        likely += [repair.place for repair in repairs if repair.tier == Tier.BENDS_FORMULA]
        ranked = list(dict.fromkeys([*likely, *suspected, *(r.place for r in repairs)]))
        if not ranked:
            return False
        clear = suspects[0].place if suspects and suspects[0].is_clear else None
        if not repairs:
            sure = clear is not None
        elif len(mended) < len(repairs):  # the forward pass could be mended instead
            sure = len(ranked) == 1 and repairs[0].tier == Tier.GIVES_REFERENCE
        elif repairs[0].edit.removes and not self.findings.reading:
            sure = False
        else:
            sure = clear == ranked[0] or (clear is None and len(mended) == 1)
        rivals = {*(r.place for r in repairs), *(s.place for s in suspects[:3] if s.is_plausible)}
        self.fault.place, self.fault.sure = ranked[0], sure
        self.fault.other_places = [] if sure else [p for p in ranked[1:] if p in rivals][:3]
        self.repaired = any(repair.place == ranked[0] for repair in repairs)
        return True

    def _pairs(
        self, tape: Tape, run: Callable[[], Any], suspects: list[Suspect], repairs: list[Repair]
    ) -> list[tuple[int, Event, Array]]:
        """Each result of the code as it is, beside its value once the blamed line is put right."""
        tape.instrument()
        yours = tape.record(run)[0]
        for repair in repairs:
            if repair.place == self.fault.place and not repair.changes_forward:
                with Editor(tape, []).applied(repair.edit):
                    tape.instrument()
                    return list(intermediates.compared(yours, tape.record(run)[0]))
        for suspect in suspects:
            if suspect.place == self.fault.place:
                return list(intermediates.compared(yours, tape.record(run, suspect.changes)[0]))
        return []


def _first_that_matters(
    tape: Tape, error: Callable[[], Array], events: list[Event], among: list[int]
) -> int | None:
    """The first of these events on which a wrong output depends."""
    errors = tape.play(error, {})
    wrong = ~(np.abs(errors) <= DOUBLE.tolerance)
    for n in among:
        with suppress(Fault):
            moved = tape.play(error, {n: np.cos(finite(events[n].value)) / 100})
            if not np.array_equal(moved[wrong], errors[wrong], equal_nan=True):
                return n
    return None


def _error(run: Callable[[], Weights], expected: Weights) -> Callable[[], Array]:
    """A function that gives the relative errors of all of `run`'s outputs, as one vector."""
    sizes = {name: np.abs(value).max(initial=0) for name, value in expected.items()}
    floor = max(sizes.values()) / 100 or 1
    target = np.concatenate([value.ravel() for value in expected.values()])
    scale = np.concatenate([np.full(v.size, max(sizes[k], floor)) for k, v in expected.items()])

    def error() -> Array:
        outputs = run()
        errors: Array = np.concatenate([outputs[name].ravel() for name in expected]) - target
        return errors / scale  # type: ignore[no-any-return]

    return error


def _origin(tape: Tape, events: list[Event], given: Any) -> Place | None:
    """The line that first computed a value which the checker could not use."""
    for file, tree in tape.trees.items() if given is ... else ():
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and getattr(node.value, "value", None) is ...:
                return source.place_of(file, node.lineno)
    results = (event for event in events if event.is_result and isinstance(given, np.ndarray))
    return next((e.site.place for e in results if np.array_equal(e.value, given)), None)
