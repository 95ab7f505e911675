"""The search space, and the candidates that are drawn from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from treelstm_np.errors import InputError, option

MAX_CANDIDATES = 10_000


@dataclass(frozen=True)
class Range:
    """A range for a random search to draw from. The draws are integers if both ends are.

    Args:
        low: The lowest value, 0 or more.
        high: The highest value.
        log: Draw uniformly on a log scale, as is usual for a learning rate.

    Raises:
        InputError: If the range does not rise, or a log scale starts at 0.
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.low < self.high < math.inf or (self.log and self.low == 0):
            raise InputError(
                f"{self.low}..{self.high} is no range: it must rise, from 0 or more "
                "(from above 0 on a log scale)"
            )

    def rvs(self, random_state: np.random.RandomState) -> float:
        """Draw one value. scikit-learn's `ParameterSampler` calls this method.

        Args:
            random_state: The generator to draw from.

        Returns:
            The value, rounded to three significant digits.
        """
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        low, high = self.low, self.high + whole  # so that rounding down can reach the top
        fraction = random_state.uniform()
        value = low * (high / low) ** fraction if self.log else low + (high - low) * fraction
        value = int(value) if whole else float(f"{value:.3g}")  # short enough to type
        return min(max(value, self.low), self.high)


Space: TypeAlias = Mapping[str, Sequence[Any] | Range]


def candidates(space: Space, trials: int | None, seed: int) -> list[dict[str, Any]]:
    """Every combination, or with `trials` that many random ones. Duplicates are dropped."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    ranges = [name for name, values in space.items() if isinstance(values, Range)]
    lists = {name: values for name, values in space.items() if not isinstance(values, Range)}
    if "seed" in space:
        raise InputError(f"the seed is not a setting to choose: use {option('seeds')}")
    for name, values in lists.items():
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise InputError(f"{name} needs a list of one or more values to try, or a range")
    if ranges and trials is None:
        raise InputError(f"{ranges[0]} is a range, so say how many to draw with {option('trials')}")
    size = math.inf if ranges else math.prod(map(len, lists.values()))
    count = size if trials is None else min(trials, size)
    if not 1 <= count <= MAX_CANDIDATES:
        raise InputError(
            f"a search has from 1 to {MAX_CANDIDATES:,} candidates, and this has {count:,}: "
            f"{option('trials', 20)} draws 20 of them"
        )
    given = dict(space) | {name: list(values) for name, values in lists.items()}
    drawn = (
        ParameterGrid(given)
        if count == size
        else ParameterSampler(given, int(count), random_state=seed % 2**32)
    )
    ordered = ({name: candidate[name] for name in space} for candidate in drawn)
    return list({repr(candidate): candidate for candidate in ordered}.values())
