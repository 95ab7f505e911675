"""The stepper, read off the screen of a real browser."""

import re
from functools import partial

import numpy as np
import pytest

from treelstm_np.cells import Inputs, child_sum
from treelstm_np.layers.activations import sigmoid
from treelstm_np.trees import Forest, Tree
from treelstm_np.viz import stepper
from treelstm_np.viz.stepper_steps import LINES, TARGET, record, word_vector

NOTATION = {"Σ(": "total(", "⊙": "*", "·": "@", "−": "-", "²": "**2", "ᵀ": ".T", "σ": "sigmoid"}
FUNCTIONS = {
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "total": lambda columns: columns.sum(axis=1, keepdims=True),
    "stack": lambda *blocks: np.vstack(blocks),
}
WALK = """() => steps.map((_, n) => {
    go(n);
    const all = (root, selector) => [...root.querySelectorAll(selector)];
    const cells = (column) => all(column, "span").map((cell) => cell.textContent).join(" ");
    return {
        node: document.querySelector(".node.current")?.dataset.node,
        line: document.querySelector("#code mark").textContent.trim(),
        arrays: all(document, ".array")
            .map((a) => [a.dataset.name, all(a, ".column").map(cells)]),
        edges: all(document, ".flow").map((label) => [label.dataset.node, label.textContent]),
        fits: ["html", "#working", "#numbers"].map((name) => document.querySelector(name)).every(
            (pane) => pane.scrollWidth <= pane.clientWidth
                && (pane.matches("html") || pane.scrollHeight <= pane.clientHeight + 1)),
    };
})"""
IN_VIEW = """() => {
    const pane = document.querySelector("#picture").getBoundingClientRect();
    return [...document.querySelectorAll(".node rect")].flatMap((node, j) => {
        const box = node.getBoundingClientRect();
        return box.left >= pane.left && box.right <= pane.right
            && box.top >= pane.top && box.bottom <= pane.bottom ? [j] : [];
    });
}"""
OVERLAPS = """() => {
    const texts = [...document.querySelectorAll("#tree text")].map((t) => [t, t.getBBox()]);
    return texts.flatMap(([text, a], n) => texts.slice(0, n).flatMap(([other, b]) =>
        a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 11
            ? [`${text.textContent} on ${other.textContent}`] : []));
}"""
FOX = Tree(
    ["The", "quick", "brown", "fox", "jumps", "over", "the", "lazy", "dog", "."],
    [3, 3, 3, 4, -1, 4, 8, 8, 5, 4],
)
BUSHY = Tree([f"word{j}" for j in range(60)], [(j - 1) // 3 for j in range(60)])


def numbers(text):
    return [float(part) for part in text.replace("−", "-").split()]


@pytest.fixture
def show(open_page, tmp_path):
    def write_and_open(tree=None, **options):
        (tmp_path / "page.html").write_text(stepper.page(tree), "utf-8")
        return open_page(tmp_path / "page.html", **options)

    return write_and_open


@pytest.mark.parametrize("parents", [[-1], [2, 2, 3, -1, 3], [-1, 0, 0, 0, 3]])
def test_each_equation_gives_the_number_that_the_code_gave(parents):
    steps = record(Tree("abcde"[: len(parents)], parents), seed=1)["steps"]
    for step in steps:
        formula = re.sub(r"Σ\{(\w+)\}", r"Σ(\1)", LINES[step["name"]][0])
        for sign, python in (NOTATION | {"{": "", "}": ""}).items():
            formula = formula.replace(sign, python)
        values = {name: np.array(value) for name, value in step["values"].items()}
        np.testing.assert_allclose(
            eval(formula, FUNCTIONS | values), values[step["name"]], 0, 1e-14
        )
    assert np.abs(steps[-1]["values"]["db_check"]).max() < 1e-8
    assert steps[-1]["values"]["db_total"] == steps[-2]["values"]["db_total"]


@pytest.mark.parametrize("width", [320, 1200])
def test_the_screen_shows_the_reference_cells_numbers(show, width):
    screens = show(width=width).evaluate(WALK)
    assert all(screen["fits"] for screen in screens)
    shown = {}
    for screen in screens:
        for name, columns in screen["arrays"]:
            shown[screen.get("node"), name] = np.array([*map(numbers, columns)]).T

    # Run the reference on the weights and words as they stand on the screen.
    tree, root = stepper.SAMPLE, str(stepper.SAMPLE.root)
    weights = {r: np.vstack([shown[root, f"{r}_{gate}"] for gate in "iouf"]) for r in "WUb"}
    weights["b"] = weights["b"].ravel()
    table = np.hstack([shown[str(j), "x"] for j in range(len(tree))]).T
    np.testing.assert_array_equal(table[2], word_vector("dog", 0))
    trace = child_sum.forward(forest := Forest([tree]), Inputs(table, np.arange(5)), weights)
    dh = (trace.h - TARGET) * (forest.parents < 0)[:, None]
    grads = child_sum.backward(forest, weights, trace, dh)
    true = vars(trace) | {"dh": grads.dh, "dc": grads.dc, "dx": grads.dtable}

    for j in range(len(tree)):
        for name in ("i", "o", "u", "c", "h", "dh", "dc", "dx"):
            np.testing.assert_allclose(shown[str(j), name].ravel(), true[name][j], rtol=5e-3)
    np.testing.assert_allclose(shown[root, "f"].T, trace.f[[2, 4]], rtol=5e-3)
    for screen in screens:
        for j, label in screen["edges"]:
            name, _, values = label.partition(" ")
            np.testing.assert_allclose(numbers(values), true[name][int(j)], rtol=5e-3)
        result = screen["arrays"][0][0]
        assert screen["line"].startswith(f"{result} = ") or result in ("dh", "db_total", "db_check")
    assert screens[0]["edges"] == []
    assert [label[:2] for _, label in screens[-1]["edges"]] == ["dh", "dc"] * len(tree)


def test_keyboard_and_mouse(show):
    page = show()

    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.inner_text("#title"), page.get_attribute(".result", "data-name")

    assert after("ArrowLeft") == ("Forward at “the”", "h_sum")
    assert after("ArrowRight") == ("Forward at “the”", "i")
    assert after("Shift+ArrowRight") == ("Forward at “old”", "h_sum")
    page.click(".node[data-node='2']")
    assert after("ArrowRight", "ArrowRight") == ("Forward at “dog”", "f")
    assert after("b") == ("The loss", "dh")
    page.click("#next")
    assert after() == ("Backward at “chased”", "do")
    page.click(".node[data-node='2']")
    assert after() == ("Backward at “dog”", "do")
    assert after("End", "ArrowRight") == ("The check", "db_check")
    page.fill("#slider", "1")
    assert after("ArrowRight") == ("Forward at “the”", "o")  # one step, though the slider has focus


def test_words_stay_text_in_the_largest_tree(show):
    words = ["</script><b>", "{{ 7 * 7 }}", "<!--", *["w"] * (stepper.MAX_NODES - 3)]
    page = show(Tree(words, [-1, *[0] * (len(words) - 1)]))
    assert page.locator(".node title").all_text_contents()[:3] == words[:3]
    page.keyboard.press("b")
    node, box = (page.locator(name).bounding_box() for name in (".node.current", "#picture"))
    assert box["x"] < node["x"] < box["x"] + box["width"]


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1280, 720), (380, 700)])
@pytest.mark.parametrize("tree", [FOX, BUSHY, Tree.chain(["word"] * 60)], ids=len)
def test_the_whole_tree_is_in_view_and_its_labels_do_not_overlap(show, tree, width, height):
    page = show(tree, width=width, height=height)
    page.keyboard.press("0")
    page.keyboard.press("b")
    assert page.evaluate(IN_VIEW) == list(range(len(tree)))
    assert page.locator(".node.current text").text_content() == tree.words[tree.root]
    if tree is FOX and width > 800:
        assert page.locator(".node text").all_text_contents() == list(FOX.words)
    if tree.heights[tree.root] < 10:
        assert page.evaluate(OVERLAPS) == []


