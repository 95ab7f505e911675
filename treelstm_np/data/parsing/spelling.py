"""Respell typed text the way that a parser's training data spells it.

A parser trained on newswire misreads curly apostrophes, `didnt`, all capitals and a sentence with
no final stop. It also takes the party `A` for an article, `B.` for an initial, and `WHO` for a
pronoun.
"""

import re

_AUXILIARIES = (
    "is are was were has have had do does did shall will may must can cannot could would should"
)
_DETERMINERS = "the a an this that these those his her its their my your our all any no some every"
_LINKS = "and or nor to of in on at by for with from as if who whose not never then also"
_PRONOUNS = "i you he she it we they him them there"
_FUNCTION_WORDS = frozenset(f"{_AUXILIARIES} {_DETERMINERS} {_LINKS} {_PRONOUNS}".split())
_SENTENCE_OPENERS = _FUNCTION_WORDS | {"when", "however", "after", "before", "later", "but"}
_IRREGULAR_PASTS = frozenset(
    """sold bought lent paid gave took made built left lost stole sent got became knew told won
    held kept found met wrote drove broke hit set let put went came""".split()  # noqa: SIM905
)
_NOUNS_IN_S = frozenset({"series", "species", "means", "sales", "sports", "news", "gas", "lens"})

_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("’‘‚‛´`′ʼ＇‹›", "'")
    | dict.fromkeys("“”„‟«»″＂", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | {"—": " - ", "―": " - ", "…": "...", "⁄": "/", "≤": "<=", "≥": ">="}
    | {"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4"}
)
_UNFINISHED = re.compile(r"""(?:[^\W_]|%)['")]?$""")
_HEADING = re.compile(r"Article [\d-]+|\([^()]*\)")
_NO_APOSTROPHE = re.compile(
    r"\b(is|are|was|were|has|have|had|do|does|did|ca|wo|could|would|should|must|need)nt\b", re.I
)
_SPLIT_PRONOUN = re.compile(r"\b([Ee]very|[Aa]ny) (body)\b(?! of)")
_CAPITALS = re.compile(r"\b[A-Z][A-Z']*\b(?:[^A-Za-z]+[A-Z][A-Z']*\b)*")
_LETTER = re.compile(r"(?<![\w.&/+-])(?<!\w')[A-FX-Z](?![\w&/+#-]|\.\w)")
_NAME_LIKE_A_WORD = re.compile(r"\b(?:WHO|May|Will)\b")
_WORD = re.compile(r"[\w']+|[^\w\s]")
# The parser sees these names, and the tree gets the original words back.
_STAND_INS = {
    "A": "Alice",
    "B": "Bob",
    "C": "Carol",
    "D": "David",
    "E": "Emma",
    "F": "Fred",
    "X": "Xavier",
    "Y": "Yvonne",
    "Z": "Zoe",
    "WHO": "UNESCO",
    "May": "Mary",
    "Will": "William",
}


def respell(text: str) -> str:
    """Use plain quotes and dashes, mend `didnt` and "every body", and undo typing in capitals."""
    text = text.translate(_PLAIN_SIGNS).replace("''", '"').replace("--", " - ")
    text = re.sub(" +", " ", text).strip()
    text = _NO_APOSTROPHE.sub(lambda word: f"{word[0][:-1]}'{word[0][-1]}", text)
    text = _SPLIT_PRONOUN.sub(r"\1\2", text)
    return _CAPITALS.sub(_lower_run, text)


def with_final_stop(text: str) -> str:
    """End a paragraph with a full stop, unless it has punctuation there or is a heading."""
    return f"{text}." if _UNFINISHED.search(text[-2:]) and not _HEADING.fullmatch(text) else text


