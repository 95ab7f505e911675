"""The checks and hints for lesson 11."""

import numpy as np

from toolbox.batches import Batch
from toolbox.exercises import exercise
from toolbox.expectations import copies, expect, expect_all, expect_dict, expect_unchanged
from treelstm_np import Forest
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.layers import head
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

D, H, S, C = 3, 2, 4, 3
HEAD = {"W_s": "W0", "b_s": "b0", "W_p": "Wp", "b_p": "bp"}  # the package's names
FEATURES = ("times", "plus", "angle", "minus")


def problem(seed=0):
    """Weights, and a batch of four pairs."""
    rng = np.random.default_rng(seed)
    forest = Forest([[1, -1, 1], [-1], [2, 2, 3, -1], [-1, 0], [1, -1], [-1, 0, 0], [-1], [1, -1]])
    inputs = Inputs(rng.normal(size=(12, D)), np.arange(len(forest)) % 12)
    shapes = {"W_s": (S, 4 * H), "b_s": S, "W_p": (C, S), "b_p": C}
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    return child_sum.init_weights(rng, D, H) | weights, Batch(
        forest, inputs, np.array([2, 0, 1, 2])
    )


def reference(weights, batch):
    """The package's logits, loss and gradients."""
    forest, inputs, y = batch
    cell = {name: weights[name] for name in "WUb"}
    top = {theirs: weights[name] for name, theirs in HEAD.items()}
    trace = child_sum.forward(forest, inputs, cell)
    z, cache = head.forward(top, *np.split(trace.h[forest.roots], 2), FEATURES)
    loss, dz = cross_entropy(z, y)
    dtop, *droots = head.backward(top, cache, dz)
    direct = np.zeros_like(trace.h)
    direct[forest.roots] = np.concatenate(droots)
    dcell = child_sum.backward(forest, cell, trace, direct).dweights
    return z, loss, dcell | {name: dtop[theirs] for name, theirs in HEAD.items()}


@exercise(
    "One call of your `forward` reads all 2B trees. The head then takes one pair at a time.",
    "np.split(trace.h[batch.forest.roots], 2) gives the texts' h and the hypotheses' h.",
)
def logits(answer):
    expect("the logits", answer(*problem()), reference(*problem())[0])


@exercise(
    "Go through the head pair by pair, and collect what it sends to the roots in one array, "
    "`direct` (N, H). Then go down the forest once.",
    "The loss is a mean, so divide each pair's loss and dz by B. All pairs use the same head, so "
    "add up their gradients for it.",
)
def loss_and_gradients(answer):
    _, loss, dweights = reference(*problem())
    expect_all(answer(*problem()), loss=loss, dweights=dweights)


@exercise(
    "model(weights, batch) returns the loss and the claimed gradients. Your 2.5 needs both.",
    "The loss, as a function of the weights alone, is lambda w: model(w, batch)[0].",
    calls_package=True,
)
def model_errors(answer):
    def model(weights, batch):
        _, loss, dweights = reference(weights, batch)
        return loss, dweights | {"U": 2 * dweights["U"]}

    weights, batch = problem()
    errors = answer(model, *copies(weights), batch)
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
    [given, w], losses = copies(weights, weights), []
    moments = {name: np.zeros((2, *w[name].shape)) for name in w}
    for t, step in enumerate(batches, 1):
        _, loss, dweights = reference(w, step)
        losses.append(loss)
        for name in w:
            adam_step(w[name], dweights[name], *moments[name], 0.05, t)
    yours = answer(given, batches, 0.05)
    expect_all(yours, weights=None, losses=losses)
    expect_dict("weights", yours[0], w, tolerance=1e-6)
    expect_unchanged("weights", given, weights)
    last = answer(weights, [batch] * 80, 0.05)[1][-1]
    assert last < 0.05, f"80 steps should overfit one batch, and the loss is still {last:.3f}."


@exercise("Use your 11.1.", "Compare logits(weights, batch).argmax(axis=1) with batch.y.")
def accuracy(answer):
    weights, batch = problem()
    best = reference(weights, batch)[0].argmax(axis=1)
    for wrong in (1, 3):
        y = (best + (np.arange(4) < wrong)) % C
        yours = answer(weights, batch._replace(y=y))
        expect(f"With {wrong} of 4 wrong, the accuracy", yours, 1 - wrong / 4)
