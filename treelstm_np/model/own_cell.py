"""A user's own cell: check it before training, and match it to a model file afterwards.

A model file holds no code. Its setting `cell` is "custom:" and the cell's fingerprint, or in
formats 1 and 2, a checksum of the cell's source.
"""

import hashlib
import inspect
import logging
import tokenize
from typing import Any

import numpy as np

from treelstm_np.cells import CUSTOM, add_cell, cell_spec, own_spec
from treelstm_np.cells import is_own as is_own
from treelstm_np.cells.batching.walk import BatchedWalk
from treelstm_np.cells.fingerprint import agree, fingerprint, fixed_problem
from treelstm_np.cells.reference import ReferenceLayer
from treelstm_np.errors import InputError, option
from treelstm_np.settings import READERS, Settings

log = logging.getLogger(__name__)

# What a cell may declare that it lacks, and the settings under which that is never missed.
LACKS: dict[str, dict[str, Any]] = {
    "FROZEN_INPUTS": {"tune_vectors": False, "projection": 0, "slots": 0},
    "ROOT_LOSS_ONLY": {"targets": "root"},
}
DROPOUT = "Give it a parameter `rng=None`, and draw from that only if it is not None"

_renamed: dict[str, str] = {}  # for each cell that was loaded, its name in formats 1 and 2 and now


def _identify(cell: Any) -> tuple[str, bool]:
    """A loaded cell's name, and whether it draws from a global generator when it predicts."""
    layer = ReferenceLayer(own_spec(cell))
    try:
        name = CUSTOM + fingerprint(layer)
    except Exception as error:  # the learner's code may raise anything
        raise InputError(
            f"{cell.__name__} raised {type(error).__name__} on a small tree ({error}). "
            "`treelstm gradcheck` will name the line"
        ) from error
    _renamed[CUSTOM + _checksum(cell)] = name
    return name, layer.has_drawn


def _checksum(cell: Any) -> str:
    """Of the cell's source. Line endings and a BOM do not count."""
    if cell.__file__:
        with tokenize.open(cell.__file__) as file:
            source = file.read()
    else:  # as in a notebook
        source = "".join(_source(f) for _, f in sorted(vars(cell).items()) if callable(f))
    return hashlib.sha256(source.encode()).hexdigest()


def _source(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt, which keeps only the bytecode
        return repr(getattr(getattr(function, "__code__", None), "co_code", None))


def check_and_add(given: Any) -> str:
    """Check a cell's gradient, and return the name under which networks can use it."""
    from treelstm_np.check import check_cell, load_cell

    check_cell(cell := load_cell(given))
    name, draws = _identify(cell)
    if draws:
        raise InputError(
            f"{cell.__name__}: the forward pass draws from a global random generator, so its "
            f"dropout would stay on in prediction. {DROPOUT}"
        )
    log.info(f"{cell.__name__} passes the gradient check. It runs in NumPy, not on the kernel.")
    if own_spec(cell).contract.always_draws:
        log.warning(f"{cell.__name__} always gets an `rng`, so it draws in prediction. {DROPOUT}.")
    return add_cell(cell, name.removeprefix(CUSTOM))


def require(name: str, given: Any, model: object) -> None:
    """Make the cell `name`, which a model was trained with, available from those `given`."""
    from treelstm_np.check import load_cell

    cells = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not cells:
        raise InputError(
            f"{model} was trained with a cell of your own, and a model file holds no code: "
            f"give that cell with {option('cell')}"
        )
    for cell in map(load_cell, cells):
        found, draws = _identify(cell)
        if same(name, found, in_order=False):
            if draws:
                log.warning(f"{cell.__name__} keeps its dropout on in prediction. {DROPOUT}.")
            add_cell(cell, name.removeprefix(CUSTOM))
            return
    why = "its forward pass gives other results on fixed inputs"
    if "," not in name:
        why = "a model from an earlier release needs the very same source, comments included"
    raise InputError(
        f"{cell.__name__} is not the cell that {model} was trained with, or has changed since: "
        + why
    )


def same(a: str, b: str, in_order: bool = True) -> bool:
    """Are these names of the same cell? A checkpoint also needs its weights `in_order`."""
    a, b = _renamed.get(a, a), _renamed.get(b, b)
    if "," not in a or "," not in b:  # one has no fingerprint
        return a == b
    return agree(a, b) and (not in_order or a.split(":")[1] == b.split(":")[1])


def is_batched(name: str) -> bool:
    """Will this cell train on many nodes at once?"""
    layer = ReferenceLayer(cell_spec(name))
    forest, inputs, weights = fixed_problem(layer)
    weights = {key: 0.3 * weight for key, weight in weights.items()}
    _, memo = layer.encode(forest, inputs, weights, rng=np.random.default_rng(0))
    return isinstance(memo.walk, BatchedWalk)


def needed_settings(settings: Settings) -> dict[str, Any]:
    """The values that settings must have, given what the cell declares that it lacks."""
    cell, needed = cell_spec(settings.cell).reference, dict[str, Any]()
    for declaration in (name for name in LACKS if getattr(cell, name, False)):
        pooled = declaration == "ROOT_LOSS_ONLY" and settings.network == "aligned"
        if pooled or len(settings.hidden) > 1:
            raise InputError(
                f"the cell declares {declaration}, so it cannot serve in "
                + ("the aligned network, which reads every node" if pooled else "a stack of layers")
                + f": try {option('preset', 'paper-1')}" * pooled
            )
        needed |= LACKS[declaration]
    return {
        k: v for k, v in needed.items() if settings.network in (READERS[k] or [settings.network])
    }


def check_fits(settings: Settings) -> None:
    """Refuse settings that need what the cell declares that it lacks."""
    for name, value in needed_settings(settings).items():
        if getattr(settings, name) != value:
            declaration = next(key for key, needed in LACKS.items() if name in needed)
            raise InputError(
                f"the cell declares {declaration}, so the setting {name} must be {value}"
            )
