"""Deletion, against a model simple enough to work out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.model.explanation import deletion
from treelstm_np.model.explanation.deletion import delete, measure, sentence_spans
from treelstm_np.trees import Tree

DOG = Tree(
    ["old", "dogs", "bark", "."], [1, 2, -1, 2], relations=["amod", "nsubj", "ROOT", "punct"]
)
FERRY = Tree(["the", "ferry", "sank", "."], [1, 2, -1, 2], relations=DOG.relations)
WEIGHTS = {"ferry": 2.0, "sank": 1.0, "boat": -0.5}


def predict(pairs):
    """The log-odds of label 0 are the sum of the words' weights."""
    sums = np.array([sum(WEIGHTS.get(w, 0) for t in pair for w in t.words) for pair in pairs])
    p = 1 / (1 + np.exp(-sums))
    return np.stack([p, 0.25 * (1 - p), 0.75 * (1 - p)], axis=1)


def test_the_largest_child_takes_a_deleted_words_place():
    assert delete(DOG, [0]) == Tree(["dogs", "bark", "."], [1, -1, 1], relations=DOG.relations[1:])
    assert delete(DOG, [2]) == Tree(
        ["old", "dogs", "."], [1, -1, 1], relations=["amod", "ROOT", "punct"]
    )


def test_deleting_a_sentence_gives_the_tree_of_the_rest():
    text = Tree.join([DOG, FERRY, DOG])
    assert delete(text, range(4, 8)) == Tree.join([DOG, DOG])
    assert delete(text, [*range(4), *range(8, 12)]) == FERRY


def test_chains_stay_chains_and_binary_trees_stay_binary():
    assert delete(Tree.chain("abcd"), [1, 3]) == Tree.chain("ac")
    binary = Tree(["a", "b", "c", "", ""], [4, 3, 3, 4, -1])
    assert delete(binary, [1]) == Tree(["a", "c", ""], [2, 2, -1])


@given(st.data())
def test_any_deletion_leaves_a_tree_of_the_other_words(data):
    size = data.draw(st.integers(1, 20))
    parents = [-1, *(data.draw(st.integers(0, j - 1)) for j in range(1, size))]
    words = [data.draw(st.sampled_from(["", f"w{j}"])) for j in range(size - 1)] + ["last"]
    nodes = data.draw(st.sets(st.integers(0, size - 1))) - {size - 1}
    left = [word for j, word in enumerate(words) if word and j not in nodes]
    assert delete(Tree(words, parents), nodes).text == " ".join(left)


@pytest.mark.parametrize("text", [Tree.join([DOG, FERRY]), Tree.chain(DOG.words + FERRY.words)])
def test_sentences_are_found_in_trees_and_chains(text):
    assert sentence_spans(text) == [range(4), range(4, len(text))]


def test_a_flat_phrase_is_one_sentence():
    assert sentence_spans(Tree(["dogs", "bark", ""], [2, 2, -1])) == [range(3)]


def test_influence_is_the_fall_in_log_odds():
    found = measure(predict, Tree.join([DOG, FERRY]), Tree.chain(["a", "boat"]), 0)
    np.testing.assert_allclose(found.words[0], [0, 0, 0, 0, 0, 2, 1, 0, np.nan], atol=1e-12)
    np.testing.assert_allclose(found.words[1], [0, -0.5], atol=1e-12)
    assert [s.influence for s in found.sentences] == pytest.approx([0, 3])
    assert found.sentences[1].without == pytest.approx(1 / (1 + np.exp(0.5)))
    assert found.sentences[1].alone == pytest.approx(1 / (1 + np.exp(-2.5)))


def test_a_sides_only_word_is_not_deleted():
    found = measure(predict, Tree.chain(["ferry"]), Tree.chain(["boat"]), 0)
    assert np.isnan(found.words).all()


def test_a_long_text_gets_few_deletions_and_they_find_the_deciding_words(monkeypatch):
    monkeypatch.setattr(deletion, "BUDGET", 0)
    asked = []
    text = Tree.join([*[DOG] * 90, FERRY, *[DOG] * 9])
    found = measure(
        lambda pairs: asked.extend(pairs) or predict(pairs), text, Tree.chain(["ferry", "gone"]), 0
    )
    assert len(asked) == 1 + 3 * deletion.FEWEST
    assert found.sentences[90].influence == pytest.approx(3)
    assert found.sentences[99].influence is None
    np.testing.assert_allclose(found.words[0][360:364], [0, 2, 1, 0], atol=1e-12)
