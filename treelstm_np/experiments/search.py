"""`tune`: rank candidate settings by cross-validation, or on validation pairs."""

import dataclasses
import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from treelstm_np.cells import is_own
from treelstm_np.data.corpora import Splits, input_files, load_splits
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError, option
from treelstm_np.experiments.answers import Columns, write_answers
from treelstm_np.experiments.cross_validation import Fold, OutOfFold, make_folds
from treelstm_np.experiments.runs import MAX_RUNS, Figures, Run, Runner, model_beside
from treelstm_np.experiments.space import Space, candidates
from treelstm_np.model.material import Material, gather
from treelstm_np.model.model import Model, load
from treelstm_np.model.request import Request
from treelstm_np.pairs import NOT_ENTAILMENT
from treelstm_np.settings import Settings
from treelstm_np.training.seeds import check_seeds, spread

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
    by: str | Sequence[str] = (),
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
        by: Break its out-of-fold accuracy down by `"task"`, `"length"`, `"size"` or `"year"`.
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
    requests = [_request(changes | candidate, initial, backend) for candidate in tried]
    if dev is not None and cv is not None:
        raise InputError(f"{option('dev')} and folds are two ways to score a candidate: choose one")
    if keep_models and out is None:
        raise InputError(f"keep_models needs {option('out')}, the folder to keep them in")
    runner = Runner(jobs, threads, backend, progress)

    corpus, request = requests[0].with_corpus(data)
    splits = load_splits(corpus, dev, None, reading, labels=labels, with_test=False)
    task = request.task_for(splits)
    settings = [each.settings(task, has_dev=bool(splits.dev) and cv is None) for each in requests]
    ranked_by = _metric(metric, settings)
    if cv is not None:
        splits = dataclasses.replace(splits, dev=[])
    task.check_scorable(task.labels(splits.train), splits.dev)
    for name in [by] if isinstance(by, str) else by:
        task.groups_by(name, splits.train)
    if ranked_by == "pearson" and all(p.relatedness is None for p in splits.dev or splits.train):
        raise InputError("ranking by Pearson needs pairs with relatedness scores")
    folds = [] if splits.dev else make_folds(task, splits.train, cv, seed)
    years = f" by year ({', '.join(fold.name for fold in folds)})" if cv == "year" else ""
    method = f"{len(folds)}-fold cross-validation{years}"
    if not folds:
        method = f"{len(splits.dev):,} validation {task.noun}"
        if mistakes or by:
            raise InputError("mistakes and breakdowns are of out-of-fold answers, and need folds")
    parts = len(folds) or 1
    per = parts * seeds  # runs for each candidate
    if (count := len(tried) * per) > MAX_RUNS:
        raise InputError(f"this search has {count:,} runs, and the limit is {MAX_RUNS:,}")
    log.info(f"Scoring by {method}.")
    log.info(f"Runs (candidates x splits x seeds): {len(tried):,} x {parts} x {seeds} = {count:,}.")

    inputs = [input_files(data), input_files(dev), parses, vectors, init]
    with runner.working_in(out, REPORTS, resume=resume, inputs=inputs):
        parsed: dict[tuple[str, str], list[Material]] = {}  # parsed once for each kind of tree
        for each in settings:
            if (each.trees, each.cell) not in parsed:
                whole = gather(task, each, splits, initial, parses, parser, vectors)
                parsed[each.trees, each.cell] = _by_fold(whole, folds)
        runs = [
            Run(dataclasses.replace(each, seed=seed + s), material)
            for each in settings
            for material in parsed[each.trees, each.cell]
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
            "examples": task.noun,
            "seeds": seeds,
            "ranking": [rows[n] for n in order],
            "baselines": {k: float(np.mean([each[k] for each in baselines])) for k in baselines[0]},
            "best": {name: getattr(settings[best], name) for name in ("preset", *given)},
        }
        held_out = None
        if folds:
            held_out = OutOfFold(task, splits.train, folds, _grouped(figures[best], seeds))
            result |= held_out.report(mistakes=mistakes, by=by)
        before = _add_initial(result, initial, held_out, splits, by, parses, parser)
        if held_out and runner.folder:
            first_seeds = _grouped(runs, per)[best][::seeds]
            kept = [str(model_beside(runner.folder.runs / run.key)) for run in first_seeds]
            columns = {**held_out.columns(kept if keep_models else None), **before}
            write_answers(runner.folder.report_path(PREDICTIONS), held_out.pairs, columns)
        runner.save(BEST, json.dumps(result["best"], indent=2))
        runner.save(RANKING, json.dumps(result, indent=2, default=lambda value: value.item()))
    return result


def _request(changes: dict[str, Any], initial: Model | None, backend: str) -> Request:
    """One candidate. A user's own cell could not be sent to the worker processes."""
    preset, cell = changes.pop("preset", None), changes.pop("cell", None)
    if is_own(cell):
        raise InputError("settings: only `treelstm train` takes a cell from a file")
    return Request.of(preset, cell, initial, changes, backend)


def _metric(given: str | None, settings: Sequence[Settings]) -> str:
    metric = given or ("accuracy" if all(s.entailment_weight for s in settings) else "pearson")
    if metric not in ("accuracy", "pearson"):
        raise InputError(f"the metric is accuracy or pearson, not {metric!r}")
    if metric == "pearson" and not all(
        s.relatedness_weight or "relatedness_weight" in s.automatic for s in settings
    ):
        raise InputError("ranking by Pearson needs settings that learn relatedness, such as tai")
    return metric


def _by_fold(whole: Material, folds: Sequence[Fold]) -> list[Material]:
    """The material of each fold's runs, or with no folds the whole."""
    pairs = whole.splits.train
    # Each run holds out its own validation examples, so the scored fold never chooses the epoch.
    return [
        whole.with_splits(train=[pairs[n] for n in train], test=[pairs[n] for n in scored])
        for _, train, scored in folds
    ] or [whole]


def _add_initial(
    result: dict[str, Any],
    initial: Model | None,
    held_out: OutOfFold | None,
    splits: Splits,
    by: str | Sequence[str],
    *parsing: Any,
) -> Columns:
    """Add the initial model's scores before any fine-tuning. Return its answers, as a column."""
    if initial is None:
        return {}
    examples = held_out.pairs if held_out else splits.dev
    answers = initial.answer(initial.parse(examples, *parsing))
    if any(each.kind == "entailment" and each.label == NOT_ENTAILMENT for each in examples):
        answers = answers.two_way()
    try:
        result["initial"] = initial.score(examples, answers, {}, by=by)
    except InputError as error:  # fine-tuning may bring new labels
        log.info(f"The initial model cannot be scored on this data: {error}")
        return {}
    if held_out:
        outcomes = initial.task.outcomes(examples, answers)
        for k, row in enumerate(result["folds"]):
            row["initial"] = float(outcomes.right[held_out.fold_of[outcomes.example] == k].mean())
        result["all_folds"]["initial"] = result["initial"]["accuracy"]
    return {"initial_label": answers.chosen}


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
