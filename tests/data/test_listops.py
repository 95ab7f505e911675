import hashlib

import pytest

from treelstm_np.data import listops
from treelstm_np.data.corpora import load_pairs
from treelstm_np.data.readers.brackets import read_untagged
from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

PUBLISHED = "( ( ( ( [MAX 2 ) ( ( ( [MIN 4 ) 7 ) ] ) ) 0 ) ] )"


@pytest.mark.parametrize("text", [PUBLISHED, "[MAX 2 [MIN 4 7 ] 0 ]", "[max 2[ min 4, 7]0]"])
def test_the_tree_is_the_one_that_the_published_brackets_give(text):
    tree = listops.parse(text)
    assert tree == read_untagged(PUBLISHED, "")
    assert tree.heights == Tree(tree.words, tree.parents).heights
    assert [value for value in listops.values(tree) if value is not None] == [2, 4, 7, 4, 0, 4]


@pytest.mark.parametrize(
    ("text", "value"), [("7", 7), ("[MED 1 9 4]", 4), ("[MED 8 1 2 5]", 3), ("[SM 9 8 7]", 4)]
)
def test_values(text, value):
    assert listops.values(listops.parse(text))[-1] == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[MAX 1 2", "brackets do not match"),
        ("( [MAX 1 ]", "brackets do not match"),
        ("[MAX 1] 2", "'2' stands outside"),
        ("[MAX ]", "no arguments"),
        ("[MAX 12]", "'12' is neither"),
        ("[AVG 1 2]", r"'\[AVG' is neither"),
        pytest.param("[SM " + "1 " * 50_000 + "]", "limit of 100,000 nodes", id="huge"),
    ],
)
def test_a_malformed_expression(text, cause):
    with pytest.raises(InputError, match=f"f:3: .*{cause}"):
        listops.parse(text, "f:3")


def test_a_deep_expression():
    assert listops.values(listops.parse("[SM 1 " * 5001 + "0" + "]" * 5001))[-1] == 1


def test_generated_expressions():
    trees = listops.generate(500, seed=1)
    assert len({one.tree for one in trees}) == 500
    assert listops.generate(500, seed=1, part=slice(490, None)) == trees[490:]
    for one in trees:
        assert one.tree == listops.parse(one.text)
        assert one.label == str(listops.values(one.tree)[-1])
    content = repr([one.text for one in trees]).encode()
    assert hashlib.sha256(content).hexdigest()[:12] == "a322098564ef"  # the same on every machine


def test_the_published_file(real_data):
    trees = load_pairs(real_data / "listops/test_d20s.tsv.gz")
    assert (len(trees), trees[0].kind) == (10_000, "listops")
    assert all(one.label == str(listops.values(one.tree)[-1]) for one in trees)
