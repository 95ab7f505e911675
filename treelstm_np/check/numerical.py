"""Numerical gradients, which need only the forward pass.

`f` takes an array shaped like `x`. If it returns one number, the result is the gradient, shaped
like `x`; if it returns an array, that array's axes come last. `x` itself is never changed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from treelstm_np.arrays import Array

Function = Callable[[Array], Any]


def central_difference(f: Function, x: ArrayLike, step: float = 1e-5) -> Array:
    """(f(x + step) - f(x - step)) / (2 step), entry by entry. Good to about 1e-10 in float64.

    Args:
        f: The function.
        x: The point at which to differentiate it.
        step: The size of the perturbation.

    Returns:
        The derivative for each entry of x.

    Example:
        >>> central_difference(lambda x: np.sum(x**2), [1.0, 3.0]).round(6).tolist()
        [2.0, 6.0]
    """
    x = np.asarray(x, np.float64)
    return _each_entry(x, lambda e: (np.array(f(x + step * e)) - f(x - step * e)) / (2 * step))


def complex_step(f: Function, x: ArrayLike, step: float = 1e-30) -> Array:
    """Im f(x + i step) / step, entry by entry. Nothing is subtracted, so it is good to 1e-15.

    `f` must carry complex numbers all the way. Through `np.abs` the answer is silently wrong.

    Args:
        f: The function.
        x: The point at which to differentiate it.
        step: The size of the perturbation.

    Returns:
        The derivative for each entry of x.
    """
    x = np.asarray(x, np.float64)
    return _each_entry(x, lambda e: np.imag(f(x + 1j * step * e)) / step)


def relative_error(a: ArrayLike, b: ArrayLike, floor: float = 1e-300) -> float:
    """The largest gap between a and b, over the largest entry of either: 0 to 2, or infinity.

    Arrays smaller than `floor` are measured against it, so that noise around a true zero is not
    taken for a fault. A NaN gives infinity, and so passes no tolerance.

    Args:
        a: An array.
        b: An array of the same shape.
        floor: The least value to divide by.

    Returns:
        The relative error.

    Raises:
        ValueError: The shapes differ.
    """
    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape:
        raise ValueError(f"cannot compare shape {a.shape} with shape {b.shape}")
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return np.inf
    gap, size_a, size_b = (float(np.abs(z).max(initial=0)) for z in (a - b, a, b))
    return gap / max(size_a, size_b, floor)


def _each_entry(x: Array, slope: Function) -> Array:
    """Call `slope` with each direction e, which is 1 at one entry of x and 0 at the rest."""
    slopes = np.array([slope(np.eye(1, x.size, n).reshape(x.shape)) for n in range(x.size)])
    return slopes.reshape(x.shape + slopes.shape[1:])
