"""Do many training runs in parallel, and keep each one's figures so that none is done twice."""

import dataclasses
import hashlib
import json
import logging
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from joblib import Parallel, delayed
from tqdm import tqdm

from treelstm_np import storage
from treelstm_np import threads as thread_control
from treelstm_np.data.memory import Source
from treelstm_np.errors import InputError, on_command_line, option
from treelstm_np.experiments.folder import Folder, claim_folder, read_record, write_text
from treelstm_np.model.fitting import fit_model
from treelstm_np.model.material import Material
from treelstm_np.model.model import Model
from treelstm_np.settings import Settings
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.fit import DivergedError

# A training report, with `scored` (as `evaluate` reports it) and `answers` for the scored pairs;
# or only `diverged`, with the reason.
Figures: TypeAlias = dict[str, Any]

CHECKPOINT_PAIRS = 20_000  # a run on fewer pairs is short enough to start again
MAX_RUNS = 100_000


class Run(NamedTuple):
    """One model to train, and to score once on its material's test examples."""

    settings: Settings
    material: Material

    @property
    def key(self) -> str:
        """The same for two runs only if they are the same experiment. A vector file may move."""
        run = self.material.identity(self.settings)
        run["vectors"] = run["vectors"] and run["vectors"].get("digest", run["vectors"]["name"])
        described = [storage.FORMAT_VERSION, run, self.material.test_digest]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:24]


class Runner:
    """Does runs, `jobs` at a time on `threads` in all, and keeps their figures in `folder`."""

    def __init__(self, jobs: int | None, threads: int | None, backend: str, progress: bool) -> None:
        threads = thread_control.count(threads)
        self.jobs = threads if jobs is None else jobs
        if min(threads, self.jobs) < 1:
            raise InputError("jobs and threads must be 1 or more")
        self.threads_each = max(1, threads // self.jobs)
        self.backend, self.progress = backend, progress
        self.folder: Folder | None = None
        self._done: dict[str, Figures] = {}

    @contextmanager
    def working_in(
        self, out: Source | None, reports: Sequence[str], *, resume: bool, inputs: Iterable[Any]
    ) -> Iterator[None]:
        """Claim the folder `out`, if there is one, and stop the workers on SIGTERM."""
        if resume and out is None:
            raise InputError(f"resuming needs the {option('out')} of the work to carry on")
        with ExitStack() as stack:
            if out is not None:
                claim = claim_folder(Path(out), reports, resume=resume, inputs=inputs)
                self.folder = stack.enter_context(claim)
            stack.enter_context(_exit_on_sigterm())
            yield

    def run(self, runs: Sequence[Run], title: str, *, keep_models: bool = False) -> list[Figures]:
        """The figures of each run, in order. Only those that are not on file are trained."""
        keys, done = [run.key for run in runs], self._done
        paths = {key: self.folder.runs / f"{key}.json" for key in keys} if self.folder else {}
        for key, path in paths.items():
            if path.exists() and (model_beside(path).exists() or not keep_models):
                done[key] = read_record(path)
        waiting = {key: run for key, run in zip(keys, runs, strict=True) if key not in done}
        if waiting:
            # Processes, since laying out a batch holds the GIL. Each saves its own figures.
            parallel = Parallel(
                min(self.jobs, len(waiting)),
                return_as="generator",
                batch_size=1,
                initializer=_start_worker,
                initargs=(on_command_line.get(),),
            )
            results = parallel(
                delayed(_do)(run, paths.get(key), keep_models, self.backend, self.threads_each)
                for key, run in waiting.items()
            )
            total, hidden = len(set(keys)), not self.progress or None
            bar = tqdm(
                results, title, total, unit="run", initial=total - len(waiting), disable=hidden
            )
            done |= zip(waiting, bar, strict=True)
        return [done[key] for key in keys]

    def save(self, name: str, content: str) -> None:
        """Write one of the folder's reports."""
        if self.folder:
            write_text(self.folder.report_path(name), content)


def model_beside(record: Path) -> Path:
    """Where a run's model is, if it was kept."""
    return record.with_suffix(".safetensors")


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends this process alone. As an exception, it makes joblib end the rest."""

    def stop(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield  # only the main thread can set a handler, and a caller's own is left in place
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _start_worker(is_command: bool) -> None:
    """Ctrl-C reaches the workers too. The main process stops them, with no tracebacks."""
    on_command_line.set(is_command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own lock would be reported as leaked


def _do(run: Run, path: Path | None, keep_model: bool, backend: str, threads: int) -> Figures:
    settings, material = run
    checkpoint = None
    if path and len(material.splits.train) >= CHECKPOINT_PAIRS:
        checkpoint = Checkpoint(
            path.with_suffix(".checkpoint"), {"key": path.stem, "backend": backend}
        )
    start = time.process_time()
    try:
        with thread_control.limit(threads), _quietly():
            model = fit_model(material.settled(settings), material, backend, checkpoint)
            figures: Figures = model.report | _score(model, material.splits.test)
        if path and keep_model:
            model.save(model_beside(path), overwrite=True)
    except DivergedError as error:
        figures = {"diverged": str(error)}
    figures |= {
        "settings": dataclasses.asdict(settings),
        "cpu_seconds": time.process_time() - start,
    }
    if path:
        write_text(path, json.dumps(figures))
    if checkpoint:
        checkpoint.path.unlink(missing_ok=True)
    return figures


def _score(model: Model, pairs: Sequence[Any]) -> Figures:
    if not pairs:
        return {}
    answers = model.answer(pairs)
    relatedness = None if answers.relatedness is None else answers.relatedness.tolist()
    scored = model.score(pairs, answers, {})
    return {
        "baselines": scored.pop("baselines"),
        "scored": scored,
        "answers": {
            "labels": list(answers.labels),
            "probabilities": answers.probabilities.tolist(),
            "relatedness": relatedness,
            "nodes": answers.nodes and [tree.tolist() for tree in answers.nodes],
        },
    }


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the notes that every run would repeat. Warnings still show."""
    log = logging.getLogger("treelstm_np")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)
