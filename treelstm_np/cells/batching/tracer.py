"""The array that records what a cell does to it.

A `Tracer` holds a real array, that of one example node, and the `Value` that says how any node gets
it. NumPy works on the real arrays first, and so decides each result's shape and dtype, and whether
it is a view. A view reads its parent's current value, and writes through to it.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.cells.batching import graph, rules
from treelstm_np.cells.batching.graph import UnbatchableError, Value
from treelstm_np.cells.batching.rules import found_in, lift, mapped

BRANCHES = "uses an array's values in Python, to branch, count or print"
DESCRIPTIONS = {"shape", "ndim", "size", "dtype", "result_type", "isscalar", "iscomplexobj"}
SPLITS = {"split": 0, "array_split": 0, "vsplit": 0, "hsplit": 1, "dsplit": 2}  # their axes
PROPERTIES = {"T": np.transpose, "mT": np.matrix_transpose, "real": np.real, "imag": np.imag}
METHODS = (
    "sum mean max min prod var std argmax argmin argsort any all cumsum cumprod clip dot ravel "
    "squeeze swapaxes repeat take round trace diagonal copy conj"
)


class Draw(NamedTuple):
    """One call of a method of the cell's `rng`. Each node makes it afresh."""

    value: Value
    call: Callable[..., Any]  # takes the generator


class Recording:
    """One run of a cell on tracers."""

    def __init__(self) -> None:
        self.draws: list[Draw] = []
        self.guards: list[tuple[Value, Any]] = []  # the record holds where each has this value

    def input(self, real: Any, source: str) -> "Tracer":
        value = Value(real.shape, real.dtype, frozenset({source}))
        return Tracer(self, real, value if real.size else graph.zeros(real.shape, real.dtype))

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        """Call a function of NumPy's, and record it."""
        name = function.__name__
        if selections := found_in(arguments, Selection):
            return selections[0].__array_ufunc__(function, "__call__", *arguments, **named)
        if name in SPECIAL:
            return SPECIAL[name](self, function, *arguments, **named)
        if (out := named.pop("out", None)) is not None:
            (out,) = out if isinstance(out, tuple) else (out,)
            mask = named.pop("where", True)
            result = self.call(function, *arguments, **named)
            _writable(out)[...] = result if mask is True else np.where(mask, result, out)
            return out
        is_ufunc = isinstance(function, np.ufunc)
        if is_ufunc and len(arguments) > function.nin:
            return self.call(function, *arguments[:-1], out=arguments[-1], **named)

        tracers = found_in((arguments, named), Tracer)
        real = function(*reals(arguments), **reals(named))
        if name in DESCRIPTIONS:
            return real
        rule = rules.elementwise if is_ufunc and not function.signature else rules.RULES.get(name)
        if rule is None or not tracers:
            given = found_in(reals((arguments, named)), np.ndarray)
            is_new = isinstance(real, np.ndarray) and not any(_overlap(real, a) for a in given)
            if any(t.value.sources for t in tracers) or (tracers and not is_new):
                raise UnbatchableError(f"calls {name}, for which there is no batching rule")
            return Tracer(self, real, graph.constant(real)) if is_new else real
        if isinstance(real, tuple):
            raise UnbatchableError(f"takes several results from {name}")
        real = real if isinstance(real, np.ndarray) else np.asarray(real)[()]
        parent = next((t for t in tracers if _overlap(real, t.example)), None)

        def read(_: Any = None) -> Value:
            value = rule(function, real, *values(arguments), **values(named))
            if value.shape != real.shape:
                raise UnbatchableError(f"calls {name} in a way that has no batching rule")
            return graph.cast(value, real.dtype)

        def write(whole: Value, new: Value) -> Value:
            numbers = np.arange(whole.size).reshape(whole.shape)
            given = reals(mapped(lambda a: numbers if a is parent else a, (arguments, named)))
            places = graph.constant(function(*given[0], **given[1]).astype(np.intp))
            return graph.reshape(graph.set_item(rules.flat(whole), (places,), new), whole.shape)

        if parent is None or parent.example is real:
            return Tracer(self, real, read()) if parent is None else parent
        return View(parent, real, read, write)


def reals(nested: Any) -> Any:
    return mapped(lambda a: a.example if isinstance(a, Tracer) else a, nested)


def values(nested: Any) -> Any:
    return mapped(lambda a: a.value if isinstance(a, Tracer) else a, nested)


