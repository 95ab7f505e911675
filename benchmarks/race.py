"""Time the systems in turn, each in a process of its own, once they agree on the loss."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.breakdown import profile
from benchmarks.systems import Kernel, PyTorch, Reference
from benchmarks.workloads import Workload

SYSTEMS: dict[str, Any] = {"kernel": Kernel, "pytorch": PyTorch, "numpy": Reference}
TOLERANCE = 1e-3  # Adam magnifies float32's rounding where a gradient is nearly zero
SETTLE = 0.1  # seconds in which the last system's idle threads stop spinning
HELD_TO_AVX2 = {
    "TREELSTM_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
Ask = Callable[..., Any]  # from a system's name, a function and its arguments to the result

_held: dict[str, Any] = {}  # in a system's process, that system


@contextmanager
def processes(avx2: bool) -> Iterator[Ask]:
    """A process for each system, whose libraries all run at their best, or are all held to AVX2."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ))
        for name in (*HELD_TO_AVX2, "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.pop(name, None)
        os.environ.update(HELD_TO_AVX2 if avx2 else {})
        spawn = multiprocessing.get_context("spawn")
        pools = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in SYSTEMS}
        yield lambda name, function, *args: pools[name].submit(function, *args).result()


def race(
    ask: Ask, work: Workload, counts: Sequence[int], rounds: int, methods: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """For each count of threads, the seconds that each system's `methods` took in each round."""
    require_same_losses({name: ask(name, _enter, name, work) for name in SYSTEMS})
    for count in counts:
        ask("kernel", _call, "kernel", "use", count)
        row = {"threads": count, "blas": ask("pytorch", _call, "pytorch", "use", count)}
        row["parts"], row["operations"] = ask("kernel", _profile)  # this also warms it up
        for seed, method, name in product(range(rounds), methods, ("kernel", "pytorch")):
            time.sleep(SETTLE * (count > 1))
            times = row.setdefault(method, {}).setdefault(name, [])
            times.append(ask(name, _call, name, method, seed))
        if count == 1:
            row["reference"] = min(ask("numpy", _call, "numpy", "epoch", seed) for seed in (0, 0))
        yield row


def require_same_losses(losses: dict[str, list[float]]) -> None:
    if not all(np.allclose(found, losses["numpy"], TOLERANCE, 0) for found in losses.values()):
        raise SystemExit(f"the losses differ, so times would mean nothing: {losses}")


def _enter(name: str, work: Workload) -> Any:
    _held[name] = SYSTEMS[name](work)
    return SYSTEMS[name].losses(work)


def _call(name: str, method: str, *args: Any) -> Any:
    return getattr(_held[name], method)(*args)


def _profile() -> tuple[dict[str, float], float]:
    return profile(_held["kernel"])
