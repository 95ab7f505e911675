"""The lab's Python side, run here and not in a browser."""

import json
import re

import pytest

from tests.site.conftest import PROJECT

TUTORIALS = PROJECT / "tutorials"
RNN = """
import numpy as np

def init_weights(rng, D, H):
    return {"W": rng.normal(0, 0.3, (H, D)), "U": rng.normal(0, 0.1, (H, H))}

def node_forward(w, x, h_k):
    h = np.tanh(w["W"] @ x + SHARE * w["U"] @ h_k.sum(axis=0))
    return h, (x, h_k, h)

def node_backward(w, cache, dh):
    x, h_k, h = cache
    da = dh * (1 - h**2)
    dweights = {"W": np.outer(da, x), "U": SHARE * np.outer(da, h_k.sum(axis=0))}
    return dweights, da @ w["W"], SHARE * da @ w["U"] + np.zeros_like(h_k)
"""


@pytest.fixture
def ask(monkeypatch, tmp_path):
    """`ask(action, files, **arguments)` gives the values of each kind of event, in order."""
    monkeypatch.syspath_prepend(PROJECT / "docs")
    monkeypatch.syspath_prepend(TUTORIALS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lab.backend.actions.ANSWERS", tmp_path.resolve() / "answers")
    monkeypatch.setattr("lab.backend.cell_training.STEPS", 300)
    from lab.backend.actions import answer

    def request(action, files, **arguments):
        events = {}

        def post(event):
            for kind, value in json.loads(event).items():
                events.setdefault(kind, []).append(value)

        answer(json.dumps([action, arguments, files]), post)
        return events

    return request


def lead(events):
    rows = events["scores"][0]["rows"]
    return rows["tree"][0] - rows["child-blind"][0]


def folder(name):
    return {path.name: path.read_text("utf-8") for path in (TUTORIALS / name).glob("*.py")}


@pytest.mark.parametrize("declared", ["", "CHILDREN = (0, 2)"])
def test_a_cell_beats_its_child_blind_copy(ask, declared):
    events = ask("train_cell", {"cell.py": f"{RNN}\nSHARE = 1\n{declared}"}, file="cell.py")
    assert lead(events) > 15
    assert "gained little" not in events["note"][-1]


def test_a_cell_that_ignores_its_children_does_not(ask):
    events = ask("train_cell", {"cell.py": f"{RNN}\nSHARE = 0"}, file="cell.py")
    assert abs(lead(events)) < 3
    assert "gained little" in events["note"][-1]


def test_a_cell_that_is_broken_after_its_check_is_not_trained(ask):
    right = f"{RNN}\nSHARE = 1"
    assert ask("check_cell", {"cell.py": right}, file="cell.py")["report"] == [{"passed": True}]
    events = ask("train_cell", {"cell.py": right.replace("1 - h**2", "1 - h")}, file="cell.py")
    assert events["report"] == [{"passed": False}]
    assert "curve" not in events


def test_training_stops_when_the_loss_is_not_finite(ask):
    overflows = RNN.replace(
        "    return h, (", "    h *= np.exp(40 * x[0]) / np.exp(40 * x[0])\n    return h, ("
    )
    events = ask("train_cell", {"cell.py": f"{overflows}\nSHARE = 1"}, file="cell.py")
    assert "the loss is not finite" in events["error"][0]


def test_each_cell_with_a_bug_fails_at_a_line(ask):
    from lab.assemble import starter_cells

    starters = starter_cells()
    assert len(starters["bugs"]) > 10
    for source in starters["bugs"]:
        [text] = ask("check_cell", {"bug.py": source}, file="bug.py")["text"]
        assert text.startswith("FAILED")
        assert re.search(r"bug\.py:\d+:", text), text


def test_the_capstone_trains_the_learners_model_once_it_passes(ask, monkeypatch):
    monkeypatch.setattr("toolbox.experiment.PAIRS", 128)
    monkeypatch.setattr("toolbox.logic.PER_SIZE", 10)
    assert "curve" not in ask("train_capstone", folder("blanks"), lesson=11)
    events = ask("train_capstone", folder("solutions"), lesson=11)
    [curve], [scores] = events["curve"], events["scores"]
    assert list(scores["rows"]) == ["tree", "chain", "child-blind", "commonest label"]
    for name in curve["names"]:
        points = [point for point in events["point"] if point["name"] == name]
        assert [point["step"] for point in points] == [0, curve["steps"]]
        assert points[-1]["accuracy"] == scores["rows"][name][scores["sizes"].index("4")]
