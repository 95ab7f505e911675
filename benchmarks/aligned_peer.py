"""The default network in PyTorch, on the same tuned recursion as `peer.py`.

It is handed each batch's features ready made, and already in its own order of nodes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding_bag, linear

from benchmarks import peer
from treelstm_np.aligned.examples import Batch
from treelstm_np.aligned.layers import pooling, sparse_linear, unit_length
from treelstm_np.aligned.network import CONTENT, LENGTH
from treelstm_np.arrays import Weights
from treelstm_np.settings import Settings


class Layout(NamedTuple):
    """N nodes in T trees of at most L nodes, with V distinct words and K sparse features."""

    trees: peer.Layout
    features: Tensor  # (N, F)
    v: Tensor  # (V, D) already scaled
    own: Tensor  # (N,) each node's row of v
    other: Tensor  # (N,) its counterpart's
    buckets: Tensor  # (K,) sorted by node
    offsets: Tensor  # (N,) where each node's buckets start
    padded: Tensor  # (T, L) each tree's nodes; a short tree repeats its last
    weight: Tensor  # (T, 1, L) their weights in the mean


def lay_out(batch: Batch) -> Layout:
    starts, parents = batch.starts, batch.forest.parents
    trees = peer.lay_out([(list(range(len(parents))), parents.tolist())])  # one list, many roots
    order = trees.words[trees.word_at].numpy()
    place = order.argsort()
    nodes = starts[:-1, None] + np.arange(np.diff(starts).max())
    inside, nodes = nodes < starts[1:, None], np.minimum(nodes, starts[1:, None] - 1)
    weight = pooling.mean_weights(batch.features[:, CONTENT], starts)[nodes] * inside
    table, rows = batch.inputs
    own, other = (rows[order], rows[batch.counterparts[order]]) if len(rows) else (rows, rows)
    owners = place[batch.sparse.node]
    arrays = (
        batch.features[order],
        LENGTH * unit_length.forward(table)[0],
        own,
        other,
        batch.sparse.buckets[owners.argsort()],
        np.sort(owners).searchsorted(np.arange(len(order))),
        place[nodes],
        weight[:, None],
    )
    return Layout(trees, *map(torch.from_numpy, arrays))


class Peer:
    """One member of the default ensemble without dropout, starting from our weights."""

    def __init__(self, settings: Settings, weights: dict[str, Weights]) -> None:
        self.features = settings.features
        self.cell = peer.cell_weights(weights["cell0"])
        self.head = [peer.trainable(weights["head"][name]) for name in ("W0", "b0", "Wp", "bp")]
        self.projection, self.sparse = [], []
        if settings.projection:
            self.projection = [peer.trainable(weights["projection"][name]) for name in "Wb"]
        if "sparse" in weights:
            self.sparse = [peer.trainable(weights["sparse"]["W"])]
        everything = [*self.cell, *self.head, *self.projection, *self.sparse]
        self.optimiser = torch.optim.Adam(
            everything, settings.rate, weight_decay=settings.l2, fused=True
        )

    def logits(self, layout: Layout) -> Tensor:
        parts = [layout.features]
        if self.projection:
            e = linear(layout.v, *self.projection)
            e_j = e.index_select(0, layout.own)
            parts[:0] = [e_j, e_j - e.index_select(0, layout.other)]
        if self.sparse:
            y = embedding_bag(layout.buckets, self.sparse[0], layout.offsets, mode="sum")
            parts.append(sparse_linear.SCALE * y)
        x = torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]
        W, b, *U = self.cell
        h_leaves, h_inner = peer.recur(layout.trees, linear(x, W, b), *U)
        h = torch.cat(h_leaves + h_inner).index_select(0, layout.padded.flatten())
        h = h.view(*layout.padded.shape, -1)  # (T, L, H)
        s_txt, s_hyp = torch.cat([(layout.weight @ h)[:, 0], h.max(dim=1).values], dim=1).chunk(2)
        times, minus = s_txt * s_hyp, s_txt - s_hyp
        r = {"times": times, "plus": s_txt + s_hyp, "angle": minus.abs(), "minus": minus}
        W0, b0, Wp, bp = self.head
        a = linear(torch.cat([r[name] for name in self.features], dim=1), W0, b0).relu_()
        return linear(a, Wp, bp)

    def step(self, layout: Layout, y: Tensor) -> Tensor:
        """Learn from one batch, and return its loss."""
        self.optimiser.zero_grad()
        loss = cross_entropy(self.logits(layout), y)
        torch.autograd.backward(loss)
        self.optimiser.step()
        return loss.detach()
