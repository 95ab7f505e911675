"""The figures of an explanation, each against another way to get it."""

import dataclasses
import functools
import json
import pickle
from unittest.mock import Mock

import numpy as np
import pytest

import treelstm_np
from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.inference import proof
from treelstm_np.aligned.layers import contrast, pooling, sparse_linear
from treelstm_np.aligned.matching import Link
from treelstm_np.cells import Inputs, child_sum
from treelstm_np.data import synthetic
from treelstm_np.data.corpora import Splits
from treelstm_np.errors import InputError
from treelstm_np.model.explanation.deletion import delete
from treelstm_np.networks.parameters import Parameters
from treelstm_np.settings import PRESETS, Settings
from treelstm_np.training.predictions import Predictions
from treelstm_np.trees import Tree
from treelstm_np.viz.pages import LAYOUTS
from treelstm_np.viz.sides import LINKS, MISMATCHES, NOTES, Edit, Step

TEXT, HYPOTHESIS = "a dog chases a cat", "a cat chases a small dog"
WITHOUT_SMALL = "a cat chases a dog"
STEP = 1e-6
VARIANTS = {name: {"preset": name} for name in PRESETS if Settings(name).trees != "given"} | {
    "aligned": {"projection": 4, "members": 2, "slots": 4096},
    "paper-2": {"preset": "paper-2", "hidden": (6, 5, 4)},
    "ensemble": {"preset": "paper-1", "members": 2},
    "literal": {"preset": "paper-1", "node_input": "literal"},
    "chain": {"preset": "paper-1", "trees": "chain"},
    "nary": {"preset": "paper-1", "trees": "constituency", "cell": "nary"},
    "aligned nary": {"trees": "constituency", "cell": "nary"},
    "aligned chain": {"structure": "chain"},
    "few features": {"node_features": 80},
    "bag": {"structure": "bag"},
    "unaligned": {"alignment": False, "slots": 4096},
}
TINY = {"hidden": 6, "head": 5, "epochs": 2, "members": 1, "threads": 1}


@functools.cache
def tiny_model(variant):
    score = {"entailment": 4.6, "neutral": 2.5, "contradiction": 3.6}
    train, dev, _ = (
        [dataclasses.replace(pair, relatedness=score[pair.label]) for pair in part[:60]]
        for part in synthetic.splits()
    )
    splits = Splits("tiny", train, dev, [], synthetic=True)
    plain = {} if "preset" in VARIANTS[variant] else {"rule_pairs": 0}
    return treelstm_np.train(splits, **TINY | plain | VARIANTS[variant])


def in_double_precision(variant):
    """A copy that finite differences can be trusted on."""
    model = pickle.loads(pickle.dumps(tiny_model(variant)))
    model.lexicon.table = model.lexicon.table.astype(float)
    for network in model.networks:
        network.parameters = Parameters(network.parameters.weights, np.float64)
        network.parameters.weights["head"]["b0"] += 0.5  # so that some rectified unit is active
    return model


def one_batch(model):
    pair = model.parse([treelstm_np.Pair(TEXT, HYPOTHESIS)])[0]
    return model.networks[0].prepare([pair.trees], model.lexicon.embed).batch(np.array([0]))


def log_odds(model, batch, label):
    outputs = np.mean([network.forward(batch)[0] for network in model.networks], axis=0)
    p = next(iter(model.readout.answer(model.settings, model.labels, outputs))).probabilities[label]
    return np.log(p / (1 - p))


def both_sides(explanation, name):
    sides = (explanation.text, explanation.hypothesis)
    return np.concatenate([getattr(side, name) for side in sides], axis=-1)


