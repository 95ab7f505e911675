"""An LSTM that writes its gradients through views of stacked arrays, with a masked sigmoid."""

import numpy as np


def sigmoid(a):
    out = np.empty_like(a)
    positive = a >= 0
    out[positive] = 1 / (1 + np.exp(-a[positive]))
    e = np.exp(a[~positive])
    out[~positive] = e / (1 + e)
    return out


def init_weights(rng, D, H):
    W, U = rng.normal(0, D**-0.5, (4 * H, D)), rng.normal(0, H**-0.5, (4 * H, H))
    return {"W": W, "U": U, "b": np.zeros(4 * H)}


def node_forward(w, x, h_k, c_k):
    H = h_k.shape[1]
    a = w["W"] @ x + w["b"]
    a[: 3 * H] += w["U"][: 3 * H] @ h_k.sum(0)
    gates = a.reshape(4, H)
    gates[:2] = sigmoid(gates[:2])
    np.tanh(gates[2], out=gates[2])
    i, o, u, a_f = gates
    f = sigmoid(a_f + h_k @ w["U"][3 * H :].T)
    c = i * u + np.sum(f * c_k, axis=0)
    return o * np.tanh(c), c, (x, h_k, c_k, a, f, c)


def node_backward(w, cache, dh, dc):
    x, h_k, c_k, a, f, c = cache
    H = len(c)
    i, o, u, _ = np.split(a, 4)
    da, dU = np.zeros(4 * H, dtype=x.dtype), np.zeros_like(w["U"])
    da_i, da_o, da_u, da_f = np.split(da, 4)
    dc += dh * o * (1 - np.tanh(c) ** 2)
    da_i += dc * u * i * (1 - i)
    da_o[:] = dh * np.tanh(c) * o * (1 - o)
    da_u[...] = dc * i * (1 - u * u)
    dh_k = np.empty_like(h_k)
    for k in range(h_k.shape[0]):
        da_fk = dc * c_k[k] * f[k] * (1 - f[k])
        da_f += da_fk
        dU[3 * H :, :] += np.outer(da_fk, h_k[k])
        dh_k[k] = da_fk @ w["U"][3 * H :]
    dU[: 3 * H] += np.outer(da[: 3 * H], h_k.sum(0))
    dh_k += da[: 3 * H] @ w["U"][: 3 * H]
    return {"W": np.outer(da, x), "U": dU, "b": da}, da @ w["W"], dh_k, f * dc[None, :]
