"""The programs in docs/library.md and docs/own-cell.md run as they are written."""

import re
from pathlib import Path

import numpy as np
import pytest

from treelstm_np import Forest
from treelstm_np.cells import Inputs, get_cell
from treelstm_np.cells.compiled import CompiledLayer
from treelstm_np.cells.source import load_text
from treelstm_np.check import assert_gradients
from treelstm_np.data.readers import read_pairs

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


GENERATE, *PROGRAM = (block for block in blocks("library.md") if "torch" not in block)


@pytest.fixture(scope="module")
def names():
    exec("\n".join([GENERATE, *PROGRAM]), found := {})
    return found


def test_the_sentiment_model_learns_on_the_kernel(names):
    assert isinstance(names["cell"], CompiledLayer)
    assert names["right"][names["roots"]].mean() > 0.9 > 2 * names["majority"]
    tree, scores = names["tree"], names["scores"]
    assert scores[[tree.root, *tree.children()[tree.root]]].tolist() == [1, 4, 1]


def test_the_program_runs_on_the_real_treebank(real_data):
    exec(GENERATE, found := {})
    found["examples"] = read_pairs(real_data / "sst" / "dev.txt.gz")
    exec("\n".join(PROGRAM).replace("601", "61"), found)
    assert len(found["vocabulary"]) > 1000
    assert 0 in found["make_batch"](found["test"])[1]
    assert found["right"].mean() > 0.6


def test_the_program_takes_a_cell_from_a_file():
    cell = DOCS.parent / "tests" / "check" / "cells" / "gru.py"
    program = "\n".join([GENERATE, *PROGRAM]).replace("601", "61")
    exec(program.replace('"child_sum", backend="cython"', repr(str(cell))), found := {})
    assert found["right"].mean() > 0.7


def test_the_top_down_pass_tells_a_leaf_of_its_sibling(names):
    forest, h = Forest([[2, 2, -1]]), np.zeros((3, 2))
    before = names["down_forward"](names["both"]["down"], forest, h)[0]
    h[2] = 1  # as when a sibling changes the parent's state
    assert (names["down_forward"](names["both"]["down"], forest, h)[0][0] != before[0]).all()
    assert {"down.A", "down.B", "w.U", "w.table"} <= names["results"].keys()


def test_the_kernel_serves_in_pytorch(names):
    torch = pytest.importorskip("torch")
    exec("\n".join(b for b in blocks("library.md") if "torch" in b), found := dict(names))
    assert found["loss"].item() < 0.1
    rng, forest = np.random.default_rng(0), Forest([[2, 2, -1], [1, -1]])
    arrays = rng.normal(size=(5, 3)), *found["kernel"].init_weights(rng, 3, 2).values()
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    assert torch.autograd.gradcheck(lambda *t: found["ChildSum"].apply(forest, *t), tensors)


@pytest.mark.parametrize("source", [b for b in blocks("own-cell.md") if "def init_weights" in b])
def test_a_cell_in_the_manual_is_right_and_is_batched(source):
    assert_gradients(cell := load_text(source, "my_cell.py"))
    rng, layer, forest = np.random.default_rng(0), get_cell(cell), Forest([[2, 2, 3, -1]] * 10)
    ids = rng.integers(3, size=len(forest))
    weights, inputs = layer.init_weights(rng, 5, 4, 3, 3), Inputs(rng.normal(size=(3, 5)), ids)
    layer.encode(forest.with_ids(ids, ids), inputs, weights, rng=rng)
    assert layer.unbatched is None
