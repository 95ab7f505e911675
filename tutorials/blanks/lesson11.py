"""Lesson 11: your own model. Check with `python tutorials/check.py 11`.

When all five pass, train it: `python tutorials/capstone.py`.

A `batch` has a `forest` of B texts and then their B hypotheses, its `inputs`, and the labels
`y` (B,). So pair n has the roots forest.roots[n] and forest.roots[B + n].
"""

import numpy as np
from lesson02 import gradient_errors
from lesson04 import init_weights
from lesson05 import backward, forward
from lesson07 import adam, head_backward, head_forward, softmax_loss


def new_model(rng, D, H, S, C):
    """Given. One dict of all the weights: the cell's W, U and b, and the head's four."""
    W_s = rng.uniform(-1, 1, (S, 4 * H)) / np.sqrt(4 * H)
    W_p = rng.uniform(-1, 1, (C, S)) / np.sqrt(S)
    head = {"W_s": W_s, "b_s": np.zeros(S), "W_p": W_p, "b_p": np.zeros(C)}
    return init_weights(rng, D, H) | head


def parts(weights):
    """Given. The cell's weights and the head's, as two dicts."""
    cell = {name: weights[name] for name in ("W", "U", "b")}
    return cell, {name: weights[name] for name in weights if name not in cell}


def flatten(weights):
    """Given. A dict of arrays as one vector (P,), for your Adam."""
    return np.concatenate([weights[name].ravel() for name in sorted(weights)])


def unflatten(w, like):
    """Given. The inverse of `flatten`, with the names and shapes of the dict `like`."""
    names = sorted(like)
    pieces = np.split(w, np.cumsum([like[name].size for name in names])[:-1])
    return {name: z.reshape(like[name].shape) for name, z in zip(names, pieces, strict=True)}


def logits(weights, batch):
    """11.1  The whole forward pass, from your 5.2 and 7.1. Return the logits (B, C)."""
    raise NotImplementedError


def loss_and_gradients(weights, batch):
    """11.2  Forward and backward, with your 7.2, 7.4 and 5.4 as well.

    Return the MEAN cross-entropy of the B pairs, and a dict with every weight's gradient. The
    embeddings are frozen, so ignore dtable.
    """
    raise NotImplementedError


def model_errors(model, weights, batch):
    """11.3  Check a whole model with your 2.5. `model` is a function like your 11.2.

    Return a dict with the relative error of each weight's gradient.
    """
    raise NotImplementedError


def train(weights, batches, learning_rate):
    """11.4  The training loop: one step of your 7.5 for each batch in a list, in order.

    Return the new weights as a dict, and a list of each batch's loss before its step. Leave the
    given weights as they are.
    """
    raise NotImplementedError


def accuracy(weights, batch):
    """11.5  The fraction of a batch's pairs whose largest logit is the right label's."""
    raise NotImplementedError
