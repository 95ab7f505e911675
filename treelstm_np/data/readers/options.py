"""What a user can say about a file of pairs that the file does not say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """Every field may be left out. `labels` gives meanings, as in `{"0": "entailment"}`."""

    encoding: str | None = None
    sheet: str | None = None
    text_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    relatedness_column: str | None = None
    id_column: str | None = None
    split: str | None = None  # train, dev or test: take only that part of a corpus or file
    numbered: bool = False  # if pairs are skipped, those with no id get their number in the file
    labels: Mapping[str, str] = field(default_factory=dict)