def test_zoom_and_the_overview(show):
    page = show(BUSHY)
    for _ in range(4):
        page.click("#zoom-in")
    before = page.evaluate(IN_VIEW)
    assert 0 < len(before) < len(BUSHY) / 2
    whole, part = (page.locator(name).bounding_box() for name in ("#overview", "#window"))
    assert part["width"] < whole["width"] / 2
    page.click("#overview", position={"x": whole["width"] - 2, "y": whole["height"] - 2})
    assert set(page.evaluate(IN_VIEW)) - set(before)
    page.keyboard.press("0")
    assert len(page.evaluate(IN_VIEW)) == len(BUSHY)


def test_a_zoomed_tree_keeps_the_children_in_view_as_a_node_sends_to_them(show):
    page = show(BUSHY)
    for _ in range(5):
        page.keyboard.press("+")
    seen = page.evaluate(
        f"""() => steps.flatMap((step, n) => ["dh_k", "dc_k"].includes(step.name)
            ? (go(n), [[step.node, ({IN_VIEW})()]]) : [])"""
    )
    assert len(seen) == 2 * len(set(BUSHY.parents) - {-1})
    for j, in_view in seen:
        assert {j, *BUSHY.children()[j]} <= set(in_view)
    assert any(len(in_view) < len(BUSHY) / 2 for _, in_view in seen)


