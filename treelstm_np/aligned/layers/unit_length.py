"""Scale each row of v (V, D) to length 1, so that vectors from any source weigh the same."""

import numpy as np

from treelstm_np.arrays import Array

EPSILON = 1e-6  # a zero vector stays zero


def forward(v: Array) -> tuple[Array, Array]:
    """Return y (V, D) and the lengths (V, 1)."""
    length = np.sqrt((v * v).sum(axis=1, keepdims=True) + EPSILON)
    return v / length, length


def backward(y: Array, length: Array, dy: Array) -> Array:
    """Return dv. Stretching a vector changes nothing, so the part of dy along y drops out."""
    dv: Array = (dy - y * (y * dy).sum(axis=1, keepdims=True)) / length
    return dv
