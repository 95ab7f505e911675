"""Baselines that need no network. A model stores them, so they can be scored on any data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from treelstm_np.training.predictions import Predictions

NAMES = {
    "majority": "majority",
    "root_word": "root's word only",
    "overlap": "word overlap",
    "hypothesis_only": "hypothesis only",
    "proof": "entailment if nothing blocks the proof",
}
MOST_WORDS = 2000  # in a stored baseline, which keeps model files small


class Baselines(Protocol):
    """A dataclass of values that JSON can hold."""

    @classmethod
    def fit(cls, examples: Sequence[Any]) -> Self:
        """Fit the baselines to labelled examples."""

    def predict(self, examples: Sequence[Any]) -> dict[str, Predictions]:
        """Each baseline's answers, under its key in `NAMES`."""


@dataclass(frozen=True)
class RootBaselines:
    """The commonest label, and the commonest for each word at the root.

    The second is as much as a cell can learn if it never sees a node's children. If no root is
    labelled, both are fitted to the labelled nodes.

    Attributes:
        labels: The labels, from the commonest down.
        by_word: For a root's word, or for a pair's two, the position of its commonest label.
    """

    labels: list[str]
    by_word: dict[str, int]

    @classmethod
    def fit(cls, examples: Sequence[Any]) -> Self:
        """Fit both baselines to labelled examples."""
        seen = [(_root_words(each), each.label) for each in examples if each.label is not None]
        counts = Counter(seen or _labelled_words(examples))
        totals = Counter[str]()
        by_word = defaultdict(list)
        for (word, label), count in counts.most_common():
            totals[label] += count
            by_word[word].append(label)
        labels = [label for label, _ in totals.most_common()]
        best = {word: labels.index(found[0]) for word, found in by_word.items()}
        return cls(labels, dict([item for item in best.items() if item[1]][:MOST_WORDS]))

    def predict(self, examples: Sequence[Any]) -> dict[str, Predictions]:
        """Each baseline's answers, under its key in `NAMES`."""
        one_hot, at_nodes = np.eye(len(self.labels)), all(e.label is None for e in examples)

        def answers(table: dict[str, int]) -> Predictions:
            roots = one_hot[[table.get(_root_words(each), 0) for each in examples]]
            nodes = (one_hot[[table.get(word, 0) for word in e.tree.words]] for e in examples)
            return Predictions(tuple(self.labels), roots, None, list(nodes) if at_nodes else None)

        return {"majority": answers({}), "root_word": answers(self.by_word)}


def describe(scores: Mapping[str, float]) -> str:
    """Such as `majority 51.2%, word overlap 65.9%, hypothesis only 52.0%`."""
    return ", ".join(f"{NAMES[name]} {accuracy:.1%}" for name, accuracy in scores.items())


def _root_words(example: Any) -> str:
    return " ".join([tree.words[tree.root] for tree in example.trees])


def _labelled_words(examples: Sequence[Any]) -> Iterator[tuple[str, str]]:
    for example in examples:
        for word, label in zip(example.tree.words, example.labels, strict=True):
            if label is not None:
                yield word, label
