"""What is written, by us or by another library, reads back the same."""

import csv
import json
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from treelstm_np.data.readers import read_pairs
from treelstm_np.data.readers.sentences import paragraphs, tidy
from treelstm_np.data.readers.writers import SUFFIXES, coliee_answers, plain_table, write_table
from treelstm_np.errors import InputError
from treelstm_np.pairs import THREE_WAY, Pair

AWKWARD = [*"\"',;|\t\n =+-@<>&\\é犬", '""', "_x0041_", "_x000A_", "NA", "1,5", "word"]
texts = (
    st.one_of(st.lists(st.sampled_from(AWKWARD), min_size=1).map("".join), st.text(min_size=1))
    .map(tidy)
    .filter(bool)
)
pairs = st.lists(
    st.builds(
        Pair,
        texts,
        texts,
        st.none() | st.sampled_from(THREE_WAY),
        st.none() | st.integers(100, 500).map(lambda n: n / 100),
    ),
    min_size=1,
    max_size=5,
)
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "'=1", '"=1"', "a;=1", "#N/A here"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


def contents(pairs):
    return [(p.text, p.hypothesis, p.label, p.relatedness) for p in pairs]


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(pairs=pairs)
@example(pairs=[Pair(tidy(text), "b") for text in FORMULAS])
@example(pairs=[Pair('"quoted"', '"too"')])
def test_our_own_files(folder, suffix, pairs):
    write_table(path := folder / f"own{suffix}", *plain_table(pairs))
    assert contents(read_pairs(path)) == contents(pairs)


@given(
    pairs=pairs, separator=st.sampled_from(",;\t"), encoding=st.sampled_from(["utf-8", "utf-16"])
)
def test_files_from_the_csv_module(folder, pairs, separator, encoding):
    rows = [(f"a {text}", f"b {other}", *rest) for text, other, *rest in contents(pairs)]
    with (path := folder / "theirs").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("t", "h", "label", "relatedness"), *rows])
    assert contents(read_pairs(path)) == [(tidy(t), tidy(h), *rest) for t, h, *rest in rows]


@given(pairs=pairs)
def test_xml_from_element_tree(folder, pairs):
    root = ElementTree.Element("entailment-corpus")
    for pair in pairs:
        element = ElementTree.SubElement(root, "pair", entailment=pair.label or "")
        ElementTree.SubElement(element, "t").text = pair.text
        ElementTree.SubElement(element, "h").text = pair.hypothesis
    ElementTree.ElementTree(root).write(path := folder / "rte.xml", encoding="utf-8")
    for read, pair in zip(read_pairs(path), pairs, strict=True):
        assert (read.text.split(), read.label) == (pair.text.split(), pair.label)
        assert read.hypothesis.split() == pair.hypothesis.split()


STATUTE = ["Article 3", "(Leases)", "(1)", "(ii)", "A", "under", "paragraph", "roof.", " ", "\n"]


@given(st.lists(st.sampled_from(STATUTE), min_size=1).map("".join).filter(str.strip))
def test_paragraphs_lose_nothing(text):
    assert "".join("".join(paragraphs(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_no_cell_of_a_text_table_starts_a_formula(tmp_path, suffix, separator):
    write_table(path := tmp_path / f"out{suffix}", ["text", "n"], [[text, -1] for text in FORMULAS])
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter=separator))[1:]
    assert [text.strip()[0] in "=+-@" for text, _ in rows] == [False] * len(FORMULAS)
    assert {number for _, number in rows} == {"-1"}


def test_a_workbook_holds_text_as_text(tmp_path):
    write_table(path := tmp_path / "out.xlsx", ["text"], [[text] for text in [*FORMULAS, "a\x07"]])
    cells = [row[0] for row in openpyxl.load_workbook(path).active][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells] == [*FORMULAS, "a_x0007_"]


def test_a_failed_write_leaves_the_old_file(save):
    path = save("old", "out.xlsx")
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(path, ["text"], [["a" * 40_000]])
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
    with pytest.raises(InputError, match="must end in"):
        write_table(path.with_suffix(".doc"), ["text"], [])


def test_coliee_answers():
    three = [Pair("a", "b", id=f"R02-{n}") for n in range(3)]
    assert coliee_answers(three, THREE_WAY, "run") == ["R02-0 Y run", "R02-1 N run", "R02-2 N run"]
    for bad, name, message in [
        (three, "my run", "letters and digits"),
        (three, "a" * 13, "1 to 12"),
        ([Pair("a", "b")], "run", "needs an id"),
        (three[:1] * 2, "run", "is also at"),
    ]:
        with pytest.raises(InputError, match=message):
            coliee_answers(bad, THREE_WAY, name)


def test_convert(run, save):
    path = save('premise,hypothesis,label\n犬 runs,"""Yes"", it runs",1\n')
    assert "--labels" in run("convert", path).stderr
    printed = run("convert", path, "--labels", "1=entailment", charset="ascii").stdout
    text, hypothesis = "犬 runs", '"Yes", it runs'
    fields = {"text": text, "hypothesis": hypothesis, "label": "entailment"}
    assert json.loads(printed) == {"id": None, **fields, "relatedness": None}

    sick = run("convert", save(printed), "--to", "sick", charset="ascii").stdout_bytes
    assert contents(read_pairs(save(sick))) == [(text, hypothesis, "entailment", None)]
    assert "one of the inputs" in run("convert", path, "--out", path, "--overwrite").stderr
    assert path.read_bytes() == sick
