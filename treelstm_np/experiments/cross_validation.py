"""Cross-validation: make the folds, and gather their results into one report."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.data.gate import fingerprints
from treelstm_np.errors import InputError
from treelstm_np.experiments.answers import Columns, answer_columns
from treelstm_np.experiments.runs import Figures
from treelstm_np.model.fitting import folds_of
from treelstm_np.tasks import Task, scoring
from treelstm_np.training.predictions import Predictions, concatenate
from treelstm_np.training.seeds import spread

log = logging.getLogger(__name__)

DEFAULT_FOLDS = 5


class Fold(NamedTuple):
    """The positions of the pairs to train on, and of those to score."""

    name: str
    train: list[int]
    scored: list[int]


def make_folds(task: Task, pairs: Sequence[Any], cv: int | str | None, seed: int) -> list[Fold]:
    """`cv` folds, or one for each year. Pairs with no year are in every year's training data."""
    fold_of: list[str | None]
    if cv == "year":
        fold_of = [pair.year for pair in pairs]
        names = sorted({year for year in fold_of if year})
        if len(names) < 2:
            has = f"there is only {names[0]}" if names else "no pair has one, as COLIEE's ids do"
            raise InputError(f"folding by year needs two years or more, and {has}")
        if undated := sum(not year for year in fold_of):
            log.info(f"{undated:,} pairs have no year, so they join every fold's training pairs.")
    else:
        count = DEFAULT_FOLDS if cv is None else cv
        if not isinstance(count, int | np.integer) or count < 2:
            raise InputError(f"folds is a number from 2 up, or `year`, not {cv!r}")
        fold_of = [str(k + 1) for k in folds_of(task, pairs, min(count, len(pairs)), seed)]
        if len(set(fold_of)) < count:
            raise InputError(f"{len(set(fold_of))} distinct texts cannot fill {count} folds")
        names = [str(k + 1) for k in range(count)]
    folds, content = [], fingerprints(pairs)
    for name in names:
        held = np.array(fold_of) == name
        repeats = np.isin(content, content[held])  # the held-out examples, and their copies
        if copies := (repeats & ~held).sum():
            log.warning(f"Fold {name} does not train on {copies:,} copies of its own examples.")
        fold = Fold(name, np.flatnonzero(~repeats).tolist(), np.flatnonzero(held).tolist())
        try:
            labels = task.labels([pairs[n] for n in fold.train])
            task.check_scorable(labels, [pairs[n] for n in fold.scored])
        except InputError as error:
            raise InputError(f"fold {name} has every pair of a label: {error}") from None
        folds.append(fold)
    return folds


class OutOfFold:
    """One candidate's results: each pair as answered by the models that did not train on it.

    Args:
        task: Says what counts as right.
        pairs: What the folds' positions refer to.
        folds: The folds.
        figures: For each fold, the figures of each seed's run.
    """

    def __init__(
        self,
        task: Task,
        pairs: Sequence[Any],
        folds: Sequence[Fold],
        figures: Sequence[Sequence[Figures]],
    ) -> None:
        self.task, self.folds, self.figures = task, folds, figures
        positions = np.concatenate([fold.scored for fold in folds])
        order = positions.argsort()
        self.pairs = [pairs[n] for n in positions[order]]
        self.fold_of = np.repeat(range(len(folds)), [len(fold.scored) for fold in folds])[order]
        labels, by_seed = task.labels(pairs), zip(*figures, strict=True)
        self.answers = [_joined(runs, labels).select(order.tolist()) for runs in by_seed]
        self.outcomes = [task.outcomes(self.pairs, answers) for answers in self.answers]

    def report(self, **asked: Any) -> dict[str, Any]:
        """The table by fold, its total, and the first seed's scores with whatever is asked."""
        rows = [
            {"fold": fold.name, "pairs": len(fold.scored)}
            | {"accuracy": spread([run["scored"]["accuracy"] for run in runs])}
            | {"baselines": runs[0]["baselines"]}
            for fold, runs in zip(self.folds, self.figures, strict=True)
        ]
        baselines = [runs[0]["baselines"] for runs in self.figures]
        sizes = [len(fold.scored) for fold in self.folds]
        total = {
            "fold": "all",
            "pairs": len(self.pairs),
            "accuracy": spread([float(each.right.mean()) for each in self.outcomes]),
            "baselines": scoring.pooled(baselines, sizes),
        }
        scores = scoring.score(self.task, self.pairs, self.answers[0], **asked)
        return {"folds": rows, "all_folds": total, "out_of_fold": scores}

    def columns(self, models: Sequence[str] | None) -> Columns:
        """The first seed's answers, how many seeds were wrong, and each pair's fold and model."""
        wrong = [np.unique(each.example[~each.right]) for each in self.outcomes]
        columns = {
            **answer_columns(self.answers[0]),
            "seeds_wrong": np.bincount(np.concatenate(wrong), minlength=len(self.pairs)).tolist(),
            "fold": [self.folds[k].name for k in self.fold_of],
        }
        return columns | ({"model": [models[k] for k in self.fold_of]} if models else {})


def _joined(runs: Sequence[Figures], labels: tuple[str, ...]) -> Predictions:
    """The answers of several folds, end to end. A label that a fold never saw has probability 0."""
    parts = []
    for each in (run["answers"] for run in runs):
        widen = np.equal.outer(each["labels"], labels)  # (the fold's labels, all labels)
        scores = each["relatedness"] and np.array(each["relatedness"])
        nodes = each["nodes"] and [np.array(tree) @ widen for tree in each["nodes"]]
        parts.append(Predictions(labels, np.array(each["probabilities"]) @ widen, scores, nodes))
    return concatenate(parts)
