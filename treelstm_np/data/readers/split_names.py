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
        self._others: dict[str, int] = defaultdict(int)  # how many cells name no split
        self._example: dict[str, str] = {}  # the first of those

    def add(self, row: int, column: str, cell: str) -> None:
        """Note one cell."""
        if not cell:
            return
        split = split_name(cell) if len(cell) < 30 and cell[0] in "tTdDvV" else None
        if cell.lower() in _TRUTH and (flag := _FLAG_COLUMN.fullmatch(column_key(column))):
            split = "test" if _TRUTH[cell.lower()] == (flag[1] == "test") else "train"
        if split:
            self._splits[column][row] = cell if split == "dev" else split
        else:
            self._others[column] += 1
            self._example.setdefault(column, cell[:40])

    def splits(self, rows: int) -> list[str] | None:
        """Each row's split, or `None` if no column gives splits.

        A row that is blank gets `""`, and one that is unclear gets a text that names no split.
        Those are refused later, by the commands that need to know the split.
        """
        found = {}
        for column, cells in self._splits.items():
            values = {cell.lower() for cell in cells.values()}
            if len(values) == 1 and values <= {"valid", "trial", "development"}:
                continue  # alone, these are more likely to be a status or a topic
            others = self._others[column]
            if not others or (others <= len(cells) and values & {"train", "test"}):
                other = self._example.get(column, "")
                found[column] = [
                    split_name(cells[row]) or "" if row in cells else other for row in range(rows)
                ]
        if not found:
            return None
        return [" or ".join(sorted(set(row) - {""})) for row in zip(*found.values(), strict=True)]
