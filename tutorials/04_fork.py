# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. A fork: two children
#
# **A node has two children, and one gradient comes back to it. Does each child get half?**
#
# In "dogs chase cats", both nouns depend on the verb. A **dependency tree** makes them its
# children, and that small fork is all that separates a Tree-LSTM from an LSTM.

# %% tags=["hide-input"]
import numpy as np

from toolbox.pictures import draw_tree, panels, set_style, show_picture
from toolbox.reading import look_inside, show_values
from treelstm_np.cells import child_sum
from treelstm_np.cells.child_sum import node_backward, node_forward
from treelstm_np.check import bugs, gradcheck
from treelstm_np.check.numerical import complex_step

set_style()

# %% [markdown]
# ## Forward
#
# A word may have any number of children, $K$, but $U_i$ can multiply only one vector. The Child-Sum
# Tree-LSTM (Tai, Socher and Manning, 2015) takes the simplest way: it sums the children's hidden
# states. The forget gate is the exception. There is one for each child, and it looks at that child
# alone.
#
# $$
# \begin{aligned}
# h_\text{sum} &= \textstyle\sum_k h_k && (2) \\
# i &= \sigma(W_i x + U_i h_\text{sum} + b_i) && (3) \\
# f_k &= \sigma(W_f x + U_f h_k + b_f) && (4) \\
# o &= \sigma(W_o x + U_o h_\text{sum} + b_o) && (5) \\
# u &= \tanh(W_u x + U_u h_\text{sum} + b_u) && (6) \\
# c &= i \odot u + \textstyle\sum_k f_k \odot c_k && (7) \\
# h &= o \odot \tanh(c) && (8)
# \end{aligned}
# $$
#
# With one child this is lesson 2. Take that lesson's node, and give it a second child. In the
# code, `h_k`, `c_k` and `f` have one row for each.

# %%
weights = {
    "W": np.array([[0.5], [0.25], [-0.5], [0.75]]),
    "U": np.array([[-2.0], [2.0], [0.5], [-1.5]]),
    "b": np.array([1.0, 0.5, 0.25, 0.75]),
}
x = np.array([2.0])  # chase
h_k = np.array([[0.5], [-0.3]])  # dogs, cats
c_k = np.array([[0.8], [-0.4]])

there = look_inside(node_forward, weights, x, h_k, c_k)
show_values(there, "h_sum i f o u c h")

# %% [markdown]
# Why should the forget gate be special? A gate that saw only $h_\text{sum}$ would have to treat
# both memories alike. With a gate each, the node can keep one child and drop the other, though the
# gates share their weights:

# %%
selective = weights | {"U": np.array([[-2.0], [2.0], [0.5], [30.0]])}
f = node_forward(selective, x, h_k, c_k)[2].f
print(f"with U_f = 30, the node keeps {f[0, 0]:.0%} of 'dogs' and {f[1, 0]:.0%} of 'cats'")
assert f[0, 0] > 0.99 and f[1, 0] < 0.01

# %% [markdown]
# ## Backward
#
# Much of lesson 2 still holds. The formulas for $do$, $dc_\text{total}$, $di$ and $du$ are the
# same, and so are those for $da_i$, $da_o$ and $da_u$. Three things are new: the children's cell
# states, their hidden states, and the forget gates' weights.

# %%
dh, dc = np.array([2.0]), np.array([0.5])
back = look_inside(node_backward, weights, node_forward(weights, x, h_k, c_k)[2], dh, dc)
show_values(back, "dc_total da_i da_o da_u")

# %% [markdown]
# ### The children's cell states
#
# **Your turn.** With two children, equation 7 is a sum of three products. Find $dc_k$, $df_k$ and
# $da_{f,k}$ for each child. Does each get half of $dc_\text{total}$?
#
# <details>
# <summary>Check your derivation</summary>
#
# A sum *copies* its gradient. It does not divide it: raise any one term by 0.01, and $c$ rises by
# the full 0.01, however many other terms there are. So each product gets all of $dc_\text{total}$.
#
# $$
# \begin{aligned}
# dc_k &= dc_\text{total} \odot f_k \\
# df_k &= dc_\text{total} \odot c_k \\
# da_{f,k} &= df_k \odot f_k \odot (1 - f_k)
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "dc_k df da_f")

# %% [markdown]
# ### The children's hidden states
#
# **Your turn.** Find $dh_\text{sum}$: which gates read it? Then list every use of one child's
# $h_k$, and find $dh_k$.
#
# <details>
# <summary>Check your derivation</summary>
#
# Three gates read $h_\text{sum}$, so it adds up three contributions. Equation 2 is a sum, and
# copies that to every child. Each $h_k$ also feeds its own $f_k$, and no other forget gate.
#
# $$
# \begin{aligned}
# dh_\text{sum} &= U_i^\top da_i + U_o^\top da_o + U_u^\top da_u \\
# dh_k &= dh_\text{sum} + U_f^\top da_{f,k}
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "dh_sum dh_k")

# %% tags=["hide-input"]
up, down = panels(2, 2.1)
parents, words = [1, -1, 1], ["dogs", "chase", "cats"]
values = [f"h = {h_k[k, 0]}\nc = {c_k[k, 0]}\nf = {there.f[k, 0]:.3f}" for k in (0, 1)]
gradients = [f"dh = {back.dh_k[k, 0]:.3f}\ndc = {back.dc_k[k, 0]:.3f}" for k in (0, 1)]
draw_tree(parents, words, [values[0], "", values[1]], axes=up)
draw_tree(parents, words, [gradients[0], "", gradients[1]], backward=True, axes=down)
show_picture(
    "The fork twice. Above, 'dogs' and 'cats' each send h and c up to 'chase', through a forget "
    "gate of their own. Below, 'chase' sends each of them a different dh and dc."
)

