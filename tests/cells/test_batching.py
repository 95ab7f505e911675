"""A batched cell gives what the plain walk gives, or runs node by node and says why."""

import logging
import pickle
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cells.problems import random_parents
from treelstm_np.cells import Inputs, child_sum, get_cell, nary, reference
from treelstm_np.cells.batching import graph, program
from treelstm_np.cells.batching.walk import BatchedWalk, Batcher
from treelstm_np.cells.contract import names_in
from treelstm_np.cells.source import load_text
from treelstm_np.check import assert_gradients
from treelstm_np.trees import Forest

HERE = Path(__file__).parent
STYLES = {path.stem: path for path in sorted((HERE / "styles").glob("*.py"))}
CELLS = STYLES | {"child_sum": child_sum, "nary": nary}
for stem in ("attention", "fused", "gru", "lstm", "relu"):
    CELLS[stem] = HERE.parent / "check" / "cells" / f"{stem}.py"
D, H, IDS = 5, 4, 4


@pytest.fixture(autouse=True)
def batch_small_forests(monkeypatch):
    monkeypatch.setattr(reference, "MIN_BATCHED", 0)


@pytest.fixture
def unchecked(monkeypatch):
    """Without the first batch's check, which would hide a wrong rule behind the plain walk."""
    monkeypatch.setattr(Batcher, "_check", lambda *arguments: None)


def trees(name, rng, count):
    if name == "fused":
        return [[[-1], [2, 2, -1], [2, 2, 4, 4, -1]][n] for n in rng.integers(3, size=count)]
    return [random_parents(rng, 2 if name == "nary" else None) for _ in range(count)]


def outputs(layer, parents, seed=0, dtype=np.float64, roots=False, repeats=True):
    """The walk that was taken, and h and every gradient by name."""
    rng, forest = np.random.default_rng(seed), Forest(parents)
    rows, words, relations = rng.integers([[3], [IDS], [IDS]], size=(3, len(forest)))
    rows = rows if repeats else rng.permutation(len(forest))
    inputs = Inputs(rng.normal(size=(max(3, len(forest)), D)).astype(dtype), rows)
    if not hasattr(layer, "drawn"):
        layer.drawn = layer.init_weights(np.random.default_rng(0), D, H, IDS, IDS)
    weights = {k: (w + rng.normal(0, 0.1, w.shape)).astype(dtype) for k, w in layer.drawn.items()}
    nodes = forest.roots if roots else None
    h, memo = layer.encode(forest.with_ids(words, relations), inputs, weights, nodes, rng)
    dweights = {name: np.full_like(weight, np.nan) for name, weight in weights.items()}
    dtable = np.zeros_like(inputs.table)
    layer.encode_backward(memo, rng.normal(size=h.shape).astype(dtype), dweights, dtable)
    return memo.walk, {"h": h, "table": dtable} | dweights


def layers(cell):
    names = names_in(cell)
    return get_cell(names), get_cell(names | {"BATCHED": False})


def assert_equal(pair, parents, batched=True, tolerance=1e-11, **options):
    (walk, found), (plain, expected) = (outputs(layer, parents, **options) for layer in pair)
    assert isinstance(walk, BatchedWalk) == batched, pair[0].unbatched
    assert not isinstance(plain, BatchedWalk)
    for name, array in expected.items():
        assert np.isfinite(array).all()
        assert found[name].dtype == array.dtype
        bound = tolerance * (1 + np.abs(array).max())
        np.testing.assert_allclose(found[name], array, rtol=0, atol=bound, err_msg=name)
    return walk


@pytest.mark.slow
@pytest.mark.parametrize("name", STYLES)
def test_the_styles_have_true_gradients(name):
    assert_gradients(STYLES[name])


