"""Run each step of the logic on one text, before it meets the other."""

from dataclasses import dataclass, replace
from itertools import pairwise

from treelstm_np.aligned import english
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.arguments import Arguments, find_arguments, find_ellipses
from treelstm_np.aligned.logic.assertion import Status, assert_clauses
from treelstm_np.aligned.logic.conditions import Condition, find_conditions, only_frames_a_condition
from treelstm_np.aligned.logic.operators import Operators, find_operators
from treelstm_np.aligned.logic.polarity import Polarity, polarise
from treelstm_np.aligned.logic.quantities import Quantity, quantities
from treelstm_np.aligned.logic.syntax import Syntax

Way = tuple[str, bool]  # a role, and whether the neighbour is the one that fills it
_GRAMMATICAL = english.word_set("aux aux:pass cop mark case cc cc:preconj expl det fixed discourse")


@dataclass(frozen=True, slots=True)
class Meaning:
    """All that the logic knows of one text.

    `terms` are the nodes that name a thing, an event, a property or a quantity, from left to
    right. Only they are aligned and edited. The other words show in the terms' polarity and status.
    `neighbours` lists, for each term, the terms beside it and those that an argument ties it to.
    """

    syntax: Syntax
    quantities: dict[int, Quantity]
    operators: Operators
    conditions: list[Condition]
    polarity: Polarity
    status: list[Status]
    arguments: Arguments
    terms: list[int]
    neighbours: dict[int, list[tuple[Way, int]]]

    def stated_sign(self, j: int) -> int | None:
        """If another sentence states or denies what phrase j says, the sign that it has there."""
        syntax, lemmas = self.syntax, self.syntax.lemmas
        wanted = {lemmas[k] for k in syntax.subtree(j) if k in self.neighbours}
        wanted -= lexicon.PRONOUNS | lexicon.GENERIC_NOUNS
        for k in self.terms:
            elsewhere = lemmas[k] == lemmas[j] and syntax.sentences[k] != syntax.sentences[j]
            if elsewhere and not self.status[k].opened and syntax.is_clause(k):
                shared = wanted & {lemmas[m] for m in syntax.subtree(k)}
                if 3 * len(shared) >= 2 * len(wanted):
                    return self.status[k].sign
        return None

    def has_no_rival(self, j: int) -> bool:
        """In "tea or coffee, but not tea", is node j the one alternative that is not denied?"""
        syntax = self.syntax
        first = syntax.heads[j] if syntax.arcs[j] == "conj" else j
        rivals = {
            first,
            *(k for k in syntax.find(first, "conj") if syntax.conjunction(k) == "or"),
        } - {j}
        denied = {syntax.lemmas[k] for k in self.terms if self.status[k][:2] == (-1, "")}
        return (
            self.status[j].sign > 0
            and bool(rivals)
            and all(syntax.lemmas[k] in denied for k in rivals)
        )


def interpret(syntax: Syntax) -> Meaning:
    """From a tree to its meaning."""
    if ellipses := find_ellipses(syntax):
        lemmas = [syntax.lemmas[ellipses.get(j, j)] for j in range(len(syntax.words))]
        syntax = replace(syntax, lemmas=lemmas)
    numbers = quantities(syntax)
    operators = find_operators(syntax, numbers)
    conditions = find_conditions(syntax, operators)
    status, transparent = assert_clauses(syntax, operators, conditions)
    logical = operators.words | transparent
    logical.update(j for quantity in numbers.values() for j in quantity.nodes)
    logical |= only_frames_a_condition(syntax, conditions)
    words = {j for j in range(len(syntax.words)) if j not in logical and _is_term(syntax, j)}
    terms = sorted(words | ellipses.keys() | {j for j in numbers if numbers[j].value})
    polarity = polarise(syntax, operators, conditions)
    arguments = find_arguments(syntax, numbers, ellipses)
    neighbours = _neighbours(syntax, arguments, terms)
    return Meaning(
        syntax, numbers, operators, conditions, polarity, status, arguments, terms, neighbours
    )


def _neighbours(
    syntax: Syntax, arguments: Arguments, terms: list[int]
) -> dict[int, list[tuple[Way, int]]]:
    ties = [(j, role, k) for j, filled in arguments.of.items() for role, k in filled]
    ties += [(syntax.heads[k], "conj", k) for k in terms if syntax.arcs[k] in ("conj", "appos")]
    if syntax.ordered:
        ties += [(j, "next", k) for j, k in pairwise(terms)]
    neighbours: dict[int, list[tuple[Way, int]]] = {j: [] for j in terms}
    for j, role, k in ties:
        if j in neighbours and k in neighbours:
            neighbours[j].append(((role, True), k))
            neighbours[k].append(((role, False), j))
    return neighbours


def _is_term(syntax: Syntax, j: int) -> bool:
    word, arc = syntax.words[j], syntax.arcs[j]
    if arc in _GRAMMATICAL and word in english.FUNCTION_WORDS:
        return False
    if word in lexicon.EMPHATIC or word in lexicon.NEGATORS or arc in ("case", "mark"):
        return False
    if word == "long" and syntax.word(j - 1) == syntax.word(j + 1) == "as":
        return False
    if word in lexicon.PRONOUNS:
        relative = word == "that" and syntax.arcs[syntax.heads[j]] == "acl:relcl"
        return not relative and not (word == "it" and syntax.find(syntax.heads[j], "ccomp"))
    if word == "only":  # in "only if" it is part of the condition
        marked = syntax.arcs[j + 1 : j + 2] in (["mark"], ["case"]) or syntax.word(j + 1) == "when"
        return not marked and syntax.word(j - 1) != "not"
    place = word in english.OPPOSITES and arc in ("compound:prt", "advmod", "root")
    place = place and word not in ("to", "from", "for")
    return (
        english.is_content(word)
        or place
        or word in lexicon.GENERIC_NOUNS
        or word == "very"
        or syntax.lemmas[j] == "have"
    )
