"""The one reading of a learner's cell: which functions it has, and how each is called.

The checker and the trainer both go through it. `docs/own-cell.md` states the contract.
"""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.cells import recursive, source
from treelstm_np.cells.rng_state import Generators
from treelstm_np.errors import InputError

BY_NODE, BY_TREE = ("node_forward", "node_backward"), ("forward", "backward")
RECURSIVE, BY_LOSS = ("tree_forward", "tree_backward"), ("example", "loss")
FUNCTIONS = ("init_weights", *BY_NODE, *BY_TREE, *RECURSIVE, "make_node", *BY_LOSS, "as_reference")
SETTINGS = ("CHILDREN", "D", "H", "FROZEN_INPUTS", "ROOT_LOSS_ONLY", "BATCHED")
# Arguments that a function gets only if it names them. Any function may name `rng`.
OPTIONAL = {"init_weights": ("words", "relations"), "node_forward": ("word", "relation")}
CONTRACT = (
    "A cell is init_weights(rng, D, H) with node_forward(weights, x, h_k, c_k) and "
    "node_backward(weights, cache, dh, dc), or with forward(forest, inputs, weights) and "
    "backward(forest, weights, trace, dh), or with tree_forward(weights, table, root) and "
    "tree_backward(weights, cache, dh). A head, loss or model is example(rng) with loss(values). "
    "`treelstm gradcheck --new my_cell.py` writes a start."
)


class ContractError(InputError):
    """The code is not a cell. The checker shows the summary and the hints apart."""

    def __init__(self, summary: str, *hints: str) -> None:
        super().__init__(" ".join([f"{summary}.", *hints]))
        self.summary, self.hints = summary, list(hints)


def names_in(code: Any) -> dict[str, Any]:
    """The functions and settings of a module, object or dict, or of the file at a path."""
    if isinstance(code, str | os.PathLike):
        code = source.load_file(Path(code))
    if isinstance(code, Mapping):
        return dict(code)
    known = {name: getattr(code, name) for name in (*FUNCTIONS, *SETTINGS) if hasattr(code, name)}
    return {**getattr(code, "__dict__", {}), **known}


def gradient_for(name: str, dweights: Mapping[str, Any]) -> Any:
    """A weight's gradient, which may be keyed "W" or "dW". `None` stands for zero."""
    return dweights.get(name, dweights.get(f"d{name}"))


