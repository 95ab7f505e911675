"""The first paper's network in PyTorch, tuned so that the comparison is a fair one.

Each distinct word is projected once, all the leaves are computed together, and the other nodes go
a depth at a time. A node's children are then all one depth below it, so nothing is gathered.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from treelstm_np.arrays import Array, Weights

Sentence = tuple[list[int], Sequence[int]]  # each node's row in the table, and its parent


class Layout(NamedTuple):
    """A batch in the order of computing: leaves, then other nodes, each from the deepest up."""

    words: Tensor  # the distinct rows of the table
    word_at: Tensor  # for each node, its place in `words`
    leaves: list[int]  # how many at each depth
    inner: list[int]
    above: list[Tensor]  # for each depth's leaves and then inner nodes, the parent's place
    roots: Tensor  # each tree's place in the last depth


def lay_out(sentences: Sequence[Sentence]) -> Layout:
    rows: list[int] = []
    children: list[list[int]] = []
    roots: list[int] = []
    for words, parents in sentences:
        first = len(rows)
        rows += words
        children += [[] for _ in words]
        for j, parent in enumerate(parents, first):
            (children[first + parent] if parent >= 0 else roots).append(j)

    leaves, inner, above = [], [], []
    depth = [(j, tree) for tree, j in enumerate(roots)]
    while depth:
        depth.sort(key=lambda entry: bool(children[entry[0]]))
        above.append(torch.from_numpy(np.array([place for _, place in depth])))
        leaves.append([j for j, _ in depth if not children[j]])
        inner.append([j for j, _ in depth if children[j]])
        depth = [(k, place) for place, j in enumerate(inner[-1]) for k in children[j]]

    places: dict[int, int] = {}
    order = [j for level in leaves[::-1] + inner[::-1] for j in level]
    word_at = [places.setdefault(rows[j], len(places)) for j in order]
    return Layout(
        torch.from_numpy(np.array(list(places))),
        torch.from_numpy(np.array(word_at)),
        [len(level) for level in leaves[::-1]],
        [len(level) for level in inner[::-1]],
        above[:0:-1],
        above[0].argsort(),
    )


class Peer:
    """The first paper's Model 1 or 2 without dropout, starting from our weights."""

    def __init__(self, table: Array, weights: dict[str, Weights], rate: float) -> None:
        self.table = torch.from_numpy(table)
        self.cells = [cell_weights(weights[f"cell{n}"]) for n in range(len(weights) - 1)]
        self.head = [trainable(weights["head"][name]) for name in ("W0", "b0", "Wp", "bp")]
        everything = [weight for layer in (*self.cells, self.head) for weight in layer]
        self.optimiser = torch.optim.Adam(everything, rate, fused=True)

    def logits(self, layout: Layout) -> Tensor:
        W, b, *U = self.cells[0]
        Wx = linear(self.table.index_select(0, layout.words), W, b)
        h_leaves, h_inner = recur(layout, Wx.index_select(0, layout.word_at), *U)
        for W, b, *U in self.cells[1:]:
            h_leaves, h_inner = recur(layout, linear(torch.cat(h_leaves + h_inner), W, b), *U)
        h_txt, h_hyp = _join(h_leaves[-1], h_inner[-1]).index_select(0, layout.roots).chunk(2)
        r = torch.cat([h_txt * h_hyp, h_txt + h_hyp, (h_txt - h_hyp).abs()], dim=1)
        W0, b0, Wp, bp = self.head
        return linear(linear(r, W0, b0).sigmoid(), Wp, bp)

    def step(self, layout: Layout, y: Tensor) -> Tensor:
        """Learn from one batch, and return its loss."""
        self.optimiser.zero_grad()
        loss = cross_entropy(self.logits(layout), y)
        torch.autograd.backward(loss)
        self.optimiser.step()
        return loss.detach()


def recur(
    layout: Layout, Wx: Tensor, U_iou: Tensor, U_f: Tensor
) -> tuple[list[Tensor], list[Tensor]]:
    """From W @ x + b at every node, to h at each depth's leaves and at its inner nodes."""
    H = len(U_f)
    Wx_leaves, _, *Wx_inner = torch.split(Wx, [sum(layout.leaves), *layout.inner])
    h, c = _gates(Wx_leaves.chunk(4, dim=1), None)
    h_leaves, c_leaves = list(torch.split(h, layout.leaves)), torch.split(c, layout.leaves)
    h, c = h.new_empty(0, H), c.new_empty(0, H)  # the deepest nodes are all leaves
    h_inner = [h]
    for n, (Wx_level, parent) in enumerate(zip(Wx_inner, layout.above, strict=True)):
        h_k, c_k = _join(h_leaves[n], h), _join(c_leaves[n], c)
        Wx_iou, Wx_f = torch.split(Wx_level, [3 * H, H], dim=1)
        f = torch.addmm(Wx_f.index_select(0, parent), h_k, U_f.T).sigmoid_()
        h_sum = h_k.new_zeros(len(Wx_level), H).index_add_(0, parent, h_k)
        kept = h_k.new_zeros(len(Wx_level), H).index_add_(0, parent, f * c_k)
        h, c = _gates(torch.addmm(Wx_iou, h_sum, U_iou.T).chunk(3, dim=1), kept)
        h_inner.append(h)
    return h_leaves, h_inner


def _gates(a: Sequence[Tensor], kept: Tensor | None) -> tuple[Tensor, Tensor]:
    i, o, u = a[0].sigmoid(), a[1].sigmoid(), a[2].tanh()
    c = i * u if kept is None else torch.addcmul(kept, i, u)
    return o * c.tanh(), c


def _join(first: Tensor, second: Tensor) -> Tensor:
    if len(first) and len(second):
        return torch.cat([first, second])
    return first if len(first) else second


def cell_weights(layer: Weights) -> list[Tensor]:
    """W, b, U_iou and U_f."""
    U_iou, U_f = np.split(layer["U"], [3 * layer["U"].shape[1]])
    return [trainable(w) for w in (layer["W"], layer["b"], U_iou, U_f)]


def trainable(array: Array) -> Tensor:
    return torch.tensor(array, requires_grad=True)
