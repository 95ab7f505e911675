"""Two heads of additive attention over the children, then layers with skip connections."""

import numpy as np


def init_weights(rng, D, H):
    shapes = {"Wx": (D, H), "Wk": (H, H), "v": (H, 2), "L0": (H, H), "L1": (H, H), "O": (2 * H, H)}
    return {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}


def softmax(s):
    e = np.exp(s)
    return e / e.sum(axis=0, keepdims=True)


def softmax_backward(p, dp):
    return p * (dp - (p * dp).sum(axis=0, keepdims=True))
    # or: return p * (dp - (p * dp).sum(axis=1, keepdims=True))
    # or: return p * (dp - dp.sum(axis=0, keepdims=True))


def node_forward(w, x, h_k):
    e = x @ w["Wx"]
    t = np.tanh(h_k @ w["Wk"] + e)
    p = softmax(t @ w["v"])
    read = (p.T @ h_k).ravel()
    ys = [e + read @ w["O"]]
    for n in range(2):
        ys.append(ys[n] + np.tanh(ys[n] @ w[f"L{n}"]))
    return np.tanh(ys[2]), {"x": x, "h_k": h_k, "t": t, "p": p, "read": read, "ys": ys}


def node_backward(w, saved, dh):
    ys, p, t, h_k = saved["ys"], saved["p"], saved["t"], saved["h_k"]
    dw = {}
    dy = dh / np.cosh(ys[2]) ** 2
    # or: dy = dh * (1 - ys[2] ** 2)
    for n in (1, 0):
        # or: for n in (0, 1):
        da = dy * (1 - (ys[n + 1] - ys[n]) ** 2)
        # or: da = dy * (1 - ys[n + 1] ** 2)
        dw[f"L{n}"] = np.outer(ys[n], da)
        # or: dw[f"L{n}"] = np.outer(ys[n + 1], da)
        dy = dy + da @ w[f"L{n}"].T
        # or: dy = da @ w[f"L{n}"].T
    dw["O"] = np.outer(saved["read"], dy)
    dread = (w["O"] @ dy).reshape(2, -1)
    ds = softmax_backward(p, h_k @ dread.T)
    # or: ds = h_k @ dread.T
    dw["v"] = t.T @ ds
    # or: pass
    dt = ds @ w["v"].T * (1 - t**2)
    # or: dt = ds @ w["v"].T
    dw["Wk"] = h_k.T @ dt
    de = dy + dt.sum(axis=0)
    # or: de = dy
    # or: de = dy + dt[:1].sum(axis=0)
    dw["Wx"] = np.outer(saved["x"], de)
    # or: dw["Wx"] = np.outer(saved["x"], dy)
    return dw, w["Wx"] @ de, p @ dread + dt @ w["Wk"].T
    # or: return dw, w["Wx"] @ de, p @ dread
