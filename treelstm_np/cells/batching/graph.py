"""The record of what a cell computes at one node, as operations that work on many nodes.

A `Value` has the shape that the learner sees. The array that stands for it in a replay has one more
axis in front: of length B, the number of nodes, or of length 1 if all nodes share it.
No value is ever changed: an assignment makes a new one.
"""

import math
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells.walks import add_rows

Shape = tuple[int, ...]
Index = tuple[Any, ...]  # of integers, slices, None and integer Values
Labelled = tuple["Value", Sequence[Hashable]]  # a name for each axis, as in einsum
ALL, ARRAY = slice(None), "an array of indices"


class UnbatchableError(Exception):
    """The cell does something that cannot be done for many nodes at once."""

    def __init__(self, reason: str, place: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.place = place  # a file and line, where the traceback does not show them


@dataclass(eq=False)
class Value:
    """An input, a constant, or the result of `function(*options, *operands)`."""

    shape: Shape
    dtype: np.dtype[Any]
    sources: frozenset[str] = frozenset()  # the kinds of input that it depends on
    function: Any = None
    options: tuple[Any, ...] = ()
    operands: tuple["Value", ...] = ()
    linear: tuple[Shape, ...] = ()  # each set of operands that the function is linear in
    array: Any = None  # of a constant
    zero: bool = False
    number: int = field(default_factory=count().__next__)  # operands come first in this order

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def batched(self) -> bool:
        """Whether it differs from node to node."""
        return not self.sources <= {"weights", "total"}


def constant(array: Any) -> Value:
    array = np.array(array)
    if array.dtype.kind not in "biufc":
        raise UnbatchableError("makes an array of something other than numbers")
    return Value(array.shape, array.dtype, array=array[None], zero=not array.any())


def zeros(shape: Shape, dtype: Any) -> Value:
    array = np.broadcast_to(np.zeros((), dtype), (1, *shape))
    return Value(shape, array.dtype, array=array, zero=True)


def record(
    function: Callable[..., Any],
    options: tuple[Any, ...],
    operands: Sequence[Value],
    linear: tuple[Shape, ...] = (),
    like: Any = None,
) -> Value:
    """A new value, with the shape and dtype of `like` or of a trial. Constants are folded."""
    known = not any(operand.sources for operand in operands)
    if known or like is None:
        trial = [np.zeros((1, *v.shape), v.dtype) if v.sources else v.array for v in operands]
        like = function(*options, *trial)[0]
    if 0 in like.shape or any(all(operands[n].zero for n in group) for group in linear):
        return zeros(like.shape, like.dtype)
    if known:
        return constant(like)
    sources = frozenset[str]().union(*(operand.sources for operand in operands))
    return Value(like.shape, like.dtype, sources, function, options, tuple(operands), linear)


def ancestors(values: Iterable[Value], known: Container[Value] = ()) -> list[Value]:
    """These values and all that they are computed from, short of those `known`, in order."""
    found, waiting = set(), list(values)
    while waiting:
        if (value := waiting.pop()) not in found and value not in known:
            found.add(value)
            waiting += value.operands
    return sorted(found, key=lambda value: value.number)


def merge_equal(values: Sequence[Value], table: dict[Any, Value]) -> list[Value]:
    """The same values, with each common subexpression computed once. `table` has those so far."""
    first: dict[Value, Value] = {}
    for value in ancestors(values):
        value.operands = tuple(first[operand] for operand in value.operands)
        key: Any = value
        if value.function is not None:
            key = value.function, repr(value.options), value.operands
        elif not value.sources:
            key = value.shape, value.dtype, value.zero or value.array.tobytes()
        first[value] = table.setdefault(key, value)
    return [first[value] for value in values]


def same(a: Value, b: Value) -> bool:
    """Whether two values are computed in the same way from the same inputs."""
    if a is b or a.function is None:
        return a is b or (not a.sources and np.array_equal(a.array, b.array))
    alike = (a.function, a.options, len(a.operands)) == (b.function, b.options, len(b.operands))
    return alike and all(map(same, a.operands, b.operands))


# Shapes


def _reshape(shape: Shape, a: Array) -> Array:
    return a.reshape(len(a), *shape)


def reshape(a: Value, shape: Sequence[int]) -> Value:
    a = a.operands[0] if a.function is _reshape else a
    return a if a.shape == tuple(shape) else record(_reshape, (tuple(shape),), [a], ((0,),))


def padded(a: Value, ndim: int) -> Value:
    """With axes of length 1 added in front, or taken away."""
    return reshape(a, ((1,) * ndim + a.shape)[a.ndim :])


def _transpose(axes: Shape, a: Array) -> Array:
    return a.transpose(axes)


def transpose(a: Value, axes: Sequence[int]) -> Value:
    if list(axes) == sorted(axes):
        return a
    return record(_transpose, ((0, *(axis + 1 for axis in axes)),), [a], ((0,),))


def _broadcast(shape: Shape, a: Array) -> Array:
    wide = np.empty((len(a), *shape), a.dtype)
    wide[...] = a
    return wide


def broadcast(a: Value, shape: Shape) -> Value:
    a = padded(a, len(shape))
    return a if a.shape == shape else record(_broadcast, (shape,), [a], ((0,),))


def astype(dtype: Any, a: Array) -> Array:
    return a.astype(dtype)


def cast(a: Value, dtype: np.dtype[Any]) -> Value:
    linear = ((0,),) if a.dtype.kind == dtype.kind == "f" else ()
    return a if a.dtype == dtype else record(astype, (dtype,), [a], linear)


def _concatenate(axis: int, *parts: Array) -> Array:
    B = max(map(len, parts))
    return np.concatenate([a if len(a) == B else a.repeat(B, 0) for a in parts], axis + 1)


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    return record(_concatenate, (axis % parts[0].ndim,), parts, (tuple(range(len(parts))),))


# Arithmetic

LINEAR: dict[Any, tuple[Shape, ...]] = {
    np.add: ((0, 1),),
    np.subtract: ((0, 1),),
    np.negative: ((0,),),
    np.multiply: ((0,), (1,)),
    np.divide: ((0,),),
    np.where: ((1, 2),),
}


def elementwise(function: Callable[..., Any], *operands: Value) -> Value:
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    if function is np.add and any(operand.zero for operand in operands):
        return broadcast(operands[operands[0].zero], shape)
    aligned = [padded(v, len(shape)) if v.batched else v for v in operands]
    return record(function, (), aligned, LINEAR.get(function, ()))


def _times_shared(a: Array, b: Array) -> Array:
    """(B, S) or (B, L, S), times one (S, R) for all the nodes, as one matrix product."""
    if a.ndim == 3:
        B, L, S = a.shape
        return _times_shared(a.reshape(B * L, S), b).reshape(B, L, b.shape[2])
    product: Array = a @ b[0]
    return product


def _matmul(a: Array, b: Array) -> Array:
    """(B, G, L, S) times (B, G, S, R) is (B, G, L, R). Only `b` may be shared by the nodes."""
    B, G, L, S = a.shape
    if S == 1:
        product: Array = a * b
    elif L == b.shape[3] == 1:
        product = (a * b.swapaxes(2, 3)).sum(axis=3, keepdims=True)
    elif len(b) == 1:
        product = a.swapaxes(0, 1).reshape(G, B * L, S) @ b[0]
        product = product.reshape(G, B, L, b.shape[3]).swapaxes(0, 1)
    else:
        product = a @ b
    return product


def _matmul_total(a: Array, b: Array) -> Array:
    """`_matmul` summed over the nodes. They join the inner axis, so no outer product is formed."""
    B, G, L, S = a.shape
    left, right = a.transpose(1, 2, 0, 3), b.swapaxes(0, 1)
    multiply = np.matmul if B * S > 1 else np.multiply  # matmul is slow on an inner axis of 1
    product: Array = multiply(left.reshape(1, G, L, B * S), right.reshape(1, G, B * S, -1))
    return product


def product(left: Labelled, right: Labelled, out: Sequence[Hashable]) -> Value:
    """An einsum of two values, as a matrix product. Each label is on two of the three sides."""
    (a, in_a), (b, in_b) = (left, right) if left[0].batched else (right, left)
    sizes = dict(zip([*in_a, *in_b], a.shape + b.shape, strict=True))
    G = [label for label in out if label in in_a and label in in_b]
    L = [label for label in in_a if label not in in_b]
    S = [label for label in in_a if label not in out]
    R = [label for label in in_b if label not in in_a]
    # Float32 weights would otherwise be copied to float64 for each product with a float64 array.
    narrow = np.float32 in (a.dtype, b.dtype) and a.dtype.kind == b.dtype.kind == "f"
    dtype = np.dtype(np.float32) if narrow else np.result_type(a.dtype, b.dtype)

    def matrices(v: Value, labels: Sequence[Hashable], *groups: list[Hashable]) -> Value:
        v = transpose(cast(v, dtype), [labels.index(label) for group in groups for label in group])
        return reshape(v, [math.prod(sizes[label] for label in group) for group in groups])

    if S and not G and not b.batched:
        operands = [matrices(a, in_a, *([L, S] if L else [S])), matrices(b, in_b, S, R)]
        function = _times_shared
    else:
        operands, function = [matrices(a, in_a, G, L, S), matrices(b, in_b, G, S, R)], _matmul
    like, labels = zeros((*operands[0].shape[:-1], operands[1].shape[-1]), dtype), G + L + R
    result = record(function, (), operands, ((0,), (1,)), like)
    result = reshape(result, [sizes[label] for label in labels])
    return transpose(result, [labels.index(label) for label in out])


def squeezed(a: Value, labels: Sequence[Hashable]) -> Labelled:
    """Without its axes of length 1, which broadcast."""
    kept = [label for label, length in zip(labels, a.shape, strict=True) if length != 1]
    return reshape(a, [length for length in a.shape if length != 1]), kept


# Indexing. `key` is an index with ARRAY in the place of each array of indices.


def _full_key(key: Index, B: int, arrays: Sequence[Array]) -> Index:
    if not arrays:
        return (ALL, *key)
    nodes, rest = np.arange(B).reshape(B, *[1] * (arrays[0].ndim - 1)), iter(arrays)
    return (nodes, *(next(rest) if part is ARRAY else part for part in key))


def _index(key: Index, a: Array, *arrays: Array) -> Array:
    part: Array = a[_full_key(key, len(a), arrays)]
    return part


def _assign(key: Index, add: bool, copy: bool, a: Array, new: Array, *arrays: Array) -> Array:
    B = max(map(len, (a, new, *arrays)))
    a = a.repeat(B // len(a), 0) if copy or len(a) < B else a
    where = _full_key(key, B, arrays)
    if add and arrays:
        np.add.at(a, where, new)
    elif add:
        a[where] += new
    else:
        a[where] = new
    return a


def _assign_total(copy: bool, a: Array, new: Array, rows: Array) -> Array:
    """`a[rows] += new`, for every node in the one array `a`."""
    a = a.copy() if copy else a
    new = np.broadcast_to(new, (len(rows), *new.shape[1:]))
    add_rows(a[0], rows.ravel(), new.reshape(rows.size, *a.shape[2:]))
    return a


ASSIGNMENTS = (_assign, _assign_total)  # the last option of each says whether to copy


def _parse(index: Index, ndim: int) -> tuple[Index, list[Value], list[int]]:
    """The key, its arrays, and the order in which NumPy has the axes that `_index` gives."""
    arrays = [part for part in index if isinstance(part, Value)]
    key = tuple(ARRAY if isinstance(part, Value) else part for part in index)
    rank = max((array.ndim for array in arrays), default=0)
    advanced = [n for n, part in enumerate(key) if not (part is None or isinstance(part, slice))]
    # The arrays' axes come first, unless the arrays stand side by side: then they stay in place.
    first = advanced[0] if arrays and advanced[-1] - advanced[0] < len(advanced) else 0
    axes = range(ndim + rank + key.count(None) - len(advanced))
    order = [*axes[rank : rank + first], *axes[:rank], *axes[rank + first :]]
    return key, [padded(array, rank) for array in arrays], order


def get_item(a: Value, index: Index) -> Value:
    key, arrays, order = _parse(index, a.ndim)
    return transpose(record(_index, (key,), [a, *arrays], ((0,),)), order)


def set_item(a: Value, index: Index, new: Value, add: bool = False) -> Value:
    """A copy of `a` after `a[index] = new`, or with `add` after `np.add.at(a, index, new)`."""
    key, arrays, order = _parse(index, a.ndim)
    old = get_item(a, index)
    if not add and same(new, old):
        return a
    if not add and a.dtype.kind == "f" and all(array.size == 1 for array in arrays):
        # An addition does not read `a`, so it can be summed over the nodes without a copy for each.
        summed = new.operands[0] if new.function is astype and new.linear else new
        if summed.function is np.add and same(summed.operands[0], old):
            new, add = summed.operands[1], True
        add |= a.zero
    new = cast(new, a.dtype) if a.dtype.kind != "f" else new
    new = transpose(broadcast(new, old.shape), np.argsort(order).tolist())
    return record(_assign, (key, add, True), [a, new, *arrays], ((0, 1),), a)


# Sums over the nodes


def _sum(a: Array) -> Array:
    total: Array = a.sum(axis=0, keepdims=True)
    return total


def _factor_scaled(function: Any, a: Value, number: Value) -> Value | None:
    """`a * number` or `a / number`, done to a factor of `a`, if `a` is a matrix product."""
    if number.size != 1 or a.function not in (_reshape, _transpose, _matmul):
        return None
    first, *rest = a.operands
    if a.function is _matmul:
        scaled: Value | None = elementwise(function, first, reshape(number, ()))
    else:
        scaled = _factor_scaled(function, first, number)
    return scaled and record(a.function, a.options, [scaled, *rest], a.linear, a)


def totals(values: Sequence[Value], ones: Value, computed: Container[Value]) -> list[Value]:
    """Each value summed over the nodes, as a weight's gradient must be.

    A sum commutes with a linear function. So it is moved down through every such function until it
    meets a product of two nodes' own vectors, where it becomes one matrix product.

    Args:
        values: What to sum.
        ones: An input that is 1 at each node.
        computed: Values that exist for each node anyway, and are best summed as they are.
    """

    def total(function: Any, options: Any, operands: Sequence[Value], like: Value) -> Value:
        return Value(like.shape, like.dtype, frozenset({"total"}), function, options, (*operands,))

    def plan(v: Value) -> tuple[Sequence[Value], Callable[..., Value]]:
        """The values whose totals give v's, and how."""
        if not v.batched:
            return [], lambda: elementwise(np.multiply, total(_sum, (), [ones], ones), v)
        linear = v.linear if v not in computed and v.dtype.kind == "f" else ()
        for group in linear:
            if not any(a.batched for n, a in enumerate(v.operands) if n not in group):
                return [v.operands[n] for n in group], lambda *sums, g=group: again(v, g, sums)
        if linear and v.function is _matmul:
            return [], lambda: total(_matmul_total, (), v.operands, v)
        for (n,) in linear if v.function in (np.multiply, np.divide) else ():
            if scaled := _factor_scaled(v.function, v.operands[n], v.operands[1 - n]):
                return [scaled], lambda summed: reshape(summed, v.shape)
        if linear and v.function is np.multiply and all(a.size < v.size for a in v.operands):
            left, right = (squeezed(a, range(v.ndim)) for a in v.operands)
            outer = product(left, right, squeezed(v, range(v.ndim))[1])
            return [outer], lambda summed: reshape(summed, v.shape)
        if linear and v.function is _assign and v.options[:2] == ((ARRAY,), True):
            return v.operands[:1], lambda a: total(_assign_total, (True,), [a, *v.operands[1:]], v)
        return [], lambda: total(_sum, (), [cast(v, np.result_type(v.dtype, ones.dtype))], v)

    def again(v: Value, group: Shape, sums: Sequence[Value]) -> Value:
        summed = dict(zip(group, sums, strict=True))
        operands = [summed.get(n, operand) for n, operand in enumerate(v.operands)]
        return sums[0] if v.function is astype else total(v.function, v.options, operands, v)

    plans: dict[Value, Any] = {}
    done: dict[Value, Value] = {}
    waiting = list(values)
    while waiting:  # a loop over the children can make the record too deep for recursion
        if (v := waiting[-1]) not in plans:
            plans[v] = plan(v)
            waiting += plans[v][0]
        elif waiting.pop() not in done:
            done[v] = plans[v][1](*(done[part] for part in plans[v][0]))
    return [done[value] for value in values]
