"""What the NumPy reference and the Cython kernel both take and give.

Shapes: N nodes, V rows of input, D input size, H hidden size.
"""

from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.cells import source
from treelstm_np.cells.contract import Contract, names_in
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest


@dataclass(frozen=True)
class CellSpec:
    """One row of the table of cells.

    Attributes:
        title: The cell's name in a sentence.
        reference: The NumPy module, with the functions that `treelstm gradcheck` asks for.
        kernel: The name of its class in `csrc/`, if it has one.
        arity: The most children that a node may have, if there is a limit.
        said: The warnings that its layers have given, so that an ensemble gives each once.
    """

    title: str
    reference: Any
    kernel: str | None = None
    arity: int | None = None
    said: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    @cached_property
    def contract(self) -> Contract:
        """The reference's functions and settings."""
        return Contract(names_in(self.reference))

    @property
    def asks(self) -> frozenset[str]:
        """Which of "word" and "relation" the cell needs. See `Forest.with_ids`."""
        return self.contract.asks

    def check_arity(self, forest: Forest) -> None:
        """Raise an `InputError` if some node has a number of children that the cell cannot take."""
        if self.arity is None:
            return
        allowed = sorted(self.contract.children or range(self.arity + 1))
        counts = np.bincount(forest.parents + 1, minlength=len(forest) + 1)[1:]
        if len(wrong := np.flatnonzero(~np.isin(counts, allowed))):
            raise InputError(
                f"node {wrong[0]} has {counts[wrong[0]]} children, and the {self.title} takes "
                + " or ".join(map(str, allowed))
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """A module cannot be pickled, so it goes by its name, or a learner's file by its path."""
        reference = self.reference
        if isinstance(reference, ModuleType):
            is_file = reference.__name__ == source.MODULE
            reference = Path(str(reference.__file__)) if is_file else reference.__name__
        return _unpickle, (self.title, reference, self.kernel, self.arity)

    def __deepcopy__(self, memo: object) -> "CellSpec":
        return self


def _unpickle(title: str, reference: Any, kernel: str | None, arity: int | None) -> CellSpec:
    if isinstance(reference, Path):
        reference = source.load_file(reference)
    module = import_module(reference) if isinstance(reference, str) else reference
    return CellSpec(title, module, kernel, arity)


class Inputs(NamedTuple):
    """Node j reads `table[rows[j]]`, so that a repeated word need only be projected once.

    Attributes:
        table: (V, D) the embedding matrix, or any other rows of input.
        rows: (N,) each node's row in `table`.
    """

    table: Array
    rows: Indices


@dataclass
class Trace:
    """Every node's gates and states. Each array is (N, H), with row j for node j.

    A cell that does not return a `Trace` of its own shows only `h`. The others are then (N, 0).

    Attributes:
        inputs: What the nodes read.
        i: The input gates.
        f: The forget gates. Row k is f_jk, on the edge from k up to its parent j; zero at a root.
        o: The output gates.
        u: The candidate cell states.
        c: The cell states.
        h: The hidden states.
    """

    inputs: Inputs
    i: Array
    f: Array
    o: Array
    u: Array
    c: Array
    h: Array


@dataclass
class Grads:
    """Gradients of the loss. A name with a `d` in front is the gradient for that name.

    Attributes:
        dweights: The same names and shapes as the weights.
        dtable: (V, D) for the embedding matrix, `inputs.table`.
        dh: (N, H) what reaches h_j: from the loss directly, and from j's parent.
        dc: (N, H) what reaches c_j from j's parent; zero at a root.
    """

    dweights: Weights
    dtable: Array
    dh: Array
    dc: Array


class Layer(Protocol):
    """A cell as `get_cell` gives it, on either back end.

    `forward` and `backward` show every gate and gradient. `encode` and `encode_backward` are for
    training: they give the same numbers but show no intermediate values, so the kernel is free to
    compute equal subtrees once and to keep its arrays in its own order.
    """

    def init_weights(
        self, rng: np.random.Generator, D: int, H: int, words: int = 0, relations: int = 0
    ) -> Weights:
        """Draw initial weights.

        Args:
            rng: The source of random numbers.
            D: The input size.
            H: The hidden size.
            words: How many word ids there are, for a cell with a weight for each.
            relations: How many relation ids there are, likewise.

        Returns:
            The weights by name, in float64.
        """

    def forward(self, forest: Forest, inputs: Inputs, weights: Weights) -> Trace:
        """Compute every node's gates and states, from the leaves up.

        Args:
            forest: The trees.
            inputs: What each node reads.
            weights: As from `init_weights`.

        Returns:
            The gates and states.

        Raises:
            InputError: A node has too many children, or the kernel is given a wrong shape.
        """

    def backward(self, forest: Forest, weights: Weights, trace: Trace, dh: Array) -> Grads:
        """Backpropagate from the roots down.

        Args:
            forest: As given to `forward`.
            weights: As given to `forward`.
            trace: What `forward` returned.
            dh: (N, H) the gradient that the loss sends directly to each h_j.

        Returns:
            The gradients for the weights, the inputs and every node's states.
        """

    def encode(
        self,
        forest: Forest,
        inputs: Inputs,
        weights: Weights,
        nodes: Indices | None = None,
        rng: np.random.Generator | None = None,
    ) -> tuple[Array, Any]:
        """Compute hidden states for training or prediction.

        Args:
            forest: The trees.
            inputs: What each node reads.
            weights: As from `init_weights`.
            nodes: The nodes whose h is wanted, such as `forest.roots`. By default, all N.
            rng: In training, the generator for a cell that has dropout of its own.

        Returns:
            h, with a row for each of `nodes`, and a memo for `encode_backward`.

        Raises:
            InputError: A node has too many children, or the kernel is given a wrong shape.
        """

    def encode_backward(
        self, memo: Any, dh: Array, dweights: Weights, dtable: Array | None = None
    ) -> None:
        """Backpropagate through `encode`. The weights and inputs must not have changed since.

        Args:
            memo: What `encode` returned.
            dh: The upstream gradient, shaped like `encode`'s h.
            dweights: Arrays shaped like the weights, which are overwritten with their gradients.
            dtable: (V, D) to which the inputs' gradient is added. `None` saves computing it.

        Raises:
            InputError: The kernel is given an array of the wrong shape or type.
        """
