# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 11. Capstone: your own model
#
# **You have written a cell, a walk, a head, a loss and an optimiser. Do they learn, together?**
#
# Each has passed its own check, and the joints between them are still untested. This lesson is the
# routine that finds a fault in a new model quickly: check the first loss, check the whole gradient,
# overfit one batch, and only then train. It has little code, because the code is yours.

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt
import numpy as np

import treelstm_np
from toolbox.backend import choose_backend
from toolbox.batches import LABELS, make_batch
from toolbox.pictures import GREY, draw_tree, panels, set_style
from treelstm_np.data import synthetic

set_style()
logging.getLogger("treelstm_np").setLevel(logging.ERROR)

# %% [markdown]
# ## The data
#
# The built-in synthetic corpus needs no download. Its grammar gives each sentence a tree and each
# word a fixed embedding. A text *entails* a hypothesis, *contradicts* it, or is *neutral*. The
# three labels are equally common, and the pairs are chosen so that word overlap says little about
# them.

# %%
train, validation, test = synthetic.splits()
for pair in train[:4]:
    print(f"{pair.text}\n{pair.hypothesis}\n  -> {pair.label}\n")

# %% [markdown]
# Your functions take a batch: one forest of $B$ texts and then their $B$ hypotheses.

# %%
batch = make_batch(train[:2])
print("roots ", batch.forest.roots)
print("table ", batch.inputs.table.shape)
print("rows  ", batch.inputs.rows)
print("labels", batch.y, [LABELS[y] for y in batch.y])

# %% tags=["hide-input"]
for axes, side in zip(panels(2, 2.2), ("text", "hypothesis"), strict=True):
    tree = synthetic.parse(getattr(train[1], side))
    draw_tree(tree.parents, tree.words, axes=axes).set_title(f"the second pair's {side}")
plt.show()

# %% [markdown]
# ## The plan
#
# | from | to | forward | backward |
# |---|---|---|---|
# | embeddings | every node's $h$ | 5.4, which uses 4.4 | 5.3, which uses 4.2 |
# | two roots | logits | 7.5 | 7.6, which uses 7.2 |
# | logits | the loss | 7.1 | 7.1 |
#
# Go down the forward column and up the backward one. Then hand the gradient to your Adam, 7.3. The
# head has lesson 7's `minus` feature, so it can tell the text from the hypothesis.
#
# ## Four checks, cheapest first
#
# **1. The first loss.** Small random weights give logits near 0, and so a probability near $1/3$ to
# each label. The loss should start near $\log 3 = 1.099$. If it is $B$ times that, you took a sum
# for a mean.
#
# **2. The whole gradient.** Run your own finite differences, 2.5, on a tiny copy of the model. If
# the head's weights pass and the cell's fail, the fault is in what you send to the roots.
#
# **3. Overfit one batch.** Train on the same eight pairs over and over. A model of thousands of
# weights must be able to memorise them, so the loss must go to nearly 0. If it does not, the fault
# is in the training loop, the learning rate or the model, and more data will not help.
#
# **4. Train, and compare with baselines** on pairs that the model has not seen.
#
# ## What to aim at
#
# Here is the package's model at the size that yours will have. It is the same mathematics, with
# other random numbers, so your curve should look like this one.

# %%
backend = choose_backend()
model = treelstm_np.train(
    preset="paper-1",
    features=("times", "plus", "angle", "minus"),
    hidden=32,
    head=32,
    dropout=0.0,
    batch_size=16,
    epochs=4 if backend == "cython" else 2,
    backend=backend,
    threads=1,
)
report = model.report
print(f"test accuracy {report['test']['accuracy']:.1%}")
for name, score in report["baselines"].items():
    print(f"baseline, {name.replace('_', ' ')}: {score:.1%}")
assert report["test"]["accuracy"] > max(report["baselines"].values()) + 0.1

# %% tags=["hide-input"]
history = report["history"][0]
epochs = np.arange(1, len(history) + 1)
plt.plot(epochs, [epoch["loss"] for epoch in history], "o-", label="training")
plt.plot(epochs, [epoch["validation_loss"] for epoch in history], "o-", label="validation")
plt.axhline(np.log(3), color=GREY, linestyle=":", label="guessing: log 3")
plt.gca().set(xlabel="epoch", ylabel="loss", xticks=epochs, ylim=(0, 1.2))
plt.legend()
plt.show()

# %% [markdown]
# ## What to keep
#
# - Know what the first loss should be.
# - Parts that are right can be joined wrongly, so check the gradient of the whole.
# - Overfit one batch before you train on many.
#
# ## Exercises
#
# ```console
# python tutorials/check.py 11
# ```
#
# 1. `logits`: the whole forward pass.
# 2. `loss_and_gradients`: the whole backward pass.
# 3. `model_errors`: a gradient check of the whole.
# 4. `train`: the training loop, which must overfit one batch.
# 5. `accuracy`: the score.
#
# When they pass, train your model. This runs the four checks above, takes a few minutes, and
# saves your learning curves as `tutorials/answers/curve.png`:
#
# ```console
# python tutorials/capstone.py
# ```
#
# Then experiment; `--help` lists the options. How few pairs still beat the baselines? At what
# learning rate does training break down? How much faster is it with your 8.4 in place of 5.3?
#
# Last, read [tiny_treelstm.py](tiny_treelstm.py), which is a whole model in one file. You have now
# written every part of it.
