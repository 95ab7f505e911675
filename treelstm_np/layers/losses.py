"""Losses, each with its gradient. Both are means over the B rows of a batch."""

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.layers.activations import log_softmax

SCORES = np.arange(1.0, 6.0)  # the five steps of the relatedness scale


def cross_entropy(logits: Array, y: Indices) -> tuple[Array, Array]:
    """The negative log-probability of the right label.

    Args:
        logits: (B, C) a score for each label.
        y: (B,) the position of the right label.

    Returns:
        The mean loss, and dlogits (B, C).

    Examples:
        >>> loss, dlogits = cross_entropy(np.zeros((1, 2)), np.array([0]))
        >>> round(float(loss), 3), dlogits.tolist()
        (0.693, [[-0.5, 0.5]])
    """
    B, C = logits.shape
    log_p = log_softmax(logits)  # (13)
    target = (np.arange(C) == y[:, None]).astype(logits.dtype)  # one-hot
    loss = -log_p[np.arange(B), y].sum() / B
    dlogits = (np.exp(log_p) - target) / B
    return loss, dlogits


def sparse_target(scores: Array) -> Array:
    """Tai et al.'s target distribution: 3.6 becomes 0.4 on step 3 and 0.6 on step 4.

    Args:
        scores: (B,) relatedness from 1 to 5.

    Returns:
        (B, 5) probabilities.
    """
    target: Array = np.maximum(0, 1 - np.abs(scores[:, None] - SCORES))
    return target


def kl_divergence(logits: Array, target: Array) -> tuple[Array, Array]:
    """The Kullback-Leibler divergence of the predicted distribution from the target.

    Args:
        logits: (B, 5) a score for each step of the scale.
        target: (B, 5) distributions. A row of zeros, for a pair with no score, adds nothing.

    Returns:
        The mean loss, and dlogits (B, 5).
    """
    B = len(logits)
    log_p = log_softmax(logits)
    log_target = np.log(np.where(target > 0, target, 1))  # 0 log 0 counts as 0
    loss = (target * (log_target - log_p)).sum() / B
    dlogits = (np.exp(log_p) * target.sum(axis=1, keepdims=True) - target) / B
    return loss, dlogits
