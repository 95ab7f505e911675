"""`train`: one whole run, from files or pairs to a saved model and its report."""

import dataclasses
import enum
import hashlib
import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from treelstm_np import threads as thread_control
from treelstm_np.cells import CUSTOM, get_cell
from treelstm_np.data.corpora import Splits, input_files, load_splits
from treelstm_np.data.labels import check_scorable, training_labels
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.parsing.parsers import GIVEN, GRAMMAR, TOKENISER, TreeSource, choose_source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.vectors import VectorSource, default_vectors, open_vectors, reopen
from treelstm_np.errors import InputError
from treelstm_np.model import own_cell
from treelstm_np.model.model import Model, load, parse_for
from treelstm_np.model.outputs import CURVE_MARK, Outputs, claim, claim_next_free, find_run
from treelstm_np.pairs import Pair
from treelstm_np.settings import MEANINGS, Settings, check_names, settings_for
from treelstm_np.training import evaluation
from treelstm_np.training.baselines import Baselines
from treelstm_np.training.checkpoint import Checkpoint, check_same_run
from treelstm_np.training.fit import DivergedError, fit
from treelstm_np.training.fitted import Fitted
from treelstm_np.training.seeds import check_seeds, spread
from treelstm_np.training.transfer import inherit_settings

log = logging.getLogger(__name__)

# A user's cell runs node by node in Python. With no data given, these keep the run short.
FIRST_TRY = {"hidden": 32, "members": 1, "epochs": 4}


class Out(enum.Enum):
    """What the command line gives as `out` when the user names no file."""

    NEXT_FREE = enum.auto()


