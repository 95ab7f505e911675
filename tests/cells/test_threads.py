"""The same thread count gives the same bits, whoever runs each part."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tests.cells.problems import assert_close, batch_problem, cast, cut_into, lean
from treelstm_np import threads
from treelstm_np.cells import get_cell
from treelstm_np.errors import InputError

FLOAT32 = np.dtype(np.float32)


@pytest.fixture
def problem(name):
    return cast(batch_problem(name, trees=20, D=40, H=50), FLOAT32)


@pytest.mark.parametrize("count", [2, 7, 100])
def test_results_repeat_exactly(name, problem, count):
    layer = get_cell(name)
    alone = lean(layer, problem)
    with cut_into(count, FLOAT32):
        first = lean(layer, problem)
        for pause in [0, 0, 0, 0.01]:  # the workers fall asleep
            time.sleep(pause)
            assert_close(lean(layer, problem), first, 0)
    assert_close(first, alone, 1e-5)


def test_python_threads_may_share_a_layer(name, problem):
    layer = get_cell(name)

    def work(_):
        with threads.limit(2):
            return lean(layer, problem)

    with cut_into(2, FLOAT32), ThreadPoolExecutor(3) as pool:
        expected = lean(layer, problem)
        for found in pool.map(work, range(30)):
            assert_close(found, expected, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_workers(name, problem):
    layer = get_cell(name)
    with cut_into(2, FLOAT32):
        expected = lean(layer, problem)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: assert_close(lean(layer, problem), expected, 0), daemon=True
        )
        child.start()
        child.join(60)
    assert child.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_the_kernel_starts_only_the_threads_that_it_is_allowed():
    script = """if True:
        import os
        import numpy as np
        from treelstm_np import threads
        from treelstm_np.cells import Inputs, child_sum, get_cell
        from treelstm_np.trees import Forest
        weights = child_sum.init_weights(np.random.default_rng(0), 300, 150)
        layer, inputs = get_cell(), Inputs(np.ones((500, 300)), np.arange(500))
        threads.load_blas()
        before = len(os.listdir("/proc/self/task"))
        for n in (1, 3, 2):
            with threads.limit(n):
                layer.encode(Forest([[-1, 0]] * 250), inputs, weights)
            print(len(os.listdir("/proc/self/task")) - before)
    """
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"0", b"2", b"2"]


def test_blas_has_one_thread_inside_a_limit_and_its_own_outside():
    def blas_threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    threads.load_blas()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with threads.limit(3):
            with threads.limit(1):
                assert threads.current() == 1
            assert (threads.current(), blas_threads()) == (3, [1] * len(before))
        assert (threads.current(), blas_threads()) == (1, before)


def test_scipy_is_imported_only_when_needed_and_then_obeys_the_open_limit():
    script = """if True:
        import sys
        import numpy as np
        from threadpoolctl import threadpool_info
        from treelstm_np import threads
        from treelstm_np.cells import Inputs, get_cell
        from treelstm_np.trees import Forest
        layer = get_cell()
        weights = layer.init_weights(np.random.default_rng(0), 9, 9)
        with threads.limit(1):
            for N in (1, 500):
                layer.encode(Forest([[-1]] * N), Inputs(np.ones((N, 9)), np.arange(N)), weights)
                print("scipy.linalg" in sys.modules)
            print(all(pool["num_threads"] == 1 for pool in threadpool_info()))
    """
    env = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    small, large, limited = subprocess.check_output([sys.executable, "-c", script], env=env).split()
    assert (large, limited) == (b"True", b"True")
    assert small == b"False" or sys.platform == "win32"  # MSVC's build has no tiles


def test_the_count_is_at_least_one_and_by_default_within_the_cores():
    assert 1 <= threads.default() <= min(os.cpu_count(), threads.MOST_BY_DEFAULT)
    with pytest.raises(InputError, match="at least 1"), threads.limit(0):
        pass
