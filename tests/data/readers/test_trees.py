"""Labelled trees and formulas are known by their content, in every form that holds them."""

import gzip
import json
import zipfile

import nltk
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.data import named_corpora
from treelstm_np.data.corpora import load_pairs, load_rows, load_splits
from treelstm_np.data.examples import FormulaPair, LabelledTree
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.readers.labelled_trees import as_labelled_tree
from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

MAX = Tree(["max", "2", "7"], [-1, 0, 0])
NOT_BAD = Tree(["not", "bad", ""], [2, 2, -1])
ROWS = [
    {"words": ["max", "2", "7"], "parents": [-1, 0, 0], "label": 7},
    {"words": ["not", "bad"], "parents": [1, -1], "labels": [None, "good"]},
    {"words": ["a", "b"], "parents": [1, -1], "labels": ["x", None], "relations": ["r", "s"]},
]
EXPECTED = [
    (MAX, "7", None),
    (Tree(["not", "bad"], [1, -1]), "good", None),
    (Tree(["a", "b"], [1, -1], relations=["r", "s"]), None, ("x", None)),
]
FRAME = pd.DataFrame(ROWS)


def as_tree(value, **options):
    return as_labelled_tree(value, ReadOptions(classes=("good", "poor"), **options)).tree


def contents(data, **options):
    return [(x.tree, x.label, x.labels) for x in load_pairs(data, ReadOptions(**options))]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS, indent=1),
        FRAME.to_csv(),
        FRAME.to_csv(sep="\t", index=False),
        FRAME.to_parquet(),
        "words;parents;label;labels;relations\nmax 2 7;-1 0 0;7\nnot bad;1 -1;;_ good\n"
        "a b;1 -1;;x _;r s",
    ],
    ids=["JSON Lines", "JSON", "CSV", "TSV", "Parquet", "spaces"],
)
def test_words_and_parents_in_a_file(save, content):
    assert contents(save(content)) == EXPECTED


def test_words_and_parents_in_memory():
    table = pa.Table.from_pandas(FRAME)
    records = [LabelledTree(MAX, 7), *(LabelledTree(*row) for row in EXPECTED[1:])]
    for data in (ROWS, FRAME, table, table.to_pandas(), FRAME.to_dict("list"), records):
        assert contents(data) == EXPECTED


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize(
    "content",
    [json.dumps(ROWS), '(+ (- =a) (_ ",") (+ -LRB-))', "9\t[MAX 2 9]\n7\t7", "=\ta\ta\n#\ta\tb"],
)
def test_convert_writes_what_reads_back(save, run, tmp_path, suffix, content):
    def read(path):
        return [(x.kind, x.trees, x.label, getattr(x, "labels", 0)) for x in load_pairs(path)]

    assert run("convert", save(content), "--out", tmp_path / f"out{suffix}").exit_code == 0
    assert read(tmp_path / f"out{suffix}") == read(save(content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("(3 (2 not) (1 bad))", (NOT_BAD, "3", ("2", "1", "3"))),
        ("# a comment\n(3\n  (2 not)\n\t(1 bad)\n)\n", (NOT_BAD, "3", ("2", "1", "3"))),
        ("(good (_ not) (poor bad))", (NOT_BAD, "good", (None, "poor", "good"))),
        ("( (3 (2 not) (1 bad)) )", (NOT_BAD, "3", ("2", "1", "3"))),
        ("((not bad))", (NOT_BAD, None, None)),
        ("seven,(max 2 7)", (MAX, "seven", None)),
        ("(good not bad)", (NOT_BAD, "good", None)),
        ("( (2 not) bad)", (NOT_BAD, None, ("2", None, None))),
        ("tree,label\n(3 (2 not) (1 bad)),3", (NOT_BAD, "3", ("2", "1", "3"))),
        ("text,label\n( not bad ),good", (NOT_BAD, "good", None)),
        ("tree\tlabel\n(max 2 7)\t7", (MAX, "7", None)),
        ("7\t(max 2 7)", (MAX, "7", None)),
        ('"7"\t"(max 2 7)"', (MAX, "7", None)),
        ("7\t (max\xa02\xa07)", (MAX, "7", None)),
        ("words,parents,label\nmax 2 7,-1 0 0,NaN", (MAX, None, None)),
        ("words,parents,label\ncafe\u0301,-1,none", (Tree(["café"], [-1]), "none", None)),
        ("(max 2 7)\tseven", (MAX, "seven", None)),
        ("(2 8\xa01\\/2)", (Tree(["8\xa01/2"], [-1]), "2", None)),
    ],
)
def test_brackets(save, content, expected):
    assert contents(save(content)) == [expected]