def _lower_run(run: re.Match[str]) -> str:
    """A run of words in capitals is a list of acronyms, unless it has a function word."""
    words = [word.lower() for word in re.findall(r"[A-Z][A-Za-z']+", run[0])]
    plain = [word in _FUNCTION_WORDS or word.endswith("n't") for word in words]
    whole = len(words) > 1 and len(run[0]) > len(run.string) - 5
    if not whole and (not any(plain) or run[0] in ("WHO", "IT")):
        return run[0]

    def lower(word: re.Match[str]) -> str:
        before, after = _around(run.string, run.start() + word.start(), run.start() + word.end())
        first = _opens_sentence(before)
        if word[0] == "A" and not first and after[0].isalpha():
            return "A" if after[0].lower() in _FUNCTION_WORDS else "a"
        name = word[0] in ("US", "WHO") and (before.lower() == "the" or (first and word[0] == "US"))
        if len(word[0]) == 1 or name:
            return word[0]
        return word[0].capitalize() if first else word[0].lower()

    return re.sub(r"[A-Z][A-Z']*", lower, run[0])


def disguise_names(text: str) -> tuple[str, dict[str, str]]:
    """Replace parties such as `A`, and names such as `WHO`, by names that a parser knows.

    Returns:
        The new text, and the original word for each stand-in.
    """
    letters = {match: _is_party(match) for match in _LETTER.finditer(text)}
    # One clear party settles the doubtful letters, and so does a doubtful "A" beside another.
    doubtful = {match[0] for match, party in letters.items() if party is None}
    certain = any(letters.values()) or ("A" in doubtful and len(doubtful) > 1)
    names = [match for match, party in letters.items() if party or (party is None and certain)]
    names += filter(_is_name, _NAME_LIKE_A_WORD.finditer(text))
    stand_ins = {word: _STAND_INS[word] for word in {match[0] for match in names}}
    for word in stand_ins:
        while stand_ins[word] in text:
            stand_ins[word] += "a"
    pieces, end = [], 0
    for match in sorted(names, key=re.Match.start):
        pieces += [text[end : match.start()], stand_ins[match[0]]]
        end = match.end()
    return "".join([*pieces, text[end:]]), {new: old for old, new in stand_ins.items()}


def _is_party(letter: re.Match[str]) -> bool | None:
    """Is this capital letter a name? `None` means that it could be."""
    before, (first, second) = _around(letter.string, letter.start(), letter.end())
    if before == "(" and first == ")":  # the label of an item
        return False
    if first == "." and second[:1].isupper() and len(second) > 1:
        if _opens_sentence(before):
            return False
        initial = second.lower() not in _SENTENCE_OPENERS
        return not initial or (False if before[:1].isupper() else None)
    if letter[0] != "A" or not first[:1].isalpha() or first in _FUNCTION_WORDS:
        return letter[0] != "A" or not re.match(r"[\d\"$£€]", first)  # but "A 5% rise"
    if first[:1].isupper():
        return False
    if not _opens_sentence(before):
        return True
    # "A sells land" and "A sold the land" against "A sale" and "A used car".
    if re.search(r"[^sui']s$", first) and first not in _NOUNS_IN_S:
        return True
    if first.endswith("ed") or first in _IRREGULAR_PASTS:
        return second in _DETERMINERS.split() or second in _STAND_INS or None
    return False


def _is_name(word: re.Match[str]) -> bool:
    """`WHO` always is a name. `May` and `Will` are when they open a statement."""
    if word[0] not in ("May", "Will"):
        return word[0] == "WHO"
    before, (first, _) = _around(word.string, word.start(), word.end())
    subject_follows = first.lower() in f"{_DETERMINERS} {_PRONOUNS}".split()
    return _opens_sentence(before) and first[:1].islower() and not subject_follows


def _around(text: str, start: int, end: int) -> tuple[str, tuple[str, str]]:
    """The token before a stretch of the text, and the two tokens after it."""
    before = ["", *_WORD.findall(text, max(start - 40, 0), start)][-1]
    first, second = [*_WORD.findall(text, end, end + 60), "", ""][:2]
    return before, (first, second)


def _opens_sentence(before: str) -> bool:
    return before == "" or before in ".!?:;\"'()-" or before.isdigit()
