"""What a format's reader takes and gives: an `InputFile`, and a `Record` for each row."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.data.readers.other_formats import refuse_other_format
from treelstm_np.data.readers.textfiles import decode_lines, find_encoding, first_line
from treelstm_np.errors import InputError

# How R, pandas, SQL and spreadsheets write a missing value.
MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"))
# Excel takes a text such as "- A hen sits" for a formula, and saves only the error.
CELL_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
_FENCE = re.compile(r"```\w*")
# XML may declare its encoding. A Unicode or Western one is not trusted, because editors convert
# between those and leave the declaration as it was.
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_NOT_TRUSTED = re.compile(rb"(?i)utf|ascii|1252|8859-1$|latin-?1$")


class Record(NamedTuple):
    """One row as the data has it, before its columns and its label are interpreted."""

    place: str  # "file:line", for messages
    names: tuple[str, ...]  # of the columns, keys or attributes
    values: Sequence[Any]  # one for each name: a string, a number or None
    header_place: str | None = None  # where the names are, if not at `place`
    class_names: Mapping[str, Sequence[str]] = {}  # by column: what the numbers 0, 1, ... mean


class Cells(NamedTuple):
    """A record once its columns are known. Both mappings are by field, such as `label`."""

    place: str
    raw: Mapping[str, Any]
    text: Mapping[str, str]  # the same values as text, without the lists of a tree


@dataclass
class InputFile:
    """A file's decompressed content. It is decoded only if a reader asks for text."""

    name: str
    content: bytes
    encoding: str | None = None  # the user's choice

    def lines(self) -> Iterator[str]:
        """The lines of the text, without their ends."""
        first, lines = first_line(decode_lines(self.content, self.name, self._encoding))
        if _FENCE.fullmatch(first):  # pasted from Markdown, with its code fence
            return ("" if _FENCE.fullmatch(line.strip()) else line for line in lines)
        return lines

    @cached_property
    def start(self) -> str:
        """The first line that is not blank, stripped."""
        if not (line := first_line(self.lines())[0]):
            raise InputError(f"{self.name}:1: the file is empty")
        return line

    @cached_property
    def _encoding(self) -> str:
        refuse_other_format(self.content, self.name)
        if self.encoding:
            return self.encoding
        declared = _DECLARED.match(self.content[:200])
        if declared and not _NOT_TRUSTED.search(declared[1]):
            return declared[1].decode()
        return find_encoding(self.content, self.name)


def is_scalar(value: Any) -> bool:
    """Is this a string, a number or a missing value, rather than a list or a tree?"""
    is_missing = value is None or type(value).__name__ == "NAType"
    return is_missing or isinstance(value, str | bytes | Number | np.generic)


def cell_text(value: Any) -> str:
    """A value as a text file would have it. `None` and pandas' missing values become `""`."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):  # some Parquet writers do not mark strings as UTF-8
        return value.decode().strip()
    if isinstance(value, float) and value.is_integer():  # pandas turns integers into floats
        return str(int(value))
    return "" if (text := str(value)) in ("None", "nan", "<NA>", "NaT") else text


def parse_number(cell: str) -> float | None:
    """A number with a decimal point or a decimal comma, or `None` if it is no number."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if not re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", cell):
        return None
    return float(cell.replace(",", "."))
