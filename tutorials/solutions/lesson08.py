"""Lesson 8: levels. Check with `python tutorials/check.py 8`."""

import numpy as np
from lesson02 import output_backward
from lesson05 import table_backward


def split_into_levels(parents):
    """8.1  `parents` is a list for a whole forest, with -1 at each root. Do not use Forest.

    Return a list of levels. Level n is a list of the nodes of height n, in any order.
    """
    waiting = [0] * len(parents)  # children that have no level yet
    for j in parents:
        if j >= 0:
            waiting[j] += 1
    levels, ready = [], [j for j in range(len(parents)) if not waiting[j]]
    while ready:
        levels.append(ready)
        ready = []
        for k in levels[-1]:
            if (j := parents[k]) >= 0:
                waiting[j] -= 1
                if not waiting[j]:
                    ready.append(j)
    return levels


def level_backward(U, up, c_k, f, da_iou, dc_total):
    """8.2  A level has M nodes, with E children in all. Child e belongs to row up[e].

    U is (4H, H). c_k and f are (E, H). The level's da_iou (M, 3H) and dc_total (M, H) are already
    worked out. With no loop, return da_f, dh_k and dc_k, each (E, H).
    """
    H = U.shape[1]
    da_f = dc_total[up] * c_k * f * (1 - f)
    dh_k = (da_iou @ U[: 3 * H])[up] + da_f @ U[3 * H :]
    return da_f, dh_k, dc_total[up] * f


def weight_gradients(parents, x, h, da_iou, da_f):
    """8.3  The walk down a forest is over, and has left a row for each of the N nodes.

    parents is an array (N,), x is (N, D), h is (N, H) and da_iou is (N, 3H). Row k of da_f (N, H)
    is for the gate between k and its parent, and is zero at a root. With no loop, return
    dW (4H, D), dU (4H, H) and db (4H,).
    """
    k = np.flatnonzero(parents >= 0)
    h_sum, da_f_sum = np.zeros((2, *h.shape))
    np.add.at(h_sum, parents[k], h[k])
    np.add.at(da_f_sum, parents[k], da_f[k])
    da = np.concatenate([da_iou, da_f_sum], axis=1)
    return da.T @ x, np.concatenate([da_iou.T @ h_sum, da_f.T @ h]), da.sum(axis=0)


def backward_by_levels(forest, weights, trace, direct):
    """8.4  Your 5.4 again, with a loop over levels and none over nodes. Return dweights and dtable.

    Join 8.1 to 8.3 with your 2.2, which works on rows as it stands, and your 5.3. The lesson's
    `by_levels` shows how to find a level's children `k` and their `up`.
    """
    table, rows = trace.inputs
    (N, H), parents = direct.shape, forest.parents
    dh, dc, da_f, da_iou = direct.copy(), np.zeros((N, H)), np.zeros((N, H)), np.zeros((N, 3 * H))
    for level in reversed(split_into_levels(parents.tolist())):
        j = np.sort(level)
        k = np.flatnonzero(np.isin(parents, j))
        up = np.searchsorted(j, parents[k])
        i, o, u = trace.i[j], trace.o[j], trace.u[j]
        do, dc_total = output_backward(o, trace.c[j], dh[j], dc[j])
        da_i, da_o, da_u = dc_total * u * i * (1 - i), do * o * (1 - o), dc_total * i * (1 - u**2)
        da_iou[j] = np.hstack([da_i, da_o, da_u])
        da_f[k], dh_k, dc[k] = level_backward(
            weights["U"], up, trace.c[k], trace.f[k], da_iou[j], dc_total
        )
        dh[k] += dh_k
    dW, dU, db = weight_gradients(parents, table[rows], trace.h, da_iou, da_f)
    dx, k = da_iou @ weights["W"][: 3 * H], np.flatnonzero(parents >= 0)
    np.add.at(dx, parents[k], da_f[k] @ weights["W"][3 * H :])
    return {"W": dW, "U": dU, "b": db}, table_backward(rows, dx, len(table))
