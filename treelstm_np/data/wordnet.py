"""WordNet 3.0, read through NLTK once and then kept as an index in the cache.

NLTK's reader takes seconds to start, and shares file offsets between threads and forks. The index
opens in milliseconds and is read-only in memory, so it needs no lock.
"""

import bisect
import functools
import zipfile
import zlib
from array import array
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from treelstm_np.data.cache import cache_folder, locked
from treelstm_np.files import atomic

FORMAT = 6  # raise it when the index's contents change


class Table:
    """Rows of numbers, of any lengths, end to end in one array."""

    def __init__(self, archive: zipfile.ZipFile, name: str, type_code: Any = "I") -> None:
        self._starts = memoryview(archive.read(f"{name}.starts")).cast("I")
        self._values = memoryview(archive.read(name)).cast(type_code)

    def __getitem__(self, row: int) -> Sequence[int]:
        return self._values[self._starts[row] : self._starts[row + 1]]


class WordNet:
    """The index. A sense (a synset) is a position in `names`, and a word a position in `words`.

    Attributes:
        words: The lemmas in sorted order and lower case, with `_` for a space.
        names: The senses, such as dog.n.01. Each table has a row for each.
        parents: Hypernyms; for a satellite adjective (tiny), its head (small).
        ancestors: Parents, their parents and so on, the nearest first.
        children: Hyponyms, without instances; for a head adjective, its satellites.
        implied: What a verb or its ancestors entail or cause; the places that contain a place; an
            adjective's near synonyms.
        effects: What a verb or its ancestors cause their object to do: murder, die.
        lemmas: The words of the sense.
        antonyms: Pairs, end to end, of a word of the sense and an antonym.
        family: The same, for derivationally related forms and pertainyms.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:  # reading a member checks its CRC

            def lines(name: str) -> list[str]:
                return archive.read(name).decode().splitlines()

            self.words, self.names, self._topics = map(lines, ("words", "names", "topics"))
            self.parents, self.ancestors = Table(archive, "parents"), Table(archive, "ancestors")
            self.children, self.implied = Table(archive, "children"), Table(archive, "implied")
            self.lemmas, self._topic = Table(archive, "lemmas"), Table(archive, "topic")
            self.antonyms, self.family = Table(archive, "antonyms"), Table(archive, "family")
            self.effects = Table(archive, "effects")
            self._definition = Table(archive, "definition", "B")
            self._senses = {pos: Table(archive, f"senses.{pos}") for pos in "nvar"}
            self._suffixes = {p: [r.split(" ") for r in lines(f"suffixes.{p}")] for p in "nvar"}
            self._irregular = {
                pos: {word: bases for word, *bases in map(str.split, lines(f"irregular.{pos}"))}
                for pos in "nvar"
            }

    def base_forms(self, word: str, pos: str) -> list[str]:
        """The lemmas that `word` may be a form of, by NLTK's `morphy` rules and in its order.

        `pos` is a part of speech: n, v, a or r (adverb).
        """
        forms = self._irregular[pos].get(word) or [
            word.removesuffix(old) + new for old, new in self._suffixes[pos] if word.endswith(old)
        ]
        return [form for form in dict.fromkeys([word, *forms]) if self.own_senses(form, pos)]

    def senses(self, word: str, pos: str) -> list[int]:
        """The senses of each base form of `word`, commonest first."""
        return [n for form in self.base_forms(word, pos) for n in self.own_senses(form, pos)]

    def own_senses(self, lemma: str, pos: str) -> Sequence[int]:
        """The senses of this very spelling, commonest first."""
        w = bisect.bisect_left(self.words, lemma, hi=len(self.words) - 1)
        return self._senses[pos][w] if self.words[w] == lemma else ()

    def topic(self, sense: int) -> str:
        """The sense's lexicographer file, such as noun.animal."""
        return self._topics[self._topic[sense][0]]

    def definition(self, sense: int) -> str:
        """The sense's gloss, without its examples."""
        return bytes(self._definition[sense]).decode()


@functools.cache
def load_wordnet() -> WordNet:
    """Open the index. It is built on first use, and built again if it is damaged.

    Raises:
        MissingResourceError: there is no whole copy of WordNet, and none can be downloaded.
    """
    path = cache_folder() / f"wordnet-{FORMAT}.index"
    if (index := _open(path)) is not None:
        return index
    with locked(path):
        if (index := _open(path)) is not None:  # another thread or process has just built it
            return index
        from treelstm_np.data.wordnet_source import read_wordnet

        _write(path, *read_wordnet())
        return WordNet(path)


def _open(path: Path) -> WordNet | None:
    try:
        return WordNet(path)
    # What zipfile raises depends on which of its headers is damaged.
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None


def _write(path: Path, strings: dict[str, list[str]], tables: dict[str, list[Any]]) -> None:
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, lines in strings.items():
            archive.writestr(name, "\n".join(lines))
        for name, rows in tables.items():
            starts = array("I", accumulate(map(len, rows), initial=0))
            values = array("B" if isinstance(rows[0], bytes) else "I", chain.from_iterable(rows))
            archive.writestr(f"{name}.starts", starts.tobytes())
            archive.writestr(name, values.tobytes())
