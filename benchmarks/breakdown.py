"""Where a training step's time goes, and how much arithmetic it does."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.systems import Kernel, seconds
from treelstm_np import threads
from treelstm_np.cells.compiled import CompiledLayer
from treelstm_np.kernel import linear


def sgemm_peak(n: int = 1024) -> float:
    """Floating-point operations a second on one core, in a large product."""
    A, B, C = np.ones((3, n, n), np.float32)
    with threads.limit(1):
        times = [seconds(lambda: np.matmul(A, B, out=C)) for _ in range(20)]
    return 2 * n**3 / min(times)


def operations(plan: Any, U: Any, D: int, wants_dx: bool) -> int:
    """The floating-point operations that a cell's products do, forward and backward."""
    H = U.shape[1] // plan.sides
    Wx = (3 * plan.words + plan.parent_words) * H * D
    Uh = (5 * plan.groups if plan.sides == 2 else 3 * plan.groups + plan.roots) * H * H
    return int(2 * ((2 + wants_dx) * Wx + 3 * Uh))  # a multiplication and an addition each


def profile(system: Kernel) -> tuple[dict[str, float], float]:
    """The seconds in each part of some steps, and the operations in an epoch's products.

    The operations are counted on one thread only.
    """
    spent: dict[str, float] = defaultdict(float)
    count = 0
    encode_backward, linear_backward = CompiledLayer.encode_backward, linear.backward

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*args, **options)
            spent[part] += time.perf_counter() - start
            return result

        return wrapper

    def in_cell(layer: Any, memo: Any, dh: Any, dweights: Any, dtable: Any = None) -> None:
        nonlocal count
        if system.threads == 1:
            count += operations(
                memo.plan, dweights["U"], dweights["W"].shape[1], dtable is not None
            )
        encode_backward(layer, memo, dh, dweights, dtable)

    def in_linear(W: Any, x: Any, dy: Any) -> Any:
        nonlocal count
        count += 6 * W.size * len(x) * (system.threads == 1)  # for y, dW and dx
        return linear_backward(W, x, dy)

    parts: list[tuple[str, object, str, Callable[..., Any]]] = [
        ("batching", system.examples, "batch", system.examples.batch),
        ("cell forward", CompiledLayer, "encode", CompiledLayer.encode),
        ("cell backward", CompiledLayer, "encode_backward", in_cell),
        ("linear layers", linear, "forward", linear.forward),
        ("linear layers", linear, "backward", in_linear),
        ("optimiser", system.optimiser, "step", system.optimiser.step),
        ("optimiser", system.optimiser, "step_vectors", system.optimiser.step_vectors),
    ]
    work, chosen = system.work, system.work.sample(0)
    system.training(chosen[: 4 * work.settings.batch_size])()  # the first steps take new memory
    with ExitStack() as patches:
        for part, owner, name, function in parts:
            patches.enter_context(patch.object(owner, name, timed(part, function)))
        total = seconds(system.training(chosen))
    scale = work.epoch / int(work.sizes[chosen].sum())
    return {**spent, "the rest": total - sum(spent.values())}, count * scale
