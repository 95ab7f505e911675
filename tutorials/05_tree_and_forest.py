# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. The whole tree, then a forest
#
# **We can take a gradient through any one node. What more do we need for a whole sentence?**
#
# No more calculus. We need to visit the nodes in a good order, and to write `+=` in the right
# places. This lesson finds the order and the places. The result is called
# **backpropagation through structure**, and at the end you write it.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import draw_tree, set_style, show_picture
from toolbox.reading import numbers
from treelstm_np import Forest, Tree
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import complex_step
from treelstm_np.viz import stepper

set_style()

# %% [markdown]
# ## A tree is a list of parents
#
# Number the words. For each, write down the number of its parent, or -1 for the root.

# %%
words = ["the", "old", "dog", "chased", "the", "cat"]
tree = Tree(words, parents=[2, 2, 3, -1, 5, 3])

# %% tags=["hide-input"]
draw_tree(tree.parents, [f"{j}  {word}" for j, word in enumerate(words)])
show_picture(
    "The sentence's tree. 'chased' is the root, with the children 'dog' and 'cat'. 'dog' has "
    "'the' and 'old' below it, and 'cat' has the second 'the'."
)

# %% [markdown]
# ## Up: children before parents
#
# A node needs its children's $h$ and $c$, so reading order will not do: "chased" comes before its
# child "cat". Give each node a *height*: 0 for a leaf, and otherwise one more than its tallest
# child. A parent is always higher than its children, so sorting by height gives a
# **topological order**: one in which every node comes after all that it reads. A `Forest`
# is one or more trees with that sorting done.

# %%
forest = Forest([tree])
print("heights ", forest.heights)
print("order   ", forest.order, [words[j] for j in forest.order])
print("children", forest.children)

# %% [markdown]
# The words' vectors are the rows of an **embedding matrix**, `table` in the code, and node `j`
# reads row `rows[j]`. Both "the"s read the same row. The forward pass is then one loop over
# `forest.order`, which calls `node_forward` on each node's embedding and its children's states.
# The package's is `child_sum.forward`.

# %%
rng = np.random.default_rng(1)
D, H = 3, 2
vocabulary, rows = np.unique(words, return_inverse=True)
inputs = Inputs(table=rng.normal(size=(len(vocabulary), D)), rows=rows)
weights = child_sum.init_weights(rng, D, H)

trace = child_sum.forward(forest, inputs, weights)
print("rows:", rows)
print("the sentence's vector, h at the root:", trace.h[tree.root])

# %% [markdown]
# It returns a `Trace`, with a row for each node in each of `i`, `f`, `o`, `u`, `c` and `h`. But a
# node has $K$ forget gates, so how do they fit? Each forget gate belongs to the edge between a
# child and its parent, and each node has at most one edge above it. So `f[k]` is the gate between
# child `k` and its parent.
#
# ## Down: parents before children
#
# `node_backward` needs a node's *finished* $dh$ and $dc$. Who uses $h_j$? Its parent does, and
# perhaps the loss does too, directly. Who uses $c_j$, apart from node $j$ itself? Only its parent.
# So, once the parent $p$ is done, nothing more can arrive:
#
# $$
# \begin{aligned}
# dh_j &= \text{direct}_j + (p \text{'s } dh_k \text{ for } j) \\
# dc_j &= p \text{'s } dc_k \text{ for } j
# \end{aligned}
# $$
#
# Here $\text{direct}_j$ is what the loss sends straight to $h_j$. The forward order, reversed, puts
# every parent before its children. Let the loss be the sum of the root's $h$, and watch the
# gradient run down.

# %%
direct = np.zeros((len(forest), H))
direct[tree.root] = 1
grads = child_sum.backward(forest, weights, trace, direct)

# %% tags=["hide-input"]
labels = [f"{w}\n{numbers(grads.dh[k])}\n{numbers(grads.dc[k])}" for k, w in enumerate(words)]
widths = 0.5 + 8 * np.linalg.norm(grads.dc, axis=1)
draw_tree(tree.parents, labels, None, widths, backward=True).set_title(
    "each word, its dh and its dc"
)
show_picture(
    "The same tree, with each word's dh and dc. Arrows run from the root down to the leaves, and "
    "get thinner as the gradient gets smaller."
)

# %% [markdown]
# These numbers are claims that we can test. The $dc$ of "dog" says how fast the loss would change
# if you perturbed the $c$ that "dog" hands up. So perturb it.


# %%
def loss_with_dog_perturbed(delta):
    def step(weights, x, h_k, c_k):
        h, c, cache = child_sum.node_forward(weights, x, h_k, c_k)
        is_dog = np.array_equal(x, inputs.table[rows[2]])
        return h, c + delta * is_dog, cache

    table = inputs.table.astype(complex)  # so that the trace has room for a complex step
    return (child_sum.forward(forest, Inputs(table, rows), weights, step).h * direct).sum()


numerical = complex_step(loss_with_dog_perturbed, np.zeros(H))
print("dc[2]       ", grads.dc[2])
print("complex step", numerical)
assert np.allclose(grads.dc[2], numerical)

