"""The checks and hints for lesson 5."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, explained_by_checker
from treelstm_np import Forest
from treelstm_np.cells import Grads, Inputs, Trace, child_sum
from treelstm_np.check.problems import random_problem

TREES = [[2, 2, 3, -1, 5, 3], [-1], [-1, 0, 0, 0, 3], range(-1, 15)]


def problem(draw):
    """The forest, its inputs, the weights, and what the loss sends to each node."""
    forest, (table, rows), weights, direct = random_problem(Forest(TREES), np.random.default_rng(0))
    return forest, Inputs(draw(*table.shape), rows), weights, draw.gradient(*direct.shape)


def expect_trace(yours, true):
    assert isinstance(yours, Trace), "Return Trace(inputs, i, f, o, u, c, h)."
    expect_all(yours.inputs, table=true.inputs.table, rows=true.inputs.rows)
    for name in "ioufch":
        expect(f"trace.{name}", getattr(yours, name), getattr(true, name))


@exercise(
    "Parents first is easier: start at the root and work down. Then reverse the list.",
    "List each node's children. Start `order` with the root, and for each node in it, append that "
    "node's children. A `for` loop may run over a list that is growing.",
)
def children_first(answer):
    for parents in [[-1], [2, 2, 3, -1, 5, 3], [3, 0, 1, -1], list(range(-1, 4999))]:
        order, N = answer(list(parents)), len(parents)
        tree = f"parents {parents}" if N < 10 else f"a chain of {N} nodes"
        assert order is not None, "Return the list."
        assert sorted(order) == list(range(N)), f"For {tree}, each node should come just once."
        place = np.argsort(order)
        for k, j in enumerate(parents):
            assert j < 0 or place[k] < place[j], f"For {tree}, node {j} precedes its child {k}."


@exercise(
    "Make six arrays of zeros, (N, H) each. With k = forest.children[j], h[k] and c[k] are (K, H).",
    "Loop over forest.order. Store the cache's i, o and u in row j, and its f in the rows k.",
)
def forward(answer, draw):
    forest, inputs, weights, _ = problem(draw)
    expect_trace(answer(forest, inputs, weights), child_sum.forward(forest, inputs, weights))


@exercise(
    "A row that two nodes read gets both of their dx. A row that none reads gets 0.",
    "Start from np.zeros((V, D)), and use np.add.at or a loop.",
)
def table_backward(answer, draw):
    for V, used in [(4, [2, 0, 2, 2]), (5, [3]), (4, [1, 1, 0, 1, 3, 3]), (1, [0, 0])]:
        rows, dx = np.array(used), draw(len(used), 2)
        expect(f"For rows {rows}, dtable", answer(rows, dx, V), np.eye(V)[rows].T @ dx)


@exercise(
    "Follow the five steps under 'What to keep'. With k = forest.children[j], the node's h_k, c_k "
    "and f are trace.h[k], trace.c[k] and trace.f[k].",
    "Start with dh = direct.copy(), and loop over forest.order[::-1]. After the node's own step "
    "come dh[k] += dh_k, dc[k] += dc_k, and += for each weight. Keep each dx for your 5.3.",
)
def backward(answer, draw):
    forest, inputs, weights, direct = problem(draw)
    trace = child_sum.forward(forest, inputs, weights)
    true = child_sum.backward(forest, weights, trace, direct)
    yours = answer(forest, weights, trace, direct)
    assert isinstance(yours, Grads), "Return Grads(dweights, dtable, dh, dc)."
    with explained_by_checker(forward=child_sum.forward, backward=answer):
        expect_all((yours.dweights, yours.dtable), dweights=true.dweights, dtable=true.dtable)
    expect("dh", yours.dh, true.dh)
    expect("dc, which is what the parent sends and not dc_total,", yours.dc, true.dc)
