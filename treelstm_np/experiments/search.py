"""`tune`: rank candidate settings by cross-validation, or on validation pairs."""

import json
import logging
import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from treelstm_np.cells import get_cell
from treelstm_np.data.corpora import Splits, corpus_name, report
from treelstm_np.data.labels import check_scorable, training_labels
from treelstm_np.data.parsing.parsers import choose_source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.unseen import is_test, read_all
from treelstm_np.data.vectors import default_vectors, open_vectors
from treelstm_np.errors import InputError
from treelstm_np.experiments.runs import MAX_RUNS, Figures, Run, Runner, Task, check_seeds, spread
from treelstm_np.experiments.space import Space, candidates
from treelstm_np.model.model import parse_for
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings, settings_for
from treelstm_np.training.folds import assign_folds
from treelstm_np.training.inputs import Data, Source, as_pair

log = logging.getLogger(__name__)

DEFAULT_FOLDS = 5
Fold = tuple[list[int], list[int], list[int]]  # positions to train on, validate on and score


def tune(
    data: Data = (),
    dev: Data | None = None,
    *,
    vary: Space | None = None,
    trials: int | None = None,
    cv: int | Literal["year"] | None = None,
    seeds: int = 3,
    metric: Literal["accuracy", "pearson"] | None = None,
    parses: Source | None = None,
    parser: str | None = None,
    vectors: Source | None = None,
    out: Source | None = None,
    resume: bool = False,
    jobs: int | None = None,
    threads: int | None = None,
    backend: str = "cython",
    reading: ReadOptions | None = None,
    progress: bool = False,
    **changes: Any,
) -> dict[str, Any]:
    """Search for settings, as `treelstm tune` does. `train(data, **result["best"])` uses the best.

    `vary` gives each setting a list of values or a `Range`. The search is a grid, or `trials`
    random draws. `cv` is a number of folds, or "year"; left out, candidates are scored on the
    validation pairs if there are any. `changes` hold for every candidate, such as `preset="tai"`.
    """
    check_seeds(seeds)
    seed = Settings(seed=changes.get("seed") or 0).seed
    tried = candidates(vary or {}, trials, seed)
    settings = [settings_for(**(changes | candidate)) for candidate in tried]
    for cell in {each.cell for each in settings}:
        get_cell(cell, backend)
    metric = metric or ("accuracy" if all(s.entailment_weight for s in settings) else "pearson")
    if metric not in ("accuracy", "pearson"):
        raise InputError(f"the metric is accuracy or pearson, not {metric!r}")
    if metric == "pearson" and not all(
        s.relatedness_weight or "relatedness_weight" in s.automatic for s in settings
    ):
        raise InputError("ranking by Pearson needs settings that learn relatedness, such as tai")
    if dev is not None and cv is not None:
        raise InputError("--dev and --folds are two ways to score a candidate: choose one")
    runner = Runner(
        out, resume=resume, jobs=jobs, threads=threads, backend=backend, progress=progress
    )

    sources = _listed(data) if data != () else ["synthetic"]
    own = _read(sources, reading)
    train = [pair for pair in own if pair.split != "dev"]
    validation = [pair for pair in own if pair.split == "dev" and cv is None]
    if dev is not None:
        given = _read(_listed(dev), reading)
        validation = [pair for pair in given if pair.split == "dev"] or given
    check_scorable(training_labels(train), validation)
    pairs = [*train, *validation]
    if metric == "pearson" and all(pair.relatedness is None for pair in validation or train):
        raise InputError("ranking by Pearson needs pairs with relatedness scores")
    folds, method = _plan(train, len(validation), cv, seed)
    if (count := len(tried) * len(folds) * seeds) > MAX_RUNS:
        raise InputError(f"this search has {count:,} runs, and the limit is {MAX_RUNS:,}")
    report(Splits("the pairs given", train, validation, []))
    log.info(f"Scoring by {method}.")
    log.info(f"Runs: {len(tried):,} candidates x {len(folds)} splits x {seeds} seeds = {count:,}.")

    synthetic = all(isinstance(s, str) and corpus_name(s) == "synthetic" for s in sources)
    tasks: dict[tuple[str, str], list[Task]] = {}  # parsed once for each kind of tree
    for each in settings:
        if (each.trees, each.cell) not in tasks:
            source = choose_source(
                each.trees, parser=parser, parses=parses, pairs=pairs, synthetic=synthetic
            )
            table = default_vectors(source) if vectors is None else open_vectors(vectors)
            parsed = parse_for(each, source, pairs, parses, parser)
            tasks[each.trees, each.cell] = [
                Task(
                    [parsed[n] for n in a],
                    [parsed[n] for n in b],
                    [parsed[n] for n in c],
                    source,
                    table,
                )
                for a, b, c in folds
            ]
    runs = [
        Run(settings_for(**dict[str, Any](changes | candidate, seed=seed + s)), task)
        for candidate, each in zip(tried, settings, strict=True)
        for task in tasks[each.trees, each.cell]
        for s in range(seeds)
    ]
    figures = runner.run(runs, "tuning")

    per = len(folds) * seeds
    rows = [_row(c, figures[n * per : (n + 1) * per], metric) for n, c in enumerate(tried)]
    rows.sort(key=lambda row: np.inf if row["score"] is None else -row["score"]["mean"])
    if rows[0]["score"] is None:
        raise InputError(f"no candidate has a score: {rows[0]['failure']}")
    finished = [run["baselines"] for run in figures if "baselines" in run]
    result = {
        "metric": metric,
        "method": method,
        "seeds": seeds,
        "ranking": rows,
        "baselines": {k: float(np.mean([each[k] for each in finished])) for k in finished[0]},
        "best": _to_save(changes | rows[0]["settings"]),
    }
    runner.save("best.json", json.dumps(result["best"], indent=2))
    runner.save("ranking.json", json.dumps(result, indent=2, default=lambda value: value.item()))
    return result


