"""Record every array that a learner's code computes, and run it again with some of them changed.

Each expression `e` is compiled as `note(site, e)`, and the new code is put into the learner's
function objects while the tape is open. Their files are never written.

After a store into an array, as in `a[k] = e` or `a += e`, the whole of `a` is noted as well, and
so is each parameter as its function starts.
"""

import ast
import copy
import gc
import linecache
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any, NamedTuple, Self

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells.source import is_learners
from treelstm_np.check.diagnose import source
from treelstm_np.check.diagnose.report import Fault, Place

NOTE = "_treelstm_note"
READS = (ast.Name, ast.Attribute, ast.Subscript)  # expressions that compute nothing
NOTED = (*READS, ast.Call, ast.BinOp, ast.UnaryOp, ast.IfExp)


class Site(NamedTuple):
    """An expression, a parameter, or an array that a statement has just stored into."""

    file: str
    node: ast.expr | ast.stmt | ast.arg  # for a store, the statement
    statement: ast.stmt
    function: ast.AST
    outer: tuple[int, ...] = ()  # the sites that enclose it, the nearest last
    is_argument: bool = False  # whether it computes an argument of one of the learner's functions

    @property
    def name(self) -> str:
        """The name of its function."""
        return getattr(self.function, "name", "")

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.node, ast.arg)

    @property
    def is_store(self) -> bool:
        return self.node is self.statement

    @property
    def place(self) -> Place:
        return source.place_of(self.file, self.node.lineno)

    @property
    def is_plain_read(self) -> bool:
        """Whether it only reads a variable, and not as the argument of a call."""
        calls = (node for node in ast.walk(self.statement) if isinstance(node, ast.Call))
        return isinstance(self.node, READS) and not any(c.args == [self.node] for c in calls)


class Event(NamedTuple):
    """One evaluation of an expression to a float or an array of floats."""

    site: Site
    value: Array
    operands: list[int]  # the events that it was computed from
    is_result: bool  # whether its statement stores it or passes it on


def functions_run(run: Callable[[], Any], files: Collection[str]) -> list[FunctionType]:
    """The learner's functions and methods that `run` calls, even if it then fails."""
    codes: dict[int, CodeType] = {}

    def note(frame: Any, event: str, arg: Any) -> None:
        if event == "call" and is_learners(frame.f_code.co_filename, files):
            codes[id(frame.f_code)] = frame.f_code

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        with suppress(Fault):
            run()
    finally:
        sys.setprofile(before if callable(before) else None)
    users = gc.get_referrers(*codes.values()) if codes else []
    return [f for f in users if isinstance(f, FunctionType) and id(f.__code__) in codes]


