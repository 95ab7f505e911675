import sys

import numpy as np
import pytest

from tests.cells.problems import cut_into
from treelstm_np import kernel
from treelstm_np.cells import BACKENDS, CELLS
from treelstm_np.errors import MissingResourceError


@pytest.fixture(autouse=True)
def no_ignored_errors(monkeypatch):
    """In a checked build, a function that may not raise reports its IndexError this way."""
    ignored = []
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    yield
    assert not ignored


def instruction_sets():
    try:
        return kernel.instruction_sets()
    except MissingResourceError:
        return ["portable"]  # its tests will fail, and the reference's can still run


@pytest.fixture(scope="module", params=list(CELLS))
def name(request):
    return request.param


@pytest.fixture(scope="module", params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture(scope="module", params=["float64", *instruction_sets()])
def dtype(request):
    """Each compiled module that this processor can run, chosen as a user would choose it."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param != "float64":
            patch.setenv("TREELSTM_SIMD", request.param)
        kernel.load.cache_clear()
        yield np.dtype(np.float64 if request.param == "float64" else np.float32)
    kernel.load.cache_clear()


@pytest.fixture(params=[1, 3], ids=["1 thread", "3 threads"])
def thread_count(request, dtype):
    with cut_into(request.param, dtype):
        yield request.param
