"""`train`: one whole run, from files or pairs to a saved model and its report."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from treelstm_np import threads as thread_control
from treelstm_np.data.corpora import Splits, input_files, load_splits
from treelstm_np.data.memory import Data, Source
from treelstm_np.data.readers import ReadOptions
from treelstm_np.model import figures
from treelstm_np.model.material import gather
from treelstm_np.model.model import Model
from treelstm_np.model.outputs import Destination, Out
from treelstm_np.model.request import Request
from treelstm_np.model.resuming import Run
from treelstm_np.training.seeds import check_seeds


def train(
    data: Data | Splits = (),
    dev: Data | None = None,
    test: Data | None = None,
    *,
    preset: str | None = None,
    cell: Any = None,
    init: Source | Model | None = None,
    seeds: int = 1,
    ablate: bool = False,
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
            `DatasetDict`; or a list of dicts, of `Pair` or `LabelledTree` records, or of
            `(text, hypothesis, label)` or `(tree, label)` tuples. Its content decides the task.
            Examples that are marked as validation or test data are used as such. Left out, it is
            the built-in synthetic corpus, or a short run on `"logic"` if `cell` is your own.
        dev: Validation examples, which choose the epoch and calibrate the probabilities. By default
            they are the data's own, or else are held out of the training data.
        test: Test examples, scored once at the end. By default they are the data's own, if any.
        preset: A key of `settings.PRESETS`, such as `"paper-1"`. The default is the task's own.
        cell: `"child_sum"`, `"nary"`, or your own cell as a module or the path of a `.py` file.
            Your own has its gradient checked first, and runs in NumPy.
        init: A model, or its path, to fine-tune. It gives the architecture, weights and vectors.
        seeds: Train this many times, from `seed` up, and put the mean and spread in
            `report["seeds"]`. The first seed's model is returned and saved.
        ablate: Also train the network with its children hidden, and on a chain, and put their
            scores in `report["ablations"]`.
        labels: What the data's labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
        dev_years: COLIEE years to take out of the training pairs and validate on.
        test_years: COLIEE years to take out of the training pairs and test on.
        parses: A CoNLL-U or bracketed file to take the trees from.
        parser: The spaCy pipeline to parse with. The default is `en_core_web_md`.
        vectors: A GloVe, word2vec or fastText file, a gensim or spaCy name, or `"random"`. The
            default for text is the parser's own. Labelled trees learn their embeddings.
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
    check_seeds(seeds)
    request = Request.of(preset, cell, init, changes, backend)
    threads = thread_control.count(threads)
    data, dev, test = map(_reusable, (data, dev, test))
    inputs = [*map(input_files, (data, dev, test)), parses, vectors, *request.files]
    destination = Destination(out, resume, overwrite, inputs)

    with thread_control.limit(threads):
        # Read and split.
        years = {"dev_years": _years(dev_years), "test_years": _years(test_years)}
        data, request = request.with_corpus(data)
        splits = load_splits(data, dev, test, reading, labels=labels, with_test=True, **years)
        task = request.task_for(splits)

        # Parse.
        asked = request.settings(task, has_dev=bool(splits.dev))
        material = gather(task, asked, splits, request.init, parses, parser, vectors)

        start = time.perf_counter()
        with Run.open(destination, asked, request, material) as run:
            # Settle the settings. A resumed run keeps those that it began with.
            settings = run.settle()

            # Lay out and train.
            model = run.finished_model() or run.fit(settings, progress)

            # Score and save. The model is saved even if its test examples cannot be answered.
            model.report |= {"backend": request.backend, "threads": threads}
            model.report["seconds"] = time.perf_counter() - start
            try:
                model.report |= figures.on_test(model, run.material, bool(test_years))
            finally:
                run.save(model)

            # Any further runs only add figures.
            if seeds > 1:
                model.report["seeds"] = figures.over_seeds(model, run, seeds, bool(test_years))
            if ablate or request.is_first_try:
                model.report["ablations"] = figures.ablations(model, run, ablate)
            run.draw(model)
    return model


def _reusable(data: Any) -> Any:
    """A generator of paths can be read only once, and both the path check and loading read it."""
    return list(data) if isinstance(data, Iterator) else data


def _years(given: str | Sequence[str]) -> Sequence[str]:
    return given.replace(",", " ").split() if isinstance(given, str) else given
