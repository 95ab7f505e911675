"""Weights under names that the word chooses, and a branch on the word."""

import numpy as np

NAMES = {0: "first", 1: "second", 2: "third"}


def init_weights(rng, D, H):
    matrices = {f"U_{name}": rng.normal(0, H**-0.5, (H, H)) for name in NAMES.values()}
    return {"W": rng.normal(0, D**-0.5, (H, D))} | matrices


def node_forward(w, x, word, h_k):
    name, sign = f"U_{NAMES[word % 3]}", -1 if word == 1 else 1
    s = sign * h_k.sum(axis=0)
    h = np.tanh(w["W"] @ x + w[name] @ s)
    return h, (x, s, h, name, sign, len(h_k))


def node_backward(w, cache, dh):
    x, s, h, name, sign, K = cache
    da = dh * (1 - h**2)
    return {"W": np.outer(da, x), name: np.outer(da, s)}, da @ w["W"], [sign * da @ w[name]] * K
