"""`train`: one whole run, from files or pairs to a saved model and its report."""

import dataclasses
import hashlib
import json
import logging
import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from treelstm_np import threads as thread_control
from treelstm_np.cells import get_cell
from treelstm_np.data.corpora import Splits, load_splits
from treelstm_np.data.labels import check_scorable, training_labels
from treelstm_np.data.parsing.parsers import choose_source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.vectors import VectorSource, default_vectors, open_vectors
from treelstm_np.errors import InputError
from treelstm_np.model.model import Model, load, parse_for
from treelstm_np.model.outputs import Outputs, claim
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings, settings_for
from treelstm_np.training import evaluation
from treelstm_np.training.baselines import baselines
from treelstm_np.training.checkpoint import Checkpoint, check_same_run
from treelstm_np.training.fit import DivergedError, fit
from treelstm_np.training.inputs import Data, Source, as_pairs

log = logging.getLogger(__name__)


def train(
    data: Data | Splits = (),
    dev: Data | None = None,
    test: Data | None = None,
    *,
    preset: str | None = None,
    parses: Source | None = None,
    parser: str | None = None,
    vectors: Source | None = None,
    out: Source | None = None,
    resume: bool = False,
    overwrite: bool = False,
    backend: str = "cython",
    threads: int | None = None,
    reading: ReadOptions | None = None,
    progress: bool = False,
    **changes: Any,
) -> Model:
    """Train a model, as `treelstm train` does. Its `report` has the figures.

    `data` is a corpus name, one or more files, or a list of (text, hypothesis, label); left out,
    it is the built-in synthetic corpus. `changes` are fields of `Settings`, such as `hidden=150`.
    Nothing is written unless `out` is given.
    """
    settings = settings_for(preset, **changes)
    get_cell(settings.cell, backend)  # a missing kernel should show before the parser's slow work
    if resume and out is None:
        raise InputError("resume needs the `out` of the run to carry on")
    files = nullcontext() if out is None else claim(Path(out), resume=resume, overwrite=overwrite)
    threads = thread_control.default() if threads is None else threads
    with files as outputs, thread_control.limit(threads):
        splits = gather(data, dev, test, reading or ReadOptions())
        check_scorable(training_labels(splits.train), splits.test)
        everything = [*splits.train, *splits.dev, *splits.test]
        source = choose_source(
            settings.trees,
            parser=parser,
            parses=parses,
            pairs=everything,
            synthetic=splits.synthetic,
        )
        word_vectors = default_vectors(source) if vectors is None else open_vectors(vectors)
        parsed = iter(parse_for(settings, source, everything, parses, parser))
        training, validation, testing = (
            [next(parsed) for _ in part] for part in (splits.train, splits.dev, splits.test)
        )

        start = time.perf_counter()
        run = identity(settings, training, validation, word_vectors) if outputs else {}
        checkpoint = Checkpoint(outputs.checkpoint, run) if outputs else None
        if outputs and resume and outputs.model.exists() and not outputs.checkpoint.exists():
            model = load(outputs.model, backend=backend)
            check_same_run(outputs.model, model.report.get("run", {}), run)
            log.info(f"{outputs.model} is finished: there is nothing to resume.")
        else:
            if outputs and resume and not outputs.checkpoint.exists():
                log.info(f"{outputs.model} has no checkpoint, so the run starts from epoch 1.")
            if outputs and overwrite:
                outputs.checkpoint.unlink(missing_ok=True)
            try:
                fitted = fit(
                    settings,
                    training,
                    validation,
                    source,
                    word_vectors,
                    backend=backend,
                    checkpoint=checkpoint,
                    show_progress=progress,
                )
            except DivergedError as error:
                if outputs is None or error.model is None:
                    raise
                keep(Model(**vars(error.model)), outputs)
                message = f"{error}. The last good model is saved as {outputs.model}"
                raise DivergedError(message, error.model) from None
            model = Model(**vars(fitted))
            model.report |= {"corpus": splits.name, "synthetic": splits.synthetic, "run": run}
            if outputs:
                keep(model, outputs)

        model.report |= {"backend": backend, "threads": threads}
        model.report["seconds"] = time.perf_counter() - start
        if testing:
            model.report["test"] = evaluation.score(testing, model.answer(testing))
            model.report["baselines"] = baselines(training, testing)
    return model


def gather(
    data: Data | Splits, dev: Data | None, test: Data | None, reading: ReadOptions
) -> Splits:
    """The three splits, whether each comes from files or from memory."""
    if isinstance(data, Splits):
        splits = data
    else:
        items = [data] if isinstance(data, str | os.PathLike) else list(data)
        if not items and not isinstance(data, tuple):
            raise InputError("there are no pairs to train on")
        if all(isinstance(item, str | os.PathLike) for item in items):
            files = [part if isinstance(part, str | os.PathLike) else None for part in (dev, test)]
            splits = load_splits(items, files[0], files[1], reading)
            dev, test = (None if files[0] else dev), (None if files[1] else test)
        else:
            splits = Splits("pairs", as_pairs(items), [], [], synthetic=False)
    if dev is not None:
        splits = dataclasses.replace(splits, dev=as_pairs(dev, reading, need_labels=True))
    if test is not None:
        splits = dataclasses.replace(splits, test=as_pairs(test, reading, need_labels=True))
    return splits


def identity(
    settings: Settings, training: Sequence[Pair], dev: Sequence[Pair], vectors: VectorSource
) -> dict[str, Any]:
    """What must be the same for one run to be the continuation of another."""
    digest = hashlib.sha256(str(len(training)).encode())
    for pair in (*training, *dev):
        digest.update(ascii((pair.label, pair.relatedness, pair.trees)).encode())
    run = dataclasses.asdict(settings) | {"data": digest.hexdigest(), "vectors": vectors.record()}
    as_stored: dict[str, Any] = json.loads(json.dumps(run))
    return as_stored


def keep(model: Model, outputs: Outputs) -> None:
    """Save the model and its learning curve. The checkpoint goes only once the model is safe."""
    from treelstm_np.viz.curves import save_learning_curve

    model.save(outputs.model, overwrite=True)  # `claim` has settled that this is allowed
    outputs.checkpoint.unlink(missing_ok=True)
    corpus = model.report.get("corpus")
    title = model.settings.preset + (f" on {corpus}" if corpus else "")
    save_learning_curve(outputs.curve, model.report["history"], model.report["best_epochs"], title)
