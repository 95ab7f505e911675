"""Read a file of pairs, in whichever format it turns out to be."""

import dataclasses
import logging
import re
import sys
from collections.abc import Iterable
from functools import cache, partial

from treelstm_np.data.readers.label_names import label_meanings
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.records import (
    WANTED,
    Record,
    json_records,
    names_a_pair,
    table_records,
)
from treelstm_np.data.readers.sentences import check_text, tidy
from treelstm_np.data.readers.tables import parse_number, read_table, text_table, workbook_table
from treelstm_np.data.readers.textfiles import PathLike, decode_lines, first_line, read_bytes
from treelstm_np.data.readers.workbooks import is_workbook
from treelstm_np.data.readers.xml_pairs import declared_encoding, xml_records
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair

__all__ = ["ReadOptions", "parse_pairs", "parse_relatedness", "read_pairs", "read_table"]

log = logging.getLogger(__name__)

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "trial", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Excel takes a text such as "- A hen sits" for a formula, and saves only the error.
_CELL_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}


def read_pairs(
    path: PathLike, options: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Pair]:
    """Read XML, JSON Lines, CSV, TSV or xlsx, plain or gzipped. The content decides which."""
    return parse_pairs(read_bytes(path), str(path), options, need_labels=need_labels)


def parse_pairs(
    content: bytes, name: str, options: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Pair]:
    """As `read_pairs`, from a file's content. `name` is for messages."""
    options = options or ReadOptions()
    records = _records(content, name, options)
    del content  # a corpus can be large
    tidied = cache(tidy)  # a text that recurs is then held once
    pairs = []
    for line, fields in records:
        place = f"{name}:{line}"
        text, hypothesis = (tidied(fields.get(side, "")) for side in ("text", "hypothesis"))
        for side, words in (("text", text), ("hypothesis", hypothesis)):
            check_text(words, side, place)
            if words in _CELL_ERRORS:
                raise InputError(f"{place}: the {side} is lost: a spreadsheet left {words} there")
        if need_labels and not fields.get("label"):
            hint = "" if "label" in fields else " (--label-column names a column of labels)"
            raise InputError(f"{place}: the pair has no label{hint}")
        brackets = (
            sys.intern(fields.get("text_brackets", "")),
            fields.get("hypothesis_brackets", ""),
        )
        split = fields.get("split", "").lower()
        pair = Pair(
            text,
            hypothesis,
            fields.get("label") or None,
            parse_relatedness(fields.get("relatedness", ""), place),
            id=fields.get("id") or None,
            task=fields.get("task") or None,
            year=fields.get("year") or None,
            split=SPLIT_NAMES.get(split, split) or None,
            place=place,
            relatedness_source=fields.get("relatedness_source") or None,
            brackets=brackets if all(brackets) else None,
        )
        pairs.append(pair)
    if not pairs:
        raise InputError(f"{name}:1: the file has no pairs")
    if all(re.fullmatch(r"\d+\.0", pair.id or "") for pair in pairs):  # as pandas saves numbers
        pairs = [dataclasses.replace(pair, id=str(pair.id)[:-2]) for pair in pairs]
    return _name_labels(pairs, name, options, need_labels)


def parse_relatedness(cell: str, place: str) -> float | None:
    """A score from 1 to 5, or `None` for an empty cell."""
    if not cell:
        return None
    score = parse_number(cell)
    if score is None or not 1 <= score <= 5:
        raise InputError(f"{place}: relatedness is a number from 1 to 5, and this is {cell[:40]!r}")
    return score


def _records(content: bytes, name: str, options: ReadOptions) -> Iterable[Record]:
    is_header = partial(names_a_pair, options=options)
    if is_workbook(content, name):
        table = workbook_table(content, name, is_header, WANTED, options.sheet)
        return table_records(table, options)
    lines = decode_lines(content, name, options.encoding or declared_encoding(content))
    first, lines = first_line(lines)
    if first.startswith("<"):
        return xml_records(lines, name)
    if re.match(r"\{|\[\s*($|[\[\]{])", first):
        return json_records(lines, name, options)
    return table_records(text_table(list(lines), name, is_header, WANTED), options)


def _name_labels(
    pairs: list[Pair], name: str, options: ReadOptions, need_labels: bool
) -> list[Pair]:
    """Replace the file's spellings with our labels, and skip pairs that are marked undecided."""
    places: dict[str, str] = {}
    for pair in pairs:
        if pair.label:
            places.setdefault(pair.label, pair.place)
    meanings = label_meanings(places, options.labels)
    if not any(meanings.values()):  # a test file, whose labels are all withheld
        if need_labels:
            raise InputError(f"{pairs[0].place}: every pair's label is {pairs[0].label!r}")
        return [dataclasses.replace(pair, label=None) for pair in pairs]
    if options.numbered and not all(meanings.values()):
        pairs = [dataclasses.replace(p, id=p.id or str(n)) for n, p in enumerate(pairs, 1)]
    kept = []
    for pair in pairs:
        label = meanings[pair.label] if pair.label else None
        if label == pair.label:
            kept.append(pair)
        elif label:
            kept.append(dataclasses.replace(pair, label=label))
    if skipped := len(pairs) - len(kept):
        marks = " or ".join(repr(spelling) for spelling, label in meanings.items() if not label)
        log.info(f"{name}: skipped {skipped:,} of {len(pairs):,} pairs, labelled {marks}.")
    return kept
