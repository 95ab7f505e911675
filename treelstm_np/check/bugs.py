"""A gallery of bugs that people really write, each planted by editing the reference cell's text.

The checker is given the edited module and nothing else: it never sees this table.
"""

import inspect
from types import ModuleType
from typing import NamedTuple

from treelstm_np.cells import child_sum
from treelstm_np.check.diagnose.source import load_text
from treelstm_np.errors import InputError


class Bug(NamedTuple):
    """What the mistake is, and the edits that make it: right text, then wrong text."""

    story: str
    edits: dict[str, str]


BUGS = {
    "dc-dropped": Bug(
        "c feeds both its own h and its parent's c, and only the first is counted",
        {"dc_total = dc + dh * o": "dc_total = dh * o"},
    ),
    "tanh-slope-missing": Bug(
        "the gradient goes from h to c as if there were no tanh between them",
        {"dh * o * (1 - np.tanh(c) ** 2)": "dh * o"},
    ),
    "tanh-twice": Bug(
        "u is already a tanh, and its slope applies tanh again",
        {"du * (1 - u**2)": "du * (1 - np.tanh(u) ** 2)"},
    ),
    "sign-flipped": Bug(
        "the sigmoid's slope is written back to front",
        {"do * o * (1 - o)": "do * o * (o - 1)"},
    ),
    "gates-out-of-order": Bug(
        "the backward pass stacks the gates in another order than the forward pass",
        {"[da_i, da_o, da_u]": "[da_i, da_u, da_o]"},
    ),
    "forget-gate-skipped": Bug(
        "dc reaches each child without passing through its forget gate",
        {"dc_k = dc_total * f": "dc_k = dc_total * np.ones_like(f)"},
    ),
    "own-c-for-childs": Bug(
        "the forget gate's gradient reads the node's c, where the gate multiplied the child's",
        {"df = dc_total * c_k": "df = dc_total * c"},
    ),
    "forget-path-missing": Bug(
        "a child's h also feeds its forget gate, and that path is left out",
        {"dh_sum + da_f @ U_f": "np.tile(dh_sum, (len(h_k), 1))"},
    ),
    "transpose-missing": Bug(
        "U_i is square, so multiplying from the wrong side raises no error",
        {"da_i @ U_i": "U_i @ da_i"},
    ),
    "shared-among-children": Bug(
        "the gradient of a sum is divided among the children, where each should get all of it",
        {"dh_k = dh_sum + da_f @ U_f": "dh_k = (dh_sum + da_f @ U_f) / max(len(h_k), 1)"},
    ),
    "forget-reads-sum": Bug(
        "dU treats the forget gate like the other three, which read h_sum",
        {"da_f.T @ h_k": "np.outer(da_f.sum(axis=0), h_sum)"},
    ),
    "last-child-only": Bug(
        "of the K forget gates, only the last reaches W_f and b_f",
        {"da_f.sum(axis=0)": "da_f[-1:].sum(axis=0)"},
    ),
    "children-reversed": Bug(
        "the children's gradients come back in reverse order",
        {"dx, dh_k, dc_k\n\n": "dx, dh_k, dc_k[::-1]\n\n"},
    ),
    "wrong-shape": Bug(
        "the outer product is taken the wrong way round",
        {"np.outer(da, x)": "np.outer(x, da)"},
    ),
    "bias-changed-in-place": Bug(
        "a sum is built up with += in what is only a view of the bias",
        {
            "    o = sigmoid(W_o @ x + U_o @ h_sum + b_o)": (
                "    b_o += W_o @ x + U_o @ h_sum\n    o = sigmoid(b_o)"
            )
        },
    ),
    "dh-overwritten": Bug(
        "the parent's gradient replaces the loss's own, where it should add to it",
        {"dh[k] += dh_k": "dh[k] = dh_k"},
    ),
    "weights-overwritten": Bug(
        "each node's contribution to the weights' gradient replaces the last",
        {"dweights[name] += contribution[name]": "dweights[name] = contribution[name]"},
    ),
    "repeated-word-lost": Bug(
        "`a[rows] += b` counts a word once, however many nodes read it",
        {
            "    for j in forest.order[::-1]:": (
                "    dxs = np.zeros_like(table[rows])\n    for j in forest.order[::-1]:"
            ),
            "dtable[rows[j]] += dx": "dxs[j] = dx",
            "    return Grads(": "    dtable[rows] += dxs\n    return Grads(",
        },
    ),
    "sentence-order": Bug(
        "the backward pass runs from the last word to the first, not from parents to children",
        {"in forest.order[::-1]:": "in reversed(range(len(forest))):"},
    ),
    # The gradients of the last two are right. It is the function that is wrong.
    "forget-ignores-word": Bug(
        "the forget gate has no W_f x, forward or backward",
        {
            "sigmoid(W_f @ x + h_k": "sigmoid(h_k",
            "dW = np.outer(da, x)": "dW = np.outer(np.concatenate([da_iou, 0 * da_i]), x)",
            'dx = da @ weights["W"]': 'dx = da_iou @ weights["W"][: len(da_iou)]',
        },
    ),
    "neighbours-word": Bug(
        "each node reads the word before its own, forward and backward",
        {
            "inputs.table[inputs.rows[j]]": "inputs.table[inputs.rows[j - 1]]",
            "Cache(table[rows[j]]": "Cache(table[rows[j - 1]]",
            "dtable[rows[j]]": "dtable[rows[j - 1]]",
        },
    ),
}


def source(name: str) -> str:
    """Plant one bug in the text of the reference cell.

    Args:
        name: A key of `BUGS`.

    Returns:
        The edited source text.

    Raises:
        InputError: There is no such bug.
    """
    if name not in BUGS:
        raise InputError(f"there is no bug called {name!r}: choose from {', '.join(BUGS)}")
    text = inspect.getsource(child_sum)
    for right, wrong in BUGS[name].edits.items():
        if text.count(right) != 1:
            raise LookupError(f"the reference cell no longer has exactly one {right!r}")
        text = text.replace(right, wrong)
    return text


def plant(name: str) -> ModuleType:
    """Load the reference cell with one bug in it.

    Args:
        name: A key of `BUGS`.

    Returns:
        A module, ready for `gradcheck(module, cell="child_sum")`.

    Raises:
        InputError: There is no such bug.
    """
    module = load_text(source(name), f"{name}.py")
    module.__name__ = name
    return module
