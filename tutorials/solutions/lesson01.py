"""Lesson 1: one neuron. Check with `python tutorials/check.py 1`."""

import numpy as np

from treelstm_np.layers.activations import sigmoid


def neuron_backward(w, x, b, dy):
    """1.1  The neuron is y = tanh(w @ x + b), with w and x (D,) and b a number.

    Given dy, a number, return dw (D,), dx (D,) and db. The slope of y = tanh(a) is 1 - y**2.
    """
    y = np.tanh(w @ x + b)
    da = dy * (1 - y**2)
    return da * x, da * w, da


def swish_backward(a, dy):
    """1.2  The function is y = a * sigmoid(a), entry by entry. Given dy, return da."""
    s = sigmoid(a)
    ds = dy * a
    return dy * s + ds * s * (1 - s)


def numerical_gradient(f, x):
    """1.3  The gradient of f at x, by central differences. Choose the step yourself.

    x is a float64 array of any shape, perhaps a slice or a transpose of another, and f(x) is one
    number. Return an array shaped like x, good to 8 digits, and leave x as you found it.
    """
    step = 1e-5
    dx = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        delta = np.zeros_like(x)
        delta[index] = step
        dx[index] = (f(x + delta) - f(x - delta)) / (2 * step)
    return dx


def safe_abs(z):
    """1.4  |z| for a real array z, written so that a complex step finds the right slope."""
    return np.sign(z.real) * z


def fit_neuron(xs, targets, learning_rate, steps):
    """1.5  Train the neuron of 1.1 by gradient descent, from w = 0 and b = 0.

    xs is (B, D) and targets is (B,). The loss is the mean of (y - target)**2 / 2 over all B
    examples. Each step subtracts learning_rate times its gradient. Return w and b.
    """
    w, b = np.zeros(xs.shape[1]), 0.0
    for _ in range(steps):
        dys = (np.tanh(xs @ w + b) - targets) / len(xs)
        grads = [neuron_backward(w, x, b, dy) for x, dy in zip(xs, dys, strict=True)]
        w = w - learning_rate * sum(dw for dw, _, _ in grads)
        b = b - learning_rate * sum(db for _, _, db in grads)
    return w, b
