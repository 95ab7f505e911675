"""`treelstm gradcheck`: check a learner's cell, a planted bug, or the package itself."""

import json
import math
from importlib import resources
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli._options import json_option
from treelstm_np.errors import InputError
from treelstm_np.files import atomic
from treelstm_np.tables import text_table


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--cell", metavar="NAME", help="Check the forward pass too, against child_sum or nary."
)
@click.option("--frozen-inputs", is_flag=True, help="FILE gives no gradient for its inputs.")
@click.option("--root-loss-only", is_flag=True, help="FILE takes a loss at the root alone.")
@click.option(
    "--new",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Write a cell to start from; with --bug, one to mend.",
)
@click.option(
    "--practice",
    "number",
    metavar="N",
    type=int,
    help="With --new, write practice cell N: from 1, the easiest, to 600.",
)
@click.option("--bug", metavar="NAME", help="Watch the checker find a planted bug.")
@click.option("--list-bugs", is_flag=True, help="List the planted bugs.")
@click.option(
    "--backend",
    type=click.Choice(["cython", "numpy"]),
    help="With no FILE, check only this back end.  [default: both]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses trees and numbers.")
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    file: str | None,
    cell: str | None,
    frozen_inputs: bool,
    root_loss_only: bool,
    new: Path | None,
    number: int | None,
    bug: str | None,
    list_bugs: bool,
    backend: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Check gradients, and name the line where they go wrong.

    FILE is your own cell: init_weights, node_forward and node_backward. Start one with
    --new my_cell.py. FILE may also be a head, a loss or a whole model: example and loss.
    With no FILE, the package's own cells, head and model are checked.
    The exit status is 1 if the check fails.
    """
    if sum(map(bool, [file, bug or new, list_bugs, backend])) > 1:
        raise click.UsageError("give only one of FILE, --bug or --new, --list-bugs and --backend")
    if (cell or frozen_inputs or root_loss_only) and not file:
        raise click.UsageError("an option that says what FILE computes needs a FILE")
    if number is not None and (bug or not new):
        raise click.UsageError("--practice N goes with --new FILE, and not with --bug")
    from treelstm_np.check import bugs, gradcheck, practice

    if list_bugs:
        lines = [f"{name:22} {planted.story}" for name, planted in bugs.BUGS.items()]
        click.echo(json.dumps(list(bugs.BUGS)) if as_json else "\n".join(lines))
    elif new:
        hint = f"Wrote {new}. Check it with: treelstm gradcheck {new}"
        if number is not None:
            _write(new, practice.source(number))
        else:
            template = resources.files("treelstm_np.check") / "template.txt"
            _write(new, bugs.source(bug) if bug else template.read_text("utf-8"))
            hint += " --cell child_sum"
        click.echo(json.dumps({"file": str(new)}) if as_json else hint)
    elif file or bug:
        if bug:
            report = gradcheck(bugs.plant(bug), "child_sum", seed)
            report.notes.append(f"What was planted: {bugs.BUGS[bug].story}.")
        else:
            declared = {"FROZEN_INPUTS": frozen_inputs, "ROOT_LOSS_ONLY": root_loss_only}
            parts: dict[str, Any] = {name: True for name, given in declared.items() if given}
            report = gradcheck(file, cell, seed, **parts)
        click.echo(json.dumps(report.to_json()) if as_json else str(report))
        ctx.exit(0 if report else 1)
    else:
        ctx.exit(0 if _table([backend] if backend else ["numpy", "cython"], seed, as_json) else 1)


def _write(path: Path, text: str) -> None:
    if path.exists():
        raise InputError(f"{path} is already there: choose another name")
    with atomic(path) as scratch:
        scratch.write_text(text.replace("THIS_FILE.py", path.name), "utf-8")


def _table(backends: list[str], seed: int, as_json: bool) -> bool:
    """Print the package's own errors, with a column for each back end."""
    from treelstm_np.model import selftest

    rows = list(selftest.rows(backends, seed))
    passed = all(row.passed for row in rows)
    if as_json:
        plain = [
            row._asdict() | ({} if math.isfinite(row.error) else {"error": None}) for row in rows
        ]
        click.echo(json.dumps({"passed": passed, "rows": plain}))
        return passed
    table: dict[tuple[str, str], dict[str, str]] = {}
    for row in rows:
        mark = ("*" if row.method == "complex step" else "") + ("" if row.passed else " FAILED")
        table.setdefault((row.part, row.parameter), {})[row.backend] = f"{row.error:.1e}{mark}"
    columns = list(dict.fromkeys([*backends, "numpy"]))
    lines = [["part", "parameter", *columns]]
    lines += [[*key, *(cells.get(name, "") for name in columns)] for key, cells in table.items()]
    click.echo("\n".join(text_table(lines, None)))
    click.echo("\nRelative errors in float64, by central differences or (*) by complex step.")
    click.echo("PASSED" if passed else "FAILED")
    return passed