@pytest.mark.parametrize("name", CELLS)
def test_a_batched_cell_equals_the_plain_walk(name, unchecked):
    pair = layers(CELLS[name])

    @settings(max_examples=10, deadline=None, derandomize=True)
    @given(st.integers(0, 10**6), st.integers(1, 8), st.booleans(), st.booleans())
    def on_any_forest(seed, count, roots, repeats):
        parents = trees(name, np.random.default_rng(seed), count)
        assert_equal(pair, parents, seed=seed, roots=roots, repeats=repeats)

    on_any_forest()


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_passes_the_first_batchs_check_in_float32(name):
    parents = trees(name, np.random.default_rng(1), 6)
    assert_equal(layers(CELLS[name]), parents, tolerance=1e-4, dtype=np.float32)


@pytest.mark.parametrize("name", ["child_sum", "relu", "slices", "typed"])
def test_large_values_are_recomputed_and_large_groups_cut_up(name, unchecked, monkeypatch):
    monkeypatch.setattr(program, "LARGE", H)
    monkeypatch.setattr(program, "ROOM", 1000)
    walk = assert_equal(layers(CELLS[name]), trees(name, np.random.default_rng(2), 12))
    assert len(walk.parts) > len({part[0] for part in walk.parts})


TEMPLATE = """\
import math
import numpy as np
import scipy.special
{top}
def init_weights(rng, D, H):
    shapes = dict(W=(H, D), U=(H, H), V=(4, H, H))
    return {{name: rng.normal(size=shape) for name, shape in shapes.items()}}

def node_forward(w, x, h_k, {asks}rng=None):
    W, U, V = w.values()
    K, H = h_k.shape
    s = np.tanh(W @ x + h_k.sum(axis=0))
    M = np.vstack([h_k, s, -s * s])
{forward}
    y = np.ravel(y) * 1.0
    return np.tanh(s + np.cos(np.arange(H * y.size)).reshape(H, -1) @ y), (x, s, M, K, {kept})

def node_backward(w, cache, dh):
    x, s, M, K, kept = cache
    dU, dV = np.outer(dh, s), np.zeros_like(w["V"])
{backward}
    return dict(W=np.outer(dh, x), U=dU, V=dV), dh @ w["W"], np.tile(dh * s, (K, 1))
"""
FOREST = [random_parents(np.random.default_rng(seed), 3) for seed in range(6)] * 2


def sketch(forward="y = s", backward="pass", top="", kept="None"):
    """A cell with these statements in it. To be batched, its gradient need not be the true one."""
    asks = "word, relation, " if "word" in forward + kept or "relation" in forward + kept else ""
    forward, backward = (textwrap.indent(code, "    ") for code in (forward, backward))
    text = TEMPLATE.format(forward=forward, backward=backward, top=top, kept=kept, asks=asks)
    return load_text(text, "sketch.py")


