"""`treelstm predict`."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._plots import NEW_FILE, overwrite_option
from treelstm_np.cli._reading import reading_options
from treelstm_np.files import atomic, check_output
from treelstm_np.tables import text_table


@click.command()
@model_argument
@click.argument("text", required=False)
@click.argument("hypothesis", required=False)
@click.option("--file", metavar="FILE", help="Answer every example of a file or folder.")
@click.option(
    "--out",
    type=NEW_FILE,
    help="With --file: write the answers to a .csv, .tsv, .xlsx or .jsonl file.",
)
@overwrite_option
@click.option(
    "--two-way",
    is_flag=True,
    help="Answer entailment or not_entailment, from the merged probabilities.",
)
@click.option(
    "--run-name",
    metavar="TAG",
    help="With --file: give COLIEE's `id Y|N TAG` lines. TAG is 1 to 12 letters and digits.",
)
@parsing_options
@reading_options
@json_option
def command(
    model: Any,
    text: str | None,
    hypothesis: str | None,
    file: str | None,
    out: Path | None,
    overwrite: bool,
    two_way: bool,
    run_name: str | None,
    reading: Any,
    as_json: bool,
    **parsing: Any,
) -> None:
    """Say whether a text entails a hypothesis.

    A model of logic takes two formulas, as in "not (a and b)". A model of single trees takes one
    tree and no HYPOTHESIS: brackets, JSON, or a ListOps expression.
    """
    for_coliee = run_name is not None
    wanted = {"entailment": "TEXT and HYPOTHESIS", "logic": "two formulas"}.get(
        model.task.kind, "one tree"
    )
    if sum(side is not None for side in (text, hypothesis)) != (not file) * len(model.task.sides):
        raise click.UsageError(f"Give either {wanted}, or --file FILE.")
    if (two_way or for_coliee) and model.task.name != "entailment":
        raise click.UsageError("--two-way and --run-name are for models of textual entailment.")
    if not file and (out or for_coliee):
        raise click.UsageError("--out and --run-name go with --file.")
    if as_json and (out or for_coliee):
        raise click.UsageError("--json prints the answers, so it excludes --out and --run-name.")

    if file:
        pairs = _read(file, model.reading(reading), out, overwrite, run_name)
        answers = model.predict_many(pairs, **parsing)
    else:
        pairs = [model.task.example(text, hypothesis, model.reading())]
        answers = model.answer(model.parse(pairs, **parsing))
    if two_way or for_coliee:
        answers = answers.two_way()

    if run_name is not None:
        _give_coliee_answers(pairs, answers, run_name, out)
    elif file:
        _give_table(pairs, answers, out, as_json)
    else:
        _print_answer(next(iter(answers)), model.task.label_names, as_json)


def _read(
    file: str, reading: Any, out: Path | None, overwrite: bool, run_name: str | None
) -> list[Any]:
    """Read the pairs, and refuse a bad output path, run tag or id before the slow work."""
    from treelstm_np.data.corpora import input_files, load_rows
    from treelstm_np.data.readers.writers import coliee_answers, table_suffix

    check_output(out, overwrite=overwrite, inputs=input_files(file))
    if out and run_name is None:
        table_suffix(out)
    pairs = load_rows(file, reading)
    if run_name is not None:
        coliee_answers(pairs, [""] * len(pairs), run_name)
    return pairs


def _print_answer(answer: Any, names: Mapping[str, str], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(answer)))
        return
    shown = {label: f"{label}  {names.get(label, '')}".rstrip() for label in answer.probabilities}
    rows = [[f"  {shown[label]}", f"{p:.1%}"] for label, p in answer.probabilities.items()]
    click.echo("\n".join([shown[answer.label], *text_table(rows)]))
    if hasattr(answer, "node_labels"):
        click.echo(f"At each node: {' '.join(answer.node_labels)}")
    if answer.relatedness is not None:
        click.echo(f"Relatedness, from 1 to 5: {answer.relatedness:.2f}")


def _give_coliee_answers(pairs: list[Any], answers: Any, run_name: str, out: Path | None) -> None:
    from treelstm_np.data.readers.writers import coliee_answers

    lines = "".join(f"{line}\n" for line in coliee_answers(pairs, answers.chosen, run_name))
    if out:
        with atomic(out) as scratch:
            scratch.write_text(lines, encoding="utf-8", newline="\n")
    else:
        click.echo(lines, nl=False)


def _give_table(pairs: list[Any], answers: Any, out: Path | None, as_json: bool) -> None:
    from treelstm_np.experiments.answers import answer_columns, write_answers
    from treelstm_np.pairs import unique_ids

    ids, columns = unique_ids(pairs), answer_columns(answers)
    if out:
        write_answers(out, pairs, columns)
    elif as_json:
        records = [{"id": i, **dataclasses.asdict(a)} for i, a in zip(ids, answers, strict=True)]
        click.echo(json.dumps(records))
    else:
        rows = zip(map(_report.printable, ids), *columns.values(), strict=True)
        click.echo("\n".join(text_table([["id", *columns], *rows])))
