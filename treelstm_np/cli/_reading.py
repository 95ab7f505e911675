"""The options that say how to read a file of examples."""

import functools
from typing import Any

import click

from treelstm_np.cli._options import Command, group

_COLUMNS = ("text", "hypothesis", "label", "relatedness", "id", "split")


def _mapping(_: click.Context, __: click.Parameter, given: str | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for item in given.split(",") if given else ():
        spelling, equals, label = (part.strip() for part in item.rpartition("="))
        if not (spelling and equals) or spelling in mapping:
            raise click.BadParameter("name each label once, as in 0=entailment,1=not_entailment")
        mapping[spelling] = label
    return mapping


_options = group(
    click.option(
        "--labels",
        metavar="A=LABEL,...",
        callback=_mapping,
        help="What the file's labels mean, such as 0=entailment,1=neutral,2=contradiction. "
        "For trees, it renames or merges labels, and A=- removes one.",
    ),
    *(
        click.option(
            f"--{name}-column",
            metavar="NAME|N",
            help=f"The column that has the {name}"
            + (
                ": its name, or its number from 1 if there is no header." if name == "text" else "."
            ),
        )
        for name in _COLUMNS
    ),
    click.option(
        "--split",
        type=click.Choice(["train", "dev", "test", "all"]),
        help="Read only this split. `all` takes every pair, test pairs too, even for training.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="If it is not UTF-8, UTF-16 or Windows-1252."),
)


def reading_options(command: Command) -> Command:
    """Take the options above, and hand the command `reading`, a `ReadOptions`."""

    @_options
    @functools.wraps(command)
    def with_reading(**given: Any) -> Any:
        from treelstm_np.data.readers.options import ReadOptions

        names = ("labels", "split", "sheet", "encoding", *(f"{name}_column" for name in _COLUMNS))
        reading = ReadOptions(**{name: given.pop(name) for name in names})
        return command(reading=reading, **given)

    return with_reading
