# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. From recursion to levels to Cython
#
# **Our Tree-LSTM is right, and it is slow. Where does the time go, if not on the arithmetic?**
#
# We will write the forward pass five times, like the rungs of a ladder. Each version gives the same
# numbers, and we time each one. The top rung is the package's compiled kernel, and by then you will
# be able to read it. The times are measured on one thread of the machine that runs this lesson. If
# that machine is busy, the slow versions suffer most, and the gains look larger than they are.

# %% tags=["hide-input"]
import timeit

import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import BLUE, GOLD, GREY, canvas, panels, set_style, show_picture
from toolbox.reading import show_kernel
from treelstm_np import Forest, MissingResourceError, threads
from treelstm_np.cells import Inputs, child_sum, get_cell
from treelstm_np.data import synthetic
from treelstm_np.layers.activations import sigmoid
from treelstm_np.viz.layout import layout

set_style()


def milliseconds(function):
    """The best of several tries, since other programs can only slow us down."""
    with threads.limit(1):
        return 1000 * min(timeit.repeat(function, number=1, repeat=15))


# %% [markdown]
# The job is one batch: 25 pairs from the built-in synthetic corpus, with embeddings of 300
# numbers and 150 hidden units, in float32.

# %%
pairs = synthetic.splits()[0][:25]
trees = [synthetic.parse(side) for pair in pairs for side in (pair.text, pair.hypothesis)]
forest = Forest(trees)
vocabulary, rows = np.unique([word for tree in trees for word in tree.words], return_inverse=True)

rng = np.random.default_rng(0)
N, V, D, H = len(forest), len(vocabulary), 300, 150
table = rng.normal(size=(V, D)).astype(np.float32)
weights = {name: w.astype(np.float32) for name, w in child_sum.init_weights(rng, D, H).items()}
W, U, b = weights["W"], weights["U"], weights["b"]
print(f"{len(trees)} trees, {N} nodes, {V} different words")

right = child_sum.forward(forest, Inputs(table, rows), weights).h[forest.roots]
times = {}


def climb(name, function):
    """A rung counts only if it gives the reference's h at every root."""
    assert np.allclose(function(), right, atol=1e-4)
    times[name] = milliseconds(function)
    print(f"{name}: {times[name]:.2f} ms")


# %% [markdown]
# ## Rung 1: recursion
#
# This is how the equations read: to work out a node, first work out its children.


# %%
def recursive(forest, rows, j):
    states = [recursive(forest, rows, k) for k in forest.children[j]]
    h_k, c_k = np.array(states, np.float32).reshape(-1, 2, H).swapaxes(0, 1)
    return child_sum.node_forward(weights, table[rows[j]], h_k, c_k)[:2]


climb("recursion", lambda: [recursive(forest, rows, j)[0] for j in forest.roots])

# %% [markdown]
# It has a fault that is worse than being slow. Python limits the depth of its calls, and a long
# text read as a chain is a very deep tree.

# %%
try:
    recursive(Forest([range(-1, 9999)]), np.zeros(10000, int), 0)
except RecursionError as error:
    print("RecursionError:", error)

# %% [markdown]
# ## Rung 2: a loop
#
# Lesson 5's loop over `forest.order` has no such limit. It does the same work at each node, so
# expect about the same time.

# %%
climb("a loop", lambda: child_sum.forward(forest, Inputs(table, rows), weights).h[forest.roots])

# %% [markdown]
# Where does that time go? Try two experiments. First, run the same loop with vectors of length 1,
# so that there is next to no arithmetic. Then do one part of the arithmetic, $Wx$ for every node,
# in two ways.

# %%
tiny = child_sum.init_weights(rng, D=1, H=1)
empty = milliseconds(lambda: child_sum.forward(forest, Inputs(table[:, :1], rows), tiny))
print(f"the loop at full size:      {times['a loop']:.2f} ms")
print(f"the loop with D = H = 1:    {empty:.2f} ms")

x = table[rows]
print(f"W @ x, a node at a time:    {milliseconds(lambda: [W @ row for row in x]):.2f} ms")
print(f"x @ W.T, all nodes at once: {milliseconds(lambda: x @ W.T):.2f} ms")

# %% [markdown]
# So there are two costs. One is overhead: each call to NumPy has a fixed cost, however small the
# arrays. The other is memory. `W @ x` fetches all 180,000 weights and uses each one *once*, while a
# product of two matrices uses each weight for many nodes before it fetches the next. Both have the
# same cure: **do many nodes at once.**
#
# ## Rung 3: levels
#
# But which nodes can be done together? The trees differ in shape, and a parent must wait for its
# children. Look at the batch by height, though. A node's children are all lower than it is, so
# nodes of the same height never wait for each other, whichever trees they are in.

# %%
levels = range(forest.heights.max() + 1)