class Tape:
    """Some functions, their source, and the means to run other code in their place."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self.originals = {function: function.__code__ for function in functions}
        self.trees: dict[str, ast.Module] = {}
        for file in sorted({code.co_filename for code in self.originals.values()}):
            with suppress(SyntaxError):  # a notebook's cell may hold more than Python
                self.trees[file] = ast.parse("".join(linecache.getlines(file)))
        self.sites: list[Site] = []
        self._names = {
            node.name
            for tree in self.trees.values()
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef)
        }
        self._count = 0
        self._changes: Mapping[int, Array] = {}
        self._notes: list[tuple[int, Array]] | None = None

    def __enter__(self) -> Self:
        for function in self.originals:
            function.__globals__[NOTE] = self._note
        self.instrument()
        return self

    def __exit__(self, *error: object) -> None:
        self.restore()
        for function in self.originals:
            function.__globals__.pop(NOTE, None)

    def restore(self) -> None:
        """Give the functions their own code back."""
        for function, code in self.originals.items():
            function.__code__ = code

    def install(self, file: str, statements: list[ast.stmt]) -> None:
        """Compile top-level definitions, and give each function its new code."""
        module = compile(ast.Module(statements, []), file, "exec", dont_inherit=True)
        found: dict[tuple[str, int], list[CodeType]] = {}
        for code in _nested(module):
            found.setdefault((code.co_qualname, code.co_firstlineno), []).append(code)
        for function, old in self.originals.items():
            new = found.get((old.co_qualname, old.co_firstlineno), [])
            if old.co_filename == file and len(new) == 1 and new[0].co_freevars == old.co_freevars:
                function.__code__ = new[0]

    def instrument(self) -> None:
        """Install the source as it stands in `trees`, with a note round each expression."""
        self.sites = []
        for file, tree in self.trees.items():
            noted = [self._noted(top, Site(file, top, top, top)) for top in tree.body]
            self.install(file, noted)

    def _noted(self, node: Any, within: Site) -> Any:
        """A copy of a piece of the syntax tree, with its expressions wrapped."""
        if isinstance(node, list):
            return [
                new for old in node for new in (self._noted(old, within), *self._store(old, within))
            ]
        is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if is_target or not isinstance(node, ast.AST) or isinstance(node, ast.pattern):
            return node
        if isinstance(node, ast.stmt):
            function = node if isinstance(node, ast.FunctionDef) else within.function
            within = Site(within.file, node, node, function)
        if isinstance(node, NOTED):
            call = within.node
            called = call.func if isinstance(call, ast.Call) and node in call.args else None
            is_argument = getattr(called, "id", getattr(called, "attr", None)) in self._names
            is_argument &= not isinstance(node, READS)
            self.sites.append(within._replace(node=node, is_argument=is_argument))
            within = self.sites[-1]._replace(outer=(*within.outer, len(self.sites) - 1))
        new: Any = copy.copy(node)
        for name, child in ast.iter_fields(node):
            if name == "func" and isinstance(child, ast.Attribute):  # a method: note its object
                child = copy.copy(child)
                child.value = self._noted(child.value, within)
            elif name != "func":
                child = self._noted(child, within)
            setattr(new, name, child)
        for parameter in node.args.args if isinstance(node, ast.FunctionDef) else ():
            self.sites.append(within._replace(node=parameter))
            read, write = (ast.Name(parameter.arg, use) for use in (ast.Load(), ast.Store()))
            entry = ast.Assign([write], _wrapped(read, len(self.sites) - 1))
            new.body.insert(0, ast.fix_missing_locations(ast.copy_location(entry, node)))
        return _wrapped(new, within.outer[-1]) if isinstance(node, NOTED) else new

    def _store(self, node: Any, within: Site) -> Iterator[ast.stmt]:
        """If `node` stores into an array, a statement that notes the array."""
        match node:
            case (
                ast.Assign([ast.Subscript(array)])
                | ast.AugAssign(ast.Subscript(array) | (ast.Name() as array))
                | ast.Expr(ast.Call(ast.Attribute(attr="at"), [array, *_]))
            ):
                self.sites.append(Site(within.file, node, node, within.function))
                read: Any = copy.copy(array)
                read.ctx = ast.Load()
                yield ast.copy_location(ast.Expr(_wrapped(read, len(self.sites) - 1)), node)

    def _note(self, site: int, value: Any) -> Any:
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
            if self._count in self._changes:
                changed = finite(value) + self._changes[self._count]
                if self.sites[site].is_store and isinstance(value, np.ndarray):
                    np.copyto(value, changed)
                value = changed
            if self._notes is not None:
                self._notes.append((site, np.array(value, np.float64)))
            self._count += 1
        return value

    def play(self, run: Callable[[], Any], changes: Mapping[int, Array]) -> Any:
        """Call `run`, adding `changes[n]` to the value of event n, in which a NaN counts as 0."""
        self._count, self._changes = 0, changes
        return run()

    def record(
        self, run: Callable[[], Any], changes: Mapping[int, Array] | None = None
    ) -> tuple[list[Event], Any]:
        """Call `run`. Return its events in order, and its result or the `Fault` that it raised."""
        notes: list[tuple[int, Array]] = []
        self._notes = notes
        try:
            result = self.play(run, changes or {})
        except Fault as fault:
            result = fault
        finally:
            self._notes = None
        seen = {number for number, _ in notes}
        events: list[Event] = []
        waiting: dict[int, list[int]] = {}
        for n, (number, value) in enumerate(notes):
            site = self.sites[number]
            outer = [other for other in site.outer if other in seen]
            is_result = site.is_argument or (isinstance(site.node, ast.expr) and not outer)
            events.append(Event(site, value, waiting.pop(number, []), is_result))
            if outer:
                waiting.setdefault(outer[-1], []).append(n)
        return events, result


def finite(value: Any) -> Array:
    """The value, with zeros for its NaNs and infinities."""
    return np.where(np.isfinite(value), value, 0)


def _wrapped(node: ast.expr, site: int) -> ast.expr:
    call = ast.Call(ast.Name(NOTE, ast.Load()), [ast.Constant(site), node], [])
    for part in (call, call.func, call.args[0]):
        ast.copy_location(part, node)
    return call


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
