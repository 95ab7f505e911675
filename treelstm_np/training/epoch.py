"""One pass over some examples: a training epoch, or a forward pass alone."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.networks.interface import Examples, Network
from treelstm_np.networks.objective import NodeTargets, Targets, objective
from treelstm_np.training.optimisers import Optimiser


def train_epoch(
    network: Network,
    optimiser: Optimiser,
    examples: Examples,
    targets: Targets | NodeTargets,
    positions: Indices,
    rng: np.random.Generator,
    advance: Callable[[int], object] = lambda count: None,
) -> float:
    """Learn from each example at `positions` once, in random order. Return the mean loss.

    A loss that is not finite is returned at once.
    """
    settings = optimiser.settings
    shuffled = rng.permutation(positions)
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
    return total / len(positions)


def mean_outputs(
    networks: Sequence[Network], views: Sequence[Examples], positions: Indices, batch_size: int
) -> Array:
    """An ensemble's mean outputs for the examples at `positions`, in float64, with no dropout.

    `views` has each network's layout of the examples. Networks that share one share its batches.
    """
    parts, size = [], max(batch_size, 32)
    for start in range(0, len(positions), size):
        chosen = positions[start : start + size]
        batches = {view: view.batch(chosen) for view in dict.fromkeys(views)}
        each = (net.forward(batches[view])[0] for net, view in zip(networks, views, strict=True))
        parts.append(sum(each, np.float64(0)) / len(networks))
    return np.concatenate(parts)
