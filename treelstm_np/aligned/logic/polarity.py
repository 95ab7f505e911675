"""Polarity, from the root down: may a phrase be made wider (upward) or narrower (downward)?

"A dog barks" entails "an animal barks", so `dog` is upward. "No dog barks" entails "no poodle
barks", so there it is downward. Each operator multiplies the polarity of its scope.
"""

from typing import NamedTuple

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.conditions import Condition
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, UP
from treelstm_np.aligned.logic.operators import Operators
from treelstm_np.aligned.logic.syntax import AUXILIARIES, CLAUSES, SUBJECTS, Syntax

_RESTRICTORS = ("amod", "compound", "nmod", "acl", "acl:relcl", "conj", "advmod", "obl")
_ARGUMENTS = ("obj", "iobj", "obl", "obl:agent", "advmod", "nmod")
_COMPLEMENTS = ("obj", "xcomp", "ccomp", "csubj", "nsubj:pass")
_ASIDES = ("because", "although", "though", "since", "whereas", "so", "as", "while", "if", "unless")


class Polarity(NamedTuple):
    """In "he left without a coat", the phrase "without a coat" is upward and `coat` downward."""

    phrase: list[int]  # of the place where the node's whole phrase stands
    word: list[int]  # of the node's own word


def polarise(syntax: Syntax, operators: Operators, conditions: list[Condition]) -> Polarity:
    """Visit each node after its head, and pass its polarity on to its children."""
    phrase, word = [UP] * len(syntax.words), [UP] * len(syntax.words)
    antecedents = {c.clause for c in conditions if c.kind == "if"}
    licensed = _with_polarity_items(syntax, operators)
    for j in syntax.top_down:
        if is_aside(syntax, j):
            phrase[j] = UP
        inside = phrase[j] * (DOWN if j in antecedents or syntax.markers[j] == "without" else UP)
        if inside != DOWN and j in licensed:
            inside = DOWN
        word[j] = inside
        children = syntax.children[j]
        if not children and j not in operators.quantifiers:
            continue
        for k in children:
            phrase[k] = inside
        for factor, scope in _scopes(syntax, operators, j, inside):
            for k in scope:
                if k == j:
                    word[j] *= factor
                else:
                    phrase[k] *= factor
    return Polarity(phrase, word)


def is_aside(syntax: Syntax, j: int) -> bool:
    """Is node j an apposition, or a relative clause after a comma? No operator reaches those."""
    if syntax.arcs[j] not in ("appos", "acl:relcl") or not syntax.is_definite(syntax.heads[j]):
        return False
    return syntax.word(min([j, *syntax.children[j]]) - 1) == "," or syntax.arcs[j] == "appos"


def _with_polarity_items(syntax: Syntax, operators: Operators) -> set[int]:
    """Embedded clauses with an `any` or `ever` that nothing inside them allows.

    Something above must be downward, such as `before` or `surprised`, even if no list has it.
    """
    clauses = set()
    for j, word in enumerate(syntax.words):
        if word in lexicon.POLARITY_ITEMS and syntax.arcs[clause := syntax.clause_of(j)] in CLAUSES:
            inside = {clause, *syntax.children[clause]}
            quantifiers = (q for k, q in operators.quantifiers.items() if k in inside)
            negated = clause in operators.negators or any(q.scope == DOWN for q in quantifiers)
            if not negated and clause not in operators.modals and syntax.arcs[clause] != "xcomp":
                clauses.add(clause)
    return clauses


def is_free_choice(syntax: Syntax, j: int, polarity: int) -> bool:
    """Does node j have an `any` that means `every`?"""
    words = (syntax.words[k] for k in (j, *syntax.find(j, "det")))
    return polarity == UP and not lexicon.FREE_CHOICE.isdisjoint(words)


def _scopes(
    syntax: Syntax, operators: Operators, j: int, inside: int
) -> list[tuple[int, list[int]]]:
    """Each operator that acts at node j: its factor, and its scope among j and j's children."""
    scopes = []
    if quantifier := operators.quantifiers.get(j):
        factor = DOWN if is_free_choice(syntax, j, inside) else quantifier.restrictor
        restrictors = [
            k
            for k in syntax.find(j, *_RESTRICTORS)
            # "No cats and no dogs" has two restrictors, and "neither the cat nor the dog" one.
            if syntax.arcs[k] != "conj"
            or syntax.conjunction(k) == "nor"
            or not (syntax.find(k, "det") or syntax.is_clause(k))
        ]
        scopes.append((factor, [j, *restrictors]))
    scopes += [(DOWN, scope_after(syntax, j, at)) for at in operators.negators.get(j, ())]
    for k in syntax.children[j]:
        factor = operators.quantifiers[k].scope if k in operators.quantifiers else UP
        if k in operators.only and syntax.arcs[k] in SUBJECTS:
            listed = syntax.find(k, "conj")  # "only Ann and Bo" does not give "only Ann"
            scopes += [(NEITHER if listed else UP, [k]), (DOWN, scope_after(syntax, j, k))]
        elif factor != UP and syntax.arcs[k] in (*SUBJECTS, *_ARGUMENTS):
            scopes.append((factor, scope_after(syntax, j, k)))
    lemma = syntax.lemmas[j]
    if lemma in lexicon.DOWNWARD_PREDICATES or syntax.word(j - 1) == "too":
        source = [k for k in syntax.children[j] if syntax.markers[k] in ("from", "of")]
        complements = syntax.find(j, *_COMPLEMENTS)
        clauses = [k for k in complements if syntax.is_clause(k)]
        scopes.append((DOWN, source + (clauses if source or clauses else complements)))
    elif lemma in ("forget", "stop"):
        scopes.append((DOWN, syntax.find(j, "xcomp")))
    return scopes


def scope_after(syntax: Syntax, j: int, at: int) -> list[int]:
    """The scope of an operator at position `at`: node j, and its own phrases after that place."""
    scope = [j]
    for k in syntax.children[j]:
        arc = syntax.arcs[k]
        if k <= at or arc == "parataxis" or (arc == "advcl" and syntax.markers[k] in _ASIDES):
            continue
        if arc == "conj" and not shares_operators(syntax, k):
            continue
        scope.append(k)
    return scope


def shares_operators(syntax: Syntax, k: int) -> bool:
    """Is conjunct k under its head's negation and modal, as in "may not eat or drink"?"""
    if syntax.find(k, *SUBJECTS, *AUXILIARIES) or syntax.conjunction(k) in ("but", "yet", "so"):
        return False
    tensed = syntax.words[k] != syntax.lemmas[k] and syntax.tags[k] == "VERB"
    head = syntax.heads[k]
    return not (tensed and syntax.words[head] == syntax.lemmas[head])  # "did not eat and left"
