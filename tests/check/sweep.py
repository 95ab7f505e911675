"""Plant one-line bugs in right cells, and count how often the checker names the line.

python tests/check/sweep.py FILE...
python tests/check/sweep.py --random BUGS_PER_FILE --seed SEED FILE...

The first form plants each mistake that a file gives in a comment: `# or: CODE` stands for the line
above it. A line that was deleted counts as named if the report points to a line that gives the
same variable a value.
"""

import argparse
import ast
import linecache
import random
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np

from treelstm_np.check import gradcheck
from treelstm_np.check.diagnose.by_node import ByNode
from treelstm_np.check.diagnose.by_tree import ByTree
from treelstm_np.check.diagnose.cases import sample
from treelstm_np.check.diagnose.findings import Findings
from treelstm_np.check.diagnose.learner import Learner, names_in
from treelstm_np.check.diagnose.loss_check import Example
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.diagnose.source import load_text

OPERATORS = {ast.Add: "-", ast.Sub: "+", ast.Mult: "+", ast.Div: "*", ast.Pow: "*"}


def slips(node, names):
    """Each kind of slip that this node allows, with the text that replaces it."""
    text = ast.unparse
    match node:
        case ast.BinOp(ast.Constant(str()), _, _):
            pass
        case ast.BinOp(left, op, right):
            kind = "term dropped" if isinstance(op, ast.Add | ast.Sub) else "factor dropped"
            yield from ((kind, f"({text(side)})") for side in (left, right))
            if type(op) in OPERATORS:
                yield "operator", f"({text(left)}) {OPERATORS[type(op)]} ({text(right)})"
            else:
                yield "transpose", f"({text(right)}) @ ({text(left)})"
        case ast.AugAssign(target, _, value):
            yield "accumulation", f"{text(target)} = {text(value)}"
            yield "stray factor", f"{text(target)} += 0.5 * ({text(value)})"
            yield "line deleted", "pass"
        case ast.Subscript(array, ast.Tuple(parts), ast.Store()):
            yield from (("index", f"{text(array)}[{text(part)}]") for part in parts)
            yield "index", f"{text(array)}[{', '.join(map(text, parts[::-1]))}]"
        case ast.Subscript(array, ast.Slice(lower, upper), ast.Store()):
            ends = [text(end) for end in (lower, upper) if end]
            yield from (("index", f"{text(array)}[{end}:]") for end in ends)
            yield from (("index", f"{text(array)}[:{end}]") for end in ends)
        case ast.Subscript(array, ast.Name(index), ast.Store()):
            yield from (("index", f"{text(array)}[{new}]") for new in ("0", ":", f"{index} - 1"))
        case ast.Assign([target], ast.BinOp() as value):
            yield "stray factor", f"{text(target)} = 2 * ({text(value)})"
        case ast.Attribute(value, "T"):
            yield "transpose", text(value)
        case ast.Call(function, [first, second], []):
            yield "arguments swapped", f"{text(function)}({text(second)}, {text(first)})"
        case ast.Call(_, [only], []):
            yield "call dropped", f"({text(only)})"
        case ast.Constant(int(number)):
            yield "constant", str(number + 1)
        case ast.Name(name, ast.Load()) if name in names:
            alike = [other for other in names if other.startswith("d") == name.startswith("d")]
            yield from (("variable", other) for other in alike if other != name)


def bugs(source, seed):
    """Random (kind, line, text), each kind equally often, outside the initialisers."""
    lines, rng, found = source.splitlines(keepends=True), random.Random(seed), {}
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef) and not any(
            word in function.name for word in ("init", "example")
        ):
            nodes = [node for statement in function.body for node in ast.walk(statement)]
            stored = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            names = sorted({node.id for node in stored} | {a.arg for a in function.args.args})
            for node in nodes:
                for kind, new in slips(node, names):
                    if node.lineno == node.end_lineno:
                        found.setdefault(kind, []).append((node, new))
    while found:
        kind = rng.choice(sorted(found))
        node, new = found[kind].pop(rng.randrange(len(found[kind])))
        found = {kind: rest for kind, rest in found.items() if rest}
        line = lines[node.lineno - 1]
        line = line[: node.col_offset] + new + line[node.end_col_offset :]
        yield kind, node.lineno, "".join([*lines[: node.lineno - 1], line, *lines[node.lineno :]])


def written(source):
    """Each mistake that the source gives in a comment: the line that it replaces, and the text."""
    lines, right = source.splitlines(keepends=True), 0
    for n, line in enumerate(lines):
        if mistake := re.match(r"\s*# or: (.*\n)", line):
            indent = re.match(r"\s*", lines[right])[0]
            yield right + 1, "".join([*lines[:right], indent + mistake[1], *lines[right + 1 :]])
        else:
            right = n


def outcome(module):
    """The results of the forward pass, and of the backward pass, on one example."""
    learner = Learner(names_in(module))
    if learner.by_loss:
        program = Example(learner, Findings(), 0).program()
    else:
        subject = (ByNode if learner.by_node else ByTree)(learner, Findings())
        program = subject.program(sample(learner, 0).problem(learner), 0, 0)
    return program.loss(program.values), program.gradients()


def is_named(fault, line, right):
    """Whether the report points to this line of the right source."""
    if fault.place is None or fault.place.line == line:
        return fault.place is not None
    variable = re.match(r"\s*([\w.]+)", right.splitlines()[line - 1])[1]
    deleted = linecache.getline(fault.place.file, line).strip() == "pass"
    return deleted and variable in re.findall(r"[\w.]+", fault.place.code.partition("=")[0])


def sweep(path, count, seed):
    """Yield (group, line, text, fault, named) for `count` bugs that fail the check.

    At most a fifth of them crash, and at most a fifth change the forward pass.
    """
    source = Path(path).read_text("utf-8")
    right, _ = outcome(load_text(source, "right.py"))
    room = {"backward": count, "forward": count // 5, "crash": count // 5}
    for _, line, text in bugs(source, seed):
        module = load_text(text, f"mutant_of_{Path(path).name}")
        try:
            with np.errstate(all="ignore"):
                group = "backward" if np.array_equal(outcome(module)[0], right) else "forward"
        except Fault:
            group = "crash"
        if room[group] and (fault := gradcheck(module).fault):
            yield group, line, text, fault, is_named(fault, line, source)
            room[group], count = room[group] - 1, count - 1
            if not count:
                return


def sweep_written(path):
    """As `sweep`, for the mistakes in the file's comments."""
    source = Path(path).read_text("utf-8")
    for line, text in written(source):
        fault = gradcheck(load_text(text, f"mutant_of_{Path(path).name}")).fault
        assert fault, f"the mistake in line {line} of {path} passes"
        yield "written", line, text, fault, is_named(fault, line, source)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--random", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("paths", nargs="+")
    given, total = parser.parse_args(), Counter()
    for path in given.paths:
        tally, start = Counter(), time.process_time()
        found = sweep(path, given.random, given.seed) if given.random else sweep_written(path)
        for group, line, text, fault, right in found:
            tally[group, "right" if right else "wrong", "sure" if fault.sure else "unsure"] += 1
            if not right:
                print(f"  {group} {line}: {text.splitlines()[line - 1].strip()}")
                print(f"    blamed{' surely' * fault.sure}: {fault.place and fault.place[1:]}")
        hits, seconds = (
            sum(n for key, n in tally.items() if "right" in key),
            time.process_time() - start,
        )
        print(f"{path}: {hits} of {tally.total()}, in {seconds:.0f} s", flush=True)
        total += tally
    for key, n in sorted(total.items()):
        print(*key, n)