FORWARD = """
y = np.concatenate([M.T[::-1, -1], M[..., 1], M[None, 0, 1:3].ravel(), M[[0, 0, -1], [1, 2, 0]]])
y = V[:, [0, 1], None, s.argmax()] * s[0]
y = (V * s)[[0, 1], :, np.argsort(s)[:2]]
y = (V * s)[1, :, [0, 2]] + M[:, np.array([True, False, True, False])].sum()
y = M[int(np.argmax(M @ s))] + np.eye(H)[s.argmin()] + np.take(M, [1, 0], axis=1).sum()
y = np.append(M.reshape(-1, order="F"), M.T.flatten())
y = np.stack([M.max(0), M.min(axis=0), M.std(0, ddof=1), np.median(M, 0)], axis=-1)
y = np.column_stack([M.T, s, np.cumsum(s), np.sort(s), np.roll(s, 1), np.flip(s)])
y = [np.linalg.norm(s), np.linalg.norm(M), np.linalg.norm(M, 2), *np.linalg.norm(M, axis=1)]
y = np.sum([s, s * s], axis=0) + np.maximum.reduce(M) + sum(M) + np.exp([s[0], 1, 2, s[1]])
y = np.clip(s, -0.2, None) + s.clip(max=0.1) + np.clip(s, -s[0] ** 2, 0.5) + abs(s) ** 1.5
y = np.pad(M, [(1, 0), (0, 2)]) + np.pad(M, [(1, 0), (0, 2)], constant_values=2.0)
y = np.triu(M @ M.T) + np.trace(np.outer(s, s)) + np.kron(s, s)[3] + np.diag(M @ M.T)
y = np.dot(V, s) + np.inner(U, M).sum() + np.dot(2.0, s) + np.tensordot(V, U * s, ([2, 0], [0, 1]))
y = np.einsum("ij,ij->j", M, M) + np.einsum("ij->j", M) + np.einsum("gij,gj->gi", V, U * s)
y = np.einsum("k,kh,hd,d->", M[:, 0], M, W, x) + np.subtract.outer(s, x)
y = np.fft.irfft(np.conj(np.fft.rfft(s)) * np.fft.rfft(M[0]), n=H) + np.convolve(s, s, "same")
y = scipy.special.logsumexp(M, axis=0) + scipy.special.softmax(M, 1) + scipy.special.erf(M)
y = s / max(np.linalg.norm(s), 1.0) + math.exp(s[0]) + math.erf(s[1].item()) + min(s.tolist())
y = np.linalg.solve(np.eye(H) * 9 + np.outer(s, s), s) + np.linalg.inv(U)[0]
y = (s > 0).astype(float) + (s > 0) @ U + np.sign(s) + ((M == M.max(0)) & (M > 0)).sum(0)
y = np.full((2, H), s[0]) + np.full_like(s, 2) + np.ones_like(M)[0] + np.full(H, s)
y = np.divide(s, M[0], out=np.zeros(H), where=M[0] > 0.1)
y = s.copy(); y[y < 0] = 0; y[M[0] > 0] += s[M[0] > 0] * s[0]
y = M.copy(); y[M[:, 0] > 0] = -1; y[0], y[1] = y[1].copy(), y[0] * 2
y = M.copy(); row = y[0]; y *= 2; y[0, 1] = row[2]; row += 1
y = M.copy(); view = y.T; view[0] = 3 * view[1]; flat = y.reshape(-1); flat[1::2] *= s[0]
y = M.copy(); copied = y.T.reshape(-1); copied += 1; taken = y[[0]]; taken += 1
y = np.zeros(H); alias = np.asarray(y); alias += s; other = np.array(y); other += s
y = s.copy(); y[1:] += y[:-1]; y[1:] = y[:-1]; total = y[0]; before = total; total += 1; y *= before
y = M.copy(); y[s.argmax() % 2] = y[s.argmin() % 2]; y[[0, 0]] += s
y = np.zeros((2, H)); np.add.at(y, (s > 0).astype(int), U * s)
y = np.outer(s, s); np.fill_diagonal(y, 0); np.copyto(y[0], s); y[1].fill(s[0])
y = s * (rng.random(H) > 0.5) + rng.normal(size=M.shape).sum(0) + M[rng.integers(2)]
y = (U * s).sum(1) + np.sum(V * s[:, None], axis=(0, -1), keepdims=True) + (s[:, None] * x).sum()
y = (s[:, None, None] * V).sum(axis=-3) + (M[:, :1] * U[0]).sum(0) + ((s > 0) * U).sum(0)
y = np.concatenate([np.r_[x, s, 1.0], np.c_[s, s].ravel(), np.insert(s, 0, np.float64(s @ s))])
y = np.partition(M, -2, axis=0)[-2:] + np.vecdot(U, s) + np.fft.fft(s).imag + np.nanmax(M, 0)
assert isinstance(s, np.ndarray); import numpy as local; y = local.zeros(H); y += s
y = V[word] @ s + V[relation].sum(0) @ s + U[:, word] + (word == 2) * s
y = s * [1, 2, 3, 4][word] + sum(U[r] if r > 1 else 0 for r in relation) + W[word : word + 1, 0]
"""
BACKWARD = """
dU = 0.5 * dU.T - np.outer(s, s * dh) / 3 + (M[:, :, None] * (M * dh)[:, None, :]).sum(0)
dU = dU * w["U"] + (s @ s) * dU + w["V"][0] @ dU + np.where(np.eye(4) > 0, 0.0, dU)
dU += 0.01 * w["U"]
dU = s[0] * dU + dU.T / (2 + s[1]) + s[2] / (99 + dU); dV[1] = np.outer(s, w["U"][0]) * dh[0]
dU = np.clip(dU, -0.1, 0.1); dh = np.tanh(dh)
dV[0] = dU; dV[0, 1] = dh; dV[1:3] += dU; dV[:, :, 0] -= dU; dV[[3, 3]] += dU; dV[2] *= 2
dV[s.argmax()] = dU; dV[s.argmin()] += dU; dV[:, s.argmax()] += dU
np.add.at(dV, (M[:, 0] > 0).astype(int), M[:, :, None] * dh)
dV = np.stack([dU, dU.T, 0 * dU, np.diag(dh)]) + np.einsum("i,j,k->ijk", dh, s, s)
view = s[:2]; view *= 2; dU += np.outer(dh, s); M.T[0] += 1; dh = dh * M[0]
"""


