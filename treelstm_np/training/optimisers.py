"""Adam and AdaGrad, with clipping and L2. Shapes: w and dw are (P,), all the weights, flattened."""

import math

import numpy as np

from treelstm_np import kernel, threads
from treelstm_np.arrays import Array, Indices
from treelstm_np.training.settings import TrainingSettings

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


def clip(dw: Array, limit: float) -> Array:
    """Clip a gradient by its norm.

    Args:
        dw: (P,) the gradient.
        limit: The largest norm allowed, or 0 for no limit.

    Returns:
        (P,) dw, scaled down to that norm if it was longer.
    """
    length = float(np.sqrt(dw @ dw))
    return dw * (limit / length) if 0 < limit < length else dw


def adam_step(w: Array, dw: Array, m: Array, v: Array, rate: float, t: int) -> None:
    """Take one step of Adam, changing w, m and v in place.

    Args:
        w: The weights.
        dw: Their gradient.
        m: The moving average of dw, which starts at zero.
        v: The moving average of dw squared, which starts at zero.
        rate: The learning rate.
        t: The number of this step, from 1.

    Examples:
        >>> w, m, v = np.ones(2), np.zeros(2), np.zeros(2)
        >>> adam_step(w, np.array([5.0, -0.1]), m, v, rate=0.1, t=1)
        >>> w.round(3).tolist()
        [0.9, 1.1]
    """
    m += (1 - BETA1) * (dw - m)
    v += (1 - BETA2) * (dw**2 - v)
    m_hat = m / (1 - BETA1**t)  # m and v start at zero, so early on they are too small
    v_hat = v / (1 - BETA2**t)
    w -= rate * m_hat / (np.sqrt(v_hat) + EPSILON)


def adagrad_step(w: Array, dw: Array, v: Array, rate: float) -> None:
    """Take one step of AdaGrad, changing w and v in place.

    Args:
        w: The weights.
        dw: Their gradient.
        v: The sum of all earlier dw squared.
        rate: The learning rate.
    """
    v += dw**2
    w -= rate * dw / (np.sqrt(v) + EPSILON)


class Optimiser:
    """Updates the weights w in place. `state` holds the arrays that a checkpoint must store.

    With `settings.average`, it also keeps an exponential moving average of the weights, which is
    less noisy than the last step's.

    Args:
        settings: Gives the algorithm, learning rate, clipping and regularisation.
        w: (P,) all the weights.
        table: (V, D) the embedding matrix, which `step_vectors` updates in place.
        backend: "cython" for one compiled pass over the weights, or "numpy".
        steps: How many steps the whole run has, over which `settings.anneal` lowers the rates.
    """

    def __init__(
        self,
        settings: TrainingSettings,
        w: Array,
        table: Array,
        backend: str = "cython",
        steps: float = math.inf,
    ) -> None:
        self.settings, self.w, self.table, self.backend = settings, w, table, backend
        self.steps = steps if settings.anneal else math.inf
        self.state = {"t": np.zeros(1, np.int64), "m": np.zeros_like(w), "v": np.zeros_like(w)}
        if settings.average:
            self.state["average"] = w.copy()
        if settings.tune_vectors:
            self.state["v_table"] = np.zeros(len(table), table.dtype)

    @property
    def result(self) -> Array:
        """(P,) the weights to validate and keep."""
        return self.state.get("average", self.w)

    def step(self, dw: Array) -> None:
        """Take one step against the gradient dw (P,)."""
        settings, state = self.settings, self.state
        rate = self._remaining() * settings.rate / (1 + settings.decay * int(state["t"][0]))
        state["t"] += 1
        t = int(state["t"][0])
        if settings.weight_decay:
            self.w *= 1 - rate * settings.weight_decay
        # Bias correction, as in Adam, keeps the random initial weights out of the average.
        fraction = (1 - settings.average) / (1 - settings.average**t)
        if self.backend == "cython":
            self._fused_step(dw, rate, t, fraction)
            return
        dw = clip(dw, settings.clip) + settings.l2 * self.w
        if settings.optimiser == "adam":
            adam_step(self.w, dw, state["m"], state["v"], rate, t)
        else:
            adagrad_step(self.w, dw, state["v"], rate)
        if settings.average:
            state["average"] += fraction * (self.w - state["average"])

    def _remaining(self) -> float:
        """The fraction of the run that is still to come, or 1 without annealing."""
        return 1 - int(self.state["t"][0]) / self.steps

    def _fused_step(self, dw: Array, rate: float, t: int, fraction: float) -> None:
        """The rest of `step`, as one compiled sweep over the weights."""
        settings, state = self.settings, self.state
        step = kernel.load(self.w.dtype).Step(self.w, dw, state["v"], rate, EPSILON)
        if settings.optimiser == "adam":
            step.use_adam(state["m"], BETA1, BETA2, t)
        if settings.average:
            step.keep_average(state["average"], fraction)
        step.take(settings.clip, settings.l2, threads.current())

    def step_vectors(self, words: Indices, dtable: Array) -> None:
        """AdaGrad on the rows that one batch read, with one sum of squares for each row.

        `words` (V,) are distinct: dtable (V, D) already sums a repeated word's gradients.
        """
        v, rate = self.state["v_table"], self._remaining() * self.settings.vector_rate
        if self.backend == "cython":
            (dtable,) = kernel.contiguous(v.dtype, dtable)
            kernel.load(v.dtype).step_rows(self.table, words, dtable, v, rate, EPSILON)
        else:
            v[words] += (dtable**2).sum(axis=1)
            self.table[words] -= rate * dtable / np.sqrt(v[words, None] + EPSILON)
