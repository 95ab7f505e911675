"""Whole networks, from word vectors to the loss, on both back ends."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from treelstm_np import threads
from treelstm_np.cells import Inputs
from treelstm_np.check.numerical import central_difference, relative_error
from treelstm_np.check.strategies import parent_lists, seeds
from treelstm_np.layers.partial_label import ANY_BUT_FIRST
from treelstm_np.networks.objective import UNLABELLED, NodeTargets, Targets, objective
from treelstm_np.settings import settings_for
from treelstm_np.tasks import build_network
from treelstm_np.trees import Tree

D = 3
WORDS = ["dog", "cat", "runs", "not", "two", "five", "the", "Paris"]
ALIGNED = {
    "preset": "aligned",
    "head": 16,  # a narrow ReLU layer is often all zeros, which would hide the layers below it
    "projection": 2,
    "slots": 5,
    "relatedness_weight": 0.7,
    "automatic": (),
}
BINARY = {"cell": "nary", "trees": "constituency"}
NETWORKS = {
    "paper-1": {"preset": "paper-1"},
    "paper-2": {"preset": "paper-2", "hidden": (3, 2, 2)},
    "paper-2-mlp": {"preset": "paper-2-mlp", "head": (3, 2, 2)},
    "literal": {"preset": "paper-1", "node_input": "literal", "features": ("plus", "literal")},
    "nary": {"preset": "paper-2", "hidden": (2, 2), **BINARY},
    "tai": {"preset": "tai"},
    "aligned": ALIGNED,
    "aligned, features only": ALIGNED | {"projection": 0, "slots": 0},
    "aligned, no alignment": ALIGNED | {"alignment": False},
    "aligned, linear path": ALIGNED | {"linear_path": True},
    "aligned, crossed features": ALIGNED | {"projection": 0, "crossed_features": True},
    "aligned, bag": ALIGNED | {"structure": "bag"},
    "aligned, nary": ALIGNED | BINARY,
    "logic": {"preset": "logic", "head": 16},
    "logic, children hidden": {"preset": "logic", "head": 16, "recurrence": False},
    "listops": {"preset": "listops", "head": ()},
    "tai-sst": {"preset": "tai-sst", "head": ()},
    "trees, stacked, with roles": {
        "preset": "trees",
        "hidden": (3, 2),
        "head": 16,
        "node_input": "roles",
        "targets": "nodes",
        "input_dropout": 0.2,
    },
}
every_network = pytest.mark.parametrize("name", NETWORKS)
every_backend = pytest.mark.parametrize("backend", ["cython", "numpy"])


class Case:
    """A small float64 network with random weights, and three examples of random trees."""

    def __init__(self, name, backend, data):
        self.seed = data.draw(seeds)
        self.rng = rng = np.random.default_rng(self.seed)
        self.settings = settings_for(**{"hidden": 2, "head": 2, "dropout": 0.2} | NETWORKS[name])
        shapes = parent_lists(5, 2 if self.settings.cell == "nary" else None)
        parents = [data.draw(shapes) for _ in range(6)]
        trees = [Tree(rng.choice(WORDS, len(p)).tolist(), p) for p in parents]
        self.trees = list(zip(trees[:3], trees[3:], strict=True))
        if self.settings.network == "tree":
            self.trees = [(tree,) for tree in trees[:3]]
        self.table = rng.normal(size=(len(WORDS), D))
        self.network = build_network(self.settings, D, 3, rng, backend, np.float64)
        self.w = self.network.parameters.values
        self.w[:] = rng.normal(size=self.w.shape) * 0.5
        self.examples = self.network.prepare(self.trees, self.embed)
        self.targets = Targets(np.array([0, 2, ANY_BUT_FIRST]), np.array([3.6, np.nan, 1.0]))
        if self.settings.targets == "nodes":  # one label in each tree, at any node
            starts = np.cumsum([0, *map(len, trees[:3])])
            y = np.full(starts[-1], UNLABELLED)
            y[rng.integers(starts[:-1], starts[1:])] = [0, 2, 1]
            self.targets = NodeTargets(y, starts, np.zeros(len(y), bool))

    def embed(self, words):
        return Inputs(self.table, np.array([WORDS.index(word) for word in words], np.intp))

    def loss(self, pairs=(0, 1, 2), dropout=True):
        pairs = np.array(pairs, np.intp)
        same_masks = np.random.default_rng(self.seed) if dropout else None
        self.batch = self.examples.batch(pairs)
        outputs, self.cache = self.network.forward(self.batch, same_masks)
        loss, self.doutputs = objective(self.settings, outputs, self.targets.select(pairs))
        return loss

    def gradients(self, *args, **options):
        self.loss(*args, **options)
        dtable = np.zeros_like(self.table)
        dtable[self.batch.words] = self.network.backward(self.cache, self.doutputs, vectors=True)
        return self.network.parameters.gradients.copy(), dtable

    def slopes(self, array, directions):
        """The loss's numerical derivative as `array` moves along each of the directions."""
        start = array.copy()

        def moved(steps):
            array[...] = start + np.tensordot(steps, directions, 1)
            return self.loss()

        found = central_difference(moved, np.zeros(len(directions)))
        array[...] = start
        return found


@every_network
@every_backend
@settings(max_examples=4, phases=[Phase.generate])  # shrinking a whole network takes minutes
@given(data=st.data())
def test_every_gradient(name, backend, data):
    """Each array moves along random directions, so a fault in any one entry shows."""
    case = Case(name, backend, data)
    with threads.limit(2):
        _, dtable = case.gradients()
    parameters = case.network.parameters
    checks = {"table": (case.table, dtable)} | {
        f"{layer}.{key}": (array, parameters.dweights[layer][key].copy())
        for layer, weights in parameters.weights.items()
        for key, array in weights.items()
    }
    for key, (array, gradient) in checks.items():
        directions = case.rng.normal(size=(3, *array.shape))
        found = (directions * gradient).reshape(3, -1).sum(axis=1)
        assert relative_error(found, case.slopes(array, directions), floor=1e-3) < 1e-6, key


@every_network
@settings(max_examples=5)
@given(data=st.data())
def test_a_batch_gradient_is_the_mean_of_its_pairs(name, data):
    case = Case(name, "cython", data)
    alone = [case.gradients([n], dropout=False) for n in range(3)]
    for together, each in zip(case.gradients(dropout=False), zip(*alone, strict=True), strict=True):
        assert relative_error(together, np.mean(each, axis=0)) < 1e-10


@every_network
@settings(max_examples=5)
@given(data=st.data())
def test_an_answer_does_not_depend_on_the_batch(name, data):
    case = Case(name, "cython", data)
    together = case.network.forward(case.examples.batch(np.arange(3)))[0]
    batches = (case.network.prepare([each], case.embed).batch(np.arange(1)) for each in case.trees)
    alone = np.concatenate([case.network.forward(batch)[0] for batch in batches])
    assert relative_error(alone, together) < 1e-10


@pytest.mark.parametrize(("name", "symmetric"), [("paper-1", True), ("aligned", False)])
@settings(max_examples=5)
@given(data=st.data())
def test_only_the_aligned_network_knows_text_from_hypothesis(name, symmetric, data):
    case = Case(name, "cython", data)
    text, hypothesis = Tree(["two", "dog", "runs"], [1, 2, -1]), case.trees[0][1]
    examples = case.network.prepare([(text, hypothesis), (hypothesis, text)], case.embed)
    one_way, other_way = case.network.forward(examples.batch(np.arange(2)))[0]
    assert (relative_error(one_way, other_way) < 1e-10) == symmetric
