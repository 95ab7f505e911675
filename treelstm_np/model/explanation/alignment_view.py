"""Read the alignment and the proof of one pair from the code that makes the network's input."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from treelstm_np.aligned.content_heads import converted
from treelstm_np.aligned.features import NAMES, describe, read_tree
from treelstm_np.aligned.inference import edits, proof
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, QUANTIFIERS, UP
from treelstm_np.aligned.logic.meaning import Meaning
from treelstm_np.aligned.matching import Link, links
from treelstm_np.aligned.statutes.features import STATUTE_FINDINGS, find
from treelstm_np.trees import NO_WORD, Tree
from treelstm_np.viz.sides import (
    DOUBTS,
    MISMATCHES,
    NOTES,
    VALID_AT,
    Edit,
    Finding,
    Logic,
    Match,
    Proof,
    Step,
)

# From the name of a feature to its name in an explanation.
LINKS = {link.name.lower(): link.name.lower() for link in Link}
POLARITIES = {"downward": "down", "non_monotone": "neither"}
ASSERTIONS = {"open": "open", "denied": "denied"}
OUTCOMES = {"proved": "proved", "refuted": "refuted"}
PLACES = {UP: "up", DOWN: "down", NEITHER: "neither"}
# For a replacement: the link of the text's word, and that of the hypothesis's.
REPLACED = {
    "wider": ("narrower", "broader"),
    "narrower": ("broader", "narrower"),
    "opposite": ("opposite", "opposite"),
}
ARTICLES = {"a", "an", "the", "this", "that", "these", "those"}
# The mismatches that a change of logical words can cause.
OF_OPERATORS = ("stronger_quantifier", "other_modality", "other_degree", "other_sign")


class View(NamedTuple):
    """The lists have an item for each node of the text and then the hypothesis.

    It is `None` where the node has no word.
    """

    matches: list[Match | None]
    logic: list[Logic | None]
    proof: Proof | None  # `None` with no natural logic, or where findings take its place
    findings: list[Finding]


def view(model: Any, trees: tuple[Tree, Tree]) -> View:
    """What an aligned model is told about this pair."""
    (pair,) = converted([trees], model.settings)
    words, size = pair[0].words + pair[1].words, len(pair[0])
    described = describe([pair], model.lexicon.embed(words), model.settings)
    holds = [{NAMES[f] for f in row.nonzero()[0]} for row in described.features]
    counterparts = described.counterparts.tolist()
    link = [_link(holds[j], words[j] == words[k]) for j, k in enumerate(counterparts)]
    edited: dict[int, Edit] = {}
    shown, findings = None, []
    for found in described.proofs:
        for kind, t, h, relation, valid, *_ in found.edits:
            nodes = [j + start for j, start in ((t, 0), (h, size)) if j is not None]
            edited |= dict.fromkeys(nodes, Edit(kind, relation, valid))
            if kind == "replacement" and relation in REPLACED:
                link[nodes[0]], link[nodes[1]] = REPLACED[relation]
        analyses, sides = zip(*(read_tree(tree, model.settings) for tree in pair), strict=True)
        steps = [*map(_edit, found.edits), *_other_steps(found, sides[0], sides[1], holds[size:])]
        steps.sort(key=lambda step: (not step.hypothesis, step.hypothesis, step.text))
        shown = Proof(_first(holds[size], OUTCOMES) or "open", steps)
        if model.settings.node_features > NAMES.index(next(iter(STATUTE_FINDINGS))):
            on_statute = find(sides[0], sides[1], links(*analyses))  # older models read none
            findings = [Finding(name, STATUTE_FINDINGS[name], *at) for name, *at in on_statute]
        if findings and shown.outcome == "open":  # `describe` has cleared the logic's features
            shown = None

    result = View([None] * len(words), [None] * len(words), shown, findings)
    for j, k in enumerate(counterparts):
        if words[j] != NO_WORD:
            notes = tuple(note for note in NOTES if note in holds[j])
            result.matches[j] = Match(k - size * (j < size), link[j], notes)
            result.logic[j] = Logic(
                polarity=_first(holds[j], POLARITIES) or "up",
                assertion=_first(holds[j], ASSERTIONS) or "stated",
                edit=edited.get(j),
                obstacles=tuple(name for name in MISMATCHES if name in holds[j]),
            )
    return result


def _link(holds: set[str], identical: bool) -> str:
    # Only content words have a link. Function words and punctuation either match or do not.
    same = "unmatched_function_word" not in holds if "word" in holds else identical
    link = _first(holds, LINKS) or ("same" if same else "none")
    return "synonym" if "kept" in holds and link not in ("same", "family") else link


def _edit(edit: edits.Edit) -> Step:
    """An edit's place may have one polarity in the text and another in the hypothesis.

    It is then made before the logical words change or after, and the step has the one that counted.
    """
    places = [PLACES[polarity] for polarity in edit.polarities]
    decisive = (place for place in places if (place == VALID_AT.get(edit.relation)) == edit.valid)
    text, hypothesis = (() if j is None else (j,) for j in (edit.t, edit.h))
    return Step(edit.kind, text, hypothesis, edit.valid, edit.relation, next(decisive, places[0]))


def _other_steps(
    found: proof.Proof, text: Meaning, hypothesis: Meaning, holds: list[set[str]]
) -> Iterator[Step]:
    """Each change of logical words and each other mismatch. `holds` is for the hypothesis."""
    assumed = {e.h for e in found.edits if e.relation == "narrower" and e.polarities == (DOWN, UP)}
    for h, flags in enumerate(holds):
        causes = [name for name in (*MISMATCHES, *DOUBTS) if name in flags]
        causes += ["assumed"] * (h in assumed)
        t = found.alignment.get(h)
        if t is not None and any(changed := _changed_operators(text, hypothesis, t, h)):
            # The logic finds "no dog" against "a dog" at the verb, and not at the noun.
            flipped = text.status[t].sign != hypothesis.status[h].sign and "proved" not in flags
            cause = next((name for name in OF_OPERATORS if name in causes), "other_sign" * flipped)
            causes = [name for name in causes if name != cause]
            yield Step("operator", *changed, not cause, mismatch=cause)
        yield from (Step("mismatch", (), (h,), False, mismatch=name) for name in causes)


def _changed_operators(
    text: Meaning, hypothesis: Meaning, t: int, h: int
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The logical words of two aligned terms that differ, as in "every dog" and "some dog"."""
    (old, old_effect), (new, new_effect) = _operators(text, t), _operators(hypothesis, h)
    gone = tuple(k for k, lemma in old.items() if lemma not in new.values())
    come = tuple(k for k, lemma in new.items() if lemma not in old.values())
    # A conjunct can share its neighbour's `may`, and `a` for `the` is no matter of logic.
    replaced = gone and come and not {*old.values(), *new.values()} <= ARTICLES
    return (gone, come) if replaced or old_effect != new_effect else ((), ())


def _operators(side: Meaning, j: int) -> tuple[dict[int, str], tuple[object, ...]]:
    """The determiners, negations, modals and other logical words of term j, and their effect."""
    syntax, operators, status = side.syntax, side.operators, side.status[j]
    nodes = [
        k for k in syntax.children[j] if k in operators.words or syntax.arcs[k] in ("det", "cc")
    ]
    nodes += [j] * (syntax.words[j] in QUANTIFIERS)  # as `everyone` is
    own = (
        table.get(j) for table in (operators.quantifiers, operators.frequencies, operators.degrees)
    )
    clause = (status.sign, status.force) if syntax.is_clause(j) else ()
    return {k: syntax.lemmas[k] for k in nodes}, (*own, *clause)


def _first(holds: set[str], meanings: dict[str, str]) -> str:
    return next((meaning for name, meaning in meanings.items() if name in holds), "")
