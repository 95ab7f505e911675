"""The checks and hints for lesson 13."""

import inspect

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import copies, expect_all
from treelstm_np.check import assert_gradients
from treelstm_np.layers.activations import sigmoid

D, H = 4, 2


def problem(K):
    """The weights, x and h_k."""
    rng = np.random.default_rng(K)
    w = {f"W_{g}": rng.normal(size=(H, D)) for g in "qzru"}
    w |= {f"U_{g}": rng.normal(size=(H, H)) for g in "zru"}
    w |= {f"b_{g}": rng.normal(size=H) for g in "zru"}
    return w, rng.normal(size=D), rng.normal(size=(K, H))


def true_h(w, x, h_k):
    def a(gate, state):
        return w[f"W_{gate}"] @ x + w[f"U_{gate}"] @ state + w[f"b_{gate}"]

    m = np.average(h_k, 0, np.exp(h_k @ w["W_q"] @ x)) if len(h_k) else np.zeros(H)
    u = np.tanh(a("u", sigmoid(a("r", m)) * m))
    return u + sigmoid(a("z", m)) * (m - u)


@exercise(
    "A softmax of no scores is an error, so treat the leaf by itself.",
    "At a leaf, let alpha be an empty array. Then alpha @ h_k is H zeros, as m should be.",
)
def node_forward(answer):
    for K in (1, 3, 0):
        expect_all(answer(*problem(K)), **{f"With K = {K}, h": true_h(*problem(K)), "cache": None})


@exercise(
    "Draw the computational graph, and count each value's uses: m has four, x has four, and each "
    "child's h has two.",
    "Work back in this order: z and u; r * m; the two gates; m; alpha; the scores; W_q @ x. For "
    "alpha = softmax(s), ds = alpha * (dalpha - alpha @ dalpha), as in 10.2.",
    also=("init_weights", "node_forward"),
)
def node_backward(answer, init_weights, node_forward):
    w, x, h_k = problem(3)
    forward = node_forward(*copies(w, x, h_k))
    expect_all(forward, **{"13.1's h": true_h(w, x, h_k), "cache": None})
    answer(w, forward[1], np.ones(H))  # a blank raises here, and counts as not started
    assert_gradients(
        init_weights=init_weights, node_forward=node_forward, node_backward=inspect.unwrap(answer)
    )
