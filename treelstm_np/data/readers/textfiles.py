"""Bytes to lines of text, for every reader: gzip, encodings and the limits on size."""

import gzip
import io
import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer

from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2**30  # twice SNLI's training file
MAX_EXPANSION = 100  # real corpora shrink about tenfold
# In order of trust. Left to choose among all encodings, the detector garbles short files.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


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
    """Refuse content of `size` bytes, which came out of `packed` bytes, past either limit."""
    if size > MAX_BYTES:
        raise InputError(f"{name}: it holds more than the limit of {MAX_BYTES // 2**20:,} MB")
    if size > max(2**25, MAX_EXPANSION * packed):
        raise InputError(
            f"{name}: it unpacks to more than the limit of {MAX_EXPANSION} times its size"
        )


def read_bytes(path: PathLike) -> bytes:
    """A whole file, unpacked."""
    content = io.BytesIO()
    with open_bytes(path) as file:
        check_size(path, size := Path(path).stat().st_size, size)
        raw: Any = file.fileobj if isinstance(file, gzip.GzipFile) else file
        while block := file.read(2**20):
            content.write(block)
            check_size(path, content.tell(), raw.tell() if raw.seekable() else MAX_BYTES)
    return content.getvalue()


def _choose_encoding(content: bytes, name: PathLike) -> str:
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    encoding = next((encoding for encoding in ENCODINGS if encoding in possible), "utf_8")
    if encoding == "cp1252":
        # Any bytes pass for Windows-1252, even those of two files joined, one of them UTF-8.
        if utf8 := re.search(rb"\xc3[\x80-\xbf]|\xe2\x80|\xef\xbb\xbf", content):
            line = content.count(b"\n", 0, utf8.start()) + 1
            raise InputError(
                f"{name}:{line}: this line looks like UTF-8, but others are in another encoding. "
                "Save the file as UTF-8, or give --encoding"
            )
        log.info(f"{name} is not UTF-8, so it is read as Windows-1252; --encoding names another.")
    return encoding


def decode_lines(content: bytes, name: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file's content, one at a time and without their ends."""
    encoding = encoding or ("utf_8" if content.isascii() else _choose_encoding(content, name))
    empty = True
    try:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), encoding), 1):
            if "\0" in line:
                raise InputError(
                    f"{name}:{number}: a zero byte: this is not text, or needs --encoding utf-16-le"
                )
            line = line.rstrip("\n").lstrip("\ufeff")  # files that were joined have several marks
            empty = empty and not line.strip()
            yield line
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding") from None
    except UnicodeError:
        raise InputError(
            f"{name}:{_first_undecodable(content, encoding)}: this is not {encoding} text: "
            "save it as UTF-8, or give --encoding"
        ) from None
    if empty:
        raise InputError(f"{name}:1: the file is empty")


def _first_undecodable(content: bytes, encoding: str) -> int:
    """The line of the fault. A stream decodes ahead of its lines, so it cannot tell."""
    try:
        content.decode(encoding)
    except UnicodeError as error:
        return content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    return 1


def first_line(lines: Iterator[str], comment: str | None = None) -> tuple[str, Iterator[str]]:
    """The first line that is neither blank nor a comment, stripped; and all the lines again."""
    seen = []
    for line in lines:
        seen.append(line)
        if (text := line.strip()) and text[0] != comment:
            return text, chain(seen, lines)
    return "", iter(seen)


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    """The lines of a text file, plain or gzipped, without their ends. Line n is item n - 1."""
    return list(decode_lines(read_bytes(path), path, encoding))
