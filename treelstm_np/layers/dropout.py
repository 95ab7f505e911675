"""Inverted dropout: kept entries are scaled up in training, so prediction needs no change."""

import numpy as np

from treelstm_np.arrays import Array


def forward(x: Array, rate: float, rng: np.random.Generator | None) -> tuple[Array, Array | None]:
    """Set a random fraction of x to zero.

    Args:
        x: An array of any shape.
        rate: The probability that an entry is dropped.
        rng: Draws the mask. With `None`, as in prediction, y is x.

    Returns:
        y, shaped like x, and the mask, which is `None` if nothing was dropped.
    """
    if rng is None or rate == 0:
        return x, None
    mask = (rng.random(x.shape, np.float32) >= rate) * x.dtype.type(1 / (1 - rate))
    return x * mask, mask


def backward(mask: Array | None, dy: Array) -> Array:
    """Backpropagate through dropout.

    Args:
        mask: The one that `forward` returned.
        dy: The upstream gradient.

    Returns:
        dx.
    """
    return dy if mask is None else dy * mask
