"""Give a corpus its relatedness scores: from raters, from a file of scores, or from a model."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from statistics import fmean

from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.writers import sick_table, write_table
from treelstm_np.errors import InputError, on_command_line, option
from treelstm_np.files import check_output
from treelstm_np.model.model import Model
from treelstm_np.pairs import Pair
from treelstm_np.relatedness.raters import read_sheets
from treelstm_np.relatedness.ratings import (
    MODEL_LABELLED,
    by_id,
    check_same_sentences,
    id_key,
    is_model_labelled,
    name_ids,
    numbered,
    read_ratings,
)

log = logging.getLogger(__name__)


def join(
    scores: Source, data: Data, *, allow_missing: bool = False, reading: ReadOptions | None = None
) -> list[Pair]:
    """Give each pair the score that a file has for its id.

    Args:
        scores: A table with an id and a score column.
        data: The pairs.
        allow_missing: Keep pairs that get no score, and name them in a warning.
        reading: Column names, sheet and encoding, for files that need them.

    Returns:
        The pairs, with their scores.

    Raises:
        InputError: If an id is repeated, or only one of the two has it. All such ids are named.
    """
    return _attach(read_ratings(scores, reading), by_id(numbered(data, reading)), allow_missing)


def average(
    sheets: Sequence[Source], data: Data | None = None, *, reading: ReadOptions | None = None
) -> list[Pair]:
    """Give each pair the mean of its raters' scores.

    Args:
        sheets: The raters' files.
        data: What the sheets were made from. It has the labels, which raters are not shown.
        reading: Column names, sheet and encoding, for files that need them.

    Returns:
        The pairs, with their scores. A pair that nobody rated is kept without one.

    Raises:
        InputError: If the files disagree on a pair's sentences, or none of them has the sentences.
    """
    tables = read_sheets(sheets, reading).values()
    means = {}
    for key, row in {key: row for table in tables for key, row in table.items()}.items():
        rows = [table[key] for table in tables if key in table]
        given = [row.relatedness for row in rows if row.relatedness is not None]
        marked = any(map(is_model_labelled, rows))
        means[key] = dataclasses.replace(
            row,
            relatedness=round(fmean(given), 6) if given else None,
            relatedness_source=f"{MODEL_LABELLED} in part" if marked else None,
        )
    argument = option("pairs" if on_command_line.get() else "data")
    if data is not None:
        pairs = by_id(numbered(data, reading))
    elif not all(row.text and row.hypothesis for row in means.values()):
        raise InputError(f"the sheets lack the sentences: give {argument}, the file that has them")
    else:
        pairs = {id_key(p.id): p for sheet in sheets for p in numbered(sheet, reading)}
        if not any(pair.label for pair in pairs.values()):
            log.warning(f"The sheets have no entailment labels. Give {argument} to fill them in.")
    return _attach(means, pairs, allow_missing=True)


def _attach(rows: Mapping[str, Pair], pairs: Mapping[str, Pair], allow_missing: bool) -> list[Pair]:
    check_same_sentences([pairs, rows])
    blank = Pair("", "")
    joined = [
        dataclasses.replace(
            pair,
            relatedness=rows.get(key, blank).relatedness,
            relatedness_source=rows.get(key, blank).relatedness_source,
        )
        for key, pair in pairs.items()
    ]
    faults = []
    if strays := [row for key, row in rows.items() if key not in pairs]:
        faults.append(f"{strays[0].place}: ids with no pair ({len(strays):,}): {name_ids(strays)}")
    if bare := [pair for pair in joined if pair.relatedness is None]:
        message = f"{bare[0].place}: pairs with no score ({len(bare):,}): {name_ids(bare)}"
        if allow_missing:
            log.warning(message)
        else:
            allow = option("allow_missing", True)
            faults += [message, f"To keep those pairs with an empty score, add {allow}."]
    if faults:
        raise InputError("\n".join(faults))
    return joined


def score(
    model: Model,
    data: Data,
    *,
    parses: Source | None = None,
    parser: str | None = None,
    reading: ReadOptions | None = None,
) -> list[Pair]:
    """Give each pair a model's relatedness score, marked as model-labelled.

    Args:
        model: A model that learnt relatedness.
        data: The pairs.
        parses: A file of trees, to use in place of the model's parser.
        parser: A spaCy pipeline, to use in place of the model's own.
        reading: Column names, sheet and encoding, for files that need them.

    Returns:
        The pairs, with the model's scores and their own labels.

    Raises:
        InputError: If the model did not learn relatedness.
    """
    if not (model.cascade or model.settings.relatedness_weight):
        raise InputError(
            "this model did not learn relatedness: train one on scored pairs, "
            "as with `treelstm train sick --preset cascade`"
        )
    pairs = numbered(data, reading)
    source = f"{MODEL_LABELLED}: treelstm-np {model.settings.preset}"
    if corpus := model.report.get("corpus"):
        source += f" trained on {corpus}"
    answers = model.predict_many(pairs, parses=parses, parser=parser)
    return [
        dataclasses.replace(
            pair, relatedness=round(a.relatedness or 0, 3), relatedness_source=source
        )
        for pair, a in zip(pairs, answers, strict=True)
    ]


def corpus_table(pairs: Sequence[Pair]) -> tuple[list[str], list[list[object]]]:
    """The paper's five columns, which are SICK's with the label ahead of the score."""
    header, rows = sick_table(pairs)
    header[3:5] = header[4], header[3]
    for row in rows:
        row[3:5] = row[4], row[3]
    return header, rows


def write_corpus(pairs: Sequence[Pair], out: Source, *, overwrite: bool = False) -> None:
    """Write a corpus in the paper's five columns.

    Args:
        pairs: The pairs, as `join`, `average` or `score` gives them.
        out: A .tsv, .txt, .csv, .xlsx or .jsonl file.
        overwrite: Replace an existing file, unless the pairs were read from it.

    Raises:
        InputError: If `out` may not be written, or has another suffix.
    """
    sources = {pair.place.rpartition(":")[0] for pair in pairs}
    check_output(out, overwrite=overwrite, inputs=sources)
    write_table(out, *corpus_table(pairs))
