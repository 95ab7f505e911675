"""The checks and hints for lesson 2."""

import inspect

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect_all, expect_dict, gradients
from treelstm_np.cells import child_sum
from treelstm_np.layers.activations import sigmoid

D, H = 2, 3


def one_child(draw):
    """The weights, x, h_k and c_k of a node with one child."""
    return child_sum.init_weights(np.random.default_rng(0), D, H), draw(D), *draw(2, H)


@exercise(
    "With one child, all four gates read the same x and h_k. One W @ x + U @ h_k + b serves all.",
    "Split that into a_i, a_o, a_u and a_f, in this order. u takes a tanh, and the rest a sigmoid.",
)
def lstm_forward(answer, draw):
    weights, x, h_k, c_k = one_child(draw)
    h, c, _ = child_sum.node_forward(weights, x, h_k[None], c_k[None])
    expect_all(answer(weights, x, h_k, c_k), h=h, c=c, cache=None)


@exercise(
    "c is used twice: it is handed on, and it makes h.",
    "tanh(c) gets dh * o, and its slope is 1 - tanh(c)**2. Add dc to that.",
)
def output_backward(answer, draw):
    o, c, (dh, dc) = sigmoid(draw(H)), draw(H), draw.gradient(2, H)
    true = gradients(lambda o, c: dh @ (o * np.tanh(c)) + dc @ c, o=o, c=c)
    expect_all(answer(o, c, dh, dc), do=true["do"], dc_total=true["dc"])


@exercise(
    "Go through the sigmoid first, to get da. You were given the sigmoid's value.",
    "da = dgate * gate * (1 - gate). For a = W @ x, dW = np.outer(da, x) and dx = da @ W.",
)
def gate_backward(answer, draw):
    rng = np.random.default_rng(0)
    W, U, b = rng.normal(size=(H, D)), rng.normal(size=(H, H)), rng.normal(size=H)
    x, h_k, dgate = draw(D), draw(H), draw.gradient(H)

    def loss(W, U, b, x, h_k):
        return dgate @ sigmoid(W @ x + U @ h_k + b)

    yours = answer(W, U, x, h_k, sigmoid(W @ x + U @ h_k + b), dgate)
    expect_all(yours, **gradients(loss, W=W, U=U, b=b, x=x, h_k=h_k))


@exercise(
    "Work in this order: do and dc_total; di and du; the three da; then the weights and x.",
    "da_u = dc_total * i * (1 - u**2), and likewise for i and o. All three neurons read x, so dx "
    "has three terms.",
)
def leaf_backward(answer, draw):
    rng = np.random.default_rng(0)
    (W_i, W_o, W_u), x = rng.normal(size=(3, H, D)), draw(D)
    dh, dc = draw.gradient(2, H)

    def loss(W_i, W_o, W_u, x):
        c = sigmoid(W_i @ x) * np.tanh(W_u @ x)
        return dh @ (sigmoid(W_o @ x) * np.tanh(c)) + dc @ c

    yours = answer(W_i, W_o, W_u, x, dh, dc)
    expect_all(yours, **gradients(loss, W_i=W_i, W_o=W_o, W_u=W_u, x=x))


@exercise(
    "numerical_gradient wants a function of one array. Make one that calls `loss` with that array "
    "in the place of values[name].",
    "lambda z: loss(values | {name: z}) is that function. Mind the division when both are zero.",
)
def gradient_errors(answer):
    values = {"p": np.array([1.0, -2.0]), "q": np.array([[3.0], [0.5]]), "unused": np.ones(2)}
    right = {"p": np.array([6.0, -2.0]), "q": np.array([[1.0], [4.0]]), "unused": np.zeros(2)}
    wrong = {"p": np.array([6.0, 1.0]), "q": np.array([[1.0], [-16.0]]), "unused": np.ones(2)}

    def loss(values, scale=1.0):
        return scale * values["p"] ** 2 @ values["q"][:, 0]

    def errors(claimed, scale):
        scaled = {name: scale * claimed[name] for name in claimed}
        return answer(lambda values: loss(values, scale), values, scaled)

    for scale in (1.0, 1e-3, 1e-12, 1e6):  # a relative error does not depend on the scale
        case = f"With gradients of about {scale:g},"
        expect_dict(f"{case} errors", errors(wrong, scale), {"p": 0.5, "q": 1.25, "unused": 1.0})
        for name, error in errors(right, scale).items():
            assert 0 <= error < 1e-7, f'{case} "{name}" is right, and you gave it {error}.'

    # Here alone NaN is a fair result, so the guards are left out.
    error = inspect.unwrap(answer)(loss, values, right | {"p": np.array([6.0, np.nan])})["p"]
    assert not error < 1, f"A claimed gradient holds NaN, and you gave it an error of {error}."


@exercise(
    "It is 2.4 with a forget gate, a child and biases. Undo the equations from 8 to 3.",
    "Stack the four da in the order i, o, u, f. The stacked W and U then act as one gate's do in "
    "2.3. dc_k comes straight from equation 7.",
    also=("lstm_forward",),
)
def lstm_backward(answer, lstm_forward, draw):
    weights, x, h_k, c_k = one_child(draw)
    dh, dc = draw.gradient(2, H)
    cache = child_sum.node_forward(weights, x, h_k[None], c_k[None])[2]
    dweights, dx, dh_k, dc_k = child_sum.node_backward(weights, cache, dh, dc)
    forward = lstm_forward(weights, x, h_k, c_k)
    expect_all(forward, h=None, c=None, cache=None)
    yours = answer(weights, forward[2], dh, dc)
    expect_all(yours, dweights=dweights, dx=dx, dh_k=dh_k[0], dc_k=dc_k[0])


@exercise(
    "Now it is i that is used twice.",
    "i * u sends dc * u to i. (1 - i) * c_k sends dc * c_k to 1 - i, and so minus that to i.",
)
def coupled_backward(answer, draw):
    (a_i, a_u, c_k), dc = draw(3, H), draw.gradient(H)

    def loss(a_i, a_u, c_k):
        return dc @ (sigmoid(a_i) * np.tanh(a_u) + (1 - sigmoid(a_i)) * c_k)

    expect_all(answer(a_i, a_u, c_k, dc), **gradients(loss, a_i=a_i, a_u=a_u, c_k=c_k))
