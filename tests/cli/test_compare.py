"""`compare`, and what `evaluate` and `predict` add to a study."""

import csv
import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treelstm_np
from treelstm_np.data import synthetic
from treelstm_np.data.corpora import Splits
from treelstm_np.experiments.comparison import compare, mcnemar
from treelstm_np.tables import latex_table, markdown_table

TINY = {"preset": "paper-1", "trees": "chain", "vectors": "random:8", "hidden": 4, "epochs": 2}


@pytest.fixture(scope="module")
def pairs():
    return [treelstm_np.Pair(p.text, p.hypothesis, p.label) for p in synthetic.splits()[0][:90]]


@pytest.fixture(scope="module")
def models(pairs):
    merged = [
        p if p.label == "entailment" else dataclasses.replace(p, label="not_entailment")
        for p in pairs
    ]
    data = {"a": pairs, "b": pairs, "two": merged}
    trained = {n: treelstm_np.train(data[n][:60], seed=len(n) + ord(n[0]), **TINY) for n in data}
    # This one answers (.4, .3, .3) to everything.
    readout = trained["a"].readout._replace(W=np.zeros((3, 3)), b=np.log([0.4, 0.3, 0.3]))
    return trained | {"unsure": dataclasses.replace(trained["a"], readout=readout)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, models, pairs):
    """Work in a folder with the models and `pairs.jsonl`, which has 30 test rows."""
    monkeypatch.chdir(tmp_path)
    for name, model in models.items():
        model.save(name)
    rows = [
        {"id": f"H{18 + n % 2}-{n}", "text": p.text, "hypothesis": p.hypothesis, "label": p.label}
        | {"task": "QA", "year": f"H{18 + n % 2}", "split": "train" if n < 60 else "test"}
        for n, p in enumerate(pairs)
    ]
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))


def read_csv(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_mcnemar_counts_only_the_pairs_that_one_model_gets_right():
    first, second = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [1, 9, 70, 20], axis=0).T == 1
    expected = {"difference": 0.08, "wins": 9, "losses": 1, "p_value": 2 * (1 + 10) / 2**10}
    assert mcnemar(first, second) == pytest.approx(expected)
    assert mcnemar(first, first)["p_value"] == 1


def test_compare_agrees_with_evaluate_and_predict(cli, pairs, models):
    report = cli("compare", "a", "unsure", "b", "--data", "pairs.jsonl", "--json")
    for row in report["models"]:
        alone = cli("evaluate", row["name"], "pairs.jsonl", "--json")
        assert (row["pairs"], row["accuracy"]) == (30, alone["accuracy"])
        assert report["baselines"] == alone["baselines"]
    answers = np.array([models[n].predict_many(pairs[60:]).chosen for n in ("a", "unsure", "b")])
    right = answers == [pair.label for pair in pairs[60:]]
    assert report["p_value"] == mcnemar(right[0], right[1])["p_value"]
    differing = answers[:, (answers != answers[0]).any(axis=0)].T.tolist()
    assert [pair["answers"] for pair in report["differences"]] == differing != []


def test_one_two_way_model_makes_the_comparison_two_way(pairs, models):
    report = compare([models["unsure"], "two"], pairs)
    assert report["two_way"]
    assert [row["name"] for row in report["models"]] == ["model 1", "two"]
    assert report["models"][0]["accuracy"] == np.mean([p.label != "entailment" for p in pairs])


def test_the_table_in_every_format(cli):
    outputs = ["--differences", "differ.csv", "--plot", "plot.png"]
    outputs += [item for name in ("t.md", "t.tex", "t.csv") for item in ("--out", name)]
    Path("a").rename(odd := "=a_&$x$")
    shown = cli("compare", odd, "unsure", "--data", "pairs.jsonl", *outputs)
    first, second, *baselines = read_csv("t.csv")
    assert (first["model"], len(baselines)) == (f"'{odd}", 3)
    for text in (shown, Path("t.md").read_text(), Path("t.tex").read_text()):
        assert f"{100 * float(second['accuracy']):.1f}" in text
        assert "hypothesis only" in text
    assert f"different answers to {len(read_csv('differ.csv'))} pairs" in shown
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text_in_markup():
    rows = [["name"], ["[a_b]|_c_\n50% \\x <i>"]]
    assert list(markdown_table(rows))[2] == r"| \[a_b]\|\_c\_ 50% \\x \<i> |"
    assert list(latex_table(rows))[4] == (
        r"{[}a\_b]\textbar{}\_c\_ 50\% \textbackslash{}x \textless{}i\textgreater{} \\"
    )


