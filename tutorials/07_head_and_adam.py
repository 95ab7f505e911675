# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. The comparison head, softmax and Adam
#
# **"The old dog barks" entails "the dog barks", but not the other way round. Can our model learn
# that?**
#
# That is the task of **textual entailment**. Each sentence is now a vector, the $h$ at its root. We
# still need a **head** that compares two such vectors, a loss, and a way to move the weights. We
# will build those and train a whole model. We will find that the model as it was published cannot
# learn this, and then mend it.

# %% tags=["hide-input"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np

from toolbox.pictures import GREY, set_style, show_picture
from toolbox.reading import look_inside, show_values
from treelstm_np import Forest, Tree
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import central_difference, relative_error
from treelstm_np.layers import comparison, head
from treelstm_np.layers.activations import softmax
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

set_style()

# %% [markdown]
# ## The head
#
# The first sentence is the *text*, and the second the *hypothesis*. This package implements the
# model of Adebayo and colleagues. Their head compares the two vectors in three ways, entry by
# entry. It joins the three results into one vector $r$, and puts that through a layer of sigmoid
# neurons. A last layer gives one score, or **logit**, $z$ for each label.
#
# $$
# \begin{aligned}
# h_\text{times} &= h_\text{txt} \odot h_\text{hyp} && (9) \\
# h_\text{plus} &= h_\text{txt} + h_\text{hyp} && (10) \\
# h_\text{angle} &= |h_\text{txt} - h_\text{hyp}| && (11) \\
# h_s &= \sigma(W_s \, r + b_s) && (12) \\
# z &= W_p \, h_s + b_p \\
# p &= \operatorname{softmax}(z) && (13)
# \end{aligned}
# $$
#
# (The paper's equation 11 uses a vector that the paper never defines. The equation above is
# [our reading of it](../docs/paper.md). This lesson's conclusion also holds for the most literal
# reading.)

# %%
PAPER = ("times", "plus", "angle")
h_txt, h_hyp = np.array([[0.5, -0.2]]), np.array([[0.1, 0.4]])
print("r =", comparison.forward(h_txt, h_hyp, PAPER))

# %% [markdown]
# ## Softmax and the loss
#
# We go backward, so we start at the end. **Softmax** makes logits into probabilities, and the
# **cross-entropy** loss is small when the right label $y$ gets a large one:
#
# $$ p_m = \frac{e^{z_m}}{\sum_n e^{z_n}} \qquad L = -\log p_y $$
#
# **Your turn.** Every $p$ depends on every $z$, so softmax's Jacobian is a full matrix. Avoid it:
# put the first formula into the second, simplify, and then find $dz_m$.
#
# <details>
# <summary>Check your derivation</summary>
#
# The log undoes the fraction:
#
# $$ L = -z_y + \log \sum_n e^{z_n} $$
#
# The first term has slope $-1$ for $z_y$, and 0 for the other logits. The second is a log of a sum:
# its slope for $z_m$ is one over the sum, times the slope of the sum, which is $e^{z_m}$. That is
# $p_m$ again. So
#
# $$ dz_m = p_m - [m = y] $$
#
# where $[m = y]$ is 1 for the right label and 0 otherwise.
#
# </details>

# %%
logits, y = np.array([[2.0, 1.0, -1.0]]), np.array([1])
print("p =", softmax(logits))
show_values(look_inside(cross_entropy, logits, y), "loss dlogits")

# %% [markdown]
# The package never works out $e^{z}$ as it stands, since $e^{1000}$ overflows. It first subtracts
# the largest logit from all of them. That changes no $p$, because the same factor appears above and
# below the line of the fraction.
#
# We train on several pairs at a time, a **minibatch**. Its loss is the mean over its $B$ pairs, so
# each pair's $dz$ is divided by $B$.
#
# ## Back through the head
#
# Equations 12 and 13 are weighted sums and a sigmoid, as in lesson 2. That brings us to $dr$, which
# we cut back into $dh_\text{times}$, $dh_\text{plus}$ and $dh_\text{angle}$.
#
# **Your turn.** Find $dh_\text{txt}$ and $dh_\text{hyp}$. Where do the two differ?
#
# <details>
# <summary>Check your derivation</summary>
#
# Each vector was used three times. The product swaps, and the sum copies. An absolute value has
# slope $+1$ or $-1$, here $s = \operatorname{sign}(h_\text{txt} - h_\text{hyp})$. So
#
# $$
# \begin{aligned}
# dh_\text{txt} &= dh_\text{times} \odot h_\text{hyp} + dh_\text{plus} \\
# &\quad + dh_\text{angle} \odot s \\
# dh_\text{hyp} &= dh_\text{times} \odot h_\text{txt} + dh_\text{plus} \\
# &\quad - dh_\text{angle} \odot s
# \end{aligned}
# $$
#
# The last sign differs because $h_\text{hyp}$ is the one subtracted. If the two sentences are
# identical, the difference is 0. The absolute value has no slope there, so we use $s = 0$.
#
# </details>
#
# $dh_\text{txt}$ and $dh_\text{hyp}$ are what the loss sends to the two roots. They take the place
# of the `dh` that we have been making up since lesson 2. Now every piece can be joined.
# `there_and_back` does that with the package's pieces. Its code is folded away, since in lesson 11
# you join your own. One Tree-LSTM reads both sentences, which makes this a **siamese network**.


