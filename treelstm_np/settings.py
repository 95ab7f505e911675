"""Everything that decides what a training run learns, and the named presets."""

import dataclasses
import inspect
import math
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from treelstm_np.errors import InputError, option
from treelstm_np.networks.settings import MAX_LAYERS, MAX_UNITS, setting
from treelstm_np.training.settings import MAX_MEMBERS, TrainingSettings

MAX_SLOTS = 2**22
DEFAULT_PRESET = "aligned"  # of entailment, and so of a run with no data


@dataclass(frozen=True, init=False)
class Settings(TrainingSettings):
    """A model's architecture and how it is trained.

    Args:
        preset: A key of `PRESETS`, which gives every field that is not named. The default is
            `"aligned"`, as in `train` on pairs of sentences.
        **changes: Fields that differ from the preset. `None` keeps the preset's value.

    Raises:
        InputError: If a name is unknown, a value is out of range, two values conflict, or a
            setting is given that would do nothing.

    Examples:
        >>> Settings(preset="tai", seed=1).hidden
        (150,)
    """

    preset: str = setting(DEFAULT_PRESET, "The named set of values that the others start from.")
    automatic: tuple[str, ...] = setting(
        (), "The settings that are still to be chosen from the training data."
    )
    network: Literal["sentence", "aligned", "tree"] = setting(
        "sentence", "The architecture: sentence or aligned for pairs, or tree.", init="fixed"
    )
    trees: Literal["dependency", "constituency", "given", "chain"] = setting(
        "dependency",
        "The trees to read: dependency or constituency for text, given for formulas and labelled "
        "trees, or chain for a sequential LSTM.",
        init="kept",
    )

    # The aligned network
    projection: int = setting(
        0, "The size of a projected word vector, or 0 to read none.", init="fixed", only="aligned"
    )
    slots: int = setting(
        0, "Buckets for hashed sparse features, or 0 for none.", init="fixed", only="aligned"
    )
    crossed_features: bool = setting(
        False,
        "Add a sparse feature for each word of the text joined to the whole hypothesis, for "
        "corpora with a fixed list of hypotheses.",
        only="aligned",
    )
    alignment: bool = setting(
        True, "Match each word with one on the other side.", init="kept", only="aligned"
    )
    structure: Literal["tree", "chain", "bag"] = setting(
        "tree",
        "Run the cell over the tree, a chain, or a bag of words (for ablations).",
        init="kept",
        only="aligned",
    )
    logic: bool = setting(
        False,
        "Give each node natural-logic features (polarity, edits, arguments and assertion).",
        init="kept",
        only="aligned",
    )
    content_heads: bool = setting(
        False,
        "Convert spaCy's and UD's trees to one scheme, headed by content words.",
        init="kept",
        only="aligned",
    )
    linear_path: bool = setting(
        False,
        "Add linear paths from the features to the outputs, past the Tree-LSTM.",
        init="fixed",
        only="aligned",
    )
    node_features: int = setting(
        0,
        "Read only this many of a node's features, or 0 for all. A stored model keeps its number, "
        "so later releases can add features.",
        init="fixed",
        only="aligned",
    )
    rule_pairs: int = setting(0, "The most pairs that data augmentation adds.", only="aligned")

    # The aligned network and the cascade
    wordnet: bool = setting(False, "Use WordNet's relations in matching words.", init="kept")
    annotations: tuple[Literal["lemmas", "tags", "relations", "entities"], ...] = setting(
        (), "The parser's output to use: any of lemmas, tags, relations and entities.", init="kept"
    )
    cascade: bool = setting(
        False,
        "Answer clear cases from a relatedness score, and only the rest with the network.",
        only="sentence aligned",
    )
    cascade_tolerance: float = setting(
        0.005, "The fraction of validation pairs that the cascade may turn from right to wrong."
    )

    def __init__(self, preset: str | None = None, **changes: Any) -> None:
        preset = DEFAULT_PRESET if preset is None else preset
        if not isinstance(preset, str) or preset not in PRESETS:
            raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        check_names(changes)
        given = {name: value for name, value in changes.items() if value is not None}
        automatic = [name for name in PRESETS[preset].get("automatic", ()) if name not in given]
        values = PRESETS[preset] | {"preset": preset, "automatic": automatic} | given
        for field in dataclasses.fields(self):
            value = _coerce(field.name, values.get(field.name, field.default), field.type)
            object.__setattr__(self, field.name, value)
        if "automatic" not in given:  # otherwise this is a copy of whole settings
            self.check_used(given)
        self._check()

    def check_used(self, names: Iterable[str]) -> None:
        """Refuse any of these settings that would do nothing, given the others."""

        def on(name: str) -> bool:
            return bool(getattr(self, name)) or name in self.automatic

        aligned = self.network == "aligned"
        needs = {
            "wordnet": (aligned or self.cascade, "the aligned network or the cascade"),
            "annotations": (aligned or self.cascade, "the aligned network or the cascade"),
            "cascade_tolerance": (self.cascade, "the cascade"),
            "vector_rate": (on("tune_vectors"), "tune_vectors"),
            "activation": (on("head"), "a hidden layer in the head"),
            "forget_bias": (self.cell in ("child_sum", "nary"), "a built-in cell"),
            # Turning one of these off beside what it needs is consistent, and is allowed.
            "crossed_features": (on("slots") or not self.crossed_features, "slots above 0"),
            "logic": (self.alignment or not self.logic, "alignment"),
            "targets": (
                self.trees != "chain" or self.targets == "root",
                "trees, since a chain has no node for a phrase's label",
            ),
            "content_heads": (
                self.trees == "dependency" or not on("content_heads"),
                "dependency trees",
            ),
            "tune_vectors": (
                not aligned or on("projection") or not self.tune_vectors,
                "projection above 0",
            ),
        }
        for name in names:
            if READERS[name] and self.network not in READERS[name]:
                instead = f". For a chain, give {option('trees', 'chain')}" * (name == "structure")
                raise InputError(
                    f"settings: {name} would do nothing here. It belongs to the "
                    f"{' or '.join(READERS[name])} network, and the preset {self.preset} has the "
                    f"{self.network} network{instead}"
                )
            if name in needs and not needs[name][0]:
                raise InputError(f"settings: {name} would do nothing without {needs[name][1]}")

    def _check(self) -> None:
        rules = {
            "hidden needs one size or more": bool(self.hidden),
            f"hidden and head take up to {MAX_LAYERS} sizes, each from 1 to {MAX_UNITS}": all(
                len(sizes) <= MAX_LAYERS and all(0 < size <= MAX_UNITS for size in sizes)
                for sizes in (self.hidden, self.head)
            ),
            "features must name one or more, each once": 0
            < len(self.features)
            == len(set(self.features)),
            "dropout, input_dropout, average and curriculum must be below 1": max(
                self.dropout, self.input_dropout, self.average, self.curriculum
            )
            < 1,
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
            "the aligned network takes one hidden size": (
                self.network != "aligned" or len(self.hidden) == 1
            ),
            "only `treelstm train` takes a cell from a file": not self.cell.endswith(".py"),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"settings: {rule}")


