"""A user's own labelled trees, through every command."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from tests.training.test_learning import weights
from treelstm_np import InputError, Tree, TreeLSTMClassifier, compare, load, train, tune
from treelstm_np.check.strategies import parent_lists
from treelstm_np.settings import Settings
from treelstm_np.tasks.shapes import as_binary
from treelstm_np.training import checkpoint, loop

TINY = {"hidden": 8, "epochs": 2, "threads": 1}


def test_the_defaults_learn_what_only_the_recursion_can(root_rows):
    model = train(root_rows[:600], test=root_rows[600:], ablate=True, epochs=80, threads=1)
    hidden = model.report["ablations"]["children_hidden"]["accuracy"]
    assert model.report["test"]["accuracy"] > 0.9
    assert max(hidden, *model.report["baselines"].values()) < 0.7
    assert model.report["ablations"].keys() == {"children_hidden", "chain"}


def test_labels_at_the_nodes_are_learnt_and_answered_node_for_node(node_rows):
    model = train(node_rows[:600], epochs=40, threads=1)
    scores = model.evaluate(node_rows[600:])
    assert scores["nodes"] == sum(len(row["words"]) for row in node_rows[600:])
    assert min(scores["node_accuracy"], scores["accuracy"]) > 0.9
    answer = model.predict(Tree(["max", "1", "3", "0"], [-1, 0, 0, 0]))
    assert (answer.label, answer.node_labels) == ("3", ["3", "1", "3", "0"])


def test_without_a_label_at_any_root_the_nodes_are_scored(node_rows):
    rows = [row | {"labels": [None, *row["labels"][1:]]} for row in node_rows[:60]]
    scores = train(rows[:50], **TINY).evaluate(rows[50:])
    assert scores["pairs"] == sum(len(row["words"]) - 1 for row in rows[50:])
    with pytest.raises(InputError, match="no root has a label"):
        train(rows, targets="root", **TINY)


@pytest.mark.parametrize("changes", [{}, {"cell": "child_sum"}, {"trees": "chain"}])
def test_a_saved_model_answers_alike_on_both_back_ends(node_rows, tmp_path, changes):
    model = train(node_rows[:60], out=tmp_path / "model", **TINY | changes)
    rows = [*node_rows[60:80], {"words": ["mean", "9"], "parents": [-1, 0]}]
    wanted = model.predict_many(rows).probabilities
    assert_array_equal(load(tmp_path / "model").predict_many(rows).probabilities, wanted)
    reference = load(tmp_path / "model", backend="numpy").predict_many(rows)
    assert_allclose(reference.probabilities, wanted, atol=1e-5)


def test_unseen_words_are_all_the_unknown_word(root_rows):
    model = train(root_rows[:60], **TINY)
    first, second, known = (model.predict(Tree(["max", w, "1"], [-1, 0, 0])) for w in "xy2")
    assert first == second != known


def test_resuming_a_curriculum_ends_at_the_same_weights(root_rows, monkeypatch, tmp_path):
    options, train_epoch, sizes = TINY | {"epochs": 4}, loop.train_epoch, []
    unbroken = train(root_rows[:100], root_rows[100:120], **options)

    def interrupted(*arguments):
        sizes.append([len(root_rows[n]["words"]) for n in arguments[4]])
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(loop, "train_epoch", interrupted)
    options["out"] = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        train(root_rows[:100], root_rows[100:120], **options)
    resumed = train(root_rows[:100], root_rows[100:120], resume=True, **options)
    assert_array_equal(weights(resumed), weights(unbroken))
    assert [len(epoch) for epoch in sizes] == [30, 53, 77, 77, 100]
    assert max(sizes[0]) <= np.median(sizes[-1]) < max(sizes[-1])


def test_what_a_model_learnt_is_counted_and_scored_apart(root_rows):
    first = train(root_rows[:50], root_rows[90:100], **TINY)
    scores = first.evaluate(root_rows[40:70])
    assert scores["seen"] == 10
    assert scores["unseen"]["accuracy"] == first.evaluate(root_rows[50:70])["accuracy"]
    second = train(root_rows[50:60], root_rows[90:100], init=first, epochs=1, threads=1)
    assert second.evaluate(root_rows[40:70])["seen"] == 20
    assert [each["seen"] for each in compare([first, second], root_rows[40:70])["models"]] == [
        10,
        20,
    ]


def test_a_tree_5000_deep_trains(root_rows):
    deep = {"words": ["max"] * 4999 + ["2"], "parents": list(range(-1, 4999)), "label": "2"}
    model = train([*root_rows[:30], deep], root_rows[30:40], **TINY)
    assert model.evaluate([deep])["seen"] == 1


def test_the_commands(cli, write_rows, node_rows, tmp_path):
    data, test = write_rows("sums.jsonl", node_rows[:80]), write_rows("new.jsonl", node_rows[80:99])
    model, small = tmp_path / "model", ["--hidden", 8, "--epochs", 2]
    report = cli("train", data, "--test", test, "--out", model, "--seeds", 2, *small, "--json")
    assert len(report["seeds"]["test"]["node_accuracy"]["values"]) == 2
    scores = cli("evaluate", model, test, "--by", "size", "--plot", tmp_path / "a.svg", "--json")
    assert (scores["accuracy"], scores["seen"]) == (report["test"]["accuracy"], 0)
    assert len(cli("predict", model, "--file", test, "--json")) == 19
    assert "At each node" in cli("predict", model, '{"words": ["min", "1"], "parents": [-1, 0]}')
    assert "one tree" in cli("predict", model, "a", "b", fails=True)
    assert "cannot read trees" in cli("train", data, "--preset", "paper-1", fails=True)


def test_tuning_with_an_initial_model(root_rows, tmp_path):
    first = train(root_rows[:50], **TINY)
    options = {"cv": 2, "seeds": 1, "epochs": 1, "jobs": 1, "by": "size", "out": tmp_path / "runs"}
    result = tune(root_rows[50:110], init=first, vary={"rate": [0.01, 0.02]}, **options)
    before = first.evaluate(root_rows[50:110], by="size")
    assert result["initial"]["by"] == before["by"]
    each = [row["initial"] * row["pairs"] / 60 for row in result["folds"]]
    assert sum(each) == pytest.approx(before["accuracy"])
    assert "initial_label" in (tmp_path / "runs" / "predictions.csv").read_text("utf-8")


def test_the_estimator_takes_trees(root_rows):
    X = [Tree(row["words"], row["parents"]) for row in root_rows]
    y = np.array([int(row["label"]) for row in root_rows])
    assert cross_val_score(TreeLSTMClassifier(epochs=50), X, y, cv=2).min() > 0.7


def test_text_and_formal_languages_get_their_own_settings(root_rows):
    text = [
        {"words": ["is", f"word{n}", "not", "bad"], "parents": [-1, 0, 0, 0], "label": n % 2}
        for n in range(300)
    ]
    for_text, for_formal = train(text, **TINY).settings, train(root_rows[:50], **TINY).settings
    assert (for_text.cell, for_text.node_input, for_text.curriculum) == ("child_sum", "roles", 0)
    assert (for_formal.cell, for_formal.node_input, for_formal.dropout) == ("nary", "own", 0)
    assert not for_text.automatic
    assert Settings("trees").automatic


@pytest.mark.parametrize("only_children", [True, False])
@given(parents=parent_lists(12))
def test_a_binarised_tree_keeps_its_nodes_and_their_order(only_children, parents):
    tree = Tree([str(j) for j in range(len(parents))], parents)
    binary = as_binary(tree, only_children)
    below = binary.children()
    assert {len(each) for each in below} <= ({0, 1, 2} if only_children else {0, 2})

    def own_children(j):
        return [c for k in below[j] for c in ([k] if k < len(tree) else own_children(k))]

    assert binary.words[: len(tree)] == tree.words
    assert [own_children(j) for j in range(len(tree))] == tree.children()
