"""A model's answers as a table, for `predict --file` and for out-of-fold predictions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from treelstm_np.data.examples import LabelledTree
from treelstm_np.data.memory import Source
from treelstm_np.data.readers.writers import plain_table, write_table
from treelstm_np.pairs import unique_ids
from treelstm_np.training.predictions import Predictions

Columns: TypeAlias = Mapping[str, Sequence[object]]
CARRIED = ("label", "relatedness", "relatedness_source", "task", "year", "split")


def answer_columns(predictions: Predictions) -> Columns:
    """The answers, under names that the readers do not take for gold labels or scores."""
    columns: dict[str, Sequence[object]] = {"model_label": predictions.chosen}
    for label, p in zip(predictions.labels, predictions.probabilities.T, strict=True):
        columns[f"p_{label}"] = [round(value, 4) for value in p.tolist()]
    if predictions.relatedness is not None:
        columns["model_relatedness"] = [round(r, 4) for r in predictions.relatedness.tolist()]
    if predictions.nodes is not None:
        labels = predictions.labels
        at_nodes = ([labels[k] for k in tree.argmax(axis=1)] for tree in predictions.nodes)
        columns["model_node_labels"] = [json.dumps(each, ensure_ascii=False) for each in at_nodes]
    return columns


def write_answers(path: Source, pairs: Sequence[Any], answers: Columns) -> None:
    """Write each example, then `answers`, then its `CARRIED` fields. The readers take the file."""
    columns: dict[str, Sequence[object]] = {"id": unique_ids(pairs)}
    if isinstance(pairs[0], LabelledTree):  # its words alone would not say which tree it is
        header, rows = plain_table(pairs)
        own = (name for name in header if name not in ("id", *CARRIED))
        columns |= {name: [row[header.index(name)] for row in rows] for name in own}
    else:
        columns |= {"text": [p.text for p in pairs], "hypothesis": [p.hypothesis for p in pairs]}
    columns |= answers
    for name in CARRIED:
        if any(values := [getattr(pair, name, None) for pair in pairs]):
            columns[name] = values
    write_table(path, list(columns), zip(*columns.values(), strict=True))
