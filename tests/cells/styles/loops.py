"""Additive attention in loops over the children, with Python's floats and lists."""

import math
from typing import NamedTuple

import numpy as np
from numpy import zeros
from scipy.special import expit, softmax


class Saved(NamedTuple):
    x: np.ndarray
    children: np.ndarray
    keys: list
    alpha: np.ndarray
    context: np.ndarray
    h: np.ndarray


def init_weights(rng, D, H):
    shapes = {"W": (H, D), "U": (H, H), "A": (H, H), "v": (H,)}
    return {name: rng.normal(0, shape[-1] ** -0.5, shape) for name, shape in shapes.items()}


def accumulate(total, term):
    total += term


def node_forward(w, x, children):
    H = len(w["v"])
    keys = [np.tanh(w["A"] @ child) for child in children]
    scores = np.array([float(w["v"] @ key) / math.sqrt(H) for key in keys])
    alpha = softmax(scores) if keys else scores
    context = zeros(H)
    for weight, child in zip(alpha, children, strict=True):
        accumulate(context, weight * child)
    h = expit(w["W"] @ x + w["U"] @ context)
    return h, Saved(x, children, keys, alpha, context, h)


def node_backward(w, s, dh):
    grads = {name: np.zeros(weight.shape) for name, weight in w.items()}
    dh *= s.h * (1 - s.h)
    np.add(grads["W"], np.outer(dh, s.x), out=grads["W"])
    grads["U"][:] = np.multiply.outer(dh, s.context)
    dcontext = w["U"].T @ dh
    dalpha = np.asarray([dcontext.dot(child) for child in s.children])
    dscores = (np.diag(s.alpha) - np.outer(s.alpha, s.alpha)) @ dalpha / math.sqrt(len(dh))
    dchildren = []
    for k, key in enumerate(s.keys):
        grads["v"] += dscores[k] * key
        dkey = dscores[k] * w["v"] * (1 - key**2)
        accumulate(grads["A"], np.outer(dkey, s.children[k]))
        dchildren.append(s.alpha[k] * dcontext + dkey @ w["A"])
    return grads, dh @ w["W"], np.array(dchildren).reshape(-1, len(dh))
