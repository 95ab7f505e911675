"""The built-in suites are well-formed tables, and their halves share no text."""

from collections import Counter
from importlib.resources import files

import pytest

from treelstm_np.data.readers import parse_pairs


def suite(name):
    content = files("treelstm_np.data").joinpath("suites", f"{name}.tsv").read_bytes()
    pairs = parse_pairs(content, f"{name}.tsv", need_labels=True)
    assert len(pairs) == content.count(b"\n") - 1
    return pairs


@pytest.mark.parametrize("name", ["everyday", "legal"])
def test_the_halves_cover_the_same_tasks_with_different_texts(name):
    dev, test = suite(f"{name}-dev"), suite(f"{name}-test")
    assert {pair.task for pair in dev} == {pair.task for pair in test}
    assert {pair.text for pair in dev}.isdisjoint(pair.text for pair in test)
    for half in (dev, test):
        labels = Counter(pair.label for pair in half)
        assert set(labels) == {"entailment", "neutral", "contradiction"}
        assert 0.45 < labels["entailment"] / len(half) < 0.55


def test_the_statutes_halves_are_balanced_and_share_no_text():
    dev, test = suite("statutes-dev"), suite("statutes-test")
    assert {pair.text for pair in dev}.isdisjoint(pair.text for pair in test)
    for half in (dev, test):
        assert 2 * sum(pair.label == "entailment" for pair in half) == len(half)


def test_the_template_suite_keeps_its_pairs_and_ids():
    pairs = suite("behaviour-test")
    assert len({(pair.text, pair.hypothesis) for pair in pairs}) == 568
    assert len({pair.id for pair in pairs}) == 568
    assert len({pair.task for pair in pairs}) == 11
