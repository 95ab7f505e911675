"""The many spellings of the labels."""

from collections.abc import Mapping

from treelstm_np.data.readers.tables import column_key, parse_number
from treelstm_np.errors import InputError
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT

_NO = "no"  # contradiction in a three-way file, and otherwise not_entailment
_SPELLINGS = {
    spelling: label
    for label, spellings in {
        ENTAILMENT: "entailment entails entailed entail yes y true",
        NEUTRAL: "neutral unknown",
        CONTRADICTION: "contradiction contradicts contradictory",
        NOT_ENTAILMENT: "notentailment nonentailment noentailment notentailed notentails",
        _NO: "no n false",
    }.items()
    for spelling in spellings.split()
}
_UNDECIDED = ("-", "-1", "hidden")  # SNLI's annotators disagreed, or the label is withheld


def _key(spelling: str) -> str:
    number = parse_number(spelling)
    return f"{number:g}" if number is not None else column_key(spelling)


def label_meanings(places: Mapping[str, str], mapping: Mapping[str, str]) -> dict[str, str | None]:
    """What each spelling in one file means. `None` marks pairs that are to be skipped.

    `places` says where each spelling first occurs, and `mapping` is the user's own.
    """
    own = {}
    for spelling, label in mapping.items():
        if _key(label) not in _SPELLINGS:
            raise InputError(
                f"--labels: {label!r} is none of entailment, neutral, contradiction, not_entailment"
            )
        own[_key(str(spelling))] = _SPELLINGS[_key(label)]
    meanings: dict[str, str | None] = {}
    for spelling, place in places.items():
        key = _key(spelling)
        meanings[spelling] = own.get(key) or _SPELLINGS.get(key)
        if meanings[spelling] or key in _UNDECIDED:
            continue
        if parse_number(spelling) is not None:
            raise InputError(
                f"{place}: the label is {spelling[:40]}, and numbers mean different things in "
                "different corpora. Give the mapping, in the form "
                "--labels 0=entailment,1=neutral,2=contradiction"
            )
        raise InputError(
            f"{place}: unknown label {spelling[:40]!r}. Correct it, or say what it means, "
            "in the form --labels WORD=entailment"
        )
    used = set(meanings.values())
    for spelling in [spelling for spelling, label in meanings.items() if label == _NO]:
        if CONTRADICTION in used:
            raise InputError(
                f"{places[spelling]}: the file has contradiction as well, so {spelling!r} is "
                f"unclear. Say what it means, in the form --labels {spelling}=neutral"
            )
        meanings[spelling] = CONTRADICTION if NEUTRAL in used else NOT_ENTAILMENT
    return meanings
