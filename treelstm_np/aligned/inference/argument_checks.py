"""Look in the text for each argument that the hypothesis gives to a predicate.

Indices: p is a predicate of the hypothesis and a one of its arguments. t and k are in the text.
"""

from collections.abc import Iterator
from itertools import product

from treelstm_np.aligned.inference.counterparts import Counterparts
from treelstm_np.aligned.inference.relations import is_effect
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.arguments import AGENT, MODIFIER, PATIENT
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.syntax import SUBJECTS, Syntax

SAME, NEAR, MISSING, WRONG = (f"{name}_argument" for name in ("same", "near", "missing", "wrong"))
_REACH = 3
_RESTRICTIVE = ("amod", "acl", "acl:relcl", "nmod", "nmod:poss", "compound")


def check_arguments(
    text: Meaning, hypothesis: Meaning, pairing: Counterparts
) -> Iterator[tuple[str, int]]:
    """For each arc between paired terms, the name of a feature and the argument's node."""
    alignment, syntax = pairing.alignment, hypothesis.syntax
    converses = {syntax.clause_of(h) for h in alignment if pairing.relation[h] == "converse"}
    excepted = {condition.clause for condition in text.conditions if condition.kind != "if"}
    for p, filled in hypothesis.arguments.of.items():
        for role, a in filled if p in alignment else ():
            # In "sings and plays the guitar", the first verb may not share the object.
            borrowed = role == PATIENT and syntax.heads[a] in syntax.find(p, "conj")
            if a not in alignment or alignment[a] in excepted or borrowed:
                continue
            t, k = alignment[p], alignment[a]
            if t == k and (p in pairing.loose or a in pairing.loose):
                continue  # one word of the text, such as `wife`, says both
            heads = {t} if syntax.is_clause(p) else _mentions(text, pairing, p)
            mentions = _mentions(text, pairing, a)
            for noun in hypothesis.arguments.aliases.get(a, ()) if syntax.tags[a] == "PRON" else ():
                mentions |= _mentions(text, pairing, noun) if noun in alignment else set()
            if role == AGENT and is_effect(
                text.syntax, syntax, t, p
            ):  # who is shown a map sees it, and what is killed dies
                given = any(r == "to" for r, _ in text.arguments.of.get(t, ()))
                yield _argument(text, heads, "to" if given else PATIENT, mentions, k), a
                continue
            finding = _argument(text, heads, role, mentions, k)
            if p in pairing.loose and text.syntax.tags[t] == "NOUN" != syntax.tags[p]:
                # A noun's roles are not a verb's: "Bo's wife", "Bo is married".
                finding = NEAR if finding == WRONG and _is_argument(text, t, k) else finding
            elif finding == NEAR and role == AGENT and syntax.tags[p] in ("NOUN", "PROPN"):
                finding = MISSING  # the sister of a chef need be no chef
            elif finding != SAME and syntax.tags[a] == "PRON" and a in hypothesis.arguments.aliases:
                finding = MISSING  # which of the text's pronouns it is paired with is a guess
            if finding == MISSING and (role, text.syntax.markers[k]) in lexicon.OPPOSED_MARKERS:
                finding = "opposite_preposition"
            elif finding == MISSING and syntax.arcs[a] == "nummod":  # it counts something else
                finding = WRONG
            elif p in converses and _is_argument(text, t, k):
                finding = SAME
            yield finding, a


def _is_argument(text: Meaning, predicate: int, t: int) -> bool:
    return any(k == t for _, k in text.arguments.of.get(predicate, ()))


def _mentions(text: Meaning, pairing: Counterparts, h: int) -> set[int]:
    """The counterpart of node h, and the other places where the text may name the same thing."""
    counterpart, relation, syntax = pairing.alignment[h], pairing.relation[h], text.syntax
    twins = [t for t, r in pairing.candidates.get(h, {}).items() if r in ("equal", relation)]
    if len(twins) > 1 and syntax.find(
        counterpart, *_RESTRICTIVE
    ):  # "the tall man" is not "the old man"
        own = syntax.sentences[counterpart]
        twins = [
            t for t in twins if syntax.sentences[t] != own or not syntax.find(t, *_RESTRICTIVE)
        ]
    return {counterpart, *twins}


