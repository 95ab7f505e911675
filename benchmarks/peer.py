"""Our networks over one tree or two in PyTorch, tuned so that the comparison is a fair one.

Each distinct word is projected once, and so is its state as a leaf. The other nodes go a depth at
a time. A node's children are then all one depth below it, so little is gathered.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout

from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.networks.objective import UNLABELLED
from treelstm_np.settings import Settings
from treelstm_np.training.optimisers import EPSILON

Affine = Callable[[Tensor, Tensor, Tensor], Tensor]  # from b, x and W to b + x @ W.T
FEATURES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "times": torch.mul,
    "plus": torch.add,
    "minus": torch.sub,
    "angle": lambda a, b: (a - b).abs(),
}


def affine_in_torch(b: Tensor, x: Tensor, W: Tensor) -> Tensor:
    return torch.addmm(b, x, W.T)


def affine_in_numpy(b: Tensor, x: Tensor, W: Tensor) -> Tensor:
    """On AMD processors PyTorch's BLAS leaves AVX-512 unused, and NumPy's OpenBLAS is faster."""
    product: Tensor = NumPyProduct.apply(x, W)  # type: ignore[no-untyped-call]
    return product.add_(b)


class NumPyProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, W: Tensor) -> Tensor:
        ctx.save_for_backward(x, W)
        return _matmul(x, W.T)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, Tensor]:
        x, W = ctx.saved_tensors
        return _matmul(dy, W) if x.requires_grad else None, _matmul(dy.T, x)


def _matmul(A: Tensor, B: Tensor) -> Tensor:
    return torch.from_numpy(A.numpy(force=True) @ B.numpy(force=True))


class Layout(NamedTuple):
    """A batch in the order of computing: leaves, then other nodes, each from the deepest up."""

    order: Indices  # the nodes
    words: Tensor  # the distinct rows of the table
    leaf_words: Tensor  # for each leaf, its place in `words`
    inner_words: Tensor
    leaves: list[int]  # how many at each depth
    inner: list[int]
    above: list[Tensor]  # for each depth's leaves and then inner nodes, the parent's place
    paired: list[Tensor]  # the order of those nodes that puts siblings side by side
    roots: Tensor  # each tree's place in the last depth


def lay_out(parents: Indices, rows: Indices) -> Layout:
    """From each node's parent in a forest, and its row in the table."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]  # the last has the roots
    for j, parent in enumerate(parents.tolist()):
        children[parent].append(j)
    leaves, inner, above, paired = [], [], [], []
    depth = [(j, tree) for tree, j in enumerate(children[-1])]
    while depth:
        is_inner = np.array([bool(children[j]) for j, _ in depth])
        leaves_first = is_inner.argsort(kind="stable")
        above.append(torch.from_numpy(np.array([place for _, place in depth])[leaves_first]))
        paired.append(torch.from_numpy(leaves_first.argsort()))
        leaves.append([j for j, _ in depth if not children[j]])
        inner.append([j for j, _ in depth if children[j]])
        depth = [(k, place) for place, j in enumerate(inner[-1]) for k in children[j]]
    order = np.array([j for level in leaves[::-1] + inner[::-1] for j in level])
    words, word_at = map(torch.from_numpy, np.unique(rows[order], return_inverse=True))
    counts = [[len(level) for level in levels[::-1]] for levels in (leaves, inner)]
    leaf_words, inner_words = word_at[: sum(counts[0])], word_at[sum(counts[0]) :]
    return Layout(
        order,
        words,
        leaf_words,
        inner_words,
        counts[0],
        counts[1],
        above[:0:-1],
        paired[:0:-1],
        paired[0],
    )


