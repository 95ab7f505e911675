"""Run the reference cell over one tree a line at a time, and keep what each line read and wrote.

The lines that run are those of `cells/child_sum.py` itself, so page and code cannot drift apart.
"""

import ast
import functools
import inspect
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.check.numerical import central_difference
from treelstm_np.trees import NO_WORD, Forest, Tree

D, H = 3, 2  # small enough to read, and unequal so that shapes tell W from U
TARGET = np.array([1.0, -1.0])
PER_CHILD = {"h_k", "c_k", "f", "df", "da_f", "dh_k", "dc_k"}
NOT_AT_A_LEAF = PER_CHILD | {"dh_sum"}

# For each variable: its equation, with the variables that it reads in braces, and why.
LINES = {
    "h_sum": ("Σ{h_k}", "Add up the children's h. A leaf has none, and gets zeros."),
    "i": (
        "σ({W_i} · {x} + {U_i} · {h_sum} + {b_i})",
        "The input gate: how much of the candidate u to let in.",
    ),
    "f": (
        "σ({W_f} · {x} + {U_f} · {h_k} + {b_f})",
        "A forget gate for each child, which reads that child's own h and not the sum.",
    ),
    "o": (
        "σ({W_o} · {x} + {U_o} · {h_sum} + {b_o})",
        "The output gate: how much of the memory cell reaches h.",
    ),
    "u": ("tanh({W_u} · {x} + {U_u} · {h_sum} + {b_u})", "The candidate for the memory cell."),
    "c": ("{i} ⊙ {u} + Σ({f} ⊙ {c_k})", "The memory cell: the gated candidate and children's c."),
    "h": ("{o} ⊙ tanh({c})", "The hidden state. Both h and c go up to the parent."),
    "dh": (
        "{h} − {target}",
        "The loss is half the squared distance from the root's h to a target. Its gradient starts "
        "the backward pass. The loss does not read c, so the root's dc is zero.",
    ),
    "do": ("{dh} ⊙ tanh({c})", "h is a product, so each factor gets dh times the other."),
    "dc_total": (
        "{dc} + {dh} ⊙ {o} ⊙ (1 − tanh({c})²)",
        "c went two ways, up to the parent and into this node's h. The two gradients add.",
    ),
    "di": ("{dc_total} ⊙ {u}", "i multiplied u."),
    "du": ("{dc_total} ⊙ {i}", "u multiplied i."),
    "df": ("{dc_total} ⊙ {c_k}", "Each forget gate multiplied its own child's c."),
    "dc_k": (
        "{dc_total} ⊙ {f}",
        "dc reaches each child through its forget gate, and through no weight or nonlinearity.",
    ),
    "da_u": ("{du} ⊙ (1 − {u}²)", "Back through the tanh, whose slope is 1 − u²."),
    "da_o": ("{do} ⊙ {o} ⊙ (1 − {o})", "Back through the output gate's sigmoid."),
    "da_f": ("{df} ⊙ {f} ⊙ (1 − {f})", "Back through each forget gate's sigmoid."),
    "da_i": ("{di} ⊙ {i} ⊙ (1 − {i})", "Back through the input gate's sigmoid."),
    "dh_sum": (
        "{U_i}ᵀ · {da_i} + {U_o}ᵀ · {da_o} + {U_u}ᵀ · {da_u}",
        "Three gates read h_sum, so three gradients add.",
    ),
    "dh_k": (
        "{dh_sum} + {U_f}ᵀ · {da_f}",
        "Every child gets all of dh_sum, plus the gradient through its own forget gate.",
    ),
    "da": (
        "stack({da_i}, {da_o}, {da_u}, Σ{da_f})",
        "The gates in the order of the weights' rows. This is also the node's contribution to db.",
    ),
    "dW": ("{da} · {x}ᵀ", "This node's contribution to dW: each gate's gradient times x."),
    "dU": (
        "stack({da_iou} · {h_sum}ᵀ, {da_f} · {h_k}ᵀ)",
        "Its contribution to dU. Three gates read the sum, and each forget gate read one child.",
    ),
    "dx": ("{W}ᵀ · {da}", "The gradient for the word's vector."),
    "db_total": (
        "{db_before} + {db}",
        "The weights are tied across nodes, so the contributions add. So do those to dW and dU.",
    ),
    "db_check": (
        "{db_total} − {db_numerical}",
        "Was it right? db_numerical is the numerical gradient: perturb each bias and run the "
        "forward pass again. The difference is rounding error.",
    ),
}

source_of = functools.cache(inspect.getsource)


