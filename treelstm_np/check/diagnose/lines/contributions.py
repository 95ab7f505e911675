"""Find a missing contribution: a fault in which no line is wrong, and a term was never written.

A value that the forward pass uses in several places gets a contribution from each. If a gradient
is short by exactly those of some uses, they are the missing ones.
"""

import ast
from itertools import combinations

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.diagnose.findings import ARGUMENT
from treelstm_np.check.diagnose.lines.intermediates import (
    NOISE,
    Suspect,
    only_hands_on,
    only_moves,
    same,
)
from treelstm_np.check.diagnose.lines.tape import READS, Event, Site, Tape
from treelstm_np.check.diagnose.report import Missing, Place, Tick

MAX_USES = 10  # of one value. Every subset of them is tried.
Uses = dict[Site, Array]  # the contribution of each use of one value


def find(
    tape: Tape, suspects: list[Suspect], events: list[Event], gradients: list[Array]
) -> tuple[Suspect, Missing] | None:
    """What is missing, and the suspect at whose line it belongs.

    `gradients` are the true ones of the forward pass, whose events come first in `events`.
    """
    forward = [(event, g) for event, g in zip(events, gradients, strict=False) if g.any()]
    values = _uses(events, gradients)
    short: dict[int, Suspect] = {}
    first = None
    for suspect in sorted(suspects, key=lambda suspect: suspect.first):
        n = suspect.first
        match = _match(suspect, events[n], values)
        is_right = only_hands_on(events[n]) or any(same(events[n].value, g) for _, g in forward)
        if not (match or first or is_right) and suspect.needs_known:
            return None  # an earlier line, such as a helper's slope, is the one that is wrong
        # A gradient that is short makes later ones short too, so keep to the value of the first.
        if match and match[0] is (first := first or match)[0]:
            short[n] = suspect
    if first is None:
        return None
    uses, lacking = first

    # The term belongs in the sum itself, once the backward pass has the gradient that it needs.
    sums = [n for n in short if not only_moves(events, n)]
    if not sums:  # a copy of the gradient, or else its zeros, or else the parameter that brings it
        sums = [min(short, key=lambda n: (events[n].site.is_parameter, not events[n].value.any()))]
    name = _target(events[sums[-1]])
    outer = [tape.sites[number].node for use in lacking for number in use.outer]
    needs = [gradient for event, gradient in forward if event.site.node in outer]
    ready = (n for n, e in enumerate(events) if any(same(e.value, g) for g in needs))
    due = next(ready, len(events)) if needs else 0
    n = next((n for n in sums if n > due and _target(events[n]) == name), sums[-1])

    rows = []
    for use in uses:
        file, line, code = use.place
        if use.outer and sum(other.place == use.place for other in uses) > 1:
            code = ast.unparse(tape.sites[use.outer[-1]].node)
        rows.append(Tick(file, line, code, None, use not in lacking))
    return short[n], Missing(name, ast.unparse(lacking[0].node), rows)


def absent(
    events: list[Event], gradients: list[Array], claimed: Weights, expected: Weights
) -> tuple[Place, Missing] | None:
    """If the only fault is that some gradients are left out: the first, and where it belongs."""
    wrong = [name for name, true in expected.items() if not same(claimed[name], true, NOISE)]
    if not wrong or any(claimed[name].any() for name in wrong):
        return None
    true = expected[wrong[0]]
    uses = (u for u in _uses(events, gradients) if same(np.sum([*u.values()], axis=0), true))
    # It belongs at the last line among those that give most of the other weights' gradients.
    others = [g for name, g in claimed.items() if g.any() and not name.startswith(ARGUMENT)]
    beside = [e.site.place for e in events for g in others if e.is_result and same(e.value, g)]
    if not (beside and (found := next(uses, None))):
        return None
    rows = [Tick(*place, None, False) for place in dict.fromkeys(use.place for use in found)]
    name = wrong[0].removeprefix(ARGUMENT)
    return max(reversed(beside), key=beside.count), Missing(f"d{name}", name, rows)


def _uses(events: list[Event], gradients: list[Array]) -> list[Uses]:
    """The uses of each value that the forward pass reads."""
    values: dict[tuple[ast.AST, str, bytes], Uses] = {}
    for (site, value, _, _), gradient in zip(events, gradients, strict=False):
        if isinstance(site.node, READS) and gradient.any():
            uses = values.setdefault((site.function, ast.unparse(site.node), value.tobytes()), {})
            uses[site] = uses.get(site, 0) + gradient
    return list(values.values())


def _match(suspect: Suspect, first: Event, values: list[Uses]) -> tuple[Uses, list[Site]] | None:
    """The uses of a value, and those whose contributions add up to the suspect's change."""
    changes = [c for c in suspect.changes.values() if c.shape == first.value.shape]
    matches = [
        (uses, list(lacking))
        # A line in a loop may add to one sum, or to one row after another.
        for gap in (changes[0], np.sum(changes, axis=0), np.array(changes))
        for uses in values
        if len(uses) <= MAX_USES and next(iter(uses.values())).size == gap.size and gap.any()
        for count in range(1, len(uses) + 1)
        for lacking in combinations(uses, count)
        if same(np.sum([uses[site] for site in lacking], axis=0), gap, NOISE)
    ]
    # The terms of a sum have equal gradients. The one with other uses is the one that was reused.
    return max(matches, key=lambda match: len(match[0]) - len(match[1]), default=None)


def _target(event: Event) -> str | None:
    """The variable that a result goes to."""
    if isinstance(event.site.node, ast.arg):
        return event.site.node.arg
    match event.site.statement:
        case (
            ast.Assign([target], value)
            | ast.AugAssign(target, _, value)
            | ast.Expr(ast.Call(ast.Attribute(target, "append"), [value]))
        ):
            if value is event.site.node or event.site.is_store:
                return ast.unparse(target)
    return None
