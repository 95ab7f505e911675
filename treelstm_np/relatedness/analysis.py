"""How entailment labels and relatedness scores go together in a corpus."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np.data.corpora import corpus_name, load_pairs
from treelstm_np.data.memory import Data
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.relatedness.ratings import is_model_labelled
from treelstm_np.scale import PARTS, bin_of, edges, parts_of, width_name
from treelstm_np.tasks.entailment_labels import ALL_LABELS, check_scorable

log = logging.getLogger(__name__)


def analyze(
    data: Data, *, width: float | None = None, reading: ReadOptions | None = None
) -> dict[str, Any]:
    """Tabulate labels against relatedness scores, as `treelstm relatedness analyze` does.

    Args:
        data: Pairs with labels and scores. A corpus name means its training split, as in the paper.
        width: The width of the bins to show in tables and plots. The default is the suggested one.
        reading: Column names, sheet and encoding, for files that need them.

    Returns:
        The report that `--json` prints; `docs/relatedness.md` lists its keys.

    Raises:
        InputError: If no pair has both a label and a score, or `width` is not 1, 1/2, ... 1/10.

    Examples:
        >>> pairs = [("A", "B", "entailment", 4.8), ("C", "D", "neutral", 1.5)]
        >>> analyze(pairs)["medians"]
        {'entailment': 4.8, 'neutral': 1.5}
    """
    shown = None if width is None else width_name(parts_of(width))
    name = os.fspath(data) if isinstance(data, str | os.PathLike) else "the pairs"
    if isinstance(data, str) and (corpus := corpus_name(data)):
        split = (reading and reading.split) or "train"
        name, reading = f"{corpus} {split}", ReadOptions(split=split)
    pairs = load_pairs(data, reading)
    used = [pair for pair in pairs if pair.label is not None and pair.relatedness is not None]
    if not used:
        labelled = sum(pair.label is not None for pair in pairs)
        scored = sum(pair.relatedness is not None for pair in pairs)
        raise InputError(
            f"{name}: the analysis needs pairs with both a label and a relatedness score. Of these "
            f"{len(pairs):,}, {labelled:,} have a label and {scored:,} have a score"
        )
    if left_out := len(pairs) - len(used):
        first = next(pair for pair in pairs if pair.label is None or pair.relatedness is None)
        log.warning(
            f"{name}: {left_out:,} of the {len(pairs):,} pairs lack a label or a score, and are "
            f"left out. The first is at {first.place}."
        )
    check_scorable(ALL_LABELS, used)
    labels = sorted({str(pair.label) for pair in used}, key=ALL_LABELS.index)
    y = np.array([labels.index(str(pair.label)) for pair in used])
    scores = np.array([pair.relatedness for pair in used])
    totals = np.bincount(y)

    bins, purity = {}, {}
    for parts in PARTS:
        bounds = edges(parts).tolist()
        counts = np.zeros((len(bounds) - 1, len(labels)), int)
        np.add.at(counts, (bin_of(scores, parts), y), 1)
        purity[width_name(parts)] = int(counts.max(axis=1).sum()) / len(used)
        bins[width_name(parts)] = [
            {
                "from": bounds[b],
                "to": bounds[b + 1],
                "counts": _by(labels, row),
                "label_given_bin": _by(labels, row / row.sum()) if row.any() else None,
                "bin_given_label": _by(labels, row / totals),
            }
            for b, row in enumerate(counts)
        ]
    suggested = max(purity, key=purity.__getitem__)  # a tie goes to the widest
    return {
        "name": name,
        "pairs": len(used),
        "left_out": left_out,
        "model_labelled": any(map(is_model_labelled, used)),
        "labels": _by(labels, totals),
        "medians": {
            label: round(float(np.median(scores[y == k])), 6) for k, label in enumerate(labels)
        },
        "majority": int(totals.max()) / len(used),
        "purity": purity,
        "suggested_width": suggested,
        "width": shown or suggested,
        "bins": bins,
    }


def _by(labels: Sequence[str], values: Any) -> dict[str, Any]:
    return dict(zip(labels, values.tolist(), strict=True))