@pytest.mark.parametrize("width", [320, 1200])
def test_a_node_with_many_children_shows_every_word_and_number(show, width):
    words = [f"word{j}" for j in range(13)]
    page = show(Tree(words, [-1, *[0] * 12]), width=width, height=720)
    walk = WALK.replace("steps.map((_, n)", "steps.flatMap((s, n) => s.node ? [] : n).map((n)")
    assert all(screen["fits"] for screen in page.evaluate(walk))
    page.evaluate("go(steps.findIndex((step) => step.name === 'dh_k'))")
    assert page.locator(".result small").all_inner_texts() == words[1:]
    assert page.locator(".node text").all_text_contents() == words
    assert page.locator(".flow").count() == 2 * len(words)
    assert page.evaluate(OVERLAPS) == []
    assert page.evaluate("pane.scrollWidth <= pane.clientWidth")


def test_on_a_phone_the_list_follows_the_step_and_the_picture_is_one_key_away(show):
    page = show(FOX, width=320, height=640)
    assert page.locator(".node text").all_text_contents() == list(FOX.words)
    assert page.evaluate(
        f"""() => starts.slice(0, -1).every((n) => {{
            go(n);
            const edge = pane.getBoundingClientRect().right, j = steps[n].node;
            const numbers = [...document.querySelectorAll(`.flow[data-node="${{j}}"]`)];
            return ({IN_VIEW})().includes(j)
                && numbers.every((text) => text.getBoundingClientRect().right <= edge);
        }})"""
    )
    page.keyboard.press("l")
    assert page.get_attribute("#list", "aria-pressed") == "false"
    assert page.evaluate(IN_VIEW) == list(range(len(FOX)))


def test_a_zoomed_tree_scrolls_by_keyboard(show):
    page = show(BUSHY)
    for key in "++++":
        page.keyboard.press(key)
    step = page.inner_text("#count")
    page.focus("#list")
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    assert (page.evaluate("pane.scrollLeft"), page.inner_text("#count")) == (80, step)


@pytest.mark.parametrize("name", ["dh", "dc"])
def test_a_node_links_to_the_step_that_sent_its_gradient(show, name):
    page = show()
    page.keyboard.press("b")
    page.click(".node[data-node='2']")
    origin = page.inner_text("#origin")
    assert origin.startswith("From its parent, “chased”")
    page.click(f"#origin [data-name={name}]")
    assert page.inner_text("#title") == "Backward at “chased”"
    assert page.get_attribute(".result", "data-name") == f"{name}_k"
    sent = page.locator(".result .column:first-child span").all_inner_texts()
    assert f"{name} = ({', '.join(sent)})" in origin
    page.go_back()
    page.get_by_text("Backward at “dog”").wait_for()
    assert page.is_hidden("#back")


