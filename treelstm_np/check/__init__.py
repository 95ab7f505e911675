"""The gradient checker, its hypothesis strategies and its gallery of planted bugs."""

from treelstm_np.check.checker import assert_gradients, gradcheck
from treelstm_np.check.comparing import compare
from treelstm_np.check.diagnose.report import Report

__all__ = ["Report", "assert_gradients", "compare", "gradcheck"]
