"""Everything that decides what a training run learns, and the named presets."""

import dataclasses
import inspect
import math
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from treelstm_np.errors import InputError

MAX_UNITS = 4096  # in one layer: far past what a laptop can train
MAX_LAYERS = 16
MAX_SLOTS = 2**22
MAX_MEMBERS = 100
Feature = Literal["times", "plus", "angle", "literal", "minus"]


def _setting(default: Any, meaning: str, *, init: Literal["fixed", "kept", ""] = "") -> Any:
    """A field with its one description, which `--help`, the manual and the API reference show.

    `init` is for fine-tuning: a "fixed" value must equal the initial model's, a "kept" one is the
    initial model's unless it is given, and any other comes from the preset.
    """
    return dataclasses.field(default=default, metadata={"meaning": meaning, "init": init})


@dataclass(frozen=True, init=False)
class Settings:
    """A model's architecture and how it is trained.

    Args:
        preset: A key of `PRESETS`, which gives every field that is not named.
        **changes: Fields that differ from the preset. `None` keeps the preset's value.

    Raises:
        InputError: If a name is unknown, a value is out of range, or two values conflict.

    Examples:
        >>> Settings(preset="tai", seed=1).hidden
        (150,)
    """

    preset: str = _setting("paper-1", "The named set of values that the others start from.")

    # The network
    network: str = _setting("sentence", "The architecture: sentence or aligned.", init="fixed")
    trees: Literal["dependency", "constituency", "chain"] = _setting(
        "dependency",
        "The trees to read: dependency, constituency, or chain for a sequential LSTM.",
        init="kept",
    )
    cell: str = _setting(
        "child_sum",
        "The recurrent cell: child_sum, nary (Tai's binary cell, on constituency trees), or for "
        "train a Python file with a cell of your own.",
        init="fixed",
    )
    node_input: Literal["own", "literal"] = _setting(
        "own",
        "What a node reads: its own word, or with literal its neighbours' words too, as the first "
        "paper can be read.",
        init="kept",
    )
    hidden: tuple[int, ...] = _setting(
        (300,),
        f"Units in each Tree-LSTM layer, as in 300,200. At most {MAX_LAYERS} layers of "
        f"{MAX_UNITS:,}.",
        init="fixed",
    )
    head: tuple[int, ...] = _setting(
        (100,), "Units in each hidden layer of the head, within the same limits.", init="fixed"
    )
    features: tuple[Feature, ...] = _setting(
        ("times", "plus", "angle"),
        "How the head compares the two sides: any of times, plus, angle, literal and minus.",
        init="fixed",
    )
    dropout: float = _setting(0.1, "The fraction of units dropped, between layers and in the head.")

    # What the aligned network reads
    projection: int = _setting(
        0, "Aligned network: the size of a projected word vector, or 0 to read none.", init="fixed"
    )
    slots: int = _setting(
        0, "Aligned network: buckets for hashed sparse features, or 0 for none.", init="fixed"
    )
    crossed_features: bool = _setting(
        False,
        "Aligned network: add a sparse feature for each word of the text joined to the whole "
        "hypothesis, for corpora with a fixed list of hypotheses.",
    )
    alignment: bool = _setting(
        True, "Aligned network: match each word with one on the other side.", init="kept"
    )
    wordnet: bool = _setting(False, "Use WordNet's relations in matching words.", init="kept")
    annotations: tuple[Literal["lemmas", "tags", "relations", "entities"], ...] = _setting(
        (), "The parser's output to use: any of lemmas, tags, relations and entities.", init="kept"
    )
    structure: Literal["tree", "chain", "bag"] = _setting(
        "tree",
        "Aligned network: run the cell over the tree, a chain, or a bag of words (for ablations).",
        init="kept",
    )
    recurrence: bool = _setting(
        True,
        "Aligned network: false hides a node's children from the cell, but keeps the features "
        "that come from the tree (for ablations).",
        init="kept",
    )
    logic: bool = _setting(
        False,
        "Aligned network: give each node natural-logic features (polarity, edits, arguments and "
        "assertion).",
        init="kept",
    )
    content_heads: bool = _setting(
        False,
        "Aligned network: convert spaCy's and UD's trees to one scheme, headed by content words.",
        init="kept",
    )
    linear_path: bool = _setting(
        False,
        "Aligned network: add linear paths from the features to the outputs, past the Tree-LSTM.",
        init="fixed",
    )
    rule_pairs: int = _setting(0, "Aligned network: the most pairs that data augmentation adds.")

    # The cascade
    cascade: bool = _setting(
        False, "Answer clear cases from a relatedness score, and only the rest with the network."
    )
    cascade_tolerance: float = _setting(
        0.005, "The fraction of validation pairs that the cascade may turn from right to wrong."
    )

    # The loss
    entailment_weight: float = _setting(1.0, "The weight of the cross-entropy loss on labels.")
    relatedness_weight: float = _setting(0.0, "The weight of the KL loss on relatedness scores.")
    l2: float = _setting(
        0.0, "L2 regularisation: l2 times each weight is added to its gradient.", init="kept"
    )
    weight_decay: float = _setting(
        0.0,
        "Decoupled weight decay, as in AdamW: a step first scales the weights by "
        "1 - rate * weight_decay.",
        init="kept",
    )

    # The optimiser
    optimiser: Literal["adam", "adagrad"] = _setting("adam", "The optimiser: adam or adagrad.")
    rate: float = _setting(0.01, "The learning rate.", init="kept")
    decay: float = _setting(1e-4, "The learning rate at a step is rate / (1 + decay * step).")
    clip: float = _setting(5.0, "Clip the gradient to this norm, or 0 for no clipping.")
    batch_size: int = _setting(25, "Pairs in one step.")
    tune_vectors: bool = _setting(False, "Train the word vectors too, by AdaGrad.")
    vector_rate: float = _setting(0.05, "The learning rate of the word vectors.")
    average: float = _setting(
        0.0, "Above 0, keep an exponential moving average of the weights with this decay."
    )

    # The run
    epochs: int = _setting(350, "The most epochs to run.")
    min_epochs: int = _setting(1, "No earlier epoch is chosen, unless the run ends before it.")
    patience: int = _setting(10, "Stop after this many epochs with no gain in validation.")
    monitor: Literal["accuracy", "loss", "pearson"] = _setting(
        "accuracy", "The validation figure that chooses the epoch: accuracy, loss or pearson."
    )
    members: int = _setting(
        1, f"Networks in the ensemble, whose logits are averaged. At most {MAX_MEMBERS}."
    )
    folds: int = _setting(10, "With no validation pairs, hold out one of this many folds.")
    seed: int = _setting(0, "Decides the initial weights, shuffling, dropout and the hold-out.")
    automatic: tuple[str, ...] = _setting(
        (), "The settings that are still to be chosen from the training data."
    )

    def __init__(self, preset: str = "paper-1", **changes: Any) -> None:
        if not isinstance(preset, str) or preset not in PRESETS:
            raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        check_names(changes)
        given = {name: value for name, value in changes.items() if value is not None}
        automatic = [name for name in PRESETS[preset].get("automatic", ()) if name not in given]
        values = PRESETS[preset] | {"preset": preset, "automatic": automatic} | given
        for field in dataclasses.fields(self):
            value = _coerce(field.name, values.get(field.name, field.default), field.type)
            object.__setattr__(self, field.name, value)
        self._check()

    def _check(self) -> None:
        rules = {
            f"hidden and head take 1 to {MAX_LAYERS} sizes, each from 1 to {MAX_UNITS}": all(
                0 < len(sizes) <= MAX_LAYERS and all(0 < size <= MAX_UNITS for size in sizes)
                for sizes in (self.hidden, self.head)
            ),
            "features must name one or more, each once": 0
            < len(self.features)
            == len(set(self.features)),
            "dropout and average must be below 1": max(self.dropout, self.average) < 1,
            "epochs, min_epochs, patience, batch_size and members must be 1 or more": 0
            not in (self.epochs, self.min_epochs, self.patience, self.batch_size, self.members),
            f"projection can be at most {MAX_UNITS}, and slots {MAX_SLOTS}": (
                self.projection <= MAX_UNITS and self.slots <= MAX_SLOTS
            ),
            f"members can be at most {MAX_MEMBERS}": self.members <= MAX_MEMBERS,
            "folds must be 2 or more": self.folds >= 2,
            "cascade_tolerance is a fraction, from 0 to 1": self.cascade_tolerance <= 1,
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
            "the aligned network takes one hidden size, one head size and node_input 'own'": (
                self.network != "aligned"
                or (len(self.hidden), len(self.head), self.node_input) == (1, 1, "own")
            ),
            "projection, slots, structure and rule_pairs belong to the aligned preset": (
                self.network == "aligned"
                or (self.projection, self.slots, self.structure, self.rule_pairs)
                == (0, 0, "tree", 0)
            ),
            "only `treelstm train` takes a cell from a file": not self.cell.endswith(".py"),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"settings: {rule}")


