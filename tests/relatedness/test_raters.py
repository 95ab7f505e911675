import json
from pathlib import Path

import openpyxl
import pytest
from nltk.metrics.agreement import AnnotationTask

from treelstm_np.data.readers import read_pairs
from treelstm_np.errors import InputError
from treelstm_np.relatedness import agreement, average, write_sheet
from treelstm_np.relatedness.sheets import GUIDELINES


def fill(name, *scores):
    """Make a workbook for a rater, and score it as the rater would."""
    write_sheet("pairs.xml", name)
    book = openpyxl.load_workbook(name)
    for row, score in zip(list(book.active.rows)[-4:], scores, strict=True):
        row[3].value = score
    book.save(name)
    return name


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv", "sheet.tsv"])
def test_a_sheet_has_the_pairs_but_no_answers(write, run, name):
    run("join", write("s.csv", "id,score\n1,5\n2,4\n3,1\n4,2"), "pairs.xml", "--out", "all.tsv")
    run("sheet", "all.tsv", "--out", name)
    shown = [(p.id, p.text, p.hypothesis, p.label, p.relatedness) for p in read_pairs(name)]
    assert shown == [(p.id, p.text, p.hypothesis, None, None) for p in read_pairs("pairs.xml")]
    assert "exists already" in run("sheet", "all.tsv", "--out", name, status=1).stderr


def test_a_workbook_has_the_guidelines_and_no_formula(write):
    write_sheet("pairs.xml", "sheet.xlsx")
    sheet = openpyxl.load_workbook("sheet.xlsx").active
    assert [cell.value for cell in sheet["A"][: len(GUIDELINES)]] == GUIDELINES
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row)
    [steps] = sheet.data_validations.dataValidation
    assert str(steps.sqref) == f"D{sheet.max_row - 3}:D{sheet.max_row}"


def test_shuffling_changes_only_the_order(write, run):
    plain, mixed = (
        run("sheet", "pairs.xml", *more).stdout.splitlines() for more in ([], ["--shuffle", "1"])
    )
    assert plain != mixed
    assert sorted(plain) == sorted(mixed)


def test_kappas_match_nltk_when_some_steps_go_unused(scores):
    a, b = [1, 1, 1.5, 5, 5, 4.5, 1, 5], [1, 1.5, 1.5, 5, 4.5, 1.5, 1, 5]
    [found] = agreement([scores("a.tsv", *a), scores("b.tsv", *b)])["between_raters"]
    data = [(who, n, s) for who, given in (("a", a), ("b", b)) for n, s in enumerate(given)]
    assert found["kappa"] == pytest.approx(AnnotationTask(data).kappa())
    for name, power in (("linear", 1), ("quadratic", 2)):
        task = AnnotationTask(data, lambda x, y, power=power: (abs(x - y) / 4) ** power)
        assert found[name] == pytest.approx(task.weighted_kappa())


def test_each_two_are_compared_on_what_both_scored(scores):
    sheets = scores("a.tsv", 1, 2, 3, ""), scores("b.tsv", 1, 3, 4.5), scores("c.tsv", "", 2, 3, 5)
    report = agreement(sheets, scores("gold.tsv", 1.2, 2.2, 2.9))
    shared = [(c["a"][0], c["b"][0], c["pairs"]) for c in report["between_raters"]]
    assert shared == [("a", "b", 3), ("a", "c", 2), ("b", "c", 2)]
    assert [c["kappa"] == 1 for c in report["against_gold"]] == [True, False, True]
    [apart] = report["disagreements"]  # pair 2 is one point apart, and no more
    assert apart["scores"] == {"a.tsv": 3, "b.tsv": 4.5, "c.tsv": 3, "gold.tsv": 2.9}
    assert report["not_compared"] == ["4"]


def test_kappa_is_undefined_where_nothing_varies(scores, run):
    sheets = scores("a.tsv", 3, 3), scores("b.tsv", 3, 3)
    assert (
        json.loads(run("agreement", *sheets, "--json").stdout)["between_raters"][0]["kappa"] is None
    )
    assert "undefined" in run("agreement", *sheets).stdout


