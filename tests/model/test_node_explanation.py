"""The answer at every node, against `predict` on that node's subtree."""

import dataclasses
import functools

import numpy as np
import pytest

import treelstm_np
from tests.test_layout import imported_by
from tests.viz.test_node_page import explanation, side, wrong_from
from treelstm_np.data import formulas, listops
from treelstm_np.data.corpora import Splits
from treelstm_np.trees import Tree

EXPRESSION = "[MAX 2 [MIN 4 7] [SM 5 6]]"
REVIEWS = [
    "(hi (lo not) (lo bad))",
    "(lo (hi so) (lo (lo not) (hi good)))",
    "(hi (hi so) (hi good))",
]


@functools.cache
def trained(task, **settings):
    data = {
        "logic": lambda: Splits("logic", formulas.generate(60), [], []),
        "listops": lambda: Splits("listops", listops.generate(40), [], []),
        "reviews": lambda: [{"tree": f"(lo {a} {b})"} for a in REVIEWS for b in REVIEWS],
    }[task]()
    return treelstm_np.train(data, **{"hidden": 6, "epochs": 1, "threads": 1} | settings)


def probabilities(answer):
    return list(answer.probabilities.values())


@pytest.mark.parametrize(
    ("task", "typed", "settings"),
    [
        ("listops", EXPRESSION, {}),
        ("listops", EXPRESSION, {"members": 2, "hidden": (5, 4)}),
        ("reviews", REVIEWS[1], {}),
    ],
)
def test_a_node_s_answer_is_the_prediction_for_its_subtree(task, typed, settings):
    model = trained(task, **settings)
    (nodes,) = model.explain(typed).trees
    each = [probabilities(model.predict(nodes.tree.subtree(j))) for j in range(len(nodes.tree))]
    assert np.ptp(each, axis=0).max() > 1e-4
    np.testing.assert_allclose(nodes.probabilities, each, atol=1e-6)


def test_a_subformula_is_compared_with_the_whole_of_the_other_formula():
    model, a, b = trained("logic"), "not (rain and cold)", "(rain or cold) and not rain"
    first, second = model.explain(a, b).trees
    assert first.tree.words == ("not", "rain", "and", "cold")
    assert (first.truth, second.truth) == ([">", "|", "|", ">"], ["v", "v", "v", ">", ">", "v"])
    ((x, y),) = model.task.trees(model.settings, [model.task.example(a, b, model.reading())])
    pairs = [(x.subtree(j), y) for j in range(len(x))] + [(x, y.subtree(j)) for j in range(len(y))]
    got = np.concatenate([first.probabilities, second.probabilities])
    np.testing.assert_allclose(got, model.predictions(pairs).probabilities, atol=1e-6)


def test_listops_is_judged_at_whole_expressions():
    (nodes,) = trained("listops").explain(EXPRESSION).trees
    judged = [j for j, right in enumerate(nodes.right) if right is not None]
    assert {nodes.phrases[j]: nodes.truth[j] for j in judged} == {
        "[MIN 4 7 ]": "4",
        "[SM 5 6 ]": "1",
        "[MAX 2 [MIN 4 7 ] [SM 5 6 ] ]": "4",
    }


@pytest.mark.parametrize(
    ("typed", "truth"),
    [
        (REVIEWS[0], ["lo", "lo", "hi"]),
        ("(not bad)", [None] * 3),
        ("(NP (RB not) (JJ bad))", [None] * 3),
        ({"words": ["not", "bad"], "parents": [1, -1], "labels": [None, "hi"]}, [None, "hi"]),
        ('{"words": ["not", "bad"], "parents": [1, -1], "label": "lo"}', [None, "lo"]),
    ],
)
def test_the_true_labels_are_those_in_the_input(typed, truth):
    assert list(trained("reviews").explain(typed).trees[0].truth) == truth


def test_a_chain_is_shown_as_walked_and_judged_at_its_root():
    shown = trained("listops", trees="chain").explain("[MAX 2 9]")
    assert shown.trees[0].tree == Tree.chain(["[MAX", "2", "9", "]"])
    assert shown.trees[0].truth == [None, None, None, "9"]


