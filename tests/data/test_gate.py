"""No held-out example is ever fitted, and no other example is taken for one."""

import csv
import json
from dataclasses import replace

import pytest
from hypothesis import assume, event, given, settings
from hypothesis import strategies as st

from treelstm_np.data import listops
from treelstm_np.data.corpora import Splits, load_pairs, load_splits, load_without_test
from treelstm_np.data.examples import LabelledTree
from treelstm_np.data.gate import fingerprints, keep_out
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree


def same(*examples):
    return len({*fingerprints(examples).tolist()}) == 1


def pairs(*texts, split=None):
    labels = ("entailment", "neutral")
    return [Pair(text, label, label, split=split) for text in texts for label in labels]


def texts(examples):
    return "".join(sorted({example.text for example in examples}))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("A hen sits.", "a  HEN\nsits"),
        ("A hen sits", "A hen, sits !"),
        ("It doesn't, Ann's hen.", "it does n't , Ann 's hen ."),
        ("It doesn’t", "It doesnt"),
        ("“Go” (now)", "`` Go '' -LRB- now -RRB-"),
        ("I cannot", "I can not"),
        ("A well-known COVID-19 case", "A well - known COVID – 19 case"),
        ("Café ﬁle", "Cafe\u0301 file"),
        ("x>1.5", "x > 1.5."),
    ],
)
def test_typing_does_not_hide_a_copy(first, second):
    assert same(Pair(first, "h", "entailment"), Pair(second, "h", "neutral"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("( ( a and b ) or c )", "( a and ( b or c ) )"),
        ("x < y", "x > y"),
        ("x != y", "x = y"),
        ("!a", "a"),
        ("a - b", "a + b"),
        ("It is -5", "It is 5"),
        ("1.5 m", "15 m"),
        ("1.5 m", "1,5 m"),
        ("$5", "5%"),
        ("1 23", "12 3"),
        ("He is not able", "He is notable"),
        ("?", "!"),
    ],
)
def test_different_texts_are_not_confused(first, second):
    assert not same(Pair(first, "h"), Pair(second, "h"))
    assert not same(Pair(first, second), Pair(second, first))


def test_structure_counts_and_numbering_does_not():
    left, typed, right = load_pairs(
        [(text, "a", "#") for text in ("( ( a ( and b ) ) ( or c ) )", "A&B|C", "a and (b or c)")]
    )
    assert same(left, typed)
    assert not same(left, right)
    first, second = load_pairs(["(1 (1 a b) c)", "(1 a (1 b c))"])
    assert not same(first, second)
    phrases_first = Tree(["", "", "a", "b", "c"], [-1, 0, 1, 1, 0])
    leaves_first = Tree(["a", "b", "c", "", ""], [3, 3, 4, 4, -1])
    assert same(first, LabelledTree(phrases_first), LabelledTree(leaves_first))
    roles = [Tree("abc", [1, -1, 1], relations=relations) for relations in ("sro", "ors")]
    assert not same(*map(LabelledTree, roles))


def test_fingerprints_never_change():
    """Stored models hold them."""
    pair = Pair("Hens don't sit.", "Birds sit")
    examples = [pair, *load_pairs([("a", "not a", "^")]), LabelledTree(listops.parse("[SM 1]"))]
    assert fingerprints(examples).tolist() == [
        17993346226151726244,
        17606271281857758016,
        2514225337697033657,
    ]
    assert same(pair, replace(pair, text_tree=Tree.chain(["Hens"])))
    assert same(examples[2], replace(examples[2], kind="listops"))


def test_keep_out_takes_examples_or_fingerprints(notes):
    kept = keep_out(pairs(*"abc"), pairs("A."), fingerprints(pairs("c")), [])
    assert kept == pairs("b")
    assert "Left out 4 of the training examples" in notes.text


