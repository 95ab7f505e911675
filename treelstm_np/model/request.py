"""What a user asked a run to be: the preset, the cell, the initial model and any settings."""

import dataclasses
import logging
from dataclasses import dataclass
from typing import Any

from treelstm_np.cells import CUSTOM, get_cell
from treelstm_np.data.corpora import Splits, load_splits
from treelstm_np.data.examples import KINDS
from treelstm_np.errors import InputError
from treelstm_np.model import own_cell
from treelstm_np.model.model import Model, load
from treelstm_np.model.transfer import inherit_settings
from treelstm_np.settings import Settings, check_names
from treelstm_np.tasks import TASKS, Task, get_task

log = logging.getLogger(__name__)

# A user's cell runs in NumPy. With no data given, these keep its first run short. The weight decay
# rescues a cell whose initial weights are so large that its units start saturated.
FIRST_TRY = {"hidden": 64, "head": 128, "rate": 0.003, "weight_decay": 0.5, "epochs": 5}
FIRST_TRY_SHARE = 5  # a cell that cannot be batched gets one in this many of the pairs
FIRST_TRY_ON_TEXT = {"hidden": 32, "members": 1, "epochs": 4}


@dataclass(frozen=True)
class Request:
    """The settings cannot be made until the data shows which task this is.

    Attributes:
        preset: The preset that was named, if any.
        changes: The settings that were given.
        init: The model to fine-tune.
        own: The user's own cell, as it was given.
        backend: "cython", or "numpy" if that was asked for or the cell is the user's own.
        built_in_backend: The one that was asked for, which a built-in cell would run on.
        files: What these were read from.
        task: The task that was named in place of data, if any.
        short: Settings that keep a first try short, unless they are given.
    """

    preset: str | None
    changes: dict[str, Any]
    init: Model | None = None
    own: Any = None
    backend: str = "cython"
    built_in_backend: str = "cython"
    files: tuple[Any, ...] = ()
    task: str | None = None
    short: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls, preset: str | None, cell: Any, init: Any, changes: dict[str, Any], backend: str
    ) -> "Request":
        """Check the names and the cell's gradient, and open the initial model."""
        check_names(changes)
        if preset is not None:
            Settings(preset)
        own = cell if own_cell.is_own(cell) else None
        changes = changes | {"cell": cell if own is None else own_cell.check_and_add(own)}
        changes = {name: value for name, value in changes.items() if value is not None}
        model = init if isinstance(init, Model | None) else load(init, backend=backend, cell=own)
        name = changes.get("cell", model.settings.cell if model else "child_sum")
        used = "numpy" if str(name).startswith(CUSTOM) else backend
        get_cell(name, used)  # a missing kernel should show before any slow work
        vectors = model and model.vectors and model.vectors.record["name"]
        files = init, getattr(own, "__file__", own), vectors
        return cls(preset, changes, model, own, used, backend, files)

    @property
    def is_first_try(self) -> bool:
        """Is this the short run of a user's cell on `logic`?"""
        return self.short is FIRST_TRY

    def with_corpus(self, data: Any) -> tuple[Any, "Request"]:
        """The data to read, where a task's name or no data at all was given."""
        if isinstance(data, list) and not data:
            raise InputError("there are no pairs to train on")
        names = [data] if isinstance(data, str) else data if isinstance(data, tuple) else [None]
        if len(names) == 1 and isinstance(names[0], str) and names[0] in TASKS:
            corpus = get_task(names[0]).corpus()
            named = dataclasses.replace(self, task=names[0])
            return data if isinstance(corpus, str) else corpus, named
        if names:
            return data, self
        if self.own is not None and not self.init and self.preset in (None, "logic"):
            first_try = dataclasses.replace(self, short=FIRST_TRY)
            if own_cell.is_batched(self.changes["cell"]):
                return "logic", first_try
            whole = load_splits("logic")
            log.info(f"The cell is not batched, so it gets one pair in {FIRST_TRY_SHARE} of those.")
            some = slice(None, None, FIRST_TRY_SHARE)
            return Splits("logic", whole.train[some], whole.dev[some], whole.test[some]), first_try
        preset = self.preset or (self.init and self.init.settings.preset)
        if preset in ("logic", "listops"):  # each is the preset of one generated corpus
            return self.with_corpus(preset)
        return data, dataclasses.replace(self, short=FIRST_TRY_ON_TEXT if self.own else {})

    def task_for(self, splits: Splits) -> Task:
        """The task that was named, or else the one that the data's content shows."""
        return get_task(self.task or splits.kind)

    def settings(self, task: Task, has_dev: bool = False) -> Settings:
        """The settings for this task. Those that depend on the data are still automatic."""
        if self.init is None:
            settings = Settings(self.preset or task.preset, **self.changes)
            short = {name: value for name, value in self.short.items() if name not in self.changes}
            if "hidden" in short:
                short["hidden"] = [short["hidden"]] * len(settings.hidden)
            needed = own_cell.needed_settings(settings)
            settings = Settings(settings.preset, **short | needed | self.changes)
        elif KINDS[self.init.task.kind] != KINDS[task.kind]:
            raise InputError(f"the initial model is for {self.init.task.name}, not {task.name}")
        else:
            changes = dict(self.changes)
            if own_cell.same(changes.get("cell", ""), self.init.settings.cell, in_order=False):
                del changes["cell"]
            settings = inherit_settings(self.init.settings, self.preset, changes)
        if has_dev and "folds" in self.changes and "automatic" not in self.changes:
            raise InputError("settings: folds would do nothing, since there is validation data")
        task.check_settings(settings, self.changes)
        own_cell.check_fits(settings)
        return settings
