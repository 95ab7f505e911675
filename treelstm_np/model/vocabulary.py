"""Give a new model its vocabulary, and find its vector source again after loading."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells import cell_spec
from treelstm_np.data.examples import LabelledTree
from treelstm_np.data.memory import Source
from treelstm_np.errors import MissingResourceError
from treelstm_np.networks.interface import Trees
from treelstm_np.networks.lexicon import UNKNOWN, Lexicon
from treelstm_np.settings import Settings
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)

LEARNT_SIZE = 64  # of an embedding that is learnt from scratch
COMMON = 100  # occurrences, from which such an embedding starts at full length
UNKNOWN_COPIES = 0.1  # as a fraction of the training trees


class Vectors:
    """A model's vector source. After loading, it is opened only when an unseen word occurs.

    Attributes:
        record: What identifies the source, as the model file has it.
        moved_to: Where its file is now, if it has moved.
    """

    def __init__(self, record: dict[str, Any], moved_to: Source | None = None, opened: Any = None):
        self.record, self.moved_to, self._opened = record, moved_to, opened

    def open(self, moved_to: Source | None = None) -> Any:
        """The `VectorSource`."""
        from treelstm_np.data.vectors import reopen

        if self._opened is None or moved_to:
            self._opened = reopen(self.record, moved_to or self.moved_to)
        return self._opened

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        """(V, D) a vector for each word, and (V,) whether the source knew it."""
        try:
            table, known = self.open().lookup(words)
        except MissingResourceError as error:
            raise MissingResourceError(
                f"the model has not seen {words[0]!r} and needs its vector, but {error}"
            ) from None
        return np.asarray(table, np.float32), known

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}  # it may hold open files, and can be opened again


def build_lexicon(
    settings: Settings,
    learnt: Trees,
    held: Trees,
    source: Any,
    has_unknown: bool,
    earlier: Lexicon | None = None,
) -> tuple[Lexicon, set[str]]:
    """Look up every word, and say how many had a vector.

    Args:
        settings: Give the seed, and say whether the network reads relations.
        learnt: The training examples' trees.
        held: The validation examples' trees.
        source: The `VectorSource`, or `None` to learn all embeddings from scratch.
        has_unknown: Whether a word with no vector that training never saw reads as `UNKNOWN`.
        earlier: The lexicon of the model that is fine-tuned. Its words keep their rows.

    Returns:
        The lexicon, and the words with no pretrained vector that occur only once.
    """
    trees = list(chain.from_iterable(learnt))
    counts = Counter(chain.from_iterable(tree.words for tree in trees))
    others = {word for each in held for tree in each for word in tree.words}
    first = earlier.words if earlier else [NO_WORD, *[UNKNOWN] * has_unknown]
    words = [*first, *sorted((counts.keys() | others) - set(first))]
    if source is None:
        # A rare word gets few updates, so it starts short, near the unknown word's zeros.
        length = np.minimum([counts[word] / COMMON for word in words], 1) ** 0.5
        table = np.random.default_rng(settings.seed).normal(size=(len(words), LEARNT_SIZE))
        table, known = table * length[:, None], np.zeros(len(words), bool)
        log.info(f"Vectors: none are given, so embeddings of the {len(counts):,} words are learnt.")
    else:
        table, known = source.lookup(words)
        source.check_coverage(words, known)
        found, total = int(known[1 + has_unknown :].sum()), len(words) - 1 - has_unknown
        log.info(
            f"Vectors: {source.name} has {found:,} of the {total:,} words ({found / total:.1%})."
        )
    table, rare = np.array(table, np.float32), set()
    if has_unknown:
        table[words.index(UNKNOWN)] = 0
        unaided = {word for word, has in zip(words, known, strict=True) if not has} - set(first)
        rare = {word for word in unaided if counts[word] == 1}
        kept = [row for row, word in enumerate(words) if counts[word] or word not in unaided]
        words, table = [words[row] for row in kept], table[kept]
    relations = earlier.relations if earlier else None
    if relations is None and (settings.node_input == "roles" or cell_spec(settings.cell).asks):
        relations = sorted({relation for tree in trees for relation in tree.relations or ()})
    vectors = source and Vectors(source.record(), opened=source)
    return Lexicon(words, table, vectors, relations), rare


def with_unknown_words(train: Sequence[Any], rare: set[str]) -> Iterator[tuple[int, LabelledTree]]:
    """Copies of some training trees, with their rare words hidden, from which `UNKNOWN` is learnt.

    Each comes with the position of the tree that it copies.
    """
    found = [n for n, each in enumerate(train) if rare and not rare.isdisjoint(each.trees[0].words)]
    for n in found[:: 1 + int(len(found) / (UNKNOWN_COPIES * len(train)))]:
        if isinstance(example := train[n], LabelledTree):
            words = [UNKNOWN if word in rare else word for word in example.tree.words]
            tree = example.tree
            hidden = type(tree)(words, tree.parents, relations=tree.relations)
            yield n, dataclasses.replace(example, tree=hidden)
