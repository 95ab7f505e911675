"""The WordNet index, and what `lexical` reads from it."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from treelstm_np.data import wordnet as module
from treelstm_np.data import wordnet_source
from treelstm_np.data.downloads import find_nltk_corpus
from treelstm_np.data.lexical import definition_words, look_up, relatives, wide_senses
from treelstm_np.data.wordnet import WordNet, load_wordnet

pytestmark = pytest.mark.usefixtures("wordnet")
WORDS = ["dogs", "mice", "axes", "was", "better", "huge", "glasses", "give_up", "'hood", "zyrian"]
WORDS += ["", "s", "Dog", "zzzzzz", "a\tb", "犬", "\ud800"]


def senses_of(index):
    return [[index.names[n] for n in index.senses(w, pos)] for w in WORDS for pos in "nvar"]


def test_the_index_agrees_with_nltk():
    index, reader = load_wordnet(), wordnet_source.nltk_reader(wordnet_source.find_files())
    for word in WORDS + sorted(reader.all_lemma_names())[::500]:
        for form in (word, f"{word}s", f"{word}ed", f"{word}er"):
            for pos in "nvar":
                assert (index.base_forms(form, pos) or [None])[0] == reader.morphy(form, pos)
                ours = [index.definition(n) for n in index.senses(form.lower(), pos)]
                assert ours == [synset.definition() for synset in reader.synsets(form, pos)]


def test_a_senses_name_does_not_depend_on_nltks_version():
    """A satellite is numbered among the satellites alone. NLTK's versions differ in that."""
    index = load_wordnet()
    names = [index.names[n] for n in index.own_senses("good", "a")]
    assert names[:4] == ["good.a.01", "full.s.04", "good.a.03", "estimable.s.01"]
    assert len(set(index.names)) == len(index.names)


def test_entries():
    dogs = look_up("dogs", "", "NOUN", wordnet=True)
    assert dogs.forms == {"dog", "dogs"}
    assert dogs.senses == {"dog.n.01", "frump.n.01", "dog.n.03"}
    assert "canine.n.02" in dogs.parents
    assert "carnivore.n.01" in dogs.near - dogs.parents
    assert "entity.n.01" in dogs.ancestors - dogs.near
    assert (dogs.lineage[:2], dogs.topic) == (("dog.n.01", "animal.n.01"), "noun.animal")
    assert look_up("huge", "", "ADJ", wordnet=True).opposites == {"small", "little"}
    assert "inventor" in look_up("invent", "", "VERB", wordnet=True).family
    assert "die.v.01" in look_up("murder", "", "VERB", wordnet=True).implied
    assert "europe.n.01" in look_up("paris", "", "PROPN", wordnet=True).implied
    assert "food.n.02" in wide_senses("dog", "NOUN")[1] - dogs.ancestors
    assert "sleep" in definition_words("snore", "VERB")


def test_relatives():
    hypernyms = relatives("dog", "NOUN", "hypernyms")
    assert hypernyms.index("animal") < hypernyms.index("entity")
    assert "canine" not in hypernyms  # most often a tooth
    assert "wolf" in relatives("dog", "NOUN", "sisters")
    assert relatives("man", "NOUN", "antonyms") == ("woman",)
    assert "vast" in relatives("huge", "ADJ", "synonyms")
    assert not relatives("the", "DET", "synonyms")


def test_threads_get_the_same_answers():
    expected, shared = senses_of(load_wordnet()), WordNet(load_wordnet().path)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(senses_of, [shared] * 32)) == [expected] * 32


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_process_reads_the_parents_index():
    load_wordnet()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        found = pool.starmap(relatives, [(word, "NOUN", "sisters") for word in WORDS], chunksize=1)
    assert found == [relatives(word, "NOUN", "sisters") for word in WORDS]


@pytest.mark.parametrize("place", [0, 200, 10**7, -100, -10])
def test_a_damaged_index_is_built_again(cache, monkeypatch, place, sound_index):
    damaged = bytearray(sound_index.read_bytes())
    for at in range(place, place + 9):
        damaged[at] ^= 0x55
    cache.mkdir()
    (cache / sound_index.name).write_bytes(damaged)
    monkeypatch.setattr(wordnet_source, "read_wordnet", tuple)
    monkeypatch.setattr(module, "_write", lambda path: path.write_bytes(sound_index.read_bytes()))
    assert load_wordnet.__wrapped__().path.read_bytes() == sound_index.read_bytes()


@pytest.fixture(scope="module")
def sound_index():
    if not find_nltk_corpus("wordnet"):
        pytest.skip("NLTK has no WordNet")
    return load_wordnet().path


def test_nltk_is_not_imported_once_the_index_is_built(sound_index, monkeypatch):
    monkeypatch.setenv("TREELSTM_CACHE", str(sound_index.parent))
    program = (
        "import sys; from treelstm_np.data.lexical import relatives\n"
        "assert relatives('dog', 'NOUN', 'sisters') and 'nltk' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
