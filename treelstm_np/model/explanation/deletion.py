"""Measure influence by deletion: take a word or a sentence out of its tree, and predict again.

A gradient cannot see a change of alignment or of polarity, and a mean over a long text makes it
tiny for every word. Deletion sees both, at the cost of one prediction for each figure.

Shapes: N nodes on one side, C labels.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.trees import ANNOTATIONS, NO_WORD, Tree
from treelstm_np.viz.sides import Sentence

BUDGET = 60_000  # nodes predicted for the words, and as many for the sentences
FEWEST = 24  # deletions of each kind that are tried however long the pair is

# From pairs of trees to (pairs, C) probabilities.
Predict = Callable[[list[tuple[Tree, Tree]]], Array]


class Influences(NamedTuple):
    """The fall in a label's log-odds for each deletion."""

    words: tuple[Array, Array]  # (N,) for the text and the hypothesis; NaN where not measured
    sentences: tuple[Sentence, ...]


def delete(tree: Tree, nodes: Collection[int]) -> Tree:
    """The tree without `nodes`, which must leave at least one word.

    A deleted word's largest child takes its place and its relation, and adopts the other children.
    A phrase that is left empty, or with one child of several, goes too.
    """
    children, parents = tree.children(), list(tree.parents)
    relations = list(tree.relations or [""] * len(tree))
    gone, sizes = set(nodes), [0] * len(tree)
    heirs: dict[int, int] = {}  # the node that now stands in each node's place, if any does
    for j in sorted(range(len(tree)), key=tree.heights.__getitem__):
        below = [heirs[k] for k in children[j] if k in heirs]
        if tree.words[j] == NO_WORD and len(below) < min(2, len(children[j])):
            gone.add(j)
        if j in gone and not below:
            continue
        heir = max(below, key=lambda k: (sizes[k], tree.words[k].isalnum())) if j in gone else j
        for k in below:
            parents[k] = heir
        if tree.words[j] != NO_WORD:
            relations[heir] = relations[j]
        heirs[j], sizes[heir] = heir, sum(sizes[k] for k in below) + (j not in gone)
    parents[heirs[tree.root]] = -1

    kept = [j for j in range(len(tree)) if j not in gone]
    numbers = {j: n for n, j in enumerate(kept)} | {-1: -1}
    columns = {name: getattr(tree, name) for name in ("words", *ANNOTATIONS)}
    columns["relations"] = tree.relations and relations
    return Tree(
        parents=[numbers[parents[j]] for j in kept],
        **{name: [column[j] for j in kept] for name, column in columns.items() if column},
    )


def sentence_spans(tree: Tree) -> list[range]:
    """The nodes of each sentence: the subtrees of a virtual root, or the runs up to a full stop."""
    words = [j for j, word in enumerate(tree.words) if word != NO_WORD]
    has_heads = any(parent >= 0 and tree.words[parent] != NO_WORD for parent in tree.parents)
    if has_heads and len(words) == len(tree) - 1 and tree.words[tree.root] == NO_WORD:
        top = list(range(len(tree)))  # each node's ancestor just below the root
        for j in sorted(words, key=lambda j: -tree.heights[j]):
            top[j] = j if tree.parents[j] == tree.root else top[tree.parents[j]]
        starts = [k for j, k in pairwise(words) if top[j] != top[k]]
    else:  # one sentence, a chain, or phrase trees
        starts = [k for j, k in pairwise(words) if tree.words[j] in (".", "?", "!")]
        starts = [k for k in starts if any(map(str.isalnum, tree.words[k]))]
    return [range(*ends) for ends in pairwise([0, *starts, len(tree)])]


def measure(predict: Predict, text: Tree, hypothesis: Tree, k: int) -> Influences:
    """Delete each sentence of the text and each word of both sides, and watch label k.

    A long pair gets a fixed number of deletions, which keeps the time linear in its length. They
    go to the sentences that share most with the hypothesis, and to the most influential
    sentences' words.
    """
    runs = max(FEWEST, BUDGET // (len(text) + len(hypothesis)))

    def log_odds(pairs: Iterable[tuple[Tree, Tree]]) -> Array:
        p = np.maximum(predict(list(pairs)), np.finfo(float).tiny)
        result: Array = np.log(p[:, k]) - np.log(np.delete(p, k, axis=1).sum(axis=1))
        return result

    (whole,) = log_odds([(text, hypothesis)])
    words = [[j for j, w in enumerate(tree.words) if w != NO_WORD] for tree in (text, hypothesis)]
    shared = _overlap(text, hypothesis)
    spans = sentence_spans(text)
    sentences = [Sentence(span.start, span.stop) for span in spans] if len(spans) > 1 else []
    importance = np.zeros(len(text))
    if sentences:
        chosen = sorted(range(len(spans)), key=lambda n: -shared[spans[n]].sum())[:runs]
        inside = [set(words[0]).intersection(spans[n]) for n in chosen]
        without = log_odds((delete(text, nodes), hypothesis) for nodes in inside)
        alone = log_odds((delete(text, set(words[0]) - nodes), hypothesis) for nodes in inside)
        for n, a, b in zip(chosen, without, alone, strict=True):
            span, influence = spans[n], float(whole - a)
            sentences[n] = Sentence(span.start, span.stop, influence, _sigmoid(a), _sigmoid(b))
            importance[span] = abs(influence)

    words[0].sort(key=lambda j: (-importance[j], -shared[j]))
    # The two sides take turns. A side's only word cannot be deleted.
    queues = [[(s, j) for j in side] for s, side in enumerate(words) if len(side) > 1]
    trials = [trial for turn in zip_longest(*queues) for trial in turn if trial][:runs]
    influences = np.full(len(text), np.nan), np.full(len(hypothesis), np.nan)
    if trials:
        after = log_odds(
            (text, delete(hypothesis, [j])) if s else (delete(text, [j]), hypothesis)
            for s, j in trials
        )
        for (s, j), value in zip(trials, after, strict=True):
            influences[s][j] = whole - value
    return Influences(influences, tuple(sentences))


def _overlap(text: Tree, hypothesis: Tree) -> Array:
    """(N,) 1 / its count in the text, for each word that the hypothesis has too; otherwise 0."""
    own, other = ([w.casefold() for w in tree.lemmas or tree.words] for tree in (text, hypothesis))
    counts, wanted = Counter(own), set(other) - {NO_WORD}
    return np.array([(word in wanted) / counts[word] for word in own])


def _sigmoid(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))
