"""A model's answers as a table, for `predict --file` and for out-of-fold predictions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from treelstm_np.data.memory import Source
from treelstm_np.data.readers.writers import write_table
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
    """Write each example's id and text, then `answers`, then the `CARRIED` fields that it has."""
    columns: dict[str, Sequence[object]] = {"id": unique_ids(pairs)}
    for name in ("text", "hypothesis")[: 1 + hasattr(pairs[0], "hypothesis")]:
        columns[name] = [getattr(pair, name) for pair in pairs]
    columns |= answers
    for name in CARRIED:
        if any(values := [getattr(pair, name, None) for pair in pairs]):
            columns[name] = values
    write_table(path, list(columns), zip(*columns.values(), strict=True))
