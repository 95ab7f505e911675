"""Draw the README's picture, from a real forward and backward pass: python docs/images/draw.py"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tutorials"))

from toolbox.pictures import BLUE, RED, draw_tree, set_style  # noqa: E402
from treelstm_np import Forest, Tree  # noqa: E402
from treelstm_np.cells import Inputs, child_sum  # noqa: E402

tree = Tree(["the", "old", "dog", "chased", "a", "cat"], [2, 2, 3, -1, 5, 3])
forest, rng = Forest([tree]), np.random.default_rng(132)
weights = {name: 2 * w for name, w in child_sum.init_weights(rng, D=2, H=1).items()}
trace = child_sum.forward(forest, Inputs(rng.normal(size=(6, 2)), np.arange(6)), weights)
direct = np.zeros((6, 1))
direct[tree.root] = 1
grads = child_sum.backward(forest, weights, trace, direct)

set_style()
plt.rcParams["font.size"] = 9.5
plt.rcParams["figure.constrained_layout.h_pad"] = 0.15
figure, panels = plt.subplots(1, 2, figsize=(10, 4.1))
passes = [
    ("Forward: states flow up", "c = i * u + (f * c_k).sum(axis=0)", "", trace.h, trace.c),
    ("Backward: gradients flow down", "dc_k = dc_total * f", "d", grads.dh, grads.dc),
]
for axes, (title, line, d, h, c) in zip(panels, passes, strict=True):
    labels = [f"{d}h {h[k, 0]:.2f}\n{d}c {c[k, 0]:.2f}".replace("-", "−") for k in range(6)]
    widths = 0.8 + 2.7 * abs(c[:, 0]) / abs(c).max()
    draw_tree(tree.parents, tree.words, labels, list(widths), backward=bool(d), axes=axes)
    axes.set(xlim=(-0.4, 2.6), ylim=(-2.6, 0.3))
    axes.set_title(title, color=RED if d else BLUE, size=13, weight="bold")
    axes.text(1.1, -2.5, line, family="monospace", size=11, ha="center")
figure.savefig(HERE / "there-and-back.png", dpi=150)
