"""From parsed pairs to a calibrated model."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from treelstm_np import threads
from treelstm_np.arrays import Array, Indices
from treelstm_np.data.labels import training_labels
from treelstm_np.data.parsing.parsers import GRAMMAR, TreeSource
from treelstm_np.data.vectors import VectorSource
from treelstm_np.errors import InputError, TreeLSTMError
from treelstm_np.layers.partial_label import ANY_BUT_FIRST
from treelstm_np.networks.objective import Targets
from treelstm_np.pairs import ENTAILMENT, Pair
from treelstm_np.presets import build_network, steps_for
from treelstm_np.settings import Settings
from treelstm_np.training import evaluation, transfer
from treelstm_np.training.baselines import Baselines, held_out_baselines
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.epoch import run_forward
from treelstm_np.training.fitted import Fitted, prepare
from treelstm_np.training.folds import assign_folds
from treelstm_np.training.lexicon import Lexicon
from treelstm_np.training.loop import Loop, Member, best_epoch, threads_per_member
from treelstm_np.training.predictions import Predictions, Readout, calibrate, for_ensemble
from treelstm_np.trees import NO_WORD

log = logging.getLogger(__name__)

AGREEMENT_SAMPLE = 256  # pairs on which the members' agreement is measured, for calibration


class DivergedError(TreeLSTMError):
    """The loss stopped being finite. `model` is the last good one, if an epoch had ended."""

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
    init: Fitted | None = None,
    score_baselines: bool = True,
) -> Fitted:
    """Train on `train`, and choose epochs and calibrate on `dev`.

    Args:
        settings: Any that are automatic are chosen here.
        train: Labelled pairs with their trees.
        dev: The same, for validation. If empty, each member holds out its own fold of `train`.
        source: Where the trees came from, which the model records.
        vectors: The word vectors.
        backend: "cython" or "numpy".
        checkpoint: Where to keep the progress, and to resume from.
        show_progress: Whether to draw a progress bar.
        init: A model to start from, whose settings `transfer.inherit_settings` has passed on.
        score_baselines: Whether the report gives the baselines' accuracy on the validation pairs.

    Returns:
        The trained ensemble, with its report.

    Raises:
        InputError: If the pairs lack what these settings learn from.
        DivergedError: If the loss stops being finite.
    """
    labels = training_labels(train)
    steps = steps_for(settings)
    settings = steps.choose_settings(settings, train, dev, source.parser == GRAMMAR)
    check_answers(settings, labels, train, dev)
    augmented = list(steps.augment(train, settings))
    if augmented:
        log.info(f"Data augmentation added {len(augmented):,} training pairs.")
    origins = np.array([n for n, _ in augmented], np.intp)
    pairs = [*train, *dev, *(pair for _, pair in augmented)]
    targets = targets_of(labels, pairs)
    splits = split(settings, train, dev)
    steps.check(targets.scores, splits)

    rngs = (np.random.default_rng([settings.seed, m]) for m in range(settings.members))
    networks = [build_network(settings, vectors.dim, len(labels), rng, backend) for rng in rngs]
    if init:
        transfer.transfer_weights(init, networks, settings, labels)
    lexicon, tuned = embeddings(settings, pairs, vectors, init)
    examples = prepare(networks, [pair.trees for pair in pairs], lexicon, tuned)
    members = []
    for m, (training, validation) in enumerate(splits):
        # An augmented pair is left out if the pair that it came from is held out.
        extra = len(train) + len(dev) + np.isin(origins, training).nonzero()[0]
        table = tuned[m] if tuned else lexicon.table
        members.append(
            Member(networks[m], examples[m], table, np.concatenate([training, extra]), validation)
        )

    history, finite = Loop(settings, targets, backend, checkpoint, show_progress).run(members)
    advice = "the loss is no longer finite; a lower --rate may help"
    if not history:
        raise DivergedError(f"in the first epoch {advice}")
    members, networks, tuned, splits = (
        members[: len(history)],
        networks[: len(history)],
        tuned[: len(history)],
        splits[: len(history)],
    )

    with threads.limit(threads_per_member(settings)):
        held, answers, readout = validate(settings, labels, members, targets)
        # The training figure is the first member's, on the pairs that it learnt from.
        seen = splits[0][0]
        seen_answers = readout.answer(settings, labels, mean_outputs(members[:1], seen))
    del members, examples  # the largest arrays of a run, and the baselines need memory too
    cascade = None
    if steps.first_stage:
        trees = [pair.trees for pair in (*train, *dev)]
        cascade, stages = steps.first_stage(
            settings, trees, lexicon.embed, targets, splits, answers.probabilities
        )
        answers = Predictions(labels, stages.probabilities, stages.revised)
    baselines = Baselines.fit(train)
    report = {
        "epochs_run": sum(map(len, history)),
        "best_epochs": [best_epoch(settings, epochs) for epochs in history],
        "training": evaluation.score([pairs[n] for n in seen], seen_answers),
        "validation": evaluation.score([pairs[n] for n in held], answers),
        "validation_folds": 0 if dev else len({held.tobytes() for _, held in splits}),
        "history": history,
    }
    if score_baselines:
        report["baselines"] = baselines.score(dev) if dev else held_out_baselines(train, splits)
    model = Fitted(
        settings, labels, source, lexicon, networks, readout, report, cascade, baselines, tuned
    )
    if not finite:
        raise DivergedError(f"after {report['epochs_run']} good epochs {advice}", model)
    return model


def validate(
    settings: Settings, labels: tuple[str, ...], members: Sequence[Member], targets: Targets
) -> tuple[Indices, Predictions, Readout]:
    """Answer each validation pair with the members that held it out, and calibrate on those.

    Returns:
        The validation pairs' positions, their answers, and the readout for the whole ensemble.
    """
    by_fold = defaultdict(list)
    for member in members:
        by_fold[member.validation.tobytes()].append(member)
    folds = list(by_fold.values())
    held = np.concatenate([fold[0].validation for fold in folds])
    outputs = np.concatenate([mean_outputs(fold, fold[0].validation) for fold in folds])
    held, outputs = np.sort(held), outputs[held.argsort()]
    readout = calibrate(settings, outputs, targets.y[held], len(labels))
    answers = readout.answer(settings, labels, outputs)
    if len(folds) > 1:
        sample = np.random.default_rng(settings.seed).permutation(held)[:AGREEMENT_SAMPLE]
        each = [mean_outputs(fold, sample) for fold in folds]
        mean = np.average(each, axis=0, weights=[len(fold) for fold in folds])
        readout = for_ensemble(readout, each, mean)
    return held, answers, readout


def mean_outputs(members: Sequence[Member], pairs: Indices) -> Array:
    """(B, outputs) the members' mean outputs for the pairs at these positions."""
    each = [run_forward(member.network, member.examples, pairs) for member in members]
    mean: Array = np.array(each, np.float64).mean(axis=0)
    return mean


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
    """The gold labels and scores. Only an augmented pair can have a label outside `labels`."""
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


