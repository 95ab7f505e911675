"""The report on a model's answers, for any task."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.errors import InputError
from treelstm_np.tasks.base import Examples, Task, node_outcomes
from treelstm_np.tasks.baselines import Baselines
from treelstm_np.training import evaluation
from treelstm_np.training.predictions import Predictions


def score(
    task: Task,
    examples: Examples,
    predictions: Predictions,
    *,
    by: str | Sequence[str] = (),
    mistakes: int = 0,
    seen: Array | None = None,
    baselines: Baselines | None = None,
) -> dict[str, Any]:
    """Score answers to labelled examples.

    Args:
        task: Says what counts as right.
        examples: The examples, with their gold labels.
        predictions: One answer for each example.
        by: Break the accuracy down by `task`, `length`, `size` or `year`, or by several of them.
        mistakes: How many of the most confident mistakes to list.
        seen: (B,) whether the model trained on each example, if that is known.
        baselines: To score beside the model.

    Returns:
        The report that `treelstm evaluate --json` prints; `docs/training.md` lists its keys.

    Raises:
        InputError: There are no examples, or the model cannot be scored on their labels.
    """
    if not examples:
        raise InputError(f"there are no {task.noun} to score")
    task.check_scorable(predictions.labels, examples)
    outcomes = task.outcomes(examples, predictions)
    right, report = outcomes.right, evaluation.summarise(outcomes, predictions.labels)
    if predictions.nodes is not None and any(example.labels for example in examples):
        at_nodes = node_outcomes(examples, predictions).right
        report |= {"nodes": len(at_nodes), "node_accuracy": float(at_nodes.mean())}
    scored = [n for n, example in enumerate(examples) if example.relatedness is not None]
    if predictions.relatedness is not None and scored:
        gold = np.array([examples[n].relatedness for n in scored])
        report |= evaluation.relatedness_errors(gold, predictions.relatedness[scored])
    if seen is not None:
        report["seen"] = int(seen.sum())
        if seen.any():
            unseen = right[~seen[outcomes.example]]
            report["unseen"] = evaluation.accuracy_of(unseen) if unseen.size else None
    others = {} if baselines is None else _right_answers(task, baselines, examples)
    if others and predictions.by_rule:
        labels = predictions.labels  # a two-way model's last label stands for both of the others
        chosen = [labels.index(label) if label in labels else -1 for label in predictions.by_rule]
        by_rule = Predictions(labels, np.eye(len(labels))[chosen], None)
        others["proof"] = task.outcomes(examples, by_rule).right
    if others:
        report["baselines"] = {name: float(each.mean()) for name, each in others.items()}
    for name in [by] if isinstance(by, str) else by:
        figures = report.setdefault("by", {})[name] = {}
        for key, group in task.groups_by(name, examples).items():
            if (rows := np.isin(outcomes.example, group)).any():
                figures[key] = evaluation.accuracy_of(right[rows])
                if name == "size" and others:
                    figures[key]["majority"] = float(others["majority"][rows].mean())
    if mistakes:
        wrong = sorted((~right).nonzero()[0].tolist(), key=lambda n: -outcomes.confidence[n])
        report["mistakes"] = [
            {key: getattr(examples[outcomes.example[n]], key) for key in ("id", *task.sides)}
            | {"label": examples[outcomes.example[n]].label or outcomes.gold[n]}
            | {"answer": outcomes.answers[n], "confidence": float(outcomes.confidence[n])}
            for n in wrong[:mistakes]
        ]
    return report


def score_baselines(task: Task, baselines: Baselines, examples: Examples) -> dict[str, float]:
    """Each baseline's accuracy on labelled examples."""
    return {name: float(r.mean()) for name, r in _right_answers(task, baselines, examples).items()}


def _right_answers(task: Task, baselines: Baselines, examples: Examples) -> dict[str, Array]:
    answers = baselines.predict(examples).items()
    return {name: task.outcomes(examples, each).right for name, each in answers}


def pooled(scores: Sequence[dict[str, float]], sizes: Sequence[int]) -> dict[str, float]:
    """The baselines' accuracy over several parts of the data, of these sizes."""
    names = [name for name in scores[0] if all(name in part for part in scores)]
    return {name: float(np.average([s[name] for s in scores], weights=sizes)) for name in names}
