"""Split pairs into folds, for validation and cross-validation."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from treelstm_np.arrays import Indices
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair


def assign_folds(pairs: Sequence[Pair], count: int, seed: int) -> Indices:
    """Each pair's fold, from 0 up: stratified by label, with pairs that share a text together.

    With fewer than `count` distinct texts, there is one fold for each.
    """
    by_text = defaultdict(list)
    for n, pair in enumerate(pairs):
        by_text[" ".join(pair.text.casefold().split())].append(n)
    groups = list(by_text.values())
    if len(groups) < 2:
        raise InputError("all the pairs share one text, so none can be held out: give --dev")
    shuffled = [groups[g] for g in np.random.default_rng(seed).permutation(len(groups))]
    # Sort the groups by size and labels, then assign them round-robin, which stratifies them.
    # scikit-learn's StratifiedGroupKFold does as well, but takes minutes on SNLI.
    shuffled.sort(key=lambda group: (len(group), sorted(pairs[n].label or "" for n in group)))
    folds = np.empty(len(pairs), np.intp)
    for turn, group in enumerate(shuffled):
        folds[group] = turn % count
    return folds