# %% [markdown]
# That is how the checker of lesson 4 can name a node. It perturbs each node in turn, from the root
# down. Then it reports the first node at which your gradient differs from the numerical one.
#
# ## Tied weights
#
# Why is it right to add up the nodes' contributions to $dW$? Imagine that each node $j$ had a
# private copy $W_j$. Each copy is used by one node, so that node's contribution is its whole
# gradient, $dW_j$. Now tie them together again: $W_j = W$ for all $j$. A change to $W$ changes
# every copy by as much, and small effects add:
#
# $$ dW = \sum_j dW_j $$
#
# Here are the six contributions to the bias's gradient, for the first hidden unit, and their sum.

# %%
contributions = []


def recording_step(*arguments):
    result = child_sum.node_backward(*arguments)
    contributions.append(result[0]["b"])
    return result


child_sum.backward(forest, weights, trace, direct, recording_step)


def loss(weights, inputs):
    return (child_sum.forward(forest, inputs, weights).h * direct).sum()


numerical = complex_step(lambda b: loss(weights | {"b": b}, inputs), weights["b"])
assert np.allclose(sum(contributions), numerical)

# %% tags=["hide-input"]
cells = np.array([*contributions, sum(contributions), numerical])[:, ::H]
names = [*(words[j] for j in forest.order[::-1]), "sum", "complex step"]

limit = 2 * abs(cells).max()
plt.imshow(cells, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
for (row, column), value in np.ndenumerate(cells):
    plt.text(column, row, f"{value:.4f}" if value else "0", ha="center", va="center")
plt.xticks(range(4), [f"db_{gate}" for gate in "iouf"])
plt.yticks(range(len(names)), names)
plt.axhline(len(contributions) - 0.5, color="black")
plt.grid(False)
show_picture(
    "A table of each word's contribution to the four biases' gradients. The three leaves give 0 "
    "to the forget gate's. The sum of the rows equals the complex step's result."
)

assert not np.any(np.array(contributions)[-3:, -H:])

# %% [markdown]
# The three leaves contribute nothing to $b_f$: with no children, they have no forget gates.
#
# ## Repeated words, and a trap
#
# The row for "the" is read by two nodes, so its gradient is the sum of their two $dx$. It is
# natural to gather every node's `dx` and add them all in one line. Watch what NumPy does with that:

# %%
ones = np.ones(len(rows))

counted = np.zeros(len(vocabulary))
counted[rows] += ones
print("counted[rows] += ones         ", counted)
assert counted.sum() == 5

counted = np.zeros(len(vocabulary))
np.add.at(counted, rows, ones)
print("np.add.at(counted, rows, ones)", counted, vocabulary)
assert counted.sum() == 6

# %% [markdown]
# The first form lost a "the". It means `counted[rows] = counted[rows] + ones`: read all, add, write
# all. Two results are written to the same place, and the second overwrites the first. That form is
# safe only when no index repeats, as with the children of one node. Otherwise use `np.add.at`, or a
# loop.
#
# ## A forest is a tree with several roots
#
# Training takes sentences in batches. Their trees differ in shape, so they cannot be stacked as
# images are. Instead we treat them as one forest, and each tree's node numbers carry on from where
# the last tree's ended.

# %%
other = Tree(["the", "cat", "chased"], parents=[1, 2, -1])
other_rows = np.searchsorted(vocabulary, other.words)
both = Forest([tree, other])
print("parents", both.parents)
print("roots  ", both.roots)
print("order  ", both.order)

# %% [markdown]
# Nothing in either loop supposed that there was just one root, so the same code runs. No edge joins
# the two trees, and a batch's loss is a sum over its trees. Its gradient should therefore be the
# sum of theirs.


# %%
def dU(trees, rows):
    forest = Forest(trees)
    trace = child_sum.forward(forest, Inputs(inputs.table, rows), weights)
    direct = np.zeros_like(trace.h)
    direct[forest.roots] = 1
    return child_sum.backward(forest, weights, trace, direct).dweights["U"]


together = dU([tree, other], np.concatenate([rows, other_rows]))
apart = dU([tree], rows) + dU([other], other_rows)
print(f"largest difference: {abs(together - apart).max():.0e}")
assert np.allclose(together, apart)

# %% [markdown]
# ## What to keep
#
# The whole backward pass, in words:
#
# 1. Start `dh` as a copy of what the loss sends directly. Start `dc`, `dweights` and `dtable` at 0.
# 2. Visit the nodes in `forest.order`, reversed. At node `j`, run the node's backward step on
#    `dh[j]` and `dc[j]`.
# 3. **Add** its `dh_k` and `dc_k` to its children's rows of `dh` and `dc`.
# 4. **Add** its `dx` to row `rows[j]` of `dtable`.
# 5. **Add** its contribution to `dweights`.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 5
# ```
#
# 1. `children_first`: a topological order, for a tree too deep for recursion.
# 2. `forward`: the walk up, with your own node step.
# 3. `table_backward`: from each node's `dx` to the embedding matrix's gradient.
# 4. `backward`: backpropagation through structure, with your own node step.
#
# ## After the exercises
#
# Now set your code beside `treelstm_np/cells/child_sum.py`. The whole derivation is on one page in
# [The backward pass](../docs/backward.md).
#
# The [stepper](../docs/stepper.md) walks through this lesson's tree at your own pace, up and then
# down. It shows the package's code for each step. Its weights differ from ours, so its numbers do
# too. Outside a notebook, `treelstm step --out page.html` writes a page like it.

# %%
stepper.show(tree)
