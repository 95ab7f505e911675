"""The automatic settings of the preset `trees`. `docs/trees.md` gives the reasons."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from treelstm_np.data.examples import LabelledTree
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

SYMBOLS = 200  # a vocabulary up to this size is always a formal language's


def for_trees(
    settings: Settings, train: Sequence[LabelledTree], pretrained: bool
) -> dict[str, Any]:
    """A value for each automatic setting."""
    trees = [example.tree for example in train]
    nodes = sum(map(len, trees))
    if pretrained or _is_text(trees):  # text is noisy, so a network soon overfits it
        binary = all(max(Counter(tree.parents).values()) <= 2 for tree in trees)
        chosen: dict[str, Any] = {
            "cell": "nary" if binary else "child_sum",
            "hidden": 128,
            "members": 4 if nodes < 1_000_000 else 1,
            "dropout": 0.3,
            "input_dropout": 0.3,
            "rate": 0.003,
            "vector_rate": 0.1 if pretrained else 1.0,
            "weight_decay": 0.0,
            "batch_size": 32,
            "curriculum": 0.0,
            "epochs": int(np.clip(2_000_000 // nodes, 5, 40)),
        }
    else:  # a formal language has exact rules, which take many steps to find
        few = len(train) < 15_000
        chosen = {
            "cell": "nary",
            "hidden": 64 if few else 96,
            "members": 1,
            "dropout": 0.0,
            "input_dropout": 0.0,
            "rate": 0.006,
            "vector_rate": 0.1,
            "weight_decay": 0.2 if few else 0.3,
            "batch_size": 32 if few else 128,
            "curriculum": 0.3,
            "epochs": int(np.clip(100_000_000 // nodes, 20, 300)),
        }
    cell = chosen["cell"] if "cell" in settings.automatic else settings.cell
    knows_roles = cell == "nary" and not any(tree.relations for tree in trees)
    return chosen | {
        "node_input": "own" if knows_roles else "roles",
        "targets": "nodes" if any(example.labels for example in train) else "root",
    }


def _is_text(trees: Sequence[Tree]) -> bool:
    """In text of any length, a good part of the vocabulary occurs only once."""
    counts = Counter(chain.from_iterable(tree.words for tree in trees))
    return len(counts) > SYMBOLS and sum(n == 1 for n in counts.values()) > len(counts) / 10
