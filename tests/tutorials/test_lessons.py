"""What the lessons do when something is missing. `python docs/build.py` runs each in full."""

import re
import runpy
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

from toolbox import corpora, logic, pictures
from toolbox.backend import choose_backend
from toolbox.exercises import TUTORIALS
from treelstm_np import MissingResourceError, kernel
from treelstm_np.data import formulas


@pytest.fixture
def figures(monkeypatch):
    """Every figure that a lesson shows."""
    shown = []
    plt.switch_backend("Agg")
    monkeypatch.setattr(plt, "show", lambda: (shown.append(plt.gcf()), plt.close()))
    with plt.rc_context(), np.printoptions():
        yield shown


def test_lessons_say_when_the_kernel_is_missing(figures, monkeypatch, capsys):
    def load(dtype):
        raise MissingResourceError("the kernel is not built")

    monkeypatch.setattr(kernel, "load", load)
    runpy.run_path(str(TUTORIALS / "08_making_it_fast.py"))
    assert "NOT timed" in capsys.readouterr().out
    assert choose_backend() == "numpy"
    assert "NumPy reference" in capsys.readouterr().out


@pytest.mark.parametrize("at_hand", [["rte3"], ["sick"], ["rte3", "sick"], []])
def test_each_corpus_at_hand_is_used(at_hand, monkeypatch, capsys):
    synthetic = corpora.load_splits("synthetic")
    monkeypatch.setattr(corpora, "load_splits", lambda name: synthetic)
    monkeypatch.setattr(corpora, "find_spec", lambda name: True)
    monkeypatch.setattr(corpora, "find_pipeline", lambda name: True)
    monkeypatch.setattr(corpora, "is_at_hand", at_hand.__contains__)
    names = [corpus.name.lower() for corpus in corpora.choose()]
    assert [name for name in names if not name.startswith("synthetic")] == at_hand
    assert capsys.readouterr().out.count("SYNTHETIC") == 2 - len(at_hand)


@pytest.mark.parametrize("lesson", ["01", "02", "05", "10"])
def test_a_pictures_text_can_be_read_on_a_phone(lesson, figures):
    [path] = TUTORIALS.glob(f"{lesson}_*.py")
    runpy.run_path(str(path))
    assert figures
    for figure in figures:
        assert figure.get_figwidth() == pictures.WIDTH
        points = min(text.get_fontsize() for text in figure.findobj(plt.Text) if text.get_text())
        assert points / 72 / figure.get_figwidth() * 330 >= 10  # pixels


def test_every_picture_has_alt_text():
    lessons = [path.read_text("utf-8") for path in TUTORIALS.glob("[0-9]*.py")]
    assert all("show_picture(" in text and "plt.show" not in text for text in lessons)


def test_a_notebook_gets_the_alt_text(figures, monkeypatch):
    display, published = pytest.importorskip("IPython.display"), []
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(display, "publish_display_data", published.append)
    plt.plot([0, 1])
    pictures.show_picture('A "line" that rises')
    assert 'alt="A &quot;line&quot; that rises"' in published[0]["text/html"]


def test_the_test_formulas_are_new_and_of_every_size():
    corpus = logic.corpus(2000)
    assert not set(corpus.train) & set(corpus.test)
    assert sorted(logic.by_size(corpus.train)) == list(logic.TRAIN_SIZES)
    sizes = {size: len(pairs) for size, pairs in logic.by_size(corpus.test).items()}
    assert sizes == dict.fromkeys(logic.TEST_SIZES, logic.PER_SIZE)
    for text, _, _ in corpus.test[::40]:  # a chain is told all that a tree is
        assert formulas.parse(" ".join(corpus.tokens(text))) == text


def test_lesson_11s_examples_have_the_relations_that_it_says():
    lesson = (TUTORIALS / "11_capstone.py").read_text("utf-8")
    rows = re.findall(r"^# \| ([a-z ]+) \|.*\| `(.*)`, `(.*)` \|$", lesson, re.MULTILINE)
    found = [formulas.RELATIONS[formulas.relation(*map(formulas.parse, row[1:]))] for row in rows]
    assert found == [row[0] for row in rows] == list(formulas.RELATIONS.values())
