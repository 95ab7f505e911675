"""The settings that the training loop reads."""

from dataclasses import dataclass
from typing import Literal

from treelstm_np.networks.settings import NetworkSettings, setting

MAX_MEMBERS = 100


@dataclass(frozen=True)
class TrainingSettings(NetworkSettings):
    """A network's architecture, and how it is trained."""

    # The optimiser
    optimiser: Literal["adam", "adagrad"] = setting("adam", "The optimiser: adam or adagrad.")
    rate: float = setting(0.01, "The learning rate.", init="kept")
    decay: float = setting(1e-4, "The learning rate at a step is rate / (1 + decay * step).")
    anneal: bool = setting(False, "Lower the learning rates linearly, to 0 after the last epoch.")
    clip: float = setting(5.0, "Clip the gradient to this norm, or 0 for no clipping.")
    l2: float = setting(
        0.0, "L2 regularisation: l2 times each weight is added to its gradient.", init="kept"
    )
    weight_decay: float = setting(
        0.0,
        "Decoupled weight decay, as in AdamW: a step first scales the weights by "
        "1 - rate * weight_decay.",
        init="kept",
    )
    batch_size: int = setting(25, "Examples in one step.")
    vector_rate: float = setting(0.05, "The learning rate of the word vectors.")
    average: float = setting(
        0.0, "Above 0, keep an exponential moving average of the weights with this decay."
    )

    # The run
    epochs: int = setting(350, "The most epochs to run.")
    curriculum: float = setting(
        0.0,
        "Above 0, the first epoch takes only this fraction of the examples, the smallest ones. "
        "The fraction grows linearly, to all of them in the last epoch.",
    )
    min_epochs: int = setting(1, "No earlier epoch is chosen, unless the run ends before it.")
    patience: int = setting(10, "Stop after this many epochs with no gain in validation.")
    monitor: Literal["accuracy", "loss", "pearson"] = setting(
        "accuracy", "The validation figure that chooses the epoch: accuracy, loss or pearson."
    )
    members: int = setting(
        1, f"Networks in the ensemble, whose logits are averaged. At most {MAX_MEMBERS}."
    )
    folds: int = setting(10, "With no validation data, hold out one of this many folds.")
    seed: int = setting(0, "Decides the initial weights, shuffling, dropout and the hold-out.")
