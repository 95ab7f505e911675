"""Make a forward pass with dropout repeatable, so that every perturbation gets the same mask."""

import inspect
import pickle
import random
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

_lock = threading.RLock()  # threads share the global generators


class Generators:
    """The global generators, and any that the given functions can see."""

    def __init__(self, functions: Iterable[Callable[..., Any]]) -> None:
        seen = {id(value): value for function in functions for value in _visible(function)}.values()
        self.modern = [g.bit_generator for g in seen if isinstance(g, np.random.Generator)]
        self.legacy: list[Any] = [np.random, *(g for g in seen if type(g) is np.random.RandomState)]
        self.python: list[Any] = [random, *(g for g in seen if type(g) is random.Random)]

    def seed(self, seed: int) -> None:
        """Give each generator a state that depends only on `seed`."""
        for n, bits in enumerate(self.modern):
            bits.state = type(bits)([seed, n]).state
        for n, generator in enumerate(self.legacy + self.python):
            generator.seed((seed + n) % 2**32)

    def states(self) -> bytes:
        """Changes whenever one of the generators is drawn from."""
        legacy, python = [g.get_state() for g in self.legacy], [g.getstate() for g in self.python]
        return pickle.dumps([[bits.state for bits in self.modern], legacy, python])

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Seed the generators for a while, during which other threads that would do so wait."""
        with _lock, self.restored():
            self.seed(seed)
            yield

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Leave every generator as it was found."""
        restore = [(partial(setattr, g, "state"), g.state) for g in self.modern]
        restore += [(g.set_state, g.get_state()) for g in self.legacy]
        restore += [(g.setstate, g.getstate()) for g in self.python]
        try:
            yield
        finally:
            for put_back, state in restore:
                put_back(state)


def _visible(function: Any) -> Iterator[Any]:
    yield from getattr(getattr(function, "__self__", None), "__dict__", {}).values()
    function = inspect.unwrap(getattr(function, "__func__", function))
    if inspect.isfunction(function):
        yield from function.__globals__.values()
        yield from function.__defaults__ or ()
        yield from (cell.cell_contents for cell in function.__closure__ or ())
