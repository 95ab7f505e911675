"""Bring models and checkpoints of formats 1 and 2 up to the current format, in memory."""

import dataclasses
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from treelstm_np import storage
from treelstm_np.arrays import Array, Weights
from treelstm_np.errors import InputError
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.settings import DEFAULTS, READERS, Settings
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.trees import ANNOTATIONS

NODE_FEATURES = {1: 59, 2: 99}  # how many the aligned network read, in each format
# The automatic settings of each format: the sizes of data at which they change, and their values.
SIZES = {1: (2_000, 50_000), 2: (2_000, 6_000, 50_000)}
BY_SIZE: dict[int, dict[str, tuple[float, ...]]] = {
    1: {
        "projection": (0, 64, 128),
        "slots": (0, 2**15, 2**18),
        "hidden": (16, 48, 128),
        "head": (16, 64, 128),
        "members": (10, 4, 1),
        "rate": (0.01, 0.002, 0.001),
        "l2": (5e-3, 3e-4, 1e-5),
    },
    2: {
        "projection": (0, 64, 64, 128),
        "slots": (0, 0, 2**15, 2**18),
        "hidden": (32, 48, 48, 128),
        "head": (16, 64, 64, 128),
        "members": (5, 6, 6, 1),
        "folds": (5, 10, 10, 10),
        "rate": (0.006, 0.004, 0.003, 0.001),
        "l2": (2e-5, 1e-3, 6e-4, 1e-5),
        "dropout": (0.3, 0.25, 0.35, 0.35),
        "epochs": (10, 15, 15, 15),
        "min_epochs": (7, 4, 1, 1),
        "rule_pairs": (1000, 1000, 1000, 2000),
    },
}


def upgrade_settings(stored: dict[str, Any], version: int) -> dict[str, Any]:
    """Complete the settings of an older file, so that they describe its networks as they were."""
    if version == storage.FORMAT_VERSION:
        return stored
    settings = DEFAULTS | stored
    if settings["network"] == "aligned":
        settings["node_features"] = NODE_FEATURES[version]
        settings["linear_path"] |= version == 1
    else:  # the sentence network saw the children, whatever this setting said
        settings["recurrence"] = True
    return settings


def upgrade_model(record: dict[str, Any], arrays: Weights) -> None:
    """Change a model's record and arrays in place."""
    version, settings = record["format"], upgrade_settings(record["settings"], record["format"])
    record |= (
        {"task": "entailment", "relations": None, "inner_words": False}
        | record
        | {"settings": settings}
    )
    if not record.get("baselines"):  # format 1 has only the counts in its training report
        confusion = record["report"]["training"]["confusion"]
        counts = [sum(row.values()) for row in confusion.values()]
        record["baselines"] = {"labels": list(confusion), "counts": counts}
    if version == 1 and settings["network"] == "aligned":
        for m in range(record["members"]):
            arrays[f"member{m}.sparse.W"] = arrays.pop(f"member{m}.votes.W")


def settled_as_before(
    run: dict[str, Any], train: Sequence[Pair], dev: Sequence[Pair], synthetic: bool
) -> Settings:
    """The settings of an older checkpoint's run, which did not store its automatic choices."""
    version, n = run["format"], len(train)
    size = sum(n >= limit for limit in SIZES[version])
    trees = [tree for pair in (*train, *dev) for tree in pair.trees]
    scored = any(pair.relatedness is not None for pair in train)
    chosen: dict[str, Any] = {name: values[size] for name, values in BY_SIZE[version].items()} | {
        "wordnet": not synthetic,
        "annotations": [a for a in ANNOTATIONS if all(getattr(t, a) is not None for t in trees)],
        "relatedness_weight": 1.5 * version * scored,
    }
    if synthetic:
        chosen["members"] = 2
    if version == 1:
        chosen["rule_pairs"] = min(n // (6 if size else 4), 2000)
        chosen["members"] = 1 if run["tune_vectors"] else chosen["members"]
    else:
        chosen["crossed_features"] = n >= 8 * len({pair.hypothesis for pair in train})
        if chosen["crossed_features"]:
            chosen |= {"slots": max(chosen["slots"], 2**15), "l2": min(chosen["l2"], 2e-5)}
        chosen["projection"] = max(chosen["projection"], 32 * run["tune_vectors"])
    if synthetic or all(pair.label != ENTAILMENT for pair in train):
        chosen["rule_pairs"] = 0
    stored = {name: run[name] for name in READERS}
    automatic = {name: chosen[name] for name in run["automatic"]}
    return dataclasses.replace(Settings(**stored), automatic=(), **automatic)


def upgrade_progress(checkpoint: Checkpoint, lexicon: Lexicon) -> None:
    """Rename an older checkpoint's arrays, and fit its tuned vectors to this vocabulary."""
    progress = checkpoint.progress
    for arrays in (progress.best, progress.live):
        for name in [name for name in arrays if not name.startswith("member")]:
            # Format 1 trained one member at a time, and did not name it.
            arrays[f"member{len(progress.history) - 1}.{name}"] = arrays.pop(name)
    tables = [array for name, array in progress.best.items() if name.endswith(".table")]
    if checkpoint.format == storage.FORMAT_VERSION:
        if tables and tables[0].shape != lexicon.table.shape:  # as after a change of WordNet
            raise InputError(f"{checkpoint.path}: its tuned vectors are for other words than these")
    elif tables:
        old, new = _same_words(tables[0], lexicon.table)
        for arrays in (progress.best, progress.live):
            for name, stored in arrays.items():
                if name.endswith("table"):  # the vectors, or AdaGrad's sums for them
                    fresh = lexicon.table if stored.ndim == 2 else np.zeros(len(lexicon.table))
                    arrays[name] = fresh.astype(stored.dtype)
                    arrays[name][new] = stored[old]


def _same_words(tuned: Array, untuned: Array) -> tuple[list[int], list[int]]:
    """The rows of two tables that are for the same words.

    A checkpoint does not list its words, and a later release may tokenise or augment the data
    differently. But both vocabularies are sorted, and a tuned vector stays near its origin.
    """
    distinct, new_keys = np.unique(untuned, axis=0, return_inverse=True)
    half_square = (distinct**2).sum(axis=1) / 2
    old_keys = [int((distinct @ row - half_square).argmax()) for row in tuned]  # the nearest
    matcher = SequenceMatcher(None, old_keys, new_keys.ravel().tolist(), autojunk=False)
    old: list[int] = []
    new: list[int] = []
    for change, a, a_end, b, b_end in matcher.get_opcodes():
        if change == "equal" or a_end - a == b_end - b:  # a vector may have moved far
            old += range(a, a_end)
            new += range(b, b_end)
    return old, new
