"""The file formats that hold examples.

To add one, write a module here with these two functions, and add a row to `FORMATS`:

- `recognises(file: InputFile) -> bool`, from `file.content` or, for text, `file.start`;
- `records(file: InputFile, options: ReadOptions) -> Iterable[Record]`, one for each row.

Column names, labels, splits and limits are handled afterwards, alike for every format.
"""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from treelstm_np.data.readers.formats import (
    arrow,
    delimited,
    json_pairs,
    tree_lines,
    xlsx,
    xml_pairs,
)
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile, Record


class Reader(Protocol):
    """What a format's module provides."""

    def recognises(self, file: InputFile) -> bool: ...
    def records(self, file: InputFile, options: ReadOptions) -> Iterable[Record]: ...


class Format(NamedTuple):
    """The content picks the reader. The suffixes only say which of a folder's files are data."""

    reader: Reader
    suffixes: tuple[str, ...]


# The first reader that recognises a file reads it, so binary formats come before text.
FORMATS = (
    Format(arrow, (".parquet", ".arrow", ".feather")),
    Format(xlsx, (".xlsx",)),
    Format(tree_lines, (".ptb", ".mrg", ".trees")),
    Format(xml_pairs, (".xml",)),
    Format(json_pairs, (".jsonl", ".json", ".ndjson")),
    Format(delimited, (".csv", ".tsv", ".txt")),
)
