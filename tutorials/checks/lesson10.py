"""The checks and hints for lesson 10."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import complex_step
from treelstm_np.layers.activations import log_softmax, softmax
from treelstm_np.layers.losses import SCORES, sparse_target
from treelstm_np.trees import Forest


@exercise(
    "A step's probability falls in a straight line, from 1 at no distance from the score to 0 at a "
    "distance of 1. Mind a score of exactly 5.",
    "Broadcast: the distances are np.abs(scores[:, None] - np.arange(1, 6)).",
)
def soft_target(answer):
    scores = np.array([3.6, 1.0, 2.0, 4.25, 5.0])
    expect("the targets", answer(scores), sparse_target(scores))


@exercise(
    "Undo the three lines in turn: ds, then dp (5,), then the softmax, in which every logit moves "
    "every probability.",
    "ds = s - gold and dp = ds * steps. A softmax gives dlogits = p * (dp - p @ dp).",
)
def mean_score_backward(answer, draw):
    logits = draw(5)
    for gold in (4.3, 1.0, 3.0):
        right = complex_step(lambda z, gold=gold: (softmax(z) @ SCORES - gold) ** 2 / 2, logits)
        expect(f"For a gold score of {gold}, dlogits", answer(logits, gold), right)


@exercise(
    "Build one dh (N, H) that holds all that the two losses send directly. A root gets both.",
    "lam * dh_nodes is a new array. Add dh_roots to its rows `roots`, with += and not with =.",
    calls_package=True,
)
def two_losses_backward(answer, draw):
    for lam in (0.3, 0.0, 1.0):
        expect_one_pass(answer, lam, draw)


def expect_one_pass(answer, lam, draw):
    rng = np.random.default_rng(0)
    forest = Forest([[1, -1, 1, 2], [2, 2, -1]])
    inputs = Inputs(rng.normal(size=(len(forest), 2)), np.arange(len(forest)))
    weights = child_sum.init_weights(rng, 2, 3)
    dh_roots, dh_nodes = draw.gradient(2, 3), draw.gradient(len(forest), 3)
    trace, calls = child_sum.forward(forest, inputs, weights), []

    def backward(dh):
        calls.append(dh)
        return child_sum.backward(forest, weights, trace, dh).dweights["W"]

    def loss(W):
        h = child_sum.forward(forest, inputs, weights | {"W": W}).h
        return (dh_roots * h[forest.roots]).sum() + lam * (dh_nodes * h).sum()

    yours = answer(backward, forest.roots, dh_roots, dh_nodes, lam)
    expect(f"With lam = {lam}, dW", yours, complex_step(loss, weights["W"]))
    assert len(calls) == 1, f"That took {len(calls)} passes down the trees. One is enough."


@exercise(
    "The loss is a weighted sum of five ordinary cross-entropies, one for each step.",
    "The gradient of a weighted sum is the same weighted sum of the gradients.",
)
def score_loss(answer, draw):
    z = draw(5)
    for score in (3.6, 1.0, 5.0):
        [t] = sparse_target(np.array([score]))
        expect_all(answer(z, score), loss=-t @ log_softmax(z), dz=softmax(z) - t)
