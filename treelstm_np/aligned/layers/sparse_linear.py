"""A linear model over clues: each clue adds its row of W (S, C) to its pair's outputs.

Shapes: B pairs with K clues in all, C outputs, S slots. Clue n has the row `slots[n]`, and belongs
to the pair `pair[n]`.
"""

import numpy as np

from treelstm_np.arrays import Array, Indices

WEIGHT = 0.6  # clues are many and overlap, so each speaks softly


def forward(W: Array, slots: Indices, pair: Indices, B: int) -> Array:
    """Return the votes (B, C)."""
    votes = np.zeros((B, W.shape[1]), W.dtype)
    np.add.at(votes, pair, WEIGHT * W[slots])
    return votes


def backward(dW: Array, slots: Indices, pair: Indices, dvotes: Array) -> None:
    """From dvotes (B, C), fill dW (S, C)."""
    dW[:] = 0
    np.add.at(dW, slots, WEIGHT * dvotes[pair])  # `dW[slots] +=` would lose repeated clues
