import gzip
import json
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.data import vectors
from treelstm_np.data.vectors import open_vectors, reopen
from treelstm_np.data.vectors.files import read_vectors
from treelstm_np.errors import InputError, MissingResourceError

WORDS = ["hen", ". . .", "Paris", "café", "7", "at a@b.c"]
TABLE = np.arange(18, dtype="f").reshape(6, 3) / 4
GLOVE = "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(WORDS, TABLE, strict=True))
ROW = np.ones(2, "<f4").tobytes()


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        gzip.compress(GLOVE.encode()),
        "6 3\n" + GLOVE.replace("\n", " \n"),
        "\ufeff" + GLOVE.replace("\n", "\r\n\r\n"),
        GLOVE.replace(" ", "\t"),
        GLOVE.replace(" 0.", "  0.") + "hen 9 9 9",
    ],
    ids=["GloVe", "gzip", "fastText", "Windows", "tabs", "padded, with a repeat"],
)
def test_text_files(save, content):
    table, known = open_vectors(save(content)).lookup(WORDS)
    assert known.all()
    np.testing.assert_array_equal(table, TABLE)


@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_a_tab_may_be_a_word(save, header):
    table, known = open_vectors(save(header + "hen 1 2 \n\t 3 4 \n")).lookup(["hen", "\t"])
    assert (table.tolist(), known.all()) == ([[1, 2], [3, 4]], True)


@given(
    words=st.lists(st.text("abé犬#.1", min_size=1), min_size=1, max_size=9, unique=True),
    dim=st.integers(2, 40),
    binary=st.booleans(),
    suffix=st.sampled_from(["", ".gz"]),
)
def test_files_that_gensim_writes(tmp_path_factory, words, dim, binary, suffix):
    theirs = pytest.importorskip("gensim.models").KeyedVectors(dim)
    theirs.add_vectors(words, np.random.default_rng(dim).normal(size=(len(words), dim)))
    path = tmp_path_factory.mktemp("vectors") / f"vectors{suffix}"
    theirs.save_word2vec_format(str(path), binary=binary)
    (block,) = read_vectors(path)
    assert block.words == words
    np.testing.assert_array_equal(block.table, theirs.vectors)


@pytest.mark.parametrize("binary", [False, True])
def test_files_of_several_blocks(save, binary):
    table = np.arange(1200, dtype="<f4").repeat(1000 if binary else 2).reshape(1200, -1)
    rows = [row.tobytes() if binary else b"%d %d" % tuple(row) for row in table]
    lines = [b"w%d %s\n" % item for item in enumerate(rows)]
    source = open_vectors(save(b"%d %d\n" % table.shape + b"".join(lines)))
    np.testing.assert_array_equal(source.lookup([f"w{n}" for n in range(1200)])[0], table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb nan 2\n", ":2: the vector of 'b' holds a NaN"),
        ("2 2\na 1e99 2\nb 1 2\n", ":2: the vector of 'a' holds a NaN or an infinity"),
        ("a 1 2\nb 1 2\n\nc 1\n", ":4: the row should end in 2 numbers, not 1"),
        ("a 1 2\nb 1 2\nc 1 2 3\n", ":3: the row should end in 2 numbers, not 3"),
        ("a 1\nb 1 2\nc 1 2\n", ":1: the row should end in 2 numbers, not 1"),
        ("a 1 2\nb 1 2\nc 1 x\n", ":3: the row should end in 2 numbers, not 0"),
        ("3 2\na 1 2\n", ":1: the header promises 3 words, and 1 follow"),
        ("a,1,2\n", ":1: expected a word and its numbers"),
        ("", ":1: the file has no vectors"),
        (b"2 2\na " + ROW + b"b " + ROW[:5], ": word 2: the file is damaged or cut short"),
        (b"2 2\na " + ROW + b"b " + np.full(2, np.nan, "<f4").tobytes(), ": word 2: .* NaN"),
        (pickle.dumps([1]), ": this is a pickle"),
        (gzip.compress(b"a" * 2**20) * 2000, ":1: the line is too long"),
        (gzip.compress(b"a 1 2\n" * 2**16) * 2000, ": past word 0, it repeats itself"),
        (gzip.compress(b"\n" * 2**20) * 2000, r":\d+: more than 500 blank lines"),
    ],
    ids=range(15),
)
def test_faults_are_named(save, cache, content, message):
    with pytest.raises(InputError, match=r"pairs\.txt" + message):
        open_vectors(save(content))
    assert {path.suffix for path in (cache / "vectors").iterdir()} <= {".lock"}


@pytest.mark.parametrize("spec", ["file", "random", "random:8", "builtin"])
def test_unknown_words_differ_and_stay_the_same(save, spec):
    source = open_vectors(save(GLOVE) if spec == "file" else spec)
    words = ["", "zorp", "porz", "犬", "\ud800"]
    table, known = source.lookup(words)
    assert table.shape == (5, source.dim)
    assert table.dtype == np.float32
    assert not table[0].any()
    assert known.tolist() == [False, *["random" in spec] * 4]
    assert len(np.unique(table, axis=0)) == 5
    for again in (
        reopen(json.loads(json.dumps(source.record()))),
        pickle.loads(pickle.dumps(source)),
    ):
        np.testing.assert_array_equal(again.lookup(words[::-1])[0], table[::-1])