def train(
    data: Data | Splits = (),
    dev: Data | None = None,
    test: Data | None = None,
    *,
    preset: str | None = None,
    cell: Any = None,
    init: Source | Model | None = None,
    seeds: int = 1,
    labels: Mapping[Any, str] | None = None,
    dev_years: str | Sequence[str] = (),
    test_years: str | Sequence[str] = (),
    parses: Source | None = None,
    parser: str | None = None,
    vectors: Source | None = None,
    out: Source | Out | None = None,
    resume: bool = False,
    overwrite: bool = False,
    backend: str = "cython",
    threads: int | None = None,
    reading: ReadOptions | None = None,
    progress: bool = False,
    **changes: Any,
) -> Model:
    """Train a model, as `treelstm train` does. Nothing is written unless `out` is given.

    Args:
        data: A corpus name such as `"sick"`; files or folders; a DataFrame, `Dataset` or
            `DatasetDict`; or a list of dicts, `Pair` records or `(text, hypothesis, label)` tuples.
            Pairs that are marked as validation or test data are used as such. Left out, it is the
            built-in synthetic corpus.
        dev: Validation pairs, which choose the epoch and calibrate the probabilities. By default
            they are the data's own, or else are held out of the training pairs.
        test: Test pairs, scored once at the end. By default they are the data's own, if any.
        preset: A named set of settings: `"aligned"` (the default), `"paper-1"`, `"paper-2"`,
            `"paper-2-mlp"`, `"tai"` or `"cascade"`.
        cell: `"child_sum"`, `"nary"`, or your own cell as a module or the path of a `.py` file.
            Your own has its gradient checked first, and runs in NumPy.
        init: A model, or its path, to fine-tune. It gives the architecture, weights and vectors.
        seeds: Train this many times, from `seed` up, and put the mean and spread in
            `report["seeds"]`. The first seed's model is returned and saved.
        labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
        dev_years: COLIEE years to take out of the training pairs and validate on.
        test_years: COLIEE years to take out of the training pairs and test on.
        parses: A CoNLL-U or bracketed file to take the trees from.
        parser: The spaCy pipeline to parse with. The default is `en_core_web_md`.
        vectors: A GloVe, word2vec or fastText file, a gensim or spaCy name, or `"random"`. The
            default is the parser's own.
        out: Where to save the model. Its checkpoint and learning curve go beside it.
        resume: Carry on the interrupted run at `out`, which had the same arguments.
        overwrite: Replace existing files at `out`. An input is never replaced.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        threads: How many threads to use. The default is the physical cores, up to four.
        reading: Column names, sheet and encoding, for data that needs them.
        progress: Whether to draw a progress bar on standard error.
        **changes: Fields of `Settings`, such as `hidden=150` or `seed=1`.

    Returns:
        The trained model. Its `report` is what `treelstm train --json` prints.

    Raises:
        InputError: If the data or settings are bad, `out` may not be written, or a cell fails its
            gradient check.
        MissingResourceError: If a corpus, parser, vector source or the kernel is not there.
        DivergedError: If the loss stops being finite. The last good model is saved at `out`.

    Examples:
        >>> model = train(epochs=2, members=1)
        >>> model.report["test"]["accuracy"] > model.report["baselines"]["overlap"]
        True
    """
    check_names(changes)
    check_seeds(seeds)
    if resume and out is None:
        raise InputError("--resume needs the --out of the run to carry on")
    if resume and overwrite:
        raise InputError("--resume carries a run on and --overwrite starts afresh: choose one")
    no_data = isinstance(data, tuple) and not data
    settings, initial = _settings(preset, cell, init, changes, backend, no_data)
    backend = "numpy" if settings.cell.startswith(CUSTOM) else backend
    get_cell(settings.cell, backend)  # a missing kernel should show before the parser's slow work
    threads = thread_control.default() if threads is None else threads
    data, dev, test = map(_reusable, (data, dev, test))
    if isinstance(data, list) and not data:
        raise InputError("there are no pairs to train on")
    inputs = [*map(input_files, (data, dev, test)), parses, vectors, init]
    inputs += [getattr(cell, "__file__", cell), initial and initial.lexicon.record["name"]]
    claim_path = partial(claim, resume=resume, overwrite=overwrite, inputs=inputs)

    with ExitStack() as stack:
        stack.enter_context(thread_control.limit(threads))
        outputs = None
        if isinstance(out, str | os.PathLike):
            outputs = stack.enter_context(claim_path(Path(out)))
        elif out is Out.NEXT_FREE and not resume:
            outputs = stack.enter_context(claim_next_free())

        years = {"dev_years": _years(dev_years), "test_years": _years(test_years)}
        splits = load_splits(data, dev, test, reading, labels=labels, with_test=True, **years)
        check_scorable(training_labels(splits.train), splits.test)
        splits, source, word_vectors = parse_splits(
            settings, splits, initial, parses, parser, vectors
        )

        start = time.perf_counter()
        run = identity(settings, splits, word_vectors, initial) if out is not None else {}
        named = changes | {"cell": cell, "preset": settings.preset}
        given = [name for name, value in named.items() if value is not None]
        if out is Out.NEXT_FREE and resume:  # only now is it known which run is meant
            path = find_run(run, given)
            outputs = stack.enter_context(claim_path(path) if path else claim_next_free())
        if outputs and resume:
            run, settings, word_vectors = _resumed(outputs, run, given, word_vectors)
        fit_with = partial(
            fit,
            train=splits.train,
            dev=splits.dev,
            source=source,
            vectors=word_vectors,
            backend=backend,
            show_progress=progress,
            init=initial,
            score_baselines=not splits.test,
        )
        facts = {"corpus": splits.name, "synthetic": splits.synthetic, "run": run}
        if outputs is None:
            model = Model(**vars(fit_with(settings)))
            model.report |= facts
        elif resume and outputs.is_finished():
            model = _finished(outputs, run, backend, cell if own_cell.is_own(cell) else None)
        else:
            model = _fit_and_save(partial(fit_with, settings), outputs, facts, resume)
        model.report |= {"backend": backend, "threads": threads}
        model.report["seconds"] = time.perf_counter() - start
        test_figures = partial(_test_figures, splits=splits, last_only=bool(test_years))
        model.report |= test_figures(model)
        if seeds > 1:
            model.report["seeds"] = _over_seeds(model, settings, seeds, fit_with, test_figures)
    return model


