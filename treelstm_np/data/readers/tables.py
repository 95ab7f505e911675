"""Find the header and the rows of a table in a CSV, TSV or xlsx file."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from treelstm_np.data.readers.columns import (
    column_number,
    names_a_pair,
    names_examples,
    wanted_columns,
)
from treelstm_np.data.readers.options import ReadOptions, read_option
from treelstm_np.data.readers.other_formats import refuse_trees_or_vectors
from treelstm_np.data.readers.records import InputFile, Record, parse_number
from treelstm_np.data.readers.sentences import quoted
from treelstm_np.data.readers.split_names import splits_in_name
from treelstm_np.data.readers.textfiles import PathLike, first_line, read_bytes
from treelstm_np.data.readers.workbooks import is_workbook, read_sheets
from treelstm_np.errors import InputError

log = logging.getLogger(__name__)

HEADER_ROWS = 100  # how far down a header is looked for
SEPARATORS = "\t,;|"
# A spreadsheet takes a cell that starts like this for a formula. Writers prefix an apostrophe.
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
    sheet: str = ""  # its title, in a workbook


class Header(NamedTuple):
    """How to find a table's header, or how wide a table without one must be."""

    accepts: Callable[[Sequence[str]], bool]
    wanted: str  # for the message, if no row is accepted
    columns: int = 0  # if not 0, the header is optional, and rows have at least so many cells


