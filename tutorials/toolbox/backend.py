"""The lessons that train also run without the compiled kernel, and say so."""

from treelstm_np import MissingResourceError
from treelstm_np.cells import get_cell


def choose_backend() -> str:
    """Return "cython", or else print a notice and return "numpy"."""
    try:
        get_cell(backend="cython")
    except MissingResourceError:
        print("The kernel is not built, so this lesson trains on the slower NumPy reference.")
        return "numpy"
    return "cython"
