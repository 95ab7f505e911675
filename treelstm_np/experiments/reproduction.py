"""`reproduce`: run the first paper's experiments, and set the results beside its own."""

import dataclasses
import json
import logging
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from treelstm_np.cells import get_cell
from treelstm_np.data.memory import Source
from treelstm_np.errors import InputError, MissingResourceError
from treelstm_np.experiments import grid
from treelstm_np.experiments.materials import ByCorpus, Materials
from treelstm_np.experiments.runs import Figures, Run, Runner
from treelstm_np.experiments.table import markdown
from treelstm_np.model.material import Material
from treelstm_np.settings import Settings, settings_for
from treelstm_np.training.evaluation import accuracy_of
from treelstm_np.training.seeds import check_seeds, spread

log = logging.getLogger(__name__)

REPORTS = ("results.json", "results.md")


def reproduce(
    only: str | Sequence[str] = (),
    *,
    data: Mapping[str, Source] | None = None,
    vectors: ByCorpus = None,
    parses: ByCorpus = None,
    phrases: ByCorpus = None,
    parser: str | None = None,
    text: Sequence[Source] = (),
    year: str | None = None,
    seeds: int = 3,
    choice_seeds: int | None = None,
    out: Source | None = None,
    resume: bool = False,
    jobs: int | None = None,
    threads: int | None = None,
    backend: str = "cython",
    progress: bool = False,
    **changes: Any,
) -> dict[str, Any]:
    """Run the experiments that `only` names, or all, as `treelstm reproduce` does.

    Args:
        only: Names of experiments, or their first parts, with wildcards: `"rte3"`, `"*/model-1"`.
        data: Where each corpus is, as in `{"coliee": "train/"}`. SICK and RTE3 are downloaded.
        vectors: Pretrained vectors: one source for every corpus, or a dictionary by corpus.
        parses: A CoNLL-U file of dependency trees, or a dictionary of them by corpus.
        phrases: A file of bracketed phrase trees, or a dictionary of them by corpus.
        parser: The spaCy pipeline for corpora that have no `parses`.
        text: Plain text files to add to the training data of the paper's own vectors.
        year: The COLIEE year to halve into validation and test pairs. The default is the last.
        seeds: How many seeds to average.
        choice_seeds: How many of those choose the dropout. The default is all.
        out: A folder for the reports and finished runs. Without it, nothing is kept.
        resume: Build on the finished runs in `out`.
        jobs: How many runs to do at a time. The default is one for each thread.
        threads: How many threads to use in all.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        progress: Whether to draw progress bars on standard error.
        **changes: Settings to change in every experiment, such as `patience=5`.

    Returns:
        The report that `--json` prints: `rows`, one for each experiment, and `not_run`, which
        gives the reason for each experiment that lacked data or diverged.

    Raises:
        InputError: If a name, path or setting is bad, or `out` may not be written.
        MissingResourceError: If no experiment could be run.
    """
    check_seeds(seeds)
    choice_seeds = seeds if choice_seeds is None else choice_seeds
    if not 1 <= choice_seeds <= seeds:
        raise InputError(f"dropout is chosen on 1 to {seeds} seeds, not {choice_seeds}")
    changes = {name: value for name, value in changes.items() if value is not None}
    if fixed := changes.keys() & {"preset", "trees", "cell"}:
        raise InputError(f"each experiment has its own {min(fixed)}, which cannot be changed")
    experiments = grid.select([only] if isinstance(only, str) else only)
    settings = [settings_for(**(experiment.changes | changes)) for experiment in experiments]
    get_cell("child_sum", backend)
    runner = Runner(jobs, threads, backend, progress)

    result: dict[str, Any] = {
        "seeds": seeds,
        "choice_seeds": choice_seeds,
        "changes": changes,
        "rows": [],
        "not_run": {},
    }
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(tempfile.TemporaryDirectory()), "runs")
        materials = Materials(folder, data or {}, vectors, parses, phrases, parser, text, year)
        materials.check()
        inputs = materials.files()
        stack.enter_context(runner.working_in(out, REPORTS, resume=resume, inputs=inputs))
        for experiment, each in zip(experiments, settings, strict=True):
            try:
                material, names = materials.material(experiment, each)
                choose = experiment.choose_dropout and "dropout" not in changes
                if choose:
                    each = _choose_dropout(runner, each, material, choice_seeds, experiment.name)
                figures = runner.run(_seeded(each, material, seeds), experiment.name)
                if failed := next((run for run in figures if "diverged" in run), None):
                    result["not_run"][experiment.name] = failed["diverged"]
                else:
                    result["rows"].append(_row(experiment, each, material, figures) | names)
            except MissingResourceError as error:
                result["not_run"][experiment.name] = str(error)
            if result["rows"]:  # after each, so that a long run can be read while it goes on
                runner.save("results.json", json.dumps(result, indent=2))
                runner.save("results.md", markdown(result))
    if not result["rows"]:
        reasons = dict.fromkeys(result["not_run"].values())
        raise MissingResourceError("\n".join(["no experiment could be run:", *reasons]))
    return result


def _seeded(settings: Settings, material: Material, seeds: int) -> list[Run]:
    return [
        Run(dataclasses.replace(settings, seed=settings.seed + s), material) for s in range(seeds)
    ]


def _choose_dropout(
    runner: Runner, settings: Settings, material: Material, seeds: int, name: str
) -> Settings:
    """The dropout with the better mean validation accuracy. A tie goes to the lower."""
    options = [dataclasses.replace(settings, dropout=dropout) for dropout in grid.DROPOUTS]
    runs = [run for option in options for run in _seeded(option, material, seeds)]
    figures = runner.run(runs, f"{name}, choosing dropout")
    scores = [0 if "diverged" in run else run["validation"]["accuracy"] for run in figures]
    return options[int(np.reshape(scores, (len(options), seeds)).mean(axis=1).argmax())]


def _row(
    experiment: grid.Experiment, settings: Settings, material: Material, runs: Sequence[Figures]
) -> dict[str, Any]:
    test = spread([run["scored"]["accuracy"] for run in runs])
    pairs = len(material.splits.test)
    published = grid.PUBLISHED.get(experiment.name)
    row = {
        "name": experiment.name,
        "pairs": {
            "train": len(material.splits.train),
            "dev": len(material.splits.dev),
            "test": pairs,
        },
        "dropout": settings.dropout,
        "best_epochs": [run["best_epochs"][0] for run in runs],
        "training": spread([run["training"]["accuracy"] for run in runs]),
        "validation": spread([run["validation"]["accuracy"] for run in runs]),
        "test": test,
        # Every seed answers the same pairs, so more seeds do not narrow this.
        "interval": accuracy_of(np.arange(pairs) < round(test["mean"] * pairs))["interval"],
        "baselines": runs[0]["baselines"],
        "published": published and {"training": published[0] / 100, "test": published[1] / 100},
    }
    for name in ("pearson", "spearman", "mse"):
        if None not in (values := [run["scored"].get(name) for run in runs]):
            row[name] = spread(values)
    return row
