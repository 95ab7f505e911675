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
    r = np.concatenate([h_txt * h_hyp, h_txt + h_hyp, safe_abs(h_txt - h_hyp), h_txt - h_hyp])
    h_s = sigmoid(weights["W_s"] @ r + weights["b_s"])
    return weights["W_p"] @ h_s + weights["b_p"], (h_txt, h_hyp, r, h_s)


def softmax_loss(z, y):
    """7.2  One pair's logits are z (C,), and its right label is the number y.

    Return the cross-entropy loss and dz (C,). Logits may be in the thousands.
    """
    z = z - z.max()
    log_p = z - np.log(np.exp(z).sum())
    return -log_p[y], np.exp(log_p) - (np.arange(len(z)) == y)


def compare_backward(h_txt, h_hyp, dr):
    """7.3  Undo the line of 7.1 that makes r from h_txt and h_hyp (H,).

    Given dr (4H,), return dh_txt and dh_hyp. Where the two are equal, the slope of abs is 0.
    """
    dh_times, dh_plus, dh_angle, dh_minus = np.split(dr, 4)
    ddifference = dh_angle * np.sign(h_txt - h_hyp) + dh_minus
    return dh_times * h_hyp + dh_plus + ddifference, dh_times * h_txt + dh_plus - ddifference


def head_backward(weights, cache, dz):
    """7.4  The backward pass for your 7.1. Its last step is your 7.3.

    Return a dict of the four weights' gradients, and then dh_txt and dh_hyp (H,).
    """
    h_txt, h_hyp, r, h_s = cache
    da_s = (dz @ weights["W_p"]) * h_s * (1 - h_s)
    dweights = {"W_s": np.outer(da_s, r), "b_s": da_s, "W_p": np.outer(dz, h_s), "b_p": dz}
    return dweights, *compare_backward(h_txt, h_hyp, da_s @ weights["W_s"])


def adam(w, gradient, rate, steps):
    """7.5  Start at w (P,), take `steps` steps of Adam, and return where you end.

    `rate` is the learning rate. `gradient(w)` gives dw: call it once for each step. Use
    beta1 = 0.9 and beta2 = 0.999, and add an epsilon of 1e-8 to the square root.
    """
    m = v = np.zeros_like(w)
    for t in range(1, steps + 1):
        dw = gradient(w)
        m = 0.9 * m + 0.1 * dw
        v = 0.999 * v + 0.001 * dw**2
        w = w - rate * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    return w


def dropout_backward(kept, rate, dy):
    """7.6  In training, dropout sets a fraction `rate` of the entries to 0, and scales up the
    rest so that the mean stays the same:

        kept = rng.random(x.shape) >= rate        y = np.where(kept, x / (1 - rate), 0)

    Given dy, return dx. Why do you need the forward pass's `kept`, and not a fresh one?
    """
    return dy * kept / (1 - rate)  # a fresh mask would give the gradient of another function
