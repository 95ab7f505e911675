"""A gated RNN that reads a node's children in order, with backpropagation through time."""

import numpy as np


def logistic(a):
    return 1 / (1 + np.exp(-a))


def init_weights(rng, D, H):
    shapes = {"start": (D, H), "Wz": (2 * H, H), "Wn": (2 * H, H), "bz": (H,)}
    return {name: rng.normal(0, 0.4, shape) for name, shape in shapes.items()}


def node_forward(p, x, children):
    state = first = np.tanh(x @ p["start"])
    steps = []
    for child in children:
        both = np.hstack([state, child])
        z = logistic(both @ p["Wz"] + p["bz"])
        n = np.tanh(both @ p["Wn"])
        steps.append((state, both, z, n))
        state = z * state + (1 - z) * n
        # or: state *= z; state += (1 - z) * n
    return state, (x, first, steps)


def node_backward(p, cache, dstate):
    x, first, steps = cache
    H = len(first)
    grads = {name: np.zeros_like(value) for name, value in p.items()}
    dchildren = np.zeros((len(steps), H))
    for t in reversed(range(len(steps))):
        # or: for t in range(len(steps)):
        # or: for t in range(len(steps) - 1, 0, -1):
        before, both, z, n = steps[t]
        # or: before, both, n, z = steps[t]
        dz = dstate * (before - n) * z * (1 - z)
        # or: dz = dstate * before * z * (1 - z)
        dn = dstate * (1 - z) * (1 - n * n)
        # or: dn = dstate * z * (1 - n * n)
        grads["Wz"] += np.outer(both, dz)
        # or: grads["Wz"] = np.outer(both, dz)
        grads["Wn"] += np.outer(both, dn)
        grads["bz"] += dz
        # or: pass
        dboth = p["Wz"] @ dz + p["Wn"] @ dn
        # or: dboth = p["Wn"] @ dn
        dchildren[t] = dboth[H:]
        # or: dchildren[t] = dboth[:H]
        # or: dchildren[-t] = dboth[H:]
        dstate = dstate * z + dboth[:H]
        # or: dstate = dboth[:H]
        # or: dstate += dboth[:H]
    dfirst = dstate * (1 - first**2)
    # or: dfirst = dstate
    grads["start"] = np.outer(x, dfirst)
    return grads, p["start"] @ dfirst, dchildren
