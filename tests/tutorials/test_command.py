import json
import re
import runpy
import shutil
import signal
import subprocess
import sys

import nbformat
import pytest
from click.testing import CliRunner

from toolbox import corpora, logic
from toolbox.exercises import TUTORIALS

main = runpy.run_path(str(TUTORIALS / "check.py"))["main"]


@pytest.fixture
def check(tmp_path):
    return lambda *words: CliRunner().invoke(main, [*words, "--answers", str(tmp_path)])


def test_the_first_check_makes_the_file_from_any_folder(tmp_path):
    command = [sys.executable, TUTORIALS / "check.py", "1", "--answers", "mine"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.count("not started") == 5
    blank = (TUTORIALS / "blanks/lesson01.py").read_bytes()
    assert (tmp_path / "mine/lesson01.py").read_bytes() == blank


def test_answers_are_kept_and_counted(check, tmp_path):
    shutil.copy(TUTORIALS / "solutions/lesson01.py", tmp_path)
    for name in ("1", "01", "1.2", "Lesson 1", "tutorials/01_one_neuron.py", "lesson01.py"):
        result = check(name)
        assert (result.exit_code, result.output.splitlines()[-1]) == (0, "All passed.")
    progress = check()
    assert progress.exit_code == 1
    assert "Lesson  1  5 of 5" in progress.output
    assert progress.output.endswith("check.py 2\n")
    assert [path.name for path in tmp_path.iterdir()] == ["lesson01.py"]


def test_an_answer_may_import_an_earlier_one(check, tmp_path):
    shutil.copy(TUTORIALS / "solutions/lesson01.py", tmp_path)
    shutil.copy(TUTORIALS / "solutions/lesson02.py", tmp_path / "earlier_answers.py")
    (tmp_path / "lesson02.py").write_text("from earlier_answers import *")
    assert check("2").exit_code == 0


def test_hints_come_one_at_a_time(check):
    for count in range(3):
        assert check("1.2", *["--hint"] * count).output.count("Hint for 1.2") == count


@pytest.mark.parametrize("words", [["0"], ["99"], ["1.9"], ["one"], ["--hint"]])
def test_a_bad_choice_is_explained(check, tmp_path, words):
    result = check(*words)
    assert result.exit_code == 2
    assert "Error: " in result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def safe_abs(z):\n    return zz\n", ["line 2, in safe_abs", "NameError"]),
        ("def safe_abs(z)\n    return z\n", ["line 1", "SyntaxError"]),
        ("def safe_abs(z):\n    return ...\n", ["unfinished"]),
        ("def safe_abs(z):\n    return z[:2]\n", ["shape (2,)"]),
        ("def safe_abs(z):\n    return -abs(z)\n", ["-1 times"]),
        ("", ["does not define safe_abs", "blanks"]),
        ("def safe_abs(z):\n    while True: z = -z\n", ["line 2, in safe_abs", "endless loop"]),
    ],
)
def test_a_fault_is_told_in_the_learners_terms(check, tmp_path, text, said):
    (tmp_path / "lesson01.py").write_text(text)
    result = check("1.4", "--timeout", "1" if "while" in text else "60")
    assert result.exit_code == 1
    assert all(words in result.output for words in said)
    assert "toolbox" not in result.output


def test_a_long_wait_is_stopped_in_a_background_job_too(check, tmp_path):
    (tmp_path / "lesson01.py").write_text(
        "import time\ndef safe_abs(z):\n    for _ in range(100): time.sleep(0.05)\n"
    )
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        assert "endless loop" in check("1.4", "--timeout", "0.5").output
    finally:
        signal.signal(signal.SIGINT, handler)


def test_an_unwritten_earlier_answer_is_named(check, tmp_path):
    shutil.copy(TUTORIALS / "solutions/lesson04.py", tmp_path)
    assert "It needs your answer to 2.2, output_backward." in check("4.3").output


