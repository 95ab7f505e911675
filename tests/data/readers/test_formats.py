"""Parquet and Arrow, tables with no header, and formats that are named but not read."""

import bz2
import io
import json
import lzma
import pickle
import sys
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from treelstm_np.data.readers import ReadOptions, read_pairs
from treelstm_np.errors import InputError, MissingResourceError

E, N, C = "entailment", "neutral", "contradiction"
BARE = pa.table({"premise": ["a", "b", "c"], "hypothesis": ["x", "y", "z"], "label": [0, 2, -1]})
FEATURES = {"label": {"names": [C, N, E], "_type": "ClassLabel"}}
NAMED = BARE.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": FEATURES}})})
NUMBERS = {"text_column": 1, "hypothesis_column": "2", "label_column": 3}


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


def contents(path, **options):
    return [(p.text, p.hypothesis, p.label) for p in read_pairs(path, ReadOptions(**options))]


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather, write_stream])
def test_parquet_and_arrow(tmp_path, write):
    write(NAMED, str(path := tmp_path / "pairs"))
    assert contents(path) == [("a", "x", C), ("b", "y", E)]
    assert contents(path, labels={0: N}) == [("a", "x", N), ("b", "y", E)]
    write(BARE, str(path))
    with pytest.raises(InputError, match=r"pairs:row 1: the label is 0.*labels="):
        contents(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged or cut short"):
        contents(path)


def test_string_views_as_polars_writes_them(tmp_path):
    column = pa.array(["a"], pa.string_view())
    write_stream(pa.table({"t": column, "h": column}), str(path := tmp_path / "pairs"))
    assert contents(path) == [("a", "a", None)]


def test_without_pyarrow_the_error_says_what_to_install(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MissingResourceError, match=r"Parquet .*pip install pyarrow"):
        contents(save(b"PAR1\x15"))


@pytest.mark.parametrize(
    "content",
    [
        "a, or b\tx\tentails\nc\ty\tneutral\n",
        '"a, or b",x,entails\n\nc,y,neutral\n',
        "a, or b;x;entails\nc;y;neutral\n",
        '"a, or b"\t"x"\t"entails"\n"c"\t"y"\t"neutral"\n',
        "premise\thypothesis\tlabel\na, or b\tx\tentails\nc\ty\tneutral\n",
        '["a, or b", "x", "entails"]\n["c", "y", "neutral"]\n',
    ],
    ids=["tabs", "commas", "semicolons", "quoted tabs", "a header after all", "JSON lists"],
)
def test_columns_by_number(save, content):
    assert contents(save(content), **NUMBERS) == [("a, or b", "x", E), ("c", "y", N)]


def test_a_workbook_with_no_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a", "x", "yes"])
    book.save(tmp_path / "pairs.xlsx")
    assert contents(tmp_path / "pairs.xlsx", **NUMBERS) == [("a", "x", E)]


def test_numbers_that_are_a_headers_names(save):
    path = save(",0,1,2\n0,a,x,yes\n")
    assert contents(path, text_column=0, hypothesis_column=1, label_column=2) == [("a", "x", E)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "If there is no header, give them column numbers"),
        (NUMBERS | {"label_column": 4}, "does not have 4 columns"),
        (NUMBERS | {"text_column": 0}, "numbers run from 1 to 3"),
        (NUMBERS | {"text_column": 2}, "cannot be both the text and the hypothesis"),
    ],
)
def test_wrong_column_numbers(save, options, message):
    with pytest.raises(InputError, match=message):
        contents(save("a\tx\tentails\n"), **options)


def test_anli(save):
    rows = [{"uid": "u", "context": "a", "hypothesis": "x", "label": y} for y in "enc"]
    assert [row[2] for row in contents(save("\n".join(map(json.dumps, rows))))] == [E, N, C]
    with pytest.raises(InputError, match="unknown label 'N'"):  # neutral, or not entailment?
        contents(save("t,h,label\na,x,E\nb,y,N\n"))


@pytest.mark.parametrize("missing", ["NA", "NaN", "nan", "N/A", "#N/A", "null", ""])
def test_a_missing_score_or_label(save, missing):
    first, second = read_pairs(save(f"t,h,label,relatedness\na,x,yes,{missing}\nb,y,{missing},2"))
    assert (first.relatedness, second.relatedness, second.label) == (None, 2, None)


def test_xml_attributes_are_columns(save):
    path = save('<d><pair entailment="YES" score="4.5" mine="no"><t>a</t><h>x</h></pair></d>')
    (pair,) = read_pairs(path, ReadOptions(relatedness_column="score", label_column="mine"))
    assert (pair.relatedness, pair.label) == (4.5, "not_entailment")
    with pytest.raises(InputError, match="no column 'other'"):
        contents(path, label_column="other")


@pytest.mark.parametrize("placeholder", ["Unknown", "?", "hidden"])
def test_a_blind_test_file_is_unlabelled(save, placeholder):
    path = save(f"t,h,label\na,x,{placeholder}\nb,y,{placeholder}\n")
    assert [row[2] for row in contents(path)] == [None, None]
    assert [row[2] for row in contents(path, labels={placeholder: N})] == [N, N]


def zipped(member):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "t,h")
    return content.getvalue()


OTHERS = {
    "a zip archive": zipped("pairs.csv"),
    "a Word document": zipped("word/document.xml"),
    "a tar archive": tarfile.TarInfo("pairs.csv").tobuf(),
    "a bzip2 file": bz2.compress(b"t,h"),
    "an xz file": lzma.compress(b"t,h"),
    "a Python pickle": pickle.dumps([]),
    "a PDF document": "%PDF-1.7\n",
    "an HTML page": "\n<!DOCTYPE html>\n<html>",
    "a Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
    "CoNLL dependency trees": "# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n",
    "word vectors": "duck 0.1 -0.2\n",
    "one JSON object": json.dumps({"data": [{"t": "a", "h": "x"}]}, indent=1),
    r"one JSON object \(t, h\)": json.dumps({"t": {"0": "a"}, "h": {"0": "x"}}),
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_format_that_is_not_read_is_named(save, name):
    with pytest.raises(InputError, match=name):
        contents(save(OTHERS[name]))
