"""Training a user's own cell, and using the model afterwards."""

import importlib.util
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from treelstm_np import InputError, load

SOURCE = """
import numpy as np


def init_weights(rng, D, H):
    return {"A": rng.normal(0, D**-0.5, (H, D)), "B": rng.normal(0, H**-0.5, (H, H))}


def node_forward(weights, x, h_k):
    total = h_k.sum(axis=0)
    h = np.tanh(weights["A"] @ x + weights["B"] @ total)
    return h, (x, total, h, len(h_k))


def node_backward(weights, cache, dh):
    x, total, h, K = cache
    dz = dh * (1 - h**2)
    dweights = {"A": np.outer(dz, x), "B": np.outer(dz, total)}
    return dweights, dz @ weights["A"], np.tile(dz @ weights["B"], (K, 1))
"""
PAIR = ("A dog runs", "A dog does not run")


@pytest.fixture
def cell(tmp_path):
    path = tmp_path / "My_Cell.py"
    path.write_text(SOURCE)
    return path


@pytest.mark.parametrize("preset", ["aligned", "paper-1"])
def test_a_module_trains_and_its_model_asks_for_it(quick, corpus, cell, tmp_path, preset):
    spec = importlib.util.spec_from_file_location("my_cell", cell)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    model = quick(preset=preset, cell=module, epochs=1, out=tmp_path / "model")
    assert model.report["backend"] == "numpy"
    assert "cell0.A" in model.networks[0].parameters.named()
    assert b"node_forward" not in (tmp_path / "model").read_bytes()
    with pytest.raises(InputError, match="give that cell with cell="):
        load(tmp_path / "model")

    cell.write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))  # as Windows may save it
    answers = load(tmp_path / "model", cell=cell).predict_many(corpus.test)
    assert_array_equal(answers.probabilities, model.predict_many(corpus.test).probabilities)
    cell.write_text(SOURCE.replace("D**-0.5", "D**-0.4"))
    with pytest.raises(InputError, match="has changed since"):
        load(tmp_path / "model", cell=cell)


def test_the_commands_take_the_file(invoke, cli, cell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text("text,hypothesis,label\na b,a,yes\nb c,d,no\nc d,c,yes\nd e,f,no\n")
    options = ("--preset", "paper-1", "--trees", "chain", "--vectors", "random", "--hidden", 3)
    result = invoke("train", "p.csv", "--cell", cell.name, *options, "--epochs", 1, status=0)
    assert "passes the gradient check" in result.stderr
    assert "NumPy" in result.stdout
    for command, *rest in (("predict", *PAIR), ("explain", *PAIR), ("evaluate", "p.csv")):
        assert "--cell FILE" in cli(command, "model.safetensors", *rest, fails=True)
        assert cli(command, "model.safetensors", *rest, "--cell", cell.name, "--json")


def test_a_wrong_gradient_is_never_trained(quick, cell, tmp_path):
    cell.write_text(SOURCE.replace("(1 - h**2)", "(1 - h)"))
    with pytest.raises(InputError, match="fails its gradient check"):
        quick(cell=cell, out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_cell_with_no_input_gradient_cannot_tune_vectors(quick, cell):
    cell.write_text(SOURCE + "\nFROZEN_INPUTS = True\n")
    with pytest.raises(InputError, match="declares FROZEN_INPUTS"):
        quick(cell=cell, preset="paper-1", tune_vectors=True)