def test_random_vectors_never_change():
    # Saved models depend on these very numbers.
    assert open_vectors("random").lookup(["dog"])[0][0, :2] == pytest.approx([-0.5275203, 0.63457])


def test_the_exact_spelling_comes_before_another_case(save):
    source = open_vectors(save("us 1 1\nUS 2 2\nParis 3 3\n's 4 4\n"))
    assert source.lookup(["US", "Us", "paris", "’s"])[0][:, 0].tolist() == [2, 1, 3, 4]


def test_a_file_is_read_once_until_it_changes(save, monkeypatch):
    reads = []
    monkeypatch.setattr(vectors, "read_vectors", lambda path: reads.append(1) or read_vectors(path))
    path = save("a 1 2\n")
    open_vectors(path)
    source = open_vectors(path)
    assert (source.lookup(["a"])[0].tolist(), len(reads)) == ([[1, 2]], 1)
    source.index.path.write_bytes(source.index.path.read_bytes()[:20_000])
    assert open_vectors(path).lookup(["a"])[0].tolist() == [[1, 2]]
    assert open_vectors(save("a 3 4.5\n")).lookup(["a"])[0].tolist() == [[3, 4.5]]
    with pytest.raises(MissingResourceError, match="has changed during this run"):
        source.lookup(["a"])


def test_a_source_that_has_moved_gone_or_changed(save):
    path = save(GLOVE)
    record = open_vectors(path).record()
    path.unlink()
    with pytest.raises(MissingResourceError, match=r"pairs\.txt is gone"):
        reopen(record)
    moved = save(gzip.compress(GLOVE.encode()), "moved.gz")
    np.testing.assert_array_equal(reopen(record, moved).lookup(WORDS)[0], TABLE)
    save(GLOVE.replace("0.25", "0.26"))
    with pytest.raises(MissingResourceError, match="has changed since training"):
        reopen(record)
    with pytest.raises(MissingResourceError, match="holds other vectors"):
        reopen(record, "random")
    with pytest.raises(MissingResourceError, match="is no vector file"):
        open_vectors("glove.6B.50d.txt")


def test_a_file_that_gensim_has_downloaded_is_used(save, tmp_path, monkeypatch):
    save(gzip.compress(GLOVE.encode()), "glove-twitter-25/glove-twitter-25.gz")
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    assert open_vectors("glove-twitter-25").lookup(["hen"])[1].all()


@pytest.mark.parametrize("header", ["", "2 2\r"])
def test_lines_that_end_in_cr_are_not_one_long_word(save, cache, header):
    with pytest.raises(InputError, match=":1: the lines end in CR alone"):
        open_vectors(save(header + "hen 0.5 1.5\rfox 2.5 3.5\r"))


def test_no_damaged_block_of_the_index_changes_a_vector(save, cache):
    words = [f"word{n}" for n in range(1500)]
    table = np.arange(3000, dtype="f").reshape(-1, 2)
    source = open_vectors(
        save("".join(f"{w} {a} {b}\n" for w, (a, b) in zip(words, table, strict=True)))
    )
    sound = source.index.path.read_bytes()
    rng = np.random.default_rng(0)
    for page in range(0, len(sound), 2**14):
        for at, block in (
            (page, bytes(2**14)),
            (page + 8, rng.bytes(40)),
            (page + 16_300, b"7" * 9),
        ):
            source.index.path.write_bytes(sound[:at] + block + sound[at + len(block) :])
            found, known = source.lookup([*words, "absent"])
            np.testing.assert_array_equal(found[:-1], table)
            assert known.tolist() == [True] * len(words) + [False]


def test_a_cache_whose_path_is_no_plain_uri(save, tmp_path, monkeypatch):
    # On Windows the prefix makes a path of the same form as a network share's.
    prefix = "\\\\?\\" if os.name == "nt" else "/"
    monkeypatch.setenv("TREELSTM_CACHE", prefix + str(tmp_path / "100% #1 é&x=y"))
    assert open_vectors(save(GLOVE)).lookup(["hen"])[1].all()


def test_vectors_that_cover_next_to_no_words_are_refused(save):
    words = ["", ",", ".", "7", "fox", "hen"]
    source = open_vectors(save("/c/en/hen 1 2\n/c/en/fox 3 4\n, 5 6\n. 7 8\n"))
    with pytest.raises(InputError, match="only 0 of the data's 2 words"):
        source.check_coverage(words, source.lookup(words)[1])


def test_words_that_share_a_pipelines_vector_differ_in_new_models_only(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    for word, number in {"dog": 1, "Dog": 1, "cat": 1, "hen": 2, "Hen": 2}.items():
        nlp.vocab.set_vector(word, np.full(50, number, "f"))
    nlp.to_disk(tmp_path / "pruned")
    source = open_vectors(tmp_path / "pruned")
    words = ["dog", "Dog", "cat", "hen"]
    dog, capital, cat, hen = table = source.lookup(words)[0]
    assert (dog == capital).all()
    assert (dog != cat).all()
    assert (hen == 2).all()
    np.testing.assert_array_equal(reopen(source.record()).lookup(words)[0], table)
    format_1 = {key: source.record()[key] for key in ("name", "dim", "digest")}
    assert reopen(format_1).lookup(words)[0][:, 0].tolist() == [1, 1, 1, 2]
    assert reopen(format_1).record() == format_1
