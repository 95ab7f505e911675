"""Decide whether a claimed gradient is the true one, or that it is too small to measure.

Central differences at two step sizes give a slope, say how far it can be trusted, and reveal a
kink. Where a complex step agrees with them, its far more exact value takes their place.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple
from warnings import catch_warnings

import numpy as np
from numpy.exceptions import ComplexWarning

from treelstm_np.arrays import Array, Indices
from treelstm_np.check.numerical import complex_step

# From named arrays to the loss, or to an array of terms whose sum is the loss.
Loss = Callable[[Any], Any]
Keys = tuple[Any, ...]  # the way to one array in nested dicts and lists
COMPLEX, CENTRAL = "complex step", "central differences"
SAMPLE = 16  # entries of a large array that are perturbed one at a time
MAX_GROUPS = 200  # groups of its other entries, each of which is perturbed as one


class Precision(NamedTuple):
    """How finely the code under test computes, and so how small an error can be found."""

    name: str
    rounding: float  # relative error of one evaluation
    step: float
    tolerance: float  # relative to the gradient's largest entry
    kink: float  # a slope that changes by more than this within the step marks a kink


DOUBLE = Precision("float64", rounding=1e-15, step=1e-5, tolerance=1e-6, kink=1e-5)
SINGLE = Precision("float32", rounding=2e-7, step=4e-3, tolerance=1e-3, kink=3e-3)


class Slope(NamedTuple):
    """A numerical derivative. On a kink there is none, and the uncertainty is infinite."""

    value: float
    uncertainty: float
    method: str


@dataclass
class Comparison:
    """The verdict on one gradient. The arrays all have its shape.

    Attributes:
        claimed: The gradient that was given.
        numerical: The true gradient. Entries that were not perturbed singly hold the claim.
        wrong: Which entries are wrong.
        tested: Which entries are large enough, and far enough from a kink, for an error to show.
        gap: The largest absolute error.
        methods: "complex step", "central differences" or both.
        kinks: How many entries lie on a kink.
    """

    claimed: Array
    numerical: Array
    wrong: Array
    tested: Array
    gap: float
    methods: set[str]
    kinks: int = 0

    @property
    def passed(self) -> bool:
        """Whether no entry is wrong."""
        return not self.wrong.any()

    @property
    def size(self) -> float:
        """The largest magnitude in the true gradient."""
        return float(np.abs(self.numerical).max(initial=0))

    @property
    def error(self) -> float:
        """The largest gap, relative to the largest entry of the true gradient."""
        return self.gap / (self.size or 1)


def compare(
    loss: Loss,
    values: Mapping[str, Any],
    claimed: Mapping[str, Any],
    precision: Precision = DOUBLE,
    rng: np.random.Generator | None = None,
    max_entries: int = 200,
) -> dict[str, Comparison]:
    """Compare claimed gradients with numerical ones.

    Args:
        loss: Takes a dict like `values`. Returns the loss, or an array of terms that add up to it.
        values: Arrays by name. They may be nested in further dicts and lists.
        claimed: Gradients for some of them, nested alike. The gradient for "W" is "W" or "dW".
        precision: How finely `loss` computes.
        rng: If given, each array is first perturbed along one random direction, and entry by
            entry only if that shows an error. This is much faster.
        max_entries: A larger array, such as an embedding matrix, is sampled. A few of the entries
            in use are perturbed singly. All the others are perturbed in groups, along random
            directions, and a group that fails is halved until one wrong entry is left.

    Returns:
        A verdict for each claimed gradient, under its value's name, such as "W" or "head.W".

    Raises:
        ValueError: A gradient has no value of its name, or has another shape than its value.

    Example:
        >>> values = {"layer": {"w": np.array([0.5, -1.0])}}
        >>> claimed = {"layer": {"dw": np.array([1.0, -2.0])}}
        >>> compare(lambda v: np.sum(v["layer"]["w"] ** 2), values, claimed)["layer.w"].passed
        True
    """
    claims = paired(values, claimed)
    arrays = {
        keys: np.asarray(value, np.float64)
        for keys, value in leaves(values)
        if keys in claims or is_float(value)
    }
    with np.errstate(all="ignore"), catch_warnings(action="ignore", category=ComplexWarning):
        center = np.array(loss(replaced(values, {k: a.copy() for k, a in arrays.items()})))

        def change(keys: Keys, entries: Indices, direction: Array, t: Any) -> Any:
            # All turn complex together, so that any of them may set the type of a result.
            moved = {other: array.astype(np.result_type(t)) for other, array in arrays.items()}
            moved[keys].flat[entries] += t * direction
            # Subtracting term by term loses fewer digits.
            return np.sum(loss(replaced(values, moved)) - center)

        scale = max(1, float(np.linalg.norm(center)))
        results = {}
        for keys, given in claims.items():
            name, claim = dotted(keys), np.asarray(given, np.float64)
            if claim.shape != arrays[keys].shape:
                raise ValueError(f"d{name} has shape {claim.shape}, not {arrays[keys].shape}")
            noise = precision.rounding * max(scale, np.abs(arrays[keys]).max(initial=0))
            probe = _Probe(partial(change, keys), claim, precision, noise, rng)
            results[name] = probe.compare(max_entries, together_first=rng is not None)
    return results


def leaves(nested: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Each value in nested dicts and lists, with the keys that lead to it."""
    if not _is_nested(nested):
        yield keys, nested
        return
    for key, inner in _items(nested):
        yield from leaves(inner, (*keys, key))


