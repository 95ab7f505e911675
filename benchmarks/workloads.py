"""What is timed: a training set, and the settings of a network for it."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treelstm_np.arrays import Indices
from treelstm_np.data.corpora import load_splits
from treelstm_np.model.material import gather
from treelstm_np.model.model import Model
from treelstm_np.model.vocabulary import build_lexicon
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.settings import Settings
from treelstm_np.tasks import Task, get_task
from treelstm_np.trees import Tree

KEPT_NODES = 1_000_000  # of a larger corpus, which would be slow to copy to each process
ROUND_NODES = 150_000  # that one round trains on, unless an epoch has fewer


@dataclass(frozen=True)
class Workload:
    """Training examples as `treelstm train` prepares them. `epoch` counts those not kept too."""

    task: Task
    settings: Settings
    labels: tuple[str, ...]
    lexicon: Lexicon
    source: Any
    examples: list[Any]
    epoch: int  # nodes in the whole training set

    @cached_property
    def sizes(self) -> Indices:
        return node_counts(self.examples)

    def model(self, backend: str) -> Model:
        """Every system starts from this model's weights."""
        settings, labels = self.settings, self.labels
        return Model.fresh(self.task, settings, labels, self.lexicon, self.source, backend)

    def changed(self, **changes: Any) -> "Workload":
        return replace(self, settings=replace(self.settings, **changes))

    def first(self, count: int) -> "Workload":
        return replace(self, examples=self.examples[:count])

    def sample(self, seed: int, nodes: float = ROUND_NODES) -> Indices:
        """The positions of random examples with about so many nodes, in whole batches."""
        order = np.random.default_rng(seed).permutation(len(self.examples))
        size = self.settings.batch_size
        return order[: size * max(1, round(nodes / self.sizes.mean() / size))]

    def repeated(self, times: int) -> "Workload":
        """More pairs. Each has trees of its own, so that the data really is larger."""
        return self._with_trees([map(copy.copy, pair.trees) for pair in self.examples * times])

    def lengthened(self, times: int) -> "Workload":
        """As many pairs, each side joined from that of several pairs drawn at random."""
        drawn = np.random.default_rng(0).choice(len(self.examples), (len(self.examples), times))
        sides = (zip(*(self.examples[n].trees for n in each), strict=True) for each in drawn)
        return self._with_trees([map(Tree.join, each) for each in sides])

    def _with_trees(self, trees: list[Any]) -> "Workload":
        pairs = [
            replace(self.examples[n % len(self.examples)], text_tree=a, hypothesis_tree=b)
            for n, (a, b) in enumerate(trees)
        ]
        return replace(self, examples=pairs, epoch=int(node_counts(pairs).sum()))


def node_counts(examples: list[Any]) -> Indices:
    return np.array([sum(map(len, example.trees)) for example in examples])


def load(
    name: str,
    data: Any,
    preset: str | None = None,
    parses: str | None = None,
    vectors: str | None = None,
    **changes: Any,
) -> Workload:
    """The data for the task of this name. The other arguments are those of `train`."""
    task, splits = get_task(name), load_splits(data, with_test=False)
    settings = Settings(preset or task.preset, **changes)
    material = gather(task, settings, splits, None, parses, None, vectors)
    settings, train = replace(material.settled(settings), members=1), material.splits.train
    sizes, order = node_counts(train), np.random.default_rng(0).permutation(len(train))
    kept = [train[n] for n in sorted(order[sizes[order].cumsum() <= KEPT_NODES])]
    trees = task.trees(settings, kept)
    lexicon, _ = build_lexicon(settings, trees, [], material.vectors, task.has_unknown_word)
    labels = task.labels(train)
    return Workload(task, settings, labels, lexicon, material.source, kept, int(sizes.sum()))
