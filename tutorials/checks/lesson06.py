"""The checks and hints for lesson 6."""

from types import SimpleNamespace

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect_node_backward
from treelstm_np import Forest
from treelstm_np.cells import child_sum
from treelstm_np.check.problems import random_problem

D, H = 3, 2


def require(verdict, expected, story):
    assert isinstance(verdict, bool | np.bool_), f"Return True or False, not {verdict!r}."
    assert verdict == expected, f"Your property gave {verdict} for {story}."


@exercise(
    "One bug shows on a single node, one needs an edge, and one needs a fork. Mend the line "
    "that the report points to, and check again.",
    "Look at the slope of the tanh in dc_total, at which side U_f is on, and at how the K forget "
    "gates are brought together for the bias.",
)
def three_bugs(answer, draw):
    expect_node_backward(answer, draw)


@exercise(
    "Run the whole forest once. Then run each tree as a forest of one, on its own rows of "
    "`table`, and compare with np.allclose.",
    "Keep a running `start`. Tree t owns the rows start + np.arange(len(trees[t])), both of "
    "`table` and of the whole forest's h.",
    calls_package=True,
)
def trees_are_independent(answer):
    def leaking_into(t, share):
        def forward(forest, inputs, weights):
            trace = child_sum.forward(forest, inputs, weights)
            if len(forest.roots) > 1:
                trace.h[forest.roots[t]] += share * trace.h[forest.roots[t - 1]]
            return trace

        return SimpleNamespace(forward=forward)

    rng = np.random.default_rng(0)
    trees = [[1, -1, 1], [-1], [-1, 0]]
    arguments = trees, rng.normal(size=(6, D)), child_sum.init_weights(rng, D, H)
    require(answer(child_sum, *arguments), True, "the real cell")
    for t in range(len(trees)):
        story = f"a cell in which another tree leaks into tree {t}"
        require(answer(leaking_into(t, 0.1), *arguments), False, story)
        require(answer(leaking_into(t, np.nan), *arguments), False, f"{story}, as NaN")


@exercise(
    "Call node_forward twice. A child is a row of h_k and the same row of c_k: move both.",
    "h_k[::-1] and c_k[::-1] will do. Compare both h and c, with np.allclose and not ==, since "
    "adding in another order rounds differently.",
    calls_package=True,
)
def sibling_order_is_ignored(answer):
    def with_favourite(state, share):
        def node_forward(weights, x, h_k, c_k):
            h, c, cache = child_sum.node_forward(weights, x, h_k, c_k)
            return (
                (h + share * h_k[0], c, cache) if state == "h" else (h, c + share * c_k[0], cache)
            )

        return SimpleNamespace(node_forward=node_forward)

    rng = np.random.default_rng(0)
    for K in (2, 3, 8, 1, 0):
        arguments = (
            child_sum.init_weights(rng, D, H),
            rng.normal(size=D),
            *rng.normal(size=(2, K, H)),
        )
        require(answer(child_sum, *arguments), True, f"the real cell, with {K} children")
        if K < 2:  # there is no other order
            continue
        for state in "hc":
            story = f"a cell whose {state} favours the first of {K} children"
            require(answer(with_favourite(state, 1), *arguments), False, story)
            story = f"a cell whose {state} is NaN"
            require(answer(with_favourite(state, np.nan), *arguments), False, story)


@exercise(
    "The bug needs a node with two children whose dc is not zero. What is dc at the root?",
    "Put the fork below the root. That takes four nodes.",
)
def witness(answer):
    def buggy_step(weights, cache, dh, dc):
        *rest, dc_k = child_sum.node_backward(weights, cache, dh, dc)
        return *rest, dc_k if len(dc_k) < 2 else dc_k - dc * cache.f

    parents = answer()
    assert isinstance(parents, list | tuple), "Return a list of parents, such as [1, -1]."
    forest, inputs, weights, dh = random_problem(Forest([parents]), np.random.default_rng(0))
    dh[forest.parents >= 0] = 0
    trace = child_sum.forward(forest, inputs, weights)
    right = child_sum.backward(forest, weights, trace, dh).dtable
    theirs = child_sum.backward(forest, weights, trace, dh, buggy_step).dtable
    assert not np.allclose(right, theirs), f"On {parents} their gradients are right."
    assert len(parents) == 4, f"{parents} shows the bug, but so does a smaller tree."


@exercise(
    "gradient_errors wants one dict of values. Put `table` in it, beside W, U and b.",
    'The loss rebuilds Inputs(values["table"], inputs.rows), and runs cell.forward on it.',
    calls_package=True,
)
def gradients_are_right(answer):
    forest, *rest = random_problem(Forest([[1, -1, 1, 2, 2]]), np.random.default_rng(0))
    require(answer(child_sum, forest, *rest), True, "the real cell")
    inputs, weights, direct = rest
    story = "the real cell, when every gradient is 0"
    require(answer(child_sum, forest, inputs, weights, 0 * direct), True, story)

    def wrong_in(name, factor):
        def backward(*arguments):
            grads = child_sum.backward(*arguments)
            (grads.dweights | {"table": grads.dtable})[name][-1] *= factor
            return grads

        return SimpleNamespace(forward=child_sum.forward, backward=backward)

    for name in ("W", "U", "b", "table"):
        story = f"a cell that is 1% wrong in the last row of d{name}"
        require(answer(wrong_in(name, 1.01), forest, *rest), False, story)
        story = f"a cell with NaN in the last row of d{name}"
        require(answer(wrong_in(name, np.nan), forest, *rest), False, story)
