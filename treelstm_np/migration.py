"""Bring a model or checkpoint of format 1 up to format 2, in memory.

Format 2 gives the aligned network more features. A format 1 network gets zero weights for them, and
settings that describe it as it was trained.
"""

import dataclasses
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.settings import Settings

FEATURES_1, FEATURES_2 = 59, 99  # the number of features of a node, in each format
MATCH_FEATURES = 32
# Format 1's automatic settings, for its three sizes of training data.
_CHOICES_1 = (
    {"projection": 0, "slots": 0, "hidden": [16], "head": [16]},
    {"projection": 64, "slots": 2**15, "hidden": [48], "head": [64]},
    {"projection": 128, "slots": 2**18, "hidden": [128], "head": [128]},
)
_TRAINING_1 = (
    {"members": 10, "rate": 0.01, "l2": 5e-3},
    {"members": 4, "rate": 0.002, "l2": 3e-4},
    {"members": 1, "rate": 0.001, "l2": 1e-5},
)


def from_format_1(kind: str, record: dict[str, Any], arrays: Weights) -> None:
    """Change the record and the arrays of a `model` or a `checkpoint` in place."""
    settings = record["settings" if kind == "model" else "run"]
    aligned = settings["network"] == "aligned"
    for field in dataclasses.fields(Settings):
        settings.setdefault(field.name, field.default)
    settings["linear_path"] = aligned
    if kind == "checkpoint":
        settings["format"] = 1
        if aligned:
            _widen_checkpoint(settings, arrays)
        for key in list(arrays):  # format 1 trained one member at a time, and did not name it
            part, name = key.split(".", 1)
            if not name.startswith("member"):
                arrays[f"{part}.member{len(record['history']) - 1}.{name}"] = arrays.pop(key)
    elif aligned:
        for m in range(record["members"]):
            arrays[f"member{m}.cell0.W"] = _widen(arrays[f"member{m}.cell0.W"])
            arrays[f"member{m}.sparse.W"] = arrays.pop(f"member{m}.votes.W")


def _widen(W: Array) -> Array:
    """The new features come last in a node's input."""
    return np.pad(W, ((0, 0), (0, FEATURES_2 - FEATURES_1)))


def _widen_checkpoint(run: dict[str, Any], arrays: Weights) -> None:
    """A checkpoint keeps all of a network's weights in one row, and likewise Adam's moments."""
    size = len(arrays["live.w"])
    _settle_automatic(run, size)
    P, (H,) = run["projection"], run["hidden"]
    start = P * (run["vectors"]["dim"] + 1)  # the projection comes before the cell's W
    stop = start + 4 * H * (2 * P + FEATURES_1)
    for name, w in arrays.items():
        if w.shape == (size,):
            W = _widen(w[start:stop].reshape(4 * H, -1))
            arrays[name] = np.concatenate([w[:start], W.ravel(), w[stop:]])


def _settle_automatic(run: dict[str, Any], size: int) -> None:
    """A checkpoint does not say which automatic settings were chosen, but its size does."""
    for shapes, training in zip(_CHOICES_1, _TRAINING_1, strict=True):
        chosen: dict[str, Any] = shapes | training
        if run["vectors"]["name"] == "builtin":
            chosen["members"] = 2
        if run["tune_vectors"]:
            chosen["members"] = 1
        chosen = {name: value for name, value in chosen.items() if name in run["automatic"]}
        if any(_size(run | chosen, C) == size for C in (2, 3, 5, 7, 8)):
            run |= chosen | {"automatic": [name for name in run["automatic"] if name not in chosen]}
            return


def _size(run: dict[str, Any], C: int) -> int:
    """How many weights a format 1 aligned network with C outputs has."""
    P, (H,), (A,) = run["projection"], run["hidden"], run["head"]
    projection = P * (run["vectors"]["dim"] + 1)
    cell = 4 * H * (2 * P + FEATURES_1 + 1) + (10 if run["cell"] == "nary" else 4) * H * H
    head = A * (len(run["features"]) * 2 * H + 1) + C * (A + 1)
    return int(projection + cell + head + C * (6 * MATCH_FEATURES + run["slots"]))
