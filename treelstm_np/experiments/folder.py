"""The `--out` folder of `tune` and `reproduce`: finished runs, and the reports made from them."""

import itertools
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from treelstm_np.errors import InputError, option
from treelstm_np.files import atomic, check_output
from treelstm_np.model.outputs import Outputs

log = logging.getLogger(__name__)


class Folder:
    """A folder that this process has claimed, with `claim_folder`."""

    def __init__(self, path: Path, reports: Sequence[str]) -> None:
        self.path, self.runs = path, path / "runs"
        self._earlier = [path / name for name in reports if (path / name).exists()]

    def report_path(self, name: str) -> Path:
        """Where to write a report. An earlier command's reports move to `earlier/N` first."""
        if self._earlier:
            archives = (self.path / "earlier" / str(n) for n in itertools.count(1))
            archive = next(archive for archive in archives if not archive.exists())
            archive.mkdir(parents=True)
            for report in self._earlier:
                report.rename(archive / report.name)
            log.info(f"The earlier reports are now in {archive}.")
            self._earlier = []
        return self.path / name


@contextmanager
def claim_folder(
    path: Path, reports: Sequence[str], *, resume: bool, inputs: Iterable[Any]
) -> Iterator[Folder]:
    """Lock a folder for one command, so that two at a time cannot replace each other's reports.

    Args:
        path: The folder.
        reports: The names of the files that the command may write in it.
        resume: Whether the folder may hold earlier runs.
        inputs: What the command reads, which none of the reports may replace.
    """
    try:
        held = Outputs(path).lock().acquire()
    except Timeout:
        raise InputError(f"another command is writing to {path}: change {option('out')}") from None
    with held:
        if path.exists() and (path.is_file() or any(path.iterdir())):
            if not (path / "runs").is_dir():
                raise InputError(
                    f"{path} holds something else: {option('out')} must be new or empty"
                )
            if not resume:
                raise InputError(
                    f"{path} has earlier runs: add {option('resume', True)} to build on them, "
                    f"or change {option('out')}"
                )
        check_output(*(path / name for name in reports), overwrite=True, inputs=inputs)
        yield Folder(path, reports)


def write_text(path: Path, content: str) -> None:
    """Write a report or a run's record, all or nothing."""
    with atomic(path) as scratch:
        scratch.write_text(content + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """A finished run's figures."""
    try:
        figures = json.loads(path.read_bytes())
    except ValueError:
        figures = None
    if not isinstance(figures, dict) or not figures.keys() & {"validation", "diverged"}:
        raise InputError(f"{path}: this run's record is damaged: delete it, and the run is redone")
    return figures
