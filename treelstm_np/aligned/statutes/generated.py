"""Training pairs of invented statutes, from which a network learns what the findings mean.

A corpus of news has no statutes. Most pairs here are an article of two rules, and a case that
meets or misses the first. A label follows from how its pair was built, and not from reading it.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from treelstm_np.aligned.english import word_set
from treelstm_np.pairs import ENTAILMENT, NOT_ENTAILMENT
from treelstm_np.trees import Tree

# Real statutes are misread and these are not, so a network would learn to be 96% sure of findings
# that are right seven times in ten. One pair in so many is given again with the other label.
DOUBTED = 9
SHORT = 10  # one pair in so many is a single rule
OVERREACHING = 0.55  # of the false claims whose rule holds, those that go beyond it
_ROLES = sorted(word_set("buyer seller lessee lessor lender borrower owner carrier agent heir"))
_VERBS = sorted(
    word_set(
        """inspect remove store sign collect move open repair insure display seal measure
        load clean mark divide use accept improve"""
    )
)
_THINGS = sorted(
    word_set(
        """cargo fence vehicle document building crop machine account wall animal parcel road
        boat tree deposit key sample well roof engine field tool picture horse"""
    )
)


class Word(NamedTuple):
    """A node. Its head is `offset` places further on, and 0 marks the head of a clause."""

    word: str
    lemma: str
    tag: str
    arc: str
    offset: int


def statute_pairs(count: int, rng: Random) -> Iterator[tuple[Tree, Tree, str]]:
    """At most `count` statutes, each with a hypothesis and a label. Half are entailments."""
    for n in range(count * DOUBTED // (DOUBTED + 1)):
        make = _short_pair if n // 2 % SHORT == 0 else _statute_pair
        text, hypothesis = make(rng, follows=n % 2 == 0)
        labels = (ENTAILMENT, NOT_ENTAILMENT)[:: -1 if n % 2 else 1]
        for label in labels[: 1 + ((n + 1) % DOUBTED == 0)]:
            yield text, hypothesis, label


def _short_pair(rng: Random, *, follows: bool) -> tuple[Tree, Tree]:
    """One rule with no heading, and "B is a buyer. B must sign the document"."""
    who, other = rng.sample(_ROLES, 2)
    act = rng.choice(["may", "must"]), True, rng.choice(_VERBS), rng.choice(_THINGS)
    role = who if follows else other
    cast = [Word("B", "B", "PROPN", "nsubj", 3), Word("is", "be", "AUX", "cop", 2)]
    cast += [Word("a", "a", "DET", "det", 1), Word(role, role, "NOUN", "", 0)]
    case = Tree.join([_sentence(cast), _sentence(_clause("B", *act))])
    return _sentence(_clause(who, *act)), case


def _statute_pair(rng: Random, *, follows: bool) -> tuple[Tree, Tree]:
    who, other, third = rng.sample(_ROLES, 3)
    verbs, things = rng.sample(_VERBS, 6), rng.sample(_THINGS, 10)
    modal, granted = rng.choice(["may", "may", "must"]), rng.random() < 0.7
    marker = rng.choice(["if", "unless", "proviso"])
    rule = _clause(who, modal, granted, verbs[0], things[0])
    case = _clause(other, "", True, verbs[1], things[1])
    if marker == "proviso":
        exception = _joined(_clause("this", "", False, "apply", ""), "if", case)
        first = [_sentence(rule), _sentence(exception)]
    else:
        first = [_sentence(_joined(rule, marker, case))]
    second = _clause(third, rng.choice(["must", ""]), rng.random() < 0.7, verbs[2], things[2])
    heading = [Word("Article", "article", "NOUN", "", 0), Word("7", "7", "NUM", "nummod", -1)]
    text = [_tree(heading), *rng.choice([[*first, _sentence(second)], [_sentence(second), *first]])]

    # The hypothesis adds words of its own, as a person would who put the case in other terms.
    met = rng.random() < 0.5
    holds = met == (marker == "if")
    fact = _clause(other, "", met, verbs[1], things[1])
    if holds and not follows and rng.random() < OVERREACHING:
        # Nothing is denied and no word is new, so only the findings tell that the claim fails.
        if modal == "may" and granted:
            claim = _joined(_clause(who, "must", granted, verbs[0], things[0]), "if", fact)
        else:
            claim = _joined(rule, "whether or not", case)
        return Tree.join(text), _sentence(claim)
    party = third if holds and not follows and rng.random() < 0.5 else who
    claimed = granted if (holds and party == who) == follows else not granted
    reworded = rng.random() < 0.4
    claim = _clause(party, modal, claimed, verbs[0], things[3] if reworded else things[0])
    claim += _phrase(things[4]) * (rng.random() < 0.7 and not reworded)
    facts = [_clause(rng.choice("BC"), "", True, verbs[n], things[n + 2]) for n in (3, 4)]
    stated = rng.choice([[fact, claim], [_joined(claim, "if", fact)]])
    hypothesis = [*facts[: rng.choice([0, 0, 1, 2])], *stated]
    return Tree.join(text), Tree.join(list(map(_sentence, hypothesis)))


def _clause(subject: str, modal: str, affirmed: bool, verb: str, thing: str) -> list[Word]:
    """ "The buyer may not inspect the cargo", or with no modal "the buyer inspects the cargo"."""
    auxiliary = modal or ("" if affirmed else "does")
    before = [(auxiliary, modal or "do", "AUX", "aux")] * bool(auxiliary)
    before += [("not", "not", "PART", "advmod")] * (not affirmed)
    tag = "NOUN" if subject in _ROLES else "PRON" if subject == "this" else "PROPN"
    before.insert(0, (subject, subject, tag, "nsubj"))
    words = [Word("the", "the", "DET", "det", 1)] * (tag == "NOUN")
    words += [Word(*word, len(before) - n) for n, word in enumerate(before)]
    words.append(Word(verb + "s" * (not auxiliary), verb, "VERB", "", 0))
    if thing:
        words += [Word("the", "the", "DET", "det", 1), Word(thing, thing, "NOUN", "obj", -2)]
    return words


def _phrase(thing: str) -> list[Word]:
    """ "On a road", for the end of a clause."""
    opening = [Word("on", "on", "ADP", "case", 2), Word("a", "a", "DET", "det", 1)]
    return [*opening, Word(thing, thing, "NOUN", "obl", -5)]


def _head(words: list[Word]) -> int:
    return next(n for n, word in enumerate(words) if not word.offset)


def _joined(main: list[Word], marker: str, condition: list[Word]) -> list[Word]:
    n = _head(condition)
    first, *rest = marker.split()
    opening = [Word(first, first, "SCONJ", "mark", len(rest) + n + 1)]
    opening += [Word(word, word, "PART", "fixed", -k) for k, word in enumerate(rest, 1)]
    verb = condition[n]._replace(arc="advcl", offset=_head(main) - (len(main + opening) + n))
    return [*main, *opening, *condition[:n], verb, *condition[n + 1 :]]


def _sentence(words: list[Word]) -> Tree:
    return _tree([*words, Word(".", ".", "PUNCT", "punct", _head(words) - len(words))])


def _tree(words: list[Word]) -> Tree:
    spelt, lemmas, tags, arcs, offsets = zip(*words, strict=True)
    parents = [n + offset if offset else -1 for n, offset in enumerate(offsets)]
    return Tree(spelt, parents, lemmas, tags, [arc or "root" for arc in arcs], [""] * len(words))