# %% tags=["hide-input"]
def there_and_back(weights, features, forest, inputs, y):
    """The loss, its gradients, and the logits. The forest holds B texts, then B hypotheses."""
    cell, top = weights["cell"], weights["head"]
    trace = child_sum.forward(forest, inputs, cell)
    h_txt, h_hyp = np.split(trace.h[forest.roots], 2)
    logits, cache = head.forward(top, h_txt, h_hyp, features)
    loss, dlogits = cross_entropy(logits, y)

    dtop, dh_txt, dh_hyp = head.backward(top, cache, dlogits)
    dh = np.zeros_like(trace.h)
    dh[forest.roots] = np.concatenate([dh_txt, dh_hyp])
    dcell = child_sum.backward(forest, cell, trace, dh).dweights
    return loss, {"cell": dcell, "head": dtop}, logits


# %% [markdown]
# For data, we take short sentences with and without an adjective. Dropping the adjective is an
# entailment, label 1. Adding it is not, label 0. Each pair is there in both directions, and we keep
# a quarter of the sentences back for a test.

# %%
adjectives, nouns, verbs = (
    ["old", "big", "wet", "shy"],
    ["dog", "cat", "fox", "hen"],
    ["barks", "runs", "eats", "naps"],
)
vocabulary = ["the", *adjectives, *nouns, *verbs]
rng = np.random.default_rng(0)
D, H = 8, 8
table = rng.normal(size=(len(vocabulary), D))
sentences = rng.permutation(list(product(adjectives, nouns, verbs))).tolist()
training, testing = sentences[:48], sentences[48:]


def batch(sentences):
    long = [
        Tree(["the", adjective, noun, verb], [2, 2, 3, -1]) for adjective, noun, verb in sentences
    ]
    short = [Tree(["the", noun, verb], [1, 2, -1]) for _, noun, verb in sentences]
    trees = (long + short) + (short + long)  # the texts, then the hypotheses
    rows = np.array([vocabulary.index(word) for tree in trees for word in tree.words])
    return Forest(trees), Inputs(table, rows), np.repeat([1, 0], len(sentences))


def new_weights(features, rng):
    top = head.init_weights(rng, len(features) * H, sizes=[8], C=2)
    return {"cell": child_sum.init_weights(rng, D, H), "head": top}


# %% [markdown]
# Before training anything, check it. The cell's bias is as far from the loss as a weight can be,
# so its gradient has passed through every step above.

# %%
weights, example = new_weights(PAPER, rng), batch(training[:1])
_, dweights, _ = there_and_back(weights, PAPER, *example)


def loss_for(b):
    return there_and_back(weights | {"cell": weights["cell"] | {"b": b}}, PAPER, *example)[0]


error = relative_error(dweights["cell"]["b"], central_difference(loss_for, weights["cell"]["b"]))
print(f"relative error {error:.0e}")
assert error < 1e-6

# %% [markdown]
# ## Adam
#
# Plain gradient descent takes the step `w -= rate * dw`, with one learning rate for all weights.
# But look at the sizes of the gradients that we have just worked out:

# %%
sizes = {
    f"{part} d{name}": abs(dw).mean() for part in dweights for name, dw in dweights[part].items()
}
for name, size in sizes.items():
    print(f"{name:9} {size:.0e}")
assert max(sizes.values()) > 100 * min(sizes.values())

# %% [markdown]
# A learning rate that is safe for the largest hardly moves the smallest. **Adam** gives each weight
# its own scale. It keeps two running means, of the gradient and of its square:
#
# $$
# \begin{aligned}
# m &\leftarrow \beta_1 m + (1 - \beta_1) \, dw \\
# v &\leftarrow \beta_2 v + (1 - \beta_2) \, dw^2
# \end{aligned}
# $$
#
# The step is proportional to $m / \sqrt{v}$. Multiply a weight's gradients by 1,000, and both $m$
# and $\sqrt{v}$ grow by 1,000, so the step stays the same.
#
# Adam also needs a *bias correction*. Both means start at 0, so at first they are too small. If the
# gradient were always $g$, then after $t$ steps the geometric series would give
#
# $$
# \begin{aligned}
# m &= (1 - \beta_1)(1 + \beta_1 + \dots + \beta_1^{t-1}) \, g \\
# &= (1 - \beta_1^t) \, g
# \end{aligned}
# $$
#
# So use $\hat m = m / (1 - \beta_1^t)$ and $\hat v = v / (1 - \beta_2^t)$. With the learning rate
# $\eta$, the step is
#
# $$ w \leftarrow w - \eta \, \frac{\hat m}{\sqrt{\hat v} + \epsilon} $$
#
# The usual values are $\beta_1 = 0.9$, $\beta_2 = 0.999$ and $\epsilon = 10^{-8}$. Without
# $\epsilon$, a weight whose gradient is 0 would get $0 / 0$. Predict the first step for the three
# gradients below.

