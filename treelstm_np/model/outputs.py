"""The files of one run: their names, and the lock that keeps two runs apart."""

import hashlib
import itertools
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from treelstm_np import storage
from treelstm_np.errors import InputError
from treelstm_np.files import check_output
from treelstm_np.settings import MEANINGS
from treelstm_np.training.checkpoint import difference

CURVE_MARK = "treelstm-np learning curve"  # in the PNG's metadata, to tell it from a user's picture


@dataclass(frozen=True)
class Outputs:
    """The model's path, and the files that go beside it."""

    model: Path

    @property
    def checkpoint(self) -> Path:
        """It exists while the run is unfinished."""
        return Path(f"{self.model}.checkpoint")

    @property
    def curve(self) -> Path:
        """The picture of the learning curve."""
        return Path(f"{self.model}.png")

    def is_finished(self) -> bool:
        """Is there a model, and no unfinished run to replace it?"""
        return self.model.exists() and not self.checkpoint.exists()

    def stored_run(self) -> dict[str, Any]:
        """The identity of the run that wrote these files. It is empty if none can be read."""
        with suppress(InputError):
            if self.checkpoint.exists():
                return dict(storage.read(self.checkpoint, "checkpoint")[0]["run"])
            return dict(storage.read(self.model, "model")[0]["report"].get("run", {}))
        return {}

    def continued(self, run: dict[str, Any], given: Collection[str]) -> dict[str, Any]:
        """The identity under which `run` would resume from these files.

        A run of format 1 keeps its own values for the settings that were not `given`, since the
        presets have changed. It also keeps its way of reading the vectors.
        """
        stored = self.stored_run()
        if stored.get("format") == 1:
            run = run | {k: stored[k] for k in MEANINGS if k in stored and k not in given}
            if self.checkpoint.exists():  # its checksum covers the trees as format 1 parsed them
                run["data"] = stored["data"]
        return run if difference(stored, run) else run | stored

    def has_foreign_curve(self) -> bool:
        """Is the picture's name taken by a file that `train` did not write?"""
        if not self.curve.is_file():
            return os.path.lexists(self.curve)
        with self.curve.open("rb") as file:
            return CURVE_MARK.encode() not in file.read(1024)

    def lock(self) -> FileLock:
        """Held while a run is writing these files. The system frees it if the run is killed."""
        name = hashlib.sha256(bytes(self.model.resolve())).hexdigest()[:16]
        return FileLock(Path(tempfile.gettempdir()) / f"treelstm-{name}.lock", timeout=0)


@contextmanager
def claim(path: Path, *, resume: bool, overwrite: bool, inputs: Iterable[Any]) -> Iterator[Outputs]:
    """Make sure that this run may write all its files, and keep other runs off them."""
    outputs, inputs = Outputs(path), list(inputs)
    paths = outputs.model, outputs.checkpoint, outputs.curve
    check_output(*paths, overwrite=True, inputs=inputs)
    with ExitStack() as held:
        try:
            held.enter_context(outputs.lock())
        except Timeout:
            raise InputError(f"another run is writing {path}: choose another --out") from None
        if not resume:
            if outputs.checkpoint.exists() and not overwrite:
                raise InputError(
                    f"{path} has an unfinished run: add --resume to carry on, "
                    "or --overwrite to start again"
                )
            check_output(*paths, overwrite=overwrite)
        elif outputs.has_foreign_curve() and not outputs.is_finished():
            raise InputError(
                f"{outputs.curve} is not this run's learning curve, and would be replaced: move it"
            )
        yield outputs


@contextmanager
def claim_next_free() -> Iterator[Outputs]:
    """Claim the first free name of `model.safetensors`, `model-2.safetensors` and so on."""
    for n in itertools.count(1):
        outputs = Outputs(Path("model.safetensors" if n == 1 else f"model-{n}.safetensors"))
        paths = outputs.model, outputs.checkpoint, outputs.curve
        with ExitStack() as held:
            try:
                held.enter_context(outputs.lock())  # first, or two runs could see one name as free
            except Timeout:
                continue
            if not any(map(os.path.lexists, paths)):
                check_output(*paths)
                yield outputs
                return


def find_run(run: dict[str, Any], given: Collection[str]) -> Path | None:
    """Among the default names, the path of the run to resume.

    That is the newest unfinished run with this identity, or else the newest finished one. Failing
    both it is the newest unfinished run of any kind, so that resuming says how the two differ.
    """
    found = []
    for file in Path().glob("model*"):
        if name := re.fullmatch(r"(model(?:-\d+)?\.safetensors)(\.checkpoint)?", file.name):
            outputs = Outputs(Path(name[1]))
            same = difference(outputs.stored_run(), outputs.continued(run, given)) is None
            unfinished = outputs.checkpoint.exists()
            if same or unfinished:
                found.append((same, unfinished, file.stat().st_mtime_ns, outputs.model))
    return max(found)[-1] if found else None
