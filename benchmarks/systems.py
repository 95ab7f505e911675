"""The systems that are compared. Each can give its losses, and time training and prediction."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.workloads import ROUND_NODES, Workload
from treelstm_np import threads
from treelstm_np.arrays import Indices
from treelstm_np.training.epoch import train_epoch
from treelstm_np.training.optimisers import Optimiser

CHECK_EXAMPLES, CHECK_STEPS = 5, 3
SINGLE_PAIRS = 200


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Kernel:
    """The same functions that `treelstm train` and `treelstm predict` call."""

    backend, nodes = "cython", ROUND_NODES

    def __init__(self, work: Workload) -> None:
        self.work, self.threads, self.model = work, 1, work.model(self.backend)
        self.network, settings = self.model.networks[0], work.settings
        self.model.tuned = [work.lexicon.table.copy()] * settings.tune_vectors
        trees = work.task.trees(settings, work.examples)
        (self.examples,) = self.model.prepare(trees)
        self.targets = work.task.targets(settings, work.labels, work.examples, trees)
        w, table = self.network.parameters.values, self.examples.inputs.table
        self.optimiser = Optimiser(settings, w, table, self.backend)

    @classmethod
    def losses(cls, work: Workload) -> list[float]:
        """Over a few steps on one batch, so that gradients and optimiser are compared too."""
        plain = work.changed(clip=0.0, decay=0.0, dropout=0.0, input_dropout=0.0)
        system = cls(plain.first(CHECK_EXAMPLES))
        return [system.training(np.arange(CHECK_EXAMPLES))() for _ in range(CHECK_STEPS)]

    def use(self, count: int) -> str:
        """Use this many threads from now on. Return a note on how."""
        self.threads = count
        return ""

    def training(self, chosen: Indices) -> Callable[[], float]:
        """A function that learns from these examples, and returns a loss."""

        def train() -> float:
            with threads.limit(self.threads):
                data, rng = (self.examples, self.targets, chosen), np.random.default_rng(0)
                return train_epoch(self.network, self.optimiser, *data, rng)

        return train

    def epoch(self, seed: int) -> float:
        """The seconds that a random sample takes, scaled to all the nodes of the training set."""
        chosen = self.work.sample(seed, self.nodes)
        scale = self.work.epoch / int(self.work.sizes[chosen].sum())
        return scale * seconds(self.training(chosen))

    def one_pair(self, seed: int) -> float:
        """The mean seconds from two parsed trees to probabilities."""
        pairs = [self.work.examples[n] for n in self.work.sample(seed)[:SINGLE_PAIRS]]
        with threads.limit(self.threads):
            return seconds(lambda: [self.model.answer([pair]) for pair in pairs]) / len(pairs)


class Reference(Kernel):
    """`--backend numpy`, on a smaller sample."""

    backend, nodes = "numpy", ROUND_NODES // 30


class Mode(NamedTuple):
    """One way to run PyTorch."""

    threads: int  # its own
    openblas: int  # NumPy's threads for the products, or 0 to leave them to PyTorch


class PyTorch(Kernel):
    """It does not shuffle, clip or average. Its batches are laid out before the clock starts."""

    backend, mode = "numpy", Mode(1, 0)

    @cached_property
    def peer(self) -> Any:
        from benchmarks import aligned_peer, peer  # so that no other system imports PyTorch

        module = aligned_peer if self.work.settings.network == "aligned" else peer
        weights = self.network.parameters.weights
        return module.Peer(self.work.settings, weights, self.examples.inputs.table)

    def use(self, count: int) -> str:
        """Try every mode within this many threads, keep the fastest, and name its BLAS."""
        train, times = self.training(self.work.sample(0, ROUND_NODES / 5)), {}
        # With several threads in both libraries, each one's spinning starves the other's work.
        modes = {Mode(1, 0), Mode(1, 1), Mode(count, 0), Mode(count, 1), Mode(1, count)}
        for self.mode in sorted(modes) * 2:
            threadpool_limits(self.mode.openblas or 1, "blas")
            times[seconds(train)] = self.mode
        self.mode = times[min(times)]
        threadpool_limits(self.mode.openblas or 1, "blas")
        return "OpenBLAS" if self.mode.openblas else "own"

    @contextmanager
    def running(self) -> Iterator[None]:
        import torch

        from benchmarks import peer

        self.peer.affine = peer.affine_in_numpy if self.mode.openblas else peer.affine_in_torch
        torch.set_num_threads(self.mode.threads)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)

    def batch(self, chosen: Indices) -> tuple[Any, Any]:
        import torch

        from benchmarks import aligned_peer, peer

        batch: Any = self.examples.batch(chosen)
        y = self.targets.select(chosen).y
        if self.work.settings.network == "aligned":
            return aligned_peer.lay_out(batch), torch.from_numpy(y)
        layout = peer.lay_out(batch.forest.parents, batch.words[batch.inputs.rows])
        at_nodes = self.work.settings.targets == "nodes"
        return layout, torch.from_numpy(y[layout.order] if at_nodes else y)

    def training(self, chosen: Indices) -> Callable[[], float]:
        size = self.work.settings.batch_size
        batches = [self.batch(chosen[n : n + size]) for n in range(0, len(chosen), size)]

        def train() -> float:
            with self.running():
                return float([self.peer.step(*batch) for batch in batches][-1])

        return train

    def one_pair(self, seed: int) -> float:
        """Its pairs too are laid out before the clock starts."""
        import torch

        layouts = [self.batch(n)[0] for n in self.work.sample(seed)[:SINGLE_PAIRS, None]]
        with self.running(), torch.inference_mode():
            return seconds(
                lambda: [self.peer.logits(layout).softmax(dim=1).numpy() for layout in layouts]
            ) / len(layouts)
