"""Inter-rater agreement, and agreement with a gold file."""

import logging
import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from treelstm_np.data.memory import Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.relatedness.ratings import check_same_sentences, is_model_labelled, read_ratings
from treelstm_np.scale import HALF_STEPS, nearest_step, over_one_point

log = logging.getLogger(__name__)

WEIGHTS = {"kappa": None, "linear": "linear", "quadratic": "quadratic"}


def read_sheets(paths: Sequence[Source], reading: ReadOptions | None) -> dict[str, dict[str, Pair]]:
    """Each file's rows, under the name by which it was given."""
    tables = {os.fspath(path): read_ratings(path, reading) for path in paths}
    for a, b in combinations(paths, 2):
        if Path(a).resolve() == Path(b).resolve():
            raise InputError(f"{b}: this file is given twice")
    check_same_sentences(tables.values())
    return tables


def agreement(
    sheets: Sequence[Source], gold: Source | None = None, *, reading: ReadOptions | None = None
) -> dict[str, Any]:
    """Measure inter-rater agreement, as `treelstm relatedness agreement` does.

    Each two files are compared on the pairs that both have scored.

    Args:
        sheets: The raters' files.
        gold: A file of gold scores to compare each rater with.
        reading: Column names, sheet and encoding, for files that need them.

    Returns:
        The report that `--json` prints; `docs/relatedness.md` lists its keys.

    Raises:
        InputError: If there are fewer than two files, or no id has a score in two of them.
    """
    paths = [*sheets, *([] if gold is None else [gold])]
    if len(paths) < 2:
        raise InputError("agreement takes two sheets or more, or one sheet and a gold file")
    tables = read_sheets(paths, reading)
    scores = {
        name: {key: row.relatedness for key, row in table.items() if row.relatedness is not None}
        for name, table in tables.items()
    }
    raters = list(tables)[: len(sheets)]
    for name in raters:
        if odd := [tables[name][key] for key, s in scores[name].items() if 2 * s % 1]:
            log.warning(
                f"{odd[0].place}: {odd[0].relatedness:g} is not a half-point step ({len(odd):,} "
                "such in this sheet). Kappa counts the nearest step."
            )
    comparisons = [
        {"a": a, "b": b} | kappas(scores[a], scores[b]) for a, b in combinations(tables, 2)
    ]
    if not any(comparison["pairs"] for comparison in comparisons):
        raise InputError(f"no id has a score in more than one of {', '.join(tables)}")

    rows = {key: row for name in raters for key, row in tables[name].items()}
    disagreements, too_few = [], []
    for key, row in rows.items():
        given = {name: scores[name][key] for name in tables if key in scores[name]}
        if len(given) < 2:
            too_few.append(row.id)
        elif over_one_point(max(given.values()) - min(given.values())):
            sentences = {"text": row.text or None, "hypothesis": row.hypothesis or None}
            disagreements.append({"id": row.id, **sentences, "scores": given})
    return {
        "pairs": len(rows),
        "rated": {name: len(scores[name]) for name in raters},
        "between_raters": [c for c in comparisons if c["b"] in raters],
        "against_gold": [c for c in comparisons if c["b"] not in raters],
        "disagreements": disagreements,
        "not_compared": too_few,
        "model_labelled": [n for n, t in tables.items() if any(map(is_model_labelled, t.values()))],
    }


def kappas(a: Mapping[str, float], b: Mapping[str, float]) -> dict[str, Any]:
    """Cohen's kappa, plain and weighted. It is `None` if every score is the same."""
    from sklearn.metrics import cohen_kappa_score

    shared = [key for key in a if key in b]
    x, y = (nearest_step([scores[key] for key in shared]) for scores in (a, b))
    if len({*x, *y}) < 2:
        return {"pairs": len(shared)} | dict.fromkeys(WEIGHTS)
    # Without `labels`, an unused step would be dropped, which would change the weights' distances.
    return {"pairs": len(shared)} | {
        name: float(cohen_kappa_score(x, y, labels=range(HALF_STEPS), weights=weights))
        for name, weights in WEIGHTS.items()
    }
