from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.trees import Tree
from treelstm_np.viz.tree_rows import tree_rows
from treelstm_np.viz.tree_svg import tree_svg

SENTENCE = Tree(["A", "dog", "chases", "the", "grey", "cat", "."], [1, 2, -1, 5, 5, 2, 2])


def texts(svg):
    return [e.text for e in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@st.composite
def any_tree(draw):
    """Any shape, with crossing edges, and with words or none at any node."""
    order = draw(st.permutations(range(draw(st.integers(1, 40)))))
    parents = [-1] * len(order)
    for n, j in enumerate(order[1:], 1):
        parents[j] = order[draw(st.integers(0, n - 1))]
    return Tree([draw(st.text(max_size=30)) for _ in order], parents)


@given(any_tree(), st.booleans())
def test_each_node_is_drawn_once_and_its_edge_ends_at_its_parent(tree, down):
    rows = list(tree_rows(tree, 400, down=down))
    assert sorted(node.j for row in rows for node in row.nodes) == list(range(len(tree)))
    words = [node.j for row in rows for node in row.nodes if node.width]
    assert words == sorted(words)
    for row in rows:
        assert row.width <= 400
        columns = [node for node in row.nodes if node.width][:: -1 if row.mirrored else 1]
        assert all(a.x + a.width / 2 <= b.x - b.width / 2 for a, b in pairwise(columns))
        places = {place.j: place for place in [*row.nodes, *row.exits]}
        for node in row.nodes:
            if node.j == tree.root:
                assert not node.edge
            else:
                parent = places[tree.parents[node.j]]
                assert node.edge.endswith(f" {parent.y:g}H{parent.x:g}")
                assert row.height >= (parent.y if down else -parent.y) > abs(node.y)


@given(any_tree())
def test_any_tree_gives_well_formed_xml(tree):
    assert {str(j) for j in range(len(tree))} <= set(texts(tree._repr_svg_()))


def test_rows_end_where_sentences_do():
    rows = list(tree_rows(Tree.join([SENTENCE] * 6), 500))
    assert [sum(node.width > 0 for node in row.nodes) for row in rows] == [7] * 6


def test_words_and_relations_stay_text():
    words = ["<script>", "&amp;", "]]>", "\x00", "\ud800"]
    svg = tree_svg(Tree(words, [1, -1, 1, 1, 1], relations=["<b>", "&", "", "", ""]))
    assert {"<script>", "&amp;", "]]>", "\\x00", "\\ud800", "<b>", "&"} <= set(texts(svg))


@pytest.mark.parametrize("word", ["word", ""])
def test_a_huge_tree_gives_a_small_picture_that_says_what_is_left_out(word):
    svg = tree_svg(Tree.chain([word] * 20_000))
    assert len(svg) < 1_000_000
    assert texts(svg)[-1].endswith("more nodes, of 20,000")


def test_the_limit_can_be_lifted():
    assert "1599" in texts(tree_svg(Tree.chain(["word"] * 1600), most_nodes=None))
