"""What holds for every command: safe output, --quiet, and arguments taken as typed."""

import json
import os
import subprocess
import sys

import click
import pytest

from treelstm_np import InputError
from treelstm_np.cli import main

TITLE = "\x1b]0;title\x07\x9b2J"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_escape_codes_never_reach_the_terminal(tmp_path, encoding):
    (tmp_path / "odd.jsonl").write_text(json.dumps({TITLE: "a", "other": "b"}))
    for name in ("odd.jsonl", "absent\x1b]0;title.csv"):
        command = [sys.executable, "-m", "treelstm_np", "convert", tmp_path / name]
        env = os.environ | {"PYTHONIOENCODING": encoding}
        message = subprocess.run(command, capture_output=True, env=env).stderr.decode()
        assert "title" in message
        assert not {"\x1b", "\x07", "\x9b"} & set(message)


def test_quiet_silences_the_notes(invoke, tmp_path):
    (tmp_path / "pairs.csv").write_text("text,hypothesis\nan owl sits,a bird sits\n")
    usual, quiet = (invoke("convert", tmp_path / "pairs.csv", *q, status=0) for q in ([], ["-q"]))
    assert usual.stderr
    assert (quiet.stdout, quiet.stderr) == (usual.stdout, "")


def test_click_is_told_not_to_expand_arguments_on_windows(monkeypatch):
    monkeypatch.setattr(click.Group, "main", lambda _, **options: options)
    assert main.main() == {"windows_expand_args": False}


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("or add --overwrite", "or add overwrite=True"),
        ("give --parses FILE or --trees chain.", "give parses=... or trees='chain'."),
        (
            "as in --labels 0=entailment,1=neutral",
            "as in labels={'0': 'entailment', '1': 'neutral'}",
        ),
        ("(--label-column names it)", "(reading=ReadOptions(label_column=...) names it)"),
        ("give --test-years or --test", "give test_years=... or test=..."),
        ("run `treelstm train --out x` on a--out", "run `treelstm train --out x` on a--out"),
    ],
)
def test_errors_in_python_name_pythons_arguments(message, in_python):
    assert str(InputError(message)) == in_python
