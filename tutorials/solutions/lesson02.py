"""Lesson 2: one LSTM node. Check with `python tutorials/check.py 2`."""

import numpy as np
from lesson01 import numerical_gradient

from treelstm_np.layers.activations import sigmoid


def lstm_forward(weights, x, h_k, c_k):
    """2.1  Equations 3 to 8, for a node with one child. x is (D,), and h_k and c_k are (H,).

    weights["W"] is (4H, D), weights["U"] is (4H, H) and weights["b"] is (4H,). Each stacks four
    blocks in the order i, o, u, f, which np.split(array, 4) takes apart. Return h, c and a
    cache: anything that your 2.6 will need.
    """
    a_i, a_o, a_u, a_f = np.split(weights["W"] @ x + weights["U"] @ h_k + weights["b"], 4)
    i, o, u, f = sigmoid(a_i), sigmoid(a_o), np.tanh(a_u), sigmoid(a_f)
    c = i * u + f * c_k
    return o * np.tanh(c), c, (x, h_k, c_k, i, f, o, u, c)


def output_backward(o, c, dh, dc):
    """2.2  The node made h = o * tanh(c), and handed on both h and c. All are (H,).

    Given the dh and dc that came back, return do and dc_total.
    """
    return dh * np.tanh(c), dc + dh * o * (1 - np.tanh(c) ** 2)


def gate_backward(W, U, x, h_k, gate, dgate):
    """2.3  The forward pass gave gate = sigmoid(W @ x + U @ h_k + b).

    W is (H, D), U is (H, H), x is (D,), and the rest are (H,). Return dW, dU, db, dx and dh_k.
    """
    da = dgate * gate * (1 - gate)
    return np.outer(da, x), np.outer(da, h_k), da, da @ W, da @ U


def leaf_backward(W_i, W_o, W_u, x, dh, dc):
    """2.4  A node with no child, and to keep it short, no biases:

        i = sigmoid(W_i @ x)    o = sigmoid(W_o @ x)    u = tanh(W_u @ x)
        c = i * u               h = o * tanh(c)

    Each W is (H, D). Run that forward, then return dW_i, dW_o, dW_u and dx.
    """
    i, o, u = sigmoid(W_i @ x), sigmoid(W_o @ x), np.tanh(W_u @ x)
    do, dc_total = output_backward(o, i * u, dh, dc)
    da_i = dc_total * u * i * (1 - i)
    da_o = do * o * (1 - o)
    da_u = dc_total * i * (1 - u**2)
    dx = da_i @ W_i + da_o @ W_o + da_u @ W_u
    return np.outer(da_i, x), np.outer(da_o, x), np.outer(da_u, x), dx


def gradient_errors(loss, values, claimed):
    """2.5  A gradient check of your own, built on your 1.3. You will use it on the whole model.

    `values` is a dict of arrays, `loss(values)` is a number, and claimed[name] is somebody's
    gradient for values[name]. Return a dict with the relative error of each: the largest
    absolute difference from the numerical gradient, over the largest absolute entry of either.
    If both are all zeros, the error is 0. If the claim holds a NaN, it is NaN or infinity.
    """
    errors = {}
    for name in values:
        true = numerical_gradient(lambda z, name=name: loss(values | {name: z}), values[name])
        size = max(abs(true).max(), abs(claimed[name]).max())
        errors[name] = abs(true - claimed[name]).max() / size if size else 0.0
    return errors


def lstm_backward(weights, cache, dh, dc):
    """2.6  The backward step for your 2.1, from its cache. Start with your 2.2.

    Return a dict of the gradients for "W", "U" and "b", and then dx (D,), dh_k and dc_k (H,).
    """
    x, h_k, c_k, i, f, o, u, c = cache
    do, dc_total = output_backward(o, c, dh, dc)
    da_i = dc_total * u * i * (1 - i)
    da_o = do * o * (1 - o)
    da_u = dc_total * i * (1 - u**2)
    da_f = dc_total * c_k * f * (1 - f)
    da = np.concatenate([da_i, da_o, da_u, da_f])
    dweights = {"W": np.outer(da, x), "U": np.outer(da, h_k), "b": da}
    return dweights, da @ weights["W"], da @ weights["U"], dc_total * f


def coupled_backward(a_i, a_u, c_k, dc):
    """2.7  This cell has no forget gate of its own. It keeps whatever it does not overwrite:

        i = sigmoid(a_i)    u = tanh(a_u)    c = i * u + (1 - i) * c_k

    All are (H,). Given dc, return da_i, da_u and dc_k.
    """
    i, u = sigmoid(a_i), np.tanh(a_u)
    di = dc * u - dc * c_k
    return di * i * (1 - i), dc * i * (1 - u**2), dc * (1 - i)
