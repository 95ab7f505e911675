"""A cell is one file and one row, and any cell that meets the checker's contract can be trained."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.cells.problems import assert_close, batch_problem, lean, traced
from tests.check.cells import gru, levels
from treelstm_np.cells import CELLS, CellSpec, Inputs, add_cell, child_sum, get_cell
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest


def node_functions(**changes):
    names = ("init_weights", "node_forward", "node_backward")
    return SimpleNamespace(**{name: getattr(child_sum, name) for name in names} | changes)


def custom_layer(module):
    return get_cell(add_cell(module, str(id(module))), "numpy")


def test_a_row_without_a_kernel_never_runs_another_cell(monkeypatch):
    monkeypatch.setitem(CELLS, "gru", CellSpec("Tree-GRU", gru))
    with pytest.raises(InputError, match="Tree-GRU has no compiled kernel"):
        get_cell("gru")
    assert get_cell("gru", "numpy").init_weights(np.random.default_rng(0), 2, 3)["W"].shape == (
        2,
        9,
    )


def test_a_custom_cell_that_was_not_loaded_is_asked_for():
    with pytest.raises(InputError, match=r"custom cell.*give that cell"):
        get_cell("custom:abc123", "numpy")


def test_the_general_walk_equals_the_reference():
    layer, problem = custom_layer(node_functions()), batch_problem("child_sum", 4, D=3, H=5)
    layer.init_weights(np.random.default_rng(0), 3, 5)
    assert_close(lean(layer, problem), lean(get_cell(backend="numpy"), problem), 1e-14)
    found, expected = traced(layer, problem), traced(get_cell(backend="numpy"), problem)
    assert found["f"].shape == (len(problem.forest), 0)
    assert_close(found, {name: expected[name] for name in ("h", "dh", "dc", "U")}, 1e-14)


def liberties():
    """No c, no rng, a constant, a scalar weight, "dW" keys, None, and changes in place."""

    def init_weights(D, H):
        return {"W": np.random.randn(H, D), "gain": 0.5, "power": 1}  # noqa: NPY002

    def node_forward(w, x, h_k):
        x *= 2
        h = np.tanh(w["W"] @ x + w["gain"] * h_k.sum(axis=0)) ** w["power"]
        return h, (x, h_k, h)

    def node_backward(w, cache, dh):
        x, h_k, h = cache
        dh *= 1 - h**2
        dweights = {"dW": np.outer(dh, x), "gain": np.sum(h_k @ dh) if len(h_k) else None}
        dh_k = np.tile(w["gain"] * dh, (len(h_k), 1)) if len(h_k) else None
        return dweights, 2 * dh @ w["W"], dh_k

    return SimpleNamespace(**locals())


@pytest.mark.parametrize("module", [gru, levels, liberties()], ids=["gru", "levels", "liberties"])
def test_gradients_match_finite_differences(module):
    layer, problem = custom_layer(module), batch_problem("child_sum", 3, D=3, H=4)
    weights = layer.init_weights(np.random.default_rng(0), 3, 4)
    assert_close(layer.init_weights(np.random.default_rng(0), 3, 4), weights, 0)
    forest, (table, rows), _, dh = problem = problem._replace(weights=weights)
    found, rng = lean(layer, problem), np.random.default_rng(1)
    for name, value in (weights | {"table": table}).items():
        direction, losses = rng.normal(size=value.shape), []
        for step in (1e-6, -1e-6):
            moved = weights | {"table": table} | {name: value + step * direction}
            inputs = Inputs(moved.pop("table"), rows)
            losses.append(np.sum(layer.encode(forest, inputs, moved)[0] * dh))
        slope = (losses[0] - losses[1]) / 2e-6
        assert np.sum(found[name] * direction) == pytest.approx(slope, 1e-5)


def test_a_cell_with_dropout_gets_the_generator_only_in_training():
    seen = []

    def node_forward(weights, x, h_k, c_k, rng=None):
        seen.append(rng)
        return child_sum.node_forward(weights, x, h_k, c_k)

    layer, rng = custom_layer(node_functions(node_forward=node_forward)), np.random.default_rng(0)
    arguments = Forest([[-1]]), Inputs(np.ones((1, 2)), np.arange(1)), layer.init_weights(rng, 2, 3)
    layer.encode(*arguments, rng=rng)
    layer.encode(*arguments)
    assert seen == [rng, None]


def test_a_number_of_children_that_the_cell_does_not_list_is_refused():
    layer = custom_layer(node_functions(CHILDREN=(0, 2)))
    weights = layer.init_weights(np.random.default_rng(0), 2, 3)
    with pytest.raises(InputError, match=r"node 1 has 1 children.*takes 0 or 2"):
        layer.encode(Forest([[1, -1]]), Inputs(np.ones((2, 2)), np.arange(2)), weights)
