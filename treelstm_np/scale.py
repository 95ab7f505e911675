"""The relatedness scale, from 1 to 5, and how it is cut into bins."""

import math

import numpy as np
from numpy.typing import ArrayLike

from treelstm_np.arrays import Array, Indices
from treelstm_np.errors import InputError

LOWEST, HIGHEST = 1, 5
# Scores this close count as equal. That covers floating-point error (4.3 - 1 is less than 3.3),
# and a third written to six decimals.
SLACK = 5e-7
HALF_STEPS = 9  # the scores that a rater can give: 1, 1.5, ... 5
PARTS = range(1, 11)  # bins to one point of the scale: the widths are 1, 1/2, ... 1/10


def bin_of(scores: ArrayLike, parts: int) -> Indices:
    """Each score's bin of width 1 / parts. Bins are closed on the left, and the last includes 5."""
    bins = np.floor((np.asarray(scores, np.float64) - LOWEST + SLACK) * parts).astype(np.intp)
    return np.minimum(bins, (HIGHEST - LOWEST) * parts - 1)


def edges(parts: int) -> Array:
    """(4 * parts + 1,) where the bins begin and end."""
    return np.arange(LOWEST * parts, HIGHEST * parts + 1) / parts


def nearest_step(scores: ArrayLike) -> Indices:
    """The nearest half-point step, from 0 for a score of 1 to 8 for 5. A tie goes up."""
    return np.floor((np.asarray(scores, np.float64) - LOWEST + SLACK) * 2 + 0.5).astype(np.intp)


def over_one_point(difference: ArrayLike) -> Array:
    """Whether two scores are more than one point apart, which 3.2 and 2.2 are not."""
    over: Array = np.abs(difference) > 1 + SLACK
    return over


def width_name(parts: int) -> str:
    """How reports spell a width: "1", "0.5", "0.333", "0.25"..."""
    return f"{1 / parts:.3g}"


def parts_of(width: float) -> int:
    """How many bins of this width make one point."""
    for parts in PARTS:
        if math.isclose(width * parts, 1, abs_tol=0.025):  # accept 0.33 for 1/3, 0.17 for 1/6
            return parts
    names = ", ".join(map(width_name, PARTS))
    raise InputError(f"the width of a bin is one of {names}, and not {width}")
