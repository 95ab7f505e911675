"""Equations 9 to 11: compare the text's vector with the hypothesis's.

Shapes: B pairs, H hidden size, F features chosen from

    times   h_txt * h_hyp           (9)
    plus    h_txt + h_hyp           (10)
    angle   |h_txt - h_hyp|         (11) as we read it
    literal |h_txt * h_hyp|         (11) as it is printed
    minus   h_txt - h_hyp           not in the paper: the only one that is not symmetric
"""

from collections.abc import Sequence

import numpy as np

from treelstm_np.arrays import Array

FEATURES = ("times", "plus", "angle", "literal", "minus")


def forward(h_txt: Array, h_hyp: Array, features: Sequence[str]) -> Array:
    """Compute the chosen features.

    Args:
        h_txt, h_hyp: (B, H) the two sentence vectors.
        features: F names from `FEATURES`.

    Returns:
        r (B, F * H), the features concatenated in that order.

    Examples:
        >>> forward(np.array([[2.0]]), np.array([[5.0]]), ["times", "angle"]).tolist()
        [[10.0, 3.0]]
    """
    h_times = h_txt * h_hyp
    h_minus = h_txt - h_hyp
    h = {
        "times": h_times,
        "plus": h_txt + h_hyp,
        # sign(z) * z is |z|, in a form that complex-step differentiation can check.
        "angle": np.sign(h_minus.real) * h_minus,
        "literal": np.sign(h_times.real) * h_times,
        "minus": h_minus,
    }
    return np.concatenate([h[name] for name in features], axis=1)


def backward(h_txt: Array, h_hyp: Array, features: Sequence[str], dr: Array) -> tuple[Array, Array]:
    """Backpropagate through the features.

    Args:
        h_txt, h_hyp, features: As given to `forward`.
        dr: (B, F * H) the upstream gradient.

    Returns:
        dh_txt and dh_hyp (B, H).
    """
    blocks = dr.reshape(len(dr), len(features), -1).swapaxes(0, 1)  # (F, B, H)
    # A feature that was not chosen sends no gradient.
    dh = dict.fromkeys(FEATURES, 0) | dict(zip(features, blocks, strict=True))
    dh_times = dh["times"] + dh["literal"] * np.sign(h_txt * h_hyp)  # (9, 11)
    dh_minus = dh["minus"] + dh["angle"] * np.sign(h_txt - h_hyp)  # (11) the slope at 0 is 0
    dh_txt = dh_times * h_hyp + dh["plus"] + dh_minus  # (9, 10, 11)
    dh_hyp = dh_times * h_txt + dh["plus"] - dh_minus  # (9, 10, 11)
    return dh_txt, dh_hyp
