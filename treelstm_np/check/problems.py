"""A random test case for a cell: a forest, its inputs, weights, and a loss at every node."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import child_sum
from treelstm_np.cells.interface import Inputs
from treelstm_np.trees import Forest

InitWeights = Callable[[np.random.Generator, int, int], Weights]


class Problem(NamedTuple):
    """The loss is `(h * dh).sum()`, so `dh` is its direct gradient for each node's h.

    Attributes:
        forest: The trees.
        inputs: The embedding matrix, and each node's row of it.
        weights: The cell's weights.
        dh: (N, H) the upstream gradient at each node.
    """

    forest: Forest
    inputs: Inputs
    weights: Weights
    dh: Array


def random_problem(
    forest: Forest,
    rng: np.random.Generator,
    D: int = 3,
    H: int = 2,
    init_weights: InitWeights = child_sum.init_weights,
) -> Problem:
    """Fill a forest with numbers. With fewer words than nodes, some word stands at two nodes.

    Args:
        forest: The trees.
        rng: The source of random numbers.
        D: The input size.
        H: The hidden size.
        init_weights: The cell's initialiser.

    Returns:
        The problem.
    """
    N = len(forest)
    V = max(1, 2 * N // 3)
    inputs = Inputs(rng.normal(size=(V, D)), rng.integers(V, size=N, dtype=np.intp))
    return Problem(forest, inputs, init_weights(rng, D, H), rng.normal(size=(N, H)))
