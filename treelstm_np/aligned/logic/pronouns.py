"""Tie `he`, `she`, `it` and `they` to the noun that each stands for, where only one fits."""

from treelstm_np.aligned.logic.lexicon import GENDERS
from treelstm_np.aligned.logic.syntax import SUBJECTS, Syntax

_ARGUMENTS = (*SUBJECTS, "obj", "iobj", "obl", "obl:agent", "nmod", "nmod:poss", "conj", "root")
_PRONOUNS = ("he", "she", "it", "they")
_REACH = 12  # nouns before the pronoun


def resolve_pronouns(syntax: Syntax) -> dict[int, int]:
    """Each pronoun's antecedent. A pronoun that is ambiguous is left out."""
    nouns: list[int] = []
    genders: dict[int, str] = {}  # what earlier pronouns have shown of a noun
    found = {}
    for j, arc in enumerate(syntax.arcs):
        if syntax.tags[j] in ("NOUN", "PROPN") and arc in _ARGUMENTS:
            nouns.append(j)
        elif syntax.lemmas[j] in _PRONOUNS and arc in _ARGUMENTS:
            clause = syntax.clause_of(j)
            # "After she left, Ann called" names her later.
            ahead = syntax.arcs[clause] == "advcl" and clause < syntax.heads[clause]
            later = syntax.find(syntax.heads[clause], *SUBJECTS) if ahead else []
            # In "Ann saw her", she is someone else.
            fellows = syntax.children[clause] if syntax.heads[j] == clause else ()
            candidates = [k for k in nouns[-_REACH:] + later if k not in fellows]
            if (noun := _antecedent(syntax, j, candidates, genders)) is not None:
                found[j], genders[noun] = noun, syntax.lemmas[j]
    return found


def is_animate(syntax: Syntax, j: int) -> bool:
    """Is node j a person or an animal? A name or a pronoun may be one."""
    living = syntax.entries[j].topic in ("noun.person", "noun.animal")
    return living or syntax.tags[j] in ("PROPN", "PRON") or syntax.lemmas[j] in ("person", "group")


def _antecedent(syntax: Syntax, j: int, nouns: list[int], genders: dict[int, str]) -> int | None:
    """Keep the nouns that agree with pronoun j, and then narrow them down by each preference."""
    pronoun = syntax.lemmas[j]

    def known(k: int) -> str | None:
        named = (GENDERS.get(syntax.lemmas[m]) for m in (k, *syntax.find(k, "compound")))
        plural = syntax.is_plural(k) or (pronoun == "they" and syntax.find(k, "conj"))
        return "they" if plural else genders.get(k) or next(filter(None, named), None)

    def agrees(k: int) -> bool:
        if known(k):
            return known(k) == pronoun
        if pronoun in ("he", "she"):
            return is_animate(syntax, k) and syntax.entries[k].topic != "noun.location"
        topic = syntax.entries[k].topic
        return topic == "noun.group" if pronoun == "they" else topic != "noun.person"

    fitting = [k for k in nouns if k != j and agrees(k)]
    fitting = [k for k in fitting if known(k)] or fitting
    if pronoun in ("he", "she"):
        fitting = [k for k in fitting if syntax.entries[k].topic != "noun.animal"] or fitting
    core = [k for k in fitting if syntax.arcs[k] in (*SUBJECTS, "obj")] or fitting
    if pronoun == "it" or syntax.arcs[j] == "nmod:poss":
        # A thing keeps its role, and a possessor is usually the subject.
        subject = syntax.arcs[j] in (*SUBJECTS, "nmod:poss")
        core = [k for k in core if (syntax.arcs[k] in SUBJECTS) == subject][-1:] or core
    return core[-1] if len({syntax.lemmas[k] for k in core}) == 1 else None
