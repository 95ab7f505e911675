"""The edits that turn the text into the hypothesis, and whether each preserves truth.

An edit that makes a phrase wider is valid in an upward place, and one that makes it narrower is
valid in a downward place (MacCartney and Manning 2009).
"""

from collections.abc import Container, Set
from itertools import chain
from typing import NamedTuple

from treelstm_np.aligned.inference.counterparts import Counterparts
from treelstm_np.aligned.inference.relations import are_complementary
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.polarity import is_aside
from treelstm_np.aligned.logic.syntax import SUBJECTS

_VALID_AT = {"wider": UP, "narrower": DOWN}
_MOVES = ("go", "come", "move", "give", "get", "turn", "look", "show")  # `up` changes these
_REVERSE = {"wider": "narrower", "narrower": "wider", "unrelated": "unrelated"}


class Edit(NamedTuple):
    """A `replacement` has both nodes, a `deletion` only t, and an `insertion` only h."""

    kind: str
    t: int | None
    h: int | None
    relation: str
    valid: bool
    polarities: tuple[int, int] = (NEITHER, NEITHER)  # of its place in the text and the hypothesis


class _Removal(NamedTuple):
    """What taking a term away does to its phrase, and where that phrase stands."""

    relation: str
    polarity: int = NEITHER  # on the term's own side
    anchor: int | None = None  # the aligned term that it depends on, if there is one


