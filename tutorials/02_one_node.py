# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. One LSTM node, gate by gate
#
# **A node holds a memory, reads a word, and decides what to keep. If the outcome is bad, which
# decision was to blame?**
#
# A node of a **long short-term memory** network, or LSTM, is made of four neurons like the one in
# lesson 1, and two short equations that combine them. We will shrink it until every vector is a
# single number. You derive each gradient on paper, check it against the numbers here, and then
# write the code.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import draw_graph, set_style, show_picture
from toolbox.reading import look_inside, show_values
from treelstm_np.cells.child_sum import init_weights, node_backward, node_forward
from treelstm_np.check.numerical import complex_step, relative_error

set_style()

# %% [markdown]
# ## Forward
#
# A node reads $x$, the vector that stands for a word: its **embedding**. From the node before it,
# its *child* $k$, it gets two things: a memory $c_k$, the **cell state**, and an output $h_k$, the
# **hidden state**. It makes a $c$ and an $h$ of its own, and hands both on to its *parent*.
#
# $$
# \begin{aligned}
# i &= \sigma(W_i x + U_i h_k + b_i) && (3) \\
# f &= \sigma(W_f x + U_f h_k + b_f) && (4) \\
# o &= \sigma(W_o x + U_o h_k + b_o) && (5) \\
# u &= \tanh(W_u x + U_u h_k + b_u) && (6) \\
# c &= i \odot u + f \odot c_k && (7) \\
# h &= o \odot \tanh(c) && (8)
# \end{aligned}
# $$
#
# Three of the four neurons are **gates**: sigmoids, whose value from 0 to 1 says how much of
# something to let through.
#
# | | name | what it decides |
# |---|---|---|
# | $u$ | candidate update | something new to remember |
# | $i$ | input gate | how much of $u$ to write |
# | $f$ | forget gate | how much of the child's $c_k$ to keep |
# | $o$ | output gate | how much of $c$ to show as $h$ |
#
# An equation has the same number throughout the course and the code. We use four kinds of product,
# and always write them as in this table. Vectors are columns. On single numbers, all four products
# are plain multiplication.
#
# | product | maths | NumPy |
# |---|---|---|
# | elementwise | $p \odot q$ | `p * q` |
# | matrix times vector | $W x$, $W^\top p$ | `W @ x`, `p @ W` |
# | outer | $p \, q^\top$ | `np.outer(p, q)` |
# | dot | $p^\top q$ | `p @ q` |
#
# The four neurons' weights are stacked in the order `i`, `o`, `u`, `f`. We pick some round ones,
# and run the package's `node_forward`, which takes a row of `h_k` and `c_k` for each child.

# %%
weights = {
    "W": np.array([[0.5], [0.25], [-0.5], [0.75]]),
    "U": np.array([[-2.0], [2.0], [0.5], [-1.5]]),
    "b": np.array([1.0, 0.5, 0.25, 0.75]),
}
x, h_k, c_k = np.array([2.0]), np.array([[0.5]]), np.array([[0.8]])

there = look_inside(node_forward, weights, x, h_k, c_k)
show_values(there, "i f o u c h")

# %% [markdown]
# Check one by hand: $a_i = 0.5 \times 2 - 2 \times 0.5 + 1 = 1$, and $i = \sigma(1) = 0.731$. The
# node writes 73% of its candidate, $-0.462$, and keeps 82% of the old memory, $0.8$. That makes
# $c = 0.316$.
#
# (`look_inside` calls a function and keeps its local variables.)
#
# ## Backward
#
# The node hands on two values, so it has two upstream gradients: $dh$ and $dc$. The next lesson
# says where they come from. For now, say that the loss is $L = 2h + 0.5c$, so that $dh = 2$ and
# $dc = 0.5$. We undo the equations from the last to the first.

# %%
dh, dc = np.array([2.0]), np.array([0.5])

h, c, cache = node_forward(weights, x, h_k, c_k)
back = look_inside(node_backward, weights, cache, dh, dc)

# %% [markdown]
# ### Equation 8
#
# To get from $h$ to $c$ we need the slope of tanh. By the quotient rule,
#
# $$
# \begin{aligned}
# \tanh'(c) &= \frac{\cosh^2 c - \sinh^2 c}{\cosh^2 c} \\
# &= 1 - \tanh^2 c
# \end{aligned}
# $$
#
# **Your turn.** Find $do$, and then $dc_\text{total}$, the whole gradient for $c$. Take care: $c$
# is used twice. It makes this node's $h$, and it also goes to the parent, which has sent back $dc$.
# You should get the numbers below.
#
# <details>
# <summary>Check your derivation</summary>
#
# A product swaps its factors, so $\tanh(c)$ gets $dh \odot o$. A reused value adds up.
#
# $$
# \begin{aligned}
# do &= dh \odot \tanh(c) \\
# dc_\text{total} &= dc + dh \odot o \odot (1 - \tanh^2 c)
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "do dc_total")

