"""The cascade's first stage: a relatedness score from aligned words. It never looks at an arc.

Each content word is aligned with the most similar word of the other text. The score is a weighted
sum of those similarities and of penalties for what is left over. Shapes: B pairs, N content words,
F features. Side 2p is the text of pair p, and side 2p + 1 its hypothesis.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned import english
from treelstm_np.aligned.analysis import annotation, spelling
from treelstm_np.aligned.matching import Link, link_between
from treelstm_np.arrays import Array, Indices
from treelstm_np.data.lexical import Entry, look_up, merged
from treelstm_np.networks.interface import Embed
from treelstm_np.pairs import chunks
from treelstm_np.scale import HIGHEST, LOWEST
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

CHUNK = 30_000  # nodes aligned at a time
RIDGE = 0.1  # enough to keep the weights finite where a feature never varies

# Each side has its own weights, because a text may say more than its hypothesis at little cost.
LINKS = {link.name.lower(): link for link in Link if link != Link.NONE}
EACH_SIDE = ("similarity", "weighted", "weakest", "information", "changed", "covered", *LINKS)
BOTH_SIDES = ("negation", "negation_alone", "number", "function_words", "order")
FEATURES = (
    "constant",
    *(f"{side}_{name}" for side in ("text", "hypothesis") for name in EACH_SIDE),
    *BOTH_SIDES,
)


class Bag(NamedTuple):
    """The words of one text."""

    content: list[str]  # as written, for their vectors
    entries: list[Entry]  # of the same words
    position: dict[str, int]  # where each of their forms stands
    whole: Entry  # all the entries as one, so that one comparison finds a word's closest link
    function_words: frozenset[str]
    numbers: frozenset[str]
    negated: bool


def bag_of(tree: Tree, settings: Settings) -> Bag:
    """Sort a text's words. If none is a content word, they all count as such."""
    lemmas, tags = (annotation(tree, name, settings) for name in ("lemmas", "tags"))
    words = [spelling(tree.words, tags, j) for j in range(len(tree))]
    nodes = [j for j, word in enumerate(words) if english.is_content(word)] or range(len(words))
    numbers = [english.number_in(words[j]) for j in nodes]
    entries = [
        look_up(words[j], n or lemmas[j].lower(), tags[j], wordnet=settings.wordnet and not n)
        for j, n in zip(nodes, numbers, strict=True)
    ]
    return Bag(
        [tree.words[j] for j in nodes],
        entries,
        {form: k for k, entry in enumerate(entries) for form in entry.forms},
        merged(entries),
        english.FUNCTION_WORDS.intersection(words),
        frozenset(numbers) - {""},
        not english.NEGATIONS.isdisjoint(words),
    )


def count_words(trees: Sequence[tuple[Tree, Tree]]) -> dict[str, int]:
    """In how many of the texts each word occurs."""
    texts = (dict.fromkeys(word.lower() for word in tree.words) for pair in trees for tree in pair)
    return dict(Counter(word for text in texts for word in text if english.is_content(word)))


def describe(
    trees: Sequence[tuple[Tree, Tree]], embed: Embed, settings: Settings, counts: dict[str, int]
) -> Array:
    """(B, F) the similarities and penalties of each pair, in the order of `FEATURES`."""
    features = np.empty((len(trees), len(FEATURES)))
    for chunk in chunks(trees, CHUNK):
        flat = [tree for pair in trees[chunk] for tree in pair]
        known = {key: bag_of(tree, settings) for key, tree in {id(t): t for t in flat}.items()}
        features[chunk] = _describe([known[id(t)] for t in flat], embed, counts)
    return features


def _twins_and_links(bags: Sequence[Bag]) -> Iterator[tuple[int, int]]:
    """For each word: where the other side has it too, or -1; and its closest link to that side."""
    for t, bag in enumerate(bags):
        other = bags[t ^ 1]
        for entry in bag.entries:
            if shared := entry.forms & other.whole.forms:
                yield other.position[min(shared)], Link.SAME
            else:
                yield -1, link_between(entry, other.whole)


