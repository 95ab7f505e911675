"""Fine-tuning: what a run takes over from its initial model, and what it refuses."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from treelstm_np import InputError, MissingResourceError, load, train

STILL = {"rate": 1e-12, "epochs": 1, "threads": 1}  # training that moves no weight


def two_way(pairs):
    merged = {"entailment": "entailment"}
    return [dataclasses.replace(p, label=merged.get(p.label, "not_entailment")) for p in pairs]


def logits(model, pairs):
    examples = model.prepare([pair.trees for pair in model.parse(pairs)])[0]
    return model.networks[0].forward(examples.batch(np.arange(len(pairs))))[0]


@pytest.mark.parametrize("preset", ["aligned", "paper-1"])
def test_weights_carry_over_between_two_and_three_labels(quick, corpus, preset):
    merged = dataclasses.replace(
        corpus, train=two_way(corpus.train), dev=two_way(corpus.dev), test=[]
    )
    three = quick(preset=preset)
    two = train(merged, init=three, **STILL)
    again = train(corpus, init=two, **STILL)
    z3, z2, split = (logits(model, corpus.test) for model in (three, two, again))
    assert (two.settings.preset, two.settings.hidden) == (preset, (6,))
    assert_allclose(z2[:, 0], z3[:, 0], atol=1e-5)
    assert_allclose(z2[:, 1], z3[:, 1:].mean(axis=1) + np.log(2), atol=1e-5)
    assert_allclose(np.logaddexp(split[:, 1], split[:, 2]), z2[:, 1], atol=1e-5)


def test_a_relatedness_output_is_dropped_or_added(quick, corpus):
    scored = {"train": [dataclasses.replace(p, relatedness=3.0) for p in corpus.train]}
    joint = quick(scored, members=1)
    labels_only = train(corpus, init=joint, members=3, **STILL)
    back = train(dataclasses.replace(corpus, **scored), init=labels_only, **STILL)
    wanted = logits(joint, corpus.test)[:, :3]
    assert_allclose(logits(labels_only, corpus.test), wanted, atol=1e-5)
    assert_allclose(logits(back, corpus.test)[:, :3], wanted, atol=1e-5)


def test_tuned_vectors_carry_over_and_new_words_get_the_sources(quick, corpus, tmp_path):
    first = quick({"train": corpus.train[:9], "dev": []}, preset="paper-1", tune_vectors=True)
    first.save(tmp_path / "first")
    train(corpus, init=tmp_path / "first", out=tmp_path / "second", **STILL)
    second = load(tmp_path / "second")
    assert len(second.lexicon.words) > len(first.lexicon.words)
    assert_allclose(logits(second, corpus.test), logits(first, corpus.test), atol=1e-5)
    new = [word not in first.lexicon.words for word in second.lexicon.words]
    assert_array_equal(second.tuned[0][new], second.lexicon.table[new])


def test_what_cannot_fit_is_refused(quick, corpus, tmp_path):
    path = tmp_path / "first"
    quick(preset="paper-1").save(path)
    for changes, message in (
        ({"hidden": 7}, r"hidden \(6,\), and cannot fit hidden 7"),
        ({"preset": "aligned"}, "cannot fit features"),
        ({"preset": "paper-2"}, "cannot fit hidden"),
        ({"cell": "nary"}, "cannot fit cell nary"),
        ({"out": path, "overwrite": True}, "one of the inputs"),
    ):
        with pytest.raises(InputError, match=message):
            train(corpus, init=path, **changes)
    with pytest.raises(MissingResourceError, match="other vectors"):
        train(corpus, init=path, vectors="random")
    assert train(corpus, init=path, preset="paper-1", hidden=6, **STILL).settings.head == (6,)
