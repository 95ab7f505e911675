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

SEEDS = (0, 1, 2)
SNLI_TRAINING_LINES = 9000
CONTRACT_FOLDS = 5
SUITES = ("everyday", "legal")
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-logic": {"logic": False},
    "no-augmentation": {"rule_pairs": 0},
    "no-recurrence": {"recurrence": False},
    "chains": {"structure": "chain"},
    "bags": {"structure": "bag"},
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


def two_way(model: Model, pairs: Sequence[Pair]) -> float:
    """The percentage of pairs on which the model is right about entailment or not."""
    yes = model.predict_many(pairs).probabilities[:, model.labels.index(ENTAILMENT)] > 0.5
    return float(100 * np.mean(yes == [pair.label == ENTAILMENT for pair in pairs]))


def knock_out(model: Model, pairs: Sequence[Pair], names: str) -> dict[str, float]:
    """Set some of the trained cells' weights to zero, and see what becomes of the answers."""
    before = model.predict_many(pairs).chosen
    kept = [network.parameters.values.copy() for network in model.networks]
    for network in model.networks:
        for name in names:
            network.parameters.weights["cell0"][name][:] = 0
    after = np.array(model.predict_many(pairs).chosen)
    for network, values in zip(model.networks, kept, strict=True):
        network.parameters.values[:] = values
    return {
        f"changed with {names} = 0": 100 * np.mean(after != before),
        f"accuracy with {names} = 0": 100 * np.mean(after == [pair.label for pair in pairs]),
    }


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
        row |= {name: two_way(model, pairs) for name, pairs in sets.items()}
        if path.name.startswith(("rte3-default", "sick-default")):
            row |= knock_out(model, splits.test, "WUb") | knock_out(model, splits.test, "U")
        rows.append(row)
    sizes = [len(splits.test) for splits in folds]
    return {key: float(np.average([row[key] for row in rows], weights=sizes)) for key in rows[0]}


@click.command(help=__doc__)
@click.argument("corpus", type=click.Choice(["rte3", "sick", "snli", "contracts"]))
@click.option("--file", metavar="FILE", help="SNLI's dev file, or ContractNLI's evidence.")
@click.option("--vectors", metavar="FILE", help="Word vectors.  [default: spaCy's]")
@click.option("--challenge", multiple=True, metavar="FILES", help="More pairs to score, two-way.")
@click.option("--ablations", is_flag=True, help="Also train with one part missing at a time.")
@click.option("--only", type=click.Choice(list(ABLATIONS)), multiple=True, help="Just these.")
@click.option("--init", metavar="MODEL", help="Fine-tune this model.")
@click.option("--out", type=Path, default="build/accuracy", show_default=True)
def main(
    corpus: str,
    file: str,
    vectors: str | None,
    challenge: Sequence[str],
    ablations: bool,
    only: Sequence[str],
    init: str | None,
    out: Path,
) -> None:
    by_file = {"snli": snli, "contracts": contracts}
    folds = by_file[corpus](file) if corpus in by_file else [load_splits([corpus], None, None)]
    sets = {name: load_pairs(name) for name in SUITES if corpus != "contracts"}
    sets |= {Path(pattern).name: challenge_pairs(pattern) for pattern in challenge}
    first = f"from-{Path(init).stem}" if init else "default"
    for variant in only or (first, *(ABLATIONS if ablations else ())):
        options = ABLATIONS.get(variant, {}) | {"vectors": vectors, "init": init, "threads": 1}
        seeds = [
            measure(folds, sets, out / f"{corpus}-{variant}-{seed}", seed=seed, **options)
            for seed in SEEDS
        ]
        click.echo(f"\n{corpus}, {variant}: mean and standard deviation over seeds {SEEDS}")
        for key in seeds[0]:
            values = [figures[key] for figures in seeds]
            click.echo(f"  {key:24} {np.mean(values):8.4f} ± {np.std(values, ddof=1):.4f}")


if __name__ == "__main__":
    main()
