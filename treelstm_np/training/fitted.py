"""What training produces."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import Cascade
from treelstm_np.cells import Inputs
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.networks.interface import Examples, Network
from treelstm_np.settings import Settings
from treelstm_np.training.baselines import Baselines
from treelstm_np.training.lexicon import Lexicon
from treelstm_np.training.predictions import Readout
from treelstm_np.trees import Tree


@dataclass(eq=False, repr=False)
class Fitted:
    """All that training has learnt. `Model` adds the methods that use it."""

    settings: Settings
    labels: tuple[str, ...]
    source: TreeSource
    lexicon: Lexicon
    networks: list[Network]  # the ensemble, whose logits are averaged
    readout: Readout
    report: dict[str, Any] = field(default_factory=dict)  # how the training went
    cascade: Cascade | None = None  # if there is one, it chooses which pairs the networks see
    baselines: Baselines = field(default_factory=lambda: Baselines([], []))
    tuned: list[Array] = field(default_factory=list)  # each network's tuned `lexicon.table`, if any

    def prepare(self, trees: Sequence[tuple[Tree, Tree]]) -> list[Examples]:
        """Lay out (text, hypothesis) pairs, and return each network's view of them."""
        return prepare(self.networks, trees, self.lexicon, self.tuned)


def prepare(
    networks: Sequence[Network],
    trees: Sequence[tuple[Tree, Tree]],
    lexicon: Lexicon,
    tuned: Sequence[Array],
) -> list[Examples]:
    """Lay the pairs out once, for all the networks.

    Whatever the layout computes from word vectors, such as an alignment, uses the untuned ones,
    in training and prediction alike. Only the networks' inputs are the tuned ones.
    """
    words: list[str] = []

    def embed(asked: Sequence[str]) -> Inputs:
        words[:] = asked if tuned else ()
        return lexicon.embed(asked)

    examples = networks[0].prepare(trees, embed)
    if not tuned:
        return [examples] * len(networks)
    views: list[Any] = [copy.copy(examples) for _ in tuned]
    for view, table in zip(views, tuned, strict=True):
        view.inputs = lexicon.embed(words, table)
    return views
