"""Training a user's own cell, and using the model afterwards."""

import dataclasses
import hashlib
import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from treelstm_np import InputError, kernel, load, train
from treelstm_np.cells import child_sum, get_cell
from treelstm_np.cells.contract import names_in
from treelstm_np.cells.fingerprint import agree, fingerprint
from treelstm_np.cells.source import load_text
from treelstm_np.data import formulas, listops
from treelstm_np.data.corpora import Splits
from treelstm_np.model import own_cell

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
BLIND = SOURCE.replace("h_k.sum(axis=0)", "0 * h_k.sum(axis=0)").replace("np.tile", "0 * np.tile")
DROPOUT = SOURCE.replace(
    "    h = ", "    mask = np.random.random(len(total)) > 0.3\n    h = mask * "
)
DROPOUT = DROPOUT.replace("dh * (1", "dh * (h != 0) * (1")
TYPED = Path(__file__).parents[1] / "cells" / "styles" / "typed.py"
TINY = {"hidden": 4, "head": 4, "epochs": 1, "threads": 1}


def reviews(words):
    """Phrases with a label at every node, and with relations."""
    return [
        {
            "words": [first, "very", second],
            "parents": [2, 2, -1],
            "labels": ["-", "-", "+"] if first < second else ["+", "-", "-"],
            "relations": ["neg", "adv", "root"],
        }
        for first in words
        for second in words
    ]


@pytest.fixture(scope="module")
def tasks():
    pairs, sums = formulas.generate(80), listops.generate(60)
    return {
        "logic": Splits("logic", pairs[:60], pairs[60:], []),
        "listops": Splits("listops", sums[:45], sums[45:], []),
        "trees": reviews("abcdefg"),
    }


@pytest.fixture
def unchecked(monkeypatch):
    """Skip the gradient check, which most of a small run's time would go to."""
    monkeypatch.setattr("treelstm_np.check.check_cell", lambda cell: None)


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

    cell.write_text(SOURCE.replace("total", "h_sum") + "# a comment\n")
    answers = load(tmp_path / "model", cell=cell).predict_many(corpus.test)
    assert_array_equal(answers.probabilities, model.predict_many(corpus.test).probabilities)
    cell.write_text(SOURCE.replace("@ total", "@ total / 2"))
    with pytest.raises(InputError, match="has changed since"):
        load(tmp_path / "model", cell=cell)
    cell.write_text(SOURCE.replace("@ total", "@ totl"))
    with pytest.raises(InputError, match="raised NameError"):
        load(tmp_path / "model", cell=cell)


def test_the_commands_take_the_file(invoke, cli, cell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text("text,hypothesis,label\na b,a,yes\nb c,d,no\nc d,c,yes\nd e,f,no\n")
    options = ("--preset", "paper-1", "--trees", "chain", "--vectors", "random", "--hidden", 3)
    result = invoke("train", "p.csv", "--cell", cell.name, *options, "--epochs", 1, status=0)
    assert "passes the gradient check" in result.stderr
    assert "NumPy" in result.stdout
    for command, *rest in (("predict", *PAIR), ("explain", *PAIR), ("evaluate", "p.csv")):
        assert "with --cell" in cli(command, "model.safetensors", *rest, fails=True)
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


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("D**-0.5", "0.1", True),
        ("(1 - h**2)", "(1 - h * h)", True),
        ("np.tanh(", "(lambda a: 2 / (1 + np.exp(-2 * a)) - 1)(", True),
        ("h_k.sum(axis=0)", "h_k.astype(np.float32).sum(axis=0)", True),
        ("    total = ", "    assert x.dtype == np.float32\n    total = ", True),
        ("@ total", "@ total * 1.001", False),
        ("@ total", "@ total.clip(-4, 4)", False),
        ("h_k.sum(axis=0)", "h_k[:8].sum(axis=0)", False),
        ('"B"', '"U"', False),
    ],
)
def test_a_cell_is_known_by_what_it_computes(old, new, is_same):
    cells = (load_text(text, "mine.py") for text in (SOURCE, SOURCE.replace(old, new)))
    assert agree(*(fingerprint(get_cell(cell)) for cell in cells)) == is_same


def test_a_fingerprint_stays_the_same_for_stored_models():
    stored = "834f3afb:-0.04428903,0.2395719,-0.06971171,-0.2653453,0.1020095,0.400646"
    assert agree(fingerprint(get_cell(load_text(SOURCE, "mine.py"))), stored)


def test_weights_in_another_order_fit_a_model_but_not_a_checkpoint():
    def init_weights(rng, D, H):
        return dict(reversed(child_sum.init_weights(rng, D, H).items()))

    cells = names_in(child_sum), names_in(child_sum) | {"init_weights": init_weights}
    a, b = ("custom:" + fingerprint(get_cell(cell)) for cell in cells)
    assert own_cell.same(a, b, in_order=False)
    assert not own_cell.same(a, b)


def test_an_edited_helper_is_noticed(tasks, cell, tmp_path, unchecked):
    helper = tmp_path / "my_helper.py"
    helper.write_text("from numpy import tanh as squash\n")
    cell.write_text("from my_helper import squash\n" + SOURCE.replace("np.tanh", "squash"))
    train(tasks["logic"], cell=cell, out=tmp_path / "model", **TINY)
    helper.write_text("from numpy import arctan as squash\n")
    del sys.modules["my_helper"]
    with pytest.raises(InputError, match="gives other results"):
        load(tmp_path / "model", cell=cell)
    del sys.modules["my_helper"]


