"""Scores, on answers few enough to count by hand."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from treelstm_np import Pair
from treelstm_np.pairs import THREE_WAY, TWO_WAY
from treelstm_np.tasks import get_task, scoring
from treelstm_np.training.evaluation import (
    accuracy_of,
    calibration_error,
    relatedness_errors,
)
from treelstm_np.training.predictions import Predictions

score = partial(scoring.score, get_task("entailment"))
PROBABILITIES = np.array([[0.9, 0.05, 0.05], [0.1, 0.6, 0.3], [0.7, 0.2, 0.1], [0.1, 0.1, 0.8]])
ANSWERS = Predictions(THREE_WAY, PROBABILITIES, np.array([5.0, 3.0, 4.0, 2.0]))


def labelled(*labels):
    return [
        Pair("a " * 9 * n + "b", "c", label, 5.0 - n, id=str(n), task="QA" if n else "IE")
        for n, label in enumerate(labels)
    ]


def test_accuracy_confusion_breakdowns_and_mistakes():
    pairs = labelled("entailment", "neutral", "neutral", "neutral")
    report = score(pairs, ANSWERS, by=["task", "length"], mistakes=5)
    assert report["accuracy"] == 0.5
    assert report["confusion"]["neutral"] == {"entailment": 1, "neutral": 1, "contradiction": 1}
    assert [(m["id"], m["confidence"]) for m in report["mistakes"]] == [("3", 0.8), ("2", 0.7)]
    assert [g["accuracy"] for g in report["by"]["task"].values()] == [1, 1 / 3]
    assert list(report["by"]["length"]) == ["1-10 words", "11-20 words", "21-40 words"]
    assert (report["pearson"], report["mse"]) == pytest.approx((0.8, 0.5))


def test_a_three_way_model_is_merged_for_two_way_data():
    pairs = labelled("entailment", "not_entailment", "not_entailment", "not_entailment")
    assert score(pairs, ANSWERS)["accuracy"] == 0.75


def test_a_two_way_model_is_scored_on_merged_labels():
    pairs = labelled("entailment", "neutral", "contradiction")
    report = score(pairs, Predictions(TWO_WAY, np.eye(2)[[0, 1, 0]], None))
    assert report["confusion"]["not_entailment"] == {"entailment": 1, "not_entailment": 1}
    assert report["accuracy"] == 2 / 3


def test_probabilities_are_merged_before_the_argmax():
    unsure = Predictions(THREE_WAY, np.tile([0.4, 0.3, 0.3], (2, 1)), None)
    report = score(labelled("entailment", "not_entailment"), unsure, mistakes=1, by="task")
    assert [g["accuracy"] for g in report["by"]["task"].values()] == [0, 1]
    assert report["mistakes"][0]["answer"] == "not_entailment"
    assert report["mistakes"][0]["confidence"] == pytest.approx(0.6)


@pytest.mark.parametrize(("right", "n"), [(80, 100), (0, 7), (7, 7), (1, 1), (530, 800)])
def test_wilsons_interval_is_scipys(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert accuracy_of(np.arange(n) < right)["interval"] == pytest.approx(list(expected))


def test_spearman_with_ties_is_scipys():
    a, b = np.random.default_rng(0).integers(1, 6, (2, 40)).astype(float)
    assert relatedness_errors(a, b)["spearman"] == pytest.approx(stats.spearmanr(a, b)[0])


def test_calibration_error():
    confidence, right = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 0])
    assert calibration_error(confidence, right) == pytest.approx((0.45 + 0.05) / 2)
