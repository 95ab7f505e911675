"""The automatic settings of the `aligned` preset, which depend on the training data.

They only fill in what the user left alone. `docs/aligned.md` gives the reasons.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import ANNOTATIONS

SIZES = (2_000, 6_000, 50_000)  # training pairs
# Each setting for fewer pairs than each of the sizes, and for more than the last.
BY_SIZE = {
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
}
REPEATS = 8  # pairs for each distinct hypothesis, from which the hypotheses count as a fixed list


def choose_settings(
    settings: Settings, train: Sequence[Pair], dev: Sequence[Pair], synthetic: bool
) -> Settings:
    """Settings with nothing left automatic. The pairs must have their trees."""
    if not settings.automatic:
        return settings
    n, trees = len(train), [tree for pair in (*train, *dev) for tree in pair.trees]
    augmented = not synthetic and any(pair.label == ENTAILMENT for pair in train)
    fixed_hypotheses = n >= REPEATS * len({pair.hypothesis for pair in train})
    size = sum(n >= limit for limit in SIZES)
    chosen: dict[str, Any] = {name: values[size] for name, values in BY_SIZE.items()} | {
        "crossed_features": fixed_hypotheses,
        "wordnet": not synthetic,
        "annotations": [a for a in ANNOTATIONS if all(getattr(t, a) is not None for t in trees)],
        "relatedness_weight": 3.0 * any(pair.relatedness is not None for pair in train),
    }
    if not augmented:
        chosen["rule_pairs"] = 0
    if fixed_hypotheses or settings.crossed_features:
        chosen["slots"] = max(chosen["slots"], 2**15)
    if fixed_hypotheses:
        chosen["l2"] = min(chosen["l2"], 2e-5)  # more would erase the weights of rare words
    if synthetic:  # its labels have no noise for an ensemble to average away
        chosen["members"] = 2
    if settings.tune_vectors:  # vectors that are not read cannot be tuned
        chosen["projection"] = max(chosen["projection"], 32)
    changes = {name: value for name, value in chosen.items() if name in settings.automatic}
    return dataclasses.replace(settings, automatic=(), **changes)
