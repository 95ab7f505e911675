"""An ensemble of networks with its vocabulary: what training changes, and a model file stores."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.cells import Inputs
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import Examples, Network, Trees, answers_by_rule
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.training.epoch import mean_outputs
from treelstm_np.training.predictions import Predictions, Readout
from treelstm_np.training.settings import TrainingSettings
from treelstm_np.trees import chunks

CHUNK = 100_000  # nodes laid out at a time, which bounds the memory that prediction takes


@dataclass(eq=False, repr=False)
class Ensemble:
    """Networks whose logits are averaged. A single network is an ensemble of one."""

    settings: TrainingSettings
    labels: tuple[str, ...]
    lexicon: Lexicon
    networks: list[Network]
    tuned: list[Array]  # each network's own copy of `lexicon.table`, if the vectors are tuned
    readout: Readout

    def prepare(self, trees: Trees) -> list[Examples]:
        """Lay the examples out once, and return each network's view of them.

        Whatever the layout computes from word vectors, such as an alignment, uses the untuned ones,
        in training and prediction alike. Only the networks' inputs are the tuned ones.
        """
        lexicon, asked = self.lexicon, []

        def embed(words: Sequence[str]) -> Inputs:
            if self.tuned:
                asked.append(words)
            return lexicon.embed(words)

        examples = self.networks[0].prepare(trees, embed, lexicon.forest)
        if not self.tuned:
            return [examples] * len(self.networks)
        views = [copy.copy(examples) for _ in self.tuned]
        all_known = examples.inputs.table is lexicon.table
        for view, table in zip(views, self.tuned, strict=True):
            view.inputs = (
                Inputs(table, view.inputs.rows) if all_known else lexicon.embed(asked[0], table)
            )
        return views

    def outputs(self, trees: Trees) -> Array:
        """The networks' mean outputs for these examples, before calibration."""
        return self._run(trees)[0]

    def predictions(self, trees: Trees) -> Predictions:
        """The calibrated answers for these examples."""
        outputs, by_rule = self._run(trees)
        return self.readout.answer(self.settings, self.labels, outputs, trees, by_rule)

    def _run(self, trees: Trees) -> tuple[Array, list[str]]:
        parts, by_rule = [np.empty((0, len(self.readout.W)))], list[str]()
        for chunk in chunks(trees, CHUNK):
            views, every = self.prepare(trees[chunk]), np.arange(chunk.stop - chunk.start)
            parts.append(mean_outputs(self.networks, views, every, self.settings.batch_size))
            by_rule += answers_by_rule(views[0])
        return np.concatenate(parts), by_rule

    def stored(self) -> tuple[dict[str, Any], Weights]:
        """Its part of a model file's record, and its arrays."""
        record = {
            "labels": self.labels,
            "vocabulary": self.lexicon.words,
            "relations": self.lexicon.relations,
            "members": len(self.networks),
        }
        arrays = {"vectors": self.lexicon.table}
        arrays |= {"readout.W": self.readout.W, "readout.b": self.readout.b}
        for m, network in enumerate(self.networks):
            arrays |= {f"member{m}.{name}": w for name, w in network.parameters.named().items()}
        return record, arrays | {f"vectors.member{m}": table for m, table in enumerate(self.tuned)}

    def restore(self, arrays: Weights, place: object) -> None:
        """Take the weights that `stored` gave. `place` names their file, for messages."""
        self.readout = Readout(arrays["readout.W"], arrays["readout.b"])
        for m, network in enumerate(self.networks):
            for name, w in network.parameters.named().items():
                stored = arrays.get(f"member{m}.{name}")
                if stored is None or stored.shape != w.shape:
                    raise InputError(f"{place}: its weights {name} do not fit its settings")
                w[...] = stored
            if f"vectors.member{m}" in arrays:
                self.tuned.append(arrays[f"vectors.member{m}"])
