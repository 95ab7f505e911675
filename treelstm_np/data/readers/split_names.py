"""Recognise the names of splits: in a cell, in a file's name, and in a column of any name."""

import re
from collections import defaultdict
from functools import lru_cache

from treelstm_np.data.readers.columns import column_key

_SPELLINGS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "trial", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "tests", "testing", "tst"), "test"),
}
_NOUN = "(?:sets?|data(?:set)?|split|pairs|file)"  # as in `testset` and `train_data`
_NAME = re.compile(rf"({'|'.join(_SPELLINGS)}){_NOUN}?(?:matched|mismatched|r?\d+)?")
_HELD_OUT = re.compile(r"(?<![a-z])(eval|evaluation|h[eo]ld[ _-]?out|unseen|blind)(set|(?![a-z]))")
# English words that happen to contain "test".
_ORDINARY = re.compile(
    r"(con|pro|at|de|in)test.*|test(im|if|am|at|os|er).*"
    r"|(la|grea|shor|fas|smar|hot|ligh|brigh|tigh|sof|stric|nea|swee|quie|cu|whi|fit|flat)test"
)
_FLAG_COLUMN = re.compile(rf"(?:is|in)?(train|training|test){_NOUN}?")
_MOST_OTHER_VALUES = 3  # a column with more values that name no split is about something else
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@lru_cache(maxsize=1024)
def split_name(text: str) -> str | None:
    """The split that the whole of `text` names, or `None`.

    >>> [split_name(text) for text in ("TRIAL", "test_r1", "Train set", "test tube")]
    ['dev', 'test', 'train', None]
    """
    match = _NAME.fullmatch(column_key(text))
    return _SPELLINGS[match[1]] if match else None


def splits_in_name(name: str) -> frozenset[str]:
    """The splits that a file's name suggests: none, one, or several if it is ambiguous.

    >>> [sorted(splits_in_name(name)) for name in ("SICKTest.txt", "latest.csv", "heldout.csv")]
    [['test'], [], ['dev', 'test']]
    """
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    words += re.findall(r"(?<=[A-Z]{2})[a-z]+", name)  # as in `SICKtrain`
    splits = {split for word in words if (split := split_name(word))}
    if "test" not in splits and any("test" in w and not _ORDINARY.fullmatch(w) for w in words):
        splits |= {"train", "test"}  # `mytest` may or may not be a test set
    if not splits and _HELD_OUT.search(name.lower()):
        splits = {"dev", "test"}
    return frozenset({"train"} if splits == {"train", "dev"} else splits)


class SplitColumnFinder:
    """Looks at the cells of unclaimed columns, to find a split column with an unusual name."""

    def __init__(self) -> None:
        self._splits: dict[str, dict[int, str]] = defaultdict(dict)  # by column, then by row
        self._others: dict[str, dict[int, str]] = defaultdict(dict)  # cells that name no split
        self._other_values: dict[str, set[str]] = defaultdict(set)

    def add(self, row: int, column: str, cell: str) -> None:
        """Note one cell."""
        values = self._other_values[column]
        if not cell or len(values) > _MOST_OTHER_VALUES:
            return
        split = split_name(cell[:40])
        if cell.lower() in _TRUTH and (flag := _FLAG_COLUMN.fullmatch(column_key(column))):
            split = "test" if _TRUTH[cell.lower()] == (flag[1] == "test") else "train"
        if split:
            self._splits[column][row] = cell if split == "dev" else split
        else:
            self._others[column][row] = cell
            values.add(cell)

    def splits(self, rows: int) -> list[str] | None:
        """Each row's split, or `None` if no column gives splits.

        A row that is blank gets `""`, and one that is unclear gets a text that names no split.
        Those are refused later, by the commands that need to know the split.
        """
        found = []
        for column in self._other_values:
            if self._gives_splits(column):
                cells = self._splits[column]
                marks = self._others[column] | {n: split_name(c) or c for n, c in cells.items()}
                found.append([marks.get(row, "") for row in range(rows)])
        return [" or ".join(sorted({*row} - {""})) for row in zip(*found, strict=True)] or None

    def _gives_splits(self, column: str) -> bool:
        names = {cell.lower() for cell in self._splits[column].values()}
        others = self._other_values[column]
        if not others:  # alone, these three are more likely to be a status or a topic
            return len(names) > 1 or not names <= {"valid", "trial", "development"}
        if len(others) > _MOST_OTHER_VALUES:
            return False
        hints = {splits_in_name(cell) for cell in others if len(cell) <= 40}
        if not names:  # such as `sick_train` and `sick_test`
            return frozenset({"test"}) in hints and len(hints) > 1 and all(hints)
        # `learn` beside `test` may be a split, and so may `heldout`; `bus` beside `train` is not.
        return "test" in names or any(hints)
