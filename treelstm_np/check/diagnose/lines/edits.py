"""Small edits to one line of a learner's code. If an edit makes the check pass, it marks the bug.

This finds what a comparison of values cannot: a right value sent to the wrong place, a loop in the
wrong order, two names for one array, a wrong line of the forward pass, or the cause of a crash.
"""

import ast
import copy
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations, product
from typing import Any, NamedTuple

from treelstm_np.check.diagnose.lines.tape import Event, Tape
from treelstm_np.check.diagnose.report import Place
from treelstm_np.check.diagnose.source import place_of

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div, ast.MatMult],
    ast.Div: [ast.Mult],
    ast.MatMult: [ast.Mult],
}
COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
CONFUSED = [{"sum", "mean", "max"}, {"zeros", "ones"}, {"zeros_like", "ones_like"}]
CONFUSED += [{"outer", "dot", "multiply"}, {"argmax", "argmin"}, {"hstack", "vstack"}]


class Edit(NamedTuple):
    """Some nodes of one function's syntax tree, and what to put in the place of each."""

    file: str
    line: int
    function: ast.AST
    swaps: Mapping[ast.AST, ast.AST]
    in_arithmetic: bool = False  # whether it changes nothing but one result of its line

    @property
    def place(self) -> Place:
        return place_of(self.file, self.line)

    @property
    def removes(self) -> bool:
        """Whether the edit only takes code away."""
        return any(isinstance(b, ast.Pass) or b in ast.walk(a) for a, b in self.swaps.items())


class Editor:
    """Lists and applies the edits to the functions on a tape."""

    def __init__(self, tape: Tape, events: list[Event]) -> None:
        """With `events`, a variable is only replaced by one that has held the same shape."""
        self.tape = tape
        self.parents = {
            child: node
            for tree in tape.trees.values()
            for node in ast.walk(tree)
            for child in ast.iter_child_nodes(node)
        }
        self.shapes: dict[str, set[tuple[int, ...]]] = {}
        for event in events:
            if word := _word(event.site.node):
                self.shapes.setdefault(word, set()).add(event.value.shape)

    def edits(self, but: Collection[str]) -> Iterator[Edit]:
        """Every edit, function by function, except in the functions named in `but`."""
        ran = {(code.co_filename, code.co_name) for code in self.tape.originals.values()}
        for file, tree in self.tape.trees.items():
            for function in ast.walk(tree):
                is_local = isinstance(self._above(function, ast.FunctionDef), ast.FunctionDef)
                name = getattr(function, "name", "<lambda>")
                is_function = isinstance(function, ast.FunctionDef | ast.Lambda)
                if is_function and not is_local and (file, name) in ran and name not in but:
                    yield from self._edits_of(file, tree, function)

    def _edits_of(self, file: str, tree: ast.Module, function: Any) -> Iterator[Edit]:
        words, indices = _vocabulary(tree, function), _indices(tree)
        body = function.body if isinstance(function.body, list) else [function.body]
        alike: dict[tuple[int, str], list[ast.AST]] = {}
        for node in (node for part in body for node in ast.walk(part)):
            if isinstance(node, ast.expr | ast.stmt):
                alike.setdefault((node.lineno, ast.dump(node)), []).append(node)
        for (line, _), nodes in alike.items():
            # The same slip may stand twice in a line, as `o` does in `o * (1 - o)`.
            for group in [[node] for node in nodes] + [nodes] * (len(nodes) > 1):
                node = group[0]
                formula = node if isinstance(node, ast.BinOp) else self._above(node, ast.BinOp)
                inside = formula is not None and self._above(formula, ast.Subscript) is None
                for new in self._renamed(node, words):
                    yield Edit(file, line, function, dict.fromkeys(group, new), inside)
                for new in _reindexed(node, indices):
                    yield Edit(file, line, function, dict.fromkeys(group, new), True)
                for new in _rewritten(node, self.parents[node]):
                    keeps_shape = inside and not isinstance(new, ast.Call)
                    yield Edit(file, line, function, dict.fromkeys(group, new), keeps_shape)
                yield from (Edit(file, line, function, swaps) for swaps in self._moved(node))

    def _above(self, node: ast.AST, kind: type) -> Any:
        parent = self.parents.get(node)
        return parent if parent is None or isinstance(parent, kind) else self._above(parent, kind)

    def _renamed(self, node: Any, words: dict[str, set[str]]) -> Iterator[ast.AST]:
        """The node with another variable, function, attribute or key."""
        is_called = getattr(self.parents[node], "func", None) is node
        match node:
            case ast.Name(word):
                field, others = "id", words["functions" if is_called else "variables"]
            case ast.Attribute(attr=word) if is_called:
                field, others = "attr", next((s for s in CONFUSED if word in s), set())
            case ast.Attribute(attr=word) if word in self.shapes.keys() - {"T"} or not self.shapes:
                field, others = "attr", words["attributes"]
            case ast.Constant(str(word)) if not isinstance(self.parents[node], ast.Expr):
                field, others = "value", {key for key in words["keys"] if len(key) <= len(word) + 6}
            case ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant()):
                if isinstance(self.parents[node], ast.Subscript | ast.Tuple):
                    yield from (ast.Name(name, ast.Load()) for name in sorted(words["counters"]))
                return
            case _:
                return
        mine = self.shapes.get(word)
        for other in sorted(others - {word}):
            theirs = self.shapes.get(other)
            unused = other in words["unused"] if field == "id" else theirs is None
            if unused or mine == theirs or (mine and theirs and mine & theirs):
                yield _with(node, **{field: other})

    def _moved(self, node: ast.AST) -> Iterator[dict[ast.AST, ast.AST]]:
        """A statement indented into the block above it, or dedented out of its own."""
        parent: Any = self.parents[node]
        block = getattr(parent, "body", None)
        if not isinstance(node, ast.stmt) or not isinstance(block, list) or node not in block:
            return
        above = block[block.index(node) - 1]
        if node is not block[0] and isinstance(above, ast.For | ast.While | ast.If):
            yield {above: _with(above, body=[*above.body, node]), node: ast.Pass()}
        if isinstance(parent, ast.For | ast.While | ast.If) and len(block) > 1:
            rest = _with(parent, body=[other for other in block if other is not node])
            yield {parent: ast.If(ast.Constant(True), [rest, node], [])}
            yield {parent: ast.If(ast.Constant(True), [node, rest], [])}

    @contextmanager
    def applied(self, edit: Edit) -> Iterator[None]:
        """Run the edited function in the place of the learner's."""
        before = {self.parents[old]: dict(ast.iter_fields(self.parents[old])) for old in edit.swaps}
        for old, new in edit.swaps.items():
            for part in ast.walk(new):
                if not hasattr(part, "lineno"):
                    ast.copy_location(part, old)
        for parent, fields in before.items():
            for name, child in fields.items():
                if isinstance(child, list):
                    setattr(parent, name, [edit.swaps.get(item, item) for item in child])
                elif isinstance(child, ast.AST):
                    setattr(parent, name, edit.swaps.get(child, child))
        top: Any = edit.function
        if isinstance(owner := self.parents[top], ast.ClassDef):  # its other methods are unchanged
            top = _with(owner, body=[top]) if isinstance(self.parents[owner], ast.Module) else top
        while top in self.parents and not isinstance(self.parents[top], ast.Module):
            top = self.parents[top]
        try:
            self.tape.install(edit.file, [top])
            yield
        finally:
            self.tape.restore()
            for parent, fields in before.items():
                vars(parent).update(fields)


