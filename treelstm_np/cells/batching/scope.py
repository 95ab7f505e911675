"""What a cell's functions can see beyond their arguments.

`np.zeros(H)` and `float(s)` never ask their arguments what to do. So the cell is recorded on copies
of its functions, whose globals hold stand-ins for NumPy. The learner's module is not touched, and
other threads may go on using it.
"""

import builtins
import dis
import inspect
import math
import pickle
import random
import sys
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial, reduce
from itertools import pairwise
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from treelstm_np.cells import source
from treelstm_np.cells.batching.graph import UnbatchableError, constant
from treelstm_np.cells.batching.rules import found_in
from treelstm_np.cells.batching.tracer import BRANCHES, Recording, Tracer

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
GLOBAL_DRAW = "draws from a global generator, and not from an argument `rng=None`"


@cache
def _global_names(code: CodeType) -> frozenset[str]:
    names = {i.argval for i in dis.get_instructions(code) if i.opname.endswith("_GLOBAL")}
    return frozenset(names).union(*map(_global_names, found_in(code.co_consts, CodeType)))


@cache
def _handler(code: CodeType) -> int | None:
    """The line of a function's first `except`. A record cannot hold where an error would lead."""
    for entry, first in pairwise(dis.get_instructions(code)):
        if entry.opname == "PUSH_EXC_INFO" and first.opname != "WITH_EXCEPT_START":
            return getattr(first.positions, "lineno", None) or code.co_firstlineno
    return next(filter(None, map(_handler, found_in(code.co_consts, CodeType))), None)


def _globals(function: FunctionType) -> dict[str, Any]:
    names = sorted(_global_names(function.__code__) & function.__globals__.keys())
    return {name: function.__globals__[name] for name in names}


def _is_open(thing: Any, files: Collection[str]) -> bool:
    """Whether a function, class or module is the learner's or this package's."""
    if isinstance(thing, FunctionType):
        file = thing.__code__.co_filename
    else:
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if getattr(module, "__name__", None) in ("__main__", source.MODULE):
            return True
        file = getattr(module, "__file__", None) or "<frozen>"
    return file.startswith(source.PACKAGE) or source.is_learners(file, files)


def snapshot(functions: Iterable[Any], files: Collection[str]) -> list[Any]:
    """All that the functions can read, such as a global temperature. A record has it built in."""
    state: list[Any] = []
    seen, waiting = {}, list(functions)
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, (int, float, str, np.generic, np.ndarray, *GENERATORS)):
            state.append(pickle.dumps(thing))
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            state.append(id(thing))
            waiting += _parts(thing, files)
    return state


def _parts(thing: Any, files: Collection[str]) -> list[Any]:
    if isinstance(thing, dict):
        return [*thing, *thing.values()]
    if isinstance(thing, list | tuple | set):
        return list(thing)
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, FunctionType | ModuleType | type) and not _is_open(thing, files):
        return []
    if isinstance(thing, FunctionType):
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        defaults = [thing.__defaults__, thing.__kwdefaults__]
        return [*_globals(thing).values(), *closure, *defaults, *vars(thing).values()]
    if type(thing).__module__ == "logging":  # its caches change as it is used
        return []
    attributes = getattr(thing, "__dict__", {}).items()
    kinds = thing.__bases__ if isinstance(thing, type) else [type(thing)]
    named = (part for name, part in attributes if inspect.isfunction(part) or name[:2] != "__")
    return [*kinds, _unwrapped(thing), *named]


def _unwrapped(member: Any) -> Any:
    """The function inside a static method, a class method or a read-only property."""
    if isinstance(member, property) and member.fset is None:
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


