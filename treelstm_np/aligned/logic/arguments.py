"""Predicates and their arguments: who does what to whom, however the sentence puts it.

"The dog chased the cat", "the cat was chased by the dog" and "the cat that the dog chased" all
give `chased` the agent `dog` and the patient `cat`.
"""

from collections import defaultdict
from typing import NamedTuple

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.pronouns import is_animate
from treelstm_np.aligned.logic.quantities import Quantity
from treelstm_np.aligned.logic.syntax import SUBJECTS, Syntax

AGENT, PATIENT, MODIFIER = "agent", "patient", "modifier"  # any other role is a preposition
_ROLES = {
    **dict.fromkeys(("nsubj", "csubj", "obl:agent"), AGENT),
    **dict.fromkeys(("obj", "nsubj:pass", "csubj:pass"), PATIENT),
    **dict.fromkeys(("compound", "advmod", "nummod", "xcomp", "ccomp", "compound:prt"), MODIFIER),
    "iobj": "to",
    "nmod:poss": "of",
}
_SHARED = 50  # arguments that a clause lends; a list of verbs times one of subjects is quadratic
_ELLIPTIC = ("do", "have", "will", "can", "could", "would", "should", "must")


class Arguments(NamedTuple):
    """Who does what in one text."""

    of: dict[int, list[tuple[str, int]]]  # for each predicate, its roles and their fillers
    aliases: dict[int, list[int]]  # other nodes that name the same thing, as in "Ann, the pilot"


def find_ellipses(syntax: Syntax) -> dict[int, int]:
    """Each auxiliary that stands for a whole verb phrase, as in "so did Bo", and that verb."""
    found, verb = {}, -1
    for j, lemma in enumerate(syntax.lemmas):
        if lemma in _ELLIPTIC and syntax.find(j, "nsubj"):
            arcs = {syntax.arcs[k] for k in syntax.children[j] if syntax.words[k] != "so"}
            if verb >= 0 and arcs.isdisjoint(("obj", "xcomp", "ccomp", "obl", "cop", "expl")):
                found[j] = verb
        elif syntax.tags[j] == "VERB" and syntax.arcs[j] not in ("acl", "acl:relcl", "amod"):
            verb = j
    return found


def find_arguments(
    syntax: Syntax, quantities: dict[int, Quantity], ellipses: dict[int, int]
) -> Arguments:
    """Visit each node after its head, so that a clause can borrow its head's subject."""
    found = Arguments(defaultdict(list), defaultdict(list))
    for j in syntax.top_down:
        head, arc = syntax.heads[j], syntax.arcs[j]
        if arc == "amod":  # "the red car" says what "the car is red" says
            nouns = [
                head,
                *(k for k in _conjuncts(syntax, head) if not syntax.find(k, "det", "amod")),
            ]
            for adjective in (j, *syntax.find(j, "conj")):
                passive = syntax.tags[adjective] == "VERB" and syntax.words[adjective][-3:] != "ing"
                found.of[adjective] += [(PATIENT if passive else AGENT, k) for k in nouns]
        elif head >= 0 and _renames(syntax, j):
            found.aliases[head].append(j)
            found.aliases[j].append(head)
        if syntax.children[j] or arc in ("acl", "xcomp", "conj", "advcl"):
            _own_arguments(syntax, found, j)
    for j, verb in ellipses.items():
        found.of[j] += [(role, k) for role, k in found.of[verb] if role != AGENT]
    for filled in found.of.values() if quantities else ():
        for n, (_, k) in enumerate(filled):  # the `before` of "before 1990" is in the value
            if k in quantities and syntax.words[quantities[k].nodes[0]] == syntax.markers[k]:
                filled[n] = MODIFIER, k
            elif k in quantities and syntax.markers[k] in ("on", "at"):  # on a day, in a year
                filled[n] = "in", k
    return Arguments(dict(found.of), dict(found.aliases))


def _renames(syntax: Syntax, j: int) -> bool:
    """ "Ann, the pilot", "Ann Lee" and "a group of pilots" each name one thing twice."""
    head, arc = syntax.heads[j], syntax.arcs[j]
    if syntax.markers[j] == "of":
        return syntax.lemmas[head] in lexicon.TRANSPARENT_NOUNS
    if (
        syntax.markers[j] == "including"
        or syntax.word(min(syntax.children[j], default=0)) == "such"
    ):
        return arc in ("nmod", "obl") and bool(syntax.markers[j])  # "the crew, including Ann"
    return arc == "appos" or (arc == "compound" and syntax.tags[head] == "PROPN")


