"""Lesson 10: two losses through one tree. Check with `python tutorials/check.py 10`."""

import numpy as np
from lesson07 import softmax_loss

from treelstm_np.layers.activations import softmax


def soft_target(scores):
    """10.1  From scores (B,), each from 1 to 5, to targets (B, 5).

    A row sums to 1, its mean step is the score, and only the steps next to the score are not 0.
    """
    raise NotImplementedError


def mean_score_backward(logits, gold):
    """10.2  For one pair: p = softmax(logits), s = p @ [1, 2, 3, 4, 5], L = (s - gold)**2 / 2.

    logits is (5,) and gold is a number. Return dlogits (5,).
    """
    raise NotImplementedError


def two_losses_backward(backward, roots, dh_roots, dh_nodes, lam):
    """10.3  L = L_roots + lam * L_nodes, where L_nodes looks at every node's h, roots included.

    dh_roots (T, H) is the gradient of L_roots for h[roots], and dh_nodes (N, H) is that of L_nodes
    for h. `backward(dh)` takes a dh (N, H) down the trees. Call it once, return what it returns,
    and leave the arrays as you found them.
    """
    raise NotImplementedError


def score_loss(z, score):
    """10.4  The cross-entropy -(t * log p).sum() of logits z (5,) against a score's soft target t.

    Return the loss and dz (5,). Your 10.1 and 7.2 are enough: you need no new derivative.
    """
    raise NotImplementedError
