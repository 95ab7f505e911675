"""Check the package's own gradients: both cells, the head and whole models."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs, get_cell
from treelstm_np.check.comparing import CENTRAL, COMPLEX, Comparison, compare
from treelstm_np.check.diagnose.reference_cells import CELLS
from treelstm_np.check.problems import random_problem
from treelstm_np.layers import comparison, head, losses
from treelstm_np.networks.objective import Targets, objective
from treelstm_np.settings import settings_for
from treelstm_np.tasks import build_network
from treelstm_np.trees import Forest, Tree

Results = dict[str, Comparison]
BRANCHING = [[3, 3, 3, -1, 3, 4, 4], [1, -1], [-1]]
BINARY = [[2, 2, 5, 4, 5, -1], [1, -1], [-1]]
# Sizes for small copies. A ReLU head needs enough units that some are always active.
PRESETS: dict[str, dict[str, Any]] = {
    "paper-1": {"head": 3},
    "aligned": {"head": 12, "projection": 3, "slots": 7},
    "logic": {"head": 12},
    "trees": {"targets": "nodes", "node_input": "roles", "dropout": 0.2, "input_dropout": 0.2},
}
D, H = 3, 2


class Row(NamedTuple):
    """One parameter's line of the table."""

    part: str
    parameter: str
    backend: str
    error: float
    method: str
    passed: bool


def check_cell(name: str, backend: str, seed: int) -> Results:
    """A forest with repeated words, and a loss at every node."""
    cell, rng = get_cell(name, backend), np.random.default_rng(seed)
    shape = Forest(BINARY if name == "nary" else BRANCHING)
    forest, inputs, weights, dh = random_problem(shape, rng, D, H, CELLS[name].init_weights)
    grads = cell.backward(forest, weights, cell.forward(forest, inputs, weights), dh)
    claimed = {key: g.copy() for key, g in (grads.dweights | {"table": grads.dtable}).items()}

    def loss(values: dict[str, Array]) -> Array:
        moved = Inputs(values.pop("table"), inputs.rows)
        terms: Array = cell.forward(forest, moved, values).h * dh
        return terms

    return compare(loss, weights | {"table": inputs.table}, claimed)


def check_head(seed: int, features: Sequence[str] = comparison.FEATURES) -> Results:
    """Two layers, dropout and both losses."""
    rng, B, C = np.random.default_rng(seed), 12, len(losses.SCORES)
    shapes = head.init_weights(rng, len(features) * H, [4, 3], C)
    values = {name: rng.uniform(-1, 1, weight.shape) for name, weight in shapes.items()}
    values |= {"h_txt": rng.normal(size=(B, H)), "h_hyp": rng.normal(size=(B, H))}
    y, target = rng.integers(C, size=B), losses.sparse_target(rng.uniform(1, 5, B))
    target[0] = 0  # a pair with no score

    def run(weights: dict[str, Array]) -> tuple[Array, Array, head.Cache]:
        h_txt, h_hyp = weights.pop("h_txt"), weights.pop("h_hyp")
        masks = np.random.default_rng(seed)  # the same masks at every perturbation
        logits, cache = head.forward(weights, h_txt, h_hyp, features, 0.2, masks)
        first, dfirst = losses.cross_entropy(logits, y)
        second, dsecond = losses.kl_divergence(logits, target)
        return first + second, dfirst + dsecond, cache

    _, dlogits, cache = run(dict(values))
    dweights, dh_txt, dh_hyp = head.backward(values, cache, dlogits)
    claimed = {name: dweights[name] for name in shapes} | {"h_txt": dh_txt, "h_hyp": dh_hyp}
    return compare(lambda moved: run(moved)[0], values, claimed)


def check_model(preset: str, backend: str, seed: int) -> Results:
    """A small copy of a preset, from word vectors to loss, with its dropout on.

    There are too many numbers to perturb one by one, so each array moves in a random direction.
    """
    settings = settings_for(preset, hidden=H, **PRESETS[preset])
    rng = np.random.default_rng(seed)
    network = build_network(settings, D, 3, rng, backend, np.float64)
    vocabulary = ["a", "dog", "chases", "the", "cat", "runs"]
    sentences = [
        Tree(["a", "dog", "chases", "the", "cat"], [1, 2, -1, 4, 2]),
        Tree(["the", "dog", "runs"], [1, 2, -1]),
        Tree(["the", "cat", "chases", "the", "cat", "runs"], [1, 2, -1, 4, 2, 2]),
    ]
    trees: list[tuple[Tree, ...]] = [*zip(sentences, sentences[1:] + sentences[:1], strict=True)]
    if settings.network == "tree":
        trees = [(tree,) for tree in sentences]
    answers = sum(map(len, sentences)) if settings.targets == "nodes" else len(trees)
    targets = Targets(np.arange(answers) % 3, rng.uniform(1, 5, answers))
    live = network.parameters.named()
    values = {name: rng.uniform(-1, 1, weight.shape) for name, weight in live.items()}
    values["vectors"] = rng.normal(size=(len(vocabulary), D))

    def run(moved: dict[str, Array], backward: bool = False) -> Array:
        """Return the loss, or else the gradient for the vectors."""
        for name, weight in live.items():
            weight[...] = moved[name].real

        def embed(words: Sequence[str]) -> Inputs:
            rows = np.array([vocabulary.index(word) for word in words], np.intp)
            return Inputs(moved["vectors"].real.copy(), rows)

        batch = network.prepare(trees, embed).batch(np.arange(len(trees)))
        outputs, cache = network.forward(batch, np.random.default_rng(seed))
        loss, doutputs = objective(settings, outputs, targets)
        if not backward:
            return loss
        dvectors = np.zeros_like(values["vectors"])
        dvectors[batch.words] = network.backward(cache, doutputs, vectors=True)
        return dvectors

    dvectors = run(values, backward=True)
    claimed = {
        f"{layer}.{name}": gradient.copy()
        for layer, dweights in network.parameters.dweights.items()
        for name, gradient in dweights.items()
    }
    return compare(run, values, claimed | {"vectors": dvectors}, rng=rng)


def rows(backends: Sequence[str], seed: int = 0) -> Iterator[Row]:
    """The whole table. A gradient too small to have been tested does not pass."""
    parts = [(f"{n} cell", b, check_cell(n, b, seed)) for n in CELLS for b in backends]
    parts.append(("head", "numpy", check_head(seed)))  # the same code under either back end
    parts += [(f"{p} model", b, check_model(p, b, seed)) for p in PRESETS for b in backends]
    for part, backend, results in parts:
        for name, result in results.items():
            method = COMPLEX if result.methods == {COMPLEX} else CENTRAL
            passed = result.passed and bool(result.tested.any())
            yield Row(part, name, backend, result.error, method, passed)
