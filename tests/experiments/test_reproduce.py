import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import treelstm_np
from treelstm_np.experiments import grid, materials, runs
from treelstm_np.experiments.materials import Materials, phrases_from
from treelstm_np.trees import Tree


@pytest.fixture
def data(files):
    return {corpus: files / corpus for corpus in materials.CORPORA}


@pytest.fixture
def tiny(files):
    sizes = ("--set", "hidden=4", "--set", "head=4", "--set", "epochs=1", "--threads", 1)
    return ("--parses", files / "trees.conllu", "--vectors", "random:8", *sizes)


def at_hand(data, *corpora):
    return [item for corpus in corpora for item in ("--data", f"{corpus}={data[corpus]}")]


def ids(*parts):
    return sorted(pair.id for part in parts for pair in part)


@pytest.mark.usefixtures("wordnet")
def test_every_experiment_runs(cli, data, tiny):
    pytest.importorskip("gensim")
    result = cli("reproduce", *at_hand(data, *data), *tiny, "--seeds", 1, "--json")
    rows = {row["name"]: row for row in result["rows"]}
    assert list(rows) == cli("reproduce", "--list").split()
    assert {name for name in rows if rows[name]["published"]} == set(grid.PUBLISHED)
    assert rows["snli/model-2/own"]["pairs"] == {"train": 30, "dev": 20, "test": 20}
    assert rows["coliee/model-1/own"]["pairs"] == {"train": 76, "dev": 12, "test": 12}
    assert rows["rte3/binary/pretrained"]["trees"] == "phrases from trees.conllu"
    assert "pearson" in rows["sick/tai/pretrained"]
    assert json.loads(Path("reproduction/results.json").read_text()) == result
    assert "76.00 / 64.19" in Path("reproduction/results.md").read_text(encoding="utf-8")


def test_the_papers_splits(data, tmp_path):
    found = Materials(tmp_path, data, year="h30")
    official, own = found.split("sick"), found.split("sick-60-20-20")
    assert [len(own.train), len(own.dev), len(own.test)] == [60, 20, 20]
    assert ids(own.train, own.dev, own.test) == ids(official.train, official.dev, official.test)
    assert ids(own.test) != ids(official.test)

    half, whole = found.split("snli").train, found.corpus("snli").train
    assert set(ids(half)) < set(ids(whole))
    assert ids(half) != ids(whole[:30])

    coliee = found.split("coliee")
    assert {pair.year for pair in coliee.train} == {"H18", "R01"}
    assert len(set(ids(coliee.dev, coliee.test))) == 2 * len(coliee.test) == 16


def test_an_unlabelled_coliee_year_is_passed_over(data, tmp_path):
    folder = shutil.copytree(data["coliee"], tmp_path / "coliee")
    pair = '<pair id="R02-1-1"><t1>A lease may end.</t1><t2>It may not.</t2></pair>'
    (folder / "riteval_R02_en.xml").write_text(f"<dataset>{pair}</dataset>")
    splits = Materials(tmp_path, {"coliee": folder}).split("coliee")
    assert {pair.year for pair in splits.test} == {"R01"}
    assert {pair.year for pair in splits.train} == {"H18", "H30"}


@pytest.mark.parametrize("split", ["sick", "sick-60-20-20"])
def test_own_vectors_do_not_learn_from_the_splits_test_pairs(data, tmp_path, monkeypatch, split):
    given = []
    monkeypatch.setattr(materials, "train_vectors", lambda pairs, **_: given.extend(pairs))
    monkeypatch.setattr(materials, "open_vectors", lambda path: None)
    found = Materials(tmp_path, {"sick": data["sick"]})
    found._own_vectors(split)
    splits = found.split(split)
    assert [(p.text, p.hypothesis) for p in given] == [
        (p.text, p.hypothesis) for p in (*splits.train, *splits.dev)
    ]


@pytest.mark.parametrize(("choice_seeds", "dropout", "count"), [(1, 0.1, 4), (None, 0.2, 6)])
def test_validation_alone_chooses_the_dropout(data, monkeypatch, choice_seeds, dropout, count):
    validation = {0.1: [0.7, 0.5, 0.5], 0.2: [0.6, 0.6, 0.6]}
    test = {0.1: [0.1, 0.2, 0.3], 0.2: [0.05, 0.1, 0.15]}
    done = []

    def pretend(run, *_):
        p, seed = run.settings.dropout, run.settings.seed
        done.append((p, seed))
        scores = {"training": 1.0, "validation": validation[p][seed], "scored": test[p][seed]}
        figures = {name: {"accuracy": score} for name, score in scores.items()}
        return figures | {"best_epochs": [1], "baselines": {"majority": 0, "overlap": 0}}

    monkeypatch.setattr(runs, "_do", pretend)
    [row] = treelstm_np.reproduce(
        "sick/model-1/pretrained",
        data={"sick": data["sick"]},
        parses=data["sick"].parent / "trees.conllu",
        vectors="random:8",
        choice_seeds=choice_seeds,
        threads=1,
    )["rows"]
    assert (row["dropout"], row["test"]["values"]) == (dropout, test[dropout])
    assert row["test"]["sd"] == pytest.approx(np.std(test[dropout], ddof=1))
    assert row["interval"][0] < row["test"]["mean"] < row["interval"][1]
    assert len(done) == len(set(done)) == count


def test_what_is_missing_is_named_and_resuming_trains_only_what_is_new(cli, data, tiny, fits):
    command = ("reproduce", "*/model-1/pretrained", *tiny, "--seeds", 1)
    shown = cli(*command, *at_hand(data, "rte3"))
    assert "## rte3" in shown
    for line in ("snli/model-1/pretrained: SNLI is not at hand", "--data coliee=FOLDER"):
        assert line in shown.partition("## Not run")[2]
    assert "--resume" in cli(*command, *at_hand(data, "rte3"), fails=True)
    assert len(fits) == 2
    assert "## coliee" in cli(*command, *at_hand(data, "rte3", "coliee"), "--resume")
    assert len(fits) == 4


def test_experiments_run_in_the_order_asked_for():
    names = [e.name for e in grid.select(["rte3/chain", "SICK/model-2/", "rte3/chain"])]
    assert names == ["rte3/chain/pretrained", "sick/model-2/pretrained", "sick/model-2/own"]


def test_phrases_from_dependencies():
    def brackets(tree, j):
        return tree.words[j] or f"({' '.join(brackets(tree, k) for k in tree.children()[j])})"

    sentence = Tree(["the", "dog", "chases", "a", "cat"], [1, 2, -1, 4, 2])
    phrases = phrases_from(Tree.join([sentence, Tree(["Run"], [-1])]))
    assert brackets(phrases, phrases.root) == "(((the dog) chases (a cat)) Run)"
    assert phrases.text == "the dog chases a cat Run"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rte4"], "--list"),
        (["coliee"], "no experiment could be run"),
        (["--data", "somewhere"], "CORPUS=FOLDER"),
        (["--data", "mnli=."], "one of sick, rte3"),
        (["--data", "snli=absent"], "no such file"),
        (["--data", "snli=."], "has no snli_1.0_train"),
        (["--vectors", "snli=absent.txt"], "no vector file"),
        (["--set", "trees=chain"], "its own trees"),
        (["--set", "out=x"], "no setting 'out'"),
        (["--choice-seeds", 4], "1 to 3 seeds"),
    ],
)
def test_refusals_come_before_any_work(cli, fits, arguments, message):
    assert message in cli("reproduce", *arguments, fails=True)
    assert not fits
    assert not any(Path().iterdir())
