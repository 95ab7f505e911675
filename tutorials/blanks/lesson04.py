"""Lesson 4: a fork. Check with `python tutorials/check.py 4`."""

import numpy as np
from lesson02 import output_backward

from treelstm_np.layers.activations import sigmoid


def init_weights(rng, D, H):
    """Given. With this, 4.1 and 4.3, the file is a cell that `treelstm` can check and train."""
    shapes = {"W": (4 * H, D), "U": (4 * H, H), "b": (4 * H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def node_forward(weights, x, h_k, c_k):
    """4.1  Equations 2 to 8: your 2.1, for any K. x is (D,), and h_k and c_k are (K, H).

    Return h (H,), c (H,) and a cache for the backward step: (x, h_k, c_k, i, f, o, u, c).
    """
    raise NotImplementedError


def forget_backward(U_f, h_k, c_k, f, dc_total):
    """4.2  The forward pass was

        f = sigmoid(W_f @ x + h_k @ U_f.T + b_f)        c = i * u + (f * c_k).sum(axis=0)

    h_k, c_k and f are (K, H), and dc_total is (H,). Return dU_f (H, H), db_f (H,), dc_k (K, H),
    and the forget gates' contribution to dh_k (K, H). At a leaf, K is 0.
    """
    raise NotImplementedError


def node_backward(weights, cache, dh, dc):
    """4.3  The backward step for equations 2 to 8, for any K, including 0. Use your 2.2 and 4.2.

        x, h_k, c_k, i, f, o, u, c = cache
        U_i, U_o, U_u, U_f = np.split(weights["U"], 4)      # and the same for "W" and "b"

    x is (D,); h_k, c_k and f are (K, H); the rest are (H,). Return a dict of the gradients for
    "W" (4H, D), "U" (4H, H) and "b" (4H,), and then dx (D,), dh_k (K, H) and dc_k (K, H).
    """
    raise NotImplementedError


def child_max_backward(h_k, dh_max):
    """4.4  In place of equation 2, take h_max = h_k.max(axis=0).

    h_k is (K, H), with K at least 1. Given dh_max (H,), return dh_k (K, H). Two equal leaves
    tie for the largest value. Then give the gradient to one of them, or share it between them.
    """
    raise NotImplementedError
