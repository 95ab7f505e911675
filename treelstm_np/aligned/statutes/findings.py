"""Find the rule that a claim speaks of, test its conditions, and compare the two effects.

Indices: t is a node of the text and h a node of the hypothesis.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.statutes import wording
from treelstm_np.aligned.statutes.evidence import Evidence
from treelstm_np.aligned.statutes.rules import Rule
from treelstm_np.aligned.statutes.statements import Condition, Statement
from treelstm_np.aligned.statutes.terms import Term, split, terms

_PROVISOS = ("exception", "necessary")
_WEIGHTS = (2, 0.5, 1, 0.5, 1)  # of the layers that `_best_rule` compares
_UNSAID = 0.25  # the cost of a word of a rule's main clause that the hypothesis lacks
_NEW = 2  # a claim with so many words that the statute lacks is of another effect
_NEARBY = 5  # how many later rules may override one


class Finding(NamedTuple):
    """A feature's name, and the nodes on each side that have it."""

    name: str
    text: list[int]
    hypothesis: list[int]


def judge(evidence: Evidence, rules: list[Rule], claim: Statement) -> list[Finding]:
    """The findings on one claim. The last says whether its effect follows from the rule.

    Where a rule does not reach the case, the opposite of its effect is taken to hold. That is how
    an exam reads a statute (the argument *a contrario*), though logic alone does not allow it.
    """
    n = _best_rule(evidence, rules, claim)
    rule = rules[n].statement
    found = [*_test(evidence, rule), *_other_party(evidence, rule, claim)]
    for later in rules[n + 1 : n + 1 + _NEARBY]:
        found += _override(evidence, later.statement, rule)
    follows = _same_sign(evidence, rule, claim) == _holds(found)
    a_right = rule.modality == "may" and rule.sign > 0
    if a_right and claim.modality == "must" and _comparable(evidence, rule, claim):
        found.append(Finding("right_for_duty", rule.verb, claim.verb))
        follows = claim.sign < 0  # "may" gives "need not", and never "must"
    if beyond := list(_overreach(evidence, rule, claim)):
        found, follows = found + beyond, False
    name = "effect_follows" if follows else "effect_differs"
    return [*found, Finding(name, rule.subject + rule.effect, claim.subject + claim.effect)]


def _holds(found: list[Finding]) -> bool:
    return all(finding.name == "condition_met" for finding in found)


def _best_rule(evidence: Evidence, rules: list[Rule], claim: Statement) -> int:
    """Which rule shares most with a claim. Its predicate counts most, and its conditions least."""

    def layers(side: Meaning, s: Statement) -> list[list[Term]]:
        return [terms(side, nodes) for nodes in (s.verb, s.effect, s.subject + s.effect, s.nodes)]

    def shared(old: list[Term], new: list[Term]) -> float:
        # A word that many rules have says little about which one is meant.
        each = {o.key: evidence.found(o, new) / math.sqrt(spread[o.key] or 1) for o in old}
        return sum(each.values())

    def fit(n: int) -> float:
        old = [*olds[n], olds[n][-1] + terms(evidence.text, rules[n].context)]
        unsaid = sum(not evidence.found(term, evidence.given) for term in old[2])
        both = sum(w * shared(a, b) for w, a, b in zip(_WEIGHTS, old, new, strict=True))
        return both - _UNSAID * unsaid

    new = [*layers(evidence.hypothesis, claim)[:-1], evidence.given, evidence.given]
    olds = [layers(evidence.text, rule.statement) for rule in rules]
    spread = Counter(key for old in olds for key in {term.key for term in old[-1]})
    return max(range(len(rules)), key=fit)


def _test(evidence: Evidence, rule: Statement) -> Iterator[Finding]:
    """A rule holds unless the facts deny a condition or affirm an exception."""
    main = Condition("main", rule.subject + rule.effect)
    for condition in (main, *rule.conditions):
        kind, nodes = condition.kind, condition.nodes
        if kind in ("concession", "indifferent"):
            continue
        known = _notions(evidence.text, rule) if kind in _PROVISOS else set()
        answers = [
            [evidence.ask(part, known, rule.verb) for part in alternatives]
            for alternatives in split(evidence.text, nodes)
        ]
        where = [h for row in answers for answer in row for h in answer.nodes]
        values = [{answer.value for answer in row} for row in answers]
        met = [1 in row for row in values]
        if kind == "exception":
            if any(met) and all(m or -1 not in row for m, row in zip(met, values, strict=True)):
                yield Finding("exception_met", nodes, where)
        elif any(row == {-1} for row in values) or (kind == "necessary" and not any(met)):
            yield Finding("condition_fails", nodes, where)
        elif all(met) and kind != "main":
            yield Finding("condition_met", nodes, where)


