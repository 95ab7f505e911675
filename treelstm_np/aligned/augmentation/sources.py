"""Find the clauses of a text that the rules can edit."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from treelstm_np.aligned.augmentation.grammar import ending, subject_of
from treelstm_np.aligned.augmentation.phrases import Phrase, phrase_at
from treelstm_np.aligned.augmentation.rules import is_optional
from treelstm_np.aligned.content_heads import content_heads
from treelstm_np.aligned.features import read_tree
from treelstm_np.aligned.logic.assertion import Status
from treelstm_np.aligned.logic.lexicon import UP
from treelstm_np.aligned.logic.syntax import AUXILIARIES
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

MAX_NODES = 100  # in a sentence that is edited
SHORT = 14  # words; a longer clause is cut down by dropping modifiers


class Source(NamedTuple):
    """A clause, and the text that asserts it."""

    clause: Phrase
    plain: bool  # it has no negation, quantifier, modal or condition
    tree: Tree
    origin: int  # the position of its pair


def clauses_of(tree: Tree, origin: int, settings: Settings, rng: Random) -> Iterator[Source]:
    """The main clauses of a text that have a subject and a finite verb."""
    if settings.trees != "dependency" or "relations" not in settings.annotations:
        return
    converted = content_heads.keep(tree)
    _, meaning = read_tree.keep(converted, settings)
    assert meaning is not None
    syntax = meaning.syntax
    places = zip(meaning.polarity.word, meaning.polarity.phrase, meaning.status, strict=True)
    upward = [word == phrase == UP and not status.opened for word, phrase, status in places]
    for top in (j for j, head in enumerate(syntax.heads) if head < 0):
        if len(nodes := syntax.subtree(top)) > MAX_NODES:
            continue
        clause = phrase_at(converted, syntax, upward, top)
        clause = _shorten(
            clause.keeping(lambda child: child.word not in ".!;" and child.arc != "cc"), rng
        )
        subject = subject_of(clause)
        finite = clause.find(*AUXILIARIES) or (clause.tag == "VERB" and ending(clause) != "ing")
        if (
            finite
            and clause.tag != "AUX"
            and any(child is subject for child in clause.left)
            and not clause.find("expl")
        ):
            spelt = [node.word.lower() for node in clause.walk()]
            logical = {syntax.words[j] for j in nodes if j in meaning.operators.words}
            plain = logical.isdisjoint(spelt) and all(node.upward for node in clause.walk())
            plain = plain and meaning.status[top][:3] == Status()[:3] and len(spelt) <= SHORT
            tidy = all(node.arc != "punct" or node.word == "-" for node in clause.walk())
            yield Source(clause, plain and tidy and subject is clause.left[0], tree, origin)


def _shorten(clause: Phrase, rng: Random) -> Phrase:
    """Drop a long clause's asides, and most of its longer modifiers."""

    def prune(node: Phrase) -> Phrase:
        def stays(child: Phrase) -> bool:
            long = is_optional(child, node) and len(child.left + child.right) > 0
            return child.arc not in ("appos", "parataxis") and not (long and rng.random() < 0.7)

        kept = node.keeping(stays)
        if len(kept.left + kept.right) < len(node.left + node.right):
            kept = kept.keeping(lambda child: child.word not in ",()")
        left, right = (tuple(map(prune, side)) for side in (kept.left, kept.right))
        return kept._replace(left=left, right=right)

    return prune(clause) if sum(1 for _ in clause.walk()) > SHORT else clause
