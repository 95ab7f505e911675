import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import treelstm_np
from tests.check.cells import gru
from treelstm_np.cli import main

TEXT, HYPOTHESIS = "Tom & Ann <script>", "Ann sings"
PARSES = {TEXT: [0, 3, 1, 1], HYPOTHESIS: [2, 0], "Tom sings": [2, 0]}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = []
    for text, heads in PARSES.items():
        words = enumerate(zip(text.split(), heads, strict=True), 1)
        rows = [f"{n}\t{word}\t_\t_\t_\t_\t{head}\tdep\t_\t_" for n, (word, head) in words]
        lines += [f"# text = {text}", *rows, ""]
    (tmp_path / "trees.conllu").write_text("\n".join(lines))
    pairs = [(a, b, "entailment" if a == b else "not_entailment") for a in PARSES for b in PARSES]
    tiny = {"hidden": 4, "epochs": 1, "members": 1, "wordnet": False, "threads": 1}
    treelstm_np.train(pairs, parses="trees.conllu", vectors="random:8", **tiny).save("model")
    return lambda *options, command="explain": CliRunner().invoke(
        main, [command, "model", TEXT, HYPOTHESIS, *options]
    )


def test_it_writes_a_page_and_keeps_an_earlier_one(run, tmp_path):
    options = ["--parses", "trees.conllu", "--out", "new/page.html"]
    assert run(*options).exit_code == 0
    page = tmp_path / "new" / "page.html"
    assert "&lt;script&gt;" in page.read_text(encoding="utf-8")
    page.write_text("mine")
    refused = run(*options)
    assert (refused.exit_code, page.read_text()) == (1, "mine")
    assert "--overwrite" in refused.stderr
    assert run(*options, "--overwrite").exit_code == 0
    assert page.read_text(encoding="utf-8").startswith("<!doctype html>")


def test_json_agrees_with_predict(run):
    options = ["--parses", "trees.conllu", "--json"]
    answer = json.loads(run(*options, command="predict").stdout)
    yes, no = (json.loads(run(*options, "--label", k).stdout) for k in answer["probabilities"])
    assert answer.items() <= yes.items()
    assert yes["text"]["parents"] == [-1, 2, 0, 0]
    assert [gates is None for gates in yes["text"]["forget"]] == [True, False, False, False]
    assert yes["text"]["influence"] == pytest.approx([-x for x in no["text"]["influence"]])


def test_a_label_may_be_spelt_as_on_the_page(run):
    result = run("--parses", "trees.conllu", "--json", "--label", "Not entailment")
    assert json.loads(result.stdout)["explained"] == "not_entailment"


@pytest.fixture
def from_file(run, tmp_path):
    rows = ["id,text,hypothesis,label", "a,Tom sings,Ann sings,no", f"b,{TEXT},{HYPOTHESIS},yes"]
    (tmp_path / "pairs.csv").write_text("\n".join(rows))
    options = ["explain", "model", "--parses", "trees.conllu", "--file", "pairs.csv"]
    return lambda *more: CliRunner().invoke(main, [*options, *more])


def test_a_pair_can_be_taken_from_a_file(run, from_file):
    typed = run("--parses", "trees.conllu", "--json")
    assert json.loads(from_file("--id", "b", "--json").stdout) == json.loads(typed.stdout)
    assert "The file says not_entailment." in from_file("--id", "a", "--out", "page.html").stdout
    assert "no example has the id 'c'" in from_file("--id", "c", "--json").stderr
    assert "go together" in from_file("--json").stderr


def test_a_model_with_a_cell_of_ones_own_is_explained(run, tmp_path):
    (tmp_path / "cell.py").write_text(Path(gru.__file__).read_text("utf-8"), "utf-8")
    pairs = [(a, b, "entailment" if a == b else "not_entailment") for a in PARSES for b in PARSES]
    tiny = {"preset": "paper-1", "hidden": 4, "epochs": 1, "threads": 1, "vectors": "random:8"}
    model = treelstm_np.train(pairs, parses="trees.conllu", cell="cell.py", **tiny)
    model.save("model", overwrite=True)
    options = ["--parses", "trees.conllu", "--json"]
    assert "--cell" in run(*options).stderr
    record = json.loads(run(*options, "--cell", "cell.py").stdout)
    assert "custom cell" in record["model"]
    assert any(record["text"]["influence"])
    assert record["text"]["forget"] == [None, [], [], []]


@pytest.mark.parametrize("name", ["model", "pairs.csv", "trees.conllu"])
def test_an_input_is_never_replaced(from_file, tmp_path, name):
    before = (tmp_path / name).read_bytes()
    assert "one of the inputs" in from_file("--id", "a", "--out", name, "--overwrite").stderr
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--parses", "trees.conllu"], "Give --out"),
        (["--out", "page.html"], "give --parses"),
        (["--parses", "trees.conllu", "--out", "page.html", "--label", "neutral"], "no label"),
    ],
)
def test_a_mistake_gets_a_message_and_no_page(run, tmp_path, options, message):
    result = run(*options)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not (tmp_path / "page.html").exists()
