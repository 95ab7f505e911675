"""The comparison head, equations 9 to 13: from two sentence vectors to a score for each label.

Shapes: B pairs, H hidden size, C outputs. The weights `W0`, `b0` are equation 12's, with its
three matrices side by side. More sigmoid layers may follow, as `W1`, `b1` and so on. `Wp` and
`bp` are equation 13's; its softmax is part of the loss.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.layers import comparison, dropout, linear
from treelstm_np.layers.activations import sigmoid


class Cache(NamedTuple):
    """What the backward pass needs. The lists have one entry for each layer."""

    h_txt: Array
    h_hyp: Array
    features: Sequence[str]
    x: list[Array]  # the layer's input, after dropout
    mask: list[Array | None]
    h_s: list[Array]  # the layer's output; the last layer, which has no sigmoid, is left out


def init_weights(rng: np.random.Generator, n_in: int, sizes: Sequence[int], C: int) -> Weights:
    """Draw the head's initial weights.

    Args:
        rng: The source of random numbers.
        n_in: F * H, the size of the comparison features.
        sizes: The size of each sigmoid layer.
        C: The number of outputs.

    Returns:
        `W0`, `b0` and so on, then `Wp` and `bp`.
    """
    weights = {}
    for n, (below, above) in enumerate(pairwise([n_in, *sizes])):
        weights[f"W{n}"], weights[f"b{n}"] = linear.init(rng, below, above)
    weights["Wp"], weights["bp"] = linear.init(rng, sizes[-1], C)
    return weights


def forward(
    weights: Weights,
    h_txt: Array,
    h_hyp: Array,
    features: Sequence[str],
    rate: float = 0.0,
    rng: np.random.Generator | None = None,
) -> tuple[Array, Cache]:
    """Score each label.

    Args:
        weights: As from `init_weights`.
        h_txt, h_hyp: (B, H) the two sentence vectors.
        features: Names from `comparison.FEATURES`.
        rate: The dropout rate for each layer's input.
        rng: Draws the dropout masks. With `None` there is no dropout.

    Returns:
        The logits (B, C), and the cache for `backward`.
    """
    r = comparison.forward(h_txt, h_hyp, features)  # (9 to 11)
    x, mask = dropout.forward(r, rate, rng)
    cache = Cache(h_txt, h_hyp, features, [x], [mask], [])
    for n in range(len(weights) // 2 - 1):
        h_s = sigmoid(linear.forward(weights[f"W{n}"], weights[f"b{n}"], x))  # (12)
        x, mask = dropout.forward(h_s, rate, rng)
        cache.h_s.append(h_s)
        cache.x.append(x)
        cache.mask.append(mask)
    logits = linear.forward(weights["Wp"], weights["bp"], x)  # (13)
    return logits, cache


def backward(weights: Weights, cache: Cache, dlogits: Array) -> tuple[Weights, Array, Array]:
    """Backpropagate through the head.

    Args:
        weights: As given to `forward`.
        cache: What `forward` returned.
        dlogits: (B, C) the upstream gradient.

    Returns:
        dweights, then dh_txt and dh_hyp (B, H).
    """
    dweights = {}
    dweights["Wp"], dweights["bp"], dx = linear.backward(weights["Wp"], cache.x[-1], dlogits)
    for n, h_s in reversed(list(enumerate(cache.h_s))):
        dh_s = dropout.backward(cache.mask[n + 1], dx)
        da_s = dh_s * h_s * (1 - h_s)  # (12)
        dweights[f"W{n}"], dweights[f"b{n}"], dx = linear.backward(
            weights[f"W{n}"], cache.x[n], da_s
        )
    dr = dropout.backward(cache.mask[0], dx)
    dh_txt, dh_hyp = comparison.backward(cache.h_txt, cache.h_hyp, cache.features, dr)
    return dweights, dh_txt, dh_hyp