def run_lines(function: Callable[..., Any], *arguments: Any) -> tuple[Any, dict[str, Any]]:
    """Call a function whose only `return` is its last line, and keep its variables."""
    definition: Any = ast.parse(source_of(function)).body[0]
    *body, end = definition.body
    variables = dict(inspect.signature(function).bind(*arguments).arguments)
    exec(compile(ast.Module(body, []), "<cell>", "exec"), function.__globals__, variables)
    result = eval(
        compile(ast.Expression(end.value), "<cell>", "eval"), function.__globals__, variables
    )
    return result, variables


def word_vector(word: str, seed: int) -> Array:
    """A random vector that depends only on the word and the seed."""
    rng = np.random.default_rng([seed, zlib.crc32(word.encode(errors="replace"))])
    return rng.uniform(-1, 1, D).round(1) * (word != NO_WORD)


def record(tree: Tree, seed: int) -> dict[str, Any]:
    """Plain values for the page: the steps, each node's h, c, dh and dc, and the code."""
    forest, root = Forest([tree]), tree.root
    inputs = Inputs(np.array([word_vector(w, seed) for w in tree.words]), np.arange(len(tree)))
    drawn = child_sum.init_weights(np.random.default_rng(seed), D, H)
    weights = {name: (1.5 * weight).round(1) for name, weight in drawn.items()}  # short to read
    seen: list[dict[str, Any]] = []

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def step(*arguments: Any) -> Any:
            result, variables = run_lines(function, *arguments)
            seen.append(variables | weights)
            return result

        return step

    def loss(b: Array) -> Any:
        h = child_sum.forward(forest, inputs, weights | {"b": b}).h
        return 0.5 * np.sum((h[root] - TARGET) ** 2)

    trace = child_sum.forward(forest, inputs, weights, watched(child_sum.node_forward))
    dh = np.zeros_like(trace.h)
    dh[root] = trace.h[root] - TARGET
    grads = child_sum.backward(forest, weights, trace, dh, watched(child_sum.node_backward))

    order = forest.order.tolist()
    steps: list[dict[str, Any]] = []
    for j, variables in zip(order, seen, strict=False):
        steps += _node_steps("forward", j, child_sum.node_forward, variables)
    at_root = {"h": trace.h[root], "target": TARGET, "dh": dh[root]}
    steps.append(_step("loss", root, "dh", at_root, child_sum.backward, "dtable, dh, dc ="))
    total = np.zeros(4 * H)
    for j, variables in zip(order[::-1], seen[len(order) :], strict=True):
        steps += _node_steps("backward", j, child_sum.node_backward, variables)
        sums = {"db_before": total, "db": variables["db"], "db_total": total + variables["db"]}
        steps.append(
            _step("backward", j, "db_total", sums, child_sum.backward, "dweights[name] +=")
        )
        total = sums["db_total"]
    ends = {"db_total": grads.dweights["b"], "db_numerical": central_difference(loss, weights["b"])}
    ends["db_check"] = ends["db_total"] - ends["db_numerical"]
    steps.append(_step("check", None, "db_check", ends, child_sum.backward, "return Grads"))

    flows = {"h": trace.h, "c": trace.c, "dh": grads.dh, "dc": grads.dc}
    functions = (child_sum.node_forward, child_sum.node_backward, child_sum.backward)
    return {
        "steps": steps,
        "flows": {name: array.tolist() for name, array in flows.items()},
        "lines": LINES,
        "perChild": sorted(PER_CHILD),
        "code": {f.__name__: source_of(f).splitlines() for f in functions},
    }


def _node_steps(
    phase: str, j: int, function: Callable[..., Any], variables: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    for name in re.findall(r"^ +(\w+) = ", source_of(function), re.MULTILINE):
        again = phase == "backward" and name == "h_sum"
        if name in LINES and not again and (len(variables["h_k"]) or name not in NOT_AT_A_LEAF):
            yield _step(phase, j, name, variables, function, f"{name} = ")


def _step(
    phase: str,
    j: int | None,
    name: str,
    variables: dict[str, Any],
    function: Callable[..., Any],
    start: str,
) -> dict[str, Any]:
    """One step, which belongs to the line of `function` that begins with `start`."""
    lines = [line.strip() for line in source_of(function).splitlines()]
    names = [name, *re.findall(r"\{(\w+)\}", LINES[name][0])]
    return {
        "phase": phase,
        "node": j,
        "name": name,
        "values": {key: _as_columns(key, variables[key]).tolist() for key in names},
        "function": function.__name__,
        "line": next(n for n, line in enumerate(lines) if line.startswith(start)),
    }


def _as_columns(name: str, value: Array) -> Array:
    """The equations take vectors as columns, so each child gets a column and not a row."""
    return np.atleast_2d(value).T if value.ndim == 1 or name in PER_CHILD else value
