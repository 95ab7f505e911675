"""Each NumPy function that can be batched, in terms of the operations of `graph.py`.

A rule takes the function, its result at one node, and its arguments with a `Value` for each tracer.
`RULES` is keyed by the function's name, so that SciPy's need not be imported.
"""

import inspect
import math
from collections.abc import Callable, Hashable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells.batching import graph
from treelstm_np.cells.batching.graph import UnbatchableError, Value

Rule = Callable[..., Value]
RULES: dict[str, Rule] = {}
REDUCTIONS = {np.sum: np.add.reduce, np.max: np.maximum.reduce}  # the same, with less overhead


def rule(names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def mapped(function: Callable[[Any], Any], nested: Any) -> Any:
    """Apply a function to everything in nested lists, tuples and dicts."""
    if isinstance(nested, list | tuple):
        parts = [mapped(function, part) for part in nested]
        return parts if isinstance(nested, list) else tuple(parts)
    if isinstance(nested, dict):
        return {key: mapped(function, part) for key, part in nested.items()}
    return function(nested)


def found_in(nested: Any, kind: type) -> list[Any]:
    """Every object of this kind in nested lists, tuples and dicts."""
    everything: list[Any] = []
    mapped(everything.append, nested)
    return [part for part in everything if isinstance(part, kind)]


def fixed(nested: Any) -> Any:
    """Arguments that must be the same at every node, such as an axis or a count."""
    if any(value.sources for value in found_in(nested, Value)):
        raise UnbatchableError("takes a shape or an option from the values in an array")
    return mapped(lambda part: part.array[0] if isinstance(part, Value) else part, nested)


def lift(a: Any) -> Value:
    """`np.array(a)` as a value."""
    if isinstance(a, Value):
        return a
    if not found_in(a, Value):
        return graph.constant(a)
    return graph.concatenate([graph.padded(row, row.ndim + 1) for row in map(lift, a)], 0)


def flat(a: Any) -> Value:
    return graph.reshape(a := lift(a), [a.size])


def as_index(index: Any, ndim: int) -> graph.Index:
    """An index with no `...`, no mask, no closing `:`, and a `Value` for each array."""
    parts: list[Any] = []
    for part in index if isinstance(index, tuple) else (index,):
        if part is None or part is ... or isinstance(part, slice) or type(part) is int:
            parts.append(part)
        elif (value := lift(part)).dtype == bool:
            parts += map(graph.constant, np.nonzero(fixed(value)))
        elif value.ndim or value.sources:
            parts.append(graph.cast(value, np.dtype(np.intp)))
        else:
            parts.append(int(fixed(value)))
    if ... in parts:
        n = parts.index(...)
        parts[n : n + 1] = [graph.ALL] * (ndim + 1 + parts.count(None) - len(parts))
    while parts[-1:] == [graph.ALL]:
        parts.pop()
    return tuple(parts)


# Entry by entry


@rule("where real imag")
def elementwise(function: Any, result: Array, *operands: Any) -> Value:
    """Every ufunc. A Python number takes the dtype of the arrays beside it, as in NumPy."""
    numbers = [type(a) in (int, float) for a in operands]
    values = list(map(lift, operands))
    dtypes = [v.dtype for v, number in zip(values, numbers, strict=True) if not number]
    for n in np.flatnonzero(numbers):
        values[n] = graph.cast(values[n], np.result_type(*dtypes, operands[n]))
    if function is np.power and numbers[1] and operands[1] in (2, 3, 4):  # np.power is slow
        values = [graph.cast(values[0], result.dtype)] * int(operands[1])
        while len(values) > 1:
            values[:2] = [graph.elementwise(np.multiply, *values[:2])]
        return values[0]
    if function in (np.add, np.invert) and all(v.dtype == bool and not v.ndim for v in values):
        raise UnbatchableError("does arithmetic on booleans, where Python and NumPy differ")
    return graph.elementwise(function, *values)


@rule("clip")
def _clip(function: Any, result: Array, a: Any, *bounds: Any, **named: Any) -> Value:
    low, high = (*bounds, None, None)[:2]
    low, high = (
        named.get("a_min", named.get("min", low)),
        named.get("a_max", named.get("max", high)),
    )
    a = lift(a) if low is None else elementwise(np.maximum, result, a, low)
    return lift(a) if high is None else elementwise(np.minimum, result, a, high)


@rule("array asarray asanyarray ascontiguousarray asfortranarray copy astype")
def _copy(function: Any, result: Array, a: Any, *options: Any, **named: Any) -> Value:
    return graph.reshape(lift(a), result.shape)


@rule("zeros_like ones_like empty_like full_like full")
def _filled(function: Any, result: Array, a: Any, *options: Any, **named: Any) -> Value:
    fill: Any = int(function.__name__ == "ones_like")
    if function.__name__.startswith("full"):
        fill = named.get("fill_value", next(iter(options), None))
    fixed([a if function.__name__ == "full" else None, named.get("shape")])
    return graph.broadcast(graph.cast(lift(fill), result.dtype), result.shape)


# Along an axis


def _along_axis(function: Any, named: dict[str, Any], a: Array) -> Array:
    result: Array = function(a, **named)
    return result


def along(function: Any, a: Value, axis: Any, **named: Any) -> Value:
    a, axis = (flat(a), 0) if axis is None else (a, axis)
    shifted = mapped(lambda n: int(n) % a.ndim + 1, axis)
    named = mapped(lambda option: option.tolist() if type(option) is np.ndarray else option, named)
    function = REDUCTIONS.get(function, function)
    is_sum = function in (np.add.reduce, np.mean, np.cumsum) and a.dtype.kind == "f"
    linear = ((0,),) if is_sum and "initial" not in named else ()
    return graph.record(_along_axis, (function, named | {"axis": shifted}), [a], linear)


@rule(
    "sum mean max min amax amin prod var std argmax argmin any all ptp median count_nonzero cumsum "
    "cumprod sort argsort partition argpartition diff norm vector_norm nansum nanmean nanmax "
    "nanmin softmax log_softmax logsumexp fft ifft rfft irfft"
)
def _along(function: Any, result: Array, a: Any, *options: Any, **named: Any) -> Value:
    a, signature = lift(a), inspect.signature(function)
    given = dict(list(signature.bind(a, *options, **named).arguments.items())[1:])
    if given.get("ord") is not None and a.ndim > 1:  # perhaps a norm of the matrix as a whole
        return each(function, result, a, *options, **named)
    axis = fixed(given.pop("axis", signature.parameters["axis"].default))
    if function is np.sum and given.keys() <= {"keepdims"} and _is_broadcast_product(a):
        summed = np.arange(a.ndim)[... if axis is None else np.ravel(axis)]
        terms = [(v, range(a.ndim)[a.ndim - v.ndim :]) for v in a.operands]
        return contract(terms, [n for n in range(a.ndim) if n not in summed], result)
    return graph.reshape(along(function, a, axis, **fixed(given)), result.shape)


def _is_broadcast_product(a: Value) -> bool:
    """Such as `W * x`, whose sum along an axis is a matrix product that need not form it."""
    own = [v.size for v in a.operands if v.batched]
    return a.function is np.multiply and a.dtype.kind == "f" and 0 < max(own, default=0) < a.size


@rule("reduce accumulate")
def _reduce(function: Any, result: Array, a: Any, axis: Any = 0, **named: Any) -> Value:
    return graph.reshape(along(function, lift(a), fixed(axis), **fixed(named)), result.shape)


# Moving entries


@rule("transpose swapaxes moveaxis matrix_transpose")
def _transpose(function: Any, result: Array, a: Any, *options: Any, **named: Any) -> Value:
    numbered = np.empty(range((a := lift(a)).ndim))  # axis n has length n
    return graph.transpose(a, function(numbered, *fixed(options), **fixed(named)).shape)


@rule(
    "reshape ravel squeeze expand_dims atleast_1d atleast_2d broadcast_to tile repeat roll flip "
    "flipud fliplr delete diag diagflat diagonal triu tril pad resize rot90 sliding_window_view"
)
def _rearrange(function: Any, result: Array, a: Any, *options: Any, **named: Any) -> Value:
    """Apply the function to the entries' numbers, to see where each goes. 0 is a new zero."""
    a, options, named = lift(a), fixed(options), fixed(named)
    if function is np.pad and {*options[1:], *named.values()} - {"constant", 0}:
        return each(function, result, a, *options, **named)
    numbers = np.arange(1, a.size + 1)
    moved = function(numbers.reshape(a.shape), *options, **named)
    if np.array_equal(moved.ravel(), numbers):
        return graph.reshape(a, result.shape)
    if moved.shape[1:] == a.shape and (moved == numbers.reshape(a.shape)).all():
        return graph.broadcast(a, result.shape)
    entries = graph.concatenate([graph.zeros((1,), a.dtype), flat(a)], 0)
    return graph.get_item(entries, (graph.constant(moved),))


@rule("concatenate concat")
def _concatenate(
    function: Any, result: Array, parts: Any, axis: Any = 0, dtype: Any = None
) -> Value:
    if isinstance(parts, Value):
        parts = [graph.get_item(parts, (n,)) for n in range(parts.shape[0])]
    return graph.concatenate(list(map(flat if axis is None else lift, parts)), fixed(axis) or 0)


@rule("append")
def _append(function: Any, result: Array, a: Any, values: Any, axis: Any = None) -> Value:
    return _concatenate(function, result, [a, values], axis)


@rule("stack")
def _stack(function: Any, result: Array, parts: Any, axis: Any = 0, dtype: Any = None) -> Value:
    return _transpose(np.moveaxis, result, parts, 0, axis)


@rule("vstack hstack column_stack")
def _join(function: Any, result: Array, parts: Any, dtype: Any = None) -> Value:
    if isinstance(parts, Value):
        parts = [graph.get_item(parts, (n,)) for n in range(parts.shape[0])]
    shapes = [function([np.empty(lift(part).shape)]).shape for part in parts]
    axis = 0 if function is np.vstack or result.ndim == 1 else 1
    return graph.concatenate(list(map(graph.reshape, map(lift, parts), shapes)), axis)


@rule("take")
def _take(function: Any, result: Array, a: Any, indices: Any, axis: Any = None) -> Value:
    a, axis = (flat(a), 0) if axis is None else (lift(a), fixed(axis))
    return graph.get_item(a, (*[graph.ALL] * (axis % a.ndim), lift(indices)))


# Products


def contract(terms: Sequence[graph.Labelled], out: Sequence[Hashable], result: Array) -> Value:
    """An einsum, as products of two values at a time. The smallest product is taken first."""
    if any(len(set(labels)) < len(labels) for _, labels in terms):
        raise UnbatchableError("takes a diagonal in einsum")
    terms = [graph.squeezed(graph.cast(a, _floating(a, result)), labels) for a, labels in terms]
    sizes = {label: n for a, labels in terms for label, n in zip(labels, a.shape, strict=True)}
    out = [label for label in out if label in sizes]

    def needed(*chosen: graph.Labelled) -> list[Hashable]:
        """Those of these terms' labels that the result or another term has."""
        others = [term[1] for term in terms if not any(term is t for t in chosen)]
        own = dict.fromkeys(label for _, labels in chosen for label in labels)
        return [label for label in own if any(label in labels for labels in (out, *others))]

    for n, (a, labels) in enumerate(terms):
        if summed := tuple(i for i, label in enumerate(labels) if label not in needed(terms[n])):
            terms[n] = along(np.sum, a, summed), needed(terms[n])
    while len(terms) > 1:
        pair = min(combinations(terms, 2), key=lambda p: math.prod(sizes[n] for n in needed(*p)))
        joined = graph.product(*pair, needed(*pair)), needed(*pair)
        terms = [joined, *(term for term in terms if not any(term is t for t in pair))]
    a, labels = terms[0]
    return graph.reshape(graph.transpose(a, [labels.index(label) for label in out]), result.shape)


def _floating(a: Value, result: Array) -> np.dtype[Any]:
    return a.dtype if a.dtype.kind == "f" else result.dtype


@rule("einsum")
def _einsum(function: Any, result: Array, subscripts: str, *given: Any, optimize: Any = 0) -> Value:
    def labels(text: str, ndim: int) -> list[Hashable]:
        before, dots, after = text.partition("...")
        return [*before, *range(len(before + after) - ndim if dots else 0, 0), *after]

    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    pairs = zip(map(lift, given), inputs.split(","), strict=True)
    terms = [(a, labels(text, a.ndim)) for a, text in pairs]
    return contract(terms, labels(output, result.ndim), result)


@rule("matmul")
def _matmul(function: Any, result: Array, a: Any, b: Any) -> Value:
    a, b = lift(a), lift(b)
    i, k = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return _einsum(function, result, f"...{i}j,...j{k}->...{i}{k}", a, b)


@rule("vecdot matvec vecmat")
def _vector_product(function: Any, result: Array, a: Any, b: Any) -> Value:
    subscripts = {"vecdot": "...j,...j", "matvec": "...ij,...j", "vecmat": "...j,...jk"}
    return _einsum(function, result, subscripts[function.__name__], a, b)


@rule("tensordot")
def _tensordot(function: Any, result: Array, a: Any, b: Any, axes: Any = 2) -> Value:
    a, b, axes = lift(a), lift(b), fixed(axes)
    of_a, of_b = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    in_a, in_b = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for m, n in zip(np.ravel(of_a), np.ravel(of_b), strict=True):
        in_b[n] = in_a[m]
    return contract([(a, in_a), (b, in_b)], sorted({*in_a} ^ {*in_b}), result)


@rule("dot inner")
def _dot(function: Any, result: Array, a: Any, b: Any) -> Value:
    a, b = lift(a), lift(b)
    axis = -2 if function.__name__ == "dot" and b.ndim > 1 else -1
    return _tensordot(function, result, a, b, (-1, axis) if a.ndim and b.ndim else 0)


@rule("outer vdot")
def _outer(function: Any, result: Array, a: Any, b: Any) -> Value:
    if (ufunc := getattr(function, "__self__", np.multiply)) is not np.multiply:
        column = graph.reshape(a := lift(a), a.shape + (1,) * lift(b).ndim)
        return elementwise(ufunc, result, column, b)
    return _tensordot(function, result, flat(a), flat(b), int(function.__name__ == "vdot"))


# Node by node


def _each(call: Callable[..., Any], *arrays: Array) -> Array:
    B = max(map(len, arrays))
    return np.array([call(*(a[n % len(a)] for a in arrays)) for n in range(B)])


@rule(
    "trace kron cross convolve correlate inv pinv solve det cholesky matrix_power multi_dot expm "
    "average percentile quantile interp select polyval searchsorted digitize sinc round around "
    "nan_to_num isclose allclose isin block block_diag dstack insert choose erf erfc"
)
def each(function: Any, result: Any, *options: Any, **named: Any) -> Value:
    """A rarer function is called once for each node. Its result's shape must never vary."""
    operands = found_in((options, named), Value)
    fixed([value for value in operands if value.dtype.kind in "iu" and not value.ndim])

    def call(*arrays: Array) -> Any:
        rest = iter(arrays)
        given = mapped(lambda a: next(rest) if isinstance(a, Value) else a, (options, named))
        return function(*given[0], **given[1])

    return graph.record(_each, (call,), operands, like=np.asarray(result))
