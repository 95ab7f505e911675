"""Find the rule that a claim speaks of, test its conditions, and compare the two effects.

Indices: t is a node of the text and h a node of the hypothesis.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.statutes import wording
from treelstm_np.aligned.statutes.evidence import Evidence
from treelstm_np.aligned.statutes.rules import Rule
from treelstm_np.aligned.statutes.statements import Condition, Statement
from treelstm_np.aligned.statutes.terms import Term, split, terms

_PROVISOS = ("exception", "necessary")
_NEARBY = 5  # how many later rules may override one
_SHORTLIST = 4  # the rules whose conditions are tested before one is chosen
# What each sign adds to the score of a rule, as the one that a claim speaks of.
_SCORES = {
    "article": 0.7,  # each of these five counts words
    "predicate": 1.0,
    "main_clause": 0.5,
    "anywhere": 0.4,
    "unsaid": -0.4,
    "party": 0.4,
    "modality": 0.6,
    "condition_met": 0.9,
    "condition_fails": -0.4,
}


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
    if _is_default_rule(evidence, rule, claim):
        return [_verdict(rule, claim, follows=claim.sign > 0)]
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
    return [*found, _verdict(rule, claim, follows=follows)]


def _verdict(rule: Statement, claim: Statement, *, follows: bool) -> Finding:
    name = "effect_follows" if follows else "effect_differs"
    return Finding(name, rule.subject + rule.effect, claim.subject + claim.effect)


def _is_default_rule(evidence: Evidence, rule: Statement, claim: Statement) -> bool:
    """Does "the parties may agree that ..." meet a rule with "unless otherwise agreed"?"""
    exceptions = [t for c in rule.conditions if c.kind == "exception" for t in c.nodes]
    sides = (terms(evidence.text, exceptions), terms(evidence.hypothesis, claim.verb))
    return claim.modality == "may" and all(any(t.key == "agree" for t in side) for side in sides)


def _holds(found: list[Finding]) -> bool:
    return all(finding.name == "condition_met" for finding in found)


def _best_rule(evidence: Evidence, rules: list[Rule], claim: Statement) -> int:
    """Which rule a claim speaks of: one that shares its words, and whose conditions are met."""
    text, hypothesis = evidence.text, evidence.hypothesis
    predicate = terms(hypothesis, claim.verb)
    lemmas = {hypothesis.syntax.lemmas[h] for h in claim.subject + claim.effect}
    party = evidence.party(hypothesis, _bearer(hypothesis, claim))
    mentioned = {term.node: evidence.found(term, evidence.given) for term in evidence.stated}
    owns = [terms(text, rule.statement.nodes) for rule in rules]
    spread = Counter(key for own in owns for key in {term.key for term in own})
    articles: dict[str, set[str]] = {rule.place.article: set() for rule in rules}
    for rule, own in zip(rules, owns, strict=True):
        articles[rule.place.article] |= {term.key for term in own if mentioned.get(term.node) == 1}

    def by_words(n: int) -> float:
        rule = rules[n].statement
        main = terms(text, rule.subject + rule.effect)
        # A word that many rules have says little about which one is meant.
        shared = {
            term.key: mentioned.get(term.node, 0) / math.sqrt(spread[term.key] or 1)
            for term in owns[n] + terms(text, rules[n].context)
        }
        signs = {
            "article": len(articles[rules[n].place.article]),
            "predicate": sum(evidence.found(term, predicate) for term in terms(text, rule.verb)),
            "main_clause": len(lemmas & {text.syntax.lemmas[term.node] for term in main}),
            "anywhere": sum(shared.values()),
            "unsaid": sum({term.key: 1 - mentioned.get(term.node, 0) for term in main}.values()),
            "party": bool(party & evidence.party(text, _bearer(text, rule))),
            "modality": rule.modality == claim.modality != "",
        }
        return sum(_SCORES[name] * value for name, value in signs.items())

    def by_conditions(n: int) -> float:
        names = {finding.name for finding in _test(evidence, rules[n].statement)}
        return sum(_SCORES.get(name, 0) for name in names)

    scores = {n: by_words(n) for n in range(len(rules))}
    shortlist = sorted(scores, key=lambda n: -scores[n])[:_SHORTLIST]
    return max(shortlist, key=lambda n: scores[n] + by_conditions(n))


def _test(evidence: Evidence, rule: Statement) -> Iterator[Finding]:
    """A rule holds unless the facts deny a condition or affirm an exception."""
    main = Condition("main", rule.subject + rule.effect)
    waivers = {
        evidence.ask(c.nodes, set(), []).value for c in rule.conditions if c.kind == "waiver"
    }
    tested = ("exception",) if waivers == {1} else ("main", "condition", *_PROVISOS)
    for condition in (main, *rule.conditions):
        kind, nodes = condition.kind, condition.nodes
        if kind not in tested:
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
    regardless = any(c.kind in ("indifferent", "concession") for c in rule.conditions)
    for condition in claim.conditions:
        keys = {term.key for term in terms(hypothesis, condition.nodes)}
        # "Unless otherwise agreed" is harmless in any claim.
        irrelevant = len(keys - relevant) > len(keys & relevant) and "agree" not in keys
        of_time = hypothesis.syntax.word(min(condition.nodes, default=0) - 1) in ("before", "until")
        if condition.kind == "indifferent" and not regardless:
            yield Finding("beyond_rule", provisos + rule.cases, condition.nodes)
        elif condition.kind in _PROVISOS and irrelevant and not of_time:
            yield Finding("beyond_rule", [], condition.nodes)

    sweeping = wording.ABSOLUTES if provisos else frozenset()
    if claim.sign > 0 and wording.TOTALS.isdisjoint(text.syntax.words[t] for t in rule.nodes):
        sweeping |= wording.TOTALS
    if words := [h for h in claim.nodes if hypothesis.syntax.words[h] in sweeping]:
        yield Finding("beyond_rule", provisos, words)

    claimed = terms(hypothesis, claim.effect)
    new = [n.node for n in claimed if not any(evidence.likeness(o, n) for o in evidence.stated)]
    if len(new) == len(claimed) > 1:  # one unknown word is usually a paraphrase
        yield Finding("beyond_rule", [], new)

    if evidence.case.roles:  # a fact pattern has dates and numbers of its own
        return
    start, other = _anchor(text, rule), _anchor(hypothesis, claim)
    unsaid = [o.node for o in start if not evidence.found(o, other)]
    new = [n.node for n in other if not any(evidence.likeness(o, n) for o in start)]
    if unsaid and new:
        yield Finding("beyond_rule", unsaid, new)
    # A right for two weeks is also one for a week.
    restates = rule.modality != "may" and _sign(text, rule) == _sign(hypothesis, claim)
    if restates and (changed := evidence.changed_number(rule.effect, claim.effect)):
        yield Finding("beyond_rule", *changed)


def _anchor(side: Meaning, statement: Statement) -> list[Term]:
    """The event in "from the time of delivery", "at the time when ..." or "ten days after ..."."""
    words, nodes = side.syntax.words, sorted(statement.nodes)
    for n, j in enumerate(nodes):
        point = words[j] in ("time", "day", "date") and words[j - 2] in ("from", "at")
        period = words[j].removesuffix("s") in ("day", "week", "month", "year")
        if point or (period and side.syntax.word(j + 1) in ("from", "after")):
            return terms(side, takewhile(lambda k: words[k] != ",", nodes[n + 1 :]))
    return []


def _notions(text: Meaning, rule: Statement) -> set[str]:
    """What a rule speaks of, its exceptions aside."""
    return {term.key for term in terms(text, rule.subject + rule.effect + rule.cases)}


def _override(evidence: Evidence, later: Statement, rule: Statement) -> Iterator[Finding]:
    """A later rule, such as "the right is lost if ...", is an exception to the one that gave it."""
    text = evidence.text
    topic = {term.key for term in terms(text, later.subject + later.verb)}
    related = topic & {"exist", "lose", *(term.key for term in _predicate(text, rule))}
    if related and _sign(text, later) != _sign(text, rule) and _holds(list(_test(evidence, later))):
        answer = evidence.ask(later.cases, _notions(text, rule), later.verb)
        if answer.value == 1:
            yield Finding("exception_met", later.nodes, list(answer.nodes))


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
    be = any(syntax.lemmas[j] == "be" for j in statement.verb)
    passive = be and syntax.tags[statement.verb[-1]] == "VERB"
    by = [n for n, j in enumerate(effect) if passive and syntax.words[j] == "by"]
    agent = [k for n in by for k in effect[n : n + 4]]
    commas = [n for n, j in enumerate(subject) if syntax.words[j] == ","]
    start = commas[-1] + 1 if commas and commas[-1] < len(subject) - 1 else 0
    stop = next((n for n, j in enumerate(subject) if n > start and syntax.tags[j] == "ADP"), None)
    head = [j for j in subject[start:stop] if syntax.word(j + 1) not in ("'s", "’s")]
    if passive and statement.modality == "may":
        return agent  # "may be asserted against the buyer" does not say who has the right
    return agent + head + effect[: len(statement.verb) + 4]
