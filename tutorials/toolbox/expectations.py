"""What the checks use to compare an answer with the right one."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from toolbox.guards import Draw
from treelstm_np.cells import child_sum
from treelstm_np.check import assert_gradients
from treelstm_np.check.numerical import complex_step, relative_error


def expect(name: str, yours: Any, right: ArrayLike, tolerance: float = 1e-7) -> None:
    """Raise AssertionError, saying how they differ, unless the two are the same numbers."""
    if yours is None or yours is Ellipsis:
        raise AssertionError(f"{name} is {yours}. Is a line unfinished, or a `return` missing?")
    yours, right = np.asarray(yours), np.asarray(right)
    if yours.dtype.kind not in "biufc":
        raise AssertionError(f"{name} should be numbers, and is {yours}")
    if yours.shape != right.shape:
        raise AssertionError(f"{name} has the shape {yours.shape}, and should have {right.shape}")
    yours, right = 1.0 * yours, 1.0 * right
    error = relative_error(yours, right, floor=1e-2)  # a saturated gate leaves only rounding
    if error <= tolerance:
        return
    lines = [f"{name} is wrong."]
    if error < 1e-3 or right.size > 40:  # rounded or shortened rows could look equal
        worst = np.unravel_index(np.abs(yours - right).argmax(), right.shape)
        lines.append(f"The relative error is {error:.1e}, and may be {tolerance:.0e} at most.")
        if worst:
            lines.append(f"The largest difference is at {list(map(int, worst))}:")
        lines += [f"    yours  {yours[worst]:.16g}", f"    right  {right[worst]:.16g}"]
    else:
        with np.printoptions(precision=6, linewidth=88, suppress=False):
            for who, z in [("yours", yours), ("right", right)]:
                lines.append(f"    {who}  {np.array2string(z, prefix=' ' * 11)}")
    if right.size > 1 and right.any() and 1e-3 < error < np.inf:
        factor = np.vdot(right, yours).real / np.vdot(right, right).real
        if factor and relative_error(yours, factor * right) < 1e-6:
            lines.append(f"Every entry is {factor:.4g} times what it should be.")
    raise AssertionError("\n".join(lines))


def expect_all(yours: Any, **right: Any) -> None:
    """`expect` for each value that a function returned, in order. None in `right` accepts any."""
    if not isinstance(yours, tuple | list) or len(yours) != len(right):
        raise AssertionError(f"Return {len(right)} values: {', '.join(right)}.")
    for (name, value), answer in zip(right.items(), yours, strict=True):
        if isinstance(value, dict):
            expect_dict(name, answer, value)
        elif value is not None:
            expect(name, answer, value)


def expect_dict(name: str, yours: Any, right: dict[str, Any], tolerance: float = 1e-7) -> None:
    """`expect`, key by key."""
    if not isinstance(yours, dict) or yours.keys() != right.keys():
        raise AssertionError(f"{name} should be a dict with the keys {', '.join(right)}.")
    for key in right:
        expect(f'{name}["{key}"]', yours[key], right[key], tolerance)


def expect_node_backward(answer: Callable[..., Any], draw: Draw) -> None:
    """Check a backward step for the package's `node_forward`. The checker explains a wrong one."""
    rng, D, H = np.random.default_rng(0), 3, 2
    weights, (dh, dc) = child_sum.init_weights(rng, D, H), draw.gradient(2, H)
    for K in (0, 1, 2, 3, 7):
        cache = child_sum.node_forward(weights, draw(D), *draw(2, K, H))[2]
        right = child_sum.node_backward(weights, cache, dh, dc)
        named = dict(zip((f"With K = {K}, dweights", "dx", "dh_k", "dc_k"), right, strict=True))
        with explained_by_checker(node_forward=child_sum.node_forward, node_backward=answer):
            expect_all(answer(weights, cache, dh, dc), **named)


@contextmanager
def explained_by_checker(**cell: Callable[..., Any]) -> Iterator[None]:
    """If the block fails, prefer the gradient checker's report, which names the wrong line."""
    try:
        yield
    except (AssertionError, ValueError):
        # The checker reads the learner's own source, so it must not see the guards.
        functions: dict[str, Any] = {name: inspect.unwrap(cell[name]) for name in cell}
        assert_gradients(**{"init_weights": child_sum.init_weights, **functions})
        raise


def gradients(loss: Callable[..., Any], **values: Any) -> dict[str, Any]:
    """The true gradient of `loss(**values)` for each value `z`, under the name `dz`."""

    def gradient(name: str) -> Any:
        return complex_step(lambda z: loss(**values | {name: z}), values[name])

    return {f"d{name}": gradient(name) for name in values}
