"""Plain text before it is parsed: its white space, its paragraphs, its words and its limits."""

import re
import unicodedata

from treelstm_np.errors import InputError

MAX_TOKENS = 20_000
MAX_CHARACTERS = 400_000

_TOKEN = re.compile(r"\w+(?:['’.]\w+)?|\S")  # near enough to any parser's, and quick to count
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f]")  # kana and Han

_ABBREVIATIONS = "mr mrs ms dr prof st jr inc corp co ltd vs e.g i.e u.s u.k u.n"
_ARTICLE = r"Article \d+(?:-\d+)*"
_CAPTION = r"\([A-Z][^()]{2,}\)"
_MARKER = r"\((?:\d{1,3}|[ivxl]{1,6}|[a-z])\)"
# "(Leases)", "Article 12" or both, alone on a line or in front of the first paragraph.
_HEADING = re.compile(
    rf"({_CAPTION})? ?(?:({_ARTICLE})(?:$| ?(?=\(1\) ?[A-Z])| (?=[A-Z]))|$)",
)
# How a line ends if the "Article 9" or the "(2)" below it is a reference in mid-sentence.
_LEADING_ON = re.compile(r"(?:,|\b(?:of|in|under|to|by|with|and|or|from|through|that|see))$", re.I)
# A heading or a paragraph's number that follows a full stop on the same line.
_RUN_IN = re.compile(rf"(?<=[a-z)]\.) (?={_ARTICLE} [A-Z(]|\(\d{{1,3}}\) ?[A-Z])")
_PROVISO = re.compile(r"(?<=[a-z)];) ?(?=provided,? (?:however|further|that)\b)")
_CITING = re.compile(r"(?:\b(?:paragraphs?|items?|through|to)|\)(?:,| and| or)|\d)$", re.I)


def tidy(text: str) -> str:
    """Single spaces, no blank lines and no invisible characters. Line breaks stay."""
    if not (text.isascii() and text.isprintable()):
        text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFC", text)
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def quoted(text: str) -> str:
    """The start of a text, for a message."""
    return repr(text if len(text) <= 100 else text[:97] + "...")


def check_text(text: str, name: str, place: str) -> None:
    """Refuse a tidied text that is empty, or too long to be worth handing to a parser."""
    if not text:
        raise InputError(f"{place}: the {name} is empty")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place}: the {name} is over the limit of {MAX_CHARACTERS:,} characters")
    if len(text) > MAX_TOKENS and len(_TOKEN.findall(text)) > MAX_TOKENS:
        raise InputError(f"{place}: the {name} is over the limit of {MAX_TOKENS:,} tokens")


def is_japanese_or_chinese(text: str) -> bool:
    """Is most of it in a script without spaces? A name quoted in English text does not count."""
    return not text.isascii() and 2 * len(_UNSPACED.findall(text)) > sum(map(str.isalpha, text))


def paragraphs(text: str) -> list[str]:
    """The stretches that no sentence crosses: headings, numbered paragraphs and provisos.

    Any other line break may fall in mid-sentence, so it counts as a space.
    """
    blocks: list[list[str]] = []
    after_heading = True
    for line in _RUN_IN.sub("\n", tidy(text)).split("\n"):
        before = "" if after_heading else blocks[-1][-1]
        heading = None if _LEADING_ON.search(before) else _HEADING.match(line)
        if heading and any(heading.groups()):
            blocks += [[part] for part in heading.groups() if part]
            after_heading = True
            if not (line := line[heading.end() :]):
                continue
        if after_heading or (re.match(_MARKER, line) and not _CITING.search(before)):
            blocks.append([])
        blocks[-1].append(line)
        after_heading = False
    return [part for block in blocks for part in _PROVISO.split(" ".join(block))]


def loosen(text: str) -> str:
    """Add the spaces that statutes leave out, as in `3(1)`, `(1)The` and `leak;provided`."""
    return re.sub(rf"(?<=[a-z)];)(?=[A-Za-z(])|(?<=[\d)])(?={_MARKER})|(?<=\))(?=[A-Z])", " ", text)


def sentences(text: str) -> list[str]:
    """Split by rule, with NLTK's Punkt and a few abbreviations, so that nothing is downloaded."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    known = PunktParameters()
    known.abbrev_types = set(_ABBREVIATIONS.split())
    splitter = PunktSentenceTokenizer(known)
    return [one for block in paragraphs(text) for one in splitter.tokenize(loosen(block))]


def tokenise(text: str) -> list[str]:
    """The words of a text, by NLTK's tokeniser."""
    from nltk.tokenize import NLTKWordTokenizer

    split = NLTKWordTokenizer().tokenize
    words = (word for one in sentences(text) for word in split(one.replace("’", "'")))
    return ['"' if word in ("``", "''") else word for word in words]
