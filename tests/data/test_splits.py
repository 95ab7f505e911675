"""Test pairs never reach training, validation or word vectors, however they are marked."""

import pandas as pd
import pytest

from treelstm_np.data.corpora import (
    input_files,
    load_pairs,
    load_rows,
    load_splits,
    load_test_pairs,
    load_test_sets,
    load_without_test,
)
from treelstm_np.data.readers import ReadOptions, read_pairs
from treelstm_np.data.readers.split_names import splits_in_name
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair, unique_ids

ALL = ReadOptions(split="all")


def table(*texts):
    return "t,h,label\n" + "".join(f"{text},one,yes\n{text},two,no\n" for text in texts)


def marked(column, **marks):
    rows = (f"{text},one,yes,{mark}\n{text},two,no,{mark}\n" for text, mark in marks.items())
    return f"t,h,label,{column}\n" + "".join(rows)


def texts(pairs):
    return "".join(sorted({pair.text for pair in pairs}))


def divided(*data, **more):
    splits = load_splits(*data, **more)
    return texts(splits.train), texts(splits.dev), texts(splits.test)


def assert_b_is_the_test_split(data, options=None):
    assert divided(data, options=options) == ("a", "", "b")
    assert divided(data, options=options, with_test=False) == ("a", "", "")
    assert texts(load_without_test(data, options)) == "a"
    assert texts(load_test_pairs(data, options)) == "b"
    assert texts(load_rows(data, options)) == "ab"
    assert divided(load_pairs(data, options)) == ("a", "", "b")


def assert_refused(data, message):
    for load in (load_splits, load_without_test):
        with pytest.raises(InputError, match=message):
            load(data)
    assert divided(data, options=ALL)[1:] == ("", "")


@pytest.mark.parametrize(
    "name",
    ["test.csv", "testset.csv", "RTETest.csv", "x_test2.txt", "TESTDATA.CSV", "test/pairs.csv"],
)
def test_a_files_name_marks_it_in_a_folder_a_list_and_a_wildcard(save, tmp_path, name):
    save(table("a"), "pairs.csv")
    save(table("b"), name)
    save("Read me.", "README.md")
    for data in (tmp_path, sorted(tmp_path.iterdir()), str(tmp_path / "*")):
        assert_b_is_the_test_split(data)


@pytest.mark.parametrize("name", ["contest", "latest", "testimony", "SemEval2014", "riteval_H18"])
def test_ordinary_names_mark_nothing(name):
    assert not splits_in_name(f"{name}.csv")


@pytest.mark.parametrize(
    "path",
    [
        "test_project/pairs.csv",
        "pytest-0/test_data0/pairs.csv",
        "contest/latest.csv",
        "tests/pairs.csv",
        "dev/project/pairs.csv",
        "test/train.csv",
        "eval-results/SemEval/retrieval.csv",
        "developers/devices.csv",
    ],
)
def test_ordinary_data_is_trained_on_with_no_question(save, path):
    path = save(marked("developer_notes,latest,topic", a="x,1,train", b="y,0,bus"), path)
    assert divided(path) == divided(path.parent) == ("ab", "", "")


@pytest.mark.parametrize("folder", ["test_hard", "eval-v2-final", "heldout/en"])
def test_a_hint_in_the_only_folder_is_a_question(save, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    save(table("a"), f"{folder}/pairs.csv")
    assert_refused(folder, "cannot tell from the name")


def test_the_working_folder_marks_nothing(save, monkeypatch):
    monkeypatch.chdir(save(table("a"), "test/pairs.csv").parent)
    assert divided("pairs.csv") == ("a", "", "")


@pytest.mark.parametrize(
    "folder", ["corpus/test", "en/partial-test", "split=test", "corpus/test/en", "TestSet_2"]
)
def test_a_folder_marks_its_files_whatever_stands_beside_it(save, folder):
    test = save(table("b"), f"{folder}/0.tsv")
    others = [save(table("a"), "corpus/train/0.tsv").parent, save(table("a"), "extra.tsv")]
    assert_b_is_the_test_split([*others, test.parent])
    assert "b" not in {pair.text for pair in load_splits(["synthetic", test]).train}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("heldout/0.tsv", "cannot tell from the name 'heldout'"),
        ("test_hard/0.tsv", "cannot tell from the name 'test_hard'"),
        ("test/train-0.tsv", "cannot tell from the name 'test'"),
        ("test/a/b/c/0.tsv", "cannot tell from the name 'test'"),
    ],
)
def test_a_hint_in_a_folders_name_is_a_question(save, path, message):
    assert_refused([save(table("a"), "pairs.tsv"), save(table("b"), path)], message)


def test_a_clone_of_a_hub_dataset(save, tmp_path):
    save("Read me.", "clone/README.md")
    save(table("a"), "clone/data/train-00000-of-00001.csv")
    save(table("b"), "clone/data/test-00000-of-00001.csv")
    assert_b_is_the_test_split(tmp_path / "clone")
    (tmp_path / "clone/data").rename(tmp_path / "clone/plain_text")
    with pytest.raises(InputError, match=r"Name the subfolder that you want: .*plain_text"):
        load_splits(tmp_path / "clone")


