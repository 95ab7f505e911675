"""What a dictionary says about a word: its lemma, and its relatives in WordNet."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from treelstm_np.data.wordnet import Sense, load_wordnet

SENSES = 3  # kept for each part of speech, because rare senses link unrelated words
PARTS_OF_SPEECH = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
NOTHING: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Entry:
    """`forms`, `opposites` and `family` hold words. The other sets hold WordNet's senses."""

    forms: frozenset[str]  # the word, and the lemmas that it may be a form of
    senses: frozenset[str] = NOTHING  # the commonest
    all_senses: frozenset[str] = NOTHING
    parents: frozenset[str] = NOTHING  # one step more general
    near: frozenset[str] = NOTHING  # one or two steps more general
    ancestors: frozenset[str] = NOTHING  # more general, by any number of steps
    opposites: frozenset[str] = NOTHING
    family: frozenset[str] = NOTHING  # as invent, inventor, invention; or France, French
    lineage: tuple[str, ...] = ()  # the commonest sense and its ancestors
    topic: str = ""  # that sense's broad class, such as noun.animal
    implied: frozenset[str] = NOTHING  # by entailment, cause or place: snore, sleep; Paris, France


class Relatives(NamedTuple):
    """Single words, in lower case, that WordNet links to a word's commonest sense."""

    synonyms: tuple[str, ...] = ()
    hypernyms: tuple[str, ...] = ()  # more general, by any number of steps; the nearest first
    hyponyms: tuple[str, ...] = ()  # one step more specific
    antonyms: tuple[str, ...] = ()
    sisters: tuple[str, ...] = ()  # other hyponyms of its direct hypernyms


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
            found = index.senses(base, pos)
            common += found[:SENSES]
            rare += found[SENSES:] if pos == "n" else []
    if not common:  # if there is a tag, the tagger may have erred
        tagged = tag in PARTS_OF_SPEECH
        return look_up(word, lemma, "", wordnet=True) if tagged else Entry(frozenset(forms))
    senses = [index.sense(n) for n in common]
    own = [name for sense in senses for name in sense.lemmas if name.word in forms]
    parents = {parent for sense in senses for parent in sense.parents}
    return Entry(
        forms=frozenset(forms),
        senses=_names(common),
        all_senses=_names(common + rare),
        parents=_names(parents),
        near=_names(parents.union(*(index.sense(parent).parents for parent in parents))),
        ancestors=NOTHING.union(*map(_ancestor_names, common)),
        opposites=NOTHING.union(*(name.antonyms for name in own), _indirect_antonyms(senses[0])),
        family=NOTHING.union(*(name.family for name in own)),
        lineage=(senses[0].name, *sorted(_ancestor_names(common[0]))),
        topic=senses[0].topic,
        implied=NOTHING.union(*map(_implied_names, common)),
    )


@functools.lru_cache(maxsize=2**14)
def relatives(lemma: str, tag: str) -> Relatives:
    """The words linked to the commonest sense of a lemma in lower case, in a fixed order.

    Apart from antonyms, a word is listed only if the linked sense is its own commonest too.
    `tag` is NOUN, PROPN, VERB, ADJ or ADV; with any other, the lemma has no relatives.
    """
    index, pos = load_wordnet(), PARTS_OF_SPEECH.get(tag)
    if pos is None or not (found := index.senses(lemma, pos)):
        return Relatives()
    sense, forms = index.sense(found[0]), index.base_forms(lemma, pos)

    def single(words: Iterable[str]) -> tuple[str, ...]:
        return tuple(w for w in dict.fromkeys(words) if w.isalpha() and w not in forms)

    def words_of(numbers: Iterable[int]) -> tuple[str, ...]:
        named = ((name.word, n) for n in numbers for name in index.sense(n).lemmas)
        return single(word for word, n in named if index.senses(word, pos)[0] == n)

    direct = [word for name in sense.lemmas if name.word in forms for word in name.antonyms]
    siblings = (n for parent in sense.parents for n in index.sense(parent).children)
    return Relatives(
        synonyms=words_of(found[:1]),
        hypernyms=words_of(_ancestors(found[0])),
        hyponyms=words_of(sense.children),
        antonyms=single(direct + _indirect_antonyms(sense)),
        sisters=words_of(n for n in siblings if n != found[0]),
    )


@functools.lru_cache(maxsize=2**16)
def wide_senses(lemma: str, tag: str) -> tuple[frozenset[str], frozenset[str]]:
    """All the senses of a lemma in lower case, rare ones too, and all their ancestors."""
    found = [
        n for pos in PARTS_OF_SPEECH.get(tag, "nvar") for n in load_wordnet().senses(lemma, pos)
    ]
    return _names(found), NOTHING.union(*map(_ancestor_names, found))


@functools.lru_cache(maxsize=2**16)
def definition_words(lemma: str, tag: str) -> frozenset[str]:
    """The words, in lower case, that define the two commonest senses of a lemma in lower case."""
    index = load_wordnet()
    found = [n for pos in PARTS_OF_SPEECH.get(tag, "nvar") for n in index.senses(lemma, pos)[:2]]
    text = " ".join(index.sense(n).definition for n in found)
    return frozenset(re.findall(r"[a-z]+", text.lower()))


def merged(entries: Sequence[Entry]) -> Entry:
    """One entry for several words, which has every link that any of them has."""
    sets = [field.name for field in fields(Entry) if field.type == frozenset[str]]
    unions: dict[str, Any] = {s: NOTHING.union(*(getattr(e, s) for e in entries)) for s in sets}
    return Entry(**unions)


def _names(numbers: Iterable[int]) -> frozenset[str]:
    sense = load_wordnet().sense
    return frozenset(sense(n).name for n in numbers)


def _indirect_antonyms(sense: Sense) -> list[str]:
    """A satellite adjective, such as `huge`, takes the antonyms of its head, `large`."""
    heads = map(load_wordnet().sense, sense.parents if sense.is_satellite else ())
    return [word for head in heads for name in head.lemmas for word in name.antonyms]


def _ancestors(number: int) -> list[int]:
    """The senses above this one, in breadth-first order."""
    return _closure(number, lambda sense: sense.parents)


def _closure(number: int, links: Callable[[Sense], list[int]]) -> list[int]:
    sense = load_wordnet().sense
    found = list(links(sense(number)))
    for reached in found:  # the list grows as it is read
        found += [n for n in links(sense(reached)) if n not in found]  # the verbs have a cycle
    return found


@functools.lru_cache(maxsize=2**16)
def _ancestor_names(number: int) -> frozenset[str]:
    return _names(_ancestors(number))


@functools.lru_cache(maxsize=2**16)
def _implied_names(number: int) -> frozenset[str]:
    """What a verb or its ancestors entail or cause, or the places that contain a place."""
    sense = load_wordnet().sense
    if sense(number).topic.startswith("verb"):
        return _names(n for above in (number, *_ancestors(number)) for n in sense(above).implies)
    return _names(_closure(number, lambda whole: whole.implies))
