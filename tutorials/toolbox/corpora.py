"""The real corpora of lessons 9 and 12. Each is used if it is at hand, and never downloaded."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from operator import attrgetter

import numpy as np

from toolbox.batches import LENGTH, Corpus, Example
from treelstm_np import MissingResourceError, Pair
from treelstm_np.arrays import Array
from treelstm_np.data.corpora import Splits, is_at_hand, load_splits
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, find_pipeline
from treelstm_np.tasks.entailment import baselines


def missing_for(name: str) -> list[str]:
    """What this machine lacks for parsing a corpus."""
    needs = {
        "spaCy": find_spec("spacy"),
        DEFAULT_PIPELINE: find_pipeline(DEFAULT_PIPELINE),
        name: is_at_hand(name.lower()),
    }
    return [need for need, there in needs.items() if not there]


def rte3(pairs: int | None = None) -> Corpus:
    """RTE3 for the learner's model, with spaCy's dependency trees and word vectors."""
    if missing := missing_for("RTE3"):
        raise MissingResourceError(
            f"RTE3 was NOT used, because this machine lacks {', '.join(missing)}. To get all that "
            'it needs, run `python -m pip install -e ".[parse]"` and then `treelstm download`.'
        )
    import spacy

    vocabulary = spacy.load(str(find_pipeline(DEFAULT_PIPELINE))).vocab
    splits = load_splits("rte3")
    labels = sorted({str(pair.label) for pair in splits.train})

    @cache
    def embedding(word: str) -> Array:
        vector = np.array(vocabulary.get_vector(word), float)  # zeros for an unknown word
        vector *= LENGTH / (np.linalg.norm(vector) or 1)
        return vector

    def examples(pairs: Sequence[Pair]) -> list[Example]:
        return [
            Example(pair.text_tree, pair.hypothesis_tree, labels.index(str(pair.label)))
            for pair in TreeSource().parse(pairs)
            if pair.text_tree and pair.hypothesis_tree
        ]

    train, test = examples(splits.train[:pairs]), examples(splits.test)
    return Corpus(labels, train, test, embedding, attrgetter("words"))


def rte3_overlap() -> float:
    """The test accuracy of lesson 9's baseline, which counts shared words."""
    splits = load_splits("rte3")
    return baselines(splits.train, splits.test)["overlap"]


def choose() -> tuple[Splits, Splits]:
    """RTE3 and SICK. Synthetic pairs stand in for either one that cannot be used, with a notice."""
    # For each corpus, the number of training pairs of its stand-in.
    sizes = {"RTE3": 200, "SICK": None}
    chosen = []
    for name in sizes:
        if missing := missing_for(name):
            print(f"Missing: {', '.join(missing)}. SYNTHETIC pairs stand in for {name}.")
            corpus = load_splits("synthetic")
            train = corpus.train[: sizes[name]]
            corpus = replace(corpus, name=f"synthetic ({len(train):,})", train=train)
        else:
            corpus = replace(load_splits(name.lower()), name=name)
        print(f"{corpus.name}: {len(corpus.train):,} training and {len(corpus.test):,} test pairs")
        chosen.append(corpus)
    return chosen[0], chosen[1]
