"""Random meanings, and small changes to them. `meaning.label` labels the result."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import TypeVar

from treelstm_np.data.synthetic import lexicon
from treelstm_np.data.synthetic.lexicon import GROUP, PLACES, VERBS, lineage, nouns_under
from treelstm_np.data.synthetic.meaning import Meaning, Phrase

T = TypeVar("T")
Edit = Callable[[Meaning, Random], list[Meaning]]  # returns every result to choose from


def pick(options: Sequence[T], rng: Random) -> T:
    """`rng.choice`, but through `random()`, the one method that Python promises not to change."""
    return options[int(rng.random() * len(options))]


def random_meaning(rng: Random) -> Meaning:
    """An asserted event, with each kind of modifier now and then."""
    verb = pick(list(VERBS.values()), rng)
    roles = [verb.agents]
    if verb.needs_object or (verb.patients and rng.random() < 0.8):
        roles.append(verb.patients)
    phrases = []
    for kinds in roles:
        phrase = Phrase(pick(nouns_under(kinds), rng))
        while rng.random() < 0.2 and (words := _free_adjectives(phrase)):
            phrase = phrase._replace(adjectives=phrase.adjectives | {pick(words, rng)})
        phrases.append(phrase)
    place = pick(list(PLACES), rng) if rng.random() < 0.25 else None
    return Meaning(verb.base, tuple(phrases), place)


def is_sensible(meaning: Meaning) -> bool:
    """Do the nouns fit the verb's roles, with no noun used for two individuals?"""
    verb = VERBS[meaning.verb]
    nouns = [phrase.noun for phrase in meaning.phrases]
    return len(set(nouns)) == len(nouns) > verb.needs_object and all(
        noun in nouns_under(kinds)
        for noun, kinds in zip(nouns, (verb.agents, verb.patients), strict=False)
    )


@cache
def _free_adjectives(phrase: Phrase) -> tuple[str, ...]:
    return tuple(
        word
        for group, kinds in lexicon.ADJECTIVE_GROUPS.items()
        if phrase.noun in nouns_under(kinds) and phrase.adjectives.isdisjoint(group)
        for word in group
    )


def _with(meaning: Meaning, role: int, phrase: Phrase) -> Meaning:
    phrases = (*meaning.phrases[:role], phrase, *meaning.phrases[role + 1 :])
    return meaning._replace(phrases=phrases)


def negate(meaning: Meaning, rng: Random) -> list[Meaning]:
    """Deny an asserted event, or assert a denied one."""
    phrases = (p._replace(named=meaning.denied or rng.random() < 0.5) for p in meaning.phrases)
    return [meaning._replace(phrases=tuple(phrases), denied=not meaning.denied)]


def swap_roles(meaning: Meaning, rng: Random) -> list[Meaning]:
    """Exchange the agent and the patient."""
    return [meaning._replace(phrases=meaning.phrases[::-1])] if len(meaning.phrases) == 2 else []


def drop_modifier(meaning: Meaning, rng: Random) -> list[Meaning]:
    """Remove the place, an optional object or one adjective."""
    made = [meaning._replace(place=None)] if meaning.place else []
    if len(meaning.phrases) == 2 and not VERBS[meaning.verb].needs_object:
        made.append(meaning._replace(phrases=meaning.phrases[:1]))
    for role, phrase in enumerate(meaning.phrases):
        for word in sorted(phrase.adjectives):
            made.append(
                _with(meaning, role, phrase._replace(adjectives=phrase.adjectives - {word}))
            )
    return made


def add_modifier(meaning: Meaning, rng: Random) -> list[Meaning]:
    """Add a place, an object or one adjective."""
    made = [] if meaning.place else [meaning._replace(place=pick(list(PLACES), rng))]
    if len(meaning.phrases) == 1 and (kinds := VERBS[meaning.verb].patients):
        patient = Phrase(pick(nouns_under(kinds), rng), named=not meaning.denied)
        made.append(_with(meaning, 1, patient))
    for role, phrase in enumerate(meaning.phrases):
        if words := _free_adjectives(phrase):
            adjectives = phrase.adjectives | {pick(words, rng)}
            made.append(_with(meaning, role, phrase._replace(adjectives=adjectives)))
    return made


def opposite_adjective(meaning: Meaning, rng: Random) -> list[Meaning]:
    """Replace an adjective by one that excludes it."""
    return [
        _with(meaning, role, phrase._replace(adjectives=phrase.adjectives - {word} | {other}))
        for role, phrase in enumerate(meaning.phrases)
        for word in sorted(phrase.adjectives)
        for other in GROUP[word]
        if other != word
    ]


def _replacing(related: Callable[[str, str], bool]) -> Edit:
    """The edit that replaces a noun or the verb by a word for which `related(old, new)` holds."""

    @cache
    def options(old: str) -> list[str]:
        words = VERBS if old in VERBS else lexicon.NOUNS
        return [new for new in words if new != old and related(old, new)]

    def edit(meaning: Meaning, rng: Random) -> list[Meaning]:
        made = []
        if verbs := options(meaning.verb):
            made.append(meaning._replace(verb=pick(verbs, rng)))
        for role, phrase in enumerate(meaning.phrases):
            # Relative adjectives depend on the noun (a big rabbit is not a big animal).
            if phrase.adjectives.isdisjoint(lexicon.RELATIVE) and (nouns := options(phrase.noun)):
                made.append(_with(meaning, role, phrase._replace(noun=pick(nouns, rng))))
        return made

    return edit


def _unrelated(old: str, new: str) -> bool:
    return new not in lineage(old) and old not in lineage(new)


EDITS: dict[str, Edit] = {
    "negation": negate,
    "swapped roles": swap_roles,
    "dropped modifier": drop_modifier,
    "added modifier": add_modifier,
    "opposite adjective": opposite_adjective,
    "more general word": _replacing(lambda old, new: new in lineage(old)),
    "more specific word": _replacing(lambda old, new: old in lineage(new)),
    "other word": _replacing(_unrelated),
}
