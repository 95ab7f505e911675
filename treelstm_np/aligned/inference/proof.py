"""Try to prove or refute a pair, and turn what is found into features of the nodes.

A pair is proved if nothing blocks the proof and no step of it is a guess. It is refuted if the text
contradicts the hypothesis. Any other pair is open: it may be an entailment that needs more than the
logic knows.
"""

from collections import Counter
from typing import NamedTuple

from treelstm_np.aligned.inference.argument_checks import (
    check_arguments,
    check_distances,
)
from treelstm_np.aligned.inference.checks import (
    check_clauses,
    check_quantifiers,
    frequency,
    strength,
)
from treelstm_np.aligned.inference.counterparts import Counterparts, pair_terms
from treelstm_np.aligned.inference.edits import Edit, find_edits
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, PLAIN, STRONGEST, UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.arrays import Array

# Any one of these breaks a proof in natural logic. All but `missing_argument` block it outright.
MISMATCHES = (
    "invalid_edit",
    "wrong_argument",
    "missing_argument",
    "opposite_preposition",
    "other_preposition",
    "other_sign",
    "unasserted",
    "only_reported",
    "other_modality",
    "other_time",
    "stronger_quantifier",
    "other_degree",
    "dropped_condition",
)
FLAGS = (
    *("term", "quantity", "downward", "non_monotone", "denied", "open", "modal"),
    *("replacement", "insertion", "deletion", "kept"),
    *("wider_edit", "narrower_edit", "opposite_edit", "unrelated_edit", "valid_edit"),
    *(
        "same_argument",
        "near_argument",
        "distant",
        "specific",
        "other_tense",
        "exception_applies",
        "exception_ignored",
    ),
    *MISMATCHES,
    "mismatch",
)
# Of the whole pair: the fraction of the hypothesis's terms that the text has, the fraction of the
# most relevant sentence's terms that the hypothesis uses, and how few of those it leaves unused.
OVERLAPS = ("coverage", "usage", "near_copy")
# Flags that stored models of format 2 lack. They follow the overlaps in a node's input.
LATER_FLAGS = ("loose_edit", "sister_edit", "unblocked", "proved", "refuted")
_CHECKS = (check_clauses, check_quantifiers, check_arguments, check_distances)
# These block nothing, but a proof that needs one is a guess.
_GUESSES = ("other_tense", "loose_edit", "near_argument", "missing_argument")
_WEAKENS = {"wider": UP, "narrower": DOWN}
_BLOCKS_REFUTATION = set(MISMATCHES) - {"other_sign", "opposite_preposition", "stronger_quantifier"}
_BIT = {name: 1 << n for n, name in enumerate((*FLAGS, *LATER_FLAGS))}
_BLOCKING = sum(_BIT[name] for name in MISMATCHES if name not in _GUESSES)
_BIT |= {name: _BIT[name] | _BIT["mismatch"] for name in MISMATCHES}


class Proof(NamedTuple):
    """Bit n of a node's integer says whether flag n of `FLAGS` and `LATER_FLAGS` holds there."""

    text: list[int]
    hypothesis: list[int]
    overlaps: tuple[float, ...]
    alignment: dict[int, int]  # for a node of the hypothesis, its partner in the text
    edits: list[Edit]


def own_flags(side: Meaning) -> list[int]:
    """The flags that do not depend on the other text."""
    polarities = {DOWN: _BIT["downward"], NEITHER: _BIT["non_monotone"]}
    flags = [
        polarities.get(polarity, 0)
        | _BIT["denied"] * (sign < 0)
        | _BIT["open"] * bool(opened)
        | _BIT["modal"] * (force != PLAIN)
        for polarity, (sign, opened, force, _) in zip(side.polarity.word, side.status, strict=True)
    ]
    for j in side.terms:
        flags[j] |= _BIT["term"] | _BIT["quantity"] * (j in side.quantities)
    return flags


