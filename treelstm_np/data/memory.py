"""Turn data that is already in memory into examples, by the same rules as for files.

pandas, Hugging Face `datasets` and pyarrow are recognised by their attributes, and not imported.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from treelstm_np.data.examples import TREE_KINDS, LabelledTree
from treelstm_np.data.parsing.parsers import as_tree
from treelstm_np.data.readers import ReadOptions, parse_relatedness
from treelstm_np.data.readers.building import build_examples, interpret
from treelstm_np.data.readers.columns import (
    column_matches,
    holds_trees,
    names_a_pair,
    names_examples,
)
from treelstm_np.data.readers.formats import arrow
from treelstm_np.data.readers.labelled_trees import is_tree
from treelstm_np.data.readers.records import Record, cell_text, is_scalar
from treelstm_np.data.readers.split_names import splits_in_name
from treelstm_np.data.splits import UNKNOWN, Name, Part, mark_of, name_of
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
    if hasattr(type(data), "collect"):  # a Polars LazyFrame, whose `columns` warns
        return True
    # One column of a `Dataset` has `features` too, but no `column_names`.
    return not isinstance(data, Mapping) and any(
        hasattr(data, a) for a in ("columns", "column_names")
    )


def memory_parts(data: Any, options: ReadOptions, name: str) -> list[Part]:
    """Convert a table, a list of pairs, a dict of columns, or a dict of splits (`DatasetDict`).

    `name` is the argument that `data` was given as, for messages.
    """
    if hasattr(type(data), "collect"):
        data = data.collect()
    if isinstance(data, Mapping):
        if holds_trees([*map(str, data)], options) and _is_column(data.get("parents")):
            data = [data]  # one tree
        elif data and (
            names_examples([*map(str, data)], options) or all(map(_is_column, data.values()))
        ):
            if not all(isinstance(c, Iterable) and not isinstance(c, str) for c in data.values()):
                raise InputError(f"{name}: a dict must hold columns or splits; put a row in a list")
            data = {key: list(column) for key, column in data.items()}
            if len({len(column) for column in data.values()}) > 1:
                raise InputError(f"{name}: the columns differ in length")
            data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
        else:
            return [
                replace(part, names=name_of(str(key)) or (Name(str(key), UNKNOWN),))
                for key, value in data.items()
                for part in memory_parts(value, options, f"{name}[{key!r}]")
            ]
    if is_table(data):
        records = _with_trees(_records(data, name), options)
        split = data.split if hasattr(data, "info") and hasattr(data.info, "splits") else ""
        return [Part(name, build_examples(records, name, options), name_of(str(split)))]
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"{name} must be a corpus name, a path, a DataFrame, a Dataset, a DatasetDict, or a "
            f"list of dicts or of (text, hypothesis, label), not {type(data).__name__}"
        )
    if is_table(items := list(data)):  # such as a `csv.DictReader`
        return memory_parts(items, options, name)
    if items and _is_single_tree(items[0], options):
        rows = (_tree_record(item, f"tree {n}") for n, item in enumerate(items, 1))
        return [Part(name, build_examples(rows, name, options))]
    pairs: list[Any] = [
        _as_labelled_tree(item, f"tree {n}")
        if isinstance(item, LabelledTree)
        else as_pair(item, f"pair {n}")
        for n, item in enumerate(items, 1)
    ]
    # Examples that `read_pairs` took from a file such as test.csv or heldout.csv stay held out.
    files = {x.place.rpartition(":")[0] for x in pairs if x.split is None}
    named = {file: splits_in_name(Path(file).name) for file in files}
    marks = {file: mark_of(splits) for file, splits in named.items() if "test" in splits}
    pairs = [
        replace(x, split=mark)
        if x.split is None and (mark := marks.get(x.place.rpartition(":")[0]))
        else x
        for x in pairs
    ]
    return [Part(name, interpret(pairs, name, options))]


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
        missing = is_scalar(side) and not cell_text(side)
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


def _is_single_tree(item: Any, options: ReadOptions) -> bool:
    """Is this a tree or `(tree, label)`? Only `options.kind` tells that from `(tree, "word")`."""
    if isinstance(item, LabelledTree | Pair):
        return False
    if options.kind:
        return options.kind in TREE_KINDS
    with_label = isinstance(item, tuple | list) and len(item) == 2 and is_scalar(item[1])
    return is_tree(item) or (with_label and is_tree(item[0]) and not is_tree(item[1]))


def _tree_record(item: Any, place: str) -> Record:
    if is_tree(item) or is_scalar(item):
        return Record(place, ("tree",), [item])
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise InputError(f"{place}: expected a tree or (tree, label), like the first item")
    return Record(place, ("tree", "label"), item)


def _as_labelled_tree(item: LabelledTree, place: str) -> LabelledTree:
    if not isinstance(item.tree, Tree):
        raise InputError(f"{place}: a LabelledTree needs a Tree, not {type(item.tree).__name__}")
    return item if item.place else replace(item, place=place)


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
    sides: dict[tuple[str, ...], list[int]] = {}
    for record in records:
        if (names := record.names) not in sides:
            found = column_matches(names, options) if names_a_pair(names, options) else {}
            sides[names] = [*found.get("text", ()), *found.get("hypothesis", ())]
        values = list(record.values)
        for n in sides[names]:
            if not is_scalar(values[n]):
                values[n] = _tree(values[n], record.place)
        yield record._replace(values=values)


def _tree(given: Any, place: str) -> Tree:
    try:
        return as_tree(given)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _is_column(values: Any) -> bool:
    if isinstance(values, str | Mapping) or not isinstance(values, Collection) or is_table(values):
        return False
    return len(values) > 0 and is_scalar(next(iter(values)))
