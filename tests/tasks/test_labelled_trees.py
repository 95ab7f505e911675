"""A user's own labelled trees, through every command."""

import csv
import json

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


def test_a_trees_answers_cannot_be_made_two_way(root_rows):
    with pytest.raises(InputError, match="model of entailment"):
        train(root_rows[:60], **TINY).predict_many(root_rows[60:62]).two_way()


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


def test_cross_validation_joins_folds_that_saw_different_labels(root_rows, tmp_path):
    rare = [row | {"label": name} for row, name in zip(root_rows[60:], "abcd", strict=False)]
    tune([*root_rows[:60], *rare], cv=np.int64(2), seeds=1, out=tmp_path / "runs", **TINY)
    with (tmp_path / "runs" / "predictions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    own = [float(row[f"p_{row['label']}"]) for row in rows]
    assert own[60:] == [0] * 4
    assert min(own[:60]) > 0


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_file_of_answers_holds_the_trees(cli, write_rows, node_rows, tmp_path, suffix):
    data, model = write_rows("sums.jsonl", node_rows[:40]), train(node_rows[40:80], **TINY)
    model.save(tmp_path / "model")
    cli("predict", tmp_path / "model", "--file", data, "--out", out := tmp_path / f"out{suffix}")
    assert model.evaluate(out) == model.evaluate(data)
    assert len(model.predict_many([])) == 0


def test_reports_say_when_they_count_nodes(cli, write_rows, node_rows, tmp_path):
    rows = [row | {"labels": [None, *row["labels"][1:]]} for row in node_rows[:50]]
    data, models = write_rows("sums.jsonl", rows), [tmp_path / "tree", tmp_path / "chain"]
    train(rows[:40], out=models[0], **TINY)
    chain = train(rows[:40], out=models[1], trees="chain", preset="listops", **TINY)
    for shown in cli("evaluate", models[0], data), cli("compare", *models, "--data", data):
        line = next(line for line in shown.splitlines() if "Without them" in line)
        assert line.endswith("labelled nodes")
    answers = chain.predict_many(rows)
    assert_array_equal(answers.probabilities, [nodes[0] for nodes in answers.nodes])


def test_numeric_labels_are_sorted_by_value(root_rows):
    labels = ("other", "-10", "-2", "0.5", "3", "10")
    rows = [row | {"label": labels[n % 6]} for n, row in enumerate(root_rows[:30])]
    assert train(rows, **TINY).labels == labels


def test_unfit_validation_data_is_refused_before_training(node_rows, root_rows, monkeypatch):
    monkeypatch.delattr(loop.Loop, "run")
    with pytest.raises(InputError, match="most labels here"):
        train(root_rows[:30], [row | {"label": "yes"} for row in root_rows[30:40]], **TINY)
    inner = [row | {"labels": [None, *row["labels"][1:]]} for row in node_rows[30:40]]
    with pytest.raises(InputError, match="no validation root"):
        train(root_rows[:30], inner, **TINY)


def test_settings_that_the_data_leaves_idle_are_refused(node_rows, small_logic):
    with pytest.raises(InputError, match="targets would do nothing"):
        train(node_rows[:30], trees="chain", targets="nodes", **TINY)
    with pytest.raises(InputError, match="folds would do nothing"):
        tune(node_rows[:30], node_rows[30:40], folds=3, **TINY)
    for changes in {"cascade": np.True_}, {"relatedness_weight": 1}, {"preset": "tai"}:
        with pytest.raises(InputError, match=r"has no scores.*paper-2-mlp, logic$"):
            train(small_logic, **TINY | changes)


def test_hidden_children_stay_hidden_from_the_literal_input(root_rows):
    model = train(root_rows[:30], node_input="literal", recurrence=False, **TINY)
    first, second = (model.predict(Tree(["max", w, "1"], [-1, 0, 0])) for w in "03")
    assert first == second


def with_relations(rows, name):
    return [row | {"relations": [name] * len(row["words"])} for row in rows]


def test_fine_tuning_keeps_the_ids_of_relations(root_rows, caplog):
    options = {"vectors": "random:8", "tune_vectors": False, "members": 1}
    caplog.set_level("INFO", "treelstm_np")
    first = train(with_relations(root_rows[:30], "b"), **TINY | options)
    assert "(100.0%)" in caplog.text
    mixed = [*with_relations(root_rows[:20], "a"), *with_relations(root_rows[20:40], "b")]
    assert train(mixed, init=first, **TINY | options).lexicon.relations == ["b"]


def test_relations_that_go_unread_or_are_missing_get_a_warning(root_rows, caplog):
    rows = with_relations(root_rows[:30], "argument")
    model = train(rows, **TINY)
    assert "relations" not in caplog.text
    model.predict(root_rows[0])
    assert "these have none" in caplog.text
    train(rows, preset="listops", **TINY)
    assert "relations are not read" in caplog.text


def test_a_model_of_listops_binarises_other_trees(root_rows):
    rows = [{"tree": f"[MAX {a} {b} ]", "label": max(a, b)} for a in range(4) for b in range(4)]
    model = train(rows, **TINY)
    assert (model.task.name, model.evaluate(root_rows[:20])["pairs"]) == ("listops", 20)
    assert model.explain(root_rows[0]).label == model.predict(root_rows[0]).label


@pytest.mark.parametrize("form", ["list", "dicts", "frame"])
def test_the_estimator_keeps_the_operators_of_trees_in_brackets(form):
    X = [f"({name} {a} {b})" for name in ("max", "min") for a in range(4) for b in range(4)]
    if form != "list":
        X = [{"tree": tree} for tree in X]
    if form == "frame":
        X = pytest.importorskip("pandas").DataFrame(X)
    fitted = TreeLSTMClassifier(**TINY).fit(X, np.arange(32) % 3)
    assert {"max", "min"} <= {*fitted.model_.lexicon.words}
    assert (fitted.predict_proba(X)[:16] != fitted.predict_proba(X)[16:]).any()


def test_the_estimator_answers_with_the_classes_of_y_alone(node_rows):
    rows = [row for row in node_rows[:80] if row["labels"][0] != "3"]
    y = np.array([int(row["labels"][0]) for row in rows])
    fitted = TreeLSTMClassifier(**TINY).fit(rows, y)
    assert fitted.model_.labels == ("0", "1", "2", "3")
    assert_allclose(fitted.predict_proba(rows).sum(axis=1), 1)
    assert fitted.fit(rows, y % 2).model_.labels == ("0", "1")
    with pytest.raises(InputError, match="relatedness is for pairs of sentences"):
        fitted.fit(rows, y, relatedness=[3] * len(y))
    with pytest.raises(InputError, match="merge them in y"):
        TreeLSTMClassifier(labels={0: "1"}).fit(rows, y)


def test_the_estimator_takes_trees_in_json_and_classes_that_are_floats(root_rows):
    X, y = [*map(json.dumps, root_rows[:30])], [float(row["label"]) for row in root_rows[:30]]
    fitted = TreeLSTMClassifier(**TINY).fit(X, y)
    assert fitted.labels_ == {0.0: "0", 1.0: "1", 2.0: "2", 3.0: "3"}
    assert fitted.predict(X).tolist() == fitted.predict(root_rows[:30]).tolist()
    with pytest.raises(InputError, match="no examples"):
        fitted.fit([], [])