# %% [markdown]
# ### Equation 7
#
# **Your turn.** $c$ is a sum of two products. Find the gradients of all four factors.
#
# <details>
# <summary>Check your derivation</summary>
#
# The sum copies $dc_\text{total}$ to both products, and each product swaps its factors.
#
# $$
# \begin{aligned}
# di &= dc_\text{total} \odot u \\
# du &= dc_\text{total} \odot i \\
# df &= dc_\text{total} \odot c_k \\
# dc_k &= dc_\text{total} \odot f
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "di du df dc_k")

# %% [markdown]
# These numbers say which decision was to blame. Gradient descent moves each value *against* its
# gradient. `df` is positive: the old memory raised the loss, so keep less of it. `di` is negative:
# the candidate lowered the loss, so write more of it.
#
# ### Equations 3 to 6: through the activations
#
# Call a gate's weighted sum $a$, its **pre-activation**, so that $i = \sigma(a_i)$ and so on.
#
# **Your turn.** Find the four $da$, using only values that the forward pass has computed.
#
# <details>
# <summary>Check your derivation</summary>
#
# $o$ and $f$ are sigmoids, so they follow the formula for $i$. $u$ is *already* a tanh, so its
# slope is $1 - u^2$.
#
# $$
# \begin{aligned}
# da_i &= di \odot i \odot (1 - i) \\
# da_u &= du \odot (1 - u^2)
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "da_i da_o da_u da_f")

# %% [markdown]
# ### Into the weighted sums
#
# **Your turn.** Each $a = Wx + Uh_k + b$ is lesson 1 again. Find each gate's $dW$, $dU$ and $db$.
# Then find $dx$ and $dh_k$: how many times is each of $x$ and $h_k$ used?
#
# <details>
# <summary>Check your derivation</summary>
#
# On single numbers, $dW = da \, x$, $dU = da \, h_k$ and $db = da$. All four neurons use $x$ and
# $h_k$, so each adds up four contributions. With $g$ running over $i$, $o$, $u$ and $f$:
#
# $$
# \begin{aligned}
# dx &= \textstyle\sum_g W_g^\top da_g \\
# dh_k &= \textstyle\sum_g U_g^\top da_g
# \end{aligned}
# $$
#
# </details>

# %% tags=["remove-input"]
show_values(back, "dW dU db dx dh_k")

# %% [markdown]
# Here is the whole computational graph, with values in blue and gradients in red. Pick any box, and
# check that you can get its red number from the boxes that it points to. (For $c$ it is
# $dc_\text{total}$, which includes the 0.5 from the parent.)

# %% tags=["hide-input"]
draw_graph(
    places={"x": (0, 3.2), "h_k": (0, 1.8), "c_k": (0, 0), "c": (2, 0.7), "h": (3, 2.5)}
    | {"o": (1, 4), "i": (1, 3), "u": (1, 2), "f": (1, 1)},
    edges="x>o x>i x>u x>f h_k>o h_k>i h_k>u h_k>f i>c u>c f>c c_k>c c>h o>h",
    values=vars(there),
    gradients={name: vars(back)["d" + name] for name in ("x", "h_k", "c_k", *"iouf", "h")}
    | {"c": back.dc_total},
)
show_picture(
    "The node's graph: x and h_k feed o, i, u and f. Then i, u, f and c_k feed c, and o and c "
    "feed h. Each box has the value and the gradient that were printed above."
)

