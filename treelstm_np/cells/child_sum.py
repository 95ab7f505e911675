"""The Child-Sum Tree-LSTM in plain NumPy: equations 2 to 8, and their gradients.

Shapes: D input size, H hidden size, K children of node j, N nodes in the forest.

    W (4H, D)    U (4H, H)    b (4H,)    each is four blocks of H rows: i, o, u, f

`a_i` is gate i before its sigmoid, and `dz` is the gradient of the loss for `z`.
The first three functions are all that `treelstm gradcheck` asks of a cell of your own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells.interface import Grads, Inputs, Trace
from treelstm_np.layers.activations import sigmoid
from treelstm_np.trees import Forest


class Cache(NamedTuple):
    """What one node's backward step needs from its forward step."""

    x: Array  # (D,)
    h_k: Array  # (K, H)
    c_k: Array  # (K, H)
    i: Array  # (H,)
    f: Array  # (K, H) one forget gate for each child
    o: Array  # (H,)
    u: Array  # (H,)
    c: Array  # (H,)


def init_weights(rng: np.random.Generator, D: int, H: int) -> Weights:
    """Draw small random weights, so that no gate starts saturated.

    Args:
        rng: The source of random numbers.
        D, H: The input size and the hidden size.

    Returns:
        W, U and b, by name.
    """
    shapes = {"W": (4 * H, D), "U": (4 * H, H), "b": (4 * H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def node_forward(weights: Weights, x: Array, h_k: Array, c_k: Array) -> tuple[Array, Array, Cache]:
    """Compute one node's states.

    Args:
        weights: W, U and b.
        x: (D,) the node's input.
        h_k, c_k: (K, H) its children's hidden states and cell states.

    Returns:
        h and c (H,), and the cache for `node_backward`.
    """
    W_i, W_o, W_u, W_f = np.split(weights["W"], 4)
    U_i, U_o, U_u, U_f = np.split(weights["U"], 4)
    b_i, b_o, b_u, b_f = np.split(weights["b"], 4)

    h_sum = h_k.sum(axis=0)  # (2) zero at a leaf
    i = sigmoid(W_i @ x + U_i @ h_sum + b_i)  # (3)
    f = sigmoid(W_f @ x + h_k @ U_f.T + b_f)  # (4) each row reads its own child's h
    o = sigmoid(W_o @ x + U_o @ h_sum + b_o)  # (5)
    u = np.tanh(W_u @ x + U_u @ h_sum + b_u)  # (6)
    c = i * u + (f * c_k).sum(axis=0)  # (7)
    h = o * np.tanh(c)  # (8)
    return h, c, Cache(x, h_k, c_k, i, f, o, u, c)


def node_backward(
    weights: Weights, cache: Cache, dh: Array, dc: Array
) -> tuple[Weights, Array, Array, Array]:
    """Backpropagate through one node.

    Args:
        weights: W, U and b.
        cache: From `node_forward`.
        dh, dc: (H,) the upstream gradients for the node's h and c.

    Returns:
        The node's contribution to dweights, then dx (D,), dh_k and dc_k (K, H).
    """
    x, h_k, c_k, i, f, o, u, c = cache
    U_i, U_o, U_u, U_f = np.split(weights["U"], 4)
    h_sum = h_k.sum(axis=0)

    do = dh * np.tanh(c)  # (8)
    dc_total = dc + dh * o * (1 - np.tanh(c) ** 2)  # (8) c feeds the parent's c, and its own h

    di = dc_total * u  # (7)
    du = dc_total * i  # (7)
    df = dc_total * c_k  # (7) (K, H)
    dc_k = dc_total * f  # (7) (K, H)

    da_u = du * (1 - u**2)  # (6)
    da_o = do * o * (1 - o)  # (5)
    da_f = df * f * (1 - f)  # (4) (K, H)
    da_i = di * i * (1 - i)  # (3)

    dh_sum = da_i @ U_i + da_o @ U_o + da_u @ U_u  # (3, 5, 6)
    dh_k = dh_sum + da_f @ U_f  # (2, 4) every child gets all of dh_sum, plus its own gate's term

    da_iou = np.concatenate([da_i, da_o, da_u])  # (3H,)
    da = np.concatenate([da_iou, da_f.sum(axis=0)])  # (4H,) all K forget gates share x and b_f
    dW = np.outer(da, x)
    dU = np.concatenate([np.outer(da_iou, h_sum), da_f.T @ h_k])
    db = da
    dx = da @ weights["W"]
    return {"W": dW, "U": dU, "b": db}, dx, dh_k, dc_k


def forward(
    forest: Forest,
    inputs: Inputs,
    weights: Weights,
    step: Callable[..., tuple[Array, Array, Cache]] = node_forward,
) -> Trace:
    """Visit every node, children before parents.

    Args:
        forest: The trees.
        inputs: What each node reads.
        weights: W, U and b.
        step: One node's forward pass.

    Returns:
        Every node's gates and states.
    """
    H = len(weights["b"]) // 4
    dtype = np.result_type(inputs.table, *weights.values())
    i, f, o, u, c, h = np.zeros((6, len(forest), H), dtype)
    for j in forest.order:
        k = forest.children[j]
        h[j], c[j], cache = step(weights, inputs.table[inputs.rows[j]], h[k], c[k])
        i[j], f[k], o[j], u[j] = cache.i, cache.f, cache.o, cache.u
    return Trace(inputs, i, f, o, u, c, h)


def backward(
    forest: Forest,
    weights: Weights,
    trace: Trace,
    dh: Array,
    step: Callable[..., tuple[Weights, Array, Array, Array]] = node_backward,
) -> Grads:
    """Visit every node, parents before children.

    Args:
        forest, weights: As given to `forward`.
        trace: What `forward` returned.
        dh: (N, H) the gradient that the loss sends directly to each h_j.
        step: One node's backward pass.

    Returns:
        The gradients for the weights, the inputs and every node's states.
    """
    table, rows = trace.inputs
    i, f, o, u, c, h = trace.i, trace.f, trace.o, trace.u, trace.c, trace.h
    dweights = {name: np.zeros_like(weight) for name, weight in weights.items()}
    dtable, dh, dc = np.zeros_like(table), dh.astype(h.dtype), np.zeros_like(c)
    for j in forest.order[::-1]:
        k = forest.children[j]
        cache = Cache(table[rows[j]], h[k], c[k], i[j], f[k], o[j], u[j], c[j])
        contribution, dx, dh_k, dc_k = step(weights, cache, dh[j], dc[j])
        dh[k] += dh_k
        dc[k] += dc_k
        dtable[rows[j]] += dx  # a word can occur at several nodes
        for name in dweights:
            dweights[name] += contribution[name]  # every node uses the same weights
    return Grads(dweights, dtable, dh, dc)
