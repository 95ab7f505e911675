"""The records of the tasks other than entailment: a pair of formulas, and a labelled tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree

MAX_NODES = 100_000  # in one formula or labelled tree, which may be as deep as that allows
TREE_KINDS = ("trees", "listops", "sst")
# What the examples of each kind are called in messages.
KINDS = {"entailment": "pairs of texts", "logic": "pairs of formulas"}
KINDS |= dict.fromkeys(TREE_KINDS, "single trees")


@dataclass(frozen=True, slots=True)
class FormulaPair(Pair):
    """A `Pair` of propositional formulas, labelled with one of `=  <  >  ^  |  v  #`.

    The readers and `formulas.generate` set both of its trees.
    """

    kind: ClassVar[str] = "logic"


@dataclass(frozen=True, slots=True)
class LabelledTree:
    """One tree, with a label at its root or at any of its nodes.

    Args:
        tree: The tree.
        label: The root's label. Left out, it is taken from `labels`.
        labels: A label or `None` for each node. It is `None` if only the root is labelled.
        id: The tree's id in its corpus.
        task: A group for breaking results down.
        year: A group that can be held out with `--test-years`.
        split: `"train"`, `"dev"` or `"test"`. A test tree is never trained on.
        place: Where the tree comes from, such as `trees.txt:12`, for messages.
        kind: `"listops"`, `"sst"` or `"trees"`. It chooses the default settings.

    Raises:
        InputError: If `labels` is not one for each node, or gives the root another `label`.

    Example:
        >>> LabelledTree(Tree(["not", "bad"], [1, -1]), labels=(None, "good")).label
        'good'
    """

    tree: Tree
    label: str | None = None
    labels: tuple[str | None, ...] | None = None
    id: str | None = None
    task: str | None = None
    year: str | None = None
    split: str | None = None
    place: str = ""
    kind: str = "trees"

    def __post_init__(self) -> None:
        if self.labels is None:
            return
        labels, place = list(self.labels), self.place or "a labelled tree"
        if len(labels) != len(self.tree):
            raise InputError(f"{place}: there are {len(labels)} labels for {len(self.tree)} nodes")
        root = self.tree.root
        label = labels[root] if self.label is None else self.label
        if labels[root] is not None and str(labels[root]) != str(label):
            raise InputError(f"{place}: the root is labelled both {label!r} and {labels[root]!r}")
        labels[root] = label
        only_root = labels.count(None) == len(labels) - (label is not None)
        object.__setattr__(self, "label", label)
        object.__setattr__(self, "labels", None if only_root else tuple(labels))

    @property
    def trees(self) -> tuple[Tree]:
        """The one tree, in the form in which a pair gives its two."""
        return (self.tree,)

    @property
    def text(self) -> str:
        """The tree's words."""
        return self.tree.text

    @property
    def relatedness(self) -> None:
        """Only pairs have a relatedness score."""
        return None


Example: TypeAlias = Pair | LabelledTree


def common_kind(examples: Iterable[Example]) -> str:
    """The kind of all these examples. Single trees of different kinds are just `"trees"`.

    Raises:
        InputError: If pairs of texts, pairs of formulas and single trees are mixed.
    """
    firsts: dict[str, Example] = {}
    for example in examples:
        if example.kind not in firsts:
            firsts[example.kind] = example
    places = {KINDS[kind]: first.place or repr(first.text) for kind, first in firsts.items()}
    if len(places) > 1:
        found = " and ".join(f"{what} ({place})" for what, place in places.items())
        raise InputError(f"the data mixes {found}, and one model takes one kind of example")
    return "trees" if len(firsts) > 1 else next(iter(firsts), Pair.kind)


def is_labelled(example: Example) -> bool:
    """Does it have a label, at its root or at any other node?"""
    return example.label is not None or getattr(example, "labels", None) is not None


def check_nodes(count: int, place: str) -> None:
    """Refuse a formula or tree of more than `MAX_NODES` nodes."""
    if count > MAX_NODES:
        raise InputError(f"{place}: the tree is over the limit of {MAX_NODES:,} nodes")
