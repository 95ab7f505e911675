"""Textual entailment between English sentences: RTE, SICK, SNLI, COLIEE and the like."""

import dataclasses
import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from treelstm_np.aligned.augmentation import augment
from treelstm_np.aligned.automatic import choose_settings
from treelstm_np.aligned.content_heads import converted
from treelstm_np.aligned.features import NAMES
from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import Cascade, check_scores, learn_cascade
from treelstm_np.cells import cell_spec
from treelstm_np.data.corpora import Splits
from treelstm_np.data.memory import Source, as_pair
from treelstm_np.data.parsing.brackets import binarise
from treelstm_np.data.parsing.parsers import GIVEN, GRAMMAR, TOKENISER, TreeSource, choose_source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.vectors import VectorSource, default_vectors
from treelstm_np.errors import InputError, option
from treelstm_np.layers.partial_label import ANY_BUT_FIRST
from treelstm_np.networks.interface import Trees
from treelstm_np.networks.objective import Targets
from treelstm_np.pairs import ENTAILMENT, NOT_ENTAILMENT, TWO_WAY, Pair
from treelstm_np.settings import Settings
from treelstm_np.tasks.base import Examples, Task
from treelstm_np.tasks.entailment_baselines import WordBaselines
from treelstm_np.tasks.entailment_labels import FINE, check_scorable, training_labels
from treelstm_np.tasks.scoring import score_baselines
from treelstm_np.training.evaluation import Outcomes
from treelstm_np.training.predictions import Predictions
from treelstm_np.trees import Tree


