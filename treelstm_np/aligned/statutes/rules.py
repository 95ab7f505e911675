"""Read a statute as rules: tie each proviso, list and reference to the rule that it speaks of."""

from dataclasses import dataclass, field

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.syntax import Syntax
from treelstm_np.aligned.statutes.layout import HEADINGS, Sentence
from treelstm_np.aligned.statutes.statements import Condition, Statement, statements
from treelstm_np.aligned.statutes.wording import PROVISIONS

_PRONOUNS = english.word_set("this that it same")
_REACH = 20  # how many rules back a reference is followed, which keeps the reading linear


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
    cases = [c.nodes for c in statement.conditions if c.kind == "condition"]
    applies = any(lemmas[j] == "apply" for j in statement.verb)
    if applies and referred and {lemmas[j] for j in statement.subject} & (PROVISIONS | _PRONOUNS):
        scope = statement.effect[len(statement.verb) :] + statement.cases
        for earlier in referred:
            if statement.sign < 0:  # "this does not apply if ..."
                earlier.statement.conditions.append(Condition("exception", scope))
            else:  # "... applies mutatis mutandis to pipes, but not to fences"
                earlier.context += scope
                earlier.statement.conditions += [
                    c for c in statement.conditions if c.kind != "condition"
                ]
        return False
    overrides = rule.place.kind == "proviso" or any(
        lemmas[k] in PROVISIONS
        for c in statement.conditions
        if c.kind == "concession"  # "notwithstanding the preceding paragraph"
        for k in c.nodes
    )
    for earlier in referred:
        rule.context += earlier.statement.subject + earlier.statement.effect
        rule.context += [j for c in earlier.statement.conditions[:2] for j in c.nodes]
        if overrides and cases:
            earlier.statement.conditions.append(Condition("exception", cases[0]))
    return True


def _referred_to(
    syntax: Syntax, statement: Statement, sentence: Sentence, rules: list[Rule]
) -> list[Rule]:
    """The rules that "this", "the preceding paragraph" or "Article 5, paragraph (2)" names."""
    article, paragraphs = sentence.article, set()
    for j in statement.nodes:
        unit, number = syntax.lemmas[j], syntax.word(j + 1 + (syntax.word(j + 1) == "("))
        preceding = "preceding" in syntax.words[max(j - 2, 0) : j]
        if unit in HEADINGS and number[:1].isdigit():
            article = "".join(syntax.words[j + 1 : j + 2 + 2 * (syntax.word(j + 2) == "-")])
        elif unit in HEADINGS and preceding:
            article = next((r.place.article for r in rules[::-1] if r.place.article != article), "")
        elif unit == "paragraph" and number.isdigit():
            paragraphs.add(number)
        elif unit == "paragraph" and preceding and sentence.paragraph:
            count = 1 if syntax.words[j] == unit else int(sentence.paragraph)
            paragraphs |= {str(int(sentence.paragraph) - n - 1) for n in range(count)}
    if article == sentence.article and not paragraphs:
        if sentence.kind != "proviso" and not any(
            syntax.words[j] in ("this", "same") for j in statement.subject
        ):
            return []
        paragraphs = {rules[-1].place.paragraph} if rules else set()
    found = (rule for rule in rules if rule.place.article == article and rule.place != sentence)
    return [rule for rule in found if not paragraphs or rule.place.paragraph in paragraphs]


def _list_of_cases(syntax: Syntax, sentence: Sentence, rules: list[Rule]) -> Condition | None:
    """If a sentence ends in a colon, the condition that "the following cases" are to fill."""
    if syntax.word(sentence.nodes.stop) != ":" or not rules:
        return None
    conditions = (c for rule in rules[-_REACH:] for c in rule.statement.conditions)
    announced = (c for c in conditions if any(syntax.words[j] == "following" for j in c.nodes))
    listed = next((c for c in announced if c.nodes[0] in sentence.nodes), None)
    if not listed:
        rules[-1].statement.conditions.append(listed := Condition("condition"))
    listed.nodes.clear()
    return listed
