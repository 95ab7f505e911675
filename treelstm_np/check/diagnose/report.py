"""What the checker found, as data and as text."""

import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.tables import text_table

BOXES = ("├── ", "└── ", "│   ", "    ")
PLAIN = ("|-- ", "`-- ", "|   ", "    ")


class Place(NamedTuple):
    """A line of the learner's code."""

    file: str
    line: int
    code: str


class Tick(NamedTuple):
    """A line of the learner's code, and whether its result is right."""

    file: str
    line: int
    code: str
    gradient_of: str | None  # the forward value whose true gradient the line should compute
    passed: bool


class Missing(NamedTuple):
    """A gradient that lacks the contribution of some use of its value."""

    gradient: str | None  # the variable that should hold it
    value: str
    uses: list[Tick]  # lines of the forward pass, ticked if their contributions are there


@dataclass(eq=False)
class Fault(Exception):
    """The first thing that is wrong. It is raised, to end the walk that found it."""

    kind: str  # gradient, forward, shape, error, endless, random or empty
    summary: str
    node: int | None = None
    quantity: str | None = None  # such as dc, dU or h
    block: str | None = None  # the part of a stacked weight, such as "forget"
    step: int | None = None  # the node being worked on, which for dh and dc is `node`'s parent
    yours: Array | None = None
    expected: Array | None = None
    factor: float | None = None  # yours / expected, if that is one number
    equation: str | None = None
    place: Place | None = None
    sure: bool = False  # whether the evidence points to `place` alone
    other_places: list[Place] = field(default_factory=list)
    ticks: list[Tick] = field(default_factory=list)
    missing: Missing | None = None
    given: Any = None  # the result that had the wrong shape or type
    hints: list[str] = field(default_factory=list)
    right: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)


@dataclass
class Report:
    """The outcome of one check. Print it, or test it: it is true if the check passed.

    Attributes:
        name: What was checked.
        fault: The first thing that is wrong, or `None`. Its fields are the keys of `to_json`.
        parents: The smallest failing tree: each node's parent, and -1 for a root.
        rows: The row of the embedding matrix that each of its nodes reads.
        errors: After a pass, the relative error of each gradient.
        notes: What the check did and did not cover.
        untested: Gradients that were always too small to measure, and functions that were not run.
        printed: What the checked code printed on the failing tree.
    """

    name: str
    fault: Fault | None = None
    parents: list[int] | None = None
    rows: list[int] | None = None
    errors: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    printed: str = ""

    @property
    def passed(self) -> bool:
        """Whether no fault was found."""
        return self.fault is None

    @property
    def node(self) -> int | None:
        """The node of the smallest failing tree at which the fault shows."""
        return self.fault.node if self.fault else None

    @property
    def quantity(self) -> str | None:
        """The name of the wrong value, such as "dc" or "dU"."""
        return self.fault.quantity if self.fault else None

    def __bool__(self) -> bool:
        return self.passed

    def to_json(self) -> dict[str, Any]:
        """Convert the report to plain values.

        Returns:
            A dict for `json.dumps`. A number that is not finite becomes `None`.
        """
        common = {"passed": self.passed, "name": self.name, "notes": self.notes}
        if self.fault is None:
            return common | {"errors": self.errors, "untested": self.untested}
        found = {key: _plain(value) for key, value in vars(self.fault).items() if key != "given"}
        return common | found | {"parents": self.parents, "rows": self.rows}

    def __str__(self) -> str:
        parts = self._failure(self.fault) if self.fault else self._success()
        return "\n\n".join(filter(None, [*parts, _bullets(self.notes)]))

    __repr__ = __str__  # so that a notebook and a failed `assert` both show the whole report

    def _success(self) -> list[str]:
        rows = [(name, f"{error:.1e}") for name, error in self.errors.items()]
        table = _indent("\n".join(text_table([("gradient", "relative error"), *rows], None)))
        but = f", except that {', '.join(self.untested)} could not be tested"
        return [f"PASSED  {self.name}{but if self.untested else ''}", table]

    def _failure(self, fault: Fault) -> list[str]:
        parts = [f"FAILED  {self.name}: {fault.summary}"]
        encoding = getattr(sys.stdout, "encoding", None)
        if self.parents is not None:
            what = "tree" if self.parents.count(-1) == 1 else "forest"
            parts.append(f"The smallest {what} that fails has parents {self.parents}:")
            labels = [self._label(fault, j) for j in range(len(self.parents))]
            parts.append(_indent(draw(self.parents, labels, encoding)))
        if fault.yours is not None and fault.expected is not None:
            other = "true" if fault.kind == "gradient" else "reference"
            parts.append(_indent(_values(fault.yours, fault.expected, other)))
        if fault.ticks:
            parts.append(_indent(_table(fault.ticks, fault.place, encoding)))
        if missing := fault.missing:
            name = f"`{missing.gradient}`" if missing.gradient else "a gradient"
            text = (
                f"A contribution to {name} is missing. Each use of `{missing.value}` "
                "in the forward pass sends one back:"
            )
            parts += [textwrap.fill(text, 88), _indent(_table(missing.uses, None, encoding, 80))]
        if place := fault.place:
            lead = "The bug is at" if fault.sure else "Not sure of the line. The likeliest is"
            if fault.kind in ("error", "endless", "shape") and not fault.other_places:
                lead = "At"
            elif missing:
                lead = "It belongs at" if fault.sure else "It belongs at or near"
            parts += [f"{lead} {place.file}:{place.line}:", _indent(place.code)]
        if fault.other_places:
            lines = [f"{place.file}:{place.line}: {place.code}" for place in fault.other_places]
            parts += ["It could also be at:", _indent("\n".join(lines))]
        if fault.equation:
            parts += ["The equation concerned:", _indent(fault.equation)]
        lists = {"Wrong here": fault.wrong, "Right here": fault.right}
        verdicts = [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]
        parts.append(_bullets([*fault.hints, *verdicts]))
        if self.printed:
            parts += ["On this tree your code printed:", _indent(self.printed.rstrip())]
        return parts

    def _label(self, fault: Fault, j: int) -> str:
        label = f"node {j}"
        if self.rows and self.rows.count(self.rows[j]) > 1:
            label += f" (word {self.rows[j]})"
        if j == fault.node:
            return f"{label}   <-- {fault.quantity or 'here'}"
        return f"{label}   sends it down" if j == fault.step else label