# %% tags=["hide-input"]
shown = [trees[1], max(trees, key=lambda tree: max(tree.heights))]
xs = [layout(tree.parents)[0] for tree in shown]
offsets = np.cumsum([0, *(x.max() + 1.3 for x in xs)])
axes = canvas([-0.4, offsets[-1] + 3], levels, 2.6)
for n in levels:
    axes.axhspan(n - 0.3, n + 0.3, color=GOLD, alpha=0.15, linewidth=0)
    axes.text(offsets[-1] - 0.5, n, f"level {n}: {(forest.heights == n).sum()} nodes", va="center")
for tree, across, offset in zip(shown, xs, offsets, strict=False):
    for k, j in enumerate(tree.parents):
        if j >= 0:
            axes.plot(offset + across[[k, j]], [tree.heights[k], tree.heights[j]], color=GREY)
    axes.plot(offset + across, tree.heights, "o", color=BLUE)
axes.set_title(f"Two trees, and the counts for all {len(trees)}")
show_picture(
    "Two trees, with their nodes in bands by height. Each band is one level, and is labelled with "
    "its number of nodes in the whole batch. The leaves' level is the largest."
)

# %% [markdown]
# Hundreds of steps become a handful. This is known as **dynamic batching**. The equations are the
# same, with a row for each node of the level. The one new problem is that each node has its own
# number of children. So we put the children of the whole level in one list, `k`. A second list,
# `up`, gives the row of each child's parent. A sum over children is then lesson 5's `np.add.at`.


# %%
def by_levels(Wx):
    """Wx (N, 4H) is W @ x + b for every node. It depends on no child, so it need not wait."""
    h, c = np.zeros((2, N, H), np.float32)
    for n in levels:
        j = np.flatnonzero(forest.heights == n)
        k = np.flatnonzero(np.isin(forest.parents, j))
        up = np.searchsorted(j, forest.parents[k])

        h_sum = np.zeros((len(j), H), np.float32)
        np.add.at(h_sum, up, h[k])  # (2)
        a_i, a_o, a_u = np.split(Wx[j, : 3 * H] + h_sum @ U[: 3 * H].T, 3, axis=1)
        f = sigmoid(Wx[j[up], 3 * H :] + h[k] @ U[3 * H :].T)  # (4)
        c[j] = sigmoid(a_i) * np.tanh(a_u)  # (3, 6, 7)
        np.add.at(c, j[up], f * c[k])  # (7)
        h[j] = sigmoid(a_o) * np.tanh(c[j])  # (5, 8)
    return h[forest.roots]


climb("levels", lambda: by_levels(table[rows] @ W.T + b))

# %% [markdown]
# ## Rung 4: each word once
#
# The batch has far fewer words than nodes, and $Wx$ depends on the word alone. So multiply first
# and look up afterwards. This is why `Inputs` holds an embedding matrix and a list of rows, and not
# a vector for each node.

# %%
climb("each word once", lambda: by_levels((table @ W.T + b)[rows]))

# %% [markdown]
# ## Rung 5: Cython
#
# Between the matrix products, NumPy still gathers rows into new arrays, makes a new array for each
# step of each gate, and scatters the results back. What we want there is a plain loop over numbers,
# and that is the one thing that Python cannot do quickly. [Cython](https://cython.org) can: it is
# Python with C types, compiled to C.

# %%
try:
    kernel = get_cell("child_sum", backend="cython")
except MissingResourceError as error:
    kernel = None
    print(f"Rung 5 is NOT timed, because {error}")
else:
    climb("Cython", lambda: kernel.encode(forest, Inputs(table, rows), weights, forest.roots)[0])

# %% tags=["hide-input"]
bars = panels(1, 2.6)[0].barh(list(times), list(times.values()))
labels = [f"{time:.2f} ms ({times['recursion'] / time:.1f}×)" for time in times.values()]
plt.bar_label(bars, labels, padding=4)
plt.gca().set(xlabel="one forward pass, in ms", xlim=(0, 1.9 * max(times.values())))
plt.gca().invert_yaxis()
plt.grid(False)
show_picture(
    "A bar for each of the times printed above. Recursion and the loop take longest, and working "
    "by levels takes a fraction of their time."
)

# %% [markdown]
# Notice how much of the time was gone before any C. Change the algorithm first, and the language
# last.
#
# ## Reading the kernel
#
# The kernel is in `csrc/`, and what follows is its real text. You need four bits of Cython:
#
# | you see | it means |
# |---|---|
# | `cdef Index d`, `real` | a C integer; a C `float` or `double` (it is compiled for both) |
# | `In c_k`, `Out f` | a pointer to a row that is read, or written; it is indexed like an array |
# | `noexcept nogil` | no Python objects in here, so other threads may run |
# | `rows_of`, `columns_of` | `A[rows]` and `A[:, columns]`, where the index is a `Span`: a slice |
#
# ### The gates
#
# Start with what you know. Here are equations 4 and 7 for one child, forward and backward. The
# matrix products have been done already, and arrive as `Wx_f` and `Uh_f`.

# %% tags=["remove-input"]
show_kernel("gates.pxi", "forget_forward", "forget_backward")

