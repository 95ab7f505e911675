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
# Each part has passed its own check, but nothing has tested how they fit together. This lesson
# gives you a routine that finds a fault in a new model quickly. Then you train your model on a task
# that needs a tree. There is little code here, because the code is yours.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from toolbox import curves, experiment, logic
from toolbox.backend import choose_backend
from toolbox.pictures import draw_tree, set_style, show_picture
from toolbox.reference import Reference
from treelstm_np.data import formulas

set_style()

# %% [markdown]
# ## The task: entailment in logic
#
# A formula is made of the letters `a`, `b` and `c` and the operators `not`, `and` and `or`. Its
# tree is known exactly: each operator is the parent of its arguments.

# %% tags=["hide-input"]
tree = formulas.parse("not (a and (b or c))")
draw_tree(tree.parents, tree.words).set_title(formulas.show(tree))
show_picture(
    "The formula's tree. 'not' is the root, and its child is 'and'. The children of 'and' are 'a' "
    "and 'or', and the children of 'or' are 'b' and 'c'."
)

# %% [markdown]
# The model reads two formulas, a text and a hypothesis, and must say how they are related. There
# are seven answers (Bowman, Manning and Potts, 2015). A pair gets the first one that fits.
#
# | relation | meaning | example |
# |---|---|---|
# | equivalence | They always agree | `a and b`, `b and a` |
# | forward entailment | If the text is true, so is the hypothesis | `a and b`, `a` |
# | reverse entailment | If the hypothesis is true, so is the text | `a or b`, `a` |
# | negation | They always disagree | `a`, `not a` |
# | alternation | They are never both true | `a and b`, `not a` |
# | cover | They are never both false | `a or b`, `not a` |
# | independence | None of these | `a`, `b` |
#
# We get each pair's label by trying all eight ways to make the three letters true or false. The
# model is told none of that. It does not even know what `not` means: each word's embedding is
# *one-hot*, and only says which word it is. It has to work out the logic from labelled pairs like
# these.

# %%
corpus = logic.corpus(pairs=experiment.PAIRS)
examples = logic.by_size(corpus.train)[2][:4]
for text, hypothesis, y in examples:
    print(f"{formulas.show(text)}\n{formulas.show(hypothesis)}\n  -> {corpus.labels[y]}\n")

# %% [markdown]
# Your functions take a batch: one forest of $B$ texts and then their $B$ hypotheses. Here are the
# first two pairs as a batch.

# %%
batch = corpus.batch(examples[:2])
print("roots ", batch.forest.roots)
print("table ", batch.inputs.table.shape)
print("rows  ", batch.inputs.rows)
print("labels", batch.y)

# %% [markdown]
# ## The plan
#
# Each step is an exercise that you have already solved.
#
# | from | to | forward | backward |
# |---|---|---|---|
# | embeddings | every node's $h$ | 5.2, which uses 4.1 | 5.4, which uses 4.3 |
# | two roots | logits | 7.1 | 7.4, which uses 7.3 |
# | logits | the loss | 7.2 | 7.2 |
#
# Go down the forward column and up the backward one. Then hand the gradient to your Adam, 7.5. The
# head has lesson 7's `minus` feature, so it can tell forward entailment from reverse entailment.
#
# ## Four checks, cheapest first
#
# **1. The first loss.** Small random weights give logits near 0, so each of the seven labels gets a
# probability near $1/7$. The loss should start near $\log 7 = 1.946$. If it is $B$ times that, you
# added up the pairs' losses and forgot to divide.
#
# **2. The whole gradient.** Run your own gradient check, 2.5, on a tiny copy of the model. If the
# head's weights pass and the cell's fail, the fault is in what you send to the roots.
#
# **3. Overfit one batch.** Train on the same few pairs over and over. A model with thousands of
# weights can memorise them, so the loss must go to nearly 0. If it does not, more data will not
# help: the fault is in the training loop, the learning rate or the model.
#
# **4. Train, and compare with baselines** on pairs that the model has not seen. Stop at once if a
# NaN appears. One NaN in a gradient soon spreads to every weight, and raises no error.
#
# ## What to aim at
#
# Here is the same model, made from the package's parts. It starts from the weights that yours will
# start from, and reads the same 12,000 pairs once. The learning rate is lowered after each quarter
# of the run, so that the last steps make only small adjustments.

# %%
model = Reference(choose_backend())
weights, losses = experiment.fit(model, corpus, "tree")

pairs = logic.by_size(corpus.test)[4]
accuracy = model.accuracy(weights, corpus.batch(pairs))
print(f"first loss {losses[0]:.3f}")
print(f"on new pairs with 4 operators: {accuracy:.0%} right")
print(f"always giving the commonest label: {corpus.majority(pairs):.0%}")
assert abs(losses[0] - np.log(7)) < 0.3 and accuracy > corpus.majority(pairs) + 0.3

# %% tags=["hide-input"]
curves.plot_losses(plt.gca(), {"tree": losses}, corpus)
show_picture(
    "The training loss starts near log 7, and falls to about a tenth of that over 750 steps."
)

# %% [markdown]
# ## Is it the tree that does it?
#
# A good score does not show that the recursion helped. To find out, take it away. Your model will
# be trained three times, with the same code, and only the shape of its input will change.
#
# | shape | what the model reads |
# |---|---|
# | tree | The formula's tree |
# | chain | The words and brackets from left to right, as the LSTM of lesson 3 does |
# | child-blind | The root alone, which is all that a cell gets if it ignores its children |
#
# No training formula has more than 4 operators, and the test formulas have up to 12. Before you run
# it, write down your guess for each shape's accuracy at 4 operators, and at 12.
#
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
# When they pass, train your model. In [the lab](../docs/lab.md), press **Train**. In a terminal,
# the command below runs the four checks, and takes up to a minute. It saves your plot as
# `tutorials/answers/curve.png`.
#
# ```console
# python tutorials/capstone.py
# ```
#
# Then experiment; `--help` lists the options. Lower `--pairs`: how many does the tree need to beat
# the chain? At what learning rate does training break down?
#
# [Lesson 12](12_what_a_tree_gives.py) explains your plot, and takes your model on to English. You
# can also read [tiny_treelstm.py](tiny_treelstm.py), a whole model in one file. You have now
# written every part of it.
