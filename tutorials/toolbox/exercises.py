"""Find the exercises, and grade an answer.

A lesson's exercises are the functions of `checks/lessonNN.py` that carry `@exercise`. Each is
handed the learner's function of the same name, and raises AssertionError if that is wrong.
The lab runs this in a browser, so the checks import only NumPy, hypothesis and the package.
"""

import _thread
import inspect
import re
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toolbox import guards
from treelstm_np.errors import InputError

TUTORIALS = guards.TUTORIALS
PASSED, FAILED, NOT_STARTED = "passed", "FAILED", "not started"
TIME_LIMIT = 120.0  # seconds for one exercise
Check = Callable[..., None]


class Exercise(NamedTuple):
    """One function for the learner to write.

    Attributes:
        name: The function's name.
        check: Takes that function, and then those named in `also`. If it also takes `draw`, it
            is run on ordinary numbers, and then on each kind of edge value.
        hints: Each gives away more than the last.
        also: Other functions of the same file that the check needs.
        calls_package: Whether the answer may run the package's maths.
    """

    name: str
    check: Check
    hints: tuple[str, ...]
    also: tuple[str, ...]
    calls_package: bool


def exercise(
    *hints: str, also: tuple[str, ...] = (), calls_package: bool = False
) -> Callable[[Check], Exercise]:
    """Make a check into an exercise."""
    return lambda check: Exercise(check.__name__, check, hints, also, calls_package)


def file_name(lesson: int) -> str:
    """The same in blanks/, checks/, solutions/ and the learner's own folder."""
    return f"lesson{lesson:02}.py"


def lessons() -> list[int]:
    """The lessons that have exercises."""
    return sorted(int(path.stem[-2:]) for path in (TUTORIALS / "checks").glob("lesson??.py"))


@cache
def exercises(lesson: int) -> dict[str, Exercise]:
    """A lesson's exercises in order, under numbers such as "3.2"."""
    names = runpy.run_path(str(TUTORIALS / "checks" / file_name(lesson)))
    found = [value for value in names.values() if isinstance(value, Exercise)]
    return {f"{lesson}.{n}": task for n, task in enumerate(found, 1)}


def number_of(file: str, function: str) -> str | None:
    """The number of the exercise that a function of an answers file solves, if any."""
    for lesson in lessons():
        if file_name(lesson) == Path(file).name:
            return next((n for n, task in exercises(lesson).items() if task.name == function), None)
    return None


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let the answers in a folder import each other, and unload them afterwards."""
    sys.path.insert(0, str(folder))
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # a .pyc can miss a quick edit
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
        sys.path.remove(str(folder))
        for path in folder.glob("*.py"):
            if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
                del sys.modules[path.stem]


def grade(task: Exercise, answers: Path, seconds: float | None = TIME_LIMIT) -> tuple[str, str]:
    """The verdict on one answer in a learner's file, and the reason for it.

    With `seconds=None` there is no time limit, and no thread or signal is used.
    """
    answers, edge = answers.resolve(), None
    if not answers.exists():
        return NOT_STARTED, ""
    limit = nullcontext() if seconds is None else _time_limit(seconds)
    try:
        with importing_from(answers.parent), limit, np.errstate(all="ignore"):
            names = runpy.run_path(str(answers))
            for name in (task.name, *task.also):
                if name not in names:
                    hint = f"Copy it from tutorials/blanks/{answers.name}."
                    return NOT_STARTED, f"{answers.name} does not define {name}. {hint}"
            answer, others = names[task.name], [names[name] for name in task.also]
            answer = answer if task.calls_package else guards.own_work(answer, answers.parent)
            answer = guards.stays_finite(guards.keeps_arguments(answer))
            if "draw" in inspect.signature(task.check).parameters:
                for draw in guards.draws():
                    edge = draw.edge
                    task.check(answer, *others, draw=draw)
            else:
                task.check(answer, *others)
    except NotImplementedError as error:
        code = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
        name = code.co_qualname.partition(".")[0]  # a method belongs to its class's exercise
        if name != task.name and (number := number_of(code.co_filename, name)):
            return NOT_STARTED, f"It needs your answer to {number}, {name}."
        return NOT_STARTED, str(error)
    except (Exception, SystemExit) as error:
        case = f"It is right on ordinary numbers, but not when {edge}.\n" if edge else ""
        return FAILED, case + _explain(error, answers.parent)
    return PASSED, ""


def failing_imports(path: Path, seconds: float | None = TIME_LIMIT) -> list[str]:
    """The earlier exercises that a file imports, directly or not, and that fail."""
    files, failing = [path], set()
    for file in files:  # the list grows as imports are found
        source = file.read_text("utf-8", errors="replace")
        for lesson, names in re.findall(r"^from lesson(\d\d) import (.*)", source, re.MULTILINE):
            earlier = path.with_name(file_name(int(lesson)))
            if int(lesson) not in lessons() or not earlier.exists():
                continue
            if earlier not in files:
                files.append(earlier)
            text = earlier.read_text("utf-8", errors="replace")
            for number, task in exercises(int(lesson)).items():
                # A function that the earlier file both defines and calls is used indirectly.
                used = task.name in re.findall(r"\w+", names) or text.count(f"{task.name}(") > 1
                if used and grade(task, earlier, seconds)[0] == FAILED:
                    failing.add(number)
    return sorted(failing, key=float)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError at the line that is running when the time is up."""
    expired = threading.Event()

    def interrupt() -> None:
        expired.set()
        _thread.interrupt_main()  # unlike signal.alarm, this works on Windows

    # A program started in the background ignores SIGINT, and then `interrupt_main` does nothing.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    except KeyboardInterrupt as error:
        if not expired.is_set():
            raise
        message = f"stopped after {seconds:g} seconds. Is there an endless loop?"
        raise TimeoutError(message).with_traceback(error.__traceback__) from None
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)


def _explain(error: BaseException, folder: Path) -> str:
    """A check's own message, or an exception with the learner's frames of its traceback."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if Path(frame.filename).parent == folder]
    if isinstance(error, AssertionError | InputError) and not frames:
        return str(error)
    lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
    return "".join(lines).rstrip()
