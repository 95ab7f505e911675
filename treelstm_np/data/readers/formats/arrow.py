"""Parquet and Arrow, as Hugging Face ships corpora. They need pyarrow."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import InputFile, Record
from treelstm_np.data.readers.textfiles import MAX_BYTES, check_size
from treelstm_np.errors import InputError, MissingResourceError

MAX_ROWS = 10_000_000
_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"


def recognises(file: InputFile) -> bool:
    """Does the file start as Parquet, an Arrow file (Feather) or an Arrow stream does?"""
    return file.content.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))


def records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """The rows of the table."""
    kind = "Parquet" if file.content.startswith(_PARQUET) else "Arrow"
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise MissingResourceError(
            f"{file.name} is in {kind} format, which needs pyarrow: "
            'run `pip install pyarrow`, or install the extra "treelstm-np[parquet]"'
        ) from None
    source = pyarrow.BufferReader(file.content)
    try:
        if kind == "Parquet":
            parquet = pyarrow.parquet.ParquetFile(source)
            if parquet.metadata.num_rows > MAX_ROWS:
                raise InputError(f"{file.name}: it has more than the limit of {MAX_ROWS:,} rows")
            schema, batches = parquet.schema_arrow, parquet.iter_batches(1024, use_threads=False)
        elif file.content.startswith(_ARROW_FILE):
            reader = pyarrow.ipc.open_file(source)
            schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = pyarrow.ipc.open_stream(source)
            schema = batches.schema
        yield from table_records(schema, _limited(batches, file.name), f"{file.name}:")
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{file.name}: the {kind} file is damaged or cut short: {error}") from None


def _limited(batches: Iterable[Any], name: str) -> Iterator[Any]:
    """Columns compress far better than text, so only the limit on the total size applies."""
    size = 0
    for batch in batches:
        # `nbytes` fails on the string views that Polars writes, in pyarrow 23 and earlier.
        check_size(name, size := size + batch.get_total_buffer_size(), MAX_BYTES)
        yield batch


def table_records(schema: Any, batches: Iterable[Any], prefix: str) -> Iterator[Record]:
    """The rows of Arrow record batches. A row's place is `prefix`, then `row` and its number."""
    names, classes = tuple(schema.names), _class_names(schema)
    number = 0
    for batch in batches:
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            number += 1
            yield Record(f"{prefix}row {number}", names, values, class_names=classes)


def _class_names(schema: Any) -> dict[str, list[str]]:
    """The names of each `ClassLabel` column's numbers, from Hugging Face's metadata."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("names")
        }
    except (TypeError, KeyError, AttributeError, ValueError):
        return {}  # the user is then asked what the numbers mean
