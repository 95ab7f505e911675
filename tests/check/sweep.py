"""Plant one-line bugs in right cells, and count how often the checker names the line.

python tests/check/sweep.py BUGS_PER_FILE SEED FILE...
"""

import ast
import random
import sys
import time
from collections import Counter
from pathlib import Path

from treelstm_np.check import gradcheck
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
    """Endless random (kind, line, text), each kind equally often, outside the initialisers."""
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


def sweep(path, count, seed):
    """Yield (kind, line, text, fault) for `count` bugs that fail. At most a fifth may crash."""
    crashes = found = 0
    for kind, line, text in bugs(Path(path).read_text("utf-8"), seed):
        if found == count:
            return
        module = load_text(text, f"mutant_of_{Path(path).name}")
        if (fault := gradcheck(module).fault) is None:
            continue
        crashes += fault.kind != "gradient"
        if fault.kind == "gradient" or crashes <= count // 5:
            found += 1
            yield kind, line, text, fault


if __name__ == "__main__":
    count, seed, *paths = sys.argv[1:]
    for path in paths:
        tally, start = Counter(), time.process_time()
        for kind, line, text, fault in sweep(path, int(count), int(seed)):
            right = fault.place is not None and fault.place.line == line
            tally[("right" if right else "wrong") + (", sure" if fault.sure else ", unsure")] += 1
            if not right:
                print(f"  {kind}, {fault.kind}: {line}: {text.splitlines()[line - 1].strip()}")
                print(f"    blamed{' surely' * fault.sure}: {fault.place and fault.place[1:]}")
        print(path, dict(sorted(tally.items())), f"{time.process_time() - start:.0f} s", flush=True)
