"""Data augmentation: the pairs are grammatical, rightly labelled, and never held-out data."""

import dataclasses
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings

from tests.aligned.test_logic import ANNOTATIONS, RULE, random_tree, verdict
from treelstm_np.aligned.augmentation import RULES, augment
from treelstm_np.aligned.augmentation.phrases import as_tree
from treelstm_np.aligned.augmentation.rules import Rules
from treelstm_np.aligned.augmentation.sources import clauses_of
from treelstm_np.aligned.augmentation.vocabulary import Vocabulary
from treelstm_np.check.strategies import parent_lists, seeds
from treelstm_np.pairs import Pair
from treelstm_np.settings import settings_for
from treelstm_np.tasks import entailment
from treelstm_np.training import fit
from treelstm_np.trees import Tree

SETTINGS = settings_for(annotations=ANNOTATIONS, wordnet=True, rule_pairs=300)
SENTENCES = (
    "A small dog is chasing the cat.",
    "The farmer chased an animal.",
    "Three large horses pulled the carts.",
    "The children sleep in a tent.",
    "The door is open.",
    "The gate is closed.",
    "A big boat carried the sofa.",
)


def pairs_of(trees):
    return [Pair("", "", "not_entailment", text_tree=t, hypothesis_tree=t) for t in trees]


@pytest.fixture
def variants(english):
    """All that a rule makes of the first of `SENTENCES`, or of another, over some seeds."""
    trees = list(map(english, SENTENCES))
    clauses = [next(clauses_of(tree, 0, SETTINGS, Random(0))).clause for tree in trees]

    def make(rule, n=0):
        rng = Random(0)
        rules = Rules(Vocabulary(clauses, rng, wordnet=True), rng)
        made = (rule(rules, clauses[n], clauses[3]) for _ in range(150))
        return {
            (as_tree(a, trees[n]).text[:-2], as_tree(b, trees[n]).text[:-2], label)
            for a, b, label, _ in made
            if a and b
        }

    return make


def test_the_passive_is_grammatical(variants):
    assert {made[1:] for made in variants(Rules.voice)} == {
        ("The cat is being chased by a small dog", "entailment"),
        ("A small dog is being chased by the cat", "not_entailment"),
    }
    assert ("The carts were pulled by three large horses", "entailment") in {
        made[1:] for made in variants(Rules.voice, 2)
    }


def test_negation_uses_do_where_it_must(variants):
    assert {made[1] for made in variants(Rules.negation, 1) if " or " not in made[1]} == {
        "The farmer did not chase an animal",
        "No farmer chased an animal",
    }


def test_the_article_fits_the_new_word(variants):
    made = {second for _, second, _ in variants(Rules.widen)}
    assert {"A dog is chasing the cat", "A small animal is chasing the cat"} <= made
    assert "The farmer chased a dog" in {made[1] for made in variants(Rules.other_word, 1)}


def test_an_operator_decides_the_label_of_an_edit(variants):
    assert {
        ("No small dog is chasing the cat", "No dog is chasing the cat", "neutral"),
        ("Some small dog is chasing the cat", "Some dog is chasing the cat", "entailment"),
        ("A small dog is not chasing the cat", "A dog is not chasing the cat", "entailment"),
    } <= variants(Rules.monotonicity)


def test_modals_are_reworded(variants):
    assert {
        (
            "The farmer may chase an animal",
            "The farmer is allowed to chase an animal",
            "entailment",
        ),
        (
            "The farmer may not chase an animal",
            "The farmer is forbidden to chase an animal",
            "entailment",
        ),
        (
            "The farmer may chase an animal",
            "The farmer is not allowed to chase an animal",
            "contradiction",
        ),
    } <= variants(Rules.reword_modal, 1)


def test_the_labels_agree_with_the_logic(english):
    """The two are written apart: labels come from how a pair is built, and mismatches from it."""
    made = [pair for _, pair in augment(pairs_of(map(english, SENTENCES)), SETTINGS)]
    labels = {pair.trees: pair.label for pair in reversed(made)}  # without the smoothing
    found = Counter((verdict(*trees), label == "entailment") for trees, label in labels.items())
    assert len({pair.label for pair in made}) == 4
    assert len(made) > 5 * len(RULES)
    assert found["proved", True] > 20 * found["proved", False]
    assert found["refuted", False] > 10 * found["refuted", True]
    assert len(made) > len(labels)
    assert 0.05 < found["open", True] / (found["open", True] + found["open", False]) < 0.5


def test_sister_terms_contradict_each_other(english):
    trees = [
        english(f"A man in a {c} coat drinks {d}.") for c, d in (("red", "tea"), ("blue", "beer"))
    ]
    clauses = [next(clauses_of(tree, 0, SETTINGS, Random(0))).clause for tree in trees]
    rules = Rules(Vocabulary(clauses, Random(0), wordnet=True), Random(0))
    made = [rules.rival(*clauses) for _ in range(20)]
    assert {(as_tree(second, trees[0]).text, label) for _, second, label, _ in made} == {
        ("A man in a blue coat drinks tea .", "contradiction"),
        ("A man in a red coat drinks beer .", "contradiction"),
    }


def test_long_legal_sentences_are_augmented_too(english):
    texts = [
        f"The {party} shall keep all secret records in a locked room at its main office, and "
        f"shall return the original copies to the owner within 30 days of a written request. {RULE}"
        for party in ("buyer", "agent", "vendor", "tenant", "broker", "lender")
    ]
    assert len(list(augment(pairs_of(map(english, texts)), SETTINGS))) > 40


def test_trees_with_no_arcs_are_only_repeated():
    chain = Tree.chain(["two", "dogs", "are", "running"])
    made = augment(pairs_of([chain]), settings_for(trees="chain", rule_pairs=300))
    assert [pair.trees for _, pair in made] == [(chain, chain)]


@settings(max_examples=100)
@given(parent_lists(7), parent_lists(7), seeds)
def test_no_parse_is_too_odd_to_edit(one, two, seed):
    rng = np.random.default_rng(seed)
    pairs = pairs_of([random_tree(one, rng), random_tree(two, rng)])
    origins = {n for n, _ in augment(pairs, dataclasses.replace(SETTINGS, wordnet=False))}
    assert set() < origins <= {0, 1}


def test_no_network_learns_from_an_edit_of_its_held_out_pairs(quick, monkeypatch):
    seen, run = {}, fit.Loop.run
    monkeypatch.setattr(
        entailment, "augment", lambda *a: seen.setdefault("made", list(augment(*a)))
    )
    monkeypatch.setattr(fit.Loop, "run", lambda self, m: run(self, seen.setdefault("members", m)))
    quick({"dev": []}, rule_pairs=200, members=3, epochs=1)
    origins = np.array([n for n, _ in seen["made"]])
    for member in seen["members"]:
        used = origins[member.training[member.training >= 90] - 90]
        assert 0 < len(used) < len(origins)
        assert not np.isin(used, member.validation).any()


def test_a_long_text_is_not_paired_with_itself():
    """Such a pair would pass the limit on the product of the two lengths."""
    long = Tree.chain(["word"] * 6000)
    assert not list(augment(pairs_of([long]), settings_for(trees="chain", rule_pairs=300)))
