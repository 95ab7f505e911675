"""Where a run has got to, and a file from which it can carry on exactly."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from treelstm_np import storage
from treelstm_np.arrays import Weights
from treelstm_np.errors import InputError

SECONDS_BETWEEN = 2.0  # so that very short epochs are not spent writing files


@dataclass
class Progress:
    """No generator's state is here: each epoch's is seeded from the epoch's number."""

    # For each member of the ensemble begun so far, one record for each of its epochs.
    history: list[list[dict[str, Any]]] = field(default_factory=list)
    best: Weights = field(default_factory=dict)  # each member's weights at its best epoch
    live: Weights = field(default_factory=dict)  # the last member's weights and optimiser state


def check_same_run(path: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse to resume a run that had other settings or data."""
    for name, value in wanted.items():
        if stored.get(name) != value:
            detail = "" if name == "data" else f" ({stored.get(name)}, not {value})"
            raise InputError(
                f"{path}: that run had different {name}{detail}. To resume it, repeat its "
                "command with --resume; for a new run, choose another --out or add --overwrite"
            )


class Checkpoint:
    """A run's checkpoint file. `run` says what the run is, so that no other can resume from it."""

    def __init__(self, path: Path, run: dict[str, Any]) -> None:
        self.path, self.run = path, run
        self._written = -float("inf")

    def load(self) -> Progress:
        """What the file holds, or a fresh start if there is no file."""
        if not self.path.exists():
            return Progress()
        record, arrays = storage.read(self.path, "checkpoint")
        check_same_run(self.path, record["run"], self.run)
        progress = Progress(record["history"])
        for key, array in arrays.items():
            part, name = key.split(".", 1)
            getattr(progress, part)[name] = array
        return progress

    def save(self, progress: Progress) -> None:
        """Write the file, unless it was written a moment ago."""
        if time.monotonic() - self._written < SECONDS_BETWEEN:
            return
        arrays = {f"best.{name}": array for name, array in progress.best.items()}
        arrays |= {f"live.{name}": array for name, array in progress.live.items()}
        record = {"run": self.run, "history": progress.history}
        storage.write(self.path, "checkpoint", record, arrays)
        self._written = time.monotonic()
