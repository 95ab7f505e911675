"""Fine-tuning: start a run from a trained model's settings, weights and word vectors."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.data.labels import FINE
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import Network
from treelstm_np.networks.objective import STEPS
from treelstm_np.pairs import NOT_ENTAILMENT
from treelstm_np.presets import steps_for
from treelstm_np.settings import PRESETS, Settings
from treelstm_np.training.fitted import Fitted
from treelstm_np.training.lexicon import Lexicon


def inherit_settings(initial: Settings, preset: str | None, changes: dict[str, Any]) -> Settings:
    """The settings for fine-tuning a model. Each field of `Settings` says if it is inherited."""
    preset = preset or initial.preset
    asked = {name: value for name, value in changes.items() if value is not None}
    policy = {field.name: field.metadata["init"] for field in dataclasses.fields(Settings)}
    inherited = {name: getattr(initial, name) for name, how in policy.items() if how}
    if preset != initial.preset:  # another preset's own values count as asked for
        own = Settings(preset)
        fixed = [name for name, how in policy.items() if how == "fixed" and name != "cell"]
        names = (name for name in (*fixed, *PRESETS[preset]) if name not in own.automatic)
        asked = {name: getattr(own, name) for name in names if policy[name]} | asked
    for name, value in asked.items():
        wanted = tuple(value) if isinstance(value, list) else value
        if policy.get(name) == "fixed" and inherited[name] not in (wanted, (wanted,)):
            raise InputError(
                f"the initial model's weights are for {name} {inherited[name]}, "
                f"and cannot fit {name} {value}"
            )
    return Settings(preset, **inherited | asked)


def output_names(settings: Settings, labels: Sequence[str]) -> list[str]:
    """A name for each of a network's outputs."""
    scores = [f"score {step + 1}" for step in range(STEPS)] if settings.relatedness_weight else []
    return [*(labels if settings.entailment_weight else ()), *scores]


def transfer_weights(
    initial: Fitted, networks: Sequence[Network], settings: Settings, labels: Sequence[str]
) -> None:
    """Give fresh networks, built for these settings and labels, the initial model's weights.

    A larger ensemble reuses the initial members in turn. An output that the initial model lacks
    keeps its random weights.
    """
    old_outputs = output_names(initial.settings, initial.labels)
    outputs = output_names(settings, labels)
    # An axis runs over the outputs if it is longer in a network that has one output more.
    D, rng = initial.lexicon.table.shape[1], np.random.default_rng(0)
    wider = steps_for(settings).network(settings, D, len(outputs) + 1, rng, "numpy")
    for network, source in zip(networks, itertools.cycle(initial.networks)):
        old_weights, wider_weights = source.parameters.named(), wider.parameters.named()
        for name, new in network.parameters.named().items():
            old = old_weights.get(name, np.empty(0))
            is_output = np.not_equal(new.shape, wider_weights[name].shape)
            if old.shape != tuple(np.where(is_output, len(old_outputs), new.shape)):
                raise InputError(f"the initial model's {name} cannot fit these settings")
            if is_output.any():
                old, new = (np.moveaxis(w, int(is_output.argmax()), 0) for w in (old, new))
                _transfer_outputs(dict(zip(old_outputs, old, strict=True)), new, outputs)
            else:
                new[...] = old


def _transfer_outputs(old: dict[str, Array], new: Array, outputs: Sequence[str]) -> None:
    """Copy each output's row. A bias moves by log 2 where two labels merge or one splits."""
    is_bias = new.ndim == 1
    for k, name in enumerate(outputs):
        if name in old:
            new[k] = old[name]
        elif name == NOT_ENTAILMENT and (parts := [old[fine] for fine in FINE if fine in old]):
            new[k] = np.mean(parts, axis=0) + is_bias * math.log(len(parts))
        elif name in FINE and NOT_ENTAILMENT in old:
            count = sum(fine in outputs for fine in FINE)
            new[k] = old[NOT_ENTAILMENT] - is_bias * math.log(count)


def transfer_vectors(initial: Fitted, m: int, lexicon: Lexicon) -> Array:
    """(V, D) the new vocabulary's vectors, as member m of the initial model has them."""
    # A format 1 model keeps its tuned vectors in the lexicon itself.
    old = initial.tuned[m % len(initial.tuned)] if initial.tuned else initial.lexicon.table
    table = lexicon.table.copy()
    table[lexicon.embed(initial.lexicon.words).rows] = old
    return table


def has_tuned_vectors(model: Fitted) -> bool:
    """Do the model's word vectors differ from their source's?"""
    return bool(model.tuned) or model.settings.tune_vectors
