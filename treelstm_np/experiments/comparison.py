"""`compare`: score several models on the same pairs, and test whether they differ."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from treelstm_np.arrays import Array
from treelstm_np.data.corpora import load_test_pairs
from treelstm_np.data.examples import KINDS
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.model.model import Model, load
from treelstm_np.pairs import NOT_ENTAILMENT, unique_ids
from treelstm_np.tasks import scoring
from treelstm_np.tasks.baselines import NAMES
from treelstm_np.training import evaluation
from treelstm_np.training.predictions import Predictions


def compare(
    models: Sequence[Model | Source] | Mapping[str, Model | Source],
    data: Data,
    *,
    parses: Source | None = None,
    parser: str | None = None,
    reading: ReadOptions | None = None,
    labels: Mapping[Any, str] | None = None,
) -> dict[str, Any]:
    """Score models on the same pairs, and test each against the first, as `treelstm compare` does.

    If any model is two-way, all are scored two-way. The baselines are those that were fitted to
    the first model's training pairs.

    Args:
        models: Two or more models or model files: a list, or a dictionary that names them.
        data: Labelled examples, in any form that `train` takes. Of splits, the test split.
        parses: A file of trees, to use in place of each model's parser.
        parser: A spaCy pipeline, to use in place of each model's own.
        reading: How to read the files.
        labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.

    Returns:
        The report that `--json` prints; `docs/comparing.md` lists its keys. `p_value` is that of
        McNemar's exact test of the second model against the first.

    Raises:
        InputError: There are fewer than two models, or a model cannot be scored on the pairs.

    Examples:
        >>> import treelstm_np
        >>> small = {"preset": "paper-1", "hidden": 8, "epochs": 1}
        >>> models = {f"seed {n}": treelstm_np.train(seed=n, **small) for n in (0, 1)}
        >>> report = compare(models, "synthetic")
        >>> [row["name"] for row in report["models"]], report["pairs"]
        (['seed 0', 'seed 1'], 999)
    """
    names, opened = _open(models)
    task = opened[0].task
    if len({KINDS[model.task.kind] for model in opened}) > 1:
        raise InputError("these models read different kinds of example, so no data suits them all")
    pairs = load_test_pairs(data, opened[0].reading(reading), labels=labels)
    for name, model in zip(names, opened, strict=True):  # before the parser's slow work
        try:
            task.check_scorable(model.labels, pairs)
        except InputError as error:
            raise InputError(f"{error} ({name})") from None
    any_two_way = any(NOT_ENTAILMENT in model.labels for model in opened)

    def on_equal_terms(predictions: Predictions) -> Predictions:
        return predictions.two_way() if any_two_way else predictions

    answers = [on_equal_terms(model.answer(model.parse(pairs, parses, parser))) for model in opened]
    outcomes = [task.outcomes(pairs, each) for each in answers]
    first = outcomes[0]
    rows = [
        {"name": name, "seen": None} | scoring.score(task, pairs, each, seen=model.has_seen(pairs))
        for name, model, each in zip(names, opened, answers, strict=True)
    ]
    for row, other in zip(rows[1:], outcomes[1:], strict=True):
        row |= mcnemar(first.right, other.right)
    baselines = {}
    for key, each in opened[0].baselines.predict(pairs).items():
        right = task.outcomes(pairs, on_equal_terms(each)).right
        baselines[key] = {"name": f"baseline: {NAMES[key]}"} | evaluation.accuracy_of(right)
        baselines[key] |= mcnemar(first.right, right)
    ids = unique_ids(pairs)
    by_pair = map(list, zip(*(o.answers for o in outcomes), strict=True))
    return {
        "pairs": len(first.gold),
        "seen": rows[0]["seen"],
        "two_way": any_two_way or NOT_ENTAILMENT in first.gold,
        "p_value": rows[1]["p_value"],
        "models": rows,
        "baselines": {key: row["accuracy"] for key, row in baselines.items()},
        "baseline_rows": list(baselines.values()),
        "differences": [
            {"id": ids[n], **{side: getattr(pairs[n], side) for side in task.sides}}
            | {"label": gold, "answers": given}
            for n, gold, given in zip(first.example, first.gold, by_pair, strict=True)
            if len(set(given)) > 1
        ],
    }


def mcnemar(first: Array, second: Array) -> dict[str, Any]:
    """McNemar's exact two-sided test, from (B,) whether each of two models is right on each pair.

    Only pairs that just one model gets right count. If the models are equally good, each such pair
    goes either way with probability 1/2, so this is a binomial test.
    """
    from scipy.stats import binomtest

    wins, losses = int((second & ~first).sum()), int((first & ~second).sum())
    return {
        "difference": (wins - losses) / len(first),
        "wins": wins,
        "losses": losses,
        "p_value": float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0,
    }


def _open(
    models: Sequence[Model | Source] | Mapping[str, Model | Source],
) -> tuple[list[str], list[Model]]:
    """The models' names, and the models."""
    if isinstance(models, str | os.PathLike | Model) or len(models) < 2:
        raise InputError("a comparison needs two models or more")
    if isinstance(models, Mapping):
        names, given = list(map(str, models)), list(models.values())
    else:
        given = list(models)
        names = [f"model {n}" if isinstance(m, Model) else str(m) for n, m in enumerate(given, 1)]
    return names, [model if isinstance(model, Model) else load(model) for model in given]
