"""The capstone's recipe. `model` is the learner's lesson11.py, or a `Reference`.

The lab runs this in a browser, so it does not import matplotlib. The plots are in `curves.py`.
"""

from typing import Any

import numpy as np

from toolbox import logic
from toolbox.batches import Corpus
from treelstm_np.arrays import Weights

PAIRS, HIDDEN, RATE, BATCH_SIZE = 12_000, 48, 0.01, 16
SCHEDULE = (1, 0.75, 0.5, 0.25)  # the learning rate's factor in each quarter of the run


def new_weights(model: Any, corpus: Corpus, hidden: int, rng: np.random.Generator) -> Weights:
    """Initial weights that fit the corpus."""
    D = len(corpus.embedding(corpus.train[0].text.words[0]))
    weights: Weights = model.new_model(rng, D, hidden, hidden, len(corpus.labels))
    return weights


def fit(
    model: Any,
    corpus: Corpus,
    shape: str,
    epochs: int = 1,
    hidden: int = HIDDEN,
    rate: float = RATE,
    seed: int = 0,
) -> tuple[Weights, list[float]]:
    """Train a new model on the corpus in one shape. Returns its weights, and each step's loss."""
    rng, losses = np.random.default_rng(seed), []
    weights = new_weights(model, corpus, hidden, rng)
    order = np.concatenate([rng.permutation(len(corpus.train)) for _ in range(epochs)])
    for factor, part in zip(SCHEDULE, np.array_split(order, len(SCHEDULE)), strict=True):
        examples = [corpus.train[n] for n in part]
        starts = range(0, len(examples), BATCH_SIZE)
        batches = [corpus.batch(examples[n : n + BATCH_SIZE], shape) for n in starts]
        weights, more = model.train(weights, batches, factor * rate)
        losses += list(more)
    return weights, losses


def scores_by_size(model: Any, weights: Weights, corpus: Corpus, shape: str) -> list[float]:
    """The test accuracy in percent, for each size of formula."""
    groups = logic.by_size(corpus.test).values()
    return [100 * model.accuracy(weights, corpus.batch(group, shape)) for group in groups]
