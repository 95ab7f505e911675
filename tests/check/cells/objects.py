"""A gated tree RNN as a recursive class over node objects, with layers that hold gradients."""

import numpy as np


class Dense:
    def __init__(self, matrix):
        self.matrix, self.grad = matrix, np.zeros_like(matrix)

    def back(self, signal, seen):
        self.grad += np.outer(signal, seen)
        return signal @ self.matrix


class Encoder:
    def __init__(self, weights):
        self.layers = {name: Dense(matrix) for name, matrix in weights.items()}
        self.read, self.gate, self.carry = (self.layers[n] for n in ("read", "gate", "carry"))

    def up(self, node):
        node.pool = np.zeros(len(self.read.matrix))
        for kid in node.children:
            self.up(kid)
            kid.open = 1 / (1 + np.exp(-self.gate.matrix @ kid.state))
            node.pool = node.pool + kid.open * kid.state
        node.state = np.tanh(self.read.matrix @ node.x + self.carry.matrix @ node.pool)
        return node.state

    def down(self, node, error):
        local = error * (1 - node.state * node.state)
        node.dx = self.read.back(local, node.x)
        pooled = self.carry.back(local, node.pool)
        for kid in node.children:
            slope = kid.open * (1 - kid.open)
            through_gate = self.gate.back(pooled * kid.state * slope, kid.state)
            self.down(kid, pooled * kid.open + through_gate)


def init_weights(rng, D, H):
    shapes = {"read": (H, D), "gate": (H, H), "carry": (H, H)}
    return {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}


def tree_forward(weights, table, root):
    encoder = Encoder(weights)
    return encoder.up(root), (encoder, root)


def tree_backward(weights, cache, dh):
    encoder, root = cache
    encoder.down(root, dh)
    return {name: layer.grad for name, layer in encoder.layers.items()}
