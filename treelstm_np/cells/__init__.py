"""The table of cells, and the choice between a cell's NumPy reference and its compiled kernel.

To add a cell, write one file with `init_weights`, `node_forward` and `node_backward`, as in
`child_sum.py`, and add one row to `CELLS`. It then trains under any preset with `backend="numpy"`.
"""

import os
from pathlib import Path
from typing import Any

from treelstm_np.cells import child_sum, nary, source
from treelstm_np.cells.compiled import CompiledLayer
from treelstm_np.cells.contract import Contract, names_in
from treelstm_np.cells.interface import CellSpec, Grads, Inputs, Layer, Trace
from treelstm_np.cells.reference import ReferenceLayer
from treelstm_np.errors import InputError, option

__all__ = [
    "CELLS",
    "CellSpec",
    "Grads",
    "Inputs",
    "Layer",
    "Trace",
    "add_cell",
    "cell_spec",
    "child_sum",
    "get_cell",
    "is_own",
    "nary",
    "own_spec",
]

CELLS = {
    "child_sum": CellSpec("Child-Sum Tree-LSTM", child_sum, kernel="ChildSum"),
    "nary": CellSpec("binary Tree-LSTM", nary, kernel="Nary", arity=2),
}
BACKENDS = ("cython", "numpy")
CUSTOM = "custom:"  # followed by its fingerprint, this names a user's cell

_custom_cells: dict[str, CellSpec] = {}


def is_own(cell: Any) -> bool:
    """Whether this is a module or the path of one, as opposed to a cell's name or `None`."""
    if isinstance(cell, str):
        return cell not in CELLS and (cell.lower().endswith(".py") or Path(cell).is_file())
    return cell is not None


def own_spec(code: Any) -> CellSpec:
    """A row of the table for a user's cell, given as a module or the path of its file."""
    module = source.load_file(Path(code)) if isinstance(code, str | os.PathLike) else code
    contract = Contract(names_in(module))
    if not (contract.by_node or contract.by_tree):
        raise InputError("this is a loss, and only a cell can be trained")
    return CellSpec("custom cell", module, arity=max(contract.children or [0]) or None)


def add_cell(module: Any, fingerprint: str) -> str:
    """Make a user's cell available to `get_cell`, for the life of this process.

    Args:
        module: A module or object with the functions that `treelstm gradcheck` asks for.
        fingerprint: Identifies the cell. A model file records it in place of the code.

    Returns:
        The cell's name, for `get_cell` and `Settings.cell`.
    """
    _custom_cells[CUSTOM + fingerprint] = own_spec(module)
    return CUSTOM + fingerprint


def cell_spec(name: str) -> CellSpec:
    """Look a cell up by name.

    Args:
        name: A key of `CELLS`, or a name that `add_cell` returned.

    Returns:
        The cell's row of the table.

    Raises:
        InputError: There is no such cell.
    """
    if spec := CELLS.get(name) or _custom_cells.get(name):
        return spec
    if name.startswith(CUSTOM):
        raise InputError(
            "this model was trained with a custom cell, and a model file holds no code: "
            f"give that cell with {option('cell')}"
        )
    raise InputError(f"there is no cell {name!r}: choose {' or '.join(CELLS)}")


def get_cell(name: Any = "child_sum", backend: str | None = None) -> Layer:
    """Make one layer of a cell. Neither back end ever stands in for the other.

    Args:
        name: "child_sum" or "nary"; or a cell of your own, as a module or the path of its file.
            Its gradient is not checked here: `gradcheck` does that.
        backend: "cython" for the compiled kernel, or "numpy". By default, the kernel for a
            built-in cell, and NumPy for your own.

    Returns:
        The layer. It holds no weights: its `init_weights` makes them.

    Raises:
        InputError: There is no such cell or back end, or the cell has no kernel.
        MissingResourceError: The kernel was not built.

    Examples:
        >>> import numpy as np
        >>> from treelstm_np.trees import Forest
        >>> layer, rng = get_cell("child_sum"), np.random.default_rng(0)
        >>> weights = layer.init_weights(rng, 5, 4)
        >>> forest = Forest([[2, 2, -1]])
        >>> inputs = Inputs(rng.normal(size=(3, 5)), np.arange(3))
        >>> h, memo = layer.encode(forest, inputs, weights, forest.roots)
        >>> h.shape
        (1, 4)
    """
    spec = own_spec(name) if is_own(name) else cell_spec(name)
    if backend is None:
        backend = "cython" if spec in CELLS.values() else "numpy"
    if backend not in BACKENDS:
        raise InputError(f"there is no back end {backend!r}: choose {' or '.join(BACKENDS)}")
    if backend == "numpy":
        return ReferenceLayer(spec)
    if spec.kernel is None:
        raise InputError(
            f"the {spec.title} has no compiled kernel: use {option('backend', 'numpy')}"
        )
    return CompiledLayer(spec)
