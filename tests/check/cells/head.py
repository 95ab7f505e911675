"""The pair classifier with its loss, with nested weights and dW names."""

import numpy as np


def example(rng):
    hidden = {"W": rng.normal(size=(3, 4)), "b": rng.normal(size=3)}
    output = {"W": rng.normal(size=(3, 3))}
    left, right = rng.normal(size=(2, 4, 2))
    return {"hidden": hidden, "output": output, "left": left, "right": right, "y": [0, 2, 1, 0]}


def loss(v):
    left, right, y = v["left"], v["right"], v["y"]
    features = np.hstack([left * right, np.abs(left - right)])
    units = np.tanh(features @ v["hidden"]["W"].T + v["hidden"]["b"])
    powers = np.exp(units @ v["output"]["W"].T)
    p = powers / powers.sum(axis=1, keepdims=True)
    value = -np.log(p[np.arange(len(y)), y]).mean()

    dlogits = (p - np.eye(3)[y]) / len(y)
    dunits = dlogits @ v["output"]["W"]
    da = dunits * (1 - units**2)
    dtimes, dgap = np.hsplit(da @ v["hidden"]["W"], 2)
    dminus = dgap * np.sign(left - right)
    return value, {
        "hidden": {"dW": da.T @ features, "db": da.sum(axis=0)},
        "output": {"dW": dlogits.T @ units},
        "dleft": dtimes * right + dminus,
        "dright": dtimes * left - dminus,
    }
