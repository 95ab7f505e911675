"""The first paper's literal reading of what a node takes as input.

A leaf reads its parent's word. Any other node reads its own word plus its children's.
Shapes: N nodes, V rows of the embedding matrix, D input size.
"""

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.trees import Forest


def _reads(forest: Forest) -> tuple[Indices, Indices]:
    """Two lists of nodes: `reader[e]` adds the word of `source[e]` to its input."""
    nodes = np.arange(len(forest))
    has_parent = forest.parents >= 0
    own = np.where(has_parent & (forest.heights == 0), forest.parents, nodes)
    reader = np.concatenate([nodes, forest.parents[has_parent]])
    source = np.concatenate([own, nodes[has_parent]])
    return reader, source


def forward(forest: Forest, inputs: Inputs) -> Array:
    """Return x (N, D)."""
    reader, source = _reads(forest)
    x = np.zeros((len(forest), inputs.table.shape[1]), inputs.table.dtype)
    np.add.at(x, reader, inputs.table[inputs.rows[source]])  # `x[reader] +=` would lose repeats
    return x


def backward(forest: Forest, inputs: Inputs, dx: Array) -> Array:
    """From dx (N, D) to dtable (V, D)."""
    reader, source = _reads(forest)
    dtable = np.zeros_like(inputs.table)
    np.add.at(dtable, inputs.rows[source], dx[reader])
    return dtable
