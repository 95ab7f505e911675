"""Give each node its word's vector, and how that differs from its counterpart's.

Shapes: N nodes, V distinct words, P size of a projected vector in e (V, P).
"""

import numpy as np

from treelstm_np.aligned.layers.sparse_linear import add_rows
from treelstm_np.arrays import Array, Indices


def forward(e: Array, own: Indices, other: Indices) -> Array:
    """From the rows (N,) of each node's word and of its counterpart's, to x (N, 2P)."""
    return np.concatenate([e[own], e[own] - e[other]], axis=1)


def backward(V: int, own: Indices, other: Indices, dx: Array) -> Array:
    """From dx (N, 2P) to de (V, P)."""
    dplain, ddifference = np.hsplit(dx, 2)
    de = np.zeros((V, dplain.shape[1]), dx.dtype)
    add_rows(de, own, dplain + ddifference)
    add_rows(de, other, -ddifference)
    return de
