"""A gradient check passes a wrong forward pass, so these hold it against other sources."""

from math import exp, log, tanh

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cells.problems import assert_close, lean, problems, traced
from treelstm_np.cells import CELLS, Inputs, get_cell
from treelstm_np.check.problems import Problem, random_problem
from treelstm_np.trees import Forest


def test_an_example_worked_by_hand(backend):
    """Two leaves under a root. As sigmoid(log n) = n / (n + 1) and tanh(log n) =
    (n^2 - 1) / (n^2 + 1), weights made of logs turn every gate into a plain fraction.
    """
    # The left leaf reads 1:   i = 3/4, o = 2/3, u = 4/5,  so c = 3/5.
    # The right leaf reads -1: i = 1/4, o = 1/3, u = -4/5, so c = -1/5.
    h_left, h_right = 2 / 3 * tanh(3 / 5), 1 / 3 * tanh(-1 / 5)
    # The root reads 2. Its W terms are log 9, log 4 and log 9; its U terms make them
    # log 4, log 8 and log 2, so that i = 4/5, o = 8/9 and u = 3/5.
    U_iou = np.log([4 / 9, 2, 2 / 9]) / (h_left + h_right)
    # U_f sets the two forget gates log 12 apart, and b_f puts the left at log 4: 4/5 and 1/4.
    W_f, U_f = 0.3, log(12) / (h_left - h_right)
    b_f = log(4) - 2 * W_f - U_f * h_left
    c = 4 / 5 * 3 / 5 + 4 / 5 * 3 / 5 + 1 / 4 * -1 / 5
    weights = {
        "W": np.array([[log(3), log(2), log(3), W_f]]).T,
        "U": np.array([[*U_iou, U_f]]).T,
        "b": np.array([0, 0, 0, b_f]),
    }
    inputs = Inputs(np.array([[1.0], [2.0], [-1.0]]), np.arange(3))
    trace = get_cell("child_sum", backend).forward(Forest([[1, -1, 1]]), inputs, weights)
    expected = {
        "i": [3 / 4, 4 / 5, 1 / 4],
        "o": [2 / 3, 8 / 9, 1 / 3],
        "u": [4 / 5, 3 / 5, -4 / 5],
        "f": [4 / 5, 0, 1 / 4],
        "c": [3 / 5, 0.91, -1 / 5],
        "h": [h_left, 8 / 9 * tanh(c), h_right],
    }
    assert_close({name: getattr(trace, name)[:, 0] for name in expected}, expected, 1e-14)


def from_the_paper(name, problem, j):
    """(h, c) of node j by Tai et al.'s equations: recursive, and one number at a time."""
    forest, (table, rows), weights, dh = problem
    H, x = dh.shape[1], table[rows[j]]
    below = [from_the_paper(name, problem, k) for k, up in enumerate(forest.parents) if up == j]

    def affine(gate, d, U_block, children):
        total = weights["b"][gate * H + d]
        total += sum(w * x_n for w, x_n in zip(weights["W"][gate * H + d], x, strict=True))
        for side, (h_k, _) in enumerate(children):
            first = side * H if name == "nary" else 0
            total += sum(weights["U"][U_block * H + d, first + e] * h_k[e] for e in range(H))
        return total

    h, c = [], []
    for d in range(H):
        i, o = (1 / (1 + exp(-affine(gate, d, gate, below))) for gate in (0, 1))
        c.append(i * tanh(affine(2, d, 2, below)))
        for k, child in enumerate(below):
            a_f = affine(3, d, 3 + k, below) if name == "nary" else affine(3, d, 3, [child])
            c[d] += child[1][d] / (1 + exp(-a_f))
        h.append(o * tanh(c[d]))
    return h, c


@given(data=st.data())
def test_an_independent_recursion(name, backend, data):
    problem, layer = data.draw(problems(name)), get_cell(name, backend)
    states = [from_the_paper(name, problem, j) for j in range(len(problem.forest))]
    h, c = zip(*states, strict=True)
    assert_close(traced(layer, problem), {"h": h, "c": c}, 1e-12)
    assert_close(lean(layer, problem), {"h": h}, 1e-12)


@pytest.mark.parametrize("length", [1, 9])
def test_a_chain_is_pytorchs_lstm(name, backend, length):
    torch = pytest.importorskip("torch")
    D, H = 5, 3
    forest = Forest([[*range(1, length), -1]])
    problem = random_problem(
        forest, np.random.default_rng(0), D, H, CELLS[name].reference.init_weights
    )
    leaves = {"table": problem.inputs.table, **problem.weights}
    leaves = {key: torch.tensor(array, requires_grad=True) for key, array in leaves.items()}
    ifuo = np.arange(4 * H).reshape(4, H)[[0, 3, 2, 1]].ravel()  # PyTorch's order of the gates
    weights = {
        "weight_ih_l0": leaves["W"][ifuo],
        "weight_hh_l0": leaves["U"][ifuo, :H],  # an only child is the binary cell's left one
        "bias_ih_l0": leaves["b"][ifuo],
        "bias_hh_l0": torch.zeros(4 * H).double(),
    }
    lstm = torch.nn.LSTM(D, H).double()
    h, _ = torch.func.functional_call(lstm, weights, leaves["table"][problem.inputs.rows])
    h.backward(torch.tensor(problem.dh))
    expected = {"h": h.detach().numpy()} | {key: leaf.grad.numpy() for key, leaf in leaves.items()}
    assert_close(lean(get_cell(name, backend), problem), expected, 1e-12)


def renumbered(problem, old):
    """The same single tree, with node `old[j]` as node j."""
    forest, (table, rows), weights, dh = problem
    new = np.append(np.argsort(old), -1)
    return Problem(Forest([new[forest.parents[old]]]), Inputs(table, rows[old]), weights, dh[old])


@given(data=st.data())
def test_child_sum_ignores_the_order_of_siblings(backend, data):
    problem, layer = data.draw(problems("child_sum", max_trees=1)), get_cell("child_sum", backend)
    old = np.array(data.draw(st.permutations(range(len(problem.forest)))))
    expected = lean(layer, problem)
    expected["h"] = expected["h"][old]
    assert_close(lean(layer, renumbered(problem, old)), expected, 1e-12)


def test_the_binary_cell_tells_left_from_right(backend):
    """Even when the two mirror images stand in one batch, where equal subtrees are merged."""
    rng = np.random.default_rng(0)
    inputs = Inputs(rng.normal(size=(3, 3)), np.array([0, 1, 2, 0, 2, 1]))
    forest, weights = Forest([[-1, 0, 0]] * 2), CELLS["nary"].reference.init_weights(rng, 3, 2)
    h, _ = get_cell("nary", backend).encode(forest, inputs, weights, forest.roots)
    assert np.abs(h[0] - h[1]).max() > 1e-3
