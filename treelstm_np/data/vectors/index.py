"""Vectors indexed in the cache, so that a large source is read once and never held in memory.

An index can be gigabytes, too much to verify on every run. So each row has its own checksum, and
each word's row names the next word in order, which proves that the words between are absent.
"""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data.cache import cache_folder, locked
from treelstm_np.errors import MissingResourceError

FORMAT = 2  # raise it when the tables change
_BEFORE_ALL, _AFTER_ALL = b"", b"\xff"  # UTF-8 never holds the byte 0xff
_TABLES = """
    PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;
    CREATE TABLE facts (stamp, dim, scale, digest, checksum);
    CREATE TABLE words (word PRIMARY KEY, next, row, checksum) WITHOUT ROWID;
    CREATE TABLE vectors (row INTEGER PRIMARY KEY, shared, vector, checksum);
    CREATE TEMPORARY TABLE unsorted (word, row);
"""


class Part(NamedTuple):
    """A piece of a source, whose rows are numbered over the whole source."""

    words: Iterable[tuple[str, int]]  # each with its row
    table: Array  # (R, D) the next rows of the embedding matrix
    shared: frozenset[int] = frozenset()  # rows whose vector stands for several different words


class Found(NamedTuple):
    """A word's (D,) vector, and whether a different word has the same one."""

    vector: Array
    shared: bool


_Answer: TypeAlias = tuple[list[Any], dict[str, Found]]  # dim, scale and digest; the words found


class VectorIndex:
    """One SQLite file for each source. It is rebuilt if it is damaged, or if `stamp` changes.

    Attributes:
        dim: D.
        scale: the root mean square of the numbers.
        digest: a checksum of words and numbers, the same for any format or place of the source.
    """

    def __init__(self, source: Path, stamp: str, read: Callable[[], Iterable[Part]]) -> None:
        name = hashlib.sha256(bytes(source)).hexdigest()[:16]
        self.path = cache_folder() / "vectors" / f"{name}-{FORMAT}.sqlite"
        self.source, self.stamp, self.read = source, stamp, read
        (self.dim, self.scale, self.digest), _ = self._query_or_rebuild([], None)

    def get(self, words: Sequence[str]) -> dict[str, Found]:
        """Those of the words that are there. Of a repeated word, the first counts."""
        (_, _, digest), found = self._query_or_rebuild(words, self.digest)
        if digest != self.digest:
            raise MissingResourceError(f"{self.source} has changed during this run: run it again")
        return found

    def _query_or_rebuild(self, words: Sequence[str], digest: str | None) -> _Answer:
        with suppress(sqlite3.Error, UnicodeDecodeError):
            return self._query(words, digest)
        with locked(self.path):
            with suppress(sqlite3.Error, UnicodeDecodeError):  # another process may have built it
                return self._query(words, digest)
            try:
                self._build()
                return self._query(words, digest)
            except sqlite3.Error as error:
                raise MissingResourceError(
                    f"cannot write {self.path} ({error}): TREELSTM_CACHE names another folder"
                ) from None

    def _query(self, words: Sequence[str], digest: str | None) -> _Answer:
        """The facts, and the words found. Damage, or a stale index on opening, is an error."""
        found = {}
        with closing(_connect(self.path, "mode=ro&immutable=1")) as database:
            stamp, *facts = _verified(database.execute("SELECT * FROM facts"))
            if digest is None and stamp != self.stamp:
                raise sqlite3.DatabaseError("the index is out of date")
            for word in words:
                key = _key(word)
                query = "SELECT * FROM words WHERE word <= ? ORDER BY word DESC LIMIT 1"
                nearest, following, row = _verified(database.execute(query, [key]))
                if not nearest <= key < following:
                    raise sqlite3.DatabaseError("a word is out of order")
                if nearest == key and row is not None:
                    query = "SELECT * FROM vectors WHERE row = ?"
                    number, shared, vector = _verified(database.execute(query, [row]))
                    if number != row:
                        raise sqlite3.DatabaseError("a vector is out of order")
                    found[word] = Found(np.frombuffer(vector, "<f4"), bool(shared))
        return facts, found

    def _build(self) -> None:
        # One scratch name, under the lock, so that the next build removes what a killed one left.
        scratch = self.path.with_suffix(".part")
        scratch.unlink(missing_ok=True)
        try:
            with closing(_connect(scratch, "nolock=1")) as database, database:
                database.executescript(_TABLES)
                facts = _signed(self.stamp, *_insert(database, self.read()))
                database.executemany("INSERT INTO words VALUES (?, ?, ?, ?)", _linked(database))
                database.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?)", facts)
            scratch.replace(self.path)
        finally:
            scratch.unlink(missing_ok=True)


def _insert(database: sqlite3.Connection, parts: Iterable[Part]) -> tuple[int, float, str]:
    """Store the vectors and the unsorted words. Return `dim`, `scale` and `digest`."""
    of_words, of_numbers = hashlib.sha256(), hashlib.sha256()
    rows, squares, dim = 0, 0.0, 0
    for words, table, shared in parts:
        entries = [(_key(word), row) for word, row in words]
        table = np.ascontiguousarray(table, "<f4")
        database.executemany("INSERT INTO unsorted VALUES (?, ?)", entries)
        database.executemany(
            "INSERT INTO vectors VALUES (?, ?, ?, ?)",
            (_signed(r, int(r in shared), bytes(vector)) for r, vector in enumerate(table, rows)),
        )
        of_words.update(b"".join(b"%s\0%d\0" % entry for entry in entries))
        of_numbers.update(table.tobytes())
        squares += float(np.square(table, dtype=np.float64).sum())
        rows, dim = rows + len(table), table.shape[1]
    scale = float(f"{(squares / (rows * dim)) ** 0.5:.3g}")
    return dim, scale, hashlib.sha256(of_words.digest() + of_numbers.digest()).hexdigest()


def _linked(database: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
    """The rows of `words`. The first has no vector, and stands before every word."""
    query = "SELECT word, row, min(rowid) FROM unsorted WHERE word > ? GROUP BY word ORDER BY word"
    words = chain(
        [(_BEFORE_ALL, None)], database.execute(query, [_BEFORE_ALL]), [(_AFTER_ALL, None)]
    )
    for this, following in pairwise(words):
        yield _signed(this[0], following[0], this[1])


def _signed(*cells: Any) -> tuple[Any, ...]:
    """A row, with its checksum added."""
    content = b"\0".join([c if isinstance(c, bytes) else repr(c).encode() for c in cells])
    return *cells, zlib.crc32(content)


def _verified(cursor: sqlite3.Cursor) -> Any:
    """The one row that a query gives, without its checksum."""
    row = cursor.fetchone()
    if row is None or _signed(*row[:-1]) != row:
        raise sqlite3.DatabaseError("a row is missing or fails its checksum")
    return row[:-1]


def _connect(path: Path, options: str) -> sqlite3.Connection:
    # Slashes are escaped too: SQLite refuses file://server/share, the URI of a network path.
    return sqlite3.connect(f"file:{quote(os.fsencode(path), safe='')}?{options}", uri=True)


def _key(word: str) -> bytes:
    return word.encode(errors="surrogatepass")
