"""Find the exercises, and grade an answer.

A lesson's exercises are the functions of `checks/lessonNN.py` that carry `@exercise`. Each is
handed the learner's function of the same name, and raises AssertionError if that is wrong.
"""

import _thread
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import treelstm_np
from treelstm_np.errors import InputError

TUTORIALS = Path(__file__).resolve().parent.parent
PACKAGE = Path(treelstm_np.__file__).resolve().parent
PASSED, FAILED, NOT_STARTED = "passed", "FAILED", "not started"
TIME_LIMIT = 120.0  # seconds for one exercise
Check = Callable[..., None]


class Exercise(NamedTuple):
    """One function for the learner to write.

    Attributes:
        name: The function's name.
        check: Takes that function, and then those named in `also`.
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


def grade(task: Exercise, answers: Path, seconds: float = TIME_LIMIT) -> tuple[str, str]:
    """The verdict on one answer in a learner's file, and the reason for it."""
    answers = answers.resolve()
    if not answers.exists():
        return NOT_STARTED, ""
    try:
        with importing_from(answers.parent), _time_limit(seconds):
            names = runpy.run_path(str(answers))
            for name in (task.name, *task.also):
                if name not in names:
                    hint = f"Copy it from tutorials/blanks/{answers.name}."
                    return NOT_STARTED, f"{answers.name} has no function called {name}. {hint}"
            answer = names[task.name]
            answer = answer if task.calls_package else _own_work(answer, answers.parent)
            task.check(answer, *(names[name] for name in task.also))
    except NotImplementedError as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if last.name != task.name and (number := number_of(last.filename, last.name)):
            return NOT_STARTED, f"It needs your answer to {number}, {last.name}."
        return NOT_STARTED, str(error)
    except (Exception, SystemExit) as error:
        return FAILED, _explain(error, answers.parent)
    return PASSED, ""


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


def _own_work(answer: Callable[..., Any], folder: Path) -> Callable[..., Any]:
    """Wrap an answer, so that its first call fails if it runs a ready-made version of the maths."""
    ready_made = [PACKAGE / name for name in ("cells", "layers", "networks", "training", "check")]
    ready_made += [TUTORIALS / "solutions", TUTORIALS / "tiny_treelstm.py"]
    allowed = [folder, PACKAGE / "layers/activations.py", PACKAGE / "cells/interface.py"]
    called: dict[tuple[str, str], None] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            called[frame.f_code.co_filename, frame.f_code.co_name] = None

    @wraps(answer)
    def watched(*arguments: Any) -> Any:
        if called:
            return answer(*arguments)
        before = sys.getprofile()
        sys.setprofile(record)
        try:
            result = answer(*arguments)
        finally:
            sys.setprofile(before)
        for file, function in called:
            inside = Path(file).resolve().is_relative_to
            if any(map(inside, ready_made)) and not any(map(inside, allowed)):
                raise AssertionError(
                    f"That calls {function} in {Path(file).name}, which is not your work. "
                    "Write it yourself, or import your own earlier answer."
                )
        return result

    return watched


def _explain(error: BaseException, folder: Path) -> str:
    """A check's own message, or an exception with the learner's frames of its traceback."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if Path(frame.filename).parent == folder]
    if isinstance(error, AssertionError | InputError) and not frames:
        return str(error)
    lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
    return "".join(lines).rstrip()
