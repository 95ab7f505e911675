import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.check.strategies import forests, parent_lists
from treelstm_np.errors import InputError
from treelstm_np.trees import NO_WORD, Forest, Tree, TreeError, concatenate

ARRAYS = ("parents", "heights", "starts", "roots", "order")
FAULTS = [
    ([], None, "the tree is empty"),
    ([-1, 1], 1, "is its own head"),
    ([-1, 0, 3], 2, "out of range"),
    ([-2, -1], 0, "out of range"),
    ([-1, 0, -1], 2, "second root"),
    ([-1, 2, 3, 2], 2, "cycle"),  # node 1 hangs from the cycle, and is not part of it
    ([1, 0], 0, "cycle"),
    ([-1, 0.0], 1, "not a whole number"),
    ([-1, None], 1, "not a whole number"),
]


@pytest.mark.parametrize(("parents", "node", "reason"), FAULTS)
def test_a_faulty_tree_is_refused_with_its_place(parents, node, reason):
    words = list("abcd"[: len(parents)])
    with pytest.raises(TreeError, match=reason) as caught:
        Tree(words, parents)
    assert caught.value.node == node
    assert node is None or f"node {node} ('{words[node]}')" in str(caught.value)
    with pytest.raises(InputError, match=f"tree 1: .*{reason}"):
        Forest([[-1], parents])


@given(st.lists(st.integers(-2, 4), min_size=1, max_size=4) | parent_lists())
def test_exactly_the_trees_are_accepted(parents):
    def reaches_the_root(j):
        for _ in parents:
            j = parents[j] if 0 <= j < len(parents) else j
        return j == -1

    if parents.count(-1) == 1 and all(map(reaches_the_root, range(len(parents)))):
        assert Forest([parents]).parents.tolist() == parents
    else:
        with pytest.raises(InputError):
            Forest([parents])


def test_columns_must_be_equally_long():
    with pytest.raises(TreeError, match="1 words but 2 heads"):
        Tree(["a"], [-1, 0])
    with pytest.raises(TreeError, match="2 tags but 1 heads"):
        Tree(["a"], [-1], tags=["X", "X"])


def test_a_forest_needs_a_tree():
    with pytest.raises(InputError, match="at least one tree"):
        Forest([])
    with pytest.raises(InputError, match="at least one tree"):
        Forest([[-1]]).select(np.zeros(0, np.intp))


def test_a_forest_numbers_its_nodes_tree_after_tree():
    forest = Forest([Tree(["the", "dog", "ran"], [1, 2, -1]), [-1], np.array([-1, 0, 0])])
    assert {name: getattr(forest, name).tolist() for name in ARRAYS} == {
        "parents": [1, 2, -1, -1, -1, 4, 4],
        "heights": [0, 1, 2, 0, 1, 0, 0],
        "starts": [0, 3, 4, 7],
        "roots": [2, 3, 4],
        "order": [0, 3, 5, 6, 1, 4, 2],
    }
    assert forest.children == [[], [0], [1], [], [5, 6], [], []]


@given(forests())
def test_children_come_before_their_parents(forest):
    place = forest.order.argsort()
    for j, children in enumerate(forest.children):
        assert forest.heights[j] == 1 + forest.heights[children].max(initial=-1)
        assert (place[children] < place[j]).all()


@given(st.lists(parent_lists(), min_size=1, max_size=3), st.data())
def test_selecting_trees_equals_building_them_afresh(trees, data):
    everything = st.just(list(range(len(trees))))
    chosen = data.draw(st.lists(st.integers(0, len(trees) - 1), min_size=1) | everything)
    whole = Forest(trees)
    found, nodes = whole.select(np.array(chosen))
    expected = Forest([trees[t] for t in chosen])
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)
    assert nodes.tolist() == [j for t in chosen for j in range(*whole.starts[t : t + 2])]


@pytest.mark.parametrize(
    "duplicate", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_forest_cannot_be_changed_once_checked(duplicate):
    forest = duplicate(Forest([[1, -1], [-1]]))
    assert forest.parents.tolist() == [1, -1, -1]
    for name in ARRAYS:
        with pytest.raises(ValueError, match="read-only"):
            getattr(forest, name)[0] = 99
        with pytest.raises(AttributeError, match="read-only"):
            setattr(forest, name, np.array([99]))


@given(st.lists(st.lists(parent_lists(), min_size=1, max_size=3), min_size=1, max_size=4))
def test_concatenating_forests_equals_building_one(parts):
    whole = Forest(tree for part in parts for tree in part)
    joined = concatenate(map(Forest, parts), len(whole))
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(joined, name), getattr(whole, name), strict=True)
    with pytest.raises(ValueError, match="nodes"):
        concatenate(map(Forest, parts), len(whole) + 1)


def test_sentences_are_joined_under_a_virtual_root():
    first = Tree(["dogs", "bark"], [1, -1], lemmas=["dog", "bark"], tags=["NOUN", "VERB"])
    second = Tree(["run", "away"], [-1, 0], lemmas=["run", "away"])
    text = Tree.join([first, second])
    assert text.parents == (1, 4, 4, 2, -1)
    assert (text.text, text.root) == ("dogs bark run away", 4)
    assert (text.lemmas, text.tags) == (("dog", "bark", "run", "away", NO_WORD), None)
    assert Tree.join([first]) is first


def test_nothing_recurses():
    chain, bush = Tree.chain(["a"] * 100_000), Tree(["a"] * 10_001, [-1] + [0] * 10_000)
    forest = Forest([chain, bush])
    assert forest.heights[forest.roots].tolist() == [99_999, 1]
    assert len(forest.children[100_000]) == 10_000


def test_a_batch_keeps_the_ids_of_its_words_and_relations():
    forest = Forest([[1, -1], [2, 2, -1]]).with_ids(np.arange(10, 15), np.arange(20, 25))
    batch, _ = forest.select(np.array([1, 0]))
    assert batch.words.tolist() == [12, 13, 14, 10, 11]
    assert batch.relations.tolist() == [22, 23, 24, 20, 21]
    with pytest.raises(InputError, match="one id for each"):
        forest.with_ids(np.arange(4))
