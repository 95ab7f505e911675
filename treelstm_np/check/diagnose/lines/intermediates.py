"""Set the values of a backward pass beside the true gradients of the forward pass's values.

1. Perturb each intermediate value of the forward pass, which gives its true gradient.
2. For each statement of the backward pass, solve for the result that it would need to make every
   output right. If there is one, the statement is a suspect: it alone could explain the fault.
3. Blame the first suspect whose needed result is a true gradient, or whose own result is none.

Values are matched by their numbers, so names, loops, helpers and classes make no difference.
"""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.diagnose.lines.tape import READS, Event, Site, Tape, finite
from treelstm_np.check.diagnose.report import Fault, Place, Tick

STEP = 1e-5
TOLERANCE = 1e-6  # relative
NOISE = 1e-9  # of a central difference, relative to the largest gradient


class Suspect(NamedTuple):
    """An expression whose result alone could explain the fault."""

    place: Place
    changes: dict[int, Array]  # what to add to each of its events to make the outputs right
    needs_known: bool  # the result that it needs is a true gradient or a forward value
    gives_unknown: bool  # the result that it gives is neither

    @property
    def first(self) -> int:
        return min(self.changes)

    @property
    def is_plausible(self) -> bool:
        return self.needs_known or self.gives_unknown

    @property
    def is_clear(self) -> bool:
        return self.needs_known and self.gives_unknown


def true_gradients(tape: Tape, loss: Callable[[], Array], events: list[Event]) -> list[Array]:
    """The gradient of the loss for the value of each event, by central differences."""

    def slope(n: int, direction: Array) -> float:
        try:
            ahead, behind = (tape.play(loss, {n: t * direction}) for t in (STEP, -STEP))
        except Fault:  # the value was used as a size or an index, or was asserted
            return 0
        return float(np.sum(ahead - behind)) / (2 * STEP)

    gradients = [np.zeros(event.value.shape) for event in events]
    for n, event in reversed(list(enumerate(events))):
        if not (gradients[n].any() or event.site.is_parameter) and slope(
            n, np.cos(finite(event.value))
        ):
            gradients[n].flat[:] = [slope(n, e) for e in _directions(event.value)]
        if _is_sum(event):  # a sum hands its gradient to its terms, which saves perturbing them
            for m in event.operands:
                if events[m].value.shape == event.value.shape:
                    gradients[m] = gradients[n]
    return [np.nan_to_num(gradient) for gradient in gradients]


class Known:
    """A set of right numbers. Entries match one by one, so an array may be stacked or sliced."""

    def __init__(self, arrays: Iterable[Array], noise: float) -> None:
        self.arrays = list({array.tobytes(): array for array in arrays}.values())
        numbers = np.concatenate([[-np.inf, 0, np.inf], *map(np.ravel, self.arrays)])
        self.numbers, self.noise = np.unique(numbers[~np.isnan(numbers)]), noise

    def __contains__(self, array: Array) -> bool:
        if not np.isfinite(array).all():
            return False
        above = np.searchsorted(self.numbers, array)
        gap = np.minimum(self.numbers[above] - array, array - self.numbers[above - 1])
        return bool((gap <= TOLERANCE * np.abs(array) + self.noise).all())

    def explains(self, events: list[Event], n: int) -> bool:
        """Whether event n is known, only reads a variable, or is a sum of such terms."""
        event = events[n]
        if isinstance(event.site.node, READS) or event.value in self:
            return True
        return _is_sum(event) and all(self.explains(events, m) for m in event.operands)


def known_values(forward: list[Event], gradients: list[Array], outputs: Weights) -> Known:
    """All that a right backward pass may compute: forward values, gradients and local slopes."""
    slopes = []  # such as s * (1 - s) for a sigmoid, whether it is one call or written out
    for event, gradient in zip(forward, gradients, strict=True):
        inner = list(event.operands) if isinstance(event.site.node, ast.Call | ast.BinOp) else []
        for m in inner:
            inner += forward[m].operands if event.is_result else []
            slopes += [gradients[m] / gradient] if gradients[m].shape == gradient.shape else []
    # A value that is read in several places gets the sum of their gradients.
    reads: dict[bytes, list[Array]] = {}
    for event, gradient in zip(forward, gradients, strict=True):
        if isinstance(event.site.node, READS) and gradient.any():
            reads.setdefault(event.value.tobytes(), []).append(gradient.ravel())
    sums = [np.cumsum(g[n : n + 4], axis=0) for g in reads.values() for n in range(len(g) - 1)]
    largest = max(1, *(np.abs(output).max(initial=0) for output in outputs.values()))
    values = [event.value for event, g in zip(forward, gradients, strict=True) if g.any()]
    return Known([*values, *gradients, *sums, *slopes, *outputs.values()], NOISE * largest)


