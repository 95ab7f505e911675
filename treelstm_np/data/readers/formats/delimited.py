"""Text tables with tabs, commas, semicolons or bars between their cells."""

from collections.abc import Iterator

from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.data.readers.tables import pair_records, text_table


def recognises(file: InputFile) -> bool:
    """Any text that is in no other format is taken for a table."""
    return bool(file.start)


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """The rows under the header."""
    return pair_records(lambda header: text_table(file, header), options)
