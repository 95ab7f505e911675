"""All that a run learns from, once it is parsed, and the identity of a run."""

import dataclasses
import hashlib
import json
import marshal
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from treelstm_np.data.corpora import Splits
from treelstm_np.data.memory import Source
from treelstm_np.errors import InputError, option
from treelstm_np.model.model import Model
from treelstm_np.settings import Settings
from treelstm_np.tasks import Task


@dataclass(frozen=True)
class Material:
    """The input of `fit_model`.

    Attributes:
        task: What the examples mean.
        splits: The parsed examples. If there are no validation examples, some are held out.
        source: Where the trees came from, if they were parsed from text.
        vectors: The `VectorSource`, or `None` if all embeddings are learnt.
        init: A model to fine-tune.
    """

    task: Task
    splits: Splits
    source: Any = None
    vectors: Any = None
    init: Model | None = None

    def with_splits(self, **parts: Any) -> "Material":
        """The same, with other `train`, `dev` or `test` examples."""
        return dataclasses.replace(self, splits=dataclasses.replace(self.splits, **parts))

    def parsed(
        self, settings: Settings, parses: Source | None = None, parser: str | None = None
    ) -> "Material":
        """The same, with the trees that these settings need."""
        parts = {name: getattr(self.splits, name) for name in ("train", "dev", "test")}
        everything = [example for part in parts.values() for example in part]
        done = iter(self.task.parse(settings, self.source, everything, parses, parser))
        return self.with_splits(
            **{name: [next(done) for _ in part] for name, part in parts.items()}
        )

    def settled(self, settings: Settings) -> Settings:
        """The settings, with the automatic ones chosen from this data."""
        train, dev = self.splits.train, self.splits.dev
        return self.task.settle(settings, train, dev, self.source, self.vectors is not None)

    def identity(self, settings: Settings) -> dict[str, Any]:
        """What must be the same for one run to be the continuation of another, as JSON has it."""
        run: dict[str, Any] = json.loads(json.dumps(dataclasses.asdict(settings) | self._inputs))
        return run

    @cached_property
    def test_digest(self) -> str:
        """A checksum of the test examples, which are no part of the identity."""
        return _digest(self.splits.test, ())

    @cached_property
    def _inputs(self) -> dict[str, Any]:
        weights = hashlib.sha256()
        for network in self.init.networks if self.init else ():
            weights.update(network.parameters.values.data)
        return {
            "data": _digest(self.splits.train, self.splits.dev),
            "vectors": self.vectors and self.vectors.record(),
            "init": weights.hexdigest() if self.init else None,
        }


def gather(
    task: Task,
    settings: Settings,
    splits: Splits,
    init: Model | None = None,
    parses: Source | None = None,
    parser: str | None = None,
    vectors: Source | None = None,
) -> Material:
    """Open the word vectors and parse the splits. The arguments are those of `train`."""
    task.check_scorable(task.labels(splits.train), splits.test)  # before the parser's slow work
    source = task.choose_source(settings, splits, init and init.source, parses, parser)
    if init is None:
        if opened := vectors or task.default_vectors(source):
            from treelstm_np.data.vectors import open_vectors

            opened = open_vectors(opened)
    elif init.vectors:  # its weights fit no other vectors
        opened = init.vectors.open(vectors)
    elif opened := vectors:
        raise InputError(
            f"the initial model learnt its embeddings, and takes no {option('vectors')}"
        )
    return Material(task, splits, source, opened, init).parsed(settings, parses, parser)


def _digest(first: Sequence[Any], second: Sequence[Any]) -> str:
    digest = hashlib.sha256(str(len(first)).encode())
    for example in (*first, *second):
        if example.kind == "entailment":  # as in the checkpoints of every format
            digest.update(ascii((example.label, example.relatedness, example.trees)).encode())
        else:  # version 2 of marshal is ten times as fast, and depends on the values alone
            trees = [(tree.words, tree.parents, tree.relations) for tree in example.trees]
            digest.update(marshal.dumps((example.label, getattr(example, "labels", ()), trees), 2))
    return digest.hexdigest()
