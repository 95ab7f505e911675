"""From parsed pairs to a calibrated model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treelstm_np.arrays import Array, Indices
from treelstm_np.cascade.stages import Cascade, check_scores, learn_cascade
from treelstm_np.data.labels import training_labels
from treelstm_np.data.parsing.parsers import GRAMMAR, TreeSource
from treelstm_np.data.vectors import VectorSource
from treelstm_np.errors import InputError, TreeLSTMError
from treelstm_np.layers.partial_label import ANY_BUT_FIRST
from treelstm_np.networks.interface import Network
from treelstm_np.networks.objective import Targets
from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.presets import build_network, steps_for
from treelstm_np.settings import Settings
from treelstm_np.training import evaluation
from treelstm_np.training.baselines import baselines
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.epoch import run_forward
from treelstm_np.training.folds import assign_folds
from treelstm_np.training.lexicon import Lexicon
from treelstm_np.training.loop import Loop, Member, best_epoch
from treelstm_np.training.predictions import Predictions, Readout, calibrate
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Fitted:
    """All that training has learnt. `Model` adds the methods that use it."""

    settings: Settings
    labels: tuple[str, ...]
    source: TreeSource
    lexicon: Lexicon
    networks: list[Network]  # the ensemble, whose logits are averaged
    readout: Readout
    report: dict[str, Any] = field(default_factory=dict)  # how the training went
    cascade: Cascade | None = None  # if there is one, it chooses what the networks are asked


class DivergedError(TreeLSTMError):
    """The loss stopped being a number. `model` is the last good one, if an epoch had ended."""

    def __init__(self, message: str, model: Fitted | None = None) -> None:
        super().__init__(message)
        self.model = model


def fit(
    settings: Settings,
    train: Sequence[Pair],
    dev: Sequence[Pair],
    source: TreeSource,
    vectors: VectorSource,
    *,
    backend: str = "cython",
    checkpoint: Checkpoint | None = None,
    show_progress: bool = False,
) -> Fitted:
    """Train on `train`, and choose epochs and calibrate on `dev`. Both must have their trees.

    With no `dev`, each member of the ensemble holds out its own fold of `train`.
    """
    labels = training_labels(train)
    steps = steps_for(settings)
    settings = steps.choose_settings(settings, train, dev, source.parser == GRAMMAR)
    check_answers(settings, labels, train, dev)
    made = list(steps.augment(train, settings))
    if made:
        log.info(f"Added {len(made):,} pairs, made by rule from the training sentences.")
    origins = np.array([n for n, _ in made], np.intp)
    pairs = [*train, *dev, *(pair for _, pair in made)]
    targets = targets_of(labels, pairs)
    splits = split(settings, train, dev)
    if settings.cascade:
        check_scores(targets.scores, splits)
    lexicon = build_lexicon(pairs, vectors)

    members = []
    for m, (training, validation) in enumerate(splits):
        # A pair made by rule stays out if the pair that it came from is held out.
        extra = len(train) + len(dev) + np.isin(origins, training).nonzero()[0]
        rng = np.random.default_rng([settings.seed, m])
        network = build_network(settings, vectors.dim, len(labels), rng, backend)
        members.append(Member(network, np.concatenate([training, extra]), validation))
    examples = members[0].network.prepare([pair.trees for pair in pairs], lexicon.embed)
    loop = Loop(settings, examples, targets, lexicon.table, backend, checkpoint, show_progress)
    history, finite = loop.run(members)
    advice = "the loss is no longer finite; a lower --rate may help"
    if not history:
        raise DivergedError(f"in the first epoch {advice}")
    members = members[: len(history)]

    def mean_outputs(chosen: Sequence[Indices]) -> tuple[Indices, Array]:
        """Run each member on its own choice of pairs, and average where choices overlap."""
        rows, position = np.unique(np.concatenate(chosen), return_inverse=True)
        each = [run_forward(m.network, examples, c) for m, c in zip(members, chosen, strict=True)]
        total = np.zeros((len(rows), each[0].shape[1]))
        np.add.at(total, position, np.concatenate(each))
        return rows, total / np.bincount(position)[:, None]

    held, outputs = mean_outputs([member.validation for member in members])
    readout = calibrate(settings, outputs, targets.y[held], len(labels))
    held_pairs = [pairs[n] for n in held]
    cascade, answers = None, readout.answer(settings, labels, outputs)
    if settings.cascade:
        trees = [pair.trees for pair in (*train, *dev)]
        cascade, stages = learn_cascade(
            settings, trees, lexicon.embed, targets, splits[: len(members)], answers.probabilities
        )
        answers = Predictions(labels, stages.probabilities, stages.revised)
    # The training figure is the first member's, on the pairs that it learnt from.
    seen = members[0].training[members[0].training < len(train)]
    seen_pairs = [pairs[n] for n in seen]
    seen_outputs = run_forward(members[0].network, examples, seen)
    report = {
        "epochs_run": sum(map(len, history)),
        "best_epochs": [best_epoch(settings, epochs) for epochs in history],
        "training": evaluation.score(seen_pairs, readout.answer(settings, labels, seen_outputs)),
        "validation": evaluation.score(held_pairs, answers),
        "baselines": baselines(seen_pairs, held_pairs),
        "history": history,
    }
    networks = [member.network for member in members]
    model = Fitted(settings, labels, source, lexicon, networks, readout, report, cascade)
    if not finite:
        raise DivergedError(f"after {report['epochs_run']} good epochs {advice}", model)
    return model


def check_answers(
    settings: Settings, labels: Sequence[str], train: Sequence[Pair], dev: Sequence[Pair]
) -> None:
    """Refuse pairs that lack the labels or scores which these settings learn from."""
    for pair in dev:
        if pair.label not in labels:
            raise InputError(
                f"{pair.place}: validation pairs need the training labels ({', '.join(labels)}), "
                f"and this one has {pair.label}"
            )
    if settings.rule_pairs and ENTAILMENT not in labels:
        raise InputError("rule_pairs needs training data in which some pairs are entailments")
    if settings.relatedness_weight:
        needed = {"training": train, "validation": dev if settings.monitor == "pearson" else ()}
        for name, part in needed.items():
            if part and all(pair.relatedness is None for pair in part):
                raise InputError(
                    f"these settings (preset {settings.preset}) learn relatedness, "
                    f"but the {name} pairs have no scores"
                )


def targets_of(labels: Sequence[str], pairs: Sequence[Pair]) -> Targets:
    """The right answers. Only a pair made by rule can have a label that is not in `labels`."""
    position: dict[str | None, int] = {label: k for k, label in enumerate(labels)}
    y = np.array([position.get(pair.label, ANY_BUT_FIRST) for pair in pairs], np.intp)
    return Targets(y, np.array([pair.relatedness for pair in pairs], np.float32))  # None is NaN


def split(
    settings: Settings, train: Sequence[Pair], dev: Sequence[Pair]
) -> list[tuple[Indices, Indices]]:
    """For each member, the positions in `[*train, *dev]` to learn from and to validate on."""
    if dev:
        return [(np.arange(len(train)), len(train) + np.arange(len(dev)))] * settings.members
    folds = assign_folds(train, settings.folds, settings.seed)
    held = [folds == m % (folds.max() + 1) for m in range(settings.members)]
    return [((~mask).nonzero()[0], mask.nonzero()[0]) for mask in held]


def build_lexicon(pairs: Sequence[Pair], vectors: VectorSource) -> Lexicon:
    """Look up every word of the pairs, and say how many had a vector."""
    words = {word for pair in pairs for tree in pair.trees for word in tree.words}
    lexicon, known = Lexicon.build([NO_WORD, *sorted(words - {NO_WORD})], vectors)
    found, total = int(known[1:].sum()), len(known) - 1
    log.info(f"Vectors: {vectors.name} has {found:,} of the {total:,} words ({found / total:.1%}).")
    return lexicon