def prove(text: Meaning, hypothesis: Meaning, links: Array, *, wordnet: bool) -> Proof:
    """Pair the terms, find the edits and run the checks. `links` is (n, m)."""
    pairing = pair_terms(text, hypothesis, links, wordnet=wordnet)
    old, new = own_flags(text), own_flags(hypothesis)
    for h, t in pairing.alignment.items():
        if pairing.relation[h] == "equal":
            old[t] |= _BIT["kept"]
            new[h] |= _BIT["kept"]
    unknown = [h for h in hypothesis.terms if pairing.relation.get(h, "unrelated") == "unrelated"]
    # A paraphrase is unlikely to drop a word that has two senses at most.
    specific = [h for h in unknown if len(hypothesis.syntax.entries[h].all_senses) <= 2]
    edits = find_edits(text, hypothesis, pairing)
    for edit in edits:
        bits = _BIT[edit.kind] | _BIT[f"{edit.relation}_edit"]
        bits |= _BIT["valid_edit" if edit.valid else "invalid_edit"]
        for flags, j in ((old, edit.t), (new, edit.h)):
            if j is not None:
                flags[j] |= bits
    findings = [found for check in _CHECKS for found in check(text, hypothesis, pairing)]
    for name, nodes in (
        ("specific", specific),
        ("loose_edit", pairing.loose),
        ("sister_edit", pairing.sisters),
    ):
        findings += [(name, h) for h in nodes]
    for name, h in findings:
        new[h] |= _BIT[name]
    whole = 0
    if not any(flags & _BLOCKING for flags in (*old, *new)):
        # "All dogs bark" gives "a poodle barks" only if there is a poodle.
        assumed = any(e.relation == "narrower" and e.polarities == (DOWN, UP) for e in edits)
        guessed = assumed or any(name in _GUESSES for name, _ in findings)
        whole = _BIT["unblocked"] | _BIT["proved"] * (not guessed)
    elif _is_refuted(text, hypothesis, pairing, edits, findings):
        whole = _BIT["refuted"]
    old, new = ([flags | whole for flags in side] for side in (old, new))
    return Proof(old, new, _overlaps(text, hypothesis, pairing), pairing.alignment, edits)


def _is_refuted(
    text: Meaning,
    hypothesis: Meaning,
    pairing: Counterparts,
    edits: list[Edit],
    findings: list[tuple[str, int]],
) -> bool:
    """Can both sides be weakened until they differ only by a negation or by an opposite?

    As in the corpora, "a dog" is taken to be the same dog on both sides.
    """
    clashes = [h for name, h in findings if name in ("other_sign", "opposite_preposition")]
    for kind, _, h, relation, valid, (old, new) in edits:
        if kind == "insertion" and h in hypothesis.quantities and new != UP:
            return False
        if relation == "opposite" and not valid and h is not None:
            clashes.append(h)
        elif not valid and relation == "narrower" and new == UP:
            continue  # the hypothesis says more than what is contradicted
        elif not (valid and (relation not in _WEAKENS or old == _WEAKENS[relation])):
            return False
    blocked = any(name in _BLOCKS_REFUTATION for name, _ in findings)
    if blocked or not clashes or not all(h in pairing.alignment for h in clashes):
        return False
    for h in clashes:
        old_status, new_status = text.status[pairing.alignment[h]], hypothesis.status[h]
        signs = (old_status.sign, new_status.sign)
        negated = ("other_sign", h) in findings
        if old_status.opened or new_status.opened or not (negated or signs == (1, 1)):
            return False
        if hypothesis.polarity.phrase[hypothesis.syntax.clause_of(h)] != UP:
            return False
        if old_status.force + new_status.force <= STRONGEST:  # "may go" and "need not go"
            return False
    # "Some do" and "some do not" can both hold. "Some do" and "none does" cannot.
    for h, t in pairing.alignment.items():
        sides = ((text, t), (hypothesis, h))
        if any(_is_quantified(*side) for side in sides) and (
            sum(strength(*side) for side in sides) <= STRONGEST
        ):
            return False
        if any(j in side.operators.frequencies for side, j in sides) and (
            sum(frequency(*side) for side in sides) <= STRONGEST
        ):
            return False
    return True


def _is_quantified(side: Meaning, j: int) -> bool:
    """A plain number, as in "two dogs", picks out things that the other side speaks of too."""
    numbers = (side.quantities.get(k) for k in side.syntax.find(j, "nummod"))
    plain = any(number and len(number.nodes) == 1 for number in numbers)
    return j in side.operators.quantifiers and not plain


def _overlaps(text: Meaning, hypothesis: Meaning, pairing: Counterparts) -> tuple[float, ...]:
    """How near the hypothesis is to a copy of one sentence of the text.

    In a near copy, one mismatch settles the matter. Against a long sentence, a mismatch is often
    a paraphrase or a wrong parse.
    """
    found = sum(relation != "unrelated" for relation in pairing.relation.values())
    sentences = text.syntax.sentences
    counts = Counter(sentences[t] for t in set(pairing.alignment.values()))
    ((best, used),) = counts.most_common(1) or [(sentences[0], 0)]
    size = sum(sentences[t] == best for t in text.terms)
    near_copy = min(max((8 - (size - used)) / 6, 0), 1)  # 1 with two terms unused, 0 with eight
    return found / max(len(hypothesis.terms), 1), used / max(size, 1), near_copy
