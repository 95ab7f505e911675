"""Answer the page's requests. Each names one of `ACTIONS`, which sends events as it goes."""

import json
import os
import runpy
import shutil
import traceback
from collections.abc import Callable
from pathlib import Path

from lab.backend.events import Page
from toolbox import exercises as course
from toolbox.guards import NotFinite
from treelstm_np.check import Report, gradcheck, load_cell, practice
from treelstm_np.errors import InputError

ANSWERS = Path("/answers")
_passed: set[str] = set()  # the cells that have passed the checker since any file last changed
_files: dict[str, str] = {}


def check_exercises(page: Page, lesson: int, numbers: list[str]) -> bool:
    """Grade some exercises of one lesson, as `tutorials/check.py` does. Did they all pass?"""
    path, verdicts = ANSWERS / course.file_name(lesson), set()
    for number in numbers:
        page.send(status=f"Checking {number}…")
        verdict, reason = course.grade(course.exercises(lesson)[number], path, None)
        page.send(number=number, verdict=verdict.lower(), text=reason)
        verdicts.add(verdict)
    if course.FAILED in verdicts and (broken := course.failing_imports(path, None)):
        page.send(
            note=f"Mend these earlier answers first, since it uses them: {', '.join(broken)}."
        )
    return verdicts == {course.PASSED}


def check_cell(page: Page, file: str) -> None:
    """Run the gradient checker on a file."""
    report = _gradcheck(page, file)
    page.send(report={"passed": report.passed}, text=str(report))


def train_cell(page: Page, file: str) -> None:
    """Train a cell on formulas, once it has passed the gradient checker."""
    from lab.backend import cell_training  # here, so that the first check need not wait for it

    if file not in _passed and not (report := _gradcheck(page, file)):
        page.send(note="Only a cell that passes the gradient check is trained.")
        page.send(report={"passed": False}, text=str(report))
        return
    cell_training.train(page, load_cell(file))


def _gradcheck(page: Page, file: str) -> Report:
    page.send(status="Checking the gradients…")
    if report := gradcheck(file):
        _passed.add(file)
    return report


def train_capstone(page: Page, lesson: int) -> None:
    """Train the learner's own model, once every exercise of its lesson has passed."""
    from lab.backend import capstone

    if check_exercises(page, lesson, list(course.exercises(lesson))):
        capstone.train(page, Path(course.file_name(lesson)).stem)
    else:
        page.send(note="Your model can be trained once all of these pass.")


def practice_cell(page: Page, number: int) -> None:
    """Generate a cell whose backward pass is left blank."""
    page.send(name=f"practice_{number}.py", starter=practice.source(number))


def run(page: Page, file: str) -> None:
    """Run a file as a script."""
    page.send(status=f"Running {file}…")
    runpy.run_path(str(ANSWERS / file), run_name="__main__")
    page.send(note=f"{file} ran to its end.")


ACTIONS: dict[str, Callable[..., object]] = {
    action.__name__: action
    for action in (check_exercises, check_cell, train_cell, train_capstone, practice_cell, run)
}


def answer(request: str, post: Callable[[str], None]) -> None:
    """Write the learner's files, do what the request asks, and post each event as JSON."""
    (action, arguments, files), page = json.loads(request), Page(post)
    _write(files)
    try:
        with course.importing_from(ANSWERS):
            ACTIONS[action](page, **arguments)
    except (InputError, NotFinite) as error:
        page.send(error=str(error))
    except BaseException as error:  # even sys.exit() must leave Python running
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename.removeprefix(f"{ANSWERS}/") in files]
        lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
        page.send(error="".join(lines).rstrip())


def _write(files: dict[str, str]) -> None:
    """Make the current folder one that holds these files and no others."""
    global _files
    if files != _files:
        _passed.clear()
    _files = files
    os.chdir(ANSWERS.parent)
    shutil.rmtree(ANSWERS, ignore_errors=True)
    ANSWERS.mkdir()
    os.chdir(ANSWERS)
    for name, text in files.items():
        (ANSWERS / name).write_text(text, "utf-8")
