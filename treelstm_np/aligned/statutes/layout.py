"""Find a statute's captions, articles, paragraphs and sentences, from its punctuation alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from treelstm_np.aligned.english import word_set

HEADINGS = word_set("article section §")
_UNITS = HEADINGS | word_set("paragraph item subsection clause")
_LABEL = re.compile(r"\d{1,2}|[ivx]{1,5}|[a-h]")
_BREAKS = word_set(". ; : ! ?")
# After one of these, "Article 5" or "(2)" was a reference and no heading.
_CONTINUATIONS = word_set(
    ", . ; ) and or of through to does do shall applies apply is also provides states says said"
)
_SIGNS = HEADINGS | {"(", "this"}
_PROVISO_TEXT = re.compile(r"\bthis (?:does|shall) not (?:apply|hold) (?:if|to|when|where)\b")
_PROVISO = word_set("provided however further but nevertheless that ,")
MAX_CAPTION = 30  # words


class Sentence(NamedTuple):
    """A sentence, or a part of one that ends in a semicolon or colon."""

    nodes: range
    article: str = ""
    paragraph: str = ""
    kind: str = "main"  # or `caption`, `item` or `proviso`


def sentences(words: list[str]) -> Iterator[Sentence]:
    """The sentences of any text, less the numbers of its articles and paragraphs."""
    article, paragraph, kind, j, headed = "", "", "main", 0, -1
    while j < len(words):
        if end := _heading(words, j):
            article, paragraph = "".join(words[j + 1 : end]), "1"
            headed = end
        elif end := _label(words, j):
            label = words[end - 2]
            paragraph, kind = (label, "main") if label.isdigit() else (paragraph, "item")
        elif words[j] in ("or", "and") and (_label(words, j + 1) or words[j + 1 : j + 2] == ["."]):
            end = j + 1
        elif end := _caption(words, j, after_heading=j == headed):
            yield Sentence(range(j, end), kind="caption")
        else:
            if words[j] in _PROVISO - {"that"}:
                kind = "proviso"
                j = next((k for k in range(j, len(words)) if words[k] not in _PROVISO), j)
            stop = next((k for k in range(j + 1, len(words)) if _ends(words, k)), len(words))
            if words[j] and words[j] not in _BREAKS:
                yield Sentence(range(j, stop), article, paragraph, kind)
                kind, end = "main", stop
            else:
                end = j + 1
        j = end


def is_statute(words: list[str]) -> bool:
    """Does a text have a heading, open with "(1)", or say "this does not apply if"?

    A bare "provided that" is not enough. Contracts have it too, and are not read *a contrario*.
    """
    if _SIGNS.isdisjoint(words):
        return False
    numbered = (
        s.article[-1:].isdigit() or (n == 0 and s.paragraph) for n, s in enumerate(sentences(words))
    )
    return any(numbered) or bool(_PROVISO_TEXT.search(" ".join(words)))


def _ends(words: list[str], k: int) -> bool:
    """Does a sentence end before word k? An item may lack a stop, and the text's root a word."""
    cited = words[k - 1].rstrip("s") in _UNITS or words[k - 1] in _CONTINUATIONS
    item = bool(_label(words, k)) and words[k + 1].isalpha() and not cited
    return words[k] in _BREAKS or not words[k] or item


def _heading(words: list[str], j: int) -> int:
    """Where "Article 3-2" ends, if it starts at j, and otherwise 0."""
    if words[j] not in HEADINGS or not "".join(words[j + 1 : j + 2])[:1].isdigit():
        return 0
    end = j + 4 if words[j + 2 : j + 3] == ["-"] else j + 2
    return end if _CONTINUATIONS.isdisjoint(words[end : end + 1]) else 0


def _label(words: list[str], j: int) -> int:
    """Where "(2)" or "(iv)" ends."""
    bracketed = words[j : j + 3 : 2] == ["(", ")"]
    return j + 3 if bracketed and _LABEL.fullmatch(words[j + 1]) else 0


def _caption(words: list[str], j: int, *, after_heading: bool) -> int:
    """Where "(Loan of Tools)" ends, if it stands beside a heading."""
    if words[j] != "(":
        return 0
    ends = (k for k in range(j + 2, min(j + MAX_CAPTION, len(words))) if words[k - 1] == ")")
    return next((k for k in ends if after_heading or _heading(words, k)), 0)
