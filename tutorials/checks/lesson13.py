"""The checks and hints for lesson 13."""

import operator
from unittest.mock import Mock

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, expect_dict, explained_by_checker
from toolbox.guards import keeps_arguments
from treelstm_np.check.numerical import complex_step
from treelstm_np.layers.activations import sigmoid, softmax

D, H = 4, 2
CHILDREN = (1, 3, H, 0)
DH = (0.8, -1.3)


def problem(K, draw):
    """The weights, x and h_k."""
    rng = np.random.default_rng(K)
    w = {f"W_{g}": rng.normal(size=(H, D)) for g in "qzru"}
    w |= {f"U_{g}": rng.normal(size=(H, H)) for g in "zru"}
    w |= {f"b_{g}": rng.normal(size=H) for g in "zru"}
    return w, draw(D), np.tanh(draw(K, H))


def true_h(w, x, h_k):
    def a(gate, state):
        return w[f"W_{gate}"] @ x + w[f"U_{gate}"] @ state + w[f"b_{gate}"]

    m = softmax(h_k @ w["W_q"] @ x) @ h_k
    u = np.tanh(a("u", sigmoid(a("r", m)) * m))
    return u + sigmoid(a("z", m)) * (m - u)


def true_gradients(w, x, h_k, dh):
    """For each weight, "x" and "h_k"."""
    values = w | {"x": x, "h_k": h_k}

    def gradient(name):
        def loss(z):
            moved = values | {name: z}
            return dh @ true_h(moved, moved["x"], moved["h_k"])

        return complex_step(loss, values[name])

    return {name: gradient(name) for name in values}


@exercise(
    "Write the six equations in order. Your 13.2 will want every value that you name.",
    "A leaf needs no special case. The softmax of no scores is empty, and alpha @ h_k is then H "
    "zeros, as m should be.",
)
def node_forward(answer, draw):
    for K in CHILDREN:
        given = problem(K, draw)
        expect_all(answer(*given), **{f"With K = {K}, h": true_h(*given), "cache": None})


@exercise(
    "Draw the computational graph, and count each value's uses: m has four, x has four, and each "
    "child's h has two.",
    "Work back in this order: z and u; r * m; the two gates; m; alpha; the scores; W_q @ x. For "
    "alpha = softmax(s), ds = alpha * (dalpha - alpha @ dalpha), as in 10.2.",
    also=("init_weights", "node_forward"),
)
def node_backward(answer, init_weights, node_forward, draw):
    cell = {"init_weights": init_weights, "node_forward": node_forward, "node_backward": answer}
    for K in CHILDREN:
        (w, x, h_k), dh = problem(K, draw), draw.gradient(H)
        forward, true = node_forward(w, x, h_k), true_gradients(w, x, h_k, dh)
        expect_all(forward, **{"13.1's h": true_h(w, x, h_k), "cache": None})
        right = {f"With K = {K}, dw": {n: true[n] for n in w}, "dx": true["x"], "dh_k": true["h_k"]}
        with explained_by_checker(**cell):
            expect_all(answer(w, forward[1], dh), **right)


@exercise(
    "Copy the pattern of the two that are given. Each small function is a rule that you know from "
    "lesson 1, 2 or 10.",
    "For a vector times a matrix, z = p @ q, the contributions are q @ dz and np.outer(p, dz). For "
    "z = softmax(a), it is z * (dz - z @ dz).",
)
def Tensor(answer, draw):
    operations = [
        ("p - q", operator.sub, operator.sub, [(3,), (3,)]),
        ("p * q", operator.mul, operator.mul, [(3,), (3,)]),
        ("matrix @ vector", operator.matmul, operator.matmul, [(2, 3), (3,)]),
        ("vector @ matrix", operator.matmul, operator.matmul, [(3,), (3, 2)]),
        ("an empty matrix @ vector", operator.matmul, operator.matmul, [(0, 3), (3,)]),
        ("an empty vector @ matrix", operator.matmul, operator.matmul, [(0,), (0, 3)]),
        ("tanh", operator.methodcaller("tanh"), np.tanh, [(3,)]),
        ("softmax", operator.methodcaller("softmax"), softmax, [(3,)]),
        ("the softmax of an empty vector", operator.methodcaller("softmax"), softmax, [(0,)]),
    ]
    for name, on_tensors, on_arrays, shapes in operations:
        values = [draw(*shape) for shape in shapes]
        tensors = [answer(value.copy()) for value in values]
        z = on_tensors(*tensors)
        assert hasattr(z, "inputs"), f"{name} should return a Tensor."
        expect(f"The value of {name}", z.value, on_arrays(*values))
        dz = draw.gradient(*z.value.shape)
        for n, tensor in enumerate(tensors):
            side = f"input {n + 1} of {name}"
            recorded = [keeps_arguments(function) for p, function in z.inputs if p is tensor]
            assert len(recorded) == 1, f"Record {side} once in `inputs`, with its function."
            jacobian = complex_step(partial_call(on_arrays, values, n), values[n])
            right = jacobian @ dz if jacobian.size else np.zeros_like(values[n])
            expect(f"The contribution to {side}", recorded[0](dz), right)
            expect(f"Afterwards, the value of {side}", tensor.value, values[n])


