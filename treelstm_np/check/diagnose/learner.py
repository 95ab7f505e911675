"""A learner's functions: find them, call them safely, and read what they return."""

import inspect
import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.diagnose import recursive, source
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.diagnose.rng_state import Generators

BY_NODE, BY_TREE = ("node_forward", "node_backward"), ("forward", "backward")
RECURSIVE, BY_LOSS = ("tree_forward", "tree_backward"), ("example", "loss")
FUNCTIONS = ("init_weights", *BY_NODE, *BY_TREE, *RECURSIVE, "make_node", *BY_LOSS, "as_reference")
ORDERS = {
    "node_forward": ("weights", "x", "h_k", "c_k"),
    "node_backward": ("weights", "cache", "dh", "dc"),
    "forward": ("forest", "inputs", "weights"),
    "backward": ("forest", "weights", "cache", "dh"),
}
SETTINGS = ("CHILDREN", "D", "H", "FROZEN_INPUTS", "ROOT_LOSS_ONLY")
MAX_SIZE = 8
MAX_NUMBERS = 5000
CONTRACT = (
    "A cell is init_weights(rng, D, H) with node_forward(weights, x, h_k, c_k) and "
    "node_backward(weights, cache, dh, dc), or with forward(forest, inputs, weights) and "
    "backward(forest, weights, trace, dh), or with tree_forward(weights, table, root) and "
    "tree_backward(weights, cache, dh). A head, loss or model is example(rng) with loss(values). "
    "`treelstm gradcheck --new my_cell.py` writes a start."
)


def names_in(code: Any) -> dict[str, Any]:
    """The functions and settings of a file, module, object or dict."""
    if isinstance(code, str | os.PathLike):
        code = source.load_file(Path(code))
    if isinstance(code, Mapping):
        return dict(code)
    known = {name: getattr(code, name) for name in (*FUNCTIONS, *SETTINGS) if hasattr(code, name)}
    return {**getattr(code, "__dict__", {}), **known}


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
            key: self.gradient(given.get(key, given.get(f"d{key}")), w.shape, f"d{key}")
            for key, w in learnable(weights).items()
        }


def describe(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{len(value)} values"
    return "None" if value is None else f"one {type(value).__name__}"


class Learner:
    """The functions and settings of one cell."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self.functions = {name: names[name] for name in FUNCTIONS if callable(names.get(name))}
        self.files = {
            f.__code__.co_filename for f in self.functions.values() if hasattr(f, "__code__")
        }
        self.watchdog = source.Watchdog(self.files)
        self.generators = Generators(self.functions.values())
        self.printed = io.StringIO()
        self.narrow = False  # whether the code insists on float32 arguments

        self.frozen_inputs = bool(names.get("FROZEN_INPUTS"))
        self.root_loss_only = bool(names.get("ROOT_LOSS_ONLY"))
        self.recursive = set(RECURSIVE) <= self.functions.keys()
        if self.recursive:
            self.functions |= recursive.whole_tree_functions(self.functions, every_node=False)
            self.root_loss_only = True
        self.signatures = {k: inspect.signature(f).parameters for k, f in self.functions.items()}

        self.by_loss = set(BY_LOSS) <= self.functions.keys()
        self.by_node = set(BY_NODE) <= self.functions.keys()
        self.by_tree = self._takes("forward", 3) and self._takes("backward", 4)
        kinds = self.by_node, self.by_tree, self.by_loss
        mistaken = self._takes("forward", 3) and "backward" in self.functions and not self.by_tree
        if "init_weights" not in self.functions and self.by_loss:
            self.by_node = self.by_tree = False
        elif "init_weights" not in self.functions or mistaken or not any(kinds):
            raise self._incomplete(names)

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
        self.children: set[int] | None = None
        if (counts := names.get("CHILDREN")) is not None:
            listed = isinstance(counts, tuple | list | set | range)
            if not listed or not all(isinstance(K, int) and K >= 0 for K in counts):
                raise Fault("error", "CHILDREN must list numbers of children, as in (0, 1, 2)")
            self.children = {0, *counts}

    def _incomplete(self, names: Mapping[str, Any]) -> Fault:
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
        return Fault("error", summary, hints=[*hints, CONTRACT])

    def heading(self, name: str) -> str:
        return f"{name}({', '.join(self.signatures[name])})"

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

    def arguments(self, name: str) -> list[str]:
        """The names of a function's positional parameters, but for `rng` and options."""
        return [
            key
            for n, (key, p) in enumerate(self.signatures[name].items())
            if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
            and key != "rng"
            and (p.default is p.empty or n < 3 or key == "c_k")
        ]

    def _takes(self, name: str, count: int) -> bool:
        if name not in self.functions:
            return False
        arguments = self.arguments(name)
        return len(arguments) == count and arguments[0] != "weights"

    def init_weights(self, rng: np.random.Generator, D: int, H: int) -> Weights:
        """The learner's own weights, in float64."""
        takes_rng_unnamed = len(self.arguments("init_weights")) > 2
        takes_rng_unnamed &= "rng" not in self.signatures["init_weights"]
        arguments = [rng, D, H] if takes_rng_unnamed else [D, H]
        result = self.call("init_weights", arguments, int(rng.integers(2**31)))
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

    def call(
        self,
        name: str,
        arguments: Sequence[Any],
        seed: int,
        node: int | None = None,
        watch: bool = False,
    ) -> Result:
        """Call a function with all random generators seeded. With `watch`, keep what it prints."""
        function, parameters = self.functions[name], list(self.signatures[name])
        arguments, options = list(arguments), {}
        if "rng" in parameters[: len(arguments)]:
            arguments.insert(parameters.index("rng"), np.random.default_rng(seed))
        elif "rng" in parameters:
            options["rng"] = np.random.default_rng(seed)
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
