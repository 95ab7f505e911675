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
    cell, head = parts(weights)
    h_txt, h_hyp = np.split(forward(batch.forest, batch.inputs, cell).h[batch.forest.roots], 2)
    return np.array([head_forward(head, *pair)[0] for pair in zip(h_txt, h_hyp, strict=True)])


def loss_and_gradients(weights, batch):
    """11.2  Forward and backward, with your 7.2, 7.4 and 5.4 as well.

    Return the MEAN cross-entropy of the B pairs, and a dict with every weight's gradient. The
    embeddings are frozen, so ignore dtable.
    """
    cell, head = parts(weights)
    forest, B = batch.forest, len(batch.y)
    trace = forward(forest, batch.inputs, cell)
    loss, direct = 0.0, np.zeros_like(trace.h)
    dhead = {name: np.zeros_like(weight) for name, weight in head.items()}
    for txt, hyp, y in zip(forest.roots[:B], forest.roots[B:], batch.y, strict=True):
        z, cache = head_forward(head, trace.h[txt], trace.h[hyp])
        pair_loss, dz = softmax_loss(z, y)
        loss += pair_loss / B
        dpair, direct[txt], direct[hyp] = head_backward(head, cache, dz / B)
        for name in dhead:
            dhead[name] += dpair[name]
    return loss, backward(forest, cell, trace, direct).dweights | dhead


def model_errors(model, weights, batch):
    """11.3  Check a whole model with your 2.5. `model` is a function like your 11.2.

    Return a dict with the relative error of each weight's gradient.
    """
    return gradient_errors(lambda w: model(w, batch)[0], weights, model(weights, batch)[1])


def train(weights, batches, learning_rate):
    """11.4  The training loop: one step of your 7.5 for each batch in a list, in order.

    Return the new weights as a dict, and a list of each batch's loss before its step. Leave the
    given weights as they are.
    """
    losses = []

    def gradient(w):
        loss, dweights = loss_and_gradients(unflatten(w, weights), batches[len(losses)])
        losses.append(loss)
        return flatten(dweights)

    w = adam(flatten(weights), gradient, learning_rate, len(batches))
    return unflatten(w, weights), losses


def accuracy(weights, batch):
    """11.5  The fraction of a batch's pairs whose largest logit is the right label's."""
    return np.mean(logits(weights, batch).argmax(axis=1) == batch.y)
