import dataclasses

import numpy as np
import pytest

import treelstm_np
from treelstm_np.cascade import distributional, stages
from treelstm_np.cascade.band import learn_amounts, learn_band
from treelstm_np.errors import InputError
from treelstm_np.networks.objective import Targets
from treelstm_np.settings import Settings
from treelstm_np.training import loop


def first_scores(model, pairs):
    trees = [pair.trees for pair in model.parse(pairs)]
    return model.cascade.first_scores(trees, model.lexicon.embed, model.settings)


def without_scores(pairs):
    return [dataclasses.replace(pair, relatedness=None) for pair in pairs]


def test_only_borderline_pairs_reach_the_tree_lstm(model, splits, monkeypatch):
    [network], seen = model.networks, []
    prepare = network.prepare
    monkeypatch.setattr(
        network, "prepare", lambda trees, *rest: seen.extend(trees) or prepare(trees, *rest)
    )
    pairs = model.parse(splits.test)
    sent = model.cascade.band.borderline(first_scores(model, pairs))
    assert 0.2 < sent.mean() < 0.8
    model.answer([pair for pair, borderline in zip(pairs, sent, strict=True) if not borderline])
    assert seen == []
    answers = model.answer(pairs)
    assert seen == [pair.trees for pair, borderline in zip(pairs, sent, strict=True) if borderline]
    alone = model.ask_networks(pairs).probabilities
    assert np.allclose(answers.probabilities[sent], alone[sent], atol=1e-5)


def test_no_gold_answer_is_used_in_prediction(model, splits):
    bare = [(pair.text, pair.hypothesis) for pair in splits.test]
    wrong = [(*pair, "contradiction", 1.0) for pair in bare]
    right = list(model.predict_many(splits.test))
    assert list(model.predict_many(bare)) == list(model.predict_many(wrong)) == right


def test_the_predicted_label_moves_the_score(model, splits):
    first, answers = first_scores(model, splits.test), model.predict_many(splits.test)
    amounts = dict(zip(model.labels, model.cascade.amounts, strict=True))
    moved = first + [amounts[label] for label in answers.chosen]
    assert np.allclose(answers.relatedness, moved.clip(1, 5))
    assert len(set(amounts.values())) > 1


def test_a_good_structural_module_lowers_the_error_on_new_pairs(model, splits):
    pairs = model.parse([*splits.train, *splits.dev, *splits.test])
    trees, embed = [pair.trees for pair in pairs], model.lexicon.embed
    y = np.array([model.labels.index(pair.label) for pair in pairs])
    gold, oracle = np.array([pair.relatedness for pair in pairs]), np.eye(3)[y]
    train, dev, test = np.split(np.arange(len(y)), [len(splits.train), -len(splits.test)])
    settings = model.settings
    cascade, _ = stages.learn_cascade(
        settings, trees, embed, Targets(y, gold), [(train, dev)], oracle[dev]
    )
    first = cascade.first_scores([trees[n] for n in test], embed, settings)
    revised = cascade.finish(first, oracle[test].__getitem__).revised
    assert np.mean((revised - gold[test]) ** 2) < 0.8 * np.mean((first - gold[test]) ** 2)


def test_band_and_amounts_come_from_predictions_for_the_validation_pairs(model, splits):
    first, pairs = first_scores(model, splits.dev), model.parse(splits.dev)
    y = np.array([model.labels.index(pair.label) for pair in pairs])
    structural = model.ask_networks(pairs).probabilities.argmax(axis=1)
    assert model.cascade.band == learn_band(
        first, y, structural, 3, model.settings.cascade_tolerance
    )
    predicted = model.answer(pairs).probabilities.argmax(axis=1)
    gold = np.array([pair.relatedness for pair in pairs])
    assert (predicted != y).any()
    assert model.cascade.amounts == learn_amounts(first, predicted, gold, 3)


def test_a_held_out_pairs_score_does_not_shape_its_own_first_score(model, splits):
    """With folds, every pair is training data for some network."""
    trees = [pair.trees for pair in model.parse(splits.dev)]
    even, odd = np.arange(0, len(trees), 2), np.arange(1, len(trees), 2)
    gold = np.array([pair.relatedness for pair in splits.dev])

    def first(scores):
        targets, structural = (
            Targets(np.zeros(len(trees), np.intp), scores),
            np.ones((len(trees), 3)),
        )
        folds = [(even, odd), (odd, even)]
        args = Settings("paper-1"), trees, model.lexicon.embed, targets, folds, structural
        return stages.learn_cascade(*args)[1].first

    changed = gold.copy()
    changed[odd] = 6 - gold[odd]
    assert (first(changed)[odd] == first(gold)[odd]).all()
    assert (first(changed)[even] != first(gold)[even]).any()


def test_the_first_stage_learns_from_the_training_pairs_alone(model, splits):
    trees = [pair.trees for pair in model.parse(splits.train)]
    counts = distributional.count_words(trees)
    features = distributional.describe(trees, model.lexicon.embed, model.settings, counts)
    gold = np.array([pair.relatedness for pair in splits.train], np.float32)
    assert model.cascade.weights == pytest.approx(distributional.learn_weights(features, gold))


def test_it_is_saved_and_loaded(model, splits, tmp_path):
    model.save(tmp_path / "m")
    loaded = treelstm_np.load(tmp_path / "m")
    assert loaded.cascade == model.cascade
    assert loaded.evaluate(splits.test).items() >= model.report["test"].items()
    assert 1 <= loaded.predict("A dog chases a cat", "A cat is chased by a dog").relatedness <= 5


def test_a_resumed_run_ends_in_the_same_cascade(model, train, splits, tmp_path, monkeypatch):
    epochs, train_epoch = [], loop.train_epoch

    def stop_in_the_third(*arguments):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(loop, "train_epoch", stop_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        train(splits, out=tmp_path / "m")
    assert train(splits, out=tmp_path / "m", resume=True).cascade == model.cascade
    assert len(epochs) < 3 + model.report["epochs_run"]  # it did not start again


def test_two_labels_some_scores_and_no_validation_file_will_do(train, splits):
    pairs = [
        dataclasses.replace(p, label=p.label if p.label == "entailment" else "not_entailment")
        for p in splits.train[::2] + without_scores(splits.train[1::2])
    ]
    model = train(
        dataclasses.replace(splits, train=pairs, dev=[], test=[]), members=2, folds=3, epochs=1
    )
    assert len(model.cascade.amounts) == 2
    assert model.report["validation"]["pearson"] > 0.5


def test_it_goes_round_another_presets_network_and_trees(train, splits):
    model = train(splits, preset="paper-1", cascade=True, trees="constituency", epochs=1)
    assert model.report["test"]["pearson"] > 0.5
    assert len(model.predict_many([])) == 0


@pytest.mark.parametrize(("part", "name"), [("train", "training"), ("dev", "validation")])
def test_pairs_with_no_scores_are_refused_before_training(train, splits, monkeypatch, part, name):
    monkeypatch.delattr(loop, "train_epoch")
    with pytest.raises(InputError, match=f"the {name} pairs have none"):
        train(dataclasses.replace(splits, **{part: without_scores(getattr(splits, part))}))
