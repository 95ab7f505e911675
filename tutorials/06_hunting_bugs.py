# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Hunting bugs with property tests
#
# **Your gradient check passes. Which bugs would it have let through?**
#
# There is a direct way to find out: put bugs in on purpose, and count how many get caught. The
# package has a gallery of them. Each is a small edit to the text of the real cell.

# %% tags=["hide-input"]
import numpy as np
from hypothesis import find, given, settings
from matplotlib.colors import ListedColormap

from toolbox.pictures import PAPER, RED, draw_tree, panels, set_style, show_picture
from treelstm_np import Forest
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check import bugs, gradcheck, strategies
from treelstm_np.check.numerical import complex_step
from treelstm_np.check.problems import random_problem

set_style()

cells = {name: bugs.plant(name) for name in bugs.BUGS}
print(f"{len(cells)} bugs, such as:\n")
for name in ("dc-dropped", "forget-reads-sum", "dh-overwritten"):
    [(right, wrong)] = bugs.BUGS[name].edits.items()
    print(f"{name}: {bugs.BUGS[name].story}\n    right  {right}\n    wrong  {wrong}\n")

# %% [markdown]
# ## A gradient check for the price of one pass
#
# We are going to run hundreds of checks, and perturbing every weight in turn is slow. So perturb
# them all at once, along a random direction $v$. If $\theta$ is every weight and input in one long
# vector, the chain rule gives the **directional derivative**
#
# $$
# \frac{\partial}{\partial t} L(\theta + t v) \Big|_{t = 0}
# = d\theta^\top v
# $$
#
# The left side is one complex step. The right side is one dot product with our gradient. A wrong
# gradient passes only if its error happens to be at right angles to a random vector.


# %%
def gradient_is_right(cell, problem):
    forest, (table, rows), weights, dh = problem
    theta = weights | {"table": table}
    rng = np.random.default_rng(0)
    v = {name: rng.normal(size=value.shape) for name, value in theta.items()}

    def loss(t):
        moved = {name: theta[name] + t * v[name] for name in theta}
        return (cell.forward(forest, Inputs(moved["table"], rows), moved).h * dh).sum()

    weights = {name: value.copy() for name, value in weights.items()}  # a bug may change them
    try:
        grads = cell.backward(forest, weights, cell.forward(forest, problem.inputs, weights), dh)
    except ValueError:  # shapes that do not fit
        return False
    dtheta = grads.dweights | {"table": grads.dtable}
    claimed = sum((dtheta[name] * v[name]).sum() for name in theta)
    return bool(np.isclose(claimed, complex_step(loss, 0.0), rtol=1e-9, atol=1e-12))


# %% [markdown]
# ## The tests that we would have written
#
# Most of us would try one node, then a chain, and, after lesson 4, a fork. We would number the
# nodes from the leaves up, give each a word of its own, and put the loss at the root.


# %%
def by_hand(parents):
    rng, N = np.random.default_rng(0), len(parents)
    problem = random_problem(Forest([parents]), rng)
    problem.dh[:-1] = 0
    return problem._replace(inputs=Inputs(rng.normal(size=(N, 3)), np.arange(N)))


examples = {"one node": [-1], "a chain": [1, 2, 3, -1], "a fork": [2, 2, -1]}
caught = {}
for test, parents in examples.items():
    assert gradient_is_right(child_sum, by_hand(parents))
    caught[test] = {name for name in cells if not gradient_is_right(cells[name], by_hand(parents))}
    print(f"{test:9} catches {len(caught[test]):2} of {len(cells)}")

survivors = sorted(cells.keys() - set().union(*caught.values()))
print("\nAll three miss:", ", ".join(survivors))
assert {"dh-overwritten", "repeated-word-lost", "sentence-order"} < set(survivors)

# %% [markdown]
# Each of our tidy habits hid a bug. With the loss only at the root, `dh[k] = ...` is as good as
# `dh[k] += ...`. With no repeated word, lesson 5's lost update never happens. With nodes numbered
# from the leaves up, a loop that ignores the tree and just counts down happens to put parents
# first. A case that we forget when we write the code, we also forget when we write the tests.
#
# ## Let the machine choose
#
# A **property test** states what should hold for *every* input, and leaves the inputs to a
# library. Ours is [hypothesis](https://hypothesis.readthedocs.io). You describe the inputs with a
# *strategy*, and the package has one: `problems()` draws forests of any shape and numbering, with
# repeated words and a loss at every node. This is a complete test, as pytest would run it:

# %%
repeatable = settings(max_examples=100, derandomize=True, database=None, deadline=None)


@repeatable
@given(strategies.problems())
def test_gradients(problem):
    assert gradient_is_right(child_sum, problem)


test_gradients()
print("the real cell passes on 100 random forests")

# %% [markdown]
# When a property fails, hypothesis does something better than report the failure. It **shrinks**
# it: it tries smaller and smaller inputs, for as long as they still fail. `find` hands us the
# result. Here are the smallest trees that it finds for three bugs.


# %%
def smallest_failure(holds, cell):
    return find(
        strategies.problems(), lambda problem: not holds(cell, problem), settings=repeatable
    )


# %% tags=["hide-input"]
sizes = []
names = ["tanh-twice", "dh-overwritten", "last-child-only"]
for name, axes in zip(names, panels(3, 1.5), strict=True):
    forest = smallest_failure(gradient_is_right, cells[name]).forest
    draw_tree(forest.parents.tolist(), [f"node {j}" for j in range(len(forest))], axes=axes)
    axes.set(title=name, ylim=(-1.4, 0.4))
    sizes.append(len(forest))
