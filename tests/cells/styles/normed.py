"""Max pooling, layer norm and a leaky ReLU, as objects that keep their own caches."""

import numpy as np


class LayerNorm:
    def forward(self, a):
        self.scale = np.sqrt(np.var(a) + 0.1)
        self.y = (a - a.mean()) / self.scale
        return self.y

    def backward(self, dy):
        return (dy - np.mean(dy) - self.y * np.mean(dy * self.y)) / self.scale


class Pool:
    def forward(self, rows):
        self.shape = rows.shape
        if not len(rows):
            return np.zeros(rows.shape[1], dtype=float)
        self.winners = np.argmax(rows, axis=0, keepdims=True)
        return np.take_along_axis(rows, self.winners, axis=0)[0]

    def backward(self, dy):
        drows = np.zeros(self.shape)
        if len(drows):
            np.put_along_axis(drows, self.winners, dy[None], axis=0)
        return drows


def init_weights(rng, D, H):
    return {"A": rng.normal(0, (D + H) ** -0.5, (D + H, H)), "gain": np.array(0.8)}


def node_forward(w, x, h_k):
    norm, pool = LayerNorm(), Pool()
    joined = np.concatenate((x, pool.forward(h_k)))
    y = norm.forward(joined @ w["A"])
    h = np.where(y > 0, y, 0.1 * y)
    return w["gain"] * h, (norm, pool, joined, h)


def node_backward(w, cache, dh):
    norm, pool, joined, h = cache
    dy = dh * w["gain"]
    dy[h <= 0] *= 0.1
    da = norm.backward(dy)
    dx, dpooled = np.split(w["A"] @ da, [len(joined) - len(h)])
    return {"dA": np.outer(joined, da), "dgain": np.vdot(dh, h)}, dx, pool.backward(dpooled)
