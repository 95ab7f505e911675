"""Tables as people save them: CSV, TSV and xlsx, with a header that has to be looked for."""

import csv
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

from treelstm_np.data.readers.sentences import quoted
from treelstm_np.data.readers.textfiles import PathLike, decode_lines, read_bytes
from treelstm_np.data.readers.workbooks import is_workbook, read_sheets
from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

HeaderTest: TypeAlias = Callable[[Sequence[str]], bool]

HEADER_ROWS = 100  # how far down a header is looked for
SEPARATORS = "\t,;|"
# A spreadsheet runs a cell that starts like this. Writers put an apostrophe in front.
FORMULA = re.compile(r"['\s]*[=+\-@]")
_RULE = re.compile(r"[-: ]{6,}")  # Markdown's line under a header
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Row(NamedTuple):
    """The line on which a row starts, and its cells, stripped."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The rows under a header. None is blank, and each has as many cells as the header."""

    name: str
    line: int  # the header's
    header: list[str]
    rows: list[Row]


def column_key(name: str) -> str:
    """`Sentence 1`, `sentence_1` and `SENTENCE1` are one name."""
    return re.sub(r"[\W_]", "", name).casefold() or name.strip()


def parse_number(cell: str) -> float | None:
    """A number with a decimal point or a decimal comma, or `None` if it is no number."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if not re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", cell):
        return None
    return float(cell.replace(",", "."))


def read_table(
    path: PathLike,
    is_header: HeaderTest,
    wanted: str = "the expected columns",
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the rows under the first row that `is_header` accepts.

    If there is none, the message says that no row names `wanted`.
    """
    content = read_bytes(path)
    if is_workbook(content, path):
        return workbook_table(content, str(path), is_header, wanted, sheet)
    return text_table(list(decode_lines(content, path, encoding)), str(path), is_header, wanted)


def workbook_table(
    content: bytes, name: str, is_header: HeaderTest, wanted: str, sheet: str | None
) -> Table:
    """The table on the one sheet that has the header."""
    found, first, filled = {}, "", []
    for title, cells in read_sheets(content, name, sheet):
        filled += [title] if cells else []
        rows = (Row(line, [cell.strip() for cell in row]) for line, row in cells)
        for row in islice(rows, HEADER_ROWS):
            first = first or ", ".join(filter(None, row.cells))
            if is_header(row.cells):
                found[title] = _table(name, row, rows, aligned=True)
                break
    if len(found) > 1:
        raise InputError(f"{name}: sheets {', '.join(map(repr, found))} all fit: choose a --sheet")
    if not found:
        raise _no_header(name, wanted, first)
    if others := [title for title in filled if title not in found]:
        log.info(f"{name}: not read, for want of the header: sheet {', '.join(map(repr, others))}.")
    return found.popitem()[1]


def text_table(lines: Sequence[str], name: str, is_header: HeaderTest, wanted: str) -> Table:
    """The table in lines of text. The separator is the one that reveals the header."""
    csv.field_size_limit(2**31 - 1)  # a text's own limit gives the better message
    for n, line in enumerate(lines[:HEADER_ROWS]):
        for separator in SEPARATORS if len(line) < 2**16 else "":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = Row(n + 1, [cell.strip() for cell in cells])
            if is_header(header.cells):
                if separator == "\t" and '"' not in line:
                    rows = _tab_rows(lines[n + 1 :], header, name)
                else:
                    rows = _csv_rows(lines[n + 1 :], header.line, separator, name)
                if separator == "|":
                    rows = (row for row in rows if not _RULE.fullmatch("".join(row.cells)))
                if separator != "\t":
                    rows = _unshifted(list(rows), header, name)
                bare = (Row(at, [_unguard(cell.strip()) for cell in row]) for at, row in rows)
                return _table(name, header, bare, aligned=False)
    raise _no_header(name, wanted, next(line for line in lines if line.strip()))


def _no_header(name: str, wanted: str, first: str) -> InputError:
    if not first:
        return InputError(f"{name}:1: the file is empty")
    return InputError(f"{name}:1: the file starts {quoted(first)}, and no row names {wanted}")


def _unguard(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and FORMULA.match(cell) else cell


def _csv_rows(lines: Sequence[str], above: int, separator: str, name: str) -> Iterator[Row]:
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True
    )
    line = above + 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = above + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}:{line}: a quoted cell does not end where it should. "
            'Put quotes round the whole cell, and write each " inside it as ""'
        ) from None


def _unshifted(rows: list[Row], header: Row, name: str) -> list[Row]:
    """Where the last column may be empty, a spare empty cell can mean a stray separator."""
    width = len(header.cells)
    filled = [row for row in rows if any(map(str.strip, row.cells))]
    if any(len(cells) == width and not cells[-1].strip() for _, cells in filled):
        for row in filled:
            if len(row.cells) > width:
                raise _too_wide(name, row, width)
    return filled


def _too_wide(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}:{row.line}: the row has {len(row.cells)} cells and the header has {width}. "
        "A cell that holds the separator needs quotes round it"
    )


def _tab_rows(lines: Sequence[str], header: Row, name: str) -> Iterable[Row]:
    """Corpora write tab-separated text as it is; spreadsheets quote cells. Tell which this is."""
    literal = [Row(n, line.split("\t")) for n, line in enumerate(lines, header.line + 1)]
    if not any(cell.startswith('"') for row in literal for cell in row.cells):
        return literal
    filled = [row.cells for row in literal if any(map(str.strip, row.cells))]
    try:
        rows = list(_csv_rows(lines, header.line, "\t", name))
    except InputError:
        return literal
    spanning = [cell for row in rows for cell in row.cells if "\t" in cell or "\n" in cell]
    if not spanning:
        return rows if _are_quoted(filled) else literal
    # Two stray quotes must not swallow the cells, or the rows, between them.
    width = len(header.cells)
    whole = _misfits(literal, width) <= _misfits(rows, width)
    swallows = min(map(len, filled)) > 1 and any("\t" in c and "\n" in c for c in spanning)
    return literal if whole or swallows else rows


def _misfits(rows: Iterable[Row], width: int) -> int:
    """How many rows are too short or too long for the header."""
    filled = (cells for _, cells in rows if any(map(str.strip, cells)))
    return sum(len(cells) < width or any(map(str.strip, cells[width:])) for cells in filled)


def _are_quoted(rows: Sequence[Sequence[str]]) -> bool:
    """Would a spreadsheet have written just these quotes?"""
    cells = [cell for row in rows for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED.fullmatch, with_quotes)):
        return False
    if any('""' in cell[1:-1] for cell in with_quotes):
        return True
    texts = [cell for cell in cells if cell and parse_number(cell.strip('"')) is None]
    # All text, or just the text with the list separator: a semicolon where commas are decimal.
    return any(all(('"' in text) == (sign in text) for text in texts) for sign in ("", ",", ";"))


def _table(name: str, header: Row, rows: Iterable[Row], *, aligned: bool) -> Table:
    """Even out the rows. In a workbook, cells are `aligned` with their columns come what may."""
    width = len(header.cells)
    kept = []
    for line, cells in rows:
        if not aligned and any(cells[width:]):
            raise _too_wide(name, Row(line, cells), width)
        cells = cells[:width] + [""] * (width - len(cells))
        if any(cells) and cells != header.cells:  # joined files repeat their header
            kept.append(Row(line, cells))
    return Table(name, header.line, header.cells, kept)