class Entailment(Task):
    """Does a text entail a hypothesis? The labels are two-way or three-way."""

    noun = "pairs"
    sides = ("text", "hypothesis")
    networks = ("aligned", "sentence")
    kinds_of_tree = ("dependency", "constituency", "chain")
    has_unknown_word = False
    has_scores = True
    breakdown = ()
    baselines = WordBaselines

    def example(self, first: Any, second: Any, reading: ReadOptions) -> Pair:
        if second is None:
            raise InputError("this model needs both a text and a hypothesis")
        return as_pair((first, second), "the pair")

    def labels(self, train: Examples) -> tuple[str, ...]:
        return training_labels(train)

    def check_scorable(self, labels: Sequence[str], examples: Examples) -> None:
        check_scorable(labels, examples)

    def check_settings(self, settings: Settings, given: Collection[str]) -> None:
        super().check_settings(settings, {*given, "trees"})
        if cell_spec(settings.cell).arity is not None and settings.trees != "constituency":
            raise InputError(
                f"this cell takes a fixed number of children: add {option('trees', 'constituency')}"
            )

    def choose_source(
        self, settings: Settings, splits: Splits, initial: Any, parses: Any, parser: str | None
    ) -> TreeSource:
        """Fine-tuning keeps the initial model's spaCy pipeline, unless another is named."""
        pairs = [*splits.train, *splits.dev, *splits.test]
        how: Any = {"parses": parses, "pairs": pairs, "synthetic": splits.synthetic}
        source = choose_source(settings.trees, parser=parser, **how)
        not_spacy = {GIVEN, GRAMMAR, TOKENISER}
        if initial and parser is None and not {source.parser, initial.parser} & not_spacy:
            return choose_source(settings.trees, parser=initial.parser, **how)
        return source

    def parse(
        self,
        settings: Settings,
        source: TreeSource,
        examples: Examples,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> list[Pair]:
        """Parse the pairs, into binary trees if the cell needs those."""
        source = dataclasses.replace(source, trees=settings.trees)
        parsed = source.parse(examples, parses=parses, parser=parser)
        if cell_spec(settings.cell).arity != 2 or settings.trees == "chain":
            return parsed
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

    def default_vectors(self, source: TreeSource) -> VectorSource:
        return default_vectors(source)

    def settle(
        self, settings: Settings, train: Examples, dev: Examples, source: Any, pretrained: bool
    ) -> Settings:
        settings = choose_settings(settings, train, dev, source.parser == GRAMMAR)
        if settings.network == "aligned":
            count = min(settings.node_features or len(NAMES), len(NAMES))
            settings = dataclasses.replace(settings, node_features=count)
        _check_answers(settings, training_labels(train), train, dev)
        return settings

    def group(self, example: Pair) -> Hashable:
        return " ".join(example.text.casefold().split())

    def augment(self, train: Examples, settings: Settings) -> Iterable[tuple[int, Pair]]:
        return augment(train, settings) if settings.network == "aligned" else ()

    def trees(self, settings: Settings, examples: Examples) -> Trees:
        return [pair.trees for pair in examples]

    def walked(self, settings: Settings, trees: Any) -> tuple[Tree, ...]:
        (pair,) = converted([trees], settings)
        return tuple(Tree.chain(t.words) for t in pair) if settings.structure == "chain" else pair

    def targets(
        self, settings: Settings, labels: Sequence[str], examples: Examples, trees: Trees
    ) -> Targets:
        """Only an augmented pair can have a label outside `labels`.

        Corpora disagree on whether "a cat runs" contradicts "a dog runs" or is neutral to it. So
        such a pair gets a partial label, which allows anything but entailment.
        """
        position = {label: k for k, label in enumerate(labels)}
        y = np.array([position.get(pair.label, ANY_BUT_FIRST) for pair in examples], np.intp)
        return Targets(y, np.array([pair.relatedness for pair in examples], np.float32))

    def transfer_outputs(self, old: dict[str, Array], names: Sequence[str]) -> dict[str, Array]:
        """A bias moves by log 2 where two labels merge or one splits."""
        is_bias, made = next(iter(old.values())).ndim == 0, {}
        if parts := [old[fine] for fine in FINE if fine in old]:
            made[NOT_ENTAILMENT] = np.mean(parts, axis=0) + is_bias * math.log(len(parts))
        if NOT_ENTAILMENT in old and (count := sum(fine in names for fine in FINE)):
            made |= dict.fromkeys(FINE, old[NOT_ENTAILMENT] - is_bias * math.log(count))
        return made | old

    def check_targets(self, settings: Settings, targets: Targets, splits: Any) -> None:
        if settings.cascade:
            check_scores(targets.scores, splits)

    def finish(
        self, model: Any, trees: Any, targets: Targets, splits: Any, answers: Predictions
    ) -> Predictions:
        if not model.settings.cascade:
            return answers
        model.cascade, stages = learn_cascade(
            model.settings, trees, model.lexicon.embed, targets, splits, answers.probabilities
        )
        return Predictions(model.labels, stages.probabilities, stages.revised)

    def restore(self, record: dict[str, Any]) -> tuple[TreeSource, Cascade | None]:
        cascade = record["cascade"] and Cascade.from_record(record["cascade"])
        return TreeSource(**record["trees"]), cascade

    def answer(self, model: Any, examples: Examples) -> Predictions:
        if model.cascade is None:
            return super().answer(model, examples)
        trees = [pair.trees for pair in examples]
        first = model.cascade.first_scores(trees, model.lexicon.embed, model.settings)
        stages = model.cascade.finish(
            first, lambda sent: model.ask_networks([examples[n] for n in sent]).probabilities
        )
        return Predictions(model.labels, stages.probabilities, stages.revised)

    def outcomes(self, examples: Examples, predictions: Predictions) -> Outcomes:
        """A two-way model is scored on merged labels, and two-way data on merged probabilities.

        In data that mixes both kinds, a three-way model still has to tell neutral from
        contradiction.
        """
        gold = [str(pair.label) for pair in examples]
        if NOT_ENTAILMENT in predictions.labels:
            gold = [NOT_ENTAILMENT if label in FINE else label for label in gold]
        merge = np.isin(gold, TWO_WAY) & (NOT_ENTAILMENT in gold)
        merged = predictions.two_way()
        answers = np.where(merge, merged.chosen, predictions.chosen)
        confidence = np.where(
            merge, merged.probabilities.max(axis=1), predictions.probabilities.max(axis=1)
        )
        return Outcomes(gold, answers.tolist(), confidence, np.arange(len(gold)))

    def ablations(self, settings: Settings) -> dict[str, dict[str, Any]]:
        chain = {"structure": "chain"} if settings.network == "aligned" else {"trees": "chain"}
        return super().ablations(settings) | {"chain": chain}


def baselines(train: Sequence[Pair], test: Sequence[Pair]) -> dict[str, float]:
    """Fit the baselines to `train`, and return their accuracies on `test`.

    >>> yes = Pair("Hens sit", "Hens sit", "entailment")
    >>> no = Pair("Hens sit", "Owls fly", "neutral")
    >>> baselines([yes, no, no], [yes, no])["majority"]
    0.5
    """
    return score_baselines(Entailment("entailment", ""), WordBaselines.fit(train), test)


def _check_answers(
    settings: Settings, labels: Sequence[str], train: Sequence[Pair], dev: Sequence[Pair]
) -> None:
    """Refuse pairs that lack the labels or scores which these settings learn from."""
    for pair in dev:
        if pair.label not in labels:
            raise InputError(
                f"{pair.place}: validation pairs need the training labels ({', '.join(labels)}), "
                f"and this one has {pair.label}"
            )
    if settings.rule_pairs and ENTAILMENT not in labels:
        raise InputError("rule_pairs needs training data in which some pairs are entailments")
    if settings.relatedness_weight:
        needed = {"training": train, "validation": dev if settings.monitor == "pearson" else ()}
        for name, part in needed.items():
            if part and all(pair.relatedness is None for pair in part):
                raise InputError(
                    f"these settings (preset {settings.preset}) learn relatedness, "
                    f"but the {name} pairs have no scores"
                )
