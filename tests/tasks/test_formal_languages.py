"""Logic and ListOps: a short run learns them, and only by the recursion."""

import pytest

from treelstm_np import InputError, TreeLSTMClassifier, train
from treelstm_np.data import formulas, listops
from treelstm_np.data.corpora import Splits
from treelstm_np.tasks import TASKS, Task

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


class Sums(Task):
    """The example in docs/code-map.md."""

    def corpus(self):
        from treelstm_np import LabelledTree, Tree

        trees = [
            LabelledTree(Tree(["+", str(a), str(b)], [-1, 0, 0]), str((a + b) % 7))
            for a in range(7)
            for b in range(7)
        ]
        return Splits("sums", trees, [], [])


def test_a_new_task_is_one_class_and_one_row(monkeypatch):
    monkeypatch.setattr("treelstm_np.tasks.base.Sums", Sums, raising=False)
    monkeypatch.setitem(TASKS, "sums", ("base:Sums", "trees", None))
    model = train("sums", epochs=1, threads=1)
    assert (type(model.task), model.labels) == (Sums, tuple("0123456"))
