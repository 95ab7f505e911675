"""The table of cells, and the choice between a cell's NumPy reference and its compiled kernel.

To add a cell, write one file with `init_weights`, `node_forward` and `node_backward`, as in
`child_sum.py`, and add one row to `CELLS`. It then trains under any preset with `backend="numpy"`.
"""

from typing import Any

from treelstm_np.cells import child_sum, nary
from treelstm_np.cells.compiled import CompiledLayer
from treelstm_np.cells.interface import CellSpec, Grads, Inputs, Layer, Trace
from treelstm_np.cells.reference import ReferenceLayer
from treelstm_np.errors import InputError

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
    "nary",
]

CELLS = {
    "child_sum": CellSpec("Child-Sum Tree-LSTM", child_sum, kernel="ChildSum"),
    "nary": CellSpec("binary Tree-LSTM", nary, kernel="Nary", arity=2),
}
BACKENDS = ("cython", "numpy")
CUSTOM = "custom:"  # followed by a checksum, this names a user's cell

_custom_cells: dict[str, CellSpec] = {}


def add_cell(module: Any, checksum: str) -> str:
    """Make a user's cell available to `get_cell`, for the life of this process.

    Args:
        module: A module or object with the functions that `treelstm gradcheck` asks for.
        checksum: Identifies the cell's source code. A model file records it in place of the code.

    Returns:
        The cell's name, for `get_cell` and `Settings.cell`.
    """
    counts = getattr(module, "CHILDREN", None)
    arity = max(counts) if counts else None
    _custom_cells[CUSTOM + checksum] = CellSpec("custom cell", module, arity=arity)
    return CUSTOM + checksum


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
            f"give the same file with --cell (its checksum is {name.removeprefix(CUSTOM)})"
        )
    raise InputError(f"there is no cell {name!r}: choose {' or '.join(CELLS)}")


def get_cell(name: str = "child_sum", backend: str = "cython") -> Layer:
    """Make one layer of a cell. Neither back end ever stands in for the other.

    Args:
        name: "child_sum", "nary", or a name that `add_cell` returned.
        backend: "cython" for the compiled kernel, or "numpy" for the reference.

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
    spec = cell_spec(name)
    if backend not in BACKENDS:
        raise InputError(f"there is no back end {backend!r}: choose {' or '.join(BACKENDS)}")
    if backend == "numpy":
        return ReferenceLayer(spec)
    if spec.kernel is None:
        raise InputError(f"the {spec.title} has no compiled kernel: use --backend numpy")
    return CompiledLayer(spec)
