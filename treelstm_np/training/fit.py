"""Train an ensemble on examples of any kind, and calibrate it on those that were held out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treelstm_np import threads
from treelstm_np.arrays import Array, Indices
from treelstm_np.errors import TreeLSTMError, option
from treelstm_np.networks.interface import Examples, Trees, answers_by_rule
from treelstm_np.networks.objective import NodeTargets, Targets
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.ensemble import Ensemble
from treelstm_np.training.epoch import mean_outputs
from treelstm_np.training.loop import Loop, Member, threads_per_member
from treelstm_np.training.predictions import Predictions, calibrate, for_ensemble

AGREEMENT_SAMPLE = 256  # examples on which the members' agreement is measured, for calibration


class DivergedError(TreeLSTMError):
    """The loss stopped being finite. `model` is the last good one, if an epoch had ended."""

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


def diverged(when: str, model: Any = None) -> DivergedError:
    """The error for a loss that is no longer finite."""
    advice = f"a lower {option('rate')} may help"
    return DivergedError(f"{when} the loss is no longer finite; {advice}", model)


class Fit(NamedTuple):
    """How the training went."""

    history: list[list[dict[str, Any]]]  # for each member, a record of each epoch
    finite: bool  # false if a member diverged, after which the later members were dropped
    held: Indices  # the positions of the validation examples, in order
    answers: Predictions  # to those, each by the members that held it out
    views: list[Examples]  # each member's layout of all the examples


def fit(
    ensemble: Ensemble,
    trees: Trees,
    targets: Targets | NodeTargets,
    splits: Sequence[tuple[Indices, Indices]],
    backend: str = "cython",
    checkpoint: Checkpoint | None = None,
    show_progress: bool = False,
) -> Fit:
    """Leave each of the ensemble's networks at its best epoch, and set its readout.

    Args:
        ensemble: It is changed in place.
        trees: Each example's trees.
        targets: Their gold labels and scores.
        splits: For each network, the positions to learn from and the positions to validate on.
        backend: "cython" or "numpy".
        checkpoint: Where to keep the progress, and to resume from.
        show_progress: Whether to draw a progress bar.

    Raises:
        DivergedError: If the loss stops being finite in the first epoch.
    """
    settings, views = ensemble.settings, ensemble.prepare(trees)
    tables = ensemble.tuned or [ensemble.lexicon.table] * len(views)
    if settings.curriculum:
        splits = [(_smallest_first(trees, learnt, settings.seed), held) for learnt, held in splits]
    members = [
        Member(network, view, table, *split)
        for network, view, table, split in zip(
            ensemble.networks, views, tables, splits, strict=True
        )
    ]
    history, finite = Loop(settings, targets, backend, checkpoint, show_progress).run(members)
    if not history:
        raise diverged("in the first epoch")
    del members[len(history) :], ensemble.networks[len(history) :], ensemble.tuned[len(history) :]
    with threads.limit(threads_per_member(settings)):
        return Fit(history, finite, *_calibrate(ensemble, members, trees, targets), views)


def _smallest_first(trees: Trees, positions: Indices, seed: int) -> Indices:
    """Ties are in random order, since a file may be sorted by label."""
    shuffled = np.random.default_rng(seed).permutation(positions)
    return shuffled[np.argsort([sum(map(len, trees[n])) for n in shuffled], kind="stable")]


def _calibrate(
    ensemble: Ensemble, members: Sequence[Member], trees: Trees, targets: Targets | NodeTargets
) -> tuple[Indices, Predictions]:
    """Answer each validation example with the members that held it out, and fit the readout."""
    settings, labels = ensemble.settings, ensemble.labels

    def outputs_of(fold: Sequence[Member], positions: Indices) -> Array:
        networks, views = [m.network for m in fold], [m.examples for m in fold]
        return mean_outputs(networks, views, positions, settings.batch_size)

    by_fold = defaultdict(list)
    for member in members:
        by_fold[member.validation.tobytes()].append(member)
    folds = list(by_fold.values())
    held = np.concatenate([fold[0].validation for fold in folds])
    outputs = np.concatenate([outputs_of(fold, fold[0].validation) for fold in folds])
    rows = targets.scored(held)
    readout = calibrate(settings, outputs[rows], targets.select(held).y[rows], len(labels))
    by_rule = answers_by_rule(members[0].examples)
    by_rule = by_rule and [by_rule[n] for n in held]
    answers = readout.answer(settings, labels, outputs, [trees[n] for n in held], by_rule)
    held, answers = np.sort(held), answers.select(held.argsort().tolist())
    if len(folds) > 1:
        sample = np.random.default_rng(settings.seed).permutation(held)[:AGREEMENT_SAMPLE]
        each = [outputs_of(fold, sample) for fold in folds]
        mean = np.average(each, axis=0, weights=[len(fold) for fold in folds])
        readout = for_ensemble(readout, each, mean)
    ensemble.readout = readout
    return held, answers