MEANINGS = {field.name: field.metadata["meaning"] for field in dataclasses.fields(Settings)}
Settings.__doc__ = "\n".join(
    [inspect.getdoc(Settings) or "", "", "Attributes:"]
    + [f"    {name}: {meaning}" for name, meaning in MEANINGS.items()]
)

PRESETS: dict[str, dict[str, Any]] = {
    "aligned": {
        "network": "aligned",
        "logic": True,
        "content_heads": True,
        "features": ("times", "plus", "angle", "minus"),
        "decay": 0.0,
        "batch_size": 32,
        "average": 0.99,
        "patience": 3,
        "monitor": "loss",
        "automatic": (
            *("hidden", "head", "projection", "slots", "crossed_features"),
            *("members", "folds", "rate", "l2", "dropout", "epochs", "min_epochs"),
            *("rule_pairs", "wordnet", "annotations", "relatedness_weight"),
        ),
    },
    "paper-1": {},
    # At the paper's rate of 0.01 three layers hardly learn; see `docs/paper.md`.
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
        "average": 0.99,  # not in Tai et al.; it reduces the variance between epochs
        "epochs": 30,
        "patience": 5,
        "monitor": "pearson",
    },
}
PRESETS["cascade"] = PRESETS["aligned"] | {
    "cascade": True,
    "relatedness_weight": 0.0,  # the first stage predicts the score
    "automatic": tuple(n for n in PRESETS["aligned"]["automatic"] if n != "relatedness_weight"),
}
DEFAULT_PRESET = "aligned"


def settings_for(preset: str | None = None, **changes: Any) -> Settings:
    """`Settings` as `train` makes them, where the preset defaults to `aligned`.

    Args:
        preset: A key of `PRESETS`.
        **changes: Fields that differ from the preset. `None` keeps the preset's value.

    Returns:
        The settings. Those that depend on the data are listed in their `automatic`.

    Raises:
        InputError: If a name is unknown, a value is out of range, or two values conflict.
    """
    return Settings(preset or DEFAULT_PRESET, **changes)


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that is not a setting."""
    if unknown := [name for name in names if name not in MEANINGS]:
        raise InputError(f"there is no setting {unknown[0]!r}; choose from {', '.join(MEANINGS)}")


def _coerce(name: str, value: Any, kind: Any) -> Any:
    """Check one value against its annotation. A single value or a list becomes a tuple."""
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
