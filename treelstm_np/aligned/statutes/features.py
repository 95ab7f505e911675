"""The findings on a statute and a hypothesis, as features of their nodes and in words."""

import numpy as np

from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.statutes.evidence import Evidence
from treelstm_np.aligned.statutes.facts import is_case_under_a_rule
from treelstm_np.aligned.statutes.findings import Finding, judge
from treelstm_np.aligned.statutes.layout import is_statute, sentences
from treelstm_np.aligned.statutes.rules import read_rules
from treelstm_np.arrays import Array
from treelstm_np.trees import Tree

# Each feature, and what it says of the words that have it.
STATUTE_FINDINGS = {
    "condition_met": "The facts meet a condition of the rule",
    "condition_fails": "The facts do not meet a condition of the rule",
    "exception_met": "The facts fall under an exception to the rule",
    "other_party": "The rule speaks of another party than the claim does",
    "right_for_duty": "The rule gives a right, and the claim speaks of a duty",
    "beyond_rule": "The claim has an effect, a condition or a number that the rule lacks",
    "effect_follows": "On these facts, the rule has the effect that is claimed",
    "effect_differs": "On these facts, the rule does not have the effect that is claimed",
}
_COLUMN = {name: n for n, name in enumerate(STATUTE_FINDINGS)}
MAX_CLAIMS = 4  # main clauses of a hypothesis's last sentence, each of which meets every rule


def find(text: Meaning, hypothesis: Meaning, link: Array) -> list[Finding]:
    """What the rules of a text say of a hypothesis. `link` (n, m) relates their words.

    There are findings only if the text is drafted as a statute and the hypothesis is not, or if
    the text gives a right or duty and the hypothesis is a case with parties.
    """
    old, new = text.syntax.words, hypothesis.syntax.words
    if not (is_statute(old) or is_case_under_a_rule(text, hypothesis)) or is_statute(new):
        return []
    rules = read_rules(text.syntax, list(sentences(old)))
    evidence = Evidence(text, hypothesis, link, rules)
    claims = evidence.case.claims[:MAX_CLAIMS] if rules else []
    return [finding for claim in claims for finding in judge(evidence, rules, claim)]


def statute_features(text: Meaning, hypothesis: Meaning, link: Array) -> Array:
    """(n + m, len(STATUTE_FINDINGS)) for the text's nodes and then the hypothesis's."""
    findings, (n, m) = find(text, hypothesis, link), link.shape
    features = np.zeros((n + m, len(_COLUMN)), np.float32)
    for name, old, new in findings:
        features[old, _COLUMN[name]] = features[n:][new, _COLUMN[name]] = 1
    # Every claim must follow. All of the hypothesis is told, or long facts would dilute the mean.
    if findings:
        differs = any(finding.name == "effect_differs" for finding in findings)
        features[n:, -2:] = (not differs, differs)
    return features


def without_captions(tree: Tree) -> Tree:
    """The tree with a dash for each word of a caption, so that none attracts the alignment."""
    words = [word.lower() for word in tree.words] if "(" in tree.words else []
    hidden = {j for s in sentences(words) if s.kind == "caption" for j in s.nodes[1:-1]}
    if not hidden:
        return tree

    def hide(values: tuple[str, ...] | None, filler: str) -> list[str] | None:
        return [filler if j in hidden else value for j, value in enumerate(values or ())] or None

    lemmas, tags, entities = hide(tree.lemmas, "-"), hide(tree.tags, ""), hide(tree.entities, "")
    return Tree(hide(tree.words, "-") or (), tree.parents, lemmas, tags, tree.relations, entities)
