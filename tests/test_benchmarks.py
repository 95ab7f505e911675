"""The benchmark compares like with like. Nothing here depends on a time."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import click
import pytest

pytest.importorskip("torch")
pytest.importorskip("psutil")

from benchmarks import commands, memory, race, report
from benchmarks.__main__ import DOCS
from benchmarks.breakdown import profile
from benchmarks.systems import Kernel, PyTorch, Reference
from benchmarks.workloads import Case, load_corpus
from treelstm_np.trees import Tree


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "VOCABULARY", 30)
        memory.write_corpus(folder, 30)
    files = [str(folder / name) for name in ("pairs.jsonl", "trees.conllu", "vectors.bin")]
    corpus = load_corpus(files[:1], *files[1:])
    one_word = Tree(corpus.lexicon.words[1:2], [-1])
    corpus.pairs[1] = replace(corpus.pairs[1], hypothesis_tree=one_word)
    return corpus


@pytest.mark.parametrize(
    "case", [Case("paper-1", (9,)), Case("paper-2", (9, 7)), Case("aligned", ())]
)
def test_all_three_learn_alike(corpus, case):
    kernel, pytorch, numpy = (kind(corpus, case).losses() for kind in (Kernel, PyTorch, Reference))
    assert kernel[0] != kernel[-1]
    assert kernel == pytest.approx(numpy, 1e-4)
    assert pytorch == pytest.approx(numpy, 1e-4)


def test_the_default_peer_has_the_projection_and_sparse_features_too(corpus):
    class Larger(Case):
        def settings(self, corpus, **changes):
            return super().settings(corpus, projection=6, slots=64, **changes)

    kernel, pytorch = (kind(corpus, Larger("aligned", ())).losses() for kind in (Kernel, PyTorch))
    assert pytorch == pytest.approx(kernel, 1e-4)


@pytest.mark.parametrize("wrong", [0.51, float("nan")])
def test_a_different_loss_stops_the_run(wrong):
    with pytest.raises(SystemExit, match="the losses differ"):
        race.require_same_losses(Case("paper-1", (9,)), {"numpy": [1, 0.5], "kernel": [1, wrong]})


def test_operations_are_counted_once_for_equal_subtrees(corpus):
    tree = Tree(corpus.lexicon.words[1:3], [1, -1])
    pair = replace(corpus.pairs[0], text_tree=tree, hypothesis_tree=tree)
    _, operations = profile(Kernel(replace(corpus, pairs=[pair] * 5), Case("paper-1", (9,))))
    Wx, Uh = (3 + 4) * 9 * 300, 4 * 9 * 9  # the leaf has no forget gate, and needs no U
    assert operations == 2 * (2 * Wx + 3 * Uh)


def test_every_case_runs_and_is_reported(corpus, monkeypatch, tmp_path):
    monkeypatch.setattr(race, "process", SharedProcess)
    chosen = [Case("paper-1", (9,), 2, single_pairs=True), Case("aligned", ())]
    small = replace(corpus, pairs=corpus.pairs[:5])
    rows = [{"corpus": "X"} | race.race(small, case, rounds=1) for case in chosen]
    assert ["numpy" in row["epoch"] for row in rows] == [False, True]
    rows[0]["epoch"] = {"kernel": [1, 2, 1], "pytorch": [3, 5, 4]}
    times = {name: {"this": [2.0], "other": [9.0]} for name in report.COMMANDS}
    times["spaCy alone"] = {"this": [1.6]}
    results = {"machine": "", "sgemm": 1e9, "races": rows, "scaling": [], "memory": []}
    results |= {"commands": times, "data": "rte3", "other": "before", "threads": 2}
    page = report.update((DOCS / "performance.md").read_text("utf-8"), report.tables(results))
    assert "| 2 | 1.00 | 4.00 | **3.0** (2.5 to 4.0) |" in page
    assert "| `treelstm train rte3` | 2.00 | 9.00 | **4.5** (4.5 to 4.5) |" in page
    assert "takes 1.25 times as long as spaCy alone" in page
    assert report.update(page, report.tables(results)) == page
    report.plot(results, tmp_path / "plot.svg")
    assert "3.0×" in (tmp_path / "plot.svg").read_text("utf-8")


def test_a_command_runs_the_checkout_that_it_is_given_and_a_failure_stops_the_run(tmp_path):
    (tmp_path / "other" / "treelstm_np").mkdir(parents=True)
    (tmp_path / "other" / "treelstm_np" / "__init__.py").write_text("raise SystemExit('the other')")
    with pytest.raises(click.ClickException, match="the other"):
        commands.run(tmp_path / "other", str(tmp_path), "-m", "treelstm_np")


class SharedProcess(ThreadPoolExecutor):
    """Used in place of a process, which would import PyTorch all over again."""

    def __init__(self):
        super().__init__(1)
        self.held = {}

    def submit(self, function, *args):
        race._held = self.held
        return super().submit(function, *args)
