"""Test the conditions of a rule against the facts of a case.

Indices: t is a node of the text and h a node of the hypothesis.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.quantities import Quantity, Value, compare
from treelstm_np.aligned.matching import Link
from treelstm_np.aligned.statutes import wording
from treelstm_np.aligned.statutes.facts import Fact, read_case, role_at
from treelstm_np.aligned.statutes.rules import Rule
from treelstm_np.aligned.statutes.terms import Term, is_party, terms
from treelstm_np.arrays import Array

_LIKENESS = {
    Link.SAME: 1.0,
    Link.FAMILY: 0.8,
    Link.SYNONYM: 0.7,
    Link.BROADER: 0.5,
    Link.NARROWER: 0.4,
    Link.OPPOSITE: -0.7,
}
ENOUGH = 0.5  # a fact speaks of a clause if it mentions more than this part of its weight
_SUBJECT = 4  # a clause names its party within so many words
_SLIGHTLY = Fraction(1, 1000)  # "after two years" is this much more than two years


class Answer(NamedTuple):
    """The facts at `nodes` affirm a clause (1) or deny it (-1)."""

    value: int | None = None  # if the facts are silent
    nodes: Iterable[int] = ()


class Evidence:
    """The rules of one statute beside one case. `link` (n, m) says how their words are related."""

    def __init__(self, text: Meaning, hypothesis: Meaning, link: Array, rules: list[Rule]) -> None:
        self.text, self.hypothesis, self.link = text, hypothesis, link
        self.case = read_case(hypothesis)
        self.given = [term for fact in self.case.facts for term in fact.terms]
        self.stated = terms(text, range(len(link)))
        self.roles = {role_at(text, t) for rule in rules for t in rule.statement.nodes}
        words = hypothesis.syntax.words  # "B is a buyer" counts though the statute has no buyer
        named = (
            h + 3 for h in range(len(words) - 3) if is_party(words[h]) and words[h + 1] == "is"
        )
        self.roles = (self.roles | {role_at(hypothesis, h) for h in named}) - {""}

    def likeness(self, old: Term, new: Term) -> float:
        """From 1 for one notion, through 0 for unrelated words, to below 0 for opposites."""
        if old.key == new.key:
            return 1
        if old.key in wording.NOTIONS and new.key in wording.NOTIONS:
            return 0
        return _LIKENESS.get(self.link[old.node, new.node], 0)

    def found(self, old: Term, new: list[Term]) -> float:
        """How well some terms of the hypothesis mention one of the text."""
        return max((abs(self.likeness(old, term)) for term in new), default=0)

    def party(self, side: Meaning, nodes: list[int]) -> set[str]:
        """The statute's roles that the first party among some nodes may have."""
        for j in nodes:
            word = side.syntax.words[j]
            if role := role_at(side, j):
                others = range(j + 2, j + 4) if side.syntax.word(j + 1) == "or" else ()
                return {role, *(role_at(side, k) for k in others if k in nodes)} & self.roles
            if is_party(word) or word == "person":
                return self.case.roles.get(word, set()) & self.roles
        return set()

    def ask(self, nodes: list[int], known: set[str], verb: list[int]) -> Answer:
        """What the facts say of one part of a condition.

        `known` has the notions of the rest of the rule, which do not show that this part is meant.
        `verb` has the words that belong to the rule's effect.
        """
        old = [term for term in terms(self.text, nodes, verb) if term.node not in verb]
        said = self._by_words(old, known, self.party(self.text, _subject(self.text, nodes)))
        measured = self._by_number(nodes, old)
        if measured.value is None:
            return said
        words = [self.text.syntax.words[t] for t in nodes if t not in verb]
        if "within" in words and not wording.NEGATORS.isdisjoint(words):
            # "Does not pay within ten days" holds of a late payment, and of ten days without one.
            late = measured.value < 0 or said.value == 1
            return Answer(1 if late else -1, measured.nodes)
        return said if measured.value > 0 and said.value == -1 else measured

    def _by_words(self, old: list[Term], known: set[str], who: set[str]) -> Answer:
        """Find the fact that best repeats a clause, among those that speak of its party."""
        own = [term for term in old if term.key not in known]
        enough = ENOUGH * sum(term.weight for term in own)
        best, answer = 0.0, Answer()
        for fact in self.case.facts:
            decisive = not wording.DECISIVE.isdisjoint(
                {term.key for term in own} & {term.key for term in fact.terms}
            )
            weight = self._weight(own, fact.terms)
            party = self.party(self.hypothesis, _subject(self.hypothesis, fact.nodes))
            if (decisive or weight > enough) and (who & party or not (who and party)):
                value = self._sign(old, fact)
                # The words that are known break ties, and after them agreement does.
                score = weight + 2 * decisive + 0.1 * self._weight(old, fact.terms) + 0.01 * value
                if score > best:
                    best, answer = score, Answer(value, fact.nodes)
        return answer

    def _weight(self, old: list[Term], new: list[Term]) -> float:
        return sum(term.weight * self.found(term, new) for term in old)

    def _sign(self, old: list[Term], fact: Fact) -> int:
        """The weightiest word that both have tells whether the fact agrees with the clause."""
        votes = (
            (o.key in wording.DECISIVE, o.weight * abs(like), like * o.sign * n.sign < 0)
            for o in old
            for n in fact.terms
            if (like := self.likeness(o, n))
        )
        return -fact.sign if max(votes)[-1] else fact.sign

    def _by_number(self, nodes: list[int], words: list[Term]) -> Answer:
        """Does a quantity of the facts lie within the first that a clause states?"""
        for old in filter(None, map(self.text.quantities.get, nodes)):
            unit = _unit(self.text, old)
            options = [
                (new.value == old.value, self._weight(words, fact.terms), h, fact, new)
                for fact in self.case.facts
                for h, new in self.hypothesis.quantities.items()
                if h in fact.nodes and _unit(self.hypothesis, new) == unit
            ]
            if unit and options:
                *_, fact, new = max(options, key=lambda option: option[:3])
                if new.value == old.value and _frame(self.hypothesis, new) == _frame(
                    self.text, old
                ):
                    break  # the fact repeats the clause, so its words decide
                point = _point(self.hypothesis, fact, new)
                outside = compare(point, _limits(self.text, old)) == "opposite"
                return Answer(-1 if outside else 1, new.nodes)
        return Answer()

    def changed_number(self, old: list[int], new: list[int]) -> tuple[list[int], list[int]] | None:
        """Where a claim repeats a rule's wording with another number, as "within ten days"."""
        stated = [a for a in map(self.text.quantities.get, old) if a and _unit(self.text, a)]
        for b in filter(None, map(self.hypothesis.quantities.get, new)):
            like = [a for a in stated if _frame(self.text, a) == _frame(self.hypothesis, b)]
            if like and all(compare(a.value, b.value) != "equal" for a in like):
                return [*like[0].nodes], [*b.nodes]
        return None


