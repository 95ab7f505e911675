"""What the lessons do when something is missing. `python docs/build.py` runs each in full."""

import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest

from toolbox import corpora, pictures
from toolbox.backend import choose_backend
from toolbox.exercises import TUTORIALS
from treelstm_np import MissingResourceError, kernel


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
    names = [corpus.name.lower() for corpus in corpora.choose("cython")]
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
