"""How a term of the hypothesis stands to a term of the text, by dictionary and by value."""

from collections import defaultdict
from collections.abc import Set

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
# Adjectives that WordNet files under one of these exclude each other.
_SERIES = ("chromatic.a.03", "achromatic.a.01", "ordinal.a.02", "cardinal.a.02")
_LISTED: dict[str, list[tuple[str, str]]] = defaultdict(list)
for _pairs, _relation in ((lexicon.COMPLEMENTARIES, "opposite"), (lexicon.CONVERSES, "converse")):
    for _a, _b in sorted(_pairs):
        _LISTED[_a].append((_b, _relation))
for _effect, _causes in lexicon.CAUSATIVES.items():
    _LISTED[_effect] += [(_cause, "wider") for _cause in sorted(_causes)]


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
        if words and t in text.neighbours and h in hypothesis.neighbours and not cognate:
            found[h][t] = _BY_LINK[link]
            if link == Link.BROADER and wordnet and _are_synonyms(old, new, t, h):
                found[h][t] = "equal"
    by_lemma = defaultdict(list)
    for t in text.terms:
        if t not in text.quantities:
            for form in {old.lemmas[t], old.words[t]}:  # `registered` is an adjective too
                by_lemma[form].append(t)
    for h in hypothesis.terms:
        if h in hypothesis.quantities:
            for t, quantity in text.quantities.items():
                relation = compare(quantity.value, hypothesis.quantities[h].value)
                if relation != "unrelated":
                    found[h][t] = relation
            continue
        lemma = new.lemmas[h]
        opposites = _negations(lemma, new.tags[h])
        if wordnet and new.tags[h] == "ADJ":  # `small` is opposed to `large`, and `little` to `big`
            for synonym in lexical.relatives(lemma, "ADJ", "synonyms")[:1]:
                opposites += lexical.relatives(synonym, "ADJ", "antonyms")
        others = [(other, "opposite") for other in opposites]
        for other, relation in (*others, *_LISTED.get(lemma, ()), (lemma, "equal")):
            for t in by_lemma.get(other, ()):
                found[h][t] = relation
    return dict(found)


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


def are_complementary(a: str, b: str) -> bool:
    """Does "not a" mean b, as "not valid" means "invalid"? "Not hot" does not mean "cold"."""
    return (a, b) in lexicon.COMPLEMENTARIES or b in _negations(a, "ADJ")


def phrase_relation(
    old: Syntax, new: Syntax, nodes: tuple[int, int], paired: tuple[Set[int], Set[int]]
) -> tuple[str, list[int], list[int]]:
    """Relate two words that replace each other, by rare senses and by whole phrases too.

    Returns:
        The relation, and the nodes of the phrase on each side that has it.
    """
    t, h = nodes
    a, b = (
        lexical.look_up(side.words[j].lower(), side.lemmas[j], side.tags[j], wordnet=True)
        for side, j in ((old, t), (new, h))
    )
    siblings = a.parents & b.parents
    for phrase_t, nodes_t in _phrases(old, t, paired[0]):
        senses_t, above_t = lexical.wide_senses(phrase_t, old.tags[t])
        for phrase_h, nodes_h in _phrases(new, h, paired[1]) if senses_t else ():
            senses_h, above_h = lexical.wide_senses(phrase_h, new.tags[h])
            for relation, these, those in (
                ("wider", above_t, senses_h),
                ("narrower", senses_t, above_h),
                ("equal", senses_t, senses_h),
            ):
                # `blue` and `grey` both mean sad, but here they are two colours.
                if not these.isdisjoint(those) and (not siblings or len(nodes_t + nodes_h) > 2):
                    return relation, nodes_t, nodes_h
    if old.tags[t] == new.tags[h] == "ADJ" and siblings and siblings.isdisjoint(_SERIES):
        return "equal", [], []  # `huge` and `enormous` are both filed under `large`
    if not a.implied.isdisjoint(b.senses):  # to snore is to sleep
        return "wider", [], []
    if not b.implied.isdisjoint(a.senses):
        return "narrower", [], []
    # A definition names the kind of thing that a word is. It may name its siblings too.
    if old.tags[t] == new.tags[h] in ("NOUN", "VERB") and a.near.isdisjoint(b.near):
        if new.lemmas[h] in lexical.definition_words(old.lemmas[t], old.tags[t]):
            return "wider", [], []
        if old.lemmas[t] in lexical.definition_words(new.lemmas[h], new.tags[h]):
            return "narrower", [], []
    return "unrelated", [], []


def _phrases(syntax: Syntax, j: int, paired: Set[int]) -> list[tuple[str, list[int]]]:
    """The dictionary headwords that node j may be part of, longest first: `pool_table`."""
    phrases = []
    for start, stop in ((j - 2, j + 1), (j, j + 3), (j - 1, j + 1), (j, j + 2)):
        nodes = list(range(start, stop))
        if start >= 0 and stop <= len(syntax.words) and paired.isdisjoint(nodes):
            words = [syntax.lemmas[k] if k == j else syntax.words[k] for k in nodes]
            phrases.append(("_".join(words).lower(), nodes))
    return [*phrases, (syntax.lemmas[j].lower(), [j])]
