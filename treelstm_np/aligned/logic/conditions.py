"""Conditions and exceptions: `if`, `only if`, `unless`, and the provisos of a statute."""

from typing import Literal, NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.operators import Operators
from treelstm_np.aligned.logic.quantities import LABELLED
from treelstm_np.aligned.logic.syntax import AUXILIARIES, SUBJECTS, Syntax

_CASES = ("case", "event", "condition")  # as in "in the event that"
_RULES = LABELLED | english.word_set("this that it same provision provisions rule foregoing")


class Condition(NamedTuple):
    """The predicate `main` holds if, only if, or unless `clause` does.

    A `proviso` is an exception in a sentence of its own: "this does not apply if ...".
    """

    main: int
    clause: int
    kind: Literal["if", "only if", "unless", "proviso"]


def find_conditions(syntax: Syntax, operators: Operators) -> list[Condition]:
    """Every condition of a text. A proviso is tied to the rule that it speaks of."""
    conditions = []
    for j in range(len(syntax.words)):
        if syntax.markers[j] or syntax.lemmas[j] in ("provide", "assume", "suppose"):
            conditions += _own_condition(syntax, j) or _requirement(syntax, operators, j)
    for j, lemma in enumerate(syntax.lemmas):
        subjects = syntax.find(j, *SUBJECTS) if lemma in ("apply", "hold") else []
        if subjects and syntax.lemmas[subjects[0]] in _RULES:
            clauses = [c.clause for c in conditions if c.main == j] or [
                k for k in syntax.find(j, "obl") if k > j
            ]
            kind: Literal["proviso", "if"] = "proviso" if j in operators.negators else "if"
            mains = _referred_to(syntax, subjects[0])
            conditions += [Condition(main, clause, kind) for main in mains for clause in clauses]
    return conditions


def _own_condition(syntax: Syntax, j: int) -> list[Condition]:
    """The condition that node j's phrase is, if it is one."""
    marker, main, clause = syntax.markers[j], syntax.heads[j], j
    if main < 0:
        return []
    if marker in lexicon.EXCEPTION_MARKERS:
        return [Condition(syntax.clause_of(main), j, "unless")]
    if syntax.arcs[j] in ("obl", "advcl") and _follows_only(syntax, j):  # "only with consent"
        return [Condition(main, j, "only if")]
    if (
        syntax.words[j] in ("provided", "providing", "assuming", "supposing")
        or syntax.lemmas[j] in _CASES
    ):
        below = syntax.find(j, "ccomp", "acl", "acl:relcl", "nmod")
        if not below and marker in ("in", "case") and syntax.arcs[main] == "ccomp":
            # A parser often takes "in case it rains" for a complement of the main clause.
            return [Condition(syntax.heads[main], main, "if")]
        if not below or syntax.find(j, *SUBJECTS) or syntax.arcs[j] == "acl":
            return []
        clause = below[0]
    elif syntax.arcs[j] != "advcl" or not (
        marker in lexicon.CONDITION_MARKERS
        or (marker in lexicon.TEMPORAL_MARKERS and not _tells_of_the_past(syntax, main, j))
    ):
        return []
    if "even" in _opening(syntax, j):
        return []
    if syntax.words[main] == "long":  # "as long as"
        main = max(syntax.heads[main], 0)
    only = "only" in (syntax.words[k] for k in syntax.find(main, "advmod"))
    return [Condition(main, clause, "only if" if only or _follows_only(syntax, j) else "if")]


def _tells_of_the_past(syntax: Syntax, main: int, clause: int) -> bool:
    """If the main verb is an infinitive, the tense of the `when` clause decides."""
    return is_past(syntax, clause if syntax.markers[main] == "to" else main)


def _requirement(syntax: Syntax, operators: Operators, j: int) -> list[Condition]:
    """ "May not sell without consent" and "must obtain consent to sell" both say `only with`."""
    marker, head = syntax.markers[j], syntax.heads[j]
    if head < 0:
        return []
    main = syntax.clause_of(head)
    if marker == "without":
        forbidden = main in operators.modals and main in operators.negators
        return [Condition(main, j, "if")] if forbidden else []
    purpose = marker in ("to", "order", "before") and syntax.arcs[j] in ("advcl", "acl")
    needed = operators.modals.get(main) == "must" or syntax.lemmas[main] == "need"
    if not (purpose and needed):
        return []
    getting = syntax.lemmas[main] in lexicon.VERBS_OF_GETTING and syntax.find(main, "obj")
    return [Condition(j, getting[0] if getting else main, "only if")]


def only_frames_a_condition(syntax: Syntax, conditions: list[Condition]) -> set[int]:
    """Words such as the `event` of "in the event that", and the `apply` of a proviso."""
    found = set()
    for j, lemma in enumerate(syntax.lemmas if conditions else ()):
        subjects = syntax.find(j, *SUBJECTS) if lemma in ("apply", "hold") else []
        if (subjects and syntax.lemmas[subjects[0]] in _RULES) or (
            lemma in (*_CASES, "order", "absence") and syntax.markers[j] in ("in", "case", "order")
        ):
            found.add(j)
    for _, clause, kind in conditions:
        if kind == "only if" and syntax.arcs[clause] == "obj":
            found.add(syntax.heads[clause])
    return found


def _opening(syntax: Syntax, j: int) -> tuple[str, str]:
    """The word before node j's phrase, and its first. A parser may put `only` in either place."""
    start = min(syntax.subtree(j))
    return syntax.word(start - 1), syntax.words[start]


def _follows_only(syntax: Syntax, j: int) -> bool:
    """In "shall only use it for study", `only` speaks of the verb's last phrase."""
    verb = syntax.heads[j]
    early = syntax.word(verb - 1) == "only" and [j] == syntax.find(verb, "obl")[-1:] and j > verb
    return early or "only" in _opening(syntax, j)


def is_past(syntax: Syntax, j: int) -> bool:
    """Is predicate j in the past tense? Its first auxiliary tells, or else its own form."""
    first = next(iter(syntax.find(j, *AUXILIARIES)), j)
    word = syntax.words[first]
    if first != j or word in english.BE:
        return word in ("was", "were", "had", "did")
    inflected = syntax.tags[j] == "VERB" and word != syntax.lemmas[j]
    return inflected and not word.endswith(("s", "ing"))


def _referred_to(syntax: Syntax, subject: int) -> list[int]:
    """The main predicates of the rule that "this", "paragraph (1)" or "Article 5" names."""
    own = syntax.sentences[subject]
    tops = [j for j in dict.fromkeys(syntax.sentences) if syntax.words[j]]
    phrase = sorted(syntax.subtree(subject))
    numbers = [j for j in phrase if syntax.words[j].isdigit()]
    if numbers:
        # A numbered paragraph opens with "( 1 )", and an article has the heading "Article 5".
        wanted = syntax.words[numbers[-1] - 1 : numbers[-1] + 1]
        for j in reversed(range(phrase[0])):
            opens = j == 0 or syntax.sentences[j - 1] != syntax.sentences[j]
            if opens and syntax.words[j : j + 2] == wanted:
                tops = [top for top in tops if j <= top < own and syntax.find(top, *SUBJECTS)][:1]
                break
        else:
            return []
    elif syntax.find(own, *SUBJECTS) and own < phrase[0]:  # "P, but this does not apply if E"
        tops = [own]
    else:
        rules = (j for j in reversed(tops) if j < own and syntax.find(j, *SUBJECTS))
        tops = next(([j] for j in rules if syntax.lemmas[j] != "apply"), [])
    return tops
