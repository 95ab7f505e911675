"""Load a user's cell for training, and check its gradients first."""

import os
from types import SimpleNamespace
from typing import Any

from treelstm_np.cells.contract import FUNCTIONS, SETTINGS
from treelstm_np.check.checker import gradcheck
from treelstm_np.check.diagnose.learner import Learner, names_in
from treelstm_np.check.diagnose.report import Fault, Report
from treelstm_np.errors import InputError


def load_cell(code: Any) -> SimpleNamespace:
    """Load a cell in a form that `get_cell` takes. No gradient is checked.

    Args:
        code: The path of a Python file, or a module, object or dict with the cell's functions.

    Returns:
        An object with the cell's functions and settings. `FROZEN_INPUTS` and `ROOT_LOSS_ONLY`
        are always there, and say what the cell declares.

    Raises:
        InputError: The file is missing or does not load, or a function is missing.
    """
    is_path = isinstance(code, str | os.PathLike)
    name = os.fspath(code) if is_path else getattr(code, "__name__", "your cell")
    try:
        names = names_in(code)
        learner = Learner(names)
    except Fault as fault:
        where = f"{fault.place.file}:{fault.place.line}" if fault.place else name
        raise InputError(" ".join([f"{where}: {fault.summary}.", *fault.hints])) from None
    cell = {key: names[key] for key in (*FUNCTIONS, *SETTINGS) if names.get(key) is not None}
    if not (learner.by_node or learner.by_tree):
        raise InputError(f"{name}: this is a loss, and only a cell can be trained")
    declared = {key: bool(names.get(key)) for key in ("FROZEN_INPUTS", "ROOT_LOSS_ONLY")}
    return SimpleNamespace(**cell | declared, __name__=name, __file__=names.get("__file__"))


def check_cell(cell: Any) -> Report:
    """Check a cell's gradients before it is trained.

    Args:
        cell: What `load_cell` returned, or anything else that `gradcheck` takes.

    Returns:
        The report of a check that passed.

    Raises:
        InputError: The check failed. The message holds the whole report.
    """
    if not (report := gradcheck(cell)):
        raise InputError(f"the cell fails its gradient check, so it was not trained\n\n{report}")
    return report