@pytest.mark.parametrize("form", ["jsonl", "sick"])
@pytest.mark.parametrize("name", ["test.csv", "test/0.csv", "validation.csv", "heldout.csv"])
def test_a_converted_file_keeps_its_mark(save, run, tmp_path, form, name):
    out = tmp_path / "copy.tsv"
    assert run("convert", save(table("b"), name), "--to", form, "--out", out).exit_code == 0
    with pytest.raises(InputError, match="split='all'"):
        load_splits(out)


@pytest.mark.parametrize(
    "name", ["mytest.csv", "train_test.csv", "held-out.csv", "eval.csv", "train_dev.csv"]
)
def test_an_unclear_name_is_refused(save, tmp_path, name):
    train, other = save(table("a"), "train.csv"), save(table("b"), name)
    assert_refused(tmp_path, "cannot tell from the name")
    assert divided(train, test=other) == ("a", "", "b")


def test_a_test_file_alone_is_not_trained_or_validated_on(save):
    train, test = save(table("a"), "train.csv"), save(table("b"), "test.csv")
    for data in (test, load_pairs(test)):
        with pytest.raises(InputError, match=r"no examples are left to train on.*split='all'"):
            load_splits(data)
    with pytest.raises(InputError, match="never used for validation"):
        load_splits(train, dev=test)
    assert divided(train, dev=test, options=ALL) == ("a", "b", "")


def test_a_dev_file_is_training_data_only_if_there_is_no_other(save):
    train, dev = save(table("a"), "train.csv"), save(table("b"), "dev.csv")
    assert divided(dev) == ("b", "", "")
    assert divided([train, dev]) == ("a", "b", "")
    assert divided(train, test=dev) == ("a", "", "b")
    assert "b" in {pair.text for pair in load_splits(["synthetic", dev]).dev}
    with pytest.raises(InputError, match="no examples are left to train on"):
        load_splits(save(table("b"), "validation.csv"))


@pytest.mark.parametrize(
    ("column", "train", "test"),
    [
        ("split", "train", "test_matched"),
        ("data", "train", "test"),
        ("Partition", "Training set", "TEST"),
        ("task", "train", "test"),
        ("source", "ours_train.xml", "ours_test.xml"),
        ("is_test", "False", "True"),
        ("is_train", "1", "0"),
        ("is_test", "N", "Y"),
        ("inTest", "F", "T"),
        ("test", "0.0", "1.0"),
        ("test_flag", "", "x"),
        ("is_train,is_dev,is_test", "1,0,0", "0,0,1"),
    ],
)
def test_a_split_column_of_any_name(save, column, train, test):
    assert_b_is_the_test_split(save(marked(column, a=train, b=test)))


@pytest.mark.parametrize("wrap", [lambda s: [s], lambda s: {"about": {"split": s}}, str.encode])
def test_a_mark_inside_a_cell(wrap):
    rows = [("a", "yes", "train"), ("a", "no", "train"), ("b", "no", "test")]
    assert_b_is_the_test_split([{"t": t, "h": y, "label": y, "meta": wrap(s)} for t, y, s in rows])


def test_a_sheets_title_marks_its_rows(save, tmp_path):
    sheet = pd.read_csv(save(table("b")))
    sheet.to_excel(tmp_path / "more.xlsx", sheet_name="Test set", index=False)
    assert_b_is_the_test_split([save(table("a")), tmp_path / "more.xlsx"])


def test_a_split_attribute_and_a_split_key(save):
    rows = [("a", "yes", "train"), ("a", "no", "train"), ("b", "no", "test")]
    xml = (f'<pair label="{y}" set="{s}"><t>{t}</t><h>{y}</h></pair>' for t, y, s in rows)
    assert_b_is_the_test_split(save(f"<d>{''.join(xml)}</d>"))
    assert_b_is_the_test_split([{"t": t, "h": y, "label": y, "set": s} for t, y, s in rows])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (marked("split", a="train", b="0"), ":4: 'split=0' may mark held-out data"),
        (marked("part", a="train", b="test", c="spare"), ":6: 'part=spare' may mark"),
        (marked("part", a="fit", b="fit", c="test"), ":2: 'part=fit' may mark"),
        (marked("part", a="train", b="holdout"), ":4: 'part=holdout' may mark"),
        (marked("part", a="train", b="", c="test"), ":4: the split is blank"),
        (marked("old,new", a="train,train", b="train,test"), ":4: 'test and train' may mark"),
        (marked("split,is_test", a="train,0", b="train,1"), ":4: 'test and train' may mark"),
        (marked("is_valid", a="0", b="1"), ":2: 'is_valid=0' may mark"),
        (marked("holdout", a="", b="yes"), ":2: the split is blank"),
        (marked("not_test", a="1", b="0"), ":2: 'not_test=1' may mark"),
        (marked("eval_group", a="A", b="B"), ":2: 'eval_group=A' may mark"),
        (marked("from", a="fit", b="valid"), ":2: 'from=fit' may mark"),
        (marked("from", a="", b="valid"), ":2: the split is blank"),
        (marked("subset", a="train", b="rest"), ":4: 'subset=rest' may mark"),
    ],
)
def test_an_unclear_column_is_refused_except_for_prediction(save, content, message):
    assert_refused(save(content), message)
    assert load_rows(save(content))


