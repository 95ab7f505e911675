"""The cells that the checker knows: their equations, and how to read a learner's weights."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import child_sum, nary
from treelstm_np.cells.interface import Grads, Trace
from treelstm_np.check.diagnose.learner import learnable
from treelstm_np.check.problems import Problem

CELLS = {"child_sum": child_sum, "nary": nary}
GATES = {"i": "input", "o": "output", "u": "update", "f": "forget"}

CHILD_SUM = {
    "h_sum": "(2) h_sum = sum_k h_k",
    "i": "(3) i = sigmoid(W_i x + U_i h_sum + b_i)",
    "f": "(4) f_k = sigmoid(W_f x + U_f h_k + b_f)",
    "o": "(5) o = sigmoid(W_o x + U_o h_sum + b_o)",
    "u": "(6) u = tanh(W_u x + U_u h_sum + b_u)",
    "c": "(7) c = i * u + sum_k f_k * c_k",
    "h": "(8) h = o * tanh(c)",
    "dc_total": "(8) dc_total = dc + dh * o * (1 - tanh(c)^2)",
    "dc_via_h": "(8) dc_total = dc + dh * o * (1 - tanh(c)^2)",
    "dc": "(7) dc_k = dc_total * f_k",
    "dh": "(2 to 6) dh_k = da_i @ U_i + da_o @ U_o + da_u @ U_u + da_f[k] @ U_f",
    "dx": "(3 to 6) dx = da_i @ W_i + da_o @ W_o + da_u @ W_u + sum_k da_f[k] @ W_f",
    "db_i": "(3, 7) da_i = dc_total * u * i * (1 - i), and db_i = da_i",
    "db_o": "(5, 8) da_o = dh * tanh(c) * o * (1 - o), and db_o = da_o",
    "db_u": "(6, 7) da_u = dc_total * i * (1 - u^2), and db_u = da_u",
    "db_f": "(4, 7) da_f[k] = dc_total * c_k * f_k * (1 - f_k), and db_f = sum_k da_f[k]",
    "dW_i": "(3) dW_i = outer(da_i, x)",
    "dW_o": "(5) dW_o = outer(da_o, x)",
    "dW_u": "(6) dW_u = outer(da_u, x)",
    "dW_f": "(4) dW_f = outer(sum_k da_f[k], x)",
    "dU_i": "(3) dU_i = outer(da_i, h_sum)",
    "dU_o": "(5) dU_o = outer(da_o, h_sum)",
    "dU_u": "(6) dU_u = outer(da_u, h_sum)",
    "dU_f": "(4) dU_f = sum_k outer(da_f[k], h_k)",
}
NARY = {key: text.replace("h_sum", "h_cat") for key, text in CHILD_SUM.items()} | {
    "h_sum": "(2) h_cat = [h_left, h_right]",
    "f": "(4) f_k = sigmoid(W_f x + U_f[k] h_cat + b_f)",
    "dh": "(2 to 6) [dh_left, dh_right] = [da_i, da_o, da_u, da_f[0], da_f[1]] @ U",
    "dU_f": "(4) dU_f[k] = outer(da_f[k], h_cat)",
}
EQUATIONS = {"child_sum": CHILD_SUM, "nary": NARY}


@dataclass
class Layout:
    """One way to read a learner's weights as those of a known cell."""

    cell: str
    blocks: dict[str, tuple[str, str]]  # a weight's role, W, U or b, and the gate of each block
    transposed: bool = False  # x @ W for W @ x
    convert: Callable[[Weights], Weights] | None = None  # the learner's own `as_reference`

    def weights(self, weights: Weights) -> Weights:
        if self.convert:
            return self.convert(weights)
        blocks: dict[str, list[Array]] = {role + gate: [] for role in "WUb" for gate in GATES}
        for name, (role, gates) in self.blocks.items():
            weight = weights[name].T if self.transposed else weights[name]
            for gate, block in zip(gates, np.split(weight, len(gates)), strict=True):
                blocks[role + gate].append(block)
        return {r: np.concatenate([b for gate in GATES for b in blocks[r + gate]]) for r in "WUb"}

    def forward(self, problem: Problem) -> Trace:
        forest, inputs, weights, _ = problem
        trace: Trace = CELLS[self.cell].forward(forest, inputs, self.weights(weights))
        return trace

    def backward(self, problem: Problem, trace: Trace) -> Grads:
        forest, _, weights, dh = problem
        grads: Grads = CELLS[self.cell].backward(forest, self.weights(weights), trace, dh)
        return grads

    def gradient_equation(
        self, problem: Problem, computed: list[Array], read: list[Array]
    ) -> str | None:
        """The key of the equation for a gradient, given the forward values that have it."""
        trace = self.forward(problem)
        gates = {"i": trace.i, "o": trace.o, "u": trace.u, "f": trace.f}
        before = {g: np.arctanh(v) if g == "u" else np.log(v / (1 - v)) for g, v in gates.items()}
        sums = np.array([trace.h[k].sum(axis=0) for k in problem.forest.children])
        arrays = [
            ("dc_total", trace.i * trace.u),
            ("dc_via_h", trace.c),
            ("dc", trace.c),
            ("dh", trace.h),
            ("dh", sums),
        ]
        arrays += [(f"db_{gate}", array) for gate, array in (*gates.items(), *before.items())]
        for key, array in [*arrays, ("dx", problem.inputs.table)]:
            # A parent that only reads c gets dc_k, which is not the total.
            for value in computed if key.startswith("dc_") else computed + read:
                if value.any() and value.shape[-1:] == array.shape[1:]:
                    row = value.reshape(-1, array.shape[1])[0]
                    if np.isclose(array, row, 1e-6, 0).all(axis=1).any():
                        return key
        return None

    def equations(self, *keys: str) -> str:
        return "\n".join(EQUATIONS[self.cell][key] for key in keys)


def shapes(cell: str, D: int, H: int) -> dict[str, tuple[int, ...]]:
    weights = CELLS[cell].init_weights(np.random.default_rng(0), D, H)
    return {name: weight.shape for name, weight in weights.items()}


def readings(cell: str, weights: Weights, D: int, H: int) -> Iterator[Layout]:
    """Each reading that the names and shapes allow, the likeliest first."""
    weights, wanted = learnable(weights), shapes(cell, D, H)
    for transposed in (False, True):
        for layout in _layouts(weights, wanted, transposed):
            if cell == "nary":  # each side has a forget block of its own in U
                layout = {
                    name: (role, gates.replace("f", "ff") if role == "U" else gates)
                    for name, (role, gates) in layout.items()
                }
            reading = Layout(cell, layout, transposed)
            try:
                if {role: w.shape for role, w in reading.weights(weights).items()} == wanted:
                    yield reading
            except (ValueError, IndexError):
                continue  # the blocks do not fit together


def _layouts(
    weights: Weights, wanted: dict[str, tuple[int, ...]], transposed: bool
) -> Iterator[dict[str, tuple[str, str]]]:
    named = {name: re.fullmatch(r"([wub])_?([iougcf]+)", name.lower()) for name in weights}
    if all(named.values()):  # W_i, Uf, b_iou; the update gate also goes by g and c
        yield {
            name: (match[1].upper().replace("B", "b"), re.sub("[gc]", "u", match[2]))
            for name, match in named.items()
            if match
        }
    for names in permutations(weights) if len(weights) == 3 else ():
        found = [weights[name].shape[:: -1 if transposed else 1] for name in names]
        if found == list(wanted.values()):
            for order in map("".join, permutations(GATES)):
                yield {name: (role, order) for name, role in zip(names, wanted, strict=True)}
