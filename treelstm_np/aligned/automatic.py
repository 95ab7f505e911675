"""The rule by which the `aligned` preset suits itself to the training data.

It only fills in settings that the user left alone. `docs/aligned.md` gives its reasons.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.settings import Settings
from treelstm_np.trees import ANNOTATIONS

FEW, MANY = 2_000, 50_000  # training pairs
# Each setting for fewer than FEW pairs, for fewer than MANY, and for more.
BY_SIZE = {
    "projection": (0, 64, 128),
    "slots": (0, 2**15, 2**18),
    "hidden": (16, 48, 128),
    "head": (16, 64, 128),
    "members": (10, 4, 1),
    "rate": (0.01, 0.002, 0.001),
    "l2": (5e-3, 3e-4, 1e-5),
}


def choose_settings(
    settings: Settings, train: Sequence[Pair], dev: Sequence[Pair], synthetic: bool
) -> Settings:
    """Settings with nothing left automatic. The pairs must have their trees."""
    if not settings.automatic:
        return settings
    n, trees = len(train), [tree for pair in (*train, *dev) for tree in pair.trees]
    rules_apply = not synthetic and any(pair.label == ENTAILMENT for pair in train)
    size = (n >= FEW) + (n >= MANY)
    chosen: dict[str, Any] = {name: values[size] for name, values in BY_SIZE.items()} | {
        "rule_pairs": min(n // (6 if size else 4), 2000) * rules_apply,
        "wordnet": not synthetic,
        "annotations": [a for a in ANNOTATIONS if all(getattr(t, a) is not None for t in trees)],
        "relatedness_weight": 1.5 * any(pair.relatedness is not None for pair in train),
    }
    if synthetic:  # its labels have no noise for an ensemble to average away
        chosen["members"] = 2
    if settings.tune_vectors:
        chosen["members"] = 1
    changes = {name: value for name, value in chosen.items() if name in settings.automatic}
    return dataclasses.replace(settings, automatic=(), **changes)
