"""The edits that turn the text into the hypothesis, and whether each preserves truth.

An edit that makes a phrase wider is valid in an upward place, and one that makes it narrower is
valid in a downward place (MacCartney and Manning 2009).
"""

from typing import NamedTuple

from treelstm_np.aligned.inference.counterparts import Counterparts
from treelstm_np.aligned.inference.relations import are_complementary
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.lexicon import DOWN, UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.syntax import SUBJECTS

_VALID_AT = {"wider": UP, "narrower": DOWN}
_REVERSE = {"wider": "narrower", "narrower": "wider", "unrelated": "unrelated"}


class Edit(NamedTuple):
    """A `replacement` has both nodes, a `deletion` only t, and an `insertion` only h."""

    kind: str
    t: int | None
    h: int | None
    relation: str
    valid: bool


class _Removal(NamedTuple):
    """What taking a term away does to its phrase, and the polarities that the phrase may have."""

    relation: str
    places: tuple[int, ...]


def find_edits(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> list[Edit]:
    """Every replacement and insertion, and the deletions that touch what the hypothesis keeps."""
    conditions = {condition.clause for condition in text.conditions}  # `checks` sees to these
    edits = [
        _replacement(text, hypothesis, t, h, pairing.relation[h])
        for h, t in pairing.alignment.items()
        if pairing.relation[h] != "equal"
        and not (pairing.relation[h] == "opposite" and t in conditions and t not in text.quantities)
    ]
    at_h = {h: _places(text, hypothesis, t, h) for h, t in pairing.alignment.items()}
    at_t = {t: at_h[h] for h, t in pairing.alignment.items()}
    chosen = any(text.syntax.conjunction(t) == "or" and text.has_no_rival(t) for t in at_t)
    for t, (relation, places) in _removals(text, at_t, pairing.absorbed[0]).items():
        if places and t not in conditions:
            # "Ann has a pass" and "all who have a pass may enter" let Ann enter.
            valid = _VALID_AT.get(relation) in places or (
                relation == "wider" and text.stated_sign(t) == text.status[t].sign
            )
            valid = valid or (relation == "narrower" and chosen)
            edits.append(Edit("deletion", t, None, relation, valid))
    inserted = _removals(hypothesis, at_h, pairing.absorbed[1])
    syntax, above = hypothesis.syntax, dict[int, _Removal]()
    for h in syntax.top_down if inserted else ():
        # The words of an inserted phrase share the outcome of its head.
        if h in inserted and inserted[h].places:
            above[h] = inserted[h]
        elif h not in pairing.alignment and syntax.heads[h] in above:
            above[h] = above[syntax.heads[h]]
        if h in inserted:
            relation, places = above.get(h, inserted[h])
            relation = _REVERSE[relation]
            if syntax.lemmas[h] in lexicon.GENERIC_NOUNS:  # "it was eaten", "someone ate it"
                relation, places = "wider", (UP,)
            elif pairing.instance and h != syntax.sentences[hypothesis.terms[-1]]:
                relation, places = "narrower", (DOWN,)  # the facts of a case that a rule covers
            edits.append(Edit("insertion", None, h, relation, _VALID_AT.get(relation) in places))
    return edits


def _replacement(text: Meaning, hypothesis: Meaning, t: int, h: int, relation: str) -> Edit:
    valid = _VALID_AT.get(relation) in _places(text, hypothesis, t, h)
    if relation == "converse":
        relation, valid = "opposite", True
    elif relation == "opposite":
        old, new = text.status[t].sign, hypothesis.status[h].sign
        either = are_complementary(text.syntax.lemmas[t], hypothesis.syntax.lemmas[h])
        valid = hypothesis.syntax.is_clause(h) and old != new and (old > 0 or either)
    return Edit("replacement", t, h, relation, valid)


def _places(text: Meaning, hypothesis: Meaning, t: int, h: int) -> tuple[int, ...]:
    """The polarities at which an edit can be made: before the quantifiers change, or after.

    If the sign changes too, only the text's counts: a valid edit then leads to a contradiction.
    """
    if text.status[t].sign != hypothesis.status[h].sign:
        return (text.polarity.word[t],)
    return text.polarity.word[t], hypothesis.polarity.word[h]


def _removals(
    side: Meaning, paired: dict[int, tuple[int, ...]], absorbed: set[int]
) -> dict[int, _Removal]:
    """Each term with no counterpart. `paired` has the others, each with its places.

    A term that touches nothing that is paired has no places.
    """
    syntax = side.syntax
    kept = set()  # nodes with a paired term at or below them
    for j in paired:
        while j >= 0 and j not in kept:
            kept.add(j)
            j = syntax.heads[j]
    found: dict[int, _Removal] = {}
    before, disjunct = -1, None
    for j in side.terms:
        if j in paired:
            disjunct = None
        elif j not in absorbed and not _is_negligible(side, j, kept):
            # Parsers often misplace what follows `or`, so the whole stretch counts as one disjunct.
            between = syntax.words[before + 1 : j]
            if before in paired and "or" in between:
                disjunct = _Removal(_without_disjunct(side, j), (side.polarity.word[before],))
            elif syntax.sentences[j] != syntax.sentences[before] or "but" in between:
                disjunct = None
            found[j] = disjunct or _removal(side, paired, kept, j)
        before = j
    return found


def _is_negligible(side: Meaning, j: int, kept: set[int]) -> bool:
    """A pronoun, the `up` of "chop up" and the `piece` of "a piece of cake" say little."""
    syntax = side.syntax
    return (
        syntax.lemmas[j] in lexicon.THIRD_PERSON
        or (syntax.arcs[j] == "compound:prt" and syntax.words[j] == "up")
        or (j in kept and syntax.lemmas[j] in lexicon.TRANSPARENT_NOUNS)
    )


def _removal(side: Meaning, paired: dict[int, tuple[int, ...]], kept: set[int], j: int) -> _Removal:
    syntax, polarity = side.syntax, side.polarity
    if syntax.lemmas[j] in lexicon.NON_SUBSECTIVE or syntax.words[j] in lexicon.NON_SUBSECTIVE:
        return _Removal("unrelated", (UP,) * (syntax.heads[j] in kept))
    if conjunction := syntax.conjunction(j):
        first = syntax.heads[j] if syntax.arcs[j] == "conj" else j
        if any(k in paired for k in (first, *syntax.find(first, "conj"))):
            relation = _without_disjunct(side, j) if conjunction in ("or", "nor") else "wider"
            return _Removal(relation, (polarity.word[j] if j == first else polarity.phrase[j],))
    if j in kept:  # a head whose dependents stay, as `sleeping` in "cats are sleeping in the barn"
        below = [k for k in syntax.children[j] if k in kept and syntax.arcs[k] not in SUBJECTS]
        excepted = any(syntax.markers[k] in lexicon.EXCEPTION_MARKERS for k in below)
        if not below or excepted or any(map(syntax.is_clause, below)):
            return _Removal("unrelated", ())
        return _Removal("wider", (polarity.word[j],))
    head = syntax.heads[j]
    while head >= 0 and head not in side.neighbours and head not in kept:
        head = syntax.heads[head]
    if head < 0 or (head in side.neighbours and head not in paired):
        return _Removal("unrelated", ())
    # A modifier that has its head's polarity can be edited wherever its head can.
    alike = head in paired and polarity.phrase[j] == polarity.word[head]
    places = paired[head] if alike else (polarity.phrase[j],)
    kinds = [condition.kind for condition in side.conditions if condition.clause == j]
    relation = "wider" if not kinds else "narrower" if kinds[0] == "if" else "unrelated"
    return _Removal(relation, places)


def _without_disjunct(side: Meaning, j: int) -> str:
    """Less is left of "stay or go", except that "may stay or go" allows each of the two."""
    syntax = side.syntax
    clause = syntax.clause_of(syntax.heads[j] if syntax.arcs[j] == "conj" else j)
    allowed = side.operators.modals.get(clause) in ("may", "can") and side.status[clause].sign > 0
    return "wider" if allowed else "narrower"
