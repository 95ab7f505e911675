"""The state of an unfinished run, and a file from which it resumes exactly."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from treelstm_np import storage
from treelstm_np.arrays import Weights
from treelstm_np.errors import InputError, option

SECONDS_BETWEEN = 2.0  # so that very short epochs are not spent writing files


@dataclass
class Progress:
    """The state after some epochs. Random generators need none: each epoch seeds its own.

    Attributes:
        history: For each member of the ensemble, one record for each of its epochs.
        best: Each member's arrays at its best epoch: `member0`, and if tuned `member0.table`.
        live: The current weights and optimiser state of each unfinished member, as `member0.w`.
    """

    history: list[list[dict[str, Any]]] = field(default_factory=list)
    best: Weights = field(default_factory=dict)
    live: Weights = field(default_factory=dict)


def difference(stored: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """How two runs differ, if they do. A key that an earlier release did not store is ignored."""
    for name, value in wanted.items():
        was = stored.get(name, None if name in ("data", "init") else value)
        if (value | was if isinstance(was, dict) else was) != value:
            return name if name in ("data", "init") else f"{name} ({was}, not {value})"
    return None


def check_same_run(path: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse to resume a run that had other settings or data."""
    if differs := difference(stored, wanted):
        raise InputError(
            f"{path}: that run had different {differs}. To resume it, repeat its command with "
            f"{option('resume', True)}; for a new run, leave that out and choose another "
            + option("out")
        )


class Checkpoint:
    """A run's checkpoint file, and the `progress` that it holds: none, if there is no file yet.

    Args:
        path: The file.
        run: Identifies the run, so that no other can resume from it.
    """

    def __init__(self, path: Path, run: dict[str, Any]) -> None:
        self.path, self.run, self._next_write = path, run, -float("inf")
        self.progress, self.format = Progress(), storage.FORMAT_VERSION
        if path.exists():
            record, arrays = storage.read(path, "checkpoint")
            check_same_run(path, record["run"], run)
            self.progress.history, self.format = record["history"], record["format"]
            for key, array in arrays.items():
                part, name = key.split(".", 1)
                getattr(self.progress, part)[name] = array

    def save(self) -> None:
        """Write the file, unless it was written a moment ago."""
        if time.monotonic() < self._next_write:
            return
        arrays = {f"best.{name}": array for name, array in self.progress.best.items()}
        arrays |= {f"live.{name}": array for name, array in self.progress.live.items()}
        record = {"run": self.run, "history": self.progress.history}
        storage.write(self.path, "checkpoint", record, arrays)
        self._next_write = time.monotonic() + SECONDS_BETWEEN
