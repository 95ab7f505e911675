"""Read a file of examples. `formats/` splits it into records, and `building` interprets those."""

from typing import Any

from treelstm_np.data.readers.building import build_examples, parse_relatedness
from treelstm_np.data.readers.formats import FORMATS
from treelstm_np.data.readers.label_names import require_labels
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile
from treelstm_np.data.readers.textfiles import PathLike, read_bytes

__all__ = ["ReadOptions", "parse_pairs", "parse_relatedness", "read_pairs"]


def read_pairs(
    path: PathLike, options: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Any]:
    """Read one file, plain or gzipped. Its content decides the format.

    Args:
        path: A file in one of `FORMATS`.
        options: Its columns, labels, sheet and encoding, where they are unusual.
        need_labels: Refuse a pair that has no label.

    Returns:
        Its `Pair`, `FormulaPair` or `LabelledTree` records in order, but those marked undecided.

    Raises:
        InputError: If the file cannot be read. The message gives the place.
        MissingResourceError: If it is Parquet or Arrow, and pyarrow is not installed.
    """
    return parse_pairs(read_bytes(path), str(path), options, need_labels=need_labels)


def parse_pairs(
    content: bytes, name: str, options: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Any]:
    """As `read_pairs`, from a file's content. `name` is for messages."""
    options = options or ReadOptions()
    file = InputFile(name, content, options.encoding)
    reader = next(each.reader for each in FORMATS if each.reader.recognises(file))
    pairs = build_examples(reader.records(file, options), name, options)
    if need_labels:
        require_labels(pairs)
    return pairs
