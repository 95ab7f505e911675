import numpy as np
import pytest

from treelstm_np.cascade import distributional
from treelstm_np.cells import Inputs
from treelstm_np.settings import Settings
from treelstm_np.trees import Tree

VECTORS = {"dog": [1, 0], "cat": [1, 0], "pup": [0.6, 0.8], "kettle": [-1, 0]}


def embed(words):
    table = np.array([VECTORS.get(word, [0, 0]) for word in words], np.float32)
    return Inputs(table, np.arange(len(words)))


def describe(*pairs, counts=None):
    trees = [tuple(Tree.chain(side.split()) for side in pair) for pair in pairs]
    rows = distributional.describe(trees, embed, Settings("paper-1"), counts or {})
    return [dict(zip(distributional.FEATURES, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("text", "hypothesis", "expected"),
    [
        ("A dog barks", "the pup Barks", {"text_similarity": 0.8, "hypothesis_weakest": 0.6}),
        ("a dog", "a kettle", {"text_similarity": 0, "function_words": 0}),
        ("a dog", "a cat", {"text_similarity": 1, "text_same": 0}),  # one vector, two words
        ("a wet dog barks", "a dog barks", {"text_covered": 0, "hypothesis_covered": 1}),
        ("a dog barks", "no dog barks", {"negation": 1, "negation_alone": 1}),
        ("no dog barks", "a dog never barks", {"negation": 0}),
        ("two dogs", "2 dogs", {"number": 0, "text_same": 1}),
        ("two dogs", "three dogs", {"number": 1, "text_same": 0.5}),
        ("dog bites man", "man bites dog", {"order": np.log1p(4)}),
        ("it is", "?", {"text_same": 0, "order": 0}),  # no content word, and no word in common
    ],
)
def test_similarities_and_penalties(text, hypothesis, expected):
    [found] = describe((text, hypothesis))
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert np.isfinite(list(found.values())).all()


def test_a_rare_word_counts_for_more():
    pairs = ("man juggles", "man"), ("man juggles", "juggles")
    common, rare = describe(*pairs, counts={"man": 100, "juggles": 2})
    assert common["text_weighted"] < 0.5 < rare["text_weighted"]


def test_a_pair_is_described_the_same_in_any_company(monkeypatch):
    pairs = [("dog bites man", "man bites dog"), ("man runs", "no pup runs"), ("dog", "man dog")]
    monkeypatch.setattr(distributional, "CHUNK", 2)
    assert describe(*pairs) == [describe(pair)[0] for pair in pairs]