@pytest.mark.parametrize(
    "arguments",
    [
        {"data": pairs("a", "B."), "test": pairs("b", *map(str, range(200)))},
        {"data": pairs("a", "B."), "dev": pairs("b")},
        {"data": pairs("a", "B."), "test": pairs("b"), "options": ReadOptions(split="all")},
        {"data": pairs("a", "B."), "test": pairs("b"), "with_test": False},
        {"data": Splits("own", pairs("a", "B."), [], pairs("b"))},
        {"data": Splits("own", pairs("a", "B."), pairs("b"), pairs("b")), "with_test": False},
        {"data": pairs("a", "B.") + pairs("b", split="test"), "test": pairs("c")},
        {"data": pairs("a", "B.") + pairs("b", split="dev"), "dev": pairs("c")},
        {"data": pairs("a", "B."), "dev": pairs("c", split="dev") + pairs("b", split="test")},
        {"data": {"train": pairs("a", "B."), "test": [replace(p, label=None) for p in pairs("b")]}},
    ],
)
def test_no_way_round_the_gate(arguments):
    assert texts(load_splits(**arguments).train) == "a"


def test_copies_of_test_examples_reach_neither_validation_nor_word_vectors():
    data = {"train": pairs("a", "c"), "dev": pairs("b", "c"), "test": pairs("c")}
    assert texts(load_splits(data).dev) == "b"
    assert texts(load_without_test(data)) == "ab"
    with pytest.raises(InputError, match="every training example is also held out"):
        load_splits(pairs("a"), test=pairs("a"))


# Random layouts. An example is marked by a hint in one place, among names that say nothing.
HINTS = "test testing dev valid validation val eval evaluation holdout heldout held_out unseen"
plain = st.sampled_from(["corpus", "en", "latest", "contest", "pairs", "0", "v2", "device"])
hints = st.builds(
    lambda word, case, form: form.format(case(word)),
    st.sampled_from(HINTS.split()),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(
        ["{}", "{}", "is_{}", "my-{}", "{}_set", "{}2", "split={}", "{}.a", "train_{}"]
    ),
)
flags = st.sampled_from([("Y", "N"), ("T", "F"), (1.0, 0.0), (True, False), ("x", ""), (2, 1)])
KINDS = {
    "texts": lambda word, n: {"t": word, "h": f"h{n}", "label": ["yes", "no"][n]},
    "formulas": lambda word, n: {"t": word, "h": f"h{n}", "label": "#<"[n]},
    "trees": lambda word, n: {"tree": f"({n} {word} h{n})"},
}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    return path


@settings(max_examples=300)
@given(st.data())
def test_a_marked_example_is_never_fitted(tmp_path_factory, data):
    draw, root = data.draw, tmp_path_factory.mktemp("layout")
    row, suffix = KINDS[draw(st.sampled_from([*KINDS]))], draw(st.sampled_from([".csv", ".jsonl"]))

    def rows(word, **more):
        return [row(word, n) | more for n in (0, 1)]

    names = draw(st.lists(plain | st.just("train"), min_size=1, max_size=4))
    held = rows("held")
    where = draw(st.sampled_from(["name", "name", "column", "value", "nowhere"]))
    if where == "name":
        names[at := draw(st.integers(0, len(names) - 1))] = draw(hints)
        assume(not (names[at].startswith("train_") and "train" in names[at:]))  # train_test/train
        held = rows("held", **draw(st.sampled_from([{}, {}, {"split": "train"}])))
    elif where == "column":
        column, (yes, no) = draw(hints), draw(flags)
        held = rows("held", **{column: yes}) + rows("other", **{column: no})
    elif where == "value":
        column, other = draw(plain | st.just("split")), draw(st.sampled_from(["train", "", "fit"]))
        held = rows("held", **{column: draw(hints)}) + rows("other", **{column: other})
    marked = write(root.joinpath(*names[:-1], names[-1] + suffix), held)
    folders = draw(st.lists(plain, max_size=2))
    extra = rows("kept") + rows("held") * (where != "nowhere" and draw(st.booleans()))
    ordinary = write(root.joinpath(*folders, "more" + suffix), extra)
    sources = [draw(st.sampled_from([path, path.parent])) for path in (marked, ordinary)]
    if draw(st.booleans()):  # by way of a list in Python
        sources = load_pairs(sources)
    try:
        splits = load_splits(sources, with_test=draw(st.booleans()))
    except InputError as error:
        event("asked")
        question = str(error)
    else:
        event("trained")
        question, fitted = None, {x.text.split()[0] for x in splits.train}
        assert "kept" in fitted
        assert ("held" in fitted) == (where == "nowhere")
    assert question is None or (where != "nowhere" and "split='all'" in question)
