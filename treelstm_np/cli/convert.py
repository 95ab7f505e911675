"""`treelstm convert`."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli._reading import reading_options


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--to",
    "form",
    type=click.Choice(["jsonl", "sick"]),
    default="jsonl",
    show_default=True,
    help="JSON Lines, or SICK's five tab-separated columns.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a .jsonl, .csv, .tsv or .xlsx file instead.",
)
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@reading_options
def command(
    data: tuple[str, ...], form: str, out: Path | None, overwrite: bool, reading: Any
) -> None:
    """Print pairs or labelled trees as they are read.

    DATA is files or folders, or the name of a corpus, which means its test split.
    """
    from treelstm_np.data.corpora import input_files, load_pairs
    from treelstm_np.data.readers import writers
    from treelstm_np.files import check_output

    check_output(out, overwrite=overwrite, inputs=[input_files(data)])
    if out:
        writers.table_suffix(out)  # before the slow work
    pairs = load_pairs(data, reading)
    header, rows = writers.sick_table(pairs) if form == "sick" else writers.plain_table(pairs)
    if out:
        writers.write_table(out, header, rows)
    elif form == "jsonl":
        writers.write_json_lines(sys.stdout, header, rows)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # so that no character is lost in a pipe
        writers.write_separated(sys.stdout, header, rows, "\t")
    sys.stdout.flush()
