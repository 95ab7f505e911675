"""What is timed: a parsed corpus, and a network to train on it."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.automatic import choose_settings
from treelstm_np.arrays import Indices
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings, settings_for
from treelstm_np.trees import Tree


@dataclass(frozen=True)
class Corpus:
    """The training pairs, with their trees and word vectors."""

    pairs: list[Pair]
    labels: tuple[str, ...]
    source: TreeSource
    lexicon: Lexicon

    @property
    def y(self) -> Indices:
        return np.array([self.labels.index(str(pair.label)) for pair in self.pairs], np.intp)

    def repeated(self, times: int) -> "Corpus":
        """More pairs. Each has trees of its own, so that the data really is larger."""
        pairs = [
            replace(
                pair, text_tree=copy.copy(pair.trees[0]), hypothesis_tree=copy.copy(pair.trees[1])
            )
            for pair in self.pairs * times
        ]
        return replace(self, pairs=pairs)

    def lengthened(self, times: int) -> "Corpus":
        """As many pairs, each side joined from that of several pairs drawn at random."""
        rng, pairs = np.random.default_rng(0), []
        for pair in self.pairs:
            drawn = [self.pairs[n].trees for n in rng.choice(len(self.pairs), times)]
            text, hypothesis = map(Tree.join, zip(*drawn, strict=True))
            pairs.append(replace(pair, text_tree=text, hypothesis_tree=hypothesis))
        return replace(self, pairs=pairs)


def load_corpus(data: list[str], parses: str | None = None, vectors: str | None = None) -> Corpus:
    """As `treelstm train DATA --parses ... --vectors ...` would read it."""
    # Imported here, to stay out of the memory of the processes that are measured.
    from treelstm_np.data.corpora import load_splits
    from treelstm_np.data.parsing.parsers import choose_source
    from treelstm_np.data.vectors import default_vectors, open_vectors
    from treelstm_np.model.vocabulary import build_lexicon
    from treelstm_np.tasks.entailment_labels import training_labels

    splits = load_splits(data)
    source = choose_source(
        "dependency", parses=parses, pairs=splits.train, synthetic=splits.synthetic
    )
    pairs = source.parse(splits.train, parses=parses)
    opened = open_vectors(vectors) if vectors else default_vectors(source)
    lexicon, _ = build_lexicon(Settings(), [pair.trees for pair in pairs], [], opened, False)
    return Corpus(pairs, training_labels(pairs), source, lexicon)


class Case(NamedTuple):
    """One row of the results."""

    preset: str
    hidden: tuple[int, ...]  # if empty, the preset chooses
    threads: int = 1
    single_pairs: bool = False  # whether to time predictions too

    def settings(self, corpus: Corpus, **changes: float) -> Settings:
        """The preset at its size for this corpus, without dropout, relatedness or WordNet."""
        changes |= {"dropout": 0, "relatedness_weight": 0}
        changes |= {"wordnet": False} if self.preset == "aligned" else {}
        settings = settings_for(self.preset, hidden=self.hidden or None, **changes)
        return choose_settings(settings, corpus.pairs, [], synthetic=False)
