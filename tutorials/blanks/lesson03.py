"""Lesson 3: a chain. Check with `python tutorials/check.py 3`."""

import numpy as np
from lesson02 import lstm_backward, lstm_forward

from treelstm_np.cells.child_sum import node_backward


def forget_bias_for(steps):
    """3.1  Suppose that every forget gate is just sigmoid(b_f).

    Return the b_f at which half of a gradient is left after `steps` gates.
    """
    raise NotImplementedError


def rnn_backward(W, U, xs, hs, dh_last):
    """3.2  The forward pass was hs[t] = tanh(W @ xs[t] + U @ hs[t - 1]), with no U term at t = 0.

    xs is (T, D) and hs is (T, H). The loss sends dh_last (H,) to hs[-1]. Return dW and dU.
    """
    raise NotImplementedError


def chain_backward(weights, caches, direct):
    """3.3  caches[t] is what `node_forward` gave for word t, as in the lesson's `read`.

    This time the loss reads every node: it sends direct[t] (H,) straight to node t's h. Use the
    package's `node_backward(weights, cache, dh, dc)`, which returns dweights, dx, dh_k and dc_k;
    the last two are (1, H), or (0, H) at the first word. Return dweights, a dict, and dxs (T, D).
    """
    raise NotImplementedError


def gradient_norms(weights, xs, dh_last):
    """3.4  Measure the vanishing gradient in an LSTM that is all your own: use 2.1 and 2.6.

    Read xs (T, D), starting from h = c = 0. The loss sends dh_last (H,) to the last h. Return
    an array (T,) whose entry t is np.linalg.norm of word t's dx.
    """
    raise NotImplementedError