@pytest.mark.parametrize("statements", FORWARD.strip().splitlines())
def test_numpy_as_people_write_it(statements, unchecked):
    assert_equal(layers(sketch(statements)), FOREST)


@pytest.mark.parametrize("statements", BACKWARD.strip().splitlines())
def test_gradients_as_people_build_them(statements, unchecked):
    assert_equal(layers(sketch(backward=statements)), FOREST)


HELPERS = """
from functools import partial

def into(a, make=np.zeros):
    out = make(len(a))
    out += a
    return out

class Layer:
    def __init__(self, a):
        self.a = a

    @staticmethod
    def first(a):
        return np.array([a[0]])

    @property
    def last(self):
        return np.array([self.a[-1]])

halved = partial(lambda scale, a: scale * into(a), 0.5)
"""


def test_helpers_of_every_kind_are_followed(unchecked):
    cell = sketch("y = halved(s) + Layer.first(s) * Layer(s).last", top=HELPERS)
    assert_equal(layers(cell), FOREST)


def test_a_cache_edited_through_a_view_is_seen_in_the_backward_pass(unchecked):
    cell = sketch(
        "y = whole = s * 2; half = y[:2]",
        "kept[1][:] *= dh[:2]; dh = kept[0]",
        kept="(whole, half)",
    )
    assert_equal(layers(cell), FOREST)


def test_equal_subtrees_are_computed_once_unless_they_draw_random_numbers():
    leaves = [[-1]] * 30
    assert len(set(assert_equal(layers(child_sum), leaves).slot)) == 3
    walk = assert_equal(layers(sketch("y = s * rng.random(H)")), leaves)
    assert len(np.unique(walk.h, axis=0)) == 30


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("y = s if s.sum() > 0 else -s", "to branch"),
        ("y = s if K < 3 or U[0, 0] > 9 else -s", "to branch"),
        ("y = s if rng.random() < 0.5 else -s", "to branch"),
        ("y = s * len(s[s > 0])", "a[mask]"),
        ("y = s * len(np.flatnonzero(s > 0))", "calls flatnonzero"),
        ("y = np.ones(1 + (s > 0).sum()).sum()", "calls ones"),
        ("y = s.copy(); y.sort()", "uses .sort"),
        ("y = s; print(end='')", "prints"),
        ("y = s * (np.random.rand() < 2)", "global generator"),
        ("y = s * (OWN.random() < 2)", "global generator"),
        ("y = np.vectorize(abs)(s)", "to branch"),
    ],
)
def test_what_cannot_be_batched_runs_node_by_node_and_its_line_is_named(statement, reason, caplog):
    pair = layers(sketch(statement, top="OWN = np.random.default_rng(0)"))
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            assert_equal(pair, FOREST, batched=False)
    (message,) = caplog.messages
    assert "sketch.py:14 " in message
    assert reason in message
    assert message.endswith(statement)


