"""Pair the terms of the hypothesis with those of the text, one to one.

Indices: t is a node of the text and h a node of the hypothesis. A relation says how the
hypothesis's term stands to the text's: `equal`, `wider`, `narrower`, `opposite`, `converse` or
`unrelated`.
"""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from treelstm_np.aligned.english import word_set
from treelstm_np.aligned.inference.relations import (
    Replacement,
    is_defined_by,
    is_loose,
    lexical_relations,
    phrase_relation,
)
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.arguments import AGENT
from treelstm_np.aligned.logic.lexicon import UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.quantities import Number, compare
from treelstm_np.arrays import Array

# Definitions use these words too often for that to mean anything.
_VAGUE = word_set("make use have give take get go come put move person small large long young old")
_PREFERENCE = {"equal": 2.0, "wider": 1.0, "converse": 0.8, "opposite": 0.6, "narrower": 0.6}


@dataclass(slots=True)
class Counterparts:
    """The terms that stand for each other.

    Attributes:
        candidates: For each h, every t that is related to it, and how.
        alignment: For each h that has a counterpart, its t.
        relation: How each of those stands to its t.
        absorbed: Nodes of the text, and of the hypothesis, that belong to a matched phrase.
        loose: The h that only a rare sense, a derived form or a definition relates to the text.
        sisters: The h that are opposite as sister terms, such as two colours.
    """

    candidates: dict[int, dict[int, str]]
    alignment: dict[int, int] = field(default_factory=dict)
    relation: dict[int, str] = field(default_factory=dict)
    absorbed: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))
    loose: set[int] = field(default_factory=set)
    sisters: set[int] = field(default_factory=set)

    def record(self, t: int, h: int, found: Replacement) -> None:
        """Align h with t."""
        self.alignment[h], self.relation[h] = t, found.relation
        self.absorbed[0].update(found.old)
        self.absorbed[1].update(found.new)
        self.loose.discard(h)
        if found.basis:
            (self.loose if found.basis == "loose" else self.sisters).add(h)


def pair_terms(text: Meaning, hypothesis: Meaning, links: Array, *, wordnet: bool) -> Counterparts:
    """Pair related words first, and then the words that stand in each other's place.

    `links` (n, m) says how each word of the text stands to each of the hypothesis.
    """
    found = Counterparts(lexical_relations(text, hypothesis, links, wordnet=wordnet))
    taken: set[int] = set()
    for _, _, h, t in sorted(_scored(text, hypothesis, found.candidates), reverse=True):
        if h not in found.alignment and t not in taken:
            loose = is_loose(text.syntax, hypothesis.syntax, t, h, links[t, h])
            found.record(t, h, Replacement(found.candidates[h][t], "loose" if loose else ""))
            taken.add(t)
    for h, options in found.candidates.items():  # a word that the hypothesis repeats
        twins = [t for t, relation in options.items() if relation == "equal"]
        if twins and h not in found.alignment:
            found.record(twins[0], h, Replacement("equal"))
    for h, t in found.alignment.items() if wordnet else ():
        # `guitar` is narrower than the whole of "musical instrument".
        free = (_has_free_part(text, t, taken), _has_free_part(hypothesis, h, found.alignment))
        if any(free) and (found.relation[h] != "equal" or all(free)):
            whole = _by_phrase(text, hypothesis, found, t, h, taken)
            if len(whole.old) + len(whole.new) > 2:
                found.record(t, h, whole)
    for h in hypothesis.quantities:
        if _is_head_count(text, hypothesis, found, h):
            taken.discard(found.alignment.pop(h, -1))
            found.relation.pop(h, None)
            found.absorbed[1].add(h)
    for h in hypothesis.terms:
        if h in found.alignment or h in found.absorbed[1]:
            continue
        if _is_light_verb(text, hypothesis, found, h):
            found.absorbed[1].add(h)
            found.loose.add(h)
            continue
        if (old := _replaced(text, hypothesis, found, h, taken)) is not None:
            found.record(old, h, _replacement(text, hypothesis, found, old, h, taken, wordnet))
        if wordnet and found.relation.get(h, "unrelated") == "unrelated":
            for t in _definitions(text, hypothesis, found, h)[:1]:
                found.record(t, h, Replacement("wider", "loose"))
        taken.add(found.alignment.get(h, -1))
    for h in found.alignment:
        found.relation[h] = _converse(text, hypothesis, found, h) or found.relation[h]
    return found


def _is_head_count(text: Meaning, hypothesis: Meaning, found: Counterparts, h: int) -> bool:
    """Is h the `three` of "three people", where the text has "a man and two women"?"""
    syntax, noun = text.syntax, hypothesis.syntax.heads[h]
    if noun not in found.alignment or found.relation.get(h) in ("equal", "wider"):
        return False
    t, kinds = found.alignment[noun], found.candidates.get(noun, {})
    members = [k for k, relation in kinds.items() if relation in ("equal", "wider")] or [t]
    total: Number = 0
    for k in members:
        counts = [text.quantities[m].value for m in syntax.children[k] if m in text.quantities]
        low, high = counts[0].get("number", (0, 1)) if counts else (1, 1 + syntax.is_plural(k))
        if low != high or text.polarity.word[k] != UP or syntax.conjunction(k) == "or":
            return False
        total += low
    counted = compare({"number": (total, total)}, hypothesis.quantities[h].value)
    return counted == "equal" or (counted == "wider" and len(members) > 1)