READERS = {field.name: field.metadata["only"] for field in dataclasses.fields(Settings)}
MEANINGS = {
    field.name: field.metadata["meaning"]
    + f" Only for the {' or '.join(READERS[field.name])} network." * bool(READERS[field.name])
    for field in dataclasses.fields(Settings)
}
DEFAULTS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Settings)}
Settings.__doc__ = "\n".join(
    [inspect.getdoc(Settings) or "", "", "Attributes:"]
    + [f"    {name}: {text} Default: `{DEFAULTS[name]!r}`." for name, text in MEANINGS.items()]
)

# What the presets for formulas and labelled trees have in common.
_ON_TREES = {
    "trees": "given",
    "tune_vectors": True,
    "activation": "relu",
    "forget_bias": 1.0,
    "dropout": 0.0,
    "decay": 0.0,
    "anneal": True,
    "patience": 1000,  # annealing brings most of its gain at the end
}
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
PRESETS |= {
    "logic": _ON_TREES
    | {
        "tune_vectors": False,  # W can learn anything from a few fixed, random vectors
        "hidden": 128,
        "head": 256,
        "features": ("times", "angle", "plus", "minus"),
        "rate": 0.004,
        "weight_decay": 0.1,
        "batch_size": 128,
        "epochs": 14,
    },
    "listops": _ON_TREES
    | {
        "network": "tree",
        "cell": "nary",
        "tune_vectors": False,
        "hidden": 128,
        "head": (),
        "rate": 0.005,
        "weight_decay": 0.15,
        "batch_size": 128,
        "curriculum": 0.2,
        "epochs": 56,
    },
    "trees": _ON_TREES
    | {
        "network": "tree",
        "head": (),
        "automatic": (
            *("cell", "node_input", "targets", "hidden", "dropout", "input_dropout", "rate"),
            *("vector_rate", "weight_decay", "batch_size", "curriculum", "epochs", "members"),
        ),
    },
    # Tai et al.'s constituency Tree-LSTM for sentiment. Their loss is a sum over a tree's 37 or so
    # nodes and ours is a mean, so their L2 of 1e-4 is divided by that.
    "tai-sst": {
        "network": "tree",
        "trees": "given",
        "cell": "nary",
        "targets": "nodes",
        "hidden": 150,
        "head": (),
        "dropout": 0.5,
        "tune_vectors": True,
        "vector_rate": 0.1,
        "l2": 3e-6,
        "optimiser": "adagrad",
        "rate": 0.05,
        "decay": 0.0,
        "clip": 0.0,
        "epochs": 10,
    },
}