def _best_cosines(words: Sequence[str], starts: Indices, embed: Embed) -> Array:
    """(N,) each word's cosine with the nearest word of the other side."""
    table, rows = embed(words)
    used, rows = np.unique(rows, return_inverse=True)
    unit = table[used] / np.maximum(np.linalg.norm(table[used], axis=1, keepdims=True), 1e-12)
    best, bounds = np.empty(len(rows)), starts.tolist()
    for a, b, c in zip(bounds[::2], bounds[1::2], bounds[2::2], strict=False):
        cosine = unit[rows[a:b]] @ unit[rows[b:c]].T
        best[a:b], best[b:c] = cosine.max(axis=1), cosine.max(axis=0)
    return best


def _describe(bags: Sequence[Bag], embed: Embed, counts: dict[str, int]) -> Array:
    words = [word for bag in bags for word in bag.content]
    sizes = np.array([len(bag.content) for bag in bags])
    starts = np.append(0, sizes.cumsum())
    side = np.arange(len(bags)).repeat(sizes)  # (N,)
    twin, link = np.array(list(_twins_and_links(bags))).T
    same = link == Link.SAME
    similarity = np.where(same, 1, _best_cosines(words, starts, embed).clip(0, 1))
    commonest = max(counts.values(), default=1)
    rarity = 1 + np.log(commonest / np.array([counts.get(word.lower(), 1) for word in words]))

    def total(values: Array) -> Array:
        """From each word's value (N,) to each side's sum (2B,)."""
        return np.bincount(side, values)

    each_side = {name: total(link == value) / sizes for name, value in LINKS.items()} | {
        "similarity": total(similarity) / sizes,
        "weighted": total(rarity * similarity) / total(rarity),
        "weakest": np.minimum.reduceat(similarity, starts[:-1]),
        "information": np.log1p(total(rarity * same)),
        "changed": np.log1p(total(~same)),
        "covered": total(~same) == 0,
    }
    # Two shared words are crossed if they follow one another here, and come the other way there.
    crossed = (np.diff(side[same]) == 0) & (np.diff(twin[same]) < 0)
    pairs = list(zip(bags[::2], bags[1::2], strict=True))
    negation = np.array([a.negated != b.negated for a, b in pairs])
    both_sides = {
        "negation": negation,
        # A negation costs most where it is all that differs.
        "negation_alone": negation * each_side["same"].reshape(-1, 2).mean(axis=1),
        "number": np.array([bool(a.numbers and b.numbers - a.numbers) for a, b in pairs]),
        "function_words": np.log1p([len(a.function_words ^ b.function_words) for a, b in pairs]),
        "order": np.log1p(np.bincount(side[same][1:] // 2, crossed, len(pairs))),
    }
    return np.column_stack(
        [
            np.ones(len(pairs)),
            *(each_side[name][first::2] for first in (0, 1) for name in EACH_SIDE),
            *(both_sides[name] for name in BOTH_SIDES),
        ]
    )


def learn_weights(features: Array, gold: Array) -> dict[str, float]:
    """Least squares, from features (B, F) to scores (B,). A pair with NaN has no score."""
    x, wanted = features[np.isfinite(gold)], gold[np.isfinite(gold)]
    penalty = RIDGE * np.diag([name != "constant" for name in FEATURES])
    weights = np.linalg.solve(x.T @ x + penalty, x.T @ wanted)
    return dict(zip(FEATURES, weights.tolist(), strict=True))


def first_scores(features: Array, weights: dict[str, float]) -> Array:
    """(B,) from 1 to 5."""
    scores = (features @ np.array([weights[name] for name in FEATURES])).clip(LOWEST, HIGHEST)
    # The band's edges are scores that real pairs have. Rounding keeps such a pair on its side of
    # the edge, whatever the last bits of its cosines come to in another batch.
    rounded: Array = scores.round(3)
    return rounded
