"""The examples in docs/python.md run as they are written."""

import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_examples_run_in_order(real_data, tmp_path, monkeypatch):
    pytest.importorskip("spacy")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
    assert names["answer"].label == "entailment"
    assert names["search"].best_score_ > 0.55
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"first.safetensors", "best.safetensors", "tree.svg"}
