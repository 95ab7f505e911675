"""Vectors indexed in the cache, so that a large source is read once and never held in memory."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from treelstm_np.arrays import Array
from treelstm_np.data.cache import cache_folder
from treelstm_np.errors import MissingResourceError

FORMAT = 1
# Words with their rows, counted over the whole source, and (R, D) further rows of the table.
Part = tuple[Iterable[tuple[str, int]], Array]


class VectorIndex:
    """One SQLite file for each source. It is rebuilt when the source's `stamp` changes.

    Attributes:
        dim: D.
        scale: the root mean square of the numbers.
        digest: a checksum of words and numbers, the same for any format or place of the source.
    """

    def __init__(self, source: Path, stamp: str, read: Callable[[], Iterable[Part]]) -> None:
        name = hashlib.sha256(bytes(source)).hexdigest()[:16]
        self.path = cache_folder() / "vectors" / f"{name}.sqlite"
        self.stamp = f"{FORMAT} {stamp}"
        if not self._open():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock"):
                if not self._open():  # unless another process has just built it
                    self._build(read())
                    self._open()

    def get(self, words: Sequence[str]) -> dict[str, Array]:
        """The (D,) vectors of those words that are there. Of a repeated word, the first counts."""
        query = (
            "SELECT vector FROM words JOIN vectors ON vectors.rowid = words.row "
            "WHERE word = ? ORDER BY words.rowid LIMIT 1"
        )
        try:
            with self._reading() as database:
                if self._facts(database)["digest"] != self.digest:
                    raise sqlite3.DatabaseError("its source has changed")
                rows = {word: database.execute(query, [_key(word)]).fetchone() for word in words}
        except sqlite3.Error as error:
            raise MissingResourceError(
                f"the index {self.path} cannot be used ({error}): delete it and run again"
            ) from None
        return {word: np.frombuffer(row[0], "<f4") for word, row in rows.items() if row}

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(f"{self.path.as_uri()}?immutable=1", uri=True)) as database:
            yield database

    @staticmethod
    def _facts(database: sqlite3.Connection) -> dict[str, str]:
        return dict(database.execute("SELECT name, value FROM facts"))

    def _open(self) -> bool:
        if not self.path.is_file():
            return False
        try:
            with self._reading() as database:
                facts = self._facts(database)
        except sqlite3.Error:
            return False
        self.dim, self.scale, self.digest = (
            int(facts["dim"]),
            float(facts["scale"]),
            facts["digest"],
        )
        return facts["stamp"] == self.stamp

    def _build(self, parts: Iterable[Part]) -> None:
        # One scratch name, under the lock: a killed build leaves no gigabytes behind for ever.
        scratch = self.path.with_suffix(".part")
        scratch.unlink(missing_ok=True)
        of_words, of_numbers = hashlib.sha256(), hashlib.sha256()
        rows, squares, dim = 0, 0.0, 0
        try:
            with closing(sqlite3.connect(scratch)) as database, database:
                database.executescript(
                    "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                    "CREATE TABLE facts (name, value); CREATE TABLE words (word, row);"
                    "CREATE TABLE vectors (vector);"
                )
                for words, table in parts:
                    entries = [(_key(word), row) for word, row in words]
                    table = np.ascontiguousarray(table, "<f4")
                    database.executemany("INSERT INTO words VALUES (?, ?)", entries)
                    database.executemany(
                        "INSERT INTO vectors (rowid, vector) VALUES (?, ?)",
                        enumerate(map(bytes, table), rows),
                    )
                    of_words.update(b"".join(b"%s\0%d\0" % entry for entry in entries))
                    of_numbers.update(table.tobytes())
                    squares += float(np.square(table, dtype=np.float64).sum())
                    rows, dim = rows + len(table), table.shape[1]
                database.execute("CREATE INDEX by_word ON words (word)")
                facts = {
                    "stamp": self.stamp,
                    "dim": dim,
                    "scale": f"{(squares / (rows * dim)) ** 0.5:.3g}",
                    "digest": hashlib.sha256(of_words.digest() + of_numbers.digest()).hexdigest(),
                }
                database.executemany("INSERT INTO facts VALUES (?, ?)", facts.items())
            scratch.replace(self.path)
        except sqlite3.Error as error:
            raise MissingResourceError(
                f"cannot write {self.path} ({error}): TREELSTM_CACHE names another folder"
            ) from None
        finally:
            scratch.unlink(missing_ok=True)


def _key(word: str) -> bytes:
    return word.encode(errors="surrogatepass")
