import ast
import re
import subprocess
import sys

import pytest

from toolbox import exercises as course

TASKS = [
    pytest.param(course.file_name(lesson), task, id=f"{number}-{task.name}")
    for lesson in course.lessons()
    for number, task in course.exercises(lesson).items()
]


@pytest.mark.parametrize(("name", "task"), TASKS)
def test_the_blank_fails(name, task):
    assert course.grade(task, course.TUTORIALS / "blanks" / name)[0] == course.NOT_STARTED


@pytest.mark.parametrize(("name", "task"), TASKS)
def test_the_solution_passes(name, task, solved):
    assert course.grade(task, solved / name) == (course.PASSED, "")


@pytest.mark.parametrize(("name", "task"), TASKS)
def test_an_answer_that_does_nothing_fails(name, task, solved):
    blank = (course.TUTORIALS / "blanks" / name).read_text("utf-8")
    (solved / name).write_text(blank.replace("raise NotImplementedError", "pass"), "utf-8")
    assert course.grade(task, solved / name)[0] == course.FAILED


@pytest.mark.parametrize("lesson", course.lessons())
def test_lesson_blank_and_solution_set_the_same_exercises(lesson):
    def functions(folder):
        source = (course.TUTORIALS / folder / course.file_name(lesson)).read_text("utf-8")
        nodes = [node for node in ast.parse(source).body if hasattr(node, "name")]
        return {n.name: (ast.unparse(getattr(n, "args", [])), ast.get_docstring(n)) for n in nodes}

    [path] = course.TUTORIALS.glob(f"{lesson:02}_*.py")
    blanks, solutions = functions("blanks"), functions("solutions")
    for number, task in course.exercises(lesson).items():
        assert blanks[task.name] == solutions[task.name]
        assert blanks[task.name][1].startswith(f"{number} ")
        assert f"# {number.partition('.')[2]}. `{task.name}`" in path.read_text("utf-8")
        assert len(task.hints) >= 2


@pytest.mark.parametrize("lesson", course.lessons()[1:])
def test_a_lesson_builds_on_earlier_answers(lesson):
    def imports(folder):
        source = (course.TUTORIALS / folder / course.file_name(lesson)).read_text("utf-8")
        return re.findall(r"^from lesson(\d+) import (.*)", source, re.MULTILINE)

    assert imports("blanks") == imports("solutions")
    assert imports("blanks")
    assert all(int(earlier) < lesson for earlier, _ in imports("blanks"))


@pytest.mark.parametrize("lesson", [2, 4, 5, 7, 13])
def test_a_forward_pass_is_set_before_any_backward_pass(lesson):
    passes = [re.findall("forward|backward", t.name) for t in course.exercises(lesson).values()]
    assert next(filter(None, passes)) == ["forward"]


AS_IN_A_BROWSER = """
import sys, threading
sys.modules.update(dict.fromkeys(["scipy", "matplotlib", "threadpoolctl", "sklearn", "nltk"]))
threading.Thread.start = None
from toolbox import exercises as course, experiment
for lesson in course.lessons():
    for task in course.exercises(lesson).values():
        verdict = course.grade(task, course.Path(sys.argv[1], course.file_name(lesson)), None)
        assert verdict == (course.PASSED, ""), verdict
"""


def test_the_checks_need_no_more_than_a_browser_has(solved):
    script = f"import sys; sys.path.insert(0, {str(course.TUTORIALS)!r})" + AS_IN_A_BROWSER
    result = subprocess.run([sys.executable, "-c", script, solved], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
