"""Each layer's backward pass against numerical derivatives, and its forward pass by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from treelstm_np.aligned.layers import contrast, length_gate, pooling
from treelstm_np.cells import Inputs
from treelstm_np.check.numerical import central_difference, complex_step, relative_error
from treelstm_np.check.strategies import forests, seeds
from treelstm_np.layers import comparison, dropout, head, losses
from treelstm_np.layers.activations import softmax
from treelstm_np.layers.partial_label import any_but_first
from treelstm_np.networks import node_inputs
from treelstm_np.trees import Forest

sizes = st.integers(1, 4)
feature_lists = st.lists(st.sampled_from(comparison.FEATURES), min_size=1, unique=True)


@given(seeds, sizes, sizes, feature_lists, st.lists(sizes, min_size=1, max_size=3), st.booleans())
def test_head_gradients(seed, B, H, features, layers, drop):
    rng = np.random.default_rng(seed)
    shapes = head.init_weights(rng, len(features) * H, layers, 3)
    weights = {name: rng.normal(size=w.shape) for name, w in shapes.items()}
    given = weights | {"h_txt": rng.normal(size=(B, H)), "h_hyp": rng.normal(size=(B, H))}
    dlogits = rng.normal(size=(B, 3))

    def forward(values):
        own = {name: values[name] for name in weights}
        same_masks = np.random.default_rng(seed)
        return head.forward(own, values["h_txt"], values["h_hyp"], features, 0.3 * drop, same_masks)

    dweights, dh_txt, dh_hyp = head.backward(weights, forward(given)[1], dlogits)
    for name, found in (dweights | {"h_txt": dh_txt, "h_hyp": dh_hyp}).items():
        true = complex_step(
            lambda x, name=name: (forward(given | {name: x})[0] * dlogits).sum(), given[name]
        )
        assert relative_error(found, true) < 1e-12, name


def test_head_by_hand():
    h_txt, h_hyp = np.array([[0.5]]), np.array([[-0.2]])
    r = comparison.forward(h_txt, h_hyp, comparison.FEATURES)
    assert_allclose(r, [[-0.1, 0.3, 0.7, 0.1, 0.7]])
    weights = {
        "W0": np.array([[1.0, 2.0, 3.0]]),
        "b0": np.array([-2.6]),  # which cancels -0.1 + 0.6 + 2.1, so h_s is one half
        "Wp": np.array([[4.0], [-2.0]]),
        "bp": np.array([1.0, 0.0]),
    }
    logits, _ = head.forward(weights, h_txt, h_hyp, ("times", "plus", "angle"))
    assert_allclose(logits, [[3.0, -1.0]])


def test_identical_sentences_get_no_gradient_from_the_kink():
    h = np.array([[0.3, -0.4]])
    dh_txt, dh_hyp = comparison.backward(h, h, ["angle"], np.ones((1, 2)))
    assert not dh_txt.any()
    assert not dh_hyp.any()


@given(seeds, sizes, st.integers(2, 4))
def test_loss_gradients(seed, B, C):
    rng = np.random.default_rng(seed)
    y, target = rng.integers(C, size=B), losses.sparse_target(rng.uniform(1, 5, B))
    target[0] *= seed % 2  # a pair with no score
    for loss, width in (
        (lambda logits: losses.cross_entropy(logits, y), C),
        (lambda logits: losses.kl_divergence(logits, target), 5),
        (any_but_first, C),
    ):
        logits = rng.normal(size=(B, width))
        true = central_difference(lambda x, loss=loss: loss(x)[0], logits)
        assert relative_error(loss(logits)[1], true) < 1e-7


def test_losses_by_hand():
    logits = np.log([[0.5, 0.3, 0.2]])
    assert losses.cross_entropy(logits, np.array([1]))[0] == pytest.approx(-np.log(0.3))
    assert any_but_first(logits)[0] == pytest.approx(-np.log(0.5))
    target = losses.sparse_target(np.array([3.6, 1.0, 5.0]))
    assert_allclose(target, [[0, 0, 0.4, 0.6, 0], [1, 0, 0, 0, 0], [0, 0, 0, 0, 1]])
    assert losses.kl_divergence(np.zeros((1, 5)), target[1:2])[0] == pytest.approx(np.log(5))


def test_cross_entropy_survives_huge_logits():
    loss, dlogits = losses.cross_entropy(np.array([[1e4, 0]], np.float32), np.array([1]))
    assert loss == pytest.approx(1e4)
    assert_allclose(dlogits, [[1, -1]])


def test_dropout_keeps_the_mean_and_rests_in_prediction():
    x = np.ones((300, 300), np.float32)
    y, _ = dropout.forward(x, 0.25, np.random.default_rng(0))
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert_allclose(dropout.forward(x, 0.25, None)[0], x)


@given(seeds, forests(), sizes)
def test_pooling_gradient(seed, forest, H):
    rng, starts = np.random.default_rng(seed), forest.starts
    h, ds = rng.normal(size=(len(forest), H)), rng.normal(size=(len(forest.roots), 2 * H))
    share = pooling.mean_weights(rng.integers(2, size=len(h)).astype(float), starts)
    found = pooling.backward(h, starts, share, pooling.forward(h, starts, share), ds)
    true = central_difference(lambda x: (pooling.forward(x, starts, share) * ds).sum(), h)
    assert relative_error(found, true) < 1e-7


def test_pooling_by_hand_with_a_tie():
    h, starts = np.array([[1.0], [5.0], [5.0], [-2.0]]), np.array([0, 3, 4])
    share = pooling.mean_weights(np.array([1.0, 1.0, 0.0, 0.0]), starts)
    s = pooling.forward(h, starts, share)
    assert_allclose(s, [[3, 5], [0, -2]])
    dh = pooling.backward(h, starts, share, s, np.array([[0.0, 1.0], [0.0, 1.0]]))
    assert_allclose(dh, [[0], [0.5], [0.5], [1]])


@given(seeds, sizes, sizes)
def test_contrast_gradient_with_repeated_words(seed, V, P):
    rng = np.random.default_rng(seed)
    own, other = rng.integers(V, size=(2, 9))
    e, dx = rng.normal(size=(V, P)), rng.normal(size=(9, 2 * P))
    true = complex_step(lambda e: (contrast.forward(e, own, other) * dx).sum(), e)
    assert relative_error(contrast.backward(V, own, other, dx), true) < 1e-12


def test_a_long_text_has_a_regime_of_its_own():
    q = length_gate.balance(np.cumsum([0, 8, 8, 40, 8, 5, 8]))  # three texts, then their hypotheses
    z = length_gate.forward(np.full((3, 1), 2.0), np.full((3, 1), 4.0), q)
    assert_allclose(z, [[2, 4, 0], [1, 2, 2], [0, 0, 4]])


def test_literal_inputs_by_hand():
    inputs = Inputs(np.array([[1.0], [10.0], [100.0], [1000.0]]), np.arange(4))
    (x, _), _ = node_inputs.forward("literal", Forest([[1, 3, 3, -1]]), inputs, 1)
    assert_allclose(x, [[10], [11], [1000], [1110]])


def test_roles_by_hand():
    forest = Forest([[-1, 0, 0], [-1]]).with_ids(None, np.array([0, 1, 1, 0]))
    inputs = Inputs(np.array([[5.0], [7.0]]), np.array([0, 1, 1, 0]))
    (x, rows), _ = node_inputs.forward("roles", forest, inputs, 2)
    assert x[rows, :5].tolist() == [
        [5, 1, 0, 1, 0],
        [7, 0, 1, 1, 0],
        [7, 0, 1, 0, 1],
        [5, 1, 0, 1, 0],
    ]
    assert len(x) == 3


def test_softmax_over_no_children_is_empty():
    assert softmax(np.zeros(0)).shape == (0,)
