"""A classifier of pairs with an embedding matrix, a margin and weight decay."""

import numpy as np


def example(rng):
    arrays = {"E": (4, 2), "W": (6, 3), "b": (3,)}
    values = {name: rng.normal(size=shape) for name, shape in arrays.items()}
    return values | {"left": np.array([0, 1, 1]), "right": np.array([2, 2, 3]), "y": [0, 2, 1]}


def loss(v):
    a, b = v["E"][v["left"]], v["E"][v["right"]]
    features = np.hstack([a * b, np.abs(a - b), a])
    logits = features @ v["W"] + v["b"]
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    rows = np.arange(len(p))
    value = -np.log(p[rows, v["y"]]).mean() + 0.1 * np.sum(v["W"] ** 2)

    dlogits = p.copy()
    dlogits[rows, v["y"]] -= 1
    # or: dlogits[:, v["y"]] -= 1
    # or: dlogits[rows, v["y"]] = -1
    dlogits /= len(p)
    # or: pass
    dW = features.T @ dlogits + 0.2 * v["W"]
    # or: dW = features.T @ dlogits + 0.1 * v["W"]
    # or: dW = features.T @ dlogits
    dtimes, dgap, dleft = np.split(dlogits @ v["W"].T, 3, axis=1)
    # or: dgap, dtimes, dleft = np.split(dlogits @ v["W"].T, 3, axis=1)
    da = dtimes * b + dgap * np.sign(a - b) + dleft
    # or: da = dtimes * b + dgap * np.sign(a - b)
    # or: da = dtimes * b + dgap + dleft
    db = dtimes * a - dgap * np.sign(a - b)
    # or: db = dtimes * a + dgap * np.sign(a - b)
    dE = np.zeros_like(v["E"])
    np.add.at(dE, v["left"], da)
    # or: dE[v["left"]] += da
    np.add.at(dE, v["right"], db)
    # or: np.add.at(dE, v["left"], db)
    # or: pass
    return value, {"E": dE, "W": dW, "b": dlogits.sum(axis=0)}