# %%
w, dw = np.zeros(3), np.array([500.0, 0.002, -0.3])
adam_step(w, dw, m=np.zeros(3), v=np.zeros(3), rate=0.01, t=1)
print("gradients", dw, "  first step", w)
assert np.allclose(w, [-0.01, -0.01, 0.01], rtol=1e-4)

# %% [markdown]
# ## Train it


# %%
def train(features, seed, steps=60):
    rng = np.random.default_rng(seed)
    weights = new_weights(features, rng)
    names = [(part, name) for part in weights for name in weights[part]]
    means = {(part, name): np.zeros((2, *weights[part][name].shape)) for part, name in names}
    losses = []
    for t in range(1, steps + 1):
        chosen = rng.choice(training, size=3).tolist()
        loss, dweights, _ = there_and_back(weights, features, *batch(chosen))
        for part, name in names:
            adam_step(weights[part][name], dweights[part][name], *means[part, name], 0.03, t)
        losses.append(loss)
    forest, inputs, y = batch(testing)
    logits = there_and_back(weights, features, forest, inputs, y)[2]
    return losses, np.mean(logits.argmax(axis=1) == y)


published = [train(PAPER, seed) for seed in range(3)]
for losses, accuracy in published:
    print(f"last loss {losses[-1]:.4f}   test accuracy {accuracy:.0%}")
    assert accuracy == 0.5 and min(losses) > np.log(2) - 1e-9

# %% [markdown]
# A coin would do as well. We checked the gradient, so the fault is elsewhere. Look again at
# equations 9 to 11, and swap the two sentences. The product is the same. The sum is the same. The
# absolute difference is the same.

# %%
print("text, hypothesis:", comparison.forward(h_txt, h_hyp, PAPER))
print("hypothesis, text:", comparison.forward(h_hyp, h_txt, PAPER))

# %% [markdown]
# Whatever its weights, this head gives "A entails B" and "B entails A" the same probability $p$. In
# our data just one of the two is true, so the model is right exactly half of the time. Its mean
# loss on the two is
#
# $$ -\tfrac12 \log p - \tfrac12 \log (1 - p) = -\tfrac12 \log \big(p \, (1 - p)\big) $$
#
# and $p(1 - p)$ is at most $\tfrac14$, at $p = \tfrac12$. So the loss can never go below
# $\log 2 = 0.693$. Adam found the best that this model can do.
#
# The cure is one more feature, which changes when the sentences swap: the *signed* difference
# $h_\text{txt} - h_\text{hyp}$. The package calls it `minus`.

# %%
signed = [train((*PAPER, "minus"), seed) for seed in range(3)]

# %% tags=["hide-input"]
for runs, label, colour in [(published, "times, plus, angle", "C1"), (signed, "and minus", "C0")]:
    curves = np.transpose([losses for losses, _ in runs])
    plt.plot(curves, color=colour, linewidth=1)[0].set_label(f"{label} (three seeds)")
plt.axhline(np.log(2), color=GREY, linestyle=":", label="log 2")
plt.gca().set(xlabel="step", ylabel="training loss", ylim=(0, 0.9))
plt.legend(loc="lower center", bbox_to_anchor=(0.5, 1))
show_picture(
    "Training loss for three seeds. With the paper's three features it stays at log 2. With the "
    "minus feature added, it falls towards 0."
)

print("test accuracy:", *(f"{accuracy:.0%}" for _, accuracy in signed))
assert all(accuracy > 0.9 for _, accuracy in signed)

# %% [markdown]
# ## What to keep
#
# - Softmax with cross-entropy has the gradient `p - target`.
# - Adam scales each weight's step by the size of that weight's own gradients.
# - A right gradient cannot teach a model what it cannot see. When the loss sticks at the loss of
#   pure guessing, such as $\log 2$, look at the model before you blame the optimiser.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 7
# ```
#
# 1. `head_forward`: from two roots to the logits.
# 2. `softmax_loss`: the loss and its gradient, even for logits in the thousands.
# 3. `compare_backward`: back through all four features.
# 4. `head_backward`: from the logits back to the two roots.
# 5. `adam`: several steps of Adam.
# 6. `dropout_backward`: back through a layer that switches entries off at random.
#
# You now have every piece of a model. If you cannot wait, go to [lesson 11](11_capstone.py), which
# needs nothing from lessons 8 to 10.
