"""Turn the records of any format into `Pair` objects."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from treelstm_np.data.readers.columns import find_columns
from treelstm_np.data.readers.label_names import label_key, translate_labels
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import MISSING, Record, cell_text, parse_number
from treelstm_np.data.readers.sentences import check_text, tidy
from treelstm_np.data.readers.split_names import SplitColumnFinder, split_name
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree

# Excel takes a text such as "- A hen sits" for a formula, and saves only the error.
_CELL_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}


def build_pairs(records: Iterable[Record], name: str, options: ReadOptions) -> list[Pair]:
    """Find each record's fields, check them, and translate the labels. `name` is for messages."""
    layouts: dict[tuple[str, ...], tuple[dict[str, int], list[int]]] = {}
    finder = SplitColumnFinder()
    tidied = cache(tidy)  # a repeated text is then stored once
    overridden = {label_key(spelling) for spelling in options.labels}
    pairs = []
    for row, record in enumerate(records):
        if record.names not in layouts:
            columns = find_columns(record.names, options, record.header_place or record.place)
            claimed = {n for field, n in columns.items() if field not in ("task", "year")}
            spare = [n for n in range(len(record.names)) if n not in claimed]
            layouts[record.names] = columns, [] if "split" in columns else spare
        columns, spare = layouts[record.names]
        fields = {field: _cell(record, n, overridden) for field, n in columns.items()}
        trees = [record.values[columns[side]] for side in ("text", "hypothesis")]
        pairs.append(_pair(fields, trees, record.place, tidied, options))
        for n in spare:
            if isinstance(record.values[n], str | int | float):
                finder.add(row, record.names[n], _cell(record, n, set()))
    if not pairs:
        raise InputError(f"{name}:1: there are no pairs")
    if splits := finder.splits(len(pairs)):
        pairs = [replace(p, split=p.split or s) for p, s in zip(pairs, splits, strict=True)]
    # A column that is blank throughout says nothing. Elsewhere "" stays, to be refused later.
    if not any(pair.split for pair in pairs):
        pairs = [pair if pair.split is None else replace(pair, split=None) for pair in pairs]
    if all(re.fullmatch(r"\d+\.0", pair.id or "") for pair in pairs):  # as pandas saves numbers
        pairs = [replace(pair, id=str(pair.id)[:-2]) for pair in pairs]
    return translate_labels(pairs, name, options)


def parse_relatedness(cell: str, place: str) -> float | None:
    """A score from 1 to 5, or `None` for a missing value such as `""`, `NA` or `NaN`."""
    if cell.lower() in MISSING:
        return None
    score = parse_number(cell)
    if score is None or not 1 <= score <= 5:
        raise InputError(f"{place}: relatedness is a number from 1 to 5, and this is {cell[:40]!r}")
    return score


def _cell(record: Record, n: int, overridden: set[str]) -> str:
    """Column n as text. A class number becomes its name, unless the user gave it a meaning."""
    name, value = record.names[n], record.values[n]
    if isinstance(value, Tree):
        return value.text
    try:
        if not isinstance(value, str | bytes) and isinstance(value, Iterable):
            raise InputError(f"{record.place}: {name!r} must be a string or a number")
        text = cell_text(value)
    except UnicodeError:
        raise InputError(f"{record.place}: {name!r} is not UTF-8 text") from None
    classes = record.class_names.get(name, ())
    if classes and text.isdecimal() and int(text) < len(classes) and text not in overridden:
        return classes[int(text)]
    return text


def _pair(
    fields: Mapping[str, str],
    sides: list[Any],
    place: str,
    tidied: Callable[[str], str],
    options: ReadOptions,
) -> Pair:
    for side in ("text", "hypothesis"):
        check_text(text := tidied(fields[side]), side, place)
        if text in _CELL_ERRORS:
            raise InputError(f"{place}: the {side} is lost: a spreadsheet left {text} there")
    try:
        relatedness = parse_relatedness(fields.get("relatedness", ""), place)
    except InputError:
        if not options.every_row:
            raise
        relatedness = None
    brackets = (sys.intern(fields.get("text_brackets", "")), fields.get("hypothesis_brackets", ""))
    split = fields.get("split")
    return Pair(
        tidied(fields["text"]),
        tidied(fields["hypothesis"]),
        tidied(fields.get("label", "")) or None,
        relatedness,
        id=fields.get("id") or None,
        task=fields.get("task") or None,
        year=fields.get("year") or None,
        split=split and (split_name(split) or split),
        place=place,
        text_tree=sides[0] if isinstance(sides[0], Tree) else None,
        hypothesis_tree=sides[1] if isinstance(sides[1], Tree) else None,
        relatedness_source=fields.get("relatedness_source") or None,
        brackets=brackets if all(brackets) else None,
    )
