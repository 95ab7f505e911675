"""Folders, as corpora are shipped."""

import pytest

from treelstm_np.data.corpora import load_pairs, load_splits
from treelstm_np.errors import InputError

TABLE = "t\th\tlabel\na\tb\tyes\nc\td\tno\n"
LINES = '{"t": "a", "h": "b", "label": "yes"}\n{"t": "c", "h": "d", "label": "no"}\n'


def test_one_file_in_two_formats_is_read_once(save, tmp_path, notes):
    save(TABLE, "x_1.0_train.txt")
    save(LINES, "x_1.0_train.jsonl")
    save(TABLE.replace("b\t", "x\t").replace("d\t", "y\t"), "x_1.0_test.txt")
    save(LINES.replace('"a"', '"e"').replace('"c"', '"f"'), "x_1.0_test.jsonl")
    splits = load_splits(tmp_path)
    assert (len(splits.train), len(splits.test)) == (2, 4)
    assert "the same examples as x_1.0_train.jsonl" in notes.text


@pytest.mark.parametrize("withheld", ["t\th\ne\tf\n", "t\th\tlabel\ne\tf\t-1\n"])
def test_training_leaves_out_an_unlabelled_test_file(save, tmp_path, notes, withheld):
    train = save(TABLE, "train.tsv")
    save(withheld, "test.tsv")
    splits = load_splits(tmp_path)
    assert (len(splits.train), splits.test) == (2, [])
    assert "test.tsv: left out" in notes.text
    assert len(load_pairs(tmp_path)) == 3
    with pytest.raises(InputError, match=r"test\.tsv:2"):  # never the training file in its place
        load_splits(train, test=tmp_path)


def test_a_partly_labelled_test_file_is_refused(save, tmp_path):
    save(TABLE, "train.tsv")
    save(TABLE + "e\tf\n", "test.tsv")
    with pytest.raises(InputError, match=r"test\.tsv:4: the pair has no label"):
        load_splits(tmp_path)


def test_an_empty_name_is_not_the_current_folder(save):
    with pytest.raises(InputError, match="is empty"):
        load_pairs("")
    with pytest.raises(InputError, match="is empty"):
        load_splits(save(TABLE), test="")
