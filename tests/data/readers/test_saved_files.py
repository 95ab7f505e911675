"""Files as people and spreadsheets save them give the clean file's pairs."""

import gzip
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.data.readers import ReadOptions, parse_pairs, read_pairs
from treelstm_np.data.readers.sentences import tidy
from treelstm_np.errors import InputError

CLEAN = (
    "id,premise,hypothesis,label,relatedness\n"
    '1,"Zoë’s café is open, at last",It opened,entailment,4.5\n'
    '2,"He said ""no""",He paid €5,neutral,2.25\n'
)
SEMICOLONS = (
    "id;premise;hypothesis;label;relatedness\n"
    "1;Zoë’s café is open, at last;It opened;entailment;4,5\n"
    '2;"He said ""no""";He paid €5;neutral;2,25\n'
)
EXCEL_TABS = (
    "id\tpremise\thypothesis\tlabel\trelatedness\r\n"
    '1\t"Zoë’s café is open, at last"\tIt opened\tentailment\t4.5\r\n'
    '2\t"He said ""no"""\tHe paid €5\tneutral\t2.25\r\n'
)
EXPECTED = [
    ("1", "Zoë’s café is open, at last", "It opened", "entailment", 4.5),
    ("2", 'He said "no"', "He paid €5", "neutral", 2.25),
]
SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": EXCEL_TABS.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "Markdown": SEMICOLONS.replace(";", "|").replace("\n1", "\n--- | :-- |---|---|---\n1"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "colour codes": CLEAN.replace("neutral", "\x1b[32mneutral\x1b[0m"),
    "full-width letters": CLEAN.replace("label", "ｌａｂｅｌ"),
    "a spare comma": CLEAN.replace("4.5", "4.5,"),
    "letter case": CLEAN.replace("premise", " PREMISE ").replace("neutral", "Neutral"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title": 'Our pairs, "final\n\n' + CLEAN,
    "joined files": CLEAN.replace("\n2,", "\n" + CLEAN.splitlines()[0] + "\n2,"),
    "ids as floats": CLEAN.replace("\n1,", "\n1.0,").replace("\n2,", "\n2.0,"),
    "decomposed": CLEAN.replace("é", "e\u0301").replace("It opened", "It\xa0\u200bopened"),
}


def contents(path, **options):
    pairs = read_pairs(path, ReadOptions(**options))
    return [(p.id, p.text, p.hypothesis, p.label, p.relatedness) for p in pairs]


@pytest.mark.parametrize("way", SAVED)
def test_same_pairs(save, way):
    assert contents(save(SAVED[way])) == EXPECTED


@pytest.mark.parametrize("word", ["é", "naïve", "£5", "it’s", "Ångström", "½"])
def test_short_windows_1252_files_are_not_garbled(save, word):
    assert contents(save(f"t,h\n{word},b".encode("cp1252")))[0][1] == word


def test_encoding_option(save):
    path = save("t,h\nкот,b".encode("cp1251"))
    assert contents(path, encoding="cp1251")[0][1] == "кот"
    with pytest.raises(InputError, match=":2: this is not utf-8 text"):
        contents(path, encoding="utf-8")
    with pytest.raises(InputError, match="not the name of a text encoding"):
        contents(path, encoding="hex")


@given(st.text(min_size=1).map(tidy).filter(bool))
def test_utf_8_is_never_taken_for_another_encoding(text):
    content = json.dumps({"t": text, "h": "b"}, ensure_ascii=False).encode()
    assert parse_pairs(content, "pairs")[0].text == text


def test_windows_1252_is_read_with_a_warning(save, notes):
    contents(save("t,h\ncafé,c\n".encode("cp1252")))
    assert "read as Windows-1252" in notes.text


@pytest.mark.parametrize(
    "texts",
    [
        ['"Stop," she said.', "plain"],
        ['"It never closes', "plain", 'and this never opened"'],
        ['"A whole quotation."', "plain"],
        ['"Yes, a whole one."', "No, plain"],
        ['""Twice" quoted"', 'a 12" record'],
    ],
)
@pytest.mark.parametrize("end", ["\tyes", ""], ids=["labelled", "short rows"])
def test_a_quote_in_a_corpus_is_text(save, texts, end):
    rows = "".join(f"{n}\t{text}\t{text}{end}\n" for n, text in enumerate(texts))
    path = save("index\tsentence1\tsentence2\tlabel\n" + rows)
    assert [row[1:3] for row in contents(path)] == [(text, text) for text in texts]


@pytest.mark.parametrize("other", ["c\td\tno\t", "c\td"], ids=["trailing tab", "no label"])
def test_an_uneven_row_does_not_make_quotes_join_another_rows_cells(save, other):
    path = save(f't\th\tlabel\n"Go, he said\tHe said go"\tyes\n{other}\n')
    assert contents(path)[0][1:4] == ('"Go, he said', 'He said go"', "entailment")


@pytest.mark.parametrize(
    ("cells", "texts"),
    [('"a; b"\tc, d', ("a; b", "c, d")), ('"a, b"\tc; d', ("a, b", "c; d"))],
)
@pytest.mark.parametrize("score", ["4.5", "4,5", '"4,5"'])
def test_tabs_from_a_spreadsheet_in_any_locale(save, cells, texts, score):
    assert contents(save(f"t\th\trelatedness\n{cells}\t{score}\n")) == [(None, *texts, None, 4.5)]


def test_a_spreadsheets_cell_may_hold_tabs_and_line_breaks(save):
    pairs = read_pairs(save('t\th\n"one\ntwo"\tb\n"three\tfour"\tc\n'))
    assert [(pair.text, pair.place[-1]) for pair in pairs] == [
        ("one\ntwo", "2"),
        ("three four", "4"),
    ]


def test_workbook_with_a_title_and_several_sheets(tmp_path, notes):
    book, path = openpyxl.Workbook(), tmp_path / "pairs.xlsx"
    book.active.append(["Notes on the pairs"])
    sheet = book.create_sheet("March")
    for row in [["Our pairs"], [], [None, "ID", "Premise", "Hypothesis", "Label", "Relatedness"]]:
        sheet.append(row)
    for number, *rest in EXPECTED:
        sheet.append([None, float(number), *rest])
    book.save(path)
    assert contents(path) == EXPECTED
    assert read_pairs(path)[0].place.endswith(":4")
    assert "not read, having no such header: sheet 'Sheet'" in notes.text

    book.copy_worksheet(sheet).title = "April"
    book.save(path)
    with pytest.raises(InputError, match=r"'March', 'April' all fit: give .*sheet="):
        contents(path)
    assert contents(path, sheet="april") == EXPECTED
    with pytest.raises(InputError, match="no sheet 'May'"):
        contents(path, sheet="May")
