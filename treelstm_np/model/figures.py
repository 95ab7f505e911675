"""The figures that `train` adds to its report: on the test data, over seeds, and for ablations."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

from treelstm_np.cells import cell_spec, get_cell
from treelstm_np.errors import MissingResourceError
from treelstm_np.model.fitting import fit_model
from treelstm_np.model.material import Material
from treelstm_np.model.model import Model
from treelstm_np.model.resuming import Run
from treelstm_np.training.seeds import spread

log = logging.getLogger(__name__)


def on_test(model: Model, material: Material, last_only: bool = False) -> dict[str, Any]:
    """The report's `test` and `baselines`, and with several test sets, `test_sets`.

    `test` pools the sets, unless the user chose the last of them by its years.
    """
    splits = material.splits
    if not splits.test:
        return {}
    test = model.score(
        splits.test, model.answer(splits.test), splits.test_sets, by=model.task.breakdown
    )
    figures = {"test_sets": test.pop("test_sets")} if "test_sets" in test else {}
    if last_only and figures:
        test = dict([*figures["test_sets"].values()][-1])
    return figures | {"baselines": test.pop("baselines"), "test": test}


def over_seeds(first: Model, run: Run, count: int, last_only: bool) -> dict[str, Any]:
    """Train with the remaining seeds, and give the spread of each split's figures."""
    seeds, reports = list(range(first.settings.seed, first.settings.seed + count)), [first.report]
    for n, seed in enumerate(seeds[1:], 2):
        log.info(f"Seed {seed}, run {n} of {count}.")
        settings = dataclasses.replace(first.settings, seed=seed)
        model = fit_model(settings, run.material, run.request.backend)
        reports.append(model.report | on_test(model, run.material, last_only))

    def spreads(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
        names = ("accuracy", "node_accuracy", "pearson")
        figures: dict[str, Any] = {name: [each.get(name) for each in scores] for name in names}
        return {name: spread(values) for name, values in figures.items() if None not in values}

    result: dict[str, Any] = {"seeds": seeds}
    for split in ("validation", "test"):
        if split in first.report:
            result[split] = spreads([report[split] for report in reports])
    for name in first.report.get("test_sets", ()):
        scores = [report["test_sets"][name] for report in reports]
        result.setdefault("test_sets", {})[name] = spreads(scores)
    return result


def ablations(model: Model, run: Run, with_chain: bool) -> dict[str, Any]:
    """Train the same network without what the tree gives it, and score each as the model was.

    A user's own cell is also set beside the built-in one.
    """
    variants, spec = model.task.ablations(model.settings), cell_spec(model.settings.cell)
    if not with_chain or 1 not in (spec.contract.children or [1]):
        del variants["chain"]
    if run.request.own is not None and run.material.init is None:
        built_in = {"cell": "nary" if spec.arity == 2 else "child_sum"}
        variants = {"built_in": built_in} | variants
        variants["children_hidden"] |= built_in
    scores = {}
    for name, changes in variants.items():
        log.info(f"For comparison: {name.replace('_', ' ')}.")
        settings = dataclasses.replace(model.settings, **changes)
        material = run.material.parsed(settings)
        backend = _built_in_backend(run) if "cell" in changes else run.request.backend
        other = fit_model(material.settled(settings), material, backend)
        scores[name] = on_test(other, material).get("test") or other.report["validation"]
    return scores


def _built_in_backend(run: Run) -> str:
    """A user's own cell needs no kernel, so neither may the comparison with a built-in one."""
    try:
        get_cell(backend=run.request.built_in_backend)
    except MissingResourceError:
        log.warning("The Cython kernel is not available, so the built-in cell runs in NumPy too.")
        return "numpy"
    return run.request.built_in_backend
