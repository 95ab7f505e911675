"""How a term of the hypothesis stands to a term of the text, by dictionary and by value."""

import functools
from collections import defaultdict
from collections.abc import Sequence, Set
from typing import Literal, NamedTuple

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.quantities import compare
from treelstm_np.aligned.logic.syntax import Syntax
from treelstm_np.aligned.matching import Link
from treelstm_np.arrays import Array
from treelstm_np.data import lexical

# If the text's word is narrower than the hypothesis's, the edit makes the sentence wider.
_BY_LINK = {
    Link.SAME.value: "equal",
    Link.SYNONYM.value: "equal",
    Link.FAMILY.value: "equal",
    Link.OPPOSITE.value: "opposite",
    Link.NARROWER.value: "wider",
    Link.BROADER.value: "narrower",
}
_LISTED: dict[str, list[tuple[str, str]]] = defaultdict(list)
for _relation, _pairs in (
    ("equal", lexicon.SYNONYMS),
    ("opposite", lexicon.COMPLEMENTARIES),
    ("converse", lexicon.CONVERSES),
):
    for _a, _b in sorted(_pairs):
        _LISTED[_a].append((_b, _relation))
_EVENTS = {"dead": "die", "asleep": "sleep", "awake": "wake"}  # what leads to each state


class Replacement(NamedTuple):
    """How the hypothesis's phrase stands to the text's, and the nodes of the two phrases."""

    relation: str
    basis: Literal["", "loose", "sister"] = ""  # `loose`: by a rare sense or a definition
    old: Sequence[int] = ()
    new: Sequence[int] = ()


def lexical_relations(
    text: Meaning, hypothesis: Meaning, links: Array, *, wordnet: bool
) -> dict[int, dict[int, str]]:
    """For each term h of the hypothesis, the related terms t of the text. `links` is (n, m)."""
    old, new = text.syntax, hypothesis.syntax
    found: dict[int, dict[int, str]] = defaultdict(dict)
    rows, columns = (links <= Link.FAMILY).nonzero()
    for t, h, link in zip(
        rows.tolist(), columns.tolist(), links[rows, columns].tolist(), strict=True
    ):
        words = t not in text.quantities and h not in hypothesis.quantities
        # `employ` and `employment` are one idea, but `employer` and `employee` are not.
        cognate = link == Link.FAMILY and old.tags[t] == new.tags[h]
        # Any noun may be a `someone` by a rare sense, so that is paired by its place instead.
        words = words and (link == Link.SAME or new.lemmas[h] not in lexicon.GENERIC_NOUNS)
        if words and t in text.neighbours and h in hypothesis.neighbours and not cognate:
            found[h][t] = _BY_LINK[link]
            if link == Link.BROADER and wordnet and _are_synonyms(old, new, t, h):
                found[h][t] = "equal"
    by_lemma = defaultdict(list)
    for t in text.terms:
        if t not in text.quantities:
            for form in {old.lemmas[t], old.words[t]}:  # `registered` is an adjective too
                by_lemma[form].append(t)
    causes = [t for t in text.terms if old.entries[t].effects]
    places = [t for t in text.terms if old.tags[t] == "PROPN" and old.entries[t].implied]
    for h in hypothesis.terms:
        if h in hypothesis.quantities:
            for t, quantity in text.quantities.items():
                relation = compare(quantity.value, hypothesis.quantities[h].value)
                if relation != "unrelated":
                    found[h][t] = relation
            continue
        lemma = new.lemmas[h]
        for t in causes:
            if t not in found.get(h, ()) and is_effect(old, new, t, h):
                found[h][t] = "wider"
        for t in places if new.tags[h] == "PROPN" else ():  # Paris is in France
            if not old.entries[t].implied.isdisjoint(new.entries[h].senses):
                found[h].setdefault(t, "wider")
        opposites = _negations(lemma, new.tags[h])
        if wordnet and new.tags[h] == "ADJ":  # `small` is opposed to `large`, and `little` to `big`
            for synonym in lexical.relatives(lemma, "ADJ", "synonyms")[:1]:
                opposites += lexical.relatives(synonym, "ADJ", "antonyms")
        others = [(other, "opposite") for other in opposites]
        for other, relation in (*others, *_LISTED.get(lemma, ()), (lemma, "equal")):
            for t in by_lemma.get(other, ()):
                found[h][t] = relation
    return dict(found)


def is_effect(old: Syntax, new: Syntax, t: int, h: int) -> bool:
    """Does verb t cause its object to do h, as `murder` does `die`, or to be h, as `dead`?"""
    effects, lemma = old.entries[t].effects, new.lemmas[h]
    if not effects or old.lemmas[t] == lemma:
        return False
    event = lexical.look_up(_EVENTS[lemma], "", "VERB", wordnet=True) if lemma in _EVENTS else None
    return not effects.isdisjoint((event or new.entries[h]).lineage[:1])


def is_loose(old: Syntax, new: Syntax, t: int, h: int, link: int) -> bool:
    """Does WordNet link the two only as derived forms, or through senses that are not the usual?"""
    a, b = old.entries[t], new.entries[h]
    if (old.lemmas[t], new.lemmas[h]) in lexicon.SYNONYMS:
        return False
    if link == Link.SYNONYM:
        return a.lineage[0] not in b.senses and b.lineage[0] not in a.senses
    if link in (Link.NARROWER, Link.BROADER):
        narrow, wide = (a, b) if link == Link.NARROWER else (b, a)
        return wide.senses.isdisjoint(narrow.lineage)
    return link == Link.FAMILY


