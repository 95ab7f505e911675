"""Compare what the two texts say of the terms that they share.

Each check yields the name of a feature, and the node of the hypothesis at which it holds.
Indices: t is a node of the text and h a node of the hypothesis.
"""

from collections.abc import Iterator

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.arguments import AGENT, MODIFIER, PATIENT
from treelstm_np.aligned.logic.conditions import Condition
from treelstm_np.aligned.logic.counterparts import Counterparts
from treelstm_np.aligned.logic.edits import is_converse
from treelstm_np.aligned.logic.lexicon import DOWN, PLAIN, STRONGEST, WEAKEST, negate_strength
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.polarity import is_free_choice

Findings = Iterator[tuple[str, int]]


def check_clauses(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> Findings:
    """Does the text assert each clause, with the same sign, modality, tense and conditions?"""
    source = {t: h for h, t in pairing.image.items()}
    governed = {c.clause for c in text.conditions if c.main in source}
    mentions = {t for options in pairing.candidates.values() for t in options} if governed else ()
    for h, t in pairing.image.items():
        if not _is_claim(hypothesis, h):
            continue
        old, new = text.status[t], hypothesis.status[h]
        sign = old.sign
        for condition in _conditions_of(text, t):
            finding = _condition(text, hypothesis, pairing, condition, source, set(mentions))
            if finding == "exception_applies":
                sign = -old.sign
            if finding:
                yield finding, h
        is_main = hypothesis.syntax.heads[h] < 0
        if t in governed and not is_main:
            continue  # `_condition` has compared it
        if sign != new.sign and pairing.relation[h] not in ("opposite", "converse"):
            yield "other_sign", h
        if old.opened and not new.opened and (is_main or old.opened != "condition"):
            yield "only_reported" if old.opened == "reported" else "unasserted", h
        if sign == old.sign == new.sign and not _force_follows(text, hypothesis, t, h):
            yield "other_modality", h
        if old.tense and new.tense and old.tense != new.tense:
            yield "other_time" if "future" in (old.tense, new.tense) else "other_tense", h


def _is_claim(side: Meaning, j: int) -> bool:
    """Is node j a predicate, or the subject of "there is"?"""
    syntax = side.syntax
    return (
        syntax.is_clause(j)
        or j in side.operators.negators
        or (syntax.arcs[j] == "nsubj" and bool(syntax.find(syntax.heads[j], "expl")))
    )


def _force_follows(text: Meaning, hypothesis: Meaning, t: int, h: int) -> bool:
    """`must` gives `may`, and a fact gives `might`. A duty gives no fact, and a fact no duty."""
    old, new = text.status[t], hypothesis.status[h]
    modals = (text.operators.modals.get(t), hypothesis.operators.modals.get(h))
    if "shall" in modals and PLAIN in (old.force, new.force):  # "shall be void" is "is void"
        return min(old.force, new.force) == PLAIN
    if new.opened == "condition":
        return True
    return old.force >= new.force and not (old.force > new.force == PLAIN and old.sign > 0)


def _conditions_of(text: Meaning, t: int) -> list[Condition]:
    """The conditions on predicate t, on a modal word above it, or on its first conjunct."""
    if not text.conditions:
        return []
    mains, head = {t}, text.syntax.heads[t]
    if head >= 0 and (head not in text.neighbours or text.syntax.arcs[t] == "conj"):
        mains.add(head)
    return [condition for condition in text.conditions if condition.main in mains]


def _condition(
    text: Meaning,
    hypothesis: Meaning,
    pairing: Counterparts,
    condition: Condition,
    source: dict[int, int],
    mentions: set[int],
) -> str:
    """What becomes of a condition of the text in the hypothesis. "" means that it is met."""
    _, clause, kind = condition
    terms = [t for t in text.syntax.subtree(clause) if t in text.neighbours]
    heads = [t for t in (clause, *text.syntax.find(clause, "conj", "xcomp")) if t in source]
    covered = sum(t in mentions for t in terms) / max(len(terms), 1)
    if heads and (pairing.relation[source[heads[0]]] != "unrelated" or covered > 0.5):
        h = source[heads[0]]
        holds = text.status[heads[0]].sign == hypothesis.status[h].sign
        holds ^= pairing.relation[h] == "opposite"
        kinds = {c.kind for c in hypothesis.conditions if c.clause == h}
        holds ^= "unless" in kinds
    elif covered > 0.6:
        holds, kinds = True, set()
    elif (stated := _stated_sign(text, terms, clause)) is not None:
        holds, kinds = stated == text.status[clause].sign, set()
    else:
        return "exception_ignored" if kind == "proviso" else "dropped_condition"
    if kind in ("unless", "proviso"):
        return "exception_applies" if holds else ""
    if kind == "only if" and not holds:
        return "exception_applies"
    # `if` gives enough and `only if` what is needed: neither says what the other does.
    needed = kind == "only if"
    return "" if holds and needed == bool(kinds - {"if"}) else "dropped_condition"


def _stated_sign(text: Meaning, terms: list[int], clause: int) -> int | None:
    """If the text states or denies a condition elsewhere, the sign that it has there."""
    syntax = text.syntax
    wanted = {syntax.lemmas[t] for t in terms} - lexicon.PRONOUNS - lexicon.GENERIC_NOUNS
    for t in text.terms:
        if syntax.lemmas[t] == syntax.lemmas[clause] and not text.status[t].opened and t != clause:
            if 3 * len(wanted & {syntax.lemmas[k] for k in syntax.subtree(t)}) >= 2 * len(wanted):
                return text.status[t].sign
    return None


def check_quantifiers(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> Findings:
    """A quantifier may get weaker but not stronger, and a comparative must stay one."""
    for h, t in pairing.image.items():
        if t in text.operators.quantifiers or h in hypothesis.operators.quantifiers:
            plain_verb = h not in hypothesis.operators.quantifiers and text.syntax.is_clause(t)
            same_sign = text.status[t].sign == hypothesis.status[h].sign
            if same_sign and not plain_verb and _strength(text, t) < _strength(hypothesis, h):
                yield "stronger_quantifier", h
        if text.operators.degrees.get(t) != hypothesis.operators.degrees.get(h):
            if not is_converse(text, hypothesis, t, h, pairing.relation[h]):
                yield "other_degree", h


def _strength(side: Meaning, j: int) -> int:
    """From `some` to `all`, once every negation has been moved inside the quantifier."""
    place, quantifier = side.polarity.phrase[j], side.operators.quantifiers.get(j)
    if is_free_choice(side.syntax, j, place):
        return STRONGEST
    strength = quantifier.strength if quantifier else WEAKEST
    negated = (place == DOWN) != bool(quantifier and quantifier.negative)
    return negate_strength(strength) if negated else strength


def check_arguments(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> Findings:
    """Does the text tie the same terms together, in the same roles?"""
    image = pairing.image
    converses = set()
    for h, t in image.items():
        if is_converse(text, hypothesis, t, h, pairing.relation[h]):
            while not hypothesis.syntax.is_clause(h):
                h = hypothesis.syntax.heads[h]
            converses.add(h)
    excepted = {c.clause for c in text.conditions if c.kind != "if"}
    for p, filled in hypothesis.arguments.of.items():
        for role, a in filled if p in image else ():
            if a not in image or image[a] in excepted:
                continue
            finding = _argument(text, pairing, p, role, a, converse=p in converses)
            if finding != "same_argument" and _parsed_otherwise(text, hypothesis, pairing, p, a):
                finding = "same_argument"
            yield finding, a


def _argument(
    text: Meaning, pairing: Counterparts, p: int, role: str, a: int, *, converse: bool
) -> str:
    """Look in the text for the arc by which term a fills a role of predicate p."""
    syntax, (of, aliases) = text.syntax, text.arguments
    predicate, image = pairing.image[p], pairing.image[a]
    twins = {t for t, r in pairing.candidates.get(a, {}).items() if r in ("equal", "wider")}
    names = {k for t in (image, *twins) for k in (t, *aliases.get(t, ()))}
    if predicate in names and predicate not in twins:
        return "same_argument"
    # "Ann is a pilot" and "every pilot flies" make Ann fly.
    kinds = {syntax.lemmas[k] for k in names - twins}
    heads = (predicate, *aliases.get(predicate, ()))
    filled = [(r, k) for head in heads for r, k in of.get(head, ())]
    roles = {r for r, k in filled if k in names or syntax.lemmas[k] in kinds}
    lemma = syntax.lemmas[predicate]
    if converse and roles:
        swapped = any((role == AGENT) != (r == AGENT) or role == r != AGENT for r in roles)
        return "same_argument" if swapped else "wrong_argument"
    if role in roles or (roles and (MODIFIER in (role, *roles) or lemma in lexicon.SYMMETRIC)):
        return "same_argument"
    if roles:
        return _other_role(role, roles, ergative=lemma in lexicon.ERGATIVE, filled=filled)
    if backward := {r for t in names for r, k in of.get(t, ()) if k in heads}:
        mutual = role in lexicon.SYMMETRIC and role in backward
        if mutual or any((role, r) in lexicon.CONVERSES for r in backward):
            return "same_argument"
        return "wrong_argument" if role in backward else "near_argument"
    rivals = [k for r, k in filled if r == role]
    if any(syntax.lemmas[k] in lexicon.THIRD_PERSON and min(names) < k for k in rivals):
        return "same_argument"  # a pronoun can stand for anything before it
    if any(syntax.lemmas[k] in lexicon.GENERIC_NOUNS for k in rivals):
        return "near_argument"
    if role in (AGENT, PATIENT):
        return (
            "wrong_argument" if rivals or syntax.arcs[predicate] == "amod" else "missing_argument"
        )
    # Where a prepositional phrase attaches is the parser's least certain choice.
    up, above = syntax.heads[image], syntax.heads[predicate]
    near = up >= 0 and (predicate == syntax.heads[up] or up == above)
    marker = lexicon.MARKER_CLASSES.get(syntax.markers[image], syntax.markers[image])
    if near and role in (marker, MODIFIER) and not rivals:
        return "near_argument"
    return "wrong_argument" if rivals and role != MODIFIER else "missing_argument"


def _other_role(
    role: str, roles: set[str], *, ergative: bool, filled: list[tuple[str, int]]
) -> str:
    """The text ties the two terms together, but by another role."""
    both = {role, *roles}
    if any((role, other) in lexicon.OPPOSED_MARKERS for other in roles):
        return "opposite_preposition"
    if both == {AGENT, PATIENT}:
        return "near_argument" if ergative and role == AGENT else "wrong_argument"
    if "of" in both or both == {AGENT, "near"}:  # "the sale of the land", "a sale by Ann"
        return "near_argument"
    if AGENT in both or (PATIENT in both and any(other == role for other, _ in filled)):
        return "wrong_argument"
    return "near_argument" if PATIENT in both else "other_preposition"


def _parsed_otherwise(
    text: Meaning, hypothesis: Meaning, pairing: Counterparts, p: int, a: int
) -> bool:
    """Are the two terms joined by the same words in both texts? Then only the parses differ."""
    first, last = sorted((p, a))
    start, stop = pairing.image[first], pairing.image[last]
    if text.syntax.words[start + 1 : stop] != hypothesis.syntax.words[first + 1 : last]:
        return False
    heads = (text.syntax.heads[start], text.syntax.heads[stop])
    kept = set(pairing.image.values())
    same_start = text.syntax.markers[start] == hypothesis.syntax.markers[first]
    lost = any(k in text.neighbours and k not in kept for k in heads)
    return start < stop and same_start and not lost
