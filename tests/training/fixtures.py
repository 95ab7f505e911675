import dataclasses

import pytest

from treelstm_np import train
from treelstm_np.data import synthetic
from treelstm_np.data.corpora import Splits

TINY = {"hidden": 6, "head": 6, "epochs": 3, "threads": 1}


@pytest.fixture(scope="session")
def corpus():
    """A small piece of the synthetic corpus."""
    training, dev, test = synthetic.splits()
    return Splits("synthetic", training[:90], dev[:30], test[:30], synthetic=True)


@pytest.fixture(scope="session")
def quick(corpus):
    """Train a tiny model. `splits` changes the data."""
    return lambda splits=None, **changes: train(
        dataclasses.replace(corpus, **splits or {}), **TINY | changes
    )


@pytest.fixture(scope="session")
def parsed(corpus):
    """The training pairs, with their trees."""
    return [
        dataclasses.replace(
            p, text_tree=synthetic.parse(p.text), hypothesis_tree=synthetic.parse(p.hypothesis)
        )
        for p in corpus.train
    ]
