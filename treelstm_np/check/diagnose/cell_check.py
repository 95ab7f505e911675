"""Check a cell on many trees, shrink the first failure, and have its line located."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells.contract import BY_NODE
from treelstm_np.check.comparing import SINGLE, is_coarse
from treelstm_np.check.diagnose import forward
from treelstm_np.check.diagnose.by_tree import TIES, ByTree
from treelstm_np.check.diagnose.cases import Case, cases, informative, sample, shrink
from treelstm_np.check.diagnose.findings import Findings, Program
from treelstm_np.check.diagnose.learner import learnable
from treelstm_np.check.diagnose.lines.locate import Locator
from treelstm_np.check.diagnose.lines.repairs import Repairer
from treelstm_np.check.diagnose.reference_cells import Layout
from treelstm_np.check.diagnose.report import Fault, Report
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem
from treelstm_np.errors import option

EXPLODED = 1e4  # a tree whose states grow this large proves nothing either way
PLAIN = 0.02  # a relative error that is easy to see in printed numbers
MAX_PRINTED = 4000


class CellCheck:
    """One pair of forward and backward functions, from first call to verdict."""

    def __init__(self, subject: ByTree, cell: str | None, seed: int, report: Report) -> None:
        self.subject, self.cell, self.seed, self.report = subject, cell, seed, report
        self.learner, self.findings = subject.learner, subject.findings
        self.trees = 0
        self.lookalike: Layout | None = None  # a built-in cell with such weights but other states

    def run(self) -> None:
        first = sample(self.learner, self.seed)
        try:
            self.prepare(first)
        except Fault as fault:
            if fault.kind not in ("error", "shape") or not self.fails(first):
                raise
            return self.explain(first)
        for case in cases(self.learner, self.seed, self.subject.forests):
            if self.fails(case):
                return self.explain(case)
        self.conclude()

    def explain(self, case: Case) -> None:
        """Shrink a failing case, and locate its fault."""
        if self.report.fault and self.report.fault.kind != "endless":
            case = self.clearest(shrink(case, self.fails, self.learner.children))
        fault, problem = self.report.fault, case.problem(self.learner)
        if fault is None or fault.sure:
            return
        node = fault.step if fault.step is not None else fault.node or 0
        # An edit that only hides the fault on the smallest tree is no repair.
        larger = sample(self.learner, self.seed)._replace(words=3 * self.subject.forests)

        def recheck() -> None:
            self.examine(case, problem)
            self.examine(larger, larger.problem(self.learner))

        # A whole-tree pass is checked only after the node functions have passed.
        right = BY_NODE if self.subject.forests and self.learner.by_node else ()
        repairer = Repairer(self.learner, self.findings, recheck, self.is_reference, right)
        locator = Locator(fault, repairer)
        if fault.kind == "gradient":
            self.locate_gradient(locator, case, node)
        elif fault.kind == "forward" and fault.yours is None:
            locator.not_finite(partial(self.subject.states, problem, case.seed))
        elif fault.kind == "forward":
            self.locate_forward(locator, problem, case.seed)
        else:
            with suppress(Fault):
                locator.crash(self.subject.program(problem, case.seed, node))

    def locate_gradient(self, locator: Locator, case: Case, node: int) -> None:
        """Name the line, and the equation that it should compute."""
        fault, reading, problem = locator.fault, self.findings.reading, case.problem(self.learner)

        def programs() -> Iterator[Program]:
            nonlocal problem  # the equation is looked up among the values of the one that fails
            for other in [informative(self.learner, case, self.subject.forests), case]:
                problem = other.problem(self.learner)
                with suppress(Fault):
                    yield self.subject.program(problem, other.seed, node if other is case else 0)

        whole = self.subject.whole(problem, case.seed)
        is_finite = np.isfinite(np.asarray(fault.yours)).all()
        if TIES in fault.hints and is_finite and locator.tie(whole):
            fault.equation = None
            return
        locator.gradient(programs())
        if not is_finite:
            locator.not_finite(whole.gradients)
        if not locator.repaired and self.forward_explains(locator, case):
            return
        read = [event.value for event in locator.owners if event.site.is_plain_read]
        computed = [event.value for event in locator.owners if not event.site.is_plain_read]
        if reading and (key := reading.gradient_equation(problem, computed, read)):
            fault.equation = reading.equations(key)
            if key == "dc_total" and locator.values and not self.subject.forests:
                fault.summary = f"dc_total of node {node} is wrong"
                fault.node, fault.quantity, fault.block = node, key, None
                fault.yours, fault.expected = locator.values
                fault.factor, relation = self.findings.relation(*locator.values)
                fault.hints = [f"Yours {relation}."] if relation else []
        elif len(fault.wrong) > 1:  # the first wrong output may be far from the line
            fault.equation = None
        if fault.sure and not reading:
            fault.hints.append("This takes your forward pass to be what you meant.")
        self.suggest_declaration(locator)

    def forward_explains(self, locator: Locator, case: Case) -> bool:
        """Whether the code is a built-in cell, forward and backward, but for one forward line."""
        if (meant := self.lookalike) is None:
            return False
        case = informative(self.learner, case, forests=True)
        with suppress(Fault):
            problem = case.problem(self.learner)
            yours = self.subject.whole(problem, case.seed)
            program = self.subject.whole(problem, case.seed, lambda moved: meant.forward(moved).h)
            results = self.findings.compare(program, yours.gradients(), 0)
            expected = {name: result.numerical for name, result in results.items()}
            own, reference = (partial(run.loss, run.values) for run in (yours, program))
            expected["the loss"] = reference()
            if locator.forward(
                lambda: yours.gradients() | {"the loss": own()}, expected, own, reference
            ):
                locator.fault.sure, locator.fault.equation = False, None
                locator.fault.hints = [
                    f"The backward pass is that of the {meant.cell} cell, and the forward pass "
                    f"is not. If you meant that cell, {option('cell', meant.cell)} checks it."
                ]
                return True
        return False

    def suggest_declaration(self, locator: Locator) -> None:
        """Code that leaves out dx, or the loss below the root, may mean to. Say so if it passes."""
        fault, learner = locator.fault, self.learner
        limits = {}
        has_part = fault.missing and any(use.passed for use in fault.missing.uses)
        if fault.quantity in ("dx", "dtable") and fault.factor == 0 and not has_part:
            limits["frozen_inputs"] = "frozen inputs, which need no gradient"
        if self.subject.forests and not learner.root_loss_only:
            limits["root_loss_only"] = "a loss at the root alone"
        for limit, meaning in limits.items():
            setattr(learner, limit, True)
            quiet = CellCheck(self.subject, self.cell, self.seed, Report(""))
            passed = not any(map(quiet.fails, cases(learner, self.seed, self.subject.forests)))
            setattr(learner, limit, False)
            if passed:
                fault.sure = False
                advice = f"If you meant that, put {limit.upper()} = True at the top of the file."
                fault.hints.insert(0, hint := f"The code is right for {meaning}. {advice}")
                if not (locator.repaired or fault.missing):
                    fault.summary = f"the gradients are right only for {meaning}"
                    fault.ticks, fault.other_places, fault.equation = [], [], None
                    fault.place, fault.hints = fault.place if locator.owners else None, [hint]
                return

    def locate_forward(self, locator: Locator, problem: Problem, seed: int) -> None:
        reading, nodes = self.findings.reading, forward.shown_nodes(self.subject, problem)

        def states() -> Weights:
            given = self.subject.states(problem, seed)
            return {name: given[name][nodes] for name in ("c", "h") if name in given}

        if reading:
            expected = {name: getattr(reading.forward(problem), name)[nodes] for name in states()}
            locator.forward(states, expected, states, partial(reading.forward, problem))

    def is_reference(self) -> bool:
        """Whether the forward pass, as it now runs, is that of a built-in cell."""
        problem = sample(self.learner, self.seed).problem(self.learner)
        if layout := self.findings.reading or self.lookalike:
            with suppress(Fault):
                return forward.best_reading(self.subject, layout.cell, problem, self.seed)[1]
        return False

    def clearest(self, case: Case) -> Case:
        """If the error is small, look for numbers that show the same fault more clearly."""

        def gap(case: Case) -> float:
            fault = self.report.fault if self.fails(case) else None
            if not fault or fault.summary != summary or fault.yours is None:
                return 0
            return relative_error(fault.yours, np.asarray(fault.expected))

        first = self.report.fault
        if not first or first.yours is None or first.expected is None:
            return case
        summary = first.summary
        if relative_error(first.yours, first.expected) < PLAIN:
            case = max((case._replace(seed=case.seed + n) for n in range(8)), key=gap)
            self.fails(case)
        return case

    def prepare(self, case: Case) -> None:
        """Learn how finely the code computes, and whether it is a cell that we know."""
        subject, problem = self.subject, case.problem(self.learner)
        try:
            subject.run(problem, case.seed)
        except Fault as fault:
            if fault.kind == "endless":
                raise
            self.findings.precision, self.learner.narrow = SINGLE, True
            try:  # the code may take nothing but float32
                subject.run(problem, case.seed)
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
                self.lookalike = reading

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
                *self.subject.run(moved, case.seed).gradients.values(),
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
                forward.require_finite(problem, states)
            return
        if self.cell and self.findings.reading:
            forward.require_same(self.subject, self.findings.reading, problem, states)
        self.subject.examine(problem, case.seed)
        self.trees += 1

    def conclude(self) -> None:
        """Say what a pass does and does not cover. A check that tested nothing fails."""
        findings, report = self.findings, self.report
        untested = [label for label, tested in findings.tested.items() if not tested]
        weights = sample(self.learner, self.seed).problem(self.learner).weights
        if not findings.weights_matter and (learnable(weights) or not findings.methods):
            hint = (
                "No change to any weight moved the output smoothly, so any backward pass that "
                "returns zeros would agree. Is the forward pass finished, and does it read the "
                "weights that it is given?"
            )
            if not self.trees:
                hint = f"On every tree some state was not finite, or was above {EXPLODED:g}."
            raise Fault("empty", "nothing could be tested", quantity="dweights", hints=[hint])
        for name, error in findings.errors().items():
            report.errors[name] = max(report.errors.get(name, 0), float(error))
        recursive = self.learner.recursive and self.subject.forests
        title = "tree_forward and tree_backward" if recursive else self.subject.title
        notes = [f"Checked {title} on {self.trees} trees, by {findings.method()}."]
        notes += findings.caveats()
        if self.learner.frozen_inputs:
            notes.append("The inputs are declared frozen, so dx was not checked.")
        if self.learner.root_loss_only:
            notes.append("The loss was at the roots alone.")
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
        elif like := self.lookalike and self.lookalike.cell:
            notes.append(
                f"The weights look like the {like} cell's, but the forward pass is NOT that "
                f"cell's. If it should be, {option('cell', like)} shows where they part."
            )
        else:
            notes.append(
                "This shows that backward fits forward, not that forward is what you meant."
            )
        report.notes = list(dict.fromkeys([*report.notes, *notes]))
        report.untested = list(dict.fromkeys([*report.untested, *untested]))
