"""Everything that decides what a training run learns, and the named presets."""

import dataclasses
import math
import typing
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from treelstm_np.errors import InputError

MAX_UNITS = 4096  # in one layer: far past what a laptop can train
MAX_LAYERS = 16
MAX_SLOTS = 2**22
MAX_MEMBERS = 100
Feature = Literal["times", "plus", "angle", "literal", "minus"]


@dataclass(frozen=True)
class Settings:
    """A model's shape and how it is trained. The defaults are the first paper's Model 1.

    `docs/training.md` explains each field. Make one with `settings_for`.
    """

    preset: str = "paper-1"
    # The network
    network: str = "sentence"
    trees: Literal["dependency", "constituency", "chain"] = "dependency"
    cell: Literal["child_sum", "nary"] = "child_sum"
    node_input: Literal["own", "literal"] = "own"
    hidden: tuple[int, ...] = (300,)
    head: tuple[int, ...] = (100,)
    features: tuple[Feature, ...] = ("times", "plus", "angle")
    dropout: float = 0.1
    # What the aligned network reads
    projection: int = 0
    slots: int = 0
    alignment: bool = True
    wordnet: bool = False
    annotations: tuple[Literal["lemmas", "tags", "relations", "entities"], ...] = ()
    structure: Literal["tree", "chain", "bag"] = "tree"
    rule_pairs: int = 0
    # A relatedness score ahead of the network, which spares it the clear cases
    cascade: bool = False
    cascade_tolerance: float = 0.005
    # The loss
    entailment_weight: float = 1.0
    relatedness_weight: float = 0.0
    l2: float = 0.0
    # The optimiser
    optimiser: Literal["adam", "adagrad"] = "adam"
    rate: float = 0.01
    decay: float = 1e-4
    clip: float = 5.0
    batch_size: int = 25
    tune_vectors: bool = False
    vector_rate: float = 0.05
    average: float = 0.0
    # The run
    epochs: int = 350
    patience: int = 10
    monitor: Literal["accuracy", "loss", "pearson"] = "accuracy"
    members: int = 1
    folds: int = 10
    seed: int = 0
    # Fields that are still to be chosen from the training data, by `aligned.automatic`
    automatic: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _coerce(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)
        rules = {
            f"hidden and head take 1 to {MAX_LAYERS} sizes, each from 1 to {MAX_UNITS}": all(
                0 < len(sizes) <= MAX_LAYERS and all(0 < size <= MAX_UNITS for size in sizes)
                for sizes in (self.hidden, self.head)
            ),
            "features must name one or more, each once": 0
            < len(self.features)
            == len(set(self.features)),
            "dropout and average must be below 1": max(self.dropout, self.average) < 1,
            "epochs, patience, batch_size and members must be 1 or more": 0
            not in (self.epochs, self.patience, self.batch_size, self.members),
            f"projection can be at most {MAX_UNITS}, and slots {MAX_SLOTS}": (
                self.projection <= MAX_UNITS and self.slots <= MAX_SLOTS
            ),
            f"members can be at most {MAX_MEMBERS}": self.members <= MAX_MEMBERS,
            "folds must be 2 or more": self.folds >= 2,
            "cascade_tolerance is a share, from 0 to 1": self.cascade_tolerance <= 1,
            "rate must be above 0": self.rate > 0,
            "entailment_weight or relatedness_weight must be above 0": (
                self.entailment_weight + self.relatedness_weight > 0
            ),
            "monitor 'pearson' needs a relatedness_weight above 0": (
                self.monitor != "pearson" or self.relatedness_weight > 0
            ),
            "monitor 'accuracy' needs an entailment_weight above 0": (
                self.monitor != "accuracy" or self.entailment_weight > 0
            ),
            "the nary cell needs constituency trees: add --trees constituency": (
                self.cell != "nary" or self.trees == "constituency"
            ),
            "the aligned network takes one hidden size, one head size and node_input 'own'": (
                self.network != "aligned"
                or (len(self.hidden), len(self.head), self.node_input) == (1, 1, "own")
            ),
            "projection, slots, structure and rule_pairs belong to the aligned preset": (
                self.network == "aligned"
                or (self.projection, self.slots, self.structure, self.rule_pairs)
                == (0, 0, "tree", 0)
            ),
            "members share their word vectors, so tune_vectors needs members=1": (
                not self.tune_vectors or self.members == 1
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"settings: {rule}")


PRESETS: dict[str, dict[str, Any]] = {
    "aligned": {
        "network": "aligned",
        "features": ("times", "plus", "angle", "minus"),
        "dropout": 0.35,
        "decay": 0.0,
        "batch_size": 32,
        "average": 0.99,
        "epochs": 15,
        "patience": 3,
        "monitor": "loss",
        "automatic": (
            *("hidden", "head", "projection", "slots", "members", "rate", "l2"),
            *("rule_pairs", "wordnet", "annotations", "relatedness_weight"),
        ),
    },
    "paper-1": {},
    # At the paper's rate of 0.01 three layers hardly learn: see `docs/paper.md`.
    "paper-2": {"hidden": (300, 200, 150), "rate": 0.002},
    "paper-2-mlp": {"head": (300, 200, 150), "rate": 0.002},
    "tai": {
        "hidden": 150,
        "head": 50,
        "features": ("times", "angle"),
        "dropout": 0.0,
        "entailment_weight": 0.0,
        "relatedness_weight": 1.0,
        "l2": 1e-4,
        "optimiser": "adagrad",
        "rate": 0.05,
        "decay": 0.0,
        "clip": 0.0,
        "average": 0.99,  # not Tai's: it steadies the figure from epoch to epoch
        "epochs": 30,
        "patience": 5,
        "monitor": "pearson",
    },
}
PRESETS["cascade"] = PRESETS["aligned"] | {
    "cascade": True,
    "relatedness_weight": 0.0,  # the score is the first stage's job, so the network learns labels
    "automatic": tuple(n for n in PRESETS["aligned"]["automatic"] if n != "relatedness_weight"),
}
DEFAULT_PRESET = "aligned"


def settings_for(preset: str | None = None, **changes: Any) -> Settings:
    """A preset with some fields changed. A change to `None` leaves the preset's value."""
    preset = preset or DEFAULT_PRESET
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    known = [field.name for field in dataclasses.fields(Settings)]
    if unknown := [name for name in changes if name not in known]:
        raise InputError(f"there is no setting {unknown[0]!r}; choose from {', '.join(known)}")
    given = {name: value for name, value in changes.items() if value is not None}
    automatic = [name for name in PRESETS[preset].get("automatic", ()) if name not in given]
    fields: dict[str, Any] = PRESETS[preset] | {"automatic": automatic} | given
    return Settings(preset=preset, **fields)


def _coerce(name: str, value: Any, kind: Any) -> Any:
    """Check one value against its annotation. `150` serves for `(150,)`, and a list for a tuple."""
    options = typing.get_args(kind)
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_coerce(name, item, options[0]) for item in items)
    if options:
        valid, wanted = value in options, "one of " + ", ".join(options)
    elif kind in (int, float):
        number = isinstance(value, Integral if kind is int else Real)
        valid = number and not isinstance(value, bool) and 0 <= value < math.inf
        wanted = f"a {'whole ' if kind is int else ''}number, 0 or more"
    else:
        valid, wanted = isinstance(value, kind), "true or false" if kind is bool else "a name"
    if not valid:
        raise InputError(f"settings: {name} must be {wanted}, not {value!r}")
    return value if options else kind(value)
