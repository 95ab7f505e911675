"""The rules that hold for every answer, whatever its exercise.

An answer leaves its arguments unchanged, returns finite numbers, is the learner's own work, and is
right on edge values as well as on ordinary ones.
"""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from itertools import product
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

import treelstm_np
from treelstm_np import Forest
from treelstm_np.arrays import Array

TUTORIALS = Path(__file__).resolve().parent.parent
PACKAGE = Path(treelstm_np.__file__).resolve().parent
Function = Callable[..., Any]
Edges = dict[str, Callable[[Array], Array]]

# Each kind of edge value, and how to make it from numbers that are drawn from a normal.
EDGES: Edges = {
    "the inputs are all 0": np.zeros_like,
    "many inputs are equal": lambda z: 0.5 * np.sign(z),
    "the inputs are tiny, near 1e-9": lambda z: 1e-9 * z,
    "the inputs are huge, in the thousands": lambda z: 1e3 * (z + np.sign(z)),
}
GRADIENT_EDGES: Edges = {
    "the upstream gradient is 0": np.zeros_like,
    "the upstream gradient is huge, in the millions": lambda z: 1e6 * z,
}


class NotFinite(AssertionError):
    """An answer returned NaN or infinity."""


class Draw:
    """Seeded numbers for one run of a check.

    Args:
        edge: A key of `EDGES` or `GRADIENT_EDGES`, or None for ordinary numbers.
        sign: 1, or -1 to flip the sign of every number.
    """

    def __init__(self, edge: str | None, sign: int) -> None:
        self.edge, self.sign, self.rng = edge, sign, np.random.default_rng(3)

    def __call__(self, *shape: int) -> Array:
        """An input of the forward pass."""
        return self._numbers(EDGES, shape)

    def gradient(self, *shape: int) -> Array:
        """An upstream gradient."""
        return self._numbers(GRADIENT_EDGES, shape)

    def _numbers(self, edges: Edges, shape: tuple[int, ...]) -> Array:
        z = self.sign * self.rng.normal(size=shape)
        return edges[self.edge](z) if self.edge in edges else z


def draws() -> list[Draw]:
    """Ordinary numbers first, and then each kind of edge value. Inputs come with both signs."""
    inputs = [Draw(edge, sign) for edge, sign in product((None, *EDGES), (1, -1))]
    return inputs + [Draw(edge, 1) for edge in GRADIENT_EDGES]


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each array, number or string inside a value, with the expression that reaches it."""
    if isinstance(value, dict):
        parts = {f'{name}["{key}"]': part for key, part in value.items()}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        parts = {f"{name}.{key}": part for key, part in value._asdict().items()}
    elif isinstance(value, list | tuple):
        parts = {f"{name}[{n}]": part for n, part in enumerate(value)}
    elif isinstance(value, Forest):  # its arrays are read-only, but these lists are not
        parts = {f"{name}.children": str(value.children)}
    elif is_dataclass(value) and hasattr(value, "__dict__"):
        parts = {f"{name}.{key}": part for key, part in vars(value).items()}
    else:
        if isinstance(value, np.ndarray | np.generic | int | float | complex | str):
            yield name, value
        return
    for path, part in parts.items():
        yield from leaves(path, part)


def keeps_arguments(answer: Function) -> Function:
    """Wrap an answer, so that a call fails if it changes an argument by so much as one bit."""

    @wraps(answer, updated=())
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        def contents() -> dict[str, Any]:
            named = inspect.signature(answer).bind(*arguments, **keywords).arguments
            return dict(leaf for name in named for leaf in leaves(name, named[name]))

        before = copy.deepcopy(contents())
        result = answer(*arguments, **keywords)
        after = contents()
        for name in before | after:
            old, new = np.asarray(before.get(name)), np.asarray(after.get(name))
            if old.shape == new.shape and old.tobytes() == new.tobytes():
                continue
            advice = "Work on a copy, or write a = a + b in place of a += b."
            if old.shape == new.shape and old.dtype == new.dtype == float and np.allclose(old, new):
                advice = "The change is tiny. Rounding makes x + step - step differ from x, so "
                advice += "work on a copy, or save the old value and put that back."
            raise AssertionError(
                f"Your function changed {name}, which its caller still needs.\n{advice}"
            )
        return result

    return guarded


def stays_finite(answer: Function) -> Function:
    """Wrap an answer, so that a call fails if any number that it returns is NaN or infinite."""

    @wraps(answer, updated=())
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        result = answer(*arguments, **keywords)
        for name, value in leaves("result", result):
            if np.asarray(value).dtype.kind in "fc" and not np.isfinite(value).all():
                kind = "NaN" if np.isnan(value).any() else "infinity"
                raise NotFinite(
                    f"Your {answer.__name__} returned {kind}, in {name}.\n"
                    "Look for a division by 0, the log of 0, or the exp of a large number."
                )
        return result

    return guarded


def own_work(answer: Function, folder: Path) -> Function:
    """Wrap an answer, so that its first call fails if it runs a ready-made version of the maths."""
    ready_made = [PACKAGE / name for name in ("cells", "layers", "networks", "training", "check")]
    ready_made += [TUTORIALS / "solutions", TUTORIALS / "tiny_treelstm.py"]
    allowed = [folder, PACKAGE / "layers/activations.py", PACKAGE / "cells/interface.py"]
    called: dict[tuple[str, str], None] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            called[frame.f_code.co_filename, frame.f_code.co_name] = None

    @wraps(answer, updated=())
    def watched(*arguments: Any) -> Any:
        if called:
            return answer(*arguments)
        before = sys.getprofile()
        sys.setprofile(record)
        try:
            result = answer(*arguments)
        finally:
            sys.setprofile(before)
        for file, function in called:
            inside = Path(file).resolve().is_relative_to
            if any(map(inside, ready_made)) and not any(map(inside, allowed)):
                raise AssertionError(
                    f"That calls {function} in {Path(file).name}, which is not your work. "
                    "Write it yourself, or import your own earlier answer."
                )
        return result

    return watched
