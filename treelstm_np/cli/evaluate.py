"""`treelstm evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._plots import overwrite_option, plot_option, save_plot
from treelstm_np.cli._reading import reading_options
from treelstm_np.files import check_output


@click.command()
@model_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["task", "length", "size", "year"]),
    help="Break accuracy down; may be repeated.",
)
@click.option(
    "--mistakes",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="List the N most confident mistakes.",
)
@plot_option("the confusion matrix, and with --by size that breakdown,")
@overwrite_option
@parsing_options
@reading_options
@json_option
def command(
    model: Any,
    files: tuple[str, ...],
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a model on labelled data, beside the baselines.

    FILE is a file or folder, or the name of a corpus. Of data with splits, the test split
    is scored. The baselines were fitted to the model's training data.
    """
    from treelstm_np.data.corpora import input_files

    check_output(plot, overwrite=overwrite, inputs=input_files(files))
    scores = model.evaluate(files, **options)
    if plot:
        from treelstm_np.viz.evaluation import plot_confusion

        save_plot(plot_confusion(scores), plot)
    noun = model.task.noun
    lines = [*_report.result("Accuracy", scores, scores["baselines"], noun)]
    for name, each in scores.get("test_sets", {}).items():
        title = f"Accuracy on {_report.printable(name)}"
        lines += ["", *_report.result(title, each, each["baselines"], noun)]
    lines += [""] * ("test_sets" in scores) + [*_report.details(scores, noun)]
    click.echo(json.dumps(scores) if as_json else "\n".join(lines))
