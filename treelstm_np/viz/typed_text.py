"""Find a tree's words in the string that was parsed, so that a page can show it as typed."""

import unicodedata
from collections.abc import Sequence

from treelstm_np.trees import NO_WORD

SLACK = 12  # characters that a parser may have dropped before a word, such as a colour code
_QUOTES = str.maketrans("‘’´`“”", "''''\"\"")
_TREEBANK = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}


def _fold(text: str) -> str:
    """Drop what parsers normalise: case, accents, the style of quotes, spaces and controls."""
    letters = unicodedata.normalize("NFKD", text.translate(_QUOTES)).casefold()
    return "".join(char for char in letters if unicodedata.category(char)[0] not in "CMZ")


def locate(typed: str, words: Sequence[str]) -> dict[int, tuple[int, int]]:
    """Where each word stands in `typed`.

    Args:
        typed: The original string.
        words: Its tokens, in order. A parser may have respelt some.

    Returns:
        The start and stop of each word that was found, by its position in `words`. The spans are
        in order and do not overlap.

    Example:
        >>> locate("Don’t pay $5", ["Do", "n't", "pay", "$", "5"])
        {0: (0, 2), 1: (2, 5), 2: (6, 9), 3: (10, 11), 4: (11, 12)}
    """
    pieces = [_fold(char) for char in typed]
    folded = "".join(pieces)
    origins = [n for n, piece in enumerate(pieces) for _ in piece]  # of each folded character
    spans: dict[int, tuple[int, int]] = {}
    cursor = end = 0  # how much of `folded`, and of `typed`, is used
    missed: list[int] = []  # respelt words since the last one found

    def take(j: int, first: int, last: int) -> None:
        nonlocal end
        start, stop = max(origins[first], end), origins[last - 1] + 1
        while stop < len(typed) and unicodedata.category(typed[stop])[0] == "M":
            stop += 1  # an accent stays with its letter
        if start < stop:
            spans[j], end = (start, stop), stop

    for j, word in enumerate(words):
        if word == NO_WORD or not (key := _fold(word)):
            continue
        if word in _TREEBANK and not folded.startswith(key, cursor):
            key = _TREEBANK[word]
        # A short word may only follow at once, or it would be found inside a later one.
        room = sum(len(words[k]) + 2 for k in missed[-SLACK:]) + SLACK * (len(key) > 3)
        at = folded.find(key, cursor, cursor + room + len(key))
        if at < 0:
            missed.append(j)
            continue
        if missed and at > cursor:  # what was skipped is the first respelt word, as typed
            take(missed[0], cursor, at)
        cursor, missed = at + len(key), []
        take(j, at, cursor)
    if missed and cursor < len(folded):
        take(missed[0], cursor, len(folded))
    return spans
