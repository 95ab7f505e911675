"""Lesson 13: a new cell, by hand and by autograd. Check with `python tutorials/check.py 13`.

The cell is a Tree-GRU with attention over its children. It has a hidden state h, and no cell state.

    alpha = softmax(h_k @ (W_q @ x))            (K,)  how much to attend to each child
    m = alpha @ h_k                             (H,)  their weighted mean; zeros at a leaf
    z = sigmoid(W_z @ x + U_z @ m + b_z)        update gate
    r = sigmoid(W_r @ x + U_r @ m + b_r)        reset gate
    u = tanh(W_u @ x + U_u @ (r * m) + b_u)     candidate
    h = z * m + (1 - z) * u

When all six pass, run this file to see your two backward passes agree.
"""

from graphlib import TopologicalSorter

import numpy as np
from lesson02 import gate_backward

from treelstm_np.layers.activations import sigmoid, softmax


def init_weights(rng, D, H):
    """Given. "W_q", and a "W_", "U_" and "b_" for each of z, r and u."""
    shapes = {"W_q": (H, D)}
    for gate in "zru":
        shapes |= {f"W_{gate}": (H, D), f"U_{gate}": (H, H), f"b_{gate}": (H,)}
    return {name: rng.uniform(-1, 1, shape) / np.sqrt(H) for name, shape in shapes.items()}


def node_forward(w, x, h_k):
    """13.1  The equations above. x is (D,) and h_k is (K, H), where K is 0 at a leaf.

    Return h (H,), and a cache for your 13.2.
    """
    q = w["W_q"] @ x
    alpha = softmax(h_k @ q)
    m = alpha @ h_k
    z = sigmoid(w["W_z"] @ x + w["U_z"] @ m + w["b_z"])
    r = sigmoid(w["W_r"] @ x + w["U_r"] @ m + w["b_r"])
    u = np.tanh(w["W_u"] @ x + w["U_u"] @ (r * m) + w["b_u"])
    return z * m + (1 - z) * u, (x, h_k, q, alpha, m, z, r, u)


def node_backward(w, cache, dh):
    """13.2  Derive it on paper first. Your 2.3 serves for the two sigmoid gates.

    Return a dict with the gradient of each weight, and then dx (D,) and dh_k (K, H).
    """
    x, h_k, q, alpha, m, z, r, u = cache
    da_u = dh * (1 - z) * (1 - u**2)
    drm = da_u @ w["U_u"]
    dw = {"W_u": np.outer(da_u, x), "U_u": np.outer(da_u, r * m), "b_u": da_u}
    dx, dm = da_u @ w["W_u"], dh * z + drm * r
    for g, gate, dgate in [("z", z, dh * (m - u)), ("r", r, drm * m)]:
        dW, dU, db, dx_g, dm_g = gate_backward(w[f"W_{g}"], w[f"U_{g}"], x, m, gate, dgate)
        dw |= {f"W_{g}": dW, f"U_{g}": dU, f"b_{g}": db}
        dx, dm = dx + dx_g, dm + dm_g
    dalpha = h_k @ dm
    dscores = alpha * (dalpha - alpha @ dalpha)
    dq = dscores @ h_k
    dw["W_q"] = np.outer(dq, x)
    dh_k = np.outer(alpha, dm) + np.outer(dscores, q)
    return dw, dx + dq @ w["W_q"], dh_k


