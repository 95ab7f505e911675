"""Word vectors, from a file, a spaCy pipeline, gensim's downloader, or a hash of the word."""

import hashlib
import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data import synthetic
from treelstm_np.data.parsing.parsers import GIVEN, GRAMMAR, TOKENISER, TreeSource
from treelstm_np.data.parsing.pipelines import (
    DEFAULT_PIPELINE,
    Pipeline,
    find_pipeline,
    is_downloadable,
)
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.data.vectors.downloads import GENSIM_NAMES, fetch_vectors
from treelstm_np.data.vectors.files import read_vectors
from treelstm_np.data.vectors.index import Part, VectorIndex
from treelstm_np.data.vectors.lemmas import MARK, lemmatise
from treelstm_np.errors import InputError, MissingResourceError, option
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)

MIN_COVERAGE = 0.05  # of the distinct words of the training data
OFFSET = 0.5  # of a word that shares its vector, as a fraction of the source's `scale`


def _how_to_choose() -> str:
    sources = "a file, a gensim or spaCy name, or `random`"
    return f"choose word vectors with {option('vectors')}: {sources}"


def hashed_vector(word: str, dim: int, scale: float) -> Array:
    """(dim,) numbers of root mean square `scale` that depend on the word alone, on any machine."""
    digest = hashlib.shake_256(word.encode(errors="surrogatepass")).digest(2 * dim)
    vector: Array = (np.frombuffer(digest, "<u2") / 32767.5 - 1) * (scale * 3**0.5)
    return vector


class VectorSource(ABC):
    """Gives any word a vector of `dim` numbers. A source can be pickled."""

    name: str
    dim: int
    scale: float  # the root mean square of a vector's numbers

    @abstractmethod
    def find(self, words: Sequence[str]) -> dict[str, Array]:
        """The (dim,) vectors of those words that the source has."""

    def record(self) -> dict[str, Any]:
        """What a saved model keeps, so that `reopen` can find the same vectors."""
        return {"name": self.name, "dim": self.dim}

    def check_coverage(self, words: Sequence[str], known: Array) -> None:  # noqa: B027
        """Refuse training words of which the source has next to none. `known` is from `lookup`."""

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        """(V, dim) vectors in float32, and (V,) whether the source knew each word.

        An unknown word gets a `hashed_vector`. `NO_WORD` gets zeros.
        """
        found = self.find([word for word in words if word != NO_WORD])
        table = np.zeros((len(words), self.dim), np.float32)
        for row, word in enumerate(words):
            if word in found:
                table[row] = found[word]
            elif word != NO_WORD:
                table[row] = hashed_vector(word, self.dim, self.scale)
        return table, np.array([word in found for word in words], bool)


class RandomVectors(VectorSource):
    """A fixed random vector for each word, whatever its case."""

    scale = 0.4  # as in GloVe

    def __init__(self, dim: int = 300) -> None:
        self.name, self.dim = "random" if dim == 300 else f"random:{dim}", dim

    def find(self, words: Sequence[str]) -> dict[str, Array]:
        return {word: hashed_vector(word.lower(), self.dim, self.scale) for word in words}


class BuiltinVectors(VectorSource):
    """The vectors of the synthetic corpus's words."""

    name, dim, scale = "builtin", synthetic.DIM, 1.0

    def find(self, words: Sequence[str]) -> dict[str, Array]:
        return {word: found for word in words if (found := synthetic.vector(word)) is not None}


class StoredVectors(VectorSource):
    """Trained vectors, read through their index. `spec` is how `open_vectors` finds them again.

    A pruned pipeline gives many words one vector: in en_core_web_md, `dog` and `cat`, or `not` and
    `bad`. Each such word has a `hashed_vector` of relative size `offset` added, to tell them apart.
    """

    offset = 0.0

    def __init__(self, name: str, spec: str, index: VectorIndex) -> None:
        self.name, self.spec, self.index = name, spec, index
        self.dim, self.scale = index.dim, index.scale or RandomVectors.scale
        self.lemmatised = bool(index.get([MARK]))  # made by `treelstm vectors`

    def find(self, words: Sequence[str]) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for respell in (str, _plain, lambda w: _plain(w).lower(), lambda w: _plain(w).capitalize()):
            spellings = {word: respell(word) for word in words if word not in found}
            entries = self.index.get(list(spellings.values())) if spellings else {}
            for word, key in spellings.items():
                if key in entries:
                    found[word], shared = entries[key]
                    if shared and self.offset:
                        size = self.offset * self.scale
                        found[word] = found[word] + hashed_vector(key.lower(), self.dim, size)
        return found

    def check_coverage(self, words: Sequence[str], known: Array) -> None:
        spelt = [n for n, word in enumerate(words) if any(map(str.isalpha, word))]
        if (found := int(known[spelt].sum())) < MIN_COVERAGE * len(spelt):
            missing = ", ".join([repr(words[n][:40]) for n in spelt if not known[n]][-3:])
            raise InputError(
                f"{self.name} has vectors for only {found:,} of the data's {len(spelt):,} words "
                f"(it lacks {missing}). Its keys must be plain words of the data's language, "
                f"not forms such as /c/en/dog or dog_NOUN: {_how_to_choose()}"
            )

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        if self.lemmatised:
            words = [word and lemmatise(word) for word in words]
        return super().lookup(words)

    def record(self) -> dict[str, Any]:
        record = {"name": self.spec, "dim": self.dim, "digest": self.index.digest}
        return record | ({"offset": self.offset} if self.offset else {})


