"""y = W x + b, for a batch. Shapes: x (B, n_in), W (n_out, n_in), b (n_out,), y (B, n_out)."""

import numpy as np

from treelstm_np.arrays import Array


def init(rng: np.random.Generator, n_in: int, n_out: int) -> tuple[Array, Array]:
    """Draw weights, scaled so that y starts small whatever the size of x.

    Args:
        rng: The source of random numbers.
        n_in, n_out: The sizes of x and y.

    Returns:
        W and b.
    """
    bound = 1 / np.sqrt(n_in)
    return rng.uniform(-bound, bound, (n_out, n_in)), np.zeros(n_out)


def forward(W: Array, b: Array, x: Array) -> Array:
    """Apply the layer.

    Args:
        W, b: The weights and the bias.
        x: (B, n_in) the inputs.

    Returns:
        y (B, n_out).
    """
    y: Array = x @ W.T + b
    return y


def backward(W: Array, x: Array, dy: Array) -> tuple[Array, Array, Array]:
    """Backpropagate through the layer.

    Args:
        W, x: As given to `forward`.
        dy: (B, n_out) the upstream gradient.

    Returns:
        dW, db and dx.
    """
    dW = dy.T @ x
    db = dy.sum(axis=0)
    dx = dy @ W
    return dW, db, dx
