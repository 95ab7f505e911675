"""The English that alignment needs: closed word classes, and the spelling of numbers."""

import functools
import re


def word_set(text: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(text.split())


NEGATIONS = word_set(
    "no not n't n’t nt never nobody nothing none neither nor nowhere without cannot"
)
# Words that keep a clause from being asserted.
HEDGES = word_set(
    """if unless whether may might could would should perhaps possibly allegedly reportedly
    except provided"""
)
FUNCTION_WORDS = (
    NEGATIONS
    | HEDGES
    | word_set(
        """a an the this that these those some any each every all both either such another other
    i me my we us our you your he him his she her it its they them their there here
    who whom whose which what when where why how itself himself herself themselves
    am is are was were be been being has have had having do does did will shall can must 's 're
    and or but so because although though while as than then also very too just however
    of in on at by for with to from into onto upon about over under above below up down out off
    through across along around near behind beside between among against toward towards
    before after during since until within inside outside per via"""
    )
)
ALSO_NOUNS = word_set("can will might must being inside outside while")
# WordNet has no prepositions.
_OPPOSED = """in/out inside/outside in/outside on/off up/down above/below over/under on/under
    before/after into/out to/from toward/from towards/from for/against"""
_PAIRS = [pair.split("/")[::step] for pair in _OPPOSED.split() for step in (1, -1)]
OPPOSITES = {word: [b for a, b in _PAIRS if a == word] for word, _ in _PAIRS}
# Words that count as forms of another, though no lemmatiser says so.
LEMMAS = {"an": "a", "people": "person", "something": "entity", "n't": "not", "n’t": "not"}
LEMMAS |= {"nt": "not"}
BE = word_set("be am is are was were been being 's 're 'm ’s ’re ’m")
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9} | {
    "trillion": 10**12
}
NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_VALUES = {word: str(n) for n, word in enumerate(NUMBER_WORDS)} | {
    word: str(30 + 10 * n)
    for n, word in enumerate(["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"])
}
_VALUES |= {word: str(n) for word, n in SCALES.items()}
_NUMERAL = re.compile(r"(-?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?)(?:st|nd|rd|th)?")


@functools.lru_cache(maxsize=2**16)
def is_content(word: str) -> bool:
    """Is this word, in lower case, neither a function word nor punctuation?"""
    return word not in FUNCTION_WORDS and any(map(str.isalnum, word))


@functools.lru_cache(maxsize=2**16)
def number_in(word: str) -> str:
    """One spelling for each number: `two`, `2` and `2nd` give "2". Other words give "".

    Any other word that starts with a digit, such as `8:15` or `5a`, stays as it is.
    """
    if not word.lstrip("-.")[:1].isdigit():
        return _VALUES.get(word, "")
    numeral = _NUMERAL.fullmatch(word)
    return numeral[1].replace(",", "") if numeral else word
