"""`treelstm compare`."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, models_argument, parsing_options
from treelstm_np.cli._plots import NEW_FILE, overwrite_option, plot_option, save_plot
from treelstm_np.cli._reading import reading_options
from treelstm_np.files import atomic, check_output
from treelstm_np.tables import latex_table, markdown_table, text_table

log = logging.getLogger(__name__)

MARKUP = {".md": markdown_table, ".tex": latex_table}
RELATEDNESS = {"pearson": "Pearson", "spearman": "Spearman", "mse": "MSE"}


@click.command()
@models_argument
@click.option(
    "--data",
    required=True,
    multiple=True,
    metavar="FILE",
    help="Labelled examples, or a corpus. Of data with splits, the test split is scored.",
)
@click.option(
    "--out",
    type=NEW_FILE,
    multiple=True,
    help="Write the table to a .md, .tex, .csv, .tsv or .xlsx file; may be repeated.",
)
@click.option(
    "--differences",
    type=NEW_FILE,
    help="Write every pair on which the models differ to a .csv, .tsv, .xlsx or .jsonl file.",
)
@click.option(
    "--show",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    metavar="N",
    help="Print the first N of those pairs.",
)
@plot_option("the accuracies and their intervals")
@overwrite_option
@parsing_options
@reading_options
@json_option
def command(
    models: dict[str, Any],
    data: tuple[str, ...],
    out: tuple[Path, ...],
    differences: Path | None,
    show: int,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score several models on the same data, and test whether they differ.

    Each model and baseline is tested against the first MODEL, by McNemar's exact test.
    """
    from treelstm_np.data.corpora import input_files
    from treelstm_np.data.readers.writers import SUFFIXES, table_suffix
    from treelstm_np.experiments.comparison import compare

    if any(path.suffix.lower() not in (*MARKUP, *SUFFIXES) for path in out):
        raise click.UsageError(f"--out must end in one of {', '.join((*MARKUP, *SUFFIXES))}.")
    if differences:
        table_suffix(differences)
    check_output(*out, differences, plot, overwrite=overwrite, inputs=input_files(data))
    report = compare(models, data, **options)
    for path in out:
        write_scores(report, path)
    if differences:
        write_differences(report, differences)
    if plot:
        from treelstm_np.viz.evaluation import plot_comparison

        save_plot(plot_comparison(report), plot)
    noun = next(iter(models.values())).task.noun
    click.echo(json.dumps(report) if as_json else "\n".join(summary(report, show, noun)))


def score_table(report: dict[str, Any]) -> list[list[str]]:
    """The header, and a row for each model and baseline, rounded for reading."""
    rows = [*report["models"], *report["baseline_rows"]]
    extras = [key for key in RELATEDNESS if any(key in row for row in rows)]
    header = ["model", "accuracy (%)", "95% interval", "difference", "wins", "losses", "p-value"]
    table = [[*header, *(RELATEDNESS[key] for key in extras)]]
    for row in rows:
        interval = " to ".join(f"{100 * bound:.1f}" for bound in row["interval"])
        test = ["", "", "", ""]
        if "p_value" in row:
            p = f"{row['p_value']:.4f}" if row["p_value"] >= 0.0001 else "< 0.0001"
            test = [f"{100 * row['difference']:+.1f}", str(row["wins"]), str(row["losses"]), p]
        figures = ["" if row.get(key) is None else f"{row[key]:.4f}" for key in extras]
        name = _report.printable(row["name"])
        table.append([name, f"{100 * row['accuracy']:.1f}", interval, *test, *figures])
    return table


def summary(report: dict[str, Any], show: int, noun: str = "pairs") -> Iterator[str]:
    """The table, what it means, and the first `show` pairs on which the models differ."""
    names = [_report.printable(row["name"]) for row in report["models"]]
    unit = _report.counted(report["models"][0], noun)
    yield from text_table(score_table(report))
    yield ""
    yield f"Scored on {report['pairs']:,} {unit}" + ", two-way" * report["two_way"] + "."
    for name, row in zip(names, report["models"], strict=True):
        yield from (f"{name}: {line}" for line in _report.seen(row, noun))
    yield f"Wins and losses are the {unit} that only this row, or only {names[0]}, gets right."
    yield "The p-values are McNemar's: exact, two-sided, and not corrected for multiple tests."
    yield f"The models give different answers to {len(report['differences']):,} {unit}."
    for pair in report["differences"][:show]:
        yield ""
        yield f"{noun[:-1].title()} {_report.printable(pair['id'])}, labelled {pair['label']}"
        yield from _report.sides(pair)
        yield from (f"  {name}: {a}" for name, a in zip(names, pair["answers"], strict=True))


def write_scores(report: dict[str, Any], path: Path) -> None:
    """Write the table: as it is printed for a document, and unrounded for a spreadsheet."""
    from treelstm_np.data.readers.writers import write_table

    if markup := MARKUP.get(path.suffix.lower()):
        with atomic(path) as scratch:
            lines = "\n".join(markup(score_table(report))) + "\n"
            scratch.write_text(lines, encoding="utf-8", newline="\n")
    else:
        rows = [
            row | {"model": row["name"], "low": row["interval"][0], "high": row["interval"][1]}
            for row in (*report["models"], *report["baseline_rows"])
        ]
        header = ["model", "pairs", "accuracy", "low", "high", "difference", "wins", "losses"]
        header += ["p_value", *(key for key in RELATEDNESS if any(key in row for row in rows))]
        write_table(path, header, ([row.get(key) for key in header] for row in rows))
    log.info(f"Wrote {path}.")


def write_differences(report: dict[str, Any], path: Path) -> None:
    """Write the pairs on which the models differ, with a column for each model's answer."""
    from treelstm_np.data.readers.writers import write_table

    fields = ["id", "text", "hypothesis", "label"]
    fields = [key for key in fields if all(key in pair for pair in report["differences"])]
    header = [*fields, *(f"answer of {row['name']}" for row in report["models"])]
    rows = ([*(pair[key] for key in fields), *pair["answers"]] for pair in report["differences"])
    write_table(path, header, rows)
    log.info(f"Wrote {path}.")
