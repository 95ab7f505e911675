"""`layers.linear` on the kernel: the same functions, with the same results."""

from treelstm_np import kernel, threads
from treelstm_np.arrays import Array


def forward(W: Array, b: Array, x: Array) -> Array:
    """From x (B, n_in) to y (B, n_out)."""
    (x,) = kernel.contiguous(W.dtype, x)
    y: Array = kernel.load(W.dtype).linear_forward(W, b, x, threads.current())
    return y


def backward(W: Array, x: Array, dy: Array) -> tuple[Array, Array, Array]:
    """From dy (B, n_out) to dW, db and dx."""
    x, dy = kernel.contiguous(W.dtype, x, dy)
    dW, db, dx = kernel.load(W.dtype).linear_backward(W, x, dy, threads.current())
    return dW, db, dx
