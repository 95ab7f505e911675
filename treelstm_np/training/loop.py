"""Train an ensemble's members side by side, each epoch by epoch with early stopping."""

import logging
import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treelstm_np import threads
from treelstm_np.arrays import Array, Indices, Weights
from treelstm_np.networks.interface import Examples, Network
from treelstm_np.networks.objective import STEPS, NodeTargets, Targets, objective
from treelstm_np.training.checkpoint import Checkpoint, Progress
from treelstm_np.training.epoch import mean_outputs, train_epoch
from treelstm_np.training.evaluation import pearson
from treelstm_np.training.optimisers import Optimiser
from treelstm_np.training.predictions import expected_score
from treelstm_np.training.settings import TrainingSettings

log = logging.getLogger(__name__)


class Member(NamedTuple):
    """One network of the ensemble, and its data."""

    network: Network
    examples: Examples
    table: Array  # (V, D) the embeddings that `examples` reads, which `tune_vectors` changes
    training: Indices  # positions in `examples`; for a curriculum, from the smallest example up
    validation: Indices


def best_epoch(settings: TrainingSettings, epochs: Sequence[dict[str, Any]]) -> int:
    """The epoch, counted from 1, with the best validation figure. The lower loss breaks a tie."""

    def merit(epoch: dict[str, Any]) -> tuple[float, float]:
        figure = 0 if settings.monitor == "loss" else epoch[settings.monitor] or 0
        return figure, -epoch["validation_loss"]

    eligible = epochs[settings.min_epochs - 1 :] or epochs[-1:]
    return int(max(eligible, key=merit)["epoch"]) if epochs else 0


def epoch_size(settings: TrainingSettings, examples: int, epoch: int) -> int:
    """How many of the training examples an epoch takes. Epochs are counted from 1."""
    first = settings.curriculum or 1
    to_come = (settings.epochs - epoch) / max(settings.epochs - 1, 1)
    return max(1, round(examples * (1 - (1 - first) * to_come)))


def threads_per_member(settings: TrainingSettings) -> int:
    """An ensemble's members get one thread each, so its weights never depend on the count."""
    return 1 if settings.members > 1 else threads.current()


