"""Lesson 7: the head, softmax and Adam. Check with `python tutorials/check.py 7`."""

import numpy as np
from lesson01 import safe_abs

from treelstm_np.layers.activations import sigmoid


def head_forward(weights, h_txt, h_hyp):
    """7.1  Equations 9 to 13 for one pair, with the fourth feature that the lesson adds:

        r = np.concatenate([h_txt * h_hyp, h_txt + h_hyp, abs(h_txt - h_hyp), h_txt - h_hyp])

    The weights are "W_s" (S, 4H) and "b_s" (S,), and then "W_p" (C, S) and "b_p" (C,). Take the
    absolute value with your 1.4. Return the logits z (C,), and a cache for your 7.4.
    """
    raise NotImplementedError


def softmax_loss(z, y):
    """7.2  One pair's logits are z (C,), and its right label is the number y.

    Return the cross-entropy loss and dz (C,). Logits may be in the thousands.
    """
    raise NotImplementedError


def compare_backward(h_txt, h_hyp, dr):
    """7.3  Undo the line of 7.1 that makes r from h_txt and h_hyp (H,).

    Given dr (4H,), return dh_txt and dh_hyp. Where the two are equal, the slope of abs is 0.
    """
    raise NotImplementedError


def head_backward(weights, cache, dz):
    """7.4  The backward pass for your 7.1. Its last step is your 7.3.

    Return a dict of the four weights' gradients, and then dh_txt and dh_hyp (H,).
    """
    raise NotImplementedError


def adam(w, gradient, rate, steps):
    """7.5  Start at w (P,), take `steps` steps of Adam, and return where you end.

    `rate` is the learning rate. `gradient(w)` gives dw: call it once for each step. Use
    beta1 = 0.9 and beta2 = 0.999, and add an epsilon of 1e-8 to the square root.
    """
    raise NotImplementedError


def dropout_backward(kept, rate, dy):
    """7.6  In training, dropout sets a fraction `rate` of the entries to 0, and scales up the
    rest so that the mean stays the same:

        kept = rng.random(x.shape) >= rate        y = np.where(kept, x / (1 - rate), 0)

    Given dy, return dx. Why do you need the forward pass's `kept`, and not a fresh one?
    """
    raise NotImplementedError
