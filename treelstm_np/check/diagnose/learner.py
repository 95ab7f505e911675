"""A learner's functions: call them safely, and read what they return."""

import inspect
import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import contract
from treelstm_np.cells.contract import BY_NODE, BY_TREE, CONTRACT, RECURSIVE, Contract
from treelstm_np.check.diagnose import source
from treelstm_np.check.diagnose.report import Fault

ORDERS = {
    "node_forward": ("weights", "x", "h_k", "c_k"),
    "node_backward": ("weights", "cache", "dh", "dc"),
    "forward": ("forest", "inputs", "weights"),
    "backward": ("forest", "weights", "cache", "dh"),
}
MAX_SIZE = 8
MAX_NUMBERS = 5000
IDS = 5  # how many words, and how many relations, a cell that asks for them is tried with


def names_in(code: Any) -> dict[str, Any]:
    """The names in a file, module, object or dict. A file that does not load is a fault."""
    is_path = isinstance(code, str | os.PathLike)
    return contract.names_in(source.load_file(Path(code)) if is_path else code)


def learnable(weights: Mapping[str, Any]) -> Weights:
    """The weights that have a gradient. Integers and text are passed on as constants."""
    return {k: w for k, w in weights.items() if isinstance(w, np.ndarray) and w.dtype.kind in "fc"}


@dataclass
class Result:
    """What one call returned. Its methods check the shapes, and return copies."""

    name: str
    function: Callable[..., Any]
    node: int | None
    value: Any

    def misfit(self, what: str, quantity: str | None = None, given: Any = None) -> Fault:
        """A result of the wrong shape or type, placed at the function's last `return`."""
        place = source.last_return(self.function)
        return Fault("shape", f"{self.name} {what}", self.node, quantity, place=place, given=given)

    def unpack(self, names: Sequence[str]) -> Sequence[Any]:
        if isinstance(self.value, tuple | list) and len(self.value) == len(names):
            return self.value
        raise self.misfit(f"must return {', '.join(names)}, not {describe(self.value)}")

    def array(self, value: Any, shape: tuple[int, ...], name: str) -> Array:
        try:
            array = np.array(value)
        except ValueError:  # rows of different lengths
            array = np.array(None)
        if value is ...:
            raise self.misfit(f"gave `...` for {name}: it is still to write", name, value)
        if array.dtype.kind not in "biufc":
            what = f"gave {describe(value)} for {name}, where an array of shape {shape} is needed"
            raise self.misfit(what, name, value)
        if array.shape != shape and not (array.size == 1 and shape in ((), (1,))):
            what = f"gave {name} the shape {array.shape}, where {shape} is needed"
            fault = self.misfit(what, name, value)
            if array.shape == shape[::-1]:
                fault.hints.append("That is the transpose of the shape needed.")
            elif array.shape == shape[1:] and name.endswith("_k"):
                fault.hints.append("Give one row for each child: np.tile(row, (K, 1)) repeats one.")
            elif len(shape) == 1 and array.shape in (shape * 2, (*shape, 1), (1, *shape)):
                fault.hints.append("Keep vectors flat, biases too: (H, 1) + (H,) makes (H, H).")
            raise fault
        return array.reshape(shape).astype(np.result_type(array, np.float64))

    def gradient(self, value: Any, shape: tuple[int, ...], name: str) -> Array:
        """As `array`, but None or a plain 0 stands for zeros. An empty gradient is not read."""
        if value is None or 0 in shape or (isinstance(value, int | float) and value == 0):
            return np.zeros(shape)
        return self.array(value, shape, name).real

    def dweights(self, given: Any, weights: Weights) -> Weights:
        """Keys may be "W" or "dW". A weight that is left out has a gradient of zero."""
        if not isinstance(given, Mapping):
            raise self.misfit(f"must return a dict first, not {describe(given)}", "dweights")
        for key in given:
            if key not in weights and str(key).removeprefix("d") not in weights:
                what = f"gave a gradient for {key!r}, but the weights are {', '.join(weights)}"
                raise self.misfit(what, "dweights")
            name = key if key in weights else key.removeprefix("d")
            if name not in learnable(weights) and np.any(given[key]):
                what = (
                    f"gave a gradient for {name}, which cannot be perturbed: make it a float array"
                )
                raise self.misfit(what, f"d{name}", given[key])
        return {
            key: self.gradient(contract.gradient_for(key, given), w.shape, f"d{key}")
            for key, w in learnable(weights).items()
        }


