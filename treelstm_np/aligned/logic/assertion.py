"""Assertion, from the root down: is each clause stated, denied or left open?

"She managed to leave" states that she left, "she failed to leave" denies it, and "she hoped to
leave" leaves it open.
"""

from typing import NamedTuple

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.conditions import Condition, is_past
from treelstm_np.aligned.logic.lexicon import PLAIN, Signature, negate_strength
from treelstm_np.aligned.logic.operators import Operators
from treelstm_np.aligned.logic.polarity import is_aside, shares_operators
from treelstm_np.aligned.logic.syntax import AUXILIARIES, SUBJECTS, Syntax

_COMPLEMENTS = ("ccomp", "xcomp", "csubj", "csubj:pass")
_NOUN_MODIFIERS = ("amod", "appos", "nmod:poss", "compound")


class Status(NamedTuple):
    """What a text commits itself to, for one clause and the words in it."""

    sign: int = 1  # -1 if the clause is negated
    # Why the clause is left open, if it is: `reported`, `embedded`, `condition` or `alternative`.
    opened: str = ""
    force: int = PLAIN  # the strength of its modal, with any negation moved inside the modal
    tense: str = ""  # `past`, `former` (used to), `present`, `future`, or "" if it has none


def assert_clauses(
    syntax: Syntax, operators: Operators, conditions: list[Condition]
) -> tuple[list[Status], set[int]]:
    """The status of each node, and the predicates that only pass a status on, such as `manage`."""
    status, transparent = [Status()] * len(syntax.words), set[int]()
    clauses = {condition.clause for condition in conditions}
    contexts = status.copy()  # each clause's status before its own negation and modal
    for j in syntax.top_down:
        head = syntax.heads[j]
        if not syntax.is_clause(j):
            aside = syntax.arcs[j] in _NOUN_MODIFIERS and syntax.arcs[head] in SUBJECTS
            presupposed = (aside and head not in operators.quantifiers) or is_aside(syntax, j)
            status[j] = Status() if presupposed else status[head]
            wanted = syntax.arcs[j] == "obj" or syntax.markers[j] in ("of", "for")
            if wanted and syntax.lemmas[head] in lexicon.INTENSIONAL and not syntax.is_definite(j):
                status[j] = status[j]._replace(opened=status[j].opened or "embedded")
            if j in operators.negators:
                status[j] = status[j]._replace(sign=-status[j].sign)
            continue
        if head < 0:
            question = syntax.children[j] and syntax.words[syntax.children[j][-1]] == "?"
            context = Status(opened="embedded" if question else "")
        elif j in clauses:
            context = Status(opened="condition")
        elif syntax.arcs[j] == "conj":
            context = status[head] if shares_operators(syntax, j) else contexts[head]
        elif is_complement(syntax, j):
            context = _complement(syntax, j, status[head], transparent)
        else:
            context = _adjunct(syntax, j, status[head])
        contexts[j] = context
        status[j] = _own_operators(syntax, operators, j, context)
    return status, transparent


def is_complement(syntax: Syntax, j: int) -> bool:
    """Is clause j an argument of its head, as in "wants to go" or "barred from going"?"""
    arc, head, marker = syntax.arcs[j], syntax.heads[j], syntax.markers[j]
    if arc in _COMPLEMENTS:
        # A parser makes the first of two clauses that a comma joins a complement of the second.
        joined = j < head and arc == "ccomp" and syntax.lemmas[head] not in lexicon.REPORTING
        return not joined or not syntax.find(head, "obj", "cop", "obl", "xcomp")
    if arc == "acl":
        return marker in ("that", "to", "whether")
    return arc == "advcl" and marker in ("from", "in", "of", "about", "on")


