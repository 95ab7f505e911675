"""Stream word vectors from GloVe, word2vec and fastText files, a block at a time.

gensim's loader holds a whole file in memory and fails on GloVe's tokens with spaces.
"""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data.readers.textfiles import open_bytes
from treelstm_np.errors import InputError

BLOCK = 500  # words
MAX_WORDS = 20_000_000
MAX_DIM = 10_000
WORD_BYTES = 10_000
LINE_BYTES = 2**19
_FOREIGN = {
    b"\xba\x16\x4f\x2f": "a whole fastText model: use its .vec file",
    b"PK\x03\x04": "a zip archive: unpack it, and name one of its files",
    b"\x80": "a pickle, which is never loaded: export it with gensim's save_word2vec_format",
    codecs.BOM_UTF16_LE: "UTF-16 text: save it as UTF-8",
    codecs.BOM_UTF16_BE: "UTF-16 text: save it as UTF-8",
}


class Block(NamedTuple):
    """Row r of the matrix `table` (R, D), in float32, is the vector of `words[r]`."""

    words: list[str]
    table: Array


def read_vectors(path: Path) -> Iterator[Block]:
    """Every word of a text or binary file, plain or gzipped, in order."""
    with open_bytes(path) as file:
        start = file.read(4096)
        file.seek(0)
        for magic, what in _FOREIGN.items():
            if start.startswith(magic):
                raise InputError(f"{path}: this is {what}")
        header = re.match(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]+(\d{1,9})[ \t\r]*\n", start)
        promised, dim = (int(header[1]), int(header[2])) if header else (None, None)
        if dim is not None and not 1 <= dim <= MAX_DIM:
            raise InputError(f"{path}:1: a vector has from 1 to {MAX_DIM:,} numbers, not {dim:,}")
        above = file.read(header.end() if header else 3 * start.startswith(codecs.BOM_UTF8))
        if dim and _is_binary(start[len(above) :]):
            blocks = _binary_blocks(file, path, dim)
        else:
            blocks = _text_blocks(_lines(file, path, above.count(b"\n") + 1), path, dim)
        total = 0
        for block in blocks:
            total += len(block.words)
            # Memory use is constant, but a gzip that repeats one row could fill the disk.
            if total > MAX_WORDS or len(block.words) > 50 * len(set(block.words)):
                raise InputError(
                    f"{path}: past word {total - len(block.words):,}, it repeats itself "
                    f"or is over the limit of {MAX_WORDS:,} words"
                )
            yield block
    if not total:
        raise InputError(f"{path}:1: the file has no vectors")
    if promised not in (None, total):
        raise InputError(f"{path}:1: the header promises {promised:,} words, and {total:,} follow")


def _is_binary(body: bytes) -> bool:
    """A text file has only printable bytes after its first word; raw floats have others."""
    first = body.partition(b"\n")[0].partition(b" ")[2]
    if len(first) > 3 and not re.search(rb"[^ -~\t\r]", first) and b"\0" not in body:
        return False
    return bool(re.search(rb"[\0-\x08\x0e-\x1f]", body) or re.search(rb"[\x80-\xff]", first))


def _lines(file: io.BufferedIOBase, path: Path, first: int) -> Iterator[tuple[int, bytes]]:
    blank = 0
    for number in count(first):
        if not (line := file.readline(LINE_BYTES)):
            return
        if b"\r" in line.strip() and re.search(rb"\d ?\r+\S", line):
            raise InputError(f"{path}:{number}: the lines end in CR alone: save them with LF")
        if len(line) == LINE_BYTES:
            raise InputError(f"{path}:{number}: the line is too long for a word and its vector")
        if line := line.rstrip():
            blank = 0
            word = b"\t" * line.startswith((b"\t ", b"\t\t"))  # any other tab is a separator
            yield number, word + line[len(word) :].replace(b"\t", b" ")
        elif (blank := blank + 1) > BLOCK:
            raise InputError(f"{path}:{number}: more than {BLOCK:,} blank lines in a row")


def _is_number(token: bytes) -> bool:
    try:
        float(token)
    except ValueError:
        return False
    return True


def _split(line: bytes) -> tuple[bytes, list[bytes]]:
    """A word, which may hold spaces, and the numbers after it."""
    tokens = line.split()
    start = len(tokens)
    while start > 1 and _is_number(tokens[start - 1]):
        start -= 1
    return b" ".join(tokens[:start]), tokens[start:]


def _text_blocks(
    lines: Iterator[tuple[int, bytes]], path: Path, dim: int | None
) -> Iterator[Block]:
    if not (head := list(islice(lines, 5))):
        return
    if dim is None:  # the first line may be the faulty one
        widths = [len(_split(line)[1]) for _, line in head]
        dim = max(widths, key=widths.count)
        if not 1 <= dim <= MAX_DIM:
            raise InputError(f"{path}:{head[0][0]}: expected a word and its numbers, with spaces")
    rows = (_row(line, dim, f"{path}:{number}") for number, line in chain(head, lines))
    while block := list(islice(rows, BLOCK)):
        words, numbers, places = zip(*block, strict=True)
        try:
            table = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="latin-1")
            table = table.reshape(len(block), dim)
        except ValueError:
            for row, place in zip(numbers, places, strict=True):
                _uneven(b"word " + row, dim, place)
            raise InputError(
                f"{places[0]}: a number on or below this line cannot be read"
            ) from None
        yield _finite(list(words), table, places)


def _row(line: bytes, dim: int, place: str) -> tuple[str, bytes, str]:
    word, _, numbers = line.partition(b" ")
    if not numbers or numbers.count(b" ") != dim - 1:
        word, numbers = _uneven(line, dim, place)
    if len(word) > WORD_BYTES:
        raise InputError(f"{place}: the word is over the limit of {WORD_BYTES:,} bytes")
    return word.decode(errors="replace"), numbers, place


def _uneven(line: bytes, dim: int, place: str) -> tuple[bytes, bytes]:
    """Split a line with a space in its word, or say what is wrong with it."""
    word, numbers = _split(line)
    if len(numbers) != dim:
        raise InputError(f"{place}: the row should end in {dim} numbers, not {len(numbers)}")
    return word, b" ".join(numbers)


def _binary_blocks(file: io.BufferedIOBase, path: Path, dim: int) -> Iterator[Block]:
    """word2vec's binary form: a word, a space and `dim` float32 numbers, repeated."""
    pending, done = b"", 0
    while chunk := file.read(2**22):
        pending += chunk
        words, rows, at = [], [], 0
        while 0 <= (space := pending.find(b" ", at, at + WORD_BYTES)) < len(pending) - 4 * dim:
            words.append(pending[at:space].lstrip(b"\n").decode(errors="replace"))
            at = space + 1 + 4 * dim
            rows.append(pending[space + 1 : at])
        pending = pending[at:]
        table = np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
        yield _finite(words, table, (f"{path}: word {n}" for n in count(done + 1)))
        done += len(words)
        if len(pending) > WORD_BYTES + 4 * dim:
            break
    if pending.strip():
        raise InputError(f"{path}: word {done + 1}: the file is damaged or cut short")


def _finite(words: list[str], table: Array, places: Iterable[str]) -> Block:
    for row in np.flatnonzero(~np.isfinite(table).all(axis=1))[:1].tolist():
        place = next(islice(places, row, None))
        raise InputError(f"{place}: the vector of {words[row][:40]!r} holds a NaN or an infinity")
    return Block(words, table)
