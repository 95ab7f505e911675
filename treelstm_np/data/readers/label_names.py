"""Translate the labels that corpora use into entailment, neutral, contradiction and so on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from treelstm_np.data.examples import Example, is_labelled
from treelstm_np.data.formulas import RELATIONS
from treelstm_np.data.readers.columns import column_key
from treelstm_np.data.readers.options import ReadOptions, read_option
from treelstm_np.data.readers.records import MISSING, parse_number
from treelstm_np.errors import InputError, option
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT, THREE_WAY, Pair

log = logging.getLogger(__name__)

_NO = "no"  # contradiction in a three-way file, and otherwise not_entailment
_SPELLINGS = {
    spelling: label
    for label, spellings in {
        ENTAILMENT: "entailment entails entailed entail yes y true e",
        NEUTRAL: "neutral unknown notmentioned",
        CONTRADICTION: "contradiction contradicts contradictory c",
        NOT_ENTAILMENT: "notentailment nonentailment noentailment notentailed notentails",
        _NO: "no n false",
    }.items()
    for spelling in spellings.split()
}
_UNDECIDED = ("-", "-1", "hidden")  # SNLI's annotators disagreed, or the label is withheld
_PLACEHOLDERS = (*_UNDECIDED, "unknown", "?", "unlabeled", "unlabelled")  # if there is no other


def label_key(spelling: Any) -> str:
    """Normalise a label, so that `1` equals `1.0`, and `Not entailment` equals `NOT_ENTAILMENT`."""
    number = parse_number(str(spelling))
    return f"{number:g}" if number is not None else column_key(str(spelling))


def relation_symbol(spelling: str, options: ReadOptions) -> str | None:
    """The relation between formulas that a label stands for: by its symbol, name or `--labels`."""
    own = {label_key(key): label for key, label in options.labels.items()}
    key = label_key(own.get(label_key(spelling), spelling))
    return next((sign for sign, name in RELATIONS.items() if key in (sign, label_key(name))), None)


def label_meanings(places: Mapping[str, str], mapping: Mapping[Any, str]) -> dict[str, str | None]:
    """What each of one file's labels means.

    Args:
        places: Each label as the file spells it, and where it first occurs.
        mapping: The user's own meanings, which come first.

    Returns:
        The label for each spelling. `None` marks an undecided or withheld label.

    Raises:
        InputError: If a spelling is unknown or ambiguous.
    """
    own = _user_meanings(mapping)
    keys = {label_key(spelling) for spelling in places}
    known = _SPELLINGS | own
    # In ANLI's e, n and c, the n is neutral. COLIEE's N is no, and with just E and N it is unclear.
    if keys & {"e", "c"} and "y" not in keys:
        del known["n"]
        known = ({"n": NEUTRAL} if "c" in keys or "n" in places else {}) | known | own
    meanings: dict[str, str | None] = {}
    for spelling, place in places.items():
        key = label_key(spelling)
        meanings[spelling] = known.get(key)
        if meanings[spelling] or key in _UNDECIDED:
            continue
        if parse_number(spelling) is not None:
            raise InputError(
                f"{place}: the label is {spelling[:40]}, and numbers mean different things in "
                "different corpora. Give the mapping, in the form "
                f"{option('labels', dict(enumerate(THREE_WAY)))}"
            )
        raise InputError(
            f"{place}: unknown label {spelling[:40]!r}. Correct it, or say what it means, "
            f"in the form {option('labels', {'WORD': ENTAILMENT})}"
        )
    used = set(meanings.values())
    for spelling in [spelling for spelling, label in meanings.items() if label == _NO]:
        if CONTRADICTION in used:
            raise InputError(
                f"{places[spelling]}: the file has contradiction as well, so {spelling!r} is "
                f"unclear. Say what it means, in the form {option('labels', {spelling: NEUTRAL})}"
            )
        meanings[spelling] = CONTRADICTION if NEUTRAL in used else NOT_ENTAILMENT
    return meanings


def _user_meanings(mapping: Mapping[Any, str]) -> dict[str, str]:
    for label in mapping.values():
        if label_key(label) not in _SPELLINGS:
            raise InputError(
                f"{option('labels')}: {label!r} is none of entailment, "
                "neutral, contradiction, not_entailment"
            )
    return {label_key(key): _SPELLINGS[label_key(label)] for key, label in mapping.items()}


def translate_labels(pairs: Sequence[Pair], name: str, options: ReadOptions) -> list[Pair]:
    """Give one file's pairs the standard labels, and drop those that are marked undecided.

    A split whose labels are all placeholders is a blind test set, and becomes unlabelled.
    """
    own = _user_meanings(options.labels)
    spellings: dict[str | None, set[str]] = {}  # by split
    for pair in pairs:
        spellings.setdefault(pair.split, set()).add(pair.label or "")
    missing = {s for used in spellings.values() for s in used if s.lower() in MISSING}
    missing -= {spelling for spelling in missing if label_key(spelling) in own}
    keys = {split: {*map(label_key, used - missing)} for split, used in spellings.items()}
    placeholders = set(_PLACEHOLDERS) - own.keys()
    if any("unknown" in used and used - placeholders for used in keys.values()):
        placeholders.discard("unknown")  # this file uses it for neutral
    unlabelled = {
        (split, spelling)
        for split, used in spellings.items()
        for spelling in (used if keys[split] <= placeholders else used & missing)
    }
    places: dict[str, str] = {}
    for pair in pairs:
        if pair.label and (pair.split, pair.label) not in unlabelled:
            places.setdefault(pair.label, pair.place)
    try:
        meanings = label_meanings(places, options.labels)
    except InputError:
        if not options.every_row:
            raise
        clear = {key: label for key, label in (_SPELLINGS | own).items() if label != _NO}
        meanings = {spelling: clear.get(label_key(spelling)) for spelling in places}
    kept = []
    for pair in pairs:
        labelled = pair.label and (pair.split, pair.label) not in unlabelled
        label = meanings[pair.label] if pair.label and labelled else None
        if label or not labelled or options.every_row:
            kept.append(pair if label == pair.label else replace(pair, label=label))
    if skipped := len(pairs) - len(kept):
        marks = " or ".join(repr(spelling) for spelling, label in meanings.items() if not label)
        log.info(f"{name}: skipped {skipped:,} of {len(pairs):,} pairs, labelled {marks}.")
    return kept


def require_labels(examples: Sequence[Example]) -> None:
    """Raise `InputError` at the first example that has no label."""
    for example in examples:
        if not is_labelled(example):
            column = read_option("label_column")
            hint = f", nor has any other: the labels are withheld, or need {column}"
            hint *= not any(map(is_labelled, examples))
            noun = "pair" if isinstance(example, Pair) else "tree"
            raise InputError(f"{example.place}: the {noun} has no label{hint}")
