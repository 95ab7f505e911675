"""The page with an answer at every node, in a real browser."""

import numpy as np
import pytest

from tests.viz.test_explain_page import AWKWARD, CUT_OFF, ILLEGIBLE, focused
from treelstm_np.data import formulas, listops
from treelstm_np.tasks import get_task
from treelstm_np.training.predictions import Prediction
from treelstm_np.trees import Tree
from treelstm_np.viz.nodes import parts
from treelstm_np.viz.nodes.answers import NodeAnswers
from treelstm_np.viz.nodes.explanation import TreeExplanation

NODES = """(all) => all.map((node) => [node.dataset.key,
    ...[...node.querySelectorAll("rect + text")].map((text) => text.textContent)])"""
BRANCH = "[MAX 1 [MIN 4 7 [SM 2 2 9]] [MED 0 3 8] 2]"
LONG = "[SM {} [MIN 9 [MAX 1 [SM 5 6]]]]".format(" ".join([f"[MIN {BRANCH * 5}]"] * 9))


def side(tree, truth, labels, wrong=(), fragments=None):
    """Answers that are the true ones, except at the nodes `wrong`."""
    k = [(labels.index(true or labels[0]) + (j in wrong)) for j, true in enumerate(truth)]
    p = np.eye(len(labels))[np.mod(k, len(labels))] * 0.7 + 0.3 / len(labels)
    return NodeAnswers(tree, labels, p, truth, fragments or [False] * len(tree))


def explanation(*sides, names=None):
    first, root = sides[0], sides[0].tree.root
    p = dict(zip(first.labels, first.probabilities[root].tolist(), strict=True))
    return TreeExplanation(Prediction(first.answers[root], p, None), sides, "A model.", names or {})


def wrong_from(text, origin):
    """A ListOps expression that is answered wrongly from one subexpression up to the root."""
    tree = listops.parse(text)
    truth = [None if value is None else str(value) for value in listops.values(tree)]
    shown = side(tree, truth, listops.DIGITS, fragments=get_task("listops").fragments(tree))
    path = [shown.phrases.index(origin)]
    while tree.parents[path[-1]] >= 0:
        path.append(tree.parents[path[-1]])
    return explanation(side(tree, truth, listops.DIGITS, set(path), shown.fragments)), path[0]


def test_both_formulas_show_each_answer_beside_the_truth_without_scripts(show):
    a, b = formulas.parse("not (p and q)"), formulas.parse("p or q")
    left, right = formulas.node_relations(a, b)
    labels = list(formulas.RELATIONS)
    sides = side(a, left, labels, wrong={0, 2}), side(b, right, labels, wrong={1})
    page = show(explanation(*sides, names=formulas.RELATIONS), java_script_enabled=False)
    assert page.inner_text("h1") == "# (independence)"
    assert "the true answer is v (cover)" in page.inner_text("#summary")
    assert page.locator(".node:visible").evaluate_all(NODES) == [
        [f"{s}-{j}", each.answers[j], each.truth[j]]
        for s, each in enumerate(sides)
        for j in range(len(each.tree))
    ]
    assert page.locator(".node.wrong:visible .word").all_text_contents() == ["not", "and", "or"]
    assert page.locator(".node.origin:visible .word").all_text_contents() == ["and"]
    assert page.locator("#origins blockquote").all_inner_texts() == ["p and q"]


@pytest.mark.parametrize("width", [320, 1200])
def test_900_tokens_stay_legible_and_lead_to_where_the_mistake_began(show, width):
    shown, origin = wrong_from(LONG, "[SM 5 6 ]")
    tree = shown.trees[0].tree
    assert len(tree.text.split()) > 800
    page = show(shown, width=width, height=700, has_touch=True)
    layout = ".slim" if width == 320 else ".wide"
    keys = page.eval_on_selector_all(f"{layout} .node:not(.stub)", NODES)
    assert sorted(key for key, *_ in keys) == sorted(f"0-{j}" for j in range(len(tree)))
    assert page.evaluate(ILLEGIBLE) == []
    assert page.evaluate(CUT_OFF) == []

    page.tap("#origins button")
    assert focused(page) == f"0-{origin}"
    assert 0 < page.locator(":focus").bounding_box()["y"] < 600
    assert "[SM 5 6 ]\u2069”: The model answers 2, with 73.0%. The true answer is 1" in (
        page.inner_text("#inspector")
    )


def test_a_part_is_reached_from_its_leaf_and_leads_back(show):
    page = show(wrong_from(f"[SM {BRANCH} {BRANCH} [MAX 1 3]]", "[MAX 1 3 ]")[0], width=320)
    stub = page.locator(".slim .stub").first
    key = stub.get_attribute("data-key")
    assert stub.locator(".word").text_content() == "↓ 2"
    for follow in (stub.locator(".word").click, lambda: page.keyboard.press("Enter")):
        follow()
        part = page.locator(".part:has(:focus)")
        assert (focused(page), part.locator("b").inner_text()) == (key, "Part 2")
        part.locator("button").click()
        assert page.locator(".stub:focus").get_attribute("data-key") == key
    page.keyboard.press("ArrowLeft")
    assert focused(page) == "0-0"
    page.keyboard.press("Escape")
    assert page.is_hidden("#inspector")


def test_words_and_labels_stay_text(show):
    tree = Tree(AWKWARD, [-1] + [0] * (len(AWKWARD) - 1))
    page = show(explanation(side(tree, AWKWARD, AWKWARD, wrong={0, 3})))
    words = page.locator(".wide .word").all_text_contents()
    assert words == [word if len(word) < 25 else f"{word[:23]}…" for word in AWKWARD]
    assert page.locator("script").count() == 1
    assert page.locator("img, [src], [href]").count() == 0
    assert page.evaluate(ILLEGIBLE) == []


def test_a_huge_tree_is_drawn_at_its_root_and_where_the_mistake_began(show, monkeypatch):
    monkeypatch.setattr(parts, "MOST_NODES", 200)
    shown, origin = wrong_from("[MAX " * 400 + "[SM 1 2]" + "]" * 400, "[SM 1 2 ]")
    page = show(shown)
    assert page.locator(".node:visible").count() < 230
    assert "more nodes are not drawn" in page.inner_text(".wide .left-out")
    page.click("#origins button")
    assert focused(page) == f"0-{origin}"
