# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Two losses through one tree
#
# **One Tree-LSTM must answer two questions. Does it need two backward passes?**
#
# "A dog chases a cat" contradicts "No dog chases a cat", and yet the two are closely related. The
# SICK corpus records both facts for each pair: a label, and a *relatedness* score from 1 to 5.
# Each says something about the other, so it may pay to learn them together:
# **multi-task learning**.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import draw_tree, panels, set_style, show_picture
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import complex_step, relative_error
from treelstm_np.layers import head, losses
from treelstm_np.layers.activations import softmax
from treelstm_np.trees import Forest, Tree

set_style()

# %% [markdown]
# ## A loss for a score
#
# Tai et al. treat the score as one more classification. The network gives probabilities $p$ to the
# five steps of the scale, and its answer is their mean, $\sum_r r \, p_r$, which can never leave
# the scale. A true, or *gold*, score of 3.6 lies between two steps. So the target $t$ gives 0.4 to
# step 3 and 0.6 to step 4, which makes its mean 3.6.

# %%
target = losses.sparse_target(np.array([3.6]))
print(target)
assert np.allclose(target @ losses.SCORES, 3.6)

# %% [markdown]
# The loss is the **Kullback-Leibler divergence**, $\sum_r t_r (\log t_r - \log p_r)$. The part with
# $\log t_r$ does not depend on the network, and the rest is a cross-entropy. So the gradient for
# the logits is the one that you know, $p - t$. The only change is that two of the target's entries
# are above 0, instead of one.

# %%
logits = np.array([[0.3, -1.2, 0.5, 0.1, 0.9]])
dlogits = losses.kl_divergence(logits, target)[1]
print(dlogits)
assert np.allclose(dlogits, softmax(logits) - target)

# %% [markdown]
# ## Two heads
#
# Now put two heads on the same two roots: one with 3 logits, one with 5. A weight $\lambda$ says
# how much the score matters.
#
# $$ L = L_\text{label} + \lambda \, L_\text{score} $$

# %%
text = Tree(["A", "dog", "chases", "a", "cat"], [1, 2, -1, 4, 2])
hypothesis = Tree(["No", "dog", "chases", "a", "cat"], [1, 2, -1, 4, 2])
y = np.array([2])  # contradiction
forest = Forest([text, hypothesis])

rng = np.random.default_rng(0)
D, H, features = 4, 6, ("times", "minus")
words, rows = np.unique(text.words + hypothesis.words, return_inverse=True)
inputs = Inputs(2 * rng.normal(size=(len(words), D)), rows)
cell = child_sum.init_weights(rng, D, H)
tasks = {
    "label": (head.init_weights(rng, 2 * H, [5], 3), lambda z: losses.cross_entropy(z, y)),
    "score": (head.init_weights(rng, 2 * H, [5], 5), lambda z: losses.kl_divergence(z, target)),
}


def ask(task, trace):
    """One task's loss, and the dh (N, H) that its head sends to the two roots."""
    weights, loss_of = tasks[task]
    h_txt, h_hyp = trace.h[forest.roots, None]
    logits, cache = head.forward(weights, h_txt, h_hyp, features)
    loss, dlogits = loss_of(logits)
    _, dh_txt, dh_hyp = head.backward(weights, cache, dlogits)
    dh = np.zeros_like(trace.h)
    dh[forest.roots] = np.concatenate([dh_txt, dh_hyp])
    return loss, dh


trace = child_sum.forward(forest, inputs, cell)
(L_label, dh_label), (L_score, dh_score) = ask("label", trace), ask("score", trace)
print(f"L_label = {L_label:.3f}   L_score = {L_score:.3f}")

# %% [markdown]
# The obvious method is to send each loss down the tree by itself. Here is the size of the $dh$ that
# each brings to the nodes of the hypothesis.

# %%
by_label = child_sum.backward(forest, cell, trace, dh_label)
by_score = child_sum.backward(forest, cell, trace, dh_score)

# %% tags=["hide-input"]
for axes, grads, name in zip(panels(2, 2.8), (by_label, by_score), tasks, strict=True):
    sizes = np.linalg.norm(grads.dh[len(text) :], axis=1)
    labels = [f"{word}\n{size:.4f}" for word, size in zip(hypothesis.words, sizes, strict=True)]
    draw_tree(hypothesis.parents, labels, backward=True, axes=axes).set_title(f"from the {name}")
show_picture(
    "The hypothesis's tree twice, with the size of the gradient that reaches each word: once from "
    "the label's loss, and once from the score's. Both are largest at the root."
)

