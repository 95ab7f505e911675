"""Measure the default model: the tables of `docs/aligned.md`.

    python -m benchmarks.accuracy rte3 --ablations --challenge help-*.tsv --challenge diagnostic.tsv
    python -m benchmarks.accuracy sick --vectors glove.txt
    python -m benchmarks.accuracy snli --file snli_1.0_dev.jsonl
    python -m benchmarks.accuracy contracts --file contract-nli-dev.jsonl

Models are kept in `--out`, so a second call carries on where the first one stopped.
"""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from treelstm_np import Model, Pair, train
from treelstm_np.data.corpora import Splits, load_pairs, load_splits
from treelstm_np.data.readers import ReadOptions
from treelstm_np.pairs import ENTAILMENT

SURE = 0.9  # the probability from which an answer counts as sure
SNLI_TRAINING_LINES = 9000
CONTRACT_FOLDS = 5
SUITES = ("everyday", "statutes")
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-logic": {"logic": False},
    "no-augmentation": {"rule_pairs": 0},
    "no-recurrence": {"recurrence": False},
}


def line_of(pair: Pair) -> int:
    """The line of its file that a pair came from."""
    return int(pair.place.rpartition(":")[2])


def snli(path: str) -> list[Splits]:
    """The first lines of SNLI's dev file to learn from, and the rest to score."""
    pairs = [dataclasses.replace(pair, split=None) for pair in load_pairs(path, need_labels=True)]
    first = [pair for pair in pairs if line_of(pair) <= SNLI_TRAINING_LINES]
    return [Splits("snli", first, [], pairs[len(first) :])]


def contracts(path: str) -> list[Splits]:
    """Folds of ContractNLI's evidence, such that no contract is in two."""
    names = [json.loads(line)["contract"] for line in Path(path).read_bytes().splitlines()]
    fold_of = {name: n % CONTRACT_FOLDS for n, name in enumerate(sorted(set(names)))}
    folds: list[list[Pair]] = [[] for _ in range(CONTRACT_FOLDS)]
    for pair in load_pairs(path, need_labels=True):
        folds[fold_of[names[line_of(pair) - 1]]].append(dataclasses.replace(pair, split=None))
    return [
        Splits("contracts", [p for other in folds if other is not fold for p in other], [], fold)
        for fold in folds
    ]


def challenge_pairs(pattern: str) -> list[Pair]:
    """Files of HELP, which has its own names for columns, or any other files of pairs."""
    is_help = Path(pattern).name.startswith("help")
    columns = ReadOptions(text_column="ori_sentence", hypothesis_column="new_sentence")
    return load_pairs(pattern, columns if is_help else None, need_labels=True)


def two_way(model: Model, name: str, pairs: Sequence[Pair]) -> dict[str, float]:
    """Percentages: right about entailment or not, the bare rule's, sure, and right when sure."""
    answers = model.predict_many(pairs)
    p = answers.probabilities[:, model.labels.index(ENTAILMENT)]
    gold = np.array([pair.label == ENTAILMENT for pair in pairs])
    right, sure = (p > 0.5) == gold, np.maximum(p, 1 - p) >= SURE
    figures = {name: right, f"{name}: sure": sure, f"{name}: right if sure": right[sure]}
    if answers.by_rule:
        figures[f"{name}: bare rule"] = (np.array(answers.by_rule) == ENTAILMENT) == gold
    return {key: 100 * each.mean() if each.size else np.nan for key, each in figures.items()}


def measure(
    folds: Sequence[Splits], sets: dict[str, list[Pair]], path: Path, **options: Any
) -> dict[str, float]:
    """One seed's figures by name, as means over the folds, weighted by their sizes."""
    rows = []
    for n, splits in enumerate(folds):
        model = train(splits, out=f"{path}-{n}.safetensors", resume=True, **options)
        test = model.report["test"]
        fractions = {"accuracy": test["accuracy"], **model.report["baselines"]}
        row = {name: 100 * fraction for name, fraction in fractions.items()}
        row |= {key: test[key] for key in ("pearson", "mse", "calibration_error") if key in test}
        for name, pairs in sets.items():
            row |= two_way(model, name, pairs)
        if path.name.startswith("rte3-default"):
            row |= two_way(model, "rte3", splits.test)
        rows.append(row)
    sizes = [len(splits.test) for splits in folds]
    return {key: float(np.average([row[key] for row in rows], weights=sizes)) for key in rows[0]}


@click.command(help=__doc__)
@click.argument("corpus", type=click.Choice(["rte3", "sick", "snli", "contracts"]))
@click.option(
    "--file",
    metavar="FILE",
    help="SNLI's dev file, ContractNLI's evidence, or a corpus's own files.",
)
@click.option("--vectors", metavar="FILE", help="Word vectors.  [default: spaCy's]")
@click.option("--challenge", multiple=True, metavar="FILES", help="More pairs to score, two-way.")
@click.option("--ablations", is_flag=True, help="Also train with one part missing at a time.")
@click.option("--only", type=click.Choice(list(ABLATIONS)), multiple=True, help="Just these.")
@click.option("--init", metavar="MODEL", help="Fine-tune this model.")
@click.option("--seeds", default=3, show_default=True)
@click.option("--out", type=Path, default="build/accuracy", show_default=True)
def main(
    corpus: str,
    file: str,
    vectors: str | None,
    challenge: Sequence[str],
    ablations: bool,
    only: Sequence[str],
    init: str | None,
    seeds: int,
    out: Path,
) -> None:
    by_file = {"snli": snli, "contracts": contracts}
    folds = by_file[corpus](file) if corpus in by_file else [load_splits([file or corpus])]
    sets = {name: load_pairs(name) for name in SUITES if corpus == "rte3"}
    sets |= {Path(pattern).name: challenge_pairs(pattern) for pattern in challenge}
    first = f"from-{Path(init).stem}" if init else "default"
    for variant in only or (first, *(ABLATIONS if ablations else ())):
        options = ABLATIONS.get(variant, {}) | {"vectors": vectors, "init": init, "threads": 1}
        runs = [
            measure(folds, sets, out / f"{corpus}-{variant}-{seed}", seed=seed, **options)
            for seed in range(seeds)
        ]
        click.echo(f"\n{corpus}, {variant}: mean and standard deviation over {seeds} seeds")
        for key in runs[0]:
            values = [figures[key] for figures in runs]
            spread = f" ± {np.std(values, ddof=1):.4f}" if seeds > 1 else ""
            click.echo(f"  {key:40} {np.mean(values):8.4f}{spread}")


if __name__ == "__main__":
    main()
