"""WordNet 3.0, read through NLTK once and then kept as an index in the cache.

NLTK's reader takes seconds to start, and shares file offsets between threads and forks. The index
is read-only bytes in memory, so it needs no lock.
"""

import bisect
import functools
import gc
import io
import json
import logging
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.data.cache import cache_folder, locked
from treelstm_np.data.downloads import DOWNLOADS, fetch, find_nltk_corpus, open_archive
from treelstm_np.errors import MissingResourceError
from treelstm_np.files import atomic

log = logging.getLogger(__name__)

FORMAT = 2  # raise it when the index's contents change
# The number of lines in each file. NLTK reads a truncated file without complaint.
LINES = {
    "lexnames": 45,
    **{"data.noun": 82_144, "index.noun": 117_827, "noun.exc": 2_054},
    **{"data.verb": 13_796, "index.verb": 11_558, "verb.exc": 2_401},
    **{"data.adj": 18_185, "index.adj": 21_508, "adj.exc": 1_490},
    **{"data.adv": 3_650, "index.adv": 4_510, "adv.exc": 7},
}


class Lemma(NamedTuple):
    """One of the words of a sense. All words are in lower case, with `_` for a space."""

    word: str
    antonyms: list[str]
    family: list[str]  # derivationally related forms and pertainyms


class Sense(NamedTuple):
    """A synset. Other senses are given by their numbers, which `WordNet.sense` takes."""

    name: str  # as NLTK writes it: dog.n.01
    topic: str  # its lexicographer file: noun.animal
    parents: list[int]  # hypernyms; for a satellite adjective (tiny), its head (small)
    children: list[int]  # hyponyms, without instances; for a head adjective, its satellites
    implies: list[int]  # a verb's entailments and effects; the wholes of an instance (Paris)
    definition: str
    lemmas: list[Lemma]

    @property
    def is_satellite(self) -> bool:
        """Is this an adjective that WordNet files under a head adjective?"""
        return self.name.rsplit(".", 2)[1] == "s"


class WordNet:
    """The index: one JSON record to a line, with the senses first and then the sorted words.

    A word's line is `word<TAB>[senses, irregular]`. For each part of speech (n, v, a, r), `senses`
    has its sense numbers, commonest first, and `irregular` its base forms (mice: mouse).
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:  # reading a member checks its CRC
            self._text = archive.read("lines")
            self._starts = memoryview(archive.read("starts")).cast("I")
            self._first_word, self._suffixes = json.loads(archive.read("header"))
        self.sense = functools.lru_cache(2**16)(self._sense)
        self._word = functools.lru_cache(2**12)(self._find)

    def base_forms(self, word: str, pos: str) -> list[str]:
        """The lemmas that `word` may be a form of, by NLTK's `morphy` rules and in its order."""
        forms = self._word(word)[1].get(pos) or [
            word.removesuffix(old) + new for old, new in self._suffixes[pos] if word.endswith(old)
        ]
        return [form for form in dict.fromkeys([word, *forms]) if pos in self._word(form)[0]]

    def senses(self, word: str, pos: str) -> list[int]:
        """The numbers of the senses of each base form of `word`, commonest first."""
        return [n for form in self.base_forms(word, pos) for n in self._word(form)[0][pos]]

    def _line(self, number: int) -> bytes:
        return self._text[self._starts[number] : self._starts[number + 1]]

    def _sense(self, number: int) -> Sense:
        record = json.loads(self._line(number).decode())
        record[-1] = [Lemma(*lemma) for lemma in record[-1]]
        return Sense(*record)

    def _find(self, word: str) -> Any:
        key = word.encode(errors="replace") + b"\t"
        last = len(self._starts) - 2
        line = self._line(bisect.bisect_left(range(last), key, lo=self._first_word, key=self._line))
        found, _, record = line.partition(b"\t")
        return json.loads(record.decode()) if found == key[:-1] else ({}, {})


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
        files = _find_files()
        log.info("Indexing WordNet, which is done once.")
        with _collector_paused():
            _write(path, _nltk_reader(files))
        return WordNet(path)


