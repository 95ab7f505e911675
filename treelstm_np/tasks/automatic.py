"""The automatic settings of the preset `trees`. `docs/trees.md` gives the reasons."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.data.examples import LabelledTree
from treelstm_np.settings import Settings

SYMBOLS = 200  # a vocabulary up to this size is a formal language's, and a larger one is text
NODE_VISITS = 40_000_000  # how much training a formal language gets, over all epochs


def for_trees(
    settings: Settings, train: Sequence[LabelledTree], pretrained: bool
) -> dict[str, Any]:
    """A value for each automatic setting."""
    trees = [example.tree for example in train]
    nodes = sum(map(len, trees))
    binary = all(max(Counter(tree.parents).values()) <= 2 for tree in trees)
    cell = "nary" if binary else "child_sum"
    if "cell" not in settings.automatic:
        cell = settings.cell
    has_relations = any(tree.relations for tree in trees)
    chosen = {
        "cell": cell,
        "node_input": "own" if cell == "nary" and not has_relations else "roles",
        "targets": "nodes" if any(example.labels for example in train) else "root",
    }
    if pretrained or len(set().union(*(tree.words for tree in trees))) > SYMBOLS:
        # Text is noisy, so a network soon overfits it.
        return chosen | {
            "hidden": 128,
            "head": (),
            "dropout": 0.3,
            "input_dropout": 0.3,
            "rate": 0.003,
            "vector_rate": 0.1 if pretrained else 1.0,
            "weight_decay": 0.0,
            "batch_size": 32,
            "epochs": int(np.clip(2_000_000 // nodes, 5, 40)),
        }
    # A formal language has exact rules, which take many steps to find.
    return chosen | {
        "hidden": 64,
        "head": 128,
        "dropout": 0.0,
        "input_dropout": 0.0,
        "rate": 0.005,
        "vector_rate": 0.1,
        "weight_decay": 0.1,
        "batch_size": 32 if len(train) < 20_000 else 128,
        "epochs": int(np.clip(NODE_VISITS // nodes, 10, 100)),
    }
