# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. One neuron, and how to check a gradient
#
# **You have worked out a gradient by hand. How do you know that it is right?**
#
# A wrong gradient raises no error. Often it does not even stop the loss from falling. So before
# we go near a tree, we need a **gradient check**: a way to compute the gradient that is independent
# of our own algebra. We will build one on the smallest network there is, and then find out when the
# check itself goes wrong. Terms in bold are in the [glossary](../docs/glossary.md).

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import draw_graph, set_style, show_picture
from treelstm_np.check.numerical import central_difference, complex_step, relative_error
from treelstm_np.layers.activations import sigmoid

set_style()

# %% [markdown]
# ## Forward
#
# A neuron weighs its input $x$, adds a bias, and maps the result to between 0 and 1 with the
# sigmoid $\sigma$, its **activation function**. The **loss** $L$ says how far its answer $y$ is
# from a target $t$.
#
# $$
# \begin{aligned}
# a &= w x + b \\
# y &= \sigma(a) = \frac{1}{1 + e^{-a}} \\
# L &= \tfrac12 (y - t)^2
# \end{aligned}
# $$

# %%
w, x, b, t = 0.75, 2.0, -0.5, 0.0

a = w * x + b
y = sigmoid(a)
L = 0.5 * (y - t) ** 2
print(f"a = {a:.3f}   y = {y:.3f}   L = {L:.3f}")

# %% [markdown]
# ## Backward
#
# To improve $w$ we need $\partial L / \partial w$: if $w$ grows a little, how many times as much
# does $L$ grow? Every derivative in this course is a derivative of $L$, so we shorten the name,
# in the maths and in the code alike:
#
# $$ dz \quad\text{means}\quad \frac{\partial L}{\partial z} $$
#
# Start at the loss and undo one line at a time.
#
# **The loss.** The slope of $\tfrac12 (y - t)^2$ is $y - t$, so $dy = 0.731 - 0 = 0.731$.
#
# **The sigmoid.** By the chain rule, $da = dy \, \sigma'(a)$. Write $\sigma$ as
# $(1 + e^{-a})^{-1}$, differentiate, and split the fraction in two:
#
# $$
# \begin{aligned}
# \sigma'(a) &= \frac{e^{-a}}{(1 + e^{-a})^2} \\
# &= \frac{1}{1 + e^{-a}} \; \frac{e^{-a}}{1 + e^{-a}} \\
# &= y \, (1 - y)
# \end{aligned}
# $$
#
# (The two fractions add up to 1, so the second is 1 minus the first.) The slope needs only $y$,
# which the forward pass has already worked out. Here
# $da = 0.731 \times 0.731 \times 0.269 = 0.144$.
#
# **The weighted sum.** In $a = wx + b$, a change in $w$ moves $a$ by $x$ times as much, a change
# in $x$ by $w$ times as much, and a change in $b$ by just as much. So $dw = da \, x$,
# $dx = da \, w$ and $db = da$.

# %%
dy = y - t
da = dy * y * (1 - y)
dw, dx, db = da * x, da * w, da

# %% tags=["hide-input"]
draw_graph(
    places={"w": (0, 2), "x": (0, 1), "b": (0, 0), "a": (1, 1), "y": (2, 1), "L": (3, 1)},
    edges="w>a x>a b>a a>y y>L",
    values={"w": w, "x": x, "b": b, "a": a, "y": y, "L": L},
    gradients={"w": dw, "x": dx, "b": db, "a": da, "y": dy, "L": 1},
)
show_picture(
    "The neuron's graph: w, x and b feed a, a feeds y, and y feeds L. Going back from L, the "
    "gradients are 0.731 for y, 0.144 for a, 0.287 for w, 0.108 for x and 0.144 for b."
)

