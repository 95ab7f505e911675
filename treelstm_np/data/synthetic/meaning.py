"""What a sentence of the grammar means, and the label of two meanings.

A sentence says that an event happens in a scene, or that no such event does. A label depends on
the two meanings alone, never on how one was made from the other.
"""

from typing import NamedTuple

from treelstm_np.data.synthetic.lexicon import GROUP, lineage
from treelstm_np.pairs import CONTRADICTION, ENTAILMENT, NEUTRAL


class Phrase(NamedTuple):
    """One individual if `named` ("the wet dog"), otherwise any that fits ("no wet dog")."""

    noun: str
    adjectives: frozenset[str] = frozenset()
    named: bool = True

    def implies(self, other: "Phrase") -> bool:
        """Does whatever fits this description fit the other too?"""
        return other.noun in lineage(self.noun) and other.adjectives <= self.adjectives


class Meaning(NamedTuple):
    """An event, asserted or denied. Only a denial has phrases that are not named."""

    verb: str
    phrases: tuple[Phrase, ...]  # the agent, and the patient if there is one
    place: str | None = None
    denied: bool = False


def label(text: Meaning, hypothesis: Meaning) -> str | None:
    """The pair's label, or `None` if the hypothesis's coreference is ambiguous."""
    links = _links(text, hypothesis)
    if links is None:
        return None
    # Merge what the two sentences say about each coreferent individual.
    t_phrases, h_phrases = list(text.phrases), list(hypothesis.phrases)
    nothing_new = all(h in links for h, phrase in enumerate(h_phrases) if phrase.named)
    for h, t in links.items():
        nothing_new &= t_phrases[t].implies(h_phrases[h])
        adjectives = t_phrases[t].adjectives | h_phrases[h].adjectives
        if len({GROUP[word] for word in adjectives}) < len(adjectives):
            return CONTRADICTION  # both big and small
        t_phrases[t] = h_phrases[h] = Phrase(t_phrases[t].noun, adjectives)
    text = text._replace(phrases=tuple(t_phrases))
    hypothesis = hypothesis._replace(phrases=tuple(h_phrases))

    # An assertion is upward monotone, and a denial is downward monotone.
    narrow, wide = (hypothesis, text) if text.denied else (text, hypothesis)
    if not _is_case_of(narrow, wide, links):
        return NEUTRAL
    if text.denied != hypothesis.denied:
        return CONTRADICTION
    return ENTAILMENT if nothing_new else NEUTRAL


def _is_case_of(narrow: Meaning, wide: Meaning, links: dict[int, int]) -> bool:
    """Is every event that fits `narrow` one that fits `wide`?"""
    return (
        wide.verb in lineage(narrow.verb)
        and wide.place in (None, narrow.place)
        and len(wide.phrases) <= len(narrow.phrases)
        and all(
            links.get(role) == role if phrase.named else narrow.phrases[role].implies(phrase)
            for role, phrase in enumerate(wide.phrases)
        )
    )


def _links(text: Meaning, hypothesis: Meaning) -> dict[int, int] | None:
    """Which of the text's individuals each phrase of the hypothesis refers back to, by role.

    A phrase refers back with the same noun, or else with a more general one.
    """
    repeated = {phrase.noun for phrase in hypothesis.phrases}
    links = {}
    for h, phrase in enumerate(hypothesis.phrases):
        nouns = [earlier.noun for earlier in text.phrases]
        found = [t for t, noun in enumerate(nouns) if noun == phrase.noun] or [
            t
            for t, noun in enumerate(nouns)
            if phrase.noun in lineage(noun) and noun not in repeated
        ]
        if len(found) > 1:
            return None
        if found and phrase.named and text.phrases[found[0]].named:
            links[h] = found[0]
    return links if len(set(links.values())) == len(links) else None
