"""`treelstm gradcheck`, and the checker where nothing but NumPy is installed."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from treelstm_np.cells import child_sum
from treelstm_np.check.diagnose.report import draw

ROOT = Path(__file__).parents[2]
DOC = (ROOT / "docs" / "checker.md").read_text("utf-8")


@pytest.fixture
def run(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(invoke, "gradcheck")


def test_the_table_has_every_parameter_on_both_back_ends(run):
    result = run("--json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["passed"]) == (0, True)
    found = {(row["part"], row["parameter"], row["backend"]) for row in answer["rows"]}
    for backend in ("numpy", "cython"):
        assert {("child_sum cell", name, backend) for name in ("W", "U", "b", "table")} <= found
        assert {("nary cell", "U", backend), ("paper-1 model", "head.Wp", backend)} <= found
    assert max(row["error"] for row in answer["rows"]) < 1e-6


def test_the_table_fails_with_a_wrong_cell(run, monkeypatch):
    backward = child_sum.backward

    def slightly_wrong(forest, weights, trace, dh, *step):
        return backward(forest, weights, trace, 1.001 * dh, *step)

    monkeypatch.setattr(child_sum, "backward", slightly_wrong)
    monkeypatch.setattr("treelstm_np.model.selftest.PRESETS", ())
    result = run("--backend", "numpy")
    assert result.exit_code == 1
    assert re.search(r"child_sum cell +U +1.0e-03\* FAILED", result.stdout)
    assert re.search(r"head +Wp +\S+\n", result.stdout)


def test_a_failure_as_json(run):
    assert "forget-reads-sum" in json.loads(run("--list-bugs", "--json").stdout)
    result = run("--bug", "forget-reads-sum", "--json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["passed"]) == (1, False)
    assert (answer["node"], answer["quantity"], answer["parents"]) == (0, "dU", [-1, 0, 0])


def test_a_new_file_fails_until_it_is_written_and_is_never_replaced(run, tmp_path):
    assert run("--new", "cell.py").exit_code == 0
    result = run("cell.py", "--cell", "child_sum")
    assert result.exit_code == 1
    assert "Yours is zero" in result.stdout
    mine = re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)[0]
    (tmp_path / "cell.py").write_text(mine, "utf-8-sig", newline="\r\n")  # as Notepad may save it
    assert "already there" in run("--new", "cell.py").stderr
    assert run("cell.py").exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["cell.py"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--bug", "nope"], "choose from dc-dropped"),
        (["nope.py"], "does not exist"),
        (["--cell", "nary"], "needs a FILE"),
        (["--list-bugs", "--bug", "dc-dropped"], "only one of"),
    ],
)
def test_misuse_is_explained(run, words, message):
    result = run(*words)
    assert result.exit_code != 0
    assert message in result.stderr


def test_the_doc_shows_real_output(run):
    def without_line_numbers(text):
        return re.sub(r"(?<=[✓✗:]) *\d+ *|line \d+ *", "", text)

    output = run("--bug", "forget-gate-skipped").stdout
    assert without_line_numbers(output) in without_line_numbers(DOC)


@pytest.mark.parametrize("number", [1, 2])
def test_the_docs_recursive_class_and_head_pass(run, tmp_path, number):
    (tmp_path / "mine.py").write_text(re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)[number])
    assert run("mine.py").exit_code == 0


def test_a_console_without_unicode_gets_plain_branches():
    assert draw([-1, 0, 0, 1], encoding="cp1252") == "0\n|-- 1\n|   `-- 3\n`-- 2"


ONLY_NUMPY = """
import sys

class Refuse:
    def find_spec(self, name, path=None, target=None):
        top = name.partition(".")[0]
        ours = top in ("numpy", "treelstm_np") and not name.startswith("treelstm_np.kernel.float")
        if not (ours or top in sys.stdlib_module_names or top.startswith("_sysconfigdata")):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Refuse())
from treelstm_np.cells import child_sum
from treelstm_np.check import bugs
from treelstm_np.check.diagnose import cases
from treelstm_np.check import gradcheck
from treelstm_np.model import selftest

cases.ROUNDS = 8
assert gradcheck(child_sum, "child_sum")
assert all(result.passed for result in selftest.check_head(0).values())
report = gradcheck(bugs.plant("forget-reads-sum"))
assert (report.quantity, len(report.parents)) == ("dU", 3), report
assert not {"scipy", "hypothesis", "click"} & sys.modules.keys()
"""


def test_cell_head_and_checker_need_only_numpy():
    done = subprocess.run([sys.executable, "-c", ONLY_NUMPY], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
