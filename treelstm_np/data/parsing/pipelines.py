"""spaCy pipelines. One is loaded only when a text turns up that is not in the cache."""

import gc
import hashlib
import importlib.metadata
import importlib.util
import json
import logging
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from treelstm_np.data.cache import cache_folder
from treelstm_np.data.downloads import DOWNLOADS, fetch, unpack
from treelstm_np.data.parsing.parse_cache import ParseCache
from treelstm_np.data.parsing.spelling import disguise_names, respell, with_final_stop
from treelstm_np.data.readers.sentences import loosen, paragraphs
from treelstm_np.errors import InputError, MissingResourceError, option
from treelstm_np.trees import Tree

log = logging.getLogger(__name__)

DEFAULT_PIPELINE = "en_core_web_md"
MANY = 200  # texts
BATCH_CHARACTERS = 10_000  # spaCy's memory grows with the words in a batch, not with the texts


def find_pipeline(name: str) -> Path | None:
    """The folder of a pipeline that is on this machine: a path, a package or a download."""
    folders = [Path(name)]
    if name.isidentifier():
        spec = importlib.util.find_spec(name)
        folders += map(Path, (spec and spec.submodule_search_locations) or ())
        folders.append(cache_folder() / "pipelines" / name)
    for folder in folders:
        for candidate in (folder, *sorted(folder.glob("*-[0-9]*"))):
            if (candidate / "config.cfg").is_file() and (candidate / "meta.json").is_file():
                return candidate.resolve()
    return None


def is_downloadable(name: str) -> bool:
    """Is this one of the pipelines that are fetched on first use?"""
    return name.startswith("en_core_web_") and name in DOWNLOADS


def provide_pipeline(name: str) -> Path:
    """The folder of a pipeline. spaCy's English ones are fetched if need be, and not installed."""
    if find_pipeline(name) is None and is_downloadable(name):
        unpack(fetch(name), name, cache_folder() / "pipelines" / name)
    if (folder := find_pipeline(name)) is None:
        raise MissingResourceError(
            f"there is no spaCy pipeline {name!r}. Give its folder, or install it with "
            "`python -m spacy download NAME`"
        )
    return folder


def spacy_version() -> str:
    """The installed spaCy's version, found without importing it."""
    if importlib.util.find_spec("spacy") is None:
        raise MissingResourceError(
            "this needs spaCy, which is not installed: run `pip install 'spacy>=3.8,<3.9'` (the "
            f"`parse` extra). Without it, give {option('parses')} or {option('trees', 'chain')}, "
            f"and a file of vectors with {option('vectors')}"
        )
    return importlib.metadata.version("spacy")


class Pipeline:
    """A spaCy pipeline, by its name or its folder."""

    def __init__(self, name: str) -> None:
        self.spacy_version = spacy_version()
        self.folder = folder = provide_pipeline(name)
        # A model records the name, so a relative path would not do.
        by_path = Path(name).resolve() in (folder, folder.parent)
        self.name = str(Path(name).resolve()) if by_path else name
        try:
            meta = json.loads((folder / "meta.json").read_bytes())
            self.language, self.version = str(meta["lang"]), str(meta["version"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder / 'meta.json'}: not a spaCy pipeline's description"
            ) from None

    @cached_property
    def stamp(self) -> str:
        """Changes if spaCy or any file of the pipeline does, even under the same version."""
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(repr((self.spacy_version, self.version, state)).encode()).hexdigest()

    def parse(self, texts: Sequence[str]) -> list[Tree]:
        """One dependency tree for each text. Each paragraph is parsed, and cached, on its own."""
        parts = [list(map(self._prepare, paragraphs(text))) for text in texts]
        distinct = list(dict.fromkeys(block for blocks in parts for block, _ in blocks))
        cache = ParseCache(self.stamp)
        parsed = cache.get(distinct)
        if missing := [block for block in distinct if block not in parsed]:
            parsed |= self._parse_anew(missing, cache)
        return [
            Tree.join([_restore(tree, names) for block, names in blocks for tree in parsed[block]])
            for blocks in parts
        ]

    def _prepare(self, block: str) -> tuple[str, dict[str, str]]:
        """What the parser is given, and the original word for each stand-in name in it."""
        block = loosen(block)
        english = self.language == "en"
        return disguise_names(with_final_stop(respell(block))) if english else (block, {})

    def _parse_anew(self, texts: Sequence[str], cache: ParseCache) -> dict[str, list[Tree]]:
        from tqdm import tqdm

        if many := len(texts) > MANY:
            log.info(f"Parsing {len(texts):,} texts with {self.name}; the trees are cached.")
        nlp = _load(self.folder, self.stamp)
        parsed: dict[str, list[Tree]] = {}
        with tqdm(total=len(texts), unit="text", mininterval=1, disable=not many or None) as bar:
            for batch in _batches(texts):
                new = dict(zip(batch, map(doc_sentences, nlp.pipe(batch)), strict=True))
                cache.put(new)  # an interrupted run keeps what it has done
                parsed |= new
                bar.update(len(batch))
        if many:  # free spaCy's memory for training
            del nlp
            _load.cache_clear()
            gc.collect()
        return parsed


def _restore(tree: Tree, names: dict[str, str]) -> Tree:
    """Put the original names back in place of their stand-ins."""
    if not names:
        return tree

    def column(values: tuple[str, ...] | None, name: str = "") -> list[str] | None:
        rows = zip(tree.words, values or (), strict=False)
        return [name or names[word] if word in names else value for word, value in rows] or None

    words, lemmas, tags = column(tree.words), column(tree.lemmas), column(tree.tags, "PROPN")
    return Tree(words or (), tree.parents, lemmas, tags, tree.relations, tree.entities)


@lru_cache(maxsize=1)
def _load(folder: Path, stamp: str) -> Any:
    import spacy

    try:
        return spacy.load(folder)
    except (OSError, ValueError) as error:
        raise MissingResourceError(f"spaCy cannot load {folder}: {error}") from None


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if batch and size + len(text) > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text)
    yield batch


def doc_sentences(span: Any) -> list[Tree]:
    """A tree for each sentence of a spaCy `Doc` or `Span`. White space is left out."""
    doc = span.doc
    if not doc.has_annotation("DEP"):
        raise InputError("spaCy gave no dependency parse: use a pipeline that has a parser")
    tokens = {token.i: token for token in span if token.text.strip()}
    heads: dict[int, int | None] = {}
    for i, token in tokens.items():
        heads[i] = next((above.i for above in token.ancestors if above.i in tokens), None)
    roots: dict[int, int] = {}
    sentences: dict[int, list[Any]] = {}
    for i, token in tokens.items():
        path = [i]
        while path[-1] not in roots and (head := heads[path[-1]]) is not None:
            path.append(head)
        roots |= dict.fromkeys(path, roots.get(path[-1], path[-1]))
        sentences.setdefault(roots[i], []).append(token)
    has_lemmas, has_tags, has_names = map(doc.has_annotation, ("LEMMA", "POS", "ENT_IOB"))
    trees = []
    for words in sentences.values():
        numbers: dict[int | None, int] = {token.i: n for n, token in enumerate(words)}
        tree = Tree(
            [token.text for token in words],
            [numbers.get(heads[token.i], -1) for token in words],
            [token.lemma_ for token in words] if has_lemmas else None,
            [token.pos_ for token in words] if has_tags else None,
            [token.dep_ for token in words],
            [token.ent_type_ for token in words] if has_names else None,
        )
        trees.append(tree)
    return trees
