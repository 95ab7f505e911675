"""The words of a clause that can be compared with another's: each with its notion and its sign."""

from collections.abc import Iterable
from typing import NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.syntax import SUBJECTS
from treelstm_np.aligned.statutes import wording

_BOUNDARIES = english.word_set(
    "and but , ; ( ) who which that whose without before after if when while because"
)
_ANY = english.word_set("a any each either neither both other")


class Term(NamedTuple):
    """A word. `sign` is -1 if it is denied, by a negator or as `unaware` denies `know`."""

    node: int
    key: str
    sign: int
    weight: float  # a verb or a notion of law says more of a clause than a party's name does


def is_party(word: str) -> bool:
    """A party of a fact pattern is named by a letter. The article `a` stays in lower case."""
    return len(word) == 1 and word.isalpha() and word not in "ai"


def terms(side: Meaning, nodes: Iterable[int], skip: Iterable[int] = ()) -> list[Term]:
    """The terms among some nodes. Negators in `skip` belong to the effect, and do not count."""
    syntax, found, scope, skipped = side.syntax, [], 1, set(skip)
    for j in nodes:
        word, lemma = syntax.words[j], syntax.lemmas[j]
        cause = word in ("due", "owing") and syntax.word(j + 1) == "to"
        if cause or (word in _BOUNDARIES and syntax.arcs[j] != "det"):
            scope = 1
        phrase = f"{word} {syntax.word(j + 1)}"
        if word in wording.NEGATORS or lemma in wording.DENYING or phrase in wording.DENYING:
            bound = syntax.word(j + 2) == "than" or syntax.word(j + 1) == "only"
            scope = scope if j in skipped or bound else -1 if word == "nor" else -scope
        elif idiom := wording.IDIOMS.get((syntax.word(j - 1), word)):
            found.append(Term(j, idiom[0], scope * idiom[1], 2))
        elif _says_something(side, j):
            key, sign = wording.notion(word if word in wording.NOTIONS else lemma)
            predicate = syntax.tags[j] in ("VERB", "ADJ", "ADV") or key in wording.NOTIONS
            weight = 0.5 if is_role(side, j) else 2 if predicate else 1
            sign *= -1 if syntax.word(j + 1) in ("no", "nothing") and j + 1 not in skipped else 1
            found.append(Term(j, key, scope * sign, weight))
    return found


def _says_something(side: Meaning, j: int) -> bool:
    word, lemma = side.syntax.words[j], side.syntax.lemmas[j]
    empty = lemma in wording.EMPTY or lemma in wording.MODALITY or is_party(word)
    idiom = (word, side.syntax.word(j + 1)) in wording.IDIOMS
    return english.is_content(word) and not (empty or idiom or english.number_in(word))


def is_role(side: Meaning, j: int) -> bool:
    """Does word j name a party by its role, as `lessee` does?"""
    lemma = side.syntax.lemmas[j]
    agent = len(lemma) > 4 and lemma.endswith(("or", "ee", "er", "ant", "ary"))
    if lemma == "party":  # "either party" may have any role
        return side.syntax.word(j - 1) not in _ANY
    named = lemma in wording.ROLES or (agent and lemma not in wording.NOT_ROLES)
    noun = side.syntax.tags[j] in ("NOUN", "PROPN") or side.syntax.arcs[j] in SUBJECTS
    return named and (noun or lemma in wording.ROLES)


def split(side: Meaning, nodes: list[int]) -> list[list[list[int]]]:
    """Cut a condition into requirements, each of which is a list of alternatives."""
    requirements: list[list[list[int]]] = [[[]]]
    words = side.syntax.words
    listed = bool(nodes) and words[nodes[0]] == ")"  # each item of a list is one alternative
    denied = False  # "without fraud or duress" denies both
    for j in nodes:
        bound = words[j] == "or" and side.syntax.word(j + 1) in ("more", "less")
        if requirements[-1][-1] and words[j] == (")" if listed else "or") and not (bound or denied):
            requirements[-1].append([])
        elif words[j] in ("and", "but", "without", "before", "after") and not listed:
            requirements.append([[]])
        part = requirements[-1][-1]
        denies = words[j] in wording.NEGATORS or words[j] == "without"
        denied = not listed and (denies or (denied and bool(part)))
        part.append(j)
    return requirements
