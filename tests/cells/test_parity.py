"""The kernel equals the reference, array by array, in every build and on several threads."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.cells.problems import assert_close, batch_problem, cast, lean, problems, traced
from treelstm_np.cells import CELLS, Inputs, get_cell
from treelstm_np.check.problems import random_problem
from treelstm_np.trees import Forest

pytestmark = pytest.mark.usefixtures("thread_count")
TOLERANCE = {"float64": 1e-12, "float32": 2e-5}


def compare(name, problem, dtype, nodes):
    problem = cast(problem, dtype)
    exact = cast(problem, np.float64)
    compiled, reference = get_cell(name, "cython"), get_cell(name, "numpy")
    for found, expected in [
        (traced(compiled, problem), traced(reference, exact)),
        (lean(compiled, problem, nodes), lean(reference, exact, nodes)),
    ]:
        assert {array.dtype for array in found.values()} == {dtype}
        assert_close(found, expected, TOLERANCE[dtype.name])


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_forest_and_any_nodes_read(name, dtype, data):
    problem = data.draw(problems(name, max_size=40))
    nodes = data.draw(st.lists(st.integers(0, len(problem.forest) - 1), min_size=1))
    compare(name, problem, dtype, np.array(nodes))


@pytest.mark.parametrize(
    ("trees", "D", "H", "words"),
    [(2, 300, 150, 12), (30, 33, 16, 3), (70, 50, 53, 300), (15, 20, 70, 300)],
)
def test_batches_as_in_training(name, dtype, trees, D, H, words):
    problem = batch_problem(name, trees, D, H, words)
    compare(name, problem, dtype, problem.forest.roots)


@pytest.mark.parametrize("H", [5, 21])
def test_deep_trees_with_children_shared_between_levels(name, dtype, H):
    """Each step of a comb takes a leaf from three words. So many levels make U be transposed."""
    comb = [j + 2 - j % 2 for j in range(30)] + [-1]
    rng, forest = np.random.default_rng(0), Forest([comb, comb, [2, 2, -1]])
    problem = random_problem(forest, rng, 6, H, CELLS[name].reference.init_weights)
    inputs = Inputs(rng.normal(size=(3, 6)), rng.integers(3, size=len(forest)))
    compare(name, problem._replace(inputs=inputs), dtype, forest.roots)


def test_many_trees_with_few_units_are_divided_among_the_threads(name, dtype, thread_count):
    problem = batch_problem(name, trees=50, D=4, H=17, words=3)
    memo = get_cell(name).encode(*problem[:3])[1]
    assert (type(memo).__name__ == "Shards") == (thread_count > 1)
    compare(name, problem, dtype, np.arange(len(problem.forest))[::-2].repeat(2))
