"""The files of one run: their names, and the lock that keeps two runs apart."""

import enum
import hashlib
import itertools
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from treelstm_np import storage
from treelstm_np.data.memory import Source
from treelstm_np.errors import InputError, option
from treelstm_np.files import check_output
from treelstm_np.model import migration, own_cell
from treelstm_np.model.model import Model
from treelstm_np.settings import MEANINGS
from treelstm_np.training.checkpoint import difference

CURVE_MARK = "treelstm-np learning curve"  # in the PNG's metadata, to tell it from a user's picture


@dataclass(frozen=True)
class Outputs:
    """The model's path, and the files that go beside it."""

    model: Path
    overwrite: bool = False

    @property
    def checkpoint(self) -> Path:
        """It exists while the run is unfinished."""
        return Path(f"{self.model}.checkpoint")

    @property
    def curve(self) -> Path:
        """The picture of the learning curve."""
        return Path(f"{self.model}.png")

    @property
    def paths(self) -> tuple[Path, Path, Path]:
        """All three files."""
        return self.model, self.checkpoint, self.curve

    def is_finished(self) -> bool:
        """Is there a model, and no unfinished run to replace it?"""
        return self.model.exists() and not self.checkpoint.exists()

    def stored_run(self) -> dict[str, Any]:
        """The identity of the run that wrote these files. It is empty if none can be read."""
        with suppress(InputError):
            if self.checkpoint.exists():
                record = storage.read(self.checkpoint, "checkpoint")[0]
                run = record["run"]
            else:
                record = storage.read(self.model, "model")[0]
                run = record["report"].get("run", {})
            version = run.get("format", record["format"])  # a run keeps the format it began in
            return run and migration.upgrade_settings(run, version) | {"format": version}
        return {}

    def continued(self, run: dict[str, Any], given: Collection[str]) -> dict[str, Any]:
        """The identity under which `run` would resume from these files.

        A run of an earlier release keeps its own values for the settings that were not `given`,
        since the presets have changed. It also keeps its way of reading the vectors.
        """
        stored = self.stored_run()
        if not stored:
            return run
        if stored["format"] < storage.FORMAT_VERSION:
            run = run | {name: stored[name] for name in MEANINGS if name not in given}
            if self.checkpoint.exists() and (stored["format"] == 1 or "data" not in given):
                run["data"] = stored["data"]  # that release read or parsed some texts differently
        if own_cell.same(stored["cell"], run["cell"]):
            run = run | {"cell": stored["cell"]}
        return run if difference(stored, run) else run | stored

    def save(self, model: Model) -> None:
        """Write the model, and only then remove its checkpoint."""
        model.save(self.model, overwrite=True)  # `claim` has allowed this
        self.checkpoint.unlink(missing_ok=True)

    def draw(self, report: dict[str, Any], title: str) -> str | None:
        """Write the picture and return its path, unless a user's own file has its name."""
        from treelstm_np.viz.curves import save_learning_curve

        if self.has_foreign_curve() and not self.overwrite:
            return None
        save_learning_curve(self.curve, report, title, CURVE_MARK)
        return str(self.curve)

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


class Out(enum.Enum):
    """What the command line gives as `out` when the user names no file."""

    NEXT_FREE = enum.auto()


@dataclass(frozen=True)
class Destination:
    """Where a run is asked to write. A path that may not be written is refused at once.

    Attributes:
        out, resume, overwrite: As for `train`.
        inputs: What the run reads, which it may never replace.
    """

    out: Source | Out | None
    resume: bool
    overwrite: bool
    inputs: Sequence[Any]

    def __post_init__(self) -> None:
        resume = option("resume", True)
        if self.resume and self.out is None:
            raise InputError(f"{resume} needs the {option('out')} of the run to carry on")
        if self.resume and self.overwrite:
            raise InputError(
                f"{resume} carries a run on and {option('overwrite', True)} starts afresh: "
                "choose one"
            )
        if isinstance(self.out, str | os.PathLike):
            with self._claim_path(Path(self.out)):
                pass

    def claim(
        self, run: dict[str, Any], given: Collection[str]
    ) -> AbstractContextManager[Outputs | None]:
        """Keep other runs off this run's files. Its identity finds them if no path was named."""
        if not isinstance(self.out, Out):
            return nullcontext() if self.out is None else self._claim_path(Path(self.out))
        path = find_run(run, given) if self.resume else None
        return self._claim_path(path) if path else claim_next_free()

    @contextmanager
    def _claim_path(self, path: Path) -> Iterator[Outputs]:
        outputs = Outputs(path, self.overwrite)
        check_output(*outputs.paths, overwrite=True, inputs=self.inputs)
        try:
            lock = outputs.lock().acquire()
        except Timeout:
            raise InputError(
                f"another run is writing {path}: choose another {option('out')}"
            ) from None
        with lock:
            if not self.resume:
                if outputs.checkpoint.exists() and not self.overwrite:
                    raise InputError(
                        f"{path} has an unfinished run: add {option('resume', True)} to carry on, "
                        f"or {option('overwrite', True)} to start again"
                    )
                check_output(*outputs.paths, overwrite=self.overwrite)
            elif outputs.has_foreign_curve() and not outputs.is_finished():
                raise InputError(
                    f"{outputs.curve} is not this run's learning curve, and would be replaced: "
                    "move it"
                )
            yield outputs


@contextmanager
def claim_next_free() -> Iterator[Outputs]:
    """Claim the first free name of `model.safetensors`, `model-2.safetensors` and so on."""
    for n in itertools.count(1):
        outputs = Outputs(Path("model.safetensors" if n == 1 else f"model-{n}.safetensors"))
        try:
            lock = outputs.lock().acquire()  # first, or two runs could see one name as free
        except Timeout:
            continue
        with lock:
            if not any(map(os.path.lexists, outputs.paths)):
                check_output(*outputs.paths)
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
