"""The loss for a pair of which we only know that the first label, entailment, is wrong.

Corpora disagree on whether "a cat runs" contradicts "a dog runs" or is neutral to it. So such an
augmented pair gets a partial label, with the loss -log(1 - p[0]), which allows either.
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
