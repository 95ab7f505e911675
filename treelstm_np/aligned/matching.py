"""Choose each word's counterpart in the other text.

Shapes: the text has n nodes and the hypothesis m. D is the size of a word's vector.
"""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.analysis import Analysis
from treelstm_np.aligned.english import OPPOSITES
from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.data.lexical import Entry


class Link(IntEnum):
    """How a word stands to another. Where several hold, the first counts."""

    SAME = 0  # forms of one lemma
    OPPOSITE = 1
    SYNONYM = 2
    NARROWER = 3  # this word is a kind of the other
    BROADER = 4
    FAMILY = 5  # derived from one another
    SIBLING = 6
    COUSIN = 7
    NONE = 8


SEEN_FROM_OTHER_SIDE = np.array([0, 1, 2, 4, 3, 5, 6, 7, 8], np.int8)
# Each link's part of the alignment score. Half the cosine is added to it.
LINK_SCORES = np.array([2.0, 0.7, 0.9, 0.7, 0.7, 0.7, 0.4, 0.2, 0.0], np.float32)


class Matches(NamedTuple):
    """For each node of one side, in (n,) or (m,) arrays."""

    counterpart: Indices  # a node of the other side
    link: Array  # how the word stands to its counterpart
    cosine: Array
    relevance: Array  # the fraction of the other side's content words that the node's sentence has


def link_between(a: Entry, b: Entry) -> Link:
    """How word a stands to word b."""
    if not a.forms.isdisjoint(b.forms):
        return Link.SAME
    if not (a.opposites.isdisjoint(b.forms) and b.opposites.isdisjoint(a.forms)):
        return Link.OPPOSITE
    if not a.senses.isdisjoint(b.senses):
        return Link.SYNONYM
    if not a.ancestors.isdisjoint(b.all_senses):
        return Link.NARROWER
    if not b.ancestors.isdisjoint(a.all_senses):
        return Link.BROADER
    if not (a.family.isdisjoint(b.forms) and b.family.isdisjoint(a.forms)):
        return Link.FAMILY
    if not a.parents.isdisjoint(b.parents):
        return Link.SIBLING
    return Link.NONE if a.near.isdisjoint(b.near) else Link.COUSIN


def links(text: Analysis, hypothesis: Analysis) -> Array:
    """(n, m) how each word of the text stands to each of the hypothesis."""
    table = np.full((len(text.words), len(hypothesis.words)), Link.NONE, np.int8)
    columns = defaultdict(list)
    for k, entry in enumerate(hypothesis.entries):
        for form in entry.forms:
            columns[form].append(k)
    for j, entry in enumerate(text.entries):
        for form in entry.forms:
            for k in columns.get(form, ()):
                table[j, k] = Link.SAME
    for j, word in enumerate(text.words):
        for other in OPPOSITES.get(word, ()):
            if other not in text.words and word not in columns:
                table[j, columns.get(other, [])] = Link.OPPOSITE
    plain = [
        (side.kind("content") & ~side.kind("number")).nonzero()[0].tolist()
        for side in (text, hypothesis)
    ]
    others = [hypothesis.entries[k] for k in plain[1]]
    rows = [[link_between(text.entries[j], other) for other in others] for j in plain[0]]
    block = np.ix_(*plain)
    table[block] = np.minimum(table[block], np.array(rows, np.int8).reshape(table[block].shape))
    return table


def unit_vectors(inputs: Inputs) -> Array:
    """(N, D) each node's word vector, scaled to length 1."""
    words, rows = np.unique(inputs.rows, return_inverse=True)
    table = inputs.table[words]
    unit: Array = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12)
    return unit[rows]


def align(
    text: Analysis, hypothesis: Analysis, link: Array, v_txt: Array, v_hyp: Array
) -> tuple[Matches, Matches]:
    """Match both ways, from `link` (n, m) and the unit vectors v_txt (n, D) and v_hyp (m, D)."""
    cosine = v_txt @ v_hyp.T  # (n, m)
    same = link == Link.SAME
    score = LINK_SCORES[link] + 0.5 * cosine
    # Discourage words that occur on both sides, so that a replaced word finds its replacement.
    score -= 0.6 * (~same & (same.any(axis=1)[:, None] | same.any(axis=0)))
    score -= 1.0 * (text.kind("content")[:, None] != hypothesis.kind("content"))
    score += 0.3 * (text.kind("number")[:, None] & hypothesis.kind("number"))
    # Break ties by context: the same governor, role and neighbours.
    score += 0.2 * same[text.governors][:, hypothesis.governors]
    score += 0.1 * (text.roles[:, None] == hypothesis.roles)
    score[1:, 1:] += 0.1 * same[:-1, :-1]
    score[:-1, :-1] += 0.1 * same[1:, 1:]
    # And prefer one in the sentence that has most in common with this side.
    r_txt, r_hyp = _relevance(text, hypothesis, same), _relevance(hypothesis, text, same.T)
    return (
        _choose(score + 0.2 * r_hyp, link, cosine, r_txt),
        _choose(score.T + 0.2 * r_txt, SEEN_FROM_OTHER_SIDE[link.T], cosine.T, r_hyp),
    )


def _choose(score: Array, link: Array, cosine: Array, relevance: Array) -> Matches:
    counterpart = score.argmax(axis=1)
    chosen = np.arange(len(counterpart)), counterpart
    return Matches(counterpart, link[chosen], cosine[chosen], relevance)


def _relevance(own: Analysis, other: Analysis, same: Array) -> Array:
    wanted = other.kind("content")
    nodes, found = (same & wanted).nonzero()
    sentences = np.unique(own.sentences[nodes] * len(wanted) + found) // len(wanted)
    counts = np.bincount(sentences, minlength=len(own.sentences))
    fraction: Array = counts[own.sentences] / max(wanted.sum(), 1)
    return fraction