def is_defined_by(old: Syntax, new: Syntax, t: int, h: int) -> bool:
    """Does the definition of word t use word h, as that of `wife` uses `married`?"""
    words = lexical.definition_words(old.lemmas[t], old.tags[t]) if old.entries[t].senses else ()
    return new.words[h] in words or new.lemmas[h] in words


def _are_synonyms(old: Syntax, new: Syntax, t: int, h: int) -> bool:
    """WordNet files `simple` under `easy`, and `present` under a rarer sense of `gift`."""
    if old.tags[t] == new.tags[h] == "ADJ":
        return True
    senses = (lexical.wide_senses(s.lemmas[j], s.tags[j])[0] for s, j in ((old, t), (new, h)))
    return not frozenset.isdisjoint(*senses)


def _negations(lemma: str, tag: str) -> list[str]:
    """The adjective with a negative prefix added or taken away."""
    if tag != "ADJ":
        return []
    prefixes = lexicon.NEGATIVE_PREFIXES
    return [p + lemma for p in prefixes] + [
        lemma[len(p) :] for p in prefixes if lemma.startswith(p)
    ]


def are_complementary(old: Syntax, new: Syntax, t: int, h: int) -> bool:
    """Does "not t" mean h, as "not valid" means "invalid"? "Not hot" does not mean "cold"."""
    listed = (old.lemmas[t], new.lemmas[h]) in lexicon.COMPLEMENTARIES
    return listed or new.words[h] in _negations(old.words[t], "ADJ")


def phrase_relation(
    old: Syntax, new: Syntax, nodes: tuple[int, int], paired: tuple[Set[int], Set[int]]
) -> Replacement:
    """Relate two words that replace each other, by rare senses and by whole phrases too."""
    t, h = nodes
    a, b = old.entries[t], new.entries[h]
    classes = taxonomies(old.lemmas[t], old.tags[t]) & taxonomies(new.lemmas[h], new.tags[h])
    sisters = bool(classes and a.senses and b.senses)  # a person's name has no senses
    for phrase_t, nodes_t in _phrases(old, t, paired[0]):
        senses_t, above_t = lexical.wide_senses(phrase_t, old.tags[t])
        for phrase_h, nodes_h in _phrases(new, h, paired[1]):
            senses_h, above_h = lexical.wide_senses(phrase_h, new.tags[h])
            whole = len(nodes_t + nodes_h) > 2
            for relation, these, those in (
                ("equal", senses_t, senses_h),
                ("wider", above_t, senses_h),
                ("narrower", senses_t, above_h),
            ):
                # `blue` and `grey` both mean sad, but here they are two colours.
                if not these.isdisjoint(those) and (whole or not sisters):
                    nouns = whole and old.tags[t] != "VERB"  # a phrasal verb has many senses
                    return Replacement(relation, "" if nouns else "loose", nodes_t, nodes_h)
    if not a.implied.isdisjoint(b.senses):  # to snore is to sleep
        return Replacement("wider", "loose")
    if not b.implied.isdisjoint(a.senses):
        return Replacement("narrower", "loose")
    if old.tags[t] == new.tags[h] == "ADJ" and not sisters and not a.parents.isdisjoint(b.parents):
        return Replacement("equal", "loose")  # `huge` and `enormous` are both filed under `large`
    # A definition names the kind of thing that a word is. It may name its siblings too.
    if old.tags[t] != new.tags[h] or (a.near.isdisjoint(b.near) and old.tags[t] != "PROPN"):
        if is_defined_by(old, new, t, h):
            return Replacement("wider", "loose")
        if is_defined_by(new, old, h, t):
            return Replacement("narrower" if old.tags[t] in ("NOUN", "VERB") else "equal", "loose")
    if old.tags[t] == new.tags[h] != "NOUN":
        for other, relation in _LISTED.get(new.lemmas[h], ()):  # to whisper is to speak, or to say
            senses = lexical.look_up(other, "", new.tags[h], wordnet=True).senses
            if relation == "equal" and not a.ancestors.isdisjoint(senses):
                return Replacement("wider", "loose")
    return Replacement("opposite", "sister") if sisters else Replacement("unrelated")


@functools.lru_cache(maxsize=2**15)
def taxonomies(lemma: str, tag: str) -> frozenset[str]:
    """The classes of sister terms that a word is in. `red` and `Greek` count as nouns."""
    entry = lexical.look_up(lemma, "", "NOUN" if tag == "ADJ" else tag, wordnet=True)
    if tag == "ADJ":
        return entry.ancestors & {"color.n.01", "inhabitant.n.01", "natural_language.n.01"}
    common = entry.ancestors & {"color.n.01", "vegetable.n.01"}  # rarely a word's first sense
    return lexicon.TAXONOMIES & (entry.ancestors if tag == "PROPN" else common.union(entry.lineage))


def _phrases(syntax: Syntax, j: int, paired: Set[int]) -> list[tuple[str, list[int]]]:
    """The dictionary headwords that node j may be part of, longest first: `pool_table`."""
    spans = ((j - 2, j + 1), (j, j + 3), (j - 1, j + 1), (j, j + 2))
    groups = [[j, k] for k in syntax.find(j, "compound:prt")]
    groups += [list(range(a, b)) for a, b in spans if a >= 0 and b <= len(syntax.words)]
    phrases = [
        ("_".join(syntax.lemmas[k] if k == j else syntax.words[k] for k in nodes).lower(), nodes)
        for nodes in (*groups, [j])
        if paired.isdisjoint(nodes) and (len(nodes) > 1 or syntax.entries[j].senses)
    ]
    return [phrase for phrase in phrases if lexical.wide_senses(phrase[0], syntax.tags[j])[0]]
