"""Self-attention among a node and its children, with two heads."""

import numpy as np

from treelstm_np.layers.activations import softmax


def init_weights(rng, D, H):
    return {"W": rng.normal(0, D**-0.5, (H, D)), "QKV": rng.normal(0, H**-0.5, (3, 2, H, H))}


def node_forward(w, x, h_k):
    rows = np.vstack([w["W"] @ x, h_k])
    q, k, v = rows @ w["QKV"]
    p = softmax(q @ k.transpose(0, 2, 1) / np.sqrt(rows.shape[-1]))
    h = np.tanh((p @ v).mean(axis=(0, 1)))
    return h, (x, rows, q, k, v, p, h)


def node_backward(w, cache, dh):
    x, rows, q, k, v, p, h = cache
    dout = np.broadcast_to(dh * (1 - h**2) / (2 * len(rows)), v.shape)
    dp = np.einsum("...id,...jd->...ij", dout, v)
    ds = p * (dp - (dp * p).sum(-1, keepdims=True)) / np.sqrt(len(h))
    dqkv = np.stack([ds @ k, np.swapaxes(ds, -1, -2) @ q, p.mT @ dout])
    drows = np.einsum("abne,abde->nd", dqkv, w["QKV"], optimize=True)
    return {"W": np.outer(drows[0], x), "QKV": rows.T @ dqkv}, drows[0] @ w["W"], drows[1:]
