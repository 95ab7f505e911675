"""The synthetic corpus: its splits, trees and vectors. `test_synthetic_labels` checks labels."""

import hashlib
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from treelstm_np.data.synthetic import DIM, parse, splits, vector
from treelstm_np.data.synthetic.edits import EDITS
from treelstm_np.data.synthetic.lexicon import WORDS
from treelstm_np.data.synthetic.parser import EXAMPLES
from treelstm_np.errors import InputError
from treelstm_np.pairs import THREE_WAY
from treelstm_np.trees import Tree


def labels(pairs):
    return [pair.label for pair in pairs]


def test_splits_are_balanced_and_hold_every_kind():
    for pairs, size in zip(splits(), (4002, 501, 999), strict=True):
        assert Counter(labels(pairs)) == dict.fromkeys(THREE_WAY, size // 3)
        kinds = {pair.task for pair in pairs}
        assert kinds == {*EDITS, "passive", "combination", "same meaning"}


def test_no_pair_or_its_reverse_occurs_twice():
    pairs = [pair for split in splits() for pair in split]
    assert len({frozenset((pair.text, pair.hypothesis)) for pair in pairs}) == len(pairs)
    assert len({pair.id for pair in pairs}) == len(pairs)


def test_a_caller_cannot_change_the_next_callers_splits():
    splits()[0].clear()
    assert splits()[0]


def test_the_corpus_is_the_same_in_every_process():
    """The digest changes only with the grammar; then measure docs/synthetic.md's figures again."""
    script = (
        "from treelstm_np.data.synthetic import splits, vector\n"
        "for p in sum(splits(), []): print(p.text, p.hypothesis, p.label, end=';')\n"
        "print(vector('puppy').astype('<f4').tobytes().hex(), end='')"
    )
    for seed in "12":
        env = os.environ | {"PYTHONHASHSEED": seed}
        output = subprocess.check_output([sys.executable, "-c", script], env=env)
        assert hashlib.sha256(output).hexdigest()[:16] == "3bacbb338bb6fd32"


def test_word_overlap_does_badly():
    def shares(pairs):
        sets = [[set(s.lower().split()) for s in (p.text, p.hypothesis)] for p in pairs]
        return [[len(t & h) / len(h)] for t, h in sets]

    train, _, test = splits()
    model = RandomForestClassifier(20, random_state=0).fit(shares(train), labels(train))
    assert model.score(shares(test), labels(test)) < 0.5


def test_the_hypothesis_alone_does_badly():
    train, _, test = splits()
    words = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2))
    model = make_pipeline(words, LogisticRegression(max_iter=1000))
    model.fit([pair.hypothesis for pair in train], labels(train))
    assert model.score([pair.hypothesis for pair in test], labels(test)) < 0.5


@pytest.mark.parametrize("kind", ["dropped modifier", "added modifier", "more general word"])
def test_the_kind_of_change_does_not_give_the_label(kind):
    counts = Counter(pair.label for pair in splits()[0] if pair.task == kind)
    assert min(counts["entailment"], counts["neutral"]) >= 30


def test_every_sentence_has_both_trees_and_its_vectors():
    for text in {s for pair in splits()[2] for s in (pair.text, pair.hypothesis)} | {*EXAMPLES}:
        tree, binary = parse(text), parse(text, "constituency")
        assert tree.text == binary.text == text.lower()
        assert tree.tags[tree.root] == "VERB"
        assert [len(c) for c in binary.children()] == [0 if w else 2 for w in binary.words]
        assert all(vector(word).shape == (DIM,) for word in tree.words)


def test_training_shows_every_lemma():
    seen = {WORDS[word][0] for pair in splits()[0] for word in pair.text.lower().split()}
    assert seen == {lemma for lemma, _ in WORDS.values()} - {"with"}


@pytest.mark.parametrize(
    ("text", "parents", "relations"),
    [
        ("a man sleeps", [1, 2, -1], "det nsubj ROOT"),
        ("the girl did not read a book", [1, 4, 4, 4, -1, 6, 4], "det nsubj aux neg ROOT det dobj"),
        (
            "a big wet dog is playing with a ball",
            [3, 3, 3, 5, 5, -1, 5, 8, 6],
            "det amod amod nsubj aux ROOT prep det pobj",
        ),
        (
            "no cat is being fed by a boy",
            [1, 4, 4, 4, -1, 4, 7, 5],
            "det nsubjpass aux auxpass ROOT agent det pobj",
        ),
    ],
)
def test_dependency_trees(text, parents, relations):
    tree = parse(text)
    assert (list(tree.parents), " ".join(tree.relations)) == (parents, relations)


def test_lemmas_and_tags():
    tree = parse("An old man wasn't bitten by the dog")
    assert " ".join(tree.lemmas) == "a old man be not bite by the dog"
    assert " ".join(tree.tags) == "DET ADJ NOUN AUX PART VERB ADP DET NOUN"


def test_constituency_tree():
    tree = parse("a man is playing an old guitar in the park", "constituency")

    def brackets(j):
        inside = " ".join(map(brackets, tree.children()[j]))
        return tree.words[j] or f"({tree.relations[j]} {inside})"

    assert brackets(tree.root) == (
        "(S (NP a man) (VP is (VP (VP playing (NP an (NP old guitar))) (PP in (NP the park)))))"
    )


@pytest.mark.parametrize(
    "typed",
    ["A DOG does not Run", " a dog does  not run . ", "A dog doesn’t run!", "a dog doesn't run\n"],
)
def test_sentences_as_people_type_them(typed):
    assert parse(typed) == parse("a dog does not run")


@pytest.mark.parametrize("trees", ["dependency", "constituency"])
def test_several_sentences_are_joined(trees):
    parts = [parse(text, trees) for text in ("A dog runs", "No cat sleeps")]
    assert parse("A dog runs. No cat sleeps.", trees) == Tree.join(parts)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A zebra runs", "the word 'zebra'"),
        ("", "'a', 'the' or 'no' where the sentence ends"),
        ("Man runs", "'a', 'the' or 'no' at word 1, 'man'"),
        ("A big runs", "a noun at word 3"),
        ("A man is happy", "a verb at word 4"),
        ("A man run", "'runs' or 'ran' at word 3"),
        ("A man does not runs", "'run' at word 5"),
        ("A man is being slept", "a verb that takes an object at word 5"),
        ("A dog chases", "where the sentence ends"),
        ("A cat is chased", "'by' where the sentence ends"),
        ("A man sleeps a dog", "at word 4, 'a'"),
    ],
)
def test_a_sentence_outside_the_grammar_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError) as error:
        parse(text)
    for part in (cause, *EXAMPLES, "treelstm train"):
        assert part in str(error.value)


def test_an_unknown_kind_of_tree_is_refused():
    with pytest.raises(InputError, match="not chain"):
        parse("a dog runs", "chain")


def test_vectors():
    def distance(a, b):
        return np.linalg.norm(vector(a) - vector(b))

    assert vector("zebra") is None
    assert distance("Dog", "dog") == 0
    assert distance("puppy", "dog") < distance("puppy", "guitar")
    assert distance("ran", "runs") < distance("ran", "walked")
    assert len({vector(word).tobytes() for word in WORDS}) == len(WORDS)