def replaced(nested: Any, arrays: Mapping[Keys, Array], keys: Keys = ()) -> Any:
    """A copy of nested dicts and lists, with `arrays` in the place of the values at their keys."""
    if not _is_nested(nested):
        return arrays.get(keys, nested)
    items = {key: replaced(inner, arrays, (*keys, key)) for key, inner in _items(nested)}
    if isinstance(nested, Mapping):
        return items
    return getattr(nested, "_make", type(nested))(items.values())  # a named tuple has `_make`


def paired(values: Any, claimed: Any, keys: Keys = ()) -> dict[Keys, Any]:
    """Each claimed gradient under the keys of its value. "dW" is read as "W"; `None` is skipped."""
    if claimed is None:
        return {}
    if not _is_nested(values):
        return {keys: claimed}
    inner = dict(_items(values))
    if not isinstance(claimed, Mapping | list | tuple | np.ndarray):
        raise ValueError(f"the gradient for {dotted(keys)} must be nested as its value is")
    claims: dict[Keys, Any] = {}
    for key, claim in _items(claimed):
        name = key if key in inner else re.sub("^d_?", "", str(key))
        if name not in inner:
            known = ", ".join(map(str, inner))
            raise ValueError(
                f"there is a gradient for {dotted((*keys, key))}, but no such value among {known}"
            )
        claims |= paired(inner[name], claim, (*keys, name))
    return claims


def dotted(keys: Keys) -> str:
    """A name such as "head.W" or "layers.0.b"."""
    return ".".join(map(str, keys))


def is_float(value: Any) -> bool:
    """Whether a value is a float, or an array or plain list of them."""
    if isinstance(value, list):
        return bool(value) and all(map(is_float, value))
    return isinstance(value, float | np.floating | np.ndarray) and np.result_type(value).kind == "f"


def _is_nested(value: Any) -> bool:
    """A list of plain numbers is one array. A list that holds arrays or dicts is nested."""
    if isinstance(value, list | tuple):
        return any(isinstance(item, np.ndarray) or _is_nested(item) for item in value)
    return isinstance(value, Mapping)


def _items(nested: Any) -> Iterable[tuple[Any, Any]]:
    return nested.items() if isinstance(nested, Mapping) else enumerate(nested)


