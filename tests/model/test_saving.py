"""Saved models and checkpoints: nothing is lost, overwritten or misread."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

from tests.training.test_learning import weights
from treelstm_np import InputError, MissingResourceError, load, storage, train
from treelstm_np.data.corpora import Splits
from treelstm_np.model.outputs import Out, claim_next_free
from treelstm_np.training import checkpoint, loop

STORED = Path(__file__).with_name("stored")
VARIANTS = {
    "aligned": {"projection": 3, "slots": 16},
    "paper-2": {"preset": "paper-2", "hidden": (4, 3)},
    "tuned vectors": {"preset": "paper-1", "tune_vectors": True},
    "tuned ensemble": {"projection": 3, "tune_vectors": True, "members": 2},
    "nary": {"preset": "paper-1", "cell": "nary", "trees": "constituency"},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_loaded_model_answers_as_the_saved_one(quick, corpus, tmp_path, variant):
    model = quick(**VARIANTS[variant])
    model.save(tmp_path / "model")
    wanted = model.predict_many(corpus.test).probabilities
    assert_array_equal(load(tmp_path / "model").predict_many(corpus.test).probabilities, wanted)
    reference = load(tmp_path / "model", backend="numpy").predict_many(corpus.test)
    assert_allclose(reference.probabilities, wanted, atol=1e-5)


@pytest.mark.parametrize("variant", ["aligned", "tuned vectors"])
@pytest.mark.parametrize("stop", [1, 2, 3])
def test_resuming_ends_at_the_same_weights(quick, monkeypatch, tmp_path, variant, stop):
    unbroken, train_epoch, calls = quick(**VARIANTS[variant]), loop.train_epoch, []

    def interrupted(*arguments):
        calls.append(train_epoch(*arguments))
        if len(calls) == stop * len(unbroken.networks):
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(loop, "train_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        quick(out=tmp_path / "model", **VARIANTS[variant])
    resumed = quick(out=tmp_path / "model", resume=True, **VARIANTS[variant])
    assert len(calls) == unbroken.report["epochs_run"] + 1  # only the broken epoch is run again
    assert_array_equal(weights(resumed), weights(unbroken))
    assert_array_equal(resumed.tuned, unbroken.tuned)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.png"]


KILLED = """
import os, sys
from treelstm_np import train
from treelstm_np.data import synthetic
from treelstm_np.data.corpora import Splits
from treelstm_np.training.checkpoint import Checkpoint

