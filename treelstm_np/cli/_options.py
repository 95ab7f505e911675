"""Options that several commands share."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from treelstm_np.errors import InputError
from treelstm_np.files import protect

Command = Callable[..., Any]


def group(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several option decorators as one."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(options), command)


def is_input(ctx: click.Context, _: click.Parameter, path: Any) -> Any:
    """A callback for a parameter that names input files, which `check_output` then protects."""
    ctx.with_resource(protect(path))
    return path


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON value."
)
parsing_options = group(
    click.option(
        "--parses",
        metavar="FILE",
        callback=is_input,
        help="Take trees from a CoNLL-U or bracketed file.",
    ),
    click.option("--parser", metavar="NAME", help="Parse with this spaCy pipeline."),
)
runtime_options = group(
    click.option(
        "--backend",
        type=click.Choice(["cython", "numpy"]),
        default="cython",
        show_default=True,
        help="The compiled kernel, or the plain NumPy reference.",
    ),
    click.option(
        "--threads",
        type=click.IntRange(min=1),
        help="Threads, BLAS included.  [default: the cores]",
    ),
)


def model_argument(command: Command) -> Command:
    """Take MODEL and the options for opening it, and hand the command the loaded `model`."""

    @click.argument("path", metavar="MODEL", callback=is_input)
    @click.option("--vectors", metavar="FILE", help="The model's vector file, if it has moved.")
    @runtime_options
    @functools.wraps(command)
    def with_model(
        path: str, vectors: str | None, backend: str, threads: int | None, **rest: Any
    ) -> Any:
        from treelstm_np import threads as thread_control
        from treelstm_np.model.model import load

        with thread_control.limit(threads or thread_control.default()):
            model = load(path, backend=backend, vectors=vectors)
            with protect(vectors, model.lexicon.record["name"]):
                return command(model=model, **rest)

    return with_model


def parse_value(text: str) -> Any:
    """A setting as typed: `0.1`, `true`, `nary`, or a list such as `300,200`."""
    if "," in text:
        return [parse_value(part) for part in text.split(",")]
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            pass
    word = text.strip().lower()
    return {"true": True, "false": False}.get(word, word)


_settings_options = group(
    click.option(
        "--preset",
        metavar="NAME",
        help="aligned (the default), paper-1, paper-2, paper-2-mlp, tai or cascade.",
    ),
    click.option("--trees", type=click.Choice(["dependency", "constituency", "chain"])),
    click.option(
        "--cell", type=click.Choice(["child_sum", "nary"]), help="nary is Tai's binary cell."
    ),
    click.option("--hidden", metavar="N[,N...]", help="Units in each Tree-LSTM layer."),
    click.option("--dropout", type=float, metavar="P", help="The share of units dropped."),
    click.option("--rate", type=float, metavar="R", help="The learning rate."),
    click.option("--batch-size", type=int, metavar="N", help="Pairs in one step."),
    click.option("--epochs", type=int, metavar="N", help="The most epochs to run."),
    click.option("--patience", type=int, metavar="N", help="Stop after N epochs with no gain."),
    click.option("--seed", type=int, metavar="N", help="Decides weights, shuffling and hold-out."),
    click.option("--tune-vectors", is_flag=True, default=None, help="Train the word vectors too."),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change any other setting; see docs/training.md.",
    ),
    click.option(
        "--settings",
        "settings_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        callback=is_input,
        help="A JSON file of settings, as `treelstm tune` saves. Options override it.",
    ),
)
_NAMED = "preset trees cell hidden dropout rate batch_size epochs patience seed tune_vectors"


def settings_options(command: Command) -> Command:
    """Take the options that change settings, and hand the command `changes`, preset included."""

    @_settings_options
    @functools.wraps(command)
    def with_changes(assignments: tuple[str, ...], settings_file: Path | None, **rest: Any) -> Any:
        from treelstm_np.settings import settings_for

        changes = _read_settings(settings_file) if settings_file else {}
        for assignment in assignments:
            name, equals, value = assignment.partition("=")
            if not equals:
                raise click.BadParameter(f"{assignment!r} is not NAME=VALUE", param_hint="--set")
            changes[name.strip().replace("-", "_")] = parse_value(value)
        for name in _NAMED.split():
            if (given := rest.pop(name)) is not None:
                changes[name] = parse_value(given) if isinstance(given, str) else given
        settings_for(**changes)  # a misspelt name must not pass for another argument of `train`
        return command(changes=changes, **rest)

    return with_changes


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        changes = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a JSON file of settings: {error}") from None
    if not isinstance(changes, dict):
        raise InputError(f'{path}: settings are one JSON object, such as {{"hidden": 150}}')
    return changes
