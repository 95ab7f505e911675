"""`treelstm predict`."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._reading import reading_options


@click.command()
@model_argument
@click.argument("text", required=False)
@click.argument("hypothesis", required=False)
@click.option("--file", metavar="FILE", help="Answer every pair of a file or folder.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --file: write the answers to a .csv, .tsv, .xlsx or .jsonl file.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@click.option("--run-name", metavar="NAME", help="With --file: give COLIEE's `id Y|N NAME` lines.")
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
    run_name: str | None,
    reading: Any,
    as_json: bool,
    **parsing: Any,
) -> None:
    """Say whether a text entails a hypothesis."""
    if (text is not None) if file else (hypothesis is None):
        raise click.UsageError("Give either TEXT and HYPOTHESIS, or --file FILE.")
    if not file and (out or run_name):
        raise click.UsageError("--out and --run-name go with --file.")
    if as_json and (out or run_name):
        raise click.UsageError("--json prints the answers, so it excludes --out and --run-name.")
    if file:
        from treelstm_np.data.readers.writers import coliee_answers, table_suffix
        from treelstm_np.files import check_free
        from treelstm_np.training.inputs import as_pairs

        if out:  # before the slow work
            check_free(out, overwrite)
            if not run_name:
                table_suffix(out)
        pairs = as_pairs(file, dataclasses.replace(reading, numbered=not run_name))
        if run_name:  # a faulty id should show before the slow work too
            coliee_answers(pairs, [""] * len(pairs), run_name)
        report_many(pairs, model.predict_many(pairs, **parsing), out, run_name, as_json)
        return
    answer = model.predict(text, hypothesis, **parsing)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(answer)))
        return
    rows = [[f"  {label}", f"{p:.1%}"] for label, p in answer.probabilities.items()]
    click.echo("\n".join([answer.label, *_report.table(rows)]))
    if answer.relatedness is not None:
        click.echo(f"Relatedness, from 1 to 5: {answer.relatedness:.2f}")


def report_many(
    pairs: list[Any], answers: Any, out: Path | None, run_name: str | None, as_json: bool
) -> None:
    """Print or write the answers for a file of pairs."""
    from treelstm_np.data.readers.writers import coliee_answers, write_table
    from treelstm_np.files import atomic

    ids = [pair.id or str(n + 1) for n, pair in enumerate(pairs)]
    if as_json:
        records = [{"id": i, **dataclasses.asdict(a)} for i, a in zip(ids, answers, strict=True)]
        click.echo(json.dumps(records))
    elif run_name:
        lines = "".join(f"{line}\n" for line in coliee_answers(pairs, answers.chosen, run_name))
        if out:
            with atomic(out) as scratch:
                scratch.write_text(lines, encoding="utf-8", newline="\n")
        else:
            click.echo(lines, nl=False)
    else:
        # The columns are named so that a model's answers cannot pass for people's labels.
        scored = answers.relatedness is not None
        header = ["model_label", *(f"p_{label}" for label in answers.labels)]
        header += ["model_relatedness"] * scored
        rows = [
            [
                a.label,
                *(round(x, 4) for x in [*a.probabilities.values(), *[a.relatedness] * scored]),
            ]
            for a in answers
        ]
        if out:
            full = ([i, p.text, p.hypothesis, *r] for i, p, r in zip(ids, pairs, rows, strict=True))
            write_table(out, ["id", "text", "hypothesis", *header], full)
        else:
            shown = ([_report.printable(i), *row] for i, row in zip(ids, rows, strict=True))
            click.echo("\n".join(_report.table([["id", *header], *shown])))
