"""The comparison head, equations 9 to 13: from two sentence vectors to a score for each label.

`comparison.py` has equations 9 to 11, and `mlp.py` has 12 and 13. Shapes: B pairs, H hidden size,
C outputs. `W0` holds the three matrices of equation 12 side by side.
"""

from collections.abc import Sequence
from itertools import pairwise
from types import ModuleType
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.layers import comparison, linear, mlp


class Operations(NamedTuple):
    """The modules that do the arithmetic. `kernel/` has a compiled twin of each."""

    comparison: ModuleType
    linear: ModuleType


NUMPY = Operations(comparison, linear)


class Cache(NamedTuple):
    """What the backward pass needs."""

    h_txt: Array
    h_hyp: Array
    features: Sequence[str]
    layers: mlp.Cache
    operations: Operations


def init_weights(rng: np.random.Generator, n_in: int, sizes: Sequence[int], C: int) -> Weights:
    """Draw the head's initial weights.

    Args:
        rng: The source of random numbers.
        n_in: F * H, the size of the comparison features.
        sizes: The size of each hidden layer.
        C: The number of outputs.

    Returns:
        `W0`, `b0` and so on, then `Wp` and `bp`.
    """
    weights, sizes = {}, [n_in, *sizes]
    for n, (below, above) in enumerate(pairwise(sizes)):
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
    activation: str = "sigmoid",
    operations: Operations = NUMPY,
) -> tuple[Array, Cache]:
    """Score each label.

    Args:
        weights: As from `init_weights`.
        h_txt, h_hyp: (B, H) the two sentence vectors.
        features: Names from `comparison.FEATURES`.
        rate: The dropout rate for each layer's input.
        rng: Draws the dropout masks. With `None` there is no dropout.
        activation: "sigmoid", as in the paper, or "relu".
        operations: The modules to compute with. The default is plain NumPy.

    Returns:
        The logits (B, C), and the cache for `backward`.
    """
    r = operations.comparison.forward(h_txt, h_hyp, features)  # (9 to 11)
    logits, layers = mlp.forward(weights, r, activation, rate, rng, operations.linear)  # (12, 13)
    return logits, Cache(h_txt, h_hyp, features, layers, operations)


def backward(weights: Weights, cache: Cache, dlogits: Array) -> tuple[Weights, Array, Array]:
    """Backpropagate through the head.

    Args:
        weights: As given to `forward`.
        cache: What `forward` returned.
        dlogits: (B, C) the upstream gradient.

    Returns:
        dweights, then dh_txt and dh_hyp (B, H).
    """
    h_txt, h_hyp, features, layers, operations = cache
    dweights, dr = mlp.backward(weights, layers, dlogits, operations.linear)  # (13, 12)
    dh_txt, dh_hyp = operations.comparison.backward(h_txt, h_hyp, features, dr)  # (11 to 9)
    return dweights, dh_txt, dh_hyp
