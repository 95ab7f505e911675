"""The trees and numbers on which a learner's cell is tried."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import cycle, product
from typing import NamedTuple

import numpy as np

from treelstm_np.arrays import Array
from treelstm_np.cells.interface import Inputs
from treelstm_np.check.diagnose.learner import Learner, learnable
from treelstm_np.check.problems import Problem, random_problem
from treelstm_np.trees import Forest

Trees = tuple[tuple[int, ...], ...]

# Mostly D differs from H, so that a transposed matrix cannot fit. Where they are equal, it can.
SIZES = ((3, 2), (2, 3), (5, 4), (3, 3))
# None keeps the learner's own weights. The others are drawn afresh, so that gates which start
# saturated are tested too. Large ones reach the flat ends of a clip, and small ones its middle.
SCALES = (1.0, None, 1.0, 3.0, 0.2)
ROUNDS = 30
MAX_TIED = 21  # nodes
TRIES = 4  # a fault may show only with some numbers, so each smaller tree gets several sets


class Case(NamedTuple):
    """All that is needed to make one problem again."""

    trees: Trees
    D: int
    H: int
    seed: int
    scale: float | None = 1.0
    words: int = 0  # how many words the nodes draw from; with 0, each node has its own

    def problem(self, learner: Learner) -> Problem:
        rng = np.random.default_rng(self.seed)
        forest = Forest(self.trees)
        problem = random_problem(forest, rng, self.D, self.H, learner.init_weights)
        for name, weight in learnable(problem.weights).items():
            problem.weights[name] = np.asarray(_redraw(weight, self.scale, rng))
        table = rng.normal(size=(self.words or len(forest), self.D))
        rows = rng.integers(self.words, size=len(forest)) if self.words else np.arange(len(forest))
        # A steep loss on some cases exposes a gradient that is clipped inside the cell.
        dh = problem.dh * (1 if self.scale in (1, None) else 100)
        if learner.root_loss_only:
            dh[forest.parents >= 0] = 0
        return problem._replace(inputs=Inputs(table * min(1, self.scale or 1), rows), dh=dh)


def _redraw(weight: Array, scale: float | None, rng: np.random.Generator) -> Array:
    noise = rng.uniform(-1, 1, weight.shape)
    if scale is None:
        return np.where(weight == 0, 0.1 * noise, weight)  # zeros hide bugs, and sit on kinks
    if weight.ndim < 2 and (weight > 0).all():  # it may have to be, like a variance
        return scale * (0.6 + 0.4 * noise)
    return scale * noise / math.sqrt(min(weight.shape) if weight.ndim > 1 else 1)


def fits(trees: Trees, children: Collection[int] | None) -> bool:
    """Whether every node has a number of children that the cell takes."""
    return children is None or all(len(k) in children for k in Forest(trees).children)


def grow(counts: Sequence[int], rng: np.random.Generator | None = None) -> tuple[int, ...]:
    """Give one leaf after another so many children: the newest leaf, or one at random."""
    parents, leaves = [-1], [0]
    for K in filter(None, counts):
        parent = leaves.pop(-1 if rng is None else int(rng.integers(len(leaves))))
        leaves += range(len(parents), len(parents) + K)
        parents += [parent] * K
    if rng is None:
        return tuple(parents)
    number = rng.permutation(len(parents))  # a parent may stand before or after its child
    return tuple(-1 if parents[j] < 0 else int(number[parents[j]]) for j in number.argsort())


def _counts(learner: Learner) -> list[int]:
    return sorted((learner.children or {1, 2, 3}) - {0})[:12] or [0]


def sample(learner: Learner, seed: int, scale: float | None = 1.0) -> Case:
    """One tree with each common kind of node, on which a cell is tried first."""
    return Case((grow(_counts(learner)[:3]),), learner.D or 5, learner.H or 3, seed, scale)


def informative(learner: Learner, failing: Case, forests: bool) -> Case:
    """A small case that uses every path through a cell, so that few lines can explain a fault."""
    counts = _counts(learner)
    plan, D, H = ([counts[:2][-1], counts[0]], 3, 2) if forests else ([counts[:3][-1]], 4, 3)
    return Case((grow(plan),), learner.D or D, learner.H or H, failing.seed)


def cases(learner: Learner, seed: int, forests: bool) -> Iterator[Case]:
    """Small trees, a wide one, a deep one, random ones, then some with equal subtrees."""
    rng = np.random.default_rng(seed)
    counts = _counts(learner)
    widest = counts[-1] if learner.children else 12
    plans = [[], *([K] for K in counts), [widest], [counts[0]] * 12]
    for n, (D, H), scale in zip(range(ROUNDS), cycle(SIZES), cycle(SCALES)):
        if n < len(plans):
            trees: Trees = (grow(plans[n]),)
            scale = 1.0
        else:
            T = int(rng.integers(2, 4)) if forests and n % 3 == 0 else 1
            sizes = rng.integers(T == 1, 5 - T, T)
            trees = tuple(grow(rng.choice(counts, size).tolist(), rng) for size in sizes)
        words = int(rng.choice([0, 0, 2, 3])) if forests and n >= len(plans) else 0
        yield Case(trees, learner.D or D, learner.H or H, int(rng.integers(2**31)), scale, words)
    # With one word, siblings tie at every level. With two, a third child may beat those that tie.
    for K, depth, words in product(filter(None, counts[:3]), (1, 2), (1, 2)):
        full = tuple((j - 1) // K for j in range(sum(K**level for level in range(depth + 1))))
        if len(full) <= MAX_TIED or depth == 1:
            yield Case((full,), learner.D or 3, learner.H or 4, int(rng.integers(2**31)), 1, words)


def shrink(case: Case, fails: Callable[[Case], bool], children: Collection[int] | None) -> Case:
    """Call `fails` on ever simpler cases, and return the last one for which it was true."""
    tried = {(case.trees, case.words)}
    while True:
        simpler = [case._replace(trees=trees) for trees in _simpler(case.trees)]
        for shape in [*simpler, *(case._replace(words=n) for n in range(case.words))]:
            if (shape.trees, shape.words) in tried or not fits(shape.trees, children):
                continue
            tried.add((shape.trees, shape.words))
            tries = (shape._replace(seed=shape.seed + n) for n in range(TRIES))
            if found := next(filter(fails, tries), None):
                case = found
                break
        else:
            return case


def _simpler(trees: Trees) -> Iterator[Trees]:
    """The forest with fewer trees, with fewer nodes, or numbered from the root down."""
    for t, parents in enumerate(trees):
        if len(trees) > 1:
            yield trees[:t] + trees[t + 1 :]
        children = Forest([parents]).children
        cuts = [k for k in children if k and not any(children[j] for j in k)]
        cuts += [[j] for j, parent in enumerate(parents) if parent >= 0 or len(children[j]) == 1]
        from_root = [parents.index(-1)]
        for j in from_root:
            from_root += children[j]
        remainders = [[j for j in range(len(parents)) if j not in cut] for cut in cuts]
        for kept in [*remainders, from_root]:
            above = [p if p < 0 or p in kept else parents[p] for p in (parents[j] for j in kept)]
            smaller = tuple(kept.index(parent) if parent >= 0 else -1 for parent in above)
            yield (*trees[:t], smaller, *trees[t + 1 :])
    if len(trees) > 1:  # the second tree becomes a child of the first one's root
        first, second, *others = trees
        below = (first.index(-1) if p < 0 else p + len(first) for p in second)
        yield ((*first, *below), *others)