def suspects(
    tape: Tape, error: Callable[[], Array], events: list[Event], among: Sequence[int], known: Known
) -> list[Suspect]:
    """Each site with events in `among` that can bring `error()` to zero, likeliest first."""
    by_site: dict[ast.AST, dict[int, Array]] = {}
    for n in among:
        site, value, _, is_result = events[n]
        if value.size and (is_result or site.is_store or site.is_parameter):
            by_site.setdefault(site.node, {})[n] = finite(value)
    found: list[tuple[tuple[int, ...], Suspect]] = []
    for node, values in by_site.items():
        if any(events[s.first].site.statement is node and s.is_plausible for _, s in found):
            continue  # the value that it stores can explain the fault, so its index is not in doubt
        with suppress(Fault, np.linalg.LinAlgError):
            if changes := _solve(tape, error, values):
                changes = _to_known(tape, error, values, known) or changes
                mended = tape.record(error, changes)[0]
                if len(mended) == len(events):
                    found.append(_assess(events, mended, changes, len(values), known))
    ranked = [suspect for _, suspect in sorted(found, key=lambda pair: pair[0])]
    for suspect in ranked[1:] if ranked and not ranked[0].gives_unknown else ():
        if _misuses(suspect, events[suspect.first], events[ranked[0].first].value, known):
            return [suspect, *(other for other in ranked if other is not suspect)]
    return ranked


def _misuses(suspect: Suspect, event: Event, earlier: Array, known: Known) -> bool:
    """Whether the fault is in how this line passes on an earlier result, which may be right."""
    match event.site.statement:
        case ast.Assign([ast.Name()], value) | ast.AugAssign(value=value) if suspect.needs_known:
            # After a right `di = dc * g`, a bare `da_i = di` is where the missing factor belongs.
            is_copy = same(event.value, earlier)
            # If that result is a true gradient, and has the numbers needed, these are misplaced.
            is_true = any(same(earlier, array) for array in known.arrays)
            needed = event.value + suspect.changes[suspect.first]
            is_misplaced = is_true and needed in Known([earlier], known.noise)
            return value is event.site.node and (is_copy or is_misplaced)
    return False


def _assess(
    events: list[Event], mended: list[Event], changes: dict[int, Array], runs: int, known: Known
) -> tuple[tuple[int, ...], Suspect]:
    """A key that sorts the likeliest suspect first, and the suspect, which ran `runs` times.

    `mended` were recorded with the changes, so each of its runs had the right inputs.
    """

    def is_known(given: Array, needed: Array) -> bool:
        # The forward pass may hold only -a, as in exp(-a), where the backward pass has da.
        return needed in known or (-needed in known and not same(-needed, given))

    first = events[min(changes)]
    values = [(mended[n].value - change, mended[n].value) for n, change in changes.items()]
    for n, (given, _) in zip(changes, values, strict=True):
        mended[n] = mended[n]._replace(value=given)
    needs_known = all(is_known(given, needed) for given, needed in values)
    if isinstance(first.site.statement, ast.AugAssign) and len({v.shape for v, _ in values}) == 1:
        # Of the terms that a loop adds to one sum, only the total is settled.
        needs_known |= np.sum([needed for _, needed in values], axis=0) in known
    needs_known &= any(np.abs(needed).max() > 100 * known.noise for _, needed in values)
    unknown = [n for n in changes if not known.explains(mended, n)]
    if first.site.is_store:  # did it put right numbers in a wrong place?
        own = (e for e in events if e.is_result and e.site.statement is first.site.node)
        stored = Known((np.abs(event.value) for event in own), known.noise)
        unknown = []
        for n, change in changes.items():
            is_wrong = np.abs(change) > 100 * known.noise
            numbers = np.abs([change, mended[n].value * needs_known])[:, is_wrong]
            unknown += [n] * any(number in stored for number in numbers[numbers > known.noise])
    elif not np.isfinite(first.value).all():
        unknown = list(changes)
    suspect = Suspect(first.site.place, changes, needs_known, bool(unknown))
    looks_right = not suspect.is_plausible and all(given in known for given, _ in values)
    # A helper that is mostly right was given wrong arguments.
    is_mostly_right = isinstance(first.site.statement, ast.Return) and 2 * len(changes) <= runs
    # A line that computes nothing absorbs the errors of others. So it comes after them, unless
    # it could have fetched the right numbers, or stored them in the wrong place.
    fetchable = values[0][1] in Known((e.value for e in events[: min(changes)]), known.noise)
    rearranges = isinstance(first.site.node, ast.Call | ast.Subscript) and not fetchable
    is_idle = (
        not unknown if first.site.is_store else rearranges and only_moves(events, min(changes))
    )
    lateness = 2 if is_mostly_right or only_hands_on(first) else is_idle
    start = min(changes if needs_known else unknown or changes)
    return (not suspect.is_plausible, looks_right, lateness, start), suspect


