"""The starter file's Child-Sum cell, with its zeros filled in gate by gate and child by child."""

import numpy as np


def sigmoid(a):
    return 0.5 + 0.5 * np.tanh(0.5 * a)


def init_weights(rng, D, H):
    shapes = {"W_": (H, D), "U_": (H, H), "b_": (H,)}
    return {r + gate: rng.normal(0, 0.3, shape) for gate in "iouf" for r, shape in shapes.items()}


def node_forward(w, x, h_k, c_k):
    h_sum = h_k.sum(axis=0)
    i = sigmoid(w["W_i"] @ x + w["U_i"] @ h_sum + w["b_i"])
    f = sigmoid(w["W_f"] @ x + h_k @ w["U_f"].T + w["b_f"])
    o = sigmoid(w["W_o"] @ x + w["U_o"] @ h_sum + w["b_o"])
    u = np.tanh(w["W_u"] @ x + w["U_u"] @ h_sum + w["b_u"])
    c = i * u + (f * c_k).sum(axis=0)
    return o * np.tanh(c), c, (x, h_k, c_k, h_sum, i, f, o, u, c)


def node_backward(w, cache, dh, dc):
    x, h_k, c_k, h_sum, i, f, o, u, c = cache
    # or: x, h_k, c_k, h_sum, i, o, f, u, c = cache
    dweights = {name: np.zeros_like(weight) for name, weight in w.items()}
    dx = np.zeros_like(x)
    dh_k = np.zeros_like(h_k)
    dc_k = np.zeros_like(c_k)
    total = dc + dh * o * (1 - np.tanh(c) ** 2)
    # or: total = dc + dh * o * (1 - c**2)
    # or: total = dc
    da_o = dh * np.tanh(c) * o * (1 - o)
    da_i = total * u * i * (1 - i)
    # or: da_i = dc * u * i * (1 - i)
    da_u = total * i * (1 - u**2)
    for gate, da in (("i", da_i), ("o", da_o), ("u", da_u)):
        # or: for gate, da in (("i", da_i), ("o", da_o)):
        dweights["W_" + gate] += np.outer(da, x)
        dweights["U_" + gate] += np.outer(da, h_sum)
        # or: dweights["U_" + gate] += da * h_sum
        dweights["b_" + gate] += da
        dx += w["W_" + gate].T @ da
        # or: dx = w["W_" + gate].T @ da
        dh_k += w["U_" + gate].T @ da
        # or: dh_k[:] = w["U_" + gate].T @ da
        # or: pass
    for k in range(len(h_k)):
        # or: for k in range(1, len(h_k)):
        da_f = total * c_k[k] * f[k] * (1 - f[k])
        # or: da_f = total * h_k[k] * f[k] * (1 - f[k])
        dweights["W_f"] += np.outer(da_f, x)
        # or: dweights["W_i"] += np.outer(da_f, x)
        dweights["U_f"] += np.outer(da_f, h_k[k])
        dweights["b_f"] += da_f
        # or: dweights["b_f"] = da_f
        dx += w["W_f"].T @ da_f
        # or: pass
        dh_k[k] += w["U_f"].T @ da_f
        # or: dh_k += w["U_f"].T @ da_f
        # or: dh_k[k] = w["U_f"].T @ da_f
        dc_k[k] = total * f[k]
        # or: dc_k[k] = dc * f[k]
        # or: pass
    return dweights, dx, dh_k, dc_k
