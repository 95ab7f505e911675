"""Data augmentation: training pairs made from the clauses of the training data.

A corpus shows few swapped roles, quantifiers or exceptions, so a model can score well on it and
still get those wrong. Each new pair shows one such case.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from treelstm_np.aligned.analysis import analyse, syntax_of
from treelstm_np.aligned.augmentation.grammar import ending, subject_of
from treelstm_np.aligned.augmentation.phrases import Phrase, as_tree, phrase_at
from treelstm_np.aligned.augmentation.rules import Rules, Variant, is_optional
from treelstm_np.aligned.augmentation.vocabulary import Vocabulary
from treelstm_np.aligned.content_heads import content_heads
from treelstm_np.aligned.logic.assertion import Status
from treelstm_np.aligned.logic.lexicon import UP
from treelstm_np.aligned.logic.meaning import interpret
from treelstm_np.aligned.logic.syntax import AUXILIARIES
from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

MAX_TREES = 1_200  # to take clauses from
MAX_NODES = 100  # in a sentence that is edited
SHORT = 14  # words: a longer clause is cut down by dropping modifiers
TRIES = 30  # clauses for each pair that a rule is to make
IN_CONTEXT = 0.25  # the fraction of pairs whose text is more than the edited clause


class Source(NamedTuple):
    """A clause, and the text that asserts it."""

    clause: Phrase
    plain: bool  # it has no negation, quantifier, modal or condition
    tree: Tree
    origin: int  # the position of its pair


class Rule(NamedTuple):
    """A method of `Rules`, and how it is used."""

    make: Callable[[Rules, Phrase, Phrase], Variant]
    weight: int  # its part of all the pairs
    plain_only: bool = True
    # In a long text a new word may be a paraphrase of another, so such rules keep to the clause.
    whole_text: bool = True
    wordnet: bool = False


RULES = (
    Rule(Rules.repeat, 4, plain_only=False),
    Rule(Rules.synonym, 4, plain_only=False, wordnet=True),
    Rule(Rules.antonym, 3, plain_only=False, wordnet=True),
    Rule(Rules.other_word, 7, plain_only=False, whole_text=False),
    Rule(Rules.other_preposition, 2, plain_only=False),
    Rule(Rules.number, 5, plain_only=False),
    Rule(Rules.widen, 14, plain_only=False),
    Rule(Rules.monotonicity, 26),
    Rule(Rules.negation, 4),
    Rule(Rules.negated_antonym, 2, wordnet=True),
    Rule(Rules.quantifier, 3),
    Rule(Rules.modality, 3),
    Rule(Rules.swap_roles, 5, plain_only=False),
    Rule(Rules.voice, 4),
    Rule(Rules.comparative, 2),
    Rule(Rules.embed, 6),
    Rule(Rules.join, 6),
    Rule(Rules.exception, 4),
)


def augment(train: Sequence[Pair], settings: Settings) -> Iterator[tuple[int, Pair]]:
    """Up to `settings.rule_pairs` new pairs, each with the position of the pair that it came from."""
    if not settings.rule_pairs:
        return
    rng = Random(settings.seed)
    # An ablation that hides the arcs from the network still gets the same pairs.
    settings = dataclasses.replace(settings, structure="tree")
    trees = list({t.words: (n, t) for n, pair in enumerate(train) for t in pair.trees}.values())
    trees = rng.sample(trees, min(len(trees), MAX_TREES))
    sources = [source for n, tree in trees for source in _sources(tree, n, settings, rng)]
    plain = [source for source in sources if source.plain]
    rules = Rules(Vocabulary((s.clause for s in sources), rng, wordnet=settings.wordnet), rng)
    unit = settings.rule_pairs / (sum(rule.weight for rule in RULES) + 2)
    for n, tree in trees[: int(2 * unit)]:  # any text entails itself
        yield n, _pair(tree, tree, ENTAILMENT)
    for rule in RULES:
        pool, wanted = plain if rule.plain_only else sources, int(rule.weight * unit)
        wanted = min(wanted, 2 * len(pool)) * (settings.wordnet or not rule.wordnet)
        for _ in range(TRIES * wanted):
            source = rng.choice(pool)
            if pair := _apply(rule, rules, source, rng.choice(plain or sources), rng):
                yield source.origin, pair
                if not (wanted := wanted - 1):
                    break


def _apply(rule: Rule, rules: Rules, source: Source, other: Source, rng: Random) -> Pair | None:
    """One pair, in either direction. Its text may be set in its context, or beside another."""
    if other.clause.lemma == source.clause.lemma and rule.plain_only:
        return None
    first, second, label, backward = rule.make(rules, source.clause, other.clause)
    if not (first and second):
        return None
    if backward and rng.random() < 0.5:
        first, second, label = second, first, backward
    text, hypothesis = as_tree(first, source.tree), as_tree(second, source.tree)
    if rng.random() < IN_CONTEXT:
        if first is source.clause and rule.whole_text:
            text = source.tree
        elif rule.make not in (Rules.join, Rules.exception):
            text = Tree.join(rng.sample([text, as_tree(other.clause, source.tree)], 2))
    return _pair(text, hypothesis, label)


def _pair(text: Tree, hypothesis: Tree, label: str) -> Pair:
    return Pair(text.text, hypothesis.text, label, text_tree=text, hypothesis_tree=hypothesis)


def _sources(tree: Tree, origin: int, settings: Settings, rng: Random) -> Iterator[Source]:
    """The main clauses of a text that have a subject and a finite verb."""
    if settings.trees != "dependency" or "relations" not in settings.annotations:
        return
    converted = content_heads(tree)
    meaning = interpret(syntax := syntax_of(converted, analyse(converted, settings), settings))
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