def _open(path: Path) -> WordNet | None:
    try:
        return WordNet(path)
    # What zipfile raises depends on which of its headers is damaged.
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """NLTK makes millions of objects, which the garbage collector would scan again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
        gc.collect()


def _find_files() -> dict[str, bytes]:
    """The files of a whole copy on this machine, however it was zipped, or else of a download."""
    for source in (find_nltk_corpus("wordnet"), DOWNLOADS["wordnet"].path):
        if source and source.exists():
            try:
                return _read_files(source)
            except (MissingResourceError, OSError) as error:
                log.warning(f"A copy of WordNet cannot be used: {error}")
    return _read_files(fetch("wordnet"))


def _read_files(source: Path) -> dict[str, bytes]:
    if source.is_dir():
        files = {name: (source / name).read_bytes() for name in LINES}
    else:
        with open_archive(source) as archive:
            files = {name: archive.read(f"wordnet/{name}") for name in LINES}
    for name, lines in LINES.items():
        if (found := files[name].count(b"\n")) != lines:
            raise MissingResourceError(
                f"{source} is damaged or is not WordNet 3.0 ({name} has {found:,} lines, "
                f"not {lines:,}): delete it and retry"
            )
    return files


def _nltk_reader(files: dict[str, bytes]) -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader
    from nltk.data import PathPointer

    # From memory: NLTK is slow to seek in a zip file, and refuses conda's hard-linked files.
    class Folder(PathPointer):  # type: ignore[misc]
        open = join = file_size = None

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, name: str) -> io.StringIO:
            return io.StringIO(files[name].decode())

        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map for other languages, which takes seconds to load."""

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Reader(Folder(), None)


def _write(path: Path, reader: Any) -> None:
    synsets = list(reader.all_synsets())
    numbers = {synset.name(): n for n, synset in enumerate(synsets)}
    lines = [_json(_sense_record(synset, numbers)) for synset in synsets]
    lines += sorted(_word_lines(reader, numbers))
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("header", _json([len(synsets), reader.MORPHOLOGICAL_SUBSTITUTIONS]))
        archive.writestr("starts", np.cumsum([0, *map(len, lines)], dtype=np.uint32).tobytes())
        archive.writestr("lines", b"".join(lines))


def _sense_record(synset: Any, numbers: dict[str, int]) -> Sense:
    def words(lemmas: Iterable[Any]) -> list[str]:
        return sorted({lemma.name().lower() for lemma in lemmas})

    similar = synset.similar_tos()
    above = similar if synset.pos() == "s" else synset.hypernyms() + synset.instance_hypernyms()
    below = similar if synset.pos() == "a" else synset.hyponyms()
    wholes = synset.part_holonyms() if synset.instance_hypernyms() else []
    return Sense(
        synset.name(),
        synset.lexname(),
        sorted(numbers[other.name()] for other in above),
        sorted(numbers[other.name()] for other in below),
        sorted(numbers[other.name()] for other in synset.entailments() + synset.causes() + wholes),
        synset.definition(),
        [
            Lemma(
                lemma.name().lower(),
                words(lemma.antonyms()),
                words(lemma.derivationally_related_forms() + lemma.pertainyms()),
            )
            for lemma in synset.lemmas()
        ],
    )


def _word_lines(reader: Any, numbers: dict[str, int]) -> Iterator[bytes]:
    # NLTK has no public way to list irregular forms, or a lemma's own senses.
    offsets, irregular = reader._lemma_pos_offset_map, reader._exception_map
    for word in set(offsets).union(*irregular.values()):
        senses = {
            pos: [numbers[reader.synset_from_pos_and_offset(pos, at).name()] for at in places]
            for pos, places in offsets.get(word, {}).items()
            if pos != "s"  # satellites are listed under "a" too
        }
        bases = {pos: irregular[pos][word] for pos in "nvar" if word in irregular[pos]}
        yield word.encode() + b"\t" + _json([senses, bases])


_ENCODER = json.JSONEncoder(separators=(",", ":"))


def _json(record: Any) -> bytes:
    return _ENCODER.encode(record).encode() + b"\n"
