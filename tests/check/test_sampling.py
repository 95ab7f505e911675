"""Large arrays are sampled, and one wrong entry among them is still found."""

import numpy as np
import pytest

from treelstm_np.check import compare, gradcheck

ROWS = np.array([7, 1500, 7, 30, 1999, *range(100, 140)])


def example(rng):
    return {"table": rng.normal(size=(2000, 10)), "W": rng.normal(size=(30, 10)) / 3}


def loss(v):
    h = np.tanh(v["table"][ROWS] @ v["W"].T)
    dtable = np.zeros_like(v["table"])
    np.add.at(dtable, ROWS, (1 - h**2) @ v["W"])
    return h.sum(), {"table": dtable, "W": (1 - h**2).T @ v["table"][ROWS]}


@pytest.fixture
def values():
    return example(np.random.default_rng(0))


def test_a_right_gradient_takes_few_calls_and_its_used_entries_are_tested(values):
    calls, claimed = [], loss(values)[1]
    results = compare(lambda v: calls.append(1) or loss(v)[0], values, claimed)
    assert len(calls) < 250  # for 20,300 entries
    assert all(result.passed and result.error < 1e-9 for result in results.values())
    assert np.array_equal(results["table"].tested, claimed["table"] != 0)


@pytest.mark.parametrize(
    ("index", "factor", "offset"),
    [(1500, 0, 0), (7, 0.5, 0), ((120, 3), 1.01, 0), ((1234, 5), 1, 1e-3), (..., 0, 0)],
    ids=["a row forgotten", "a repeat lost", "one entry", "an unused entry", "all zero"],
)
@pytest.mark.parametrize("rng", [None, np.random.default_rng(1)])
def test_a_wrong_entry_is_found(values, index, factor, offset, rng):
    right = loss(values)[1]["table"]
    claim = right.copy()
    claim[index] = claim[index] * factor + offset
    result = compare(lambda v: loss(v)[0], values, {"table": claim}, rng=rng)["table"]
    assert not result.passed
    assert (claim != right)[result.wrong].all()
    assert np.allclose(result.numerical[result.wrong], right[result.wrong])


def test_a_kink_in_one_row_hides_no_error_in_another():
    table = np.random.default_rng(0).normal(size=(500, 4))
    table[-1] = 0  # a row for padding
    claim = np.sign(table) + (table == 0)

    def passes():
        return compare(lambda v: np.abs(v["t"]).sum(), {"t": table}, {"t": claim})["t"].passed

    assert passes()
    claim[3, 1] *= -1
    assert not passes()


def test_a_whole_model_may_have_a_large_table():
    def forgetful(v):
        value, gradients = loss(v)
        gradients["table"][1999] = 0
        return value, gradients

    assert gradcheck(example=example, loss=loss)
    report = gradcheck(example=example, loss=forgetful)
    assert report.quantity == "dtable"
    assert "The first wrong entry is [1999, " in str(report)