def test_trees_from_python():
    tagged = nltk.Tree.fromstring("(3 (2 not) (1 bad))")
    assert contents([tagged]) == [(NOT_BAD, "3", ("2", "1", "3"))]
    for tree in (MAX, "(max 2 7)", nltk.Tree("max", ["2", "7"])):
        assert contents([(tree, 7)]) == [(MAX, "7", None)]
    (pair,) = load_rows([(MAX, "A text")], ReadOptions(kind="entailment"))
    assert (pair.text_tree, pair.hypothesis) == (MAX, "A text")


labelled = st.recursive(
    st.builds(nltk.Tree, st.sampled_from("012"), st.sampled_from([["é"], ["#"], ["a,b"]])),
    lambda below: st.builds(nltk.Tree, st.sampled_from("012"), st.lists(below, min_size=1)),
    max_leaves=12,
)


@given(labelled)
def test_brackets_are_read_as_nltk_reads_them(expected):
    (one,) = load_pairs([expected.pformat(margin=20)])
    nodes = [expected[at] for at in expected.treepositions("postorder")]
    nodes = [node for node in nodes if isinstance(node, nltk.Tree)]
    assert list(one.labels or [one.label]) == [node.label() for node in nodes]
    assert list(one.tree.heights) == [node.height() - 2 for node in nodes]
    assert one.text == " ".join(expected.leaves())


def test_a_deep_tree(save):
    deep = nltk.Tree("1", ["a"])
    for _ in range(5000):
        deep = nltk.Tree("0", [deep, "b"])
    text = "(0 " * 5000 + "(1 a)" + " b)" * 5000
    (one,) = load_pairs(save(text))
    assert max(one.tree.heights) == 5000
    assert load_pairs([deep])[0].tree == one.tree
    assert max(as_tree(text, inner_words=True).heights) == 5001


def test_labels_are_merged_or_removed(save):
    path = save("(3 (2 not) (1 bad))\n(2 (2 so) (4 so))")
    mapping = {1: "poor", 2: "-", 3: "good", 4: "good"}
    assert contents(path, labels=mapping) == [(NOT_BAD, "good", (None, "poor", "good"))]
    assert [one.label for one in load_rows(path, labels=mapping)] == ["good", None]


@pytest.mark.parametrize(
    "content",
    [
        "#\t( a ( and b ) )\tc\n<\ta\t( a ( or b ) )\n",
        gzip.compress(b"#\ta and b\tc\r\n<\ta\ta or b\r\n", mtime=0),
        "formula1,formula2,relation\n[a and b],c,#\na,a or b,<",
        "#,a & b,c\n<,a,a | b\n",
        "#,premise,hypothesis,label\n1,a and b,c,#\n2,a,a or b,forward entailment\n",
    ],
)
def test_pairs_of_formulas(save, content):
    first, second = load_pairs(save(content))
    assert (type(first), first.label, second.label) == (FormulaPair, "#", "<")
    assert first.text_tree == Tree(["a", "and", "b"], [1, -1, 1])


def test_formulas_in_memory_share_their_trees():
    first, second = load_pairs([("a and b", "a", "<"), ("A", "(a & b)", ">")])
    assert first.text_tree is second.hypothesis_tree
    assert load_rows([("a", "not a")], ReadOptions(kind="logic"))[0].kind == "logic"


@pytest.mark.parametrize(
    "content",
    ["7\t7\n9\t( ( ( [MAX 2 ) 9 ) ] )", "Source\tTarget\n7\t7\n( ( ( [MAX 2 ) 9 ) ] )\t9"],
)
def test_listops_files(save, content):
    found = [(one.kind, one.text, one.label) for one in load_pairs(save(content))]
    assert found == [("listops", "7", "7"), ("listops", "[MAX 2 9 ]", "9")]


