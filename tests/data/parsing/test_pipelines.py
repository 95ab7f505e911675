import sqlite3
from contextlib import closing

import numpy as np
import pytest

from treelstm_np.data.parsing import pipelines
from treelstm_np.data.parsing.parse_cache import ParseCache
from treelstm_np.data.parsing.parsers import TreeSource, as_tree, choose_source
from treelstm_np.data.vectors import default_vectors, open_vectors, reopen
from treelstm_np.errors import InputError, MissingResourceError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree

HENS = {"Hens sit": [Tree(["Hens", "sit"], [1, -1], ["hen", "sit"], entities=["", ""])]}


@pytest.fixture
def spacy():
    return pytest.importorskip("spacy")


@pytest.fixture
def source(spacy):
    if pipelines.find_pipeline(pipelines.DEFAULT_PIPELINE) is None:
        pytest.skip("the default spaCy pipeline is not installed")
    return choose_source("dependency")


def test_the_cache_is_by_text_and_parser(cache):
    ParseCache("one").put(HENS)
    assert ParseCache("one").get(["Hens sit", "Owls fly"]) == HENS
    assert ParseCache("two").get(HENS) == {}


def test_a_damaged_cache_is_not_used(cache, notes):
    store = ParseCache("one")
    store.put(HENS)
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute("UPDATE parses SET trees = substr(trees, 1, 20)")
    assert store.get(HENS) == {}
    store.path.write_bytes(store.path.read_bytes()[:5000])
    assert store.get(HENS) == {}
    assert "could not be used" in notes.text
    store.put(HENS)
    assert store.get(HENS) == HENS


def test_no_changed_bit_in_an_entry_goes_unseen(cache):
    store = ParseCache("one")
    store.put(HENS)
    with closing(sqlite3.connect(store.path)) as database:
        [(entry,)] = database.execute("SELECT trees FROM parses")
    whole = store.path.read_bytes()
    for at in range(start := whole.index(entry), start + len(entry)):
        store.path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert store.get(HENS) == {}
    store.put(HENS)
    assert store.get(HENS) == HENS


def test_a_cache_that_cannot_be_written_is_only_a_warning(cache, notes):
    cache.write_text("a file, where the folder should be")
    ParseCache("one").put(HENS)
    assert "could not be used" in notes.text


def test_texts_are_parsed_once(source, cache, monkeypatch):
    pairs = [Pair("Article 7\n(1) Paris keeps\ngeese;owls do not. They fly.", "Dogs chased cats.")]
    (pair,) = source.parse(pairs)
    text, hypothesis = pair.trees
    assert text.text == "Article 7 ( 1 ) Paris keeps geese ; owls do not . They fly ."
    assert text.words[text.root] == ""
    assert text.parents[:2] == (text.root, 0)  # the heading is a sentence of its own
    assert text.entities[text.words.index("Paris")] == "GPE"
    assert hypothesis.parents == (1, -1, 1, 1)
    assert hypothesis.lemmas == ("dog", "chase", "cat", ".")
    assert hypothesis.tags == ("NOUN", "VERB", "NOUN", "PUNCT")
    assert hypothesis.relations == ("nsubj", "ROOT", "dobj", "punct")

    monkeypatch.setattr(pipelines, "_load", lambda *_: pytest.fail("spaCy was loaded"))
    assert source.parse(pairs) == [pair]
    chain = TreeSource("chain", source.parser).parse(pairs)[0].hypothesis_tree
    assert (chain.parents, chain.lemmas) == ((1, 2, 3, -1), hypothesis.lemmas)


def test_doc(spacy):
    words, heads = ["Hens", "\n", "sit", "Owls", "fly"], [1, 2, 2, 4, 4]
    deps = ["nsubj", "dep", "ROOT", "nsubj", "ROOT"]
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), words, heads=heads, deps=deps)
    assert as_tree(doc).words == ("Hens", "sit", "Owls", "fly", "")
    assert as_tree(doc).parents == (1, 4, 3, 4, -1)
    assert as_tree(doc[3:]).parents == (1, -1)
    with pytest.raises(InputError, match="no dependency parse"):
        as_tree(spacy.tokens.Doc(doc.vocab, words))


def test_a_pipeline_in_a_folder(spacy, tmp_path):
    nlp, folder = spacy.blank("xx"), tmp_path / "own"
    nlp.to_disk(folder)
    source = choose_source("dependency", parser=str(folder))
    before = pipelines.Pipeline(source.parser).stamp
    with pytest.raises(InputError, match="has no word vectors"):
        default_vectors(source)
    nlp.vocab.set_vector("hen", np.array([1, 2], "f"))
    nlp.to_disk(folder)
    assert pipelines.Pipeline(source.parser).stamp != before  # though its version is the same
    table, known = reopen(open_vectors(folder).record()).lookup(["hen", "owl"])
    assert (table[0].tolist(), known.tolist()) == ([1, 2], [True, False])


def test_what_is_missing_is_named(spacy, monkeypatch):
    with pytest.raises(MissingResourceError, match="no spaCy pipeline 'xx_absent'"):
        choose_source("dependency", parser="xx_absent")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(MissingResourceError, match="spaCy, which is not installed"):
        choose_source("dependency")
    with pytest.raises(MissingResourceError, match="choose word vectors with vectors="):
        default_vectors(TreeSource("chain", "nltk"))