def partial_call(function, values, n):
    """The function of its n-th argument alone."""
    return lambda z: function(*values[:n], z, *values[n + 1 :])


@exercise(
    "It is your 5.4, on a graph. A Tensor may pass its gradient on only when all that used it have "
    "passed theirs. First find every Tensor, with a list of those that are waiting for a visit.",
    "Make a dict from each Tensor to a list of its inputs. TopologicalSorter(graph).static_order() "
    "puts inputs first, so reverse it. Then add each contribution to its Tensor's grad.",
    also=("Tensor",),
)
def backpropagate(answer, Tensor):
    def scaled(*terms):
        """The sum of factor * Tensor. It needs nothing from 13.3, and it counts its calls."""
        inputs = [(p, Mock(side_effect=lambda dz, k=k: dz if k == 1 else k * dz)) for k, p in terms]
        return Tensor(sum(k * p.value for k, p in terms), *inputs)

    def check(name, result, expected):
        expected = [(p, p.value.copy(), factor) for p, factor in [*expected, (result, 1)]]
        answer(result, np.array(DH))
        for tensor, value, factor in expected:
            expect(f"For {name}, a Tensor's grad", tensor.grad, factor * np.array(DH))
            assert np.array_equal(tensor.value, value), f"For {name}, you changed a Tensor's value."
            for _, function in tensor.inputs:
                assert function.call_count == 1, f"For {name}, call each function just once."

    a = Tensor(np.ones(H))
    check("z = 3 * a", scaled((3, a)), [(a, 3)])
    a = Tensor(np.ones(H))
    check("z = a + a", scaled((1, a), (1, a)), [(a, 2)])
    for order in (1, -1):
        a = Tensor(np.ones(H))
        b = scaled((2, a))
        c = scaled((5, b))
        name = "b = 2 * a, c = 5 * b and z = b + c"
        check(name, scaled(*[(1, b), (1, c)][::order]), [(c, 1), (b, 6), (a, 12)])
    chain = [Tensor(np.ones(H))]
    for _ in range(5000):
        chain.append(Tensor(np.ones(H), (chain[-1], np.positive)))
    try:
        check("a chain of 5,000 operations", scaled((1, chain[-1])), [(chain[0], 1)])
    finally:  # Python frees a linked chain by recursion, which overflows a browser's stack
        for z in chain:
            z.inputs = ()


@exercise(
    "The operators are the same as in 13.1. A function becomes a method: sigmoid(a) is now "
    "a.sigmoid(). Never touch `.value`, or the graph will lose track of that step.",
    "The last line is z * m + u - z * u.",
    also=("Tensor", "backpropagate"),
)
def tensor_forward(answer, Tensor, backpropagate, draw):
    for K in CHILDREN:
        w, x, h_k = problem(K, draw)
        values, dh = w | {"x": x, "h_k": h_k}, draw.gradient(H)
        tensors = {name: Tensor(z.copy()) for name, z in values.items()}
        h = answer({name: tensors[name] for name in w}, tensors["x"], tensors["h_k"])
        assert isinstance(h, Tensor), "Return h alone, as a Tensor."
        expect(f"With K = {K}, h", h.value, true_h(w, x, h_k))
        for name, z in values.items():
            assert np.array_equal(tensors[name].value, z), f"You changed the value of {name}."
        backpropagate(h, dh.copy())
        yours = {name: tensor.grad for name, tensor in tensors.items()}
        expect_dict(f"With K = {K}, your autograd's grad", yours, true_gradients(w, x, h_k, dh))


@exercise(
    "Wrap each array in a new Tensor, run 13.5 on those, and hand its h and dh to 13.4. Each "
    "Tensor's grad is then what `step` should have given.",
    'One dict can hold them all: w | {"x": x, "h_k": h_k}. At a leaf, h_k is empty, and '
    "abs(difference).max(initial=0) still works.",
    also=("node_backward",),
)
def cell_errors(answer, node_backward, draw):
    def wrong_in(name):
        def step(w, cache, dh):
            dw, dx, dh_k = node_backward(w, cache, dh)
            grads = {n: np.array(z) for n, z in (dw | {"x": dx, "h_k": dh_k}).items()}
            grads[name].flat[-1] -= 0.25
            return {n: grads[n] for n in dw}, grads["x"], grads["h_k"]

        return step

    for K in CHILDREN:
        w, x, h_k = problem(K, draw)
        zeros = dict.fromkeys([*w, "x", "h_k"], 0.0)
        errors = answer(node_backward, w, x, h_k, np.array(DH))
        expect_dict(f"For your own 13.2 with K = {K}, errors", errors, zeros)
    for name in ("U_r", "x", "h_k"):
        errors = answer(wrong_in(name), *problem(3, draw), np.array(DH))
        expect_dict(f"With one entry of d{name} 0.25 too low, errors", errors, zeros | {name: 0.25})
