"""`treelstm predict`."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._plots import NEW_FILE, overwrite_option
from treelstm_np.cli._reading import reading_options
from treelstm_np.files import atomic, check_output


@click.command()
@model_argument
@click.argument("text", required=False)
@click.argument("hypothesis", required=False)
@click.option("--file", metavar="FILE", help="Answer every pair of a file or folder.")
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
    """Say whether a text entails a hypothesis."""
    for_coliee = run_name is not None
    if (text is not None) if file else (hypothesis is None):
        raise click.UsageError("Give either TEXT and HYPOTHESIS, or --file FILE.")
    if not file and (out or for_coliee):
        raise click.UsageError("--out and --run-name go with --file.")
    if as_json and (out or for_coliee):
        raise click.UsageError("--json prints the answers, so it excludes --out and --run-name.")

    if file:
        pairs = _read(file, reading, out, overwrite, run_name)
        answers = model.predict_many(pairs, **parsing)
    else:
        from treelstm_np.data.memory import as_pair

        pairs = [as_pair((text, hypothesis), "the pair")]
        answers = model.answer(model.parse(pairs, **parsing))
    if two_way or for_coliee:
        answers = answers.two_way()

    if run_name is not None:
        _give_coliee_answers(pairs, answers, run_name, out)
    elif file:
        _give_table(pairs, answers, out, as_json)
    else:
        _print_answer(next(iter(answers)), as_json)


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


def _print_answer(answer: Any, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(answer)))
        return
    rows = [[f"  {label}", f"{p:.1%}"] for label, p in answer.probabilities.items()]
    click.echo("\n".join([answer.label, *_report.table(rows)]))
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
        click.echo("\n".join(_report.table([["id", *columns], *rows])))
