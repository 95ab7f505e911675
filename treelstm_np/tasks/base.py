"""What a run asks of a task. The answers here are those for labelled trees; subclasses change them.

The methods stand in the order in which a run calls them.
"""

import dataclasses
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import cell_spec
from treelstm_np.data.corpora import Splits
from treelstm_np.data.examples import KINDS
from treelstm_np.data.memory import Source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.readers.labelled_trees import as_labelled_tree
from treelstm_np.errors import InputError, option
from treelstm_np.networks.interface import Trees
from treelstm_np.networks.objective import UNLABELLED, NodeTargets, Targets
from treelstm_np.settings import PRESETS, Settings
from treelstm_np.tasks import automatic
from treelstm_np.tasks.baselines import Baselines, RootBaselines
from treelstm_np.tasks.shapes import as_binary
from treelstm_np.training import evaluation
from treelstm_np.training.evaluation import Outcomes
from treelstm_np.training.predictions import Predictions
from treelstm_np.trees import NO_WORD, Tree

log = logging.getLogger(__name__)

Examples = Sequence[Any]  # of the one kind that the task takes
MAX_LABELS = 1000
LENGTHS = (10, 20, 40, 80, 160, 320)
SIZES = tuple(2**n for n in range(2, 12))


@dataclass(frozen=True)
class Task:
    """Classify one tree, at its root or at its nodes.

    Attributes:
        name: Its row in `TASKS`.
        preset: Its default preset.
        vectors: Its default word vectors. With none, embeddings are learnt from scratch.
    """

    name: str
    preset: str
    vectors: str | None = None

    noun: ClassVar[str] = "trees"  # what its examples are called
    sides: ClassVar[tuple[str, ...]] = ("text",)  # an example's fields that hold a tree's text
    networks: ClassVar[tuple[str, ...]] = ("tree",)
    kinds_of_tree: ClassVar[tuple[str, ...]] = ("given", "chain")
    has_unknown_word: ClassVar[bool] = True  # if not, the source gives any word a vector
    has_scores: ClassVar[bool] = False  # whether its examples can have a relatedness
    baselines: ClassVar[type[Baselines]] = RootBaselines
    breakdown: ClassVar[tuple[str, ...]] = ("size",)  # what `train` breaks its score down by
    label_names: ClassVar[Mapping[str, str]] = {}  # for labels that are symbols

    # Read

    @property
    def kind(self) -> str:
        """The kind of example that the readers make of its files."""
        return self.name if self.name in KINDS else "trees"

    def corpus(self) -> Splits | str:
        """What `train NAME` trains on: a task's own generated splits, or a corpus by its name."""
        return self.name

    def example(self, first: Any, second: Any, reading: ReadOptions) -> Any:
        """One example, from what a user typed or passed to `predict`."""
        if second is not None:
            raise InputError("this model reads one tree, and two were given")
        return as_labelled_tree(first, reading)

    def labels(self, train: Examples) -> tuple[str, ...]:
        """The labels that a model of these examples chooses from. Numbers are sorted by value."""
        found = set(chain.from_iterable(map(labels_of, train))) - {None}
        if not 2 <= len(found) <= MAX_LABELS:
            raise InputError(
                f"training needs from 2 to {MAX_LABELS:,} labels, and the data has {len(found):,}"
            )
        return tuple(sorted(map(str, found), key=lambda s: (_value(s), s)))

    def check_scorable(self, labels: Sequence[str], examples: Examples) -> None:
        """Refuse examples that are labelled in another scheme. A rare new label is only wrong."""
        counts = Counter(chain.from_iterable(map(labels_of, examples)))
        del counts[None]
        if 2 * sum(counts[label] for label in labels) < counts.total():
            other = counts.keys() - set(labels)
            first = next(each for each in examples if other.intersection(labels_of(each)))
            raise InputError(
                f"{first.place}: most labels here are not the model's, which has "
                f"{', '.join(labels[:12])}. Translate them with {option('labels')}"
            )

    def check_settings(self, settings: Settings, given: Collection[str]) -> None:
        """Refuse settings that are for another kind of example."""
        if misfit := self.misfit(settings):
            fit = ", ".join(name for name in PRESETS if not self.misfit(Settings(name)))
            raise InputError(f"{misfit}. These presets suit the data: {fit}")
        if "trees" in given and settings.trees not in self.kinds_of_tree:
            raise InputError(f"for {self.name} data, trees is {' or '.join(self.kinds_of_tree)}")

    def misfit(self, settings: Settings) -> str | None:
        """Why a model with these settings could not learn this task, if it could not."""
        if settings.network not in self.networks:
            return (
                f"the preset {settings.preset} has the {settings.network} network, which cannot "
                f"read {self.name} data"
            )
        if not self.has_scores and (settings.cascade or settings.relatedness_weight):
            return f"{self.name} data has no scores for cascade or relatedness_weight to learn"
        if settings.trees == "given" and "given" not in self.kinds_of_tree:
            return f"for {self.name} data, trees is {' or '.join(self.kinds_of_tree)}"
        return None

    # Parse

    def choose_source(
        self, settings: Settings, splits: Splits, initial: Any, parses: Any, parser: str | None
    ) -> Any:
        """Where the trees come from, if the examples do not bring their own."""
        return None

    def parse(
        self,
        settings: Settings,
        source: Any,
        examples: Examples,
        parses: Source | None = None,
        parser: str | None = None,
    ) -> list[Any]:
        """The examples, each with its trees."""
        if parses or parser:
            name = option("parses" if parses else "parser")
            raise InputError(f"{self.name} data has its own trees, so {name} would do nothing")
        return list(examples)

    def default_vectors(self, source: Any) -> Any:
        """The word vectors to use if none are named."""
        return self.vectors

    # Settle the settings

    def settle(
        self, settings: Settings, train: Examples, dev: Examples, source: Any, pretrained: bool
    ) -> Settings:
        """The settings, with nothing left automatic."""
        has_roots = any(example.label is not None for example in train)
        if settings.trees == "chain":  # it has no node for a phrase's label, so roots come first
            others = tuple(name for name in settings.automatic if name != "targets")
            targets: Any = "root" if has_roots else "nodes"
            settings = dataclasses.replace(settings, targets=targets, automatic=others)
        if settings.automatic:
            chosen = automatic.for_trees(settings, train, pretrained)
            changes = {name: chosen[name] for name in settings.automatic}
            settings = dataclasses.replace(settings, automatic=(), **changes)
        if settings.targets == "root" and not has_roots:
            raise InputError("no root has a label, so the setting targets must be nodes")
        if dev:
            self.check_scorable(self.labels(train), dev)
            if settings.targets == "root" and all(example.label is None for example in dev):
                raise InputError("the model learns labels at roots, and no validation root has one")
        reads_relations = settings.node_input == "roles" or cell_spec(settings.cell).asks
        if settings.trees != "chain" and not reads_relations and _have_relations(train):
            log.warning("The trees' relations are not read: that needs node_input=roles.")
        return settings

    # Lay out

    def group(self, example: Any) -> Hashable:
        """Examples with the same key stay in one fold."""
        return tuple((tree.words, tree.parents) for tree in example.trees)

    def augment(self, train: Examples, settings: Settings) -> Iterable[tuple[int, Any]]:
        """Extra training examples, each with the position of the example that it came from."""
        return ()

    def trees(self, settings: Settings, examples: Examples) -> Trees:
        """For each example, the trees that the network walks."""
        return self.reshaped(settings, [example.trees for example in examples])

    def reshaped(self, settings: Settings, trees: Trees) -> Trees:
        """The trees as chains, or as binary trees, if the settings need that."""
        if settings.trees == "chain":
            keep_nodes = settings.targets == "nodes"
            return [
                tuple(Tree.chain(tree.words if keep_nodes else self.tokens(tree)) for tree in each)
                for each in trees
            ]
        if (spec := cell_spec(settings.cell)).arity == 2:
            binary = partial(as_binary, only_children=1 in (spec.contract.children or [1]))
            return [tuple(map(binary, each)) for each in trees]
        return trees

    def walked(self, settings: Settings, trees: tuple[Tree, ...]) -> tuple[Tree, ...]:
        """One result of `trees`, after any change that the network itself makes to it."""
        return trees

    def tokens(self, tree: Tree) -> Sequence[str]:
        """What a sequential LSTM reads."""
        return [word for word in tree.words if word != NO_WORD] or [NO_WORD]

    def targets(
        self, settings: Settings, labels: Sequence[str], examples: Examples, trees: Trees
    ) -> Targets | NodeTargets:
        """The gold labels, as positions in `labels`. A node that `trees` added has none."""
        position: dict[Any, int] = defaultdict(
            lambda: UNLABELLED, {label: k for k, label in enumerate(labels)}
        )
        if settings.targets == "root":
            y = np.array([position[example.label] for example in examples], np.intp)
            return Targets(y, np.full(len(y), np.nan, np.float32))
        starts = np.cumsum([0, *(len(tree) for (tree,) in trees)])
        y, is_root = np.full(starts[-1], UNLABELLED, np.intp), np.zeros(starts[-1], bool)
        for start, example in zip(starts.tolist(), examples, strict=False):
            y[start : start + len(example.tree)] = [position[s] for s in _node_labels(example)]
            is_root[start + example.tree.root] = True
        return NodeTargets(y, starts, is_root)

    def transfer_outputs(self, old: dict[str, Array], names: Sequence[str]) -> dict[str, Array]:
        """For fine-tuning: the initial weights of each output that can be had from `old`."""
        return old

    def check_targets(self, settings: Settings, targets: Any, splits: Any) -> None:
        """Refuse, before any training is spent, data from which `finish` could not learn."""

    # Train and answer

    def finish(
        self, model: Any, trees: Trees, targets: Any, splits: Any, answers: Predictions
    ) -> Predictions:
        """Learn whatever follows the networks. Return the final answers to the held-out data."""
        return answers

    def note_on_words(self, model: Any, examples: Examples) -> str:
        """How many of these examples' words the model knows."""
        words = set().union(*(tree.words for example in examples for tree in example.trees))
        return str(model.lexicon.coverage(words - {NO_WORD}))

    def restore(self, record: dict[str, Any]) -> tuple[Any, Any]:
        """A model's `source` and `cascade`, from its file's record."""
        return None, None

    def answer(self, model: Any, examples: Examples) -> Predictions:
        """The model's answers to parsed examples."""
        if examples and model.lexicon.relations and not _have_relations(examples):
            log.warning("The model learnt from trees with relations, and these have none.")
        answers: Predictions = model.ask_networks(examples)
        if not (nodes := _own_nodes(examples, answers)):
            return dataclasses.replace(answers, nodes=None)
        # A chain's last node need not be the root of the tree that it was made from.
        roots = [each[example.tree.root] for each, example in zip(nodes, examples, strict=True)]
        return dataclasses.replace(answers, probabilities=np.array(roots), nodes=nodes)

    # Score

    def outcomes(self, examples: Examples, predictions: Predictions) -> Outcomes:
        """The answers on which accuracy is measured: the roots', or if none is labelled, nodes'."""
        gold = [example.label for example in examples]
        if any(label is not None for label in gold):
            every = np.arange(len(gold))
            return evaluation.match(predictions.labels, predictions.probabilities, gold, every)
        if predictions.nodes is None:
            raise InputError("this model answers only at the root, and no root here has a label")
        return node_outcomes(examples, predictions)

    def size(self, example: Any) -> tuple[int, str]:
        """The band of size that an example is in: its rank, and its name."""
        return band(sum(map(len, example.trees)), SIZES, "nodes")

    def groups_by(self, name: str, examples: Examples) -> dict[str, list[int]]:
        """The examples' positions, for each task, year, or band of length or size."""
        if name not in (known := ("task", "length", "size", "year")):
            raise InputError(f"accuracy can be broken down by {', '.join(known)}, not {name!r}")
        groups = defaultdict(list)
        for n, example in enumerate(examples):
            if name == "length":
                groups[band(len(example.text.split()), LENGTHS, "words")].append(n)
            else:
                key = (
                    self.size(example) if name == "size" else (0, getattr(example, name) or "none")
                )
                groups[key].append(n)
        if list(groups) == [(0, "none")]:
            raise InputError(
                f"these {self.noun} have no {name}, so accuracy cannot be broken down by it"
            )
        return {key[1]: groups[key] for key in sorted(groups)}

    def true_labels(self, example: Any) -> list[Sequence[str | None]]:
        """For `explain`: for each of an example's trees, each node's true label if it is known."""
        return [_node_labels(example)]

    def fragments(self, tree: Tree) -> Sequence[bool]:
        """For `explain`: which nodes are only part of an expression, and so not worth judging."""
        return [False] * len(tree)

    def ablations(self, settings: Settings) -> dict[str, dict[str, Any]]:
        """The changes to the settings that show what the tree gives."""
        return {"children_hidden": {"recurrence": False}, "chain": {"trees": "chain"}}


