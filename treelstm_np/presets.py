"""The table of networks, and the extra training steps that each one brings.

A preset is a row of `settings.PRESETS`, and its `network` names a row of `NETWORKS` here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.aligned.augmentation import augment
from treelstm_np.aligned.automatic import choose_settings
from treelstm_np.aligned.network import AlignedNetwork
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


@dataclass(frozen=True)
class Steps:
    """What `training.fit` asks of a preset.

    Attributes:
        network: The network's class.
        choose_settings: Fills in the automatic settings, from the training and validation pairs.
        augment: Gives extra training pairs, each with the position of the pair that it came from.
    """

    network: Callable[..., Network]
    choose_settings: Callable[[Settings, Pairs, Pairs, bool], Settings] = _as_given
    augment: Callable[[Pairs, Settings], Iterable[tuple[int, Pair]]] = _no_pairs


NETWORKS = {
    "sentence": Steps(SentenceNetwork),
    "aligned": Steps(AlignedNetwork, choose_settings, augment),
}


def steps_for(settings: Settings) -> Steps:
    """The row of `NETWORKS` that the settings name."""
    if settings.network not in NETWORKS:
        raise InputError(
            f"settings: network must be one of {', '.join(NETWORKS)}, not {settings.network!r}"
        )
    return NETWORKS[settings.network]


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
