"""What a run learns, keeps and reports."""

import dataclasses
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tqdm import tqdm

from treelstm_np import InputError, Pair, load, train
from treelstm_np.aligned.automatic import choose_settings
from treelstm_np.model.fitting import folds_of
from treelstm_np.settings import settings_for
from treelstm_np.tasks import get_task
from treelstm_np.training import loop
from treelstm_np.training.fit import DivergedError
from treelstm_np.training.predictions import calibrate, for_ensemble


def weights(model):
    return np.concatenate([network.parameters.values for network in model.networks])


@pytest.mark.parametrize(
    ("preset", "backend"), [("paper-1", "cython"), ("paper-1", "numpy"), ("aligned", "cython")]
)
def test_twenty_pairs_can_be_overfitted(quick, corpus, preset, backend):
    model = quick(
        {"train": corpus.train[:20]},
        preset=preset,
        backend=backend,
        **{"hidden": 16, "head": 16, "epochs": 70, "min_epochs": 70, "patience": 70, "rate": 0.03},
        **{"dropout": 0, "l2": 0, "average": 0, "members": 1},
    )
    assert model.report["training"]["accuracy"] == 1


def test_the_default_model_beats_the_baselines_on_the_built_in_corpus():
    report = train(epochs=2, members=1, threads=1).report
    assert report["test"]["accuracy"] > report["baselines"].pop("proof") + 0.1
    assert report["test"]["accuracy"] > max(report["baselines"].values()) + 0.3


@pytest.mark.parametrize("preset", ["paper-1", "aligned"])
def test_the_seed_decides_the_model(quick, preset):
    first, again, other = (weights(quick({"dev": []}, preset=preset, seed=s)) for s in (3, 3, 4))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_test_split_has_no_say_in_the_model(quick, corpus):
    one, two = quick(), quick({"test": corpus.test[:5]})
    assert_array_equal(weights(one), weights(two))
    assert_array_equal(one.readout.W, two.readout.W)


def test_early_stopping_keeps_the_best_epoch(quick):
    model = quick(preset="paper-1", epochs=60, patience=2)
    (history,), (best,) = model.report["history"], model.report["best_epochs"]
    assert len(history) == best + 2
    assert model.report["validation"]["accuracy"] == max(epoch["accuracy"] for epoch in history)
    assert_array_equal(weights(model), weights(quick(preset="paper-1", epochs=best)))


def test_a_loss_that_is_not_finite_keeps_the_last_good_model(quick, monkeypatch, tmp_path):
    good, train_epoch, calls = quick(preset="paper-1", epochs=2), loop.train_epoch, []

    def spoilt(network, *rest):
        calls.append(network)
        if len(calls) == 3:
            network.parameters.values[:] = np.nan
        return train_epoch(network, *rest)

    monkeypatch.setattr(loop, "train_epoch", spoilt)
    with pytest.raises(DivergedError, match="after 2 good epochs"):
        quick(preset="paper-1", out=tmp_path / "model")
    assert_array_equal(weights(load(tmp_path / "model")), weights(good))