def _complement(syntax: Syntax, j: int, above: Status, transparent: set[int]) -> Status:
    head = syntax.heads[j]
    lemma, infinitive = syntax.lemmas[head], syntax.markers[j] == "to"
    if syntax.markers[j] in ("whether", "if"):
        return Status(opened="embedded")
    if syntax.words[head] == "provided" and not syntax.find(head, *SUBJECTS):
        transparent.add(head)
        return Status()
    if syntax.word(head - 1) == "so" and syntax.markers[j] == "that":  # "so big that it fell"
        return above
    bare = not syntax.find(head, "obj")
    if syntax.words[head] == "going" and infinitive:
        transparent.add(head)
        return above._replace(tense="future")
    if syntax.words[head] == "used" and infinitive and bare and syntax.find(head, "nsubj"):
        transparent.add(head)
        return above._replace(tense="former")
    achieved = lemma in ("able", "unable") and above.tense == "past"  # "was able to" is "managed"
    if achieved and (lemma == "able") == (above.sign > 0):
        transparent.add(head)
        return above._replace(sign=1)
    strength = lexicon.MODAL_PREDICATES.get(lemma, 0)
    if strength and (lemma != "have" or (infinitive and bare)):
        if bare:
            transparent.add(head)
        sign = above.sign * (1 if strength > 0 else -1)
        force = abs(strength) if sign > 0 else negate_strength(abs(strength))
        return Status(sign, above.opened, force)
    signature = lexicon.SIGNATURES.get(lemma, Signature(0, 0))
    if infinitive:
        signature = lexicon.BEFORE_INFINITIVE.get(lemma, signature)
    elif syntax.markers[j] == "from" and lemma in ("keep", "stop"):
        signature = Signature(-1, 0)
    if signature == lexicon.FACTIVE:
        return Status()
    if signature.affirmed == -signature.negated != 0 and bare:
        transparent.add(head)
    if sign := signature.affirmed if above.sign > 0 else signature.negated:
        return above._replace(sign=sign)
    reported = lemma in lexicon.REPORTING and above[:3] == Status()[:3]
    return Status(opened="reported" if reported else "embedded")


def _adjunct(syntax: Syntax, j: int, above: Status) -> Status:
    """Most clauses that modify something are presupposed: they hold even if the rest is denied."""
    marker, head = syntax.markers[j], syntax.heads[j]
    if marker == "without":
        return Status(-above.sign, above.opened)
    concessive = (
        marker in lexicon.TEMPORAL_MARKERS and syntax.words[min(syntax.subtree(j))] == "even"
    )
    if marker in lexicon.OPEN_MARKERS or concessive:
        return Status(opened="embedded")
    if syntax.arcs[j] in ("acl", "acl:relcl"):
        verb = syntax.heads[head]
        # "There is no dog barking" denies the barking.
        existential = syntax.arcs[head] == "nsubj" and syntax.find(verb, "expl")
        return above if existential else Status(opened=above.opened * (above.opened == "condition"))
    return Status() if marker or syntax.find(j, *SUBJECTS) else above


def _own_operators(syntax: Syntax, operators: Operators, j: int, context: Status) -> Status:
    """Apply predicate j's own negations, modal, disjunction and tense."""
    sign, opened, force, tense = context
    negations = len(operators.negators.get(j, ()))
    for k in (j, *syntax.children[j]):
        own = k == j or not syntax.is_clause(k)
        if own and k in operators.quantifiers and (k == j or syntax.markers[k] != "with"):
            negations += operators.quantifiers[k].negative
    if modal := operators.modals.get(j):
        force = lexicon.MODALS.get(modal) or lexicon.MODAL_ADVERBS[modal]
        if negations % 2 and modal in lexicon.NEGATION_OUTSIDE:
            force = negate_strength(force)
    sign *= (-1) ** negations
    # "Does not eat or drink" denies both, and "may eat or drink" allows both.
    if syntax.is_whole_disjunct(j) or (
        syntax.conjunction(j) == "or" and sign > 0 and force == PLAIN
    ):
        opened = opened or "alternative"
    if any(
        syntax.words[k] == "according" or syntax.markers[k] == "according"
        for k in syntax.children[j]
    ):
        opened = opened or "reported"
    auxiliaries = {syntax.words[k] for k in syntax.find(j, *AUXILIARIES)}
    if not auxiliaries.isdisjoint(lexicon.FUTURE):
        tense = "future"
    elif syntax.find(j, *SUBJECTS) and not modal:
        perfect = not auxiliaries.isdisjoint(("has", "have"))
        tense = "past" if perfect or is_past(syntax, j) else "present"
    return Status(sign, opened, force, tense)
