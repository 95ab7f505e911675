"""What the kernel is handed, and what it refuses."""

import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from tests.cells.problems import assert_close, batch_problem, cast, lean, traced
from treelstm_np import kernel
from treelstm_np.cells import Inputs, get_cell, nary
from treelstm_np.check.problems import Problem, random_problem
from treelstm_np.errors import InputError, MissingResourceError
from treelstm_np.trees import Forest


def read_only(array):
    array = array.copy()
    array.setflags(write=False)
    return array


def strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


@pytest.mark.parametrize("arrange", [read_only, strided, np.asfortranarray])
def test_arrays_may_be_read_only_or_scattered(name, backend, arrange):
    problem, layer = batch_problem(name, trees=3, D=4, H=3), get_cell(name, backend)
    forest, (table, rows), weights, dh = problem
    weights = {key: arrange(weight) for key, weight in weights.items()}
    inputs = Inputs(arrange(table), arrange(rows.astype(np.int32)))
    arranged = Problem(forest, inputs, weights, arrange(dh))
    assert_close(traced(layer, arranged), traced(layer, problem), 1e-14)
    assert_close(
        lean(layer, arranged, arrange(forest.roots)), lean(layer, problem, forest.roots), 1e-14
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": np.array([0, 1, 2])}, "node 2 reads row 2 of a table of 2 rows"),
        ({"rows": np.array([0, -1, 0])}, "node 1 reads row -1"),
        ({"rows": np.array([0, 1])}, "2 rows for 3 nodes"),
        ({"rows": np.zeros(3)}, "whole numbers"),
        ({"nodes": np.array([3])}, "no node 3"),
        ({"nodes": np.array([-1])}, "no node -1"),
        ({"table": np.zeros((2, 4))}, r"W has the shape \(8, 3\), and should have \(8, 4\)"),
        ({"table": np.zeros(3)}, "expected a table"),
        ({"table": np.zeros((2, 3), complex)}, "float32 and float64"),
        ({"U": np.zeros((8, 1))}, "U has the shape"),
        ({"b": np.zeros(9)}, "b has the shape"),
        ({"forest": [[-1, 0, 0]]}, "needs a Forest"),
        ({"dh": np.zeros((2, 2))}, "dh has the shape"),
        ({"dW": np.zeros((8, 2))}, "cannot write"),
        ({"dW": np.zeros((8, 3), np.float32)}, "cannot write"),
        ({"dW": read_only(np.zeros((8, 3)))}, "cannot write"),
        ({"dW": strided(np.zeros((8, 3)))}, "cannot write"),
        ({"dtable": np.zeros((1, 3))}, "cannot write"),
    ],
)
def test_a_wrong_argument_is_refused(change, message):
    forest, inputs, weights, dh = random_problem(Forest([[-1, 0, 0]]), np.random.default_rng(0))
    layer = get_cell()

    def run(forest, table, rows, W, U, b, dh, nodes=None, dW=None, dtable=None):
        _, memo = layer.encode(forest, Inputs(table, rows), {"W": W, "U": U, "b": b}, nodes)
        dweights = {"W": W.copy() if dW is None else dW, "U": U.copy(), "b": b.copy()}
        layer.encode_backward(memo, dh, dweights, dtable)

    arguments = {"forest": forest, **inputs._asdict(), **weights, "dh": dh}
    run(**arguments)
    with pytest.raises(InputError, match=message):
        run(**arguments | change)


def test_the_binary_cell_refuses_a_third_child(backend):
    forest, rng = Forest([[-1], [-1, 0, 0, 0]]), np.random.default_rng(0)
    problem = random_problem(forest, rng, init_weights=nary.init_weights)
    with pytest.raises(InputError, match="node 1 has 3 children"):
        lean(get_cell("nary", backend), problem)


def test_a_memo_outlives_later_batches_and_the_callers_indices(name):
    layer = get_cell(name)
    first, second = (batch_problem(name, 4, D=4, H=3, seed=seed) for seed in (0, 1))
    expected = lean(layer, first)
    nodes = np.arange(len(first.forest))
    h, memo = layer.encode(*first[:3], nodes)
    nodes[:] = 0
    lean(layer, second)
    dweights = {key: np.empty_like(weight) for key, weight in first.weights.items()}
    layer.encode_backward(memo, first.dh, dweights)
    assert_close(expected, dweights | {"h": h}, 0)


def test_a_later_batch_allocates_no_scratch():
    layer, problem = get_cell(), cast(batch_problem("child_sum", 50, D=8, H=64), np.float32)
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        layer.encode(*problem[:3], problem.forest.roots)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] / 5


def test_a_layer_can_be_pickled(name, backend):
    layer, problem = get_cell(name, backend), batch_problem(name, 2, D=4, H=3)
    expected = lean(layer, problem)
    assert_close(lean(pickle.loads(pickle.dumps(layer)), problem), expected, 0)


@pytest.fixture
def choose_again():
    kernel.load.cache_clear()
    yield
    kernel.load.cache_clear()


def test_a_missing_kernel_is_an_error_that_says_how_to_build_it(monkeypatch, choose_again):
    monkeypatch.setitem(sys.modules, "treelstm_np.kernel.float32_portable", None)
    with pytest.raises(MissingResourceError, match=r"C compiler.*pip install.*backend.*numpy"):
        get_cell()
    assert lean(get_cell(backend="numpy"), batch_problem("child_sum", 1, D=2, H=2))["h"].any()


def test_the_instruction_set_is_chosen_at_run_time(monkeypatch, choose_again):
    monkeypatch.delenv("TREELSTM_SIMD", raising=False)
    assert kernel.load(np.dtype(np.float32)).__name__.endswith(kernel.instruction_sets()[0])
    older_processor = sys.modules["treelstm_np.kernel.float32_portable"]
    monkeypatch.setattr(older_processor, "instruction_sets", lambda: ["portable"])
    assert kernel.instruction_set() == "portable"
    monkeypatch.setenv("TREELSTM_SIMD", "avx2")
    with pytest.raises(InputError, match="the choice here is portable"):
        kernel.instruction_set()


def test_the_checked_build_stops_at_a_bad_index(dtype):
    """An ordinary build has nothing to test here, unless a checked one was asked for."""
    module = kernel.load(dtype)
    assert module.bounds_checked or os.environ.get("TREELSTM_BOUNDS_CHECK") != "1"
    if not module.bounds_checked:
        return
    script = """if True:
        import numpy as np
        from {name} import ChildSum, Plan, dtype
        from treelstm_np.trees import Forest
        plan = Plan(Forest([[-1]]), np.array([{row}]), 9, True)  # it is promised nine rows
        arrays = [np.ones(shape, dtype) for shape in [(2, 1), (4, 1), (4, 1), 4]]
        ChildSum(plan, *arrays, np.array([0]), []).forward(1)
    """
    for row, stops in [(1, False), (2, True)]:
        command = [sys.executable, "-c", script.format(name=module.__name__, row=row)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode != 0, "out of bounds" in done.stderr) == (stops, stops)


def test_the_processor_offers_what_numpy_finds_in_it():
    found = np._core._multiarray_umath.__cpu_features__
    offered = kernel.load(np.dtype(np.float64)).instruction_sets()
    assert ("avx2" in offered) == (found["AVX2"] and found["FMA3"])
    if sys.platform != "darwin":  # see setup.py
        assert ("avx512" in offered) == (found["AVX512F"] and found["AVX512VL"])
