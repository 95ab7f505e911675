"""Split examples into folds, for validation and cross-validation."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from treelstm_np.arrays import Indices
from treelstm_np.errors import InputError, option


def assign_folds(keys: Sequence[Hashable], labels: Sequence[str], count: int, seed: int) -> Indices:
    """Each example's fold, from 0 up: stratified by label, with those that share a key together.

    With fewer than `count` distinct keys, there is one fold for each.
    """
    by_key = defaultdict(list)
    for n, key in enumerate(keys):
        by_key[key].append(n)
    groups = list(by_key.values())
    if len(groups) < 2:
        raise InputError(
            f"all the examples share one text, so none can be held out: give {option('dev')}"
        )
    shuffled = [groups[g] for g in np.random.default_rng(seed).permutation(len(groups))]
    # Sort the groups by size and labels, then assign them round-robin, which stratifies them.
    # scikit-learn's StratifiedGroupKFold does as well, but takes minutes on SNLI.
    shuffled.sort(key=lambda group: (len(group), sorted(labels[n] for n in group)))
    folds = np.empty(len(keys), np.intp)
    for turn, group in enumerate(shuffled):
        folds[group] = turn % count
    return folds
