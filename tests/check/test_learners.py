"""Cells as learners write them, right and wrong. Each case is a file of `cells/` with edits."""

import inspect
import random
from pathlib import Path

import numpy as np
import pytest

from treelstm_np.cells import child_sum, nary
from treelstm_np.check import assert_gradients, compare, gradcheck
from treelstm_np.check.diagnose import cases
from treelstm_np.check.diagnose.source import load_text
from treelstm_np.errors import InputError

CELLS = Path(__file__).parent / "cells"
FLOAT32 = {"    s = h_k": "    x, h_k = x.astype(np.float32), h_k.astype(np.float32)\n    s = h_k"}
NO_RNG = {"h_k, rng)": "h_k)"}
WRONG_FORWARD = {  # the forget gate reads the input gate's W, and backward agrees with it
    'sigmoid(w["Wf"]': 'sigmoid(w["Wi"]',
    'dw["Wf"] +=': 'dw["Wi"] +=',
    'w["Wf"].T': 'w["Wi"].T',
}


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "ROUNDS", 10)  # every kind of case once; test_bugs runs them all

    def edit_and_check(name, edits=None, more="", **options):
        text = (CELLS / f"{name}.py").read_text("utf-8")
        for old, new in (edits or {}).items():
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "mine.py").write_text(text + more, "utf-8")
        return gradcheck(tmp_path / "mine.py", **options)

    return edit_and_check


def told(report):
    return " ".join(str(report).split())


