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
    raise NotImplementedError


def output_backward(o, c, dh, dc):
    """2.2  The node made h = o * tanh(c), and handed on both h and c. All are (H,).

    Given the dh and dc that came back, return do and dc_total.
    """
    raise NotImplementedError


def gate_backward(W, U, x, h_k, gate, dgate):
    """2.3  The forward pass gave gate = sigmoid(W @ x + U @ h_k + b).

    W is (H, D), U is (H, H), x is (D,), and the rest are (H,). Return dW, dU, db, dx and dh_k.
    """
    raise NotImplementedError


def leaf_backward(W_i, W_o, W_u, x, dh, dc):
    """2.4  A node with no child, and to keep it short, no biases:

        i = sigmoid(W_i @ x)    o = sigmoid(W_o @ x)    u = tanh(W_u @ x)
        c = i * u               h = o * tanh(c)

    Each W is (H, D). Run that forward, then return dW_i, dW_o, dW_u and dx.
    """
    raise NotImplementedError


def gradient_errors(loss, values, claimed):
    """2.5  A gradient check of your own, built on your 1.3. You will use it on the whole model.

    `values` is a dict of arrays, `loss(values)` is a number, and claimed[name] is somebody's
    gradient for values[name]. Return a dict with the relative error of each: the largest
    absolute difference from the numerical gradient, over the largest absolute entry of either.
    If both are all zeros, the error is 0. If the claim holds a NaN, it is NaN or infinity.
    """
    raise NotImplementedError


def lstm_backward(weights, cache, dh, dc):
    """2.6  The backward step for your 2.1, from its cache. Start with your 2.2.

    Return a dict of the gradients for "W", "U" and "b", and then dx (D,), dh_k and dc_k (H,).
    """
    raise NotImplementedError


def coupled_backward(a_i, a_u, c_k, dc):
    """2.7  This cell has no forget gate of its own. It keeps whatever it does not overwrite:

        i = sigmoid(a_i)    u = tanh(a_u)    c = i * u + (1 - i) * c_k

    All are (H,). Given dc, return da_i, da_u and dc_k.
    """
    raise NotImplementedError
