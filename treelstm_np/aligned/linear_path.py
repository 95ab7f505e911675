"""The optional linear path, from a pair's features straight to its outputs.

    outputs += W z + the sum of the sparse features' weights      z pools the match features

It is off by default, because a regularised network beside it can learn to do nothing. Models of
format 1 were trained with it. Shapes: B pairs, C outputs, N nodes, M match features.
"""

import numpy as np

from treelstm_np.aligned.examples import Batch
from treelstm_np.aligned.features import MATCH
from treelstm_np.aligned.layers import length_gate, pooling, sparse_linear
from treelstm_np.arrays import Array, Weights

M = len(MATCH)


def init_weights(buckets: int, C: int) -> dict[str, Weights]:
    """Its two layers, at zero."""
    return {"direct": {"W": np.zeros((C, 6 * M))}, "sparse": {"W": np.zeros((buckets, C))}}


def forward(weights: dict[str, Weights], batch: Batch, weight: Array) -> tuple[Array, Array]:
    """Return its part of the outputs (B, C), and z (B, 6M). `weight` (N,) weighs the mean."""
    g_txt, g_hyp = np.vsplit(pooling.forward(batch.features[:, :M], batch.starts, weight), 2)
    z = length_gate.forward(g_txt, g_hyp, length_gate.balance(batch.starts))
    buckets, pair, _ = batch.sparse
    sums = sparse_linear.forward(weights["sparse"]["W"], buckets, pair, len(z))
    return z @ weights["direct"]["W"].T + sums, z


def backward(dweights: dict[str, Weights], batch: Batch, z: Array, doutputs: Array) -> None:
    """Fill the gradients of its two layers."""
    dweights["direct"]["W"][:] = doutputs.T @ z
    sparse_linear.backward(dweights["sparse"]["W"], *batch.sparse[:2], doutputs)


def influence(weights: dict[str, Weights], batch: Batch, weight: Array, doutputs: Array) -> Array:
    """(N,) gradient times input, over each node's match features and sparse features."""
    match, starts = batch.features[:, :M], batch.starts
    dz = doutputs @ weights["direct"]["W"]
    dg = np.vstack(length_gate.backward(length_gate.balance(starts), dz))
    dmatch = pooling.backward(match, starts, weight, pooling.forward(match, starts, weight), dg)
    total: Array = (dmatch * match).sum(axis=1)
    buckets, pair, node = batch.sparse
    added = sparse_linear.SCALE * weights["sparse"]["W"][buckets]  # (K, C)
    np.add.at(total, node, (added * doutputs[pair]).sum(axis=1))
    return total
