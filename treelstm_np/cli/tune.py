"""`treelstm tune`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, parse_value, parsing_options, settings_options
from treelstm_np.cli._reading import reading_options
from treelstm_np.cli._runs import resumable, runs_options
from treelstm_np.tables import text_table


@click.command()
@click.argument("data", nargs=-1)
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=VALUES",
    help="A setting to search, as dropout=0.1,0.2 or hidden=150,300+200 (a stack); "
    "with --trials also a range, as dropout=0..0.5 or rate=log:1e-4..1e-2.",
)
@click.option("--trials", type=int, metavar="N", help="Draw N candidates, in place of the grid.")
@click.option("--dev", metavar="FILE", help="Score candidates on this data.")
@click.option(
    "--folds",
    metavar="K|year",
    help="Cross-validate.  [default: 5, if there are no validation data]",
)
@click.option(
    "--metric",
    type=click.Choice(["accuracy", "pearson"]),
    help="What to rank by.  [default: accuracy; pearson for tai]",
)
@click.option("--init", metavar="MODEL", help="Fine-tune this model in every run.")
@click.option(
    "--mistakes",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="List the best candidate's N most confident out-of-fold mistakes.",
)
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["task", "length", "size", "year"]),
    help="Break the best candidate's out-of-fold accuracy down; may be repeated.",
)
@click.option("--keep-models", is_flag=True, help="Save every run's model, for `explain`.")
@click.option("--vectors", metavar="SOURCE", help="Word vectors, as for `train`.")
@runs_options("tuning")
@parsing_options
@settings_options
@reading_options
@json_option
def command(
    data: tuple[str, ...],
    vary: tuple[str, ...],
    folds: str | None,
    changes: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Search for good settings, or cross-validate, without looking at a test split.

    DATA is as for `train`. With no --vary, the one set of settings is scored.
    """
    from treelstm_np.experiments.search import BEST, PREDICTIONS, tune

    space = dict(map(parse_choices, vary))
    if len(space) < len(vary):
        raise click.BadParameter("name each setting once", param_hint="--vary")
    cv = None if folds is None else parse_value(folds)
    with resumable():
        result = tune(data, vary=space, cv=cv, progress=True, **options, **changes)
    result["settings_file"] = str(Path(options["out"], BEST))
    if "folds" in result:
        result["predictions_file"] = str(Path(options["out"], PREDICTIONS))
    click.echo(json.dumps(result) if as_json else "\n".join(summary(result)))


def parse_choices(given: str) -> tuple[str, Any]:
    """`NAME=A,B,C` to a list of values, and `NAME=[log:]LOW..HIGH` to a range."""
    from treelstm_np.experiments.space import Range

    name, _, values = (part.strip() for part in given.partition("="))
    name = name.lower().replace("-", "_")
    if not name or not values:
        raise click.BadParameter(f"{given!r} is not NAME=VALUES", param_hint="--vary")
    if span := re.fullmatch(r"(log:)?(.*?)\.\.(.*)", values, re.I):
        low, high = parse_value(span[2]), parse_value(span[3])
        if not all(isinstance(end, int | float) for end in (low, high)):
            raise click.BadParameter(f"{values!r} is not LOW..HIGH", param_hint="--vary")
        return name, Range(low, high, log=bool(span[1]))
    # A plus joins the parts of one value, unless it is an exponent's sign.
    items = (re.sub(r"(?<!\d[eE])\+", ",", item) for item in values.split(",") if item.strip())
    return name, [parse_value(item) for item in items]


def summary(result: dict[str, Any]) -> Iterator[str]:
    """The ranking, for a person to read."""
    from treelstm_np.tasks.baselines import describe
    from treelstm_np.training.seeds import show_spread

    def typed(value: Any) -> str:
        return "+".join(map(str, value)) if isinstance(value, list) else str(value).lower()

    noun = result["examples"]
    ranking, percent = result["ranking"], result["metric"] == "accuracy"
    rows = [["rank", *ranking[0]["settings"], result["metric"], "best epoch"]]
    for rank, row in enumerate(ranking, 1):
        figures = ["failed", ""]
        if row["score"]:
            figures = [show_spread(row["score"], percent=percent), f"{row['best_epoch']:g}"]
        rows.append([rank, *map(typed, row["settings"].values()), *figures])
    yield from text_table(rows)
    yield ""
    for rank, row in enumerate(ranking, 1):
        if not row["score"]:
            yield f"Rank {rank} failed: {row['failure']}."
    runs, folded = len(ranking[0]["score"]["values"]), "folds" in result
    over = f"mean and standard deviation of {runs} runs" if runs > 1 else "one run"
    yield f"Scored by {result['method']}: {over} each{', one for each fold and seed' * folded}."
    if percent:
        yield f"Baselines: {describe(result['baselines'])}"
    if "initial" in result:
        yield f"The initial model, before fine-tuning: {_report.accuracy(result['initial'], noun)}"
        yield from _report.seen(result["initial"], noun)
    if "folds" in result:
        yield ""
        yield from by_fold(result, noun)
        yield ""
        yield f"Saved the out-of-fold predictions as {result['predictions_file']}."
    yield f"Saved the best settings: give `treelstm train` --settings {result['settings_file']}"


def by_fold(result: dict[str, Any], noun: str) -> Iterator[str]:
    """The best candidate's accuracy on each fold, and its first seed's out-of-fold scores."""
    from treelstm_np.tasks.baselines import NAMES
    from treelstm_np.training.seeds import show_spread

    initial = {"initial": "before fine-tuning"} if "initial" in result else {}
    rows = [
        [
            _report.printable(row["fold"]),
            f"{row['pairs']:,}",
            show_spread(row["accuracy"]),
            *(f"{100 * row[key]:.1f}" for key in initial),
            *(f"{100 * accuracy:.1f}" for accuracy in row["baselines"].values()),
        ]
        for row in (*result["folds"], result["all_folds"])
    ]
    baselines = map(NAMES.get, result["all_folds"]["baselines"])
    yield from text_table([["fold", noun, "accuracy", *initial.values(), *baselines], *rows])
    yield f"The last row pools the {noun}, while the ranking gives each fold the same weight."
    yield ""
    yield f"Out-of-fold accuracy of the first seed: {_report.accuracy(result['out_of_fold'], noun)}"
    yield from _report.details(result["out_of_fold"], noun, result.get("initial", {}).get("by"))
