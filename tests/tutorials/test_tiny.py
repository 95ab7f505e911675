"""tutorials/tiny_treelstm.py is the package's `paper-1`, and it learns."""

import ast
from pathlib import Path

import numpy as np
import pytest
import tiny_treelstm as tiny

from treelstm_np import Tree
from treelstm_np.cells import Inputs
from treelstm_np.layers.losses import cross_entropy
from treelstm_np.settings import settings_for
from treelstm_np.tasks import build_network
from treelstm_np.training.optimisers import Optimiser


def under_tiny_names(layers):
    """Copies of a network's weights or gradients."""
    named = {
        f"{kind}_{gate}": block
        for kind in "WUb"
        for gate, block in zip("iouf", np.split(layers["cell0"][kind], 4), strict=True)
    }
    head = {"W_s": "W0", "b_s": "b0", "W_p": "Wp", "b_p": "bp"}
    named |= {name: layers["head"][theirs] for name, theirs in head.items()}
    return {name: array.copy() for name, array in named.items()}


def test_losses_gradients_and_updates_equal_paper_1():
    rng = np.random.default_rng(0)
    settings = settings_for("paper-1", hidden=tiny.H, head=tiny.S)
    network = build_network(settings, tiny.D, 3, rng, "numpy", np.float64)
    table = rng.normal(size=(len(tiny.VOCABULARY), tiny.D))
    embeddings = dict(zip(tiny.VOCABULARY, table, strict=True))
    deep = (tiny.VOCABULARY[:8], [2, 2, 3, -1, 6, 6, 3, 3])
    pairs = [*tiny.make_pairs(rng, 3), (deep, (["dog"], [-1]), 2)]
    examples = network.prepare(
        [(Tree(*text), Tree(*hypothesis)) for text, hypothesis, _ in pairs],
        lambda words: Inputs(table, np.array([tiny.VOCABULARY.index(word) for word in words])),
    )
    parameters = network.parameters
    optimiser = Optimiser(settings, parameters.values, table, "numpy")
    w = under_tiny_names(parameters.weights)
    m, v = dict.fromkeys(w, 0), dict.fromkeys(w, 0)
    assert tiny.dropout_masks.__defaults__ == (settings.dropout,)

    for t, scale in enumerate([1, 1000, 1], 1):  # the second gradient is long enough to be clipped
        logits, cache = network.forward(examples.batch(np.arange(len(pairs))), rng)
        loss, dlogits = cross_entropy(logits, np.array([y for _, _, y in pairs]))
        network.backward(cache, dlogits)
        masks = list(zip(*cache.head.layers.mask, strict=True))
        tiny_loss, dw = tiny.loss_and_gradient(w, embeddings, pairs, masks)
        assert tiny_loss == pytest.approx(loss, rel=1e-10)
        for name, gradient in under_tiny_names(parameters.dweights).items():
            np.testing.assert_allclose(dw[name], gradient, atol=1e-12)

        optimiser.step(scale * parameters.gradients)
        tiny.adam_step(w, {name: scale * dw[name] for name in dw}, m, v, t)
        for name, weight in under_tiny_names(parameters.weights).items():
            np.testing.assert_allclose(w[name], weight, atol=1e-10)


def test_it_checks_its_gradient_and_learns(capsys):
    assert tiny.main(epochs=5) > 0.85
    assert "gradient check" in capsys.readouterr().out


def test_its_gradient_check_can_fail(monkeypatch):
    right = tiny.node_backward
    monkeypatch.setattr(tiny, "node_backward", lambda *given: right(*given[:-1], 0))
    with pytest.raises(AssertionError, match="does not match"):
        tiny.main()


def test_it_imports_numpy_alone():
    nodes = ast.walk(ast.parse(Path(tiny.__file__).read_text("utf-8")))
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports == ["import numpy as np"]
