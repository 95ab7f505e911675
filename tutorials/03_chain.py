# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. A chain: backpropagation through time
#
# **The loss is measured after the last word. Can it teach the network anything about the first
# word, fifty words earlier?**
#
# Only if some gradient survives the journey. We will join nodes into a chain, send a gradient down
# it, and measure what arrives.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import draw_tree, panels, set_style, show_picture
from treelstm_np.cells.child_sum import init_weights, node_backward, node_forward
from treelstm_np.check.numerical import complex_step
from treelstm_np.layers.activations import sigmoid

set_style()

# %% [markdown]
# ## Three words
#
# An ordinary LSTM is a **recurrent neural network** (RNN): it reads from left to right, so each
# word is the only child of the next. The first word has no child: its `h_k` and `c_k` have no rows.
# Every node uses the *same* weights, which is called **weight tying**. We take the weights of
# lesson 2, and let the loss be the last node's $h$.

# %%
weights = {
    "W": np.array([[0.5], [0.25], [-0.5], [0.75]]),
    "U": np.array([[-2.0], [2.0], [0.5], [-1.5]]),
    "b": np.array([1.0, 0.5, 0.25, 0.75]),
}
words = ["dogs", "chase", "cats"]
xs = np.array([[-1.5], [2.0], [0.5]])


def read(weights, xs):
    """The last h, and every node's cache."""
    h_k = c_k = np.zeros((0, weights["U"].shape[1]))
    caches = []
    for x in xs:
        h, c, cache = node_forward(weights, x, h_k, c_k)
        h_k, c_k = h[None], c[None]  # this node is the next one's only child
        caches.append(cache)
    return h, caches


h, caches = read(weights, xs)
print(f"L = {h.item():.3f}")

# %% [markdown]
# What should we pass to the middle node as its $dh$ and $dc$? Its $h$ and $c$ *are* the last
# node's $h_k$ and $c_k$: the same numbers under other names. So their gradients are the same
# numbers too. **The `dh_k` and `dc_k` that come out of one node are the `dh` and `dc` that go into
# the node before.** That is the whole of **backpropagation through time**.
#
# The backward pass starts at the last node. It gets $dh = 1$, because $L = h$. It gets $dc = 0$,
# because it has no parent to read its $c$.


# %%
def read_back(weights, caches, dh):
    """For each word, first to last: the dh and dc that reach it, and its contribution dweights."""
    dc, steps = np.zeros_like(dh), []
    for cache in reversed(caches):
        dweights, _, dh_k, dc_k = node_backward(weights, cache, dh, dc)
        steps.append((dh, dc, dweights))
        dh, dc = dh_k.sum(axis=0), dc_k.sum(axis=0)  # the one child's row; the first word has none
    return zip(*reversed(steps), strict=True)


dhs, dcs, contributions = read_back(weights, caches, np.ones(1))
for word, dweights in zip(words, contributions, strict=True):
    print(f"{word:6} db = {dweights['b']}")

# %% tags=["hide-input"]
sent = [f"dh = {dh.item():.3f}\ndc = {dc.item():.3f}" for dh, dc in zip(dhs, dcs, strict=True)]
draw_tree([1, 2, -1], words, sent, backward=True)
show_picture(
    "A chain of three words. The gradients dh and dc go from 'cats' down to 'chase', and from "
    "there to 'dogs'."
)

# %% [markdown]
# Three nodes give three gradients for the one bias vector. It was used three times, and a reused
# value adds up.

# %%
db = sum(dweights["b"] for dweights in contributions)
numerical = complex_step(lambda b: read(weights | {"b": b}, xs)[0].item(), weights["b"])
print("their sum   ", db)
print("complex step", numerical)
assert np.allclose(db, numerical)