def labels_of(example: Any) -> Sequence[str | None]:
    """All the labels that an example has. `None` may be among them."""
    return getattr(example, "labels", None) or [example.label]


def node_outcomes(examples: Examples, predictions: Predictions) -> Outcomes:
    """The answers at all labelled nodes."""
    sizes = [len(example.tree) for example in examples]
    owner: Indices = np.arange(len(examples)).repeat(sizes)
    probabilities = np.concatenate(_own_nodes(examples, predictions))
    gold = list(chain.from_iterable(map(_node_labels, examples)))
    return evaluation.match(predictions.labels, probabilities, gold, owner)


def band(size: int, limits: Sequence[int], unit: str) -> tuple[int, str]:
    """The band that a size is in: its rank, and a name such as `21-40 words`."""
    rank = sum(size > limit for limit in limits)
    low = (0, *limits)[rank] + 1
    return rank, f"{low}-{limits[rank]} {unit}" if rank < len(limits) else f"{low}+ {unit}"


def _value(label: str) -> float:
    """A label's value as a number. Any other label sorts before the numbers."""
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else -np.inf


def _have_relations(examples: Examples) -> bool:
    return any(tree.relations for example in examples for tree in example.trees)


def _node_labels(example: Any) -> list[str | None]:
    labels = list(example.labels or [None] * len(example.tree))
    labels[example.tree.root] = example.label
    return labels


def _own_nodes(examples: Examples, predictions: Predictions) -> list[Array]:
    """The answers at each tree's nodes, without the nodes that were added to make it binary."""
    each = zip(examples, predictions.nodes or (), strict=False)
    return [probabilities[: len(example.tree)] for example, probabilities in each]
