"""Lesson 3: a chain. Check with `python tutorials/check.py 3`."""

import numpy as np
from lesson02 import lstm_backward, lstm_forward

from treelstm_np.cells.child_sum import node_backward


def forget_bias_for(steps):
    """3.1  Suppose that every forget gate is just sigmoid(b_f).

    Return the b_f at which half of a gradient is left after `steps` gates.
    """
    f = 0.5 ** (1 / steps)
    return np.log(f / (1 - f))


def rnn_backward(W, U, xs, hs, dh_last):
    """3.2  The forward pass was hs[t] = tanh(W @ xs[t] + U @ hs[t - 1]), with no U term at t = 0.

    xs is (T, D) and hs is (T, H). The loss sends dh_last (H,) to hs[-1]. Return dW and dU.
    """
    dW, dU, dh = np.zeros_like(W), np.zeros_like(U), dh_last
    for t in reversed(range(len(xs))):
        da = dh * (1 - hs[t] ** 2)
        dW += np.outer(da, xs[t])
        if t > 0:
            dU += np.outer(da, hs[t - 1])
        dh = da @ U
    return dW, dU


def chain_backward(weights, caches, direct):
    """3.3  caches[t] is what `node_forward` gave for word t, as in the lesson's `read`.

    This time the loss reads every node: it sends direct[t] (H,) straight to node t's h. Use the
    package's `node_backward(weights, cache, dh, dc)`, which returns dweights, dx, dh_k and dc_k;
    the last two are (1, H), or (0, H) at the first word. Return dweights, a dict, and dxs (T, D).
    """
    dweights = {name: np.zeros_like(weight) for name, weight in weights.items()}
    dh = dc = np.zeros(direct.shape[1])
    dxs = []
    for t in reversed(range(len(caches))):
        dnode, dx, dh_k, dc_k = node_backward(weights, caches[t], dh + direct[t], dc)
        dh, dc = dh_k.sum(axis=0), dc_k.sum(axis=0)
        dxs.append(dx)
        for name in dweights:
            dweights[name] += dnode[name]
    return dweights, np.array(dxs[::-1])


def gradient_norms(weights, xs, dh_last):
    """3.4  Measure the vanishing gradient in an LSTM that is all your own: use 2.1 and 2.6.

    Read xs (T, D), starting from h = c = 0. The loss sends dh_last (H,) to the last h. Return
    an array (T,) whose entry t is np.linalg.norm of word t's dx.
    """
    h = c = np.zeros_like(dh_last)
    caches = []
    for x in xs:
        h, c, cache = lstm_forward(weights, x, h, c)
        caches.append(cache)
    dh, dc, norms = dh_last, np.zeros_like(dh_last), []
    for cache in reversed(caches):
        _, dx, dh, dc = lstm_backward(weights, cache, dh, dc)
        norms.append(np.linalg.norm(dx))
    return np.array(norms[::-1])