def test_a_wrong_earlier_answer_is_named(check, solved, tmp_path):
    shutil.copytree(solved, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "lesson01.py"
    path.write_text(path.read_text("utf-8").replace("np.sign(z.real) * z", "z"), "utf-8")
    assert "builds on them: 1.4." in check("7.1").output


def test_a_wrong_answer_that_is_used_indirectly_is_named(check, solved, tmp_path):
    shutil.copytree(solved, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "lesson07.py"
    path.write_text(path.read_text("utf-8").replace("np.sign(h_txt - h_hyp)", "np.nan"), "utf-8")
    assert "builds on them: 7.3, 7.4." in check("11.2").output


def test_marks_as_json(check, tmp_path):
    solution = (TUTORIALS / "solutions/lesson01.py").read_text("utf-8")
    wrong = solution.replace("np.sign(z.real) * z", "z") + "print('noise')"
    (tmp_path / "lesson01.py").write_text(wrong, "utf-8")
    result = check("--json")
    marks = json.loads(result.stdout)
    rows = {row["number"]: row for row in marks["exercises"]}
    assert (result.exit_code, marks["passed"], marks["total"]) == (1, 4, len(rows))
    verdicts = [rows[number]["verdict"] for number in ("1.1", "1.4", "13.2")]
    assert verdicts == ["passed", "failed", "not started"]
    assert "is wrong" in rows["1.4"]["reason"]
    assert [path.name for path in tmp_path.iterdir()] == ["lesson01.py"]
    assert check("1.1", "--json").exit_code == 0


def test_the_student_copy_has_no_solutions_and_works(tmp_path):
    copy, handout = runpy.run_path(str(TUTORIALS / "student_copy.py"))["main"], tmp_path / "handout"
    assert CliRunner().invoke(copy, [str(handout)]).exit_code == 0
    assert {path.parent.name for path in handout.rglob("lesson05.*")} == {"blanks", "checks"}
    assert not list(handout.rglob("test_*.py"))
    notebooks = [nbformat.read(path, 4) for path in sorted(handout.glob("tutorials/*.ipynb"))]
    assert len(notebooks) == len(list(TUTORIALS.glob("[0-9]*.py")))
    for notebook in notebooks:
        nbformat.validate(notebook)
        assert {cell.cell_type for cell in notebook.cells} == {"markdown", "code"}
    assert "(11_capstone.ipynb)" in notebooks[6].cells[-1].source
    assert CliRunner().invoke(copy, [str(handout)]).exit_code == 2  # it never overwrites
    command = [sys.executable, "tutorials/check.py", "5.4", "--hint", "--hint"]
    result = subprocess.run(command, cwd=handout, capture_output=True, text=True)
    assert "Hint for 5.4" in result.stdout
    assert "solutions" not in result.stdout


@pytest.fixture
def capstone(solved, monkeypatch):
    monkeypatch.setattr(logic, "PER_SIZE", 60)
    command = runpy.run_path(str(TUTORIALS / "capstone.py"))["main"]
    words = ["--hidden", "24", "--answers", str(solved)]
    return lambda *more: CliRunner().invoke(command, [*words, *more], catch_exceptions=False)


def test_the_capstone_trains_the_learners_model_and_the_tree_wins(capstone, solved):
    result = capstone("--pairs", "2400")
    rows = re.findall(r"^   (tree|chain|child-blind) +([\d ]+)$", result.output, re.MULTILINE)
    total = {shape: sum(map(int, row.split())) for shape, row in rows}
    assert total["tree"] > max(total["chain"], total["child-blind"]) + 60  # 10 points a size
    assert (solved / "curve.png").stat().st_size


def test_the_capstone_waits_for_the_exercises(capstone, solved):
    shutil.copy(TUTORIALS / "blanks/lesson05.py", solved)
    result = capstone()
    assert result.exit_code == 1
    assert "11.1 does not pass" in result.output


def test_the_capstone_stops_at_the_first_nan(capstone, solved):
    path = solved / "lesson07.py"  # NaN for seven labels, which the checks never have
    text = path.read_text("utf-8").replace("-log_p[y],", "-log_p[y] + 0 / np.float64(len(z) - 7),")
    path.write_text(text, "utf-8")
    result = capstone("--pairs", "64")
    assert result.exit_code == 1
    assert "loss_and_gradients returned NaN" in result.output
    assert not (solved / "curve.png").exists()


def test_the_capstone_says_what_rte3_needs(capstone, monkeypatch):
    monkeypatch.setattr(corpora, "is_at_hand", lambda name: False)
    result = capstone("rte3")
    assert result.exit_code == 1
    assert "treelstm download" in result.output


def test_the_learners_autograd_agrees_with_their_hand(solved):
    result = subprocess.run(
        [sys.executable, solved / "lesson13.py"], capture_output=True, text=True
    )
    gaps = [float(gap) for gap in re.findall(r"differ by (\S+)", result.stdout)]
    assert len(gaps) == 3
    assert max(gaps) < 1e-14