def only_hands_on(event: Event) -> bool:
    """Whether it starts a sum at zero, or passes a variable on."""
    node, statement = event.site.node, event.site.statement
    if isinstance(node, ast.Name):
        return isinstance(statement, ast.Return) or getattr(statement, "value", None) is not node
    return event.site.is_parameter or (isinstance(node, ast.Call) and not event.value.any())


def only_moves(events: list[Event], n: int) -> bool:
    """Whether event n adds nothing up, and holds only numbers that were computed before."""
    site, value, _, _ = events[n]
    if isinstance(site.statement, ast.AugAssign) or isinstance(site.node, ast.BinOp):
        return False
    earlier = Known((event.value for event in events[:n]), 0)
    return only_hands_on(events[n]) or isinstance(site.node, READS) or value in earlier


def _to_known(
    tape: Tape, error: Callable[[], Array], values: dict[int, Array], known: Known
) -> dict[int, Array]:
    """The change to a lone event that makes it a known array, if that removes the error.

    Many results may serve, as when two rows are added later, and `_solve` finds just any of them.
    """
    (n, value), *others = values.items()
    changes = (
        {n: a.reshape(value.shape) - value}
        for a in known.arrays
        if a.size == value.size and not others
    )
    return next((c for c in changes if np.abs(tape.play(error, c)).max() < TOLERANCE), {})


def _solve(tape: Tape, error: Callable[[], Array], values: dict[int, Array]) -> dict[int, Array]:
    """The changes to these events that bring the error to zero, by Gauss-Newton, or else {}.

    A backward pass is linear in its gradients, so one step is usually enough.
    """
    changes = {n: np.zeros(value.shape) for n, value in values.items()}
    residual = tape.play(error, changes)
    if not np.isfinite(residual).all():
        return {}
    if np.abs(residual).max() < TOLERANCE:  # a copy of the value was all that it took
        return changes
    probe = {n: 0.01 * np.cos(1 + 7 * value) for n, value in values.items()}
    if ((tape.play(error, probe) == residual) & (np.abs(residual) > TOLERANCE)).any():
        return {}  # some wrong output does not depend on these events
    ends = np.cumsum([value.size for value in values.values()])
    for _ in range(8):
        columns = [
            (tape.play(error, changes | {n: changes[n] + STEP * e}) - residual) / STEP
            for n, value in values.items()
            for e in _directions(value)
        ]
        jacobian = np.array(columns).T
        if not np.isfinite(jacobian).all():
            break
        step = np.linalg.lstsq(jacobian, -residual, rcond=1e-8)[0]
        predicted = residual + jacobian @ step
        if np.linalg.norm(predicted) > 0.7 * np.linalg.norm(residual):
            break
        for n, part in zip(values, np.split(step, ends[:-1]), strict=True):
            changes[n] = changes[n] + part.reshape(values[n].shape)
        residual = tape.play(error, changes)
        if np.abs(residual).max() < TOLERANCE / 20:
            largest = max(np.abs(change).max() for change in changes.values())
            return {n: c for n, c in changes.items() if np.abs(c).max() >= 1e-5 * largest}
        if np.abs(residual - predicted).max() < TOLERANCE / 100:  # linear, so this is the best fit
            break
    return {}


