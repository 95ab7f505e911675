# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 13. The bridge to autograd
#
# **In PyTorch you write the forward pass, and call `loss.backward()`. What does that call do?**
#
# What you have been doing by hand. **Automatic differentiation**, or *autograd*, is lesson 1's four
# rules and lesson 5's walk, applied to the computational graph in place of the sentence's tree. We
# will build it in thirty lines, and then give the same model to PyTorch.

# %% tags=["hide-input"]
from graphlib import TopologicalSorter
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from treelstm_np import Forest, Tree
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import relative_error
from treelstm_np.layers import activations, head
from treelstm_np.layers.losses import cross_entropy

# %% [markdown]
# ## Record the graph
#
# Wrap each array in an object. Whenever an operation makes a new one, it notes its inputs, and for
# each input the function that turns the upstream gradient `dz` into that input's contribution: the
# vector-Jacobian product of lesson 2. You have derived every one of these.


# %%
class Tensor:
    def __init__(self, value, *inputs):
        self.value, self.inputs, self.grad = value, inputs, 0

    def __add__(p, q):  # a sum copies
        return Tensor(p.value + q.value, (p, lambda dz: dz), (q, lambda dz: dz))

    def __sub__(p, q):
        return Tensor(p.value - q.value, (p, lambda dz: dz), (q, lambda dz: -dz))

    def __mul__(p, q):  # a product swaps its factors
        return Tensor(p.value * q.value, (p, lambda dz: dz * q.value), (q, lambda dz: dz * p.value))

    def __matmul__(W, x):
        dW, dx = (lambda dz: np.outer(dz, x.value)), (lambda dz: dz @ W.value)
        return Tensor(W.value @ x.value, (W, dW), (x, dx))

    def apply(a, z, slope):  # a function scales by its slope
        return Tensor(z, (a, lambda dz: dz * slope))

    def sigmoid(a):
        return a.apply(z := activations.sigmoid(a.value), z * (1 - z))

    def tanh(a):
        return a.apply(z := np.tanh(a.value), 1 - z**2)

    def abs(a):
        return a.apply(np.abs(a.value), np.sign(a.value))


# %% [markdown]
# ## Walk it backward
#
# A value's gradient is complete once everything that used it is done. So take a topological order
# of the graph, reverse it, and add each contribution with `+=`. Set this beside your 5.3.


# %%
def backward(result, dresult):
    """Fill in `grad` for every Tensor that `result` was computed from. Return how many."""
    graph, waiting = {}, [result]
    while waiting:
        if (z := waiting.pop()) not in graph:
            graph[z] = [p for p, _ in z.inputs]
            waiting += graph[z]
    result.grad = dresult
    for z in reversed(list(TopologicalSorter(graph).static_order())):
        for p, vector_jacobian_product in z.inputs:
            p.grad += vector_jacobian_product(z.grad)  # a reused value adds up
    return len(graph)


# %% [markdown]
# This is **reverse mode**: one pass back gives one loss's gradient for every weight. Lesson 1's
# complex step is, in effect, *forward mode*: one pass gives every value's derivative for one
# weight.
#
# ## The model, forward only
#
# Here is Model 1 with no backward pass at all. Nothing tells the engine about trees. The recursion
# builds another graph for each sentence, which is called a *dynamic* graph.


# %%
def encode(w, tree, xs, j, zero):
    """Node j's h and c."""
    children = [encode(w, tree, xs, k, zero) for k in tree.children()[j]]
    x, h_sum = xs[j], sum((h_k for h_k, _ in children), zero)  # (2)
    i = (w.W_i @ x + w.U_i @ h_sum + w.b_i).sigmoid()  # (3)
    o = (w.W_o @ x + w.U_o @ h_sum + w.b_o).sigmoid()  # (5)
    c = i * (w.W_u @ x + w.U_u @ h_sum + w.b_u).tanh()  # (6, 7)
    for h_k, c_k in children:
        c = c + (w.W_f @ x + w.U_f @ h_k + w.b_f).sigmoid() * c_k  # (4, 7)
    return o * c.tanh(), c  # (8)


def logits(w, trees, embeddings, zero):
    h_txt, h_hyp = (
        encode(w, tree, [embeddings[word] for word in tree.words], tree.root, zero)[0]
        for tree in trees
    )
    a_s = w.W_times @ (h_txt * h_hyp) + w.W_plus @ (h_txt + h_hyp)  # (9, 10)
    h_s = (a_s + w.W_angle @ (h_txt - h_hyp).abs() + w.b_s).sigmoid()  # (11, 12)
    return w.W_p @ h_s + w.b_p  # (13)


# %% [markdown]
# For comparison, take one pair through the package's hand-written backward pass, and give each
# block of its weights a name of its own.

