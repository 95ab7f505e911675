"""Run the commands of the manual's two end-to-end pages, as they are written, on small files."""

import csv
import itertools
import json
import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
PARTIES = ("tenant", "lender", "buyer", "guardian")
ACTS = ("end the lease", "sell the boat", "keep the deposit")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, wordnet):
    pytest.importorskip("en_core_web_md")
    monkeypatch.chdir(tmp_path)


def commands(page):
    """The arguments of each command in the page's `sh` blocks."""
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        assert program == "treelstm"
        # Only the amount of training is changed.
        quick = ["--epochs", 2, "--set", "members=1", "--threads", 1]
        yield arguments + quick * (arguments[0] in ("train", "tune"))


def statutes(condition):
    """Twelve rules, each with an entailed, a neutral and a contradicted statement."""
    for party, act in itertools.product(PARTIES, ACTS):
        rule = f"A {party} may {act} if {condition}."
        yield (
            rule,
            [f"If {condition}, a {party} {may} {act}." for may in ("may", "must", "may not")],
        )


def read_csv(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_from_parquet_to_a_significance_test(cli):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    label = {"names": ["entailment", "neutral", "contradiction"], "_type": "ClassLabel"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": label}}})}
    Path("nli").mkdir()
    conditions = {"train": "the roof leaks", "validation": "rent is due", "test": "a court agrees"}
    for split, condition in conditions.items():
        rows = [
            {"premise": rule, "hypothesis": statement, "label": k}
            for rule, statements in statutes(condition)
            for k, statement in enumerate(statements)
        ]
        table = pa.Table.from_pylist(rows, metadata=metadata)
        pq.write_table(table, f"nli/{split}-00000-of-00001.parquet")

    for arguments in commands("comparing.md"):
        cli(*arguments)

    first, second, *baselines = read_csv("table.csv")
    assert (first["pairs"], len(baselines)) == ("36", 3)
    assert 0 < float(second["p_value"]) <= 1
    assert "p-value" in Path("table.md").read_text()
    assert Path("table.tex").read_text().startswith(r"\begin{tabular}")
    right = [row["label"] == row["model_label"] for row in read_csv("answers.csv")]
    assert sum(right) / 36 == float(second["accuracy"])
    assert all(Path(name).exists() for name in ("accuracy.png", "confusion.png", "differences.csv"))


def write_year(path, year, condition, labelled=True):
    pairs = []
    for n, (rule, statements) in enumerate(statutes(condition), 1):
        for letter, label, statement in zip("AB", "YN", statements[::2], strict=True):
            attributes = f'id="{year}-{n}-{letter}"' + f' label="{label}"' * labelled
            article = f"Article {n}\n(1) {rule}\n(2) Notice must be in writing."
            pairs.append(f"<pair {attributes}><t1>\n{article}\n</t1><t2>{statement}</t2></pair>")
    Path(path).write_text("<dataset>\n" + "\n".join(pairs) + "\n</dataset>\n")


def test_from_statutes_to_an_answer_file(cli):
    Path("coliee").mkdir()
    write_year("coliee/riteval_H20_en.xml", "H20", "the roof leaks")
    write_year("coliee/riteval_H21_en.xml", "H21", "rent is due")
    write_year("TestData_en.xml", "R02", "a court agrees", labelled=False)
    write_year("rte3", "other", "it rains")  # a file takes the place of the corpus of its name

    for arguments in commands("coliee.md"):
        if "MODEL" in arguments:
            rows = {row["id"]: row for row in read_csv("fine-tuned/predictions.csv")}
            arguments[arguments.index("MODEL")] = rows["H21-4-A"]["model"]
        cli(*arguments)

    for name in ("from-scratch", "fine-tuned"):
        folds = json.loads(Path(name, "ranking.json").read_text())["folds"]
        assert [(fold["fold"], fold["pairs"]) for fold in folds] == [("H20", 24), ("H21", 24)]
    assert "Notice" in Path("H21-4-A.html").read_text("utf-8")
    lines = Path("answers.txt").read_text().splitlines()
    assert len(lines) == 24
    assert all(re.fullmatch(r"R02-\d+-[AB] [YN] ourrun", line) for line in lines)
