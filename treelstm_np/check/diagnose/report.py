"""What the checker found, as data and as text."""

import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array

BOXES = ("├── ", "└── ", "│   ", "    ")
PLAIN = ("|-- ", "`-- ", "|   ", "    ")


class Place(NamedTuple):
    """A line of the learner's code."""

    file: str
    line: int
    code: str


@dataclass(eq=False)
class Fault(Exception):
    """The first thing that is wrong. It is raised, to end the walk that found it."""

    kind: str  # gradient, forward, shape, error, random or empty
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
    hints: list[str] = field(default_factory=list)
    right: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)


@dataclass
class Report:
    """The outcome of one check. Print it, or test it: it is true if the check passed."""

    name: str
    fault: Fault | None = None
    parents: list[int] | None = None  # the smallest failing tree
    rows: list[int] | None = None  # the row of the input table that each of its nodes reads
    errors: dict[str, float] = field(default_factory=dict)  # relative error by quantity
    notes: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    printed: str = ""  # by the learner's code, on the failing tree

    @property
    def passed(self) -> bool:
        return self.fault is None

    @property
    def node(self) -> int | None:
        return self.fault.node if self.fault else None

    @property
    def quantity(self) -> str | None:
        return self.fault.quantity if self.fault else None

    def __bool__(self) -> bool:
        return self.passed

    def to_json(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`. A number that is not finite becomes None."""
        common = {"passed": self.passed, "name": self.name, "notes": self.notes}
        if self.fault is None:
            return common | {"errors": self.errors, "untested": self.untested}
        found = dict(vars(self.fault))
        for key in ("yours", "expected"):
            if found[key] is not None:
                found[key] = np.where(np.isfinite(found[key]), found[key], np.array(None)).tolist()
        found["place"] = self.fault.place._asdict() if self.fault.place else None
        return common | found | {"parents": self.parents, "rows": self.rows}

    def __str__(self) -> str:
        parts = self._failure(self.fault) if self.fault else self._success()
        return "\n\n".join(filter(None, [*parts, _bullets(self.notes)]))

    __repr__ = __str__  # so that a notebook and a failed `assert` both show the whole story

    def _success(self) -> list[str]:
        width = max(map(len, ["gradient", *self.errors]))
        table = [f"    {'gradient':{width}}  relative error"]
        table += [f"    {name:{width}}  {error:.1e}" for name, error in self.errors.items()]
        but = f", except that {', '.join(self.untested)} could not be tested"
        return [f"PASSED  {self.name}{but if self.untested else ''}", "\n".join(table)]

    def _failure(self, fault: Fault) -> list[str]:
        parts = [f"FAILED  {self.name}: {fault.summary}"]
        if self.parents is not None:
            what = "tree" if self.parents.count(-1) == 1 else "forest"
            parts.append(f"The smallest {what} that fails has parents {self.parents}:")
            labels = [self._label(fault, j) for j in range(len(self.parents))]
            parts.append(_indent(draw(self.parents, labels, getattr(sys.stdout, "encoding", None))))
        if fault.yours is not None and fault.expected is not None:
            other = "true" if fault.kind == "gradient" else "reference"
            parts.append(_indent(_values(fault.yours, fault.expected, other)))
        if fault.equation:
            parts += ["The equation concerned:", _indent(fault.equation)]
        if fault.place:
            lead = "Work back from" if fault.kind in ("gradient", "forward") else "At"
            parts += [f"{lead} {fault.place.file}:{fault.place.line}:", _indent(fault.place.code)]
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
    tee, corner, trunk, blank = BOXES if (encoding or "").lower().startswith("utf") else PLAIN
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
