"""The settings that the networks read, and how a setting is declared."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

MAX_UNITS = 4096  # in one layer: far past what a laptop can train
MAX_LAYERS = 16
Feature = Literal["times", "plus", "angle", "literal", "minus"]


def setting(
    default: Any, meaning: str, *, init: Literal["fixed", "kept", ""] = "", only: str = ""
) -> Any:
    """A field with its one description, which `--help`, the manual and the API reference show.

    Args:
        default: Its value in any preset that gives no other.
        meaning: The description.
        init: For fine-tuning. A "fixed" value must equal the initial model's. A "kept" one is the
            initial model's unless it is given. Any other comes from the preset.
        only: The networks that read it, if not all do. Any other network refuses it.
    """
    metadata = {"meaning": meaning, "init": init, "only": only.split()}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class NetworkSettings:
    """A network's architecture."""

    cell: str = setting(
        "child_sum",
        "The recurrent cell: child_sum, nary (Tai's cell for binary trees), or for train a Python "
        "file with a cell of your own.",
        init="fixed",
    )
    hidden: tuple[int, ...] = setting(
        (300,),
        f"Units in each Tree-LSTM layer, as in 300,200. At most {MAX_LAYERS} layers of "
        f"{MAX_UNITS:,}.",
        init="fixed",
    )
    recurrence: bool = setting(
        True, "With false, the cell never sees a node's children (for ablations).", init="kept"
    )
    node_input: Literal["own", "literal", "roles"] = setting(
        "own",
        "What a node reads: its own word; with roles, also its relation and its position among "
        "its siblings; with literal, its neighbours' words, as the first paper can be read.",
        init="kept",
        only="sentence tree",
    )
    forget_bias: float = setting(
        0.0, "Added to the forget gate's initial bias, in a built-in cell.", only="sentence tree"
    )
    head: tuple[int, ...] = setting(
        (100,), "Units in each hidden layer of the head, or none.", init="fixed"
    )
    activation: Literal["sigmoid", "relu"] = setting(
        "sigmoid", "The head's activation: sigmoid or relu.", init="fixed", only="sentence tree"
    )
    features: tuple[Feature, ...] = setting(
        ("times", "plus", "angle"),
        "How the head compares the two sides: any of times, plus, angle, literal and minus.",
        init="fixed",
        only="sentence aligned",
    )
    targets: Literal["root", "nodes"] = setting(
        "root", "Where the loss is: at the root, or at all labelled nodes.", only="tree"
    )
    dropout: float = setting(0.1, "The fraction of units dropped, between layers and in the head.")
    input_dropout: float = setting(
        0.0, "The fraction of each word vector that is dropped.", only="sentence tree"
    )
    tune_vectors: bool = setting(False, "Train the word vectors too, by AdaGrad.")
    entailment_weight: float = setting(1.0, "The weight of the cross-entropy loss on labels.")
    relatedness_weight: float = setting(
        0.0, "The weight of the KL loss on scores from 1 to 5.", only="sentence aligned"
    )