def test_a_run_resumes_after_a_comment_is_added(tasks, cell, tmp_path, unchecked):
    run = {"cell": cell, "out": tmp_path / "model"} | TINY
    first = train(tasks["logic"], **run)
    cell.write_text(SOURCE.replace("np.tanh(", "np.tanh(1e-6 + ") + "# a comment\n")
    assert train(tasks["logic"], resume=True, **run).report["history"] == first.report["history"]


def test_a_model_that_holds_a_checksum_opens_and_answers_repeatably(
    tasks, cell, tmp_path, unchecked, caplog
):
    model = train(tasks["logic"], cell=cell, **TINY)
    name = "custom:" + hashlib.sha256(DROPOUT.encode()).hexdigest()
    model.settings = dataclasses.replace(model.settings, cell=name)
    model.save(path := tmp_path / "model")
    with pytest.raises(InputError, match="the very same source"):
        load(path, cell=cell)

    cell.write_bytes(DROPOUT.replace("\n", "\r\n").encode("utf-8-sig"))  # as Windows may save it
    old = load(path, cell=cell)
    assert "keeps its dropout on" in caplog.text
    assert_array_equal(*(old.predict_many(tasks["logic"].dev).probabilities for _ in range(2)))


def test_dropout_from_a_global_generator_is_refused(tasks, cell):
    cell.write_text(DROPOUT)
    with pytest.raises(InputError, match="rng=None"):
        train(tasks["logic"], cell=cell, **TINY)


@pytest.mark.parametrize("task", ["logic", "listops", "trees"])
@pytest.mark.parametrize("declared", ["", "ROOT_LOSS_ONLY = True", "FROZEN_INPUTS = True"])
def test_a_cell_trains_on_every_task(tasks, task, declared, cell, unchecked):
    cell.write_text(SOURCE + declared)
    model = train(tasks[task], cell=cell, **TINY)
    at_nodes = task == "trees" and "ROOT" not in declared
    assert model.settings.targets == ("nodes" if at_nodes else "root")
    assert model.settings.tune_vectors == (task == "trees" and "FROZEN" not in declared)
    weights = model.networks[0].parameters
    assert all(weights.dweights["cell0"][name].any() for name in "AB")


def test_a_cell_for_the_roots_alone_cannot_learn_at_every_node(tasks, cell, unchecked):
    cell.write_text(SOURCE + "ROOT_LOSS_ONLY = True")
    with pytest.raises(InputError, match="ROOT_LOSS_ONLY, so the setting targets must be root"):
        train(tasks["trees"], cell=cell, targets="nodes")


def test_ids_stay_the_same_after_loading_and_in_fine_tuning(tasks, tmp_path, unchecked):
    model = train(tasks["trees"], cell=TYPED, out=tmp_path / "model", **TINY)
    loaded, rows = load(tmp_path / "model", cell=TYPED), reviews("gaz")
    expected = model.predict_many(rows).probabilities
    np.testing.assert_allclose(loaded.predict_many(rows[::-1]).probabilities[::-1], expected, 1e-5)

    tuned = train(reviews("AbCdEfG"), cell=TYPED, init=tmp_path / "model", epochs=1, rate=1e-9)
    old, new = (each.networks[0].parameters.weights["cell0"]["b"] for each in (model, tuned))
    for word, was in {"b": "b", "A": "<unknown>"}.items():
        before = old[model.lexicon.words.index(was)]
        np.testing.assert_allclose(new[tuned.lexicon.words.index(word)], before, atol=1e-6)


def test_a_first_try_sets_the_cell_beside_its_baselines(
    cli, cell, tmp_path, monkeypatch, unchecked
):
    pairs = formulas.generate(9000, sizes=range(4))
    parts = {"train": pairs[:8000], "dev": pairs[8000:8200], "test": pairs[8200:]}
    monkeypatch.setattr("treelstm_np.data.corpora.corpus_split", lambda _, s, **named: parts[s])
    monkeypatch.chdir(tmp_path)
    report = cli("train", "--cell", cell, "--threads", 1, "--json")
    cell.write_text(BLIND)
    monkeypatch.setattr("treelstm_np.kernel.load", lambda dtype: kernel._module("absent"))
    blind = cli("train", "--cell", cell, "--threads", 1, "--epochs", 1, "--json")
    assert "built_in" in blind["ablations"]  # in NumPy, as there is no kernel
    assert report["corpus"] == "logic"
    assert report["test"]["accuracy"] > blind["test"]["accuracy"] + 0.15
    built_in, hidden = (report["ablations"][n]["accuracy"] for n in ("built_in", "children_hidden"))
    assert built_in > hidden + 0.15


def test_a_first_try_is_shorter_for_a_cell_that_is_not_batched(
    cell, monkeypatch, unchecked, caplog
):
    pairs = formulas.generate(300)
    parts = {"train": pairs[:200], "dev": pairs[200:250], "test": pairs[250:]}
    monkeypatch.setattr("treelstm_np.data.corpora.corpus_split", lambda _, s, **named: parts[s])
    cell.write_text(SOURCE.replace("    return h,", "    assert h[0] < 2\n    return h,"))
    assert train(cell=cell, **TINY).report["training"]["pairs"] == 40
    assert caplog.text.count("assert h[0] < 2") == 1
