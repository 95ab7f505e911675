"""`treelstm relatedness`."""

import io
import json
import logging
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _relatedness_text as text
from treelstm_np.cli._options import group, json_option, model_argument, parsing_options
from treelstm_np.cli._plots import NEW_FILE, overwrite_option, plot_option, save_plot
from treelstm_np.cli._reading import reading_options
from treelstm_np.files import check_output

log = logging.getLogger(__name__)

table_options = group(
    click.option("--out", type=NEW_FILE, help="Write a .tsv, .csv or .xlsx file."),
    overwrite_option,
)
plot_options = group(plot_option("the pictures"), overwrite_option)


@click.group()
def command() -> None:
    """Relatedness scores, from 1 to 5, beside entailment labels.

    Build a corpus that has both, see how they go together, and report on a cascade.
    """


@command.command()
@click.argument("file")
@click.option("--shuffle", type=int, metavar="SEED", help="Put the pairs in a random order.")
@table_options
@reading_options
def sheet(file: str, out: Path | None, overwrite: bool, **options: Any) -> None:
    """Make a sheet for raters, with guidelines.

    FILE is a file or folder of pairs, or the name of a corpus, which means its test split.
    The sheet shows no labels.
    """
    from treelstm_np.relatedness.sheets import sheet_table, write_sheet

    if out:
        write_sheet(file, out, overwrite=overwrite, **options)
        log.info(f"Wrote {out}. Give each rater a copy.")
    else:
        _print_table(*sheet_table(file, **options))


@command.command()
@click.argument("sheets", nargs=-1, required=True)
@click.option("--gold", metavar="FILE", help="Gold scores to compare each rater with.")
@click.option("--pairs", metavar="FILE", help="With --out: what the sheets were made from.")
@table_options
@reading_options
@json_option
def agreement(
    sheets: tuple[str, ...],
    gold: str | None,
    pairs: str | None,
    out: Path | None,
    overwrite: bool,
    reading: Any,
    as_json: bool,
) -> None:
    """Compare raters' sheets, and average them.

    Gives Cohen's kappa, and the pairs whose scores are more than one point apart. --out writes the
    averaged corpus, which takes its entailment labels from --pairs.
    """
    from treelstm_np import relatedness

    if pairs and not out:
        raise click.UsageError("--pairs goes with --out.")
    _check_table(out, overwrite, sheets, gold, pairs)
    report = relatedness.agreement(sheets, gold, reading=reading)
    if out:
        _give_corpus(relatedness.average(sheets, pairs, reading=reading), out)
    _print_report(report, text.agreement(report), as_json)


@command.command()
@click.argument("scores")
@click.argument("file")
@click.option("--allow-missing", is_flag=True, help="Keep pairs that get no score, and name them.")
@table_options
@reading_options
def join(scores: str, file: str, out: Path | None, overwrite: bool, **options: Any) -> None:
    """Put a file of scores together with its pairs.

    SCORES has the columns pair_ID and relatedness_score. FILE has the pairs, as XML or in any other
    form. Every id that is missing from either, or repeated, is named.
    """
    from treelstm_np import relatedness

    _check_table(out, overwrite, scores, file)
    _give_corpus(relatedness.join(scores, file, **options), out)


@command.command()
@model_argument
@click.argument("file")
@table_options
@parsing_options
@reading_options
def score(model: Any, file: str, out: Path | None, overwrite: bool, **options: Any) -> None:
    """Have a model score a corpus. Each row is marked model-labelled.

    FILE is a file or folder of pairs, or the name of a corpus, which means its test split.
    """
    from treelstm_np import relatedness

    _check_table(out, overwrite, file)
    _give_corpus(relatedness.score(model, file, **options), out)


@command.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--width", type=float, help="Of the bins to show.  [default: the suggested one]")
@plot_options
@reading_options
@json_option
def analyze(
    files: tuple[str, ...], plot: Path | None, overwrite: bool, as_json: bool, **options: Any
) -> None:
    """Show how labels and scores go together.

    Each FILE is a file or folder of pairs that have both, or the name of a corpus, which here means
    its training split. Several are plotted side by side, and --json then gives a list.
    """
    from treelstm_np import relatedness

    _check_path(plot, overwrite, files)
    reports = [relatedness.analyze(file, **options) for file in files]
    if plot:
        from treelstm_np.viz.relatedness import plot_analysis

        save_plot(plot_analysis(*reports), plot)
    lines = ["\n\n".join("\n".join(text.analysis(report)) for report in reports)]
    _print_report(reports if len(reports) > 1 else reports[0], lines, as_json)


@command.command()
@model_argument
@click.argument("file")
@click.option("--joint", metavar="MODEL", help="A model of both tasks at once, to compare with.")
@plot_options
@parsing_options
@reading_options
@json_option
def cascade(
    model: Any,
    file: str,
    joint: str | None,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Report what each stage of a cascade gains and costs.

    MODEL was trained with --preset cascade. FILE has labelled and scored pairs, or is the name of a
    corpus, which means its test split.
    """
    from treelstm_np import relatedness
    from treelstm_np.model.model import load

    _check_path(plot, overwrite, file, joint)
    given = click.get_current_context().params
    other = load(joint, backend=given["backend"], vectors=given["vectors"]) if joint else None
    report = relatedness.cascade_report(model, file, joint=other, **options)
    if plot:
        from treelstm_np.viz.relatedness import plot_cascade

        save_plot(plot_cascade(report), plot)
    _print_report(report, text.cascade(report), as_json)


def _check_table(out: Path | None, overwrite: bool, *data: Any) -> None:
    from treelstm_np.data.readers.writers import table_suffix

    if out:
        table_suffix(out)
    _check_path(out, overwrite, *data)


def _check_path(path: Path | None, overwrite: bool, *data: Any) -> None:
    from treelstm_np.data.corpora import input_files

    check_output(path, overwrite=overwrite, inputs=map(input_files, data))


def _give_corpus(pairs: Sequence[Any], out: Path | None) -> None:
    from treelstm_np.relatedness.corpus import corpus_table, write_corpus

    if out:
        write_corpus(pairs, out, overwrite=True)  # `_check_table` has allowed this
        log.info(f"Wrote {len(pairs):,} pairs to {out}.")
    else:
        _print_table(*corpus_table(pairs))


def _print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from treelstm_np.data.readers.writers import write_separated

    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # so that a pipe loses no character
    write_separated(sys.stdout, header, rows, "\t")
    sys.stdout.flush()


def _print_report(report: Any, lines: Iterable[str], as_json: bool) -> None:
    click.echo(json.dumps(report) if as_json else "\n".join(lines))
