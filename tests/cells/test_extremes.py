"""Very deep and very wide trees, and numbers at the ends of their range."""

import platform

import numpy as np
import pytest
from scipy.special import expit

from tests.cells.problems import assert_close, batch_problem, cast, lean
from treelstm_np.cells import CELLS, Inputs, get_cell
from treelstm_np.check.problems import random_problem
from treelstm_np.trees import Forest


def chain_problem(name, length):
    forest = Forest([[*range(1, length), -1]])
    return random_problem(
        forest, np.random.default_rng(0), 3, 2, CELLS[name].reference.init_weights
    )


def test_a_chain_of_100_000_nodes(name):
    """The gates forget, so the top of the chain is like a short chain of the same words."""
    problem = chain_problem(name, 100_000)
    (table, rows), dh = problem.inputs, problem.dh
    short = chain_problem(name, 300)._replace(
        inputs=Inputs(table, rows[-300:]), weights=problem.weights, dh=dh[-300:]
    )
    found = lean(get_cell(name), problem, problem.forest.roots)
    assert_close(found, lean(get_cell(name, "numpy"), short, short.forest.roots), 1e-9)


@pytest.mark.parametrize("length", [2_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_the_reference_goes_deeper_than_python_can_recurse(length):
    problem = chain_problem("child_sum", length)
    assert_close(lean(get_cell(backend="numpy"), problem), lean(get_cell(), problem), 1e-10)


def test_a_node_with_10_000_children():
    problem = random_problem(Forest([[-1] + [0] * 10_000]), np.random.default_rng(0))
    problem.weights["U"] /= 10_000  # or the sum would saturate the gates
    assert_close(lean(get_cell(backend="numpy"), problem), lean(get_cell(), problem), 1e-10)


def squashed(a):
    """The kernel's sigmoid(a) and tanh(a), read off a leaf whose biases are `a`."""
    parts = []
    for b in np.array_split(a, 1 + len(a) // 203):  # whole vectors, and a few numbers left over
        H = len(b)
        weights = {"W": np.zeros((4 * H, 1), a.dtype), "U": np.zeros((4 * H, H), a.dtype)}
        inputs = Inputs(np.zeros((1, 1), a.dtype), np.zeros(1, np.intp))
        trace = get_cell().forward(Forest([[-1]]), inputs, weights | {"b": np.tile(b, 4)})
        parts.append([trace.i[0], trace.u[0]])
    return np.concatenate(parts, axis=1)


def test_the_error_of_sigmoid_and_tanh(dtype):
    """The bounds that docs/performance.md states."""
    sizes = np.concatenate([np.geomspace(1e-37, 3e38, 10_000), np.linspace(0, 20, 40_000)])
    a = np.concatenate([sizes, -sizes]).astype(dtype)
    sigmoid, tanh = squashed(a)
    exact = a.astype(np.float64)
    bound = 2.5e-7 if dtype == np.float32 else 1e-15
    np.testing.assert_allclose(tanh, np.tanh(exact), rtol=bound, atol=0)
    np.testing.assert_allclose(sigmoid, expit(exact), rtol=bound, atol=2e-38)
    assert (sigmoid.min() >= 0, sigmoid.max(), tanh.min(), tanh.max()) == (True, 1, -1, 1)


def test_infinity_saturates_and_a_nan_stays_a_nan(dtype):
    a = np.tile(np.array([np.inf, -np.inf, np.nan, -np.nan, 0], dtype), 7)
    expected = np.tile([[1, 0, np.nan, np.nan, 0.5], [1, -1, np.nan, np.nan, 0]], 7)
    np.testing.assert_allclose(squashed(a), expected, rtol=0, atol=2e-38)


def test_a_nan_reaches_its_own_root_and_no_other(name, dtype, thread_count):
    problem = cast(batch_problem(name, trees=12, D=21, H=19, words=30), dtype)
    forest, (table, rows) = problem.forest, problem.inputs
    table[rows[-1], -1] = np.nan
    found = lean(get_cell(name), problem, forest.roots)
    reads_it = np.add.reduceat(rows == rows[-1], forest.starts[:-1]) > 0
    assert 0 < reads_it.sum() < 12
    np.testing.assert_array_equal(np.isnan(found["h"]), np.tile(reads_it[:, None], 19))
    assert np.isnan(found["W"]).any()


def test_a_nan_does_not_linger_in_the_scratch(name, dtype, thread_count):
    layer, clean = get_cell(name), cast(batch_problem(name, trees=5, D=21, H=19), dtype)
    spoilt = cast(batch_problem(name, trees=9, D=21, H=19, seed=1), dtype)
    spoilt.inputs.table[:] = np.nan
    lean(layer, spoilt)
    assert_close(lean(layer, clean), lean(get_cell(name), clean), 0)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="only x86 is slowed")
def test_denormals_are_flushed_in_the_kernel_and_nowhere_else(dtype, thread_count):
    problem = cast(batch_problem("child_sum", trees=5, D=21, H=19), dtype)
    found = lean(get_cell(), problem._replace(dh=problem.dh * 1e-40))
    assert found["W"].any() == (dtype == np.float64)
    assert np.float32(1e-37) / np.float32(1000) > 0
