"""Run each step of the logic on one text, before it meets the other."""

from dataclasses import dataclass, replace
from itertools import chain, pairwise

from treelstm_np.aligned import english
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.arguments import Arguments, find_arguments, find_ellipses
from treelstm_np.aligned.logic.assertion import Status, assert_clauses
from treelstm_np.aligned.logic.conditions import Condition, find_conditions, only_frames_a_condition
from treelstm_np.aligned.logic.operators import Operators, find_operators
from treelstm_np.aligned.logic.polarity import Polarity, polarise
from treelstm_np.aligned.logic.pronouns import resolve_pronouns
from treelstm_np.aligned.logic.quantities import Quantity, quantities
from treelstm_np.aligned.logic.syntax import Syntax

Way = tuple[str, bool]  # a role, and whether the neighbour is the one that fills it
_GRAMMATICAL = ("cc:preconj", "expl", "det", "fixed")
_SYMBOLS = frozenset("<>=+%$£€¥°")
# The function words that say something when they stand alone, as in "is over" and "too hot".
_ADVERBS = english.word_set(
    """in on up down out off over under above below inside outside before after behind near through
    across around against here there very too just"""
)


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
    denied: set[str]  # the lemmas of the terms that the text denies outright

    def stated_sign(self, j: int) -> int | None:
        """If another sentence states or denies what phrase j says, the sign that it has there."""
        syntax, lemmas = self.syntax, self.syntax.lemmas
        own = (k for k in syntax.subtree(j) if self.status[k].opened in ("", self.status[j].opened))
        wanted = {lemmas[k] for k in own if k in self.neighbours}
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
        others = (k for k in syntax.children[first] if syntax.arcs[k] == "conj")
        rivals = (k for k in chain([first], others) if k != j and syntax.conjunction(k) == "or")
        affirmed = self.status[j].sign > 0 and syntax.conjunction(j) == "or"
        return affirmed and all(syntax.lemmas[k] in self.denied for k in rivals)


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
    for pronoun, noun in resolve_pronouns(syntax).items():
        arguments.aliases.setdefault(noun, []).append(pronoun)
        arguments.aliases.setdefault(pronoun, []).append(noun)
    neighbours = _neighbours(syntax, arguments, terms)
    denied = {syntax.lemmas[j] for j in terms if status[j][:2] == (-1, "")}
    parts = (operators, conditions, polarity, status, arguments, terms, neighbours, denied)
    return Meaning(syntax, numbers, *parts)


def _neighbours(
    syntax: Syntax, arguments: Arguments, terms: list[int]
) -> dict[int, list[tuple[Way, int]]]:
    ties = [(j, role, k) for j, filled in arguments.of.items() for role, k in filled]
    ties += [(syntax.heads[k], "conj", k) for k in terms if syntax.arcs[k] in ("conj", "appos")]
    if syntax.ordered:
        sentence = syntax.sentences
        ties += [(j, "next", k) for j, k in pairwise(terms) if sentence[j] == sentence[k]]
    neighbours: dict[int, list[tuple[Way, int]]] = {j: [] for j in terms}
    for j, role, k in ties:
        if j in neighbours and k in neighbours:
            neighbours[j].append(((role, True), k))
            neighbours[k].append(((role, False), j))
    return neighbours


def _is_term(syntax: Syntax, j: int) -> bool:
    """Every word is a term, unless its role in the sentence is grammatical or emphatic."""
    word, arc, tag, head = syntax.words[j], syntax.arcs[j], syntax.tags[j], syntax.heads[j]
    if arc in ("case", "mark", "aux", "aux:pass", "cop", "cc", "discourse") or not word:
        return False
    if not english.is_content(word) and word not in english.FUNCTION_WORDS:
        return word in _SYMBOLS
    if word in lexicon.NEGATORS or (arc in _GRAMMATICAL and word in english.FUNCTION_WORDS):
        return False
    if _is_emphatic(syntax, j):
        return False
    if word in lexicon.PRONOUNS:
        relative = word == "that" and syntax.arcs[head] == "acl:relcl"
        return not relative and not (word == "it" and syntax.find(head, "ccomp"))
    if word == "only":  # in "only if" it is part of the condition
        marked = syntax.arcs[j + 1 : j + 2] in (["mark"], ["case"]) or syntax.word(j + 1) == "when"
        marked = marked or (head == j + 1 and any(k > head for k in syntax.find(head, "obl")))
        return not marked and syntax.word(j - 1) != "not"
    if word not in english.FUNCTION_WORDS or word in lexicon.GENERIC_NOUNS:
        return True
    if word in ("where", "when", "why", "how"):  # "knows where he left" is not "knows why he left"
        return syntax.arcs[head] in ("ccomp", "xcomp")
    if tag == "NOUN":
        return word in english.ALSO_NOUNS
    adverb = arc in ("compound:prt", "advmod") or syntax.is_clause(j)
    return (adverb and word in _ADVERBS) or syntax.lemmas[j] == "have"


def _is_emphatic(syntax: Syntax, j: int) -> bool:
    """`just` is in "just left" but not in "was just", and `well` is not in "played well"."""
    word, head, before = syntax.words[j], syntax.heads[j], syntax.word(j - 1)
    if (before, word) in (("of", "course"), ("as", "well")):
        return syntax.word(j + 1) != "as" or syntax.arcs[j] != "advmod"
    if syntax.arcs[j] not in ("advmod", "dep", ""):
        return False
    if word == "long":
        return before == syntax.word(j + 1) == "as"
    intensifies = word in ("too", "well") and head == j + 1  # "too hot", "well made"
    anywhere = word in lexicon.CONNECTIVES or (before == "," and word in lexicon.EMPHATIC)
    early = word in lexicon.EMPHATIC and (j < head or not syntax.arcs[j])
    return (anywhere or early) and not intensifies
