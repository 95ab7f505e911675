"""What a name or a column says about splits.

A few spellings name a split for certain. Many more only hint at held-out data. A hint is never
ignored and never acted on: it leaves the split unclear, and training then stops to ask.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from treelstm_np.data.readers.columns import column_key
from treelstm_np.data.readers.records import cell_text, is_scalar

_SPELLINGS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "trial", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "testing", "tst"), "test"),
}
_NOUN = "sets?|data(?:set)?|split|pairs|trees|files?"  # as in `testset` and `train_data`
_NAME = re.compile(rf"({'|'.join(_SPELLINGS)})(?:{_NOUN})?(?:matched|mismatched|r?\d+)?")
# Words that may stand round a split's name and leave its meaning as it is.
_FILLER = re.compile(rf"{_NOUN}|(mis)?matched|[rv]|of|is|in|for|use|flag|xml|[ct]sv|jsonl?|txt")
_HINT = re.compile(
    r"test|valid|eval|dev\b|\bdev[a-z]?\b|\b(train|my|mini)val\b|\bvld\b"
    r"|h[eo]ld ?(out|back)|withheld|unseen"
    r"|\bblind|left ?out\b|out ?(of ?)?sample|\boo[ds]\b|\b(not?|non|un) ?train"
)
# Ordinary words and names of corpora that happen to hold a hint.
_ORDINARY = re.compile(
    r"\b((con|pro|at|de|py)test|test(im|if|am|at|os)|intestin|intestate|invalid|validity|preval"
    r"|(la|grea|shor|fas|smar|hot|ligh|brigh|tigh|sof|stric|nea|swee|quie|cu|whi|fit|flat)test"
    r"|(sem|sens|sent|rit|medi|retri|prim) ?eval)"
)
_SPLIT_COLUMN = re.compile(r".*(split|partition).*")
_VAGUE_COLUMN = re.compile(r"(data|sub)?set|part|fold|group|phase|stage|role|usage|use|purpose")
_ORDINARY_VALUES = ("validated", "trial", "development", "blind")  # as a court or a genre may be
_DENIALS = {"not train", "not dev", "not test"}  # what a false flag says
_FEW = 20  # a column with more distinct values than this is about something else
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0", "x"), True)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0"), False)


@lru_cache(maxsize=1024)
def split_name(text: str) -> str | None:
    """The split that the whole of `text` names, or `None`.

    >>> [split_name(text) for text in ("TRIAL", "test_r1", "Train set", "test tube")]
    ['dev', 'test', 'train', None]
    """
    match = _NAME.fullmatch(column_key(text))
    return _SPELLINGS[match[1]] if match else None


def splits_in_name(name: str) -> frozenset[str]:
    """The splits that a name allows: none if it says nothing, and several if it is unclear.

    >>> [sorted(splits_in_name(name)) for name in ("SICKTest.txt", "latest.csv", "heldout.csv")]
    [['test'], [], ['dev', 'test']]
    """
    words = _words(name)
    splits = {split for word in words if (split := split_name(word))}
    rest = " ".join(word for word in words if split_name(word) in (None, "train"))
    if _HINT.search(rest) and (splits <= {"train"} or ("test" in rest and "test" not in splits)):
        splits |= {"dev", "test"}
    return frozenset(splits)


def is_named_for_split(name: str) -> bool:
    """Is a split, or a hint of one, what the name is about? In English that is its last word.

    >>> [is_named_for_split(name) for name in ("partial-test", "held_out_data", "test_project")]
    [True, True, False]
    """
    words = [word for word in _words(name) if not _FILLER.fullmatch(word)]
    if len(words) > 1 and words[0] == "test":  # a program's test, whatever it is about
        return False
    return bool(splits_in_name("".join(words[-1:])) or _HINT.fullmatch(" ".join(words[-2:])))


def _words(name: str) -> list[str]:
    """In lower case. Digits, signs and a change of case all end a word, as in `SICKtrain`."""
    name = re.sub(r"(?<=[A-Z]{2})(?=train|test|trial|dev|val)", " ", name)
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    return _ORDINARY.sub("word", words).split()


class SplitColumns:
    """Gathers the columns that are no other field, and reads each row's split from them.

    Args:
        chosen: Whether the user named the split column, and only it is added.
    """

    def __init__(self, *, chosen: bool) -> None:
        self._chosen = chosen
        self._cells: dict[str, dict[int, str]] = defaultdict(dict)  # by column, then by row
        self._values: dict[str, set[str]] = defaultdict(set)

    def add(self, row: int, column: str, cell: Any) -> None:
        """Note one cell, or the cells inside it, as in `{"meta": {"split": "test"}}`."""
        if isinstance(cell, Mapping):
            for key, inner in cell.items():
                self.add(row, str(key), inner)
        elif isinstance(cell, list) and len(cell) == 1:
            self.add(row, column, cell[0])
        elif isinstance(cell, bytes):  # it may be a picture, or a split's name
            self.add(row, column, cell[:60].decode(errors="replace"))
        elif len(self._values[column]) > _FEW and not self._is_official(column):
            return
        elif is_scalar(cell) and (text := cell_text(cell)):
            self._cells[column][row] = text
            self._values[column].add(text)

    def marks(self, rows: int) -> list[str] | None:
        """Each row's mark, or `None` if no column says anything about splits.

        A mark is a split's name, "" for a blank cell, or a question that ends in "?".
        """
        meanings = {
            column: meaning
            for column, values in self._values.items()
            if (meaning := self._meanings(column, values, rows))
        }
        if not meanings:
            return None
        return [
            _agreed(
                {
                    meaning.get(self._cells[column].get(row, ""), "")
                    for column, meaning in meanings.items()
                }
            )
            for row in range(rows)
        ]

    def _is_official(self, column: str) -> bool:
        return self._chosen or column_key(column) in ("split", "semevalset")

    def _meanings(self, column: str, values: set[str], rows: int) -> Mapping[str, str]:
        """The mark for each of a column's values, or nothing if it is about something else."""
        official, key = self._is_official(column), column_key(column)
        if not values or (len(values) > _FEW and not official):
            return {}
        is_flag = all(value.lower() in _TRUTH for value in values)
        if is_flag and (split := self._flagged(column)):
            marks = {value: split if _TRUTH[value.lower()] else f"not {split}" for value in values}
            return marks | ({"": f"not {split}"} if {*marks.values()} == {split} else {})
        short = [value for value in values if len(value) <= 60 and value.count(" ") < 3]
        named = {value: splits_in_name(value) for value in short}
        held = [value for value in short if named[value] - {"train"}]
        has_train = any(splits == {"train"} for splits in named.values())
        # `valid` is a status if it stands beside `invalid`, or in every row.
        lower = {value.lower() for value in values}
        is_status = "invalid" in lower or (len(lower), len(self._cells[column])) == (1, rows)
        ordinary = (*_ORDINARY_VALUES, *["valid"] * is_status)
        by_values = any(value.lower() not in ordinary for value in held)
        # `train` beside `bus` is a topic, unless the column's name or its other values say more.
        by_values |= has_train and (bool(held) or len(values) == 1)
        by_values |= bool(has_train or held) and bool(_VAGUE_COLUMN.fullmatch(key))
        in_name = splits_in_name(column)
        by_name = in_name - {"train"} or (in_name and is_flag) or _SPLIT_COLUMN.fullmatch(key)
        if not (official or by_values or by_name):
            return {}
        clear = {v: min(named[v]) for v in short if len(named[v]) == 1 and is_named_for_split(v)}
        asked = {value: value for value in values if value.endswith("?")}  # as `convert` writes
        return {value: f"{column}={value}?" for value in values} | clear | asked

    def _flagged(self, column: str) -> str | None:
        """The split of the rows in which a column such as `is_test` is true, if that is clear."""
        name = " ".join(word for word in _words(column) if not _FILLER.fullmatch(word))
        name = re.sub("^is", "", name)
        if not self._chosen:  # `is_valid` may as well mean that the row is sound
            return None if name in ("valid", "trial") else split_name(name)
        return split_name(name) or (
            "test" if _HINT.fullmatch(name) or name == "evaluation" else None
        )


def _agreed(marks: set[str]) -> str:
    """One row's mark, from those of all the columns. A false flag yields to any other mark."""
    denied = {mark.removeprefix("not ") for mark in marks if mark in _DENIALS}
    stated = marks - _DENIALS - {""}
    if questions := sorted(mark for mark in stated if mark.endswith("?")):
        return questions[0]
    if len(stated) > 1 or stated & denied:
        return " and ".join(sorted(marks - {""})) + "?"
    if stated - {"train"}:
        return min(stated)
    if "" in marks:
        return ""
    return next((split for split in ("train", "test") if split not in denied), "dev")