class Contract:
    """The functions and settings of one cell.

    Args:
        names: As from `names_in`.
        every_node: Whether a recursive model should encode the subtree under every node, and not
            only the roots.

    Attributes:
        by_node, by_tree, recursive, by_loss: Which pairs of functions it has.
        states: How many states a node has: 2 for h and c, or 1 for a GRU.
        asks: Those of "word" and "relation" that `node_forward` names.
        children: The numbers of children that it takes, or `None` for any.

    Raises:
        ContractError: A function is missing, or a setting is malformed.
    """

    def __init__(self, names: Mapping[str, Any], every_node: bool = True) -> None:
        self.functions: dict[str, Callable[..., Any]] = {
            name: names[name] for name in FUNCTIONS if callable(names.get(name))
        }
        self.files = {
            f.__code__.co_filename for f in self.functions.values() if hasattr(f, "__code__")
        }
        self.generators = Generators(self.functions.values())
        self.frozen_inputs = bool(names.get("FROZEN_INPUTS"))
        self.root_loss_only = bool(names.get("ROOT_LOSS_ONLY"))
        self.batched = bool(names.get("BATCHED", True))
        self.recursive = set(RECURSIVE) <= self.functions.keys()
        if self.recursive:
            self.functions |= recursive.whole_tree_functions(self.functions, every_node)
            self.root_loss_only |= not every_node
        self.signatures = {k: inspect.signature(f).parameters for k, f in self.functions.items()}
        self.named = {name: self._named(name) for name in self.functions}

        self.by_loss = set(BY_LOSS) <= self.functions.keys()
        self.by_node = set(BY_NODE) <= self.functions.keys()
        self.by_tree = self._takes("forward", 3) and self._takes("backward", 4)
        kinds = self.by_node, self.by_tree, self.by_loss
        mistaken = self._takes("forward", 3) and "backward" in self.functions and not self.by_tree
        if "init_weights" not in self.functions and self.by_loss:
            self.by_node = self.by_tree = False
        elif "init_weights" not in self.functions or mistaken or not any(kinds):
            raise self._incomplete(names)
        self.states = len(self.arguments("node_forward")) - 2 if self.by_node else 0
        self.asks = frozenset(self.named["node_forward"] if self.by_node else ()) - {"rng"}

        self.children: set[int] | None = None
        if (counts := names.get("CHILDREN")) is not None:
            listed = isinstance(counts, tuple | list | set | range)
            if not listed or not all(isinstance(K, int) and K >= 0 for K in counts):
                raise ContractError("CHILDREN must list numbers of children, as in (0, 1, 2)")
            self.children = {0, *counts}

    @property
    def always_draws(self) -> bool:
        """Whether the forward pass takes an `rng` that cannot be `None`, as in prediction."""
        rng = self.signatures["node_forward" if self.by_node else "forward"].get("rng")
        return rng is not None and rng.default is not None

    def _named(self, name: str) -> dict[str, int]:
        """The position of each optional argument that a function names."""
        parameters = list(self.signatures[name])
        optional = {"rng", *OPTIONAL.get(name, ())}
        if parameters[1:2] == ["word"] and "x" not in parameters:
            optional.discard("word")  # in x's place, it is the learner's name for x
        return {key: n for n, key in enumerate(parameters) if key in optional}

    def _takes(self, name: str, count: int) -> bool:
        if name not in self.functions:
            return False
        arguments = self.arguments(name)
        return len(arguments) == count and arguments[0] != "weights"

    def _incomplete(self, names: Mapping[str, Any]) -> ContractError:
        found = self.functions.keys()
        cells = [("init_weights", *pair) for pair in (BY_NODE, BY_TREE, RECURSIVE)]
        nearest = max(
            [*cells, BY_LOSS], key=lambda needed: len(found & {*needed} - {"init_weights"})
        )
        missing = [name for name in nearest if name not in found]
        others = [name for name, value in names.items() if callable(value) and name not in found]
        hints = [
            f"Is {near} meant to be {name}?"
            for name in missing
            for near in get_close_matches(name, others, 1, 0.8)
        ]
        if found:
            hints.append(f"Found: {', '.join(map(self.heading, found))}.")
        summary = f"cannot find {', '.join(missing)}"
        if not missing:
            summary = "forward and backward do not take the arguments that the checker gives"
        return ContractError(summary, *hints, CONTRACT)

    def heading(self, name: str) -> str:
        """A function's name and parameters, as in its `def`."""
        return f"{name}({', '.join(self.signatures[name])})"

    def arguments(self, name: str) -> list[str]:
        """The parameters that a function is always given, which come by position."""
        return [
            key
            for n, (key, p) in enumerate(self.signatures[name].items())
            if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
            and key not in self.named[name]
            and (p.default is p.empty or n < 3 or key == "c_k")
        ]

    def bind(
        self, name: str, arguments: Sequence[Any], **optional: Any
    ) -> tuple[list[Any], dict[str, Any]]:
        """The positional and keyword arguments of one call. A function gets what it names."""
        arguments, keywords, named = list(arguments), {}, self.named[name]
        if name == "init_weights" and len(self.arguments(name)) > 2 and "rng" not in named:
            arguments.insert(0, optional["rng"])  # the generator comes first, under another name
        for key, position in named.items():
            if position < len(arguments):
                arguments.insert(position, optional[key])
            else:
                keywords[key] = optional[key]
        return arguments, keywords

    def call(self, name: str, arguments: Sequence[Any], rng: Any = None, **optional: Any) -> Any:
        """Call a function.

        With no `rng`, as in prediction, a function that names one gets `None` if that is its
        default. Otherwise it gets a generator with a fixed seed, so that answers can be repeated.
        """
        named = self.signatures[name].get("rng")
        if rng is None and named is not None and named.default is not None:
            rng = np.random.default_rng(0)
        arguments, keywords = self.bind(name, arguments, rng=rng, **optional)
        return self.functions[name](*arguments, **keywords)
