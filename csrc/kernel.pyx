# cython: language_level=3, cdivision=True, wraparound=False, initializedcheck=False
# cython: auto_pickle=False, cpow=True, infer_types=True
"""The Tree-LSTM's forward and backward passes over a whole batch, compiled.

setup.py compiles this one text several times: with `real` as float64, and as float32 for each
instruction set. To learn from it, read gates.pxi and child_sum.pxi beside cells/child_sum.py.
"""

include "machine.pxi"  # `real`, and the little that has to be written in C
include "matrix.pxi"  # views of arrays
include "products.pxi"  # matrix products
include "threads.pxi"  # one job, shared among threads
include "plan.pxi"  # which nodes to compute, and in what order
include "gates.pxi"  # equations 3 to 8 at one node, forward and backward
include "recursion.pxi"  # what both cells share: inputs, and the walk over levels
include "child_sum.pxi"
include "nary.pxi"
include "shards.pxi"  # a large batch, with its trees divided among threads
include "head.pxi"  # the comparison of two sentences, and linear layers
include "pooling.pxi"  # the mean and maximum of h over each tree
include "optimiser.pxi"  # clipping, L2, Adam or AdaGrad and the average, in one sweep
