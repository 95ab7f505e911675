"""`treelstm explain`."""

import json
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._reading import reading_options
from treelstm_np.errors import InputError
from treelstm_np.files import check_output


@click.command()
@model_argument
@click.argument("text", required=False)
@click.argument("hypothesis", required=False)
@click.option("--file", metavar="FILE", help="Take the example from a file, folder or corpus.")
@click.option(
    "--id",
    "example_id",
    metavar="ID",
    help="With --file: the example's id, as `predict --file` gives it.",
)
@click.option(
    "--out",
    metavar="PAGE.html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the page.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@click.option(
    "--label",
    metavar="LABEL",
    help="For two texts: show what supports this label.  [default: the answer]",
)
@parsing_options
@reading_options
@json_option
def command(
    model: Any,
    text: str | None,
    hypothesis: str | None,
    file: str | None,
    example_id: str | None,
    out: Path | None,
    overwrite: bool,
    label: str | None,
    reading: Any,
    as_json: bool,
    **parsing: Any,
) -> None:
    """Show why a model answers as it does.

    For two texts it writes a page with the sentence that the answer rests on, each word's
    influence, the edits that lead from the text to the hypothesis, and both trees.

    For two formulas or one tree, typed as for `predict`, it prints the model's answer at every
    node beside the true one, and marks where a wrong answer began. --out draws that as a page.

    A page is one HTML file, and needs no network.
    """
    sides, on_texts = len(model.task.sides), model.task.name == "entailment"
    if sum(side is not None for side in (text, hypothesis)) != (file is None) * sides:
        wanted = "TEXT and HYPOTHESIS" if sides == 2 else "one tree"
        raise click.UsageError(f"Give either {wanted}, or --file FILE and --id ID.")
    if (file is None) != (example_id is None):
        raise click.UsageError("--file and --id go together.")
    if on_texts and not (out or as_json):
        raise click.UsageError("Give --out PAGE.html for the page, or --json for its figures.")
    from treelstm_np.data.corpora import input_files, load_rows
    from treelstm_np.model.explanation import explain

    check_output(out, overwrite=overwrite, inputs=input_files(file))
    if file is not None and example_id is not None:
        example = _with_id(load_rows(file, model.reading(reading)), example_id, file)
    else:
        example = model.task.example(text, hypothesis, model.reading(reading))
    explanation = explain(model, model.parse([example], **parsing)[0], label)
    if out:
        explanation.save(out, overwrite=overwrite)
    if as_json:
        click.echo(json.dumps(explanation.as_dict()))
    elif on_texts:
        p = explanation.probabilities[explanation.label]
        gold = f" The file says {example.label}." if example.label else ""
        click.echo(f"{explanation.label} ({p:.1%}).{gold} Saved the explanation as {out}.")
    else:
        click.echo(f"{explanation.summary()} Saved the page as {out}." if out else explanation)


def _with_id(examples: list[Any], wanted: str, file: str) -> Any:
    from treelstm_np.pairs import unique_ids

    ids = unique_ids(examples)
    if wanted not in ids:
        raise InputError(
            f"{file}: no example has the id {wanted!r}. The ids run from {ids[0]!r} to {ids[-1]!r}"
        )
    return examples[ids.index(wanted)]
