"""A trained model: prediction, evaluation, saving and loading."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treelstm_np import storage
from treelstm_np.aligned.content_heads import converted
from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import Cascade
from treelstm_np.cells import CUSTOM, cell_spec
from treelstm_np.data.corpora import load_rows, load_test_pairs
from treelstm_np.data.labels import check_scorable
from treelstm_np.data.memory import Data, Source, as_pair
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.files import check_output
from treelstm_np.model import own_cell
from treelstm_np.pairs import Pair, chunks
from treelstm_np.presets import build_network
from treelstm_np.settings import Settings
from treelstm_np.training import evaluation
from treelstm_np.training.baselines import Baselines
from treelstm_np.training.epoch import PREDICTION_BATCH
from treelstm_np.training.fitted import Fitted
from treelstm_np.training.lexicon import Lexicon
from treelstm_np.training.predictions import Prediction, Predictions, Readout
from treelstm_np.trees import NO_WORD, Tree

if TYPE_CHECKING:
    from treelstm_np.viz.explanation import Explanation

log = logging.getLogger(__name__)

CHUNK = 100_000  # nodes laid out at a time, which bounds the memory that prediction takes


class Encoding(NamedTuple):
    """A text's hidden states in the top Tree-LSTM layer.

    Attributes:
        tree: The tree that the network walked, of N nodes.
        nodes: (N, H) row j is node j's hidden state. An ensemble's states are concatenated.
    """

    tree: Tree
    nodes: Array

    @property
    def sentence(self) -> Array:
        """(H,) the root's hidden state."""
        root: Array = self.nodes[self.tree.root]
        return root