class Loop:
    """One run. Its members share nothing that changes, so the order of their epochs is free."""

    def __init__(
        self,
        settings: TrainingSettings,
        targets: Targets | NodeTargets,
        backend: str = "cython",
        checkpoint: Checkpoint | None = None,
        show_progress: bool = False,
    ) -> None:
        from tqdm import tqdm

        self.settings, self.targets, self.backend = settings, targets, backend
        self.checkpoint, self.threads = checkpoint, threads_per_member(settings)
        self.progress = checkpoint.progress if checkpoint else Progress()
        self.progress.history += [[] for _ in range(len(self.progress.history), settings.members)]
        self._lock = threading.Lock()  # guards the queue, `progress` and `_wanted`
        self._wanted = settings.members  # members from this number on stop at their next batch
        self._diverged, self._latest = False, ""
        self._bar = tqdm(
            total=settings.members,
            unit="network" if settings.members > 1 else "example",
            disable=not show_progress,
        )

    def run(self, members: Sequence[Member]) -> tuple[list[list[dict[str, Any]]], bool]:
        """Leave each member at its best epoch. Return their histories, and whether all went well.

        A loss that is not finite ends that member's training and drops all later members.
        """
        workers = min(threads.current(), len(members))
        queue = deque(self._epochs(m, member) for m, member in enumerate(members))
        with self._bar, ThreadPoolExecutor(workers) as pool:
            try:
                helpers = [
                    pool.submit(self._work, queue, workers, False) for _ in range(workers - 1)
                ]
                self._work(queue, workers, True)
                for helper in helpers:
                    helper.result()
                self._draw()
            except BaseException:  # such as Ctrl-C, which reaches only the main thread
                self._wanted = 0
                raise
        history = [epochs for epochs in self.progress.history[: self._wanted] if epochs]
        for m, member in enumerate(members[: len(history)]):
            member.network.parameters.values[:] = self.progress.best[f"member{m}"]
            if self.settings.tune_vectors:
                member.table[:] = self.progress.best[f"member{m}.table"]
        return history, not self._diverged

    def _work(self, queue: deque[Iterator[None]], workers: int, draws: bool) -> None:
        """Take a member, train it for one epoch, and put it back, until none is left."""
        # An overflow shows in the loss, which is checked.
        with threads.limit(self.threads), np.errstate(all="ignore"):
            while True:
                if draws:
                    self._draw()
                with self._lock:
                    if not queue:
                        return
                    member = queue.popleft()
                try:
                    next(member)
                except (StopIteration, CancelledError):
                    continue
                except BaseException:
                    self._wanted = 0
                    raise
                with self._lock:
                    # The last few members take turns, so that the threads finish together.
                    queue.insert(len(queue) if workers > 1 and len(queue) < workers else 0, member)

    def _epochs(self, m: int, member: Member) -> Iterator[None]:
        """Train member m to the end, pausing after each epoch."""

        def advance(examples: int) -> None:
            if m >= self._wanted:
                raise CancelledError
            if self.settings.members == 1:
                self._bar.update(examples)

        settings, w = self.settings, member.network.parameters.values
        size = partial(epoch_size, settings, len(member.training))
        every = range(1, settings.epochs + 1) if settings.anneal else ()
        steps = sum(math.ceil(size(epoch) / settings.batch_size) for epoch in every)
        optimiser = Optimiser(settings, w, member.table, self.backend, steps)
        tuned = {f"member{m}.table": member.table} if settings.tune_vectors else {}
        live = {f"member{m}.{k}": array for k, array in {"w": w, **optimiser.state}.items()} | tuned
        epochs = self.progress.history[m]
        if epochs and not self._finished(epochs):  # resuming
            for name, array in live.items():
                array[:] = self.progress.live[name]
        while not self._finished(epochs):
            epoch = len(epochs) + 1
            taken = member.training[: size(epoch)]
            if settings.members == 1:
                self._bar.reset(len(taken))
            rng = np.random.default_rng([settings.seed, m, epoch])
            loss = train_epoch(
                member.network, optimiser, member.examples, self.targets, taken, rng, advance
            )
            figures = self._validate(member, optimiser.result)
            if not (math.isfinite(loss + figures["validation_loss"]) and np.isfinite(w).all()):
                with self._lock:
                    self._diverged, self._wanted = True, min(self._wanted, m + 1)
                return
            record = {"epoch": epoch, "loss": loss, **figures}
            self._record(m, record, {f"member{m}": optimiser.result, **tuned}, live)
            yield

    def _finished(self, epochs: Sequence[dict[str, Any]]) -> bool:
        since_best = len(epochs) - best_epoch(self.settings, epochs)
        return len(epochs) >= self.settings.epochs or since_best >= self.settings.patience

    def _record(self, m: int, record: dict[str, Any], result: Weights, live: Weights) -> None:
        """Add an epoch to the progress. Arrays are copied, since their member trains on."""
        settings, progress = self.settings, self.progress
        epochs = [*progress.history[m], record]
        finished, best = self._finished(epochs), best_epoch(settings, epochs)
        result = _copy(result) if best == record["epoch"] else {}
        state = _copy(live) if self.checkpoint and not finished else {}
        with self._lock:
            progress.history[m].append(record)
            progress.best |= result
            progress.live = {k: v for k, v in progress.live.items() if k not in live} | state
            if self.checkpoint:
                self.checkpoint.save()
            if not self._bar.disable:
                self._latest = self._describe(m, record)
            elif settings.members == 1:
                if finished or len(epochs) <= 20 or len(epochs) % 10 == 0:
                    log.info(self._describe(m, record))
            elif finished:
                log.info(self._describe(m, epochs[best - 1]))

    def _draw(self) -> None:
        """Only the calling thread draws: Ctrl-C can leave it holding tqdm's lock for good."""
        if self._bar.disable:
            return
        if self.settings.members > 1:
            self._bar.n = sum(map(self._finished, self.progress.history))
        self._bar.set_postfix_str(self._latest)

    def _describe(self, m: int, record: dict[str, Any]) -> str:
        members = self.settings.members
        shown = "accuracy" if self.settings.entailment_weight else "pearson"
        return (f"Network {m + 1}/{members}, epoch" if members > 1 else "Epoch") + (
            f" {record['epoch']}: loss {record['loss']:.3f}, "
            f"validation {shown} {record[shown] or 0:.3f}"
        )

    def _validate(self, member: Member, weights: Array) -> dict[str, Any]:
        settings, w = self.settings, member.network.parameters.values
        current = w.copy()
        w[:] = weights
        outputs = mean_outputs(
            [member.network], [member.examples], member.validation, settings.batch_size
        )
        w[:] = current
        targets = self.targets.select(member.validation)
        figures: dict[str, Any] = {
            "validation_loss": float(objective(settings, outputs, targets)[0])
        }
        if settings.entailment_weight:
            logits = outputs[:, :-STEPS] if settings.relatedness_weight else outputs
            right = (logits.argmax(axis=1) == targets.y)[self.targets.scored(member.validation)]
            figures["accuracy"] = float(right.mean())
        if settings.relatedness_weight:
            scored = np.isfinite(targets.scores)
            figures["pearson"] = (
                pearson(targets.scores[scored], expected_score(outputs[scored]))
                if scored.any()
                else None
            )
        return figures


def _copy(arrays: Weights) -> Weights:
    return {name: array.copy() for name, array in arrays.items()}
