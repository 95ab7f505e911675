"""The `--plot` and `--overwrite` options, and saving a figure."""

import logging
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli._options import Command
from treelstm_np.files import atomic

log = logging.getLogger(__name__)

SUFFIXES = (".png", ".svg", ".pdf")
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing output files.")


def plot_option(what: str) -> Command:
    """The option `--plot FILE`, which draws `what`."""

    def check(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in SUFFIXES:
            raise click.UsageError(f"--plot must end in one of {', '.join(SUFFIXES)}.")
        return path

    return click.option(
        "--plot", type=NEW_FILE, callback=check, help=f"Draw {what} in a .png, .svg or .pdf file."
    )


def save_plot(figure: Any, path: Path) -> None:
    """Write a Matplotlib figure to a path that `check_output` has allowed."""
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)
    log.info(f"Wrote {path}.")
