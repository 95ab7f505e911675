"""What the training loop asks of a network.

Shapes: B pairs, C labels, D size of a word's vector. A network's outputs are (B, C) logits for
the labels, followed by (B, 5) logits for the relatedness scale if it learns that too.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs, Trace
from treelstm_np.networks.parameters import Parameters
from treelstm_np.trees import Tree

# Gives an embedding matrix, and each word's row in it.
Embed: TypeAlias = Callable[[Sequence[str]], Inputs]


class Batch(Protocol):
    """Some pairs, ready for one forward pass."""

    @property
    def words(self) -> Indices:
        """(V,) distinct rows of the embedding matrix, among them all that the batch reads."""


class Examples(Protocol):
    """A whole data set, laid out once so that selecting a batch is quick."""

    def batch(self, pairs: Indices) -> Batch:
        """The pairs at these positions."""


class Network(Protocol):
    """From pairs of trees to outputs, and back from the outputs' gradient to the weights'."""

    parameters: Parameters

    def prepare(self, trees: Sequence[tuple[Tree, Tree]], embed: Embed) -> Examples:
        """Lay out (text, hypothesis) pairs. This does not depend on the weights."""

    def forward(self, batch: Any, rng: np.random.Generator | None = None) -> tuple[Array, Any]:
        """Return the outputs and a cache. Dropout acts if there is a generator."""

    def backward(self, cache: Any, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return (V, D) gradients for `words`."""

    def traces(self, batch: Any) -> list[Trace]:
        """Every node's gates and states, for each layer from the bottom up, with no dropout."""

    def influence(self, batch: Any, doutputs: Array) -> Array:
        """(N,) gradient times input at each node, with no dropout."""
