"""The automatic settings of the `aligned` preset, which depend on the training data.

They only fill in what the user left alone. `docs/aligned.md` gives the reasons.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import ANNOTATIONS

FEW, MANY = 2_000, 50_000  # training pairs
REPEATS = 8  # pairs for each distinct hypothesis, from which the hypotheses count as a fixed list
# Each setting for fewer than FEW pairs, for fewer than MANY, and for more.
BY_SIZE = {
    "projection": (0, 64, 128),
    "slots": (0, 2**15, 2**18),
    "hidden": (32, 48, 128),
    "head": (16, 64, 128),
    "members": (5, 4, 1),
    "folds": (5, 10, 10),
    "rate": (0.005, 0.002, 0.001),
    "weight_decay": (0.05, 0.05, 0.01),
}


def choose_settings(
    settings: Settings, train: Sequence[Pair], dev: Sequence[Pair], synthetic: bool
) -> Settings:
    """Settings with nothing left automatic. The pairs must have their trees."""
    if not settings.automatic:
        return settings
    n, trees = len(train), [tree for pair in (*train, *dev) for tree in pair.trees]
    augmented = not synthetic and any(pair.label == ENTAILMENT for pair in train)
    fixed_hypotheses = n >= REPEATS * len({pair.hypothesis for pair in train})
    size = (n >= FEW) + (n >= MANY)
    chosen: dict[str, Any] = {name: values[size] for name, values in BY_SIZE.items()} | {
        "rule_pairs": 1000 * augmented,
        "crossed_features": fixed_hypotheses,
        "wordnet": not synthetic,
        "annotations": [a for a in ANNOTATIONS if all(getattr(t, a) is not None for t in trees)],
        "relatedness_weight": 1.5 * any(pair.relatedness is not None for pair in train),
    }
    if fixed_hypotheses:
        chosen["slots"] = max(chosen["slots"], 2**15)
    if synthetic:  # its labels have no noise for an ensemble to average away
        chosen["members"] = 2
    if settings.tune_vectors:  # vectors that are not read cannot be tuned
        chosen["projection"] = max(chosen["projection"], 32)
    changes = {name: value for name, value in chosen.items() if name in settings.automatic}
    return dataclasses.replace(settings, automatic=(), **changes)
