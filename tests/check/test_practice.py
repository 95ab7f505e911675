"""The practice cells: distinct, the same everywhere, and solvable with the course's rules."""

import hashlib
import re

import numpy as np
import pytest

from treelstm_np.check import gradcheck, practice
from treelstm_np.check.diagnose.source import load_text

NUMBERS = range(1, practice.COUNT + 1)
SLOPES = {
    np.tanh: lambda a: 1 - np.tanh(a) ** 2,
    np.arctan: lambda a: 1 / (1 + a**2),
    np.sin: np.cos,
    np.exp: np.exp,
    np.sqrt: lambda a: 0.5 / np.sqrt(a),
}


class Value(np.lib.mixins.NDArrayOperatorsMixin):
    """An array that knows the rules for a sum, a product and a function, and no others.

    It shows that a backward pass exists, without being the text of an answer.
    """

    def __init__(self, array, sources=()):
        self.array, self.sources, self.gradient = np.asarray(array), sources, 0 * array

    def __array_ufunc__(self, ufunc, method, *inputs):
        a, b = (getattr(z, "array", z) for z in (inputs[0], inputs[-1]))
        rules = {
            np.add: (lambda dz: dz, lambda dz: dz),
            np.subtract: (lambda dz: dz, lambda dz: -dz),
            np.multiply: (lambda dz: dz * b, lambda dz: dz * a),
            np.divide: (lambda dz: dz / b, lambda dz: -dz * a / b**2),
            np.matmul: (
                lambda dz: np.outer(dz, b) if b.ndim == 1 else dz @ b.T,
                lambda dz: np.outer(a, dz) if a.ndim == 1 else a.T @ dz,
            ),
        }.get(ufunc, [lambda dz: dz * SLOPES[ufunc](a)])
        return Value(ufunc(*(a, b)[: len(inputs)]), list(zip(inputs, rules, strict=True)))

    def __len__(self):
        return len(self.array)

    @property
    def T(self):
        return Value(self.array.T, [(self, np.transpose)])

    def sum(self, axis=0):
        return Value(self.array.sum(axis), [(self, lambda dz: dz * np.ones_like(self.array))])

    def mean(self):
        return self.sum() / len(self)

    def add(self, dz):
        """A reused value adds up its contributions, and so does one that was broadcast."""
        dz = dz.sum(axis=tuple(range(dz.ndim - self.array.ndim)))
        self.gradient = self.gradient + dz
        for value, rule in self.sources:
            if isinstance(value, Value):
                value.add(np.asarray(rule(dz)))


def load(n):
    return load_text(practice.source(n), f"practice{n}.py")


def by_the_rules(cell):
    def node_backward(w, cache, *dstates):
        weights = {name: Value(weight) for name, weight in w.items()}
        arguments = [Value(array) for array in cache[: 1 + len(dstates)]]
        for state, dstate in zip(cell.node_forward(weights, *arguments), dstates, strict=False):
            state.add(dstate)
        return {k: v.gradient for k, v in weights.items()}, *(v.gradient for v in arguments)

    return node_backward


def node(cell, K, D=4, H=3):
    """Weights and arguments. Weights of one name are the same in every cell."""
    rng = np.random.default_rng(0)
    weights = {
        name: np.random.default_rng(list(name.encode())).normal(size=weight.shape)
        for name, weight in cell.init_weights(rng, D, H).items()
    }
    states = cell.node_forward.__code__.co_argcount - 2
    return weights, [rng.normal(size=D), *rng.normal(size=(states, K, H))]


def test_the_cells_never_change():
    text = "".join(re.search(r"(?s)def init.*cache =", practice.source(n))[0] for n in NUMBERS)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "1d490292b6e558aa"


def test_each_cell_is_another_function_and_every_gradient_follows_from_the_rules():
    results = set()
    for n in NUMBERS:
        cell = load(n)
        weights, arguments = node(cell, K=2)
        *states, cache = cell.node_forward(weights, *arguments)
        results.add(states[0].round(9).tobytes())
        dweights, *rest = by_the_rules(cell)(weights, cache, *np.ones_like(states))
        gradients = [*dweights.values(), *rest]
        assert all(gradient.any() for gradient in gradients), n  # the children count, too

        e = [np.cos(z) for z in (*weights.values(), *arguments)]
        moved = [z + 1e-30j * np.cos(z) for z in (*weights.values(), *arguments)]
        *states, _ = cell.node_forward(dict(zip(weights, moved)), *moved[len(weights) :])  # noqa: B905
        slope = sum(map(np.vdot, gradients, e))
        assert slope == pytest.approx(np.sum(states).imag * 1e30, rel=1e-9), n
    assert len(results) == practice.COUNT


@pytest.mark.parametrize(
    "n", [pytest.param(n, marks=[pytest.mark.slow] * (n != 400)) for n in NUMBERS[9::10]]
)
def test_a_right_backward_pass_passes(n):
    cell = load(n)
    report = gradcheck(cell, node_backward=by_the_rules(cell))
    assert report, report
    assert not report.untested


def test_the_states_stay_small_in_a_large_tree():
    for n in NUMBERS[::7]:
        cell, rng = load(n), np.random.default_rng(n)
        weights, (x, *children) = cell.init_weights(rng, 50, 50), node(cell, 0, 50, 50)[1]
        for _ in range(20):
            *states, _ = cell.node_forward(weights, x, *children)
            children = [np.tile(state, (3, 1)) for state in states]
        assert np.abs(states[0]).max() <= np.pi / 2, n


def test_they_grow_harder():
    lengths = [len(practice.source(n).splitlines()) for n in NUMBERS]
    easy, medium, hard = np.reshape(lengths, (3, -1)).mean(axis=1)
    assert easy + 2 < medium < hard - 2


@pytest.mark.parametrize("n", [1, 300, 600])
def test_the_blank_is_told_where_to_start(n):
    fault = gradcheck(load(n)).fault
    assert "still to write" in " ".join(fault.hints)
    assert fault.missing.uses[0].code.startswith(("h = ", "o = "))


def test_the_command_writes_one(invoke, tmp_path):
    file = tmp_path / "mine.py"
    assert invoke("gradcheck", "--new", str(file), "--practice", "7").exit_code == 0
    assert file.read_text("utf-8") == practice.source(7).replace("THIS_FILE", "mine")
    for words, message in [
        (["--practice", "7"], "goes with --new"),
        (["--new", str(tmp_path / "other.py"), "--practice", "0"], "choose from 1 to 600"),
    ]:
        result = invoke("gradcheck", *words)
        assert result.exit_code != 0
        assert message in result.stderr
    assert list(tmp_path.iterdir()) == [file]
