"""A trained model: prediction, evaluation, saving and loading."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelstm_np import storage
from treelstm_np.arrays import Array
from treelstm_np.cells import CUSTOM
from treelstm_np.data.corpora import load_rows, load_test_sets
from treelstm_np.data.examples import Example
from treelstm_np.data.gate import fingerprints
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.files import check_output
from treelstm_np.model import migration, own_cell
from treelstm_np.model.vocabulary import Vectors
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.networks.objective import output_size
from treelstm_np.settings import Settings
from treelstm_np.tasks import Task, build_network, get_task, scoring
from treelstm_np.training.ensemble import Ensemble
from treelstm_np.training.predictions import Prediction, Predictions, Readout
from treelstm_np.trees import Tree

log = logging.getLogger(__name__)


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


@dataclass(eq=False, repr=False)
class Model(Ensemble):
    """A trained model, which `train` makes and `load` opens.

    Wherever a method takes a text, it takes a string, a `Tree`, an `nltk.Tree`, an NLTK
    `DependencyGraph` or a spaCy `Doc`. Strings are parsed as the training data was, unless
    `parses` or `parser` says otherwise. A model of `logic` takes two formulas in place of the text
    and the hypothesis. A model of single trees takes one tree, and no hypothesis.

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

    settings: Settings
    task: Task
    source: Any = None  # a `TreeSource`, if the task parses text
    report: dict[str, Any] = field(default_factory=dict)
    cascade: Any = None  # a `Cascade`, which chooses the pairs that the networks see
    baselines: Any = None
    learnt: Array | None = None  # the sorted fingerprints of its training examples
    inner_words: bool = False  # whether its trees have words at their inner nodes

    @classmethod
    def fresh(
        cls,
        task: Task,
        settings: Settings,
        labels: Any,
        lexicon: Lexicon,
        source: Any,
        backend: str,
    ) -> "Model":
        """Make an untrained model.

        Args:
            task: What its examples mean.
            settings: With nothing left automatic.
            labels: The labels that it chooses from.
            lexicon: Its vocabulary.
            source: Where its trees come from, or `None`.
            backend: `"cython"` or `"numpy"`.

        Returns:
            The model, with random weights.
        """
        D, C = lexicon.table.shape[1], len(labels)
        rngs = (np.random.default_rng([settings.seed, m]) for m in range(settings.members))
        networks = [build_network(settings, D, C, r, backend, **lexicon.id_counts) for r in rngs]
        readout = Readout(np.eye(output_size(settings, C), C), np.zeros(C))
        return cls(settings, tuple(labels), lexicon, networks, [], readout, task, source)

    @property
    def vectors(self) -> Vectors | None:
        """The source of its pretrained vectors, if it has one."""
        return self.lexicon.source if isinstance(self.lexicon.source, Vectors) else None

    def __repr__(self) -> str:
        return f"<Model {self.settings.preset}: {', '.join(self.labels)}>"

    def predict(
        self,
        text: Any,
        hypothesis: Any = None,
        *,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> Prediction:
        """Say whether a text entails a hypothesis, or classify a pair of formulas or a tree.

        Args:
            text: The premise, the first formula, or the tree.
            hypothesis: The statement that may follow from it, or the second formula.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The likeliest label, every label's probability, and the relatedness if it was learnt.

        Raises:
            InputError: If a text is empty, too long, or cannot be parsed.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        example = self.task.example(text, hypothesis, self.reading())
        return next(iter(self.answer(self.parse([example], parses, parser))))

    def predict_many(
        self,
        data: Data,
        *,
        labels: Mapping[Any, str] | None = None,
        parses: Source | None = None,
        parser: str | None = None,
        reading: ReadOptions | None = None,
    ) -> Predictions:
        """Answer many examples, much faster than a loop over `predict`.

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
        return self._parse_and_answer(
            load_rows(data, self.reading(reading), labels=labels), parses, parser
        )

    def _parse_and_answer(
        self, examples: Sequence[Example], parses: Source | None, parser: str | None
    ) -> Predictions:
        examples = self.parse(examples, parses, parser)
        log.info(self.task.note_on_words(self, examples))
        return self.answer(examples)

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
        """Score the model on labelled examples.

        Args:
            data: As for `predict_many`, with labels. If it has splits, the test split is scored.
            by: Break accuracy down by `"task"`, `"length"`, `"size"` or `"year"`, or by several.
            mistakes: List this many of the most confident mistakes.
            labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.
            reading: Column names, sheet, encoding and split, for data that needs them.

        Returns:
            What `treelstm evaluate --json` prints: `pairs`, `accuracy`, `interval`, `confusion`,
            `baselines`, `seen` and more. With several test sets, `test_sets` has a report on each.

        Raises:
            InputError: If the data cannot be read, or has labels that the model cannot give.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        sets = load_test_sets(data, self.reading(reading), labels=labels)
        examples = [example for part in sets.values() for example in part]
        self.task.check_scorable(self.labels, examples)  # before the parser's slow work
        by = [by] if isinstance(by, str) else by
        for name in by:
            self.task.groups_by(name, examples)
        answers = self._parse_and_answer(examples, parses, parser)
        spans, start = {}, 0
        for name, part in sets.items():
            spans[name] = range(start, start := start + len(part))
        return self.score(examples, answers, spans, by=by, mistakes=mistakes)

    def score(
        self,
        examples: Sequence[Example],
        answers: Predictions,
        sets: Mapping[str, range],
        **asked: Any,
    ) -> dict[str, Any]:
        """Score answers that the model has given.

        Args:
            examples: Labelled examples.
            answers: One for each.
            sets: If the examples join several test sets, each one's positions among them.
            **asked: `by` and `mistakes`, as for `evaluate`.

        Returns:
            The same report as `evaluate`.
        """
        seen = self.has_seen(examples)
        report = {"seen": None} | scoring.score(
            self.task, examples, answers, seen=seen, baselines=self.baselines, **asked
        )
        if len(sets) > 1:
            report["test_sets"] = {
                name: self.score([examples[n] for n in at], answers.select(at), {})
                for name, at in sets.items()
            }
        return report

    def has_seen(self, examples: Sequence[Example]) -> Array | None:
        """Find the examples that this model, or the one that it started from, trained on.

        Args:
            examples: They are compared by content, whatever their labels.

        Returns:
            (B,) booleans, or `None` for a model of an earlier release, which kept no record.
        """
        return None if self.learnt is None else np.isin(fingerprints(examples), self.learnt)

    def explain(
        self,
        text: Any,
        hypothesis: Any = None,
        *,
        label: str | None = None,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> Any:
        """Show why the model answers as it does.

        Args:
            text: The premise, the first formula, or the tree.
            hypothesis: The statement that may follow from it, or the second formula.
            label: For two texts: show the evidence for this label, in place of the answer.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            For two texts an `Explanation`, with each word's influence. For formulas or a tree a
            `TreeExplanation`, with the answer at every node. `save(path)` writes either as a page.

        Raises:
            InputError: If a text cannot be parsed, or the model has no such label.
            MissingResourceError: If the parser, WordNet or the vector source is not there.
        """
        from treelstm_np.model.explanation import explain

        example = self.task.example(text, hypothesis, self.reading())
        return explain(self, self.parse([example], parses, parser)[0], label)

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
        if against is None and len(self.task.sides) == 2:
            against = text
        parsed = self.parse([self.task.example(text, against, self.reading())], parses, parser)
        (trees,) = self.task.trees(self.settings, parsed)
        states = [
            network.traces(examples.batch(np.zeros(1, np.intp)))[-1].h
            for network, examples in zip(self.networks, self.prepare([trees]), strict=True)
        ]
        tree = self.task.walked(self.settings, trees)[0]
        return Encoding(tree, np.concatenate(states, axis=1)[: len(tree)])

    def reading(self, options: ReadOptions | None = None) -> ReadOptions:
        """Make unlabelled input be read as the training data was.

        Args:
            options: Any other options for the readers.

        Returns:
            Those, with the model's kind of example and its labels.
        """
        own: Any = {"kind": self.task.kind, "classes": self.labels, "inner_words": self.inner_words}
        return dataclasses.replace(options, **own) if options else ReadOptions(**own)

    def parse(
        self, pairs: Sequence[Example], parses: Source | None = None, parser: str | None = None
    ) -> list[Any]:
        """Give each example the trees that this model needs.

        Args:
            pairs: `Pair` or `LabelledTree` records. Trees of the right kind that they carry stay.
            parses: A CoNLL-U or bracketed file to take the trees from.
            parser: A spaCy pipeline to parse with.

        Returns:
            The examples, with their trees.

        Raises:
            InputError: If a text is empty, too long, or cannot be parsed.
        """
        return self.task.parse(self.settings, self.source, pairs, parses, parser)

    def answer(self, pairs: Sequence[Example]) -> Predictions:
        """Answer examples that are already parsed.

        Args:
            pairs: What `parse` returned.

        Returns:
            One answer for each, in order.
        """
        return self.task.answer(self, pairs)

    def ask_networks(self, pairs: Sequence[Example]) -> Predictions:
        """As `answer`, but every pair goes to the Tree-LSTM, even in a cascade.

        Args:
            pairs: What `parse` returned.

        Returns:
            One answer for each, in order.
        """
        return self.predictions(self.task.trees(self.settings, pairs))

    def save(self, path: Source, *, overwrite: bool = False) -> None:
        """Write the model to one file, which `load` opens.

        Args:
            path: The file to write.
            overwrite: Whether to replace an existing file.

        Raises:
            InputError: If the file exists and `overwrite` is false, or cannot be written.
        """
        vectors = self.vectors and self.vectors.record
        check_output(path, overwrite=overwrite, inputs=[vectors and vectors["name"]])
        record, arrays = self.stored()
        record |= {"task": self.task.name, "vectors": vectors, "report": self.report}
        record["inner_words"] = self.inner_words
        parts = {"settings": self.settings, "trees": self.source}
        parts |= {"cascade": self.cascade, "baselines": self.baselines}
        record |= {name: part and dataclasses.asdict(part) for name, part in parts.items()}
        if self.learnt is not None:
            arrays["learnt"] = self.learnt
        storage.write(Path(path), "model", record, arrays)


def load(
    path: Source, *, backend: str = "cython", vectors: Source | None = None, cell: Any = None
) -> Model:
    """Open a saved model. The file holds no code, so opening it runs none.

    Args:
        path: A file that `train` or `Model.save` wrote, in this release or an earlier one.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        vectors: Where the model's vector file is now, if it has moved.
        cell: If the model was trained with your own cell, that module or the path of its file.
            It must compute what that cell computed, and runs in NumPy.

    Returns:
        The model.

    Raises:
        InputError: If the file is missing, damaged or from a later release, or needs another cell.
        MissingResourceError: If the kernel was not built.
    """
    record, arrays = storage.read(Path(path), "model")
    migration.upgrade_model(record, arrays)
    settings, task = Settings(**record["settings"]), get_task(record["task"])
    if settings.cell.startswith(CUSTOM):
        own_cell.require(settings.cell, cell, path)
        backend = "numpy"
    stored = Vectors(record["vectors"], vectors) if record["vectors"] else None
    lexicon = Lexicon(record["vocabulary"], arrays["vectors"], stored, record["relations"])
    source, cascade = task.restore(record)
    model = Model.fresh(task, settings, record["labels"], lexicon, source, backend)
    del model.networks[record["members"] :]  # a run that diverged kept fewer
    model.restore(arrays, path)
    model.report, model.cascade, model.learnt = record["report"], cascade, arrays.get("learnt")
    model.inner_words = record["inner_words"]
    model.baselines = task.baselines(**record["baselines"])
    return model