def _definitions(text: Meaning, hypothesis: Meaning, found: Counterparts, h: int) -> list[int]:
    """The terms of the text, tied to what h is tied to, whose definitions use h."""
    around = (k for way, k in hypothesis.neighbours[h] if way[0] != "next")
    anchors = [found.alignment[k] for k in around if k in found.alignment]
    near = anchors + [t for k in anchors for way, t in text.neighbours[k][:8] if way[0] != "next"]
    full = hypothesis.syntax.entries[h].senses and hypothesis.syntax.lemmas[h] not in _VAGUE
    return [t for t in near if full and is_defined_by(text.syntax, hypothesis.syntax, t, h)]


def _has_free_part(side: Meaning, j: int, paired: Container[int]) -> bool:
    """Has node j a particle, or a modifier just before it, with no counterpart?"""
    parts = (
        k for k in side.syntax.children[j] if k == j - 1 or side.syntax.arcs[k] == "compound:prt"
    )
    return any(k in side.neighbours and k not in paired for k in parts)


def _is_light_verb(text: Meaning, hypothesis: Meaning, found: Counterparts, h: int) -> bool:
    """In "the man has a hat", the verb adds nothing to "the man's hat" or "the man in a hat"."""
    lemma, filled = hypothesis.syntax.lemmas[h], hypothesis.arguments.of.get(h, ())
    if lemma in lexicon.VAGUE_WORDS and hypothesis.status[h].sign > 0:
        return all(k in found.alignment or k not in hypothesis.neighbours for _, k in filled)
    if lemma not in lexicon.LIGHT_VERBS or hypothesis.status[h].sign < 0:
        return False
    counterparts = {found.alignment[k] for _, k in filled if k in found.alignment}
    return any(
        way[0] != "next" and k in counterparts
        for t in counterparts
        for way, k in text.neighbours[t]
    )


def _converse(text: Meaning, hypothesis: Meaning, found: Counterparts, h: int) -> str:
    """`buy` and `sell`, or `older` and `younger`, are converses if their arguments are swapped.

    If they are not, the two are opposites. For any other two terms, return "".
    """
    t, relation = found.alignment[h], found.relation[h]
    degrees = {text.operators.degrees.get(t), hypothesis.operators.degrees.get(h)}
    if degrees <= {"more", "less"}:
        role = "than"
        if (relation in ("opposite", "converse")) == (len(degrees) == 2):
            return "equal" if len(degrees) == 2 else ""
    elif relation == "converse":
        role = AGENT
    else:
        return ""
    old, new = (
        {k for r, k in side.arguments.of.get(side.syntax.clause_of(j), ()) if r == role}
        for side, j in ((text, t), (hypothesis, h))
    )
    swapped = any(k in found.alignment and found.alignment[k] not in old for k in new)
    return "converse" if swapped else "opposite"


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
                context += 0.5 + 0.1 * (way[0] == AGENT) if way in ways else 0.2 * bool(ways)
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
    scores: dict[int, float] = defaultdict(float)
    for way, k in hypothesis.neighbours[h]:
        if k in found.alignment:
            # k sees h in some way, so look at what k's counterpart sees in that same way.
            for back, t in text.neighbours[found.alignment[k]]:
                if back == (way[0], not way[1]) and t not in taken and t not in found.absorbed[0]:
                    scores[t] += 0.4 if way[0] == "next" else 1
    for t in scores:
        scores[t] += 0.25 * (text.syntax.tags[t] == hypothesis.syntax.tags[h])
        scores[t] -= (t in text.quantities) != (h in hypothesis.quantities)
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] > 0.6 else None


def _replacement(
    text: Meaning,
    hypothesis: Meaning,
    found: Counterparts,
    t: int,
    h: int,
    taken: set[int],
    wordnet: bool,
) -> Replacement:
    """The relation of two terms that no dictionary look-up of single words has linked."""
    old, new = text.syntax.lemmas[t], hypothesis.syntax.lemmas[h]
    if t in text.quantities or h in hypothesis.quantities:
        values = (side.quantities.get(j) for side, j in ((text, t), (hypothesis, h)))
        return Replacement(compare(*(quantity.value if quantity else {} for quantity in values)))
    if old in lexicon.GENERIC_NOUNS or new in lexicon.GENERIC_NOUNS:
        if old not in lexicon.GENERIC_NOUNS:
            return Replacement("wider")
        person = new in lexicon.PERSONS and old.endswith(("one", "body"))
        return Replacement("equal" if new in lexicon.GENERIC_NOUNS or person else "narrower")
    if new in lexicon.THIRD_PERSON and old not in lexicon.PRONOUNS:
        agrees = new not in ("he", "she") or lexicon.GENDERS.get(old, new) == new
        return Replacement("equal" if agrees else "unrelated")
    if new in lexicon.PERSONS and text.syntax.tags[t] in ("PROPN", "PRON"):
        return Replacement("wider")
    return _by_phrase(text, hypothesis, found, t, h, taken) if wordnet else Replacement("unrelated")


def _by_phrase(
    text: Meaning, hypothesis: Meaning, found: Counterparts, t: int, h: int, taken: set[int]
) -> Replacement:
    paired = (taken - {t}, found.alignment.keys() - {h})
    return phrase_relation(text.syntax, hypothesis.syntax, (t, h), paired)
