"""Lesson 8: levels. Check with `python tutorials/check.py 8`."""

import numpy as np
from lesson02 import output_backward
from lesson05 import table_backward


def split_into_levels(parents):
    """8.1  `parents` is a list for a whole forest, with -1 at each root. Do not use Forest.

    Return a list of levels. Level n is a list of the nodes of height n, in any order.
    """
    raise NotImplementedError


def level_backward(U, up, c_k, f, da_iou, dc_total):
    """8.2  A level has M nodes, with E children in all. Child e belongs to row up[e].

    U is (4H, H). c_k and f are (E, H). The level's da_iou (M, 3H) and dc_total (M, H) are already
    worked out. With no loop, return da_f, dh_k and dc_k, each (E, H).
    """
    raise NotImplementedError


def weight_gradients(parents, x, h, da_iou, da_f):
    """8.3  The walk down a forest is over, and has left a row for each of the N nodes.

    parents is an array (N,), x is (N, D), h is (N, H) and da_iou is (N, 3H). Row k of da_f (N, H)
    is for the gate between k and its parent, and is zero at a root. With no loop, return
    dW (4H, D), dU (4H, H) and db (4H,).
    """
    raise NotImplementedError


def backward_by_levels(forest, weights, trace, direct):
    """8.4  Your 5.4 again, with a loop over levels and none over nodes. Return dweights and dtable.

    Join 8.1 to 8.3 with your 2.2, which works on rows as it stands, and your 5.3. The lesson's
    `by_levels` shows how to find a level's children `k` and their `up`.
    """
    raise NotImplementedError