# %% [markdown]
# This is the neuron's **computational graph**: a box for each value, and an arrow to each value
# that is computed from it. Values, in blue, flow to the right. Gradients, in red, flow back to the
# left. Each step takes the gradient of its result, the **upstream gradient**, and multiplies it by
# its own local derivative. That is **backpropagation**, and the whole course needs only four rules:
#
# | rule | forward | backward |
# |---|---|---|
# | A *sum* copies the gradient | $z = p + q$ | $dp = dz$, $dq = dz$ |
# | A *product* swaps its factors | $z = p \, q$ | $dp = dz \, q$, $dq = dz \, p$ |
# | A *function* scales by its slope | $z = g(p)$ | $dp = dz \, g'(p)$ |
# | A *reused* value adds up | $p$ feeds $y$ and $z$ | $dp$ is the sum of both contributions |
#
# We have used the first three. The fourth is the multivariate chain rule: a small change in $p$
# moves both $y$ and $z$, each of those moves $L$, and small effects add. A tree reuses nearly
# everything, so this is the rule that most bugs break.
#
# **Gradient descent** then moves each weight a little against its gradient:
# $w \leftarrow w - \eta \, dw$. The small number $\eta$ is the **learning rate**.
#
# ## Finite differences
#
# A derivative says what happens to $L$ when you perturb a value. So perturb it, by a small step
# $\varepsilon$, and divide. This **finite difference** needs only the forward pass, and its result
# is called the *numerical gradient*.


# %%
def loss(w):
    return 0.5 * (sigmoid(w * x + b) - t) ** 2


def one_sided(step):
    return (loss(w + step) - loss(w)) / step


def central(step):
    return (loss(w + step) - loss(w - step)) / (2 * step)


print(f"by hand    {dw:.12f}")
print(f"one-sided  {one_sided(1e-4):.12f}")
print(f"central    {central(1e-4):.12f}")

# %% [markdown]
# Both agree with us, but the *central* difference gets about twice as many digits. Taylor's series
# says why:
#
# $$
# \begin{aligned}
# L(w \pm \varepsilon) = L &\pm \varepsilon L' + \tfrac12 \varepsilon^2 L'' \\
#   &\pm \tfrac16 \varepsilon^3 L''' + \dots
# \end{aligned}
# $$
#
# Subtract $L$ from $L(w + \varepsilon)$ and divide by $\varepsilon$: you get $L'$, plus an error of
# $\tfrac12 \varepsilon L''$. Subtract $L(w - \varepsilon)$ instead, and the $L''$ terms cancel.
# Dividing by $2\varepsilon$ now leaves an error of only $\tfrac16 \varepsilon^2 L'''$.
#
# So a smaller step is always better? Make a guess, then read on.

# %%
for step in (1e-2, 1e-5, 1e-8, 1e-11, 1e-14, 1e-17):
    print(f"step {step:.0e}   {central(step):.12f}   error {abs(central(step) - dw) / dw:.0e}")

# %% [markdown]
# A float64 holds about 16 digits. With a step of $10^{-11}$ the two losses share their first 11,
# and subtracting them leaves about 5. At $10^{-17}$, `w + step` *is* `w`, and the slope is 0.
#
# There are two errors, then. The *truncation* error shrinks like $\varepsilon^2$, and *rounding*
# error grows like $10^{-16} / \varepsilon$. They meet where $\varepsilon^3 \approx 10^{-16}$, so
# the best step is near $10^{-5}$, and it gives 10 or 11 good digits.
#
# ## The complex step
#
# The rounding error comes from subtracting. Can we avoid it? Take the step in the *imaginary*
# direction. Since $\mathrm{i}^2 = -1$, the same series reads
#
# $$
# \begin{aligned}
# L(w + \mathrm{i}\varepsilon) &= \left(L - \tfrac12 \varepsilon^2 L'' + \dots\right) \\
# &+ \mathrm{i} \left(\varepsilon L' - \tfrac16 \varepsilon^3 L''' + \dots\right)
# \end{aligned}
# $$
#
# The imaginary part, divided by $\varepsilon$, is $L'$ with the same small truncation error as
# before. But a complex number keeps that part in a float of its own, apart from the far larger $L$.
# Nothing is subtracted, so the step can be as small as we like. This is the **complex step**.


# %%
def imaginary(step):
    return loss(w + 1j * step).imag / step


print(f"by hand       {dw:.16f}")
print(f"complex step  {imaginary(1e-30):.16f}")
assert abs(imaginary(1e-30) - dw) / dw < 1e-14

# %% tags=["hide-input"]
steps = np.logspace(-17, -1, 97)
for slope, name in [(one_sided, "one-sided"), (central, "central"), (imaginary, "complex step")]:
    errors = np.abs(slope(steps) - dw) / dw
    plt.loglog(steps, np.maximum(errors, 1e-16), label=name)  # a log scale has no place for 0