def _rewritten(node: Any, parent: ast.AST) -> Iterator[ast.AST]:
    """What may have been meant, where this expression or statement was written."""
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            yield from (ast.BinOp(left, other(), right) for other in OPERATORS.get(type(op), []))
            if not isinstance(op, ast.Add | ast.Mult):
                yield ast.BinOp(right, op, left)
            if isinstance(op, ast.Sub) and isinstance(left, ast.Constant):  # the slope of tanh
                yield _fill("A - B**2", A=left, B=right)
            if isinstance(op, ast.Mult | ast.MatMult):
                yield _fill("NUMPY.outer(A, B)", A=left, B=right)
        case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T"):
            yield inner
        case ast.Subscript(inner, index, ast.Load()) if not isinstance(index, ast.Constant):
            yield inner
        case ast.Slice(lower, upper, step):
            yield ast.Slice(upper, lower, step)
        case ast.Constant(int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Compare(ops=[op]):
            yield from (
                _with(node, ops=[other()]) for other in COMPARISONS if other is not type(op)
            )
        case ast.Call(function, arguments, keywords):
            yield from arguments[:1]
            yield from (_with(node, args=order) for order in _transpositions(arguments))
            if isinstance(function, ast.Attribute):
                yield function.value
            if getattr(function, "attr", None) in CONFUSED[0] and not keywords:
                yield _with(node, keywords=[ast.keyword("axis", ast.Constant(0))])
        case ast.Tuple(items) | ast.List(items):
            yield from (_with(node, elts=order) for order in _transpositions(items))
        case ast.Dict(values=items):
            yield from (_with(node, values=order) for order in _transpositions(items))
        case ast.Assign([target], value):
            if isinstance(target, ast.Name | ast.Attribute | ast.Subscript):
                yield ast.AugAssign(target, ast.Add(), value)
            for template in ("A.copy()", "NUMPY.tanh(A)", "1 / (1 + NUMPY.exp(-A))"):
                yield _with(node, value=_fill(template, A=value))
        case ast.Assign(targets):
            yield from (_with(node, targets=[target]) for target in targets)
        case ast.AugAssign(target, op, value):
            read = _with(target, ctx=ast.Load())
            yield from (ast.Assign([target], new) for new in (value, ast.BinOp(read, op, value)))
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), []))
            if isinstance(target, ast.Subscript):
                call = _fill("NUMPY.add.at(A, B, C)", A=target.value, B=target.slice, C=value)
                yield ast.Expr(call)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If | ast.Break | ast.Continue):
        yield ast.Pass()
    if isinstance(parent, ast.For | ast.comprehension) and parent.iter is node:
        yield _fill("list(A)[::-1]", A=parent.iter)
    is_product = isinstance(getattr(parent, "op", None), ast.MatMult) or _word(parent) == "dot"
    is_product |= isinstance(parent, ast.Call) and _word(parent.func) in ("dot", "matmul")
    if is_product and isinstance(node, ast.expr):
        yield _fill("A.T", A=node)