def test_folds_are_stratified_and_keep_a_text_together():
    labels = ["entailment"] * 3 + ["neutral"]
    pairs = [Pair(f"text {n // 2}", str(n), labels[n // 2 % 4]) for n in range(80)]
    folds = folds_of(get_task("entailment"), pairs, 5, seed=0)
    assert_array_equal(folds[::2], folds[1::2])
    assert np.bincount(folds).tolist() == [16] * 5
    assert np.bincount(folds[[p.label == "neutral" for p in pairs]]).tolist() == [4] * 5
    assert not np.array_equal(folds, folds_of(get_task("entailment"), pairs, 5, seed=1))


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    true = rng.normal(size=(4000, 3))
    y = (true + rng.gumbel(size=true.shape)).argmax(axis=1)  # a draw from softmax(true)
    readout = calibrate(settings_for("paper-1"), 5 * true, y, 3)
    assert_allclose(readout.W, np.eye(3) / 5, atol=0.02)


def test_automatic_settings_follow_the_data_but_obey_the_user(parsed):
    def suited(pairs, **changes):
        return choose_settings(settings_for(**changes), pairs, [], synthetic=False)

    few, many = suited(parsed), suited(parsed * 30)
    assert (few.projection, few.relatedness_weight, few.wordnet) == (0, 0, True)
    assert many.projection > 0
    assert few.annotations == ("lemmas", "tags", "relations")
    assert suited([dataclasses.replace(p, relatedness=3) for p in parsed]).relatedness_weight > 0
    assert suited(parsed, hidden=7, wordnet=False).hidden == (7,)
    tuned = suited(parsed, tune_vectors=True)
    assert tuned.members == few.members > 1
    assert tuned.projection > 0


def test_trees_with_no_lemmas_or_tags_train_the_default(parsed):
    def bare(tree):
        return type(tree)(tree.words, tree.parents)

    pairs = [(bare(p.text_tree), bare(p.hypothesis_tree), p.label) for p in parsed]
    model = train(pairs, vectors="random", wordnet=False, members=1, epochs=1, threads=1)
    assert model.settings.annotations == ()
    assert model.predict(*pairs[0][:2]).label in model.labels


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hidden": 0}, "each from 1 to"),
        ({"dropout": 1}, "below 1"),
        ({"dropout": float("nan")}, "dropout must be a number"),
        ({"epochs": 2.5}, "whole number"),
        ({"hiden": 3}, "no setting 'hiden'"),
        ({"preset": "paper-9"}, "no preset"),
        ({"cell": "nary"}, "constituency"),
        ({"hidden": (3, 3)}, "one hidden size"),
        ({"tune_vectors": True, "projection": 0}, "nothing without projection"),
        ({"preset": "tai"}, "have no scores"),
    ],
)
def test_bad_settings_are_named(quick, changes, message):
    with pytest.raises(InputError, match=message):
        quick(**changes)


def test_an_ensembles_weights_do_not_depend_on_the_threads(quick):
    one, three = (quick({"dev": []}, members=4, threads=threads) for threads in (1, 3))
    assert_array_equal(weights(one), weights(three))
    assert_array_equal(one.readout.W, three.readout.W)


def test_calibration_out_of_fold_suits_the_ensembles_mean():
    rng = np.random.default_rng(0)
    true = 0.6 * rng.normal(size=(20_000, 3))
    y = (true + rng.gumbel(size=true.shape)).argmax(axis=1)
    members = true + 0.6 * rng.normal(size=(10, *true.shape))
    settings, mean = settings_for("paper-1"), members.mean(axis=0)
    single, wanted = (calibrate(settings, outputs, y, 3) for outputs in (members[0], mean))
    assert single.W[0, 0] < 0.6 * wanted.W[0, 0]
    assert_allclose(for_ensemble(single, members, mean).W, wanted.W, rtol=0.12)


def test_validation_baselines_are_scored_on_pairs_that_they_did_not_learn():
    labels = np.random.default_rng(0).choice(["entailment", "neutral"], 200)
    words = [" ".join(f"w{n}x{k}" for k in range(5)) for n in range(200)]  # easy to memorise
    pairs = [(f"text {n}", words[n], str(label)) for n, label in enumerate(labels)]
    tiny = {"preset": "paper-1", "hidden": 2, "epochs": 1, "trees": "chain", "vectors": "random:4"}
    report = train(pairs, members=4, folds=4, **tiny).report
    assert (report["validation_folds"], report["validation"]["pairs"]) == (4, 200)
    assert report["baselines"]["hypothesis_only"] < 0.65


def test_every_member_tunes_its_vectors_and_prediction_agrees_with_training(quick, corpus):
    model = quick(tune_vectors=True, projection=3, members=2, vector_rate=2.0)
    tables = [model.lexicon.table, *model.tuned]
    assert len({table.tobytes() for table in tables}) == 3
    scores = model.evaluate(dataclasses.replace(p, split=None) for p in corpus.dev)
    wanted = model.report["validation"]["calibration_error"]
    assert scores["calibration_error"] == pytest.approx(wanted, abs=1e-6)


def test_seeds_give_the_mean_and_spread_of_separate_runs(quick):
    model = quick(preset="paper-1", seed=4, seeds=3)
    apart = [quick(preset="paper-1", seed=seed) for seed in (4, 5, 6)]
    values = [each.report["test"]["accuracy"] for each in apart]
    figure = {"mean": np.mean(values), "sd": np.std(values, ddof=1), "values": values}
    assert model.report["seeds"]["test"]["accuracy"] == figure
    assert_array_equal(weights(model), weights(apart[0]))


def test_an_empty_list_is_not_the_built_in_corpus():
    with pytest.raises(InputError, match="no pairs"):
        train([])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_member_that_diverges_drops_the_later_ones_on_any_threads(quick, monkeypatch, threads):
    train_epoch = loop.train_epoch

    def spoilt(network, optimiser, examples, targets, pairs, rng, advance):
        _, m, epoch = rng.bit_generator.seed_seq.entropy
        loss = train_epoch(network, optimiser, examples, targets, pairs, rng, advance)
        return np.nan if (m, epoch) == (1, 2) else loss

    monkeypatch.setattr(loop, "train_epoch", spoilt)
    with pytest.raises(DivergedError) as raised:
        quick(members=4, threads=threads)
    assert list(map(len, raised.value.model.report["history"])) == [3, 1]


def test_only_the_calling_thread_draws_the_bar(quick, monkeypatch):
    """Otherwise Ctrl-C in the middle of a redraw leaves the other threads waiting for ever."""
    drawers = set()
    monkeypatch.setattr(tqdm, "refresh", lambda *_, **__: drawers.add(threading.current_thread()))
    quick(members=4, threads=2, progress=True)
    assert drawers == {threading.current_thread()}
