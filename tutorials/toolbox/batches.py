"""Pairs of trees as batches, for the model that the learner writes."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from treelstm_np import Forest, Tree
from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs

SHAPES = ("tree", "chain", "child-blind")
LENGTH = 3.0  # of every embedding: enough for one word to open or shut a gate early in training


class Example(NamedTuple):
    """A text, a hypothesis, and the number of their label."""

    text: Tree
    hypothesis: Tree
    y: int


class Batch(NamedTuple):
    """B texts and then their B hypotheses as one forest, its inputs, and the labels y (B,)."""

    forest: Forest
    inputs: Inputs
    y: Indices


class Corpus(NamedTuple):
    """Labelled pairs, and what it takes to make batches of them.

    Attributes:
        labels: Their names, in the order of `Example.y`.
        train: The training pairs.
        test: The test pairs.
        embedding: Gives a word's vector (D,).
        tokens: Gives a tree's words as they are written, with any brackets.
    """

    labels: Sequence[str]
    train: list[Example]
    test: list[Example]
    embedding: Callable[[str], Array]
    tokens: Callable[[Tree], Sequence[str]]

    def batch(self, examples: Sequence[Example], shape: str = "tree") -> Batch:
        """The examples as one batch, with each side in one of the `SHAPES`."""
        sides = [e.text for e in examples] + [e.hypothesis for e in examples]
        trees = [_reshape(tree, shape, self.tokens) for tree in sides]
        row_of: dict[str, int] = {}
        rows = [row_of.setdefault(word, len(row_of)) for tree in trees for word in tree.words]
        table = np.array([self.embedding(word) for word in row_of])
        y = np.array([e.y for e in examples])
        return Batch(Forest(trees), Inputs(table, np.array(rows)), y)

    def majority(self, examples: Sequence[Example]) -> float:
        """The accuracy of always answering with the commonest training label."""
        commonest = np.bincount([e.y for e in self.train]).argmax()
        return float(np.mean([e.y == commonest for e in examples]))


@cache
def _reshape(tree: Tree, shape: str, tokens: Callable[[Tree], Sequence[str]]) -> Tree:
    if shape == "chain":
        return Tree.chain(tokens(tree))
    if shape == "child-blind":  # a root that cannot see its children might as well have none
        return Tree([tree.words[tree.root]], [-1])
    return tree
