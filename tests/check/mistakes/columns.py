"""A binary Tree-LSTM with one matrix for five gates, and column vectors inside."""

import numpy as np

CHILDREN = (0, 1, 2)


def init_weights(rng, D, H):
    return {"W": rng.normal(0, 0.4, (5 * H, D + 2 * H)), "b": np.zeros((5 * H, 1))}


def node_forward(params, x, h_k, c_k):
    K, H = h_k.shape
    hs, cs = np.zeros((2, 2, H), h_k.dtype)
    hs[:K], cs[:K] = h_k, c_k
    v = np.concatenate([x, hs[0], hs[1]]).reshape(-1, 1)
    pre = (params["W"] @ v + params["b"]).reshape(5, H)
    gates = 1 / (1 + np.exp(-pre))
    gates[4] = np.tanh(pre[4])
    i, fl, fr, o, g = gates
    c = i * g + fl * cs[0] + fr * cs[1]
    return o * np.tanh(c), c, (K, v, gates, cs, c)


def node_backward(params, cache, dh, dc):
    K, v, gates, cs, c = cache
    H = len(c)
    i, fl, fr, o, g = gates
    # or: i, o, fl, fr, g = gates
    t = np.tanh(c)
    dc = dc + dh * o * (1 - t * t)
    # or: dc = dc + dh * (1 - t * t)
    # or: pass
    dgates = np.zeros((5, H))
    dgates[0] = dc * g
    dgates[1:3] = dc * cs
    # or: dgates[1:3] = dc * cs[::-1]
    # or: dgates[1] = dc * cs[0]
    dgates[3] = dh * t
    # or: dgates[3] = dc * t
    # or: dgates[2] = dh * t
    dgates[4] = dc * i
    # or: pass
    dgates[:4] *= gates[:4] * (1 - gates[:4])
    # or: dgates[:3] *= gates[:3] * (1 - gates[:3])
    # or: dgates *= gates * (1 - gates)
    dgates[4] *= 1 - g**2
    # or: dgates[4] = 1 - g**2
    dpre = dgates.reshape(-1, 1)
    # or: dpre = dgates.T.reshape(-1, 1)
    dv = (params["W"].T @ dpre).ravel()
    dhs = dv[-2 * H :].reshape(2, H)
    # or: dhs = dv[: 2 * H].reshape(2, H)
    # or: dhs = dv[-2 * H :].reshape(H, 2).T
    dcs = np.stack([dc * fl, dc * fr])
    # or: dcs = np.stack([dc * fl, dc * fl])
    return {"W": dpre @ v.T, "b": dpre}, dv[: -2 * H], dhs[:K], dcs[:K]
