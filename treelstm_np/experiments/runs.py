"""Do many runs in parallel, and keep each one's figures so that none is ever done twice."""

import dataclasses
import hashlib
import json
import logging
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from treelstm_np import threads as thread_control
from treelstm_np.data.parsing.parsers import TreeSource
from treelstm_np.data.vectors import VectorSource
from treelstm_np.errors import InputError
from treelstm_np.files import atomic
from treelstm_np.model.model import Model
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings
from treelstm_np.training import evaluation
from treelstm_np.training.baselines import baselines
from treelstm_np.training.checkpoint import Checkpoint
from treelstm_np.training.fit import DivergedError, fit
from treelstm_np.training.inputs import Source

# `training`, `validation` and `scored` as `evaluate` reports them, with `baselines` and the
# epochs; or only `diverged`, with the reason.
Figures: TypeAlias = dict[str, Any]

CHECKPOINT_PAIRS = 20_000  # a run on fewer pairs is short enough to start again
MAX_RUNS = 100_000


@dataclass(frozen=True)
class Task:
    """Parsed pairs to learn from, to choose the epoch on, and to score once at the end."""

    train: Sequence[Pair]
    dev: Sequence[Pair]  # if empty, part of `train` is held out
    scored: Sequence[Pair]
    source: TreeSource
    vectors: VectorSource

    @cached_property
    def digest(self) -> str:
        """Changes if any pair, tree or vector does, but not if a file only moves."""
        record = self.vectors.record()
        digest = hashlib.sha256(ascii(record.get("digest", record["name"])).encode())
        for part in (self.train, self.dev, self.scored):
            digest.update(b"next part")
            for p in part:
                digest.update(
                    ascii((p.text, p.hypothesis, p.label, p.relatedness, p.trees)).encode()
                )
        return digest.hexdigest()


class Run(NamedTuple):
    """One model to train."""

    settings: Settings
    task: Task

    @property
    def key(self) -> str:
        """The same for two runs only if they are the same experiment."""
        described = json.dumps([dataclasses.asdict(self.settings), self.task.digest])
        return hashlib.sha256(described.encode()).hexdigest()[:24]


class Runner:
    """Does runs, `jobs` at a time on `threads` in all, and keeps their figures in `out/runs`."""

    def __init__(
        self,
        out: Source | None,
        *,
        resume: bool = False,
        jobs: int | None = None,
        threads: int | None = None,
        backend: str = "cython",
        progress: bool = False,
    ) -> None:
        threads = thread_control.default() if threads is None else threads
        self.jobs = threads if jobs is None else jobs
        if min(threads, self.jobs) < 1:
            raise InputError("jobs and threads must be 1 or more")
        self.threads_each = max(1, threads // self.jobs)
        self.backend, self.progress = backend, progress
        self.out = None if out is None else Path(out)
        self._done: dict[str, Figures] = {}
        if self.out is None:
            if resume:
                raise InputError("resume needs the `out` of the work to carry on")
        elif self.out.exists() and (self.out.is_file() or any(self.out.iterdir())):
            if not (self.out / "runs").is_dir():
                raise InputError(f"{out} holds something else: give --out a new or empty folder")
            if not resume:
                raise InputError(
                    f"{out} has earlier runs: add --resume to build on them, or change --out"
                )

    def run(self, runs: Sequence[Run], title: str = "") -> list[Figures]:
        """The figures of each run, in order. Only those that are not on file are trained."""
        if self.out:  # now, so that a folder that cannot be written shows before any training
            (self.out / "runs").mkdir(parents=True, exist_ok=True)
        keys = [run.key for run in runs]
        paths = {key: self.out / "runs" / f"{key}.json" for key in keys} if self.out else {}
        done = self._done
        done |= {key: _read(path) for key, path in paths.items() if path.exists()}
        waiting = {key: run for key, run in zip(keys, runs, strict=True) if key not in done}
        if waiting:
            # Processes, since laying out a batch holds the GIL. Each saves its own figures.
            parallel = Parallel(
                min(self.jobs, len(waiting)),
                return_as="generator",
                batch_size=1,
                initializer=_ignore_interrupts,
            )
            results = parallel(
                delayed(_do)(run, paths.get(key), self.backend, self.threads_each)
                for key, run in waiting.items()
            )
            total, hidden = len(set(keys)), not self.progress
            bar = tqdm(
                results, title, total, unit="run", initial=total - len(waiting), disable=hidden
            )
            done |= zip(waiting, bar, strict=True)
        return [done[key] for key in keys]

    def save(self, name: str, content: str) -> None:
        """Write one of the folder's reports."""
        if self.out:
            _write(self.out / name, content)


def check_seeds(seeds: int) -> None:
    """Refuse a number of seeds that cannot be meant."""
    if not 1 <= seeds <= 1000:
        raise InputError(f"seeds is how many seeds to train with, from 1 to 1,000, not {seeds}")


def spread(values: Sequence[float]) -> dict[str, Any]:
    """The mean and the sample standard deviation, which one value does not have."""
    sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "sd": sd, "values": list(values)}


def show_spread(figure: dict[str, Any], *, percent: bool = True) -> str:
    """Such as `82.0 ± 0.4`, or `0.8612 ± 0.0020`."""
    parts = (figure[name] for name in ("mean", "sd") if figure[name] is not None)
    return " ± ".join(f"{100 * part:.1f}" if percent else f"{part:.4f}" for part in parts)


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the workers too. The main process stops them, with no tracebacks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own lock would be reported as leaked


def _do(run: Run, path: Path | None, backend: str, threads: int) -> Figures:
    settings, task = run
    checkpoint = None
    if path and len(task.train) >= CHECKPOINT_PAIRS:
        checkpoint = Checkpoint(path.with_suffix(".checkpoint"), {"key": path.stem})
    start = time.process_time()
    try:
        with thread_control.limit(threads), _quietly():
            fitted = fit(
                settings,
                task.train,
                task.dev,
                task.source,
                task.vectors,
                backend=backend,
                checkpoint=checkpoint,
            )
            model = Model(**vars(fitted))
            figures: Figures = dict(model.report)
            if task.scored:
                figures["scored"] = evaluation.score(task.scored, model.answer(task.scored))
                figures["baselines"] = baselines(task.train, task.scored)
    except DivergedError as error:
        figures = {"diverged": str(error)}
    figures |= {
        "settings": dataclasses.asdict(settings),
        "cpu_seconds": time.process_time() - start,
    }
    if path:
        _write(path, json.dumps(figures))
    if checkpoint:
        checkpoint.path.unlink(missing_ok=True)
    return figures


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the notes that every run would repeat. Warnings still show."""
    log = logging.getLogger("treelstm_np")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)


def _write(path: Path, content: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(content + "\n", encoding="utf-8")


def _read(path: Path) -> Figures:
    try:
        figures = json.loads(path.read_bytes())
    except ValueError:
        figures = None
    if not isinstance(figures, dict) or not figures.keys() & {"validation", "diverged"}:
        raise InputError(f"{path}: this run's record is damaged: delete it, and the run is redone")
    return figures