@pytest.mark.parametrize(
    ("wrong", "unknown", "origins"),
    [
        ({0, 1, 3}, (), [3]),
        ({0, 1, 2}, (), [1, 2]),
        ({0, 3}, (), [0]),  # node 1 put right what node 3 got wrong
        ({0, 3}, (1,), [3]),
        ({1, 3}, (), []),
    ],
)
def test_a_wrong_answer_began_at_the_lowest_mistake_that_reached_the_root(wrong, unknown, origins):
    truth = [None if j in unknown else "x" for j in range(5)]
    nodes = side(Tree("abcde", [-1, 0, 0, 1, 1]), truth, "xy", wrong)
    assert explanation(nodes).origins == (origins,)


@pytest.mark.parametrize(
    ("meant", "misread", "origins"),
    [
        (("not (a and b)", "not a"), ("not (a or b)", "not a"), ([2], [])),
        (("a", "a or b"), ("a", "a and b"), ([], [1])),
    ],
)
def test_in_a_pair_the_operator_that_was_misread_is_blamed(meant, misread, origins):
    trees, labels = [*map(formulas.parse, meant)], list(formulas.RELATIONS)
    answers = formulas.node_relations(*map(formulas.parse, misread))
    sides = [
        dataclasses.replace(side(tree, said, labels), truth=truth)
        for tree, said, truth in zip(trees, answers, formulas.node_relations(*trees), strict=True)
    ]
    assert all(each.origins for each in sides)
    assert explanation(*sides).origins == origins


def test_the_table_of_a_deep_tree_keeps_the_root_and_the_origin():
    shown, origin = wrong_from("[MAX " * 100 + "[SM 1 2]" + "]" * 100, "[SM 1 2 ]")
    lines = str(shown).splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 110
    assert lines[3].split()[:5] == [str(shown.trees[0].tree.root), "4", "73.0%", "3", "wrong"]
    assert [line.split()[0] for line in lines if "began here" in line] == [str(origin)]


@pytest.mark.parametrize(
    ("task", "typed"),
    [("logic", ["not " * 5000 + "a", "a"]), ("reviews", ["(hi " * 5000 + "good" + ")" * 5000])],
)
def test_a_tree_5000_deep_is_explained(task, typed):
    shown = trained(task).explain(*typed)
    assert None not in shown.as_dict()["text"]["right"][4999:]
    assert "more nodes are left out" in str(shown)
    assert "more nodes are not drawn" in shown.html()


def test_the_command_prints_a_table_or_json_or_writes_the_page(cli, tmp_path):
    trained("logic").save(model := tmp_path / "model")
    pair = ["a & b", "a"]
    assert "the first formula" in cli("explain", model, *pair)
    record = cli("explain", model, *pair, "--json")
    assert cli("predict", model, *pair, "--json").items() <= record.items()
    assert (record["true_label"], record["text"]["truth"]) == ("<", ["=", "<", "#"])
    assert record["text"]["answers"][1] == record["hypothesis"]["answers"][0] == record["label"]
    assert "Saved" in cli("explain", model, *pair, "--out", tmp_path / "page.html")
    assert "The answer at every node" in (tmp_path / "page.html").read_text("utf-8")
    assert "Give either" in cli("explain", model, "a", fails=True)
    assert "lacks an argument" in cli("explain", model, "a and", "b", fails=True)
    assert "textual entailment" in cli("explain", model, *pair, "--label", "=", fails=True)


def test_a_tree_is_taken_from_a_file_and_its_labels_can_be_renamed(cli, tmp_path):
    trained("reviews").save(model := tmp_path / "model")
    (file := tmp_path / "trees.txt").write_text("\n".join(REVIEWS))
    typed = cli("explain", model, REVIEWS[1], "--json")
    assert cli("explain", model, "--file", file, "--id", 2, "--json") == typed
    numbered = REVIEWS[1].replace("(lo", "(0").replace("(hi", "(4")
    assert cli("explain", model, numbered, "--labels", "0=lo,4=hi", "--json") == typed
    assert "Give either one tree" in cli("explain", model, "(a b)", "(c d)", fails=True)


def test_explaining_a_tree_loads_no_entailment_code(tmp_path):
    trained("listops").save(tmp_path / "model")
    words = ["explain", str(tmp_path / "model"), EXPRESSION, "--out", str(tmp_path / "page.html")]
    loaded = imported_by(
        f"from treelstm_np.cli import main; main({words!r}, standalone_mode=False)"
    )
    ours = ("aligned", "cascade", "tasks.entailment", "data.wordnet", "viz.explain_page")
    assert not loaded & {"spacy", "nltk", *(f"treelstm_np.{name}" for name in ours)}
