"""Read each word's alignment and natural logic features off the aligned network's input."""

from typing import Any

from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.matching import Link
from treelstm_np.arrays import Array
from treelstm_np.trees import NO_WORD, Tree
from treelstm_np.viz.sides import NOTES, Logic, Match


def view(
    batch: Any, trees: tuple[Tree, Tree]
) -> tuple[list[Match | None], list[Logic | None] | None]:
    """An item for each node of the text and then the hypothesis; `None` where it has no word."""
    words, size = trees[0].words + trees[1].words, len(trees[0])
    matches = [
        _match(words[j], words[k], k - size * (j < size), batch.features[j])
        for j, k in enumerate(batch.counterparts.tolist())
    ]
    return matches, None


def _match(word: str, other: str, counterpart: int, features: Array) -> Match | None:
    if word == NO_WORD:
        return None
    holds = {name for name, value in zip(NAMES, features, strict=True) if value}
    # Only content words have a link. Function words and punctuation either match or do not.
    twin = "unmatched_function_word" not in holds if "word" in holds else word == other
    plain = "same" if twin else "none"
    link = next((name for name in map(str.lower, Link.__members__) if name in holds), plain)
    return Match(counterpart, link, tuple(note for note in NOTES if note in holds))
