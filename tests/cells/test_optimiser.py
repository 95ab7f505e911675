"""The fused step equals the NumPy one, and both equal PyTorch's."""

import numpy as np
import pytest

from tests.cells.problems import assert_close
from treelstm_np.training.optimisers import EPSILON, Optimiser
from treelstm_np.training.settings import TrainingSettings

CASES = {
    "adam": TrainingSettings(),
    "adam with everything": TrainingSettings(clip=30, l2=0.1, average=0.9, decay=0.1),
    "adagrad": TrainingSettings(optimiser="adagrad", clip=0, decay=0),
    "adagrad with everything": TrainingSettings(optimiser="adagrad", clip=30, l2=0.1, average=0.5),
}


def gradients(P):
    """Some are long enough to be clipped, and some are not."""
    return np.random.default_rng(1).normal(size=(8, P)) * np.geomspace(1e-3, 10, 8)[:, None]


def after_steps(settings, P, backend, dtype):
    w = np.random.default_rng(0).normal(0, 0.1, P).astype(dtype)
    optimiser = Optimiser(settings, w, np.zeros((1, 1)), backend)
    for dw in gradients(P).astype(dtype):
        dw.flags.writeable = False
        optimiser.step(dw)
    return {"w": w, **optimiser.state}


@pytest.mark.parametrize("P", [1, 67, 10_001])
@pytest.mark.parametrize("case", CASES)
def test_fused_step_equals_numpy(case, P, dtype, thread_count):
    found = after_steps(CASES[case], P, "cython", dtype)
    expected = after_steps(CASES[case], P, "numpy", np.float64)
    assert_close(found, expected, 1e-12 if dtype == np.float64 else 1e-5)


@pytest.mark.parametrize("case", CASES)
def test_step_equals_pytorch(case, backend):
    torch = pytest.importorskip("torch")
    settings, P = CASES[case], 67
    w = torch.tensor(np.random.default_rng(0).normal(0, 0.1, P))
    kind = torch.optim.Adam if settings.optimiser == "adam" else torch.optim.Adagrad
    oracle = kind([w], eps=EPSILON, weight_decay=settings.l2)
    for t, dw in enumerate(gradients(P)):
        w.grad = torch.tensor(dw)
        torch.nn.utils.clip_grad_norm_([w], settings.clip or 1e9)
        oracle.param_groups[0]["lr"] = settings.rate / (1 + settings.decay * t)
        oracle.step()
    assert_close(after_steps(settings, P, backend, np.float64), {"w": w.numpy()}, 1e-6)


def test_average_is_a_weighted_mean_of_the_steps_alone(backend):
    w = np.full(3, 100.0)
    optimiser = Optimiser(TrainingSettings(average=0.5, rate=1), w, np.zeros((1, 1)), backend)
    visited = []
    for dw in gradients(3)[:3]:
        optimiser.step(dw)
        visited.append(w.copy())
    np.testing.assert_allclose(optimiser.result, np.average(visited, axis=0, weights=[1, 2, 4]))


def test_a_nan_gradient_reaches_the_weights(dtype):
    w = np.ones(100, dtype)
    dw = np.ones_like(w)
    dw[40] = np.nan
    Optimiser(TrainingSettings(), w, np.zeros((1, 1))).step(dw)
    assert np.isnan(w[40])


@pytest.mark.parametrize("D", [1, 64, 300])
def test_compiled_step_on_some_vectors_equals_numpy(D, dtype):
    def table_after_steps(backend):
        rng, settings = np.random.default_rng(0), TrainingSettings(tune_vectors=True)
        table = rng.normal(size=(9, D)).astype(dtype)
        optimiser = Optimiser(settings, np.zeros(1, dtype), table, backend)
        for words in ([0, 3, 8], [3], [1, 8]):
            optimiser.step_vectors(np.array(words), rng.normal(size=(len(words), D)).astype(dtype))
        return {"table": table, "v": optimiser.state["v_table"]}

    assert_close(table_after_steps("cython"), table_after_steps("numpy"), 1e-6)
