"""`aligned.layers.pooling` on the kernel: the same functions, with the same results."""

import numpy as np

from treelstm_np import kernel
from treelstm_np.arrays import Array, Indices


def forward(h: Array, starts: Indices, weight: Array) -> Array:
    """From h (N, H) to s (T, 2H): each tree's mean, weighted by `weight` (N,), and its maximum."""
    h, weight = kernel.contiguous(h.dtype, h, weight)
    s: Array = kernel.load(h.dtype).pooling_forward(h, np.array(starts, np.intp), weight)
    return s


def backward(h: Array, starts: Indices, weight: Array, s: Array, ds: Array) -> Array:
    """From ds (T, 2H) to dh (N, H)."""
    h, weight, s, ds = kernel.contiguous(h.dtype, h, weight, s, ds)
    dh: Array = kernel.load(h.dtype).pooling_backward(h, np.array(starts, np.intp), weight, s, ds)
    return dh
