"""How many threads the maths may use.

The kernel divides its work among threads of its own. A BLAS that started more threads would only
compete with them, so inside `limit` BLAS has one. Apple's Accelerate cannot be limited in this
way: set VECLIB_MAXIMUM_THREADS=1 before starting Python.
"""

import operator
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from treelstm_np.errors import InputError

# Threads divide the hidden units. Beyond four, a thread's part of 150 units is too narrow to gain.
MOST_BY_DEFAULT = 4

_count = ContextVar("threads", default=1)

# BLAS's setting belongs to the whole process: the first `limit` sets it and the last restores it.
_lock = threading.Lock()
_open_limits = 0
_blas_limit = ExitStack()


@cache
def default() -> int:
    """The physical cores that this process may use, up to `MOST_BY_DEFAULT`."""
    from joblib import cpu_count

    return min(int(cpu_count(only_physical_cores=True)), MOST_BY_DEFAULT)


def count(given: int | None) -> int:
    """The number of threads that a user asked for, as a plain integer, or else the default."""
    return default() if given is None else operator.index(given)


def current() -> int:
    """The number of threads that the kernel may use here: one, outside any `limit`."""
    return _count.get()


@contextmanager
def limit(n: int) -> Iterator[None]:
    """Within the block, compute on at most n threads, BLAS included.

    Args:
        n: The number of threads. It applies to calls from the Python thread that opens the block.

    Yields:
        Nothing. The earlier limit is restored when the block ends.

    Raises:
        InputError: n is below 1.

    Examples:
        >>> with limit(2):
        ...     current()
        2
    """
    global _open_limits
    if n < 1:
        raise InputError(f"threads must be at least 1, not {n}")
    with _lock:
        if not _open_limits:
            _limit_blas()
        _open_limits += 1
    token = _count.set(n)
    try:
        yield
    finally:
        _count.reset(token)
        with _lock:
            _open_limits -= 1
            if not _open_limits:
                _blas_limit.close()


def load_blas() -> Any:
    """Import SciPy's BLAS for the kernel, and apply any open `limit` to it."""
    from scipy.linalg import cython_blas

    with _lock:
        if _open_limits:
            _limit_blas()
    return cython_blas


def _limit_blas() -> None:
    _blas_limit.enter_context(_blas_pools("scipy.linalg" in sys.modules).limit(limits=1))


@cache
def _blas_pools(with_scipy: bool) -> Any:
    """NumPy and SciPy each bring a BLAS. Finding those that are loaded takes milliseconds."""
    import numpy as np  # noqa: F401  (only a library that is loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