def read_table(
    path: PathLike,
    is_header: Callable[[Sequence[str]], bool],
    wanted: str = "the expected columns",
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the rows of a text table or workbook, under the first row that `is_header` accepts.

    Raises:
        InputError: If the file is malformed, or has no such row. The message then names `wanted`.
    """
    file, header = InputFile(str(path), read_bytes(path), encoding), Header(is_header, wanted)
    if is_workbook(file.content):
        return workbook_table(file, header, sheet)
    return text_table(file, header)


def pair_records(read: Callable[[Header], Table], options: ReadOptions) -> Iterator[Record]:
    """The rows of a table of examples. Columns that are given by number need no header."""
    given = options.columns
    if all(column_number(given.get(side, "")) is not None for side in ("text", "hypothesis")):

        def is_header(cells: Sequence[str]) -> bool:
            # pandas names columns 0, 1, 2 when they have no other names.
            names = [cell for cell in cells if cell]
            numbered = len(names) > 1 and names == [str(n) for n in range(len(names))]
            return numbered or names_a_pair(cells, ReadOptions())

        widest = max(column_number(column) or 1 for column in given.values())
        table = read(Header(is_header, f"{widest} columns", widest))
    else:
        wanted = (
            f"{wanted_columns()}. If there is no header, give them column numbers, "
            f"as in {read_option('text_column', 1)}"
        )
        table = read(Header(partial(names_examples, options=options), wanted))
    names, header_place = tuple(table.header), f"{table.name}:{table.line}"
    # A sheet's title that hints at held-out data counts as one more column.
    sheet = [table.sheet] if splits_in_name(table.sheet) - {"train"} else []
    for line, cells in table.rows:
        yield Record(
            f"{table.name}:{line}", names + ("sheet",) * len(sheet), cells + sheet, header_place
        )


def workbook_table(file: InputFile, header: Header, sheet: str | None) -> Table:
    """The table on the one sheet that has the header."""
    name = file.name
    found, first, filled = {}, "", []
    for title, cells in read_sheets(file.content, name, sheet):
        rows = [Row(line, [cell.strip() for cell in row]) for line, row in cells]
        filled += [title] if rows else []
        first = first or ", ".join(cell for row in rows[:1] for cell in row.cells if cell)
        heads = (n for n, row in enumerate(rows[:HEADER_ROWS]) if header.accepts(row.cells))
        if (n := next(heads, None)) is not None:
            found[title] = _table(name, rows[n], rows[n + 1 :], aligned=True)
        elif 0 < header.columns <= (width := max((len(row.cells) for row in rows), default=0)):
            found[title] = _table(name, _numbers(rows[0].line, width), rows, aligned=True)
    if len(found) > 1:
        titles = ", ".join(map(repr, found))
        raise InputError(f"{name}: sheets {titles} all fit: give {read_option('sheet')}")
    if not found:
        raise _no_header(name, header, first)
    if others := [title for title in filled if title not in found]:
        log.info(f"{name}: not read, having no such header: sheet {', '.join(map(repr, others))}.")
    title, table = found.popitem()
    return replace(table, sheet=title)


def text_table(file: InputFile, header: Header) -> Table:
    """The table in a text file. The separator is the one that splits a line into the header."""
    csv.field_size_limit(2**31 - 1)  # the limit on a text's length gives a better message
    name, lines = file.name, list(file.lines())
    for n, line in enumerate(lines[:HEADER_ROWS]):
        for separator in SEPARATORS if len(line) < 2**16 else "":
            if header.accepts(cells := _split(line, separator)):
                in_quotes = separator != "\t" or '"' in line
                return _text_rows(lines, n + 1, Row(n + 1, cells), separator, in_quotes, name)
    if header.columns:
        return _headerless(lines, header, name)
    refuse_trees_or_vectors(first_line(iter(lines), comment="#")[0], name)
    raise _no_header(name, header, file.start)


def _headerless(lines: Sequence[str], header: Header, name: str) -> Table:
    """The separator is a tab if the rows have tabs, or else the one that gives them one width."""
    sample = list(islice(filter(str.strip, lines), HEADER_ROWS))
    fitting = []
    for separator in SEPARATORS:
        rows: Iterable[list[str]] = csv.reader(sample, delimiter=separator, skipinitialspace=True)
        if separator == "\t":
            rows = (line.split("\t") for line in sample)
        [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        if width >= max(header.columns, 2):
            fitting.append((separator == "\t", count, separator, width))
    if not fitting:
        start = quoted(sample[0] if sample else "")
        raise InputError(f"{name}:1: the file starts {start}, and does not have {header.wanted}")
    fitting.sort(reverse=True)
    *_, separator, width = best = fitting[0]
    if len(fitting) > 1 and fitting[1][:2] == best[:2]:
        raise InputError(
            f"{name}:1: both {separator!r} and {fitting[1][2]!r} could separate the cells: "
            "add a header, such as premise,hypothesis,label"
        )
    return _text_rows(lines, 0, _numbers(1, width), separator, separator != "\t", name)


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numbers(line: int, width: int) -> Row:
    """The header of a table that has none."""
    return Row(line, [str(n + 1) for n in range(width)])


def _text_rows(
    lines: Sequence[str], above: int, header: Row, separator: str, in_quotes: bool, name: str
) -> Table:
    """The table whose rows follow the first `above` lines."""
    rows: Iterable[Row]
    if in_quotes:
        rows = _csv_rows(lines[above:], above, separator, name)
    else:
        rows = _tab_rows(lines[above:], above, len(header.cells), name)
    if separator == "|":
        rows = (row for row in rows if not _RULE.fullmatch("".join(row.cells)))
    if separator != "\t":
        rows = _check_empty_last_column(list(rows), header, name)
    bare = (Row(line, [_unguard(cell.strip()) for cell in cells]) for line, cells in rows)
    return _table(name, header, bare, aligned=False)


def _no_header(name: str, header: Header, first: str) -> InputError:
    if not first:
        return InputError(f"{name}:1: the file is empty")
    return InputError(
        f"{name}:1: the file starts {quoted(first)}, and no row names {header.wanted}"
    )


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


def _check_empty_last_column(rows: list[Row], header: Row, name: str) -> list[Row]:
    """If the last column is sometimes empty, even an empty extra cell may be a shifted row."""
    width = len(header.cells)
    filled = [row for row in rows if any(map(str.strip, row.cells))]
    if any(len(cells) == width and not cells[-1].strip() for _, cells in filled):
        for row in filled:
            if len(row.cells) > width:
                raise _too_wide(name, row, width)
    return filled


def _too_wide(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}:{row.line}: the row has more cells than the header: {len(row.cells)}, not "
        f"{width}. Name every column in the header, or look for a separator inside a cell"
    )


def _tab_rows(lines: Sequence[str], above: int, width: int, name: str) -> Iterable[Row]:
    """Split at tabs. Quotes are text, as in corpora, unless a spreadsheet must have added them."""
    literal = [Row(n, line.split("\t")) for n, line in enumerate(lines, above + 1)]
    if not any(cell.startswith('"') for row in literal for cell in row.cells):
        return literal
    filled = [row.cells for row in literal if any(map(str.strip, row.cells))]
    try:
        rows = list(_csv_rows(lines, above, "\t", name))
    except InputError:
        return literal
    spanning = [cell for row in rows for cell in row.cells if "\t" in cell or "\n" in cell]
    if not spanning:
        return rows if _are_quoted(filled) else literal
    # Two unrelated quotation marks must not merge the cells or rows between them.
    whole = _misfits(literal, width) <= _misfits(rows, width)
    merges_rows = min(map(len, filled)) > 1 and any("\t" in c and "\n" in c for c in spanning)
    return literal if whole or merges_rows else rows


def _misfits(rows: Iterable[Row], width: int) -> int:
    """How many rows are too short or too long for the header."""
    filled = (cells for _, cells in rows if any(map(str.strip, cells)))
    return sum(len(cells) < width or any(map(str.strip, cells[width:])) for cells in filled)


def _are_quoted(rows: Sequence[Sequence[str]]) -> bool:
    """Are exactly those cells quoted that a spreadsheet would quote?"""
    cells = [cell for row in rows for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED.fullmatch, with_quotes)):
        return False
    if any('""' in cell[1:-1] for cell in with_quotes):
        return True
    texts = [cell for cell in cells if cell and parse_number(cell.strip('"')) is None]
    # It quotes all text, or only text that holds the locale's list separator.
    return any(all(('"' in text) == (sign in text) for text in texts) for sign in ("", ",", ";"))


def _table(name: str, header: Row, rows: Iterable[Row], *, aligned: bool) -> Table:
    """Pad rows to the header's width. A workbook is `aligned`: its extra cells shift nothing."""
    width = len(header.cells)
    kept = []
    for line, cells in rows:
        if not aligned and any(cells[width:]):
            raise _too_wide(name, Row(line, cells), width)
        cells = cells[:width] + [""] * (width - len(cells))
        if any(cells) and cells != header.cells:  # concatenated files repeat their header
            kept.append(Row(line, cells))
    return Table(name, header.line, header.cells, kept)