class Scope:
    """Makes the copies of a cell's functions, and of all that they use, for one recording."""

    def __init__(self, recording: Recording, files: Collection[str]) -> None:
        self.recording, self.files = recording, files
        self.copies: dict[int, Any] = {}
        self.builtins = vars(builtins) | {
            "float": Conversion(float),
            "int": Conversion(int),
            "isinstance": _is_instance,
            "__import__": lambda *given, **named: self.copy(__import__(*given, **named)),
            "max": partial(_extreme, max, np.maximum),
            "min": partial(_extreme, min, np.minimum),
            "print": _refusal("prints"),
            "breakpoint": _refusal("stops in the debugger"),
        }

    def copy(self, thing: Any) -> Any:
        """What the cell is given in the place of a thing that it names."""
        if id(thing) in self.copies:
            return self.copies[id(thing)]
        if isinstance(thing, (ModuleType, np.ufunc, type(np.r_), type(np.c_), *GENERATORS)):
            return StandIn(self, thing)
        if thing is np.float32 or thing is np.float64:
            return Conversion(thing)
        if isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
            return Tracer(self.recording, np.broadcast_to(thing, thing.shape), constant(thing))
        if type(thing) in (list, tuple):
            return type(thing)(map(self.copy, thing))
        if type(thing) is dict:
            return {key: self.copy(part) for key, part in thing.items()}
        if type(thing) is partial:
            return partial(
                self.copy(thing.func), *self.copy(thing.args), **self.copy(thing.keywords)
            )
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, FunctionType) and _is_open(thing, self.files):
            return self._function(thing)
        if callable(thing) and (library := self._library_function(thing)):
            return library
        if isinstance(thing, MethodType):
            return MethodType(self.copy(thing.__func__), self.copy(thing.__self__))
        if (kind := self._class(type(thing))) is not type(thing) and hasattr(thing, "__dict__"):
            twin = self.copies[id(thing)] = object.__new__(kind)
            vars(twin).update(self.copy(vars(thing)))
            return twin
        return thing

    def _library_function(self, function: Any) -> Any:
        owner, module = getattr(function, "__self__", None), inspect.getmodule(function)
        name = getattr(module, "__name__", "")
        if isinstance(owner, GENERATORS) or name.startswith("numpy.random"):
            return _refusal(GLOBAL_DRAW)
        if module is math:
            return partial(self._math, function)
        if isinstance(owner, np.ufunc) or name.partition(".")[0] in ("numpy", "scipy"):
            return partial(self.recording.call, function) if hasattr(function, "__name__") else None
        return None

    def _math(self, function: Any, *numbers: Any) -> Any:
        if not (found_in(numbers, Tracer) and all(np.ndim(number) == 0 for number in numbers)):
            return function(*numbers)
        if function.__name__ in ("exp", "tanh", "sqrt", "log", "log1p") and len(numbers) == 1:
            function = getattr(np, function.__name__)
        return self.recording.call(function, *map(Conversion(float), numbers))

    def _function(self, function: FunctionType) -> Any:
        code, old = function.__code__, function.__closure__ or ()
        if line := _handler(code):
            return _refusal("catches errors, and so branches on values", (code.co_filename, line))
        names, cells = {"__builtins__": self.builtins}, tuple(CellType() for _ in old)
        twin = self.copies[id(function)] = FunctionType(code, names, None, None, cells)
        names |= self.copy(_globals(function))
        twin.__defaults__ = self.copy(function.__defaults__)
        twin.__kwdefaults__ = self.copy(function.__kwdefaults__)
        vars(twin).update(vars(function))
        for name, cell, given in zip(code.co_freevars, cells, old, strict=True):
            is_for_super = name == "__class__"
            cell.cell_contents = (
                given.cell_contents if is_for_super else self.copy(given.cell_contents)
            )
        return twin

    def _class(self, kind: type) -> Any:
        """A subclass with copies of the methods that the learner wrote."""
        if id(kind) not in self.copies:
            methods = dict(inspect.getmembers_static(kind, self._is_own_method))
            self.copies[id(kind)] = twin = type(kind.__name__, (kind,), {}) if methods else kind
            for name, method in methods.items():
                own = self.copy(_unwrapped(method))
                setattr(twin, name, own if inspect.isfunction(method) else type(method)(own))
        return self.copies[id(kind)]

    def _is_own_method(self, member: Any) -> bool:
        if not inspect.isfunction(function := _unwrapped(member)):
            return False
        file = function.__code__.co_filename  # `dataclass` writes methods in a file "<string>"
        return file in self.files or (source.is_learners(file, ()) and not file.startswith("<"))


class StandIn:
    """A module, ufunc, generator, `np.r_` or `np.c_`. Attributes are copied as they are read."""

    def __init__(self, scope: Scope, thing: Any) -> None:
        self._scope, self._thing = scope, thing

    def __getattr__(self, name: str) -> Any:
        return self._scope.copy(getattr(self._thing, name))

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._scope.recording.call(self._thing, *arguments, **named)

    def __getitem__(self, parts: Any) -> Any:
        if not found_in(parts, Tracer):
            return self._scope.recording.call(np.array, self._thing[parts])
        parts = [np.atleast_1d(part) for part in (parts if type(parts) is tuple else [parts])]
        return np.concatenate(parts) if self._thing is np.r_ else np.column_stack(parts)


class Conversion:
    """A type of number, under which a tracer stays a tracer. NumPy takes it as a dtype too."""

    def __init__(self, kind: type) -> None:
        self.kind, self.dtype = kind, np.dtype(kind)

    def __call__(self, number: Any = 0) -> Any:
        if not isinstance(number, Tracer):
            return self.kind(number)
        return (number.item() if self.kind in (int, float) else number).astype(self.dtype)

    def __instancecheck__(self, thing: Any) -> bool:
        if isinstance(thing, Tracer) and not thing.ndim:
            raise UnbatchableError(BRANCHES)
        return isinstance(thing, self.kind)


def _is_instance(thing: Any, kind: Any) -> bool:
    """Python's `isinstance`, for which a tracer of an array is an array."""
    return isinstance(thing.example if isinstance(thing, Tracer) and thing.ndim else thing, kind)


def _extreme(builtin: Any, ufunc: Any, *given: Any, **named: Any) -> Any:
    """Python's `max` or `min`."""
    numbers = list(given[0] if len(given) == 1 else given)
    if named or not any(isinstance(number, Tracer) for number in numbers):
        return builtin(numbers, **named)
    return reduce(ufunc, numbers)


def _refusal(reason: str, place: tuple[str, int] | None = None) -> Callable[..., None]:
    def refuse(*arguments: Any, **named: Any) -> None:
        raise UnbatchableError(reason, place)

    return refuse
