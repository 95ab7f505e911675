"""What the training loop asks of a network.

An example is one tree or two. A network's outputs have a row for each example, or with
`targets="nodes"` for each node. A row has a logit for each label, followed by five logits for the
scale of scores if the network learns that too.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cells import Inputs, Trace
from treelstm_np.kernel import comparison, linear
from treelstm_np.layers import head
from treelstm_np.networks.parameters import Parameters
from treelstm_np.trees import Forest, Tree

Trees: TypeAlias = Sequence[tuple[Tree, ...]]  # each example's trees
# These two are methods of a `Lexicon`.
Embed: TypeAlias = Callable[[Sequence[str]], Inputs]
MakeForest: TypeAlias = Callable[[Iterable[Tree]], Forest]

OPERATIONS = {"numpy": head.NUMPY, "cython": head.Operations(comparison, linear)}  # by back end


class Batch(Protocol):
    """Some examples, ready for one forward pass."""

    @property
    def words(self) -> Indices:
        """(V,) distinct rows of the embedding matrix, among them all that the batch reads."""


class Examples(Protocol):
    """A whole data set, laid out once so that selecting a batch is quick."""

    inputs: Inputs

    def batch(self, chosen: Indices, /) -> Batch:
        """The examples at these positions."""


def answers_by_rule(examples: Examples) -> Sequence[str]:
    """A label for each example, if laying them out also answers them by a fixed rule."""
    return getattr(examples, "by_rule", ())


class Network(Protocol):
    """From trees to outputs, and back from the outputs' gradient to the weights'."""

    parameters: Parameters

    def prepare(self, trees: Any, embed: Embed, make_forest: MakeForest = Forest) -> Examples:
        """Lay out each example's trees. This does not depend on the weights."""

    def forward(self, batch: Any, rng: np.random.Generator | None = None) -> tuple[Array, Any]:
        """Return the outputs and a cache. Dropout acts if there is a generator."""

    def backward(self, cache: Any, doutputs: Array, *, vectors: bool = False) -> Array | None:
        """Fill `parameters.gradients`. With `vectors`, return (V, D) gradients for `words`."""

    def traces(self, batch: Any) -> list[Trace]:
        """Every node's gates and states, for each layer from the bottom up, with no dropout."""

    def influence(self, batch: Any, doutputs: Array) -> Array:
        """(N,) gradient times input at each node, with no dropout."""
