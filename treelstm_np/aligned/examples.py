"""Aligned pairs, laid out once for a whole data set, and the batches cut from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.features import GRADED, NAMES, describe
from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.pairs import chunks
from treelstm_np.settings import Settings
from treelstm_np.trees import Forest, Tree

CHUNK = 30_000  # nodes described at a time
LEVELS = 255  # a graded feature takes a byte and any other a bit, so that SNLI's fit in a laptop


class Clues(NamedTuple):
    """The K clues of a batch, in (K,) arrays."""

    slots: Indices
    pair: Indices
    node: Indices


class Batch(NamedTuple):
    """B texts and then their B hypotheses, with N nodes in all."""

    forest: Forest
    starts: Indices  # (2B + 1,) where each side's nodes begin
    inputs: Inputs  # a table of the V distinct words
    words: Indices  # (V,) where those stand in the whole table
    counterparts: Indices  # (N,) each node's match on the other side
    features: Array  # (N, F)
    clues: Clues


class Examples:
    """Tree 2p is the text of pair p, and tree 2p + 1 its hypothesis."""

    def __init__(
        self, trees: Sequence[tuple[Tree, Tree]], inputs: Inputs, settings: Settings
    ) -> None:
        self.inputs, self.structure = inputs, settings.structure
        self.forest = Forest(
            Tree.chain(tree.words) if self.structure == "chain" else tree
            for pair in trees
            for tree in pair
        )
        self.flags = np.empty((len(self.forest), (len(NAMES) + 7) // 8), np.uint8)
        self.grades = np.empty((len(self.forest), len(GRADED)), np.uint8)
        self.counterparts = np.empty(len(self.forest), np.intp)
        self.clues: list[Array] = []  # for each pair, slots and places in the hypothesis
        for chunk in chunks(trees, CHUNK):
            starts = self.forest.starts[2 * chunk.start : 2 * chunk.stop + 1]
            nodes = slice(starts[0], starts[-1])
            features, k, clues = describe(
                trees[chunk], Inputs(inputs.table, inputs.rows[nodes]), settings
            )
            self.flags[nodes] = np.packbits(features > 0, axis=1)
            self.grades[nodes] = np.rint(features[:, GRADED] * LEVELS)
            self.counterparts[nodes] = k + nodes.start
            hypotheses = starts[1::2] - nodes.start
            pair = np.searchsorted(hypotheses, clues[:, 1], side="right") - 1
            clues[:, 1] -= hypotheses[pair]
            self.clues += np.split(clues, np.searchsorted(pair, np.arange(1, len(hypotheses))))

    def batch(self, pairs: Indices) -> Batch:
        """The pairs at these positions."""
        forest, nodes = self.forest.select(np.concatenate([2 * pairs, 2 * pairs + 1]))
        starts = forest.starts
        counterparts = np.arange(len(nodes))
        if (self.counterparts[nodes] != nodes).any():
            shift = nodes[starts[:-1]] - starts[:-1]  # how far each tree has moved
            other_side = np.roll(shift, len(pairs)).repeat(np.diff(starts))
            counterparts = self.counterparts[nodes] - other_side
        if self.structure == "bag":
            forest = Forest([[-1]]).select(np.zeros(len(nodes), np.intp))[0]  # each word by itself
        words, rows = np.unique(self.inputs.rows[nodes], return_inverse=True)
        table = self.inputs.table[words]
        levels = LEVELS * np.unpackbits(self.flags[nodes], axis=1, count=len(NAMES))
        levels[:, GRADED] = self.grades[nodes]
        features = levels * table.dtype.type(1 / LEVELS)
        each = [self.clues[p] for p in pairs]
        pair = np.arange(len(pairs)).repeat([len(clues) for clues in each])
        slots, places = np.concatenate(each).astype(np.intp).T
        clues = Clues(slots, pair, starts[len(pairs) + pair] + places)
        return Batch(forest, starts, Inputs(table, rows), words, counterparts, features, clues)
