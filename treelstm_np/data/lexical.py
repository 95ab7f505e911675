"""A word's lemmas, senses and related words, from WordNet."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from treelstm_np.data.wordnet import Table, load_wordnet

SENSES = 3  # kept for each part of speech, because rare senses link unrelated words
PARTS_OF_SPEECH = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
NOTHING: frozenset[str] = frozenset()
# What follows one of these in a definition need not hold of the word.
_CAVEAT = re.compile(r"[;(]|\b(?:not?|never|without|lack\w*|fail\w*|than|if)\b")


@dataclass(frozen=True, slots=True)
class Entry:
    """`forms`, `opposites` and `family` hold words. The other sets hold WordNet's senses."""

    forms: frozenset[str]  # the word, and the lemmas that it may be a form of
    senses: frozenset[str] = NOTHING  # the commonest
    all_senses: frozenset[str] = NOTHING
    parents: frozenset[str] = NOTHING  # hypernyms
    near: frozenset[str] = NOTHING  # hypernyms, and their hypernyms
    ancestors: frozenset[str] = NOTHING  # hypernyms, by any number of steps
    opposites: frozenset[str] = NOTHING  # antonyms
    family: frozenset[str] = NOTHING  # derived forms: invent, inventor; France, French
    lineage: tuple[str, ...] = ()  # the commonest sense and its ancestors
    topic: str = ""  # that sense's lexicographer file, such as noun.animal
    implied: frozenset[str] = NOTHING  # by entailment, cause or place: snore, sleep; Paris, France
    effects: frozenset[str] = NOTHING  # what a verb causes its object to do: murder, die


@functools.lru_cache(maxsize=2**17)
def look_up(word: str, lemma: str, tag: str, *, wordnet: bool) -> Entry:
    """The entry of a word in lower case. `lemma` and `tag` are "" where the parser gave none."""
    forms = {word, lemma} - {""}
    if not wordnet:
        return Entry(frozenset(forms))
    index = load_wordnet()
    wanted = [(lemma or word, pos) for pos in PARTS_OF_SPEECH.get(tag, "nvar")]
    if tag == "VERB" and word.endswith(("ed", "en", "ing")):  # `closed` is an adjective too
        wanted.append((word, "a"))
    common: list[int] = []
    rare: list[int] = []
    for form, pos in wanted:
        for base in index.base_forms(form, pos)[:1]:
            forms.add(base)
            found = _senses(base, pos)
            common += found[:SENSES]
            rare += found[SENSES:] if pos == "n" else []
    if not common:  # if there is a tag, the tagger may have erred
        tagged = tag in PARTS_OF_SPEECH
        return look_up(word, lemma, "", wordnet=True) if tagged else Entry(frozenset(forms))
    first = common[0]
    parents = _rows(index.parents, common)
    return Entry(
        forms=frozenset(forms),
        senses=_names(common),
        all_senses=_names(common + rare),
        parents=_names(parents),
        near=_names(parents + _rows(index.parents, parents)),
        ancestors=_names(_rows(index.ancestors, common)),
        opposites=frozenset(_linked(index.antonyms, common, forms) + _indirect_antonyms(first)),
        family=frozenset(_linked(index.family, common, forms)),
        lineage=(index.names[first], *sorted(_names(index.ancestors[first]))),
        topic=index.topic(first),
        implied=_names(_rows(index.implied, common)),
        effects=_names(_rows(index.effects, common)),
    )


@functools.lru_cache(maxsize=2**15)
def relatives(lemma: str, tag: str, relation: str, *, usual: bool = True) -> tuple[str, ...]:
    """Single words that are linked to the commonest sense of a lemma, in a fixed order.

    Args:
        lemma: In lower case.
        tag: NOUN, PROPN, VERB, ADJ or ADV. With any other, the lemma has no relatives.
        relation: `synonyms`, `antonyms`, `hypernyms` (by any number of steps, the nearest first)
            or `sisters` (other hyponyms of its direct hypernyms).
        usual: List the words whose own commonest sense is the linked one, or else those that
            have it as a rare sense. Antonyms are listed either way.
    """
    index, pos = load_wordnet(), PARTS_OF_SPEECH.get(tag)
    if pos is None or not (forms := index.base_forms(lemma, pos)):
        return ()
    sense = index.own_senses(forms[0], pos)[0]
    if relation == "antonyms":
        words = _linked(index.antonyms, [sense], forms) + _indirect_antonyms(sense)
    else:
        linked = {
            "synonyms": [sense],
            "hypernyms": index.ancestors[sense],
            "sisters": (n for n in _rows(index.children, index.parents[sense]) if n != sense),
        }[relation]
        named = ((index.words[w], n) for n in linked for w in index.lemmas[n])
        ranks = ((w, list(index.own_senses(w, pos)).index(n)) for w, n in named if w.isalpha())
        words = [w for w, rank in ranks if (rank == 0 if usual else rank >= SENSES)]
    return tuple(word for word in dict.fromkeys(words) if word.isalpha() and word not in forms)


@functools.lru_cache(maxsize=2**16)
def wide_senses(lemma: str, tag: str) -> tuple[frozenset[str], frozenset[str]]:
    """All the senses of a lemma in lower case, rare ones too, and all their ancestors."""
    found = [n for pos in PARTS_OF_SPEECH.get(tag, "nvar") for n in _senses(lemma, pos)]
    return _names(found), _names(_rows(load_wordnet().ancestors, found))


@functools.lru_cache(maxsize=2**16)
def definition_words(lemma: str, tag: str) -> frozenset[str]:
    """The words that define the two commonest senses of a lemma. All are in lower case."""
    found = [n for pos in PARTS_OF_SPEECH.get(tag, "nvar") for n in _senses(lemma, pos)[:2]]
    glosses = (re.sub(r"^\(.*?\)", "", load_wordnet().definition(n).lower()) for n in found)
    text = " ".join(_CAVEAT.split(gloss)[0] for gloss in glosses)
    if tag == "NOUN":  # a parent is "a father or mother", and need be neither one
        text = re.sub(r"\w+ or (?:an? )?\w+", "", text)
    return frozenset(re.findall(r"[a-z]+", text))


@functools.lru_cache(maxsize=2**16)
def _senses(word: str, pos: str) -> list[int]:
    return load_wordnet().senses(word, pos)


def _rows(table: Table, senses: Iterable[int]) -> list[int]:
    return [n for sense in senses for n in table[sense]]


def _names(senses: Sequence[int]) -> frozenset[str]:
    return frozenset(map(load_wordnet().names.__getitem__, senses)) if senses else NOTHING


def _linked(table: Table, senses: Iterable[int], forms: Collection[str]) -> list[str]:
    """The words that `forms` are linked to in these senses, in a table of pairs of words."""
    words, ends = load_wordnet().words, _rows(table, senses)
    return [words[b] for a, b in zip(ends[::2], ends[1::2], strict=True) if words[a] in forms]


def _indirect_antonyms(sense: int) -> list[str]:
    """A satellite adjective, such as `huge`, takes the antonyms of its head, `large`."""
    index = load_wordnet()
    if index.names[sense].rsplit(".", 2)[1] != "s":
        return []
    return [index.words[w] for w in _rows(index.antonyms, index.parents[sense])[1::2]]
