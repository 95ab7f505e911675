"""The benchmark compares like with like. Nothing here depends on a time."""

import os
from contextlib import nullcontext
from dataclasses import replace

import click
import pytest
from threadpoolctl import threadpool_limits

pytest.importorskip("torch")

from benchmarks import __main__ as cli
from benchmarks import commands, memory, race, report, workloads
from benchmarks.breakdown import profile
from benchmarks.systems import Kernel, Mode, PyTorch, Reference
from treelstm_np.data import formulas, listops
from treelstm_np.trees import Tree

SENTIMENT = """(3 (2 a) (4 (3 fine) (2 film)))
(1 (1 (2 a) (0 mess)) (2 (2 of) (2 (2 a) (2 film))))
(4 superb)
(0 (1 (2 not) (3 fine)) (2 (2 at) (2 all)))
(2 (2 a) (2 film))
"""


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "VOCABULARY", 30)
        memory.write_corpus(folder, 30)
    data, *files = (str(folder / name) for name in ("pairs.jsonl", "trees.conllu", "vectors.bin"))
    (folder / "trees.txt").write_text(SENTIMENT)

    def pairs(preset, **changes):
        work = workloads.load("entailment", data, preset, *files, **cli.PLAIN, **changes)
        one_word = Tree(["one"], [-1], ["one"], ["NUM"], ["root"], [""])
        work.examples[1] = replace(work.examples[1], hypothesis_tree=one_word)
        return work

    return {
        "logic": workloads.load("logic", formulas.generate(30), hidden=9),
        "listops": workloads.load("listops", listops.generate(30), hidden=9),
        "sst": workloads.load("trees", str(folder / "trees.txt"), vectors="random", hidden=9),
        "paper": pairs("paper-1", hidden=9),
        "aligned": pairs("aligned", wordnet=False),
        "larger": pairs("aligned", wordnet=False, projection=6, slots=64),
    }


@pytest.mark.parametrize("name", ["logic", "listops", "sst", "paper", "aligned", "larger"])
def test_all_systems_learn_alike(works, name):
    class OnOpenBLAS(PyTorch):
        mode = Mode(1, 1)

    expected = Reference.losses(works[name])
    assert expected[0] != expected[-1]
    for system in (Kernel, PyTorch, OnOpenBLAS):
        assert system.losses(works[name]) == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("wrong", [0.51, float("nan")])
def test_a_different_loss_stops_the_run(wrong):
    with pytest.raises(SystemExit, match="the losses differ"):
        race.require_same_losses({"numpy": [1, 0.5], "kernel": [1, wrong]})


def test_operations_are_counted_once_for_equal_subtrees(works):
    work = works["paper"]
    tree = Tree(work.lexicon.words[1:3], [1, -1])
    pair = replace(work.examples[0], text_tree=tree, hypothesis_tree=tree)
    _, operations = profile(Kernel(replace(work, examples=[pair] * 5, epoch=20)))
    Wx, Uh = (3 + 4) * 9 * 300, 4 * 9 * 9  # the leaf has no forget gate, and needs no U
    head = 5 * (3 * 9 * 100 + 100 * 3)
    assert operations == 2 * (2 * Wx + 3 * Uh + 3 * head)


def test_a_corpus_grows_in_pairs_or_in_length(works):
    work = works["paper"]
    more, longer = work.repeated(3), work.lengthened(3)
    assert (len(more.examples), more.epoch) == (90, 3 * work.sizes.sum())
    assert len(longer.examples) == 30
    assert longer.epoch > 2.5 * work.epoch


def test_every_library_is_held_to_avx2_or_none_is(monkeypatch):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Prescott")
    with race.processes(avx2=False):
        assert "OPENBLAS_CORETYPE" not in os.environ
    with race.processes(avx2=True):
        assert os.environ["OPENBLAS_CORETYPE"] == "Haswell"
    assert os.environ["OPENBLAS_CORETYPE"] == "Prescott"


def test_cases_run_and_are_reported(works, monkeypatch, tmp_path):
    in_this_process = nullcontext(lambda name, function, *args: function(*args))
    monkeypatch.setattr(cli, "processes", lambda avx2: in_this_process)
    monkeypatch.setattr(cli, "sgemm_peak", lambda: 1e9)
    monkeypatch.setattr(race, "SETTLE", 0)
    with threadpool_limits():  # the peer changes them, and this puts them back
        rows = cli.time_cases({name: works[name].first(5) for name in ("paper", "aligned")}, 2, 1)
    assert [(row["threads"], "one_pair" in row) for row in rows[:3]] == [(1, 1), (2, 1), (1, 0)]
    rows[1]["epoch"] = {"kernel": [1, 2, 1], "pytorch": [3, 5, 4]}
    results = {"machine": "", "races": rows, "commands": {"a command": [1, 2, 9]}}
    results["scaling"] = [{"grown": "pairs", "nodes": 10, "time": 11}]
    results["memory"] = [{"preset": "aligned", "pairs": 1000, "peak": 2e9}]
    page = report.update((cli.DOCS / "performance.md").read_text("utf-8"), report.tables(results))
    assert "| paper | 2 | 1.00 | 4.00 | **3.0** (2.5 to 4.0) |" in page
    assert "| a command | 2.00 |" in page
    assert report.update(page, report.tables(results)) == page
    report.plot(results, tmp_path / "plot.svg")
    assert "3.0×" in (tmp_path / "plot.svg").read_text("utf-8")


def test_a_command_that_fails_stops_the_run():
    with pytest.raises(click.ClickException, match="the reason"):
        commands.run("-c", "raise SystemExit('the ' + 'reason')")
