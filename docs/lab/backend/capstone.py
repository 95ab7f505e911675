"""Train the learner's own model of lesson 11, by the recipe of `tutorials/capstone.py`."""

import importlib
from itertools import count
from typing import Any
from unittest.mock import patch

import numpy as np

from lab.backend.events import Page
from toolbox import experiment, guards, logic
from toolbox.batches import SHAPES, Batch, Corpus
from treelstm_np.arrays import Weights

EVERY = 30  # steps between two points of the curve
CURVE_PAIRS = 150


def train(page: Page, module: str) -> None:
    """Train the model in this module on each shape in turn, and test it on longer formulas."""
    model = importlib.import_module(module)
    page.send(status="Drawing formulas…")
    corpus = logic.corpus(experiment.PAIRS)
    groups = logic.by_size(corpus.test)
    watched = groups[max(logic.TRAIN_SIZES)][:CURVE_PAIRS]
    steps = experiment.PAIRS // experiment.BATCH_SIZE
    page.start_curve(SHAPES, steps, 100 * corpus.majority(watched))

    scores = {}
    for shape in ("child-blind", "tree", "chain"):  # the quickest first
        page.send(status=f"Training the {shape} model…")
        weights = _fit(page, model, corpus, shape, corpus.batch(watched, shape))
        page.send(status=f"Testing the {shape} model…")
        scores[shape] = experiment.scores_by_size(model, weights, corpus, shape)
    rows = {shape: scores[shape] for shape in SHAPES}
    rows["commonest label"] = [100 * corpus.majority(group) for group in groups.values()]
    page.show_scores([str(size) for size in groups], rows)
    page.send(
        note=f"No training formula had over {max(logic.TRAIN_SIZES)} operators. "
        f"The curve is for {len(watched)} of the test pairs of that size. "
        "Lesson 12 explains these results."
    )


def _fit(page: Page, model: Any, corpus: Corpus, shape: str, watched: Batch) -> Weights:
    """The loop is the learner's, so the curve is drawn from its calls for a gradient."""
    gradients, calls = guards.stays_finite(model.loss_and_gradients), count()

    def draw(weights: Weights, step: int) -> None:
        page.add_point(shape, step, 100 * float(model.accuracy(weights, watched)))

    def draw_and_differentiate(weights: Weights, batch: Batch) -> Any:
        if (step := next(calls)) % EVERY == 0:
            draw(weights, step)
        return gradients(weights, batch)

    with (
        patch.object(model, "loss_and_gradients", draw_and_differentiate),
        np.errstate(all="ignore"),
    ):
        weights, losses = experiment.fit(model, corpus, shape)
    draw(weights, len(losses))
    return weights