def find_edits(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> list[Edit]:
    """Every replacement and insertion, and the deletions that touch what the hypothesis keeps."""
    alignment, source = pairing.alignment, {t: h for h, t in pairing.alignment.items()}
    # `checks` sees to whole conditions, but not to a part of one such as "if it rains and snows".
    conditions = {
        t
        for _, t, _ in text.conditions
        if t in source or source.keys().isdisjoint(text.syntax.find(t, "conj"))
    }
    edits = [
        _replacement(text, hypothesis, t, h, pairing.relation[h])
        for h, t in alignment.items()
        if pairing.relation[h] != "equal"
        and not (pairing.relation[h] == "opposite" and t in conditions and t not in text.quantities)
    ]

    def judged(t: int | None, h: int | None, removal: _Removal) -> Edit:
        """A term that has its anchor's polarity can be edited wherever its anchor can."""
        relation, own, anchor = removal
        kind, side = ("deletion", text) if h is None else ("insertion", hypothesis)
        relation = relation if h is None else _REVERSE[relation]
        number = (t if h is None else h) in side.quantities  # "all dogs" need not be two
        if anchor is None or number or side.polarity.word[anchor] != own:
            return Edit(kind, t, h, relation, _VALID_AT.get(relation) == own, (own, own))
        pair = (anchor, source[anchor]) if h is None else (alignment[anchor], anchor)
        return _replacement(text, hypothesis, *pair, relation)._replace(kind=kind, t=t, h=h)

    chosen = any(map(text.has_no_rival, source))
    for t, removal in _removals(text, source.keys(), pairing.absorbed[0]).items():
        if removal and t not in conditions:
            edit = judged(t, None, removal)
            # "Ann has a pass" and "all who have a pass may enter" let Ann enter.
            met = not edit.valid and text.stated_sign(t) == text.status[t].sign
            excused = {"wider": met, "narrower": chosen}.get(edit.relation, False)
            edits.append(edit._replace(valid=edit.valid or excused))
    inserted = _removals(hypothesis, alignment.keys(), pairing.absorbed[1])
    syntax, above = hypothesis.syntax, dict[int, _Removal]()
    for h in syntax.top_down if inserted else ():
        # The words of an inserted phrase share the outcome of its head.
        if (
            removal := inserted.get(h)
            or (h not in alignment and above.get(syntax.heads[h]))
            or None
        ):
            above[h] = removal
        if h not in inserted:
            continue
        described = syntax.lemmas[h] in lexicon.PERSONS and syntax.find(h, "acl:relcl")
        if (
            described or syntax.lemmas[h] in lexicon.GENERIC_NOUNS
        ):  # "it was eaten", "someone ate it"
            edits.append(Edit("insertion", None, h, "wider", True))
        else:
            edits.append(judged(None, h, above.get(h, _Removal("unrelated"))))
    return edits


def _replacement(text: Meaning, hypothesis: Meaning, t: int, h: int, relation: str) -> Edit:
    valid = _VALID_AT.get(relation) in _places(text, hypothesis, t, h)
    polarities = (text.polarity.word[t], hypothesis.polarity.word[h])
    if relation == "converse":
        relation, valid = "opposite", True
    elif relation == "opposite":
        old, new = text.status[t].sign, hypothesis.status[h].sign
        either = are_complementary(text.syntax, hypothesis.syntax, t, h)
        clause = hypothesis.syntax.is_clause(h)
        valid = old != new and ((old > 0 or either) if clause else polarities == (UP, DOWN))
    return Edit("replacement", t, h, relation, valid, polarities)


def _places(text: Meaning, hypothesis: Meaning, t: int, h: int) -> tuple[int, ...]:
    """The polarities at which an edit can be made: before the quantifiers change, or after."""
    old, new = text.polarity.word[t], hypothesis.polarity.word[h]
    if old == new or text.status[t].sign != hypothesis.status[h].sign:
        return (old,)  # if the sign changes too, a valid edit leads to a contradiction
    if old == UP or text.operators.only:
        return (new,)  # "three dogs" gives "fewer than five" only if nothing is widened first
    plural = hypothesis.syntax.is_plural(h) and hypothesis.syntax.is_definite(h)
    return (old,) if plural and h not in hypothesis.operators.quantifiers else (old, new)


def _removals(side: Meaning, paired: Set[int], absorbed: set[int]) -> dict[int, _Removal | None]:
    """Each term with no counterpart. It has `None` if it touches nothing that is paired."""
    syntax = side.syntax
    kept: dict[int, int] = {}  # each node with a paired term at or below it, and one such term
    for below in paired:
        j = below
        while j >= 0 and (j not in kept or j == below):
            kept[j] = below
            j = syntax.heads[j]
    found: dict[int, _Removal | None] = {}
    before, disjunct = -1, None
    for j in side.terms:
        if j in paired:
            disjunct = None
        elif j not in absorbed and not _is_negligible(side, j, kept):
            # Parsers often misplace what follows `or`, so the whole stretch counts as one disjunct.
            between, clause = syntax.words[before + 1 : j], syntax.clause_of(j)
            another = syntax.arcs[clause] == "conj" or (syntax.heads[clause] < 0 and "," in between)
            if another and clause not in paired and syntax.find(clause, *SUBJECTS):
                disjunct = None
            elif before in paired and "or" in between:
                disjunct = _Removal(_without_disjunct(side, j), side.polarity.word[before], before)
            elif syntax.sentences[j] != syntax.sentences[before] or "but" in between:
                disjunct = None
            found[j] = disjunct or _removal(side, paired, kept, j)
        before = j
    return found


def _is_negligible(side: Meaning, j: int, kept: Container[int]) -> bool:
    """A pronoun, the `up` of "chop up" and the `piece` of "a piece of cake" say little."""
    syntax, particle = side.syntax, side.syntax.arcs[j] == "compound:prt"
    return (
        syntax.lemmas[j] in lexicon.THIRD_PERSON
        or syntax.words[j] == "anywhere"
        or (syntax.words[j] == "up" and particle and syntax.lemmas[syntax.heads[j]] not in _MOVES)
        or (j in kept and syntax.lemmas[j] in lexicon.TRANSPARENT_NOUNS)
    )


def _removal(side: Meaning, paired: Set[int], kept: dict[int, int], j: int) -> _Removal | None:
    syntax, polarity, head = side.syntax, side.polarity, side.syntax.heads[j]
    spellings = {syntax.lemmas[j], syntax.words[j]}
    at_most = j in side.quantities and side.quantities[j].monotonicity == DOWN
    modifies = j not in kept and not syntax.is_clause(j) and syntax.arcs[j] != "nummod"
    if at_most or (modifies and not spellings.isdisjoint(lexicon.NON_SUBSECTIVE)):
        return _Removal("unrelated") if head in kept else None
    if not spellings.isdisjoint(lexicon.EXCLUSIVES) and head in kept:
        return _Removal("wider", polarity.phrase[syntax.clause_of(j)])
    if conjunction := syntax.conjunction(j):
        first = head if syntax.arcs[j] == "conj" else j
        others = (k for k in syntax.children[first] if syntax.arcs[k] == "conj")
        if (k := next((k for k in chain([first], others) if k in paired), None)) is not None:
            # The `not` of "did not start, but he smiled" is inside its own conjunct.
            relation = _without_disjunct(side, j) if conjunction in ("or", "nor") else "wider"
            return _Removal(relation, polarity.phrase[k if j == first else j], k)
    if j in kept:  # a head whose dependents stay, as `sleeping` in "cats are sleeping in the barn"
        below = [k for k in syntax.children[j] if k in kept and syntax.arcs[k] not in SUBJECTS]
        excepted = any(syntax.markers[k] in lexicon.EXCEPTION_MARKERS for k in below)
        if not below or excepted or any(syntax.is_clause(k) or is_aside(syntax, k) for k in below):
            return None
        return _Removal("wider", polarity.word[j], kept[below[0]])
    while head >= 0 and head not in side.neighbours and head not in kept:
        head = syntax.heads[head]
    if head < 0 or (head in side.neighbours and head not in paired):
        return None
    kinds = [condition.kind for condition in side.conditions if condition.clause == j]
    relation = "wider" if not kinds else "narrower" if kinds[0] == "if" else "unrelated"
    return _Removal(relation, polarity.phrase[j], head if head in paired else None)


def _without_disjunct(side: Meaning, j: int) -> str:
    """Less is left of "stay or go", except that "may stay or go" allows each of the two."""
    syntax = side.syntax
    clause = syntax.clause_of(syntax.heads[j] if syntax.arcs[j] == "conj" else j)
    allowed = side.operators.modals.get(clause) in ("may", "can") and side.status[clause].sign > 0
    return "wider" if allowed else "narrower"