GOOD = '{"words": ["a"], "parents": [-1], "label": 1}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("(1 a)\n(1 (2 a)\n(1 b)", ":2: the tree's brackets are never closed"),
        ("(1 a)\n(1 a))", r":2: not a bracketed tree: a '\)'"),
        ("(1 a)\n(1 (2) (2 a))", ":2: the tree has a phrase with no words"),
        ("(1 a)\nplain words", ":2: 'plain words' is not one tree"),
        ("(1 a)\n(_ a)", ":2: the tree has no label"),
        ("tree,label\n(1 a),1\n(1 a),1\n(1 b),2", ":4: the root is labelled both '2' and '1'"),
        ("tree,label\n" + "(1 a),bad\n(4 b),good\n" * 10, ":2: the tag .* gives its label away"),
        ("tree,label\n(3 (2 not) (1 bad)),good", ":2: the tag .* gives its label away"),
        ("tree,label\n(max 2 7),#NAME?", ":2: the label is lost"),
        ("(1 " * 100_001 + "a" + ")" * 100_001, ":1: the tree is over the limit"),
        (GOOD + '{"words": ["a", "b"], "parents": [2, 0]}', ":2: the tree has no root"),
        (GOOD + '{"words": ["a", "b", "c"], "parents": [-1, 2, 1]}', ":2: .* part of a cycle"),
        (GOOD + '{"words": ["a"], "parents": [-1, 0]}', ":2: the tree has 1 words but 2 heads"),
        (GOOD + '{"words": ["a", "b"], "parents": [-1, 0.5]}', ":2: .* not a whole number"),
        (GOOD + '{"words": [["a"]], "parents": [-1]}', ":2: the words must be a flat list"),
        (GOOD + '{"words": ["a"], "label": 1}', ":2: the tree has no parents"),
        (GOOD + '{"words": ["a"], "parents": [-1], "labels": [1, 2]}', ":2: there are 2 labels"),
        ("#\ta\tb\n?\ta\tb", r":2: the label '\?' is not a relation"),
        ("#\ta -> b\tb", ":1: a formula has atoms, not, and, or, but no '->'"),
        ("#\ta\tb\n#\ta and\tb", ":2: the formula lacks an argument"),
        ("#\ta\tb\n#\ta", ":2: the formula lacks an argument"),
        ("1\t[MAX 1 0]\n1\t[MAX 1 0", ":2: the expression's brackets do not match"),
        ("text,label\nplain words,1", ":1: the columns .* do not include"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(InputError, match=r"pairs\.txt" + message):
        load_pairs(save(content), need_labels=True)


def test_kinds_do_not_mix(save):
    trees, logic = save("(1 a)\n(2 b)", "a.txt"), save("#\ta\tb\n=\ta\ta", "b.txt")
    with pytest.raises(InputError, match=r"mixes single trees \(.*a\.txt:1\) and pairs of form"):
        load_splits(trees, test=logic)
    with pytest.raises(InputError, match="holds single trees, but pairs of texts are needed"):
        load_pairs(trees, ReadOptions(kind="entailment"))
    assert load_splits([trees, save("1\t[MAX 1 0]", "c.txt")]).kind == "trees"


@pytest.mark.parametrize(
    "value",
    [
        NOT_BAD,
        "(not bad)",
        "(3 (2 not) (1 bad))",
        "(good (poor not) bad)",
        "(ADJP (RB not) (JJ bad))",
        nltk.Tree("3", ["not", "bad"]),
        {"words": ["not", "bad", ""], "parents": [2, 2, -1]},
        '{"tree": "(not bad)"}',
    ],
)
def test_one_input(value):
    assert as_tree(value, kind="sst") == NOT_BAD


def test_input_is_read_as_the_models_training_data_was(save):
    assert as_tree("(max 2 7)", inner_words=True) == MAX
    assert as_tree("[MAX 2]", kind="listops").words == ("[MAX", "2", "", "]", "")
    assert contents(save("(max 2 7)"), inner_words=True) == [(MAX, None, None)]
    assert contents(save("1\t(not bad)"), classes=("1", "2")) == [(NOT_BAD, "1", None)]
    assert contents(save("1\t(a ((b c) d))"))[0][0] == as_tree("(a ((b c) d))")
    assert load_rows(save("(not bad)"), ReadOptions(classes=("1", "2")))[0].tree == NOT_BAD
    with pytest.raises(InputError, match="is not one tree in brackets"):
        as_tree("not bad")


def test_real_sst(real_data, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "sst.zip", "w") as archive:
        for split in ("train", "dev", "test"):
            content = gzip.decompress((real_data / f"sst/{split}.txt.gz").read_bytes())
            archive.writestr(f"trees/{split}.txt", content)
    monkeypatch.setattr(named_corpora, "fetch", lambda name: tmp_path / f"{name}.zip")
    train = named_corpora.corpus_split("sst", "train")
    assert (len(train), sum(len(one.labels) for one in train)) == (8544, 318_582)
    two = load_splits("sst2")
    assert (two.kind, len(two.train), len(two.dev), len(two.test)) == ("sst", 6917, 872, 1821)
    assert {label for one in two.dev[:3] for label in one.labels} == {"negative", "positive", None}
