"""The explanation's page, in a real browser."""

import dataclasses

import numpy as np
import pytest

from treelstm_np.trees import Tree
from treelstm_np.viz.explanation import Explanation, Shortcut
from treelstm_np.viz.sides import Finding, Logic, Match, Proof, Sentence, Side, Step

AWKWARD = [
    "<script>alert(1)</script>",
    "&",
    "&amp;",
    '"><img/src=x>',
    "</style>",
    "{{7*7}}",
    "<!--",
]
SENTENCE = Tree(
    ["The", "landlord", "MUST", "immediately", "mend", "a", "leaking", "WINDOW", "."],
    [1, 4, 4, 4, -1, 7, 7, 4, 4],
)
SHORT = Tree(["Someone", "mends", "windows"], [1, -1, 1])
LONG = {
    "sentences": Tree.join([SENTENCE] * 78),
    "chain": Tree.chain(SENTENCE.words * 78),
    "phrases": Tree.join([Tree([*SENTENCE.words[:4], "", "", ""], [4, 4, 5, 5, 6, 6, -1])] * 175),
}
# What, in any one picture, is too small to read, is cut off, or lies on top of something else.
ILLEGIBLE = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect(), faults = [];
  if (!frame.width) return []; // the layout for another width
  const texts = [...svg.querySelectorAll("text")].map((t) => [t, t.getBoundingClientRect()]);
  texts.forEach(([text, a], n) => {
    if (text.matches(".word") && 14 * text.getScreenCTM().a < 11) faults.push("small");
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1
        || a.bottom > frame.bottom + 1) faults.push(`cut ${text.textContent}`);
    for (const [other, b] of texts.slice(0, n)) {
      if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
        faults.push(`${text.textContent} on ${other.textContent}`);
    }
  });
  return faults;
})"""
# What reaches past the window, or can be seen only by scrolling sideways.
CUT_OFF = """() => [...document.querySelectorAll("html, main *:not(svg *)")].filter((element) =>
  element.getBoundingClientRect().right > innerWidth
  || (element.clientWidth && element.scrollWidth > element.clientWidth + 1)
).map((element) => element.outerHTML.slice(0, 80))"""


def explanation(text=SENTENCE, hypothesis=SHORT, layers=1):
    rng = np.random.default_rng(0)

    def side(tree, other):
        partners = [j for j, word in enumerate(other.words) if word]
        matches = [
            Match(partners[(j + 1) % len(partners)], "broader") if word else None
            for j, word in enumerate(tree.words)
        ]
        influence, gradient = rng.normal(size=(2, len(tree)))
        measured, forget = np.ones(len(tree), bool), rng.random((layers, len(tree)))
        return Side(tree.text, tree, influence, measured, gradient, forget, matches)

    probabilities = {"entailment": 0.9999, "not_entailment": 0.0001}
    sides = side(text, hypothesis), side(hypothesis, text)
    return Explanation("entailment", probabilities, None, "entailment", *sides, "A model.")


def changed(shown, side, **fields):
    return dataclasses.replace(shown, **{side: dataclasses.replace(getattr(shown, side), **fields)})


def long_explanation():
    """Sentence 41 of 60 decides, through its word `mend`. The hypothesis also matches its `The`."""
    shown = explanation(Tree.join([SENTENCE] * 60))
    sentences = [Sentence(9 * n, 9 * n + 9, 0.001 * n, 0.99, 0.1) for n in range(59)]
    sentences[40] = Sentence(360, 369, 3.2, 0.17, 0.83)
    shown.text.influence[:] = 0.01
    shown.text.influence[[361, 364]] = 1, 3
    shown = changed(shown, "text", sentences=(*sentences, Sentence(531, 541)))
    return changed(shown, "hypothesis", matches=[Match(j, "same") for j in (361, 364, 360)])


def focused(page):
    return page.evaluate("document.activeElement.dataset.key")


def is_clear(page):
    """Is the focused word inside the window, and not under the figures bar?"""
    return page.evaluate(
        """() => {
          const word = document.activeElement.getBoundingClientRect();
          const bar = document.getElementById("inspector").getBoundingClientRect();
          return word.top >= 0 && word.bottom <= innerHeight + 1
            && bar.height > 0 && (word.bottom <= bar.top || word.top >= bar.bottom);
        }"""
    )


def test_the_page_shows_the_figures_without_scripts(show):
    shown = explanation()
    page = show(shown, java_script_enabled=False)
    assert page.inner_text("h1") == "Entailment"
    assert page.locator("#probabilities b").all_inner_texts() == [">99.9%", "<0.1%"]
    for key, side in (("t", shown.text), ("h", shown.hypothesis)):
        nodes = page.locator(f'.wide .node[data-key^="{key}"]')
        assert nodes.locator(".word").all_text_contents() == list(side.tree.words)
        figures = nodes.locator(".influence").all_text_contents()
        assert [float(x.replace("−", "-")) for x in figures] == pytest.approx(
            side.influence, abs=0.0051
        )
        assert nodes.locator(".gate").all_text_contents() == [
            "root" if j == side.tree.root else f"{f:.2f}" for j, f in enumerate(side.forget[0])
        ]
    assert page.locator("#alignment .quote .chip").all_inner_texts() == list(SENTENCE.words[1:4])


def test_small_influences_get_more_decimals():
    shown = explanation()
    for side in (shown.text, shown.hypothesis):
        side.influence[:] = -0.0012
    assert '<text class="influence" y="13">−0.0012</text>' in shown.html()


def test_each_alignment_line_joins_its_two_words(show):
    distances = show(explanation()).evaluate(
        """() => [...document.querySelectorAll(".wide .link")].flatMap((line) =>
          line.dataset.link.split(" ").map((key) => {
            const chip = document.querySelector(`svg [data-key=${key}] .chip`);
            const box = chip.getBoundingClientRect(), upper = key[0] == "t";
            const end = line.getPointAtLength(upper ? 0 : line.getTotalLength());
            const {x, y} = new DOMPoint(end.x, end.y).matrixTransform(line.getScreenCTM());
            return Math.hypot(x - box.x - box.width / 2, y - (upper ? box.bottom : box.top));
          }))"""
    )
    assert len(distances) >= 2 * len(SHORT)
    assert max(distances) < 2


def test_words_stay_text(show):
    tree = Tree.chain(AWKWARD)
    page = show(explanation(tree, tree))
    for side in ("text", "hypothesis"):
        assert page.locator(f"#{side} .chip").all_inner_texts() == AWKWARD
    assert page.locator("script").count() == 2
    assert page.locator("img, [src], [href]").count() == 0
    page.mouse.move(1, 1)
    page.hover('#text [data-key="t0"]')
    assert page.inner_text("#inspector").startswith(f"“\u2068{AWKWARD[0]}\u2069” has influence")


def test_pointing_at_a_word_shows_its_partner_and_its_way_to_the_root(show):
    shown = explanation()
    page = show(shown)
    page.mouse.move(1, 1)
    page.hover('#text [data-key="t6"]')
    assert f"gate to “\u2068WINDOW\u2069” is {shown.text.forget[0, 6]:.2f}" in page.inner_text(
        "#inspector"
    )
    assert page.locator("#hypothesis .partner").all_inner_texts() == ["mends"]
    onward = page.locator(".wide .onward").evaluate_all(
        "all => all.map((edge) => edge.dataset.edge)"
    )
    assert onward == ["t6", "t7"]


def test_the_text_is_shown_as_typed(show):
    typed = "Don't pay  $5.00,\n\n\t(ever)!\nمی\u200cخواهم "
    words = ["Do", "n't", "pay", "$", "5.00", ",", "(", "ever", ")", "!", "می\u200cخواهم"]
    page = show(changed(explanation(Tree.chain(words)), "text", typed=typed))
    assert page.inner_text("#text p") == typed
    assert page.locator("#text .chip").all_inner_texts() == words
    assert "u200c" not in page.inner_text("main")


@pytest.mark.parametrize("typed", ["הכלב רדף אחרי החתול", "الكلب طارد القطة اليوم"])
def test_right_to_left_words_run_from_the_right_in_the_text_and_the_tree(show, typed):
    page = show(explanation(Tree.chain(typed.split())))
    for words in ("#text .chip", '.wide .node[data-key^="t"] .chip'):
        x = [word.bounding_box()["x"] for word in page.locator(words).all()]
        assert len(x) == 4
        assert x == sorted(x, reverse=True)


def test_sentences_are_ranked_and_the_deciding_one_is_quoted(show):
    page = show(long_explanation())
    evidence = page.text_content("#evidence")
    assert "The answer rests on S41" in evidence
    assert SENTENCE.text in evidence
    assert "from >99.9% to 17.0%" in evidence
    assert page.locator("#sentences a").all_inner_texts() == ["S41", "S59", "S58", "S57", "S56"]
    assert "Of the 60 sentences, the 59" in page.inner_text("#sentences")
    page.click("#evidence a")
    assert focused(page) == "t360"


@pytest.mark.parametrize(
    ("first", "second", "headline"),
    [
        ((0.01, 0.9), (0.0, 0.5), "The answer rests on no single sentence"),
        ((3.1, 0.99), (6.3, 0.7), "The answer rests on S1"),  # S2 only keeps a proviso off S1
        ((-2.0, 0.99), (0.0, 0.5), "Deleting this changes the answer most: S1"),
        ((2.0, 0.01), (0.0, 0.5), "Deleting this changes the answer most: S1"),
    ],
)
def test_a_headline_takes_a_side_only_if_deletion_and_the_sentence_alone_agree(
    show, first, second, headline
):
    figures = zip((0, 9), (9, 19), (first, second), strict=True)
    sentences = tuple(Sentence(a, b, influence, 0.5, alone) for a, b, (influence, alone) in figures)
    page = show(changed(explanation(Tree.join([SENTENCE] * 2)), "text", sentences=sentences))
    assert page.text_content("#evidence").strip().startswith(headline)
    assert "against" not in page.text_content("#evidence")


def test_a_sentence_has_one_number_in_every_part(show):
    page = show(long_explanation(), width=320)
    mark = "(sentence) => getComputedStyle(sentence, '::before').content"
    assert page.locator('.sentence:has([data-key="t364"])').evaluate(mark) == '"S41"'
    for part in ("#evidence", "#sentences", "#alignment"):
        assert page.locator(f"{part} a").first.text_content() == "S41"
    assert page.inner_text('.slim .row-name:has(+ svg [data-key="t364"])') == "S41"


def test_underlines_grow_with_influence(show):
    underlined = show(long_explanation()).evaluate(
        """() => [...document.querySelectorAll("#text .matched")].map((word) =>
          [word.textContent, parseFloat(getComputedStyle(word).textDecorationThickness)])"""
    )
    assert [word for word, _ in underlined] == ["landlord", "mend"]
    assert underlined[0][1] < underlined[1][1]


def test_one_key_leads_from_a_hypothesis_word_to_its_sentence_and_back(show):
    page = show(long_explanation(), width=600, height=500)
    page.focus('#hypothesis [data-key="h1"]')
    for key, reached in [
        ("Enter", "t364"),
        ("Enter", "h1"),
        ("Enter", "t364"),
        ("ArrowRight", "t365"),
        ("Escape", "h1"),
    ]:
        page.keyboard.press(key)
        assert focused(page) == reached
        assert is_clear(page)
        assert page.get_attribute(".lit", "id") == "s40"
    assert page.locator('#text [tabindex="0"]').count() == 1


def test_escape_comes_back_once_and_then_closes_the_figures(show):
    page = show(long_explanation())
    page.click('#hypothesis [data-key="h1"]')
    page.keyboard.press("t")
    assert page.locator(".node:focus").get_attribute("data-key") == "t364"
    page.keyboard.press("Escape")
    assert (focused(page), page.is_visible("#inspector")) == ("h1", True)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    assert (focused(page), page.is_visible("#inspector")) == ("h2", False)
    page.mouse.click(2, 2)
    page.hover('#text [data-key="t0"]')  # with no word in focus
    assert page.is_visible("#inspector")
    page.keyboard.press("Escape")
    assert page.is_hidden("#inspector")


def test_a_tap_shows_a_word_s_own_figures_and_a_second_goes_to_its_partner(show):
    page = show(long_explanation(), width=380, height=700, has_touch=True)
    for tapped, reached, word in [
        ('.passage [data-key="h1"]', "h1", "mends"),
        ('.passage [data-key="h1"]', "t364", "mend"),
        ('.passage [data-key="t364"]', "h1", "mends"),
        ("#follow", "t364", "mend"),
    ]:
        page.tap(tapped)
        assert focused(page) == reached
        assert page.inner_text("#figures").startswith(f"“\u2068{word}\u2069” has influence")
        assert is_clear(page)


def test_the_figures_bar_moves_off_the_focused_word(show):
    page = show(long_explanation(), width=380, height=600)
    word = page.locator('#text [data-key="t360"]')
    word.evaluate("(word) => word.scrollIntoView({block: 'end'})")
    word.focus()
    assert word.bounding_box()["y"] > 550
    assert is_clear(page)


def with_proof(shown):
    logic = [Logic("down", "denied"), Logic("neither", "open"), Logic("up", "stated")]
    steps = [
        Step("replacement", (1,), (0,), True, "narrower", "down"),
        Step("mismatch", (), (1,), False, mismatch="unasserted"),
        Step("insertion", (), (2,), False, "narrower", "up"),
        Step("deletion", (6,), (), True, "wider", "down"),
        Step("operator", (0, 2), (0,), True),
    ]
    shown = changed(shown, "text", logic=[Logic("up", "stated")] * len(shown.text.tree))
    return dataclasses.replace(
        changed(shown, "hypothesis", logic=logic), proof=Proof("open", steps)
    )


def test_each_step_of_the_proof_has_a_reason_that_fits_its_verdict(show):
    page = show(with_proof(explanation()))
    marks = page.locator('.wide .node[data-key^="h"] .polarity').all_text_contents()
    assert marks == ["↓¬", "=?", "↑"]
    assert page.inner_text("#outcome").startswith("The pair is open")
    assert page.locator("#edits tbody tr").all_inner_texts() == [
        "replace landlord with Someone\t✓ valid\tnarrower, in a downward monotone place (↓)",
        "mismatch at mends\t✗ not valid\tthe text leaves this open",
        "insert windows\t✗ not valid\tnarrower, in an upward monotone place (↑)",
        "delete leaking\t✓ valid\tan exception: the text says elsewhere that this holds",
        "replace The MUST with Someone\t✓ valid\tthe new words claim no more than the old",
    ]
    assert page.locator(".wide .invalid .word").all_text_contents() == ["mends", "windows"]
    assert page.evaluate(ILLEGIBLE) == []


@pytest.mark.parametrize("make", [explanation, long_explanation])
def test_nothing_is_cut_off_at_320_pixels(show, make):
    page = show(with_proof(make()), width=320)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(ILLEGIBLE) == []


@pytest.mark.parametrize(
    ("typed", "from_the_left"),
    [
        ("They sang שלום עולם 12 גדול , and left", [0, 1, 5, 4, 3, 2, 6, 7, 8]),
        ("IBM קנתה את Red Hat בשנה שעברה", [6, 5, 3, 4, 2, 1, 0]),
    ],
)
def test_mixed_directions_have_one_order_in_the_text_and_the_tree(show, typed, from_the_left):
    page = show(explanation(Tree.chain(typed.split())))
    for words in ("#text .chip", '.wide .node[data-key^="t"] .chip'):
        x = [word.bounding_box()["x"] for word in page.locator(words).all()]
        assert np.argsort(x).tolist() == from_the_left


def test_a_statute_s_findings_quote_their_words(show):
    findings = (Finding("effect_follows", "The effect follows", [361, 364], [0, 1]),)
    page = show(dataclasses.replace(long_explanation(), findings=findings), width=320)
    said = "The effect follows. text S41 landlord … mend hypothesis Someone mends"
    assert page.inner_text(".finding").split() == said.split()


def test_a_chosen_label_is_named_at_the_top(show):
    assert 'id="asked"' not in explanation().html()
    page = show(dataclasses.replace(explanation(), explained="not_entailment", asked=True))
    assert page.inner_text("main").startswith("You asked what supports not entailment")


def test_a_cell_without_forget_gates_still_shows_its_tree(show):
    page = show(explanation(layers=0))
    assert page.locator(".wide .edge").count() == len(SENTENCE) + len(SHORT) - 2
    assert "reports no forget gates" in page.inner_text("#trees")


def test_a_stack_shows_the_gates_of_any_layer(show):
    shown = explanation(layers=3)
    page = show(shown)
    gate = page.locator('.wide .node[data-key="t0"] .gate')
    assert gate.text_content() == f"{shown.text.forget[2, 0]:.2f}"
    page.get_by_label("layer 1").check()
    assert gate.text_content() == f"{shown.text.forget[0, 0]:.2f}"


@pytest.mark.parametrize(
    ("shape", "width"), [("sentences", 320), ("chain", 1200), ("phrases", 900)]
)
def test_700_words_stay_legible(show, shape, width):
    tree = LONG[shape]
    page = show(explanation(tree), width=width)
    assert page.locator("#text .chip").count() >= 700
    assert page.locator(".wide .edge").count() == len(tree) + len(SHORT) - 2
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(ILLEGIBLE) == []
    page.click('#text [data-key="t401"]')
    page.get_by_role("button", name="Show in the tree").click()
    box = page.locator('.node[data-key="t401"]:visible .chip').bounding_box()
    assert 0 < box["y"] < 800
    assert 0 < box["x"] < width


def test_a_notebook_gets_the_page_in_a_frame(open_page, tmp_path):
    cell = explanation(Tree.chain(AWKWARD))._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cell}", encoding="utf-8")
    page = open_page(tmp_path / "notebook.html")
    words = page.frame_locator("iframe").locator("#text .chip")
    words.last.wait_for()
    assert words.all_inner_texts() == AWKWARD
    assert page.locator("style, script").count() == 0


def test_the_page_says_when_a_cascade_did_not_ask_its_tree_lstm():
    assert "was not asked" not in explanation().html()
    shortcut = Shortcut(4.9, {"entailment": 0.25, "not_entailment": 0.75})
    page = dataclasses.replace(explanation(), shortcut=shortcut).html()
    assert "The Tree-LSTM was not asked" in page
    assert "entailment 25.0%, not entailment 75.0%." in page