save = Checkpoint.save
Checkpoint.save = lambda *arguments: (save(*arguments), os._exit(9))
data = Splits("synthetic", synthetic.splits()[0][:90], [], [], synthetic=True)
train(data, hidden=6, head=6, epochs=3, threads=1, rule_pairs=40, out=sys.argv[1])
"""


def test_a_killed_run_resumes_in_another_process(quick, tmp_path):
    other_hashes = os.environ | {"PYTHONHASHSEED": "77"}
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "model"], env=other_hashes)
    assert killed.returncode == 9
    with pytest.raises(InputError, match="unfinished run"):
        quick({"dev": []}, rule_pairs=40, out=tmp_path / "model")
    with pytest.raises(InputError, match="different seed"):
        quick({"dev": []}, rule_pairs=40, out=tmp_path / "model", resume=True, seed=1)
    with pytest.raises(InputError, match="different data"):
        quick(rule_pairs=40, out=tmp_path / "model", resume=True)
    resumed = quick({"dev": []}, rule_pairs=40, out=tmp_path / "model", resume=True)
    assert_array_equal(weights(resumed), weights(quick({"dev": []}, rule_pairs=40)))


def test_nothing_is_overwritten_unasked(quick, tmp_path):
    path = tmp_path / "model"
    path.write_text("earlier")
    with pytest.raises(InputError, match="exists already"):
        quick(out=path)
    with pytest.raises(InputError, match="exists already"):
        quick().save(path)
    with pytest.raises(InputError, match="not a treelstm-np model"):
        quick(out=path, resume=True)
    assert path.read_text() == "earlier"


def test_files_that_are_not_sound_models_are_refused(quick, monkeypatch, tmp_path):
    model, path = quick(), tmp_path / "model"
    model.save(path)
    whole = path.read_bytes()
    for content, message in (
        (whole[:-10], "cut short"),
        (b"", "cut short"),
        (b"pair_ID\tsentence_A", "not a treelstm-np model"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            load(path)
    save_file({"weight": np.zeros(3)}, path)
    with pytest.raises(InputError, match="not a treelstm-np model"):
        load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        model.save(path, overwrite=True)
    with pytest.raises(InputError, match="upgrade treelstm-np"):
        load(path)


def test_unseen_words_get_their_real_vectors_or_a_plain_error(tmp_path):
    glove, path = tmp_path / "glove.txt", tmp_path / "model"
    glove.write_text("hen 1 0\nowl 0 1\nsits 1 1\nflies 2 0\nwren 3 4\n")
    pairs = [("hen sits", "hen sits", "entailment"), ("owl flies", "hen sits", "not_entailment")]
    options = {"preset": "paper-1", "hidden": 2, "epochs": 1, "trees": "chain"}
    train(pairs, [("owl sits", "hen flies", "not_entailment")], vectors=glove, out=path, **options)
    table, rows = load(path).lexicon.embed(["wren", "hen"])
    assert table[rows].tolist() == [[3, 4], [1, 0]]
    note = load(path).lexicon.coverage({"hen", "wren", "dodo"})
    assert note == "Vectors: training saw 1 of the 3 words, and its source has 1 of the others."
    moved = glove.rename(tmp_path / "moved.txt")
    assert load(path).predict("hen sits", "owl flies").label
    with pytest.raises(MissingResourceError, match=r"has not seen 'wren'.*glove\.txt"):
        load(path).predict("wren sits", "owl flies")
    assert load(path, vectors=moved).predict("wren sits", "owl flies").label


def check_stored_answers(model, name, tolerance):
    for text, hypothesis, wanted in json.loads((STORED / "answers.json").read_text())[name]:
        assert model.predict(text, hypothesis).probabilities == pytest.approx(wanted, abs=tolerance)


@pytest.mark.parametrize(
    "name", ["aligned-1", "paper-1-1", "aligned-2", "aligned-3", "logic-3", "trees-3"]
)
def test_a_model_of_each_format_still_gives_its_answers(name):
    """A change to features or layers that fails this needs a new version and a migration."""
    check_stored_answers(load(STORED / f"{name}.model"), name, 1e-4)


def test_an_older_sentence_network_sees_the_children_that_it_was_trained_on(monkeypatch):
    record, arrays = storage.read(STORED / "paper-1-1.model", "model")
    record["settings"]["recurrence"] = False  # which that network used to ignore
    monkeypatch.setattr(storage, "read", lambda *_: (record, arrays))
    check_stored_answers(load("model"), "paper-1-1", 1e-4)


def test_a_migrated_model_reads_its_own_features_and_saves_again(tmp_path):
    model = load(STORED / "aligned-1.model")
    assert model.settings.node_features == 59
    assert model.evaluate([("A dog runs", "A dog runs", "entailment")])["seen"] is None
    assert list(model.baselines.predict([])) == ["majority"]
    model.save(tmp_path / "again")
    check_stored_answers(load(tmp_path / "again"), "aligned-1", 1e-4)


def test_a_checkpoint_of_format_1_resumes_to_the_model_that_its_release_reached(quick, tmp_path):
    shutil.copy(STORED / "aligned-1.checkpoint", tmp_path / "model.checkpoint")
    model = quick(out=tmp_path / "model", resume=True, hidden=3, head=3, dropout=0)
    check_stored_answers(model, "aligned-1.checkpoint", 1e-3)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("variant", ["aligned", "cascade", "tuned"])
def test_an_older_checkpoint_keeps_the_settings_that_it_began_with(
    parsed, tmp_path, variant, version
):
    """`settled.json` has the settings with which each format's own commit ended these runs."""
    name = f"scored-{variant}-{version}"
    shutil.copy(STORED / f"{name}.checkpoint", tmp_path / "model.checkpoint")
    begun = storage.read(tmp_path / "model.checkpoint", "checkpoint")[0]["history"][0]
    pairs = [dataclasses.replace(p, relatedness=1.0 + n % 5) for n, p in enumerate(parsed[:60])]
    options = {
        "aligned": {"vectors": "random"},
        "cascade": {"vectors": "random", "preset": "cascade"},
        "tuned": {"tune_vectors": True, "projection": 2},
    }[variant] | {"wordnet": False, "hidden": 2, "head": 2, "epochs": 2, "threads": 1}
    data = Splits("own", pairs, [], [], synthetic=variant == "tuned")
    model = train(data, out=tmp_path / "model", resume=True, **options)

    wanted = json.loads((STORED / "settled.json").read_text())[name]
    found = json.loads(json.dumps(dataclasses.asdict(model.settings)))
    assert {key: found[key] for key in wanted} == wanted
    assert model.report["history"][0][: len(begun)] == begun