plt.gca().set(
    xlabel="step", ylabel="relative error", title="Rounding on the left, truncation on the right"
)
plt.xticks([1e-16, 1e-12, 1e-8, 1e-4])
plt.legend(loc=(0.02, 0.12))
show_picture(
    "Relative error against step size. The one-sided difference is best near a step of 1e-8, and "
    "the central one near 1e-5. Both get worse with smaller steps. The complex step stays at "
    "about 1e-16 however small the step."
)

# %% [markdown]
# The package has both methods for arrays of any shape, as `central_difference` and `complex_step`,
# and you will write the first yourself. They perturb one entry at a time, which costs a forward
# pass or two for *each* weight. That is why we check with them and train with backpropagation,
# which gets every gradient from one pass back.
#
# Now try a bug. Suppose that we had forgotten the $(1 - y)$. The sign is still right, so training
# would still go downhill, and we might never notice.

# %%
dw_buggy = dy * y * x
print(f"right  {relative_error(dw, complex_step(loss, w)):.0e}")
print(f"buggy  {relative_error(dw_buggy, complex_step(loss, w)):.0e}")

# %% [markdown]
# These are **relative errors**: the gap divided by the gradient's size. The gap alone would say
# little. A gap of $10^{-6}$ is harmless if the gradient is 1, but not if the gradient is itself
# $10^{-6}$. In float64, take a relative error above $10^{-6}$ to be a bug.
#
# ## Three ways in which a gradient check misleads
#
# **A lucky number.** With $x = 1$, forgetting to multiply by $x$ makes no difference. Zeros and
# ones hide bugs, so check with random numbers, and do not leave the biases at zero.


# %%
def error_when_x_is_forgotten(x):
    y = sigmoid(w * x + b)
    dw_buggy = (y - t) * y * (1 - y)
    return relative_error(dw_buggy, complex_step(lambda w: 0.5 * (sigmoid(w * x + b) - t) ** 2, w))


print(f"x = 1: error {error_when_x_is_forgotten(1.0):.3f}")
print(f"x = 2: error {error_when_x_is_forgotten(2.0):.3f}")


# %% [markdown]
# **Too few digits.** A float32 holds about 7 digits, and subtracting two nearly equal losses leaves
# only about three. Right code then looks wrong. Train in float32 if you like, but check in float64.


# %%
def loss32(w):
    return loss(np.float32(w))


error = relative_error(dw, central_difference(loss32, w))
print(f"the right gradient, checked in float32: {error:.0e}")
assert error > 1e-6

# %% [markdown]
# **A kink.** The slope of $|z|$ is 1 for any positive $z$. But near 0 a central difference
# straddles the corner and averages the two sides. The complex step does worse. `np.abs` of a
# complex number is real, so the imaginary part is lost, and the slope comes out as 0 *everywhere*.

# %%
for z in (3.0, 1e-6):
    by_central, by_complex = central_difference(np.abs, z), complex_step(np.abs, z)
    print(f"slope of |z| at {z:g}:  central {by_central:.3f}   complex step {by_complex:.3f}")

# %% [markdown]
# The two methods fail in different ways, so the package's checker uses both. You will meet it in
# lesson 4.
#
# ## What to keep
#
# - `dz` is $\partial L / \partial z$. Sums copy, products swap, functions scale, reuse adds up.
# - Check in float64, on random numbers, by relative error.
# - Central differences with a step of $10^{-5}$ give about 10 digits. A complex step gives about
#   15, if the code lets complex numbers through.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 1
# ```
#
# The first run gives you a file to fill in, and every later run checks it. Add `--hint` if you are
# stuck. You can also do every exercise in your browser, with nothing installed, in
# [the lab](../docs/lab.md).
#
# Keep your answers: later lessons import them, and by lesson 11 they are a whole model.
#
# Three rules hold for every answer in the course. It must leave its arguments unchanged. It must
# not return NaN or infinity. And it must be right on edge values too: zeros, ties, and numbers that
# are tiny or huge.
#
# 1. `neuron_backward`: the gradients of a neuron with several inputs and a tanh.
# 2. `swish_backward`: the gradient of $a \, \sigma(a)$, your first use of the fourth rule.
# 3. `numerical_gradient`: finite differences, for an array of any shape.
# 4. `safe_abs`: an absolute value that lets a complex step through.
# 5. `fit_neuron`: train your neuron by gradient descent.
