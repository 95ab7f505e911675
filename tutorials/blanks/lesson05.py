"""Lesson 5: the whole tree. Check with `python tutorials/check.py 5`."""

import numpy as np
from lesson04 import node_backward, node_forward

from treelstm_np.cells import Grads, Trace


def children_first(parents):
    """5.1  `parents` is a list: parents[j] is the node above j, or -1 at the root.

    Return a list of all the nodes, in any order that puts each child before its parent. Do not
    use Forest. One tree will be 5,000 nodes deep, which is more than Python lets you recurse.
    """
    raise NotImplementedError


def forward(forest, inputs, weights):
    """5.2  The forward pass through a whole forest, from your 4.1.

        forest.order        the nodes, children before parents
        forest.children[j]  a list of node j's children
        inputs              table (V, D) and rows (N,): node j reads table[rows[j]]

    Return Trace(inputs, i, f, o, u, c, h). Each array is (N, H), with row j for node j. Row k of
    f is the gate between child k and its parent, so a root's row of f is zero.
    """
    raise NotImplementedError


def table_backward(rows, dx, V):
    """5.3  An embedding lookup was x = table[rows]. Given dx (N, D), return dtable (V, D)."""
    raise NotImplementedError


def backward(forest, weights, trace, direct):
    """5.4  The backward pass through a whole forest, from your 4.3 and 5.3.

    `trace` is what your 5.2 returned, with the fields inputs, i, f, o, u, c and h. `direct` (N, H)
    is the gradient that the loss sends straight to each node's h.

    Return Grads(dweights, dtable, dh, dc). Row j of dh and of dc (N, H) is what reaches node j
    from outside: the `dh` and `dc` that you would pass to `node_backward`.
    """
    raise NotImplementedError