def test_weights_that_do_not_fit_the_settings_are_refused(tmp_path):
    record, arrays = storage.read(STORED / "aligned-2.model", "model")
    record["settings"]["hidden"] = [5]
    storage.write(tmp_path / "model", "model", record, arrays)
    with pytest.raises(InputError, match="do not fit its settings"):
        load(tmp_path / "model")


def interrupt_second_epoch(monkeypatch):
    train_epoch, calls = loop.train_epoch, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(loop, "train_epoch", interrupted)


def test_a_users_picture_is_neither_replaced_nor_claimed(quick, monkeypatch, tmp_path):
    path, picture = tmp_path / "results", tmp_path / "results.png"
    picture.write_text("mine")
    for resume in (False, True):
        with pytest.raises(InputError, match=r"results\.png"):
            quick(out=path, resume=resume)
    picture.unlink()
    quick(out=path, preset="paper-1")
    picture.unlink()
    assert quick(out=path, preset="paper-1", resume=True).report["curve"] == str(picture)
    assert picture.read_bytes().startswith(b"\x89PNG")
    picture.write_text("mine")
    assert quick(out=path, preset="paper-1", resume=True).report["curve"] is None
    assert picture.read_text() == "mine"


def test_resuming_refuses_other_arithmetic_only_where_it_matters(quick, monkeypatch, tmp_path):
    interrupt_second_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        quick(out=tmp_path / "one", members=1)
    for name, value in (("threads", 2), ("backend", "numpy")):
        with pytest.raises(InputError, match=f"different {name}"):
            quick(out=tmp_path / "one", members=1, resume=True, **{name: value})
    interrupt_second_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        quick(out=tmp_path / "three", members=3, threads=3)
    resumed = quick(out=tmp_path / "three", members=3, resume=True, threads=2)
    assert_array_equal(weights(resumed), weights(quick(members=3)))


def test_resuming_with_no_out_finds_its_own_run(quick, monkeypatch, tmp_path):
    def run(**changes):
        return quick(preset="paper-1", out=Out.NEXT_FREE, **changes).report["model"]

    monkeypatch.chdir(tmp_path)
    assert run(seed=1) == "model.safetensors"
    assert run(seed=2, resume=True) == "model-2.safetensors"  # stopped before its first checkpoint
    for seed in (3, 4):
        interrupt_second_epoch(monkeypatch)
        with pytest.raises(KeyboardInterrupt):
            run(seed=seed)
    Path("model.safetensors").unlink()
    with pytest.raises(InputError, match="different seed"):
        run(seed=5, resume=True)
    assert run(seed=3, resume=True) == "model-3.safetensors"
    assert run(seed=2, resume=True) == "model-2.safetensors"


def test_two_runs_at_once_take_two_names(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("model-2.safetensors.png").write_text("mine")
    with claim_next_free() as first, claim_next_free() as second:
        assert (first.model.name, second.model.name) == ("model.safetensors", "model-3.safetensors")
