"""Lesson 9: what a score is worth. Check with `python tutorials/check.py 9`."""

import math

import numpy as np
from lesson07 import adam, softmax_loss


def pairs_needed(p, margin):
    """9.1  A model's accuracy is about p. Return the fewest test pairs for which 1.96 standard
    errors are no more than `margin`. Both are fractions: one point is 0.01.
    """
    return math.ceil(p * (1 - p) * (1.96 / margin) ** 2)


def honest_score(validation, test, patience):
    """9.2  Two lists give the accuracy after each epoch. Training would have stopped as soon as
    `patience` epochs in a row had failed to beat the best validation accuracy so far.

    Return the test accuracy that you may report.
    """
    best = 0
    for epoch in range(len(validation)):
        if validation[epoch] > validation[best]:
            best = epoch
        if epoch - best >= patience:
            break
    return test[best]


def split_by_text(texts, fraction, rng):
    """9.3  texts[n] is pair n's text, and one text may serve many pairs. If it stood on both
    sides of a split, validation would reward learning it by heart.

    Choose about `fraction` of the different texts at random, with the NumPy generator `rng`.
    Return a list with True for each pair that is held out, and False for the rest.
    """
    different = sorted(set(texts))
    held = set(rng.choice(different, round(fraction * len(different)), replace=False))
    return [text in held for text in texts]


def sign_test(right_a, right_b):
    """9.4  Two boolean arrays say which test pairs models A and B got right.

    Pairs on which they agree say nothing about which is better. If they were equally good, each
    of the others would go to A or to B like the toss of a coin. Return the probability that A
    would then win at least as many of those as it did. `math.comb(n, k)` may help.
    """
    wins, n = int(np.sum(right_a & ~right_b)), int(np.sum(right_a != right_b))
    return sum(math.comb(n, k) for k in range(wins, n + 1)) / 2**n


def fit_baseline(xs, ys, C):
    """9.5  Logistic regression, the baseline to try first, from your 7.2 and 7.5.

    xs (B, D) holds each pair's features, such as its word overlap and a constant 1, and ys (B,)
    its label. The logits are W @ x. Start from W = 0, and take 50 steps of Adam at a learning
    rate of 0.1 on the mean loss of all B pairs. Return W (C, D).
    """

    def gradient(w):
        W = w.reshape(C, -1)
        dz = np.array([softmax_loss(W @ x, y)[1] for x, y in zip(xs, ys, strict=True)])
        return (dz.T @ xs).ravel() / len(xs)

    return adam(np.zeros(C * xs.shape[1]), gradient, 0.1, 50).reshape(C, -1)
