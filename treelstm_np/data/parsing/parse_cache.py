"""The cache of parses. It is an SQLite file, so an interrupted write leaves no partial entry."""

import hashlib
import json
import logging
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from treelstm_np.data.cache import cache_folder
from treelstm_np.trees import ANNOTATIONS, Tree

log = logging.getLogger(__name__)

FORMAT = 1  # raise it when the same parse would give other trees
_CHECKSUM = 16  # bytes at the start of each entry


class ParseCache:
    """The sentences of each text, under a key made of the text, the parser and its version."""

    def __init__(self, parser: str) -> None:
        self.parser = parser
        self.path = cache_folder() / "parses.sqlite"
        self.warned = False

    def get(self, texts: Iterable[str]) -> dict[str, list[Tree]]:
        """Those of the texts that are in the cache."""
        found = {}
        with self._warning_on_failure(), self._connection() as database:
            query = "SELECT CAST(trees AS BLOB) FROM parses WHERE key = ?"
            for text in texts:
                row = database.execute(query, [key := self._key(text)]).fetchone()
                entry = (row and row[0]) or b""
                if entry == _sealed(key, trees := entry[_CHECKSUM:]):  # or else it is parsed again
                    found[text] = [_tree(*columns) for columns in json.loads(trees)]
        return found

    def put(self, parses: Mapping[str, list[Tree]]) -> None:
        """Keep parses, in one transaction."""
        names = ("parents", "words", *ANNOTATIONS)
        rows = []
        for text, trees in parses.items():
            content = json.dumps([[getattr(tree, name) for name in names] for tree in trees])
            rows.append((key := self._key(text), _sealed(key, content.encode())))
        with self._warning_on_failure(), self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(json.dumps([FORMAT, self.parser, text]).encode()).digest()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(0o600)  # it holds the user's texts
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, trees)")
            yield database

    @contextmanager
    def _warning_on_failure(self) -> Iterator[None]:
        """The cache only saves time, so a fault in it is a warning and never ends a run."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:  # damaged, and not merely busy or read-only
                with suppress(OSError):
                    self.path.unlink()
            if not self.warned:
                log.warning(f"The parse cache {self.path} could not be used: {error}.")
            self.warned = True


def _sealed(key: bytes, content: bytes) -> bytes:
    """The content behind a checksum, which also shows an entry that is under the wrong key."""
    return hashlib.blake2b(key + content, digest_size=_CHECKSUM).digest() + content


def _tree(parents: list[int], words: list[str], *annotations: list[str] | None) -> Tree:
    shared = (column and map(sys.intern, column) for column in annotations)
    return Tree(map(sys.intern, words), parents, *shared)
