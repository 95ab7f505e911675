"""Give pairs of like length and pairs with one long side their own weights in the next layer.

Between two sentences that are alike, one unmatched word decides the answer. Against a long text
it often does not, and most of that text is beside the point.
Shapes: B pairs, G pooled features of one side.
"""

import numpy as np

from treelstm_np.arrays import Array, Indices


def balance(starts: Indices) -> Array:
    """q (B, 1): 0 if one side has half the other's nodes or fewer, and 1 from three quarters."""
    sizes = np.diff(starts).reshape(2, -1, 1)
    q: Array = (4 * sizes.min(axis=0) / sizes.max(axis=0) - 2).clip(0, 1)
    return q.astype(np.float32)


def forward(g_txt: Array, g_hyp: Array, q: Array) -> Array:
    """From two (B, G) arrays to z (B, 3G)."""
    return np.hstack([q * g_txt, q * g_hyp, (1 - q) * g_hyp])


def backward(q: Array, dz: Array) -> tuple[Array, Array]:
    """From dz (B, 3G) to dg_txt and dg_hyp."""
    dalike_txt, dalike_hyp, dlong_hyp = np.hsplit(dz, 3)
    return q * dalike_txt, q * dalike_hyp + (1 - q) * dlong_hyp