def _settings(
    preset: str | None, cell: Any, init: Any, changes: dict[str, Any], backend: str, no_data: bool
) -> tuple[Settings, Model | None]:
    """The run's settings, and the model that it starts from."""
    own = cell if own_cell.is_own(cell) else None
    changes = {name: value for name, value in changes.items() if value is not None}
    changes["cell"] = cell if own is None else own_cell.check_and_add(own)
    if init is None:
        settings = settings_for(preset, **changes)
        if own is not None and no_data:
            short = FIRST_TRY | {"hidden": [FIRST_TRY["hidden"]] * len(settings.hidden)}
            settings = settings_for(preset, **short | changes)
    else:
        init = init if isinstance(init, Model) else load(init, backend=backend, cell=own)
        settings = inherit_settings(init.settings, preset, changes)
    own_cell.check_fits(settings)
    reads_vectors = settings.projection or "projection" in settings.automatic
    if settings.tune_vectors and settings.network == "aligned" and not reads_vectors:
        raise InputError("with projection 0 the network reads no word vectors for --tune-vectors")
    return settings, init


def _reusable(data: Any) -> Any:
    """A generator of paths can be read only once, and both the path check and loading read it."""
    return list(data) if isinstance(data, Iterator) else data


def _years(given: str | Sequence[str]) -> Sequence[str]:
    return given.replace(",", " ").split() if isinstance(given, str) else given


def parse_splits(
    settings: Settings,
    splits: Splits,
    initial: Model | None,
    parses: Source | None,
    parser: str | None,
    vectors: Source | None,
) -> tuple[Splits, TreeSource, VectorSource]:
    """The splits with their trees, where those came from, and the word vectors."""
    everything = [*splits.train, *splits.dev, *splits.test]
    choose = partial(
        choose_source, settings.trees, parses=parses, pairs=everything, synthetic=splits.synthetic
    )
    not_spacy = (GIVEN, GRAMMAR, TOKENISER)
    source = choose(parser=parser)
    if initial and parser is None and not {source.parser, initial.source.parser} & set(not_spacy):
        source = choose(parser=initial.source.parser)
    if initial:  # its weights fit no other vectors
        word_vectors = reopen(initial.lexicon.record, vectors or initial.lexicon.moved_to)
    else:
        word_vectors = default_vectors(source) if vectors is None else open_vectors(vectors)
    parsed = iter(parse_for(settings, source, everything, parses, parser))
    train, dev, test = (
        [next(parsed) for _ in part] for part in (splits.train, splits.dev, splits.test)
    )
    return dataclasses.replace(splits, train=train, dev=dev, test=test), source, word_vectors


def identity(
    settings: Settings, splits: Splits, vectors: VectorSource, initial: Model | None
) -> dict[str, Any]:
    """What must be the same for one run to be the continuation of another."""
    data, weights = hashlib.sha256(str(len(splits.train)).encode()), hashlib.sha256()
    for pair in (*splits.train, *splits.dev):
        data.update(ascii((pair.label, pair.relatedness, pair.trees)).encode())
    for network in initial.networks if initial else ():
        weights.update(network.parameters.values.data)
    run = dataclasses.asdict(settings) | {
        "data": data.hexdigest(),
        "vectors": vectors.record(),
        "init": weights.hexdigest() if initial else None,
    }
    as_stored: dict[str, Any] = json.loads(json.dumps(run))
    return as_stored


def _resumed(
    outputs: Outputs, asked: dict[str, Any], given: Sequence[str], vectors: VectorSource
) -> tuple[dict[str, Any], Settings, VectorSource]:
    """The identity, settings and vectors to resume with. Only format 1 runs change them."""
    run = outputs.continued(asked, given)
    if run["data"] != asked["data"]:
        log.warning(
            f"{outputs.checkpoint} is from an earlier release, which parsed some texts "
            "differently, so it cannot be confirmed that its data was the same."
        )
    settings = Settings(**{name: run[name] for name in MEANINGS})
    return run, settings, vectors if run["vectors"] == asked["vectors"] else reopen(run["vectors"])


