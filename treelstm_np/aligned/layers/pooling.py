"""Sum up each tree's nodes in one vector: their weighted mean, beside their maximum.

Shapes: h (N, H) for N nodes. Tree t of T owns the rows `starts[t]:starts[t + 1]`.
"""

import numpy as np

from treelstm_np.arrays import Array, Indices


def mean_weights(mask: Array, starts: Indices) -> Array:
    """Scale a mask (N,) of 0s and 1s so that each tree's add up to 1, if it has any."""
    totals = np.maximum(np.add.reduceat(mask, starts[:-1]), 1)
    weight: Array = mask / totals.repeat(np.diff(starts))
    return weight


def forward(h: Array, starts: Indices, weight: Array) -> Array:
    """Return s (T, 2H). Node j counts for `weight[j]` of its tree's mean."""
    s_mean = np.add.reduceat(h * weight[:, None], starts[:-1])
    s_max = np.maximum.reduceat(h, starts[:-1])
    return np.concatenate([s_mean, s_max], axis=1)


def backward(h: Array, starts: Indices, weight: Array, s: Array, ds: Array) -> Array:
    """From ds (T, 2H) to dh (N, H)."""
    H, sizes = h.shape[1], np.diff(starts)
    ds_mean, ds_max = ds[:, :H], ds[:, H:]
    won = (h == s[:, H:].repeat(sizes, axis=0)).astype(h.dtype)
    ties = np.add.reduceat(won, starts[:-1])  # nodes that tie for a maximum split its gradient
    dh_max = won * (ds_max / ties).repeat(sizes, axis=0)
    dh: Array = dh_max + weight[:, None] * ds_mean.repeat(sizes, axis=0)
    return dh
