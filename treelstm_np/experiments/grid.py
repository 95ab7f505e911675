"""The first paper's experiments and published figures, and our readings of unclear passages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from treelstm_np.errors import InputError

DROPOUTS = (0.1, 0.2)  # "depending on the performance on the validation data"
MODELS = {"model-1": "paper-1", "model-2": "paper-2"}
# Each way of splitting, and the corpus that it splits.
SPLITS = {
    "sick": "sick",
    "rte3": "rte3",
    "sick-60-20-20": "sick",
    "snli": "snli",
    "coliee": "coliee",
}

# Tables 1 to 3: training and test accuracy, in percent.
PUBLISHED = {
    "snli/model-1/pretrained": (84.76, 78.30),
    "snli/model-1/own": (84.40, 78.00),
    "snli/model-2/pretrained": (85.30, 79.40),
    "snli/model-2/own": (85.90, 78.30),
    "sick-60-20-20/model-1/pretrained": (85.10, 76.00),
    "sick-60-20-20/model-2/pretrained": (88.00, 80.10),
    "rte3/model-1/pretrained": (95.76, 86.90),
    "rte3/model-1/own": (94.80, 82.24),
    "rte3/model-2/pretrained": (95.30, 87.20),
    "rte3/model-2/own": (93.20, 87.60),
    "coliee/model-1/own": (76.00, 64.19),
    "coliee/model-2/own": (81.33, 70.10),
}

_LITERAL_ANGLE = {"features": ("times", "plus", "literal")}
# Changes to Model 1, unless another preset is named. `docs/paper.md` gives the reason for each.
READINGS: dict[str, dict[str, Any]] = {
    "model-2-mlp": {"preset": "paper-2-mlp"},
    "model-2-printed-rate": {"preset": "paper-2", "rate": 0.01},
    "model-2-mlp-printed-rate": {"preset": "paper-2-mlp", "rate": 0.01},
    "literal-angle": _LITERAL_ANGLE,
    "literal-input": {"node_input": "literal"},
    "literal-both": _LITERAL_ANGLE | {"node_input": "literal"},
    "chain": {"trees": "chain", "rate": 0.001},  # chosen on SICK's validation pairs
    "chain-printed-rate": {"trees": "chain"},
    "phrases": {"trees": "constituency"},
    "binary": {"trees": "constituency", "cell": "nary"},
    "tuned-vectors": {"tune_vectors": True},
}


@dataclass(frozen=True)
class Experiment:
    """One row of the table."""

    split: str
    model: str
    vectors: str = "pretrained"  # or "own"
    changes: dict[str, Any] = field(default_factory=dict)
    choose_dropout: bool = False
    hold_out: bool = True  # if not, the training pairs themselves choose the epoch

    @property
    def name(self) -> str:
        """Such as `rte3/model-1/own`."""
        return f"{self.split}/{self.model}/{self.vectors}"


EXPERIMENTS = (
    *(
        Experiment(split, model, vectors, {"preset": preset}, choose_dropout=True)
        for split in SPLITS
        for vectors in ("pretrained", "own")
        for model, preset in MODELS.items()
    ),
    Experiment("sick", "tai", changes={"preset": "tai"}),
    Experiment("sick", "tai-unaveraged", changes={"preset": "tai", "average": 0}),
    # RTE3 has no validation split, and the paper's models fit their training pairs to 95%.
    Experiment("rte3", "no-hold-out", changes={"preset": "paper-1", "epochs": 20}, hold_out=False),
    *(
        Experiment(split, name, changes={"preset": "paper-1"} | changes)
        for split in ("rte3", "sick")
        for name, changes in READINGS.items()
    ),
)


def select(patterns: Sequence[str]) -> list[Experiment]:
    """The experiments that match, in the order of the patterns. With none, all of them.

    A pattern is a name or its first parts, with shell wildcards: `rte3`, `*/model-1`.
    """
    chosen: dict[str, Experiment] = {}
    for pattern in patterns or ["*"]:
        start = pattern.strip().lower().rstrip("/")
        matches = {e.name: e for e in EXPERIMENTS if fnmatchcase(f"{e.name}/", f"{start}/*")}
        if not matches:
            raise InputError(f"no experiment matches {pattern!r}; see `treelstm reproduce --list`")
        chosen |= matches
    return list(chosen.values())
