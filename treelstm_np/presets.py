"""The table of networks, and the extra training steps that each one brings.

A preset is a row of `settings.PRESETS`, and its `network` names a row of `NETWORKS` here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.aligned.augmentation import augment
from treelstm_np.aligned.automatic import choose_settings
from treelstm_np.aligned.network import AlignedNetwork
from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import Cascade, Splits, Stages, check_scores, learn_cascade
from treelstm_np.errors import InputError
from treelstm_np.networks.interface import Network
from treelstm_np.networks.objective import output_size
from treelstm_np.networks.sentence import SentenceNetwork
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings

Pairs: TypeAlias = Sequence[Pair]


def _as_given(settings: Settings, train: Pairs, dev: Pairs, synthetic: bool) -> Settings:
    return settings


def _no_pairs(train: Pairs, settings: Settings) -> Iterable[tuple[int, Pair]]:
    return ()


def _any_data(scores: Array, splits: Splits) -> None:
    return None


@dataclass(frozen=True)
class Steps:
    """What `training.fit` asks of a preset.

    Attributes:
        network: The network's class.
        choose_settings: Fills in the automatic settings, from the training and validation pairs.
        augment: Gives extra training pairs, each with the position of the pair that it came from.
        check: Refuses data that the preset cannot learn from, before any training is spent.
        first_stage: Learns a stage that runs ahead of the trained networks, if there is one.
    """

    network: Callable[..., Network]
    choose_settings: Callable[[Settings, Pairs, Pairs, bool], Settings] = _as_given
    augment: Callable[[Pairs, Settings], Iterable[tuple[int, Pair]]] = _no_pairs
    check: Callable[[Array, Splits], None] = _any_data
    first_stage: Callable[..., tuple[Cascade, Stages]] | None = None


NETWORKS = {
    "sentence": Steps(SentenceNetwork),
    "aligned": Steps(AlignedNetwork, choose_settings, augment),
}


def steps_for(settings: Settings) -> Steps:
    """The row of `NETWORKS` that the settings name, behind the cascade if they ask for it."""
    if settings.network not in NETWORKS:
        raise InputError(
            f"settings: network must be one of {', '.join(NETWORKS)}, not {settings.network!r}"
        )
    steps = NETWORKS[settings.network]
    if settings.cascade:
        return replace(steps, check=check_scores, first_stage=learn_cascade)
    return steps


def build_network(
    settings: Settings,
    D: int,
    C: int,
    rng: np.random.Generator,
    backend: str = "cython",
    dtype: DTypeLike = np.float32,
) -> Network:
    """A network with fresh weights, for word vectors of size D and C labels."""
    return steps_for(settings).network(settings, D, output_size(settings, C), rng, backend, dtype)
