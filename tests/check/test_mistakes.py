"""Mistakes of the kinds that students make, in cells of many styles.

Each file in `mistakes/` is a right cell. A comment `# or: CODE` is a mistake for the line above.
"""

from pathlib import Path

import numpy as np
import pytest

from tests.check.sweep import is_named, sweep_written, written
from treelstm_np.check import gradcheck
from treelstm_np.check.diagnose import cases
from treelstm_np.check.diagnose.source import load_text

FOLDER = Path(__file__).parent / "mistakes"
FILES = sorted(FOLDER.glob("*.py"))
KINDS = {  # the file, and a piece of the wrong line
    "a wrong key of the cache": ("tensor", 'memo["z"] ** 2'),
    "a wrong field, passed to a helper": ("reset", '"Uc", c.mean'),
    "a wrong slice": ("tensor", "dkids[0] = down[H:]"),
    "a store into every row": ("tensor", "dkids[:] ="),
    "a store with no index": ("relations", "dR += "),
    "a store into too few rows": ("reset", "dhk[:1] +="),
    "right numbers in the wrong order": ("columns", "reshape(H, 2).T"),
    "a factor missing from a sum kept in place": ("sequence", "dstate += dboth"),
    "a term missing from rows that are added later": ("pair", "dgap + dleft"),
    "a term missing from an argument": ("methods", "(child, ds * child.gate)"),
    "an edit that would make NumPy loop": ("pooling", "grad / m.length"),
}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_right_cell_passes(path, monkeypatch):
    monkeypatch.setattr(cases, "ROUNDS", 8)
    report = gradcheck(path)
    assert report, report
    assert not report.untested


@pytest.mark.parametrize("kind", KINDS)
def test_the_line_is_named(kind):
    name, piece = KINDS[kind]
    source = (FOLDER / f"{name}.py").read_text("utf-8")
    line, text = next((n, t) for n, t in written(source) if piece in t.splitlines()[n - 1])
    report = gradcheck(load_text(text, "mine.py"))
    assert is_named(report.fault, line, source), report


def test_a_weight_with_no_gradient_is_shown_with_its_use():
    text = (FOLDER / "tensor.py").read_text("utf-8")
    fault = gradcheck(load_text(text.replace('g["V"] = np', "# np"), "mine.py")).fault
    assert fault.missing.gradient == "dV"
    assert ['m["V"]' in use.code for use in fault.missing.uses] == [True]
    assert fault.place.code.startswith("g")


@pytest.mark.slow
def test_nearly_all_land_on_their_line():
    assert np.mean([named for path in FILES for *_, named in sweep_written(path)]) >= 0.95
