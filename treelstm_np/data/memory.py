"""Turn data that is already in memory into pairs, by the same rules as for files.

pandas, Hugging Face `datasets` and pyarrow are recognised by their attributes, and not imported.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

from treelstm_np.data.parsing.parsers import as_tree
from treelstm_np.data.readers import ReadOptions, parse_relatedness
from treelstm_np.data.readers.building import build_pairs
from treelstm_np.data.readers.columns import find_columns
from treelstm_np.data.readers.formats import arrow
from treelstm_np.data.readers.label_names import translate_labels
from treelstm_np.data.readers.records import Record, cell_text
from treelstm_np.data.readers.split_names import splits_in_name
from treelstm_np.data.splits import TEST, UNKNOWN, Part
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree

Source: TypeAlias = str | os.PathLike[str]
# A corpus name, file, folder or wildcard, or a list of those; or anything `memory_parts` takes.
Data: TypeAlias = Source | Iterable[Any]


def is_table(data: Any) -> bool:
    """Is this a `DataFrame`, a `Dataset`, an Arrow table or a list of dicts?"""
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    return not isinstance(data, Mapping) and any(hasattr(data, a) for a in ("columns", "features"))


def memory_parts(data: Any, options: ReadOptions, name: str) -> list[Part]:
    """Convert a table, a list of pairs, a dict of columns, or a dict of splits (`DatasetDict`).

    `name` is the argument that `data` was given as, for messages.
    """
    if isinstance(data, Mapping):
        if data and all(map(_is_column, data.values())):
            if len({len(column) for column in data.values()}) > 1:
                raise InputError(f"{name}: the columns differ in length")
            data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
        else:
            return [
                replace(part, named=splits_in_name(str(key)) or UNKNOWN, group=None)
                for key, value in data.items()
                for part in memory_parts(value, options, f"{name}[{key!r}]")
            ]
    if is_table(data):
        records = _with_trees(_records(data, name), options)
        split = data.split if hasattr(data, "info") and hasattr(data.info, "splits") else ""
        named = splits_in_name(str(split))
        return [Part(name, build_pairs(records, name, options), named, "")]
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"{name} must be a corpus name, a path, a DataFrame, a Dataset, a DatasetDict, or a "
            f"list of dicts or of (text, hypothesis, label), not {type(data).__name__}"
        )
    if is_table(items := list(data)):  # such as a `csv.DictReader`
        return memory_parts(items, options, name)
    pairs = [as_pair(item, f"pair {n}") for n, item in enumerate(items, 1)]
    # Pairs that were read from a file called test.csv stay test pairs.
    files = {pair.place.rpartition(":")[0] for pair in pairs if pair.split is None}
    tests = {file for file in files if splits_in_name(os.path.basename(file)) == TEST}  # noqa: PTH119
    pairs = [
        replace(p, split="test") if p.split is None and p.place.rpartition(":")[0] in tests else p
        for p in pairs
    ]
    return [Part(name, translate_labels(pairs, name, options))]


def as_pair(item: Any, place: str = "") -> Pair:
    """Convert one pair. Its label is not translated.

    Args:
        item: A `Pair`, or `(text, hypothesis[, label[, relatedness]])`. Each side is a string, a
            `Tree`, an `nltk.Tree`, a `DependencyGraph` or a spaCy `Doc`.
        place: What to call the pair in messages.

    Raises:
        InputError: If `item` has another form, a side is empty, or the score is not from 1 to 5.
    """
    if isinstance(item, Pair):
        label = item.label if isinstance(item.label, str) else cell_text(item.label) or None
        same = item.place and label == item.label
        return item if same else replace(item, label=label, place=item.place or place)
    fields = [] if isinstance(item, str | Mapping) or not isinstance(item, Iterable) else list(item)
    if not 2 <= len(fields) <= 4:
        raise InputError(f"{place}: expected (text, hypothesis[, label[, relatedness]])")
    texts, trees = [], []
    for name, side in zip(("text", "hypothesis"), fields, strict=False):
        missing = _is_scalar(side) and not cell_text(side)
        trees.append(tree := None if missing or isinstance(side, str) else _tree(side, place))
        texts.append(str(side) if tree is None else tree.text)
        if missing or not texts[-1].strip():
            raise InputError(f"{place}: the {name} is empty")
    label, score = map(cell_text, [*fields[2:], None, None][:2])
    return Pair(
        texts[0],
        texts[1],
        label or None,
        parse_relatedness(score, place),
        place=place,
        text_tree=trees[0],
        hypothesis_tree=trees[1],
    )


def _records(table: Any, name: str) -> Iterator[Record]:
    if hasattr(table, "to_batches"):  # Arrow
        yield from arrow.table_records(table.schema, table.to_batches(), f"{name}: ")
    elif hasattr(table, "itertuples") or hasattr(table, "iter_rows"):  # pandas, Polars
        levels = table.index.names if hasattr(table, "itertuples") else []
        if (len(levels) > 1 or any(levels)) and not {*levels} & {*table.columns}:
            table = table.reset_index()  # the index may hold the ids or the splits
        rows = table.iter_rows() if hasattr(table, "iter_rows") else table.itertuples(False, None)
        names = tuple(map(str, table.columns))
        for n, row in enumerate(rows, 1):
            yield Record(f"{name}: row {n}", names, row, name)
    else:  # a Dataset, or a list of dicts
        features = getattr(table, "features", None) or {}
        classes = {key: value.names for key, value in features.items() if hasattr(value, "names")}
        for n, row in enumerate(table.with_format(None) if features else table, 1):
            if not isinstance(row, Mapping):
                raise InputError(f"{name}: row {n}: expected a dict, like the first row")
            yield Record(f"{name}: row {n}", tuple(map(str, row)), [*row.values()], None, classes)


def _with_trees(records: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    """Convert other libraries' trees in the text and hypothesis columns."""
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for record in records:
        if record.names not in layouts:
            place = record.header_place or record.place
            layouts[record.names] = find_columns(record.names, options, place)
        values = list(record.values)
        for n in (layouts[record.names][side] for side in ("text", "hypothesis")):
            if not _is_scalar(values[n]):
                values[n] = _tree(values[n], record.place)
        yield record._replace(values=values)


def _tree(given: Any, place: str) -> Tree:
    try:
        return as_tree(given)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _is_scalar(value: Any) -> bool:
    is_missing = value is None or type(value).__name__ == "NAType"
    return is_missing or isinstance(value, str | bytes | Number | np.generic)


def _is_column(values: Any) -> bool:
    if isinstance(values, str | Mapping) or not isinstance(values, Collection) or is_table(values):
        return False
    return len(values) > 0 and _is_scalar(next(iter(values)))