def _overlap(a: Any, b: Any) -> bool:
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.may_share_memory(a, b)


def _writable(a: Any) -> "Tracer":
    if not isinstance(a, Tracer):
        raise UnbatchableError("writes into an array that the cell's own code did not make")
    return a


class Tracer(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands for an array, or a NumPy scalar, at every node of a group."""

    def __init__(self, recording: Recording, real: Any, value: Value) -> None:
        self.recording, self.example, self._value = recording, real, value

    @property
    def value(self) -> Value:
        return self._value

    def overwrite(self, new: Value) -> None:
        self._value = new

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **named: Any) -> Any:
        if isinstance(reals(named.get("out", [None])[0]), np.generic):
            del named["out"]  # `s += t` makes a new scalar
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        return self.recording.call(function, *arguments, **named)

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        return self.recording.call(function, *arguments, **named)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype", "nbytes"):
            return getattr(self.example, name)
        if name in METHODS.split():
            return partial(self.recording.call, getattr(np, name), self)
        if name in PROPERTIES:
            return self.recording.call(PROPERTIES[name], self)
        if name.startswith("_"):
            raise AttributeError(name)
        raise UnbatchableError(f"uses .{name}, for which there is no batching rule")

    def reshape(self, *shape: Any, **named: Any) -> Any:
        return np.reshape(self, shape[0] if len(shape) == 1 else shape, **named)

    def transpose(self, *axes: Any) -> Any:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: Any = "C") -> Any:
        return np.ravel(self, order).copy()

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        converted = self.recording.call(np.array, self, dtype, copy=copy or None)
        return converted if isinstance(self.example, np.ndarray) else converted[()]

    def fill(self, number: Any) -> None:
        self[...] = number

    def item(self) -> Any:
        return self.reshape(())[()].astype(np.float64 if self.dtype.kind == "f" else np.int64)

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self.item()

    def __copy__(self, memo: Any = None) -> Any:
        return self.copy()

    __deepcopy__ = __copy__

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator[Any]:
        return (self[n] for n in range(len(self)))

    def _is_mask(self, index: Any) -> bool:
        return isinstance(index, Tracer) and index.dtype == bool and bool(index.value.sources)

    def __getitem__(self, index: Any) -> Any:
        if self._is_mask(index) and index.shape == self.shape:
            return Selection(index.value, self.copy())
        index = mapped(_with_integer_bounds, index)
        real, key = self.example[reals(index)], rules.as_index(values(index), self.ndim)
        # NumPy copies for an index that is an array, but not for one that is an integer.
        if not _overlap(real, self.example):
            return Tracer(self.recording, real, graph.get_item(self.value, key))
        return View(
            self,
            real,
            lambda whole: graph.get_item(whole, key),
            lambda whole, new: graph.set_item(whole, key, new),
        )

    def __setitem__(self, index: Any, new: Any) -> None:
        if self._is_mask(index):
            mask = index.reshape(index.shape + (1,) * (self.ndim - index.ndim))
            self[...] = np.where(mask, Selection.spread(new, index.value), self)
            return
        index = mapped(_with_integer_bounds, index)
        self.example[reals(index)] = reals(new)
        if key := rules.as_index(values(index), self.ndim):
            self.overwrite(graph.set_item(self.value, key, lift(values(new))))
        else:
            self.overwrite(graph.cast(graph.broadcast(lift(values(new)), self.shape), self.dtype))

    def concrete(self) -> Any:
        """The real array, for Python's own use. That is safe if the ids alone decide it."""
        if self.value.sources - {"ids"}:
            raise UnbatchableError(BRANCHES)
        real = np.array(self.example)
        real.flags.writeable = False
        if self.value.sources:
            self.recording.guards.append((self.value, real))
        return real

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.concrete(), dtype, copy=copy)

    def __bool__(self) -> bool:
        return bool(self.concrete())

    def __index__(self) -> int:
        return operator.index(self.concrete())

    def __float__(self) -> float:
        return float(self.concrete())

    def __hash__(self) -> int:
        return hash(self.concrete()[()])

    def __format__(self, spec: str = "") -> str:
        return format(self.concrete()[()], spec)

    def __repr__(self) -> str:
        return format(self)


def _with_integer_bounds(part: Any) -> Any:
    if not isinstance(part, slice):
        return part
    bounds = (part.start, part.stop, part.step)
    return slice(*(None if n is None else operator.index(n) for n in bounds))