def _plain(value: Any) -> Any:
    """Records as dicts, and arrays as lists in which `None` stands for what is not finite."""
    if isinstance(value, np.ndarray | np.floating):
        return np.where(np.isfinite(value), value, np.array(None)).tolist()
    if hasattr(value, "_asdict"):
        return {key: _plain(inner) for key, inner in value._asdict().items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _table(ticks: list[Tick], place: Place | None, encoding: str | None, width: int = 48) -> str:
    """A row for each line, with a tick if its result is right."""
    marks = ("✗", "✓") if _is_unicode(encoding) else ("NO", "ok")
    several_files = len({tick.file for tick in ticks}) > 1
    named = any(tick.gradient_of for tick in ticks)
    rows = [["", "line", "statement", "gradient of" * named, ""]]
    for tick in ticks:
        code = tick.code.partition("  #")[0]
        code = code if len(code) <= width else code[: width - 3] + "..."
        line = f"{Path(tick.file).name}:{tick.line}" if several_files else str(tick.line)
        arrow = "<--" * (tick[:3] == place)
        rows.append([marks[tick.passed], line, code, tick.gradient_of or "", arrow])
    return "\n".join(text_table(rows, None))


def _is_unicode(encoding: str | None) -> bool:
    return (encoding or "").lower().startswith("utf")


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(
        textwrap.fill(line, 88, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    )


def _values(yours: Array, expected: Array, other: str) -> str:
    """Both arrays in aligned columns, with enough digits to show where they differ."""
    arrays = {"yours": yours, other: expected}
    digits = 10 if np.allclose(yours, expected, rtol=1e-3, atol=0) else 6
    style = {"all": lambda value: f"{value + 0.0:{digits + 6}.{digits}g}"}
    with np.printoptions(formatter=style, linewidth=120, threshold=64):  # type: ignore[arg-type]
        return "\n".join(
            f"{name:10}" + np.array2string(array, prefix=" " * 10) for name, array in arrays.items()
        )


def draw(
    parents: Sequence[int], labels: Sequence[str] | None = None, encoding: str | None = "utf-8"
) -> str:
    """One line for each node, under its parent. Several roots give several trees.

    Pass the console's `encoding`: where it is not Unicode, the branches are plain ASCII.
    """
    tee, corner, trunk, blank = BOXES if _is_unicode(encoding) else PLAIN
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for k, parent in enumerate(parents):
        children[parent].append(k)  # the roots land in the spare list at -1
    lines = []
    stack = [(root, "", "") for root in reversed(children[-1])]
    while stack:
        j, branch, indent = stack.pop()
        lines.append(branch + (str(j) if labels is None else labels[j]))
        for k in reversed(children[j]):
            last = k == children[j][-1]
            stack.append(
                (k, indent + (corner if last else tee), indent + (blank if last else trunk))
            )
    return "\n".join(lines)