def settings_for(preset: str | None = None, **changes: Any) -> Settings:
    """The same as `Settings(preset, **changes)`.

    Args:
        preset: A key of `PRESETS`.
        **changes: Fields that differ from the preset. `None` keeps the preset's value.

    Returns:
        The settings. Those that depend on the data are listed in their `automatic`.

    Raises:
        InputError: If a name is unknown, a value is out of range, or two values conflict.
    """
    return Settings(preset, **changes)


settings_for.__doc__ = "\n".join(
    [inspect.getdoc(settings_for) or "", "", "Notes:", "    The presets change these defaults.", ""]
    + [f"    * ``{name}``: ``{changes}``" for name, changes in PRESETS.items()]
)


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that is not a setting."""
    if unknown := [name for name in names if name not in MEANINGS]:
        raise InputError(f"there is no setting {unknown[0]!r}; choose from {', '.join(MEANINGS)}")


def _coerce(name: str, value: Any, kind: Any) -> Any:
    """Check one value against its annotation. A single value or a list becomes a tuple."""
    options = typing.get_args(kind)
    if typing.get_origin(kind) is tuple:
        if isinstance(value, str) and value in ("", "none"):
            return ()
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_coerce(name, item, options[0]) for item in items)
    if options:
        valid, wanted = value in options, "one of " + ", ".join(options)
    elif kind in (int, float):
        number = isinstance(value, Integral if kind is int else Real)
        valid = number and not isinstance(value, bool) and 0 <= value < math.inf
        wanted = f"a {'whole ' if kind is int else ''}number, 0 or more"
    elif kind is bool:  # NumPy's booleans are not instances of `bool`
        valid, wanted = type(value).__name__ in ("bool", "bool_"), "true or false"
    else:
        valid, wanted = isinstance(value, str), "a name"
    if not valid:
        raise InputError(f"settings: {name} must be {wanted}, not {value!r}")
    return value if options else kind(value)
