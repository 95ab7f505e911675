"""The systems that are compared. Each can check its loss, and time an epoch and predictions."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.workloads import Case, Corpus
from treelstm_np import threads
from treelstm_np.arrays import Indices
from treelstm_np.model.model import Model
from treelstm_np.networks.interface import Network
from treelstm_np.networks.objective import Targets
from treelstm_np.pairs import Pair
from treelstm_np.settings import Settings
from treelstm_np.tasks import build_network, get_task
from treelstm_np.training.epoch import train_epoch
from treelstm_np.training.optimisers import Optimiser
from treelstm_np.training.predictions import Readout

CHECK_PAIRS, CHECK_STEPS = 5, 3
SINGLE_PAIRS = 200


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds_each(predict: Callable[[Any], object], items: Sequence[Any]) -> float:
    start = time.perf_counter()
    for item in items:
        predict(item)
    return (time.perf_counter() - start) / len(items)


def sample(corpus: Corpus) -> list[Pair]:
    return corpus.pairs[:: max(1, len(corpus.pairs) // SINGLE_PAIRS)]


def fresh_network(corpus: Corpus, settings: Settings, backend: str) -> Network:
    """Every system starts from these weights."""
    D, C = corpus.lexicon.table.shape[1], len(corpus.labels)
    return build_network(settings, D, C, np.random.default_rng(0), backend)


class Kernel:
    """The same functions that `treelstm train` and `treelstm predict` call."""

    backend = "cython"

    def __init__(self, corpus: Corpus, case: Case) -> None:
        self.corpus, self.case, self.settings = corpus, case, case.settings(corpus)
        self.network = fresh_network(corpus, self.settings, self.backend)
        self.optimiser = self._optimiser(self.settings)
        trees = [pair.trees for pair in corpus.pairs]
        self.examples = self.network.prepare(trees, corpus.lexicon.embed)
        self.targets = Targets(corpus.y, np.full(len(trees), np.nan, np.float32))
        self.rng = np.random.default_rng(0)

    def _optimiser(self, settings: Settings) -> Optimiser:
        w = self.network.parameters.values
        return Optimiser(settings, w, self.corpus.lexicon.table, self.backend)

    def _train(self, optimiser: Optimiser, pairs: Indices) -> float:
        with threads.limit(self.case.threads):
            return train_epoch(
                self.network, optimiser, self.examples, self.targets, pairs, self.rng
            )

    def losses(self) -> list[float]:
        """Over a few steps on one batch, so that gradients and optimiser are compared too."""
        plain = self._optimiser(self.case.settings(self.corpus, clip=0, decay=0))
        return [self._train(plain, np.arange(CHECK_PAIRS)) for _ in range(CHECK_STEPS)]

    def epoch(self) -> float:
        return seconds(lambda: self._train(self.optimiser, np.arange(len(self.corpus.pairs))))

    def one_pair(self) -> float:
        """From two trees to probabilities."""
        labels, source, lexicon = self.corpus.labels, self.corpus.source, self.corpus.lexicon
        readout = Readout(np.eye(len(labels)), np.zeros(len(labels)))
        model = Model(
            self.settings,
            labels,
            lexicon,
            [self.network],
            [],
            readout,
            get_task("entailment"),
            source,
        )
        with threads.limit(self.case.threads):
            return seconds_each(lambda pair: model.answer([pair]), sample(self.corpus))

    def one_forward(self) -> float:
        """From a pair that is already laid out to logits."""
        network, embed, first = self.network, self.corpus.lexicon.embed, np.arange(1)
        batches = [network.prepare([p.trees], embed).batch(first) for p in sample(self.corpus)]
        with threads.limit(self.case.threads):
            return seconds_each(network.forward, batches)


class Reference(Kernel):
    """`--backend numpy`. An epoch takes minutes, so one batch is timed and scaled by its nodes."""

    backend = "numpy"

    def epoch(self) -> float:
        nodes = np.array([sum(map(len, pair.trees)) for pair in self.corpus.pairs])
        batch = self.rng.permutation(len(nodes))[: self.settings.batch_size]
        scale = float(nodes.sum() / nodes[batch].sum())
        return scale * seconds(lambda: self._train(self.optimiser, batch))


class PyTorch:
    """It does not shuffle, clip or average. Its batches are laid out before the clock starts."""

    def __init__(self, corpus: Corpus, case: Case) -> None:
        import torch

        from benchmarks import aligned_peer, peer

        self.torch, self.lay_out, self.lay_out_aligned = torch, peer.lay_out, aligned_peer.lay_out
        self.corpus, self.case, settings = corpus, case, case.settings(corpus)
        self.rows = {word: row for row, word in enumerate(corpus.lexicon.words)}
        network = fresh_network(corpus, settings, "numpy")
        self.model: Any
        self.examples: Any = None
        if settings.network == "aligned":
            self.model = aligned_peer.Peer(settings, network.parameters.weights)
            self.examples = network.prepare([p.trees for p in corpus.pairs], corpus.lexicon.embed)
        else:
            self.model = peer.Peer(corpus.lexicon.table, network.parameters.weights, settings.rate)
        order, size = np.random.default_rng(0).permutation(len(corpus.pairs)), settings.batch_size
        self.y = corpus.y
        self.batches = [self._batch(order[n : n + size]) for n in range(0, len(order), size)]

    def _layout(self, pairs: Sequence[Pair]) -> Any:
        trees = [pair.trees[side] for side in range(2) for pair in pairs]
        return self.lay_out([([self.rows[w] for w in tree.words], tree.parents) for tree in trees])

    def _batch(self, chosen: Indices) -> tuple[Any, Any]:
        y = self.torch.from_numpy(self.y[chosen])
        if self.examples is not None:
            return self.lay_out_aligned(self.examples.batch(chosen)), y
        return self._layout([self.corpus.pairs[n] for n in chosen]), y

    def _timed(self, work: Callable[[], float]) -> float:
        self.torch.set_num_threads(self.case.threads)
        self.torch.set_flush_denormal(True)
        try:
            return work()
        finally:
            self.torch.set_flush_denormal(False)

    def losses(self) -> list[float]:
        batch = self._batch(np.arange(CHECK_PAIRS))
        return [self._timed(lambda: self.model.step(*batch).item()) for _ in range(CHECK_STEPS)]

    def epoch(self) -> float:
        return self._timed(lambda: seconds(lambda: [self.model.step(*b) for b in self.batches]))

    def one_pair(self) -> float:
        def predict(pair: Pair) -> object:
            return self.model.logits(self._layout([pair])).softmax(dim=1).numpy()

        with self.torch.inference_mode():
            return self._timed(lambda: seconds_each(predict, sample(self.corpus)))

    def one_forward(self) -> float:
        layouts = [self._layout([pair]) for pair in sample(self.corpus)]
        with self.torch.inference_mode():
            return self._timed(lambda: seconds_each(self.model.logits, layouts))