def _finished(outputs: Outputs, run: dict[str, Any], backend: str, cell: Any) -> Model:
    """Resume a run that has nothing left to train."""
    model = load(outputs.model, backend=backend, cell=cell)
    check_same_run(outputs.model, model.report.get("run", {}), run)
    log.info(f"{outputs.model} is finished: there is nothing to resume.")
    if not os.path.lexists(outputs.curve):
        _save_curve(model, outputs)
    curve = None if outputs.has_foreign_curve() else str(outputs.curve)
    model.report |= {"model": str(outputs.model), "curve": curve}
    return model


def _fit_and_save(
    fit_now: Callable[..., Fitted], outputs: Outputs, facts: dict[str, Any], resume: bool
) -> Model:
    def save(fitted: Fitted, facts: dict[str, Any]) -> Model:
        model = Model(**vars(fitted))
        model.report |= facts
        model.save(outputs.model, overwrite=True)  # `claim` has allowed this
        outputs.checkpoint.unlink(missing_ok=True)  # only now that the model is safe
        _save_curve(model, outputs)
        model.report |= {"model": str(outputs.model), "curve": str(outputs.curve)}
        return model

    if not resume:
        outputs.checkpoint.unlink(missing_ok=True)
    elif not outputs.checkpoint.exists():
        log.info(f"There is no checkpoint of this run, so {outputs.model} starts from epoch 1.")
    try:
        return save(fit_now(checkpoint=Checkpoint(outputs.checkpoint, facts["run"])), facts)
    except DivergedError as error:
        if error.model is None:
            raise
        message = f"{error.args[0]}. The last good model is saved as {outputs.model}"
        raise DivergedError(message, save(error.model, {})) from None


def _save_curve(model: Model, outputs: Outputs) -> None:
    from treelstm_np.viz.curves import save_learning_curve

    report = model.report
    title = model.settings.preset + (f" on {report['corpus']}" if "corpus" in report else "")
    save_learning_curve(outputs.curve, report["history"], report["best_epochs"], title, CURVE_MARK)


def _test_figures(model: Model, splits: Splits, last_only: bool) -> dict[str, Any]:
    """The report's `test` and `baselines`, and with several test sets, `test_sets`.

    `test` pools the sets, unless the user chose the last of them by its years.
    """
    if not splits.test:
        return {}
    # A finished run of format 1 stores only the majority baseline.
    baselines = model.baselines if model.baselines.overlap else Baselines.fit(splits.train)
    answers = model.answer(splits.test)
    figures: dict[str, Any] = {
        "test": evaluation.score(splits.test, answers),
        "baselines": baselines.score(splits.test),
    }
    for name, positions in splits.test_sets.items():
        pairs: list[Pair] = [splits.test[n] for n in positions]
        scores = evaluation.score(pairs, answers.select(positions))
        figures.setdefault("test_sets", {})[name] = scores | {"baselines": baselines.score(pairs)}
        if last_only:
            figures |= {"test": scores, "baselines": figures["test_sets"][name]["baselines"]}
    return figures


def _over_seeds(
    first: Model,
    settings: Settings,
    count: int,
    fit_with: Callable[..., Fitted],
    test_figures: Callable[[Model], dict[str, Any]],
) -> dict[str, Any]:
    """Train with the remaining seeds, and give the spread of each split's figures."""
    seeds, reports = list(range(settings.seed, settings.seed + count)), [first.report]
    for n, seed in enumerate(seeds[1:], 2):
        log.info(f"Seed {seed}, run {n} of {count}.")
        fitted = fit_with(dataclasses.replace(settings, seed=seed), score_baselines=False)
        reports.append(fitted.report | test_figures(Model(**vars(fitted))))

    def spreads(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
        figures = {name: [each.get(name) for each in scores] for name in ("accuracy", "pearson")}
        known: dict[str, Any] = {k: values for k, values in figures.items() if None not in values}
        return {name: spread(values) for name, values in known.items()}

    result: dict[str, Any] = {"seeds": seeds}
    for split in ("validation", "test"):
        if split in first.report:
            result[split] = spreads([report[split] for report in reports])
    for name in first.report.get("test_sets", ()):
        scores = [report["test_sets"][name] for report in reports]
        result.setdefault("test_sets", {})[name] = spreads(scores)
    return result
