"""Practice cells: a forward pass that is generated from a number, and a backward pass to write.

A cell is one choice from each of four tables. Nothing here knows a backward pass. A change to a
table changes which cell a number stands for, and teachers hand those numbers out.
"""

import re
import textwrap
from functools import cache
from itertools import product
from zlib import crc32

from treelstm_np.errors import InputError

COUNT = 600
LEVELS = ("easy", "medium", "hard")

# In the tables, a name that ends in _k has a row for each child. `act` is one of ACTIVATIONS.
# Weights are named by their shapes: W_ (H, D), U_ and V_ (H, H), and b_, g_ and v_ (H,).
MESSAGES = (  # from h_k to m_k, which is what each child sends up
    "",
    "m_k = g_m * h_k",
    "m_k = act(h_k @ U_m.T + b_m)",
    "r = sigmoid(W_r @ x + b_r); m_k = r * h_k",
    "r_k = sigmoid(W_r @ x + h_k @ U_r.T + b_r); m_k = r_k * h_k",
    "n_k = act(W_n @ x + h_k @ U_n.T); m_k = h_k + n_k",
    "n = np.tanh(W_n @ x); y_k = h_k @ U_m.T; m_k = act(n * y_k + b_m)",
    "siblings_k = h_k.sum(axis=0) - h_k; m_k = act(h_k @ U_m.T + siblings_k @ V_m.T)",
)
ATTENTION = "e_k = np.exp(score_k); total = 1 + e_k.sum(); alpha_k = e_k / total; s = alpha_k @ m_k"
POOLS = (  # from m_k to one vector s
    "s = m_k.sum(axis=0)",
    "s = m_k.sum(axis=0) / max(len(h_k), 1)",
    "decay_k = 0.5 ** np.arange(len(h_k)); s = decay_k @ m_k",
    "square_k = m_k * m_k; s = (m_k + g_s * square_k).sum(axis=0)",
    "e_k = sigmoid(m_k @ v_e); s = e_k @ m_k",
    "m = m_k.sum(axis=0); pairs = m * m - (m_k * m_k).sum(axis=0); s = m + np.tanh(pairs)",
    f"score_k = np.tanh(m_k @ v_e); {ATTENTION}",
    f"query = np.tanh(W_q @ x); score_k = m_k @ query / np.sqrt(len(query)); {ATTENTION}",
)
NORMALISED = "scale = 1 / np.sqrt((a * a).mean() + 0.1); u = act(g_u * a * scale + b_u)"
CANDIDATES = (  # from x and s to u
    "u = act(W_u @ x + U_u @ s + b_u)",
    "u = act(W_u @ x + g_u * s + b_u)",
    "t = np.tanh(U_t @ s); u = act(W_u @ x + t + b_u)",
    "p = W_u @ x; t = U_u @ s; u = act(p * t + p + t + b_u)",
    "t = act(W_t @ x + U_t @ s + b_t); u = np.tanh(U_u @ t + b_u)",
    "j = sigmoid(W_j @ x + U_j @ s); t = j * s; u = act(W_u @ x + U_u @ t + b_u)",
    f"a = W_u @ x + U_u @ s; {NORMALISED}",
    f"p = W_u @ x + U_u @ s; a = p - p.mean(); {NORMALISED}",
)
OUTPUTS = (  # from u to h, and for some to a cell state c
    "",
    "h = np.tanh(U_h @ u + b_h)",
    "o = sigmoid(W_o @ x + b_o); h = o * u",
    "o = sigmoid(U_o @ s + b_o); h = o * u",
    "z = sigmoid(W_z @ x + U_z @ s + b_z); carry = np.tanh(s); h = z * carry + (1 - z) * u",
    "f = sigmoid(W_f @ x + b_f); c_sum = c_k.sum(axis=0); c = u + f * c_sum; h = np.tanh(c)",
    "f_k = sigmoid(h_k @ U_f.T + b_f); c = u + (f_k * c_k).sum(axis=0); h = np.tanh(c)",
    "f_k = sigmoid(W_f @ x + g_f * c_k + b_f); c = u + (f_k * c_k).sum(axis=0); "
    "o = sigmoid(W_o @ x + g_o * c + b_o); h = o * np.tanh(c)",
)
ACTIVATIONS = ("np.tanh", "np.tanh", "np.arctan", "np.sin")
SLOPES = {  # of the functions that the course does not differentiate
    "np.arctan(": "The derivative of arctan(a) is 1 / (1 + a**2).",
    "np.sin(": "The derivative of sin(a) is cos(a).",
    "np.exp(": "The derivative of exp(a) is exp(a), and that of 1 / a is -1 / a**2.",
    "1 / np.sqrt(": "The derivative of 1 / sqrt(a) is -0.5 / sqrt(a) ** 3.",
}
WEIGHT = re.compile(r"\b[WUVbgv]_[a-z]\b")
INITIAL = {
    "W": "rng.normal(0, D**-0.5, (H, D))",
    "U": "rng.normal(0, H**-0.5, (H, H))",
    "V": "rng.normal(0, H**-0.5, (H, H))",
    "v": "rng.normal(0, H**-0.5, H)",
    "b": "np.zeros(H)",
    "g": "np.ones(H)",
}
SHAPES = dict.fromkeys(["decay_k", "score_k", "e_k", "alpha_k"], "(K,)")
SHAPES |= dict.fromkeys(["total", "scale"], "one number")

