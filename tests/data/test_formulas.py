import gzip
import hashlib
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.data import formulas
from treelstm_np.data.corpora import load_pairs
from treelstm_np.errors import InputError
from treelstm_np.trees import Tree

# Python's own `not`, `and` and `or` have the same precedence, so `eval` is an oracle.
typed = st.recursive(
    st.sampled_from("abc"),
    lambda part: (
        part.map("not {}".format)
        | part.map("({})".format)
        | st.tuples(part, st.sampled_from(["and", "or"]), part).map(" ".join)
    ),
    max_leaves=10,
)


def rows_where_true(text):
    worlds = (dict(zip("cba", values, strict=True)) for values in product((False, True), repeat=3))
    return [bool(eval(text, world)) for world in worlds]


@given(typed)
def test_a_formula_means_what_python_means(text):
    tree = formulas.parse(text)
    assert formulas.truth_table(tree, "abc").tolist() == rows_where_true(text)
    assert tree.heights == Tree(tree.words, tree.parents).heights
    assert formulas.parse(formulas.show(tree)) == tree


@pytest.mark.parametrize(
    "text",
    [
        "( ( not a ) ( or ( b ( and c ) ) ) )",
        "NOT A OR B AND C",
        "~a|b&c",
        "!a || (b && c)",
        "¬a∨(b∧c)",
        r"~a \/ b /\ c",
        "not(a)or((b)and(c))",
    ],
)
def test_ways_to_type_one_formula(text):
    assert formulas.parse(text) == Tree(["not", "a", "or", "b", "and", "c"], [2, 0, -1, 4, 2, 4])


def test_names_are_atoms_even_if_they_start_like_operators():
    tree = formulas.parse("(andy or (nota and orla))")
    assert (formulas.show(tree), formulas.size(tree)) == ("andy or (nota and orla)", 2)


@pytest.mark.parametrize(
    ("first", "symbol", "second"),
    [
        ("not (a and b)", "=", "not a or not b"),
        ("a and b", "<", "a"),
        ("a or b", ">", "a"),
        ("a", "^", "not a"),
        ("a and b", "|", "not a"),
        ("a or b", "v", "not a"),
        ("a", "#", "b"),
    ],
)
def test_the_seven_relations(first, symbol, second):
    assert formulas.relation(formulas.parse(first), formulas.parse(second)) == symbol


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lacks an argument at the start"),
        ("a and", "lacks an argument after 'and'"),
        ("a b", "lacks 'and' or 'or' after 'a'"),
        ("(a or b", "brackets do not match"),
        ("a) or (b", r"'\)' before its"),
        ("a -> b", "no '->'"),
        ("a or true", "no 'true'"),
        pytest.param("not " * 100_000 + "a", "limit of 100,000 nodes", id="huge"),
    ],
)
def test_a_malformed_formula(text, cause):
    with pytest.raises(InputError, match=f"f:3: .*{cause}"):
        formulas.parse(text, "f:3")


def test_a_deep_formula_is_read_shown_and_judged(save):
    deep = "( a ( and " * 5000 + "b" + " ) )" * 5000
    (pair,) = load_pairs(save(f"<\t{deep}\tb\n"))
    assert max(pair.text_tree.heights) == 5000
    assert formulas.relation(*pair.trees) == "<"
    assert formulas.parse(formulas.show(pair.text_tree)) == pair.text_tree


def test_generated_pairs():
    pairs = formulas.generate(2000, sizes=range(2, 9), seed=3)
    assert len({pair.trees for pair in pairs}) == 2000
    trees = [tree for pair in pairs for tree in pair.trees]
    assert len({*map(id, trees)}) == len({*trees})
    for pair in pairs[::5]:
        assert pair.trees == (formulas.parse(pair.text), formulas.parse(pair.hypothesis))
        assert pair.label == formulas.relation(*pair.trees)
        assert int(pair.task) == max(map(formulas.size, pair.trees))
        assert 0 < formulas.truth_table(pair.text_tree, formulas.LETTERS).mean() < 1
    assert {pair.task for pair in pairs} == {*"2345678"}
    content = repr([(pair.text, pair.hypothesis) for pair in pairs]).encode()
    assert hashlib.sha256(content).hexdigest()[:12] == "7a26726691f0"  # the same on every machine


def test_fewer_letters():
    words = {word for pair in formulas.generate(200, letters="bc") for word in pair.text_tree.words}
    assert words == {"b", "c", *formulas.OPERATORS}
    with pytest.raises(InputError, match="only 4 different pairs"):
        formulas.generate(5, sizes=[0], letters="bc")


def test_the_published_files(real_data):
    pairs = load_pairs(real_data / "logic/test12.txt.gz")
    assert len(pairs) == 853
    assert all(formulas.relation(*pair.trees) == pair.label for pair in pairs)
    with gzip.open(real_data / "logic/test7.txt.gz", "rt") as file:
        published = Counter(line[0] for line in file)
    ours = Counter(pair.label for pair in formulas.generate(published.total(), sizes=[7]))
    assert all(abs(ours[label] - n) < 0.02 * published.total() for label, n in published.items())
