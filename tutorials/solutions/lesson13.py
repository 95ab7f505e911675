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
    q = w["W_q"] @ x
    alpha = softmax(h_k @ q) if len(h_k) else np.zeros(0, h_k.dtype)
    m = alpha @ h_k
    z = sigmoid(w["W_z"] @ x + w["U_z"] @ m + w["b_z"])
    r = sigmoid(w["W_r"] @ x + w["U_r"] @ m + w["b_r"])
    u = np.tanh(w["W_u"] @ x + w["U_u"] @ (r * m) + w["b_u"])
    return z * m + (1 - z) * u, (x, h_k, q, alpha, m, z, r, u)


def node_backward(w, cache, dh):
    """13.2  Derive it on paper first. Your 2.2 serves for the two sigmoid gates.

    Return a dict with the gradient of each weight, and then dx (D,) and dh_k (K, H).
    """
    x, h_k, q, alpha, m, z, r, u = cache
    da_u = dh * (1 - z) * (1 - u**2)
    drm = da_u @ w["U_u"]
    dw = {"W_u": np.outer(da_u, x), "U_u": np.outer(da_u, r * m), "b_u": da_u}
    dx, dm = da_u @ w["W_u"], dh * z + drm * r
    for g, gate, dgate in [("z", z, dh * (m - u)), ("r", r, drm * m)]:
        dW, dU, db, dx_g, dm_g = gate_backward(w[f"W_{g}"], w[f"U_{g}"], x, m, gate, dgate)
        dw |= {f"W_{g}": dW, f"U_{g}": dU, f"b_{g}": db}
        dx, dm = dx + dx_g, dm + dm_g
    dalpha = h_k @ dm
    dscores = alpha * (dalpha - alpha @ dalpha)
    dq = dscores @ h_k
    dw["W_q"] = np.outer(dq, x)
    dh_k = np.outer(alpha, dm) + np.outer(dscores, q)
    return dw, dx + dq @ w["W_q"], dh_k
