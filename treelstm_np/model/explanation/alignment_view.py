"""Read each word's alignment and natural logic features off the aligned network's input."""

from typing import Any

from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.matching import Link
from treelstm_np.trees import NO_WORD, Tree
from treelstm_np.viz.sides import NOTES, OBSTACLES, Edit, Logic, Match

# From the name of a feature to its name in an explanation.
LINKS = {link.name.lower(): link.name.lower() for link in Link}
POLARITIES = {"downward": "down", "non_monotone": "neither"}
ASSERTIONS = {"open": "open", "denied": "denied"}
KINDS = {name: name for name in ("replacement", "insertion", "deletion")}
RELATIONS = {f"{name}_edit": name for name in ("wider", "narrower", "opposite", "unrelated")}


def view(batch: Any, trees: tuple[Tree, Tree]) -> tuple[list[Match | None], list[Logic | None]]:
    """An item for each node of the text and then the hypothesis; `None` where it has no word."""
    words, size = trees[0].words + trees[1].words, len(trees[0])
    matches: list[Match | None] = [None] * len(words)
    logic: list[Logic | None] = [None] * len(words)
    for j, k in enumerate(batch.counterparts.tolist()):
        if words[j] != NO_WORD:
            holds = {name for name, value in zip(NAMES, batch.features[j], strict=True) if value}
            notes = tuple(note for note in NOTES if note in holds)
            matches[j] = Match(k - size * (j < size), _link(holds, words[j] == words[k]), notes)
            logic[j] = _logic(holds)
    return matches, logic


def _link(holds: set[str], identical: bool) -> str:
    # Only content words have a link. Function words and punctuation either match or do not.
    same = "unmatched_function_word" not in holds if "word" in holds else identical
    return _first(holds, LINKS) or ("same" if same else "none")


def _logic(holds: set[str]) -> Logic:
    edit = None
    if kind := _first(holds, KINDS):
        edit = Edit(kind, _first(holds, RELATIONS), valid="invalid_edit" not in holds)
    return Logic(
        polarity=_first(holds, POLARITIES) or "up",
        assertion=_first(holds, ASSERTIONS) or "stated",
        edit=edit,
        obstacles=tuple(name for name in OBSTACLES if name in holds),
    )


def _first(holds: set[str], meanings: dict[str, str]) -> str:
    return next((meaning for name, meaning in meanings.items() if name in holds), "")
