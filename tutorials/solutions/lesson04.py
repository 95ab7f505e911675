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
    H = h_k.shape[1]
    Wx_b, U = weights["W"] @ x + weights["b"], weights["U"]
    a_i, a_o, a_u = (Wx_b[: 3 * H] + U[: 3 * H] @ h_k.sum(axis=0)).reshape(3, H)
    i, o, u = sigmoid(a_i), sigmoid(a_o), np.tanh(a_u)
    f = sigmoid(Wx_b[3 * H :] + h_k @ U[3 * H :].T)
    c = i * u + (f * c_k).sum(axis=0)
    return o * np.tanh(c), c, (x, h_k, c_k, i, f, o, u, c)


def forget_backward(U_f, h_k, c_k, f, dc_total):
    """4.2  The forward pass was

        f = sigmoid(W_f @ x + h_k @ U_f.T + b_f)        c = i * u + (f * c_k).sum(axis=0)

    h_k, c_k and f are (K, H), and dc_total is (H,). Return dU_f (H, H), db_f (H,), dc_k (K, H),
    and the forget gates' contribution to dh_k (K, H). At a leaf, K is 0.
    """
    da_f = dc_total * c_k * f * (1 - f)
    return da_f.T @ h_k, da_f.sum(axis=0), dc_total * f, da_f @ U_f


def node_backward(weights, cache, dh, dc):
    """4.3  The backward step for equations 2 to 8, for any K, including 0. Use your 2.2 and 4.2.

        x, h_k, c_k, i, f, o, u, c = cache
        U_i, U_o, U_u, U_f = np.split(weights["U"], 4)      # and the same for "W" and "b"

    x is (D,); h_k, c_k and f are (K, H); the rest are (H,). Return a dict of the gradients for
    "W" (4H, D), "U" (4H, H) and "b" (4H,), and then dx (D,), dh_k (K, H) and dc_k (K, H).
    """
    x, h_k, c_k, i, f, o, u, c = cache
    U_i, U_o, U_u, U_f = weights["U"].reshape(4, len(c), -1)

    do, dc_total = output_backward(o, c, dh, dc)
    da_i = dc_total * u * i * (1 - i)
    da_o = do * o * (1 - o)
    da_u = dc_total * i * (1 - u**2)
    dU_f, db_f, dc_k, dh_k_by_f = forget_backward(U_f, h_k, c_k, f, dc_total)

    dh_k = da_i @ U_i + da_o @ U_o + da_u @ U_u + dh_k_by_f
    db = np.concatenate([da_i, da_o, da_u, db_f])
    dU = np.concatenate([np.outer(db[: 3 * len(c)], h_k.sum(axis=0)), dU_f])
    return {"W": np.outer(db, x), "U": dU, "b": db}, db @ weights["W"], dh_k, dc_k


def child_max_backward(h_k, dh_max):
    """4.4  In place of equation 2, take h_max = h_k.max(axis=0).

    h_k is (K, H), with K at least 1. Given dh_max (H,), return dh_k (K, H). Two equal leaves
    tie for the largest value. Then give the gradient to one of them, or share it between them.
    """
    winners = h_k == h_k.max(axis=0)
    return dh_max * winners / winners.sum(axis=0)
