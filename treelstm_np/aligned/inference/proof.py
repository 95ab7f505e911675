"""Turn what the logic finds in a pair into features of the nodes."""

from collections import Counter
from typing import NamedTuple

from treelstm_np.aligned.inference.argument_checks import (
    check_arguments,
    check_distances,
    check_parties,
)
from treelstm_np.aligned.inference.checks import check_clauses, check_quantifiers
from treelstm_np.aligned.inference.counterparts import Counterparts, pair_terms
from treelstm_np.aligned.inference.edits import find_edits
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, PLAIN
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.arrays import Array

# Any one of these breaks a proof in natural logic.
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
_CHECKS = (check_clauses, check_quantifiers, check_arguments, check_parties, check_distances)
_BIT = {name: 1 << n for n, name in enumerate(FLAGS)}
_BIT |= {name: _BIT[name] | _BIT["mismatch"] for name in MISMATCHES}


class Proof(NamedTuple):
    """Bit n of a node's integer says whether `FLAGS[n]` holds there."""

    text: list[int]
    hypothesis: list[int]
    overlaps: tuple[float, ...]
    alignment: dict[
        int, int
    ]  # the node of the text that each node of the hypothesis is paired with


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
    for h in hypothesis.terms:
        if pairing.relation.get(h, "unrelated") == "unrelated" and hypothesis.syntax.specific[h]:
            new[h] |= _BIT["specific"]
    for edit in find_edits(text, hypothesis, pairing):
        bits = _BIT[edit.kind] | _BIT[f"{edit.relation}_edit"]
        bits |= _BIT["valid_edit" if edit.valid else "invalid_edit"]
        for flags, j in ((old, edit.t), (new, edit.h)):
            if j is not None:
                flags[j] |= bits
    overlaps = _overlaps(text, hypothesis, pairing)
    near_copy = overlaps[OVERLAPS.index("near_copy")] == 1
    for check in _CHECKS:
        for name, h in check(text, hypothesis, pairing):
            # Where nearly all the words are the same, a missing arc is usually a wrong parse.
            excused = near_copy and name == "missing_argument"
            new[h] |= _BIT[name] & ~(_BIT["mismatch"] * excused)
    return Proof(old, new, overlaps, pairing.alignment)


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
