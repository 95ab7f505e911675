"""The mean and spread of a figure over several random seeds."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from treelstm_np.errors import InputError


def check_seeds(seeds: int) -> None:
    """Refuse a number of seeds that cannot be meant."""
    if not isinstance(seeds, Integral) or not 1 <= int(seeds) <= 1000:
        raise InputError(f"seeds is how many seeds to train with, from 1 to 1,000, not {seeds}")


def spread(values: Sequence[float]) -> dict[str, Any]:
    """The `mean`, the sample standard deviation `sd` (`None` for one value), and the `values`."""
    sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "sd": sd, "values": list(values)}


def show_spread(figure: dict[str, Any], *, percent: bool = True) -> str:
    """Such as `82.0 ± 0.4`, or `0.8612 ± 0.0020`."""
    parts = (figure[name] for name in ("mean", "sd") if figure[name] is not None)
    return " ± ".join(f"{100 * part:.1f}" if percent else f"{part:.4f}" for part in parts)
