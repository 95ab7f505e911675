"""A model's vocabulary: the row and the vector of each word, and the id of each relation."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, repeat
from typing import Any, Protocol

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.trees import Forest, Tree

UNKNOWN = "<unknown>"  # the word whose embedding serves for any word that has none


class Source(Protocol):
    """Pretrained vectors."""

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        """(V, D) a vector for each word, and (V,) whether the source knew it."""


class Lexicon:
    """Row r of `table` (V, D) is the vector of `words[r]`.

    Any other word gets its vector from `source`. If there is none for it there, and `UNKNOWN` is
    among the words, it gets that row.

    Args:
        words: The vocabulary.
        table: (V, D) the embedding matrix.
        source: Where to look up other words, if anywhere.
        relations: The known relations, if the network reads ids of words or relations.
    """

    def __init__(
        self,
        words: Sequence[str],
        table: Array,
        source: Source | None = None,
        relations: Sequence[str] | None = None,
    ) -> None:
        self.words, self.table, self.source, self.relations = list(words), table, source, relations
        self._rows = {word: row for row, word in enumerate(self.words)}
        self.unknown = self._rows.get(UNKNOWN, len(self.words))  # the id of any other word

    def embed(self, words: Sequence[str], table: Array | None = None) -> Inputs:
        """An embedding matrix, and each word's row in it.

        `table` (V, D) holds tuned vectors to use in place of `self.table`. The rows are the same
        with or without it.
        """
        table = self.table if table is None else table
        rows = _ids(self._rows, words, -1)
        unseen = (rows < 0).nonzero()[0].tolist()
        if not unseen:
            return Inputs(table, rows)
        extra = self.pretrained({words[j]: None for j in unseen})
        extra_rows = {word: row for row, word in enumerate(extra, len(table))}
        rows[unseen] = _ids(extra_rows, [words[j] for j in unseen], self._rows.get(UNKNOWN, -1))
        if not extra:
            return Inputs(table, rows)
        used, rows = np.unique(rows, return_inverse=True)  # so that no large table is copied
        return Inputs(np.vstack([table[used[: -len(extra)]], *extra.values()]), rows)

    def pretrained(self, unseen: Collection[str]) -> dict[str, Array]:
        """The (D,) vectors that the source gives to words outside the vocabulary."""
        if self.source is None:
            return {}
        vectors, known = self.source.lookup(list(unseen))
        usable = known | (UNKNOWN not in self._rows)
        return {word: v for word, v, use in zip(unseen, vectors, usable, strict=True) if use}

    def coverage(self, words: set[str]) -> str:
        """A note on how many of these words the model knows."""
        unseen = sorted(words - self._rows.keys())
        note = f"Vectors: training saw {len(words) - len(unseen):,} of the {len(words):,} words"
        if unseen and self.source is not None:
            note += f", and its source has {self.source.lookup(unseen)[1].sum():,} of the others"
        return note + "."

    @property
    def id_counts(self) -> dict[str, Any]:
        """How many ids of `words` and of `relations` there are, with one spare for the unknown."""
        return {"words": len(self.words) + 1, "relations": len(self.relations or ()) + 1}

    def forest(self, trees: Iterable[Tree]) -> Forest:
        """The trees as a forest, with ids if the network reads them."""
        if self.relations is None:
            return Forest(trees)
        trees = list(trees)
        known = {relation: n for n, relation in enumerate(self.relations)}
        relations = chain.from_iterable(tree.relations or repeat("", len(tree)) for tree in trees)
        words = chain.from_iterable(tree.words for tree in trees)
        return Forest(trees).with_ids(
            _ids(self._rows, words, self.unknown), _ids(known, relations, len(known))
        )


def _ids(known: dict[str, int], names: Iterable[str], other: int) -> Indices:
    return np.fromiter(map(known.get, names, repeat(other)), np.intp)
