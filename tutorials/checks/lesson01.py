"""The checks and hints for lesson 1."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, gradients
from treelstm_np.check.numerical import complex_step
from treelstm_np.layers.activations import sigmoid


@exercise(
    "Run the forward pass to get y. Then find da, the gradient for a = w @ x + b.",
    "da = dy * (1 - y**2). Since a is w[0] * x[0] + w[1] * x[1] + ... + b, dw[n] is da * x[n].",
)
def neuron_backward(answer, draw):
    for D in (3, 1):
        (w, x), b, dy = draw(2, D), float(draw()), float(draw.gradient())
        true = gradients(lambda w, x, b, dy=dy: dy * np.tanh(w @ x + b), w=w, x=x, b=b)
        expect_all(answer(w, x, b, dy), **true)


@exercise(
    "Split it into two lines: s = sigmoid(a), then y = a * s. Now a is used twice.",
    "The product sends dy * s to a, and ds = dy * a to s. Take ds back through the sigmoid, and "
    "add the two contributions.",
)
def swish_backward(answer, draw):
    a, dy = draw(6), draw.gradient(6)
    expect("da", answer(a, dy), complex_step(lambda a: dy @ (a * sigmoid(a)), a))


@exercise(
    "`for index in np.ndindex(x.shape)` visits every entry. The lesson's plot shows the best step.",
    "For each index, make an array of zeros with 1e-5 at that index. Call f on x plus it and on x "
    "minus it, and divide the difference by 2e-5.",
)
def numerical_gradient(answer):
    def f(x):
        return np.sin(3 * x).sum() * np.cos(x.sum())

    rng = np.random.default_rng(0)
    cases = {
        "a vector": rng.normal(size=3),
        "a matrix": rng.normal(size=(2, 3)),
        "a transpose (on which ravel gives a copy)": rng.normal(size=(2, 3)).T,
        "a slice with a stride (on which ravel gives a copy)": rng.normal(size=(3, 5))[::2, ::2],
        "a vector with 0 and tiny entries": np.array([0.0, 1e-30, -3e-13, 0.4]),
        "an array of three dimensions": rng.normal(size=(2, 1, 2)),
    }
    for case, x in cases.items():
        expect(f"the gradient for {case}", answer(f, x), complex_step(f, x), tolerance=1e-8)


@exercise(
    "|z| is either z or -z, and both of those keep the imaginary part.",
    "Let z.real choose between them, with np.where or np.sign.",
)
def safe_abs(answer):
    z = np.array([-2.0, -1e-6, 1e-12, 0.5, 3e3])
    expect("the value", answer(z), np.abs(z))
    expect("the slope, by complex step,", np.diag(complex_step(answer, z)), np.sign(z))
    expect("the value at 0", answer(np.zeros(2)), np.zeros(2))


@exercise(
    "For one example, dy is (y - target) / B. Your 1.1 turns that into dw and db.",
    "All B examples use the same w and b, so add up their dw and db. Only then take the step.",
)
def fit_neuron(answer, draw):
    xs, targets = draw(6, 2), np.random.default_rng(0).uniform(-1, 1, 6)

    def loss(w, b):
        return np.mean((np.tanh(xs @ w + b) - targets) ** 2) / 2

    w, b, rate = np.zeros(2), 0.0, 0.37
    for steps in range(4):
        yours = answer(xs, targets, rate, steps)
        expect_all(yours, **{f"w after {steps} steps": w, f"b after {steps} steps": b})
        true = gradients(loss, w=w, b=b)
        w, b = w - rate * true["dw"], b - rate * true["db"]
