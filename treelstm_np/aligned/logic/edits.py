"""The edits that turn the text into the hypothesis, and whether each preserves truth.

An edit that makes a phrase wider is valid in an upward place, and one that makes it narrower is
valid in a downward place (MacCartney and Manning 2009).
"""

from typing import NamedTuple

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.counterparts import Counterparts
from treelstm_np.aligned.logic.lexicon import DOWN, PLAIN, UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.relations import are_complementary

_VALID_AT = {"wider": UP, "narrower": DOWN}


class Edit(NamedTuple):
    """A `replacement` has both nodes, a `deletion` only t, and an `insertion` only h."""

    kind: str
    t: int | None
    h: int | None
    relation: str
    valid: bool


def find_edits(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> list[Edit]:
    """Every replacement and insertion, and the deletions that touch what the hypothesis keeps."""
    edits = [
        _replacement(text, hypothesis, t, h, pairing.relation[h])
        for h, t in pairing.image.items()
        if pairing.relation[h] != "equal"
    ]
    source = {t: h for h, t in pairing.image.items()}
    for t, relation, places in _unpaired(text, hypothesis, source, pairing.absorbed[0]):
        if places:
            edits.append(Edit("deletion", t, None, relation, _VALID_AT.get(relation) in places))
    inserted = _unpaired(hypothesis, text, pairing.image, pairing.absorbed[1])
    reverse = {"wider": "narrower", "narrower": "wider"}
    attached = {h: (reverse.get(relation, relation), places) for h, relation, places in inserted}
    syntax, outcomes = hypothesis.syntax, dict[int, tuple[str, bool]]()
    for h in syntax.top_down:
        # The words of an inserted phrase share the outcome of its head.
        if h in attached and attached[h][1]:
            relation, places = attached[h]
            outcomes[h] = relation, _VALID_AT.get(relation) in places
        elif h not in pairing.image and syntax.heads[h] in outcomes:
            outcomes[h] = outcomes[syntax.heads[h]]
        if h in attached:
            relation, valid = outcomes.get(h, ("unrelated", False))
            if syntax.lemmas[h] in lexicon.GENERIC_NOUNS:  # "it was eaten", "someone ate it"
                relation, valid = "wider", True
            edits.append(Edit("insertion", None, h, relation, valid))
    return edits


def _replacement(text: Meaning, hypothesis: Meaning, t: int, h: int, relation: str) -> Edit:
    # The replacement can be made before the operators change or after, so either polarity serves.
    places = (text.polarity.word[t], hypothesis.polarity.word[h])
    valid = _VALID_AT.get(relation) in places
    if is_converse(text, hypothesis, t, h, relation):
        relation, valid = "opposite", True  # `checks` sees whether the arguments were swapped
    elif relation in ("opposite", "converse"):
        relation = "opposite"
        old, new = text.status[t].sign, hypothesis.status[h].sign
        either = are_complementary(text.syntax.lemmas[t], hypothesis.syntax.lemmas[h])
        valid = hypothesis.syntax.is_clause(h) and old != new and (old > 0 or either)
    return Edit("replacement", t, h, relation, valid)


def is_converse(text: Meaning, hypothesis: Meaning, t: int, h: int, relation: str) -> bool:
    """Do the two say the same with their arguments swapped, as `older` and `younger` do?"""
    degrees = text.operators.degrees.get(t), hypothesis.operators.degrees.get(h)
    if set(degrees) <= {"more", "less"}:
        return (relation in ("opposite", "converse")) != (degrees[0] != degrees[1])
    return relation == "converse" and text.status[t].sign == hypothesis.status[h].sign


def _unpaired(
    side: Meaning, other: Meaning, paired: dict[int, int], absorbed: set[int]
) -> list[tuple[int, str, tuple[int, ...]]]:
    """Each term with no counterpart, what removing it does, and the polarities of its place.

    A term has no place if it is not the head of a phrase that hangs from a paired term.
    """
    syntax = side.syntax
    kept = set()  # nodes with a paired term below them
    for j in paired:
        while j >= 0 and j not in kept:
            kept.add(j)
            j = syntax.heads[j]
    conditions = {condition.clause: condition.kind for condition in side.conditions}
    found = []
    for j in side.terms:
        if j in paired or j in absorbed:
            continue
        head = syntax.heads[j]
        while head >= 0 and head not in side.neighbours and head not in kept:
            head = syntax.heads[head]
        conjunction = syntax.conjunction(j)
        if conjunction:  # the rest of a coordination can stand in for any one conjunct
            first = syntax.heads[j] if syntax.arcs[j] == "conj" else j
            head = next((k for k in (first, *syntax.find(first, "conj")) if k in paired), head)
        elif j in kept and syntax.lemmas[j] in lexicon.TRANSPARENT_NOUNS:
            continue
        whole = j not in kept or (conjunction and head in paired)
        if not whole or head < 0 or (head in side.neighbours and head not in paired):
            found.append((j, "unrelated", ()))
            continue
        places = [side.polarity.phrase[j]]
        if head in paired and side.polarity.word[head] != other.polarity.word[paired[head]]:
            places.append(other.polarity.word[paired[head]])
        found.append((j, _removal(side, j, conditions.get(j, "")), tuple(places)))
    return found


def _removal(side: Meaning, j: int, condition: str) -> str:
    """What a phrase becomes when this part of it is taken away."""
    syntax = side.syntax
    if syntax.lemmas[j] in lexicon.NON_SUBSECTIVE or syntax.words[j] in lexicon.NON_SUBSECTIVE:
        return "unrelated"
    if condition:
        return "narrower" if condition == "if" else "unrelated"
    if syntax.conjunction(j) in ("or", "nor"):
        status = side.status[j]
        free_choice = status.sign > 0 and status.force < PLAIN  # "may stay or go" allows both
        return "wider" if free_choice else "narrower"
    return "wider"