def _plain(word: str) -> str:
    return word.translate(str.maketrans("‘’“”", "''\"\""))


def open_vectors(spec: PathLike | VectorSource) -> VectorSource:
    """Open a file, a spaCy pipeline, one of gensim's names, `builtin`, `random` or `random:DIM`."""
    if isinstance(spec, VectorSource):
        return spec
    name = os.fspath(spec)
    if name == "builtin":
        return BuiltinVectors()
    if random := re.fullmatch(r"random(?::([1-9]\d{0,3}))?", name):
        return RandomVectors(int(random[1] or 300))
    if Path(name).is_file():
        path = Path(name).resolve()
        return StoredVectors(Path(name).name, str(path), _file_index(path))
    if name in GENSIM_NAMES:
        return StoredVectors(name, name, _file_index(fetch_vectors(name)))
    if find_pipeline(name) or is_downloadable(name):
        pipeline = Pipeline(name)
        index = VectorIndex(pipeline.folder, pipeline.stamp, partial(_pipeline_parts, pipeline))
        source = StoredVectors(name, pipeline.name, index)
        source.offset = OFFSET
        return source
    raise MissingResourceError(
        f"{name} is no vector file, spaCy pipeline or gensim name (such as glove-wiki-gigaword-300)"
    )


def _file_index(path: Path) -> VectorIndex:
    status = path.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return VectorIndex(path, stamp, partial(_file_parts, path))


def _file_parts(path: Path) -> Iterator[Part]:
    from tqdm import tqdm

    if large := path.stat().st_size > 2**25:
        log.info(f"Indexing {path.name}, which is done once.")
    rows = count()
    with tqdm(unit=" words", unit_scale=True, mininterval=1, disable=not large or None) as bar:
        for words, table in read_vectors(path):
            yield Part(zip(words, rows, strict=False), table)
            bar.update(len(words))


def _pipeline_parts(pipeline: Pipeline) -> Iterator[Part]:
    from spacy.vocab import Vocab

    vocab = Vocab().from_disk(pipeline.folder / "vocab")
    table, strings = vocab.vectors.data, vocab.strings
    words = [(strings[key], row) for key, row in vocab.vectors.key2row.items() if key in strings]
    if not words:
        raise InputError(f"{pipeline.name} has no word vectors: {_how_to_choose()}")
    yield Part(words, table[:0])
    shared = _shared_rows(words, table)
    for start in range(0, len(table), 10_000):
        yield Part((), table[start : start + 10_000], shared)


def _shared_rows(words: Sequence[tuple[str, int]], table: Array) -> frozenset[int]:
    """The rows whose vector belongs to words that differ in more than case."""
    vectors = [hash(row.tobytes()) for row in table]  # different rows may hold equal vectors
    first: dict[int, str] = {}
    shared = {
        vectors[row]
        for word, row in words
        if first.setdefault(vectors[row], word.lower()) != word.lower()
    }
    return frozenset(row for row, vector in enumerate(vectors) if vector in shared)


def default_vectors(source: TreeSource) -> VectorSource:
    """The parser's own vectors; for other trees, the default pipeline's, if it is present."""
    if source.parser == GRAMMAR:
        return BuiltinVectors()
    if source.parser not in (GIVEN, TOKENISER):
        return open_vectors(source.parser)
    if find_pipeline(DEFAULT_PIPELINE) is None:
        raise MissingResourceError(f"these trees come with no vectors: {_how_to_choose()}")
    return open_vectors(DEFAULT_PIPELINE)


def reopen(record: dict[str, Any], moved_to: PathLike | None = None) -> VectorSource:
    """Exactly the vectors that `record` describes, from their old place or from `moved_to`."""
    spec = os.fspath(moved_to or record["name"])
    hint = f"Give the model's own vectors with {option('vectors')}"
    if Path(spec).is_absolute() and not Path(spec).exists():
        raise MissingResourceError(f"its vector source {spec} is gone. {hint}")
    source = open_vectors(spec)
    same = "digest" if "digest" in record else "name"
    if source.record().get(same) != record[same]:
        change = (
            "holds other vectors than the model's" if moved_to else "has changed since training"
        )
        raise MissingResourceError(f"the vector source {spec} {change}. {hint}")
    if isinstance(source, StoredVectors):
        source.offset = record.get("offset", 0.0)
    return source
