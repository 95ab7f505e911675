"""Turn arrays that differ into words: which block, in what way, and by which equation."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from treelstm_np.arrays import Array, Weights
from treelstm_np.check.comparing import (
    CENTRAL,
    COMPLEX,
    DOUBLE,
    SINGLE,
    Comparison,
    Precision,
    compare,
)
from treelstm_np.check.diagnose.learner import MAX_NUMBERS
from treelstm_np.check.diagnose.reference_cells import GATES, Layout
from treelstm_np.check.diagnose.report import Fault
from treelstm_np.check.numerical import relative_error

ARGUMENT = "argument "  # keeps x and h_k apart from any weights of the same names


class Program(NamedTuple):
    """A learner's forward and backward pass on fixed numbers, which can be run again and again."""

    values: Weights
    loss: Callable[[Weights], Array]  # an array of terms, whose sum is the loss
    gradients: Callable[[], Weights]  # runs the forward pass on `values`, then the backward pass

    def along(self, direction: Weights, t: Any) -> Array:
        """The loss after a step of t in a direction."""
        return self.loss({k: v + t * direction.get(k, 0) for k, v in self.values.items()})

    @property
    def is_large(self) -> bool:
        """Whether it has too many numbers to perturb one by one."""
        return sum(value.size for value in self.values.values()) > MAX_NUMBERS


class Piece(NamedTuple):
    """A weight, or one gate's block of a stacked weight."""

    name: str
    index: Any = ...
    block: str | None = None
    equation: str | None = None  # its key among a known cell's equations

    def label(self, prefix: str = "d") -> str:
        if self.block is None:
            return prefix + self.name
        part = f"the {self.block} block" if self.equation else self.block
        return f"{part} of {prefix}{self.name}"


def in_order(results: Mapping[str, Comparison]) -> list[str]:
    """The names of the wrong gradients, in the order in which they are best mended.

    That is dc_k, biases, matrices, dh_k, dx. A bias's gradient equals that of its gate's
    pre-activation. What is still zero comes last, with the weights in reverse, as they get written.
    """

    def key(name: str) -> tuple[bool, int, int, int]:
        claimed, position = results[name].claimed, list(results).index(name)
        if name.startswith(ARGUMENT):
            return not claimed.any(), -1 if name == ARGUMENT + "c_k" else 1, 0, -position
        return not claimed.any(), 0, claimed.ndim, position if claimed.any() else -position

    return sorted((name for name, result in results.items() if not result.passed), key=key)


