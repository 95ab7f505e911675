"""The checks and hints for lesson 4."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect, expect_all, expect_node_backward, gradients
from treelstm_np.cells import child_sum
from treelstm_np.layers.activations import sigmoid

K, H = 3, 2


@exercise(
    "i, o and u read h_k.sum(axis=0), which is zero at a leaf. f has a row for each child.",
    "h_k @ U_f.T is (K, H): U_f times each child's h. W_f @ x + b_f broadcasts over its rows.",
)
def node_forward(answer, draw):
    rng = np.random.default_rng(0)
    weights, x = child_sum.init_weights(rng, 4, H), draw(4)
    for children in (1, K, H, 0):
        h_k, c_k = draw(2, children, H)
        h, c, cache = child_sum.node_forward(weights, x, h_k, c_k)
        yours = answer(weights, x, h_k, c_k)
        expect_all(yours, h=None, c=None, cache=None)
        case = f"With K = {children},"
        expect_all(yours[2], **{f"{case} the cache's {n}": z for n, z in cache._asdict().items()})
        expect_all(yours[:2], **{f"{case} h": h, f"{case} c": c})


@exercise(
    "dc_total (H,) times a (K, H) array gives every child a copy. Find df, then da_f.",
    "da_f = dc_total * c_k * f * (1 - f), a row for each child. b_f adds up the rows, and dU_f is "
    "da_f.T @ h_k.",
)
def forget_backward(answer, draw):
    rng = np.random.default_rng(0)
    U_f, (h_k, c_k) = rng.normal(size=(H, H)), draw(2, K, H)
    b_f, dc_total = rng.normal(size=H), draw.gradient(H)

    def loss(U_f, b_f, c_k, h_k):
        return dc_total @ (sigmoid(h_k @ U_f.T + b_f) * c_k).sum(axis=0)

    yours = answer(U_f, h_k, c_k, sigmoid(h_k @ U_f.T + b_f), dc_total)
    expect_all(yours, **gradients(loss, U_f=U_f, b_f=b_f, c_k=c_k, h_k=h_k))

    none = np.zeros((0, H))
    at_a_leaf = {"dU_f": 0 * U_f, "db_f": 0 * b_f, "dc_k": none, "dh_k": none}
    yours = answer(U_f, none, none, none, dc_total)
    expect_all(yours, **{f"With no children, {name}": z for name, z in at_a_leaf.items()})


@exercise(
    "dc_total and the gates i, o and u go as in exercise 2.6, and you can call your 4.2 for the "
    "forget gates. Stack the blocks in the order i, o, u, f.",
    "db = np.concatenate([da_i, da_o, da_u, db_f]). Then dW = np.outer(db, x) and dx = db @ W. "
    "The first three blocks of dU are outer products with h_k.sum(axis=0).",
)
def node_backward(answer, draw):
    expect_node_backward(answer, draw)


@exercise(
    "Perturb a child that is not the largest. What happens to h_max?",
    "Each entry of dh_max goes whole to the child that won that entry, and the others get 0. "
    "h_k == h_k.max(axis=0) marks the winners. With a tie, divide by how many there are.",
)
def child_max_backward(answer, draw):
    dh_max = draw.gradient(5)
    for children in (K, 1):
        h_k = draw(children, 5)
        yours, winners = answer(h_k, dh_max), h_k == h_k.max(axis=0)
        if winners.sum(axis=0).max() == 1:
            expect("dh_k", yours, dh_max * winners)
        else:  # tied children may share the gradient in any way
            expect("dh_k for the children that lost", np.where(winners, 0, yours), 0 * h_k)
            expect("the sum of dh_k over the tied children", np.sum(yours, axis=0), dh_max)
