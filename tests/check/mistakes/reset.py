"""A Tree-GRU with a reset gate for each child, and a helper for each linear layer."""

from collections import namedtuple

import numpy as np

Cache = namedtuple("Cache", "x hk mean r gated z cand")


def sigmoid(t):
    return 1.0 / (1.0 + np.exp(-t))


def init_weights(rng, D, H):
    P = {f"W{g}": rng.normal(0, 0.5, (D, H)) for g in "rzc"}
    return P | {f"U{g}": rng.normal(0, 0.5, (H, H)) for g in "rzc"} | {"br": np.ones(H)}


def linear_backward(G, P, name, given, dout):
    G[name] = np.atleast_2d(given).T @ np.atleast_2d(dout)
    return dout @ P[name].T


def node_forward(P, x, hk):
    mean = hk.sum(0) / max(len(hk), 1)
    r = sigmoid(x @ P["Wr"] + hk @ P["Ur"] + P["br"])
    gated = (r * hk).sum(0)
    z = sigmoid(x @ P["Wz"] + mean @ P["Uz"])
    cand = np.tanh(x @ P["Wc"] + gated @ P["Uc"])
    return z * mean + (1 - z) * cand, Cache(x, hk, mean, r, gated, z, cand)


def node_backward(P, c, dh):
    G = {}
    dcand = dh * (1 - c.z) * (1 - c.cand**2)
    # or: dcand = dh * (1 - c.z) * (1 - c.cand)
    dz = dh * (c.mean - c.cand) * c.z * (1 - c.z)
    # or: dz = dh * (c.cand - c.mean) * c.z * (1 - c.z)
    dgated = linear_backward(G, P, "Uc", c.gated, dcand)
    # or: dgated = linear_backward(G, P, "Uc", c.mean, dcand)
    dmean = linear_backward(G, P, "Uz", c.mean, dz) + dh * c.z
    # or: dmean = linear_backward(G, P, "Uz", c.mean, dz)
    # or: dmean = linear_backward(G, P, "Uz", c.mean, dz) + dh
    dr = dgated * c.hk * c.r * (1 - c.r)
    # or: dr = dgated * c.mean * c.r * (1 - c.r)
    G["br"] = dr.sum(0)
    # or: G["br"] = dr.sum(0) / max(len(dr), 1)
    dhk = linear_backward(G, P, "Ur", c.hk, dr)
    dhk += dgated * c.r
    # or: dhk += dgated
    # or: pass
    dhk += dmean / max(len(c.hk), 1)
    # or: dhk += dmean
    # or: dhk[:1] += dmean / max(len(c.hk), 1)
    dx = linear_backward(G, P, "Wc", c.x, dcand)
    dx += linear_backward(G, P, "Wz", c.x, dz)
    # or: linear_backward(G, P, "Wz", c.x, dz)
    dx += linear_backward(G, P, "Wr", c.x, dr.sum(0))
    # or: dx = linear_backward(G, P, "Wr", c.x, dr.sum(0))
    return G, dx, dhk
