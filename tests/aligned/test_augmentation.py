"""Pairs made by rule: the edits themselves, and that they keep away from held-out data."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelstm_np.aligned.augmentation import Editor, augment
from treelstm_np.check.strategies import parent_lists, seeds
from treelstm_np.data import behaviour
from treelstm_np.data.synthetic import parse
from treelstm_np.pairs import Pair
from treelstm_np.settings import settings_for
from treelstm_np.training import fit
from treelstm_np.trees import Tree

SETTINGS = {"annotations": ("lemmas", "tags", "relations"), "rule_pairs": 60}


def edits(rule, sentence, *others, wordnet=False):
    """Every result that a rule gives for a sentence, over some seeds."""
    trees, found = [parse(text) for text in (sentence, *others)], set()
    for seed in range(12):
        editor = Editor(trees, settings_for(seed=seed, wordnet=wordnet, **SETTINGS))
        if edit := getattr(editor, rule)(trees[0], editor.readings[id(trees[0])]):
            found.add((edit.tree.text, edit.forward, edit.backward))
    return found


def test_edits_of_structure():
    sentence, no = "a small dog is chasing the cat", "not_entailment"
    assert edits("swap_roles", sentence) == {("a small cat is chasing the dog", no, no)}
    assert edits("drop_modifier", sentence) == {
        ("a dog is chasing the cat", "entailment", "neutral")
    }
    assert edits("negate", sentence) == {
        ("a small dog is not chasing the cat", "contradiction", "contradiction")
    }
    assert edits("change_voice", sentence) == {
        ("the cat is chasing by a small dog", "entailment", "entailment"),
        ("the dog is chasing by a small cat", no, no),
    }


@pytest.mark.usefixtures("wordnet")
def test_edits_through_wordnet():
    found = edits("generalise", "a dog runs", "an animal runs", wordnet=True)
    assert found == {("a animal runs", "entailment", "neutral")}
    found = edits("oppose", "a small dog runs", wordnet=True)
    assert ("a large dog runs", "contradiction", "contradiction") in found


def test_a_denial_is_only_ever_repeated():
    trees = parse("no small dog is chasing a cat"), parse("a big dog does not run")
    pair = Pair("", "", "neutral", text_tree=trees[0], hypothesis_tree=trees[1])
    made = [p for _, p in augment([pair], settings_for(**SETTINGS))]
    assert [(p.text == p.hypothesis, p.label) for p in made] == [(True, "entailment")] * 2


def test_rules_give_every_label_and_none_of_the_suite(parsed):
    made = [p for _, p in augment(parsed, settings_for(**SETTINGS))]
    assert len(Counter(p.label for p in made)) == 4
    assert {p.text.lower() for p in made}.isdisjoint(p.text.lower() for p in behaviour.pairs())


def test_edits_keep_a_chain_a_chain():
    chain = Tree.chain(["two", "dogs", "are", "running"])
    pair = Pair("", "", "entailment", text_tree=chain, hypothesis_tree=chain)
    made = list(augment([pair], settings_for(trees="chain", rule_pairs=60)))
    assert made
    assert all(tree == Tree.chain(tree.words) for _, p in made for tree in p.trees)


@settings(max_examples=150)
@given(st.lists(parent_lists(7), min_size=2, max_size=2), seeds)
def test_no_parse_is_too_odd_to_edit(shapes, seed):
    rng = np.random.default_rng(seed)
    words = ["dog", "cat", "hen", "is", "two", "in", "by", "runs", ""]
    arcs = ["nsubj", "dobj", "amod", "prep", "pobj", "aux", "conj", "nummod"]
    a, b = (
        Tree(rng.choice(words, len(p)).tolist(), p, relations=rng.choice(arcs, len(p)).tolist())
        for p in shapes
    )
    pair = Pair("", "", "entailment", text_tree=a, hypothesis_tree=b)
    made = augment([pair], settings_for(annotations=["relations"], rule_pairs=60))
    origins = [(n, a in new.trees or b in new.trees) for n, new in made]
    assert set(origins) == {(0, True)}


def test_no_network_learns_from_an_edit_of_its_held_out_pairs(quick, monkeypatch):
    seen, run, make = {}, fit.Loop.run, fit.augment
    monkeypatch.setattr(fit, "augment", lambda *a: seen.setdefault("made", list(make(*a))))
    monkeypatch.setattr(fit.Loop, "run", lambda self, m: run(self, seen.setdefault("members", m)))
    quick({"dev": []}, rule_pairs=200, members=3, epochs=1)
    origins = np.array([n for n, _ in seen["made"]])
    for _, training, validation in seen["members"]:
        used = origins[training[training >= 90] - 90]
        assert 0 < len(used) < len(origins)
        assert not np.isin(used, validation).any()