def test_the_address_holds_the_step(show):
    page = show()
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert page.evaluate("location.hash") == "#step=5"
    page.reload()
    assert page.inner_text("#count").startswith("5 /")
    page.evaluate("location.hash = 'step=nonsense'")
    page.get_by_text(re.compile(r"^1 / ")).wait_for()


def test_the_page_follows_the_sites_theme_switch_alone_and_in_a_frame(show, tmp_path):
    is_dark = "getComputedStyle(document.body).backgroundColor === 'rgb(20, 23, 28)'"
    page = show(color_scheme="light")
    assert not page.evaluate(is_dark)
    (tmp_path / "lesson.html").write_text(f"<meta charset=utf-8>{stepper.show()}", "utf-8")
    lesson = page.context.new_page()
    lesson.goto((tmp_path / "lesson.html").as_uri())
    lesson.evaluate("localStorage.setItem('theme', 'dark')")
    for frame in (page, lesson.frames[1]):
        frame.wait_for_selector("html[data-theme=dark]")
        assert frame.evaluate(is_dark)


def test_the_page_links_to_the_manual_only_when_given_its_address():
    assert 'href="docs/stepper.html"' in stepper.page(manual="docs/stepper.html")
    assert 'id="manual"' not in stepper.page()


@pytest.mark.parametrize("way_back", ["the page's button", "the browser's"])
def test_in_a_lesson_each_link_to_a_step_can_be_undone(open_page, tmp_path, way_back):
    (tmp_path / "index.html").write_text("<a href=lesson.html>The lesson</a>", "utf-8")
    (tmp_path / "lesson.html").write_text(f"<meta charset=utf-8>{stepper.show()}", "utf-8")
    page = open_page(tmp_path / "index.html")
    page.click("a")
    frame = page.frame_locator("iframe")
    for control in (
        "#turn",
        ".node[data-node='0']",
        "#origin [data-name=dh]",
        "#origin a >> nth=0",
    ):
        frame.locator(control).click()
    assert frame.locator("#title").inner_text() == "Backward at “chased”"
    for word in ("dog", "the"):
        assert frame.locator("#back").inner_text().endswith(f"at “{word}”")
        if way_back == "the browser's":
            page.evaluate("history.back()")
        else:
            frame.locator("#back").click()
        frame.get_by_text(f"Backward at “{word}”").wait_for()
    assert frame.locator("#back").is_hidden()
    assert page.url.endswith("lesson.html")


@pytest.fixture
def run(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["1\tbirds\t_\t_\t_\t_\t2\t_\t_\t_", "2\tsing\t_\t_\t_\t_\t0\t_\t_\t_"]
    (tmp_path / "trees.conllu").write_text("\n".join(["# text = birds sing", *rows, ""]))
    return partial(invoke, "step")


@pytest.mark.parametrize(
    ("words", "word"),
    [
        ([], "chased"),
        (["--parents", "[-1, 0, 0]"], "node 2"),
        (["birds sing", "--parents", "1,-1"], "sing"),
        (["--parses", "trees.conllu"], "sing"),
        (["birds sing", "--parses", "trees.conllu"], "sing"),
        (["(S (NP (N birds)) (VP (V sing)))"], "S"),
        (["A dog chases a cat", "--parser", "grammar"], "chases"),
    ],
)
def test_the_command_takes_a_tree_in_any_form(run, tmp_path, words, word):
    assert run(*words).exit_code == 0
    assert f'"word": "{word}"' in (tmp_path / "stepper.html").read_text("utf-8")
    assert "exists already" in run(*words).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--parents", "2,0"], "give the root -1"),
        (["--parents", "-1,2,1"], "node 1"),
        (["--parents", "a,b"], "whole numbers"),
        (["--parents", ""], "is empty"),
        (["--parents", "-1" + ",0" * 200], "the stepper takes 200"),
        (["one two three", "--parents", "1,-1"], "3 words but 2 heads"),
        (["cats sing", "--parses", "trees.conllu"], "no parse of 'cats sing'"),
    ],
)
def test_a_bad_tree_is_refused(run, tmp_path, words, message):
    result = run(*words)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "stepper.html").exists()
