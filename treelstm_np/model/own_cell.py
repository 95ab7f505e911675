"""A user's own cell: load it, check its gradient, and match it to a model file's checksum."""

import hashlib
import inspect
import logging
import tokenize
from typing import Any

from treelstm_np.cells import CUSTOM, add_cell, cell_spec
from treelstm_np.cells import is_own as is_own
from treelstm_np.errors import InputError
from treelstm_np.settings import Settings

log = logging.getLogger(__name__)


def _load(cell: Any) -> tuple[Any, str]:
    """The cell, and the checksum of its source. Line endings and a BOM do not count."""
    from treelstm_np.check import load_cell

    loaded = load_cell(cell)
    if loaded.__file__:
        with tokenize.open(loaded.__file__) as file:
            source = file.read()
    else:  # as in a notebook
        source = "".join(_source(f) for _, f in sorted(vars(loaded).items()) if callable(f))
    return loaded, hashlib.sha256(source.encode()).hexdigest()


def _source(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt, which keeps only the bytecode
        return repr(getattr(getattr(function, "__code__", None), "co_code", None))


def check_and_add(cell: Any) -> str:
    """Check a cell's gradient, and return the name under which networks can use it."""
    from treelstm_np.check import check_cell

    loaded, checksum = _load(cell)
    check_cell(loaded)
    log.info(f"{loaded.__name__} passes the gradient check. It runs in NumPy, not on the kernel.")
    return add_cell(loaded, checksum)


def check_fits(settings: Settings) -> None:
    """Refuse settings that need what the cell declares that it lacks."""
    spec, stacked = cell_spec(settings.cell), len(settings.hidden) > 1
    projected = settings.projection or "projection" in settings.automatic
    needs = {
        "FROZEN_INPUTS": (stacked or projected or settings.tune_vectors, "of its inputs"),
        "ROOT_LOSS_ONLY": (stacked or settings.network != "sentence", "from every node's state"),
    }
    for declaration, (needed, what) in needs.items():
        if needed and getattr(spec.reference, declaration, False):
            raise InputError(
                f"the cell declares {declaration}, but these settings need the gradient {what}. "
                "One layer on fixed vectors does not: try --preset paper-1"
            )


def require(name: str, given: Any, model: object) -> None:
    """Make the cell `name`, which a model was trained with, available from those `given`."""
    cells = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not cells:
        raise InputError(
            f"{model} was trained with a cell of your own, and a model file holds no code: "
            "give that cell with --cell FILE"
        )
    for loaded, checksum in map(_load, cells):
        if CUSTOM + checksum == name:
            add_cell(loaded, checksum)
            return
    raise InputError(
        f"{loaded.__name__} is not the cell that {model} was trained with, or has changed since: "
        f"its checksum is {checksum[:12]}, not {name.removeprefix(CUSTOM)[:12]}"
    )


def same(a: str, b: str) -> bool:
    """Are these two names of the same cell?"""
    return a == b
