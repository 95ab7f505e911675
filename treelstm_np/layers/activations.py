"""Activation functions. They take complex numbers too, for complex-step checks."""

import numpy as np

from treelstm_np.arrays import Array


def sigmoid(a: Array) -> Array:
    """1 / (1 + exp(-a)), written with tanh because that cannot overflow.

    Args:
        a: An array of any shape.

    Returns:
        The sigmoid of each entry.
    """
    y: Array = 0.5 + 0.5 * np.tanh(0.5 * a)
    return y


def log_softmax(logits: Array) -> Array:
    """The log of equation 13's probabilities.

    Args:
        logits: (B, C) a row for each example.

    Returns:
        (B, C) log-probabilities.
    """
    if not logits.size:  # such as attention over a leaf's children
        return logits
    shifted = logits - logits.real.max(axis=-1, keepdims=True)  # so that exp cannot overflow
    log_p: Array = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return log_p


def softmax(logits: Array) -> Array:
    """Equation 13.

    Args:
        logits: (B, C) a row for each example.

    Returns:
        (B, C) probabilities. Each row adds up to 1.

    Examples:
        >>> softmax(np.log([[1.0, 3.0]])).round(2).tolist()
        [[0.25, 0.75]]
    """
    p: Array = np.exp(log_softmax(logits))
    return p