def _overreach(evidence: Evidence, rule: Statement, claim: Statement) -> Iterator[Finding]:
    """What a claim says beyond the rule, so that neither it nor its negation follows."""
    text, hypothesis = evidence.text, evidence.hypothesis
    provisos = [t for c in rule.conditions if c.kind in _PROVISOS for t in c.nodes]
    relevant = _notions(text, rule) | {term.key for term in terms(text, provisos)}
    for condition in claim.conditions:
        keys = {term.key for term in terms(hypothesis, condition.nodes)}
        balance = len(keys & relevant) - len(keys - relevant)
        if condition.kind == "indifferent" and balance > 0:  # "regardless of" what matters
            yield Finding("condition_fails", rule.effect + rule.cases, condition.nodes)
        elif condition.kind in _PROVISOS and balance < 0:  # "only if" what does not matter
            of_time = hypothesis.syntax.word(condition.nodes[0] - 1) in ("before", "until")
            if not of_time and "agree" not in keys:  # "unless otherwise agreed" is harmless
                yield Finding("beyond_rule", [], condition.nodes)
    claimed = terms(hypothesis, claim.effect)
    new = [n.node for n in claimed if not any(evidence.likeness(o, n) for o in evidence.stated)]
    if len(new) >= _NEW:
        yield Finding("beyond_rule", [], new)
    restates = not evidence.case.roles and _sign(text, rule) == _sign(hypothesis, claim)
    restates &= rule.modality != "may"  # a right for two weeks is also one for a week
    if restates and (changed := evidence.changed_number(rule.effect, claim.effect)):
        yield Finding("beyond_rule", *changed)


def _notions(text: Meaning, rule: Statement) -> set[str]:
    """What a rule speaks of, its exceptions aside."""
    return {term.key for term in terms(text, rule.subject + rule.effect + rule.cases)}


def _override(evidence: Evidence, later: Statement, rule: Statement) -> Iterator[Finding]:
    """A later rule, such as "the right is lost if ...", is an exception to the one that gave it."""
    text = evidence.text
    topic = {term.key for term in terms(text, later.subject + later.verb)}
    related = topic & {"exist", "lose", *(term.key for term in _predicate(text, rule))}
    if related and _sign(text, later) != _sign(text, rule) and _holds(list(_test(evidence, later))):
        scope = later.subject + later.effect + later.cases
        answer = evidence.ask(scope, _notions(text, rule), later.verb)
        if answer.value == 1:
            yield Finding("exception_met", scope, list(answer.nodes))


def _same_sign(evidence: Evidence, rule: Statement, claim: Statement) -> bool:
    """Do the two both grant their effect, or both deny it?"""
    text, hypothesis = evidence.text, evidence.hypothesis
    sign = _sign(hypothesis, claim)
    if any(condition.kind == "necessary" for condition in claim.conditions):
        sign = -sign  # see `read_case`
    lemmas = {hypothesis.syntax.lemmas[h] for h in claim.subject[:3] + claim.verb}
    if lemmas & wording.PROVISIONS and lemmas & {"apply", "extend"}:  # "the rule applies to fences"
        return sign > 0
    old, new = _predicate(text, rule), _predicate(hypothesis, claim)
    if old and new and evidence.likeness(old[0], new[0]) < 0:
        sign = -sign
    return sign == _sign(text, rule)


def _sign(side: Meaning, statement: Statement) -> int:
    """-1 for "is void", "has no effect", "is lost" and "may not be exercised"."""
    return statement.sign * math.prod(term.sign for term in _predicate(side, statement))


def _predicate(side: Meaning, statement: Statement) -> list[Term]:
    last = [j for j in statement.verb[-1:] if side.syntax.lemmas[j] not in wording.REVERSING]
    return terms(side, last, statement.verb)


def _comparable(evidence: Evidence, rule: Statement, claim: Statement) -> bool:
    """One party's right to demand is the other's duty, so the two differ in party and modality."""
    sides = (terms(evidence.text, rule.verb), terms(evidence.hypothesis, claim.verb))
    return len({any(term.key == "demand" for term in side) for side in sides}) == 1


def _other_party(evidence: Evidence, rule: Statement, claim: Statement) -> Iterator[Finding]:
    """Does the claim put the effect on a party that has another role in the statute?"""
    old, new = _bearer(evidence.text, rule), _bearer(evidence.hypothesis, claim)
    wanted, given = evidence.party(evidence.text, old), evidence.party(evidence.hypothesis, new)
    if wanted and given and not wanted & given and _comparable(evidence, rule, claim):
        yield Finding("other_party", rule.subject + rule.effect, claim.subject + claim.effect)


def _bearer(side: Meaning, statement: Statement) -> list[int]:
    """Where to look for that party: after `by`, then in the subject, then after the verb."""
    syntax, subject, effect = side.syntax, statement.subject, statement.effect
    agent = [k for n, j in enumerate(effect) if syntax.words[j] == "by" for k in effect[n : n + 4]]
    commas = [n for n, j in enumerate(subject) if syntax.words[j] == ","]
    start = commas[-1] + 1 if commas and commas[-1] < len(subject) - 1 else 0
    stop = next((n for n, j in enumerate(subject) if n > start and syntax.tags[j] == "ADP"), None)
    head = [j for j in subject[start:stop] if syntax.word(j + 1) not in ("'s", "’s")]
    return agent + head + effect[: len(statement.verb) + 4]
