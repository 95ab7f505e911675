"""A multilayer perceptron, equations 12 and 13: from a vector to a score for each label.

Every network's head ends in one. Shapes: B rows, C outputs. The weights `W0`, `b0` are equation
12's. More hidden layers may follow, as `W1`, `b1` and so on. `Wp` and `bp` are equation 13's; its
softmax is part of the loss.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.layers import dropout, linear
from treelstm_np.layers.activations import sigmoid


class Cache(NamedTuple):
    """What the backward pass needs. The lists have one entry for each layer."""

    activation: str
    x: list[Array]  # the layer's input, after dropout
    mask: list[Array | None]
    h_s: list[Array]  # the layer's output; the last layer, which has no activation, is left out


def forward(
    weights: Weights,
    r: Array,
    activation: str = "sigmoid",
    rate: float = 0.0,
    rng: np.random.Generator | None = None,
    linear: ModuleType = linear,
) -> tuple[Array, Cache]:
    """Score each label.

    Args:
        weights: As from `head.init_weights`.
        r: (B, n_in) the inputs.
        activation: "sigmoid" or "relu", for the hidden layers.
        rate: The dropout rate for each layer's input.
        rng: Draws the dropout masks. With `None` there is no dropout.
        linear: The module that computes W x + b: `layers.linear`, or `kernel.linear`.

    Returns:
        The logits (B, C), and the cache for `backward`.
    """
    x, mask = dropout.forward(r, rate, rng)
    cache = Cache(activation, [x], [mask], [])
    for n in range(len(weights) // 2 - 1):
        a_s = linear.forward(weights[f"W{n}"], weights[f"b{n}"], x)
        h_s = sigmoid(a_s) if activation == "sigmoid" else a_s * (a_s.real > 0)  # (12)
        x, mask = dropout.forward(h_s, rate, rng)
        cache.h_s.append(h_s)
        cache.x.append(x)
        cache.mask.append(mask)
    logits = linear.forward(weights["Wp"], weights["bp"], x)  # (13)
    return logits, cache


def backward(
    weights: Weights, cache: Cache, dlogits: Array, linear: ModuleType = linear
) -> tuple[Weights, Array]:
    """Backpropagate through the layers.

    Args:
        weights, linear: As given to `forward`.
        cache: What `forward` returned.
        dlogits: (B, C) the upstream gradient.

    Returns:
        dweights, and dr (B, n_in).
    """
    dweights = {}
    dweights["Wp"], dweights["bp"], dx = linear.backward(weights["Wp"], cache.x[-1], dlogits)
    for n, h_s in reversed(list(enumerate(cache.h_s))):
        dh_s = dropout.backward(cache.mask[n + 1], dx)
        da_s = dh_s * h_s * (1 - h_s) if cache.activation == "sigmoid" else dh_s * (h_s > 0)  # (12)
        dweights[f"W{n}"], dweights[f"b{n}"], dx = linear.backward(
            weights[f"W{n}"], cache.x[n], da_s
        )
    return dweights, dropout.backward(cache.mask[0], dx)
