"""`treelstm explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treelstm_np.cli._options import json_option, model_argument, parsing_options
from treelstm_np.cli._reading import reading_options
from treelstm_np.errors import InputError
from treelstm_np.files import check_output

if TYPE_CHECKING:
    from treelstm_np.pairs import Pair


@click.command()
@model_argument
@click.argument("text", required=False)
@click.argument("hypothesis", required=False)
@click.option("--file", metavar="FILE", help="Take the pair from a file, a folder or a corpus.")
@click.option(
    "--id",
    "pair_id",
    metavar="ID",
    help="With --file: the pair's id, as `predict --file` gives it.",
)
@click.option(
    "--out",
    metavar="PAGE.html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the page.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@click.option(
    "--label", metavar="LABEL", help="Show what supports this label.  [default: the answer]"
)
@parsing_options
@reading_options
@json_option
def command(
    model: Any,
    text: str | None,
    hypothesis: str | None,
    file: str | None,
    pair_id: str | None,
    out: Path | None,
    overwrite: bool,
    label: str | None,
    reading: Any,
    as_json: bool,
    **parsing: Any,
) -> None:
    """Write a page that shows why a model answers as it does.

    It has the sentence that the answer rests on, each word's influence, the edits that lead from
    the text to the hypothesis, and both trees with their polarity and forget gates. It is one
    HTML file, and needs no network.
    """
    if (text is not None) if file is not None else (hypothesis is None):
        raise click.UsageError("Give either TEXT and HYPOTHESIS, or --file FILE and --id ID.")
    if (file is None) != (pair_id is None):
        raise click.UsageError("--file and --id go together.")
    if not (out or as_json):
        raise click.UsageError("Give --out PAGE.html for the page, or --json for its figures.")
    from treelstm_np.data.corpora import input_files, load_rows
    from treelstm_np.model.explanation import explain

    check_output(out, overwrite=overwrite, inputs=input_files(file))
    gold = ""
    if file is not None and pair_id is not None:
        pair = _with_id(load_rows(file, reading), pair_id, file)
        parsed = model.parse([pair], **parsing)
        explanation = explain(model, parsed[0], next(iter(model.answer(parsed))), label)
        gold = f" The file says {pair.label}." if pair.label else ""
    else:
        explanation = model.explain(text, hypothesis, label=label, **parsing)
    if out:
        explanation.save(out, overwrite=overwrite)
    if as_json:
        click.echo(json.dumps(explanation.as_dict()))
    else:
        p = explanation.probabilities[explanation.label]
        click.echo(f"{explanation.label} ({p:.1%}).{gold} Saved the explanation as {out}.")


def _with_id(pairs: "list[Pair]", wanted: str, file: str) -> "Pair":
    from treelstm_np.pairs import unique_ids

    ids = unique_ids(pairs)
    if wanted not in ids:
        raise InputError(
            f"{file}: no pair has the id {wanted!r}. The ids run from {ids[0]!r} to {ids[-1]!r}"
        )
    return pairs[ids.index(wanted)]
