"""Every planted bug is found where it was planted, and the right cell passes."""

import inspect

import pytest

from treelstm_np.cells import child_sum
from treelstm_np.check import bugs, gradcheck

LEAF, CHAIN, FORK = [-1], [-1, 0], [-1, 0, 0]
# The smallest tree, the node, the quantity, and its block.
PLACES = {
    "dc-dropped": (LEAF, 0, "dc_total", None),
    "tanh-slope-missing": (LEAF, 0, "dc_total", None),
    "tanh-twice": (LEAF, 0, "db", "update"),
    "sign-flipped": (LEAF, 0, "db", "output"),
    "gates-out-of-order": (LEAF, 0, "db", "output"),
    "forget-gate-skipped": (CHAIN, 1, "dc", None),
    "own-c-for-childs": (CHAIN, 0, "db", "forget"),
    "forget-path-missing": (CHAIN, 1, "dh", None),
    "transpose-missing": (CHAIN, 1, "dh", None),
    "shared-among-children": (FORK, 1, "dh", None),
    "forget-reads-sum": (FORK, 0, "dU", "forget"),
    "last-child-only": (FORK, 0, "db", "forget"),
    "children-reversed": (FORK, 1, "dc", None),
    "wrong-shape": (LEAF, 0, "dW", None),
    "bias-changed-in-place": (LEAF, 0, None, None),
    "dh-overwritten": (CHAIN, 1, "dh", None),
    "weights-overwritten": (CHAIN, 0, "db", "input"),
    "repeated-word-lost": (CHAIN, 0, "dtable", None),
    "sentence-order": (CHAIN, 1, "dx", None),
    "forget-ignores-word": (CHAIN, 0, "c", None),
    "neighbours-word": (CHAIN, 1, "c", None),
}
FACTORS = {"sign-flipped": -1, "shared-among-children": 0.5}


def seeds(count):
    """CI runs the first."""
    return [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, count))]


@pytest.mark.parametrize("seed", seeds(5))
@pytest.mark.parametrize("name", bugs.BUGS)
def test_a_planted_bug_is_located(name, seed):
    report = gradcheck(bugs.plant(name), "child_sum", seed)
    assert not report
    found = report.parents, report.node, report.quantity, report.fault.block
    assert found == PLACES[name], report
    right_lines = [line.strip() for line in inspect.getsource(child_sum).splitlines()]
    assert report.fault.place.code not in right_lines, report
    assert report.fault.factor == (pytest.approx(FACTORS[name]) if name in FACTORS else None)


@pytest.mark.parametrize("seed", seeds(200))
def test_the_right_cell_passes(seed):
    report = gradcheck(child_sum, "child_sum", seed)
    assert report, report
    assert not report.untested
    assert max(report.errors.values()) < 1e-13
