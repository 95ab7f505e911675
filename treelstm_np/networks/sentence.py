"""The siamese network over two trees: encode each by itself, then compare the two roots.

    word vectors -> Tree-LSTM (one layer, or a stack) -> h at the two roots -> comparison head

All but the head is in `tree.py`. Shapes: B pairs, H hidden size, C outputs.
"""

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.layers import head
from treelstm_np.networks.interface import OPERATIONS
from treelstm_np.networks.tree import TreeNetwork


class SentenceNetwork(TreeNetwork):
    """Models 1 and 2 of Adebayo et al., Tai et al.'s model of relatedness, and that of `logic`."""

    def head_size(self, H: int) -> int:
        """Each comparison feature has H entries."""
        return len(self.settings.features) * H

    def head_forward(
        self, h: Array, rng: np.random.Generator | None = None
    ) -> tuple[Array, head.Cache]:
        """From h (2B, H), the first trees' roots and then the second trees', to outputs (B, C)."""
        settings, weights = self.settings, self.parameters.weights["head"]
        h_txt, h_hyp = h.reshape(2, len(h) // 2, -1)
        how = settings.features, settings.dropout, rng, settings.activation
        return head.forward(weights, h_txt, h_hyp, *how, OPERATIONS[self.backend])

    def head_backward(self, cache: head.Cache, doutputs: Array) -> tuple[Weights, Array]:
        """From doutputs (B, C) to the head's gradients and dh (2B, H)."""
        dhead, dh_txt, dh_hyp = head.backward(self.parameters.weights["head"], cache, doutputs)
        return dhead, np.concatenate([dh_txt, dh_hyp])