class View(Tracer):
    """A tracer that shares its parent's memory."""

    def __init__(
        self,
        parent: Tracer,
        real: Any,
        read: Callable[[Value], Value],
        write: Callable[[Value, Value], Value],
    ) -> None:
        super().__init__(parent.recording, real, read(parent.value))
        self.parent, self.read, self.write, self.seen = parent, read, write, parent.value

    @property
    def value(self) -> Value:
        if (whole := self.parent.value) is not self.seen:
            self.seen, self._value = whole, self.read(whole)
        return self._value

    def overwrite(self, new: Value) -> None:
        self.parent.overwrite(self.write(self.parent.value, new))


class Selection(np.lib.mixins.NDArrayOperatorsMixin):
    """`a[mask]`, whose length differs from node to node. All of `a` is kept in its place.

    It can only be worked on entry by entry, and assigned under the same mask.
    """

    def __init__(self, mask: Value, whole: Any) -> None:
        self.mask, self.whole = mask, whole

    @staticmethod
    def spread(a: Any, mask: Value) -> Any:
        """What to use in the place of `a`, beside arrays that were selected by `mask`."""
        if isinstance(a, Selection) and graph.same(a.mask, mask):
            return a.whole
        if isinstance(a, Selection) or np.ndim(a):
            raise UnbatchableError("uses a[mask], whose length differs from node to node")
        return a

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, out: Any = None) -> Any:
        if method != "__call__" or not isinstance(ufunc, np.ufunc) or ufunc.signature:
            self.concrete()
        into = {"out": self.spread(out[0], self.mask)} if out else {}
        return Selection(self.mask, ufunc(*(self.spread(a, self.mask) for a in given), **into))

    def concrete(self, *arguments: Any, **named: Any) -> Any:
        raise UnbatchableError("uses a[mask], whose length differs from node to node")

    __array__ = __len__ = __bool__ = __getattr__ = concrete


class RecordedGenerator:
    """The cell's `rng`. What it draws is one more input of the record."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    def __getattr__(self, method: str) -> Callable[..., Tracer]:
        def draw(*arguments: Any, **named: Any) -> Tracer:
            given = rules.fixed(values((arguments, named)))
            call = operator.methodcaller(method, *given[0], **given[1])
            real = call(np.random.default_rng(0))
            graph.constant(real)  # refuses anything but numbers
            tracer = self.recording.input(np.array(real)[()], "input")
            self.recording.draws.append(Draw(tracer.value, call))
            return tracer

        return draw


# Functions that give several views, or that change an argument


def _split(recording: Recording, function: Any, a: Any, cuts: Any, axis: Any = None) -> Any:
    axis = min(SPLITS[function.__name__], a.ndim - 1) if axis is None else axis % a.ndim
    pieces = np.array_split(np.arange(a.shape[axis]), rules.fixed(values(cuts)))
    spans = [slice(int(p[0]), int(p[-1]) + 1) if len(p) else slice(0) for p in pieces]
    return [a[(*[graph.ALL] * axis, span)] for span in spans]


def _add_at(recording: Recording, function: Any, a: Any, index: Any, new: Any) -> None:
    if function.__self__ is not np.add:
        raise UnbatchableError("calls `at` on another ufunc than np.add")
    function(_writable(a).example, reals(index), reals(new))
    key = rules.as_index(values(index), a.ndim)
    a.overwrite(graph.set_item(a.value, key, lift(values(new)), add=True))


def _along_axis(
    recording: Recording, function: Any, a: Any, indices: Any, *rest: Any, **named: Any
) -> Any:
    given = dict(zip(("values", "axis")[function is np.take_along_axis :], rest, strict=False))
    given |= named
    index: list[Any] = list(np.indices(a.shape, sparse=True))
    index[given.get("axis", -1)] = indices
    if function is np.take_along_axis:
        return a[tuple(index)]
    _writable(a)[tuple(index)] = given["values"]
    return None


def _copy_to(recording: Recording, function: Any, a: Any, new: Any) -> None:
    _writable(a)[...] = new


def _fill_diagonal(recording: Recording, function: Any, a: Any, new: Any) -> None:
    _writable(a)[(np.arange(min(a.shape)),) * a.ndim] = new


SPECIAL: dict[str, Callable[..., Any]] = dict.fromkeys(SPLITS, _split) | {
    "at": _add_at,
    "take_along_axis": _along_axis,
    "put_along_axis": _along_axis,
    "copyto": _copy_to,
    "fill_diagonal": _fill_diagonal,
}
