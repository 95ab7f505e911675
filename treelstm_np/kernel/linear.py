"""`layers.linear` on the kernel: the same functions, with the same results."""

from treelstm_np import kernel
from treelstm_np.arrays import Array


def forward(W: Array, b: Array, x: Array) -> Array:
    """From x (B, n_in) to y (B, n_out)."""
    y: Array = kernel.load(W.dtype).linear_forward(W, b, *kernel.contiguous(W.dtype, x), False)
    return y


def backward(W: Array, x: Array, dy: Array) -> tuple[Array, Array, Array]:
    """From dy (B, n_out) to dW, db and dx."""
    dW, db, dx = kernel.load(W.dtype).linear_backward(W, *kernel.contiguous(W.dtype, x, dy))
    return dW, db, dx