class Peer:
    """One Tree-LSTM layer and a head, starting from our weights."""

    affine: Affine = staticmethod(affine_in_torch)

    def __init__(self, settings: Settings, weights: dict[str, Weights], table: Array) -> None:
        self.settings, self.table = settings, torch.tensor(table)
        self.squares = torch.zeros(len(table))  # AdaGrad's sums, for tuned vectors
        W, U, b = (weights["cell0"][name] for name in "WUb")
        H = len(b) // 4
        self.cell = [trainable(w) for w in (W, b)]
        if settings.cell == "nary":  # with the sigmoid gates side by side, and u last
            self.cell += [trainable(np.vstack([U[: 2 * H], U[3 * H :], U[2 * H : 3 * H]]))]
        else:
            self.cell += [trainable(U[: 3 * H]), trainable(U[3 * H :])]
        self.head = [trainable(w) for w in weights["head"].values()]  # W and b of each layer
        self.others = {
            f"{layer}.{name}": trainable(w)
            for layer in sorted(weights.keys() - {"cell0", "head"})
            for name, w in weights[layer].items()
        }
        everything = [*self.cell, *self.head, *self.others.values()]
        adam = torch.optim.AdamW if settings.weight_decay else torch.optim.Adam
        decay = settings.weight_decay or settings.l2
        self.optimiser = adam(everything, settings.rate, weight_decay=decay, fused=True)

    def logits(self, layout: Any, learning: bool = False) -> Tensor:
        settings, (W, b, *U) = self.settings, self.cell
        self.x = self.table.index_select(0, layout.words)
        self.x.requires_grad_(learning and settings.tune_vectors)
        Wx = self.affine(b, dropout(self.x, settings.input_dropout, learning), W)
        h, c = (state.index_select(0, layout.leaf_words) for state in gates(Wx.chunk(4, dim=1)))
        if settings.cell == "nary":
            h_inner = self.binary(layout, h, c, Wx[layout.inner_words[0]], *U)
        else:
            h_inner = self.child_sum(layout, h, c, Wx.index_select(0, layout.inner_words), *U)
        if settings.targets == "nodes":
            return self.mlp(torch.cat([h, *h_inner]), learning)
        h = _join(h[len(h) - layout.leaves[-1] :], h_inner[-1]).index_select(0, layout.roots)
        return self.mlp(h if settings.network == "tree" else self.compare(h), learning)

    def compare(self, h: Tensor) -> Tensor:
        return torch.cat([FEATURES[name](*h.chunk(2)) for name in self.settings.features], dim=1)

    def mlp(self, x: Tensor, learning: bool) -> Tensor:
        for n in range(0, len(self.head), 2):
            if n:
                x = x.sigmoid_() if self.settings.activation == "sigmoid" else x.relu_()
            W, b = self.head[n : n + 2]
            x = self.affine(b, dropout(x, self.settings.dropout, learning), W)
        return x

    def child_sum(
        self, layout: Layout, h: Tensor, c: Tensor, Wx: Tensor, U_iou: Tensor, U_f: Tensor
    ) -> list[Tensor]:
        """From the leaves' states, and W @ x + b at the other nodes, to h at each depth's."""
        H = len(U_f)
        h_leaves, c_leaves = torch.split(h, layout.leaves), torch.split(c, layout.leaves)
        h = c = h.new_empty(0, H)  # the deepest nodes are all leaves
        h_inner, levels = [h], torch.split(Wx, layout.inner)[1:]
        for n, (Wx_level, parent) in enumerate(zip(levels, layout.above, strict=True)):
            h_k, c_k = _join(h_leaves[n], h), _join(c_leaves[n], c)
            Wx_iou, Wx_f = torch.split(Wx_level, [3 * H, H], dim=1)
            f = self.affine(Wx_f.index_select(0, parent), h_k, U_f).sigmoid_()
            h_sum = h_k.new_zeros(len(Wx_level), H).index_add_(0, parent, h_k)
            kept = h_k.new_zeros(len(Wx_level), H).index_add_(0, parent, f * c_k)
            h, c = gates(self.affine(Wx_iou, h_sum, U_iou).chunk(3, dim=1), kept)
            h_inner.append(h)
        return h_inner

    def binary(self, layout: Layout, h: Tensor, c: Tensor, Wx: Tensor, U: Tensor) -> list[Tensor]:
        """The same, where every parent has two children and no word, so that Wx is one row."""
        H = len(U) // 5
        h_leaves, c_leaves = torch.split(h, layout.leaves), torch.split(c, layout.leaves)
        Wx_i, Wx_o, Wx_u, Wx_f = Wx.chunk(4)
        bias = torch.cat([Wx_i, Wx_o, Wx_f, Wx_f, Wx_u])
        h = c = h.new_empty(0, H)
        h_inner = [h]
        for n, paired in enumerate(layout.paired):
            h_k = _join(h_leaves[n], h).index_select(0, paired).view(-1, 2 * H)
            c_k = _join(c_leaves[n], c).index_select(0, paired).view(-1, 2 * H)
            a, a_u = torch.split(self.affine(bias, h_k, U), [4 * H, H], dim=1)
            i, o, f = torch.split(a.sigmoid(), [H, H, 2 * H], dim=1)
            c = torch.addcmul(torch.add(*(f * c_k).chunk(2, dim=1)), i, a_u.tanh())
            h_inner.append(h := o * c.tanh())
        return h_inner

    def step(self, layout: Any, y: Tensor) -> Tensor:
        """Learn from one batch, and return its loss."""
        self.optimiser.zero_grad()
        loss = cross_entropy(self.logits(layout, True), y, ignore_index=UNLABELLED)
        torch.autograd.backward(loss)
        self.optimiser.step()
        if self.settings.tune_vectors and (dx := self.x.grad) is not None:
            self.squares.index_add_(0, layout.words, dx.square().sum(dim=1))
            dx *= (self.squares[layout.words, None] + EPSILON).rsqrt_()
            self.table.index_add_(0, layout.words, dx, alpha=-self.settings.vector_rate)
        return loss.detach()


def gates(a: Sequence[Tensor], kept: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """From the inputs of i, o and u, and what the forget gates kept, to h and c."""
    i, o, u = a[0].sigmoid(), a[1].sigmoid(), a[2].tanh()
    c = i * u if kept is None else torch.addcmul(kept, i, u)
    return o * c.tanh(), c


def _join(first: Tensor, second: Tensor) -> Tensor:
    if len(first) and len(second):
        return torch.cat([first, second])
    return first if len(first) else second


def trainable(array: Array) -> Tensor:
    return torch.tensor(array, requires_grad=True)