def _reindexed(node: Any, indices: list[ast.expr]) -> Iterator[ast.AST]:
    """A store or a slice with another index, and `a += b` with an index where it has none."""
    match node:
        case ast.Subscript(_, ast.Tuple(parts), ast.Store()):
            for n, index in product(range(len(parts)), indices):
                yield _with(
                    node, slice=_with(node.slice, elts=[*parts[:n], index, *parts[n + 1 :]])
                )
        case ast.Subscript(ctx=ast.Store()) | ast.Subscript(slice=ast.Slice()) if not _word(node):
            yield _with(node, slice=ast.Slice())
            yield from (_with(node, slice=index) for index in indices)
        case ast.AugAssign(target):
            for index in indices:
                part = ast.Subscript(_with(target, ctx=ast.Load()), index, ast.Store())
                yield _with(node, target=part)


def _indices(tree: ast.Module) -> list[ast.expr]:
    """Each index that the code uses, and its parts. The forward pass mostly has the right one."""
    found = [n.slice for n in ast.walk(tree) if isinstance(n, ast.Subscript) and not _word(n)]
    found += [part for index in found if isinstance(index, ast.Tuple) for part in index.elts]
    return list({ast.dump(index): index for index in found}.values())


def _vocabulary(tree: ast.Module, function: ast.AST) -> dict[str, set[str]]:
    """The names that the code uses, by kind."""
    local, everywhere = list(ast.walk(function)), list(ast.walk(tree))
    names = [node for node in local if isinstance(node, ast.Name)]
    variables = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    variables |= {node.arg for node in local if isinstance(node, ast.arg)}
    loops = [node.target for node in local if isinstance(node, ast.For | ast.comprehension)]
    # What a cache may hold, though the backward pass may never read it.
    keywords = {node.arg for node in everywhere if isinstance(node, ast.keyword) and node.arg}
    stored = [node for node in everywhere if isinstance(getattr(node, "ctx", None), ast.Store)]
    keys = [key for node in everywhere if isinstance(node, ast.Dict) for key in node.keys]
    keys += [node.slice for node in everywhere if isinstance(node, ast.Subscript)]
    texts = {key.value for key in keys if isinstance(key, ast.Constant)}
    return {
        "variables": variables,
        "unused": variables - {node.id for node in names if isinstance(node.ctx, ast.Load)},
        "counters": {n.id for loop in loops for n in ast.walk(loop) if isinstance(n, ast.Name)},
        "functions": {node.name for node in tree.body if isinstance(node, ast.FunctionDef)},
        "attributes": keywords | {word for node in stored if (word := _word(node))},
        "keys": keywords | {text for text in texts if isinstance(text, str)},
    }


def _word(node: ast.AST) -> str | None:
    """The `a` of `a`, `b.a` or `b["a"]`."""
    match node:
        case ast.Name(word) | ast.Attribute(attr=word):
            return word
        case ast.Subscript(slice=ast.Constant(str(word))):
            return word
    return None


def _transpositions(items: list[Any]) -> Iterator[list[Any]]:
    for a, b in combinations(range(len(items)), 2):
        order = list(items)
        order[a], order[b] = items[b], items[a]
        yield order


def _with(node: Any, **fields: Any) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _fill(template: str, **parts: ast.expr) -> ast.expr:
    """The expression `template`, with `parts` in the place of its capital letters."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    parsed = ast.parse(template.replace("NUMPY", "__import__('numpy')"), mode="eval").body
    filled: ast.expr = Filler().visit(parsed)
    return filled
