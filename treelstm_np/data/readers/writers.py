"""Write tables and COLIEE answers. Text is escaped so that no spreadsheet runs it."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from treelstm_np.data.examples import LabelledTree
from treelstm_np.data.readers.tables import FORMULA
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.data.readers.workbooks import write_workbook
from treelstm_np.errors import InputError
from treelstm_np.files import atomic
from treelstm_np.pairs import ENTAILMENT, Pair

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl")


def table_suffix(path: PathLike) -> str:
    """The format that a file's name asks for. Call it before slow work, to fail early."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")
    return suffix


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write strings, numbers, tuples and `None`, atomically. A .txt file is tab-separated."""
    suffix = table_suffix(path)
    if suffix != ".jsonl":  # a list goes in one cell, as JSON
        rows = (
            [json.dumps(c, ensure_ascii=False) if isinstance(c, tuple) else c for c in row]
            for row in rows
        )
    with atomic(path) as scratch:
        if suffix == ".xlsx":
            write_workbook(scratch, [header, *rows])
            return
        # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
        encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"
        with scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            if suffix == ".jsonl":
                write_json_lines(file, header, rows)
            else:
                write_separated(file, header, rows, "," if suffix == ".csv" else "\t")


def write_json_lines(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One object a line, in ASCII so that the console's encoding does not matter."""
    for row in rows:
        file.write(json.dumps(dict(zip(header, row, strict=True))) + "\n")


def write_separated(
    file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]], separator: str
) -> None:
    """Write CSV or TSV. TSV is left unquoted, as corpora are, unless a cell needs quotes."""
    table = [[_guard(value) for value in row] for row in (header, *rows)]
    cells = [cell for row in table for cell in row if isinstance(cell, str)]
    if separator == "\t" and not any(
        cell.lstrip().startswith('"') or {*"\t\r\n"} & {*cell} for cell in cells
    ):
        file.writelines("\t".join(map(str, row)) + "\n" for row in table)
    else:
        # With every string in quotes, `a;=b` is one cell even where Excel splits at semicolons.
        writer = csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerows(table)


def _guard(value: object) -> object:
    if isinstance(value, str) and FORMULA.match(value):
        return "'" + value
    return "" if value is None else value


def coliee_answers(pairs: Sequence[Pair], labels: Iterable[str], run_name: str) -> list[str]:
    """A line `id Y|N run-name` for each pair. Only entailment is Y.

    Raises:
        InputError: If the run name breaks the organisers' rule, or an id is missing or repeated.
    """
    if not re.fullmatch(r"[A-Za-z0-9]{1,12}", run_name):
        raise InputError(
            f"a COLIEE run tag is 1 to 12 ASCII letters and digits, and {run_name!r} is not"
        )
    places: dict[str, str] = {}
    for pair in pairs:
        if pair.id is None or pair.id.split() != [pair.id]:
            raise InputError(f"{pair.place}: a COLIEE answer needs an id without spaces")
        if pair.id in places:
            raise InputError(f"{pair.place}: the id {pair.id} is also at {places[pair.id]}")
        places[pair.id] = pair.place
    return [
        f"{pair.id} {'Y' if label == ENTAILMENT else 'N'} {run_name}"
        for pair, label in zip(pairs, labels, strict=True)
    ]


def plain_table(pairs: Sequence[Any]) -> tuple[list[str], list[list[object]]]:
    """A header and rows that read back as the same examples."""
    if pairs and isinstance(pairs[0], LabelledTree):
        return _tree_table(pairs)
    header = ["id", "text", "hypothesis", "label", "relatedness"]
    extras = ("task", "year", "split", "relatedness_source")
    header += [name for name in extras if any(getattr(p, name) for p in pairs)]
    return header, [[getattr(pair, name) for name in header] for pair in pairs]


def _tree_table(trees: Sequence[LabelledTree]) -> tuple[list[str], list[list[object]]]:
    columns: dict[str, list[Any]] = {"id": [one.id for one in trees]}
    if all(one.kind == "listops" for one in trees):
        columns["tree"] = [one.text for one in trees]
    else:
        for name in ("words", "parents", "relations"):
            columns[name] = [getattr(one.tree, name) for one in trees]
    for name in ("label", "labels", "task", "year", "split"):
        columns[name] = [getattr(one, name) for one in trees]
    used = {name: cells for name, cells in columns.items() if any(cells)}
    return [*used], [[*row] for row in zip(*used.values(), strict=True)]


def sick_table(pairs: Sequence[Pair]) -> tuple[list[str], list[list[object]]]:
    """SICK's columns, with one line for each pair."""
    if pairs and isinstance(pairs[0], LabelledTree):
        raise InputError("SICK's columns hold pairs, and these are single trees")
    header = ["pair_ID", "sentence_A", "sentence_B", "relatedness_score", "entailment_judgment"]
    rows: list[list[object]] = []
    for n, pair in enumerate(pairs, 1):
        texts = (" ".join(text.split()) for text in (pair.id or str(n), pair.text, pair.hypothesis))
        rows.append([*texts, pair.relatedness, pair.label and pair.label.upper()])
    if any(pair.split for pair in pairs):  # otherwise test pairs would be read as training pairs
        header.append("SemEval_set")
        for row, pair in zip(rows, pairs, strict=True):
            row.append("TRIAL" if pair.split == "dev" else pair.split and pair.split.upper())
    if any(pair.relatedness_source for pair in pairs):  # marks scores that a model gave
        header.append("relatedness_source")
        for row, pair in zip(rows, pairs, strict=True):
            row.append(pair.relatedness_source)
    return header, rows
