"""What the course and the docs quote is what the package says."""

import inspect
import re

import numpy as np
import pytest

from toolbox.exercises import TUTORIALS
from toolbox.reading import look_inside, show_kernel, show_values
from treelstm_np.cells import child_sum
from treelstm_np.layers import comparison, linear, losses

LESSONS = {path.name: path.read_text("utf-8") for path in sorted(TUTORIALS.glob("[0-9]*.py"))}


def test_the_derivation_quotes_real_lines_and_all_of_the_cells():
    def lines(text):
        return {line.partition("  #")[0].strip() for line in text.splitlines()}

    page = (TUTORIALS.parent / "docs/backward.md").read_text("utf-8")
    quoted = lines("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    assert quoted <= lines("".join(map(inspect.getsource, [child_sum, comparison, linear, losses])))
    step = lines(inspect.getsource(child_sum.node_backward))
    assert {line for line in step if re.match(r"d\w+ = ", line)} <= quoted


def test_the_contents_list_every_lesson():
    listed = re.findall(r"\]\((\d\w+\.py)\) \|", (TUTORIALS / "README.md").read_text("utf-8"))
    assert listed == list(LESSONS)


def test_the_lessons_use_each_term_of_the_glossary_where_it_says():
    glossary = (TUTORIALS.parent / "docs/glossary.md").read_text("utf-8")
    rows = re.findall(r"^\| ([\w -]+) \|.*\| (\d+) \|$", glossary, re.MULTILINE)
    assert len(rows) > 50
    texts = [re.sub(r"[\s#*]+", " ", text).lower() for text in LESSONS.values()]
    assert [term for term, n in rows if term.lower() not in texts[int(n) - 1]] == []


def test_each_product_has_one_notation():
    assert [name for name, text in LESSONS.items() if re.search(r"\\cdot\b", text)] == []


def test_no_lesson_prints_or_holds_the_node_step_before_it_is_set():
    step = inspect.getsource(child_sum.node_backward) + inspect.getsource(child_sum.node_forward)
    lines = re.findall(r"^    (\w+ = .*?)  #", step, re.MULTILINE)
    assert len(lines) > 15
    for text in list(LESSONS.values())[:5]:
        assert [line for line in lines if line in text] == []
        assert not re.search(r"\bshow\(node|\bshow\(child_sum|print\(report\)", text)


def test_a_value_is_shown_without_its_line(capsys):
    inside = look_inside(
        linear.backward, np.array([[2.0, 3.0]]), np.ones((1, 2)), np.array([[0.5]])
    )
    show_values(inside, "dx")
    assert capsys.readouterr().out.strip() == "dx = 1.000, 1.500"


def test_a_kernel_function_is_shown_whole_and_alone(capsys):
    show_kernel("gates.pxi", "forget_backward")
    shown = capsys.readouterr().out
    assert shown.count("cdef inline") == 1
    assert "da_f" in shown
    with pytest.raises(LookupError):
        show_kernel("gates.pxi", "backward")
