"""Identify a cell by what it computes on fixed inputs, and not by how its source is written.

A fingerprint is text such as `5d41402a:0.1234567,-0.7654321,...`. The first part is a checksum of
the weights' names in their order. The numbers are random projections of the hidden states.
"""

import zlib
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells.interface import Inputs
from treelstm_np.cells.reference import ReferenceLayer
from treelstm_np.trees import Forest

SIZE = 8  # D and H, unless the cell's file sets smaller ones
IDS = 32  # of words and of relations, if `init_weights` asks how many there are
FEW_IDS = 5  # if it does not: as many as the checker tries
CHILDREN = (1, 2, 3, 5, 9)  # the numbers of children to try, unless the cell lists its own
SCALES = (0.3, 1.5)  # of the weights. The larger one reaches the bounds of a clip
TOLERANCE = 1e-5  # relative. It allows for another BLAS, even if the cell rounds to float32


def _normal(name: str, *shape: int) -> Array:
    """Numbers that depend on the name alone. Unlike a Generator's, this stream never changes."""
    return np.asarray(np.random.RandomState(zlib.crc32(name.encode())).normal(size=shape))


@np.errstate(all="ignore")
def fixed_problem(layer: ReferenceLayer) -> tuple[Forest, Inputs, Weights]:
    """The inputs on which a cell is identified. Only the weights' shapes are the cell's own."""
    declared: list[Any] = [getattr(layer.spec.reference, name, None) for name in "DH"]
    D, H = (n if isinstance(n, int) and 0 < n <= SIZE else SIZE for n in declared)
    drawn = layer.init_weights(np.random.default_rng(0), D, H, IDS, IDS)
    weights = {name: _normal(name, *weight.shape) for name, weight in drawn.items()}
    # Each root has K children, and so has its first child.
    counts = sorted(layer.cell.children or CHILDREN)
    forest = Forest([[-1, *[0] * K, *[1] * K] for K in counts] * 4)
    nodes, named = np.arange(len(forest)), layer.cell.named["init_weights"]
    ids = (nodes % (IDS if name in named else FEW_IDS) for name in ("words", "relations"))
    forest, x = forest.with_ids(*ids), _normal("x", len(forest), D)
    try:
        layer.forward(forest, Inputs(x, nodes), weights)
    except (AssertionError, TypeError, ValueError):  # the cell may insist on float32
        x, weights = x.astype(np.float32), {k: w.astype(np.float32) for k, w in weights.items()}
    return forest, Inputs(x, nodes), weights


@np.errstate(all="ignore")
def fingerprint(layer: ReferenceLayer) -> str:
    """A cell's fingerprint. It covers the forward pass as in prediction, with no dropout."""
    forest, inputs, weights = fixed_problem(layer)
    numbers: list[float] = []
    for scale in SCALES:
        h = layer.forward(forest, inputs, {name: scale * w for name, w in weights.items()}).h
        h = np.arcsinh(np.nan_to_num(h.ravel()))  # so that no huge entry hides the rest
        numbers += (_normal("projection", 3, h.size) @ h / np.sqrt(h.size)).tolist()
    order = zlib.crc32(" ".join(weights).encode())
    return f"{order:08x}:" + ",".join(f"{number:.7g}" for number in numbers)


def agree(a: str, b: str) -> bool:
    """Whether two fingerprints are those of cells that compute the same."""
    first, second = (np.array(text.rpartition(":")[2].split(","), float) for text in (a, b))
    return bool(np.abs(first - second).max() <= TOLERANCE * np.abs(first).max())
