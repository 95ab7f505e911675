"""What a user can say about data that the data does not say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from treelstm_np.data.examples import KINDS
from treelstm_np.errors import InputError, option
from treelstm_np.pairs import SPLITS

COLUMNS = ("text", "hypothesis", "label", "relatedness", "id", "split")


def read_option(name: str, value: Any = ...) -> str:
    """A field of `ReadOptions` as the user would give it, for messages."""
    return option(name, value, reading=True)


@dataclass(frozen=True)
class ReadOptions:
    """How to read data. Each field is optional, and most are command-line options of that name.

    A column is given by its name, or by its number from 1 if the table has no header.

    Args:
        encoding: The text encoding, if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
        sheet: The sheet of a workbook.
        text_column: The column of texts (premises), or of single trees.
        hypothesis_column: The column of hypotheses.
        label_column: The column of labels.
        relatedness_column: The column of relatedness scores, from 1 to 5.
        id_column: The column of ids.
        split: `"train"`, `"dev"` or `"test"` reads only that split. `"all"` takes every pair,
            whatever split it is marked with; it is the only value that training accepts.
        every_row: Keep every row, and read a label or score that cannot be used as `None`.
        labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
        split_column: The column that says which split each pair is in.
        kind: The kind of example that is needed, such as `"logic"`. A model sets this field and
            the next two, so that unlabelled input is read as its training data was.
        classes: The model's labels, which tell the tags in brackets from words.
        inner_words: The first word in a bracket is the parent of the rest, as in `(max 2 7)`.

    Raises:
        InputError: If `split` or `kind` is unknown, or `labels` is not a mapping.
    """

    encoding: str | None = None
    sheet: str | None = None
    text_column: str | int | None = None
    hypothesis_column: str | int | None = None
    label_column: str | int | None = None
    relatedness_column: str | int | None = None
    id_column: str | int | None = None
    split: str | None = None
    every_row: bool = False
    labels: Mapping[Any, str] = field(default_factory=dict)
    split_column: str | int | None = None
    kind: str | None = None
    classes: tuple[str, ...] = ()
    inner_words: bool = False

    def __post_init__(self) -> None:
        if self.split not in (None, *SPLITS, "all"):
            raise InputError(f"the split is train, dev, test or all, not {self.split!r}")
        if self.kind not in (None, *KINDS):
            raise InputError(f"the kind is one of {', '.join(KINDS)}, not {self.kind!r}")
        if not isinstance(self.labels, Mapping):
            raise InputError("labels must be a mapping, such as {0: 'entailment', 1: 'neutral'}")

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were given, by field."""
        given = {name: getattr(self, f"{name}_column") for name in COLUMNS}
        return {name: str(column) for name, column in given.items() if column not in (None, "")}
