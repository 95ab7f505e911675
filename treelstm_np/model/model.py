"""A trained model: ask it about pairs, score it, save it and load it."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelstm_np import storage
from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import Cascade
from treelstm_np.data.labels import check_scorable
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.model.explanation import explain
from treelstm_np.pairs import Pair, chunks
from treelstm_np.presets import build_network
from treelstm_np.settings import Settings
from treelstm_np.training import evaluation
from treelstm_np.training.epoch import run_forward
from treelstm_np.training.fit import Fitted
from treelstm_np.training.inputs import Data, Source, as_pair, as_pairs
from treelstm_np.training.lexicon import Lexicon
from treelstm_np.training.predictions import Prediction, Predictions, Readout
from treelstm_np.trees import NO_WORD, Tree
from treelstm_np.viz.explanation import Explanation

log = logging.getLogger(__name__)

CHUNK = 100_000  # nodes laid out at a time, which bounds the memory that prediction takes


class Encoding(NamedTuple):
    """A text as the top Tree-LSTM layer sees it. An ensemble's members stand side by side."""

    tree: Tree
    nodes: Array  # (N, H) row j is h_j

    @property
    def sentence(self) -> Array:
        """(H,) the root's h."""
        root: Array = self.nodes[self.tree.root]
        return root


class Model(Fitted):
    """What `train` makes and `load` opens.

    Wherever a method takes a text, it takes a string, a `Tree`, an `nltk.Tree`, a
    `DependencyGraph` or a spaCy `Doc`. Strings are parsed as the training data was, unless
    `parses` (a file of trees) or `parser` (a spaCy pipeline) says otherwise.
    """

    def __repr__(self) -> str:
        return f"<Model {self.settings.preset}: {', '.join(self.labels)}>"

    def predict(
        self, text: Any, hypothesis: Any, *, parses: Source | None = None, parser: str | None = None
    ) -> Prediction:
        """Does `text` entail `hypothesis`?"""
        pair = as_pair((text, hypothesis), "the pair")
        return next(iter(self.answer(self.parse([pair], parses, parser))))

    def predict_many(
        self,
        data: Data,
        *,
        parses: Source | None = None,
        parser: str | None = None,
        reading: ReadOptions | None = None,
    ) -> Predictions:
        """Answer a file, a corpus, or a list of (text, hypothesis)."""
        pairs = self.parse(as_pairs(data, reading), parses, parser)
        words = {word for pair in pairs for tree in pair.trees for word in tree.words}
        log.info(self.lexicon.coverage(words - {NO_WORD}))
        return self.answer(pairs)

    def evaluate(
        self,
        data: Data,
        *,
        by: Sequence[str] = (),
        mistakes: int = 0,
        parses: Source | None = None,
        parser: str | None = None,
        reading: ReadOptions | None = None,
    ) -> dict[str, Any]:
        """Score the model on a file, a corpus, or a list of (text, hypothesis, label)."""
        pairs = as_pairs(data, reading, need_labels=True)
        check_scorable(self.labels, pairs)  # before the parser's slow work
        for name in by:
            evaluation.groups_by(name, pairs)
        predictions = self.predict_many(pairs, parses=parses, parser=parser)
        return evaluation.score(pairs, predictions, by=by, mistakes=mistakes)

    def explain(
        self,
        text: Any,
        hypothesis: Any,
        *,
        label: str | None = None,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> Explanation:
        """Why this answer, or what speaks for another `label`. `.save(path)` writes the page."""
        pair = as_pair((text, hypothesis), "the pair")
        parsed = self.parse([pair], parses, parser)
        return explain(self, parsed[0], next(iter(self.answer(parsed))), label)

    def encode(
        self,
        text: Any,
        against: Any = None,
        *,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> Encoding:
        """Sentence and node vectors.

        The `aligned` network reads a text beside a hypothesis: `against`, or the text itself.
        """
        given = as_pair((text, text if against is None else against), "the text")
        trees = self.parse([given], parses, parser)[0].trees
        batch = self.networks[0].prepare([trees], self.lexicon.embed).batch(np.zeros(1, np.intp))
        states = [network.traces(batch)[-1].h for network in self.networks]
        return Encoding(trees[0], np.concatenate(states, axis=1)[: len(trees[0])])

    def parse(
        self, pairs: Sequence[Pair], parses: Source | None = None, parser: str | None = None
    ) -> list[Pair]:
        """Give each pair the trees that this model needs."""
        return parse_for(self.settings, self.source, pairs, parses, parser)

    def answer(self, pairs: Sequence[Pair]) -> Predictions:
        """Answer pairs that `parse` has prepared."""
        if self.cascade is None:
            return self.ask_networks(pairs)
        trees = [pair.trees for pair in pairs]
        first = self.cascade.first_scores(trees, self.lexicon.embed, self.settings)
        stages = self.cascade.finish(
            first, lambda sent: self.ask_networks([pairs[n] for n in sent]).probabilities
        )
        return Predictions(self.labels, stages.probabilities, stages.revised)

    def ask_networks(self, pairs: Sequence[Pair]) -> Predictions:
        """As `answer`, but every pair goes to the Tree-LSTM, even in a cascade."""
        outputs = np.zeros((len(pairs), len(self.readout.W)))
        trees = [pair.trees for pair in pairs]
        for chunk in chunks(trees, CHUNK):
            examples = self.networks[0].prepare(trees[chunk], self.lexicon.embed)
            for network in self.networks:
                outputs[chunk] += run_forward(network, examples, np.arange(len(trees[chunk])))
        return self.readout.answer(self.settings, self.labels, outputs / len(self.networks))

    def save(self, path: Source, *, overwrite: bool = False) -> None:
        """Write the model to one file, which `load` opens."""
        if Path(path).exists() and not overwrite:
            raise InputError(f"{path} exists already: choose another name, or pass overwrite=True")
        record = {
            "settings": dataclasses.asdict(self.settings),
            "labels": self.labels,
            "trees": dataclasses.asdict(self.source),
            "vectors": self.lexicon.record,
            "vocabulary": self.lexicon.words,
            "members": len(self.networks),
            "report": self.report,
            "cascade": self.cascade and dataclasses.asdict(self.cascade),
        }
        arrays = {
            "vectors": self.lexicon.table,
            "readout.W": self.readout.W,
            "readout.b": self.readout.b,
        }
        for m, network in enumerate(self.networks):
            arrays |= {f"member{m}.{name}": w for name, w in network.parameters.named().items()}
        storage.write(Path(path), "model", record, arrays)


def parse_for(
    settings: Settings,
    source: TreeSource,
    pairs: Sequence[Pair],
    parses: Source | None = None,
    parser: str | None = None,
) -> list[Pair]:
    """Parse pairs, into binary trees if the cell needs those."""
    parsed = source.parse(pairs, parses=parses, parser=parser)
    if settings.cell != "nary":
        return parsed
    from treelstm_np.data.parsing.parsers import binarise

    distinct = {id(tree): tree for pair in parsed for tree in pair.trees}
    binary = {key: binarise(tree) for key, tree in distinct.items()}
    return [
        dataclasses.replace(
            pair,
            text_tree=binary[id(pair.text_tree)],
            hypothesis_tree=binary[id(pair.hypothesis_tree)],
        )
        for pair in parsed
    ]


def load(path: Source, *, backend: str = "cython", vectors: Source | None = None) -> Model:
    """Open a saved model. `vectors` says where its vector file is now, if that has moved."""
    record, arrays = storage.read(Path(path), "model")
    settings, labels = Settings(**record["settings"]), tuple(record["labels"])
    lexicon = Lexicon(record["vocabulary"], arrays["vectors"], record["vectors"])
    lexicon.moved_to = None if vectors is None else Path(vectors)
    rng = np.random.default_rng(0)  # the fresh weights are overwritten at once
    networks = []
    for m in range(record["members"]):
        networks.append(build_network(settings, lexicon.table.shape[1], len(labels), rng, backend))
        for name, w in networks[m].parameters.named().items():
            w[...] = arrays[f"member{m}.{name}"]
    readout = Readout(arrays["readout.W"], arrays["readout.b"])
    source = TreeSource(**record["trees"])
    cascade = Cascade.from_record(record["cascade"]) if settings.cascade else None
    return Model(settings, labels, source, lexicon, networks, readout, record["report"], cascade)
