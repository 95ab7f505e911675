"""What each node reads, for each value of the setting `node_input`.

    own      its word's vector
    roles    its word's vector, then one-hot codes of its relation and its position among siblings.
             A sum over children forgets their order, and this is how a Child-Sum cell learns it
    literal  a leaf reads its parent's word, and any other node its own word plus its children's.
             This is the first paper as it is printed

Each is linear: a row of the new table is a sum of word vectors. Shapes: N nodes, V rows of the
embedding matrix, D vector size, R relations.
"""

from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs
from treelstm_np.trees import Forest

POSITIONS = 8  # later siblings share the last code


class Cache(NamedTuple):
    """Row `reader[e]` of the new table holds the vector in row `source[e]` of the old one."""

    reader: Indices
    source: Indices
    shape: tuple[int, ...]  # (V, D)


def size(kind: str, D: int, R: int) -> int:
    """The size of a node's input."""
    return D + R + POSITIONS if kind == "roles" else D


def forward(kind: str, forest: Forest, inputs: Inputs, R: int) -> tuple[Inputs, Cache | None]:
    """From the words' vectors to the nodes' inputs, and a cache."""
    if kind == "own":
        return inputs, None
    return _roles(forest, inputs, R) if kind == "roles" else _literal(forest, inputs)


def backward(cache: Cache | None, dx: Array) -> Array:
    """From the gradient of the new table to dtable (V, D)."""
    if cache is None:
        return dx
    dtable = np.zeros(cache.shape, dx.dtype)
    np.add.at(dtable, cache.source, dx[cache.reader, : cache.shape[1]])  # `+=` would lose repeats
    return dtable


def _roles(forest: Forest, inputs: Inputs, R: int) -> tuple[Inputs, Cache]:
    """Nodes with the same word and role share a row, so that equal subtrees stay equal."""
    table, (V, D) = inputs.table, inputs.table.shape
    by_parent = forest.parents.argsort(kind="stable")
    parents = forest.parents[by_parent]
    positions = np.empty(len(forest), np.intp)
    positions[by_parent] = np.arange(len(forest)) - parents.searchsorted(parents)
    positions[forest.roots] = 0
    relations = np.zeros_like(positions) if forest.relations is None else forest.relations
    sizes = (V, R, POSITIONS)
    codes = np.ravel_multi_index((inputs.rows, relations, positions), sizes, mode="clip")
    distinct, rows = np.unique(codes, return_inverse=True)
    word, relation, position = np.unravel_index(distinct, sizes)
    reader = np.arange(len(distinct))
    x = np.zeros((len(distinct), D + R + POSITIONS), table.dtype)
    x[:, :D] = table[word]
    x[reader, D + relation] = x[reader, D + R + position] = 1
    return Inputs(x, rows), Cache(reader, word, table.shape)


def _literal(forest: Forest, inputs: Inputs) -> tuple[Inputs, Cache]:
    table, nodes, has_parent = inputs.table, np.arange(len(forest)), forest.parents >= 0
    own = np.where(has_parent & (forest.heights == 0), forest.parents, nodes)
    reader = np.concatenate([nodes, forest.parents[has_parent]])
    source = inputs.rows[np.concatenate([own, nodes[has_parent]])]
    x = np.zeros((len(forest), table.shape[1]), table.dtype)
    np.add.at(x, reader, table[source])
    return Inputs(x, nodes), Cache(reader, source, table.shape)
