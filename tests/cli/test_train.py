"""`train`, `evaluate` and `predict`, as a user runs them."""

import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from treelstm_np import InputError, load, train
from treelstm_np.aligned.automatic import BY_SIZE
from treelstm_np.cli import main
from treelstm_np.data import synthetic

TINY = ("--hidden", 4, "--epochs", 2, "--threads", 1)
CHAINS = ("--trees", "chain", "--vectors", "random", "--preset", "paper-1", *TINY)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a folder that holds `pairs.jsonl`."""
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": f"={n}", "text": p.text, "hypothesis": p.hypothesis, "label": p.label}
        for n, p in enumerate(synthetic.splits()[0][:40])
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def test_train_then_evaluate_then_predict(cli, folder):
    (folder / "last.jsonl").write_text((folder / "pairs.jsonl").read_text().split("\n", 30)[-1])
    report = cli("train", "pairs.jsonl", "--test", "last.jsonl", *CHAINS, "--json")
    assert (report["backend"], report["epochs_run"]) == ("cython", 2)
    assert set(report["baselines"]) == {"majority", "overlap", "hypothesis_only"}
    assert report["test"]["seen"] == 0
    assert (folder / report["curve"]).read_bytes().startswith(b"\x89PNG")
    model = report["model"]
    assert cli("evaluate", model, "last.jsonl", "--threads", 1, "--json") == report["test"] | {
        "baselines": report["baselines"]
    }
    assert "95% interval" in cli("evaluate", model, "pairs.jsonl", "--by", "length")

    answer = cli("predict", model, "A wren sings.", "A bird sings.", "--json")
    probabilities = answer["probabilities"]
    assert answer["label"] == max(probabilities, key=probabilities.get)
    assert sum(probabilities.values()) == pytest.approx(1)

    many = cli("predict", model, "--file", "pairs.jsonl", "--json")
    cli("predict", model, "--file", "pairs.jsonl", "--out", "answers.csv")
    rows = list(csv.DictReader((folder / "answers.csv").read_text("utf-8-sig").splitlines()))
    assert [row["model_label"] for row in rows] == [answer["label"] for answer in many]
    assert not rows[0]["id"].startswith("=")
    for out, message in (("answers.csv", "exists already"), ("answers.doc", "must end in")):
        assert message in cli("predict", model, "--file", "pairs.jsonl", "--out", out, fails=True)


def test_every_row_is_answered_whatever_its_label(cli, folder):
    cli("train", "pairs.jsonl", *CHAINS)
    (folder / "some.csv").write_text("t,h,label\na,b,yes\nc,d,-\ne,f,no\n")
    assert len(load("model.safetensors").predict_many("some.csv")) == 3


def write_pairs(path, pairs, **columns):
    rows = ({"text": p.text, "hypothesis": p.hypothesis, "label": p.label} for p in pairs)
    path.write_text("\n".join(json.dumps(row | columns) for row in rows))


def test_each_test_set_is_reported_apart(cli, folder):
    pairs = synthetic.splits()[2]
    write_pairs(folder / "news.jsonl", pairs[:7], split="test")
    write_pairs(folder / "laws.jsonl", pairs[7:12], split="test")
    command = ("train", "pairs.jsonl", "news.jsonl", "laws.jsonl", *CHAINS, "--seeds", 2)
    report = cli(*command, "--json")
    sizes = {name: scores["pairs"] for name, scores in report["test_sets"].items()}
    assert sizes == {"news.jsonl": 7, "laws.jsonl": 5}
    assert report["seeds"]["test_sets"].keys() == sizes.keys()
    text = cli(*command)
    assert "on 7 pairs" in text
    assert "on 12 pairs" not in text
    assert "test, laws.jsonl accuracy" in text


def test_a_log_gets_no_progress_bar_and_the_report_names_out_of_fold_figures(invoke):
    result = invoke("train", "pairs.jsonl", *CHAINS, "--set", "members=2", status=0)
    assert "\r" not in result.stderr
    assert "Network 2/2" in result.stderr
    assert "out-of-fold" in result.stdout
    assert "hypothesis only" in result.stdout
    assert invoke("train", "pairs.jsonl", *CHAINS, "--quiet", status=0).stderr == ""


def test_python_takes_tables_and_their_labels():
    pandas = pytest.importorskip("pandas")
    pairs, meaning = synthetic.splits()[0][:30], ["entailment", "neutral", "contradiction"]
    table = pandas.DataFrame(
        {"premise": p.text, "hypothesis": p.hypothesis, "label": meaning.index(p.label)}
        | {"task": "QA", "split": "test" if n < 6 else "train"}
        for n, p in enumerate(pairs)
    )
    with pytest.raises(InputError, match=r"labels=\{"):
        train(table)
    labels, tiny = dict(enumerate(meaning)), {"hidden": 2, "epochs": 1, "vectors": "random"}
    model = train(table, labels=labels, preset="paper-1", trees="chain", **tiny)
    assert model.report["test"]["pairs"] == 6
    assert model.evaluate(table, labels=labels, by="task")["by"]["task"]["QA"]["pairs"] == 6
    assert len(model.predict_many(table)) == 30


@pytest.mark.parametrize(
    ("given", "advice"), [((), "--resume."), (("--overwrite",), "--resume in place of --overwrite")]
)
def test_ctrl_c_says_how_to_carry_on(monkeypatch, given, advice):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("treelstm_np.model.run.train", interrupted)
    result = CliRunner().invoke(main, ["train", "pairs.jsonl", *given])
    assert result.exit_code == 130
    assert advice in result.stderr


def test_a_second_run_takes_the_next_free_name(cli):
    first, second = (cli("train", "pairs.jsonl", *CHAINS) for _ in range(2))
    assert "as model.safetensors" in first
    assert "as model-2.safetensors" in second
    assert "majority" in second


def test_the_report_has_the_settings_that_were_chosen(cli):
    options = ("--trees", "chain", "--vectors", "random", "--set", "wordnet=false", "--epochs", 1)
    settings = cli("train", "pairs.jsonl", *options, "--json")["settings"]
    assert (settings["hidden"], settings["automatic"]) == ([BY_SIZE["hidden"][0]], [])


def test_the_built_in_corpus_is_called_synthetic_and_parses_its_own_sentences(cli):
    assert "synthetic" in cli("train", "--hidden", 4, "--epochs", 1, "--set", "members=1")
    answer = cli("predict", "model.safetensors", "A dog runs", "A dog does not run", "--json")
    assert list(answer["probabilities"]) == ["entailment", "neutral", "contradiction"]
    assert "'wren'" in cli("predict", "model.safetensors", "A wren runs", "A dog runs", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "absent.csv"), "absent.csv"),
        (("train", "pairs.jsonl", "--trees", "chain"), "--vectors"),
        (("train", "--dropout", 2), "below 1"),
        (("train", "--hidden", 10**9), "from 1 to"),
        (("train", "--set", "threads=2"), "no setting 'threads'"),
        (("train", "--settings", "pairs.jsonl"), "not a JSON file"),
        (("train", "--out", "."), "is a folder"),
        (("train", "--out", "pairs.jsonl"), "exists already"),
        (("train", "pairs.jsonl", "--out", "pairs.jsonl"), "one of the inputs"),
        (("train", ".", "--out", "pairs.jsonl", "--overwrite"), "one of the inputs"),
        (("train", "--seeds", 0), "from 1 to"),
        (("train", "--cell", "absent.py"), "no such file"),
        (("evaluate", "pairs.jsonl", "pairs.jsonl"), "not a treelstm-np model"),
        (("predict", "absent", "a", "b"), "no model file"),
    ],
)
def test_mistakes_get_a_message(cli, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "spacy", None)  # as for a user without the parse extra
    assert message in cli(*arguments, fails=True)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "treelstm_np", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "gradcheck" in result.stdout
    assert "numpy" not in result.stderr


def test_a_command_imports_no_heavy_library_that_it_does_not_use():
    heavy = {"sklearn", "scipy.stats", "spacy", "gensim", "hypothesis", "pandas", "nltk"}
    only_training = {"matplotlib", "scipy.optimize"}

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "treelstm_np", *map(str, arguments)]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    tiny = ("--parser", "grammar", "--set", "wordnet=false", "--set", "rule_pairs=0", *TINY)
    assert imported("train", "pairs.jsonl", *tiny) & (heavy | only_training) == only_training
    for command, *rest in (("predict", "A dog runs", "A cat runs"), ("evaluate", "pairs.jsonl")):
        assert not imported(command, "model.safetensors", *rest) & (heavy | only_training)