# %% [markdown]
# That is lesson 4's `dc_k = dc_total * f` and `da_f = df * f * (1 - f)`, with no array made for
# `df`. The gate's sum is `Wx_f + Uh_f`, and a sum copies, so both get `da_f`. The `+=` does the
# work of `np.add.at`. The loops are so plain that the C compiler turns them into vector
# instructions, which do several entries at once.
#
# ### One level
#
# This is the body of the loop in our `by_levels`. It has three steps:
#
# 1. Multiply the whole level's `h_sum` by $U$. The loop over `g` takes the gates $i$, $o$ and $u$
#    in turn, and each `times_U` is one matrix product.
# 2. Run the gates at each node. `node_forward` calls functions like those above.
# 3. Add up the children's $h$ for the next level, which is equation 2.
#
# A *group* is the children of one node. You can ignore `side`, since the Child-Sum cell has only
# one. `units` is one thread's part of the hidden units; on one thread it is all of them.

# %% tags=["remove-input"]
show_kernel("recursion.pxi", "forward_level")

# %% [markdown]
# There is nothing here like our `h[k]` or `Wx[j]`, which copy rows. Before it starts, the kernel
# renumbers the nodes so that each level's rows lie side by side. A level is then just a slice.
#
# That leaves the forget gates' product, $U_f h_k$. The Child-Sum cell does it just before those
# three steps:

# %% tags=["remove-input"]
show_kernel("child_sum.pxi", "forward_level")

# %% [markdown]
# A node's children can stand on *any* lower level, so why does this multiply only level `n - 1`?
# The reason is that $U_f h_k$ depends on the child alone. The kernel works it out for a level's
# nodes as soon as they are finished, and keeps it in `Uh_k` until the parent's turn comes.
#
# The renumbering, in `plan.pxi`, takes rung 4 one step further. Whole phrases repeat in a batch,
# just as words do. A text and its hypothesis often share several. Equal subtrees have equal $h$ and
# $c$, so they share one row. How much does that save here?

# %%
kind = {}  # node -> its word, and its children's kinds
for j in forest.order:
    kind[j] = (rows[j], *sorted(kind[k] for k in forest.children[j]))  # a sum ignores order
print(f"{N} nodes, but {len(set(kind.values()))} different subtrees")
assert len(set(kind.values())) < N

# %% [markdown]
# So part of rung 5's gain is one more change of algorithm, and not C at all. A shared row has
# several parents. Going backward it adds up their gradients, by the rule for a reused value.
#
# ### The weights' gradient waits until the end
#
# The reference adds an outer product to `dU` at every node. But nothing in the walk *reads* `dU`.
# So the kernel keeps each node's `da`, and when the walk is over, one matrix product adds up all
# the outer products, as `da_f.T @ h_k` did for one node's children. Here is that product for
# $dU_f$. `AT_B` asks for `A.T @ B`, and the last line does the same for the other three gates.

# %% tags=["remove-input"]
show_kernel("child_sum.pxi", "recurrent_gradient")

# %% [markdown]
# ### The whole backward pass
#
# Python makes one call for a whole batch, and it ends up here. You can see lesson 5 in it. `SEED`
# starts `dh` at what the loss sends, and the loop walks the levels in reverse. The gradients of the
# weights and of the inputs come last. (`perform` runs one step. Its last argument estimates the
# work, which decides how many threads share it.)

# %% tags=["remove-input"]
show_kernel("recursion.pxi", "walk_down")

# %% [markdown]
# You need not take all that on trust. We have a slow version that we understand, so we compare the
# fast one with it. The package's property tests do the same on random forests.

# %%
dh = rng.normal(size=right.shape).astype(np.float32)


def there_and_back(cell):
    dweights = {name: np.empty_like(weight) for name, weight in weights.items()}
    _, memo = cell.encode(forest, Inputs(table, rows), weights, forest.roots)
    cell.encode_backward(memo, dh, dweights)
    return dweights


reference = get_cell("child_sum", backend="numpy")
if kernel is None:
    print("The kernel is not built, so there is nothing to compare.")
else:
    slow, fast = there_and_back(reference), there_and_back(kernel)
    for name in slow:
        gap = abs(slow[name] - fast[name]).max() / abs(slow[name]).max()
        print(f"d{name}: relative gap {gap:.0e}")
        assert gap < 1e-4  # float32
    for name, cell in [("reference", reference), ("kernel", kernel)]:
        print(
            f"forward and backward, {name}: {milliseconds(lambda c=cell: there_and_back(c)):.1f} ms"
        )

# %% [markdown]
# [Performance](../docs/performance.md) has careful timings on real corpora, beside other libraries.
#
# ## What to keep
#
# - Measure before you optimise. With small arrays, the time goes on overhead and on fetching
#   weights.
# - Nodes of one height can share one matrix product, across the whole batch.
# - Whatever does not depend on the walk, such as $Wx$ and $dU$, can be done outside it, at once.
# - Keep the slow version. It is the test of the fast one.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 8
# ```
#
# 1. `split_into_levels`: group a forest's nodes by height.
# 2. `level_backward`: the backward step for a whole level at once.
# 3. `weight_gradients`: `dW`, `dU` and `db` for a whole forest, with no loop over nodes.
# 4. `backward_by_levels`: join those three into a faster version of your 5.4.
