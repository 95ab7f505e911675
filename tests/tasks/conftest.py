import json
import random

import pytest

from tests.training.fixtures import corpus, quick  # noqa: F401
from treelstm_np.data import formulas
from treelstm_np.data.corpora import Splits

OPERATORS = {"max": max, "min": min, "first": lambda values: values[0]}


def expression(rng, depth=2):
    """A random expression, with each operator as its arguments' parent and every node's value."""
    words, parents, labels = [], [], []

    def grow(parent, depth):
        j = len(words)
        is_operator = parent < 0 or (depth and rng.random() < 0.3)
        words.append(rng.choice([*OPERATORS] if is_operator else "0123"))
        parents.append(parent)
        labels.append(words[j])
        if is_operator:
            labels[j] = OPERATORS[words[j]]([grow(j, depth - 1) for _ in range(rng.randint(2, 3))])
        return labels[j]

    grow(-1, depth)
    return {"words": words, "parents": parents, "labels": labels}


@pytest.fixture(scope="session")
def node_rows():
    """Distinct expressions, labelled at every node."""
    rng = random.Random(0)
    drawn = dict.fromkeys(json.dumps(expression(rng)) for _ in range(2000))
    return rng.sample([json.loads(row) for row in drawn], 700)


@pytest.fixture(scope="session")
def root_rows(node_rows):
    """The same, labelled at the root alone."""
    return [
        {"words": row["words"], "parents": row["parents"], "label": row["labels"][0]}
        for row in node_rows
    ]


@pytest.fixture(scope="session")
def small_logic():
    """Short formulas over three letters to train on, and longer ones to test on."""
    short = formulas.generate(4400, range(5), letters="abc")
    return Splits("formulas", short[:4000], short[4000:], formulas.generate(300, [5, 6], 1, "abc"))


@pytest.fixture
def write_rows(tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write
