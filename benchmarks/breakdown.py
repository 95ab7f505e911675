"""Where a training step's time goes, and how much arithmetic it does."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.linalg.blas import sgemm

from benchmarks.systems import Kernel, seconds
from treelstm_np import threads
from treelstm_np.cells.compiled import CompiledLayer


def sgemm_peak(n: int = 1024) -> float:
    """Floating-point operations a second on one core, in a large product."""
    A, C = (np.ones((n, n), np.float32, order="F") for _ in range(2))
    with threads.limit(1):
        times = [seconds(lambda: sgemm(1, A, A, c=C, overwrite_c=True)) for _ in range(8)]
    return 2 * n**3 / min(times)


def operations(plan: Any, D: int, H: int, wants_dx: bool) -> int:
    """The floating-point operations that a Child-Sum layer's products do, forward and backward."""
    Wx = (3 * plan.words + plan.parent_words) * H * D
    Uh = (3 * (plan.slots - plan.leaves) + plan.roots) * H * H
    return int(2 * ((2 + wants_dx) * Wx + 3 * Uh))  # a multiplication and an addition each


def profile(system: Kernel) -> tuple[dict[str, float], int]:
    """For one epoch: the seconds in each part, and the operations in the cells' products."""
    spent: dict[str, float] = defaultdict(float)
    count = 0
    encode_backward = CompiledLayer.encode_backward

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*args, **options)
            spent[part] += time.perf_counter() - start
            return result

        return wrapper

    def counted(
        layer: CompiledLayer, memo: Any, dh: Any, dweights: Any, dtable: Any = None
    ) -> None:
        nonlocal count
        count += operations(memo.plan, dweights["W"].shape[1], dh.shape[1], dtable is not None)
        encode_backward(layer, memo, dh, dweights, dtable)

    parts: dict[str, tuple[object, str, Callable[..., Any]]] = {
        "batching": (system.examples, "batch", system.examples.batch),
        "cell forward": (CompiledLayer, "encode", CompiledLayer.encode),
        "cell backward": (CompiledLayer, "encode_backward", counted),
        "optimiser": (system.optimiser, "step", system.optimiser.step),
    }
    with ExitStack() as patches:
        for part, (owner, name, function) in parts.items():
            patches.enter_context(patch.object(owner, name, timed(part, function)))
        total = system.epoch()
    return {**spent, "other layers": total - sum(spent.values())}, count
