"""The record that every reader gives and every model takes, and the names of the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

ENTAILMENT = "entailment"
NEUTRAL = "neutral"
CONTRADICTION = "contradiction"
NOT_ENTAILMENT = "not_entailment"
THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)
TWO_WAY = (ENTAILMENT, NOT_ENTAILMENT)
SPLITS = ("train", "dev", "test")


@dataclass(frozen=True, slots=True)
class Pair:
    """A text and a hypothesis, with whatever else the data gives. What it does not give is `None`.

    Args:
        text: The text, also called the premise.
        hypothesis: The sentence that the text may or may not entail.
        label: `"entailment"`, `"neutral"`, `"contradiction"` or `"not_entailment"`.
        relatedness: How closely the two are related, from 1 to 5.
        id: The pair's id in its corpus.
        task: A group for breaking results down, such as RTE's IE, IR, QA and SUM.
        year: COLIEE's examination year, such as H18 or R01.
        split: `"train"`, `"dev"` or `"test"`. A test pair is never trained on.
        place: Where the pair comes from, such as `pairs.csv:12`, for messages.
        text_tree: The text's tree, once it has been parsed.
        hypothesis_tree: The hypothesis's tree.
        relatedness_source: Which model gave the score, if people did not.
        brackets: The corpus's own bracketed trees of the two sides, as SNLI has them.

    Example:
        >>> Pair("A hen sits.", "A bird sits.", "entailment").label
        'entailment'
    """

    kind: ClassVar[str] = "entailment"

    text: str
    hypothesis: str
    label: str | None = None
    relatedness: float | None = None
    id: str | None = None
    task: str | None = None
    year: str | None = None
    split: str | None = None
    place: str = ""
    text_tree: Tree | None = None
    hypothesis_tree: Tree | None = None
    relatedness_source: str | None = None
    brackets: tuple[str, str] | None = None

    @property
    def trees(self) -> tuple[Tree, Tree]:
        """The text's tree and the hypothesis's, once the pair has been parsed."""
        if self.text_tree is None or self.hypothesis_tree is None:
            raise InputError(f"{self.place or repr(self.text)}: the pair has not been parsed")
        return self.text_tree, self.hypothesis_tree


def unique_ids(pairs: Sequence[Any]) -> list[str]:
    """An id for each example, no two alike: its own, or else its number from 1.

    An id that is taken gets a suffix.

    >>> unique_ids([Pair("a", "b"), Pair("a", "b", id="1"), Pair("a", "b", id="1")])
    ['1#2', '1', '1#3']
    """
    owners: dict[str, int] = {}
    for n, pair in enumerate(pairs):
        if pair.id:
            owners.setdefault(pair.id, n)
    ids, repeats = [], Counter[str]()
    for n, pair in enumerate(pairs):
        name = base = pair.id or str(n + 1)
        while owners.setdefault(name, n) != n:
            repeats[base] += 1
            name = f"{base}#{repeats[base] + 1}"
        ids.append(name)
    return ids
