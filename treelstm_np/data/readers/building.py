"""Turn the records of any format into examples: pairs of texts or of formulas, or single trees."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from treelstm_np.data import formulas
from treelstm_np.data.examples import KINDS, Example, FormulaPair, LabelledTree, common_kind
from treelstm_np.data.readers.columns import LISTS, find_columns, holds_trees
from treelstm_np.data.readers.label_names import label_key, relation_symbol, translate_labels
from treelstm_np.data.readers.labelled_trees import build_trees, is_tree, relabel
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import (
    CELL_ERRORS,
    MISSING,
    Cells,
    Record,
    cell_text,
    is_scalar,
    parse_number,
)
from treelstm_np.data.readers.sentences import check_text, tidy
from treelstm_np.data.readers.split_names import SplitColumns
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree


def build_examples(records: Iterable[Record], name: str, options: ReadOptions) -> list[Any]:
    """Find each record's fields, check them, and translate the labels. `name` is for messages."""
    records = iter(records)
    if (first := next(records, None)) is None:
        raise InputError(f"{name}:1: there are no pairs or trees")
    split_columns = SplitColumns(chosen="split" in options.columns)
    bracketed = [
        is_tree(cell) or (is_scalar(cell) and str(cell).isdigit()) for cell in first.values
    ]
    of_trees = holds_trees(first.names, options, bracketed)
    rows = _cells(chain([first], records), of_trees, split_columns, options)
    tidied = cache(tidy)  # a repeated text is then stored once
    found: list[Any] = (
        build_trees(list(rows), options) if of_trees else [_pair(r, tidied, options) for r in rows]
    )
    if marks := split_columns.marks(len(found)):
        found = [replace(x, split=mark) for x, mark in zip(found, marks, strict=True)]
    if all(re.fullmatch(r"\d+\.0", x.id or "") for x in found):  # as pandas saves numbers
        found = [replace(x, id=str(x.id)[:-2]) for x in found]
    return interpret(found, name, options)


def interpret(examples: Sequence[Any], name: str, options: ReadOptions) -> list[Any]:
    """Settle what kind of example one file or list holds, and translate its labels."""
    kind, label = common_kind(examples), next((x.label for x in examples if x.label), "")
    if examples and isinstance(examples[0], LabelledTree):
        check_kind(examples, name, options)
        return relabel(examples, name, options)
    if relation_symbol(label, options) or "logic" in (kind, options.kind):
        check_kind(pairs := _formula_pairs(examples, options), name, options)
        return pairs
    check_kind(examples, name, options)
    for pair in examples:
        check_text(pair.text, "text", pair.place)
        check_text(pair.hypothesis, "hypothesis", pair.place)
    return translate_labels(examples, name, options)


def check_kind(examples: Sequence[Example], name: str, options: ReadOptions) -> None:
    """Refuse examples of another kind than `options.kind`."""
    if examples and options.kind and (held := KINDS[examples[0].kind]) != KINDS[options.kind]:
        raise InputError(f"{name} holds {held}, but {KINDS[options.kind]} are needed")


def parse_relatedness(cell: str, place: str) -> float | None:
    """A score from 1 to 5, or `None` for a missing value such as `""`, `NA` or `NaN`."""
    if cell.lower() in MISSING:
        return None
    score = parse_number(cell)
    if score is None or not 1 <= score <= 5:
        raise InputError(f"{place}: relatedness is a number from 1 to 5, and this is {cell[:40]!r}")
    return score


def _cells(
    records: Iterable[Record], of_trees: bool, splits: SplitColumns, options: ReadOptions
) -> Iterator[Cells]:
    """Each record's fields. The columns that are no field go to `splits`."""
    layouts: dict[tuple[str, ...], tuple[dict[str, int], list[int]]] = {}
    overridden = {label_key(spelling) for spelling in options.labels}
    lists = LISTS if of_trees else ()
    for row, record in enumerate(records):
        if record.names not in layouts:
            place = record.header_place or record.place
            columns = find_columns(record.names, options, place, of_trees=of_trees)
            split = columns.pop("split", None)
            claimed = {n for field, n in columns.items() if field not in ("task", "year")}
            spare = [n for n in range(len(record.names)) if n not in claimed]
            layouts[record.names] = columns, spare if split is None else [split]
        columns, spare = layouts[record.names]
        raw = {field: record.values[n] for field, n in columns.items()}
        text = {
            field: _cell(record, n, overridden)
            for field, n in columns.items()
            if field not in lists or is_scalar(raw[field])
        }
        for n in spare:
            name, cell = record.names[n], record.values[n]
            splits.add(row, name, _cell(record, n, set()) if name in record.class_names else cell)
        yield Cells(record.place, raw, text)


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


def _pair(row: Cells, tidied: Callable[[str], str], options: ReadOptions) -> Pair:
    place, raw, fields = row
    for side in ("text", "hypothesis"):
        if (text := tidied(fields[side])) in CELL_ERRORS:
            raise InputError(f"{place}: the {side} is lost: a spreadsheet left {text} there")
    try:
        relatedness = parse_relatedness(fields.get("relatedness", ""), place)
    except InputError:
        if not options.every_row:
            raise
        relatedness = None
    brackets = (sys.intern(fields.get("text_brackets", "")), fields.get("hypothesis_brackets", ""))
    return Pair(
        tidied(fields["text"]),
        tidied(fields["hypothesis"]),
        tidied(fields.get("label", "")) or None,
        relatedness,
        id=fields.get("id") or None,
        task=fields.get("task") or None,
        year=fields.get("year") or None,
        place=place,
        text_tree=raw["text"] if isinstance(raw["text"], Tree) else None,
        hypothesis_tree=raw["hypothesis"] if isinstance(raw["hypothesis"], Tree) else None,
        relatedness_source=fields.get("relatedness_source") or None,
        brackets=brackets if all(brackets) else None,
    )


def _formula_pairs(pairs: Sequence[Pair], options: ReadOptions) -> list[FormulaPair]:
    """Parse both sides of each pair. Equal formulas share one tree, however they are written."""
    parsed: dict[str, Tree] = {}
    shared: dict[Tree, Tree] = {}
    symbol = cache(lambda label: relation_symbol(label, options))

    def tree(text: str, place: str) -> Tree:
        if text not in parsed:
            parsed[text] = shared.setdefault(new := formulas.parse(text, place), new)
        return parsed[text]

    found = []
    for pair in pairs:
        if pair.label and not symbol(pair.label) and not options.every_row:
            raise InputError(
                f"{pair.place}: the label {pair.label[:40]!r} is not a relation between formulas: "
                f"those are {'  '.join(formulas.RELATIONS)}"
            )
        found.append(
            FormulaPair(
                pair.text,
                pair.hypothesis,
                pair.label and symbol(pair.label),
                id=pair.id,
                task=pair.task,
                year=pair.year,
                split=pair.split,
                place=pair.place,
                text_tree=pair.text_tree or tree(pair.text, pair.place),
                hypothesis_tree=pair.hypothesis_tree or tree(pair.hypothesis, pair.place),
            )
        )
    return found