class Model(Fitted):
    """A trained model, which `train` makes and `load` opens.

    Wherever a method takes a text, it takes a string, a `Tree`, an `nltk.Tree`, an NLTK
    `DependencyGraph` or a spaCy `Doc`. Strings are parsed as the training data was, unless
    `parses` or `parser` says otherwise.

    Attributes:
        settings: The `Settings` that it was trained with, the automatic ones filled in.
        labels: The labels that it chooses from, in the order of its outputs.
        report: How training went, as `treelstm train --json` prints it.

    Examples:
        >>> from treelstm_np import train
        >>> model = train(epochs=2, members=1)
        >>> model.predict("A dog runs", "A dog does not run").label
        'contradiction'
        >>> model.evaluate([("A dog runs", "A dog does not run", "contradiction")])["accuracy"]
        1.0
    """

    def __repr__(self) -> str:
        return f"<Model {self.settings.preset}: {', '.join(self.labels)}>"

    def predict(
        self, text: Any, hypothesis: Any, *, parses: Source | None = None, parser: str | None = None
    ) -> Prediction:
        """Say whether a text entails a hypothesis.

        Args:
            text: The premise.
            hypothesis: The statement that may follow from it.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The likeliest label, every label's probability, and the relatedness if it was learnt.

        Raises:
            InputError: If a text is empty, too long, or cannot be parsed.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        pair = as_pair((text, hypothesis), "the pair")
        return next(iter(self.answer(self.parse([pair], parses, parser))))

    def predict_many(
        self,
        data: Data,
        *,
        labels: Mapping[Any, str] | None = None,
        parses: Source | None = None,
        parser: str | None = None,
        reading: ReadOptions | None = None,
    ) -> Predictions:
        """Answer many pairs, much faster than a loop over `predict`.

        Args:
            data: A corpus name, file, folder, DataFrame or `Dataset`, or a list of dicts, `Pair`
                records or `(text, hypothesis)` tuples. Every row is answered, whatever its label.
            labels: As for `evaluate`. Prediction does not use the labels.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.
            reading: Column names, sheet, encoding and split, for data that needs them.

        Returns:
            One answer for each row, in order.

        Raises:
            InputError: If the data cannot be read or parsed.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        return self._parse_and_answer(load_rows(data, reading, labels=labels), parses, parser)

    def _parse_and_answer(
        self, pairs: Sequence[Pair], parses: Source | None, parser: str | None
    ) -> Predictions:
        pairs = self.parse(pairs, parses, parser)
        words = {word for pair in pairs for tree in pair.trees for word in tree.words}
        log.info(self.lexicon.coverage(words - {NO_WORD}))
        return self.answer(pairs)

    def evaluate(
        self,
        data: Data,
        *,
        by: str | Sequence[str] = (),
        mistakes: int = 0,
        labels: Mapping[Any, str] | None = None,
        parses: Source | None = None,
        parser: str | None = None,
        reading: ReadOptions | None = None,
    ) -> dict[str, Any]:
        """Score the model on labelled pairs.

        Args:
            data: As for `predict_many`, with labels. If it has splits, the test split is scored.
            by: Break accuracy down by `"task"`, `"length"` or `"year"`, or by a list of those.
            mistakes: List this many of the most confident mistakes.
            labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.
            reading: Column names, sheet, encoding and split, for data that needs them.

        Returns:
            What `treelstm evaluate --json` prints: `pairs`, `accuracy`, `interval`, `confusion`,
            `calibration_error`, `baselines`, and what `by` and `mistakes` ask for.

        Raises:
            InputError: If the data cannot be read, or has labels that the model cannot give.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        pairs = load_test_pairs(data, reading, labels=labels)
        check_scorable(self.labels, pairs)  # before the parser's slow work
        by = [by] if isinstance(by, str) else by
        for name in by:
            evaluation.groups_by(name, pairs)
        predictions = self._parse_and_answer(pairs, parses, parser)
        scores = evaluation.score(pairs, predictions, by=by, mistakes=mistakes)
        return scores | {"baselines": self.baselines.score(pairs)}

    def explain(
        self,
        text: Any,
        hypothesis: Any,
        *,
        label: str | None = None,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> "Explanation":
        """Show why the model answers as it does.

        Args:
            text: The premise.
            hypothesis: The statement that may follow from it.
            label: Show the evidence for this label, in place of the model's answer.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The explanation. Its `save(path)` writes it as a web page.

        Raises:
            InputError: If a text cannot be parsed, or the model has no such label.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        from treelstm_np.model.explanation import explain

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
        """Give a text's sentence vector and node vectors.

        Args:
            text: The text to encode.
            against: The hypothesis that the `aligned` network aligns it with. By default that is
                the text itself. The other networks encode a text alone.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The tree, and the top layer's hidden state at each of its nodes.

        Raises:
            InputError: If a text is empty, too long, or cannot be parsed.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        given = as_pair((text, text if against is None else against), "the text")
        trees = self.parse([given], parses, parser)[0].trees
        states = [
            network.traces(examples.batch(np.zeros(1, np.intp)))[-1].h
            for network, examples in zip(self.networks, self.prepare([trees]), strict=True)
        ]
        tree = converted([trees], self.settings)[0][0]
        if self.settings.structure == "chain":
            tree = Tree.chain(tree.words)
        return Encoding(tree, np.concatenate(states, axis=1)[: len(tree)])

    def parse(
        self, pairs: Sequence[Pair], parses: Source | None = None, parser: str | None = None
    ) -> list[Pair]:
        """Give each pair the trees that this model needs.

        Args:
            pairs: `Pair` records. Trees of the right kind that they carry are kept.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The pairs, with their trees.

        Raises:
            InputError: If a text is empty, too long, or cannot be parsed.
        """
        return parse_for(self.settings, self.source, pairs, parses, parser)

    def answer(self, pairs: Sequence[Pair]) -> Predictions:
        """Answer pairs that are already parsed.

        Args:
            pairs: What `parse` returned.

        Returns:
            One answer for each pair, in order.
        """
        if self.cascade is None:
            return self.ask_networks(pairs)
        trees = [pair.trees for pair in pairs]
        first = self.cascade.first_scores(trees, self.lexicon.embed, self.settings)
        stages = self.cascade.finish(
            first, lambda sent: self.ask_networks([pairs[n] for n in sent]).probabilities
        )
        return Predictions(self.labels, stages.probabilities, stages.revised)

    def ask_networks(self, pairs: Sequence[Pair]) -> Predictions:
        """As `answer`, but every pair goes to the Tree-LSTM, even in a cascade.

        Args:
            pairs: What `parse` returned.

        Returns:
            One answer for each pair, in order.
        """
        outputs = np.zeros((len(pairs), len(self.readout.W)))
        trees = [pair.trees for pair in pairs]
        for chunk in chunks(trees, CHUNK):
            views, part = self.prepare(trees[chunk]), outputs[chunk]
            for start in range(0, len(part), PREDICTION_BATCH):
                rows = np.arange(start, min(start + PREDICTION_BATCH, len(part)))
                batches = {key: view.batch(rows) for key, view in {id(v): v for v in views}.items()}
                for network, view in zip(self.networks, views, strict=True):
                    part[rows] += network.forward(batches[id(view)])[0]
        return self.readout.answer(self.settings, self.labels, outputs / len(self.networks))

    def save(self, path: Source, *, overwrite: bool = False) -> None:
        """Write the model to one file, which `load` opens.

        Args:
            path: The file to write.
            overwrite: Whether to replace an existing file.

        Raises:
            InputError: If the file exists and `overwrite` is false, or cannot be written.
        """
        check_output(path, overwrite=overwrite, inputs=[self.lexicon.record["name"]])
        record = {
            "settings": dataclasses.asdict(self.settings),
            "labels": self.labels,
            "trees": dataclasses.asdict(self.source),
            "vectors": self.lexicon.record,
            "vocabulary": self.lexicon.words,
            "members": len(self.networks),
            "report": self.report,
            "cascade": self.cascade and dataclasses.asdict(self.cascade),
            "baselines": self.baselines.record(),
        }
        arrays = {
            "vectors": self.lexicon.table,
            "readout.W": self.readout.W,
            "readout.b": self.readout.b,
        }
        for m, network in enumerate(self.networks):
            arrays |= {f"member{m}.{name}": w for name, w in network.parameters.named().items()}
        arrays |= {f"vectors.member{m}": table for m, table in enumerate(self.tuned)}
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
    if cell_spec(settings.cell).arity != 2:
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


def load(
    path: Source, *, backend: str = "cython", vectors: Source | None = None, cell: Any = None
) -> Model:
    """Open a saved model. The file holds no code, so opening it runs none.

    Args:
        path: A file that `train` or `Model.save` wrote, in this release or an earlier one.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        vectors: Where the model's vector file is now, if it has moved.
        cell: If the model was trained with your own cell, that module or the path of its file.
            It must have the checksum that the model records, and runs in NumPy.

    Returns:
        The model.

    Raises:
        InputError: If the file is missing, damaged or from a later release, or needs another cell.
        MissingResourceError: If the kernel was not built.
    """
    record, arrays = storage.read(Path(path), "model")
    settings, labels = Settings(**record["settings"]), tuple(record["labels"])
    if settings.cell.startswith(CUSTOM):
        own_cell.require(settings.cell, cell, path)
        backend = "numpy"
    lexicon = Lexicon(record["vocabulary"], arrays["vectors"], record["vectors"])
    lexicon.moved_to = None if vectors is None else Path(vectors)
    rng = np.random.default_rng(0)  # the fresh weights are overwritten at once
    networks = []
    for m in range(record["members"]):
        networks.append(build_network(settings, lexicon.table.shape[1], len(labels), rng, backend))
        for name, w in networks[m].parameters.named().items():
            stored = arrays.get(f"member{m}.{name}")
            if stored is None or stored.shape != w.shape:
                raise InputError(f"{path}: its weights {name} do not fit its settings")
            w[...] = stored
    readout = Readout(arrays["readout.W"], arrays["readout.b"])
    source = TreeSource(**record["trees"])
    cascade = Cascade.from_record(record["cascade"]) if settings.cascade else None
    tuned = [arrays[key] for m in range(len(networks)) if (key := f"vectors.member{m}") in arrays]
    report, baselines = record["report"], Baselines.from_record(record)
    return Model(
        settings, labels, source, lexicon, networks, readout, report, cascade, baselines, tuned
    )
