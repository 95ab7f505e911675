"""The built-in synthetic corpus as batches, for the model that the learner writes."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from treelstm_np import Forest, Pair
from treelstm_np.arrays import Indices
from treelstm_np.cells import Inputs
from treelstm_np.data import synthetic

LABELS = ("entailment", "neutral", "contradiction")
_parse, _vector = cache(synthetic.parse), cache(synthetic.vector)


class Batch(NamedTuple):
    """B texts and then their B hypotheses as one forest, its inputs, and the labels y (B,)."""

    forest: Forest
    inputs: Inputs
    y: Indices


def make_batch(pairs: Sequence[Pair]) -> Batch:
    """Parse labelled pairs in the synthetic grammar, and look up their embeddings."""
    trees = [_parse(pair.text) for pair in pairs] + [_parse(pair.hypothesis) for pair in pairs]
    words, rows = np.unique([word for tree in trees for word in tree.words], return_inverse=True)
    vectors = [_vector(str(word)) for word in words]
    table = np.array([np.zeros(synthetic.DIM) if v is None else v for v in vectors], np.float64)
    y = np.array([LABELS.index(str(pair.label)) for pair in pairs])
    return Batch(Forest(trees), Inputs(table, rows), y)


def epoch(pairs: Sequence[Pair], size: int, rng: np.random.Generator) -> list[Batch]:
    """All the pairs once, shuffled, in batches of about `size`."""
    chosen = np.array_split(rng.permutation(len(pairs)), max(1, len(pairs) // size))
    return [make_batch([pairs[n] for n in batch]) for batch in chosen]
