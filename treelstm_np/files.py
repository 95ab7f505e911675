"""Decide whether a path may be written, and write it so that a crash cannot leave half a file."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from treelstm_np.errors import InputError, option

# Which of a folder's files count as its data. A model or a picture may be kept among them.
_DATA_FILE = re.compile(r".*\.(xml|jsonl?|csv|tsv|txt|xlsx|parquet|arrow|conllu?)(\.gz)?", re.I)
_protected: ContextVar[tuple[Any, ...]] = ContextVar("protected", default=())


@contextmanager
def protect(*inputs: Any) -> Iterator[None]:
    """Within the block, `check_output` counts these among the inputs of every call."""
    token = _protected.set((*_protected.get(), *inputs))
    try:
        yield
    finally:
        _protected.reset(token)


def check_output(
    *paths: str | os.PathLike[str] | None, overwrite: bool = False, inputs: Iterable[Any] = ()
) -> None:
    """Refuse paths that may not be written. Call it before the work, with every side file.

    Args:
        paths: The files that will be written. `None` is skipped.
        overwrite: Whether an existing file may be replaced. An input never may.
        inputs: The files and folders that the work reads, or lists of them. Anything else, such
            as `None`, a corpus name or pairs in memory, is skipped.

    Raises:
        InputError: If a path is an input, a folder, an existing file without `overwrite`, the
            same as another of `paths`, or in a place that cannot be written.
    """
    sources = list(_existing([*inputs, *_protected.get()]))
    targets = [Path(path) for path in paths if path is not None]
    for path in targets:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file, such as {path / 'result'}")
        if path.exists() and any(_is_read(path, source) for source in sources):
            raise InputError(f"{path} is one of the inputs, and is never replaced: name a new file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file: choose another name")
    seen = set()
    for path in targets:
        if (resolved := os.path.normcase(os.path.realpath(path))) in seen:
            raise InputError(f"{path} is named for two outputs: give each its own name")
        seen.add(resolved)
        if os.path.lexists(path) and not overwrite:
            raise InputError(
                f"{path} exists already: choose another name, or add {option('overwrite', True)}"
            )
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"{path}: cannot write there: {error.strerror}") from None


def _existing(inputs: Iterable[Any]) -> Iterator[Path]:
    for item in inputs:
        for source in item if isinstance(item, list | tuple) else [item]:
            # Unlike Path.exists, this accepts any string, such as a sentence too long for a name.
            if isinstance(source, str | os.PathLike) and os.path.exists(source):  # noqa: PTH110
                yield Path(source)


def _is_read(path: Path, source: Path) -> bool:
    """Compares the files themselves, so links and other spellings of one name are caught."""
    if not source.is_dir():
        return path.samefile(source)
    data = (file for file in source.iterdir() if _DATA_FILE.fullmatch(file.name))
    return any(file.exists() and path.samefile(file) for file in data)


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which replaces `path` if the block succeeds.

    Raises:
        OSError: If writing fails, as on a full disk. The error names `path`.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Writers choose their format by the suffix, so the end of the name is kept.
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name[-40:]}")
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or str(error.filename or scratch) != str(scratch):
            raise
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        scratch.unlink(missing_ok=True)