def embeddings(
    settings: Settings, pairs: Sequence[Pair], vectors: VectorSource, init: Fitted | None
) -> tuple[Lexicon, list[Array]]:
    """The vocabulary, and each member's own copy of its vectors if they are or were tuned."""
    if init and transfer.has_tuned_vectors(init):
        lexicon = build_lexicon(pairs, vectors, init.lexicon.words)
        members = range(settings.members)
        return lexicon, [transfer.transfer_vectors(init, m, lexicon) for m in members]
    lexicon = build_lexicon(pairs, vectors)
    return lexicon, [lexicon.table.copy() for _ in range(settings.members * settings.tune_vectors)]


def build_lexicon(
    pairs: Sequence[Pair], vectors: VectorSource, more_words: Iterable[str] = ()
) -> Lexicon:
    """Look up every word of the pairs, and say how many had a vector."""
    words = {word for pair in pairs for tree in pair.trees for word in tree.words}.union(more_words)
    lexicon, known = Lexicon.build([NO_WORD, *sorted(words - {NO_WORD})], vectors)
    vectors.check_coverage(lexicon.words, known)
    found, total = int(known[1:].sum()), len(known) - 1
    log.info(f"Vectors: {vectors.name} has {found:,} of the {total:,} words ({found / total:.1%}).")
    return lexicon