def test_from_sheets_to_the_averaged_corpus(write, run):
    sheets = fill("a.xlsx", 5, 4, 1, None), fill("b.xlsx", 4.5, "2,5", None, None)
    result = run("agreement", *sheets, "--pairs", "pairs.xml", "--out", "corpus.tsv")
    assert "Pair 2: 4 in a.xlsx, 2.5 in b.xlsx\n  The mill is shut." in result.stdout
    assert "pairs with no score (1): 4" in result.stderr
    header = Path("corpus.tsv").read_text("utf-8").splitlines()[0].replace('"', "")
    assert header == "pair_ID\tsentence_A\tsentence_B\tentailment_judgment\trelatedness_score"
    assert [(pair.label, pair.relatedness) for pair in read_pairs("corpus.tsv")] == [
        ("entailment", 4.75),
        ("contradiction", 3.25),
        ("neutral", 1),
        ("neutral", None),
    ]
    assert "no entailment labels" in run("agreement", *sheets, "--out", "bare.tsv").stderr
    assert [pair.relatedness for pair in read_pairs("bare.tsv")] == [4.75, 3.25, 1, None]


def test_the_gold_file_is_no_part_of_the_average(scores, run):
    sheets, gold = [scores("a.tsv", 1, 2, 3, 4)], scores("gold.tsv", 5, 5, 5, 5)
    run("agreement", *sheets, "--gold", gold, "--pairs", "pairs.xml", "--out", "out.tsv")
    assert [pair.relatedness for pair in read_pairs("out.tsv")] == [1, 2, 3, 4]


def test_the_gold_file_may_be_json_lines(scores, run):
    run("join", scores("a.tsv", 1, 2, 3, 4), "pairs.xml", "--out", "gold.jsonl")
    assert agreement(["a.tsv"], "gold.jsonl")["against_gold"][0]["kappa"] == 1


def test_scores_alone_make_no_corpus(scores):
    with pytest.raises(InputError, match="give data="):
        average([scores("a.tsv", 1, 2), scores("b.tsv", 2, 2)])


def test_a_model_among_the_raters_marks_the_average(write, scores):
    model = write("m.csv", "id,relatedness,relatedness_source\n1,3.5,model-labelled: x\n")
    sheets = [scores("a.tsv", 4.5, 2, 3, 4), model]
    assert agreement(sheets)["model_labelled"] == ["m.csv"]
    sources = [pair.relatedness_source for pair in average(sheets, "pairs.xml")]
    assert sources == ["model-labelled in part", None, None, None]


def test_sheets_of_different_corpora_are_refused(write):
    other = write(
        "b.csv", "pair_ID,sentence_A,sentence_B,relatedness_score\n1,Owls hunt,Owls eat,4"
    )
    with pytest.raises(InputError, match=r"b.csv:2: pair '1' has other sentences at a.xlsx:10"):
        agreement([fill("a.xlsx", 5, 4, 1, 1), other])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\n1,45", r"b.csv:2: relatedness is a number from 1 to 5"),
        ("id,score\n1,\n2,", "b.csv: no row has a score"),
        ("id,score\n1,2\n,3", "b.csv:3: the row has no id"),
        ("id,score\n8,2\n9,3", "no id has a score in more than one"),
        ("id,score,rating\n1,2,3", "could each be the relatedness"),
        ("1,2\n2,3", "add a header"),
        ("id,text,hypothesis,score\nmean,,,3", "b.csv:2: the row 'mean' lacks a sentence"),
    ],
)
def test_a_bad_sheet_is_named(write, scores, content, message):
    with pytest.raises(InputError, match=message):
        agreement([scores("a.tsv", 1, 2), write("b.csv", content)])


def test_one_rater_cannot_agree_with_themselves(scores):
    with pytest.raises(InputError, match="two sheets or more"):
        agreement([scores("a.tsv", 1, 2)])
    with pytest.raises(InputError, match="given twice"):
        agreement(["a.tsv", "./a.tsv"])