def _argument(
    text: Meaning, predicates: set[int], role: str, mentions: set[int], counterpart: int
) -> str:
    """How does the text tie one of these predicates to one of these mentions of the argument?"""
    syntax, (of, aliases) = text.syntax, text.arguments
    others = {k for t in mentions for k in aliases.get(t, ())}
    owned = role == "of" and any(r == role for t in predicates for r, _ in of.get(t, ()))
    if not others.isdisjoint(predicates) and not owned:
        return SAME
    names = mentions | others
    kinds = {syntax.lemmas[k] for k in others}  # "Ann is a pilot" and "pilots fly" make Ann fly
    heads = predicates.union(*(aliases.get(t, ()) for t in predicates))
    filled = [(r, k) for head in sorted(heads) for r, k in of.get(head, ())]
    # "Knew that Ann was a pilot" does not give "knew Ann", although she is the pilot.
    filled = [(r, k) for r, k in filled if syntax.arcs[k] != "ccomp" or k in mentions]
    roles = {
        r for r, k in filled if k in names or (syntax.lemmas[k] in kinds and _is_general(text, k))
    }
    predicate = min(predicates)
    symmetric = syntax.lemmas[predicate] in lexicon.SYMMETRIC
    if role in roles or (roles and (MODIFIER in (role, *roles) or symmetric)):
        fillers = [k for _, k in filled if k in names]
        resolved = fillers and all(syntax.tags[k] == "PRON" and k not in mentions for k in fillers)
        return NEAR if resolved else SAME  # what a pronoun stands for is a guess
    rivals = [k for r, k in filled if r == role]
    if roles:
        ergative = syntax.lemmas[predicate] in lexicon.ERGATIVE and not _is_name_or_pronoun(
            text, counterpart
        )
        adjective = syntax.arcs[predicate] == "amod" or syntax.tags[predicate] == "ADJ"
        return _other_role(role, roles, either_way=adjective or ergative, filled=bool(rivals))
    if backward := {r for t in names for r, k in of.get(t, ()) if k in heads}:
        mutual = role in lexicon.SYMMETRIC and role in backward
        if mutual or any((role, r) in lexicon.CONVERSES for r in backward):
            return SAME
        return WRONG if role in backward else NEAR
    pronouns = [k for k in rivals if syntax.lemmas[k] in lexicon.THIRD_PERSON and min(names) < k]
    if pronouns:  # it was resolved to another noun, or is ambiguous
        return WRONG if pronouns[0] in aliases else MISSING
    if role == "than" and _by_transitivity(text, predicate, rivals, names):
        return SAME
    if any(syntax.lemmas[k] in lexicon.GENERIC_NOUNS for k in rivals):
        return NEAR
    # "Knew the clerk" does not follow from "knew the clerk resigned".
    elsewhere = role in (AGENT, PATIENT) and syntax.arcs[counterpart] in (*SUBJECTS, "obj")
    verb = (
        syntax.tags[predicate] == "VERB" and syntax.lemmas[counterpart] not in lexicon.THIRD_PERSON
    )
    goal = role == AGENT and syntax.markers[counterpart] in ("to", "from", "for", "than")
    apart = role == AGENT and syntax.sentences[predicate] not in {
        syntax.sentences[t] for t in names
    }
    wrong = (rivals and role != MODIFIER) or (elsewhere and verb) or goal or apart
    return WRONG if wrong else MISSING


def _is_general(text: Meaning, t: int) -> bool:
    """Does noun t stand for all of its kind, or for the one that was named before?"""
    quantifier = text.operators.quantifiers.get(t)
    if quantifier:
        return quantifier.restrictor == lexicon.DOWN
    return text.syntax.is_definite(t) or not text.syntax.find(t, "det")


def _is_name_or_pronoun(text: Meaning, t: int) -> bool:
    return text.syntax.tags[t] in ("PROPN", "PRON")


def _other_role(role: str, roles: set[str], *, either_way: bool, filled: bool) -> str:
    """The text ties the two terms together, but by another role."""
    both = {role, *roles}
    if any((role, other) in lexicon.OPPOSED_MARKERS for other in roles):
        return "opposite_preposition"
    if any(role in lexicon.IMPLIED_MARKERS.get(other, ()) for other in roles):
        return NEAR
    if both == {AGENT, PATIENT}:
        return NEAR if either_way else WRONG
    if both == {AGENT, "of"} and filled:  # "Ann is Bo's aunt", "Bo is Ann's aunt"
        return WRONG
    if "of" in both or both == {AGENT, "near"}:  # "the sale of the land", "a sale by Ann"
        return NEAR
    if AGENT in both or (PATIENT in both and filled):
        return WRONG
    return NEAR if PATIENT in both else "other_preposition"


def _by_transitivity(text: Meaning, predicate: int, middles: list[int], last: set[int]) -> bool:
    """A is older than B, and B is older than C."""
    lemmas = text.syntax.lemmas
    between = {lemmas[k] for k in middles}
    return any(
        any(r == AGENT and lemmas[k] in between for r, k in filled)
        and any(r == "than" and k in last for r, k in filled)
        for t, filled in text.arguments.of.items()
        if lemmas[t] == lemmas[predicate]
    )


def check_distances(
    text: Meaning, hypothesis: Meaning, pairing: Counterparts
) -> Iterator[tuple[str, int]]:
    """Are two arguments of one predicate far apart in the text, whatever word joins them there?"""
    related = {h: t for h, t in pairing.alignment.items() if pairing.relation[h] != "unrelated"}
    for p, filled in hypothesis.arguments.of.items():
        nodes = [h for h in (p, *(a for _, a in filled)) if h in related]
        for h in nodes[1:]:
            pairs = product(_mentions(text, pairing, nodes[0]), _mentions(text, pairing, h))
            if not any(_within_reach(text.syntax, t, k) for t, k in pairs):
                yield "distant", h


def _within_reach(syntax: Syntax, t: int, k: int) -> bool:
    """Is there a path of at most `_REACH` arcs? The arcs inside a name or a list count for none."""
    above: list[dict[int, int]] = [{}, {}]
    for steps, j in zip(above, (t, k), strict=True):
        length = 0
        while j >= 0 and length <= _REACH:
            steps[j] = length
            length += syntax.arcs[j] not in ("appos", "conj", "compound")
            j = syntax.heads[j]
    return any(length + above[1].get(j, _REACH + 1) <= _REACH for j, length in above[0].items())
