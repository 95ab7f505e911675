"""Options that several commands share."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from treelstm_np.errors import InputError
from treelstm_np.files import protect
from treelstm_np.settings import DEFAULT_PRESET, MEANINGS, PRESETS, check_names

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
        help="Threads, BLAS included.  [default: the cores, up to 4]",
    ),
)


_model_options = group(
    click.option(
        "--vectors", metavar="FILE", callback=is_input, help="The model's vector file, if it moved."
    ),
    click.option(
        "--cell",
        metavar="FILE",
        multiple=True,
        callback=is_input,
        help="The file of the cell that the model was trained with, if it is your own.",
    ),
    runtime_options,
)


@contextmanager
def _opened(paths: Sequence[str], given: dict[str, Any]) -> Iterator[list[Any]]:
    """Take `_model_options` out of `given`, and open the models with them."""
    from treelstm_np import threads
    from treelstm_np.cells import CUSTOM
    from treelstm_np.model.model import load

    vectors, cells, backend = given.pop("vectors"), given.pop("cell"), given.pop("backend")
    one_pair = given.get("text") is not None  # too little work to repay counting the cores
    with threads.limit(given.pop("threads") or (1 if one_pair else threads.default())):
        models = [load(path, backend=backend, vectors=vectors, cell=cells) for path in paths]
        if cells and not any(model.settings.cell.startswith(CUSTOM) for model in models):
            raise InputError(f"{paths[0]} has a built-in cell, so it takes no --cell")
        with protect(*(model.vectors.record["name"] for model in models if model.vectors)):
            yield models


def model_argument(command: Command) -> Command:
    """Take MODEL and the options for opening it, and hand the command the loaded `model`."""

    @click.argument("path", metavar="MODEL", callback=is_input)
    @_model_options
    @functools.wraps(command)
    def with_model(path: str, **given: Any) -> Any:
        with _opened([path], given) as (model,):
            return command(model=model, **given)

    return with_model


def models_argument(command: Command) -> Command:
    """Take several models, and hand the command `models`, keyed by their paths as typed."""

    @click.argument("paths", metavar="MODEL...", nargs=-1, required=True, callback=is_input)
    @_model_options
    @functools.wraps(command)
    def with_models(paths: tuple[str, ...], **given: Any) -> Any:
        with _opened(paths, given) as models:
            return command(models=dict(zip(paths, models, strict=True)), **given)

    return with_models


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


# The settings that have an option of their own, and how its value is typed.
_NAMED: dict[str, dict[str, Any]] = {
    "trees": {"type": click.Choice(["dependency", "constituency", "given", "chain"])},
    "cell": {"metavar": "NAME|FILE", "callback": is_input},
    "hidden": {"metavar": "N[,N...]", "type": parse_value},
    "dropout": {"type": float, "metavar": "P"},
    "rate": {"type": float, "metavar": "R"},
    **{
        name: {"type": int, "metavar": "N"} for name in ("batch_size", "epochs", "patience", "seed")
    },
    "tune_vectors": {"is_flag": True, "default": None},
}
_settings_options = group(
    click.option(
        "--preset",
        metavar="NAME",
        type=str.lower,
        help=f"One of {', '.join(PRESETS)}.  "
        f"[default: the task's own, which for sentences is {DEFAULT_PRESET}]",
    ),
    *(
        click.option(f"--{name.replace('_', '-')}", help=MEANINGS[name], **how)
        for name, how in _NAMED.items()
    ),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change any other setting. `treelstm train --help` lists them.",
    ),
    click.option(
        "--settings",
        "settings_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        callback=is_input,
        help="A JSON file of settings, as `treelstm tune` saves. Options override it.",
    ),
)


def other_settings() -> dict[str, str]:
    """The meaning of each setting that only --set changes."""
    hidden = (*_NAMED, "preset", "automatic")
    return {name: meaning for name, meaning in MEANINGS.items() if name not in hidden}


def settings_options(command: Command) -> Command:
    """Take the options that change settings, and hand the command `changes`, preset included."""

    @_settings_options
    @functools.wraps(command)
    def with_changes(assignments: tuple[str, ...], settings_file: Path | None, **rest: Any) -> Any:
        changes = _read_settings(settings_file) if settings_file else {}
        for assignment in assignments:
            name, equals, value = assignment.partition("=")
            if not equals:
                raise click.BadParameter(f"{assignment!r} is not NAME=VALUE", param_hint="--set")
            changes[name.strip().replace("-", "_")] = parse_value(value)
        for name in ("preset", *_NAMED):
            if (given := rest.pop(name)) is not None:
                changes[name] = given
        check_names(changes)  # a misspelt name must not pass for another argument of `train`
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
