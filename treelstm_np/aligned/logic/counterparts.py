"""Pair the terms of the hypothesis with those of the text, one to one.

Indices: t is a node of the text and h a node of the hypothesis. A relation says how the
hypothesis's term stands to the text's: `equal`, `wider`, `narrower`, `opposite`, `converse` or
`unrelated`.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.quantities import compare
from treelstm_np.aligned.logic.relations import lexical_relations, phrase_relation
from treelstm_np.arrays import Array

_PREFERENCE = {"equal": 2.0, "wider": 1.0, "converse": 0.8, "opposite": 0.6, "narrower": 0.6}


@dataclass(slots=True)
class Counterparts:
    """The terms that stand for each other.

    Attributes:
        candidates: For each h, every t that is related to it, and how.
        image: For each h that has a counterpart, its t.
        relation: How each of those stands to its t.
        absorbed: Nodes of the text, and of the hypothesis, that belong to a matched phrase.
    """

    candidates: dict[int, dict[int, str]]
    image: dict[int, int] = field(default_factory=dict)
    relation: dict[int, str] = field(default_factory=dict)
    absorbed: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))


def pair_terms(text: Meaning, hypothesis: Meaning, links: Array, *, wordnet: bool) -> Counterparts:
    """Pair related words first, and then the words that stand in each other's place.

    `links` (n, m) says how each word of the text stands to each of the hypothesis.
    """
    found = Counterparts(lexical_relations(text, hypothesis, links))
    taken: set[int] = set()
    for _, _, h, t in sorted(_scored(text, hypothesis, found.candidates), reverse=True):
        relation = found.candidates[h][t]
        if h not in found.image and t not in taken:
            found.image[h], found.relation[h] = t, relation
            taken.add(t)
    for h, options in found.candidates.items():  # a word that the hypothesis repeats
        twins = [t for t, relation in options.items() if relation == "equal"]
        if twins and h not in found.image:
            found.image[h], found.relation[h] = twins[0], "equal"
    taken = set(found.image.values())
    for h in hypothesis.terms:
        if h in found.image or h in found.absorbed[1]:
            continue
        if (t := _replaced(text, hypothesis, found, h, taken)) is not None:
            found.image[h] = t
            taken.add(t)
            found.relation[h] = _replacement(text, hypothesis, found, t, h, wordnet=wordnet)
    return found


def _scored(
    text: Meaning, hypothesis: Meaning, candidates: dict[int, dict[int, str]]
) -> list[tuple[float, int, int, int]]:
    """Score each candidate by its relation, its neighbours and the relevance of its sentence."""
    covered: dict[int, set[int]] = defaultdict(set)
    for h, options in candidates.items():
        for t, relation in options.items():
            if relation == "equal":
                covered[text.syntax.sentences[t]].add(h)
    scored = []
    for h, options in candidates.items():
        around = [(way, candidates[k]) for way, k in hypothesis.neighbours[h] if k in candidates]
        for t, relation in options.items():
            context = 0.0
            for way, others in around:
                ways = [other for other, k in text.neighbours[t] if k in others]
                context += 0.5 if way in ways else 0.2 * bool(ways)
            if relation in ("equal", "wider") or (context and relation in _PREFERENCE):
                relevance = len(covered[text.syntax.sentences[t]]) / len(hypothesis.terms)
                alike = text.status[t][:2] == hypothesis.status[h][:2]
                score = _PREFERENCE[relation] + context + relevance + 0.1 * alike
                scored.append((score, -abs(t - h), h, t))
    return scored


def _replaced(
    text: Meaning, hypothesis: Meaning, found: Counterparts, h: int, taken: set[int]
) -> int | None:
    """The free term of the text that has most of h's neighbours, if one stands where h does."""
    votes: dict[int, float] = defaultdict(float)
    for way, k in hypothesis.neighbours[h]:
        if k in found.image:
            # k sees h in some way, so look at what k's image sees in that same way.
            for back, t in text.neighbours[found.image[k]]:
                if back == (way[0], not way[1]) and t not in taken and t not in found.absorbed[0]:
                    votes[t] += 0.4 if way[0] == "next" else 1
    for t in votes:
        votes[t] += 0.25 * (text.syntax.tags[t] == hypothesis.syntax.tags[h])
        votes[t] -= (t in text.quantities) != (h in hypothesis.quantities)
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best is not None and votes[best] > 0.6 else None


def _replacement(
    text: Meaning, hypothesis: Meaning, found: Counterparts, t: int, h: int, *, wordnet: bool
) -> str:
    """The relation of two terms that no dictionary look-up of single words has linked."""
    old, new = text.syntax.lemmas[t], hypothesis.syntax.lemmas[h]
    if t in text.quantities and h in hypothesis.quantities:
        return compare(text.quantities[t].value, hypothesis.quantities[h].value)
    if old in lexicon.GENERIC_NOUNS or new in lexicon.GENERIC_NOUNS:
        both = old in lexicon.GENERIC_NOUNS and new in lexicon.GENERIC_NOUNS
        return "equal" if both else "wider" if new in lexicon.GENERIC_NOUNS else "narrower"
    if new in lexicon.THIRD_PERSON and old not in lexicon.PRONOUNS:
        return "equal"
    if new in lexicon.PERSONS and text.syntax.tags[t] in ("PROPN", "PRON"):
        return "wider"
    if not wordnet:
        return "unrelated"
    paired = (set(found.image.values()) - {t}, found.image.keys() - {h})
    relation, *phrases = phrase_relation(text.syntax, hypothesis.syntax, (t, h), paired)
    for absorbed, phrase in zip(found.absorbed, phrases, strict=True):
        absorbed.update(phrase)
    return relation