assert back.dc_k.sum() > back.dc_total.item()

# %% [markdown]
# So the answer is no, they do not get half each. Here the two together get *more* $dc$ than the
# parent had. A gradient measures how strongly a value affects the loss. It is not a fixed amount to
# be shared out.
#
# ### The forget gates' weights
#
# **Your turn.** All $K$ forget gates use the same $W_f$, $U_f$ and $b_f$. Find their gradients. One
# of the three cannot be written with $\sum_k da_{f,k}$. Which, and why?
#
# <details>
# <summary>Check your derivation</summary>
#
# $$
# \begin{aligned}
# db_f &= \textstyle\sum_k da_{f,k} \\
# dW_f &= \big(\textstyle\sum_k da_{f,k}\big) \, x^\top \\
# dU_f &= \textstyle\sum_k da_{f,k} \, h_k^\top
# \end{aligned}
# $$
#
# In $dW_f$ we could take $x$ out of the sum, because every gate saw the same $x$. In $dU_f$ we
# cannot, because each saw its own $h_k$. If the matrices $A$ and $B$ have a row for each child, a
# sum of outer products of their rows is one matrix product, $A^\top B$.
#
# </details>

# %% tags=["remove-input"]
show_values(back, "db dW dU")

# %% [markdown]
# In each row, the last entry belongs to the forget gate. It is tempting to treat $U_f$ like the
# other three, and multiply by $h_\text{sum}$. Check that numerically.


# %%
def loss(U):
    h, c, _ = node_forward(weights | {"U": U}, x, h_k, c_k)
    return dh @ h + dc @ c


numerical = complex_step(loss, weights["U"])[3].item()
ours, tempting = back.dU[3].item(), back.da_f.sum() * back.h_sum.item()
print(f"complex step {numerical:.4f}   ours {ours:.4f}   tempting {tempting:.4f}")
assert np.isclose(ours, numerical) and not np.isclose(tempting, numerical)

# %% [markdown]
# ## A gradient check that names the line
#
# So far we have set up each check by hand. The package's `gradcheck` does that for any pair of
# node functions, on trees of many shapes. When it finds a fault, it cuts the tree down to the
# smallest that still shows it, and names the node, the quantity and the line.
#
# The package keeps a gallery of bugs to try it on. This one gives each child half. The full report
# quotes the cell's code, so we print only its verdict. You will see reports on your own code in
# exercise 4.3.

# %%
halves = bugs.plant("shared-among-children")
report = gradcheck(halves)
print(str(report).splitlines()[0])
print("the smallest tree that fails has parents", report.parents)
assert len(report.parents) == 3 and report.quantity == "dh"

# %% [markdown]
# It took three nodes to show this bug, and no chain of any length would have. With one child,
# dividing by $K$ is dividing by 1:


# %%
on_chains = gradcheck(halves, CHILDREN=(0, 1)).passed  # nodes with 0 or 1 children only
the_real_cell = gradcheck(child_sum).passed
print("the buggy cell passes on chains:", on_chains)
print("the real cell passes on trees:  ", the_real_cell)
assert on_chains and the_real_cell

# %% [markdown]
# ## What the sum costs
#
# A sum does not care about order. Swap the two children:

# %%
dogs_chase_cats = node_forward(weights, x, h_k, c_k)[0]
cats_chase_dogs = node_forward(weights, x, h_k[::-1], c_k[::-1])[0]
print(dogs_chase_cats, cats_chase_dogs)
assert np.allclose(dogs_chase_cats, cats_chase_dogs)

# %% [markdown]
# To this cell, "dogs chase cats" and "cats chase dogs" are the same sentence, and no training can
# separate them. If who did what to whom matters, it has to come in through $x$, for instance as
# each word's role in the sentence. [Lesson 12](12_what_a_tree_gives.py) does that.
#
# ## What to keep
#
# - A sum copies its gradient to every child. Nothing is divided by $K$.
# - A child's `dh` has two parts: all of `dh_sum`, and a contribution from its own forget gate.
# - `dU_f` pairs each forget gate with its own child's $h$.
# - Some bugs show only at a fork, so test on forks.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 4
# ```
#
# 1. `node_forward`: your 2.1, for any $K$.
# 2. `forget_backward`: all $K$ forget gates at once.
# 3. `node_backward`: the whole node, for any $K$. The checker will tell you where you slip.
# 4. `child_max_backward`: what if a node took the *largest* of its children's outputs?
#
# Your file is now a whole cell, and the package can train it on logic formulas. Press **Train** in
# [the lab](../docs/lab.md), or run:
#
# ```console
# treelstm train --cell tutorials/answers/lesson04.py
# ```
#
# The package supplies the walk over the tree, the head, the loss and the optimiser. In the next
# lessons you write those too.
#
# ## More practice
#
# The checker can generate a new cell for you. It writes the forward pass, and leaves the backward
# pass for you to derive. Any number from 1 to 200 gives an easy one, and they get harder up to 600.
#
# ```console
# treelstm gradcheck --new practice.py --practice 17
# treelstm gradcheck practice.py
# ```
