"""Tables in memory give the pairs that a file of the same rows would."""

import nltk
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from treelstm_np.data.corpora import load_pairs, load_splits
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError

COLUMNS = {
    "idx": [7, 8],
    "premise": ["Ducks  swim.", "Ducks swim."],
    "hypothesis": ["Birds swim.", "It snows."],
    "label": [0, 1],
    "relatedness": [4.5, None],
}
LABELS = {0: "entailment", 1: "neutral"}
EXPECTED = [
    ("7", "Ducks swim.", "Birds swim.", "entailment", 4.5),
    ("8", "Ducks swim.", "It snows.", "neutral", None),
]
FRAME = pd.DataFrame(COLUMNS)
TABLES = {
    "DataFrame": lambda: FRAME,
    "nullable types": FRAME.convert_dtypes,
    "floats": lambda: FRAME.astype({"idx": float, "label": np.float32}),
    "ids in the index": lambda: FRAME.set_index("idx"),
    "dicts": lambda: FRAME.to_dict("records"),
    "generator": lambda: iter(FRAME.to_dict("records")),
    "dict of columns": lambda: COLUMNS,
    "Arrow": lambda: pa.table(COLUMNS),
}


def contents(pairs):
    return [(p.id, p.text, p.hypothesis, p.label, p.relatedness) for p in pairs]


@pytest.mark.parametrize("kind", TABLES)
def test_tables(kind):
    assert contents(load_pairs(TABLES[kind](), labels=LABELS)) == EXPECTED
    assert contents(load_splits(TABLES[kind](), labels=LABELS).train) == EXPECTED


def test_tuples_take_labels_as_files_do():
    rows = [("a", "b", 0, np.nan), ("a", "c", "NEUTRAL"), ("a", "d", -1)]
    pairs = load_pairs(rows, labels=LABELS)
    assert [(p.label, p.relatedness) for p in pairs] == [("entailment", None), ("neutral", None)]


def test_a_cell_may_hold_a_tree():
    tree = nltk.Tree.fromstring("(S (NNS Ducks) (VBP swim))")
    (pair,) = load_pairs([{"text": tree, "hypothesis": "Birds swim"}])
    assert (pair.text, pair.text_tree.words) == ("Ducks swim", ("Ducks", "swim", ""))


def test_splits_in_a_dict_and_in_an_index():
    frames = {"train": FRAME, "validation": FRAME.assign(premise="Owls fly.")}
    for data in (frames, pd.concat(frames)):
        splits = load_splits(data, labels=LABELS)
        assert (contents(splits.train), splits.dev[0].text) == (EXPECTED, "Owls fly.")
    with pytest.raises(InputError, match=r"data\['extra'\]: cannot tell"):
        load_splits(frames | {"extra": FRAME}, labels=LABELS)


def test_hugging_face_datasets(tmp_path):
    datasets = pytest.importorskip("datasets")
    train = datasets.Dataset.from_dict(COLUMNS)
    train = train.cast_column("label", datasets.ClassLabel(names=list(LABELS.values())))
    test = datasets.Dataset.from_dict(
        COLUMNS | {"premise": ["Owls fly."] * 2}, train.features, split=datasets.Split.TEST
    )
    both = datasets.DatasetDict(train=train.with_format("numpy"), test=test)
    both.save_to_disk(tmp_path / "saved")
    for data in (both, tmp_path / "saved"):
        splits = load_splits(data)
        assert (contents(splits.train), splits.test[0].text) == (EXPECTED, "Owls fly.")
    train.to_parquet(tmp_path / "pairs.parquet")
    assert contents(load_pairs(tmp_path / "pairs.parquet")) == EXPECTED
    assert contents(load_pairs(train.select([1, 0]))) == EXPECTED[::-1]
    with pytest.raises(InputError, match="no examples are left to train on"):
        load_splits(test)
    columns = {name: train[name] for name in train.column_names}
    assert contents(load_pairs(columns, labels=LABELS)) == EXPECTED


def test_polars():
    frame = pytest.importorskip("polars").DataFrame(COLUMNS)
    for table in (frame, frame.lazy(), {"test": frame.lazy()}):
        assert contents(load_pairs(table, labels=LABELS)) == EXPECTED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME, r"data: row 1: the label is 0.* labels=\{"),
        (FRAME.rename(columns={"premise": "p"}), r"ReadOptions\(text_column=\.\.\.\)"),
        (FRAME.assign(premise=["a", None]), "data: row 2: the text is empty"),
        ([{"t": "a", "h": ["b"]}], "data: row 1: a text is a string"),
        ([{"t": "a", "h": "b"}, ("a", "b")], "row 2: expected a dict"),
        ([("a", np.nan)], "pair 1: the hypothesis is empty"),
        (7, "data must be a corpus name"),
    ],
)
def test_errors_name_the_row_and_pythons_arguments(data, message):
    with pytest.raises(InputError, match=message):
        load_pairs(data)


def test_a_frame_read_with_no_header():
    frame = pd.DataFrame([["a", "b", "yes"]])
    (pair,) = load_pairs(frame, ReadOptions(text_column=0, hypothesis_column=1, label_column=2))
    assert (pair.text, pair.hypothesis, pair.label) == ("a", "b", "entailment")
