from pathlib import Path

import pytest

from treelstm_np.data.readers import read_pairs
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.relatedness import join


@pytest.mark.parametrize(
    "content",
    [
        "pair_ID\trelatedness_score\n4\t1.25\n3\t1\n2\t4\n1\t4.5\n",
        "Scores, part 4\r\n\r\nPAIR ID;Relatedness Score\r\n1;4,5\r\n;\r\n2;4\r\n3;1\r\n4;1,25\r\n",
        "score,id\n4.5,001\n4,2.0\n1, 3\n1.25,4\n",
    ],
)
def test_scores_find_their_pairs(write, content):
    joined = join(write("scores.txt", content), "pairs.xml")
    assert [(p.id, p.relatedness) for p in joined] == [("1", 4.5), ("2", 4), ("3", 1), ("4", 1.25)]
    assert joined[1].label == "contradiction"


def test_missing_ids_are_named_both_ways_and_nothing_is_written(write, run):
    write("scores.csv", "id,score\n1,3\n2,\n7,3\n9,3")
    error = run("join", "scores.csv", "pairs.xml", "--out", "out.tsv", status=1).stderr
    assert "scores.csv:4: ids with no pair (2): 7, 9" in error
    assert "pairs.xml:4: pairs with no score (3): 2, 3, 4" in error
    assert not Path("out.tsv").exists()
    assert "7, 9" in run("join", "scores.csv", "pairs.xml", "--allow-missing", status=1).stderr


def test_pairs_with_no_score_can_be_kept(write, scores, run):
    result = run("join", scores("scores.tsv", 3, 4), "pairs.xml", "--allow-missing")
    assert "pairs with no score (2): 3, 4" in result.stderr
    joined = read_pairs(write("joined.tsv", result.stdout))
    assert [pair.relatedness for pair in joined] == [3, 4, None, None]


def test_repeated_ids_are_named_in_either_file(write, scores):
    with pytest.raises(InputError, match=r"'1' at s.csv:2, s.csv:4\n  '2' at s.csv:3, s.csv:5"):
        join(write("s.csv", "id,score\n1,3\n2,3\n1,3\n2,4"), "pairs.xml")
    write("twice.xml", Path("pairs.xml").read_text("utf-8").replace('id="4"', 'id="2"'))
    with pytest.raises(InputError, match=r"'2' at twice.xml:4, twice.xml:6"):
        join(scores("s.tsv", 1, 2, 3), "twice.xml")


def test_a_named_column_of_scores_must_be_there(write):
    write("s.csv", "id,relatedness,second round\n1,1,2\n2,1,3\n3,1,4\n4,1,5")
    joined = join("s.csv", "pairs.xml", reading=ReadOptions(relatedness_column="second round"))
    assert [pair.relatedness for pair in joined] == [2, 3, 4, 5]
    with pytest.raises(InputError, match="no column 'third round'"):
        join("s.csv", "pairs.xml", reading=ReadOptions(relatedness_column="third round"))
