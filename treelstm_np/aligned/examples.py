"""Aligned pairs, laid out once for a whole data set, and the batches cut from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.content_heads import converted
from treelstm_np.aligned.features import NAMES, REAL_VALUED, describe
from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import MakeForest
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL
from treelstm_np.settings import Settings
from treelstm_np.trees import Forest, Tree, chunks, concatenate

CHUNK = 30_000  # nodes described at a time
LEVELS = 255  # a real value takes a byte and a flag a bit, so that SNLI fits in memory
MAX_PRODUCT = 30_000_000  # of a pair's two lengths: alignment compares every word with every other


class Sparse(NamedTuple):
    """The K hashed sparse features of a batch, in (K,) arrays."""

    buckets: Indices
    pair: Indices
    node: Indices


class Batch(NamedTuple):
    """B texts and then their B hypotheses, with N nodes in all."""

    forest: Forest
    starts: Indices  # (2B + 1,) where each side's nodes begin
    inputs: Inputs  # the vectors of the V distinct words
    words: Indices  # (V,) those words' rows in the embedding matrix
    counterparts: Indices  # (N,) each node's match on the other side
    features: Array  # (N, F)
    sparse: Sparse


class Examples:
    """Tree 2p is the text of pair p, and tree 2p + 1 its hypothesis."""

    def __init__(
        self,
        trees: Sequence[tuple[Tree, Tree]],
        inputs: Inputs,
        settings: Settings,
        make_forest: MakeForest = Forest,
    ) -> None:
        for text, hypothesis in trees:
            _check_size(text, hypothesis)
        self.inputs, self.settings = inputs, settings
        N = len(inputs.rows)
        self.flags = np.empty((N, (len(NAMES) + 7) // 8), np.uint8)
        self.values = np.empty((N, len(REAL_VALUED)), np.uint8)
        self.counterparts = np.empty(N, np.int32)
        self.sparse: list[Array] = []  # for each pair, buckets and nodes
        self.forest = concatenate(self._describe_chunks(trees, make_forest), N)
        self.by_rule = self._by_rule() if settings.logic and settings.alignment else []

    def _by_rule(self) -> list[str]:
        """The baseline "entailment if nothing blocks the proof". Each node has its pair's flags."""
        flags = np.unpackbits(self.flags[self.forest.starts[:-1:2]], axis=1)
        unblocked, refuted = (flags[:, NAMES.index(name)] > 0 for name in ("unblocked", "refuted"))
        labels: list[str] = np.select(
            [unblocked, refuted], [ENTAILMENT, CONTRADICTION], NEUTRAL
        ).tolist()
        return labels

    def _describe_chunks(
        self, trees: Sequence[tuple[Tree, Tree]], make_forest: MakeForest
    ) -> Iterator[Forest]:
        """Store the features of a few pairs at a time, and yield the trees that the cell walks."""
        settings, inputs, nodes = self.settings, self.inputs, slice(0, 0)
        for chunk in chunks(trees, CHUNK):
            pairs = converted(trees[chunk], settings)
            flat = (tree for pair in pairs for tree in pair)
            chains = settings.structure == "chain"
            forest = make_forest(Tree.chain(tree.words) if chains else tree for tree in flat)
            nodes = slice(nodes.stop, nodes.stop + len(forest))
            features, k, sparse, _ = describe(
                pairs, Inputs(inputs.table, inputs.rows[nodes]), settings
            )
            self.flags[nodes] = np.packbits(features > 0, axis=1)
            self.values[nodes] = np.rint(features[:, REAL_VALUED] * LEVELS)
            self.counterparts[nodes] = k + nodes.start
            self.sparse += sparse
            yield forest

    def batch(self, pairs: Indices) -> Batch:
        """The pairs at these positions."""
        settings = self.settings
        forest, nodes = self.forest.select(np.concatenate([2 * pairs, 2 * pairs + 1]))
        starts = forest.starts
        counterparts = np.arange(len(nodes))
        if settings.alignment:
            shift = nodes[starts[:-1]] - starts[:-1]  # how far each tree has moved
            other_side = np.roll(shift, len(pairs)).repeat(np.diff(starts))
            counterparts = self.counterparts[nodes].astype(np.intp) - other_side
        if settings.structure == "bag" or not settings.recurrence:
            forest = forest.without_edges()
        words = rows = nodes[:0]
        if settings.projection:
            words, rows = np.unique(self.inputs.rows[nodes], return_inverse=True)
        table = self.inputs.table[words]
        features = np.unpackbits(self.flags[nodes], axis=1, count=len(NAMES)).astype(table.dtype)
        features[:, REAL_VALUED] = self.values[nodes] * table.dtype.type(1 / LEVELS)
        sparse = self._sparse(pairs, starts)
        return Batch(forest, starts, Inputs(table, rows), words, counterparts, features, sparse)

    def _sparse(self, pairs: Indices, starts: Indices) -> Sparse:
        if not self.sparse:
            return Sparse(pairs[:0], pairs[:0], pairs[:0])
        each = [self.sparse[p] for p in pairs]
        pair = np.arange(len(pairs)).repeat([len(found) for found in each])
        buckets, j = np.concatenate(each).astype(np.intp).T
        n = starts[pair + 1] - starts[pair]  # the length of the text
        first = np.where(j < n, starts[pair], starts[len(pairs) + pair] - n)
        return Sparse(buckets, pair, first + j)


def _check_size(text: Tree, hypothesis: Tree) -> None:
    if len(text) * len(hypothesis) > MAX_PRODUCT:
        raise InputError(
            f"the text that begins {text.text[:40]!r} has {len(text):,} tokens and its hypothesis "
            f"{len(hypothesis):,}, and the product of the two may be at most {MAX_PRODUCT:,}"
        )
