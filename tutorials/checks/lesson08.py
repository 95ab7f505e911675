"""The checks and hints for lesson 8."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect_all
from toolbox.reading import look_inside
from treelstm_np import Forest
from treelstm_np.cells import child_sum
from treelstm_np.check.problems import random_problem

TREES = [[2, 2, 3, -1, 5, 3], [-1], [-1, 0, 0, 0, 3]]


def walk(draw):
    """A problem, its trace and gradients, and the reference's variables at each node."""
    problem = forest, inputs, weights, dh = random_problem(Forest(TREES), np.random.default_rng(0))
    inputs.table[:], dh[:] = draw(*inputs.table.shape), draw.gradient(*dh.shape)
    steps = []

    def step(*arguments):
        steps.append(look_inside(child_sum.node_backward, *arguments))
        return child_sum.node_backward(*arguments)

    trace = child_sum.forward(forest, inputs, weights)
    grads = child_sum.backward(forest, weights, trace, dh, step)
    return problem, trace, grads, dict(zip(forest.order[::-1].tolist(), steps, strict=True))


@exercise(
    "Level 0 is the nodes that are nobody's parent. A node is ready when its LAST child is placed.",
    "Count each node's children. As you go through a level, take 1 from each node's parent's "
    "count. Those that reach 0 make the next level.",
)
def split_into_levels(answer):
    for forest in (Forest([[-1]]), Forest([[-1], [-1]]), Forest(TREES)):
        parents, heights = forest.parents.tolist(), forest.heights
        right = [np.flatnonzero(heights == n).tolist() for n in range(heights.max() + 1)]
        levels = answer(list(parents))
        assert levels is not None, "Return the list."
        yours = [sorted(map(int, level)) for level in levels]
        assert yours == right, f"For parents {parents}\nyours {yours}\nright {right}"


@exercise(
    "Going forward, np.add.at summed children into their parent's row. Backward, a sum copies: "
    "z[up] gives each child its parent's row of z.",
    "They are lesson 4's lines, with dc_total[up] for dc_total, and dh_sum[up] for dh_sum, where "
    "dh_sum = da_iou @ U[: 3 * H].",
)
def level_backward(answer, draw):
    problem, _, _, at = walk(draw)

    def stacked(level, *names):
        return {name: np.vstack([getattr(node, name) for node in level]) for name in names}

    for height in (1, 2, 0):
        level = [at[j] for j in np.flatnonzero(problem.forest.heights == height)]
        up = np.repeat(np.arange(len(level)), [len(node.f) for node in level])
        given = stacked(level, "c_k", "f", "da_iou", "dc_total").values()
        right = stacked(level, "da_f", "dh_k", "dc_k")
        yours = answer(problem.weights["U"], up, *given)
        expect_all(yours, **{f"At level {height}, {name}": z for name, z in right.items()})


@exercise(
    "A sum of outer products, one for each row, is A.T @ B. A forget gate reads its CHILD's h but "
    "its PARENT's x. Mind the roots: an index of -1 means the last row.",
    "With np.add.at, add each child's h and da_f into its parent's row. Then dU is da_iou.T @ "
    "h_sum above da_f.T @ h, and dW is da.T @ x.",
)
def weight_gradients(answer, draw):
    (forest, (table, rows), _, _), trace, grads, at = walk(draw)
    da_iou, da_f = np.array([at[j].da_iou for j in range(len(forest))]), np.zeros_like(trace.h)
    for j, k in enumerate(forest.children):
        da_f[k] = at[j].da_f
    yours = answer(forest.parents, table[rows], trace.h, da_iou, da_f)
    expect_all(yours, **{f"d{name}": grads.dweights[name] for name in "WUb"})


@exercise(
    "Walk the levels from the top, filling in rows of dh, dc, da_iou and da_f. The weights and dx "
    "can wait until the walk is over.",
    "Row k of da_f belongs to the gate that read k's PARENT's x. So dx is da_iou @ W[: 3 * H], "
    "plus da_f[k] @ W[3 * H :] added into row parents[k] with np.add.at.",
)
def backward_by_levels(answer, draw):
    (forest, _, weights, direct), trace, grads, _ = walk(draw)
    yours = answer(forest, weights, trace, direct)
    expect_all(yours, dweights=grads.dweights, dtable=grads.dtable)
