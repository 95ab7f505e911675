"""Excel workbooks. One sheet is read: the only one with a header, or the one that is named."""

from collections.abc import Iterator

from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.data.readers.tables import pair_records, workbook_table
from treelstm_np.data.readers.workbooks import is_workbook


def recognises(file: InputFile) -> bool:
    """Is the file a zip archive with a workbook inside?"""
    return is_workbook(file.content)


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """The rows under the header."""
    return pair_records(lambda header: workbook_table(file, header, options.sheet), options)
