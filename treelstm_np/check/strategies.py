"""Hypothesis strategies for trees, forests and whole problems, for property tests of any cell."""

import numpy as np
from hypothesis import strategies as st

from treelstm_np.cells import child_sum
from treelstm_np.check.problems import InitWeights, Problem, random_problem
from treelstm_np.trees import Forest

seeds = st.integers(0, 2**32 - 1)


@st.composite
def parent_lists(
    draw: st.DrawFn, max_nodes: int = 8, max_children: int | None = None, min_nodes: int = 1
) -> list[int]:
    """A tree of any shape and any numbering. It shrinks to few nodes, with the root first.

    Args:
        max_nodes: The most nodes in a tree.
        max_children: The most children of a node, or `None` for any number.
        min_nodes: The fewest nodes in a tree.

    Returns:
        A strategy for lists that give each node's parent, and -1 for the root.
    """
    N = draw(st.integers(min_nodes, max_nodes))
    parents = [-1]
    for j in range(1, N):
        with_room = [p for p in range(j) if max_children is None or parents.count(p) < max_children]
        parents.append(draw(st.sampled_from(with_room)))
    # In a parsed sentence a parent may stand before or after its child.
    number = draw(st.permutations(range(N)))
    renumbered = [-1] * N
    for j in range(1, N):
        renumbered[number[j]] = number[parents[j]]
    return renumbered


def forests(
    max_trees: int = 3, max_nodes: int = 8, max_children: int | None = None
) -> st.SearchStrategy[Forest]:
    """A batch of trees.

    Args:
        max_trees: The most trees in a forest.
        max_nodes: The most nodes in a tree.
        max_children: The most children of a node, or `None` for any number.

    Returns:
        A strategy for `Forest` objects.
    """
    trees = st.lists(parent_lists(max_nodes, max_children), min_size=1, max_size=max_trees)
    return st.builds(Forest, trees)


@st.composite
def problems(
    draw: st.DrawFn,
    init_weights: InitWeights = child_sum.init_weights,
    max_trees: int = 3,
    max_nodes: int = 8,
    max_children: int | None = None,
    max_size: int = 4,
) -> Problem:
    """A forest with repeated words, weights with non-zero biases, and a dh at every node.

    The numbers come from a seed: hypothesis's own floats would shrink to zeros, at which most
    wrong gradients look right.

    Args:
        init_weights: The cell's initialiser.
        max_trees: The most trees in a forest.
        max_nodes: The most nodes in a tree.
        max_children: The most children of a node, or `None` for any number.
        max_size: D and H are drawn from 1 to this.

    Returns:
        A strategy for `Problem` objects.
    """
    forest = draw(forests(max_trees, max_nodes, max_children))
    D, H = draw(st.integers(1, max_size)), draw(st.integers(1, max_size))
    return random_problem(forest, np.random.default_rng(draw(seeds)), D, H, init_weights)
