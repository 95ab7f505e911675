"""Describe each node and its match in numbers from 0 to 1.

The nodes of many pairs stand in one row, N in all: a text, its hypothesis, the next text...
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.analysis import AGENT, KINDS, PATIENT, ROLES, TAGS, Reading, read
from treelstm_np.aligned.matching import Link, Matches, align
from treelstm_np.aligned.sparse_features import clues
from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

MATCH = (
    *(link.name.lower() for link in Link),
    "cosine",
    "unmatched",
    "unmatched_name",
    "unmatched_number",
    "unmatched_noun",
    "unmatched_verb",
    "unmatched_quality",
    "unmatched_core",
    "other_number",
    "replaced",
    "unmatched_function_word",
    "unmatched_negation",
    "other_polarity",
    "other_hedging",
    "same_arc",
    "near_arc",
    "broken_arc",
    "same_role",
    "swapped_role",
    "same_neighbour",
    "close_by",
    "out_of_order",
    "relevance",
)
OWN = ("hypothesis", *KINDS, *TAGS[1:], *ROLES[1:])
NAMES = (*MATCH, *OWN)
GRADED = [NAMES.index(name) for name in ("cosine", "close_by", "relevance")]  # the rest are 0 or 1


class Description(NamedTuple):
    """All that the aligned network reads, besides trees and vectors."""

    features: Array  # (N, len(NAMES))
    counterparts: Indices  # (N,) each node's match on the other side
    clues: Array  # (K, 2) each clue's slot, and the node that gave it; in order of pair


def describe(trees: Sequence[tuple[Tree, Tree]], inputs: Inputs, settings: Settings) -> Description:
    """Read, align and describe some pairs."""
    flat = [tree for pair in trees for tree in pair]
    distinct = {id(tree): tree for tree in flat}
    known = {key: read(tree, settings) for key, tree in distinct.items()}
    readings = [known[id(tree)] for tree in flat]
    sizes = np.array([len(tree) for tree in flat])
    starts = sizes.cumsum() - sizes
    side = np.arange(len(flat)).repeat(sizes)  # (N,) which tree each node is in

    kinds = np.concatenate([reading.kinds for reading in readings])
    tags = np.concatenate([reading.tags for reading in readings])
    roles = np.concatenate([reading.roles for reading in readings])
    features = np.zeros((len(side), len(NAMES)), np.float32)
    features[:, len(MATCH) :] = np.column_stack(
        [side % 2, kinds, np.eye(len(TAGS))[tags, 1:], np.eye(len(ROLES))[roles, 1:]]
    )
    if not settings.alignment:
        hashed = _hashed_clues(readings, [None] * len(flat), starts, settings)
        return Description(features, np.arange(len(side)), hashed)

    words, rows = np.unique(inputs.rows, return_inverse=True)
    table = inputs.table[words]
    unit = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12)
    each = np.split(rows, starts[1:])
    sides = [
        matches
        for t in range(0, len(flat), 2)
        for matches in align(readings[t], readings[t + 1], unit[each[t]], unit[each[t + 1]])
    ]
    matches = Matches(*map(np.concatenate, zip(*sides, strict=True)))
    matches = matches._replace(counterpart=matches.counterpart + starts[side ^ 1])
    governors = np.concatenate([reading.governors for reading in readings]) + starts[side]
    columns = _match_features(
        matches, dict(zip(KINDS, kinds.T, strict=True)), tags, roles, governors, side
    )
    if settings.structure == "bag":
        columns |= dict.fromkeys(("same_neighbour", "close_by", "out_of_order"), np.zeros(1))
    for f, name in enumerate(MATCH):
        features[:, f] = columns[name]
    hashed = _hashed_clues(readings, sides, starts, settings)
    return Description(features, matches.counterpart, hashed)


def _hashed_clues(
    readings: list[Reading], sides: Sequence[Matches | None], starts: Indices, settings: Settings
) -> Array:
    """A clue counts once in a pair. CRC-32, unlike `hash`, is the same in every process."""
    found, ordered = [], settings.structure != "bag"
    for t in range(1, len(readings), 2) if settings.slots else ():
        distinct = dict(clues(readings[t - 1], readings[t], sides[t], ordered=ordered))
        found += [
            (zlib.crc32(clue.encode(errors="replace")) % settings.slots, starts[t] + j)
            for clue, j in distinct.items()
        ]
    return np.array(found, np.int32).reshape(-1, 2)


def _match_features(
    matches: Matches,
    kind: dict[str, Array],
    tags: Indices,
    roles: Indices,
    up: Indices,
    side: Indices,
) -> dict[str, Array]:
    """Every array is (N,). For node j, `k` is its counterpart and `up` its governor."""
    k, link, cosine, relevance = matches
    j, content = np.arange(len(k)), kind["content"]
    same = link == Link.SAME
    matched = content & (link <= Link.FAMILY) & (link != Link.OPPOSITE)
    unmatched = content & ~matched

    # Do this word and its governor stand together in the other tree too?
    arc = matched & matched[up] & (up != j)
    a, b = k, k[up]
    direct = (up[a] == b) | (up[b] == a)
    near = (up[a] == up[b]) | (up[up[a]] == b) | (up[up[b]] == a)
    core = (roles == AGENT) | (roles == PATIENT)

    # Do they come in the same order? `before` is the last matched word ahead of this one.
    before = np.maximum.accumulate(np.concatenate([[0], np.where(matched, j, 0)[:-1]]))
    follows = matched & matched[before] & (side[before] == side) & (before < j)
    gap = k - k[before]
    previous = np.maximum(j - 1, 0)
    neighbours = same & same[previous] & (k[previous] == k - 1) & (side[previous] == side)
    negations = np.bincount(side, kind["negation"])

    def tagged(*names: str) -> Array:
        return np.isin(tags, [TAGS.index(name) for name in names])

    return {name.lower(): content & (link == value) for name, value in Link.__members__.items()} | {
        "opposite": link == Link.OPPOSITE,  # `inside` and `outside` too
        "cosine": np.where(content & ~same, cosine.clip(0, 1), 0),
        "unmatched": unmatched,
        "unmatched_name": unmatched & kind["name"],
        "unmatched_number": unmatched & kind["number"],
        "unmatched_noun": unmatched & tagged("NOUN"),
        "unmatched_verb": unmatched & tagged("VERB"),
        "unmatched_quality": unmatched & tagged("ADJ", "ADV"),
        "unmatched_core": unmatched & core,
        "other_number": unmatched & kind["number"] & kind["number"][k],
        "replaced": content & ~same & content[k] & (k[k] == j) & (roles == roles[k]),
        "unmatched_function_word": kind["word"] & ~content & ~same,
        "unmatched_negation": kind["negation"] & (negations[side ^ 1] == 0),
        "other_polarity": matched & (kind["negated"] != kind["negated"][k]),
        "other_hedging": matched & (kind["hedged"] != kind["hedged"][k]),
        "same_arc": arc & direct,
        "near_arc": arc & ~direct & near,
        "broken_arc": arc & ~direct & ~near,
        "same_role": matched & (roles == roles[k]) & (roles > 0),
        "swapped_role": matched & core & core[k] & (roles != roles[k]),
        "same_neighbour": neighbours,
        "close_by": follows / np.sqrt(np.maximum(np.abs(gap), 1)),
        "out_of_order": follows & (gap < 0),
        "relevance": relevance,
    }
