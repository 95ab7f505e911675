"""Run a learner's file, and find the line of it that a fault points to."""

import ast
import importlib.util
import inspect
import linecache
import math
import sys
import sysconfig
import textwrap
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.check.diagnose.report import Fault, Place

Step = ast.Assign | ast.AugAssign | ast.Expr | ast.Return
LIBRARIES = (
    str(Path(__file__).parents[2]),
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    "<frozen",
)
_loading: set[Path] = set()


def load_file(path: Path) -> ModuleType:
    """Run a file afresh. It may import its neighbours, as it could if run as a script."""
    if (whole := path.resolve()) in _loading:
        hint = 'Put that call under `if __name__ == "__main__":`.'
        raise Fault("error", "this file calls the checker on itself as it loads", hints=[hint])
    folder = str(whole.parent)
    content = path.read_bytes()
    try:
        text = importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError):
        raise Fault("error", "Python cannot read this file: save it as UTF-8 text") from None
    sys.path.insert(0, folder)
    _loading.add(whole)
    try:
        return load_text(text, str(path))
    finally:
        sys.path.remove(folder)
        _loading.remove(whole)


def load_text(text: str, filename: str) -> ModuleType:
    """Run source text as a module, in such a way that its lines can be quoted later."""
    module = ModuleType("treelstm_learner")
    module.__file__ = filename
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    sys.modules[module.__name__] = module  # a dataclass looks for its module there
    try:
        exec(compile(text, filename, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise crash(error, "loading the file", [filename]) from None
    return module


def crash(error: BaseException, doing: str, files: Collection[str]) -> Fault:
    """An exception, placed at the deepest line that is the learner's own."""
    place, message = None, str(error)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename in files or not frame.filename.startswith(LIBRARIES):
            place = place_of(frame.filename, frame.lineno or 0)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place, message = place_of(error.filename, error.lineno), error.msg
    summary = f"{doing} raised {type(error).__name__}" + (f": {message}" if message else "")
    return Fault("error", summary.strip(), place=place)


def place_of(file: str, line: int) -> Place:
    return Place(file, line, linecache.getline(file, line).strip())


@dataclass
class Watch:
    """What one call did: the lines that ran, and its variables when it returned."""

    lines: list[int] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)

    def holders(self, value: Array) -> list[str]:
        """The variables that hold `value`, as it is or as one row for each child."""
        return [
            name
            for name, held in self.variables.items()
            if isinstance(held, np.ndarray) and held.dtype.kind == "f" and held.ndim
            for guess in (held, held.sum(axis=0))
            if guess.shape == value.shape and value.any() and np.allclose(guess, value, 1e-6, 0)
        ]


@contextmanager
def watching(function: Callable[..., Any]) -> Iterator[Watch]:
    """Follow `function` as it runs."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    watch = Watch()

    def note(frame: Any, event: str, arg: Any) -> Any:
        if frame.f_code is not code:
            return None
        watch.lines.append(frame.f_lineno)
        if event == "return":
            watch.variables = dict(frame.f_locals)
        return note

    before = sys.gettrace()
    if before is None:  # a debugger or a coverage tool keeps its place
        sys.settrace(note)
    try:
        yield watch
    finally:
        if before is None:
            sys.settrace(None)


def origin(
    function: Callable[..., Any],
    watch: Watch,
    position: int | None,
    key: str | None,
    wrong: Array | None,
) -> Place | None:
    """The last line that set `result[position]`, or `result[position][key]`, in one call.

    If the `wrong` part of that result first stood in a variable of its own, it is that one's line.
    """
    ran = watch.lines
    try:
        file = inspect.unwrap(function).__code__.co_filename
        lines, first = inspect.getsourcelines(function)
        tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1)
    except (AttributeError, OSError, SyntaxError, TypeError):
        return None  # compiled, or typed at a prompt
    steps = [
        step
        for step in ast.walk(tree)
        if isinstance(step, ast.Assign | ast.AugAssign | ast.Expr | ast.Return)
        and (not ran or step.lineno in ran)
    ]
    steps.sort(key=lambda step: step.lineno, reverse=True)
    end = next((step for step in steps if isinstance(step, ast.Return)), None)
    if end is None or end.value is None:
        return place_of(file, end.lineno if end else first)

    def setter(value: ast.expr | None, before: float = math.inf) -> Step | None:
        """The last step that changed a variable, looking through a plain `a = b`."""
        for step in steps if isinstance(value, ast.Name) else ():
            if step.lineno < before and any(_sets(t, value, key) for t in _targets(step)):
                alias = isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name)
                return (alias and setter(step.value, step.lineno)) or step
        return None

    holders = watch.holders(wrong) if wrong is not None else []
    if earlier := [step.lineno for name in holders if (step := setter(ast.Name(name)))]:
        return place_of(file, min(earlier))
    value = end.value
    parts = value.elts if isinstance(value, ast.Tuple) else getattr(value, "args", [])
    if position is None or position >= len(parts):
        return place_of(file, end.lineno)
    value = parts[position]
    if key is not None:
        literal = step.value if (step := setter(value)) else value
        if isinstance(literal, ast.Dict):
            for label, entry in zip(literal.keys, literal.values, strict=True):
                if isinstance(label, ast.Constant) and label.value in (key, f"d{key}"):
                    value = entry
    return place_of(file, (setter(value) or value).lineno)


def _targets(step: Step) -> list[ast.expr]:
    """What a step changes. `a.append(b)` and `np.add.at(a, rows, b)` both change a."""
    match step:
        case ast.Assign(targets=targets):
            return targets
        case ast.AugAssign(target=target):
            return [target]
        case ast.Expr(ast.Call(ast.Attribute(attr="at"), args=[target, *_])):
            return [target]
        case ast.Expr(ast.Call(ast.Attribute(value=target))):
            return [target]
    return []


def _sets(target: ast.expr, name: ast.expr | None, key: str | None) -> bool:
    """Whether assigning to `target` changes `name`, other than at a different key."""
    if isinstance(target, ast.Tuple):
        return any(_sets(part, name, key) for part in target.elts)
    if isinstance(target, ast.Subscript):
        label = getattr(target.slice, "value", None)
        other = isinstance(label, str) and label not in (key, f"d{key}")
        return not other and _sets(target.value, name, key)
    return isinstance(target, ast.Name) and target.id == getattr(name, "id", None)