@dataclass
class Findings:
    """What is known of a cell so far."""

    precision: Precision = DOUBLE
    reading: Layout | None = None
    gaps: dict[str, float] = field(default_factory=dict)
    sizes: dict[str, float] = field(default_factory=dict)
    tested: dict[str, bool] = field(default_factory=dict)
    methods: Counter[str] = field(default_factory=Counter)
    kinks: int = 0
    weights_matter: bool = False

    def compare(self, program: Program, claimed: Weights, seed: int) -> dict[str, Comparison]:
        """A verdict on each gradient. If one is wrong, its true value is found too."""
        rng = np.random.default_rng(seed)
        whole = {} if program.is_large else {"max_entries": MAX_NUMBERS}
        return compare(program.loss, program.values, claimed, self.precision, rng, **whole)

    def confirms(self, program: Program, claimed: Weights, seed: int) -> bool:
        """Whether all gradients are right along one random direction, which is the quickest test.

        It cannot say how large each gradient is, so it serves only once all have been measured.
        """
        if self.precision is SINGLE or not (self.tested and all(self.tested.values())):
            return False
        rng = np.random.default_rng(seed)
        direction = {k: rng.normal(size=g.shape) / np.sqrt(g.size) for k, g in claimed.items()}
        slope = sum(np.sum(claimed[name] * e) for name, e in direction.items())
        # A small gradient must not hide behind a large one.
        strict = self.precision._replace(tolerance=self.precision.tolerance / 1000)
        along = partial(program.along, direction)
        result = compare(lambda v: along(v["t"]), {"t": 0.0}, {"t": slope}, strict)["t"]
        self.methods.update(result.methods)
        return result.passed and not result.kinks

    def pieces(self, name: str, shape: tuple[int, ...], H: int) -> Iterator[Piece]:
        """Split a weight into its gates, if they are known, or else into blocks of H."""
        if self.reading and name in self.reading.blocks:
            role, gates = self.reading.blocks[name]
            for gate in dict.fromkeys(gates):
                span = slice(gates.index(gate) * H, (gates.rindex(gate) + 1) * H)
                block = GATES[gate] if len(set(gates)) > 1 else None
                index: Any = (..., span) if self.reading.transposed else span
                yield Piece(name, index, block, f"d{role}_{gate}")
            return
        for axis, length in enumerate(shape):
            if length > H > 1 and length % H == 0:
                for n in range(length // H):
                    index = (*[slice(None)] * axis, slice(n * H, (n + 1) * H))
                    yield Piece(name, index, f"block {n + 1} of {length // H}")
                return
        yield Piece(name)

    def record(self, name: str, result: Comparison, H: int | None = None) -> None:
        """Note a comparison that passed. H is given for weights, which may be stacked."""
        self.gaps[f"d{name}"] = max(self.gaps.get(f"d{name}", 0), result.gap)
        self.sizes[f"d{name}"] = max(self.sizes.get(f"d{name}", 0), result.size)
        self.kinks += result.kinks
        if result.tested.any():
            self.methods.update(result.methods)
            self.weights_matter |= H is not None
        for piece in self.pieces(name, result.claimed.shape, H) if H else [Piece(name)]:
            seen = bool(result.tested[piece.index].any())
            self.tested[piece.label()] = self.tested.get(piece.label(), False) or seen

    def errors(self) -> dict[str, float]:
        """The relative error of each gradient that has passed."""
        return {
            name: gap / self.sizes[name] if self.tested.get(name, True) and self.sizes[name] else 0
            for name, gap in self.gaps.items()
        }

    def method(self) -> str:
        """How the true gradients were found, apart from the odd exception."""
        return CENTRAL if self.methods[CENTRAL] > self.methods.total() / 20 else COMPLEX

    def caveats(self) -> list[str]:
        """What limited the numerical gradients."""
        notes = []
        if self.precision is SINGLE:
            notes.append("The code rounds to float32, so an error below about 1% may go unseen.")
        if self.kinks:
            notes.append("Some entries lay on a kink, where there is no slope, and were skipped.")
        return notes

    def weight_fault(self, results: Mapping[str, Comparison], H: int) -> tuple[Fault, Piece]:
        """Describe the first wrong block among the weights' gradients."""
        name = in_order(results)[0]
        result = results[name]
        pieces = list(self.pieces(name, result.claimed.shape, H))
        piece = next(piece for piece in pieces if result.wrong[piece.index].any())
        yours, expected = result.claimed[piece.index], result.numerical[piece.index]
        fault = self.mismatch(piece.label(), f"d{piece.name}", yours, expected)
        fault.block = piece.block
        for other in pieces:
            if other != piece and yours.any() and self.close(yours, result.numerical[other.index]):
                fault.hints.append(f"Yours belongs in {other.label()}: mind the order of blocks.")
        if self.reading and piece.equation:
            fault.equation = self.reading.equations(piece.equation)
        return fault, piece

    def verdicts(self, fault: Fault, results: Mapping[str, Comparison], H: int) -> None:
        """List what else is right and wrong at the same node."""
        for name, result in results.items():
            pieces = list(self.pieces(name, result.claimed.shape, H))
            wrong = [piece for piece in pieces if result.wrong[piece.index].any()]
            right = [p for p in pieces if p not in wrong and result.tested[p.index].any()]
            for names, chosen in ((fault.wrong, wrong), (fault.right, right)):
                if len(chosen) == len(pieces):
                    names.append(f"d{name}")
                elif chosen:
                    names.append(f"d{name} ({', '.join(piece.block or '' for piece in chosen)})")

    def close(self, a: Array, b: Array) -> bool:
        return a.shape == b.shape and relative_error(a, b) < 10 * self.precision.tolerance

    def mismatch(self, label: str, quantity: str, yours: Array, expected: Array) -> Fault:
        """A wrong gradient, with whatever simple relation holds between the two values."""
        fault = Fault(
            "gradient", f"{label} is wrong", None, quantity, yours=yours, expected=expected
        )
        fault.factor, relation = self.relation(yours, expected)
        fault.hints += [f"Yours {relation}."] if relation else []
        return fault

    def relation(self, yours: Array, expected: Array) -> tuple[float | None, str | None]:
        """yours / expected if that is one number, and the relation in words if there is one."""
        if not np.isfinite(yours).all():
            return None, "is not finite"
        if not yours.any():
            return 0.0, "is zero: a term is missing, or was never stored"
        if np.abs(expected).max() < self.precision.tolerance * np.abs(yours).max():
            return None, "should be zero: the forward pass does not use this here"
        if self.close(yours, -expected):
            return -1.0, "has the wrong sign"
        factor = float(np.sum(yours * expected) / np.sum(expected**2))
        # Any one number is a multiple of any other, so a factor needs two entries to show it.
        telling = np.abs(expected) > 100 * self.precision.tolerance * np.abs(expected).max()
        if telling.sum() > 1 and self.close(yours, factor * expected):
            return factor, f"is {factor:.6g} times the true value, in every entry"
        if yours.ndim == 2 and self.close(yours.T, expected):
            return None, "is the transpose of the true value"
        orders = permutations(yours) if yours.ndim == 2 and len(yours) <= 4 else ()
        if any(self.close(np.array(rows), expected) for rows in orders):
            return None, "has the right rows in the wrong order"
        if yours.size > 2 and yours.min() < yours.max() and self._clipped(yours, expected):
            return None, f"is the true value clipped at {np.abs(yours).max():.6g}"
        return None, None

    def _clipped(self, yours: Array, expected: Array) -> bool:
        limit = np.abs(yours).max()
        return self.close(yours, expected.clip(-limit, limit))