def _frame(side: Meaning, quantity: Quantity) -> tuple[str, str]:
    """The word before the number, such as `within` or `for`, and its unit."""
    number = (j for j in quantity.nodes if english.number_in(side.syntax.words[j]))
    return side.syntax.word(next(number, quantity.nodes.start) - 1), _unit(side, quantity)


def _subject(side: Meaning, nodes: list[int]) -> list[int]:
    """Where a clause names its party. A relative clause has it before `who`."""
    relative = [j for j in nodes[:1] if side.syntax.words[j] == "who"]
    return [k for j in relative for k in range(max(j - 2, 0), j)] + nodes[:_SUBJECT]


def _point(side: Meaning, fact: Fact, quantity: Quantity) -> Value:
    """One value that the fact allows: just over two years for "after two years"."""
    words = side.syntax.words
    verbs = (t for t in fact.terms if t.weight > 1 and t.key not in wording.DECISIVE)
    denied = (fact.sign < 0) != any(term.sign < 0 for term in verbs)
    over = words[quantity.nodes.start - 1] == "after" or any(t.key == "elapse" for t in fact.terms)
    point: Value = {}
    for dimension, (low, high) in quantity.value.items():
        value, step = (high, denied) if low < 0 else (low, -1 if denied else over)
        value *= 1 + step * _SLIGHTLY
        point[dimension] = (value, value)
    return point


def _unit(side: Meaning, quantity: Quantity) -> str:
    """What a quantity measures or counts. A date, or the number of an article, gives ""."""
    dimensions = quantity.value.keys() - {"number"}
    if not quantity.value or dimensions & {"label", "month"}:
        return ""
    around = side.syntax.words[max(quantity.nodes.start - 2, 0) : quantity.nodes.stop + 2]
    if {"age", "aged", "old"}.intersection(around):
        return "age"
    if dimensions & {"seconds", "months"}:
        return "time"
    return min(dimensions, default=side.syntax.word(quantity.nodes.stop).rstrip("s"))


def _limits(side: Meaning, quantity: Quantity) -> Value:
    """A bare number in a statute is a threshold: "has possessed it for ten years"."""
    if any(low != high for low, high in quantity.value.values()):
        return quantity.value
    after = side.syntax.words[quantity.nodes.stop : quantity.nodes.stop + 3]
    capped = "most" in after or "less" in after
    return {d: (0, v) if capped else (v, math.inf) for d, (v, _) in quantity.value.items()}
