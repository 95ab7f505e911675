"""A recursive neural tensor network on binary trees, with einsum and a branch for leaves."""

import numpy as np

CHILDREN = (0, 2)


def init_weights(rng, D, H):
    shapes = {"E": (H, D), "V": (H, 2 * H, 2 * H), "W": (H, 2 * H), "b": (H,)}
    return {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}


def node_forward(m, x, kids):
    z = m["E"] @ x + m["b"]
    pair = None
    if len(kids):
        pair = np.concatenate([kids[0], kids[1]])
        z = z + np.einsum("i,kij,j->k", pair, m["V"], pair) + m["W"] @ pair
    out = np.tanh(z)
    return out, {"x": x, "pair": pair, "out": out, "z": z}
    # or: return out, {"x": x, "pair": pair, "out": z, "z": z}


def node_backward(m, memo, delta):
    H = len(delta)
    delta = delta * (1 - memo["out"] ** 2)
    # or: delta = delta * (1 - memo["z"] ** 2)
    # or: delta = delta * memo["out"] * (1 - memo["out"])
    g = {"E": np.outer(delta, memo["x"]), "b": delta}
    # or: g = {"E": np.outer(delta, memo["x"])}
    dx = m["E"].T @ delta
    pair = memo["pair"]
    if pair is None:
        return g, dx, np.zeros((0, H))
        # or: return g, np.zeros_like(dx), np.zeros((0, H))
    g["W"] = np.outer(delta, pair)
    g["V"] = np.einsum("k,i,j->kij", delta, pair, pair)
    # or: g["V"] = 2 * np.einsum("k,i,j->kij", delta, pair, pair)
    # or: pass
    down = m["W"].T @ delta
    down += np.einsum("k,kij,j->i", delta, m["V"], pair)
    # or: down = np.einsum("k,kij,j->i", delta, m["V"], pair)
    down += np.einsum("k,kij,i->j", delta, m["V"], pair)
    # or: pass
    # or: down += np.einsum("k,kij,j->i", delta, m["V"], pair)
    dkids = np.empty((2, H))
    dkids[0] = down[:H]
    # or: dkids[0] = down[H:]
    dkids[1] = down[H:]
    # or: dkids[:] = down[H:]
    return g, dx, dkids