# %% [markdown]
# ## From numbers to vectors
#
# A real node has $H$ memories side by side, and an embedding has $D$ numbers. Equations 7 and 8 and
# the activations work entry by entry, so nothing that we derived for them changes. Only the
# weighted sums mix entries. Write one out, for entry $m$:
#
# $$ a_m = \sum_n W_{mn} \, x_n + \dots $$
#
# **Your turn.** In how many of the $a_m$ does $W_{mn}$ appear? And $x_n$? Find $dW_{mn}$ and
# $dx_n$, and then write each with one of the four products above.
#
# <details>
# <summary>Check your derivation</summary>
#
# $W_{mn}$ appears once, in $a_m$. $x_n$ appears in *every* $a_m$, so it adds up a contribution from
# each.
#
# $$
# \begin{aligned}
# dW_{mn} &= da_m \, x_n & dW &= da \, x^\top \\
# dx_n &= \textstyle\sum_m W_{mn} \, da_m & dx &= W^\top da
# \end{aligned}
# $$
#
# The same goes for $U$ and $h_k$.
#
# </details>
#
# The matrix of all the derivatives $\partial a_m / \partial x_n$ is called the **Jacobian**, and
# here it is just $W$. Every backward step multiplies the upstream gradient by a Jacobian's
# transpose: a **vector-Jacobian product**. We never build that matrix. For an elementwise step it
# is diagonal, which is why a $\odot$ does the job.
#
# A gradient always has the same shape as its value, so checking shapes catches most slips. But each
# gate's $U$ is square, so $U^\top da$ and the wrong $U \, da$ have the same shape. To tell them
# apart we need the gradient check.

# %%
rng = np.random.default_rng(0)
D, H = 5, 3
values = init_weights(rng, D, H)
values |= {"x": rng.normal(size=D), "h_k": rng.normal(size=(1, H)), "c_k": rng.normal(size=(1, H))}
dh, dc = rng.normal(size=(2, H))


def loss(values):
    h, c, _ = node_forward(values, values["x"], values["h_k"], values["c_k"])
    return dh @ h + dc @ c  # the simplest loss that sends back this dh and dc


_, _, cache = node_forward(values, values["x"], values["h_k"], values["c_k"])
dweights, dx, dh_k, dc_k = node_backward(values, cache, dh, dc)

for name, by_hand in (dweights | {"x": dx, "h_k": dh_k, "c_k": dc_k}).items():
    numerical = complex_step(lambda z, name=name: loss(values | {name: z}), values[name])
    error = relative_error(by_hand, numerical)
    print(f"d{name:4} {by_hand.shape!s:8}  relative error {error:.0e}")
    assert error < 1e-12

# %% [markdown]
# That loss is a trick worth keeping. A backward function must be right for *any* $dh$ and $dc$, so
# draw them at random, and make up the loss that would have sent them.
#
# ## A saturated gate
#
# Go back to the one-number node, and slide the forget gate's bias from very low to very high.

# %% tags=["hide-input"]
biases = np.linspace(-10, 8, 100)
runs = []
for b_f in biases:
    slid = weights | {"b": np.array([1.0, 0.5, 0.25, b_f])}
    _, _, cache = node_forward(slid, x, h_k, c_k)
    dweights, _, _, dc_k = node_backward(slid, cache, np.array([2.0]), np.array([0.5]))
    runs.append((cache.f.item(), dweights["b"][3], dc_k.item()))
f, db_f, dc_k = np.transpose(runs)

plt.plot(biases, f, label="f, the gate")
plt.plot(biases, db_f, label="db_f, its bias's gradient")
plt.plot(biases, dc_k, label="dc_k, sent to the child")
plt.xlabel("b_f")
plt.legend(loc="upper left")
show_picture(
    "As the forget bias rises, the gate goes from 0 to 1, and the gradient sent to the child "
    "rises with it. The bias's own gradient is a bump in the middle, and is nearly 0 at both "
    "ends."
)

assert max(db_f[0], db_f[-1]) < 0.001 < 1 < dc_k[-1]

# %% [markdown]
# At either end the gate is **saturated**: $f(1 - f)$ is nearly 0, and its own weights stop
# learning. Saturation can also mislead a gradient check, since a wrong formula times nearly 0 is
# still nearly 0.
#
# But look at the line for `dc_k`. A gate that is stuck *open* learns nothing itself, yet passes the
# gradient on to the child's memory in full. The next lesson shows why that matters.
#
# ## What to keep
#
# - Two gradients come in, `dh` and `dc`. Three go out, `dx`, `dh_k` and `dc_k`, besides the
#   weights' own.
# - $c$ is used twice, so `dc_total` has two terms.
# - For $a = W x$, the weights get an outer product, and $x$ gets the transposed matrix.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 2
# ```
#
# 1. `lstm_forward`: the node's forward pass.
# 2. `output_backward`: undo equation 8.
# 3. `gate_backward`: one whole gate, with vectors.
# 4. `leaf_backward`: a node with no child, from `dh` and `dc` to the weights.
# 5. `gradient_errors`: a gradient check for a whole dict of arrays, from your 1.3.
# 6. `lstm_backward`: the whole node's backward pass.
# 7. `coupled_backward`: a cell that we have not derived, which forgets just as much as it writes.
