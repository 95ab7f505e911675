"""The line that a report names, in cells of many styles, and the other kinds of file."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.check.sweep import sweep
from treelstm_np.cells import Inputs, add_cell, get_cell
from treelstm_np.check import bugs, check_cell, compare, gradcheck, load_cell
from treelstm_np.check.diagnose import cases, source
from treelstm_np.check.diagnose.source import load_text
from treelstm_np.errors import InputError
from treelstm_np.trees import Forest

CELLS = Path(__file__).parent / "cells"
STYLES = ["attention", "fused", "objects", "stack", "head", "sliced", "extremes"]


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch):
    monkeypatch.setattr(cases, "ROUNDS", 8)


def edited(name, old="", new=""):
    """The module with one edit, and the line of that edit."""
    text = (CELLS / f"{name}.py").read_text("utf-8")
    return load_text(text.replace(old, new, 1), "mine.py"), text[: text.index(old)].count("\n") + 1


@pytest.mark.parametrize("name", STYLES)
def test_each_style_passes(name):
    report = gradcheck(CELLS / f"{name}.py")
    assert report, report
    assert not report.untested


BUGS = {
    "a term missing in a helper": ("attention", "probs * (grad - inner)", "probs * grad"),
    "a path overwritten": ("attention", "g_kids += g_keys", "g_kids = g_keys"),
    "fields stored in the wrong order": (
        "fused",
        "memory, shown, squashed)",
        "memory, squashed, shown)",
    ),
    "a slope missing in a recursive method": ("objects", "kid.open * (1 - kid.open)", "kid.open"),
    "an upstream gradient lost on a stack": ("stack", "direct[j] + inherited", "direct[j]"),
    "a loss not averaged": ("head", "(p - np.eye(3)[y]) / len(y)", "p - np.eye(3)[y]"),
    "the cause of a later crash": (
        "attention",
        'np.outer(g_scores, saved["q"])',
        'np.outer(saved["q"], g_scores)',
    ),
    "a wrong forward line": ("lstm", "hs.sum(axis=0)", "hs.sum(axis=0) / max(len(hs), 1)"),
}


@pytest.mark.parametrize("case", BUGS)
def test_the_line_is_named(case):
    module, line = edited(*BUGS[case])
    report = gradcheck(module)
    assert report.to_json()["place"]["line"] == line, report


MISSING = {  # the edit, the gradient that is short, its line, and each use's line and verdict
    "a term": (
        "extremes",
        'dx += p["word"].T @ de',
        "pass",
        "dx",
        30,
        {16: False, 17: True, 19: True},
    ),
    "a line": ("extremes", "de += dm", "pass", "de", 28, {18: False, 19: True}),
    "a line in a loop": (
        "sliced",
        'dh_k[k] += da_f @ w["U"][3 * H :]',
        "pass",
        "dh_k[k]",
        40,
        {16: True, 20: False},
    ),
    "to an argument": ("sliced", "dc += dh * o * (1 - np.tanh(c) ** 2)", "pass", "dc", 25, None),
}


@pytest.mark.parametrize("case", MISSING)
def test_a_missing_contribution_is_named_with_the_forward_uses(case):
    *edit, gradient, line, uses = MISSING[case]
    report = gradcheck(edited(*edit)[0])
    found = json.loads(json.dumps(report.to_json()))
    assert f"A contribution to `{gradient}` is missing" in str(report)
    assert found["place"]["line"] == line, report
    if uses:
        assert {use["line"]: use["passed"] for use in found["missing"]["uses"]} == uses
    else:
        assert [use.code for use in report.fault.missing.uses if not use.passed] == ["np.tanh(c)"]
    assert not any("zeros" in tick.code for tick in report.fault.ticks)


@pytest.mark.parametrize(
    "edit",
    [
        ("extremes", "argmax(axis=0), units] =", "argmax(axis=0)] ="),
        ("extremes", "argmin(axis=0), units] +=", "argmin(axis=0)] +="),
        ("sliced", "dc_k[k] = dc", "dc_k[:] = dc"),
    ],
)
def test_a_store_into_the_wrong_part_is_named_and_crossed(edit):
    module, line = edited(*edit)
    fault = gradcheck(module).fault
    assert fault.place.line == line
    assert next(tick.line for tick in fault.ticks if not tick.passed) == line


def test_a_nan_under_a_mask_is_named():
    text = (CELLS / "relu.py").read_text("utf-8")
    text = text.replace("np.maximum(a, 0)", "np.where(a > 0.5, np.log(a), a)")
    masked = "dh * ((a > 0.5) * np.exp(-np.log(a)) + (a <= 0.5))"
    fault = gradcheck(load_text(text.replace("dh * (a > 0)", masked), "mine.py")).fault
    assert fault.place.code.startswith("da = ")
    assert "`np.log(a)` is not finite" in " ".join(fault.hints)
    assert "A mask does not remove a NaN" in " ".join(fault.hints)
    chosen = "dh * np.where(a > 0.5, np.exp(-np.log(a)), 1)"
    assert gradcheck(load_text(text.replace("dh * (a > 0)", chosen), "mine.py"))


def test_the_ticks_stop_at_the_bug_and_the_code_is_left_as_it_was():
    module, line = edited("gru", "dm = U_n @ da_n", "dm = da_n @ U_n")
    code, names = module.node_backward.__code__, set(vars(module))
    report = gradcheck(module)
    assert report.fault.sure
    ticks = report.fault.ticks
    assert [tick.passed for tick in ticks if tick.line <= line] == [True, True, False]
    assert ticks[2].gradient_of == "m, line 20"
    assert "The bug is at mine.py:" in str(report)
    assert (module.node_backward.__code__, set(vars(module))) == (code, names)


def test_the_ticks_of_a_forward_pass_follow_its_lines():
    ticks = gradcheck(bugs.plant("forget-ignores-word"), "child_sum").fault.ticks
    assert [tick.code.split()[0] for tick in ticks] == ["h_sum", *"ifouch"]
    assert [tick.code.split()[0] for tick in ticks if not tick.passed] == [*"fch"]


def test_two_bugs_give_one_of_their_lines_and_no_certainty():
    text = (CELLS / "gru.py").read_text("utf-8").replace("(s - n)", "s").replace("n**2", "n")
    fault = gradcheck(load_text(text, "mine.py")).fault
    assert fault.place.code.startswith(("da_z =", "da_n ="))
    assert not fault.sure


@pytest.mark.parametrize(
    ("name", "old", "new", "setting"),
    [
        ("gru", 'w["W"] @ da, dh_k', "None, dh_k", "FROZEN_INPUTS"),
        (
            "stack",
            "direct[j] + inherited",
            "inherited + direct[j] * (j in forest.roots)",
            "ROOT_LOSS_ONLY",
        ),
    ],
)
def test_a_limit_passes_once_it_is_declared(name, old, new, setting):
    module, _ = edited(name, old, new)
    fault = gradcheck(module).fault
    assert not fault.sure
    assert f"{setting} = True" in fault.hints[0]
    setattr(module, setting, True)
    assert gradcheck(module)


def test_a_declaration_hides_no_other_bug():
    module, line = edited("gru", "(1 - n**2)", "(1 - n)")
    assert gradcheck(module, FROZEN_INPUTS=True, ROOT_LOSS_ONLY=True).fault.place.line == line


@pytest.mark.skipif(sys.gettrace() is not None, reason="a debugger turns the watchdog off")
def test_an_endless_loop_is_stopped_at_its_first_line(monkeypatch):
    monkeypatch.setattr(source, "MAX_LINES_TO_LOAD", 1000)
    loop = "    while notes:\n        try: len(notes)\n        except Exception: pass\n"
    module, line = edited("stack", "    todo = [", loop + "    todo = [")
    fault = gradcheck(module).fault
    assert (fault.kind, fault.place.line) == ("endless", line)
    with pytest.raises(source.Fault) as caught:
        load_text("n = 0\nwhile True:\n    n += 1\n", "mine.py")
    assert caught.value.place.line == 2


def test_a_loss_names_its_nested_gradients():
    report = gradcheck(edited("head", "da.sum(axis=0)", "da.mean(axis=0)")[0])
    assert (report.quantity, report.fault.factor) == ("dhidden.b", pytest.approx(0.25))
    assert gradcheck(edited("head", '"dright": dtimes * left - dminus,')[0]).untested == ["dright"]


def test_compare_takes_nested_values_and_dw_names():
    values = {"layers": [{"W": np.ones(2)}, {"W": np.full(2, 3.0)}], "label": np.array([1])}

    def loss(v):
        return (v["layers"][0]["W"] * v["layers"][1]["W"])[v["label"]]

    results = compare(loss, values, {"layers": [{"dW": [0, 3]}, {"W": [0, 3]}]})
    assert {name: r.passed for name, r in results.items()} == {
        "layers.0.W": True,
        "layers.1.W": False,
    }
    with pytest.raises(ValueError, match="a gradient for dU"):
        compare(loss, values, {"dU": [0, 3]})


def test_a_recursive_class_trains_with_a_loss_at_every_node():
    cell, rng = load_cell(CELLS / "objects.py"), np.random.default_rng(0)
    check_cell(cell)
    layer, forest = get_cell(add_cell(cell, "test"), "numpy"), Forest([[2, 2, -1], [1, -1]])
    values = layer.init_weights(rng, 3, 2) | {"table": rng.normal(size=(3, 3))}
    rows, dh = np.array([0, 1, 1, 2, 0]), rng.normal(size=(5, 2))

    def encode(weights):
        return layer.encode(forest, Inputs(weights.pop("table"), rows), weights)

    dweights = {name: np.zeros_like(value) for name, value in values.items()}
    h, memo = encode(dict(values))
    layer.encode_backward(memo, dh, dweights, dweights["table"])
    results = compare(lambda moved: encode(moved)[0] * dh, values, dweights, rng=rng)
    assert h.all()
    assert all(result.passed and result.tested.any() for result in results.values())


def test_a_cell_that_cannot_be_trained_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("import numpy\nx = (\n", "utf-8")
    with pytest.raises(InputError, match=r"mine\.py:2: .*SyntaxError"):
        load_cell(tmp_path / "mine.py")
    with pytest.raises(InputError, match="only a cell can be trained"):
        load_cell(CELLS / "head.py")
    with pytest.raises(InputError, match="FAILED"):
        check_cell(load_cell(edited("gru", "(1 - n**2)", "(1 - n)")[0]))


@pytest.mark.slow
def test_most_random_bugs_land_on_their_line():
    found = [bug for name in STYLES for bug in sweep(CELLS / f"{name}.py", 20, seed=1)]
    assert np.mean([named for *_, named in found]) >= 0.8