def test_evaluate_prints_baselines_and_plots_the_confusion(cli):
    shown = cli("evaluate", "two", "pairs.jsonl", "--plot", "confusion.svg")
    assert "on 30 pairs" in shown
    assert "hypothesis only" in shown
    assert "<svg" in Path("confusion.svg").read_text("utf-8")
    assert cli("evaluate", "two", "pairs.jsonl", "--split", "all", "--json")["pairs"] == 90


def test_predict_carries_the_gold_label_task_and_year(cli, pairs):
    cli("predict", "a", "--file", "pairs.jsonl", "--out", "answers.csv")
    rows = read_csv("answers.csv")
    assert [row["label"] for row in rows] == [pair.label for pair in pairs]
    assert [rows[-1][name] for name in ("task", "year", "split")] == ["QA", "H19", "test"]


def test_predict_answers_every_row_under_its_own_id(cli):
    rows = ["id,t,h,label", "2,a,b,yes", ",c,d,-", "2,e,f,7", "x\x1b[2J,g,h,"]
    Path("odd.csv").write_text("\n".join(rows))
    assert len({a["id"] for a in cli("predict", "a", "--file", "odd.csv", "--json")}) == 4
    shown = cli("predict", "a", "--file", "odd.csv")
    assert (len(shown.splitlines()), "\x1b" in shown) == (5, False)


def test_two_way_answers_come_from_merged_probabilities(cli):
    assert cli("predict", "unsure", "a", "b", "--json")["label"] == "entailment"
    answer = cli("predict", "unsure", "a", "b", "--two-way", "--json")
    assert answer["probabilities"][answer["label"]] == pytest.approx(0.6)
    lines = cli("predict", "unsure", "--file", "pairs.jsonl", "--run-name", "team1").splitlines()
    assert {line.split(maxsplit=1)[1] for line in lines} == {"N team1"}


COMPARE = ("compare", "a", "b", "--data", "pairs.jsonl")
PREDICT = ("predict", "a", "--file", "pairs.jsonl")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "a", "--data", "pairs.jsonl"), "two models or more"),
        ((*COMPARE, "--out", "t.doc"), "must end in"),
        ((*COMPARE, "--plot", "t.doc"), "must end in"),
        ((*COMPARE, "--out", "t.csv", "--differences", "t.csv"), "two outputs"),
        ((*COMPARE, "--differences", "pairs.jsonl", "--overwrite"), "one of the inputs"),
        ((*PREDICT, "--out", "pairs.jsonl", "--overwrite"), "one of the inputs"),
        ((*PREDICT, "--out", "a", "--overwrite", "--run-name", "team"), "one of the inputs"),
        ((*PREDICT, "--run-name", "our-team"), "letters and digits"),
        ((*PREDICT, "--run-name", ""), "letters and digits"),
        (("relatedness", "join", "a", "pairs.jsonl", "--out", "pairs.jsonl"), "one of the inputs"),
    ],
)
def test_refusals_write_nothing(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(*arguments, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_scoring_imports_no_fitting_or_plotting_library():
    train, dev, _ = synthetic.splits()
    treelstm_np.train(
        Splits("grammar", train[:40], dev[:9], [], True), epochs=1, members=1, out="m"
    )
    heavy = {"sklearn", "scipy.stats", "scipy.optimize", "matplotlib", "nltk", "pandas", "gensim"}
    for arguments in (("evaluate", "m", "pairs.jsonl"), ("predict", "m", "--file", "pairs.jsonl")):
        command = [sys.executable, "-X", "importtime", "-m", "treelstm_np", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        assert "numpy" in loaded
        assert heavy & loaded == set()
