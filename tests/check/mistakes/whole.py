"""A gated mean of the children, written over a whole forest with an array for each quantity."""

import numpy as np


def init_weights(rng, D, H):
    return {"A": rng.normal(size=(D, 2 * H)), "B": rng.normal(0, 0.5, (H, 2 * H))}


def forward(forest, inputs, w):
    N, H = len(forest), len(w["B"])
    X = inputs.table[inputs.rows]
    Z = X @ w["A"]
    M, G, U, h = np.zeros((4, N, H), Z.dtype)
    for j in forest.order:
        for k in forest.children[j]:
            M[j] += h[k] / len(forest.children[j])
        z = Z[j] + M[j] @ w["B"]
        G[j] = 1 / (1 + np.exp(-z[:H]))
        U[j] = np.tanh(z[H:])
        h[j] = G[j] * U[j] + (1 - G[j]) * M[j]
    return h, (inputs, X, M, G, U)


def backward(forest, w, cache, dh):
    inputs, X, M, G, U = cache
    N, H = dh.shape
    dZ = np.zeros((N, 2 * H))
    for j in forest.order[::-1]:
        # or: for j in forest.order:
        dZ[j, :H] = dh[j] * (U[j] - M[j]) * G[j] * (1 - G[j])
        # or: dZ[j, :H] = dh[j] * U[j] * G[j] * (1 - G[j])
        dZ[j, H:] = dh[j] * G[j] * (1 - U[j] ** 2)
        # or: dZ[j, :H] = dh[j] * G[j] * (1 - U[j] ** 2)
        # or: dZ[:, H:] = dh[j] * G[j] * (1 - U[j] ** 2)
        dm = w["B"] @ dZ[j]
        dm += dh[j] * (1 - G[j])
        # or: pass
        for k in forest.children[j]:
            dh[k] += dm / len(forest.children[j])
            # or: dh[k] += dm
            # or: dh[k] = dm / len(forest.children[j])
    dtable = np.zeros_like(inputs.table)
    np.add.at(dtable, inputs.rows, dZ @ w["A"].T)
    # or: dtable[inputs.rows] = dZ @ w["A"].T
    return {"A": X.T @ dZ, "B": M.T @ dZ}, dtable
    # or: return {"A": X.T @ dZ, "B": U.T @ dZ}, dtable
