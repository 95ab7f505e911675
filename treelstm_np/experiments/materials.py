"""The pairs, trees and vectors of each experiment."""

import dataclasses
import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from treelstm_np.data.corpora import Splits, corpus_split, load_pairs, load_splits, year_key
from treelstm_np.data.downloads import DOWNLOADS
from treelstm_np.data.gate import keep_out
from treelstm_np.data.memory import Source
from treelstm_np.data.parsing.parsers import GIVEN, TreeSource, choose_source
from treelstm_np.data.readers.textfiles import read_bytes
from treelstm_np.data.vectors import VectorSource, default_vectors, open_vectors
from treelstm_np.data.vectors.word2vec import train_vectors
from treelstm_np.errors import InputError, MissingResourceError, option
from treelstm_np.experiments.grid import SPLITS, Experiment
from treelstm_np.model.material import Material
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings
from treelstm_np.tasks import get_task
from treelstm_np.trees import NO_WORD, Tree

log = logging.getLogger(__name__)

CORPORA = tuple(dict.fromkeys(SPLITS.values()))
# One for every corpus; or one for each, where the key "" stands for all the rest.
ByCorpus: TypeAlias = Source | Mapping[str, Source] | None
# The files' own names: training, validation and test.
FILES = {
    "sick": ("SICK_train", "SICK_trial", "SICK_test_annotated"),
    "rte3": ("rte3_dev", None, "rte3_test"),
    "snli": ("snli_1.0_train", "snli_1.0_dev", "snli_1.0_test"),
}


def shuffled_parts(pairs: Sequence[Pair], *cuts: float) -> list[list[Pair]]:
    """Cut at these fractions. The shuffle is fixed, so that every model and seed gets one split."""
    order = np.random.default_rng(0).permutation(len(pairs))
    parts = np.split(order, [round(cut * len(pairs)) for cut in cuts])
    return [[pairs[n] for n in np.sort(part)] for part in parts]


