"""The cascade's first stage: a relatedness score from aligned words. It never looks at an arc.

Each content word is aligned with the most similar word of the other text. The score is a weighted
sum of those similarities and of penalties for what is left over. Shapes: B pairs, N content words,
F features. Side 2p is the text of pair p, and side 2p + 1 its hypothesis.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from treelstm_np.aligned import english
from treelstm_np.aligned.analysis import Analysis, analyse
from treelstm_np.aligned.matching import SEEN_FROM_OTHER_SIDE, Link, links, unit_vectors
from treelstm_np.arrays import Array, Indices
from treelstm_np.networks.interface import Embed
from treelstm_np.scale import HIGHEST, LOWEST
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree, chunks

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
        known = {key: analyse(tree, settings) for key, tree in {id(t): t for t in flat}.items()}
        features[chunk] = _describe(flat, [known[id(t)] for t in flat], embed, counts)
    return features


def _content_nodes(analysis: Analysis) -> Indices:
    """If no word is a content word, they all count as such."""
    content = analysis.kind("content")
    return (content | ~content.any()).nonzero()[0]


def _describe(
    trees: Sequence[Tree], analyses: Sequence[Analysis], embed: Embed, counts: dict[str, int]
) -> Array:
    nodes = [_content_nodes(analysis) for analysis in analyses]
    words = [tree.words[j] for tree, own in zip(trees, nodes, strict=True) for j in own]
    sizes = np.array([len(own) for own in nodes])
    starts = np.append(0, sizes.cumsum())
    side = np.arange(len(trees)).repeat(sizes)  # (N,)
    unit = np.split(unit_vectors(embed(words)), starts[1:-1])
    closest = []  # for each word: the word that it is most closely linked to, how, its best cosine
    for t in range(0, len(trees), 2):
        table = links(analyses[t], analyses[t + 1])[np.ix_(nodes[t], nodes[t + 1])]
        cosines = unit[t] @ unit[t + 1].T
        for rows, similar in ((table, cosines), (SEEN_FROM_OTHER_SIDE[table.T], cosines.T)):
            closest.append((rows.argmin(axis=1), rows.min(axis=1), similar.max(axis=1)))
    twin, link, cosine = map(np.concatenate, zip(*closest, strict=True))
    same = link == Link.SAME
    similarity = np.where(same, 1, cosine.clip(0, 1))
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
    sets = [set(analysis.words) for analysis in analyses]
    pairs = list(zip(sets[::2], sets[1::2], strict=True))
    negated = np.array([analysis.kind("negation").any() for analysis in analyses])
    negation = negated[::2] != negated[1::2]
    numbers = [[set(map(english.number_in, own)) - {""} for own in pair] for pair in pairs]
    both_sides = {
        "negation": negation,
        # A negation costs most where it is all that differs.
        "negation_alone": negation * each_side["same"].reshape(-1, 2).mean(axis=1),
        "number": np.array([bool(a and b - a) for a, b in numbers]),
        "function_words": np.log1p([len((a ^ b) & english.FUNCTION_WORDS) for a, b in pairs]),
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