@pytest.mark.parametrize(
    "values", [("train", "bus"), ("valid", "valid"), ("valid", "invalid"), ("trial", "appeal")]
)
def test_a_column_about_something_else_marks_nothing(save, values):
    assert divided(save(marked("topic", a=values[0], b=values[1]))) == ("ab", "", "")


def test_split_column_chooses_among_columns(save):
    path = save(marked("split,new", a="test,train", b="train,test"))
    assert_b_is_the_test_split(path, ReadOptions(split_column="new"))
    flags = save(marked("holdout,is_valid", a="0,0", b="1,1"), "flags.csv")
    assert_b_is_the_test_split(flags, ReadOptions(split_column="holdout"))
    assert divided(flags, options=ReadOptions(split_column="is_valid")) == ("a", "b", "")
    with pytest.raises(InputError, match="no column 'old'"):
        load_splits(path, options=ReadOptions(split_column="old"))


def test_a_constant_column_does_not_overrule_a_test_files_name(save):
    train, test = (save(marked("from", **{t: "train"}), n) for t, n in ("a1", ("b", "test.csv")))
    assert_refused([train, test], "marked train, but 'test.csv' says otherwise")
    assert divided(train, test=test) == ("a", "", "b")


def test_pairs_in_memory_keep_their_splits():
    pairs = [Pair("a", "x", "entailment"), Pair("a", "y", "neutral")]
    assert_b_is_the_test_split([*pairs, Pair("b", "x", "neutral", split="Test")])


def test_pairs_that_were_read_from_a_hinting_file_are_a_question(save):
    train, other = (read_pairs(save(table(t), n)) for t, n in ("a1", ("b", "heldout.csv")))
    assert_refused(train + other, "may mark held-out data")
    assert divided(train, dev=other) == ("a", "b", "")


def test_dev_and_test_files_with_several_splits(save):
    train = save(table("c"), "more.csv")
    no_dev = save(marked("split", a="train", b="test"), "one.csv")
    no_test = save(marked("split", a="train", b="dev"), "two.csv")
    assert divided(train, dev=no_test) == ("c", "b", "")
    assert divided(train, test=no_dev) == ("c", "", "b")
    with pytest.raises(InputError, match="no example is marked as dev data"):
        load_splits(train, dev=no_dev)
    with pytest.raises(InputError, match="no example is marked as test data"):
        load_test_pairs(no_test)
    assert texts(load_test_pairs(no_test, ReadOptions(split="dev"))) == "b"
    assert texts(load_test_pairs(no_test, ALL)) == "ab"


def test_a_blind_test_split_is_left_out(save):
    path = save(marked("split", a="train") + "b,one,,test\nb,two,Unknown,test\n")
    assert divided(path) == ("a", "", "")


def test_test_years_are_kept_apart_from_a_corpuss_test_split(save):
    path = save(marked("year", a="H29", b="H30").replace("no", "neutral"))
    splits = load_splits(["synthetic", path], test_years=["H30"])
    assert splits.test_sets == {"synthetic": range(999), "H30": range(999, 1001)}
    assert texts(splits.test[999:]) == "b"
    with pytest.raises(InputError, match="both choose the test pairs"):
        load_splits(path, test=path, test_years=["H30"])


def test_several_test_sets_are_kept_apart(save, tmp_path):
    save(table("a"), "train.csv")
    first, second = save(table("b"), "test_1.csv"), save(table("c", "d"), "test_2.csv")
    assert load_splits(tmp_path).test_sets == {str(first): range(2), str(second): range(2, 6)}
    assert load_splits(save(table("e")), test=[first, second]).test_sets.keys() == {
        str(first),
        str(second),
    }


def test_each_set_to_score_is_loaded_apart(save):
    paths = [save(table(text), f"validation_{text}.csv") for text in ("matched", "mismatched")]
    sets = load_test_sets([*paths, "everyday"])
    assert [*sets] == ["everyday", *map(str, paths)]
    assert texts(sets[str(paths[1])]) == "mismatched"


def test_wildcards_and_names_that_look_like_them(save, tmp_path):
    plain, odd = save(table("a"), "p1.csv"), save(table("b"), "p[1].csv")
    assert texts(load_pairs(str(odd))) == "b"
    assert texts(load_pairs(str(tmp_path / "p*.csv"))) == "ab"
    assert input_files(["sick", tmp_path, "missing"]) == [plain, odd]
    odd.unlink()
    with pytest.raises(InputError, match="no such file"):
        load_pairs(str(odd))


def test_prediction_keeps_every_row_under_its_own_id(save):
    path = save("id,t,h,label,relatedness\n2,a,x,-,9\n,b,x,7,\n2,c,x,yes,\n2#2,d,x,perhaps,\n")
    rows = load_rows(path)
    assert [pair.label for pair in rows] == [None, None, "entailment", None]
    assert unique_ids(rows) == ["2", "2#3", "2#4", "2#2"]
