"""Read a hypothesis as parties, facts and a claim."""

from typing import NamedTuple

from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.statutes import wording
from treelstm_np.aligned.statutes.layout import sentences
from treelstm_np.aligned.statutes.statements import Statement, statements
from treelstm_np.aligned.statutes.terms import Term, is_party, is_role, split, terms


class Fact(NamedTuple):
    """A clause or phrase that the hypothesis takes as given."""

    nodes: list[int]
    terms: list[Term]
    sign: int  # -1 after `unless` or `only if`


class Case(NamedTuple):
    """`claims` are the statements of the last sentence. `roles` has each party's possible roles."""

    claims: list[Statement]
    facts: list[Fact]
    roles: dict[str, set[str]]


_MODALS = frozenset(("may", "must", "shall"))
_SIGNS = {"exception": -1, "necessary": -1}


def read_case(side: Meaning) -> Case:
    """ "E only if C" is read as the claim that E fails, given that C does."""
    syntax = side.syntax
    read = [statements(syntax, sentence.nodes) for sentence in sentences(syntax.words)] or [[]]
    facts = []
    for sentence in read:
        for statement in sentence:
            claimed = statement.verb if sentence is read[-1] else []
            spans = [
                (c.nodes, _SIGNS.get(c.kind, 1))
                for c in statement.conditions
                if c.kind != "indifferent"
            ]
            for nodes, sign in [(statement.subject + statement.effect, 1), *spans]:
                parts = (part for alternatives in split(side, nodes) for part in alternatives)
                facts += [Fact(part, terms(side, part, claimed), sign) for part in parts]
    return Case(read[-1], facts, _roles(side))


def is_case_under_a_rule(text: Meaning, hypothesis: Meaning) -> bool:
    """As in "A seller must deliver", and "B is a seller. B must deliver"."""
    if _MODALS.isdisjoint(text.syntax.words):
        return False
    return not any(map(is_party, text.syntax.words)) and any(_roles(hypothesis).values())


def _roles(side: Meaning) -> dict[str, set[str]]:
    """From "seller A", "B, the agent of A" and "A sold land to B"."""
    syntax = side.syntax
    parties = [j for j, word in enumerate(syntax.words) if is_party(word)]
    roles: dict[str, set[str]] = {syntax.words[j]: set() for j in parties}
    for j, after in zip(parties, [*parties[1:], None], strict=False):
        own = roles[syntax.words[j]]
        named = [j - 1]
        if syntax.word(j + 1) in (",", "is", "as") and syntax.word(j + 2) in ("a", "an", "the"):
            named += [j + 3, j + 4]
        own |= {role_at(side, k) for k in named if 0 <= k < len(syntax.words)} - {""}
        verb = j + 1 + (syntax.word(j + 1) in ("has", "had", "who"))
        if deal := wording.DEALS.get("".join(syntax.lemmas[verb : verb + 1])):
            own.add(deal[0])
            if after and (after == verb + 1 or syntax.words[after - 1] in ("to", "from", "with")):
                roles[syntax.words[after]].add(deal[1])
    return roles


def role_at(side: Meaning, j: int) -> str:
    """The role that word j names, by its usual name, or ""."""
    lemma = side.syntax.lemmas[j]
    return wording.NOTIONS.get(lemma, (lemma,))[0] if is_role(side, j) else ""
