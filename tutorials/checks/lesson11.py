"""The checks and hints for lesson 11."""

import numpy as np

from toolbox.batches import Batch
from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, expect_dict
from toolbox.reference import Reference
from treelstm_np import Forest
from treelstm_np.cells import Inputs, child_sum

D, H, S, C = 3, 2, 4, 3
REFERENCE = Reference("numpy")


def problem(seed=0, draw=None):
    """Weights, and a batch of four pairs. In the last, the text and hypothesis are the same."""
    rng = np.random.default_rng(seed)
    forest = Forest([[1, -1, 1], [-1], [2, 2, 3, -1], [-1, 0], [1, -1], [-1, 0, 0], [-1], [-1, 0]])
    table = rng.normal(size=(8, D))
    inputs = Inputs(draw(8, D) if draw else table, np.arange(len(forest)) % 8)
    shapes = {"W_s": (S, 4 * H), "b_s": S, "W_p": (C, S), "b_p": C}
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    batch = Batch(forest, inputs, np.array([2, 0, 1, 2]))
    return child_sum.init_weights(rng, D, H) | weights, batch


def cases(draw):
    """The weights and the batch of each case, under the words that start its message."""
    weights, batch = problem(draw=draw)
    one = Batch(Forest([[1, -1], [-1]]), Inputs(batch.inputs.table, np.arange(3)), np.array([1]))
    return {
        "With four pairs,": (weights, batch),
        "With one pair,": (weights, one),
        "With logits in the thousands,": (weights | {"W_p": 3000 * weights["W_p"]}, batch),
    }


@exercise(
    "One call of your `forward` reads all 2B trees. The head then takes one pair at a time.",
    "np.split(trace.h[batch.forest.roots], 2) gives the texts' h and the hypotheses' h.",
)
def logits(answer, draw):
    for case, given in cases(draw).items():
        expect(f"{case} the result", answer(*given), REFERENCE.run(*given)[0])


@exercise(
    "Go through the head pair by pair, and collect what it sends to the roots in one array, "
    "`direct` (N, H). Then go down the forest once.",
    "The loss is a mean, so divide each pair's loss and dz by B. All pairs use the same head, so "
    "add up their gradients for it.",
)
def loss_and_gradients(answer, draw):
    for case, given in cases(draw).items():
        _, loss, dweights = REFERENCE.run(*given)
        expect_all(answer(*given), **{f"{case} the loss": loss, f"{case} dweights": dweights})


@exercise(
    "model(weights, batch) returns the loss and the claimed gradients. Your 2.5 needs both.",
    "The loss, as a function of the weights alone, is lambda w: model(w, batch)[0].",
    calls_package=True,
)
def model_errors(answer):
    def model(weights, batch):
        _, loss, dweights = REFERENCE.run(weights, batch)
        return loss, dweights | {"U": 2 * dweights["U"]}

    weights, batch = problem()
    errors = answer(model, weights, batch)
    assert isinstance(errors, dict) and errors.keys() == weights.keys(), "Return a dict of errors."
    expect('For a model that doubles dU, errors["U"]', errors.pop("U"), 0.5, tolerance=1e-5)
    for name, error in errors.items():
        assert error < 1e-6, f"d{name} is right in this model, and you gave it an error of {error}."


@exercise(
    "Call your adam once, for len(batches) steps, so that m and v carry on from batch to batch. "
    "Its `gradient` can take the next batch each time that it is called.",
    "Inside gradient(w): unflatten w, run loss_and_gradients on batches[len(losses)], append the "
    "loss, and return the flattened gradients.",
)
def train(answer):
    weights, batch = problem()
    batches = [batch, problem(1)[1], batch]
    w, losses = REFERENCE.train(weights, batches, 0.03)
    yours = answer(weights, batches, 0.03)
    expect_all(yours, weights=None, losses=losses)
    expect_dict("weights", yours[0], w, tolerance=1e-6)
    last = answer(weights, [batch] * 80, 0.05)[1][-1]
    assert last < 0.05, f"80 steps should overfit one batch, and the loss is still {last:.3f}."


@exercise("Use your 11.1.", "Compare logits(weights, batch).argmax(axis=1) with batch.y.")
def accuracy(answer):
    weights, batch = problem()
    best = REFERENCE.run(weights, batch)[0].argmax(axis=1)
    for wrong in (1, 3, 0, 4):
        y = (best + (np.arange(4) < wrong)) % C
        yours = answer(weights, batch._replace(y=y))
        expect(f"With {wrong} of 4 wrong, the accuracy", yours, 1 - wrong / 4)
