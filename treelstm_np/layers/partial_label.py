"""The loss for a partial label, which says only that the first class is wrong.

The loss is -log(1 - p[0]), so it allows any of the other classes.
"""

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.layers.activations import log_softmax, softmax

ANY_BUT_FIRST = -1  # in place of a label's position


def any_but_first(logits: Array) -> tuple[Array, Array]:
    """From logits (B, C) to the mean loss and dlogits (B, C)."""
    B = len(logits)
    log_p = log_softmax(logits)
    log_q = log_softmax(logits[:, 1:])  # q = p / (1 - p[0]), over the labels that are allowed
    loss = (log_q[:, 0] - log_p[:, 1]).sum() / B
    dlogits = np.exp(log_p) / B
    dlogits[:, 1:] -= softmax(logits[:, 1:]) / B
    return loss, dlogits
