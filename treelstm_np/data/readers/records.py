"""Find the fields of a pair among a table's columns or a JSON object's keys."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.tables import Table, column_key
from treelstm_np.data.readers.textfiles import first_line
from treelstm_np.errors import InputError

WANTED = (
    "a text and a hypothesis column (such as premise and hypothesis, or sentence1 and "
    "sentence2). For other names, give --text-column and --hypothesis-column"
)
# Each field's usual names, as `column_key` spells them. Of several groups, the first wins.
_NAMES = {
    "text": "premise sentence1 sentencea text1 texta sent1 s1 t1 premises | text | t",
    "hypothesis": "hypothesis sentence2 sentenceb text2 textb sent2 s2 t2 hypotheses | hyp | h",
    "label": "goldlabel | label entailmentjudgment entailmentjudgement entailmentlabel "
    "| entailment labels | gold judgment judgement class relation",
    "relatedness": "relatednessscore relatedness",
    "relatedness_source": "relatednesssource",
    "id": "pairid | id | idx index uid",
    "task": "task | genre",
    "year": "year",
    "split": "semevalset | split",
    "text_brackets": "sentence1parse | sentence1binaryparse",
    "hypothesis_brackets": "sentence2parse | sentence2binaryparse",
}
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"\s*,?\s*")


class Record(NamedTuple):
    """One pair as the file spells it: its line, and its fields by the names above."""

    line: int
    fields: dict[str, str]


def column_matches(header: Sequence[str], options: ReadOptions) -> dict[str, list[int]]:
    """For each field, the columns that could be it."""
    keys = [column_key(name) for name in header]
    chosen = {field: getattr(options, f"{field}_column", None) for field in _NAMES}
    taken = {column_key(name) for name in chosen.values() if name}
    found: dict[str, list[int]] = {}
    for field, names in _NAMES.items():
        groups = [{*group.split()} - taken for group in names.split("|")]
        if name := chosen[field]:
            groups.insert(0, {column_key(name)})
            if header.count(name) == 1:  # the exact name settles `Label` against `label`
                found[field] = [header.index(name)]
                continue
        for group in groups:
            if columns := [n for n, key in enumerate(keys) if key in group]:
                found[field] = columns
                break
    return found


def names_a_pair(header: Sequence[str], options: ReadOptions) -> bool:
    """Is this row the header of a table of pairs?"""
    return {"text", "hypothesis"} <= column_matches(header, options).keys()


def find_columns(header: Sequence[str], options: ReadOptions, place: str) -> dict[str, int]:
    """Each field's column. Two that fit equally well are never chosen between."""
    found = column_matches(header, options)
    has = ", ".join(name[:40] for name in header[:30] if name)
    if not names_a_pair(header, options):
        raise InputError(f"{place}: the keys ({has}) do not include {WANTED}")
    for field in ("text", "hypothesis", "label", "relatedness", "id"):
        columns = found.get(field, [])
        if len(columns) > 1:
            both = " and ".join(repr(header[n]) for n in columns)
            raise InputError(f"{place}: {both} could each be the {field}: give --{field}-column")
        name = getattr(options, f"{field}_column")
        if name and [column_key(header[n]) for n in columns] != [column_key(name)]:
            raise InputError(f"{place}: there is no column {name!r} among {has}")
    return {field: columns[0] for field, columns in found.items()}


def table_records(table: Table, options: ReadOptions) -> Iterator[Record]:
    """The rows of a table."""
    columns = find_columns(table.header, options, f"{table.name}:{table.line}")
    for line, cells in table.rows:
        yield Record(line, {field: cells[n] for field, n in columns.items()})


def json_records(lines: Iterator[str], name: str, options: ReadOptions) -> Iterator[Record]:
    """The objects of a JSON Lines file, or of one JSON list."""
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for number, item in _json_values(lines, name):
        place = f"{name}:{number}"
        if not isinstance(item, dict):
            raise InputError(f"{place}: each pair must be a JSON object")
        if (keys := tuple(item)) not in layouts:
            layouts[keys] = find_columns(keys, options, place)
        fields = {}
        for field, n in layouts[keys].items():
            value = item[keys[n]]
            if isinstance(value, list | dict):
                raise InputError(f"{place}: {keys[n]!r} must be a string or a number")
            if field != "relatedness" and isinstance(value, float) and math.isnan(value):
                value = None  # how pandas marks an empty cell
            fields[field] = "" if value is None else str(value).strip()
        yield Record(number, fields)


def _json_values(lines: Iterator[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each value, and the line on which it starts."""
    first, lines = first_line(lines)
    if first.startswith("["):
        yield from _list_items("\n".join(lines), name)
        return
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            value, end = _decode(line, 0, name, number)
            if end < len(line):
                raise InputError(f"{name}:{number}: JSON Lines has just one object on each line")
            yield number, value


def _list_items(text: str, name: str) -> Iterator[tuple[int, Any]]:
    at, counted, number = text.index("[") + 1, 0, 1
    while gap := _GAP.match(text, at):
        number += text.count("\n", counted, gap.end())
        at = counted = gap.end()
        if text.startswith("]", at):
            if text[at + 1 :].strip():
                raise InputError(f"{name}:{number}: each pair must be an object, in one JSON list")
            return
        value, at = _decode(text, at, name, number)
        yield number, value


def _decode(text: str, at: int, name: str, number: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except RecursionError:
        raise InputError(f"{name}:{number}: the JSON is nested too deeply") from None
    except ValueError as error:
        reason = getattr(error, "msg", error)
        raise InputError(f"{name}:{number}: not a whole JSON object: {reason}") from None
