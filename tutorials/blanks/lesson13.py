"""Lesson 13: a cell that the course never shows. Check with `python tutorials/check.py 13`.

A Tree-GRU with attention over its children. It has a hidden state h, and no cell state.

    alpha = softmax(h_k @ (W_q @ x))            (K,)  how much to attend to each child
    m = alpha @ h_k                             (H,)  their weighted mean; zeros at a leaf
    z = sigmoid(W_z @ x + U_z @ m + b_z)        update gate
    r = sigmoid(W_r @ x + U_r @ m + b_r)        reset gate
    u = tanh(W_u @ x + U_u @ (r * m) + b_u)     candidate
    h = z * m + (1 - z) * u

When both pass: treelstm train --cell tutorials/answers/lesson13.py --preset paper-1
"""

import numpy as np
from lesson02 import gate_backward

from treelstm_np.layers.activations import sigmoid, softmax


def init_weights(rng, D, H):
    """Given. "W_q", and a "W_", "U_" and "b_" for each of z, r and u."""
    shapes = {"W_q": (H, D)}
    for gate in "zru":
        shapes |= {f"W_{gate}": (H, D), f"U_{gate}": (H, H), f"b_{gate}": (H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def node_forward(w, x, h_k):
    """13.1  The equations above. x is (D,) and h_k is (K, H), where K is 0 at a leaf.

    Return h (H,), and a cache for your 13.2.
    """
    raise NotImplementedError


def node_backward(w, cache, dh):
    """13.2  Derive it on paper first. Your 2.2 serves for the two sigmoid gates.

    Return a dict with the gradient of each weight, and then dx (D,) and dh_k (K, H).
    """
    raise NotImplementedError
