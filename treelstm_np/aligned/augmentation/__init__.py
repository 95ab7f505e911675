"""Data augmentation: training pairs made from the clauses of the training data.

A corpus shows few swapped roles, quantifiers or exceptions, so a model can score well on it and
still get those wrong. Each new pair shows one such case.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from treelstm_np.aligned.augmentation.phrases import Phrase, as_tree
from treelstm_np.aligned.augmentation.rules import Rules, Variant
from treelstm_np.aligned.augmentation.sources import Source, clauses_of
from treelstm_np.aligned.augmentation.vocabulary import Vocabulary
from treelstm_np.aligned.content_heads import content_heads
from treelstm_np.aligned.features import read_tree
from treelstm_np.aligned.statutes.generated import statute_pairs
from treelstm_np.pairs import ENTAILMENT, NEUTRAL, NOT_ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

MAX_TREES = 1_200  # to take clauses from
TRIES = 30  # clauses for each pair that a rule is to make
COPIES = 5  # the weight of whole texts that are paired with themselves
LONGEST_COPY = 1_000  # nodes; aligning a text with itself takes quadratic time
STATUTES = 18  # the weight of invented statutes
# One in this many of the pairs that neither follow nor contradict is also given as an entailment.
# That is label smoothing. In natural text, what blocks a proof is at times a wrong parse or a gap
# in the dictionary, so the network must not be sure of an open pair. Only two-way corpora get this:
# SICK and SNLI have short open pairs of their own.
DOUBTED = 16
IN_CONTEXT = 0.25  # the fraction of pairs whose text is more than the edited clause


class Rule(NamedTuple):
    """A method of `Rules`, and how it is used."""

    make: Callable[[Rules, Phrase, Phrase], Variant]
    weight: int  # its part of all the pairs
    plain_only: bool = True
    # In a long text a new word may be a paraphrase of another, so such rules keep to the clause.
    whole_text: bool = True
    wordnet: bool = False
    three_way: bool = True  # false if three-way corpora label such pairs otherwise


RULES = (
    Rule(Rules.repeat, 4, plain_only=False),
    Rule(Rules.synonym, 4, plain_only=False, wordnet=True),
    Rule(Rules.antonym, 3, plain_only=False, wordnet=True),
    Rule(Rules.other_word, 7, plain_only=False, whole_text=False),
    Rule(Rules.other_predicate, 10, plain_only=False),
    Rule(Rules.rival, 5, plain_only=False, whole_text=False, wordnet=True),
    Rule(Rules.other_preposition, 2, plain_only=False),
    Rule(Rules.number, 5, plain_only=False),
    Rule(Rules.widen, 20, plain_only=False),
    Rule(Rules.monotonicity, 26),
    Rule(Rules.negation, 6),
    Rule(Rules.negated_antonym, 2, wordnet=True),
    Rule(Rules.negated_other, 5, whole_text=False, three_way=False),
    Rule(Rules.quantifier, 3),
    Rule(Rules.modality, 3),
    Rule(Rules.reword_modal, 4),
    Rule(Rules.swap_roles, 5, plain_only=False),
    Rule(Rules.borrow_argument, 10),
    Rule(Rules.voice, 4),
    Rule(Rules.comparative, 3),
    Rule(Rules.embed, 6),
    Rule(Rules.join, 6),
    Rule(Rules.exception, 7),
)


def augment(train: Sequence[Pair], settings: Settings) -> Iterator[tuple[int, Pair]]:
    """Up to `settings.rule_pairs` new pairs, each with the position of the pair it came from."""
    if not settings.rule_pairs:
        return
    rng = Random(settings.seed)
    # An ablation that hides the arcs from the network still gets the same pairs.
    settings = dataclasses.replace(settings, structure="tree", logic=True)
    content_heads.kept.clear()
    read_tree.kept.clear()
    trees = list({t.words: (n, t) for n, pair in enumerate(train) for t in pair.trees}.values())
    trees = rng.sample(trees, min(len(trees), MAX_TREES))
    sources = [source for n, tree in trees for source in clauses_of(tree, n, settings, rng)]
    plain = [source for source in sources if source.plain]
    shortest = sorted(plain or sources, key=lambda source: len(list(source.clause.walk())))
    others = shortest[: len(shortest) // 3 + 2]  # to join to the edited clause
    rules = Rules(Vocabulary((s.clause for s in sources), rng, wordnet=settings.wordnet), rng)
    unit = settings.rule_pairs / (sum(rule.weight for rule in RULES) + COPIES + STATUTES)
    two_way = any(pair.label == NOT_ENTAILMENT for pair in train)
    made, open_pairs = [], itertools.count(1)
    for rule in RULES:
        pool, wanted = plain if rule.plain_only else sources, int(rule.weight * unit)
        wanted = min(wanted, 2 * len(pool)) * (settings.wordnet or not rule.wordnet)
        for _ in range(TRIES * wanted if two_way or rule.three_way else 0):
            source = rng.choice(pool)
            if pair := _apply(rule, rules, source, rng.choice(others), rng):
                made.append(pair.trees[0])
                yield source.origin, pair
                doubtful = two_way and pair.label in (NEUTRAL, NOT_ENTAILMENT)
                if doubtful and next(open_pairs) % DOUBTED == 0:
                    yield source.origin, dataclasses.replace(pair, label=ENTAILMENT)
                if not (wanted := wanted - 1):
                    break
    for text, hypothesis, label in statute_pairs(int(STATUTES * unit) * bool(sources), rng):
        yield rng.randrange(len(train)), _pair(text, hypothesis, label)
    # Any text entails itself, whatever operators it has.
    copied = [(n, tree) for n, tree in trees if len(tree) <= LONGEST_COPY]
    for n, tree in copied[: int(COPIES * unit)]:
        text = Tree.join([tree, *rng.sample(made, min(len(made), rng.choice([0, 1, 4])))])
        yield n, _pair(text, text, ENTAILMENT)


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
    if text.words == hypothesis.words and label != ENTAILMENT:  # the edit changed nothing
        return None
    if rng.random() < IN_CONTEXT:
        if first is source.clause and rule.whole_text:
            text = source.tree
        elif rule.make not in (Rules.borrow_argument, Rules.join, Rules.exception):
            text = Tree.join(rng.sample([text, as_tree(other.clause, source.tree)], 2))
    return _pair(text, hypothesis, label)


def _pair(text: Tree, hypothesis: Tree, label: str) -> Pair:
    return Pair(text.text, hypothesis.text, label, text_tree=text, hypothesis_tree=hypothesis)
