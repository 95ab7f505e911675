"""Train a learner's cell on small formulas, beside a copy that cannot see a node's children.

This is the task of `treelstm train logic`, made small enough for a browser. Each formula is a tree,
and a head compares the two roots. Shapes: B pairs, N nodes, H hidden size.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lab.backend.events import Page
from treelstm_np import Forest, InputError
from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells import Inputs, get_cell
from treelstm_np.data import formulas
from treelstm_np.data.examples import FormulaPair
from treelstm_np.layers import head
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step

LETTERS = "abc"
WORDS = (*LETTERS, *formulas.OPERATORS)
LABELS = tuple(formulas.RELATIONS)
FEATURES = ("times", "angle", "plus", "minus")
SIZES, LONGER = range(5), (6, 8, 10)  # operators in the larger formula of a pair
TRAINING_PAIRS, HELD_OUT = 6000, 300
HIDDEN, HEAD, RATE, BATCH_SIZE, STEPS = 32, 64, 0.02, 32, 600
EVERY = 20  # steps between two points of the curve
# One-hot, and long enough for a word to open or shut a gate early in training.
EMBEDDINGS = 3 * np.eye(len(WORDS), dtype=np.float32)


class Pairs(NamedTuple):
    """B first formulas and then B second ones as a forest, and the labels y (B,)."""

    forest: Forest
    y: Indices

    def select(self, chosen: Indices) -> "Pairs":
        """The pairs at these positions."""
        forest, _ = self.forest.select(np.concatenate([chosen, chosen + len(self.y)]))
        return Pairs(forest, self.y[chosen])


def as_pairs(examples: Sequence[FormulaPair]) -> Pairs:
    """Lay the examples out. Every node has the one relation 0, for a cell that asks."""
    trees = [example.trees[side] for side in (0, 1) for example in examples]
    words = np.array([WORDS.index(word) for tree in trees for word in tree.words])
    y = np.array([LABELS.index(str(example.label)) for example in examples])
    return Pairs(Forest(trees).with_ids(words, np.zeros_like(words)), y)


@cache
def small_pairs() -> tuple[Pairs, Pairs]:
    """Those to train on, and those of the curve. `generate` never repeats a pair."""
    examples = formulas.generate(TRAINING_PAIRS + HELD_OUT, SIZES, 0, LETTERS)
    order = np.random.default_rng(0).permutation(len(examples))  # the commonest are drawn first
    pairs = as_pairs(examples)
    return pairs.select(order[HELD_OUT:]), pairs.select(order[:HELD_OUT])


@cache
def longer_pairs() -> dict[int, Pairs]:
    """Pairs of each of the `LONGER` sizes."""
    return {n: as_pairs(formulas.generate(HELD_OUT, [n], n, LETTERS)) for n in LONGER}


class Model:
    """A cell under a comparison head, with Adam's moving averages."""

    def __init__(self, cell: Any, sees_children: bool, seed: int) -> None:
        self.layer, self.sees_children = get_cell(cell), sees_children
        self.rng = np.random.default_rng(seed)
        own = self.layer.init_weights(self.rng, len(WORDS), HIDDEN, len(WORDS), 1)
        self.cell = _float32(own)
        H = self._encode(small_pairs()[0].select(np.arange(1)))[0].shape[
            1
        ]  # a cell may set its own
        self.head = _float32(head.init_weights(self.rng, len(FEATURES) * H, [HEAD], len(LABELS)))
        self.weights = [*self.cell.values(), *self.head.values()]
        self.m, self.v = ([np.zeros_like(w) for w in self.weights] for _ in range(2))

    def _encode(self, pairs: Pairs, rng: np.random.Generator | None = None) -> tuple[Array, Any]:
        """The roots' h (2B, H), and what the backward pass needs."""
        forest = pairs.forest
        if not self.sees_children:
            forest, _ = forest.without_edges().select(forest.roots)
        assert forest.words is not None
        return self.layer.encode(
            forest, Inputs(EMBEDDINGS, forest.words), self.cell, forest.roots, rng
        )

    def _logits(self, h: Array) -> tuple[Array, head.Cache]:
        h_txt, h_hyp = np.split(h, 2)
        return head.forward(self.head, h_txt, h_hyp, FEATURES, activation="relu")

    def step(self, batch: Pairs, t: int) -> float:
        """Take step number t, from 1, and return the loss before it."""
        h, memo = self._encode(batch, self.rng)
        logits, cache = self._logits(h)
        loss, dlogits = cross_entropy(logits, batch.y)
        dhead, dh_txt, dh_hyp = head.backward(self.head, cache, dlogits)
        dcell = {name: np.empty_like(w) for name, w in self.cell.items()}
        self.layer.encode_backward(memo, np.concatenate([dh_txt, dh_hyp]), dcell)
        gradients = [*dcell.values(), *(dhead[name] for name in self.head)]
        rate = RATE * (1 - (t - 1) / STEPS)
        for w, dw, m, v in zip(self.weights, gradients, self.m, self.v, strict=True):
            adam_step(w, dw, m, v, rate, t)
        return float(loss)

    def accuracy(self, pairs: Pairs) -> float:
        """The percentage of pairs that get the right label."""
        logits, _ = self._logits(self._encode(pairs)[0])
        return 100 * float(np.mean(logits.argmax(axis=1) == pairs.y))


def train(page: Page, cell: Any, seed: int = 0) -> None:
    """Train both models on the same batches, and then test them on longer formulas."""
    page.send(status="Drawing formulas…")
    (training, held_out), rng = small_pairs(), np.random.default_rng(seed)
    models = {"tree": Model(cell, True, seed), "child-blind": Model(cell, False, seed)}
    page.send(status="Training…")
    page.start_curve(list(models), STEPS, commonest_label(held_out))
    for t in range(STEPS):
        batch = training.select(rng.integers(len(training.y), size=BATCH_SIZE))
        for name, model in models.items():
            if t % EVERY == 0:
                page.add_point(name, t, model.accuracy(held_out))
            if not np.isfinite(model.step(batch, t + 1)):
                raise InputError(
                    f"Training stopped at step {t + 1}, where the loss is not finite. The "
                    "gradient is right, so look for a division by 0, the log of 0, or the exp of "
                    "a large number. Training uses float32, in which exp overflows above 88."
                )
    for name, model in models.items():
        page.add_point(name, STEPS, model.accuracy(held_out))

    page.send(status="Testing on longer formulas…")
    groups = {f"0–{max(SIZES)}": held_out} | {str(n): p for n, p in longer_pairs().items()}
    rows = {name: [*map(model.accuracy, groups.values())] for name, model in models.items()}
    rows["commonest label"] = [*map(commonest_label, groups.values())]
    page.show_scores(list(groups), rows)
    page.send(
        text=f"No training formula had over {max(SIZES)} operators. The child-blind model is your "
        "cell with each node's children hidden from it, so it reads only the word at the root."
    )


def commonest_label(pairs: Pairs) -> float:
    """The accuracy, in percent, of always giving the commonest training label."""
    return 100 * float(np.mean(pairs.y == np.bincount(small_pairs()[0].y).argmax()))


def _float32(weights: Weights) -> Weights:
    return {name: w.astype(np.float32) for name, w in weights.items()}
