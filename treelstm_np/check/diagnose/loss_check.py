"""Check a head, a loss or a whole model that is given as two functions.

`example(rng)` returns a dict of small arrays, which may be nested and may hold labels and other
constants. `loss(values)` returns the loss and a dict of its gradients.
"""

import io
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check import comparing
from treelstm_np.check.comparing import SINGLE, Comparison, dotted, is_float, leaves
from treelstm_np.check.diagnose.findings import Findings, Program
from treelstm_np.check.diagnose.learner import MAX_NUMBERS, Learner, Result, describe
from treelstm_np.check.diagnose.lines.locate import Locator
from treelstm_np.check.diagnose.lines.repairs import Repairer
from treelstm_np.check.diagnose.report import Fault, Report

EXAMPLES = 5


def check_loss(learner: Learner, seed: int, report: Report) -> None:
    """Check `loss` on several examples, and write the outcome into `report`."""
    findings = Findings()
    for n in range(EXAMPLES):
        example = Example(learner, findings, seed * EXAMPLES + n)
        learner.printed = io.StringIO()
        try:
            example.examine(watch=True)
        except Fault as fault:
            report.fault, report.notes, report.printed = fault, [], learner.printed.getvalue()
            locator = Locator(fault, Repairer(learner, findings, example.examine))
            if example.program().is_large:
                fault.hints.append(f"To find the line, keep the example to {MAX_NUMBERS} numbers.")
            elif fault.kind == "gradient":
                locator.gradient([example.program()])
                if not np.isfinite(np.asarray(fault.yours)).all():
                    locator.not_finite(example.gradients)
            elif fault.kind == "forward":
                locator.not_finite(partial(example.loss, {}))
            elif fault.kind in ("error", "shape") and not fault.sure:
                locator.crash(example.program())
            return
    if not any(findings.tested.values()):
        hint = "Does the loss read the values that it is given, and return their gradients?"
        raise Fault("empty", "nothing could be tested", hints=[hint])
    report.errors |= findings.errors()
    untested = [name for name, tested in findings.tested.items() if not tested]
    untested += [f"d{name}" for name in example.keys if f"d{name}" not in findings.tested]
    report.untested += untested
    report.notes.append(f"Checked loss on {EXAMPLES} examples, by {findings.method()}.")
    report.notes += findings.caveats()
    if untested:
        report.notes.append(
            f"NOT TESTED: {', '.join(untested)}. No gradient was given, or it was always zero."
        )


class Example:
    """One result of the learner's `example`, with their `loss`."""

    def __init__(self, learner: Learner, findings: Findings, seed: int) -> None:
        self.learner, self.findings, self.seed = learner, findings, seed
        takes_rng_unnamed = bool(learner.arguments("example"))
        arguments = [np.random.default_rng(seed)] if takes_rng_unnamed else []
        result = learner.attempt("example", arguments, seed)
        if not isinstance(result.value, Mapping):
            raise result.misfit(f"must return a dict, not {describe(result.value)}")
        self.nested = result.value
        floats = {keys: value for keys, value in leaves(self.nested) if is_float(value)}
        self.keys = {dotted(keys): keys for keys in floats}
        self.values = {dotted(keys): np.array(value, np.float64) for keys, value in floats.items()}

    def call(self, values: Weights, watch: bool = False) -> tuple[Array, Any, Result]:
        arrays = {self.keys[name]: value.copy() for name, value in (self.values | values).items()}
        arguments = [comparing.replaced(self.nested, arrays)]
        result = self.learner.attempt("loss", arguments, self.seed, watch=watch)
        loss, gradients = result.unpack(["loss", "gradients"])
        return result.array(loss, (), "the loss"), gradients, result

    def loss(self, values: Weights) -> Array:
        return self.call(values)[0]

    def gradients(self, watch: bool = False) -> Weights:
        _, given, result = self.call({}, watch)
        if not isinstance(given, Mapping):
            raise result.misfit(f"must return a dict of gradients, not {describe(given)}")
        try:
            claims = comparing.paired(self.nested, given)
        except ValueError as error:
            raise result.misfit(f"returned the wrong names: {error}") from None
        gradients = {}
        for keys, claim in claims.items():
            if (name := dotted(keys)) not in self.values:
                raise result.misfit(f"gave a gradient for {name}, which is not a float array")
            gradients[name] = result.gradient(claim, self.values[name].shape, f"d{name}")
        return gradients

    def program(self) -> Program:
        return Program(self.values, self.loss, self.gradients)

    def examine(self, watch: bool = False) -> None:
        """Raise a fault if a gradient is wrong."""
        claimed, findings = self.gradients(watch), self.findings
        first = self.loss({})
        if not np.isfinite(first):
            raise Fault("forward", "the loss is not finite", quantity="loss")
        if not np.isclose(first, self.loss({}), 1e-13, 0):
            hint = "For dropout, give `loss` a parameter named `rng` and draw from that."
            raise Fault("random", "the same values gave two different losses", hints=[hint])
        if watch and comparing.is_coarse(self._scaled):
            findings.precision = SINGLE
        results = findings.compare(self.program(), claimed, self.seed)
        if not all(result.passed for result in results.values()):
            raise self._fault(results)
        for name, result in results.items():
            findings.record(name, result)

    def _scaled(self, t: float) -> Array:
        return self.loss({name: value * (1 + t) for name, value in self.values.items()})

    def _fault(self, results: dict[str, Comparison]) -> Fault:
        fault, piece = self.findings.weight_fault(results, H=1)  # with H = 1, no array is split
        if self.program().is_large:  # only some entries were measured singly, so show those
            result = results[piece.name]
            values = result.claimed[result.wrong], result.numerical[result.wrong]
            fault = self.findings.mismatch(piece.label(), piece.label(), *values)
            fault.hints.append(f"The first wrong entry is {np.argwhere(result.wrong)[0].tolist()}.")
        self.findings.verdicts(fault, results, H=1)
        return fault
