import csv
import dataclasses
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import treelstm_np
from treelstm_np.cli.tune import parse_choices
from treelstm_np.data import synthetic
from treelstm_np.experiments import runs
from treelstm_np.experiments.space import Range, candidates
from treelstm_np.training import checkpoint

TINY = {"preset": "paper-1", "hidden": 4, "head": 4, "epochs": 2, "trees": "chain"}
TINY |= {"vectors": "random:8", "threads": 1}


@pytest.fixture
def tiny(files):
    trees = ("--parses", files / "trees.conllu", "--vectors", "random:8")
    return (*trees, "--preset", "paper-1", "--hidden", 4, "--epochs", 2, "--threads", 1)


def test_a_grid_has_every_combination():
    grid = candidates({"rate": [1, 2, 2], "hidden": [3, (4, 5)]}, None, 0)
    assert sorted(repr(list(c.values())) for c in grid) == [
        "[1, (4, 5)]",
        "[1, 3]",
        "[2, (4, 5)]",
        "[2, 3]",
    ]


def test_random_draws_are_seeded_and_follow_their_scale():
    space = {"rate": Range(1e-4, 1.0, log=True), "dropout": Range(0, 0.5), "hidden": Range(2, 4)}
    drawn = candidates(space, 400, 0)
    assert drawn[:10] == candidates(space, 10, 0) != candidates(space, 10, 1)
    assert {c["hidden"] for c in drawn} == {2, 3, 4}
    assert np.mean([c["rate"] < 0.01 for c in drawn]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([c["dropout"] < 0.1 for c in drawn]) == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize(
    ("typed", "parsed"),
    [
        ("Batch-Size = 8, 16,", ("batch_size", [8, 16])),
        ("hidden=150,300+200", ("hidden", [150, [300, 200]])),
        ("features=times+angle+plus", ("features", [["times", "angle", "plus"]])),
        ("clip=1e+1,5", ("clip", [10.0, 5])),
        ("dropout=0..0.5", ("dropout", Range(0, 0.5))),
        ("rate=log:1e-4..1e-2", ("rate", Range(1e-4, 1e-2, log=True))),
    ],
)
def test_choices_as_typed(typed, parsed):
    assert parse_choices(typed) == parsed


def test_train_with_the_saved_settings_repeats_the_winning_score(cli, files, tiny):
    data = (files / "sick/SICK_train.txt", "--dev", files / "sick/SICK_trial.txt")
    vary = ("--vary", "rate=1e-9,0.05", "--vary", "head=3,5+4")
    result = cli("tune", *data, *tiny, *vary, "--seeds", 2, "--json")
    scores = [row["score"] for row in result["ranking"]]
    assert [s["mean"] for s in scores] == sorted((s["mean"] for s in scores), reverse=True)
    assert scores[0]["mean"] > scores[-1]["mean"]
    assert scores[0]["sd"] == pytest.approx(np.std(scores[0]["values"], ddof=1))
    trained = cli(
        "train", *data, *tiny[:4], "--settings", "tuning/best.json", "--seed", 1, "--json"
    )
    assert trained["validation"]["accuracy"] == scores[0]["values"][1]
    assert trained["settings"]["rate"] == result["ranking"][0]["settings"]["rate"]


def test_folds_keep_a_text_together_and_do_not_choose_the_epoch(pairs, fits):
    shared = [dataclasses.replace(p, text=pairs[n // 4].text) for n, p in enumerate(pairs)]
    treelstm_np.tune(shared, cv=3, seeds=1, **TINY)
    left_out = []
    for _, train, dev in fits:
        assert not dev
        rest = [p for p in shared if p.id not in {q.id for q in train}]
        assert not {p.text for p in rest} & {p.text for p in train}
        left_out += [p.id for p in rest]
    assert sorted(left_out) == sorted(p.id for p in shared)


def test_coliee_folds_by_year(cli, files, tiny, fits):
    shown = cli("tune", files / "coliee", "--folds", "year", "--seeds", 1, *tiny)
    years = [sorted({p.year for p in train}) for _, train, _ in fits]
    assert years == [["H30", "R01"], ["H18", "R01"], ["H18", "H30"]]
    assert "by year (H18, H30, R01)" in shown


def test_the_table_by_year_agrees_with_the_out_of_fold_predictions(cli, files, tiny):
    options = ("--folds", "year", "--seeds", 2, "--keep-models", "--mistakes", 2, "--json")
    result = cli("tune", files / "coliee", *tiny, *options)
    rows = list(
        csv.DictReader(Path(result["predictions_file"]).read_text("utf-8-sig").splitlines())
    )
    assert len(rows) == result["all_folds"]["pairs"] == 100
    assert len(result["out_of_fold"]["mistakes"]) == 2
    for fold in result["folds"]:
        held = [row for row in rows if row["fold"] == row["year"] == fold["fold"]]
        right = np.mean([row["label"] == row["model_label"] for row in held])
        assert (len(held), right) == (fold["pairs"], fold["accuracy"]["values"][0])
        wrong = np.mean([int(row["seeds_wrong"]) for row in held]) / 2
        assert 1 - wrong == pytest.approx(fold["accuracy"]["mean"])
    row = rows[-1]
    again = cli("predict", row["model"], row["text"], row["hypothesis"], *tiny[:2], "--json")
    assert again["probabilities"]["entailment"] == pytest.approx(
        float(row["p_entailment"]), abs=1e-4
    )


def test_pairs_with_no_year_join_every_fold_and_are_never_scored(pairs, fits):
    years = ["H18", "H19", None, None]
    dated = [dataclasses.replace(p, year=years[n % 4]) for n, p in enumerate(pairs)]
    result = treelstm_np.tune(dated, cv="year", seeds=1, **TINY)
    assert [sum(p.year is None for p in train) for _, train, _ in fits] == [50, 50]
    assert [(row["fold"], row["pairs"]) for row in result["folds"]] == [("H18", 25), ("H19", 25)]


def test_every_run_can_start_from_one_model(pairs):
    first = treelstm_np.train(pairs, **TINY | {"epochs": 8})
    options = {"seeds": 1, "epochs": 1, "rate": 1e-12, "threads": 1}
    result = treelstm_np.tune(pairs[:60], pairs[60:], init=first, **options)
    assert result["ranking"][0]["score"]["mean"] == first.evaluate(pairs[60:])["accuracy"]
    assert result["best"]["preset"] == "paper-1"


def test_two_searches_never_replace_each_other_s_reports(pairs, monkeypatch):
    def search(**options):
        return treelstm_np.tune(pairs[:60], pairs[60:], seeds=1, out="tuning", **TINY, **options)

    fit = runs.fit_model

    def fit_while_another_starts(*arguments, **options):
        for resume in (False, True):
            with pytest.raises(treelstm_np.InputError, match="another command is writing"):
                search(resume=resume)
        return fit(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(runs, "fit_model", fit_while_another_starts)
        search(rate=0.5)
    search(rate=0.25, resume=True)
    saved = [Path("tuning", folder, "best.json").read_text() for folder in ("earlier/1", "")]
    assert [json.loads(text)["rate"] for text in saved] == [0.5, 0.25]


def test_a_report_never_replaces_an_input(cli, files, tiny):
    command = ("tune", files / "sick", *tiny, "--seeds", 1)
    cli(*command)
    again = ("--resume", "--settings", "tuning/best.json")
    assert "one of the inputs" in cli(*command, *again, fails=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_stops_the_workers(files, tiny):
    many = ("--seeds", 500, "--jobs", 2, "--threads", 2)
    command = [sys.executable, "-m", "treelstm_np", "tune", files / "sick", *tiny, *many]
    with subprocess.Popen(
        list(map(str, command)), stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            while process.poll() is None and not any(Path().glob("tuning/runs/*.json")):
                time.sleep(0.05)
            process.terminate()
            # The workers inherit this pipe, so it closes only when all of them have ended.
            _, messages = process.communicate(timeout=120)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 128 + signal.SIGTERM
    assert b"Traceback" not in messages


def test_no_test_pair_is_seen(cli, files, tiny, fits, pairs, monkeypatch):
    cli("tune", files / "sick", "--folds", 2, "--seeds", 1, *tiny)
    assert {p.id for _, train, _ in fits for p in train} == {p.id for p in pairs[:60]}

    fits.clear()
    dev = synthetic.splits()[1][:20]
    monkeypatch.setattr(synthetic, "splits", lambda: (pairs[:60], dev, None))
    treelstm_np.tune(seeds=1, **TINY)
    assert [(len(train), len(dev)) for _, train, dev in fits] == [(60, 20)]

    test = files / "sick/SICK_test_annotated.txt"
    for data in ([test], [files / "sick/SICK_train.txt", "--dev", test]):
        refusal = cli("tune", *data, *tiny, "--out", "other", fails=True)
        assert any(f"test {noun}" in refusal for noun in ("ones", "pairs", "examples"))


def test_an_interrupted_search_resumes_where_it_stopped(cli, files, tiny, fits, monkeypatch):
    command = ("tune", files / "sick", *tiny, "--vary", "dropout=0,0.3", "--folds", 2, "--seeds", 1)
    whole = cli(*command, "--json", "--out", "whole")
    fit = runs.fit_model

    def interrupted(*arguments, **options):
        if len(fits) == 7:
            raise KeyboardInterrupt
        return fit(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(runs, "fit_model", interrupted)
        assert "--resume" in cli(*command, fails=True)
    assert "--resume" in cli(*command, fails=True)
    assert cli(*command, "--json", "--resume")["ranking"] == whole["ranking"]
    assert len(fits) == 8


def test_other_data_or_vectors_are_not_mistaken_for_finished_runs(pairs, fits):
    options = TINY | {"seeds": 1, "out": "tuning", "resume": True}
    relabelled = [dataclasses.replace(pairs[0], label="neutral"), *pairs[1:60]]
    treelstm_np.tune(pairs[:60], pairs[60:], **options)
    treelstm_np.tune(pairs[:60], pairs[60:], **options)
    assert len(fits) == 1
    treelstm_np.tune(relabelled, pairs[60:], **options)
    treelstm_np.tune(pairs[:60], pairs[60:], **options | {"vectors": "random:9"})
    assert len(fits) == 3


def test_a_long_run_resumes_from_its_last_epoch(pairs, monkeypatch):
    monkeypatch.setattr(runs, "CHECKPOINT_PAIRS", 1)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    save, saved = checkpoint.Checkpoint.save, []

    def save_and_stop_once(self):
        save(self)
        saved.append(len(self.progress.history[0]))
        if saved == [1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        treelstm_np.tune(pairs[:60], pairs[60:], seeds=1, out="tuning", **TINY)
    treelstm_np.tune(pairs[:60], pairs[60:], seeds=1, out="tuning", resume=True, **TINY)
    assert saved == [1, 2]
    assert [path.suffix for path in Path("tuning/runs").iterdir()] == [".json"]


def test_parallel_runs_give_the_same_ranking(pairs):
    options = TINY | {"vary": {"rate": [0.01, 0.1]}, "cv": 2, "seeds": 1}
    assert treelstm_np.tune(pairs, jobs=2, **options) == treelstm_np.tune(pairs, jobs=1, **options)


@pytest.mark.parametrize("preset", ["aligned", "cascade", "paper-2", "paper-2-mlp", "tai"])
def test_every_preset_can_be_tuned(cli, files, tiny, preset):
    small = ("--preset", preset, "--set", "members=1")
    small += ("--set", "wordnet=false") * (preset in ("aligned", "cascade"))
    result = cli("tune", files / "sick", *tiny, *small, "--folds", 2, "--seeds", 1, "--json")
    assert result["metric"] == ("pearson" if preset == "tai" else "accuracy")
    assert len(result["ranking"][0]["score"]["values"]) == 2
    saved = json.loads(Path("tuning/best.json").read_text())
    assert saved.pop("wordnet", False) is False
    assert saved == {"preset": preset, "hidden": [4], "epochs": 2, "members": 1}


def test_a_candidate_that_diverges_ranks_last(pairs):
    result = treelstm_np.tune(pairs, vary={"rate": [1e38, 0.01]}, cv=2, seeds=1, **TINY)
    assert [row["score"] is None for row in result["ranking"]] == [False, True]
    assert result["best"]["rate"] == 0.01


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "dropot=0.1"], "no setting 'dropot'"),
        (["--vary", "dropout=0.1,2"], "below 1"),
        (["--vary", "dropout"], "NAME=VALUES"),
        (["--vary", "rate=0.1..1"], "--trials"),
        (["--vary", "rate=log:0..1", "--trials", 2], "no range"),
        (["--vary", "rate=a..b", "--trials", 2], "LOW..HIGH"),
        (["--vary", "rate=0.1..1", "--trials", 10**9], "candidates"),
        (["--vary", "rate=1", "--vary", "rate=2"], "once"),
        (["--vary", "seed=1,2"], "--seeds"),
        (["--split", "test"], "can only be"),
        (["--seeds", 0], "how many seeds"),
        (["--folds", 1], "from 2 up"),
        (["--folds", 500], "cannot fill"),
        (["--folds", "year"], "needs two years"),
        (["--folds", 2, "--dev", "dev.csv"], "choose one"),
        (["--metric", "pearson"], "learn relatedness"),
        (["--out", ".", "--resume"], "holds something else"),
    ],
)
def test_refusals_come_before_any_work(cli, files, tiny, fits, arguments, message):
    Path("best.json").write_text("mine")
    assert message in cli("tune", files / "sick", *tiny, *arguments, fails=True)
    assert not fits
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
