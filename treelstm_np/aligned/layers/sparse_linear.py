"""A linear layer over hashed sparse features: each feature adds its row of W (S, E) to a sum.

Shapes: K features, S buckets, T sums of size E. Feature n has the row `buckets[n]`, and is added to
the sum `owners[n]`.
"""

import numpy as np

from treelstm_np.arrays import Array, Indices

SCALE = 0.6  # scales down sparse features, which are many and correlated


def forward(W: Array, buckets: Indices, owners: Indices, T: int) -> Array:
    """Return the sums y (T, E)."""
    y = np.zeros((T, W.shape[1]), W.dtype)
    add_rows(y, owners, SCALE * W[buckets])
    return y


def backward(dW: Array, buckets: Indices, owners: Indices, dy: Array) -> None:
    """From dy (T, E), fill dW (S, E)."""
    dW[:] = 0
    add_rows(dW, buckets, SCALE * dy[owners])


def add_rows(total: Array, rows: Indices, values: Array) -> None:
    """`total[rows] += values`, without losing repeated rows. `total` must be contiguous."""
    E = total.shape[1]
    # np.add.at is many times faster on a flat array.
    np.add.at(total.reshape(-1), (rows[:, None] * E + np.arange(E)).ravel(), values.ravel())
