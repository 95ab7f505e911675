"""One pass over some pairs: a training epoch, or a forward pass alone."""

import math
from collections.abc import Callable

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.networks.interface import Examples, Network
from treelstm_np.networks.objective import Targets, objective
from treelstm_np.training.optimisers import Optimiser

PREDICTION_BATCH = 32


def train_epoch(
    network: Network,
    optimiser: Optimiser,
    examples: Examples,
    targets: Targets,
    pairs: Indices,
    rng: np.random.Generator,
    advance: Callable[[int], object] = lambda count: None,
) -> float:
    """Learn from each of `pairs` once, in random order. Return the mean loss.

    A loss that is not finite is returned at once.
    """
    settings = optimiser.settings
    shuffled = rng.permutation(pairs)
    total = 0.0
    for start in range(0, len(shuffled), settings.batch_size):
        chosen = shuffled[start : start + settings.batch_size]
        batch = examples.batch(chosen)
        outputs, cache = network.forward(batch, rng)
        loss, doutputs = objective(settings, outputs, targets.select(chosen))
        total += float(loss) * len(chosen)
        if not math.isfinite(total):
            break
        dtable = network.backward(cache, doutputs, vectors=settings.tune_vectors)
        del cache  # so that the next batch can use the same scratch memory
        optimiser.step(network.parameters.gradients)
        if dtable is not None:
            optimiser.step_vectors(batch.words, dtable)
        advance(len(chosen))
    return total / len(pairs)


def run_forward(network: Network, examples: Examples, pairs: Indices) -> Array:
    """The outputs for `pairs`, one row each, with no dropout."""
    starts = range(0, len(pairs), PREDICTION_BATCH)
    batches = (examples.batch(pairs[start : start + PREDICTION_BATCH]) for start in starts)
    return np.concatenate([network.forward(batch)[0] for batch in batches])
