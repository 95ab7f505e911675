"""`layers.head` on the kernel: the same functions, results and dropout masks."""

from collections.abc import Sequence

import numpy as np

from treelstm_np import kernel
from treelstm_np.arrays import Array, Weights
from treelstm_np.kernel import comparison
from treelstm_np.layers import dropout
from treelstm_np.layers.head import Cache


def forward(
    weights: Weights,
    h_txt: Array,
    h_hyp: Array,
    features: Sequence[str],
    rate: float = 0.0,
    rng: np.random.Generator | None = None,
) -> tuple[Array, Cache]:
    """From h_txt and h_hyp (B, H) to logits (B, C). Dropout acts if there is a generator."""
    dtype = weights["Wp"].dtype
    linear_forward = kernel.load(dtype).linear_forward
    h_txt, h_hyp = kernel.contiguous(dtype, h_txt, h_hyp)
    x, mask = dropout.forward(comparison.forward(h_txt, h_hyp, features), rate, rng)  # (9 to 11)
    cache = Cache(h_txt, h_hyp, features, [x], [mask], [])
    for n in range(len(weights) // 2 - 1):
        h_s = linear_forward(weights[f"W{n}"], weights[f"b{n}"], x, with_sigmoid=True)  # (12)
        x, mask = dropout.forward(h_s, rate, rng)
        cache.h_s.append(h_s)
        cache.x.append(x)
        cache.mask.append(mask)
    return linear_forward(weights["Wp"], weights["bp"], x, with_sigmoid=False), cache  # (13)


def backward(weights: Weights, cache: Cache, dlogits: Array) -> tuple[Weights, Array, Array]:
    """From dlogits (B, C) to dweights, dh_txt and dh_hyp (B, H)."""
    dtype, dweights = weights["Wp"].dtype, {}
    linear_backward = kernel.load(dtype).linear_backward
    dlogits = np.ascontiguousarray(dlogits, dtype)
    dweights["Wp"], dweights["bp"], dx = linear_backward(weights["Wp"], cache.x[-1], dlogits)
    for n, h_s in reversed(list(enumerate(cache.h_s))):
        da_s = dropout.backward(cache.mask[n + 1], dx) * h_s * (1 - h_s)  # (12)
        dweights[f"W{n}"], dweights[f"b{n}"], dx = linear_backward(
            weights[f"W{n}"], cache.x[n], da_s
        )
    dr = dropout.backward(cache.mask[0], dx)
    return dweights, *comparison.backward(cache.h_txt, cache.h_hyp, cache.features, dr)
