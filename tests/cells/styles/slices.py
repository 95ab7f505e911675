"""A bilinear cell that fills its arrays one entry or slice at a time."""

import numpy as np


def init_weights(rng, D, H):
    return {"V": rng.normal(0, 1 / H, (H, H, H)), "W": rng.normal(0, D**-0.5, (H, D + 1))}


def node_forward(w, x, h_k):
    H = h_k.shape[1]
    s = np.mean(h_k, axis=0) if h_k.size else np.zeros(H)
    inputs = np.append(x, 1.0)
    a = w["W"] @ inputs
    for n in range(H):
        a[n] += s @ w["V"][n] @ s
    return np.tanh(a), (inputs, s, a, len(h_k))


def node_backward(w, cache, dh):
    inputs, s, a, K = cache
    da = dh / np.cosh(a) ** 2
    dV, ds = np.empty(w["V"].shape), 0
    for n, matrix in enumerate(w["V"]):
        dV[n] = da[n] * np.outer(s, s)
        ds = ds + da[n] * (matrix @ s + s @ matrix)
    dW = da.reshape(-1, 1) @ inputs.reshape(1, -1)
    return {"V": dV, "W": dW}, (da @ w["W"])[:-1], np.repeat(ds[None] / max(K, 1), K, axis=0)
