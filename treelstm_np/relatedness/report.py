"""Test the paper's claims on a trained cascade: score each module alone, and both together."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cascade.stages import QUARTERS, TOLERANCES
from treelstm_np.data.corpora import load_test_pairs
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError, option
from treelstm_np.model.model import Model
from treelstm_np.pairs import Pair
from treelstm_np.scale import SLACK, bin_of, edges, over_one_point
from treelstm_np.tasks import get_task, scoring
from treelstm_np.tasks.entailment_labels import check_scorable
from treelstm_np.training.predictions import Predictions

GOLD_CLASS = (2, 3)  # the pairs of the paper's Figures 12 and 13, ends included
HALVES = 2  # the bins of those figures


def cascade_report(
    model: Model,
    data: Data,
    *,
    joint: Model | None = None,
    parses: Source | None = None,
    parser: str | None = None,
    reading: ReadOptions | None = None,
    repeats: int = 3,
) -> dict[str, Any]:
    """Measure each stage of a cascade, as `treelstm relatedness cascade` does.

    Args:
        model: A model of the `cascade` preset.
        data: Pairs with labels and scores. Of data with splits, the test split.
        joint: A model that learnt both tasks in one network, to compare with.
        parses: A file of trees, to use in place of the model's parser.
        parser: A spaCy pipeline, to use in place of the model's own.
        reading: Column names, sheet and encoding, for files that need them.
        repeats: Each time is the best of this many runs. Parsing is not timed.

    Returns:
        The report that `--json` prints; `docs/relatedness.md` lists its keys.

    Raises:
        InputError: If a model is of the wrong kind, or the pairs have no scores.
    """
    if (cascade := model.cascade) is None:
        raise InputError(
            f"this is a model of the {model.settings.preset} preset, and not a cascade: "
            f"train one with {option('preset', 'cascade')}"
        )
    if joint and (joint.cascade or not joint.settings.relatedness_weight):
        raise InputError(
            "the joint model must learn relatedness in its own network: "
            "train it with a relatedness_weight above 0"
        )
    unparsed = load_test_pairs(data, reading)
    check_scorable(model.labels, unparsed)
    gold = np.array([pair.relatedness for pair in unparsed], float)  # None is NaN
    if np.isnan(gold).all():
        raise InputError("the report needs relatedness scores, and these pairs have none")
    pairs = model.parse(unparsed, parses, parser)

    def figures(probabilities: Array, scores: Array) -> dict[str, Any]:
        return _figures(pairs, gold, Predictions(model.labels, probabilities, scores))

    structural = model.ask_networks(pairs).probabilities
    first = cascade.first_scores([p.trees for p in pairs], model.lexicon.embed, model.settings)
    stages = cascade.finish(first, structural.__getitem__)
    from_bins = np.eye(len(model.labels))[cascade.label_of_bin][bin_of(first, QUARTERS)]
    from_labels = np.array(cascade.score_of_label)[structural.argmax(axis=1)]
    systems = {
        "distributional": figures(from_bins, first),
        "structural": figures(structural, from_labels),
        "cascade": figures(stages.probabilities, stages.revised),
    }
    if joint:
        answers = joint.answer(joint.parse(unparsed, parses, parser))
        systems["joint"] = _figures(pairs, gold, answers)

    curve = []
    for tolerance, band in zip(TOLERANCES, cascade.other_bands, strict=True):
        sent = band.borderline(first)
        mixed = figures(np.where(sent[:, None], structural, band.settle(first)), first)
        curve.append(
            {"tolerance": tolerance, "low": band.low, "high": band.high}
            | {"sent": float(sent.mean()), "accuracy": mixed["accuracy"]}
        )
    # The caches are warm by now. Alternating the two spreads any change in load over both.
    times = [
        [_seconds(answer, pairs) for answer in (model.ask_networks, model.answer)]
        for _ in range(repeats)
    ]
    alone, together = np.min(times, axis=0).tolist()
    return {
        "pairs": len(pairs),
        "scored": int(np.isfinite(gold).sum()),
        "band": [cascade.band.low, cascade.band.high],
        "amounts": dict(zip(model.labels, cascade.amounts, strict=True)),
        "sent": float(stages.sent.mean()),
        "systems": systems,
        "gold_class": gold_class(gold, first, stages.revised),
        "curve": curve,
        "seconds": {"structural": alone, "cascade": together},
        "time_saved": 1 - together / alone,
    }


def gold_class(gold: Array, before: Array, after: Array) -> dict[str, Any]:
    """Where the pairs with a gold score from 2 to 3 were put, before and after revision."""

    def within(scores: Array) -> Array:
        inside: Array = (scores >= GOLD_CLASS[0] - SLACK) & (scores <= GOLD_CLASS[1] + SLACK)
        return inside

    chosen, bounds = within(gold), edges(HALVES).tolist()
    report: dict[str, Any] = {"pairs": int(chosen.sum()), "edges": bounds}
    for name, scores in (("before", before[chosen]), ("after", after[chosen])):
        report[name] = {
            "counts": np.bincount(bin_of(scores, HALVES), minlength=len(bounds) - 1).tolist(),
            "within": int(within(scores).sum()),
            "over_one_point": int(over_one_point(scores - gold[chosen]).sum()),
        }
    return report


def _figures(pairs: Sequence[Pair], gold: Array, predictions: Predictions) -> dict[str, Any]:
    scores = scoring.score(get_task("entailment"), pairs, predictions)
    errors = np.asarray(predictions.relatedness) - gold  # a NaN, for no gold score, is not counted
    kept = {key: scores[key] for key in ("accuracy", "pearson", "spearman", "mse")}
    return kept | {"over_one_point": int(over_one_point(errors).sum())}


def _seconds(answer: Callable[[Sequence[Pair]], object], pairs: Sequence[Pair]) -> float:
    start = time.perf_counter()
    answer(pairs)
    return time.perf_counter() - start
