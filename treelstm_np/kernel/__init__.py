"""The modules compiled from csrc/, and the choice among them."""

import importlib
import importlib.util
import os
from functools import cache
from types import ModuleType

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.errors import InputError, MissingResourceError, option

MISSING = (
    "the Cython kernel is not available ({error}). To build it, install a C compiler, unset "
    "TREELSTM_NO_KERNEL and run `pip install -e .` in the project's folder. "
    "Or use the slower NumPy reference: {backend}"
)


def _module(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"{__name__}.{name}")
    except ImportError as error:
        message = MISSING.format(error=error, backend=option("backend", "numpy"))
        raise MissingResourceError(message) from None


def instruction_sets() -> list[str]:
    """Those that were built and that this processor can run, the fastest first."""
    runnable = _module("float32_portable").instruction_sets()
    return [name for name in runnable if importlib.util.find_spec(f"{__name__}.float32_{name}")]


def instruction_set() -> str:
    """The one that float32 uses: the fastest, unless TREELSTM_SIMD names another."""
    offered = instruction_sets()
    name = os.environ.get("TREELSTM_SIMD", "").lower() or offered[0]
    if name not in offered:
        raise InputError(f"TREELSTM_SIMD is {name!r}, but the choice here is {', '.join(offered)}")
    return name


@cache
def load(dtype: np.dtype[np.generic]) -> ModuleType:
    """The kernel for float32 or float64."""
    if dtype == np.float64:
        return _module("float64")
    if dtype == np.float32:
        return _module(f"float32_{instruction_set()}")
    raise InputError(f"the kernel works in float32 and float64, not in {dtype}")


def contiguous(dtype: np.dtype[np.generic], *arrays: Array) -> list[Array]:
    """The arrays in C order and of one type, as the kernel needs them. Most are not copied."""
    return [np.ascontiguousarray(array, dtype) for array in arrays]
