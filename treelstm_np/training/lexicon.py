"""A model's word vectors: those of its vocabulary, and the source to look up any other word in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs
from treelstm_np.data.vectors import VectorSource, reopen
from treelstm_np.errors import MissingResourceError


class Lexicon:
    """Row r of `table` (V, D) is the vector of `words[r]`.

    Any other word is looked up in the vector source, which is opened only when one occurs.
    """

    def __init__(self, words: Sequence[str], table: Array, record: dict[str, Any]) -> None:
        self.words, self.table, self.record = list(words), table, record
        self.moved_to: str | Path | None = None
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._source: VectorSource | None = None

    @classmethod
    def build(cls, words: Sequence[str], source: VectorSource) -> tuple["Lexicon", Array]:
        """Look up distinct words. Also return (V,) whether the source knew each."""
        table, known = source.lookup(words)
        lexicon = cls(words, np.array(table, np.float32), source.record())
        lexicon._source = source
        return lexicon, known

    def embed(self, words: Sequence[str], table: Array | None = None) -> Inputs:
        """An embedding matrix, and each word's row in it.

        `table` (V, D) holds tuned vectors to use in place of `self.table`. The rows are the same
        with or without it.
        """
        table = self.table if table is None else table
        rows = np.fromiter((self._rows.get(word, -1) for word in words), np.intp, len(words))
        unseen = (rows < 0).nonzero()[0].tolist()
        if not unseen:
            return Inputs(table, rows)
        extra: dict[str, int] = {}
        rows[unseen] = [extra.setdefault(words[j], len(extra)) + len(self.words) for j in unseen]
        used, rows = np.unique(rows, return_inverse=True)
        table = np.concatenate([table[used[: -len(extra)]], self._look_up(list(extra))[0]])
        return Inputs(table, rows)

    def coverage(self, words: set[str]) -> str:
        """A note on how many of these words have pretrained vectors."""
        unseen = sorted(words - self._rows.keys())
        note = f"Vectors: training saw {len(words) - len(unseen):,} of the {len(words):,} words"
        if unseen:
            note += f", and its source has {self._look_up(unseen)[1].sum():,} of the others"
        return note + "."

    def _look_up(self, words: list[str]) -> tuple[Array, Array]:
        if self._source is None:
            try:
                self._source = reopen(self.record, self.moved_to)
            except MissingResourceError as error:
                raise MissingResourceError(
                    f"the model has not seen {words[0]!r} and needs its vector, but {error}"
                ) from None
        table, known = self._source.lookup(words)
        return np.asarray(table, np.float32), known

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": None}  # it may hold open files, and can be opened again
