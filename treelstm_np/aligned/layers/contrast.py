"""Give each node its word's vector, and how that differs from its counterpart's.

Shapes: N nodes, V distinct words, P size of a vector in the table e (V, P).
"""

import numpy as np

from treelstm_np.arrays import Array, Indices


def forward(e: Array, own: Indices, other: Indices) -> Array:
    """From the rows (N,) of each node's word and of its counterpart's, to x (N, 2P)."""
    return np.concatenate([e[own], e[own] - e[other]], axis=1)


def backward(V: int, own: Indices, other: Indices, dx: Array) -> Array:
    """From dx (N, 2P) to de (V, P)."""
    dplain, ddifference = np.hsplit(dx, 2)
    de: Array = _add_rows(V, own, dplain + ddifference) - _add_rows(V, other, ddifference)
    return de.astype(dx.dtype)


def _add_rows(V: int, rows: Indices, values: Array) -> Array:
    """`total[rows] += values`, were that not to lose repeats. This is np.add.at, but quicker."""
    P = values.shape[1]
    cells = rows[:, None] * P + np.arange(P)
    return np.bincount(cells.ravel(), values.ravel(), V * P).reshape(V, P)
