"""From parsed examples to a calibrated model: lay out, train and validate."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from treelstm_np import threads
from treelstm_np.arrays import Indices
from treelstm_np.data.gate import fingerprints
from treelstm_np.model import migration, transfer
from treelstm_np.model.material import Material
from treelstm_np.model.model import Model
from treelstm_np.model.vocabulary import build_lexicon, with_unknown_words
from treelstm_np.networks.lexicon import Lexicon
from treelstm_np.settings import Settings
from treelstm_np.tasks import Task, scoring
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.epoch import mean_outputs
from treelstm_np.training.fit import diverged, fit
from treelstm_np.training.folds import assign_folds
from treelstm_np.training.loop import best_epoch, threads_per_member
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)

TRAINING_SAMPLE = 20_000  # the most examples on which the training accuracy is measured
Split = tuple[Indices, Indices]  # the positions to learn from, and those to validate on


def fit_model(
    settings: Settings,
    material: Material,
    backend: str = "cython",
    checkpoint: Checkpoint | None = None,
    show_progress: bool = False,
) -> Model:
    """Train on the training examples, and choose epochs and calibrate on the validation examples.

    Args:
        settings: With nothing left automatic.
        material: The data. Its test examples are not read.
        backend: "cython" or "numpy".
        checkpoint: Where to keep the progress, and to resume from.
        show_progress: Whether to draw a progress bar.

    Returns:
        The model, with its report.

    Raises:
        DivergedError: If the loss stops being finite.
    """
    task, train, dev = material.task, material.splits.train, material.splits.dev
    labels, given = task.labels(train), [*train, *dev]
    splits = hold_out(task, settings, train, len(dev))

    # Lay out. Positions count through the training, the validation and the augmented examples.
    augmented = list(task.augment(train, settings))
    if augmented:
        log.info(f"Data augmentation added {len(augmented):,} training {task.noun}.")
    trees = [*task.trees(settings, [*given, *(example for _, example in augmented)])]
    learnt_trees, held_trees = (
        trees[: len(train)] + trees[len(given) :],
        trees[len(train) : len(given)],
    )
    lexicon, rare = _lexicon(settings, material, learnt_trees, held_trees)
    hidden = list(with_unknown_words(train, rare))
    trees += task.trees(settings, [example for _, example in hidden])
    augmented += hidden
    every = [*given, *(example for _, example in augmented)]
    targets = task.targets(settings, labels, every, trees)
    task.check_targets(settings, targets, splits)
    # An augmented example is left out if the example that it came from is held out.
    origins = np.array([n for n, _ in augmented], np.intp)
    with_augmented = [
        (np.concatenate([learnt, len(given) + np.isin(origins, learnt).nonzero()[0]]), held)
        for learnt, held in splits
    ]

    # Train.
    model = Model.fresh(task, settings, labels, lexicon, material.source, backend)
    if settings.tune_vectors:
        model.tuned = [lexicon.table.copy() for _ in model.networks]
    if material.init:
        transfer.start_from(material.init, model)
    if checkpoint:
        migration.upgrade_progress(checkpoint, lexicon)
    result = fit(model, trees, targets, with_augmented, backend, checkpoint, show_progress)
    splits = splits[: len(model.networks)]

    # Validate. The training figure is the first member's, on examples that it learnt from.
    sample = splits[0][0][:: 1 + (len(splits[0][0]) - 1) // TRAINING_SAMPLE]
    with threads.limit(threads_per_member(settings)):
        outputs = mean_outputs(model.networks[:1], result.views[:1], sample, settings.batch_size)
    result.views.clear()  # the largest arrays of a run, and the baselines need memory too
    on_training = model.readout.answer(settings, labels, outputs, [trees[n] for n in sample])
    answers = task.finish(model, trees[: len(given)], targets, splits, result.answers)
    held = [given[n] for n in result.held]
    seen = material.init.has_seen(held) if material.init else None
    model.baselines = task.baselines.fit(train)
    model.inner_words = all(NO_WORD not in example.trees[0].words for example in train)
    model.learnt = _learnt(material, splits)
    # With no test data, the validation figure is the one that is set beside the baselines.
    scored_last: Any = (
        {} if material.splits.test else {"by": task.breakdown, "baselines": model.baselines}
    )
    model.report = {
        "epochs_run": sum(map(len, result.history)),
        "best_epochs": [best_epoch(settings, epochs) for epochs in result.history],
        "training": scoring.score(task, [given[n] for n in sample], on_training),
        "validation": scoring.score(task, held, answers, seen=seen, **scored_last),
        "validation_folds": 0 if dev else len({fold.tobytes() for _, fold in splits}),
        "history": result.history,
    }
    if not material.splits.test:
        on_dev = model.report["validation"].pop("baselines")
        model.report["baselines"] = on_dev | (
            {} if dev else held_out_baselines(task, train, splits)
        )
    if not result.finite:
        raise diverged(f"after {model.report['epochs_run']} good epochs", model)
    return model


def folds_of(task: Task, examples: Sequence[Any], count: int, seed: int) -> Indices:
    """Each example's fold. Copies of one example are always in the same fold."""
    group_of: dict[int, Any] = {}
    copies = zip(fingerprints(examples).tolist(), examples, strict=True)
    keys = [group_of.setdefault(key, task.group(example)) for key, example in copies]
    return assign_folds(keys, [example.label or "" for example in examples], count, seed)


def hold_out(task: Task, settings: Settings, train: Sequence[Any], dev: int) -> list[Split]:
    """Each member's split of the training examples and the `dev` examples that follow them."""
    if dev:
        return [(np.arange(len(train)), len(train) + np.arange(dev))] * settings.members
    folds = folds_of(task, train, settings.folds, settings.seed)
    held = [folds == m % (folds.max() + 1) for m in range(settings.members)]
    return [((~mask).nonzero()[0], mask.nonzero()[0]) for mask in held]


def held_out_baselines(
    task: Task, train: Sequence[Any], splits: Sequence[Split]
) -> dict[str, float]:
    """The baselines' out-of-fold accuracy: each example is scored by a fit that did not see it."""
    folds = {held.tobytes(): (learnt, held) for learnt, held in splits}.values()
    scores = []
    for learnt, held in folds:
        baselines = task.baselines.fit([train[n] for n in learnt])
        scores.append(scoring.score_baselines(task, baselines, [train[n] for n in held]))
    return scoring.pooled(scores, [len(held) for _, held in folds])


def _lexicon(settings: Settings, material: Material, *trees: Any) -> tuple[Lexicon, set[str]]:
    """An initial model's words and relations keep their ids, if its weights depend on them."""
    init = material.init
    keeps = init and (transfer.has_own_vectors(init) or init.lexicon.relations is not None)
    earlier = init.lexicon if init and keeps else None
    learnt, held = trees
    return build_lexicon(
        settings, learnt, held, material.vectors, material.task.has_unknown_word, earlier
    )


def _learnt(material: Material, splits: Sequence[Split]) -> Any:
    """The sorted fingerprints of all that some member, or the initial model, trained on."""
    own = fingerprints(material.splits.train)[np.concatenate([learnt for learnt, _ in splits])]
    earlier = material.init.learnt if material.init else None
    return np.unique(own) if earlier is None else np.union1d(own, earlier)
