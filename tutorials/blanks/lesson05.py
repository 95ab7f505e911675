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


def table_backward(rows, dx, V):
    """5.2  An embedding lookup was x = table[rows]. Given dx (N, D), return dtable (V, D)."""
    raise NotImplementedError


def backward(forest, weights, trace, direct):
    """5.3  The backward pass through a whole forest, from your 4.2 and 5.2.

        forest.order        the nodes, children before parents
        forest.children[j]  a list of node j's children
        trace.inputs        table (V, D) and rows (N,): node j read table[rows[j]]
        trace.i, .o, .u, .c, .h    (N, H), with row j for node j
        trace.f             (N, H), where row k is the gate between child k and its parent
        direct              (N, H), what the loss sends straight to each node's h

    Return Grads(dweights, dtable, dh, dc). Row j of dh and of dc (N, H) is what reaches node j
    from outside: the `dh` and `dc` that you would pass to `node_backward`. Leave `direct` as it is.
    """
    raise NotImplementedError


def forward(forest, inputs, weights):
    """5.4  The forward pass through a whole forest, from your 4.4. `inputs` is (table, rows).

    Return Trace(inputs, i, f, o, u, c, h), as 5.3 describes it. A root's row of f is zero.
    """
    raise NotImplementedError