def describe(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{len(value)} values"
    return "None" if value is None else f"one {type(value).__name__}"


class Learner(Contract):
    """A cell under check. Whatever goes wrong in a call becomes a `Fault`."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        try:
            super().__init__(names, every_node=False)
        except contract.ContractError as error:
            raise Fault("error", error.summary, hints=error.hints) from None
        self.watchdog = source.Watchdog(self.files)
        self.printed = io.StringIO()
        self.narrow = False  # whether the code insists on float32 arguments

        # A file's own D and H may be meant for training, and too large to check entry by entry.
        self.too_large = [
            f"{key} = {names[key]}"
            for key in "DH"
            if isinstance(names.get(key), int) and names[key] > MAX_SIZE
        ]
        self.D, self.H = (
            size if isinstance(size, int) and 0 < size <= MAX_SIZE else None
            for size in (names.get("D"), names.get("H"))
        )

    def unchecked(self) -> list[str]:
        """Functions that look like half of a cell, and were not run as one."""
        idle: tuple[str, ...] = (() if self.by_node else BY_NODE) + (
            () if self.by_tree else BY_TREE
        )
        idle = () if self.by_loss and not (self.by_node or self.by_tree) else idle
        idle += () if self.recursive else RECURSIVE
        return [self.heading(name) for name in idle if name in self.functions]

    def suspicions(self) -> list[str]:
        """What may explain a fault, though it is no fault by itself."""
        hints = []
        for name, usual in ORDERS.items():
            given = [key for key in self.signatures.get(name, ()) if key in usual]
            if given != [key for key in usual if key in given]:
                hints.append(
                    f"Arguments come by position, as {name}({', '.join(usual)}). "
                    f"Yours is {self.heading(name)}."
                )
        return hints

    def init_weights(self, rng: np.random.Generator, D: int, H: int) -> Weights:
        """The learner's own weights, in float64."""
        result = self.attempt("init_weights", [D, H], int(rng.integers(2**31)))
        if not isinstance(result.value, Mapping):
            raise result.misfit(f"must return a dict, not {describe(result.value)}")
        weights = dict(result.value)
        for name, value in weights.items():
            if not isinstance(name, str) or isinstance(value, Mapping | list):
                what = f"must give one array for each name, and {name!r} breaks that rule"
                raise result.misfit(what)
            if (
                isinstance(value, float | np.floating | np.ndarray)
                and np.result_type(value).kind == "f"
            ):
                weights[name] = np.array(value, np.float64)
        if (count := sum(w.size for w in learnable(weights).values())) > MAX_NUMBERS:
            what = f"gave {count} numbers for D={D} and H={H}; the checker takes {MAX_NUMBERS}"
            raise result.misfit(what)
        return weights

    def own(self, array: Array) -> Array:
        """A copy that the learner's code may change as it likes."""
        return array.astype(np.float32) if self.narrow and array.dtype == float else array.copy()

    def read_only(self, weights: Weights) -> Weights:
        """The weights, read-only: all nodes share them, so to change one in place is a bug."""
        copies = {name: self.own(weight) for name, weight in learnable(weights).items()}
        for weight in copies.values():
            weight.flags.writeable = False
        return weights | copies

    def attempt(
        self,
        name: str,
        arguments: Sequence[Any],
        seed: int,
        node: int | None = None,
        watch: bool = False,
        **ids: Any,
    ) -> Result:
        """Call a function with all random generators seeded. With `watch`, keep what it prints.

        A `word` or `relation` that the cell asks for is drawn from `seed`, unless it is in `ids`.
        """
        function, named = self.functions[name], self.named[name]
        optional: dict[str, Any] = {"words": IDS, "relations": IDS}
        if named or name == "init_weights":
            optional["rng"] = np.random.default_rng(seed)
        if name == "node_forward" and self.asks:
            drawn = np.random.default_rng([seed, 1]).integers(IDS, size=1 + len(arguments[2]))
            optional |= {"word": int(drawn[0]), "relation": drawn[1:]}
        arguments, options = self.bind(name, arguments, **optional | ids)
        self.generators.seed(seed)
        try:
            with redirect_stdout(self.printed) if watch else nullcontext():
                value = self.watchdog.call(function, *arguments, **options)
            return Result(name, function, node, value)
        except (Exception, SystemExit, source.Endless) as error:
            fault = source.crash(error, name, self.files)
            fault.node = node
            if fault.place is None and not self.recursive and inspect.isfunction(function):
                code = function.__code__
                fault.place = source.place_of(code.co_filename, code.co_firstlineno)
                fault.hints.append(CONTRACT)
            if isinstance(error, ValueError) and self.too_large:
                fault.hints.append(
                    f"The file sets {' and '.join(self.too_large)}, but the checker tries small "
                    f"sizes. Read them from the arrays' shapes, or set none above {MAX_SIZE}."
                )
            if "read-only" in str(error):
                fault.hints.append(
                    "This line changes a weight in place, and every node shares the weights. "
                    "Write `a = a + ...` for `a += ...`, or take a copy first."
                )
            raise fault from None
