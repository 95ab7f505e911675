"""`treelstm reproduce`."""

import json
import logging
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli._options import Command, json_option, parse_value
from treelstm_np.cli._runs import resumable, runs_options

log = logging.getLogger(__name__)


def _by_name(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """`sick=glove.txt` is for SICK. With no name in front, it goes under ""."""
    named: dict[str, str] = {}
    for item in given:
        name, equals, value = item.partition("=")
        name = name.strip().lower().replace("-", "_")
        if not (equals and name.isidentifier()):  # a path may have an = of its own
            name, value = "", item
        if not name and option.name in ("data", "assignments"):
            raise click.BadParameter(f"{item!r} is not {option.metavar}")
        if name in named:
            raise click.BadParameter(f"{named[name]} and {value} are given for the same thing")
        named[name] = str(Path(value).expanduser()) if value.startswith("~") else value
    return named


def _named_option(*names: str, metavar: str, help: str) -> Command:
    return click.option(*names, multiple=True, metavar=metavar, callback=_by_name, help=help)


@click.command()
@click.argument("only", nargs=-1, metavar="[EXPERIMENT]...")
@click.option("--list", "listing", is_flag=True, help="Name the experiments, and run none.")
@_named_option("--data", metavar="CORPUS=FOLDER", help="Where sick, rte3, snli or coliee is.")
@_named_option(
    "--vectors",
    metavar="[CORPUS=]SOURCE",
    help="Pretrained vectors; the paper's are GloVe.  [default: the parser's]",
)
@_named_option("--parses", metavar="[CORPUS=]FILE", help="Dependency trees, as CoNLL-U.")
@_named_option(
    "--phrases",
    metavar="[CORPUS=]FILE",
    help="Bracketed phrase trees.  [default: made from the dependency trees]",
)
@click.option("--parser", metavar="NAME", help="The spaCy pipeline for corpora with no --parses.")
@click.option("--text", multiple=True, metavar="FILE", help="More plain text for the own vectors.")
@click.option("--year", metavar="YEAR", help="The COLIEE year to halve.  [default: the last]")
@click.option(
    "--choice-seeds", type=int, metavar="N", help="Choose dropout on N seeds.  [default: all]"
)
@_named_option(
    "--set", "assignments", metavar="NAME=VALUE", help="Change a setting in every experiment."
)
@runs_options("reproduction")
@json_option
def command(
    only: tuple[str, ...], listing: bool, assignments: dict[str, str], as_json: bool, **options: Any
) -> None:
    """Run the experiments of Adebayo et al., and print a table beside theirs.

    EXPERIMENT is a name from --list or its first parts, with wildcards: rte3, '*/model-1'.
    With none, all are run for which there is data.
    """
    from treelstm_np.experiments import grid

    if listing:
        names = [experiment.name for experiment in grid.select(only)]
        click.echo(json.dumps(names) if as_json else "\n".join(names))
        return
    from treelstm_np.experiments.reproduction import reproduce
    from treelstm_np.experiments.table import markdown
    from treelstm_np.settings import settings_for

    changes = {name: parse_value(value) for name, value in assignments.items()}
    settings_for(**({"preset": "paper-1"} | changes))  # a misspelling must not pass for an option
    with resumable():
        result = reproduce(only, progress=True, **options, **changes)
    click.echo(json.dumps(result) if as_json else markdown(result))
    log.info(f"\nSaved as results.md and results.json in {options['out']}.")