def _own_arguments(syntax: Syntax, found: Arguments, j: int) -> None:
    own = []
    for k in syntax.children[j]:
        arc, marker = syntax.arcs[k], syntax.markers[k]
        role = _ROLES.get(arc, "")
        if arc in ("obl", "nmod") or (arc in ("advcl", "acl") and marker not in ("", "to", "that")):
            role = lexicon.MARKER_CLASSES.get(marker, marker) or MODIFIER
        if arc == "nsubj:pass" and syntax.find(j, "obj"):  # "Ann was given a medal"
            role = "to"
        if marker == "as" and syntax.word(j - 1) in ("as", "so"):
            role = "than"
        if role == "with" and syntax.word(min(syntax.subtree(k)) + 1) == "no":
            role = "without"
        if role:
            filler = _antecedent(syntax, k)
            own += [(role, m) for m in (filler, *_conjuncts(syntax, filler))]
        if arc == "obj" and syntax.arcs[j + 1 : j + 2] == ["compound:prt"]:
            own.append((syntax.words[j + 1], k))  # `up` may be the preposition of "ran up the hill"
    if not syntax.is_clause(j):
        _add(syntax, found, j, own)
        return
    own += _missing_arguments(syntax, found, j, own)
    for k in _conjuncts(syntax, j) if syntax.find(j, "cop") else ():  # "was cheap but dirty"
        if not syntax.is_clause(k):
            found.of[k] += [(role, m) for role, m in own if role == AGENT]
    subjects = [k for role, k in own if role == AGENT]
    if syntax.find(j, "expl") and syntax.lemmas[j] == "be":  # "there is a cat on the mat"
        for subject in subjects:
            found.of[subject] += [(role, k) for role, k in own if role != AGENT]
        return
    for k in (
        k for k in syntax.find(j, "obl") if syntax.markers[k] == "as" and syntax.tags[j] == "VERB"
    ):
        for subject in [k for r, k in own if r == PATIENT] or subjects:  # "works as a nurse"
            found.aliases[subject].append(k)
    copular = syntax.find(j, "cop")
    if copular and (places := [k for k in syntax.find(j, "case") if k > copular[0]]):
        marker = syntax.words[places[0]]
        for subject in subjects:  # "the cat is on the mat" says what "the cat on the mat" says
            role = lexicon.MARKER_CLASSES.get(marker, marker)
            found.of[subject] += [(role, k) for k in (j, *_conjuncts(syntax, j))]
        own = [(role, k) for role, k in own if role != AGENT]
    elif copular and syntax.tags[j] in ("NOUN", "PROPN"):
        for subject in subjects:
            found.aliases[subject].append(j)
            # Ann is the pilot, so the pilot is Ann. Cats are animals, but animals are not cats.
            if syntax.tags[subject] != "NOUN" or syntax.word(min(syntax.subtree(subject))) == "the":
                found.aliases[j].append(subject)
    _add(syntax, found, j, own)


def _add(syntax: Syntax, found: Arguments, j: int, own: list[tuple[str, int]]) -> None:
    """In "runs faster than Bo", Bo is compared with the subject, so he belongs to the clause."""
    for role, k in own:
        found.of[syntax.clause_of(j) if role == "than" else j].append((role, k))


def _conjuncts(syntax: Syntax, j: int) -> list[int]:
    """In "Ann and Bo left", Bo has Ann's role."""
    if not syntax.children[j]:
        return []
    return [k for k in syntax.find(j, "conj") if not syntax.find(k, *SUBJECTS)]


def _antecedent(syntax: Syntax, j: int) -> int:
    """The noun that a relative or reflexive pronoun stands for. Others stand for themselves."""
    if syntax.words[j].endswith(("self", "selves")):
        return next(iter(syntax.find(syntax.clause_of(j), *SUBJECTS)), j)
    if syntax.words[j] not in lexicon.RELATIVE_PRONOUNS:
        return j
    clause = j
    for _ in range(3):  # "whose dog barked" is two steps below its clause
        if (clause := syntax.heads[clause]) < 0:
            break
        if syntax.arcs[clause] == "acl:relcl":
            return syntax.heads[clause]
    return j


def _doer(syntax: Syntax, noun: int) -> list[int]:
    """In "a girl on a chair eating", a parser gives the eating to the chair. It is the girl's."""
    for _ in range(4):
        if is_animate(syntax, noun) or (noun := syntax.heads[noun]) < 0:
            break
        doers = [k for k in (*syntax.find(noun, *SUBJECTS), noun) if is_animate(syntax, k)]
        if doers:
            return doers[:1]
    return []


def _missing_arguments(
    syntax: Syntax, found: Arguments, j: int, own: list[tuple[str, int]]
) -> list[tuple[str, int]]:
    """The arguments that clause j does not name, because another clause does."""
    head, arc = syntax.heads[j], syntax.arcs[j]
    passive = bool(syntax.find(j, "aux:pass", "obl:agent"))
    if syntax.find(j, *SUBJECTS):
        gap = arc == "acl:relcl" and all(k != head and role != PATIENT for role, k in own)
        return [(PATIENT, head)] if gap else []  # "the cat the dog chased"
    if head < 0:
        return []
    participle = syntax.tags[j] == "VERB" and syntax.words[j] != syntax.lemmas[j]
    participle = participle and not syntax.words[j].endswith("ing") and not syntax.find(j, "obj")
    role = PATIENT if passive or (participle and arc in ("acl", "advcl")) else AGENT
    if arc in ("acl", "acl:relcl") and (syntax.markers[j] != "to" or syntax.arcs[head] in SUBJECTS):
        doers = _doer(syntax, head) if arc == "acl" and role == AGENT else []
        return [(role, k) for k in (head, *doers)]
    above = found.of.get(head, [])
    # "Asked Bo to go" makes Bo go, but "promised Bo to go" does not.
    objects = [k for r, k in above if r == PATIENT]
    thanks = syntax.markers[j] == "for"  # "thanked Bo for helping"
    controls = (
        arc == "xcomp"
        or syntax.markers[j] in ("from", "of")
        or thanks
        or syntax.find(head, "nsubj:pass")
    )
    if objects and controls and syntax.lemmas[head] != "promise":
        return [(role, k) for k in objects]
    if arc == "conj" and syntax.word(head + 1) in ("and", "or") and not objects:
        found.of[head] += [(r, k) for r, k in own if r == PATIENT]  # "washed and dried the cups"
    if arc == "acl":  # "has the right to go"
        above = found.of.get(syntax.heads[head], [])
    subjects = syntax.find(head, "nsubj:pass") if arc == "conj" else []
    role = PATIENT if subjects and participle and not syntax.find(j, "aux") else role
    return [(role, k) for k in subjects or [k for r, k in above[:_SHARED] if r == AGENT]]
