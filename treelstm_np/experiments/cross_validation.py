"""Cross-validation: make the folds, and gather their results into one report."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.data.labels import check_scorable, training_labels
from treelstm_np.errors import InputError
from treelstm_np.experiments.answers import Columns, answer_columns
from treelstm_np.experiments.runs import Figures
from treelstm_np.pairs import Pair
from treelstm_np.training import evaluation
from treelstm_np.training.folds import assign_folds
from treelstm_np.training.predictions import Predictions
from treelstm_np.training.seeds import spread

log = logging.getLogger(__name__)

DEFAULT_FOLDS = 5


class Fold(NamedTuple):
    """The positions of the pairs to train on, and of those to score."""

    name: str
    train: list[int]
    scored: list[int]


def make_folds(pairs: Sequence[Pair], cv: int | str | None, seed: int) -> list[Fold]:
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
        if not isinstance(count, int) or count < 2:
            raise InputError(f"folds is a number from 2 up, or `year`, not {cv!r}")
        fold_of = [str(k + 1) for k in assign_folds(pairs, min(count, len(pairs)), seed)]
        if len(set(fold_of)) < count:
            raise InputError(f"{len(set(fold_of))} distinct texts cannot fill {count} folds")
        names = [str(k + 1) for k in range(count)]
    folds = []
    for name in names:
        held = np.array(fold_of) == name
        fold = Fold(name, np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist())
        try:
            labels = training_labels([pairs[n] for n in fold.train])
            check_scorable(labels, [pairs[n] for n in fold.scored])
        except InputError as error:
            raise InputError(f"fold {name} has every pair of a label: {error}") from None
        folds.append(fold)
    return folds


class OutOfFold:
    """One candidate's results: each pair as answered by the models that did not train on it.

    Args:
        pairs: What the folds' positions refer to.
        folds: The folds.
        figures: For each fold, the figures of each seed's run.
    """

    def __init__(
        self, pairs: Sequence[Pair], folds: Sequence[Fold], figures: Sequence[Sequence[Figures]]
    ) -> None:
        self.folds, self.figures = folds, figures
        positions = np.concatenate([fold.scored for fold in folds])
        order = positions.argsort()
        self.pairs = [pairs[n] for n in positions[order]]
        self.fold_of = np.repeat(range(len(folds)), [len(fold.scored) for fold in folds])[order]
        self.answers = [_joined(runs).select(order.tolist()) for runs in zip(*figures, strict=True)]
        self.right = np.array([evaluation.outcomes(self.pairs, a).right for a in self.answers])

    def report(self, mistakes: int) -> dict[str, Any]:
        """The table by fold, its total, and the first seed's full scores."""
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
            "accuracy": spread(self.right.mean(axis=1).tolist()),
            "baselines": {
                name: float(np.average([each[name] for each in baselines], weights=sizes))
                for name in baselines[0]
            },
        }
        scores = evaluation.score(self.pairs, self.answers[0], mistakes=mistakes)
        return {"folds": rows, "all_folds": total, "out_of_fold": scores}

    def columns(self, models: Sequence[str] | None) -> Columns:
        """The first seed's answers, how many seeds were wrong, and each pair's fold and model."""
        columns = {
            **answer_columns(self.answers[0]),
            "seeds_wrong": (~self.right).sum(axis=0).tolist(),
            "fold": [self.folds[k].name for k in self.fold_of],
        }
        return columns | ({"model": [models[k] for k in self.fold_of]} if models else {})


def _joined(runs: Sequence[Figures]) -> Predictions:
    """The answers of several folds, end to end."""
    answers = [run["answers"] for run in runs]
    scores = [each["relatedness"] for each in answers]
    return Predictions(
        tuple(answers[0]["labels"]),
        np.concatenate([each["probabilities"] for each in answers]),
        None if None in scores else np.concatenate(scores),
    )