@dataclass
class Materials:
    """Finds, splits and parses each corpus when an experiment first needs it."""

    folder: Path  # for the vectors that are trained here
    data: Mapping[str, Source]
    vectors: ByCorpus = None
    parses: ByCorpus = None
    phrases: ByCorpus = None
    parser: str | None = None
    text: Sequence[Source] = ()
    year: str | None = None
    _corpora: dict[str, Splits | MissingResourceError] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse a misspelt corpus or path before any training."""
        for given in (self.data, self.vectors, self.parses, self.phrases):
            for corpus, source in _by_corpus(given).items():
                if corpus not in CORPORA and (corpus or given is self.data):
                    raise InputError(f"{source}: its corpus is one of {', '.join(CORPORA)}")
                if given is self.vectors:
                    open_vectors(source)
                elif not Path(source).exists():
                    raise InputError(f"{source}: there is no such file or folder")
        for source in self.text:
            if not Path(source).is_file():
                raise InputError(f"{source}: there is no such file")
        for corpus in self.data:
            self.corpus(corpus)

    def files(self) -> list[Source]:
        """Every file or folder that was given."""
        files = list(self.text)
        for given in (self.data, self.vectors, self.parses, self.phrases):
            files += _by_corpus(given).values()
        return files

    def corpus(self, name: str) -> Splits:
        """A corpus with its official splits. Raises `MissingResourceError` if it is absent."""
        if name not in self._corpora:
            try:
                self._corpora[name] = self._load(name)
            except MissingResourceError as error:
                self._corpora[name] = error
        if isinstance(found := self._corpora[name], MissingResourceError):
            raise found
        return found

    def _load(self, name: str) -> Splits:
        if name not in self.data:
            if name == "coliee":
                given = option("data", {"coliee": "FOLDER"})
                raise MissingResourceError(f"COLIEE comes from its organisers: give {given}")
            if name == "snli" and not DOWNLOADS["snli"].path.exists():
                raise MissingResourceError(
                    "SNLI is not at hand: run `treelstm download snli`, or give --data snli=FOLDER"
                )
            return load_splits(name)
        path = Path(self.data[name])
        if name == "coliee":
            # The year's unlabelled test file usually lies among the others.
            return self._halve_year([pair for pair in load_pairs(path) if pair.label])
        if path.is_dir():
            train, dev, test = (stem and _file_in(path, stem) for stem in FILES[name])
            return load_splits(str(train), dev, test)
        if not (splits := load_splits(path)).test:
            raise InputError(
                f"{path} has no test split: give the folder with all of {name}'s files"
            )
        return splits

    def _halve_year(self, pairs: Sequence[Pair]) -> Splits:
        years = sorted({pair.year for pair in pairs if pair.year})
        if len(years) < 2:
            raise InputError(f"{self.data['coliee']}: COLIEE needs labelled pairs of two years")
        year = year_key(self.year or years[-1])
        held = [pair for pair in pairs if year_key(pair.year or "") == year]
        if len(held) < 2:
            raise InputError(f"COLIEE has no year {year} to halve: it has {', '.join(years)}")
        train = [pair for pair in pairs if year_key(pair.year or "") != year]
        log.info(f"COLIEE: {held[0].year} is halved into validation and test pairs.")
        dev, test = shuffled_parts(held, 0.5)
        return _gated("coliee", train, dev, test)

    def split(self, name: str) -> Splits:
        """A corpus, split as the paper splits it."""
        splits = self.corpus(SPLITS[name])
        if name == "sick-60-20-20":
            pairs = [*splits.train, *splits.dev, *splits.test]
            train, dev, test = shuffled_parts(pairs, 0.6, 0.8)
            return _gated(name, train, dev, test)
        if name == "snli":
            return dataclasses.replace(splits, train=shuffled_parts(splits.train, 0.5)[0])
        return splits

    def material(
        self, experiment: Experiment, settings: Settings
    ) -> tuple[Material, dict[str, str]]:
        """All that an experiment trains on, and the names of its `trees` and `vectors`."""
        task = get_task("entailment")
        corpus, splits = SPLITS[experiment.split], self.split(experiment.split)
        pairs = [*splits.train, *splits.dev, *splits.test]
        parses = _pick(self.phrases if settings.trees == "constituency" else self.parses, corpus)
        parser, note = None if parses or settings.trees == "constituency" else self.parser, ""
        if settings.trees == "constituency" and not parses and not all(p.brackets for p in pairs):
            parses, note = _pick(self.parses, corpus), "phrases from "
            maker = choose_source(
                "dependency", parser=None if parses else self.parser, parses=parses
            )
            made = [
                dataclasses.replace(
                    p, text_tree=phrases_from(p.trees[0]), hypothesis_tree=phrases_from(p.trees[1])
                )
                for p in maker.parse(pairs, parses=parses)
            ]
            source = TreeSource("constituency", GIVEN)
            parsed = task.parse(settings, source, made)
        else:
            parses = None if settings.trees == "chain" else parses
            maker = source = choose_source(
                settings.trees, parser=parser, parses=parses, pairs=pairs
            )
            parsed = task.parse(settings, source, pairs, parses)

        if experiment.vectors == "own":
            vectors = self._own_vectors(experiment.split)
        else:
            given = _pick(self.vectors, corpus)
            vectors = default_vectors(maker) if given is None else open_vectors(given)
        a, b = len(splits.train), len(splits.train) + len(splits.dev)
        dev = parsed[a:b] if experiment.hold_out else parsed[:a]
        names = {
            "trees": note + Path(parses or maker.parser).name,
            "vectors": "own" if experiment.vectors == "own" else vectors.name,
        }
        return Material(task, Splits(corpus, parsed[:a], dev, parsed[b:]), source, vectors), names

    def _own_vectors(self, name: str) -> VectorSource:
        """word2vec on SNLI, RTE2, RTE3 and SICK where they are available, without their test pairs.

        Each split has vectors of its own, since one split's test pairs are another's training.
        """
        splits = self.split(name)
        pairs = [*splits.train, *splits.dev]
        for corpus in ("snli", "rte2", "rte3", "sick"):
            try:
                if corpus == "rte2":
                    pairs += corpus_split("rte2", "train")
                elif corpus != SPLITS[name]:
                    pairs += [*self.corpus(corpus).train, *self.corpus(corpus).dev]
            except MissingResourceError:
                log.info(f"The own vectors for {name} go without {corpus}, which is not available.")
        pairs = [Pair(pair.text, pair.hypothesis) for pair in pairs]  # drop SICK's own split marks
        digest = hashlib.sha256()
        for pair in pairs:
            digest.update(ascii((pair.text, pair.hypothesis)).encode())
        for file in self.text:
            digest.update(read_bytes(file))
        path = self.folder / f"{name}-{digest.hexdigest()[:12]}.bin"
        if not path.exists():
            train_vectors(pairs, text=self.text, out=path)
        return open_vectors(path)


def _gated(name: str, train: list[Pair], dev: list[Pair], test: list[Pair]) -> Splits:
    return Splits(name, keep_out(train, dev, test), keep_out(dev, test, name="validation"), test)


def _by_corpus(given: ByCorpus) -> Mapping[str, Source]:
    return given if isinstance(given, Mapping) else {"": given} if given else {}


def _pick(given: ByCorpus, corpus: str) -> Source | None:
    named = _by_corpus(given)
    return named.get(corpus, named.get(""))


def _file_in(folder: Path, stem: str) -> str:
    """SNLI comes as both .jsonl and .txt, and either will do."""
    for path in sorted(folder.iterdir()):
        if path.name.lower().startswith(f"{stem.lower()}."):
            return os.fspath(path)
    raise InputError(f"{folder} has no {stem} file")


def phrases_from(tree: Tree) -> Tree:
    """A phrase tree from a dependency tree: each word with dependents heads a phrase of them."""
    children = tree.children()
    words: list[str] = []
    parents: list[int] = []
    waiting = [(tree.root, -1, True)]  # a node, the phrase above it, and whether to open it up
    while waiting:
        j, above, whole = waiting.pop()
        is_phrase = whole and bool(children[j])
        if is_phrase:
            parts = sorted(children[j] + [j] * (tree.words[j] != NO_WORD))
            waiting += [(k, len(words), k != j) for k in reversed(parts)]
        words.append(NO_WORD if is_phrase else tree.words[j])
        parents.append(above)
    return Tree(words, parents)