def _listed(data: Data) -> list[Any]:
    return [data] if isinstance(data, str | os.PathLike) else list(data)


def _read(items: Sequence[Any], reading: ReadOptions | None) -> list[Pair]:
    """The pairs of files, corpora or tuples. Test pairs get no further than this."""
    pairs: list[Pair] = []
    for n, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            if not (found := read_all(item, reading)):
                raise InputError(
                    f"{item} is a test split, which tuning never sees. "
                    "If it is not, take `test` out of its name or its split column"
                )
            pairs += found
        elif not is_test(pair := as_pair(item, f"pair {n + 1}")):
            pairs.append(pair)
    if not pairs:
        raise InputError("there are no pairs to tune on")
    return pairs


def _plan(
    train: Sequence[Pair], held: int, cv: int | str | None, seed: int
) -> tuple[list[Fold], str]:
    """The splits of `train` and the `held` validation pairs after it, and their description."""
    if held:
        validation = list(range(len(train), len(train) + held))
        return [(list(range(len(train))), validation, [])], f"{held:,} validation pairs"
    if cv == "year":
        if undated := next((pair for pair in train if not pair.year), None):
            raise InputError(f"{undated.place}: folding by year needs a year, as COLIEE's ids have")
        fold_of = np.array([pair.year for pair in train])
    else:
        count = DEFAULT_FOLDS if cv is None else cv
        if not isinstance(count, int) or count < 2:
            raise InputError(f"folds is a number from 2 up, or `year`, not {cv!r}")
        fold_of = assign_folds(train, min(count, len(train)), seed)
        if len(set(fold_of)) < count:
            raise InputError(f"{len(set(fold_of))} distinct texts cannot fill {count} folds")
    names = np.unique(fold_of)
    if len(names) < 2:
        raise InputError(f"folding by year needs two years or more, and there is only {names[0]}")
    # No validation pairs: each run holds out its own, so the scored fold never chooses the epoch.
    folds: list[Fold] = [
        (np.flatnonzero(fold_of != name).tolist(), [], np.flatnonzero(fold_of == name).tolist())
        for name in names
    ]
    years = f" by year ({', '.join(names)})" if cv == "year" else ""
    return folds, f"{len(folds)}-fold cross-validation{years}"


def _row(candidate: dict[str, Any], runs: Sequence[Figures], metric: str) -> dict[str, Any]:
    """One line of the ranking. A candidate that failed once has no score."""
    row = {"settings": candidate, "score": None}
    if any("diverged" in run for run in runs):
        return row | {"failure": "the loss stopped being finite"}
    values = [run["scored" if "scored" in run else "validation"].get(metric) for run in runs]
    if None in values:
        return row | {"failure": "no Pearson, as the relatedness is not learnt or is constant"}
    epochs = [epoch for run in runs for epoch in run["best_epochs"]]
    return row | {"score": spread(values), "best_epoch": float(np.median(epochs))}


def _to_save(changes: dict[str, Any]) -> dict[str, Any]:
    """The preset and what differs from it, as plain values that `train` takes."""
    settings = settings_for(**changes)
    names = ["preset", *(name for name, value in changes.items() if value is not None)]
    return {name: getattr(settings, name) for name in names}
