"""The checks and hints for lesson 3."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, gradients
from treelstm_np import Forest, Tree
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.layers.activations import sigmoid

D, H = 3, 2
LENGTHS = (1, 4, 300)  # the longest shows a backward pass that stops early


def lstm_chain(T, draw):
    """Weights with open forget gates, xs, the forest, its trace, and each node's cache."""
    rng = np.random.default_rng(0)
    weights, xs = child_sum.init_weights(rng, D, H), 0.3 * draw(T, D)
    weights["b"][2 * H :] = np.repeat([0, 5], H)
    weights["U"] *= 0.1
    forest, caches = Forest([Tree.chain(["word"] * T)]), []

    def recording_step(*arguments):
        result = child_sum.node_forward(*arguments)
        caches.append(result[2])
        return result

    trace = child_sum.forward(forest, Inputs(xs, np.arange(T)), weights, recording_step)
    return weights, xs, forest, trace, caches


@exercise(
    "First find the gate f for which f**steps is 0.5. Then undo the sigmoid.",
    "f = 0.5 ** (1 / steps). Solving f = 1 / (1 + exp(-b)) for b gives log(f / (1 - f)).",
)
def forget_bias_for(answer):
    for steps in (1, 10, 100, 100_000):
        b_f = answer(steps)
        assert b_f is not None, "Return the bias."
        expect(f"what is left after {steps} steps", sigmoid(b_f) ** steps, 0.5)


@exercise(
    "Loop from the last word to the first, carrying dh. Mind t = 0: hs[-1] is the LAST word's h.",
    "At each word da = dh * (1 - hs[t]**2). Add an outer product to dW, and one to dU if t > 0. "
    "The next dh is da @ U.",
)
def rnn_backward(answer, draw):
    rng = np.random.default_rng(0)
    W, dh = rng.normal(size=(H, D)), draw.gradient(H)
    U = np.array([[0.6, -0.8], [0.8, 0.6]])  # a rotation, so that the gradient does not vanish

    def read(W, U, xs):
        hs = [np.zeros(H)]
        for x in xs:
            hs.append(np.tanh(W @ x + U @ hs[-1]))
        return np.array(hs[1:])

    for T in LENGTHS:
        xs = draw(T, D) / T
        true = gradients(lambda W, U, xs=xs: dh @ read(W, U, xs)[-1], W=W, U=U)
        yours = answer(W, U, xs, read(W, U, xs), dh)
        expect_all(yours, **{f"With T = {T}, {name}": z for name, z in true.items()})


@exercise(
    "Each h but the last is now used twice: by the loss, and by the next node.",
    "Start with dh and dc at zero. At word t pass dh + direct[t], then take the new dh and dc from "
    "dh_k.sum(axis=0) and dc_k.sum(axis=0). You meet the dx in reverse order.",
    calls_package=True,
)
def chain_backward(answer, draw):
    for T in LENGTHS:
        weights, _, forest, trace, caches = lstm_chain(T, draw)
        direct = draw.gradient(T, H)
        true = child_sum.backward(forest, weights, trace, direct)
        right = {f"With T = {T}, dweights": true.dweights, "dxs": true.dtable}
        expect_all(answer(weights, caches, direct), **right)


@exercise(
    "Two loops: forward, keeping each cache, and then backward through the caches.",
    "The last word gets dh_last and a dc of zeros. Each step's dh_k and dc_k are the next dh and "
    "dc. You meet the words in reverse order.",
)
def gradient_norms(answer, draw):
    for T in LENGTHS:
        weights, xs, forest, trace, _ = lstm_chain(T, draw)
        direct = np.zeros((T, H))
        direct[-1] = draw.gradient(H)
        true = np.linalg.norm(child_sum.backward(forest, weights, trace, direct).dtable, axis=1)
        expect(f"With T = {T}, the result", answer(weights, xs, direct[-1]), true)
