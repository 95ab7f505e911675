"""Child-Sum with stacked weights, whose gradients are filled in slice by slice."""

import numpy as np


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def init_weights(rng, D, H):
    return {"W": rng.normal(size=(4 * H, D)), "U": rng.normal(size=(4 * H, H)), "b": np.ones(4 * H)}


def node_forward(w, x, h_k, c_k):
    H = h_k.shape[1]
    h_sum = h_k.sum(axis=0)
    from_x = w["W"] @ x + w["b"]
    a = from_x[: 3 * H] + w["U"][: 3 * H] @ h_sum
    i, o, u = sigmoid(a[:H]), sigmoid(a[H : 2 * H]), np.tanh(a[2 * H :])
    f = sigmoid(from_x[3 * H :] + h_k @ w["U"][3 * H :].T)
    c = i * u + (f * c_k).sum(axis=0)
    return o * np.tanh(c), c, (x, h_k, c_k, h_sum, i, o, u, f, c)


def node_backward(w, cache, dh, dc):
    x, h_k, c_k, h_sum, i, o, u, f, c = cache
    K, H = h_k.shape
    dc += dh * o * (1 - np.tanh(c) ** 2)
    da = np.zeros(4 * H)
    da[:H] = dc * u * i * (1 - i)
    da[H : 2 * H] = dh * np.tanh(c) * o * (1 - o)
    da[2 * H : 3 * H] = dc * i * (1 - u**2)
    dU = np.zeros_like(w["U"])
    dU[: 3 * H] = np.outer(da[: 3 * H], h_sum)
    dh_k, dc_k = np.zeros((K, H)), np.zeros((K, H))
    for k in range(K):
        da_f = dc * c_k[k] * f[k] * (1 - f[k])
        da[3 * H :] += da_f
        dU[3 * H :] += np.outer(da_f, h_k[k])
        dh_k[k] += da[: 3 * H] @ w["U"][: 3 * H]
        dh_k[k] += da_f @ w["U"][3 * H :]
        dc_k[k] = dc * f[k]
    return {"W": np.outer(da, x), "U": dU, "b": da}, da @ w["W"], dh_k, dc_k