def test_a_branch_in_the_backward_pass_is_named():
    pair = layers(sketch(backward="if dh @ dh > 1:\n    dh = dh / 2"))
    assert_equal(pair, FOREST, batched=False)
    assert pair[0].unbatched.endswith("if dh @ dh > 1:")


def test_a_cell_that_catches_errors_is_not_batched():
    pair = layers(sketch("try:\n    y = s if s[0] < 9 else -s\nexcept Exception:\n    y = s"))
    assert_equal(pair, FOREST, batched=False)
    assert pair[0].unbatched.endswith("except Exception:")


def test_a_number_of_children_first_met_in_a_later_batch_is_checked_too():
    pair = layers(sketch("y = s if type(s) is np.ndarray or K < 3 else -s"))
    assert_equal(pair, [[2, 2, -1]] * 4)
    assert_equal(pair, [[3, 3, 3, -1]] * 12, batched=False)


def test_the_check_catches_a_wrong_rule(monkeypatch):
    right = graph._matmul_total
    monkeypatch.setattr(graph, "_matmul_total", lambda a, b: 1.001 * right(a, b))
    pair = layers(child_sum)
    assert_equal(pair, FOREST, batched=False)
    assert "other results" in pair[0].unbatched


def test_a_cell_that_keeps_state_between_calls_is_not_batched():
    cell = sketch("CALLS.append(K); y = s", top="CALLS = []")
    pair = layers(cell)
    assert_equal(pair, FOREST, batched=False)
    assert "changes a global" in pair[0].unbatched
    assert {type(entry) for entry in cell.CALLS} == {int}


def test_a_global_that_changes_between_batches_is_followed():
    top = "SCALE, OPTIONS, MASK = 1, {'clip': 1}, np.ones(4)\nclass Config:\n    shift = 0"
    cell = sketch("y = SCALE * s * (2 * MASK) + Config.shift", "dh = dh * OPTIONS['clip']", top)
    pair = layers(cell)
    for change in ("pass", "SCALE = 2", "OPTIONS['clip'] = 3", "MASK[0] = 0", "Config.shift = 1"):
        exec(change, vars(cell))
        assert_equal(pair, FOREST)


def test_a_cells_own_walk_decides_where_it_differs_from_its_node_functions():
    def forward(forest, inputs, weights):
        return child_sum.forward(forest, Inputs(2 * inputs.table, inputs.rows), weights)

    assert_equal(layers(names_in(child_sum) | {"forward": forward}), FOREST, batched=False)


def test_threads_may_share_a_cell_and_a_layer():
    names = names_in(STYLES["loops"])
    shared, plain = layers(names)
    expected = [outputs(plain, FOREST, seed)[1] for seed in range(6)]
    shared.drawn = shared.init_weights(np.random.default_rng(0), D, H)
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(
            lambda n: outputs(shared if n % 2 else get_cell(names), FOREST, n), range(6)
        )
    for (walk, arrays), wanted in zip(found, expected, strict=True):
        assert isinstance(walk, BatchedWalk)
        for name, array in wanted.items():
            np.testing.assert_allclose(arrays[name], array, atol=1e-11)
    assert names["node_forward"].__globals__["np"] is np


def test_a_layer_from_a_file_can_be_pickled():
    layer = get_cell(STYLES["tensor"])
    expected = outputs(layer, FOREST)[1]["h"]
    np.testing.assert_array_equal(
        outputs(pickle.loads(pickle.dumps(layer)), FOREST)[1]["h"], expected
    )
