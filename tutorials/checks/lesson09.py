"""The checks and hints for lesson 9."""

import numpy as np

from toolbox.exercises import exercise
from toolbox.expectations import expect
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.training.optimisers import adam_step


@exercise(
    "Solve 1.96 * sqrt(p * (1 - p) / n) = margin for n.",
    "n = p * (1 - p) * (1.96 / margin) ** 2, rounded up.",
)
def pairs_needed(answer):
    for p, margin, n in [(0.8, 0.01, 6147), (0.5, 0.03, 1068), (0.5, 0.06125, 256)]:
        expect(f"the answer for p = {p} and a margin of {margin}", answer(p, margin), n)


@exercise(
    "Choose the epoch from `validation` alone, and only among epochs that would have been run.",
    "Walk through the epochs, keeping the best so far. A tie does not beat it. Stop once "
    "epoch - best reaches `patience`, and return test[best].",
)
def honest_score(answer):
    validation = [0.50, 0.60, 0.60, 0.55, 0.70, 0.65]
    test = [0.51, 0.57, 0.59, 0.72, 0.66, 0.68]
    for patience, score in [(1, 0.57), (2, 0.57), (3, 0.66), (9, 0.66)]:
        name = f"the score for validation {validation}, test {test} and patience {patience}"
        expect(name, answer(validation, test, patience), score)
    expect("the score when validation stays at 0", answer([0.0, 0.0], [0.4, 0.6], 3), 0.4)


@exercise(
    "Draw among the texts, not among the pairs.",
    "rng.choice(sorted(set(texts)), size, replace=False) picks the texts. A pair is held out if "
    "its text is one of them.",
)
def split_by_text(answer):
    texts = np.array([f"text {n}" for n in np.random.default_rng(0).integers(100, size=600)])
    splits = [answer(texts.tolist(), 0.2, np.random.default_rng(seed)) for seed in (1, 2)]
    for held in map(np.asarray, splits):
        assert held.shape == texts.shape, "Return one value for each pair."
        assert held.dtype == bool, "Return True or False for each pair."
        both = set(texts[held].tolist()) & set(texts[~held].tolist())
        assert not both, f"{min(both)!r} is on both sides."
        assert 0.08 < held.mean() < 0.32, f"{held.mean():.0%} is held out, and 20% was asked for."
    assert not np.array_equal(*splits), "Two seeds gave the same split. Choose with `rng`."
    for fraction in (0.0, 1.0):
        held = np.mean(answer(texts.tolist(), fraction, np.random.default_rng(0)))
        assert held == fraction, f"{held:.0%} is held out, and {fraction:.0%} was asked for."


@exercise(
    "Count n, the pairs on which they differ, and how many of those A won.",
    "n tosses give exactly k heads with probability math.comb(n, k) / 2**n. Add that up from "
    "A's wins to n.",
)
def sign_test(answer):
    for only_a, only_b in [(3, 1), (30, 20), (0, 4), (0, 0), (560, 540)]:
        counts = [5, only_a, only_b, 2]
        right_a = np.repeat([True, True, False, False], counts)
        right_b = np.repeat([True, False, True, False], counts)
        heads = np.ones(1)  # entry k is the probability of k heads so far
        for _ in range(only_a + only_b):
            heads = np.convolve(heads, [0.5, 0.5])
        name = f"the probability when A wins {only_a} and B wins {only_b}"
        expect(name, answer(right_a, right_b), heads[only_a:].sum())


@exercise(
    "Your adam takes a flat w. Reshape it to (C, D) inside `gradient`, and flatten dW.",
    "dW is the mean over the pairs of np.outer(dz, x), where dz comes from softmax_loss.",
)
def fit_baseline(answer):
    rng = np.random.default_rng(0)
    xs, ys = rng.normal(size=(12, 3)) * [1, 1, 0], np.arange(12) % 3
    # One feature is always 0, and the last of the four labels never occurs.
    W, m, v = np.zeros((3, 4, 3))
    for t in range(1, 51):
        adam_step(W, cross_entropy(xs @ W.T, ys)[1].T @ xs, m, v, 0.1, t)
    expect("W", answer(xs, ys, 4), W, tolerance=1e-5)
