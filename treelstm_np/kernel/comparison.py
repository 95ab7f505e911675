"""`layers.comparison` on the kernel: the same functions, with the same results."""

from collections.abc import Sequence

from treelstm_np import kernel
from treelstm_np.arrays import Array


def forward(h_txt: Array, h_hyp: Array, features: Sequence[str]) -> Array:
    """From two (B, H) arrays to r (B, F * H), the chosen features side by side."""
    h_txt, h_hyp = kernel.contiguous(h_txt.dtype, h_txt, h_hyp)
    r: Array = kernel.load(h_txt.dtype).comparison_forward(h_txt, h_hyp, features)
    return r


def backward(h_txt: Array, h_hyp: Array, features: Sequence[str], dr: Array) -> tuple[Array, Array]:
    """From dr (B, F * H) to dh_txt and dh_hyp (B, H)."""
    h_txt, h_hyp, dr = kernel.contiguous(h_txt.dtype, h_txt, h_hyp, dr)
    dh_txt, dh_hyp = kernel.load(h_txt.dtype).comparison_backward(h_txt, h_hyp, features, dr)
    return dh_txt, dh_hyp
