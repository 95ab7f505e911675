"""The largest, the smallest and the mean of the children, mixed into the word by a gate."""

import numpy as np


def init_weights(rng, D, H):
    shapes = {"word": (H, D), "gate": (H, D), "mix": (H, 3 * H), "skip": (H, D)}
    return {name: rng.normal(0, 0.4, shape) for name, shape in shapes.items()}


def node_forward(p, x, below):
    K, H = below.shape
    stats = np.zeros((3, H))
    if K:
        stats = np.stack([below.max(axis=0), below.min(axis=0), below.mean(axis=0)])
    e = p["word"] @ x
    g = 1 / (1 + np.exp(-p["gate"] @ x))
    m = np.tanh(p["mix"] @ stats.ravel() + e)
    y = np.tanh(g * m + (1 - g) * e + p["skip"] @ x)
    return y, (x, below, stats, e, g, m, y)


def node_backward(p, kept, dy):
    x, below, stats, e, g, m, y = kept
    K, H = below.shape
    dz = dy * (1 - y**2)
    dx = p["skip"].T @ dz
    de = dz * (1 - g)
    dgate = dz * (m - e) * g * (1 - g)
    dx += p["gate"].T @ dgate
    dm = dz * g * (1 - m**2)
    de += dm
    dx += p["word"].T @ de
    dstats = (p["mix"].T @ dm).reshape(3, H)
    dbelow = np.zeros((K, H))
    if K:
        units = np.arange(H)
        dbelow[below.argmax(axis=0), units] = dstats[0]
        dbelow[below.argmin(axis=0), units] += dstats[1]
        dbelow += dstats[2] / K
    dp = {"word": np.outer(de, x), "gate": np.outer(dgate, x), "skip": np.outer(dz, x)}
    dp["mix"] = np.outer(dm, stats)
    return dp, dx, dbelow
