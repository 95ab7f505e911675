"""A Tree-LSTM with peepholes, a weight for each gate, and lists over the children."""

from types import SimpleNamespace

import numpy as np


def sigm(v):
    return 1 / (1 + np.exp(-v))


def dsigm(y):
    return y * (1 - y)
    # or: return sigm(y) * (1 - sigm(y))


def init_weights(rng, D, H):
    w = {"W" + g: rng.normal(0, 0.4, (H, D)) for g in "ifou"}
    w |= {"U" + g: rng.normal(0, 0.4, (H, H)) for g in "ifou"}
    return w | {"pf": rng.normal(size=H), "po": rng.normal(size=H)}


def node_forward(w, x, hs, cs):
    s = SimpleNamespace(x=x, hs=hs, cs=cs, total=np.sum(hs, axis=0), f=[])
    s.i = sigm(np.dot(w["Wi"], x) + np.dot(w["Ui"], s.total))
    s.u = np.tanh(np.dot(w["Wu"], x) + np.dot(w["Uu"], s.total))
    s.c = s.i * s.u
    for h, c in zip(hs, cs, strict=True):
        s.f.append(sigm(np.dot(w["Wf"], x) + np.dot(w["Uf"], h) + w["pf"] * c))
        s.c = s.c + s.f[-1] * c
    s.o = sigm(np.dot(w["Wo"], x) + np.dot(w["Uo"], s.total) + w["po"] * s.c)
    return s.o * np.tanh(s.c), s.c, s


def node_backward(w, s, dh, dc):
    d = {name: np.zeros(value.shape) for name, value in w.items()}
    eo = dh * np.tanh(s.c) * dsigm(s.o)
    # or: eo = dh * s.c * dsigm(s.o)
    ec = dc + dh * s.o * (1 - np.tanh(s.c) ** 2)
    # or: ec = dh * s.o * (1 - np.tanh(s.c) ** 2)
    ec += eo * w["po"]
    # or: pass
    d["po"] = eo * s.c
    errors = {"o": eo, "i": ec * s.u * dsigm(s.i), "u": ec * s.i * (1 - s.u**2)}
    # or: errors = {"o": eo, "i": ec * s.u * dsigm(s.i), "u": ec * s.i * dsigm(s.u)}
    dx, dtotal = 0, 0
    for g, e in errors.items():
        d["W" + g] = np.outer(e, s.x)
        d["U" + g] = np.outer(e, s.total)
        # or: d["U" + g] = np.outer(s.total, e)
        dx = dx + np.dot(w["W" + g].T, e)
        dtotal = dtotal + np.dot(w["U" + g].T, e)
        # or: dtotal = dtotal + np.dot(w["U" + g], e)
        # or: dtotal = np.dot(w["U" + g].T, e)
    dhs, dcs = [], []
    for k, f in enumerate(s.f):
        ef = ec * s.cs[k] * dsigm(f)
        # or: ef = ec * s.cs[0] * dsigm(f)
        d["Wf"] += np.outer(ef, s.x)
        d["Uf"] += np.outer(ef, s.hs[k])
        # or: d["Uf"] += np.outer(ef, s.total)
        d["pf"] += ef * s.cs[k]
        dx = dx + np.dot(w["Wf"].T, ef)
        # or: pass
        dhs.append(dtotal + np.dot(w["Uf"].T, ef))
        # or: dhs.append(dtotal)
        dcs.append(ec * f + ef * w["pf"])
        # or: dcs.append(ec * f)
    return d, dx, np.array(dhs), np.array(dcs)
    # or: return d, dx, np.array(dcs), np.array(dhs)