# %% tags=["hide-input"]
rng = np.random.default_rng(0)
D, H, y = 5, 4, 1
trees = [
    Tree(["the", "old", "dog", "chased", "the", "cat"], [2, 2, 3, -1, 5, 3]),
    Tree(["the", "cat", "ran"], [1, 2, -1]),
]
words, rows = np.unique(trees[0].words + trees[1].words, return_inverse=True)
table, forest = rng.normal(size=(len(words), D)), Forest(trees)
cell, top = child_sum.init_weights(rng, D, H), head.init_weights(rng, 3 * H, [6], 3)

trace = child_sum.forward(forest, Inputs(table, rows), cell)
z, cache = head.forward(top, *trace.h[forest.roots, None], ("times", "plus", "angle"))
dtop, *droots = head.backward(top, cache, cross_entropy(z, np.array([y]))[1])
direct = np.zeros_like(trace.h)
direct[forest.roots] = np.concatenate(droots)
dcell = child_sum.backward(forest, cell, trace, direct).dweights


def by_name(cell, top):
    named = {"b_s": top["b0"], "W_p": top["Wp"], "b_p": top["bp"]}
    named |= zip(("W_times", "W_plus", "W_angle"), np.split(top["W0"], 3, axis=1), strict=True)
    for kind in "WUb":
        named |= zip((f"{kind}_{gate}" for gate in "iouf"), np.split(cell[kind], 4), strict=True)
    return named


weights, by_hand = by_name(cell, top), by_name(dcell, dtop)

# %%
w = {name: Tensor(weight) for name, weight in weights.items()}
embeddings = dict(zip(words, map(Tensor, table), strict=True))
z = logits(SimpleNamespace(**w), trees, embeddings, Tensor(np.zeros(H)))
size = backward(z, activations.softmax(z.value) - np.eye(3)[y])  # lesson 7's dz

error = max(relative_error(w[name].grad, by_hand[name]) for name in w)
print(f"{len(forest)} words made a graph of {size} values")
print(f"our autograd against the hand-written pass: {error:.0e}")
assert error < 1e-12

# %% [markdown]
# Nobody told it that $c$ is used twice, or that $dU_f$ pairs each gate with its own child. Both
# follow from the `+=`.
#
# ## The same in PyTorch
#
# PyTorch's tensors have the same methods as ours, so the very same `logits` runs on them. This cell
# needs `pip install torch`, and nothing else in the course does.

# %%
if find_spec("torch") is None:
    print("PyTorch is not installed, so this comparison was NOT run.")
else:
    import torch

    w = {name: torch.tensor(weight, requires_grad=True) for name, weight in weights.items()}
    embeddings = dict(zip(words, torch.tensor(table), strict=True))
    z = logits(SimpleNamespace(**w), trees, embeddings, torch.zeros(H, dtype=torch.float64))
    loss = torch.nn.functional.cross_entropy(z, torch.tensor(y))
    loss.backward()

    error = max(relative_error(w[name].grad.numpy(), by_hand[name]) for name in w)
    print(f"PyTorch against the hand-written pass: {error:.0e}")
    assert error < 1e-12

# %% [markdown]
# | you wrote | PyTorch has |
# |---|---|
# | a cache for the backward step | tensors saved on the graph |
# | `node_backward` | a `grad_fn` for each operation; your own is a `torch.autograd.Function` |
# | the reversed walk, with `+=` | `loss.backward()`, which adds into each `.grad` |
# | starting `dweights` at zero | `optimizer.zero_grad()` |
# | `table[rows]` and `table_backward` | `torch.nn.Embedding` |
# | `softmax_loss` | `torch.nn.functional.cross_entropy` |
# | `adam` | `torch.optim.Adam` |
# | `gradient_errors` | `torch.autograd.gradcheck` |
#
# So why ever do it by hand? Autograd pays for each operation that it records, and nine words made a
# graph of hundreds. Lesson 8's kernel does a whole level in one step, and needs a hand-written
# backward pass for that, as any fused operation in a framework does. And autograd will
# differentiate a model whose gradient vanishes, or whose head cannot tell text from hypothesis,
# without complaint. You found those faults by knowing what the backward pass does.
#
# ## What to keep
#
# - Autograd records the computational graph, and runs vector-Jacobian products over it in reverse
#   topological order.
# - Backpropagation through time, and through structure, are that one algorithm on two graphs.
#
# ## Exercises
#
# The last exercise is a cell that the course never shows: a **gated recurrent unit** (GRU) that
# weighs its children by **attention**. Its forward equations are in the file. The rest is yours.
#
# ```console
# python tutorials/check.py 13
# ```
#
# 1. `node_forward`: the cell.
# 2. `node_backward`: its gradients, by hand.
#
# Then train it, and see whether it beats the Child-Sum cell that you wrote in lesson 4:
#
# ```console
# treelstm train --cell tutorials/answers/lesson13.py --preset paper-1
# ```
#
# From here, invent a cell of your own and [check it](../docs/checker.md), put
# [your own head and loss](../docs/library.md) on the kernel, or go on to the
# [further reading](../docs/glossary.md#further-reading).
