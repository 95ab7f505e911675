"""Lesson 6: hunting bugs. Check with `python tutorials/check.py 6`."""

import numpy as np
from lesson02 import gradient_errors

from treelstm_np import Forest
from treelstm_np.cells import Inputs


def three_bugs(weights, cache, dh, dc):
    """6.1  This is `node_backward`, with three bugs in it. Delete the `raise`, and mend them.

    Try to find each from the checker's report, before you read every line.
    """
    raise NotImplementedError
    x, h_k, c_k, i, f, o, u, c = cache
    U_i, U_o, U_u, U_f = np.split(weights["U"], 4)

    dc_total = dc + dh * o * (1 - np.tanh(c)) ** 2
    da_i = dc_total * u * i * (1 - i)
    da_o = dh * np.tanh(c) * o * (1 - o)
    da_u = dc_total * i * (1 - u**2)
    da_f = dc_total * c_k * f * (1 - f)
    da_iou = np.concatenate([da_i, da_o, da_u])
    da = np.concatenate([da_iou, da_f.sum(axis=0) / max(len(f), 1)])

    dc_k = dc_total * f
    dh_k = da_i @ U_i + da_o @ U_o + da_u @ U_u + da_f @ U_f.T
    dU = np.concatenate([np.outer(da_iou, h_k.sum(axis=0)), da_f.T @ h_k])
    return {"W": np.outer(da, x), "U": dU, "b": da}, da @ weights["W"], dh_k, dc_k


def trees_are_independent(cell, trees, table, weights):
    """6.2  Return True if each tree gets the same h in a forest as it does alone.

    `trees` is a list of lists of parents. `table` has a row for each node, tree after tree, so
    the whole forest's h (N, H) is

        cell.forward(Forest(trees), Inputs(table, np.arange(len(table))), weights).h
    """
    raise NotImplementedError


def sibling_order_is_ignored(cell, weights, x, h_k, c_k):
    """6.3  Return True if the node's h and c stay the same when its children change places.

    `cell.node_forward(weights, x, h_k, c_k)` returns h, c and a cache. h_k and c_k are (K, H),
    and K may be any number, even 0.
    """
    raise NotImplementedError


def witness():
    """6.4  Someone's backward step has a fast path for chains, which is right. But at a node with
    two or more children it leaves the `dc +` out of this line:

        dc_k = (dc + dh * o * (1 - np.tanh(c) ** 2)) * f

    They test with the loss at the root alone, on chains and on one fork, and all is well. Return
    the list of parents of a tree, as small as can be, on which their test would fail.
    """
    raise NotImplementedError


def gradients_are_right(cell, forest, inputs, weights, direct):
    """6.5  The property itself, from your 2.5: True if every relative error is below 1e-6.

        trace = cell.forward(forest, inputs, weights)
        grads = cell.backward(forest, weights, trace, direct)

    The loss is (trace.h * direct).sum(). Check both grads.dweights and grads.dtable.
    """
    raise NotImplementedError
