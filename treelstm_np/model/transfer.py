"""Fine-tuning: start a run from a trained model's settings, weights and word vectors."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells import cell_spec
from treelstm_np.errors import InputError
from treelstm_np.model.model import Model
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.networks.objective import STEPS
from treelstm_np.settings import PRESETS, Settings
from treelstm_np.tasks import build_network


def inherit_settings(initial: Settings, preset: str | None, changes: dict[str, Any]) -> Settings:
    """The settings for fine-tuning a model. Each field of `Settings` says if it is inherited."""
    preset = preset or initial.preset
    asked = {name: value for name, value in changes.items() if value is not None}
    given = list(asked)
    policy = {field.name: field.metadata["init"] for field in dataclasses.fields(Settings)}
    inherited = {name: getattr(initial, name) for name, how in policy.items() if how}
    if preset != initial.preset:  # another preset's own values count as asked for
        own = Settings(preset)
        fixed = [
            name
            for name, how in policy.items()
            if how == "fixed" and name not in ("cell", "node_features")
        ]
        names = (name for name in (*fixed, *PRESETS[preset]) if name not in own.automatic)
        asked = {name: getattr(own, name) for name in names if policy[name]} | asked
    for name, value in asked.items():
        wanted = tuple(value) if isinstance(value, list) else value
        if policy.get(name) == "fixed" and inherited[name] not in (wanted, (wanted,)):
            raise InputError(
                f"the initial model's weights are for {name} {inherited[name]}, "
                f"and cannot fit {name} {value}"
            )
    values = inherited | asked
    automatic = [name for name in Settings(preset).automatic if name not in values]
    settings = Settings(preset, **{"automatic": automatic} | values)
    settings.check_used(given)
    return settings


def output_names(settings: Settings, labels: Sequence[str]) -> list[str]:
    """A name for each of a network's outputs."""
    scores = [f"score {step + 1}" for step in range(STEPS)] if settings.relatedness_weight else []
    return [*(labels if settings.entailment_weight else ()), *scores]


def start_from(initial: Model, model: Model) -> None:
    """Give a fresh model the initial model's weights, and any vectors that it learnt.

    A larger ensemble reuses the initial members in turn. An output that the initial model lacks
    keeps its random weights.
    """
    settings, lexicon = model.settings, model.lexicon
    old_outputs = output_names(initial.settings, initial.labels)
    outputs = output_names(settings, model.labels)
    # An axis runs over the outputs if it is longer in a network that has one output more.
    only_labels = dataclasses.replace(
        settings, entailment_weight=1, relatedness_weight=0, monitor="loss"
    )
    D, rng = lexicon.table.shape[1], np.random.default_rng(0)
    wider = build_network(only_labels, D, len(outputs) + 1, rng, "numpy", **lexicon.id_counts)
    for network, source in zip(model.networks, itertools.cycle(initial.networks)):
        old_weights, wider_weights = source.parameters.named(), wider.parameters.named()
        for name, new in network.parameters.named().items():
            old = old_weights.get(name, np.empty(0))
            if name.startswith("cell") and cell_spec(settings.cell).asks:
                old = _with_new_words(old, new.shape, initial.lexicon)
            is_output = np.not_equal(new.shape, wider_weights[name].shape)
            if old.shape != tuple(np.where(is_output, len(old_outputs), new.shape)):
                raise InputError(f"the initial model's {name} cannot fit these settings")
            if not is_output.any():
                new[...] = old
                continue
            old, new = (np.moveaxis(w, int(is_output.argmax()), 0) for w in (old, new))
            rows = model.task.transfer_outputs(dict(zip(old_outputs, old, strict=True)), outputs)
            for k, output in enumerate(outputs):
                new[k] = rows.get(output, new[k])
    if has_own_vectors(initial):
        # A model of format 1, or one with fixed embeddings, keeps them in the lexicon itself.
        tables = itertools.cycle(initial.tuned or [initial.lexicon.table])
        V = len(initial.lexicon.words)  # its words come first in the new lexicon
        model.tuned = [np.vstack([next(tables), lexicon.table[V:]]) for _ in model.networks]


def _with_new_words(weight: Array, shape: tuple[int, ...], old: Lexicon) -> Array:
    """Lengthen a cell's weight for each word. A new word starts as the unknown word was."""
    V = len(old.words)
    for axis, (before, now) in enumerate(zip(weight.shape, shape, strict=False)):
        if before == V + 1 < now:
            weight = weight.take([*range(V), *[old.unknown] * (now - V)], axis)
    return weight


def has_own_vectors(model: Model) -> bool:
    """Do the model's word vectors differ from their source's, or have no source?"""
    return bool(model.tuned) or model.settings.tune_vectors or model.vectors is None