show_picture(
    "The smallest tree that shows each bug: one node for tanh-twice, a parent with one child for "
    "dh-overwritten, and a parent with two children for last-child-only."
)

assert sizes == [1, 2, 3]

# %% [markdown]
# The shape of the smallest tree tells you where to look. If one node fails, look at the gates. If
# it takes two, look at what passes between parent and child. If it takes a fork, look for a sum
# over $k$.
#
# ## The right gradient of the wrong function
#
# Two bugs in the gallery pass *any* gradient check. In one, each node reads its neighbour's word.
# In the other, the forget gate ignores the word altogether. Both make the same mistake going
# forward and going back, and a gradient check asks only whether those two agree.
#
# So we need properties of the forward pass. We need not know the right answer, only something that
# must be true of it. For instance: **the nodes' numbers are just names**. Number them in another
# way, and each node should get the same $h$ as before.


# %%
def numbering_does_not_matter(cell, problem):
    forest, (table, rows), weights, _ = problem
    N = int(forest.starts[1])  # the first tree will do
    parents, rows = forest.parents[:N], rows[:N]
    backwards = np.where(parents < 0, -1, N - 1 - parents)[::-1]  # node j becomes N - 1 - j

    def h(parents, rows):
        copies = {name: value.copy() for name, value in weights.items()}
        return cell.forward(Forest([parents.tolist()]), Inputs(table, rows), copies).h

    return np.allclose(h(parents, rows), h(backwards, rows[::-1])[::-1])


# %% [markdown]
# And another: **every weight should matter**. The weights have twelve blocks, from $W_i$ to $b_f$.
# If some node has a child, then changing any one block should change some $h$.


# %%
def every_weight_matters(cell, problem):
    forest, inputs, weights, _ = problem

    def h(changed=None, block=0):
        copies = {name: value.copy() for name, value in weights.items()}
        if changed:
            np.split(copies[changed], 4)[block] += 0.5
        return cell.forward(forest, inputs, copies).h

    before = h()
    unused = (np.array_equal(h(name, block), before) for name in weights for block in range(4))
    return forest.heights.max() == 0 or not any(unused)


# %% [markdown]
# Now the full comparison. We collect 100 of hypothesis's problems, and put every cell through each
# property.

# %%
problems = []
repeatable(given(strategies.problems())(lambda problem: problems.append(problem)))()

properties = {
    "random forests": gradient_is_right,
    "numbering": numbering_does_not_matter,
    "every weight": every_weight_matters,
}
for test, holds in properties.items():
    tried = problems[::5] if holds is every_weight_matters else problems  # it takes 13 passes
    assert all(holds(child_sum, problem) for problem in tried)  # no false alarm
    caught[test] = {name for name in cells if not all(holds(cells[name], p) for p in tried)}

# %% tags=["hide-input"]
order = sorted(cells, key=lambda name: [name not in found for found in caught.values()])
grid = np.array([[name in found for found in caught.values()] for name in order])
axes = panels(1, 6.5)[0]
axes.pcolormesh(grid, cmap=ListedColormap([PAPER, RED]), edgecolor="white", linewidth=2)
axes.set_xticks(np.arange(len(caught)) + 0.5, caught, rotation=90)
axes.set_yticks(np.arange(len(order)) + 0.5, order)
axes.tick_params(length=0, labeltop=True, labelbottom=False)
axes.set(xlabel="red: caught", frame_on=False, ylim=(len(order), 0))
axes.grid(False)
show_picture(
    "A grid of which test catches which bug. One node catches the fewest, and random forests "
    "catch all but two. The numbering property catches neighbours-word, and the every-weight "
    "property catches forget-ignores-word."
)

assert cells.keys() - caught["random forests"] == {"neighbours-word", "forget-ignores-word"}
assert grid.any(axis=1).all()

# %% [markdown]
# No single column is full, but no row is empty. Random forests catch every wrong gradient, and two
# cheap properties catch the two wrong functions.
#
# ## All of it in one command
#
# `treelstm gradcheck` is this lesson made into a tool: many trees, shrinking, and lesson 5's
# perturbation at each node. Tell it which cell you meant, and it checks the forward pass too. In
# its table, a tick marks each statement whose value is right. The arrow marks the statement to
# blame: the one that gets right inputs and gives a wrong value.

# %%
report = gradcheck(cells["forget-ignores-word"], cell="child_sum")
print(report)
assert report.fault.kind == "forward"

# %% [markdown]
# It works on [any cell of your own](../docs/checker.md), such as a GRU:
#
# ```console
# treelstm gradcheck --new my_cell.py
# treelstm gradcheck my_cell.py
# ```
#
# Add `--practice 250` to the first line for a [practice cell](../docs/checker.md#practice-cells) of
# medium difficulty, whose backward pass is yours to write.
#
# ## What to keep
#
# - Test your tests: plant a bug, and see that they fail.
# - State a property, and let the machine choose the examples. The shrunken one shows where to look.
# - A gradient check says that backward fits forward. Whether forward is right is another question.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 6
# ```
#
# 1. `three_bugs`: a node's backward step, with three bugs in it. Hunt them down.
# 2. `trees_are_independent`: a property that catches one tree leaking into the next.
# 3. `sibling_order_is_ignored`: a property that catches a cell with a favourite child.
# 4. `witness`: one small tree that shows up a bug which chains and single forks all miss.
# 5. `gradients_are_right`: the gradient property itself, from your own 2.5.
