"""Read and write the cells of .xlsx workbooks, through openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treelstm_np.data.readers.textfiles import check_size
from treelstm_np.errors import InputError

MAX_CHARACTERS = 32_767  # Excel's limits
MAX_ROWS = 1_048_576
MAX_CELLS = 20_000_000
# xlsx escapes a control character as _x001B_, so text that looks like an escape is escaped too.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")


def is_workbook(content: bytes) -> bool:
    """Is this a zip archive with a workbook inside? Zip files store their members' names as is."""
    return content.startswith(b"PK\x03\x04") and bool(re.search(rb"xl/\w+\.xml", content))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no one error for a damaged file
        raise InputError(f"{name}: not a readable .xlsx workbook ({error})") from None


def read_sheets(
    content: bytes, name: str, chosen: str | None
) -> Iterator[tuple[str, list[tuple[int, list[str]]]]]:
    """The title of each visible sheet, or of the chosen one, and its rows with their numbers."""
    import openpyxl

    with _reading(name):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_size(name, sum(part.file_size for part in parts), len(content))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if chosen is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == chosen.casefold()]
        if not sheets:
            raise InputError(f"{name}: no sheet {chosen!r}; it has {', '.join(book.sheetnames)}")
    for sheet in sheets:
        with _reading(name):
            sheet.reset_dimensions()  # some programs record the wrong size, which would lose rows
            rows, cells = [], 0
            for line, row in enumerate(sheet.iter_rows(max_row=MAX_ROWS, values_only=True), 1):
                if (cells := cells + len(row)) > MAX_CELLS:
                    raise InputError(f"{name}:{line}: over the limit of {MAX_CELLS:,} cells")
                if row.count(None) < len(row):
                    rows.append((line, ["" if value is None else _text(value) for value in row]))
        yield sheet.title, rows


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), str(value))


def write_workbook(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write one sheet. Strings are stored as strings, whatever they start with."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    escaped = [[_escape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    if len(escaped) > MAX_ROWS:
        raise InputError(f"a workbook holds {MAX_ROWS:,} rows at most: write .csv or .jsonl")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("pairs")
    for row in escaped:
        cells = [WriteOnlyCell(sheet, value) for value in row]  # type: ignore[arg-type]
        for cell, value in zip(cells, row, strict=True):
            if isinstance(value, str):
                cell.data_type = "s"
        sheet.append(cells)
    book.save(path)


def _escape(text: str) -> str:
    escaped = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > MAX_CHARACTERS:
        raise InputError(
            f"a workbook's cell holds {MAX_CHARACTERS:,} characters: write .csv or .jsonl"
        )
    return escaped
