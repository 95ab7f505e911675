"""Train a learner's cell on small formulas, beside a copy that cannot see a node's children.

This is the task of `treelstm train logic`, made small enough for a browser. Each formula is a tree,
and a head compares the two roots. Shapes: B pairs, H hidden size.
"""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lab.backend.events import Page
from treelstm_np import Forest, InputError, Tree
from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells import Inputs, get_cell
from treelstm_np.data import formulas
from treelstm_np.layers import head
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

LETTERS = "abc"
WORDS = (*LETTERS, *formulas.OPERATORS)
LABELS = tuple(formulas.RELATIONS)
FEATURES = ("times", "angle", "plus", "minus")
SIZES, LONGER = range(5), (6, 8, 10)  # operators in the larger formula of a pair
TRAINING_PAIRS, HELD_OUT = 6000, 300
HIDDEN, HEAD, RATE, BATCH_SIZE, STEPS = 32, 64, 0.01, 32, 1000
EVERY = 25  # steps between two points of the curve
# One-hot, and long enough for a word to open or shut a gate early in training.
EMBEDDINGS = 3 * np.eye(len(WORDS), dtype=np.float32)

TASK = """The task is to say how two formulas are related, in one of seven ways. For example, \
“a and b” entails “a”, and “a” is the negation of “not a”."""
RESULT = f"""No training formula had over {max(SIZES)} operators. The child-blind model is your \
cell with each node's children hidden from it, so it reads only the word at the root."""
NO_LEAD = """Your cell gained little from its children, although its gradient is right. Does h \
depend on them? If so, try smaller initial weights, of about 1 / sqrt(H)."""


class Pairs(NamedTuple):
    """B first formulas and then B second ones as a forest, and the labels y (B,)."""

    forest: Forest
    y: Indices

    def select(self, chosen: Indices) -> "Pairs":
        """The pairs at these positions."""
        forest, _ = self.forest.select(np.concatenate([chosen, chosen + len(self.y)]))
        return Pairs(forest, self.y[chosen])


@cache
def draw(count: int, sizes: Collection[int], binary: bool) -> Pairs:
    """Distinct pairs of formulas. Every node has the relation 0, for a cell that asks for one."""
    examples = formulas.generate(count, sizes, max(sizes), LETTERS)
    trees = [example.trees[side] for side in (0, 1) for example in examples]
    trees = [*map(_with_two_children, trees)] if binary else trees
    words = np.array([WORDS.index(word) for tree in trees for word in tree.words])
    y = np.array([LABELS.index(str(example.label)) for example in examples])
    return Pairs(Forest(trees).with_ids(words, np.zeros_like(words)), y)


def _with_two_children(tree: Tree) -> Tree:
    """Give each `not` a leaf as its second child, for a cell that cannot take just one."""
    negations = [j for j, word in enumerate(tree.words) if word == "not"]
    return Tree([*tree.words, *["not"] * len(negations)], [*tree.parents, *negations])


class Model:
    """A cell under a comparison head, with Adam's moving averages."""

    def __init__(self, cell: Any, sees_children: bool, sample: Pairs, seed: int) -> None:
        self.layer, self.sees_children = get_cell(cell), sees_children
        self.rng = rng = np.random.default_rng(seed)
        self.cell = _float32(self.layer.init_weights(rng, len(WORDS), HIDDEN, len(WORDS), 1))
        H = self._encode(sample)[0].shape[1]  # a cell may have a size of its own
        self.head = _float32(head.init_weights(rng, len(FEATURES) * H, [HEAD], len(LABELS)))
        self.weights = [*self.cell.values(), *self.head.values()]
        self.m, self.v = ([np.zeros_like(w) for w in self.weights] for _ in range(2))

    def _encode(self, pairs: Pairs, rng: np.random.Generator | None = None) -> tuple[Array, Any]:
        """The roots' h (2B, H), and what the backward pass needs."""
        forest = pairs.forest
        if not self.sees_children:
            forest, _ = forest.without_edges().select(forest.roots)
        assert forest.words is not None
        inputs = Inputs(EMBEDDINGS, forest.words)
        return self.layer.encode(forest, inputs, self.cell, forest.roots, rng)

    def _logits(self, h: Array) -> tuple[Array, head.Cache]:
        h_txt, h_hyp = np.split(h, 2)
        return head.forward(self.head, h_txt, h_hyp, FEATURES, activation="relu")

    def step(self, batch: Pairs, t: int) -> None:
        """Take step number t of Adam, from 1. The learning rate falls to 0 over the run."""
        h, memo = self._encode(batch, self.rng)
        logits, cache = self._logits(h)
        loss, dlogits = cross_entropy(logits, batch.y)
        if not np.isfinite(loss):
            raise InputError(
                f"Training stopped at step {t}, where the loss is not finite. Look for a division "
                "by 0, the log of 0, or the exp of a large number. Training uses float32, in which "
                "exp overflows above 88."
            )
        dhead, dh_txt, dh_hyp = head.backward(self.head, cache, dlogits)
        dcell = {name: np.empty_like(w) for name, w in self.cell.items()}
        self.layer.encode_backward(memo, np.concatenate([dh_txt, dh_hyp]), dcell)
        gradients = [*dcell.values(), *(dhead[name] for name in self.head)]
        for w, dw, m, v in zip(self.weights, gradients, self.m, self.v, strict=True):
            adam_step(w, dw, m, v, RATE * (1 - (t - 1) / STEPS), t)

    def accuracy(self, pairs: Pairs) -> float:
        """The percentage of pairs that get the right label."""
        logits, _ = self._logits(self._encode(pairs)[0])
        return 100 * float(np.mean(logits.argmax(axis=1) == pairs.y))


@np.errstate(all="ignore")
def train(page: Page, cell: Any, seed: int = 0) -> None:
    """Train both models on the same batches, and then test them on longer formulas."""
    page.send(note=TASK)
    page.send(status="Drawing formulas…")
    binary = 1 not in getattr(cell, "CHILDREN", [1])
    small = draw(HELD_OUT + TRAINING_PAIRS, SIZES, binary)
    order = np.random.default_rng(0).permutation(len(small.y))  # the commonest are drawn first
    held_out, training = small.select(order[:HELD_OUT]), small.select(order[HELD_OUT:])
    sample, rng = training.select(np.arange(1)), np.random.default_rng(seed)
    models = {name: Model(cell, name == "tree", sample, seed) for name in ("tree", "child-blind")}

    def commonest_label(pairs: Pairs) -> float:
        return 100 * float(np.mean(pairs.y == np.bincount(training.y).argmax()))

    page.send(status="Training…")
    page.start_curve(list(models), STEPS, commonest_label(held_out))
    for t in range(STEPS + 1):
        batch = training.select(rng.integers(len(training.y), size=BATCH_SIZE))
        for name, model in models.items():
            if t:
                model.step(batch, t)
            if t % EVERY == 0:
                page.add_point(name, t, model.accuracy(held_out))

    page.send(status="Testing on longer formulas…")
    groups = {f"0–{max(SIZES)}": held_out} | {str(n): draw(HELD_OUT, (n,), binary) for n in LONGER}
    rows = {name: [*map(model.accuracy, groups.values())] for name, model in models.items()}
    rows["commonest label"] = [*map(commonest_label, groups.values())]
    page.show_scores(list(groups), rows)
    page.send(note=RESULT)
    if rows["tree"][0] < rows["child-blind"][0] + 10:
        page.send(note=NO_LEAD)


def _float32(weights: Weights) -> Weights:
    return {name: w.astype(np.float32) for name, w in weights.items()}
