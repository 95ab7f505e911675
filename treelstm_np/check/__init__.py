"""The gradient checker. `diagnose/` has how it locates a fault."""

from treelstm_np.check.checker import assert_gradients, gradcheck
from treelstm_np.check.comparing import compare
from treelstm_np.check.diagnose.report import Report
from treelstm_np.check.loading import check_cell, load_cell

__all__ = ["Report", "assert_gradients", "check_cell", "compare", "gradcheck", "load_cell"]
