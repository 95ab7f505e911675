"""The match features, on pairs small enough to work out by hand."""

import zlib

import numpy as np
import pytest

from treelstm_np.aligned.analysis import analyse
from treelstm_np.aligned.english import number_in
from treelstm_np.aligned.examples import Examples
from treelstm_np.aligned.features import NAMES, describe
from treelstm_np.aligned.matching import align, links
from treelstm_np.aligned.sparse_features import hashed_features
from treelstm_np.cells import Inputs
from treelstm_np.data.synthetic import parse
from treelstm_np.errors import InputError
from treelstm_np.settings import settings_for
from treelstm_np.trees import Tree

ANNOTATED = {"annotations": ("lemmas", "tags", "relations")}


def described(text, hypothesis, **changes):
    """For each side, a word's features by name, and its counterpart under `counterpart`."""
    trees = [parse(side) if isinstance(side, str) else side for side in (text, hypothesis)]
    words = [word for tree in trees for word in tree.words]
    # All words share one vector, as `cat` and `dog` do in spaCy's pruned table.
    inputs = Inputs(np.ones((1, 2)), np.zeros(len(words), np.intp))
    features, k, *_ = describe([tuple(trees)], inputs, settings_for("aligned", **changes))
    nodes = [
        dict(zip(NAMES, row, strict=True), counterpart=words[j])
        for row, j in zip(features, k, strict=True)
    ]
    n = len(trees[0])
    return (
        dict(zip(words[:n], nodes[:n], strict=True)),
        dict(zip(words[n:], nodes[n:], strict=True)),
    )


def test_equal_vectors_are_not_equal_words():
    text, hypothesis = described("a dog chases a ball", "a cat chases a ball", **ANNOTATED)
    assert hypothesis["cat"]["counterpart"] == "dog"
    assert (hypothesis["cat"]["same"], hypothesis["cat"]["replaced"]) == (0, 1)
    assert (text["ball"]["same"], text["ball"]["same_arc"]) == (1, 1)


@pytest.mark.parametrize(
    ("other", "swapped"),
    [
        ("a cat chases a dog", 1),
        ("a cat is chased by a dog", 0),
        ("a dog is chased by a cat", 1),
    ],
)
def test_roles_survive_the_passive(other, swapped):
    _, hypothesis = described("a dog chases a cat", other, **ANNOTATED)
    assert hypothesis["cat"]["swapped_role"] == hypothesis["dog"]["swapped_role"] == swapped


def test_negation_reaches_the_whole_clause():
    text, hypothesis = described("a dog chases a cat", "a dog does not chase a cat", **ANNOTATED)
    assert hypothesis["not"]["unmatched_negation"] == 1
    assert text["chases"]["other_polarity"] == text["cat"]["other_polarity"] == 1


def test_the_sentence_that_covers_the_hypothesis_is_the_relevant_one():
    text, _ = described("a man sleeps. a dog chases a cat", "a dog chases a ball", **ANNOTATED)
    assert text["sleeps"]["relevance"] == 0
    assert text["cat"]["relevance"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("number", "differs"), [("2", 0), ("five", 1), ("20", 1)])
def test_numbers_match_by_value(number, differs):
    _, hypothesis = described(Tree.chain(["two", "dogs"]), Tree.chain([number, "dogs"]))
    assert hypothesis[number]["other_number"] == differs


def test_each_feature_has_its_own_name_and_those_of_stored_models_keep_their_places():
    assert len(set(NAMES)) == len(NAMES)
    assert (NAMES.index("report"), NAMES.index("near_copy")) == (58, 98)


def test_number_spellings():
    spellings = ["twenty", "20", "20th", "1,200", "3.5", "dog", "million"]
    assert list(map(number_in, spellings)) == ["20", "20", "20", "1200", "3.5", "", "1000000"]
    whole = ["8:15", "05/04/2011", "5.4.2011", "2011-04-05", "3/4"]
    assert list(map(number_in, whole)) == whole


def test_without_alignment_no_feature_looks_at_the_other_side():
    one, _ = described("a dog runs", "a dog runs", alignment=False)
    two, _ = described("a dog runs", "no cat sleeps", alignment=False)
    assert one == two


def test_sparse_features_name_what_is_new_and_what_it_replaced():
    settings = settings_for("aligned", slots=2**20, **ANNOTATED)
    text, hypothesis = (analyse(parse(side), settings) for side in ("a dog runs", "a cat runs"))
    _, matches = align(text, hypothesis, links(text, hypothesis), *np.zeros((2, 3, 1)))
    wanted = {"new cat": 4, "dog > cat": 4, "cat / dog": 4, "kept run": 5}
    found = hashed_features(text, hypothesis, matches, settings)
    assert {(zlib.crc32(name.encode()) % 2**20, j) for name, j in wanted.items()} <= set(found)


def test_a_batch_has_the_features_that_were_packed():
    trees = [(parse("a man sleeps. a dog chases a cat"), parse("a small cat chases no ball"))]
    N, settings = sum(map(len, trees[0])), settings_for(content_heads=False, **ANNOTATED)
    inputs = Inputs(np.random.default_rng(0).random((N, 3)), np.arange(N))
    batch = Examples(trees, inputs, settings).batch(np.zeros(1, np.intp))
    assert np.abs(batch.features - describe(trees, inputs, settings).features).max() < 1 / 500


def test_a_model_refuses_trees_that_lack_what_it_was_trained_with():
    with pytest.raises(InputError, match="trained on trees with lemmas"):
        described("a dog runs", Tree.chain(["a", "dog"]), **ANNOTATED)


@pytest.mark.parametrize(
    ("word", "other", "link"),
    [
        ("dog", "animal", "narrower"),
        ("animal", "dog", "broader"),
        ("sofa", "couch", "synonym"),
        ("hot", "cold", "opposite"),
        ("violin", "cello", "sibling"),
        ("mice", "mouse", "same"),
    ],
)
@pytest.mark.usefixtures("wordnet")
def test_wordnet_links(word, other, link):
    text, _ = described(Tree.chain([word]), Tree.chain([other]), wordnet=True)
    assert text[word][link] == 1


def test_crossed_features_get_buckets_on_a_small_corpus(quick):
    assert quick(crossed_features=True, epochs=1).settings.slots == 2**15
    assert quick(epochs=1).settings.slots == 0
