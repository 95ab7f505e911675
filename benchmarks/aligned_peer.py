"""The aligned network in PyTorch, on the same tuned recursion as `peer.py`.

It is handed each batch's features ready made, and already in its own order of nodes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from benchmarks import peer
from treelstm_np.aligned.examples import Batch
from treelstm_np.aligned.layers import pooling, sparse_linear, unit_length
from treelstm_np.aligned.network import CONTENT, LENGTH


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
    trees = peer.lay_out(parents, np.arange(len(parents)))
    order, place = trees.order, trees.order.argsort()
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


class Peer(peer.Peer):
    """One member of the ensemble, without dropout."""

    def logits(self, layout: Layout, learning: bool = False) -> Tensor:
        parts, others, (W, b, *U) = [layout.features], self.others, self.cell
        if self.settings.projection:
            e = self.affine(others["projection.b"], layout.v, others["projection.W"])
            e_j = e.index_select(0, layout.own)
            parts[:0] = [e_j, e_j - e.index_select(0, layout.other)]
        if "sparse.W" in others:
            y = embedding_bag(layout.buckets, others["sparse.W"], layout.offsets, mode="sum")
            parts.append(sparse_linear.SCALE * y)
        Wx = self.affine(b, torch.cat(parts, dim=1) if len(parts) > 1 else parts[0], W)
        Wx_leaves, Wx_inner = torch.split(Wx, [sum(layout.trees.leaves), sum(layout.trees.inner)])
        h, c = peer.gates(Wx_leaves.chunk(4, dim=1))
        h = torch.cat([h, *self.child_sum(layout.trees, h, c, Wx_inner, *U)])
        h = h.index_select(0, layout.padded.flatten()).view(*layout.padded.shape, -1)  # (T, L, H)
        s = torch.cat([(layout.weight @ h)[:, 0], h.max(dim=1).values], dim=1)
        W0, b0, Wp, bp = self.head
        return self.affine(bp, self.affine(b0, self.compare(s), W0).relu_(), Wp)
