"""Word vectors, from a file, a spaCy pipeline, gensim's downloader, or a rule."""

import hashlib
import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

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
from treelstm_np.errors import InputError, MissingResourceError
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)

_CHOOSE = "choose word vectors with --vectors: a file, a gensim or spaCy name, or `random`"


def hashed_vector(word: str, dim: int, scale: float) -> Array:
    """(dim,) numbers of root mean square `scale` that depend on the word alone, on any machine."""
    digest = hashlib.shake_256(word.encode(errors="surrogatepass")).digest(2 * dim)
    vector: Array = (np.frombuffer(digest, "<u2") / 32767.5 - 1) * (scale * 3**0.5)
    return vector


class VectorSource(ABC):
    """Gives any word a vector of `dim` numbers. A source can be pickled."""

    name: str
    dim: int
    scale: float  # the size of a typical number

    @abstractmethod
    def find(self, words: Sequence[str]) -> dict[str, Array]:
        """The (dim,) vectors of those words that the source has."""

    def record(self) -> dict[str, Any]:
        """What a saved model keeps, so that `reopen` can find the same vectors."""
        return {"name": self.name, "dim": self.dim}

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        """(V, dim) vectors in float32, and (V,) whether the source knew each word.

        An unknown word gets a vector of its own, made from its letters. `NO_WORD` gets zeros.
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
    """The synthetic corpus's own."""

    name, dim, scale = "builtin", synthetic.DIM, 1.0

    def find(self, words: Sequence[str]) -> dict[str, Array]:
        return {word: found for word in words if (found := synthetic.vector(word)) is not None}


class StoredVectors(VectorSource):
    """Trained vectors, read through their index. `spec` is how `open_vectors` finds them again."""

    def __init__(self, name: str, spec: str, index: VectorIndex) -> None:
        self.name, self.spec, self.index = name, spec, index
        self.dim, self.scale = index.dim, index.scale or RandomVectors.scale
        self.lemmatised = bool(index.get([MARK]))  # made by `treelstm vectors`

    def find(self, words: Sequence[str]) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for respell in (str, _plain, lambda w: _plain(w).lower(), lambda w: _plain(w).capitalize()):
            spellings = {word: respell(word) for word in words if word not in found}
            vectors = self.index.get(list(spellings.values()))
            found |= {word: vectors[key] for word, key in spellings.items() if key in vectors}
        return found

    def lookup(self, words: Sequence[str]) -> tuple[Array, Array]:
        if self.lemmatised:
            words = [word and lemmatise(word) for word in words]
        return super().lookup(words)

    def record(self) -> dict[str, Any]:
        return {"name": self.spec, "dim": self.dim, "digest": self.index.digest}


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
        index = VectorIndex(pipeline.folder, pipeline.stamp, lambda: _pipeline_parts(pipeline))
        return StoredVectors(name, pipeline.name, index)
    raise MissingResourceError(
        f"{name} is no vector file, spaCy pipeline or gensim name (such as glove-wiki-gigaword-300)"
    )


def _file_index(path: Path) -> VectorIndex:
    status = path.stat()

    def parts() -> Iterator[Part]:
        if large := status.st_size > 2**25:
            log.info(f"Indexing {path.name}, which is done once.")
        rows = count()
        with tqdm(unit=" words", unit_scale=True, mininterval=1, disable=not large) as bar:
            for words, table in read_vectors(path):
                yield zip(words, rows, strict=False), table
                bar.update(len(words))

    return VectorIndex(path, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}", parts)


def _pipeline_parts(pipeline: Pipeline) -> Iterator[Part]:
    from spacy.vocab import Vocab

    vocab = Vocab().from_disk(pipeline.folder / "vocab")
    vectors = vocab.vectors
    if not vectors.key2row:
        raise InputError(f"{pipeline.name} has no table of word vectors: {_CHOOSE}")
    keys = vectors.key2row.items()
    yield ((vocab.strings[key], row) for key, row in keys if key in vocab.strings), vectors.data[:0]
    for start in range(0, len(vectors.data), 10_000):
        yield (), vectors.data[start : start + 10_000]


def default_vectors(source: TreeSource) -> VectorSource:
    """The parser's own vectors; for other trees, the default pipeline's, if that is at hand."""
    if source.parser == GRAMMAR:
        return BuiltinVectors()
    if source.parser not in (GIVEN, TOKENISER):
        return open_vectors(source.parser)
    if find_pipeline(DEFAULT_PIPELINE) is None:
        raise MissingResourceError(f"these trees come with no vectors: {_CHOOSE}")
    return open_vectors(DEFAULT_PIPELINE)


def reopen(record: dict[str, Any], moved_to: PathLike | None = None) -> VectorSource:
    """The very vectors that `record` describes, from their old place or from `moved_to`."""
    spec = os.fspath(moved_to or record["name"])
    hint = "Give the model's own vectors with --vectors"
    if Path(spec).is_absolute() and not Path(spec).exists():
        raise MissingResourceError(f"its vector source {spec} is gone. {hint}")
    source = open_vectors(spec)
    same = "digest" if "digest" in record else "name"
    if source.record().get(same) != record[same]:
        change = (
            "holds other vectors than the model's" if moved_to else "has changed since training"
        )
        raise MissingResourceError(f"the vector source {spec} {change}. {hint}")
    return source
