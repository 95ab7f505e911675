"""The lab's Python side. It runs in the browser's worker, and answers the page's requests.

A request names one of `ACTIONS`, which yields events for the page as it goes.
"""

import json
import os
import runpy
import shutil
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from toolbox import exercises as course
from treelstm_np.check import gradcheck, practice
from treelstm_np.errors import InputError

ANSWERS = Path("/answers")
Events = Iterator[dict[str, Any]]


def check_exercises(lesson: int, numbers: list[str]) -> Events:
    """Grade some exercises of one lesson, as `tutorials/check.py` does."""
    path, failed = ANSWERS / course.file_name(lesson), False
    for number in numbers:
        yield {"status": f"Checking {number}…"}
        verdict, reason = course.grade(course.exercises(lesson)[number], path, None)
        failed |= verdict == course.FAILED
        yield {"number": number, "verdict": verdict.lower(), "text": reason}
    if failed and (broken := course.failing_imports(path, None)):
        yield {
            "text": f"Mend these earlier answers first, since it uses them: {', '.join(broken)}."
        }


def check_cell(file: str) -> Events:
    """Run the gradient checker on a file."""
    yield {"status": "Checking the gradients…"}
    report = gradcheck(file)
    yield {"report": report.to_json(), "text": str(report)}


def practice_cell(number: int) -> Events:
    """Generate a cell whose backward pass is left blank."""
    yield {"name": f"practice_{number}.py", "starter": practice.source(number)}


def run(file: str) -> Events:
    """Run a file as a script."""
    yield {"status": f"Running {file}…"}
    runpy.run_path(str(ANSWERS / file), run_name="__main__")
    yield {"text": f"{file} ran to its end."}


ACTIONS: dict[str, Callable[..., Events]] = {
    action.__name__: action for action in (check_exercises, check_cell, practice_cell, run)
}


def answer(request: str, send: Callable[[str], None]) -> None:
    """Write the learner's files, do what the request asks, and send each event as JSON."""
    action, arguments, files = json.loads(request)
    os.chdir("/")
    shutil.rmtree(ANSWERS, ignore_errors=True)
    ANSWERS.mkdir()
    os.chdir(ANSWERS)
    for name, text in files.items():
        (ANSWERS / name).write_text(text, "utf-8")
    try:
        with course.importing_from(ANSWERS):
            for event in ACTIONS[action](**arguments):
                sys.stdout.flush()
                send(json.dumps(event))
    except InputError as error:
        send(json.dumps({"error": str(error)}))
    except BaseException as error:  # even sys.exit() must leave Python running
        sys.stdout.flush()
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename.removeprefix(f"{ANSWERS}/") in files]
        lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
        send(json.dumps({"error": "".join(lines).rstrip()}))
