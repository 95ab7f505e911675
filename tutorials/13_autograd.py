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
# It does what you have been doing by hand. **Automatic differentiation**, or *autograd*, uses the
# four rules of lesson 1 and the backward walk of lesson 5. But it walks over the computational
# graph, and not over the sentence's tree. We will see how it works on a small graph, and watch
# PyTorch do it for our whole model. Then you write an autograd of your own, and use it to check a
# cell that you have derived by hand.

# %% tags=["hide-input"]
from graphlib import TopologicalSorter
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from toolbox.pictures import draw_graph, set_style, show_picture
from treelstm_np import Forest, Tree
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import complex_step, relative_error
from treelstm_np.layers import activations, head
from treelstm_np.layers.losses import cross_entropy

set_style()

# %% [markdown]
# ## Record the graph
#
# Wrap each array in an object, a `Tensor`. An operation on Tensors computes its result as usual,
# and also records how. For each of its inputs, the result keeps a small function, which turns the
# result's gradient `dz` into that input's contribution. That function is lesson 2's vector-Jacobian
# product. Here are two operations; you will write the rest.


# %%
class Tensor:
    def __init__(self, value, *inputs):
        self.value, self.inputs, self.grad = value, inputs, np.zeros_like(value)

    def __add__(p, q):  # Python calls this for p + q. A sum copies its gradient.
        return Tensor(p.value + q.value, (p, lambda dz: dz), (q, lambda dz: dz))

    def sigmoid(a):  # A function scales the gradient by its slope.
        z = activations.sigmoid(a.value)
        return Tensor(z, (a, lambda dz: dz * z * (1 - z)))


def small_graph():
    a = Tensor(np.array(0.5))
    b = a.sigmoid()
    c = b.sigmoid()
    return {"a": a, "b": b, "c": c, "L": b + c}


graph = small_graph()
name_of = {tensor: name for name, tensor in graph.items()}
made_from = {name: [name_of[p] for p, _ in tensor.inputs] for name, tensor in graph.items()}
print(made_from)

# %% [markdown]
# We only ran the forward pass, and the graph is there: starting from `L`, the `inputs` lead to
# every value that it depends on.
#
# ## Walk it backward
#
# Set the gradient of `L` to 1. Then let each Tensor in turn add its contributions to its inputs.
#
# **Your turn.** `L` goes first. Should `b` or `c` go next, or does it not matter?


# %%
def walk(order):
    graph = small_graph()
    graph["L"].grad = 1.0
    for z in map(graph.get, order):
        for p, contribution in z.inputs:
            p.grad = p.grad + contribution(z.grad)  # a reused value adds up
    return graph


sigmoid = activations.sigmoid
right = complex_step(lambda a: sigmoid(a) + sigmoid(sigmoid(a)), 0.5)
print(f"complex step:  da = {right:.4f}")
for order in ("Lbca", "Lcba"):
    print(f"order {', '.join(order)}:  da = {walk(order)['a'].grad:.4f}")
assert np.isclose(walk("Lcba")["a"].grad, right) and not np.isclose(walk("Lbca")["a"].grad, right)

# %% tags=["hide-input"]
graph = walk("Lcba")
draw_graph(
    places={"a": (0, 0), "b": (1, 0), "c": (2, 1), "L": (3, 0)},
    edges="a>b b>c b>L c>L",
    values={name: tensor.value for name, tensor in graph.items()},
    gradients={name: tensor.grad for name, tensor in graph.items()},
)
show_picture(
    "The small graph: a feeds b, b feeds both c and L, and c feeds L. So b's gradient has two "
    "contributions, one from L and one from c."
)

# %% [markdown]
# It matters. `b` is used twice, by `L` and by `c`. If it goes before `c`, it passes on a gradient
# that is still incomplete. A Tensor must wait for everything that used it, just as a node waited
# for its parent in lesson 5. So take a topological order, and reverse it. Python's standard library
# can find one:

# %%
order = list(TopologicalSorter(made_from).static_order())[::-1]
print(order)
assert np.isclose(walk(order)["a"].grad, right)

# %% [markdown]
# That is all of `loss.backward()`: find the graph, sort it, and walk it. It is called
# **reverse mode**, and one pass back gives the loss's gradient for every weight. Lesson 1's complex
# step is, in effect, *forward mode*: one pass gives every value's derivative for just one weight.
#
# ## The whole model, forward only
#
# With a few more operations, that is enough for a Tree-LSTM. Here is lesson 7's model with no
# backward pass at all. Autograd need not be told about trees. The recursion simply records a
# different graph for each sentence, which is called a *dynamic* graph.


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

# %% [markdown]
# Now run `logits` on PyTorch's tensors, which record their graph as ours do. This cell needs
# `pip install torch`. Nothing else in the course does, and the exercises do not.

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
# Nobody told PyTorch that $c$ is used twice, or that $dU_f$ pairs each gate with its own child.
# Both follow from adding up the contributions.
#
# So why ever do it by hand? One reason is speed. Recording an operation takes time, and a single
# node has dozens of operations. Lesson 8's kernel does a whole level in one step, and for that it
# needs a hand-written backward pass. PyTorch's own fast operations have hand-written backward
# passes too.
#
# The other reason is understanding. Autograd does not complain when a gradient vanishes, or when a
# head cannot tell the text from the hypothesis. You found those faults by knowing what the backward
# pass does.
#
# ## What to keep
#
# - Autograd records the computational graph, and runs vector-Jacobian products over it in reverse
#   topological order.
# - Backpropagation through time and backpropagation through structure are that same algorithm, on a
#   chain and on a tree.
#
# ## Exercises
#
# You will get the gradients of a new cell twice: by hand, and from an autograd of your own. The
# cell is a **gated recurrent unit** (GRU) that weighs its children by **attention**. Its forward
# equations are in the file.
#
# ```console
# python tutorials/check.py 13
# ```
#
# 1. `node_forward`: the cell.
# 2. `node_backward`: its gradients, by hand.
# 3. `Tensor`: five more operations, each with its vector-Jacobian product.
# 4. `backpropagate`: find the graph, sort it, and walk it backward.
# 5. `tensor_forward`: the cell again, on your Tensors.
# 6. `cell_errors`: check your hand-written gradients against your autograd's.
#
# When they pass, run your file to see how closely the two agree. Then train the new cell, and see
# whether it beats the Child-Sum cell that you wrote in lesson 4. In [the lab](../docs/lab.md),
# press **Run** and then **Train**. In a terminal:
#
# ```console
# python tutorials/answers/lesson13.py
# treelstm train --cell tutorials/answers/lesson13.py
# ```
#
# From here, try a hard [practice cell](../docs/checker.md#practice-cells), from 401 to 600. Or
# invent a cell of your own and [check it](../docs/checker.md), put
# [your own head and loss](../docs/library.md) on the kernel, or go on to the
# [further reading](../docs/glossary.md#further-reading).