class _Probe:
    """Perturbs some entries of one array. Entries are numbered as in `array.flat`."""

    def __init__(
        self,
        change: Callable[[Indices, Array, Any], Any],
        claim: Array,
        precision: Precision,
        noise: float,
        rng: np.random.Generator | None,
    ) -> None:
        self.change, self.claim, self.precision, self.noise = change, claim, precision, noise
        self.rng = rng or np.random.default_rng(0)
        self.allowed = precision.tolerance * np.abs(claim[np.isfinite(claim)]).max(initial=0)
        wrong = np.array(~np.isfinite(claim))  # z / abs(z) at 0 is not the slope on either side
        numerical = np.where(wrong, 0, claim)  # on a kink, either side's slope is accepted
        self.result = Comparison(claim, numerical, wrong, np.zeros_like(wrong), 0, set())

    def compare(self, max_entries: int, together_first: bool) -> Comparison:
        result, entries = self.result, np.arange(self.claim.size)
        if together_first and entries.size > 1 and self.together(entries) == "right":
            return result
        for n in entries if entries.size <= max_entries else self.sample():
            slope, refuted = self.measure(np.array([n]), np.ones(1))
            result.wrong.flat[n] |= refuted
            if slope.uncertainty == np.inf:
                result.kinks += 1
                continue
            result.numerical.flat[n] = slope.value
            result.tested.flat[n] = abs(slope.value) > 10 * slope.uncertainty
            result.methods.add(slope.method)
        gaps = np.nan_to_num(np.abs(self.claim - result.numerical), nan=np.inf)
        result.gap = float(gaps.max(initial=result.gap))
        return result

    def sample(self) -> list[int]:
        """A few entries, those in use first, and any to which a failing group narrows down."""
        # The unused entries are tried too: a row that the backward pass forgot looks unused.
        groups = [np.flatnonzero(self.claim), np.flatnonzero(self.claim == 0)]
        drawn = [self.rng.choice(g, min(len(g), SAMPLE), replace=False) for g in groups]
        entries: list[int] = np.concatenate(drawn)[:SAMPLE].tolist()
        for _ in range(MAX_GROUPS):
            if not groups:
                break
            if len(group := groups.pop()) <= 1:
                entries += group.tolist()
            elif (verdict := self.together(group)) != "right":
                # One wrong entry is enough, so the other groups are then dropped.
                groups = (groups if verdict == "kink" else []) + np.array_split(group, 2)
        return entries

    def together(self, entries: Indices) -> Literal["right", "wrong", "kink"]:
        """Perturb many entries along one random direction. Any wrong one changes the slope."""
        size = len(entries)
        direction = self.rng.choice([-1, 1], size) * self.rng.uniform(0.5, 1.5, size)
        direction /= np.sqrt(min(size, 1000))  # any smaller, and one wrong entry would not show
        slope, refuted = self.measure(entries, direction)
        if refuted or slope.uncertainty == np.inf:
            return "wrong" if refuted else "kink"
        result, claims = self.result, self.claim.take(entries)
        result.tested.flat[entries] = np.abs(claims) > 10 * slope.uncertainty
        result.gap = max(result.gap, abs(slope.value - float(claims @ direction)))
        result.methods.add(slope.method)
        return "right"

    def measure(self, entries: Indices, direction: Array) -> tuple[Slope, bool]:
        """The slope, and whether it differs from the claim at all three step sizes."""
        g, expected = partial(self.change, entries, direction), self.claim.take(entries) @ direction
        slopes = []
        for step in self.precision.step * np.array([1, 0.23, 3.1]):
            slopes.append(_slope(g, step, self.noise, self.precision.kink))
            value, uncertainty, _ = slopes[-1]
            if uncertainty == np.inf or abs(value - expected) <= uncertainty + self.allowed:
                return slopes[-1], False
        return slopes[0], True


def _slope(g: Callable[[Any], Any], step: float, noise: float, kink: float) -> Slope:
    """The slope at 0 of a function with g(0) = 0."""
    far_left, left, right, far_right = (float(g(t * step)) for t in (-1, -0.5, 0.5, 1))
    wide, narrow = (far_right - far_left) / (2 * step), (right - left) / step
    # On a smooth curve the slopes to either side close up as the step halves. On a kink they don't.
    bend = (4 * (right + left) - (far_right + far_left)) / step
    roughness = abs(wide - narrow) + abs(bend)
    if not roughness <= kink * abs(narrow) + 20 * noise / step:
        return Slope(narrow, np.inf, CENTRAL)
    uncertainty = 4 * (roughness + noise / step)
    with suppress(Exception):  # much right code cannot take complex numbers
        exact = float(complex_step(g, 0.0))
        if abs(exact - narrow) <= uncertainty:
            return Slope(exact, uncertainty, COMPLEX)
    return Slope((4 * narrow - wide) / 3, uncertainty, CENTRAL)  # the step^2 errors cancel


def is_coarse(g: Callable[[float], Array]) -> bool:
    """Whether some step inside g rounds to float32, whatever type its result has.

    Over so short a stretch, the fourth difference of a smooth function is rounding alone.
    """
    samples = np.array([g(1e-5 * n) for n in range(1, 8)], np.float64)
    return bool(np.abs(np.diff(samples, 4, axis=0)).max() > 1e-12 * np.abs(samples).max())
