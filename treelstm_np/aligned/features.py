"""Describe each node and its match in numbers from 0 to 1.

The nodes of many pairs stand in one row, N in all: a text, its hypothesis, the next text...
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelstm_np.aligned.analysis import (
    AGENT,
    KINDS,
    PATIENT,
    ROLES,
    TAGS,
    Analysis,
    analyse,
)
from treelstm_np.aligned.inference.proof import FLAGS, LATER_FLAGS, OVERLAPS, Proof, prove
from treelstm_np.aligned.logic.meaning import Meaning, interpret
from treelstm_np.aligned.logic.syntax import syntax_of
from treelstm_np.aligned.matching import Link, Matches, align, links, unit_vectors
from treelstm_np.aligned.reuse import Reused
from treelstm_np.aligned.sparse_features import hashed_features
from treelstm_np.aligned.statutes.features import (
    STATUTE_FINDINGS,
    statute_features,
    without_captions,
)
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
LOGIC = (*FLAGS, *OVERLAPS, *LATER_FLAGS, *STATUTE_FINDINGS)
NAMES = (*MATCH, *OWN, *LOGIC)
# The other features are 0 or 1.
REAL_VALUED = [NAMES.index(name) for name in ("cosine", "close_by", "relevance", *OVERLAPS)]


class Description(NamedTuple):
    """All that the aligned network reads, besides trees and vectors."""

    features: Array  # (N, len(NAMES))
    counterparts: Indices  # (N,) each node's match on the other side
    sparse: list[Array]  # for each pair, (K, 2) the bucket and node of each hashed feature
    proofs: list[Proof]  # for each pair, if the logic is on; only `explain` reads these


@Reused
def read_tree(tree: Tree, settings: Settings) -> tuple[Analysis, Meaning | None]:
    """All that one converted tree says by itself. It has no meaning if the logic is off."""
    tree = without_captions(tree)
    analysis = analyse(tree, settings)
    return analysis, interpret(syntax_of(tree, analysis, settings)) if settings.logic else None


def describe(trees: Sequence[tuple[Tree, Tree]], inputs: Inputs, settings: Settings) -> Description:
    """Analyse, align and describe some pairs. `inputs` has the vector of each of their nodes."""
    flat = [tree for pair in trees for tree in pair]
    known = {key: read_tree(tree, settings) for key, tree in {id(t): t for t in flat}.items()}
    analyses = [known[id(tree)][0] for tree in flat]
    sizes = np.array([len(tree) for tree in flat])
    starts = sizes.cumsum() - sizes
    side = np.arange(len(flat)).repeat(sizes)  # (N,) which tree each node is in

    kinds = np.concatenate([analysis.kinds for analysis in analyses])
    tags = np.concatenate([analysis.tags for analysis in analyses])
    roles = np.concatenate([analysis.roles for analysis in analyses])
    features = np.zeros((len(side), len(NAMES)), np.float32)
    features[:, len(MATCH) : -len(LOGIC)] = np.column_stack(
        [side % 2, kinds, np.eye(len(TAGS))[tags, 1:], np.eye(len(ROLES))[roles, 1:]]
    )
    if not settings.alignment:
        sparse = _sparse(analyses, [None] * len(flat), settings)
        return Description(features, np.arange(len(side)), sparse, [])

    # A name's vector says nothing of its bearer, and would make the answer depend on the name.
    named = (tags == TAGS.index("PROPN"))[:, None]
    unit = np.split(unit_vectors(inputs) * ~named, starts[1:])
    sides: list[Matches] = []
    proofs = []
    for t in range(0, len(flat), 2):
        link = links(analyses[t], analyses[t + 1])
        sides += align(analyses[t], analyses[t + 1], link, unit[t], unit[t + 1])
        text, hypothesis = known[id(flat[t])][1], known[id(flat[t + 1])][1]
        if text and hypothesis:
            proofs.append(prove(text, hypothesis, link, wordnet=settings.wordnet))
            nodes = slice(starts[t], starts[t] + sum(link.shape))
            features[nodes, -len(STATUTE_FINDINGS) :] = statute_features(text, hypothesis, link)

    matches = Matches(*map(np.concatenate, zip(*sides, strict=True)))
    matches = matches._replace(counterpart=matches.counterpart + starts[side ^ 1])
    governors = np.concatenate([analysis.governors for analysis in analyses]) + starts[side]
    columns = _match_features(
        matches, dict(zip(KINDS, kinds.T, strict=True)), tags, roles, governors, side
    )
    if settings.structure == "bag":
        columns |= dict.fromkeys(("same_neighbour", "close_by", "out_of_order"), np.zeros(1))
    for f, name in enumerate(MATCH):
        features[:, f] = columns[name]
    counterparts = matches.counterpart
    if settings.logic:
        features[:, -len(LOGIC) : -len(STATUTE_FINDINGS)] = _logic_features(proofs, side)
        # A stored model from before the findings needs its flags.
        if (settings.node_features or len(NAMES)) > NAMES.index("effect_differs"):
            _prefer_findings(features, side // 2)
        # Where the logic has paired two terms, its choice replaces the alignment's.
        for pair, t_0, h_0 in zip(proofs, starts[::2].tolist(), starts[1::2].tolist(), strict=True):
            for h, t in pair.alignment.items():
                counterparts[h_0 + h], counterparts[t_0 + t] = t_0 + t, h_0 + h
    return Description(features, counterparts, _sparse(analyses, sides, settings), proofs)


def _logic_features(proofs: list[Proof], side: Indices) -> Array:
    """(N, F) each node's flags, beside its pair's overlaps."""
    bits = np.array([bits for pair in proofs for bits in (*pair.text, *pair.hypothesis)], np.int64)
    flags = bits[:, None] >> np.arange(len(FLAGS) + len(LATER_FLAGS)) & 1
    overlaps = np.array([pair.overlaps for pair in proofs])[side // 2]
    return np.hstack([flags[:, : len(FLAGS)], overlaps, flags[:, len(FLAGS) :]])


def _prefer_findings(features: Array, pair: Indices) -> None:
    """Clear the flags of an open proof where a statute has findings, which they would drown."""

    def in_its_pair(*names: str) -> Array:
        marked = features[:, [NAMES.index(name) for name in names]].any(axis=1)
        return np.isin(pair, pair[marked])

    judged = in_its_pair("effect_follows", "effect_differs") & ~in_its_pair("proved", "refuted")
    features[judged, -len(LOGIC) : -len(STATUTE_FINDINGS)] = 0


def _sparse(
    analyses: list[Analysis], sides: Sequence[Matches | None], settings: Settings
) -> list[Array]:
    found = (
        hashed_features(analyses[t - 1], analyses[t], sides[t], settings)
        for t in range(1, len(analyses) if settings.slots else 0, 2)
    )
    return [np.fromiter(pair, (np.int32, 2), len(pair)) for pair in found]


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
