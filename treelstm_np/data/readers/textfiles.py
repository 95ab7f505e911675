"""Bytes to lines of text, for every reader: gzip, encodings and the limits on size."""

import gzip
import io
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from treelstm_np.data.readers.options import read_option
from treelstm_np.data.readers.other_formats import refuse_other_format
from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2**30  # twice SNLI's training file
MAX_EXPANSION = 100  # real corpora compress about tenfold
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # UTF-16 and UTF-32 need a byte-order mark


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedIOBase]:
    """Open a file, plain or gzipped, whatever its name."""
    try:
        with Path(path).open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut short ({error})") from None
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def check_size(name: PathLike, size: int, packed: int) -> None:
    """Refuse content of `size` bytes, decompressed from `packed` bytes, past either limit."""
    if size > MAX_BYTES:
        raise InputError(f"{name}: it holds more than the limit of {MAX_BYTES // 2**20:,} MB")
    if size > max(2**25, MAX_EXPANSION * packed):
        raise InputError(
            f"{name}: it unpacks to more than the limit of {MAX_EXPANSION} times its size"
        )


def read_bytes(path: PathLike) -> bytes:
    """A whole file, decompressed if it is gzipped."""
    content = io.BytesIO()
    with open_bytes(path) as file:
        check_size(path, size := Path(path).stat().st_size, size)
        raw: Any = file.fileobj if isinstance(file, gzip.GzipFile) else file
        while block := file.read(2**20):
            content.write(block)
            check_size(path, content.tell(), raw.tell() if raw.seekable() else MAX_BYTES)
    return content.getvalue()


def find_encoding(content: bytes, name: PathLike) -> str:
    """The first of `ENCODINGS` that decodes the whole content."""
    import charset_normalizer

    # These arguments turn off the library's guess from the language, which garbles short files.
    match = charset_normalizer.from_bytes(
        content, 1, 1, threshold=10, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"{name}: the text's encoding is unknown: use UTF-8, or give {read_option('encoding')}"
        )
    if match.encoding == "cp1252":
        log.warning(
            f"{name} is not UTF-8, so it is read as Windows-1252; "
            f"{read_option('encoding')} names another."
        )
    return str(match.encoding)


def decode_lines(content: bytes, name: PathLike, encoding: str) -> Iterator[str]:
    """The lines of a file's content, one at a time and without their ends."""
    try:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), encoding), 1):
            if "\0" in line:
                raise InputError(
                    f"{name}:{number}: a zero byte: this is not text, or needs "
                    f"{read_option('encoding', 'utf-16-le')}"
                )
            yield line.rstrip("\n").lstrip("\ufeff")  # concatenated files keep their BOMs
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding") from None
    except UnicodeError:
        line = content.decode(encoding, "replace").partition("\ufffd")[0]
        number = line.count("\n") + 1
        raise InputError(
            f"{name}:{number}: this is not {encoding} text: save it as UTF-8, or give "
            f"{read_option('encoding')}"
        ) from None


def first_line(lines: Iterator[str], comment: str | None = None) -> tuple[str, Iterator[str]]:
    """The first line that is neither blank nor a comment, stripped; and all the lines again."""
    seen = []
    for line in lines:
        seen.append(line)
        if (text := line.strip()) and text[0] != comment:
            return text, chain(seen, lines)
    return "", iter(seen)


def stream_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text file, plain or gzipped, one at a time and without their ends."""
    content = read_bytes(path)
    refuse_other_format(content, path)
    return decode_lines(content, path, encoding or find_encoding(content, path))
