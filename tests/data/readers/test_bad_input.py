"""Each fault gets a message with its file and line."""

import gzip
import io
import zipfile

import pytest

from treelstm_np.data.readers import read_pairs
from treelstm_np.errors import InputError

HEAD = "premise,hypothesis,label,relatedness\na,b,yes,3\n"
PAIR = "<pair entailment='YES'><t>{}</t><h>b</h></pair>"
FAULTS = {
    "empty file": ("", ":1: the file is empty"),
    "blank file": ("\ufeff \n\n", ":1: the file is empty"),
    "header only": ("premise,hypothesis\n", ":1: there are no pairs"),
    "no header": ("a,b,yes\n", ":1: .* no row names a text and a hypothesis"),
    "empty text": (HEAD + " ,b,yes,3", ":3: the text is empty"),
    "invisible hypothesis": (HEAD + "a,\u200b,yes,3", ":3: the hypothesis is empty"),
    "spreadsheet error": (HEAD + "a,#NAME?,yes,3", ":3: the hypothesis is lost"),
    "NaN for text": ('{"t": NaN, "h": "b", "label": "y"}', ":1: the text is empty"),
    "no label": (HEAD + "a,b,,3", ":3: the pair has no label"),
    "unknown label": (HEAD + "a,b,perhaps,3", ":3: unknown label 'perhaps'"),
    "high score": (HEAD + "a,b,yes,5.1", ":3: relatedness is a number from 1 to 5"),
    "low score": (HEAD + "a,b,yes,0", ":3: relatedness"),
    "word for a score": (HEAD + "a,b,yes,high", ":3: relatedness"),
    "stray comma": (
        HEAD + "a, and so,b,yes,3",
        ":3: the row has more cells than the header: 5, not 4",
    ),
    "stray comma, empty last cell": (
        "t,h,label,relatedness,note\na,b,yes,3,\na,b,yes,4,5,",
        ":3: the row has more cells than the header: 6, not 5",
    ),
    "open quote": (HEAD + '"a,b,yes,3\nc,d,no,1\n', ":3: a quoted cell does not end"),
    "many words": (HEAD + "a " * 20_001 + ",b,yes,3", ":3: the text is over .* 20,000 tokens"),
    "many signs": (HEAD + "(" * 20_001 + ",b,yes,3", ":3: the text is over .* 20,000 tokens"),
    "long word": (HEAD + "a" * 2_000_000 + ",b,yes,3", ":3: the text is over .* characters"),
    "binary": (b"\x7fELF\0\0\0", ":1: a zero byte"),
    "cut gzip": (gzip.compress(HEAD.encode())[:-9], ": the gzip file is damaged"),
    "endless gzip": (gzip.compress(b"a" * 2**20) * 2000, ": it unpacks to more than the limit"),
    "old Excel": (b"\xd0\xcf\x11\xe0", ": this is an old .xls"),
    "cut workbook": (b"PK\x03\x04 xl/workbook.xml", ": not a readable .xlsx"),
    "broken JSON": ('{"t": "a", "h": "b", "label": "y"}\n\n{"t": ', ":3: not a whole JSON object"),
    "two objects": ('{"t": "a", "h": "b"} {}', ":1: JSON Lines has just one object"),
    "cut JSON list": ('[\n{"t": "a", "h": "b", "label": "y"},\n', ":2: not a whole JSON object"),
    "list for text": ('{"t": ["a"], "h": "b"}', ":1: 't' must be a string"),
    "deep JSON": ('{"t":' + "[" * 100_000, ":1: the JSON is nested too deeply"),
    "broken XML": (f"<d>\n{PAIR.format('a & b')}</d>", ":2: the XML is broken"),
    "cut XML": (f"\n<?xml version='1.0'?><d>\n{PAIR.format('a')}", ":3: the XML is broken"),
    "no hypothesis": ("<d>\n<pair label='Y'><t1>a</t1></pair></d>", ":2: the hypothesis is empty"),
    "two texts": ("<d><pair><t>a</t>\n<t>b</t></pair></d>", ":2: the pair has a second text"),
    "deep XML": ("<a>" * 100_000, ":1: elements are nested more than 50 deep"),
    "entities": (
        f'<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><d>{PAIR.format("&b;")}</d>',
        ":1: the XML declares entities",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_named(save, fault):
    content, message = FAULTS[fault]
    with pytest.raises(InputError, match=r"pairs\.txt" + message):
        read_pairs(save(content), need_labels=True)


def test_a_text_at_the_limit_is_read(save):
    assert len(read_pairs(save(HEAD + "word " * 20_000 + ",b,yes,3"))[1].text.split()) == 20_000


def test_no_external_dtd_or_entity_is_loaded(save):
    dtd = save('<!ENTITY word "private">', "own.dtd")
    body = f"<d>{PAIR.format('a &word;')}</d>"
    with pytest.raises(InputError, match="undefined entity"):
        read_pairs(save(f'<!DOCTYPE d SYSTEM "{dtd.as_uri()}">{body}'))
    with pytest.raises(InputError, match="declares entities"):
        read_pairs(save(f'<!DOCTYPE d [<!ENTITY word SYSTEM "{dtd.as_uri()}">]>{body}'))


def test_a_workbook_that_unpacks_without_end(save):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**25 + 1))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_pairs(save(content.getvalue()))