@pytest.mark.parametrize("label", [None, "contradiction"])
@pytest.mark.parametrize(
    "variant", ["paper-1", "paper-2", "tai", "ensemble", "literal", "chain", "nary"]
)
def test_the_gradient_is_the_slope_of_the_log_odds_as_a_word_is_scaled(variant, label):
    model = in_double_precision(variant)
    explanation, batch = model.explain(TEXT, HYPOTHESIS, label=label), one_batch(model)
    x = batch.inputs.table[batch.inputs.rows]

    def scaled(change):
        inputs = Inputs(x * (1 + change[:, None]), np.arange(len(x)))
        return log_odds(model, batch._replace(inputs=inputs), label or explanation.label)

    slopes = [(scaled(change) - scaled(-change)) / (2 * STEP) for change in STEP * np.eye(len(x))]
    assert np.abs(slopes).max() > 1e-5
    np.testing.assert_allclose(both_sides(explanation, "gradient"), slopes, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("variant", ["aligned", "aligned nary", "aligned chain", "unaligned"])
def test_the_aligned_gradient_is_the_slope_as_all_that_a_node_reads_is_scaled(variant, monkeypatch):
    model = in_double_precision(variant)
    batch = one_batch(model)
    # Features tie for their maximum, where there is no slope. A little noise parts them.
    content = np.array(NAMES) == "content"  # this also weighs the mean, which is held still
    noise = np.random.default_rng(0).uniform(0.01, 0.1, batch.features.shape)
    batch = batch._replace(features=batch.features + noise * ~content)
    examples = Mock(["batch"], batch=lambda pairs: batch)
    monkeypatch.setattr(model.networks[0], "prepare", lambda *given: examples)
    uniform = Predictions(model.labels, np.ones((1, 3)) / 3, None)  # one batch allows no deletions
    monkeypatch.setattr(model, "predictions", lambda trees: uniform.select([0] * len(trees)))
    explanation = model.explain(TEXT, HYPOTHESIS)
    vectors, mean, sparse = contrast.forward, pooling.mean_weights, sparse_linear.forward
    weight = batch.features[:, NAMES.index("content")]
    monkeypatch.setattr(pooling, "mean_weights", lambda _, starts: mean(weight, starts))

    def scaled(change):
        factor = 1 + change[:, None]
        monkeypatch.setattr(contrast, "forward", lambda *given: vectors(*given) * factor)
        monkeypatch.setattr(sparse_linear, "forward", lambda *given: sparse(*given) * factor)
        changed = batch._replace(features=batch.features * factor)
        return log_odds(model, changed, explanation.label)

    changes = STEP * np.eye(len(batch.features))
    slopes = [(scaled(change) - scaled(-change)) / (2 * STEP) for change in changes]
    assert np.abs(slopes).max() > 1e-5
    np.testing.assert_allclose(both_sides(explanation, "gradient"), slopes, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("variant", ["aligned", "ensemble", "chain", "nary"])
def test_influence_is_what_predicting_without_the_word_gives(variant):
    model = in_double_precision(variant)
    explanation = model.explain(TEXT, HYPOTHESIS, label="entailment")
    p = np.array(
        [model.predict(TEXT, h).probabilities["entailment"] for h in (HYPOTHESIS, WITHOUT_SMALL)]
    )
    whole, without = np.log(p / (1 - p))
    side = explanation.hypothesis
    assert abs(whole - without) > 1e-6
    assert side.influence[side.tree.words.index("small")] == pytest.approx(
        whole - without, rel=1e-3
    )


@pytest.mark.parametrize("variant", ["paper-2", "ensemble"])
def test_forget_gates_are_those_of_the_reference_cell(variant):
    model = tiny_model(variant)
    batch, gates = one_batch(model), []
    for network in model.networks:
        inputs = batch.inputs
        for n in range(len(model.settings.hidden)):
            trace = child_sum.forward(batch.forest, inputs, network.parameters.weights[f"cell{n}"])
            inputs = Inputs(trace.h, np.arange(len(trace.h)))
            gates.append(trace.f.mean(axis=1))
    expected = np.reshape(gates, (len(model.networks), -1, len(batch.forest))).mean(axis=0)
    forget = both_sides(model.explain(TEXT, HYPOTHESIS), "forget")
    np.testing.assert_allclose(forget, expected, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_kind_of_model_explains_the_answer_that_it_gives(variant):
    model = tiny_model(variant)
    explanation, answer = model.explain(TEXT, HYPOTHESIS), model.predict(TEXT, HYPOTHESIS)
    assert (explanation.label, explanation.probabilities) == (answer.label, answer.probabilities)
    record = json.loads(json.dumps(explanation.as_dict(), allow_nan=False))
    aligned = model.settings.network == "aligned" and model.settings.alignment
    for side, text in (("text", TEXT), ("hypothesis", HYPOTHESIS)):
        assert " ".join(filter(None, record[side]["words"])) == text
        assert (record[side]["matches"] is not None) == aligned
    edges = 0 if variant == "bag" else len(both_sides(explanation, "influence")) - 2
    page = explanation.html()
    assert page.count('class="edge"') == edges * len(LAYOUTS)
    assert ('id="alignment"' in page) == aligned


@pytest.mark.parametrize("asked", [True, False])
def test_a_cascade_says_whether_it_asked_its_tree_lstm(asked):
    model = tiny_model("cascade")
    low, high = (0, 6) if asked else (0, 0.5)  # scores run from 1 to 5
    band = dataclasses.replace(model.cascade.band, low=low, high=high)
    model = dataclasses.replace(model, cascade=dataclasses.replace(model.cascade, band=band))
    explanation = model.explain(TEXT, HYPOTHESIS)
    network = dataclasses.replace(model, cascade=None).predict(TEXT, HYPOTHESIS).probabilities
    assert explanation.probabilities == model.predict(TEXT, HYPOTHESIS).probabilities
    assert (explanation.probabilities == pytest.approx(network)) == asked
    assert (explanation.shortcut is None) == asked
    if not asked:
        assert explanation.shortcut.probabilities == network


def test_the_tree_shown_is_the_one_that_the_network_walked():
    tree = tiny_model("aligned chain").explain(TEXT, HYPOTHESIS).text.tree
    assert tree == Tree.chain(TEXT.split())


def test_matches_name_the_other_side_s_nodes():
    arcs = ["nsubj", "ROOT", "dobj", "punct"]
    text = Tree(["dog", "chases", "cat", "."], [1, -1, 1, 1], relations=arcs)
    hypothesis = Tree(["cat", "chases", "dog", "!"], [1, -1, 1, 1], relations=arcs)
    explanation = tiny_model("aligned").explain(*complete(text, hypothesis))
    for side in (explanation.text, explanation.hypothesis):
        assert [match.node for match in side.matches[:3]] == [2, 1, 0]
        assert [match.link for match in side.matches] == ["same", "same", "same", "none"]
        assert "swapped_role" in side.matches[0].notes


def complete(*trees):
    """Add any annotation that a model may have been trained with."""
    return [
        Tree(t.words, t.parents, t.words, ["NOUN", "VERB", "NOUN", "PUNCT"], t.relations, [""] * 4)
        for t in trees
    ]


def test_the_page_has_words_for_what_the_aligner_can_say():
    assert set(LINKS) == {link.name.lower() for link in Link}
    assert {*LINKS, *NOTES, "word", "unmatched_function_word"} <= set(NAMES)
    assert set(MISMATCHES) == set(proof.MISMATCHES) - {"invalid_edit"}


@pytest.mark.parametrize(
    ("determiner", "polarity", "valid"), [("no", "down", True), ("a", "up", False)]
)
def test_an_insertion_is_valid_only_in_a_downward_place(determiner, polarity, valid):
    words, tags = [determiner, "small", "dog", "barks"], ["DET", "ADJ", "NOUN", "VERB"]
    hypothesis = Tree(words, [2, 2, 3, -1], words, tags, ["det", "amod", "nsubj", "ROOT"], [""] * 4)
    explanation = tiny_model("aligned").explain(delete(hypothesis, [1]), hypothesis)
    small, dog = explanation.hypothesis.logic[1:3]
    assert (dog.polarity, dog.edit) == (polarity, None)
    assert small.edit == Edit("insertion", "narrower", valid)
    assert ("✓ valid" in explanation.html()) == valid


def quantified(determiner, noun):
    words, arcs = [determiner, noun, "barks"], ["det", "nsubj", "ROOT"]
    return Tree(words, [1, 2, -1], words, ["DET", "NOUN", "VERB"], arcs, [""] * 3)


@pytest.mark.parametrize(
    ("old", "new", "outcome", "mismatches"),
    [
        ("every", "some", "proved", [""]),
        ("some", "every", "open", ["stronger_quantifier"]),
        ("no", "a", "refuted", ["other_sign"] * 2),
    ],
)
def test_a_changed_quantifier_is_a_step_of_the_proof(old, new, outcome, mismatches):
    shown = tiny_model("aligned").explain(quantified(old, "dog"), quantified(new, "dog")).proof
    assert (shown.outcome, [step.mismatch for step in shown.steps]) == (outcome, mismatches)
    assert dataclasses.astuple(shown.steps[0])[:4] == ("operator", (0,), (0,), outcome == "proved")


def test_an_edit_is_shown_at_the_polarity_that_decided_it():
    """`dog` is downward under `every` and upward under `some`, and is narrowed first."""
    text, small = quantified("every", "dog"), ["some", "small", "dog", "barks"]
    tags, arcs = ["DET", "ADJ", "NOUN", "VERB"], ["det", "amod", "nsubj", "ROOT"]
    shown = tiny_model("aligned").explain(
        text, Tree(small, [2, 2, 3, -1], small, tags, arcs, [""] * 4)
    )
    assert shown.hypothesis.logic[2].polarity == "up"
    assert shown.proof.steps[1] == Step("insertion", (), (1,), True, "narrower", "down")
    assert (shown.proof.outcome, shown.proof.steps[2].mismatch) == ("open", "assumed")


def test_a_statute_s_findings_are_shown_if_the_model_reads_them():
    def rule(modal):
        words = ["the", "lessee", modal, "pay", "rent"]
        tags, arcs = ["DET", "NOUN", "AUX", "VERB", "NOUN"], ["det", "nsubj", "aux", "ROOT", "dobj"]
        return Tree(words, [1, 3, 3, -1, 3], words, tags, arcs, [""] * 5)

    words = ["Article", "7"]
    heading = Tree(words, [-1, 0], words, ["NOUN", "NUM"], ["ROOT", "nummod"], [""] * 2)
    model, pair = tiny_model("aligned"), (Tree.join([heading, rule("may")]), rule("must"))
    found = model.explain(*pair).as_dict()["findings"]
    assert [finding["name"] for finding in found] == ["right_for_duty", "effect_differs"]
    assert model.explain(*pair).proof is None
    assert tiny_model("few features").explain(*pair).findings == ()


def test_swapped_roles_are_a_mismatch():
    side = tiny_model("aligned").explain(TEXT, "a cat chases a dog").hypothesis
    assert [word.obstacles for word in side.logic[1::3]] == [("wrong_argument",)] * 2


def test_a_label_that_the_model_lacks_is_refused():
    with pytest.raises(InputError, match="choose from entailment, neutral, contradiction"):
        tiny_model("paper-1").explain(TEXT, HYPOTHESIS, label="maybe")
