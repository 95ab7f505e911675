"""A neural tensor network over the first and last child, with einsum and tensordot."""

import numpy as np


def init_weights(rng, D, H):
    V = rng.normal(0, 0.5 / H, (H, 2 * H, 2 * H))
    return {"V": V, "U": rng.normal(0, H**-0.5, (H, 2 * H)), "W": rng.normal(0, D**-0.5, (H, D))}


def node_forward(w, x, h_k):
    K, H = h_k.shape
    pair = np.hstack((h_k[0], h_k[-1])) if K else np.zeros(2 * H)
    h = np.tanh(np.einsum("i,kij,j->k", pair, w["V"], pair) + w["U"].dot(pair) + np.dot(w["W"], x))
    return h, {"x": x, "pair": pair, "h": h, "K": K}


def node_backward(w, cache, dh):
    x, pair, h, K = cache.values()
    da = dh * (1 - np.square(h))
    mixed = np.tensordot(da, w["V"], axes=1)
    dpair = (mixed + mixed.T) @ pair + w["U"].T.dot(da)
    dh_k = np.zeros((K, len(h)))
    if K:
        dh_k[0] += dpair[: len(h)]
        dh_k[-1] += dpair[len(h) :]
    dV = da[:, None, None] * np.outer(pair, pair)
    return (
        {"V": dV, "U": da[:, np.newaxis] * pair, "W": np.einsum("h,d", da, x).T},
        da @ w["W"],
        dh_k,
    )
