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
    type=click.Choice(["task", "length", "year"]),
    help="Break accuracy down; may be repeated.",
)
@click.option(
    "--mistakes",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="List the N most confident mistakes.",
)
@plot_option("the confusion matrix")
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
    """Score a model on labelled pairs, beside the baselines.

    FILE is a file or folder of pairs, or the name of a corpus. Of data with splits, the test split
    is scored. The baselines were fitted to the model's training pairs.
    """
    from treelstm_np.data.corpora import input_files
    from treelstm_np.training.baselines import describe

    check_output(plot, overwrite=overwrite, inputs=input_files(files))
    scores = model.evaluate(files, **options)
    if plot:
        from treelstm_np.viz.evaluation import plot_confusion

        save_plot(plot_confusion(scores), plot)
    lines = [
        f"Accuracy: {_report.accuracy(scores)}",
        f"Baselines: {describe(scores['baselines'])}",
        *_report.details(scores),
    ]
    click.echo(json.dumps(scores) if as_json else "\n".join(lines))
