"""Run a learner's code: load the file, stop an endless loop, and find the line of an exception."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from treelstm_np.cells import source
from treelstm_np.check.diagnose.report import Fault, Place
from treelstm_np.errors import InputError

MAX_LINES = 300_000  # in one call, on trees of a few dozen nodes
MAX_LINES_TO_LOAD = 3_000_000
LIBRARY_CALL = 0.1  # what a call into a library counts as, in lines
_loading: set[Path] = set()


class Endless(BaseException):
    """Stops a loop. It is no `Exception`, so that the loop's own `except` does not catch it."""

    def __init__(self, place: Place, lines: int) -> None:
        self.place, self.lines = place, lines


class Watchdog:
    """Counts the lines that a call runs. Unlike a timer signal, this works on every platform."""

    def __init__(self, files: Collection[str], limit: int = MAX_LINES) -> None:
        self.files = files
        self.limit: int | None = limit
        self.lines, self.most = 0.0, 0  # in the latest call, and in any that returned
        self.loop = sys.maxsize, 0, ""  # depth of call, line and file

    def call(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """Call a function, and raise `Endless` if it runs too many lines."""
        before = sys.gettrace()
        # A debugger keeps its place, so that breakpoints work, except in edited code.
        if self.limit is None or (before is not None and self.limit >= MAX_LINES):
            return function(*arguments, **options)
        self.lines, self.loop = 0, (sys.maxsize, 0, "")
        sys.settrace(self._enter)
        try:
            result = function(*arguments, **options)
        finally:
            sys.settrace(before)
        self.most = max(self.most, int(self.lines))
        return result

    @contextmanager
    def limited(self, limit: int | None) -> Iterator[None]:
        """Use another limit. None saves the cost of counting, for a run that is known to end."""
        before, self.limit = (self.limit, self.most), limit
        try:
            yield
        finally:
            self.limit, self.most = before

    def _enter(self, frame: FrameType, event: str, arg: Any) -> Any:
        if source.is_learners(frame.f_code.co_filename, self.files):
            return self._count
        if self.limit and self.limit < MAX_LINES:
            # Edited code may make a library loop: `np.r_ @ W` reads np.r_ as an endless sequence.
            self.lines += LIBRARY_CALL
            if self.lines > self.limit:
                raise Endless(place_of(frame.f_code.co_filename, frame.f_lineno), self.limit)
        return None

    def _count(self, frame: FrameType, event: str, arg: Any) -> Any:
        self.lines += 1
        if self.limit and self.lines > 0.95 * self.limit and event == "line":
            # The loop's header is the first line of the outermost call that is still running lines.
            depth = sum(1 for _ in traceback.walk_stack(frame))
            self.loop = min(self.loop, (depth, frame.f_lineno, frame.f_code.co_filename))
            if self.lines > self.limit:
                raise Endless(place_of(self.loop[2], self.loop[1]), self.limit)
        return self._count


def load_file(path: Path) -> ModuleType:
    """Run a file afresh, under the watchdog."""
    if (whole := path.resolve()) in _loading:
        hint = 'Put that call under `if __name__ == "__main__":`.'
        raise Fault("error", "this file calls the checker on itself as it loads", hints=[hint])
    _loading.add(whole)
    try:
        return source.load_file(path, load_text)
    except InputError as error:
        raise Fault("error", str(error).removeprefix(f"{path}: ")) from None
    finally:
        _loading.remove(whole)


def load_text(text: str, filename: str) -> ModuleType:
    """Run source text as a module. An exception or an endless loop in it becomes a fault."""
    run = partial(Watchdog([filename], MAX_LINES_TO_LOAD).call, exec)
    try:
        return source.load_text(text, filename, run)
    except (Exception, SystemExit, Endless) as error:
        raise crash(error, "loading the file", [filename]) from None


def crash(error: BaseException, doing: str, files: Collection[str]) -> Fault:
    """An exception as a fault, placed at the deepest line that is the learner's own."""
    if isinstance(error, Endless):
        summary = f"{doing} was stopped after {error.lines:,} lines, in a loop that does not end"
        hint = "Does each round of this loop bring it nearer to its end?"
        if error.lines == MAX_LINES_TO_LOAD:
            hint += ' Long work, such as training, belongs under `if __name__ == "__main__":`.'
        return Fault("endless", summary, place=error.place, sure=True, hints=[hint])
    place, message = None, str(error)
    for frame in traceback.extract_tb(error.__traceback__):
        if source.is_learners(frame.filename, files):
            place = place_of(frame.filename, frame.lineno or 0)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place, message = place_of(error.filename, error.lineno), error.msg
    summary = f"{doing} raised {type(error).__name__}" + (f": {message}" if message else "")
    # Any other exception, such as a clash of shapes, may have its cause in an earlier line.
    sure = isinstance(error, SyntaxError | NotImplementedError | ImportError)
    return Fault("error", summary.strip(), place=place, sure=sure or "read-only" in message)


def last_return(function: Callable[..., Any]) -> Place | None:
    """The last line of a function that starts with `return`, or else its first line."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return None
    lines = sorted({line for _, _, line in code.co_lines() if line}, reverse=True)
    places = (place_of(code.co_filename, line) for line in lines)
    first = place_of(code.co_filename, code.co_firstlineno)
    return next((place for place in places if place.code.startswith("return")), first)


def place_of(file: str, line: int) -> Place:
    """A line, with its text."""
    return Place(file, line, linecache.getline(file, line).strip())
