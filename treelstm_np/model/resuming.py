"""One run of `train` with its files: it starts afresh, carries on, or is already finished."""

import dataclasses
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from treelstm_np import storage
from treelstm_np.model import migration
from treelstm_np.model.fitting import fit_model
from treelstm_np.model.material import Material
from treelstm_np.model.model import Model, load
from treelstm_np.model.outputs import Destination, Outputs
from treelstm_np.model.request import Request
from treelstm_np.model.vocabulary import Vectors
from treelstm_np.settings import Settings
from treelstm_np.training.checkpoint import Checkpoint, check_same_run
from treelstm_np.training.fit import DivergedError
from treelstm_np.training.loop import threads_per_member

log = logging.getLogger(__name__)


@dataclass
class Run:
    """With no `outputs`, nothing is read from disk or written to it.

    Attributes:
        asked: The settings, before the automatic ones are chosen.
        identity: What the files record of the run, so that no other run resumes from them.
    """

    asked: Settings
    request: Request
    material: Material
    identity: dict[str, Any]
    outputs: Outputs | None
    resume: bool
    is_finished: bool = False

    @classmethod
    @contextmanager
    def open(
        cls, destination: Destination, asked: Settings, request: Request, material: Material
    ) -> Iterator["Run"]:
        """Claim the run's files for the length of the block."""
        identity = {} if destination.out is None else material.identity(asked)
        given = [*request.changes, "preset"]
        # Only the built-in corpus is sure to have the checksum that an earlier release gave it.
        if material.splits.synthetic:
            given.append("data")
        with destination.claim(identity, given) as outputs:
            run = cls(asked, request, material, identity, outputs, destination.resume)
            if outputs and run.resume:
                run._continue(outputs.continued(identity, given))
                run.is_finished = outputs.is_finished()
            yield run

    def _continue(self, stored: dict[str, Any]) -> None:
        if stored["data"] != self.identity["data"]:
            log.warning(
                "This run began in an earlier release, which read or parsed some texts "
                "differently, so it cannot be confirmed that its data was the same."
            )
        if stored["vectors"] != self.identity["vectors"]:
            vectors = Vectors(stored["vectors"]).open()
            self.material = dataclasses.replace(self.material, vectors=vectors)
        self.identity = stored

    def settle(self) -> Settings:
        """The settings, with nothing left automatic."""
        splits, run = self.material.splits, self.identity
        if "settled" in run:
            settings = Settings(**run["settled"])
        elif run.get("format", storage.FORMAT_VERSION) < storage.FORMAT_VERSION:
            settings = migration.settled_as_before(run, splits.train, splits.dev, splits.synthetic)
        else:
            settings = self.material.settled(self.asked)
        if self.request.own is not None:  # the same cell may be known by another name now
            settings = dataclasses.replace(settings, cell=self.asked.cell)
        return settings

    def finished_model(self) -> Model | None:
        """The model of a resumed run that has nothing left to train."""
        if not (self.outputs and self.is_finished):
            return None
        path = self.outputs.model
        model = load(path, backend=self.request.backend, cell=self.request.own)
        check_same_run(path, self.outputs.stored_run(), self.identity)
        log.info(f"{path} is finished: there is nothing to resume.")
        model.baselines = model.task.baselines.fit(self.material.splits.train)  # format 1 has one
        return model

    def fit(self, settings: Settings, show_progress: bool) -> Model:
        """Train, from the checkpoint if there is one. On diverging, save the last good model."""
        backend, splits = self.request.backend, self.material.splits
        if self.outputs:
            self.identity.setdefault("settled", dataclasses.asdict(settings))
        try:
            model = fit_model(
                settings, self.material, backend, self._checkpoint(settings), show_progress
            )
        except DivergedError as error:
            if error.model is None or self.outputs is None:
                raise
            self.outputs.save(error.model)
            self.draw(error.model)
            message = f"{error.args[0]}. The last good model is saved as {self.outputs.model}"
            raise DivergedError(message, error.model) from None
        model.report |= {"corpus": splits.name, "synthetic": splits.synthetic, "run": self.identity}
        return model

    def _checkpoint(self, settings: Settings) -> Checkpoint | None:
        if self.outputs is None:
            return None
        if not self.resume:
            self.outputs.checkpoint.unlink(missing_ok=True)
        elif not self.outputs.checkpoint.exists():
            log.info(
                f"There is no checkpoint of this run, so {self.outputs.model} starts from epoch 1."
            )
        # These two change the arithmetic, so they must not change on the way.
        backend = self.request.backend
        threads = threads_per_member(settings) if backend == "cython" else 1
        return Checkpoint(
            self.outputs.checkpoint, self.identity | {"backend": backend, "threads": threads}
        )

    def save(self, model: Model) -> None:
        """Write the model, unless it was read from that file."""
        if self.outputs and not self.is_finished:
            self.outputs.save(model)

    def draw(self, model: Model) -> None:
        """Write the picture, and name both files in the report."""
        if self.outputs is None:
            return
        curve: str | None = None if self.outputs.has_foreign_curve() else str(self.outputs.curve)
        if not (self.is_finished and os.path.lexists(self.outputs.curve)):
            title = f"{model.settings.preset} on {self.material.splits.name}"
            curve = self.outputs.draw(model.report, title)
        model.report |= {"model": str(self.outputs.model), "curve": curve}
