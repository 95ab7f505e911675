import dataclasses
from random import Random

import pytest

import treelstm_np
from treelstm_np.data import synthetic
from treelstm_np.data.corpora import Splits
from treelstm_np.tasks.entailment_baselines import word_overlap

BONUS = {"entailment": 1.0, "contradiction": 0.4, "neutral": 0.0}


def scored_pairs(pairs, seed):
    """Synthetic pairs and some unrelated ones, with scores made up from overlap and label."""
    rng = Random(seed)
    unrelated = [
        dataclasses.replace(a, hypothesis=b.hypothesis, label="neutral", id=f"{a.id}x")
        for a, b in zip(pairs[::2], pairs[1::2], strict=True)
    ]
    return [
        dataclasses.replace(
            p, relatedness=round(base + gain * word_overlap(p)[0] + rng.random() / 2, 2)
        )
        for p, base, gain in [
            *((p, 2.5 + BONUS[p.label], 1) for p in pairs),
            *((p, 1, 1) for p in unrelated),
        ]
    ]


@pytest.fixture(scope="session")
def splits():
    parts = zip(synthetic.splits(), (300, 120, 80), strict=True)
    return Splits("made up", *(scored_pairs(p[:n], n) for p, n in parts), synthetic=True)


@pytest.fixture(scope="session")
def train():
    small = {"preset": "cascade", "hidden": 8, "head": 8, "members": 1}
    quick = {"epochs": 4, "rate": 0.03, "average": 0.0, "threads": 1}
    return lambda splits, **changes: treelstm_np.train(splits, **small | quick | changes)


@pytest.fixture(scope="session")
def model(train, splits):
    return train(splits)
