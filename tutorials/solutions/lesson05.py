"""Lesson 5: the whole tree. Check with `python tutorials/check.py 5`."""

import numpy as np
from lesson04 import node_backward, node_forward

from treelstm_np.cells import Grads, Trace


def children_first(parents):
    """5.1  `parents` is a list: parents[j] is the node above j, or -1 at the root.

    Return a list of all the nodes, in any order that puts each child before its parent. Do not
    use Forest. One tree will be 5,000 nodes deep, which is more than Python lets you recurse.
    """
    children = [[] for _ in parents]
    for k, j in enumerate(parents):
        if j >= 0:
            children[j].append(k)
    order = [parents.index(-1)]
    for j in order:  # the list grows as we go
        order.extend(children[j])
    return order[::-1]


def forward(forest, inputs, weights):
    """5.2  The forward pass through a whole forest, from your 4.1.

        forest.order        the nodes, children before parents
        forest.children[j]  a list of node j's children
        inputs              table (V, D) and rows (N,): node j reads table[rows[j]]

    Return Trace(inputs, i, f, o, u, c, h). Each array is (N, H), with row j for node j. Row k of
    f is the gate between child k and its parent, so a root's row of f is zero.
    """
    table, rows = inputs
    i, f, o, u, c, h = np.zeros((6, len(rows), weights["U"].shape[1]))
    for j in forest.order:
        k = forest.children[j]
        h[j], c[j], cache = node_forward(weights, table[rows[j]], h[k], c[k])
        i[j], f[k], o[j], u[j] = cache[3:7]
    return Trace(inputs, i, f, o, u, c, h)


def table_backward(rows, dx, V):
    """5.3  An embedding lookup was x = table[rows]. Given dx (N, D), return dtable (V, D)."""
    dtable = np.zeros((V, dx.shape[1]))
    np.add.at(dtable, rows, dx)
    return dtable


def backward(forest, weights, trace, direct):
    """5.4  The backward pass through a whole forest, from your 4.3 and 5.3.

    `trace` is what your 5.2 returned, with the fields inputs, i, f, o, u, c and h. `direct` (N, H)
    is the gradient that the loss sends straight to each node's h.

    Return Grads(dweights, dtable, dh, dc). Row j of dh and of dc (N, H) is what reaches node j
    from outside: the `dh` and `dc` that you would pass to `node_backward`.
    """
    table, rows = trace.inputs
    i, f, o, u, c, h = trace.i, trace.f, trace.o, trace.u, trace.c, trace.h
    dweights = {name: np.zeros_like(weight) for name, weight in weights.items()}
    dx, dh, dc = np.zeros_like(table[rows]), direct.copy(), np.zeros_like(direct)
    for j in forest.order[::-1]:
        k = forest.children[j]
        cache = table[rows[j]], h[k], c[k], i[j], f[k], o[j], u[j], c[j]
        dnode, dx[j], dh_k, dc_k = node_backward(weights, cache, dh[j], dc[j])
        dh[k] += dh_k
        dc[k] += dc_k
        for name in dweights:
            dweights[name] += dnode[name]
    return Grads(dweights, table_backward(rows, dx, len(table)), dh, dc)
