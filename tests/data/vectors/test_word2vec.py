import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treelstm_np
from treelstm_np.data import synthetic
from treelstm_np.data.vectors import open_vectors
from treelstm_np.data.vectors.lemmas import MARK, lemmatise

gensim = pytest.importorskip("gensim.models")
KeyedVectors, Word2Vec = gensim.KeyedVectors, gensim.Word2Vec
SMALL = ("--dim", 8, "--epochs", 2, "--min-count", 1)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def words_of(path):
    return set(KeyedVectors.load_word2vec_format(path).index_to_key)


@pytest.mark.usefixtures("wordnet")
def test_lemmas():
    words = "Was has geese men chasing dogs as his its the Zorblaxes"
    expected = "be have goose man chase dog as his its the zorblaxes"
    assert " ".join(map(lemmatise, words.split())) == expected


@pytest.mark.usefixtures("wordnet")
def test_the_defaults_are_the_papers(cli, monkeypatch):
    seen, train = [], Word2Vec.train
    monkeypatch.setattr(Word2Vec, "train", lambda m, *a, **k: (seen.append(m), train(m, *a, **k)))
    Path("story.txt").write_text("The dogs were barking.\n" * 4 + "The dog is barking at cats.\n")
    report = cli("vectors", "--text", "story.txt", "--json")
    assert [(m.sg, m.window, m.vector_size, m.min_count) for m in seen] == [(1, 10, 300, 5)]
    assert words_of("vectors.txt") == {"the", "dog", "be", "bark", ".", MARK}
    assert (report["words"], report["tokens"]) == (5, 27)


@pytest.mark.usefixtures("wordnet")
@pytest.mark.parametrize("name", ["own.txt", "own.bin", "own.txt.gz"])
def test_a_model_lemmatises_in_training_and_in_prediction(name):
    pairs = synthetic.splits()[0][:100]
    treelstm_np.train_vectors(pairs, out=name, dim=8, min_count=1, epochs=2)
    table, known = open_vectors(name).lookup(["dog", "Dogs", "is", "were"])
    assert known.all()
    assert (table[0] == table[1]).all()
    assert (table[2] == table[3]).all()

    options = {"preset": "paper-1", "trees": "chain", "hidden": 4, "epochs": 1}
    treelstm_np.train(pairs, vectors=name, **options).save("model")
    model = treelstm_np.load("model")
    assert "DOGS" not in model.lexicon.words
    answer = model.predict("a dog is singing", "a girl sang")
    assert model.predict("a DOGS were sung", "a girls sings") == answer
    assert model.predict("a girl is singing", "a girl sang") != answer


def test_without_lemmas_words_stay_apart(cli):
    Path("story.txt").write_text("One dog saw two Dogs\n")
    cli("vectors", "--text", "story.txt", "--no-lemmas", *SMALL)
    assert words_of("vectors.txt") == {"one", "dog", "saw", "two", "dogs"}
    assert not np.array_equal(*open_vectors("vectors.txt").lookup(["dog", "dogs"])[0])


def test_test_sentences_stay_out_unless_asked_for(cli):
    Path("data").mkdir()
    header = "text,hypothesis,label"
    Path("data/a.csv").write_text(f"{header},split\none,two,yes,train\nthree,four,no,test\n")
    Path("data/b_test.csv").write_text(f"{header}\nfive,six,yes\n")
    Path("more.txt").write_text("seven\n")
    Path("test.txt").write_text("eight\n")
    command = ("vectors", "data", "--text", "more.txt", "--text", "test.txt", "--no-lemmas", *SMALL)
    cli(*command, "--out", "without.txt")
    cli(*command, "--out", "with.txt", "--include-test")
    assert words_of("without.txt") == {"one", "two", "seven"}
    assert words_of("with.txt") - words_of("without.txt") == {
        "three",
        "four",
        "five",
        "six",
        "eight",
    }


def test_test_pairs_in_memory_stay_out():
    pairs = [
        treelstm_np.Pair("one", "two", split="train"),
        treelstm_np.Pair("x", "y", split="test"),
    ]
    treelstm_np.train_vectors(pairs, out="own.txt", lemmas=False, dim=4, min_count=1, epochs=1)
    assert words_of("own.txt") == {"one", "two"}


def test_without_gensim_the_command_says_so(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert "needs gensim" in cli("vectors", "synthetic", fails=True)


def test_a_seed_gives_the_same_file_in_any_process(cli):
    Path("story.txt").write_text("\n".join(pair.text for pair in synthetic.splits()[0][:60]))
    command = ["vectors", "--text", "story.txt", "--no-lemmas", *map(str, SMALL)]
    cli(*command, "--out", "here.txt")
    cli(*command, "--out", "other.txt", "--seed", 1)
    subprocess.run(
        [sys.executable, "-m", "treelstm_np", *command, "--out", "there.txt"],
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        check=True,
    )
    assert Path("here.txt").read_bytes() == Path("there.txt").read_bytes()
    assert Path("here.txt").read_bytes() != Path("other.txt").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a corpus"),
        (["story.txt"], "name it with --text"),
        (["--text", "absent.txt"], "no such file"),
        (["--text", "story.txt"], "lower --min-count"),
        (["--text", "story.txt", "--dim", 0], "dim runs from 1"),
        (["--text", "story.txt", "--out", "story.txt", "--overwrite"], "one of the inputs"),
        (["story.txt", "--out", "story.txt", "--overwrite"], "one of the inputs"),
        (["synthetic", "--out", "story.txt"], "exists already"),
    ],
)
def test_refusals_leave_no_file(cli, arguments, message):
    Path("story.txt").write_text("A short story.\n")
    assert message in cli("vectors", "--no-lemmas", *arguments, fails=True)
    assert [path.name for path in Path().iterdir()] == ["story.txt"]
    assert Path("story.txt").read_text() == "A short story.\n"
