"""The compiled head and pooling equal their NumPy references, in every build."""

import numpy as np
import pytest

from tests.cells.problems import assert_close
from tests.cells.test_parity import TOLERANCE
from treelstm_np import kernel
from treelstm_np.aligned.layers import pooling
from treelstm_np.kernel import pooling as compiled_pooling
from treelstm_np.layers import comparison, head
from treelstm_np.networks.interface import OPERATIONS


@pytest.mark.parametrize(
    ("B", "H", "sizes", "features", "rate"),
    [
        (25, 150, [100], ("times", "plus", "angle"), 0.0),
        (70, 19, [23, 9], comparison.FEATURES, 0.3),
        *((1, 3, [2], (feature,), 0.0) for feature in comparison.FEATURES),
    ],
)
@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_head(dtype, activation, B, H, sizes, features, rate):
    rng = np.random.default_rng(0)
    weights = head.init_weights(rng, len(features) * H, sizes, 3)
    weights = {name: (w + rng.normal(0, 0.1, w.shape)).astype(dtype) for name, w in weights.items()}
    h_txt, h_hyp = rng.normal(size=(2, B, H)).astype(dtype)
    h_hyp[0, 0], h_txt[0, 1] = h_txt[0, 0], 0  # where the absolute values have no slope
    dlogits = rng.normal(size=(B, 3)).astype(dtype)

    def run(backend):
        how = features, rate, np.random.default_rng(1), activation, OPERATIONS[backend]
        logits, cache = head.forward(weights, h_txt, h_hyp, *how)
        dweights, dh_txt, dh_hyp = head.backward(weights, cache, dlogits)
        return dweights | {"logits": logits, "dh_txt": dh_txt, "dh_hyp": dh_hyp}

    assert_close(run("cython"), run("numpy"), TOLERANCE[dtype.name])


@pytest.mark.parametrize("H", [1, 7, 48])
def test_pooling(dtype, H):
    rng, starts = np.random.default_rng(0), np.array([0, 1, 30, 33])
    h = rng.normal(size=(33, H)).round(1).astype(dtype)  # rounded, so that some nodes tie
    h[31] = h[30]
    weight, ds = rng.random(33).astype(dtype), rng.normal(size=(3, 2 * H)).astype(dtype)

    def run(module):
        s = module.forward(h, starts, weight)
        return {"s": s, "dh": module.backward(h, starts, weight, s, ds)}

    assert_close(run(compiled_pooling), run(pooling), TOLERANCE[dtype.name])


@pytest.mark.parametrize("starts", [[], [1, 3], [0, 4], [0, 0, 3], [0, 5, 3]])
def test_pooling_refuses_trees_that_do_not_cover_the_nodes(starts):
    with pytest.raises(ValueError, match="starts must rise"):
        compiled_pooling.forward(np.ones((3, 2)), np.array(starts), np.ones(3))


@pytest.mark.parametrize("B", [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 64, 65, 250])
def test_products_at_the_edges_of_every_tile(dtype, thread_count, B):
    rng, module, threads = np.random.default_rng(B), kernel.load(dtype), thread_count
    narrow = [(1, 1), (3, 9), (8, 8), (9, 3), (16, 16), (17, 23), (24, 31), (33, 47), (48, 49)]
    for n_in, n_out in [*narrow, (161, 16), (15, 330), (330, 35), (40, 2), (40, 7), (256, 20)]:
        shapes = [(n_out, n_in), (n_out,), (B, n_in), (B, n_out)]
        W, b, x, dy = (rng.integers(-4, 5, shape).astype(dtype) for shape in shapes)  # exact sums
        np.testing.assert_array_equal(module.linear_forward(W, b, x, threads), x @ W.T + b)
        dW, db, dx = module.linear_backward(W, x, dy, threads)
        np.testing.assert_array_equal(dW, dy.T @ x)
        np.testing.assert_array_equal(db, dy.sum(axis=0))
        np.testing.assert_array_equal(dx, dy @ W)
