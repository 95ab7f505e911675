"""Read a statute as rules: tie each proviso, list and reference to the rule that it speaks of."""

from dataclasses import dataclass, field

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.syntax import Syntax
from treelstm_np.aligned.statutes.layout import HEADINGS, Sentence
from treelstm_np.aligned.statutes.statements import Condition, Statement, statements
from treelstm_np.aligned.statutes.wording import PROVISIONS

_PRONOUNS = english.word_set("this that it same")
_REACH = 40  # how many rules back a reference is followed, which keeps the reading linear


@dataclass(slots=True)
class Rule:
    """A statement of a statute. `context` has words from elsewhere that say what it is about."""

    statement: Statement
    place: Sentence
    context: list[int] = field(default_factory=list)


def read_rules(syntax: Syntax, sentences: list[Sentence]) -> list[Rule]:
    """The rules of a statute, each with all its conditions and exceptions."""
    rules: list[Rule] = []
    listed: Condition | None = None  # the condition that the items of a list belong to
    for sentence in sentences:
        if sentence.kind == "item" and listed:
            listed.nodes += range(sentence.nodes.start - 1, sentence.nodes.stop)  # with its `)`
        elif sentence.kind != "caption":
            for statement in statements(syntax, sentence.nodes):
                referred = _referred_to(syntax, statement, sentence, rules[-_REACH:])
                rule = Rule(statement, sentence)
                if _relate(syntax, rule, referred):
                    rules.append(rule)
            listed = _list_of_cases(syntax, sentence, rules)
    return rules


def _relate(syntax: Syntax, rule: Rule, referred: list[Rule]) -> bool:
    """Let a statement act on the rules that it refers to. Is it also a rule of its own?"""
    statement, lemmas = rule.statement, syntax.lemmas
    applies = any(lemmas[j] in ("apply", "hold") for j in statement.verb)
    if applies and referred and {lemmas[j] for j in statement.subject} & (PROVISIONS | _PRONOUNS):
        scope = statement.effect[len(statement.verb) :] + statement.cases
        for earlier in referred:
            if statement.sign < 0:  # "this does not apply if ..."
                rest = range(statement.verb[-1] + 1, max(statement.nodes) + 1)
                earlier.statement.conditions.append(Condition("exception", sorted({*scope, *rest})))
            else:  # "... applies mutatis mutandis to pipes, but not to fences"
                earlier.context += scope
                earlier.statement.conditions += [
                    c for c in statement.conditions if c.kind != "condition"
                ]
        return False
    for earlier in referred:
        rule.context += earlier.statement.subject + earlier.statement.effect
        rule.context += [j for c in earlier.statement.conditions[:2] for j in c.nodes]
        earlier.statement.conditions += _qualifications(syntax, rule, earlier.statement)
    return not any(lemmas[j] == "read" for j in statement.verb)  # "'pipe' is read as 'fence'"


def _qualifications(syntax: Syntax, rule: Rule, earlier: Statement) -> list[Condition]:
    """The exceptions or waivers that a rule adds to an earlier one."""
    statement = rule.statement
    cases = [c.nodes for c in statement.conditions if c.kind == "condition"][:1]
    if _sets_a_period(syntax, statement):
        return [Condition("waiver", nodes) for nodes in (*cases, statement.effect)]
    if statement.modality == "must" and earlier.modality == "may":
        # "No notice is required if ..." eases a right, and a further duty does not end it.
        return [Condition("waiver", nodes) for nodes in cases if statement.sign < 0]
    if any(syntax.word(k - 1) == "notwithstanding" for k in statement.nodes):
        return [Condition("exception", nodes) for nodes in cases or [statement.subject]]
    overrides = rule.place.kind == "proviso" or statement.sign < 0 < earlier.sign
    return [Condition("exception", nodes) for nodes in cases if overrides]


def _sets_a_period(syntax: Syntax, statement: Statement) -> bool:
    """As in "the period is eight years if ..."."""
    number = any(english.number_in(syntax.words[j]) for j in statement.effect[:3])
    period = any(syntax.lemmas[j] == "period" for j in statement.subject[:3])
    return period and number and bool(statement.cases)


def _referred_to(
    syntax: Syntax, statement: Statement, sentence: Sentence, rules: list[Rule]
) -> list[Rule]:
    """The rules that "this", "the preceding paragraph" or "Article 5, paragraph (2)" names."""
    articles: set[str] = set()
    paragraphs: set[str] = set()
    for j in statement.nodes:
        unit = syntax.words[j].removesuffix("s")
        number = syntax.word(j + 1 + (syntax.word(j + 1) == "("))
        count = _preceding(syntax, j)
        if unit in HEADINGS and number[:1].isdigit():
            articles.add("".join(syntax.words[j + 1 : j + 2 + 2 * (syntax.word(j + 2) == "-")]))
        elif unit in HEADINGS and syntax.word(j - 1) == "this":
            articles.add(sentence.article)
        elif unit in HEADINGS and count:
            earlier = dict.fromkeys(rule.place.article for rule in reversed(rules))
            articles.update([name for name in earlier if name != sentence.article][:count])
        elif unit == "paragraph" and number.isdigit():
            paragraphs.add(number)
        elif unit == "paragraph" and count and sentence.paragraph:
            paragraphs |= {str(int(sentence.paragraph) - n - 1) for n in range(count)}
    if not articles and not paragraphs:
        if not rules or not (sentence.kind == "proviso" or _points_back(syntax, statement)):
            return []
        paragraphs = {rules[-1].place.paragraph}
    articles = articles or {sentence.article}
    found = (rule for rule in rules if rule.place.article in articles and rule.place != sentence)
    return [rule for rule in found if not paragraphs or rule.place.paragraph in paragraphs]


def _preceding(syntax: Syntax, j: int) -> int:
    """How many units "the preceding two paragraphs" names, if word j ends such a phrase."""
    if "preceding" not in syntax.words[max(j - 2, 0) : j]:
        return 0
    if (word := syntax.words[j - 1]) in english.NUMBER_WORDS:
        return english.NUMBER_WORDS.index(word)
    return _REACH if syntax.words[j].endswith("s") else 1


def _points_back(syntax: Syntax, statement: Statement) -> bool:
    """Does a statement speak of the paragraph before it, though it does not cite that?"""
    waives = statement.modality == "must" and statement.sign < 0 and len(statement.effect) <= 2
    pronoun = any(syntax.words[j] in ("this", "same") for j in statement.subject)
    return pronoun or waives or _sets_a_period(syntax, statement)


def _list_of_cases(syntax: Syntax, sentence: Sentence, rules: list[Rule]) -> Condition | None:
    """The condition that a list fills, after "in the following cases:" or "only if:"."""
    if syntax.word(sentence.nodes.stop) != ":" or not rules:
        return None
    conditions = (c for rule in rules[-_REACH:] for c in rule.statement.conditions)
    announced = (c for c in conditions if any(syntax.words[j] == "following" for j in c.nodes))
    listed = next((c for c in announced if c.nodes[0] in sentence.nodes), None)
    listed = listed or next((c for c in rules[-1].statement.conditions if not c.nodes), None)
    if not listed:
        rules[-1].statement.conditions.append(listed := Condition("condition"))
    listed.nodes.clear()
    return listed
