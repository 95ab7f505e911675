"""Read a table of ids and scores, and match its rows with pairs or with another table's."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from treelstm_np.data.corpora import corpus_name, load_pairs
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers import parse_relatedness
from treelstm_np.data.readers.columns import column_key, column_matches
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.sentences import tidy
from treelstm_np.data.readers.tables import read_table
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair

MODEL_LABELLED = "model-labelled"
WANTED = "an id and a score column: add a header such as pair_ID and relatedness_score"
_PLAIN_NAMES = ("score", "rating", "sr", "srscore")


def is_model_labelled(pair: Pair) -> bool:
    """Did a model give the pair's score, or a part of it?"""
    return (pair.relatedness_source or "").casefold().startswith(MODEL_LABELLED)


def read_ratings(path: Source, reading: ReadOptions | None = None) -> dict[str, Pair]:
    """A rater's sheet or a file of scores, by `id_key`. Where it has no sentences, they are ""."""
    if corpus_name(path) or ".jsonl" in map(str.lower, Path(path).suffixes):
        rows = _with_ids(load_pairs(path, reading))
    else:
        rows = _table_rows(path, reading or ReadOptions())
    if all(row.relatedness is None for row in rows):
        raise InputError(f"{path}: no row has a score")
    return by_id(rows)


def _table_rows(path: Source, options: ReadOptions) -> list[Pair]:
    def columns(header: Sequence[str]) -> dict[str, list[int]]:
        plain = [n for n, name in enumerate(header) if column_key(name) in _PLAIN_NAMES]
        return ({"relatedness": plain} if plain else {}) | column_matches(header, options)

    table = read_table(
        path,
        lambda header: {"id", "relatedness"} <= columns(header).keys(),
        WANTED,
        encoding=options.encoding,
        sheet=options.sheet,
    )
    found = columns(table.header)
    chosen = options.columns.get("relatedness")
    if chosen and column_key(table.header[found["relatedness"][0]]) != column_key(chosen):
        raise InputError(f"{path}:{table.line}: there is no column {chosen!r}")
    for field in ("id", "relatedness"):
        if len(found[field]) > 1:
            both = " and ".join(repr(table.header[n]) for n in found[field])
            raise InputError(
                f"{path}:{table.line}: {both} could each be the {field}: give --{field}-column"
            )
    rows = []
    for line, cells in table.rows:
        place, cell = f"{path}:{line}", {field: cells[n] for field, (n, *_) in found.items()}
        if not cell["id"]:
            raise InputError(f"{place}: the row has no id")
        if "" in (cell.get("text"), cell.get("hypothesis")):  # such as a row of totals
            raise InputError(f"{place}: the row {cell['id'][:40]!r} lacks a sentence")
        rows.append(
            Pair(
                tidy(cell.get("text", "")),
                tidy(cell.get("hypothesis", "")),
                relatedness=parse_relatedness(cell["relatedness"], place),
                id=cell["id"],
                place=place,
                relatedness_source=cell.get("relatedness_source") or None,
            )
        )
    return rows


def id_key(pair_id: str | None) -> str:
    """Normalise an id: a spreadsheet turns 007 into 7, and a data frame turns it into 7.0."""
    whole = re.fullmatch(r"(\d+)(\.0+)?", spelt := " ".join(str(pair_id).split()))
    return whole[1].lstrip("0") or "0" if whole else spelt


def by_id(pairs: Iterable[Pair]) -> dict[str, Pair]:
    """The pairs in their order, by `id_key`. Every repeated id is named."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[id_key(pair.id)].append(pair)
    if repeated := [group for group in groups.values() if len(group) > 1]:
        lines = [f"  {group[0].id!r} at {', '.join(p.place for p in group)}" for group in repeated]
        raise InputError("\n".join([f"{repeated[0][1].place}: ids are repeated:", *lines]))
    return {key: pair for key, (pair,) in groups.items()}


def numbered(data: Data, reading: ReadOptions | None) -> list[Pair]:
    """Pairs that are to be scored, each with its own id, or else with its position from 1."""
    # --relatedness-column refers to the file of scores, not to this one.
    options = reading and dataclasses.replace(reading, relatedness_column=None)
    return _with_ids(load_pairs(data, options))


def _with_ids(pairs: Sequence[Pair]) -> list[Pair]:
    return [p if p.id else dataclasses.replace(p, id=str(n)) for n, p in enumerate(pairs, 1)]


def check_same_sentences(tables: Iterable[Mapping[str, Pair]]) -> None:
    """Refuse equal ids with different sentences: every RTE file numbers its pairs from 1."""

    def letters(pair: Pair) -> list[str]:
        # Saving a sheet can change spaces, quotes and whatever else is not ASCII.
        return [re.sub(r"[^A-Za-z0-9]", "", side).lower() for side in (pair.text, pair.hypothesis)]

    seen: dict[str, Pair] = {}
    for table in tables:
        for key, pair in table.items():
            if not (pair.text and pair.hypothesis):
                continue
            if letters(first := seen.setdefault(key, pair)) != letters(pair):
                raise InputError(
                    f"{pair.place}: pair {pair.id!r} has other sentences at {first.place}. "
                    "Are the two files of one corpus, and were the sentences left as they were?"
                )


def name_ids(pairs: Iterable[Pair]) -> str:
    """All their ids, for a message."""
    return ", ".join(str(p.id) if str(p.id).isprintable() else repr(p.id) for p in pairs)
