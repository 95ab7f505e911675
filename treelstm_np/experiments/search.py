"""`tune`: rank candidate settings by cross-validation, or on validation pairs."""

import dataclasses
import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from treelstm_np.cells import get_cell
from treelstm_np.data.corpora import Splits, input_files, load_splits
from treelstm_np.data.labels import check_scorable, training_labels
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.experiments.answers import write_answers
from treelstm_np.experiments.cross_validation import Fold, OutOfFold, make_folds
from treelstm_np.experiments.runs import MAX_RUNS, Figures, Run, Runner, Task, model_beside
from treelstm_np.experiments.space import Space, candidates
from treelstm_np.model.model import Model, load
from treelstm_np.model.own_cell import check_fits
from treelstm_np.model.run import parse_splits
from treelstm_np.settings import Settings, check_names, settings_for
from treelstm_np.training.seeds import check_seeds, spread
from treelstm_np.training.transfer import inherit_settings

log = logging.getLogger(__name__)

REPORTS = BEST, RANKING, PREDICTIONS = ("best.json", "ranking.json", "predictions.csv")


def tune(
    data: Data = (),
    dev: Data | None = None,
    *,
    vary: Space | None = None,
    trials: int | None = None,
    cv: int | Literal["year"] | None = None,
    seeds: int = 3,
    metric: Literal["accuracy", "pearson"] | None = None,
    init: Source | Model | None = None,
    mistakes: int = 0,
    keep_models: bool = False,
    labels: Mapping[Any, str] | None = None,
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
    """Search for settings, or cross-validate one set of them, as `treelstm tune` does.

    Args:
        data: As for `train`. Its test pairs are left out.
        dev: Validation pairs to score the candidates on, in place of the data's own.
        vary: For each setting to search, a list of values or a `Range`.
        trials: Draw this many candidates at random, in place of the whole grid.
        cv: A number of folds, or `"year"`. By default candidates are scored on the validation
            pairs if there are any, and otherwise on five folds.
        seeds: How many seeds to train each candidate with.
        metric: What to rank by. The default is accuracy, or Pearson for a model of scores alone.
        init: A model, or its path, that every run fine-tunes.
        mistakes: How many of the best candidate's out-of-fold mistakes to list.
        keep_models: Save every run's model in `out`, so that its answers can be explained.
        labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
        parses: A CoNLL-U or bracketed file to take the trees from.
        parser: The spaCy pipeline to parse with.
        vectors: Word vectors, as for `train`.
        out: A folder for the reports and finished runs. Without it, nothing is written.
        resume: Build on the finished runs in `out`.
        jobs: How many runs to do at a time. The default is one for each thread.
        threads: How many threads to use in all.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        reading: Column names, sheet and encoding, for data that needs them.
        progress: Whether to draw a progress bar on standard error.
        **changes: Settings that hold for every candidate, such as `preset="tai"`.

    Returns:
        The report that `--json` prints; `docs/tuning.md` lists its keys. Its `best` is ready for
        `train(data, **result["best"])`.

    Raises:
        InputError: If the data or a candidate is bad, or `out` may not be written.
        MissingResourceError: If a corpus, parser, vector source or the kernel is not there.

    Examples:
        >>> small = {"preset": "paper-1", "hidden": 8, "epochs": 1, "seeds": 1, "jobs": 1}
        >>> tune(vary={"rate": [1e-9, 0.01]}, **small)["best"]["rate"]
        0.01
    """
    check_seeds(seeds)
    seed = Settings(seed=changes.get("seed") or 0).seed
    tried = candidates(vary or {}, trials, seed)
    initial = init if init is None or isinstance(init, Model) else load(init, backend=backend)
    settings = [_settings(changes | candidate, initial, backend) for candidate in tried]
    ranked_by = _metric(metric, settings)
    if dev is not None and cv is not None:
        raise InputError("--dev and --folds are two ways to score a candidate: choose one")
    if keep_models and out is None:
        raise InputError("keep_models needs --out, the folder to keep them in")
    runner = Runner(jobs, threads, backend, progress)

    splits = load_splits(data, dev, None, reading, labels=labels, with_test=False)
    if cv is not None:
        splits = dataclasses.replace(splits, dev=[])
    check_scorable(training_labels(splits.train), splits.dev)
    if ranked_by == "pearson" and all(p.relatedness is None for p in splits.dev or splits.train):
        raise InputError("ranking by Pearson needs pairs with relatedness scores")
    folds = [] if splits.dev else make_folds(splits.train, cv, seed)
    years = f" by year ({', '.join(fold.name for fold in folds)})" if cv == "year" else ""
    method = f"{len(folds)}-fold cross-validation{years}"
    if not folds:
        method = f"{len(splits.dev):,} validation pairs"
        if mistakes:
            raise InputError("the mistakes that are listed are out-of-fold ones: give --folds")
    parts = len(folds) or 1
    per = parts * seeds  # runs for each candidate
    if (count := len(tried) * per) > MAX_RUNS:
        raise InputError(f"this search has {count:,} runs, and the limit is {MAX_RUNS:,}")
    log.info(f"Scoring by {method}.")
    log.info(f"Runs: {len(tried):,} candidates x {parts} splits x {seeds} seeds = {count:,}.")

    inputs = [input_files(data), input_files(dev), parses, vectors, init]
    with runner.working_in(out, REPORTS, resume=resume, inputs=inputs):
        tasks: dict[tuple[str, str], list[Task]] = {}  # parsed once for each kind of tree
        for each in settings:
            if (each.trees, each.cell) not in tasks:
                parsed = parse_splits(each, splits, initial, parses, parser, vectors)
                tasks[each.trees, each.cell] = _tasks(*parsed, folds=folds, initial=initial)
        runs = [
            Run(dataclasses.replace(each, seed=seed + s), task)
            for each in settings
            for task in tasks[each.trees, each.cell]
            for s in range(seeds)
        ]
        figures = _grouped(runner.run(runs, "tuning", keep_models=keep_models), per)

        rows = [_row(*each, ranked_by) for each in zip(tried, figures, strict=True)]
        means = [row["score"]["mean"] if row["score"] else -np.inf for row in rows]
        order = sorted(range(len(rows)), key=lambda n: -means[n])
        if rows[best := order[0]]["score"] is None:
            raise InputError(f"no candidate has a score: {rows[best]['failure']}")
        baselines = [run["baselines"] for run in figures[best]]
        given = [name for name, value in (changes | tried[best]).items() if value is not None]
        result = {
            "metric": ranked_by,
            "method": method,
            "seeds": seeds,
            "ranking": [rows[n] for n in order],
            "baselines": {k: float(np.mean([each[k] for each in baselines])) for k in baselines[0]},
            "best": {name: getattr(settings[best], name) for name in ("preset", *given)},
        }
        if folds:
            held_out = OutOfFold(splits.train, folds, _grouped(figures[best], seeds))
            result |= held_out.report(mistakes)
            if runner.folder:
                first_seeds = _grouped(runs, per)[best][::seeds]
                kept = [str(model_beside(runner.folder.runs / run.key)) for run in first_seeds]
                columns = held_out.columns(kept if keep_models else None)
                write_answers(runner.folder.report_path(PREDICTIONS), held_out.pairs, columns)
        runner.save(BEST, json.dumps(result["best"], indent=2))
        runner.save(RANKING, json.dumps(result, indent=2, default=lambda value: value.item()))
    return result


def _settings(changes: dict[str, Any], initial: Model | None, backend: str) -> Settings:
    """One candidate's settings, checked before any run starts."""
    preset = changes.pop("preset", None)
    check_names(changes)
    if initial:
        settings = inherit_settings(initial.settings, preset, changes)
    else:
        settings = settings_for(preset, **changes)
    get_cell(settings.cell, backend)
    check_fits(settings)
    return settings


def _metric(given: str | None, settings: Sequence[Settings]) -> str:
    metric = given or ("accuracy" if all(s.entailment_weight for s in settings) else "pearson")
    if metric not in ("accuracy", "pearson"):
        raise InputError(f"the metric is accuracy or pearson, not {metric!r}")
    if metric == "pearson" and not all(
        s.relatedness_weight or "relatedness_weight" in s.automatic for s in settings
    ):
        raise InputError("ranking by Pearson needs settings that learn relatedness, such as tai")
    return metric


def _tasks(
    splits: Splits, source: Any, vectors: Any, folds: Sequence[Fold], initial: Model | None
) -> list[Task]:
    """One task for the validation pairs, or one for each fold."""
    if not folds:
        return [Task(splits.train, splits.dev, [], source, vectors, initial)]
    pairs = splits.train
    # Each run holds out its own validation pairs, so the scored fold never chooses the epoch.
    return [
        Task([pairs[n] for n in train], [], [pairs[n] for n in scored], source, vectors, initial)
        for _, train, scored in folds
    ]


def _grouped(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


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