# %% [markdown]
# ## Vanishing and exploding gradients
#
# Before the LSTM, a recurrent network was one line, with no memory but $h$:
#
# $$ h = \tanh(W x + U h_k + b) $$
#
# **Your turn.** Find $dh_k$ from $dh$. What happens when that step is repeated fifty times?
#
# <details>
# <summary>Check your derivation</summary>
#
# $$ dh_k = U^\top \left(dh \odot (1 - h^2)\right) $$
#
# </details>
#
# Every step multiplies the gradient by a Jacobian, with the same $U$ in it. If a step shrinks the
# gradient to 0.5 of its length, fifty steps leave $0.5^{50} \approx 10^{-15}$: a **vanishing
# gradient**. If a step stretches the gradient by 1.5, fifty steps give $6 \times 10^{8}$: an
# **exploding gradient**. We cannot hold the factor at exactly 1, because training must be free to
# change $U$.
#
# An exploding gradient has a simple cure. **Gradient clipping** scales down any gradient that is
# longer than some limit. There is no such cure for a vanishing gradient.

# %%
rng = np.random.default_rng(0)
T, D, H = 51, 8, 32
xs, dh_last = rng.normal(size=(T, D)), rng.normal(size=H) / np.sqrt(H)
W, U = rng.normal(size=(H, D)) / D, rng.normal(size=(H, H)) / np.sqrt(H)


def plain_rnn(U):
    """The length of dh at each distance from the loss."""
    hs = [np.zeros(H)]
    for x in xs:
        hs.append(np.tanh(W @ x + U @ hs[-1]))
    dh, lengths = dh_last, []
    for h in hs[:0:-1]:
        lengths.append(np.linalg.norm(dh))
        dh = (dh * (1 - h**2)) @ U
    return np.array(lengths)


rnn = {scale: plain_rnn(scale * U) for scale in (0.5, 1, 4)}
for scale, lengths in rnn.items():
    print(f"U times {scale:3}: after 50 steps, dh has length {lengths[50]:.0e}")
assert rnn[0.5][50] < 1e-10 and rnn[4][50] > 100

# %% [markdown]
# ## The path through the cell state
#
# An LSTM's $h$ has much the same trouble. But its $c$ gives the gradient a second path. From the
# last lesson,
#
# $$ dc_k = (dc + \text{a term from } dh) \odot f $$
#
# Follow just the $dc$ in that, down the chain. There is no matrix on this path, and no slope of a
# tanh. After $n$ steps it has been multiplied by
#
# $$ f_1 \odot f_2 \odot \dots \odot f_n $$
#
# and by nothing else. We can see this exactly if we close the other path, by setting $U$ to zero.

# %%
lstm = init_weights(rng, D, H)
no_U = lstm | {"U": 0 * lstm["U"]}
_, caches = read(no_U, xs)
_, dcs, _ = read_back(no_U, caches, dh_last)

last = caches[-1]
dc_total = dh_last * last.o * (1 - np.tanh(last.c) ** 2)
gates = np.prod([cache.f[0] for cache in caches[1:]], axis=0)  # the 50 forget gates on the way
with np.printoptions(suppress=False):
    print("dc at the first node    ", dcs[0][:3])
    print("dc_total times the gates", (dc_total * gates)[:3])
assert np.allclose(dcs[0], dc_total * gates, rtol=1e-9, atol=0)

# %% [markdown]
# The formula holds, but look at the size: next to nothing arrived. With small random weights each
# gate is about $\sigma(0) = 0.5$, and we are back at $0.5^{50}$. **An LSTM does not keep gradients
# alive by itself. It does so while its forget gates are open.**
#
# The LSTM's advantage is that this path is easy to control. A gate is never above 1, so the path
# cannot explode. And a large forget bias keeps it open: $\sigma(4) = 0.982$, and
# $0.982^{50} = 0.4$. Put $U$ back, and try it.


# %%
def with_forget_bias(weights, b_f):
    b = weights["b"].copy()
    np.split(b, 4)[3][:] = b_f
    return weights | {"b": b}


lstms = {}
for b_f in (0, 2, 4):
    opened = with_forget_bias(lstm, b_f)
    _, lstms[b_f], _ = read_back(opened, read(opened, xs)[1], dh_last)

# %% tags=["hide-input"]
top, bottom = panels(2, 2.8, sharex=True, sharey=True)
for scale, lengths in rnn.items():
    top.semilogy(lengths, label=f"U times {scale}")
