"""Problems for either cell, and the two ways to put one to a layer."""

from contextlib import contextmanager

import numpy as np

from treelstm_np import kernel, threads
from treelstm_np.cells import CELLS, Inputs
from treelstm_np.check import strategies
from treelstm_np.check.numerical import relative_error
from treelstm_np.check.problems import Problem, random_problem
from treelstm_np.trees import Forest


def problems(name, **limits):
    init_weights = CELLS[name].reference.init_weights
    return strategies.problems(init_weights, max_children=CELLS[name].arity, **limits)


def batch_problem(name, trees, D, H, words=12, seed=0):
    """Like a training batch: so few words that whole subtrees repeat."""
    rng = np.random.default_rng(seed)
    forest = Forest([random_parents(rng, CELLS[name].arity) for _ in range(trees)])
    problem = random_problem(forest, rng, D, H, CELLS[name].reference.init_weights)
    inputs = Inputs(rng.normal(size=(words, D)), rng.integers(words, size=len(forest)))
    return problem._replace(inputs=inputs)


def random_parents(rng, max_children):
    parents = [-1]
    for j in range(1, rng.integers(1, 12)):
        with_room = [p for p in range(j) if parents.count(p) != max_children]
        parents.append(int(rng.choice(with_room)))
    return parents


def cast(problem, dtype):
    forest, (table, rows), weights, dh = problem
    weights = {name: weight.astype(dtype) for name, weight in weights.items()}
    return Problem(forest, Inputs(table.astype(dtype), rows), weights, dh.astype(dtype))


def traced(layer, problem):
    """Every array of the Trace and the Grads, by name."""
    forest, inputs, weights, dh = problem
    trace = layer.forward(forest, inputs, weights)
    grads = layer.backward(forest, weights, trace, dh)
    states = {name: getattr(trace, name) for name in "ifouch"}
    return states | grads.dweights | {"table": grads.dtable, "dh": grads.dh, "dc": grads.dc}


def lean(layer, problem, nodes=None):
    """h and the gradients, by the path that training takes."""
    forest, inputs, weights, dh = problem
    h, memo = layer.encode(forest, inputs, weights, nodes)
    dweights = {name: np.full(w.shape, np.nan, h.dtype) for name, w in weights.items()}
    dtable = np.zeros(inputs.table.shape, h.dtype)
    layer.encode_backward(memo, dh if nodes is None else dh[nodes], dweights, dtable)
    return {"h": h, "table": dtable} | dweights


@contextmanager
def cut_into(parts, dtype):
    """Share every job among this many threads, however small it is."""
    module = kernel.load(dtype)
    grain = module.set_grain(1)
    try:
        with threads.limit(parts):
            yield
    finally:
        module.set_grain(grain)


def assert_close(found, expected, tolerance):
    errors = {name: relative_error(found[name], expected[name]) for name in expected}
    assert max(errors.values()) <= tolerance, errors
