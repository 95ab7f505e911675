"""Equal words and equal subtrees tie. Tied values have one gradient between them."""

import numpy as np
import pytest

from treelstm_np.check import gradcheck
from treelstm_np.check.diagnose import cases
from treelstm_np.check.diagnose.source import load_text

CELL = """import numpy as np
{setting}
def init_weights(rng, D, H):
    return dict(W=rng.normal(size=(H, D)), U=rng.normal(size=(H, H)))
def node_forward(w, x, h_k):
    s = {pool} if len(h_k) else np.zeros(len(w["U"]))
    a = w["W"] @ x + w["U"] @ s
    return {activation}, (x, h_k, s, a)
def node_backward(w, cache, dh):
    x, h_k, s, a = cache
    da = dh * {slope}
    ds = da @ w["U"]
    dh_k = np.zeros_like(h_k)
    if len(h_k):
        K, columns = len(h_k), np.arange(len(s))
        {backward}
    return dict(W=np.outer(da, x), U=np.outer(da, s)), da @ w["W"], dh_k
"""
LINE = 16
TANH = {"activation": "np.tanh(a)", "slope": "(1 - np.tanh(a) ** 2)"}
RELU = {"activation": "np.maximum(a, 0)", "slope": "(a > 0)"}
ABS = {"activation": "np.abs(a)", "slope": "np.sign(a)"}
MAX, MIDDLE = "h_k.max(axis=0)", "np.sort(h_k, axis=0)[len(h_k) // 2]"
RIGHT = {
    "the first": (MAX, "dh_k[h_k.argmax(axis=0), columns] = ds"),
    "the last": (MAX, "dh_k[K - 1 - h_k[::-1].argmax(axis=0), columns] = ds"),
    "shared": ("h_k.min(axis=0)", "dh_k = (h_k == s) / (h_k == s).sum(axis=0) * ds"),
    "a median": (MIDDLE, "dh_k[h_k.argsort(axis=0)[K // 2], columns] = ds"),
    "a whole child": ("h_k[h_k.sum(axis=1).argmax()]", "dh_k[h_k.sum(axis=1).argmax()] = ds"),
    "a distance": (
        "np.abs(h_k[0] - h_k[-1])",
        "g = np.where(h_k[0] >= h_k[-1], ds, -ds); dh_k[0] += g; dh_k[-1] -= g",
    ),
}
WRONG = {
    "max": (MAX, "dh_k = (h_k == s) * ds"),
    "min": ("h_k.min(axis=0)", "dh_k += np.where(np.isclose(h_k, s), ds, 0)"),
    "sort": (MIDDLE, "dh_k = (h_k == s) * ds"),
    "a loop": (MAX, "for k in range(K): dh_k[k] = ds * (h_k[k] >= s)"),
    "none of the tied": (MAX, "dh_k = ((h_k[:, None] > h_k).sum(axis=1) == K - 1) * ds"),
    "three only": (MAX, "dh_k = (h_k == s) / (h_k == s).sum(axis=0).clip(max=2) * ds"),
    "a whole child": ("h_k[h_k.sum(axis=1).argmax()]", "dh_k[(h_k == s).all(axis=1)] = ds"),
}


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch):
    monkeypatch.setattr(cases, "ROUNDS", 8)


def cell(pool, backward, kind=TANH, setting=""):
    return load_text(CELL.format(pool=pool, backward=backward, setting=setting, **kind), "tied.py")


@pytest.mark.parametrize(
    ("case", "kind"),
    [(case, TANH) for case in RIGHT] + [("a median", RELU), ("shared", RELU), ("the first", ABS)],
)
def test_a_right_treatment_of_ties_passes(case, kind):
    report = gradcheck(cell(*RIGHT[case], kind))
    assert report, report
    assert not report.untested


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_one_fails_on_its_line(case):
    report = gradcheck(cell(*WRONG[case]))
    assert report.fault.place.line == LINE, report
    assert report.parents == [-1, 0, 0] + [0] * (case == "three only")
    assert len(set(report.rows[1:])) == 1
    assert "give it to the first" in " ".join(report.fault.hints)


def test_a_cell_that_takes_only_three_children():
    fault = gradcheck(cell(*WRONG["max"], setting="CHILDREN = (0, 3)")).fault
    assert fault.place.line == LINE


def test_a_tie_that_only_inner_nodes_have():
    """Leaves are marked by their first entry, and share the gradient rightly."""
    kind = {
        "activation": "np.tanh(a) + 9 * (len(h_k) == 0) * (np.arange(len(a)) == 0)",
        "slope": TANH["slope"],
    }
    backward = "dh_k = (h_k == s) * ds / ((h_k == s).sum(axis=0) if s[0] > 5 else 1)"
    report = gradcheck(cell("h_k.max(axis=0)", backward, kind))
    assert not report
    assert len(report.parents) >= 5


def test_a_whole_tree_cell_whose_node_ties_with_its_child():
    def forward(forest, inputs, w):
        own = np.tanh(inputs.table[inputs.rows] @ w["W"])
        h = own.copy()
        for j in forest.order:
            h[j] = h[[j, *forest.children[j]]].max(axis=0)
        return h, (inputs, own, h)

    def backward(forest, w, cache, dh):
        (table, rows), own, h = cache
        for j in forest.order[::-1]:
            dh[forest.children[j]] += dh[j] * (h[forest.children[j]] == h[j])
        da = dh * (own == h) * (1 - own**2)
        return {"W": table[rows].T @ da}, np.eye(len(table))[rows].T @ da @ w["W"].T

    def init_weights(rng, D, H):
        return {"W": rng.normal(size=(D, H))}

    report = gradcheck(init_weights=init_weights, forward=forward, backward=backward)
    assert (report.parents, report.rows) == ([-1, 0], [0, 0])
