"""The binary N-ary Tree-LSTM of Tai et al. 2015, in plain NumPy.

Child-Sum adds the children up, and so ignores their order. This cell concatenates them,
`h_cat = [h_left, h_right]`, and gives each side its own weights. A missing child counts as
zeros, and an only child is the left one. Numbers are those of the matching Child-Sum equations.

    W (4H, D) and b (4H,): blocks i, o, u, f        U (5H, 2H): blocks i, o, u, f_left, f_right
"""

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import child_sum
from treelstm_np.cells.child_sum import Cache
from treelstm_np.cells.interface import Grads, Inputs, Trace
from treelstm_np.errors import InputError
from treelstm_np.layers.activations import sigmoid
from treelstm_np.trees import Forest


def init_weights(rng: np.random.Generator, D: int, H: int) -> Weights:
    """Draw small random weights, so that no gate starts saturated.

    Args:
        rng: The source of random numbers.
        D, H: The input size and the hidden size.

    Returns:
        W, U and b, by name.
    """
    shapes = {"W": (4 * H, D), "U": (5 * H, 2 * H), "b": (4 * H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def side_by_side(rows: Array) -> Array:
    """(K, H) to (2H,), with zeros for a missing child."""
    return np.pad(rows, [(0, 2 - len(rows)), (0, 0)]).ravel()


def node_forward(weights: Weights, x: Array, h_k: Array, c_k: Array) -> tuple[Array, Array, Cache]:
    """Compute one node's states.

    Args:
        weights: W, U and b.
        x: (D,) the node's input.
        h_k, c_k: (K, H) its children's hidden states and cell states, with K at most 2.

    Returns:
        h and c (H,), and the cache for `node_backward`.
    """
    K, H = h_k.shape
    W_i, W_o, W_u, W_f = np.split(weights["W"], 4)
    U_i, U_o, U_u, U_f = np.split(weights["U"], [H, 2 * H, 3 * H])  # U_f is (2H, 2H)
    b_i, b_o, b_u, b_f = np.split(weights["b"], 4)

    h_cat = side_by_side(h_k)  # (2)
    i = sigmoid(W_i @ x + U_i @ h_cat + b_i)  # (3)
    f = sigmoid(W_f @ x + (U_f @ h_cat).reshape(2, H)[:K] + b_f)  # (4) each gate sees both children
    o = sigmoid(W_o @ x + U_o @ h_cat + b_o)  # (5)
    u = np.tanh(W_u @ x + U_u @ h_cat + b_u)  # (6)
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
    K, H = h_k.shape

    # Down to the gates' inputs, this is the Child-Sum cell.
    dc_total = dc + dh * o * (1 - np.tanh(c) ** 2)  # (8)
    dc_k = dc_total * f  # (7) (K, H)
    da_u = dc_total * i * (1 - u**2)  # (7, 6)
    da_o = dh * np.tanh(c) * o * (1 - o)  # (8, 5)
    da_f = dc_total * c_k * f * (1 - f)  # (7, 4) (K, H)
    da_i = dc_total * u * i * (1 - i)  # (7, 3)

    da = np.concatenate([da_i, da_o, da_u, da_f.sum(axis=0)])  # (4H,) one W_f serves both sides
    da_sides = np.concatenate([da_i, da_o, da_u, side_by_side(da_f)])  # (5H,) but not one U_f
    dh_cat = da_sides @ weights["U"]  # (3 to 6)
    dh_k = dh_cat.reshape(2, H)[:K]  # (2) each child gets its own half
    dweights = {"W": np.outer(da, x), "U": np.outer(da_sides, side_by_side(h_k)), "b": da}
    return dweights, da @ weights["W"], dh_k, dc_k


def require_binary(forest: Forest) -> None:
    """Refuse a forest in which some node has more than two children."""
    counts = np.bincount(forest.parents + 1, minlength=2)[1:]
    if counts[j := int(counts.argmax())] > 2:
        raise InputError(f"node {j} has {counts[j]} children, and the binary cell takes two")


def forward(forest: Forest, inputs: Inputs, weights: Weights) -> Trace:
    """Visit every node, children before parents.

    Args:
        forest: The trees.
        inputs: What each node reads.
        weights: W, U and b.

    Returns:
        Every node's gates and states.

    Raises:
        InputError: A node has more than two children.
    """
    require_binary(forest)
    return child_sum.forward(forest, inputs, weights, node_forward)


def backward(forest: Forest, weights: Weights, trace: Trace, dh: Array) -> Grads:
    """Visit every node, parents before children.

    Args:
        forest, weights: As given to `forward`.
        trace: What `forward` returned.
        dh: (N, H) the gradient that the loss sends directly to each h_j.

    Returns:
        The gradients for the weights, the inputs and every node's states.
    """
    return child_sum.backward(forest, weights, trace, dh, node_backward)
