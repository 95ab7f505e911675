"""Time cells in NumPy, node by node and batched, beside the kernel.

    python -m benchmarks.own_cell [--parses SICK.conllu] [--hidden 32] [CELL.py ...]

A batch is 256 generated formulas, or with `--parses` 50 sentences with 300 inputs for each word.
Each figure is the median CPU time of one batch, forward and backward, in float32 on one thread.
"""

import argparse
import time
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from treelstm_np import threads
from treelstm_np.arrays import Array
from treelstm_np.cells import Inputs, Layer, child_sum, get_cell
from treelstm_np.cells.contract import names_in
from treelstm_np.data import formulas
from treelstm_np.data.parsing.tree_files import read_trees
from treelstm_np.trees import Forest

RELATIONS = 100  # more than any treebank has


def milliseconds(
    layer: Layer, forest: Forest, table: Array, H: int, batch: int, rounds: int
) -> float:
    rng, times = np.random.default_rng(0), []
    weights = layer.init_weights(rng, table.shape[1], H, len(table), RELATIONS)
    weights = {name: weight.astype(np.float32) for name, weight in weights.items()}
    dweights = {name: np.empty_like(weight) for name, weight in weights.items()}
    for _ in range(rounds):
        pairs = rng.integers(len(forest.roots) // 2, size=batch // 2)
        part, _ = forest.select(np.concatenate([2 * pairs, 2 * pairs + 1]))
        inputs, start = Inputs(table, np.asarray(part.words)), time.process_time()
        h, memo = layer.encode(part, inputs, weights, part.roots, rng)
        layer.encode_backward(memo, h, dweights)
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", metavar="CELL.py")
    parser.add_argument("--parses", help="a CoNLL-U file of sentences")
    parser.add_argument("--hidden", type=int, default=32)
    options = parser.parse_args()
    if options.parses:
        trees = [sentence.tree for sentence in islice(read_trees(options.parses)[1], 4000)]
    else:
        trees = [tree for pair in formulas.generate(4000) for tree in pair.trees]
    words = [word for tree in trees for word in tree.words]
    relations = [name for tree in trees for name in tree.relations or [""] * len(tree)]
    forest = Forest(trees).with_ids(*(np.unique_inverse(n)[1] for n in (words, relations)))
    V, batch = len(set(words)), 50 if options.parses else 256
    table = np.random.default_rng(0).normal(0, 0.3, (V, 300 if options.parses else V))
    problem = forest, table.astype(np.float32), options.hidden, batch

    with threads.limit(1), threadpool_limits(1):
        print(f"{len(forest) / len(trees) * batch:.0f} nodes in a batch")
        print(f"kernel {milliseconds(get_cell(), *problem, 31):.1f} ms")
        for cell in [child_sum, *options.cells]:
            plain = milliseconds(get_cell(names_in(cell) | {"BATCHED": False}), *problem, 3)
            batched = milliseconds(get_cell(cell), *problem, 21)
            name = getattr(cell, "__name__", cell)
            print(
                f"{name}: node by node {plain:.0f}, batched {batched:.1f}, {plain / batched:.0f}x"
            )


if __name__ == "__main__":
    main()