FILE = '''\
"""Practice cell {n} ({level}). Write node_backward, and check it with

    treelstm gradcheck THIS_FILE.py

Leave the forward pass as it is, but put what you like in the cache. Undo its lines from the last
to the first. A value that is used in several places gets the sum of their gradients.

Shapes: D input size, H hidden size, K children of this node (0 at a leaf).{slopes}
"""

import numpy as np


def sigmoid(a):
    return 0.5 + 0.5 * np.tanh(0.5 * a)


def init_weights(rng, D, H):
    return {{
{weights}
    }}


def node_forward(w, x, {children}):
    """From the input x (D,) and the children's {children} (K, H) to {states} (H,)."""
{forward}
    cache = {cache}
    return {states}, cache


def node_backward(w, cache, {dstates}):
    """From the upstream {dstates} (H,) to the gradients for all that this node read."""
    {cache} = cache

    # Replace these zeros.
    dweights = {{name: np.zeros_like(weight) for name, weight in w.items()}}
{zeros}
    return dweights, {results}
'''


def source(n: int) -> str:
    """Write a practice cell. It depends on `n` alone, so it is the same on every machine.

    Args:
        n: From 1, the easiest, to `COUNT`, the hardest. Neighbours are about equally hard.

    Returns:
        The text of a Python file, whose `node_backward` returns zeros.

    Raises:
        InputError: There is no such cell.

    Example:
        >>> source(1).startswith('\"""Practice cell 1 (easy).')
        True
    """
    if not 1 <= n <= COUNT:
        raise InputError(f"there is no practice cell {n}: choose from 1 to {COUNT}")
    # Few cells are easy, so the steps through the list start at one and then grow.
    skipped = (len(_by_difficulty()) - COUNT) * (n - 1) ** 3 // (COUNT - 1) ** 3
    code = _by_difficulty()[n - 1 + skipped]
    lines = WEIGHT.sub(r'w["\g<0>"]', code).split("; ")
    names = [line.partition(" = ")[0] for line in lines]
    shapes = [SHAPES.get(name, "(K, H)" if name.endswith("_k") else "(H,)") for name in names]
    states = ["h", "c"] if "c" in names else ["h"]
    arguments = ["x", *(f"{state}_k" for state in states)]
    weights = [f'"{name}": {INITIAL[name[0]]},' for name in dict.fromkeys(WEIGHT.findall(code))]
    return FILE.format(
        n=n,
        level=LEVELS[(n - 1) * len(LEVELS) // COUNT],
        slopes="".join(f"\n{text}" for function, text in SLOPES.items() if function in code),
        weights=textwrap.indent("\n".join(weights), " " * 8),
        children=", ".join(arguments[1:]),
        states=", ".join(states),
        dstates=", ".join(f"d{state}" for state in states),
        forward="\n".join(map("    {}  # {}".format, lines, shapes)),
        cache=", ".join(arguments + names),
        zeros="\n".join(f"    d{name} = np.zeros_like({name})" for name in arguments),
        results=", ".join(f"d{name}" for name in arguments),
    )


@cache
def _by_difficulty() -> list[str]:
    """The statements of every forward pass, those with the fewest operations first."""
    cells = []
    for message, pool, candidate, output in product(MESSAGES, POOLS, CANDIDATES, OUTPUTS):
        pool = pool if message else pool.replace("m_k", "h_k")
        candidate = candidate if output else candidate.replace("u = ", "h = ")
        code = "; ".join(filter(None, [message, pool, candidate, output]))
        cells.append(code.replace("act(", ACTIVATIONS[crc32(code.encode()) % 4] + "("))
    # Among equally hard cells a checksum sets the order, so that neighbours are not alike.
    return sorted(cells, key=lambda code: (len(re.findall("[-+*/@(]", code)), crc32(code.encode())))
