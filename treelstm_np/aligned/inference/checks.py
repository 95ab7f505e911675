"""Compare what the two texts assert of the terms that they share, and how strongly.

Each check yields the name of a feature, and the node of the hypothesis at which it holds.
Indices: t is a node of the text and h a node of the hypothesis.
"""

from collections.abc import Iterator

from treelstm_np.aligned.inference.counterparts import Counterparts
from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.assertion import Status
from treelstm_np.aligned.logic.conditions import Condition
from treelstm_np.aligned.logic.lexicon import (
    DOWN,
    NEITHER,
    PLAIN,
    STRONGEST,
    UP,
    WEAKEST,
    negate_strength,
)
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.logic.polarity import is_free_choice
from treelstm_np.aligned.logic.syntax import SUBJECTS

Findings = Iterator[tuple[str, int]]


def check_clauses(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> Findings:
    """Does the text assert each clause, with the same sign, modality, tense and conditions?"""
    source = {t: h for h, t in pairing.alignment.items()}
    governed = {c.clause for c in text.conditions if c.main in source}
    mentions = {t for options in pairing.candidates.values() for t in options}
    # "Wears a blue hat" suggests "does not wear a red hat".
    excluded = {
        hypothesis.syntax.clause_of(h)
        for h, relation in pairing.relation.items()
        if relation == "opposite" and hypothesis.polarity.phrase[h] == DOWN
    }
    for h in hypothesis.terms:  # a new predicate keeps the sign that its arguments had
        if h not in pairing.alignment and _is_claim(hypothesis, h):
            around = (pairing.alignment.get(k) for _, k in hypothesis.arguments.of.get(h, ()))
            signs = {text.status[t].sign for t in around if t is not None} or {1}
            if hypothesis.status[h].sign not in signs and not _is_restrictor(hypothesis, h):
                yield "other_sign", h
    for h, t in pairing.alignment.items():
        if not _is_claim(hypothesis, h) and t not in text.operators.negators:
            continue
        old, new = text.status[t], hypothesis.status[h]
        if not _is_claim(text, t) and text.syntax.is_definite(t):
            old = Status()  # "her husband is not coming" presupposes the husband
        if _is_false_condition(text, t) and not new.opened:
            old = Status(-old.sign)
        if (outsiders := _outsiders(text, hypothesis, source, t)) is not None:
            if outsiders == h:
                continue
            old = old._replace(sign=-old.sign)
        sign = old.sign * _sign_of_arguments(text, hypothesis, source, t)
        if new.tense == "former" and _has_ceased(text, t):
            continue
        repeated = {_gist(hypothesis, condition) for condition in _conditions_of(hypothesis, h)}
        for condition in _conditions_of(text, t):
            if _gist(text, condition) in repeated:
                continue
            finding = _condition(text, hypothesis, pairing, condition, source, mentions)
            if finding == "exception_applies":
                sign = -old.sign
            if finding:
                yield finding, h
        needed = any(c.kind == "only if" for c in _conditions_of(hypothesis, h))
        if needed and not _conditions_of(text, t):  # "opens on Sundays", "opens only on Sundays"
            yield "stronger_quantifier", h
        first = hypothesis.syntax.heads[h] if hypothesis.syntax.arcs[h] == "conj" else h
        is_main = hypothesis.syntax.heads[first] < 0 and new.opened != "condition"
        if t in governed and not is_main:
            continue  # `_condition` has compared it
        if sign != new.sign and pairing.relation[h] != "opposite":
            yield "loose_edit" if h in excluded and sign > 0 else "other_sign", h
        asserts = new.opened in ("", "alternative") and old.opened not in ("", new.opened)
        if asserts and _stays_open(text, t, is_main):
            yield "only_reported" if old.opened == "reported" else "unasserted", h
        if sign == text.status[t].sign == new.sign and not _force_follows(text, hypothesis, t, h):
            yield "other_modality", h
        if old.tense and new.tense and old.tense != new.tense:
            apart = "future" in (old.tense, new.tense) or (old.tense, new.tense) == (
                "former",
                "present",
            )
            yield "other_time" if apart else "other_tense", h


def _is_false_condition(text: Meaning, t: int) -> bool:
    """Is condition t counterfactual ("if it had rained"), or its consequence denied elsewhere?"""
    syntax, main = text.syntax, text.syntax.heads[t]
    if text.status[t].opened != "condition" or (main, t, "if") not in text.conditions:
        return False
    if text.stated_sign(main) == -text.status[main].sign:  # modus tollens
        return True
    own, above = ({syntax.words[k] for k in syntax.find(j, "aux", "mark")} for j in (t, main))
    return "had" in own and not above.isdisjoint(("would", "could", "might"))


def _outsiders(text: Meaning, hypothesis: Meaning, source: dict[int, int], t: int) -> int | None:
    """The `members` of "who are not members", if t is a word of "only members may enter"."""
    for k in text.syntax.find(text.syntax.clause_of(t), *SUBJECTS) if text.operators.only else ():
        if k in text.operators.only and source.get(k) in hypothesis.operators.negators:
            return source[k]
    return None


def _is_restrictor(side: Meaning, j: int) -> bool:
    return side.polarity.phrase[j] == DOWN and side.syntax.arcs[j] != "nsubj"


def _has_ceased(text: Meaning, t: int) -> bool:
    """Whoever stopped smoking, or no longer smokes, used to smoke."""
    syntax = text.syntax
    longer = any(syntax.words[k] in ("longer", "anymore") for k in syntax.children[t])
    return longer or syntax.lemmas[syntax.heads[t]] in ("stop", "quit", "cease")


def _sign_of_arguments(text: Meaning, hypothesis: Meaning, source: dict[int, int], t: int) -> int:
    """ "Had tea instead of coffee" denies "had coffee", if the hypothesis takes the coffee."""
    negated = (
        k in text.operators.negators
        and k in source
        and source[k] not in hypothesis.operators.negators
        and not text.syntax.is_clause(k)
        for _, argument in text.arguments.of.get(t, ())
        for k in (argument, *text.syntax.find(argument, "appos"))
    )
    return -1 if any(negated) else 1


def _stays_open(text: Meaning, t: int, is_main: bool) -> bool:
    """Does the text leave clause t open, where the hypothesis needs it to be asserted?"""
    opened = text.status[t].opened
    if opened == "alternative":  # "all who sing or dance" covers all who sing
        place = text.polarity.phrase if text.syntax.is_whole_disjunct(t) else text.polarity.word
        return place[t] != DOWN and not text.has_no_rival(t)
    return bool(opened) and (is_main or opened != "condition")


def _is_claim(side: Meaning, j: int) -> bool:
    """Is node j a predicate, or the subject of "there is"?"""
    syntax = side.syntax
    existential = syntax.arcs[j] == "nsubj" and bool(syntax.find(syntax.heads[j], "expl"))
    return (
        syntax.is_clause(j)
        or j in side.operators.negators
        or (existential and not syntax.find(j, "acl", "acl:relcl"))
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
    return [c for c in text.conditions if c.main in mains and c.clause != t]


def _gist(side: Meaning, condition: Condition) -> tuple[str, str, int]:
    """Two conditions that agree in this are the same one. Any edit inside it is checked apart."""
    return condition.kind, side.syntax.lemmas[condition.clause], _own_sign(side, condition.clause)


def _condition(
    text: Meaning,
    hypothesis: Meaning,
    pairing: Counterparts,
    condition: Condition,
    source: dict[int, int],
    mentions: set[int],
) -> str:
    """What becomes of a condition of the text in the hypothesis. "" means that it is met."""
    main, clause, kind = condition
    terms = [t for t in text.syntax.subtree(clause) if t in text.neighbours]
    heads = [clause, *text.syntax.find(clause, "conj", "xcomp")]
    heads += [k for t in heads for k in text.syntax.find(t, "nsubj") if _is_claim(text, k)]
    heads = [t for t in heads if t in source]
    covered = sum(t in mentions for t in terms) / max(len(terms), 1)
    if heads and (pairing.relation[source[heads[0]]] != "unrelated" or covered > 0.5):
        h = source[heads[0]]
        holds = _own_sign(text, heads[0]) == _own_sign(hypothesis, h)
        holds ^= pairing.relation[h] == "opposite"
        same = [c for c in hypothesis.conditions if c.clause in (h, hypothesis.syntax.clause_of(h))]
        kinds = {c.kind for c in [c for c in same if c.main == source.get(main)] or same}
        holds ^= not kinds.isdisjoint(("unless", "proviso"))
    elif covered > 0.6:
        holds, kinds = True, set()
    elif (stated := text.stated_sign(clause)) is not None:
        holds, kinds = stated == text.status[clause].sign, set()
    else:
        return "exception_ignored" if kind == "proviso" else "dropped_condition"
    if kind in ("unless", "proviso"):
        return "exception_applies" if holds else ""
    if not holds and (kind == "only if" or "only if" in kinds):  # by contraposition
        return "exception_applies"
    # `if` gives enough and `only if` what is needed: neither says what the other does.
    needed = kind == "only if"
    return "" if holds and needed == bool(kinds - {"if"}) else "dropped_condition"


def _own_sign(side: Meaning, j: int) -> int:
    """A clause's sign. A phrase is affirmed, unless `without` or "there is no" introduces it."""
    if side.syntax.markers[j] == "without":
        return -1
    return side.status[j].sign if side.syntax.is_clause(j) or _is_claim(side, j) else 1


def check_quantifiers(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> Findings:
    """A quantifier or conjunction may only get weaker, and a comparative must stay one."""
    for h, t in pairing.alignment.items():
        sides = ((text, t), (hypothesis, h))
        same_sign = text.status[t].sign == hypothesis.status[h].sign
        if same_sign and _is_stronger(text, hypothesis, t, h):
            yield "stronger_quantifier", h
        if text.syntax.arcs[t] == hypothesis.syntax.arcs[h] == "conj" and same_sign:
            change = text.syntax.conjunction(t), hypothesis.syntax.conjunction(h)
            valid_at = {("and", "or"): UP, ("or", "and"): DOWN}.get(change)
            if valid_at and valid_at != text.polarity.phrase[t]:
                yield "stronger_quantifier", h
        degrees = {text.operators.degrees.get(t), hypothesis.operators.degrees.get(h)}
        # Whoever sold more books sold books. `pair_terms` has compared `more` with `less`.
        dropped = text.syntax.tags[t] == "NOUN" and h not in hypothesis.operators.degrees
        if len(degrees) > 1 and degrees != {"more", "less"} and not dropped:
            yield "other_degree", h
        # "One of the largest" is not "the largest", and who did not win need not have almost won.
        singled = text.syntax.is_plural(t) > hypothesis.syntax.is_plural(h)
        best = any(
            hypothesis.operators.degrees.get(k) == "most" for k in hypothesis.syntax.children[h]
        )
        almost = [side.syntax.word(j - 1) in ("almost", "nearly") for side, j in sides]
        if (singled and best) or (h in hypothesis.operators.negators and almost[1] > almost[0]):
            yield "other_degree", h


def _is_stronger(text: Meaning, hypothesis: Meaning, t: int, h: int) -> bool:
    """Does the hypothesis say of more things, or of more occasions, what the text says?"""
    adverb = t in text.operators.frequencies or h in hypothesis.operators.frequencies
    if adverb and frequency(text, t) < frequency(hypothesis, h):
        return True
    old, new = text.operators.quantifiers.get(t), hypothesis.operators.quantifiers.get(h)
    only = h in hypothesis.operators.only and hypothesis.syntax.arcs[h] in SUBJECTS
    if only and t not in text.operators.only and text.syntax.arcs[t] in SUBJECTS:
        return True
    counted = _is_counted(hypothesis, h) and (_is_counted(text, t) or not old)
    if new is lexicon.GENERIC or counted:  # a number is an edit of its own
        return False
    if NEITHER in (text.polarity.phrase[t], hypothesis.polarity.phrase[h]) and old and new:
        return old != new
    if new or (old and not text.syntax.is_clause(t)):
        partitive = old and not new and text.syntax.is_definite(t) and not _is_counted(text, t)
        whole = partitive and hypothesis.syntax.is_plural(h) and hypothesis.syntax.is_definite(h)
        return strength(text, t) < (STRONGEST if whole else strength(hypothesis, h))
    return False


def _is_counted(side: Meaning, j: int) -> bool:
    return any(k in side.quantities for k in side.syntax.find(j, "nummod"))


def frequency(side: Meaning, j: int) -> int:
    """From `sometimes` to `always`, once every negation has been moved inside the adverb."""
    own = side.operators.frequencies.get(j, WEAKEST)
    negated = side.status[j].sign < 0 or side.polarity.phrase[j] == DOWN
    return negate_strength(own) if negated else own


def strength(side: Meaning, j: int) -> int:
    """From `some` to `all`, once every negation has been moved inside the quantifier."""
    place, quantifier = side.polarity.phrase[j], side.operators.quantifiers.get(j)
    if is_free_choice(side.syntax, j, place):
        return STRONGEST
    own = quantifier.strength if quantifier else WEAKEST
    negated = (place == DOWN) != bool(quantifier and quantifier.negative)
    return negate_strength(own) if negated else own