arrived = {}
for b_f, dcs in lstms.items():
    lengths = np.linalg.norm(dcs[-2::-1], axis=1)
    bottom.semilogy(range(1, T), lengths, label=f"forget bias {b_f}")
    arrived[b_f] = lengths[-1]
top.set(title="Plain RNN: dh", ylabel="length")
bottom.set(title="LSTM: dc", xlabel="steps from the loss", ylabel="length")
top.legend()
bottom.legend()
show_picture(
    "The gradient's length over 50 steps. In the plain RNN it vanishes or explodes, according to "
    "the size of U. In the LSTM it vanishes with a forget bias of 0, fades slowly with 2, and "
    "survives with 4."
)

assert arrived[0] < 1e-7 and 0.01 < arrived[4] < 10

# %% [markdown]
# With a forget bias of 4, the gradient even grows a little. The growth comes from the path through
# $h$, which adds to $dc$ at each step.
#
# ## Does it matter?
#
# Here is a task that is nothing but memory. The first word is one of two, and 29 words of noise
# follow. At the end, the first entry of $h$ must say which it was, as $+0.5$ or $-0.5$. We train
# by gradient descent at a learning rate of 0.005, from starts that differ only in the forget bias.


# %%
def learn_to_remember(b_f, seed, T=30, steps=80):
    rng = np.random.default_rng(seed)
    weights = with_forget_bias(init_weights(rng, D=2, H=16) | {"b": np.zeros(4 * 16)}, b_f)
    losses = np.zeros(steps)
    for step in range(steps):
        xs, contributions = np.zeros((T, 2)), []
        xs[1:, 1] = rng.normal(scale=0.5, size=T - 1)  # the same noise after either first word
        for first_word in (1, -1):
            xs[0, 0] = first_word
            h, caches = read(weights, xs)
            dh = np.zeros(16)
            dh[0] = h[0] - 0.5 * first_word
            losses[step] += 0.5 * dh[0] ** 2
            contributions += [*read_back(weights, caches, dh)][2]
        for name in weights:
            weights[name] = weights[name] - 0.005 * sum(dw[name] for dw in contributions)
    return losses


# %% tags=["hide-input"]
for b_f, colour in [(0, "C0"), (3, "C2")]:
    runs = np.array([learn_to_remember(b_f, seed) for seed in range(3)])
    plt.plot(runs.T, color=colour, linewidth=1)[0].set_label(f"forget bias {b_f}, three seeds")
    final = runs[:, -10:].mean(axis=1)
    print(f"forget bias {b_f} (f starts near {sigmoid(b_f):.2f}): final losses {final}")
    assert (final > 0.24).all() if b_f == 0 else (final < 0.05).all()
plt.gca().set(xlabel="step", ylabel="loss", ylim=(0, 0.5))
plt.legend()
show_picture(
    "Training loss over 80 steps. With a forget bias of 0 it stays at 0.25 for all three seeds. "
    "With a bias of 3 it falls to nearly 0."
)

# %% [markdown]
# A loss of 0.25 is what you get by answering 0 to both. With its gates half shut, the network stays
# at that loss. It needs a gradient from the first word to learn to open them, and they block that
# gradient. With its gates open from the start, it learns. (Try a bias of 6 as well, and print the
# last `c`. What does $\tanh(c)$ do when nothing is ever forgotten?)
#
# There is another way to help a gradient, which is to shorten its journey. In a chain of 30 words,
# the first is 29 steps from the loss. In a tree, it may be three or four.
#
# ## What to keep
#
# - A node's `dh_k` and `dc_k` are its child's `dh` and `dc`.
# - The weights are tied, so their gradient is the sum of the nodes' contributions.
# - Along $c$, a gradient is multiplied by the forget gates alone. It vanishes unless they are open.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 3
# ```
#
# 1. `forget_bias_for`: the bias at which half of a gradient survives a given number of steps.
# 2. `rnn_backward`: backpropagation through time for the plain RNN, all the way to the first word.
# 3. `chain_backward`: the same for the LSTM, with a loss at *every* word.
# 4. `gradient_norms`: join your own 2.1 and 2.6 into a chain, and measure what reaches each word.
