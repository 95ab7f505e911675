"""The checks and hints for lesson 7."""

from unittest.mock import Mock

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, gradients
from treelstm_np.layers import comparison
from treelstm_np.layers.activations import sigmoid
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

FEATURES = ("times", "plus", "angle", "minus")


def head_problem(draw):
    """The weights, h_txt and h_hyp."""
    rng = np.random.default_rng(0)
    shapes = {"W_s": (4, 12), "b_s": 4, "W_p": (3, 4), "b_p": 3}
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}, *draw(2, 3)


def logits(W_s, b_s, W_p, b_p, h_txt, h_hyp):
    r = comparison.forward(h_txt[None], h_hyp[None], FEATURES)[0]
    return W_p @ sigmoid(W_s @ r + b_s) + b_p


@exercise(
    "Three lines: r as in the docstring, then h_s, then z. Leave the softmax to the loss.",
    "h_s = sigmoid(W_s @ r + b_s) and z = W_p @ h_s + b_p. Cache h_txt, h_hyp, r and h_s.",
)
def head_forward(answer, draw):
    weights, h_txt, h_hyp = head_problem(draw)
    z = logits(**weights, h_txt=h_txt, h_hyp=h_hyp)
    expect_all(answer(weights, h_txt, h_hyp), z=z, cache=None)


@exercise(
    "np.exp(1000) is infinite, and np.log(0) is too. Shift the logits, and never take log(p).",
    "With z = z - z.max(), log p is z - np.log(np.exp(z).sum()). dz is p, minus 1 at entry y.",
)
def softmax_loss(answer, draw):
    z = draw(4)
    for logits in (z, -abs(z), z + 3000):
        for y in range(4):
            loss, dz = cross_entropy(logits[None], np.array([y]))
            expect_all(answer(logits, y), **{f"For z = {logits}, the loss": loss, "dz": dz[0]})


@exercise(
    "np.split(dr, 4) gives the four features' gradients. Each vector adds up four contributions.",
    "The last two features both go through h_txt - h_hyp. Find that difference's gradient, add it "
    "to dh_txt, and take it from dh_hyp. np.sign gives the slope of abs, even at 0.",
)
def compare_backward(answer, draw):
    (h_txt, h_hyp), dr = draw(2, 5), draw.gradient(20)

    def loss(h_txt, h_hyp):
        return dr @ comparison.forward(h_txt[None], h_hyp[None], FEATURES)[0]

    expect_all(answer(h_txt, h_hyp, dr), **gradients(loss, h_txt=h_txt, h_hyp=h_hyp))


@exercise(
    "Each of the two layers is 2.3 again, and only the first has a sigmoid.",
    "dh_s = dz @ W_p, da_s = dh_s * h_s * (1 - h_s) and dr = da_s @ W_s.",
    also=("head_forward",),
)
def head_backward(answer, head_forward, draw):
    weights, h_txt, h_hyp = head_problem(draw)
    dz = draw.gradient(3)
    true = gradients(lambda **z: dz @ logits(**z), **weights, h_txt=h_txt, h_hyp=h_hyp)
    forward = head_forward(weights, h_txt, h_hyp)
    expect_all(forward, z=None, cache=None)
    expect_all(
        answer(weights, forward[1], dz),
        dweights={name: true[f"d{name}"] for name in weights},
        dh_txt=true["dh_txt"],
        dh_hyp=true["dh_hyp"],
    )


@exercise(
    "m and v start at zero, and t starts at 1. Ask for a fresh gradient at each step.",
    "Correct m and v only for the step itself. The next step carries on from the uncorrected ones.",
)
def adam(answer):
    cases = {
        "gradients of ordinary size": np.array([100, 1, 0.01]),
        "gradients as small as epsilon": np.array([1e-7, 1e-8, 0]),
        "huge gradients": np.array([1e9, 1e6, 1e3]),
    }
    start, rate = np.array([1.0, -2.0, 0.3]), 0.07
    for case, curvature in cases.items():
        w, m, v = start.copy(), np.zeros(3), np.zeros(3)
        for t in range(9):
            gradient = Mock(side_effect=curvature.__mul__)
            expect(f"For {case}, w after {t} steps", answer(start, gradient, rate, t), w)
            assert gradient.call_count == t, "Call `gradient` just once for each step."
            adam_step(w, curvature * w, m, v, rate, t + 1)


@exercise(
    "Once `kept` is drawn, dropout just multiplies each entry by a constant. What is it?",
    "The constant is 1 / (1 - rate) where the entry was kept, and 0 elsewhere.",
)
def dropout_backward(answer, draw):
    dy = draw(5)
    for rate, kept in [(0.3, [1, 0, 1, 1, 0]), (0.0, [1] * 5), (0.9, [0] * 5)]:
        right = np.where(kept, dy / (1 - rate), 0)
        expect(f"At a rate of {rate}, dx", answer(np.array(kept, bool), rate, dy), right)
