"""The files of one run, and the rule that no earlier run's are overwritten unasked."""

import hashlib
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from treelstm_np.errors import InputError


@dataclass(frozen=True)
class Outputs:
    """The model's path, and the files that go beside it."""

    model: Path

    @property
    def checkpoint(self) -> Path:
        """There while the run is unfinished."""
        return self.model.with_name(f"{self.model.name}.checkpoint")

    @property
    def curve(self) -> Path:
        """The picture of the learning curve."""
        return self.model.with_name(f"{self.model.name}.png")

    @property
    def lock(self) -> FileLock:
        """Held while a run is writing these files. The system frees it if the run is killed."""
        name = hashlib.sha256(bytes(self.model.resolve())).hexdigest()[:16]
        return FileLock(Path(tempfile.gettempdir()) / f"treelstm-{name}.lock", timeout=0)

    def taken(self) -> bool:
        """Has a run, finished or not, left files here?"""
        return self.model.exists() or self.checkpoint.exists()

    def busy(self) -> bool:
        """Is another run writing here now?"""
        try:
            with self.lock:
                return False
        except Timeout:
            return True


def default_path(*, resume: bool) -> Path:
    """The first free name of `model.safetensors`, `model-2...`; to resume, the last used."""
    last = None
    for n in itertools.count(1):
        outputs = Outputs(Path("model.safetensors" if n == 1 else f"model-{n}.safetensors"))
        if not outputs.taken() and not outputs.busy():
            break
        if last is None or outputs.checkpoint.exists() or not last.checkpoint.exists():
            last = outputs  # an unfinished run is the likelier one to be meant
    return (last if resume and last else outputs).model


@contextmanager
def claim(path: Path, *, resume: bool, overwrite: bool) -> Iterator[Outputs]:
    """Make sure, before any slow work, that this run may write at `path` and is able to."""
    outputs = Outputs(path)
    if resume and overwrite:
        raise InputError("--resume carries a run on and --overwrite starts afresh: choose one")
    if path.is_dir():
        raise InputError(f"{path} is a folder; --out names a file, such as {path / 'model'}")
    if outputs.taken() and not (resume or overwrite):
        raise InputError(
            f"{path} has an unfinished run: add --resume to carry on, or --overwrite to start again"
            if outputs.checkpoint.exists()
            else f"{path} exists already: choose another --out, or add --overwrite"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None
    if outputs.busy():
        raise InputError(f"another run is writing {path}: choose another --out")
    with outputs.lock:
        yield outputs
