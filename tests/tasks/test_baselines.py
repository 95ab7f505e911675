import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from treelstm_np import Pair
from treelstm_np.model.fitting import held_out_baselines
from treelstm_np.tasks import get_task
from treelstm_np.tasks.entailment import baselines
from treelstm_np.tasks.entailment_baselines import _logistic_regression, word_overlap

YES, NO = Pair("hens sit", "Hens sit", "entailment"), Pair("hens sit", "owls", "neutral")


def test_majority_and_overlap():
    assert word_overlap(Pair("The hens invented it", "The inventor crows")) == (1 / 3, 1 / 2)
    scores = baselines([YES, NO, NO], [YES, YES, YES, NO])
    assert (scores["majority"], scores["overlap"]) == (0.25, 1)


def test_hypothesis_only_finds_an_artefact_and_ignores_the_text():
    def pairs(text):
        labels = {"nobody": "contradiction", "someone": "entailment"}
        return [Pair(text, f"{w} saw {n}", label) for n in range(9) for w, label in labels.items()]

    scores = baselines(pairs("hens sit"), pairs("owls fly"))
    assert scores == {"majority": 0.5, "overlap": 0.5, "hypothesis_only": 1}


def test_no_pair_is_scored_by_a_fit_that_saw_it():
    pairs = [Pair("a", f"word{n}", ("entailment", "neutral")[n % 2]) for n in range(40)]
    folds = [((np.arange(40) // 10 != k).nonzero()[0], np.arange(10) + 10 * k) for k in range(4)]
    assert baselines(pairs, pairs)["hypothesis_only"] == 1
    assert held_out_baselines(get_task("entailment"), pairs, folds)["hypothesis_only"] == 0.5


def test_one_training_label_is_always_answered():
    assert set(baselines([YES], [YES, NO]).values()) == {0.5}


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 4)), rng.integers(3, size=60)
    weights = _logistic_regression(np.c_[x, np.ones(60)], y, 3, l2=1.0)
    assert pytest.approx(LogisticRegression().fit(x, y).coef_, abs=0.01) == weights[:-1].T


@pytest.mark.parametrize("splits", [{}, {"test": []}, {"test": [], "dev": []}])
def test_the_bare_rule_is_reported_beside_the_model(quick, splits):
    scores = quick(splits, epochs=1).report["baselines"]
    assert scores["proof"] > 0.7 > scores["overlap"]


def test_the_bare_rule_answers_by_the_proof_alone(quick):
    text = "a small dog chases a cat"
    pairs = [
        Pair(text, "a dog chases a cat", "entailment"),
        Pair(text, "a small dog does not chase a cat", "contradiction"),
        Pair(text, "a cat chases a dog", "neutral"),
        Pair(text, "a small dog chases a small cat", "entailment"),
    ]
    assert quick(epochs=1).evaluate(pairs)["baselines"]["proof"] == 0.75
    assert "proof" not in quick(epochs=1, logic=False).report["baselines"]
