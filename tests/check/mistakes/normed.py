"""Attention over the node and its children, layer normalisation, a leaky ReLU and dropout."""

import numpy as np


def init_weights(rng, D, H):
    shapes = {"embed": (H, D), "Q": (H, H), "K": (H, H), "gain": (H,)}
    return {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}


def node_forward(w, x, h_k, rng):
    own = w["embed"] @ x
    rows = np.vstack([own, h_k])
    q = w["Q"] @ own
    keys = rows @ w["K"].T
    scores = keys @ q / np.sqrt(len(q))
    att = np.exp(scores - scores.max())
    att = att / att.sum()
    mixed = att @ rows + own
    std = np.sqrt(mixed.var() + 0.1)
    unit = (mixed - mixed.mean()) / std
    a = w["gain"] * unit
    keep = (rng.random(len(a)) > 0.2) / 0.8
    h = np.where(a > 0, a, 0.1 * a) * keep
    return h, (x, own, rows, q, keys, att, std, unit, a, keep)


def node_backward(w, cache, dh):
    x, own, rows, q, keys, att, std, unit, a, keep = cache
    da = dh * keep
    # or: da = dh * (keep > 0)
    da[a <= 0] *= 0.1
    # or: da[a <= 0] = 0
    # or: da[da <= 0] *= 0.1
    # or: pass
    dunit = da * w["gain"]
    dmixed = (dunit - dunit.mean() - unit * np.mean(dunit * unit)) / std
    # or: dmixed = (dunit - dunit.mean()) / std
    # or: dmixed = (dunit - dunit.mean() - unit * np.sum(dunit * unit)) / std
    datt = rows @ dmixed
    drows = np.outer(att, dmixed)
    # or: drows = np.tile(dmixed, (len(att), 1))
    dscores = att * (datt - att @ datt)
    # or: dscores = att * (1 - att) * datt
    dscores /= np.sqrt(len(q))
    # or: pass
    dkeys = np.outer(dscores, q)
    dq = dscores @ keys
    # or: dq = dscores @ rows
    drows += dkeys @ w["K"]
    # or: pass
    # or: drows += dkeys @ w["K"].T
    down = drows[0] + dmixed + dq @ w["Q"]
    # or: down = drows[0] + dq @ w["Q"]
    # or: down = dmixed + dq @ w["Q"]
    dw = {"embed": np.outer(down, x), "Q": np.outer(dq, own), "gain": da * unit}
    dw["K"] = dkeys.T @ rows
    # or: dw["K"] = rows.T @ dkeys
    return dw, down @ w["embed"], drows[1:]
    # or: return dw, down @ w["embed"], drows[:-1]
