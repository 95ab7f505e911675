"""Logic and ListOps: a short run learns them, and only by the recursion."""

import re
from pathlib import Path

import pytest

from treelstm_np import InputError, TreeLSTMClassifier, load, tasks, train
from treelstm_np.data import formulas, listops
from treelstm_np.data.corpora import Splits

SMALL = {"hidden": 32, "head": 64, "batch_size": 32, "rate": 0.01, "threads": 1}


@pytest.fixture(scope="module")
def model(small_logic, tmp_path_factory):
    out = tmp_path_factory.mktemp("logic") / "model"
    return train(small_logic, ablate=True, epochs=12, out=out, **SMALL)


def test_the_tree_beats_the_chain_and_the_hidden_children_on_longer_formulas(model):
    tree, others = model.report["test"], model.report["ablations"]
    assert tree["accuracy"] > others["chain"]["accuracy"] + 0.1
    assert tree["accuracy"] > others["children_hidden"]["accuracy"] + 0.25
    assert list(tree["by"]["size"]) == ["5 operators", "6 operators"]


def test_the_answer_does_not_depend_on_the_atoms_names(model):
    answer = model.predict("a and not b", "a")
    assert answer.label == "<"
    assert model.predict("Rain & ~wind", "Rain") == answer


def test_more_atoms_than_training_had_are_refused(model):
    with pytest.raises(InputError, match="5 different atoms"):
        model.predict("a and (b or c)", "d or e")


def test_the_commands(cli, model, tmp_path):
    path, file = model.report["model"], tmp_path / "test7.txt"
    file.write_text("#\t( a ( and b ) )\t( not ( c ( or ( not ( not ( not d ) ) ) ) ) )\n")
    assert cli("evaluate", path, file, "--json")["pairs"] == 1
    assert cli("predict", path, "a and b", "b").startswith("<  forward entailment")
    assert "the second formula" in cli("predict", path, "a", "(a and", fails=True)


def test_the_estimator_takes_formulas():
    pairs = formulas.generate(200)
    X, y = [(pair.text, pair.hypothesis) for pair in pairs], [pair.label for pair in pairs]
    classifier = TreeLSTMClassifier(hidden=8, epochs=1).fit(X, y)
    assert classifier.model_.task.name == "logic"
    assert {*classifier.predict(X)} <= {*y}


def test_listops_is_learnt_from_the_roots_alone():
    drawn = [each for each in listops.generate(6000) if len(each.tree) < 16]
    data = Splits("listops", drawn[400:], drawn[:200], drawn[200:400])
    model = train(data, hidden=32, batch_size=32, epochs=25, threads=1)
    assert (model.settings.preset, model.settings.targets) == ("listops", "root")
    assert model.report["test"]["accuracy"] > model.report["baselines"]["majority"] + 0.4
    assert model.predict("[MAX 2 9 0]").label == "9"


def test_the_code_maps_new_task_is_one_file_and_one_row(monkeypatch, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "code-map.md").read_text("utf-8")
    (tmp_path / "sums.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    monkeypatch.setitem(tasks.TASKS, "sums", ("sums:Sums", "trees", None))
    train("sums", epochs=1, threads=1, out=tmp_path / "model")
    model = load(tmp_path / "model")
    assert (type(model.task).__name__, model.labels) == ("Sums", tuple("0123456"))