RIGHT = {
    "gru": ("gru", {}),
    "kinks and dropout": ("relu", {}),
    "levels, with dh changed in place": ("levels", {}),
    "abs, which fools a complex step": (
        "relu",
        {"np.maximum(a, 0)": "np.abs(a)", "(a > 0)": "np.sign(a)"},
    ),
    "overflow on deep trees": ("relu", {"np.maximum(a, 0)": "np.exp(a)", "(a > 0)": "np.exp(a)"}),
    "float32 inside": ("gru", FLOAT32),
    "float32 and kinks": ("relu", {"np.maximum(a, 0)": "np.maximum(a, 0).astype(np.float32)"}),
    "float32 states": ("levels", {'len(w["b"])))\n    h_sum': 'len(w["b"])), "f")\n    h_sum'}),
    "the global generator": ("relu", NO_RNG | {"rng.random": "np.random.random"}),
    "a generator of the file's": (
        "relu",
        NO_RNG | {"def init": "rng = np.random.default_rng()\ndef init"},
    ),
    "a fixed size": (
        "gru",
        {"def sig": "H = 4\ndef sig", 'np.split(x @ w["W"], 3)': '(x @ w["W"]).reshape(3, H)'},
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_right_code_passes(check, case):
    report = check(*RIGHT[case])
    assert report, report
    assert not report.untested
    assert max(report.errors.values()) < (1e-2 if "float32" in case else 1e-7)
    assert ("float32" in str(report).partition("\n")[2]) == ("float32" in case)


def test_a_weight_for_each_gate_is_read_as_child_sum(check):
    report = check("lstm", cell="Child-Sum")
    assert report, report
    assert max(report.errors.values()) < 1e-13  # only a complex step is this exact


# The file, its edits, then the quantity, the line to be quoted and words of the report.
WRONG = {
    "no ReLU mask": ("relu", {" * (a > 0)": ""}, "db", "da = dh", "db is wrong"),
    "abs taken for a constant": (
        "relu",
        {"np.maximum(a, 0)": "a + np.abs(a)", " * (a > 0)": ""},
        "db",
        "da = dh",
        "db is wrong",
    ),
    "no dropout mask": ("relu", {'"]) * mask': '"])'}, "dx", "dx = (da", "Right here: dW, db"),
    "wrong in float32": ("gru", FLOAT32 | {"n**2": "n"}, "dW", "da_n =", "block 3 of 3 of dW"),
    "clipped": ("gru", {", dh_k\n": ", dh_k.clip(-5, 5)\n"}, "dh", "return", "dh of node"),
    "slightly wrong": ("lstm", {"dc * f)": "dc * f * 1.00002)"}, "dc", "dcs.append", "1.00002 t"),
    "saturated at the start": (
        "lstm",
        {"np.zeros(H)": "np.full(H, 50.0)", "o * (1 - o)\n": "o * (1 - o) * 2\n"},
        "dbo",
        "da_o =",
        "2 times the true value",
    ),
    "the cache changed in place": (
        "lstm",
        {"h = o * np.tanh(c)": "h = o\n    h *= np.tanh(c)"},
        "dbi",
        "h ",
        "dbi is wrong",
    ),
    "every sign flipped": (
        "lstm",
        {"    dc += dh": "    dh, dc = -dh, -dc\n    dc += dh"},
        "dbi",
        "dh, dc =",
        "has the wrong sign",
    ),
    "results swapped": ("lstm", {"dx, dhs, dcs": "dx, dcs, dhs"}, "dc", "return", "the true dh_k"),
    "arguments swapped": ("lstm", {"cache, dh, dc": "cache, dc, dh"}, "dbi", "", "position"),
    "no return": ("lstm", {"    return dw, dx, dhs, dcs": ""}, None, "def node_back", "not None"),
    "left blank": ("relu", {'(da @ w["W"]) * mask': "..."}, "dx", "dx = ...", "still to write"),
    "Python's sum": ("lstm", {"hs.sum(axis=0)": "sum(hs)"}, None, "i = sigmoid", "sum(h_k) gives"),
    "mean of no children": (
        "gru",
        {"s = h_k.sum": "s = h_k.mean"},
        "h",
        "s = h_k.mean",
        "not finite",
    ),
    "column vectors": ("lstm", {"np.zeros(H)": "np.zeros((H, 1))"}, "h", "h = o", "vectors flat"),
    "whole-number weights": (
        "gru",
        {"rng.normal(size=(H, 3": "rng.integers(2, size=(H, 3"},
        "dU",
        "dU =",
        "make it a float array",
    ),
    "a size meant for training": (
        "gru",
        {"def sig": "H = 150\ndef sig", 'np.split(x @ w["W"], 3)': '(x @ w["W"]).reshape(3, H)'},
        None,
        "x_z,",
        "The file sets H = 150",
    ),
    "siblings lost": (
        "levels",
        {"np.add.at(h_sum, forest.parents[j], h[j])": "h_sum[forest.parents[j]] += h[j]"},
        "dx",
        "h_sum[forest",
        "upstream gradient",
    ),
    "levels in the wrong order": (
        "levels",
        {"range(forest.heights.max(), -1, -1)": "range(forest.heights.max() + 1)"},
        "dx",
        "for level",
        "dx of node 1",
    ),
    "syntax": ("gru", {"cache, dh):": "cache, dh)"}, None, "def node_backward", "SyntaxError"),
}


@pytest.mark.parametrize("case", WRONG)
def test_wrong_code_is_explained(check, case):
    name, edits, quantity, line, words = WRONG[case]
    report = check(name, edits)
    assert not report
    assert report.quantity == quantity, report
    assert report.fault.place.file.endswith("mine.py")
    assert report.fault.place.code.startswith(line), report
    assert words in told(report)


def test_a_wrong_forward_pass_fails_only_when_the_cell_is_named(check):
    report = check("lstm", WRONG_FORWARD)
    assert report.untested == ["dWf"]
    assert "except that dWf could not be tested" in str(report).partition("\n")[0]
    assert "forward pass is NOT that cell's" in told(report)
    report = check("lstm", WRONG_FORWARD, cell="child_sum")
    assert (report.fault.kind, report.quantity, report.parents) == ("forward", "c", [-1, 0])
    assert report.fault.place.code.startswith("fs = [sigmoid")


def test_zeros_for_a_constant_forward_pass_do_not_pass(check):
    edits = {"h = np.maximum(a, 0)": "h = 0 * a", "dh * (a > 0)": "0 * dh"}
    assert check("relu", edits).fault.kind == "empty"


def test_a_generator_that_cannot_be_seeded_is_reported(check):
    report = check("relu", NO_RNG | {"rng.random": "np.random.default_rng().random"})
    assert report.fault.kind == "random"


def test_prints_are_shown_for_the_failing_tree_only(check, capsys):
    edits = {"    c = i * g": "    print('K is', len(hs))\n    c = i * g", "dc * f)": "dc)"}
    assert check("lstm", edits).printed == "K is 0\nK is 1\n"
    assert capsys.readouterr().out == ""


def test_a_missing_function_is_named(check):
    report = check("gru", {"def node_backward": "def node_bakward"})
    assert report.fault.summary == "cannot find node_backward"
    assert "Is node_bakward meant to be node_backward?" in told(report)


def test_half_a_walk_is_not_passed_in_silence(check):
    walk = "\ndef forward(forest, inputs, weights): ...\n"
    assert check("gru", more=walk).untested == ["forward"]
    report = check("gru", more=walk + "def backward(forest, trace, dh): ...\n")
    assert "do not take the arguments" in report.fault.summary


@pytest.mark.parametrize("call", ["gradcheck", "assert_gradients"])
def test_a_file_that_checks_itself_does_not_recurse(check, call):
    report = check("levels", more=f"from treelstm_np.check import {call}\n{call}(__file__)\n")
    assert report.passed == (call == "gradcheck")
    assert report.passed or "__main__" in told(report)


def test_the_callers_generators_are_left_alone(check):
    before = random.getstate()
    assert check("levels")
    assert random.getstate() == before


def test_a_near_miss_is_shown_with_numbers_that_differ_plainly(check):
    fault = check("lstm", {"np.tanh(c) ** 2": "c**2"}).fault
    assert fault.factor is None
    assert "dc_total =" in fault.equation
    assert np.abs(fault.yours / fault.expected - 1).max() > 1e-3


def test_a_walk_that_takes_the_parents_forget_gate_is_blamed_on_dc():
    text = inspect.getsource(child_sum).replace(
        "f[k], o[j], u[j], c[j]", "f[[j] * len(k)], o[j], u[j], c[j]"
    )
    report = gradcheck(load_text(text, "walk.py"), node_forward=None, node_backward=None)
    assert (report.quantity, report.node, report.parents) == ("dc", 1, [-1, 0])


def test_the_binary_cell(monkeypatch):
    monkeypatch.setattr(cases, "ROUNDS", 8)
    assert_gradients(nary, cell="nary")
    assert gradcheck(child_sum, cell="nary").quantity == "weights"
    with pytest.raises(InputError, match="choose from child_sum, nary"):
        gradcheck(nary, cell="gru")


def test_functions_can_be_given_by_name():
    def node_backward(weights, cache, dh, dc):
        dweights, dx, dh_k, dc_k = child_sum.node_backward(weights, cache, dh, dc)
        return dweights, dx, dh_k, -dc_k

    with pytest.raises(AssertionError, match=r"(?s)dc of node 1 is wrong.*wrong sign"):
        assert_gradients(child_sum, node_backward=node_backward)


def test_compare_takes_either_slope_on_a_kink_and_no_other_error():
    def verdict(claim):
        values = {"x": np.array([0.0, -2.0])}
        return compare(lambda v: np.abs(v["x"]).sum(), values, {"x": np.array(claim)})["x"]

    assert verdict([1, -1]).passed
    assert verdict([0, -1]).tested.tolist() == [False, True]
    assert verdict([0, 0]).wrong.tolist() == [False, True]  # a complex step would say 0
    assert not verdict([np.nan, -1]).passed
