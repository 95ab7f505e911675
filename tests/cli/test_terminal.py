"""What holds for every command: safe output, --quiet, and arguments taken as typed."""

import contextvars
import json
import os
import subprocess
import sys

import click
import pytest

from treelstm_np import InputError
from treelstm_np.cli import main
from treelstm_np.errors import on_command_line, option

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
    ("named", "as_option", "as_argument"),
    [
        (lambda: option("overwrite", True), "--overwrite", "overwrite=True"),
        (lambda: option("test_years"), "--test-years", "test_years=..."),
        (lambda: option("trees", "chain"), "--trees chain", "trees='chain'"),
        (lambda: option("labels", {"0": "yes"}), "--labels 0=yes", "labels={'0': 'yes'}"),
        (lambda: option("sheet", reading=True), "--sheet", "reading=ReadOptions(sheet=...)"),
    ],
)
def test_a_message_names_an_option_as_the_caller_would(named, as_option, as_argument):
    command_line = contextvars.copy_context()
    command_line.run(on_command_line.set, True)
    assert (command_line.run(named), named()) == (as_option, as_argument)


def test_a_users_text_in_a_message_is_not_rewritten():
    assert str(InputError("a.csv:3: bad label --overwrite")) == "a.csv:3: bad label --overwrite"