def compared(yours: list[Event], right: list[Event]) -> Iterator[tuple[int, Event, Array]]:
    """Pair each statement's results in a run with those in a run whose outputs are right."""

    def key(event: Event) -> tuple[str, int]:
        return event.site.file, event.site.node.lineno

    waiting: dict[tuple[str, int], list[Array]] = {}
    for event in reversed(right):
        if event.is_result:
            waiting.setdefault(key(event), []).append(event.value)
    for n, event in enumerate(yours):
        if event.is_result and waiting.get(key(event)):
            yield n, event, waiting[key(event)].pop()


def same(a: Array, b: Array, noise: float = 0) -> bool:
    """Whether two arrays hold the same numbers in the same order."""
    limit = 10 * TOLERANCE * np.abs(b).max(initial=0) + noise
    return a.size == b.size and bool(np.abs(a.ravel() - b.ravel()).max(initial=0) <= limit)


def owners(value: Array, events: list[Event], gradients: list[Array]) -> list[Event]:
    """The forward events whose true gradient is `value`."""
    pairs = ((e, g) for e, g in zip(events, gradients, strict=True) if not e.site.is_store)
    return [event for event, g in pairs if g.size == value.size and g.any() and same(value, g)]


def name_of(owners: list[Event], events: list[Event], file: str) -> str | None:
    """A short name for a forward value, given all the events that share its gradient.

    It ends with the value's line, and with its file if that is not `file`.
    """
    if not owners:
        return None

    def where(site: Site) -> str:
        return ("line " if site.file == file else f"{Path(site.file).name}:") + str(site.place.line)

    for event in reversed(owners):
        match event.site.statement:
            case ast.Assign([target, *_], value) if value is event.site.node:
                return f"{ast.unparse(target)}, {where(event.site)}"
    owner = [e for e in owners if e.site.statement is owners[0].site.statement][-1]
    text = ast.unparse(owner.site.node)
    computed = None if isinstance(owner.site.node, READS) else owner.site.node
    for event in events:
        if isinstance(call := event.site.node, ast.Call) and call.args == [computed]:
            text = f"input of {ast.unparse(call.func)}"
    return f"{text if len(text) < 22 else text[:18] + '...'}, {where(owner.site)}"


def ticks(
    pairs: list[tuple[int, Event, Array]],
    stores: Collection[ast.AST],
    forward: list[Event],
    gradients: list[Array],
    outputs: Weights,
    blamed: Place | None,
) -> list[Tick]:
    """A row for each line that computes a gradient, in the order in which they run.

    A line that runs many times is judged in the round that has the first wrong result.
    """
    wrong = {n for n, event, right in pairs if not same(event.value, right, NOISE)}
    first = min(wrong, default=0)
    order = list(dict.fromkeys(event.site.place for _, event, _ in pairs))
    later = order[order.index(blamed) :] if blamed in order else []

    def distance(n: int, place: Place) -> tuple[bool, int]:
        return (n >= first) != (place in later), abs(n - first)

    lines: dict[Place, dict[int, tuple[int, Event, Array]]] = {}
    for n, event, right in sorted(pairs, key=lambda pair: distance(pair[0], pair[1].site.place)):
        is_gradient = right.any() and not (n < len(forward) and gradients[n].any())
        if n in wrong or is_gradient or event.site.place == blamed:
            results = lines.setdefault(event.site.place, {})
            results.setdefault(event.site.node.col_offset, (n, event, right))
    table = []
    for place in sorted(lines, key=order.index):
        n, event, right = min(lines[place].values(), key=lambda r: (r[0] not in wrong, -r[0]))
        name = name_of(owners(right, forward, gradients), forward, place.file)
        name = name or next((key for key, true in outputs.items() if same(right, true)), None)
        computes = isinstance(event.site.statement, ast.AugAssign) or event.site.statement in stores
        computes |= not isinstance(event.site.node, READS) and (n >= len(forward) or bool(name))
        if computes or place == blamed:
            table.append(Tick(*place, name, n not in wrong and place != blamed))
    return table


def _is_sum(event: Event) -> bool:
    return isinstance(event.site.node, ast.BinOp) and isinstance(event.site.node.op, ast.Add)


def _directions(value: Array) -> Iterator[Array]:
    return (np.eye(1, value.size, m).reshape(value.shape) for m in range(value.size))
