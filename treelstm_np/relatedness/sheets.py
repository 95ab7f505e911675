"""The sheet on which a rater scores pairs."""

import random
from pathlib import Path

from treelstm_np.data.corpora import input_files
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.writers import sick_table, table_suffix, write_table
from treelstm_np.errors import InputError
from treelstm_np.files import atomic, check_output
from treelstm_np.relatedness.ratings import by_id, numbered
from treelstm_np.scale import HIGHEST, LOWEST

GUIDELINES = """\
How closely are the two sentences related in meaning? Put a score in the last column.
Scores run from 1 (nothing in common) to 5 (very closely related) in half-point steps, such as 3.5.
Length does not count. If the longer sentence covers all that the shorter one says, give 5.
Contradictions count as related. "The shop is open" and "The shop is not open" get a high score.
So do sentences that clash in one detail, such as a number. How high is for you to judge.
The order of the two does not matter, and you are not asked whether one follows from the other.
Work alone. Change nothing but the scores. Leave a score empty to skip a pair.
""".splitlines()
WIDTHS = {"A": 12, "B": 70, "C": 50, "D": 20}  # of a workbook's columns, in characters


def sheet_table(
    data: Data, *, shuffle: int | None = None, reading: ReadOptions | None = None
) -> tuple[list[str], list[list[object]]]:
    """The first row and the rest: guidelines, a header, and pairs with neither label nor score."""
    header, rows = sick_table(list(by_id(numbered(data, reading)).values()))
    if shuffle is not None:
        random.Random(shuffle).shuffle(rows)
    above: list[list[object]] = [[line, None, None, None] for line in [*GUIDELINES[1:], None]]
    return [GUIDELINES[0], "", "", ""], [*above, [*header[:4]], *([*r[:3], None] for r in rows)]


def write_sheet(
    data: Data,
    out: Source,
    *,
    shuffle: int | None = None,
    overwrite: bool = False,
    reading: ReadOptions | None = None,
) -> None:
    """Write a sheet for a rater: guidelines, then pairs with no labels or scores.

    Args:
        data: The pairs.
        out: An .xlsx, .csv or .tsv file.
        shuffle: A seed for a random order of the pairs. By default they keep their order.
        overwrite: Replace an existing file. An input is never replaced.
        reading: Column names, sheet and encoding, for files that need them.

    Raises:
        InputError: If an id is repeated, or `out` may not be written.
    """
    check_output(out, overwrite=overwrite, inputs=input_files(data))
    if (suffix := table_suffix(out)) == ".jsonl":
        raise InputError(f"{out}: a sheet is for a spreadsheet: write .xlsx, .csv or .tsv")
    title, rows = sheet_table(data, shuffle=shuffle, reading=reading)
    with atomic(out) as scratch:
        write_table(scratch, title, rows)
        if suffix == ".xlsx":
            _lay_out(scratch, header_row=len(GUIDELINES) + 2)


def _lay_out(path: Path, header_row: int) -> None:
    """Wrap the sentences, and have the spreadsheet refuse anything but a half-point step."""
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.load_workbook(path)
    sheet = book.worksheets[0]
    for column, width in WIDTHS.items():
        sheet.column_dimensions[column].width = width
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row in sheet.iter_rows(min_row=header_row):
        for cell in row:
            cell.alignment = wrapped
    for cell in (sheet["A1"], *sheet[header_row]):
        cell.font = Font(bold=True)
    top = f"D{header_row + 1}"
    steps = DataValidation(
        type="custom",  # a list of steps would depend on the rater's decimal mark
        formula1=f"AND({top}>={LOWEST},{top}<={HIGHEST},MOD({top}*2,1)=0)",
        allow_blank=True,
        showErrorMessage=True,
        error="Scores run from 1 to 5, in half-point steps.",
    )
    steps.add(f"{top}:D{sheet.max_row}")
    sheet.add_data_validation(steps)
    book.save(path)