class Tensor:
    """13.3  An array that remembers how it was made. Write the five operations that are missing.

    `inputs` has a pair for each Tensor that this one was computed from: that Tensor, and a
    function that turns this one's gradient dz into that Tensor's contribution. In +, - and * both
    sides have the same shape.
    """

    def __init__(self, value, *inputs):
        """Given. `grad` stays 0 until your 13.4 fills it in."""
        self.value, self.inputs, self.grad = value, inputs, np.zeros_like(value)

    def __add__(p, q):
        """Given. A sum copies its gradient."""
        return Tensor(p.value + q.value, (p, lambda dz: dz), (q, lambda dz: dz))

    def sigmoid(a):
        """Given. A function scales the gradient by its slope."""
        z = sigmoid(a.value)
        return Tensor(z, (a, lambda dz: dz * z * (1 - z)))

    def __sub__(p, q):
        """p - q."""
        return Tensor(p.value - q.value, (p, lambda dz: dz), (q, lambda dz: -dz))

    def __mul__(p, q):
        """p * q, entry by entry."""
        return Tensor(p.value * q.value, (p, lambda dz: dz * q.value), (q, lambda dz: dz * p.value))

    def __matmul__(p, q):
        """p @ q. Either p is a matrix and q is a vector, or p is a vector and q is a matrix."""
        if p.value.ndim == 2:
            dp, dq = (lambda dz: np.outer(dz, q.value)), (lambda dz: dz @ p.value)
        else:
            dp, dq = (lambda dz: q.value @ dz), (lambda dz: np.outer(p.value, dz))
        return Tensor(p.value @ q.value, (p, dp), (q, dq))

    def tanh(a):
        """The tanh of each entry."""
        z = np.tanh(a.value)
        return Tensor(z, (a, lambda dz: dz * (1 - z**2)))

    def softmax(a):
        """The softmax of a vector, which may be empty."""
        z = softmax(a.value)
        return Tensor(z, (a, lambda dz: z * (dz - z @ dz)))


def backpropagate(result, dresult):
    """13.4  `loss.backward()`: fill in the `grad` of every Tensor that `result` was computed from.

    `dresult` is the gradient of `result` itself. Call each recorded function just once. One graph
    will be 5,000 operations deep, so do not recurse. You may sort it with TopologicalSorter.
    """
    graph, waiting = {}, [result]
    while waiting:
        if (z := waiting.pop()) not in graph:
            graph[z] = [p for p, _ in z.inputs]
            waiting += graph[z]
    result.grad = dresult
    for z in reversed(list(TopologicalSorter(graph).static_order())):
        for p, contribution in z.inputs:
            p.grad = p.grad + contribution(z.grad)


def tensor_forward(w, x, h_k):
    """13.5  Your 13.1 again, but now x, h_k and each value of `w` is a Tensor. Return only h.

    1 - z does not work when z is a Tensor, so write (1 - z) * u as u - z * u.
    """
    m = (h_k @ (w["W_q"] @ x)).softmax() @ h_k
    z = (w["W_z"] @ x + w["U_z"] @ m + w["b_z"]).sigmoid()
    r = (w["W_r"] @ x + w["U_r"] @ m + w["b_r"]).sigmoid()
    u = (w["W_u"] @ x + w["U_u"] @ (r * m) + w["b_u"]).tanh()
    return z * m + u - z * u


def cell_errors(step, w, x, h_k, dh):
    """13.6  Check a hand-written backward step against your autograd. `step` is like your 13.2.

    w, x, h_k and dh are plain arrays again. Get every gradient twice: from 13.1 and `step`, and
    from 13.5 and 13.4. Return a dict with the largest absolute difference for each weight, for
    "x" and for "h_k". An empty array has a difference of 0.
    """
    dw, dx, dh_k = step(w, node_forward(w, x, h_k)[1], dh)
    by_hand = dw | {"x": dx, "h_k": dh_k}
    tensors = {name: Tensor(value) for name, value in (w | {"x": x, "h_k": h_k}).items()}
    backpropagate(tensor_forward(tensors, tensors["x"], tensors["h_k"]), dh)
    return {name: abs(by_hand[name] - tensors[name].grad).max(initial=0) for name in tensors}


if __name__ == "__main__":
    rng, D, H = np.random.default_rng(0), 5, 4
    for K in (0, 1, 3):
        w, x, h_k = init_weights(rng, D, H), rng.normal(size=D), rng.normal(size=(K, H))
        errors = cell_errors(node_backward, w, x, h_k, rng.normal(size=H))
        print(f"K = {K}: your hand and your autograd differ by {max(errors.values()):.0e} at most")
