"""Time the systems in turn, each in a process of its own, once they agree on the loss."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.breakdown import profile
from benchmarks.systems import Kernel, PyTorch, Reference
from benchmarks.workloads import Case, Corpus

SYSTEMS: dict[str, Any] = {"kernel": Kernel, "pytorch": PyTorch, "numpy": Reference}
TOLERANCE = 1e-3  # Adam magnifies float32's rounding where a gradient is nearly zero

_held: dict[str, Any] = {}  # in a system's process, that system


def process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def race(corpus: Corpus, case: Case, rounds: int) -> dict[str, Any]:
    """The record of one case. Its processes are new, so that their peaks of memory are its own."""
    with ExitStack() as stack:
        processes = {name: stack.enter_context(process()) for name in SYSTEMS}

        def ask(name: str, function: Callable[..., Any], *args: Any) -> Any:
            return processes[name].submit(function, *args).result()

        names = list(SYSTEMS)
        require_same_losses(case, {name: ask(name, _enter, name, corpus, case) for name in names})
        if case.threads > 1:
            names.remove("numpy")  # it has only one
        quick = ["kernel", "pytorch"] if case.single_pairs else []
        timed = {"epoch": names, "one_pair": quick, "one_forward": quick}
        times: dict[str, dict[str, list[float]]] = {method: {} for method in timed}
        for _, method in product(range(rounds), timed):
            for name in timed[method]:
                times[method].setdefault(name, []).append(ask(name, _call, method))
        peak = {name: ask(name, peak_memory) for name in names}
        parts, operations = ask("kernel", _profile)
    return case._asdict() | {
        "hidden": case.settings(corpus).hidden,
        **times,
        "peak": peak,
        "parts": parts,
        "operations": operations,
    }


def require_same_losses(case: Case, losses: dict[str, list[float]]) -> None:
    if not all(np.allclose(found, losses["numpy"], TOLERANCE, 0) for found in losses.values()):
        raise SystemExit(f"{case}: the losses differ, so times would mean nothing: {losses}")


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    if sys.platform == "linux":  # where `getrusage` starts from the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _enter(name: str, corpus: Corpus, case: Case) -> Any:
    _held["system"] = SYSTEMS[name](corpus, case)
    return _held["system"].losses()


def _call(method: str) -> Any:
    return getattr(_held["system"], method)()


def _profile() -> tuple[dict[str, float], int]:
    return profile(_held["system"])
