"""The formulas of lessons 11 and 12.

This is the task of `treelstm train logic`, made small enough for a model that visits one node at a
time: there are three letters in place of six.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from toolbox.batches import LENGTH, Corpus, Example
from treelstm_np import Tree
from treelstm_np.data import formulas

LETTERS = "abc"
WORDS = (*LETTERS, "not", "and", "or", "(", ")")
TRAIN_SIZES, TEST_SIZES = range(5), (2, 4, 6, 8, 10, 12)
PER_SIZE = 400  # test pairs


def corpus(pairs: int) -> Corpus:
    """Test pairs of each size, and this many training pairs that are not among them."""
    test = [e for size in TEST_SIZES for e in _examples(PER_SIZE, [size], seed=size)]
    held_out = set(test)
    train = [e for e in _examples(pairs + len(test), TRAIN_SIZES, seed=0) if e not in held_out]
    one_hot = dict(zip(WORDS, LENGTH * np.eye(len(WORDS)), strict=True))
    labels = list(formulas.RELATIONS.values())
    return Corpus(labels, train[:pairs], test, one_hot.__getitem__, tokens)


def by_size(examples: Sequence[Example]) -> dict[int, list[Example]]:
    """The pairs, grouped by the number of operators in the larger formula."""
    groups: dict[int, list[Example]] = {}
    for e in examples:
        groups.setdefault(max(formulas.size(e.text), formulas.size(e.hypothesis)), []).append(e)
    return groups


def tokens(tree: Tree) -> list[str]:
    """What a chain reads. With the brackets, it is told all that the tree is."""
    return re.findall(r"\w+|[()]", formulas.show(tree))


def _examples(count: int, sizes: Collection[int], seed: int) -> list[Example]:
    symbols = list(formulas.RELATIONS)
    pairs = formulas.generate(count, sizes, seed, LETTERS)
    return [Example(p.trees[0], p.trees[1], symbols.index(str(p.label))) for p in pairs]
