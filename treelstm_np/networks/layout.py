"""A data set of trees, laid out once, and the batches that are cut from it.

Shapes: B examples of S trees each, N nodes in a batch, V words.
"""

from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Indices
from treelstm_np.cells import Inputs
from treelstm_np.networks.interface import Embed, MakeForest, Trees
from treelstm_np.trees import Forest

SMALL_VOCABULARY = 64  # up to this size, finding a batch's words costs more than it saves


class Batch(NamedTuple):
    """The first tree of each example and then, in pairs, the second of each, as one forest."""

    forest: Forest
    inputs: Inputs
    words: Indices  # (V,) the row of the whole embedding matrix for each row of `inputs.table`


class Examples:
    """Every distinct tree once, and for each example the numbers of its trees.

    With `narrow`, a batch gets a copy of its own words' embeddings, so that their gradient is a
    small array. Frozen embeddings have no gradient, and need no copy.
    """

    def __init__(self, trees: Trees, embed: Embed, make_forest: MakeForest, narrow: bool) -> None:
        sides = list(chain.from_iterable(zip(*trees, strict=True)))
        distinct = {id(tree): tree for tree in sides}
        number = {key: t for t, key in enumerate(distinct)}
        numbers = np.array([number[id(tree)] for tree in sides], np.intp)
        self.sides = numbers.reshape(-1, len(trees))  # (S, examples)
        self.forest = make_forest(distinct.values())
        self.inputs = embed(list(chain.from_iterable(tree.words for tree in distinct.values())))
        self.narrow = narrow and len(self.inputs.table) > SMALL_VOCABULARY

    def batch(self, chosen: Indices) -> Batch:
        """The examples at these positions."""
        forest, nodes = self.forest.select(self.sides.take(chosen, axis=1).ravel())
        table, rows = self.inputs.table, self.inputs.rows.take(nodes)
        if not self.narrow:
            return Batch(forest, Inputs(table, rows), _every_row(len(table)))
        words, rows = np.unique(rows, return_inverse=True)
        return Batch(forest, Inputs(table.take(words, axis=0), rows), words)


@lru_cache(maxsize=1)
def _every_row(V: int) -> Indices:
    """Cached, so that the time to predict one example does not grow with the vocabulary."""
    rows = np.arange(V)
    rows.setflags(write=False)
    return rows
