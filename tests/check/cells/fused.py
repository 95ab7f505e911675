"""A binary LSTM with peepholes, one fused matrix, and a dataclass for its cache."""

from dataclasses import dataclass

import numpy as np

CHILDREN = (0, 2)


@dataclass
class Saved:
    stacked: np.ndarray
    gates: np.ndarray
    candidate: np.ndarray
    memories: np.ndarray
    memory: np.ndarray
    shown: np.ndarray
    squashed: np.ndarray


def logistic(v):
    return 1 / (1 + np.exp(-v))


def init_weights(rng, D, H):
    return {"A": rng.normal(size=(D + 2 * H, 5 * H)), "a": np.zeros(5 * H), "peep": np.ones(H)}


def node_forward(P, x, states, memories):
    n = states.shape[1]
    if len(states) == 0:
        states = memories = np.zeros((2, n))
    stacked = np.concatenate([x, states.ravel()])
    pre = stacked @ P["A"] + P["a"]
    gates = logistic(pre[: 3 * n]).reshape(3, n)
    candidate = np.tanh(pre[3 * n : 4 * n])
    memory = gates[0] * candidate + (gates[1:] * memories).sum(axis=0)
    shown = logistic(pre[4 * n :] + P["peep"] * memory)
    squashed = np.tanh(memory)
    saved = Saved(stacked, gates, candidate, memories, memory, shown, squashed)
    return shown * squashed, memory, saved


def node_backward(P, s, dstate, dmemory):
    n = len(dstate)
    dpre = np.zeros(5 * n)
    dshown = dstate * s.squashed * s.shown * (1 - s.shown)
    dpre[4 * n :] = dshown
    total = dmemory + dstate * s.shown * (1 - s.squashed**2)
    total += dshown * P["peep"]
    dgates = np.vstack([total * s.candidate, total * s.memories])
    dpre[: 3 * n] = (dgates * s.gates * (1 - s.gates)).ravel()
    dpre[3 * n : 4 * n] = total * s.gates[0] * (1 - s.candidate**2)
    dstacked = P["A"] @ dpre
    cut = len(dstacked) - 2 * n
    dP = {
        "A": np.outer(s.stacked, dpre),
        "a": dpre,
        "peep": dshown * s.memory,
    }
    return dP, dstacked[:cut], dstacked[cut:].reshape(2, n), total * s.gates[1:]
