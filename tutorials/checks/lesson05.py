"""The checks and hints for lesson 5."""

import inspect

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import (
    copies,
    expect,
    expect_all,
    expect_unchanged,
)
from treelstm_np import Forest
from treelstm_np.cells import Grads, Trace, child_sum
from treelstm_np.check import assert_gradients
from treelstm_np.check.problems import random_problem

FOREST = Forest([[2, 2, 3, -1, 5, 3], [-1], [-1, 0, 0, 0, 3]])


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
    "A row that two nodes read gets both of their dx. A row that none reads gets 0.",
    "Start from np.zeros((V, D)), and use np.add.at or a loop.",
)
def table_backward(answer):
    rows, dx = np.array([2, 0, 2, 2]), np.random.default_rng(0).normal(size=(4, 2))
    expect("dtable", answer(*copies(rows, dx), 4), np.eye(4)[rows].T @ dx)


@exercise(
    "Follow the five steps under 'What to keep'. With k = forest.children[j], the node's h_k, c_k "
    "and f are trace.h[k], trace.c[k] and trace.f[k].",
    "Start with dh = direct.copy(), and loop over forest.order[::-1]. After the node's own step "
    "come dh[k] += dh_k, dc[k] += dc_k, and += for each weight. Keep each dx for your 5.2.",
)
def backward(answer):
    forest, inputs, weights, direct = random_problem(FOREST, np.random.default_rng(0))
    trace = child_sum.forward(forest, inputs, weights)
    true, given = child_sum.backward(forest, weights, trace, direct), direct.copy()
    yours = answer(forest, *copies(weights, trace), given)
    assert isinstance(yours, Grads), "Return Grads(dweights, dtable, dh, dc)."
    expect_unchanged("direct", given, direct)
    assert_gradients(
        init_weights=child_sum.init_weights,
        forward=child_sum.forward,
        backward=inspect.unwrap(answer),
    )
    expect("dh", yours.dh, true.dh)
    expect("dc, which is what the parent sends and not dc_total,", yours.dc, true.dc)


@exercise(
    "Make six arrays of zeros, (N, H) each. With k = forest.children[j], h[k] and c[k] are (K, H).",
    "Loop over forest.order. Store the cache's i, o and u in row j, and its f in the rows k.",
)
def forward(answer):
    forest, inputs, weights, _ = random_problem(FOREST, np.random.default_rng(0))
    expect_trace(
        answer(forest, *copies(inputs, weights)), child_sum.forward(forest, inputs, weights)
    )


def expect_trace(yours, true):
    assert isinstance(yours, Trace), "Return Trace(inputs, i, f, o, u, c, h)."
    expect_all(yours.inputs, table=true.inputs.table, rows=true.inputs.rows)
    for name in "ioufch":
        expect(f"trace.{name}", getattr(yours, name), getattr(true, name))
