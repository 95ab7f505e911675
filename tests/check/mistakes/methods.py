"""A recursive class, whose nodes keep a gated sum of their children."""

import numpy as np


class Net:
    def __init__(self, w):
        self.w = w
        self.g = {name: np.zeros_like(value) for name, value in w.items()}

    def up(self, node):
        node.e = self.w["E"] @ node.x
        node.s = np.zeros(len(node.e))
        for child in node.children:
            self.up(child)
            child.gate = 1 / (1 + np.exp(-self.w["G"] @ child.h - node.e))
            node.s = node.s + child.gate * child.h
        node.h = np.tanh(node.e + self.w["S"] @ node.s)

    def down(self, node, dh):
        da = dh * (1 - node.h**2)
        # or: da = dh * (1 - node.e**2)
        self.g["S"] += np.outer(da, node.s)
        # or: self.g["S"] = np.outer(da, node.s)
        ds = self.w["S"].T @ da
        # or: ds = self.w["S"].T @ dh
        de = da.copy()
        for child in node.children:
            dgate = ds * child.h * child.gate * (1 - child.gate)
            # or: dgate = ds * node.h * child.gate * (1 - child.gate)
            self.g["G"] += np.outer(dgate, child.h)
            # or: self.g["G"] -= np.outer(dgate, child.h)
            de += dgate
            # or: pass
            self.down(child, ds * child.gate + self.w["G"].T @ dgate)
            # or: self.down(child, ds * child.gate)
            # or: self.down(child, ds + self.w["G"].T @ dgate)
        self.g["E"] += np.outer(de, node.x)
        node.dx = self.w["E"].T @ de
        # or: node.dx = self.w["E"].T @ da


def init_weights(rng, D, H):
    shapes = {"E": (H, D), "G": (H, H), "S": (H, H)}
    return {name: rng.normal(0, 0.6, shape) for name, shape in shapes.items()}


def tree_forward(weights, table, root):
    net = Net(weights)
    net.up(root)
    return root.h, (net, root)


def tree_backward(weights, cache, dh):
    net, root = cache
    net.down(root, dh)
    return net.g