# %% [markdown]
# ## One pass is enough
#
# A root's $h$ is used twice, and a reused value adds up:
#
# $$ dh = dh_\text{label} + \lambda \, dh_\text{score} $$
#
# Below the root, look at what any line of `node_backward` does: it multiplies a gradient by
# numbers from the *forward* pass, or adds gradients. It never multiplies one gradient by another.
# So however nonlinear the forward pass is, **the backward pass is linear in $dh$**. Adding at the
# root and going down once must give the same as going down twice and adding at the end.

# %%
lam = 0.7
once = child_sum.backward(forest, cell, trace, dh_label + lam * dh_score)
twice = by_label.dweights["W"] + lam * by_score.dweights["W"]


def both_losses(weights):
    trace = child_sum.forward(forest, inputs, weights)
    return np.array([ask(task, trace)[0] for task in tasks])


numerical = complex_step(lambda W: both_losses(cell | {"W": W}) @ [1, lam], cell["W"])
for name, other in [("two passes", twice), ("the complex step", numerical)]:
    error = relative_error(once.dweights["W"], other)
    print(f"one pass against {name}: {error:.0e}")
    assert error < 1e-12

# %% [markdown]
# The second task costs a few more logits, and no more work in the tree.
#
# The classic bug is to write `dh[roots] = ...` once for each head, so that the second overwrites
# the first. Both losses can still fall, as both heads still learn. But only one reaches the cell.

# %%
error = relative_error(lam * by_score.dweights["W"], numerical)
print(f"with = in place of +=: {error:.2f}")
assert error > 0.1

# %% [markdown]
# ## Do they pull the same way?
#
# Call the two gradients for the cell's weights $g_\text{label}$ and $g_\text{score}$. A small step
# of size $\eta$ down their weighted sum changes the label's loss by about
#
# $$
# -\eta \left( g_\text{label}^\top g_\text{label}
# + \lambda \, g_\text{label}^\top g_\text{score} \right)
# $$
#
# The first term always helps. The second helps if the gradients point the same way. If they do
# not, a large enough $\lambda$ makes the label *worse*, even as $L$ falls. We try a gold score at
# each end of the scale. The lines are the formula, and the dots are real steps.

# %%
eta, lams = 1e-3, np.linspace(0, 8, 9)
g_label = by_label.dweights
agreements = []
for gold in (1.0, 5.0):
    target = losses.sparse_target(np.array([gold]))
    g_score = child_sum.backward(forest, cell, trace, ask("score", trace)[1]).dweights
    own, shared = (sum(np.vdot(g_label[n], g[n]) for n in cell) for g in (g_label, g_score))
    stepped = [{n: cell[n] - eta * (g_label[n] + k * g_score[n]) for n in cell} for k in lams]
    real = [both_losses(weights)[0] - L_label for weights in stepped]
    formula = -eta * (own + lams * shared)
    [line] = plt.plot(lams, formula, label=f"gold score {gold:g}")
    plt.plot(lams, real, "o", color=line.get_color())
    assert relative_error(real, formula) < 0.01
    agreements.append(shared)
plt.axhline(0, color="black", linewidth=0.8)
plt.gca().set(xlabel="$\\lambda$", ylabel="change in the label's loss")
plt.legend()
show_picture(
    "The change in the label's loss, against lambda. It falls for one gold score and rises for "
    "the other. The dots of the real steps lie on the formula's lines."
)

assert min(agreements) < 0 < max(agreements)  # one score helps the label, and one hinders it

# %% [markdown]
# With these random weights, which score helps is chance. On a real corpus it is a fact about the
# two tasks, so $\lambda$ is chosen on validation data. In the package it is `relatedness_weight`.
#
# ## In the package
#
# The package has one head in place of two, and it gives all eight logits. In
# `networks/objective.py`, each loss fills in its own columns of the logits' gradient. The last
# layer's backward step then adds the two contributions. A pair that has no score gets a target of
# zeros, and so sends nothing back through the score's columns.
#
# Sharing a tree is not the only way for two tasks to help each other. Vo and Popescu run them in
# stages. First a cheap relatedness score decides the labels of the easy pairs. A Tree-LSTM labels
# the rest. Last, each pair's label is used to correct its score. No gradient passes between the
# stages. That is the `cascade` preset, and [the manual](../docs/relatedness.md) measures it against
# the joint training of this lesson.
#
# ## What to keep
#
# - A score is a classification with a soft target, and its gradient is still $p - t$.
# - The backward pass is linear in $dh$. Add the gradients where they meet, and go down once.
# - A second loss helps the first when their gradients point the same way.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 10
# ```
#
# 1. `soft_target`: from scores to distributions over the five steps.
# 2. `mean_score_backward`: another loss for the score, the squared error of the mean step.
# 3. `two_losses_backward`: one loss at the roots and one at every node, in a single pass.
# 4. `score_loss`: the cross-entropy for a soft target, from your own 10.1 and 7.2.
