"""A matrix for each dependency relation, and a bias for each word."""

import numpy as np


def init_weights(rng, D, H, words, relations):
    U = rng.normal(0, H**-0.5, (relations, H, H))
    return {"W": rng.normal(0, D**-0.5, (H, D)), "U": U, "b": rng.normal(0, 0.1, (words, H))}


def node_forward(w, x, h_k, word, relation):
    h = np.tanh(w["W"] @ x + np.einsum("kij,kj->i", w["U"][relation], h_k) + w["b"][word])
    return h, (x, h_k, word, relation, h)


def node_backward(w, cache, dh):
    x, h_k, word, relation, h = cache
    da = dh * (1 - h**2)
    dU, db = np.zeros_like(w["U"]), np.zeros_like(w["b"])
    for r, child in zip(relation, h_k, strict=True):
        dU[r] += np.outer(da, child)
    db[word] = da
    return {"W": np.outer(da, x), "U": dU, "b": db}, da @ w["W"], da @ w["U"][relation]
