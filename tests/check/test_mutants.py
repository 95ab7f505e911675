"""Test the tests: break each gradient line in every small way, and see that the checks notice.

Whether a mutant changes the result is settled without the checker, by running it beside the
original. One that does must fail, and one that does not must pass.
"""

import ast
import copy
import inspect
from contextlib import suppress

import numpy as np
import pytest

from treelstm_np.cells import child_sum
from treelstm_np.check import gradcheck
from treelstm_np.check.diagnose.source import load_text
from treelstm_np.check.problems import random_problem
from treelstm_np.layers import comparison, dropout, head, linear, losses
from treelstm_np.model import selftest
from treelstm_np.trees import Forest

SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
}


def variants(node):
    """What a slip of the hand might have written in the place of this node."""
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if isinstance(op, ast.MatMult):
                yield ast.BinOp(right, op, left)
            elif type(op) in SWAPS:
                yield ast.BinOp(left, SWAPS[type(op)](), right)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
            yield ast.AugAssign(target, ast.Sub(), value)
        case ast.Assign(targets=[ast.Name(name)], value=value) if name.startswith("d"):
            yield ast.Assign(
                node.targets, ast.BinOp(value, ast.Mult(), ast.Constant(1.001)), lineno=0
            )
        case ast.Constant(int(number)):
            yield ast.Constant(number + 1)
        case ast.Attribute(value, "T") | ast.Call(
            ast.Attribute(attr="tanh" | "sign" | "exp"), [value]
        ):
            yield value
        case ast.UnaryOp(ast.USub(), value):
            yield value
        case ast.Name("i" | "o" | "u" as gate, ast.Load()):
            yield ast.Name({"i": "o", "o": "u", "u": "i"}[gate], ast.Load())


def mutants(module, *functions, only=""):
    """The module's text, with one change to one line of these functions that starts with `only`."""
    tree = ast.parse(inspect.getsource(module))
    lines = inspect.getsource(module).splitlines()
    bodies = [f.body for f in tree.body if getattr(f, "name", None) in functions]
    for node in [node for body in bodies for step in body for node in ast.walk(step)]:
        for n, variant in enumerate(variants(node)):
            if lines[node.lineno - 1].strip().startswith(only):
                label = f"{module.__name__.split('.')[-1]}:{node.lineno}:{node.col_offset}-{n}"
                yield label, (module, tree, node, variant)


def build(module, tree, node, variant):
    # With this memo, deepcopy takes the variant for the node's copy.
    text = ast.unparse(copy.deepcopy(tree, {id(node): variant}))
    return load_text(text, f"{module.__name__}.mutant.py")


def sweep(found, every):
    """CI runs a sample."""
    return [
        pytest.param(mutant, id=label, marks=[pytest.mark.slow] if n % every else [])
        for n, (label, mutant) in enumerate(found)
    ]


def same(results, others):
    return all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-9, atol=1e-12)
        for a, b in zip(results, others, strict=True)
    )


def cell_results(cell):
    shape = Forest(selftest.BRANCHING)
    forest, inputs, weights, dh = random_problem(shape, np.random.default_rng(5), 5, 3)
    grads = cell.backward(forest, weights, cell.forward(forest, inputs, weights), dh)
    return [*grads.dweights.values(), grads.dtable, grads.dh, grads.dc]


@pytest.mark.parametrize("mutant", sweep(mutants(child_sum, "node_backward", "backward"), 40))
def test_a_mutant_of_the_cell_is_caught(mutant):
    cell, harmless = build(*mutant), False
    with suppress(Exception):
        harmless = same(cell_results(cell), cell_results(child_sum))
    report = gradcheck(cell)
    assert report.passed == harmless, report


def head_results():
    rng = np.random.default_rng(5)
    weights = head.init_weights(rng, len(comparison.FEATURES) * 3, [6, 4], 5)
    h_txt, h_hyp = rng.normal(size=(2, 7, 3))
    logits, cache = head.forward(weights, h_txt, h_hyp, comparison.FEATURES, 0.3, rng)
    target = losses.sparse_target(np.array([0, 1.5, 2, 3.2, 4.9, 5, 1]))
    dlogits = losses.cross_entropy(logits, np.arange(7) % 5)[1]
    dlogits = dlogits + losses.kl_divergence(logits, target)[1]
    dweights, dh_txt, dh_hyp = head.backward(weights, cache, dlogits)
    dh_few = comparison.backward(h_txt, h_hyp, ["times"], h_txt)  # with features left out
    return [*(dweights[name] for name in weights), dh_txt, dh_hyp, *dh_few]


HEAD = [
    *(m for module in (head, comparison, linear, dropout) for m in mutants(module, "backward")),
    *mutants(losses, "cross_entropy", "kl_divergence", only="dlogits"),
]


@pytest.mark.parametrize("mutant", sweep(HEAD, 40))
def test_a_mutant_of_the_head_is_caught(mutant, monkeypatch):
    before, changed = head_results(), build(*mutant)
    for name in ("backward", "cross_entropy", "kl_divergence"):
        if hasattr(changed, name):
            monkeypatch.setattr(mutant[0], name, getattr(changed, name))
    harmless = passed = False
    with suppress(Exception):
        harmless = same(head_results(), before)
    with suppress(ValueError, IndexError, KeyError, TypeError):  # a crash is no pass
        passed = all(
            result.passed
            for features in (comparison.FEATURES, ["minus"])
            for result in selftest.check_head(0, features).values()
        )
    assert passed == harmless
