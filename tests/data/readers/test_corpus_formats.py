"""One small file, of our own words, in each corpus's form."""

import gzip
import json

import pytest

from treelstm_np.data.readers import ReadOptions, read_pairs
from treelstm_np.errors import InputError

E, N, C, NOT = "entailment", "neutral", "contradiction", "not_entailment"

COLIEE = """<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<dataset>
<pair id="H21-4-A" label="Y">
<t1>
(Loan of Tools)
Article 40
(1) A borrower must return a tool by the day set under
Article 38
or paragraph
(2) of Article 39.
(2) A &quot;tool&quot; does not include:
(i) a ladder; or
(ii) a rope
Article 41-2 (1)A lender bears
the cost of repair.
</t1>
<t2>
A rope is no
tool.
</t2>
</pair>
<pair id="H21-4-B" label="N"><t1>Article 42 A loan is free.</t1><t2>A loan costs.</t2></pair>
</dataset>
"""


def labels(path, **options):
    return [pair.label for pair in read_pairs(path, ReadOptions(**options))]


def rte(attribute, spellings):
    pairs = "".join(
        f'<pair id="{n}" {attribute}="{label}" task="QA">\n<t>Tea &amp; cake.</t><h>A</h></pair>\n'
        for n, label in enumerate(spellings)
    )
    doctype = '<!DOCTYPE entailment-corpus SYSTEM "rte.dtd">'
    return f'<?xml version="1.0"?>\n{doctype}\n<entailment-corpus>\n{pairs}</entailment-corpus>'


@pytest.mark.parametrize(
    ("attribute", "spellings", "expected"),
    [
        ("value", ["TRUE", "FALSE"], [E, NOT]),
        ("entailment", ["YES", "NO"], [E, NOT]),
        ("entailment", ["YES", "NO", "UNKNOWN"], [E, C, N]),
        ("entailment", ["ENTAILMENT", "NONENTAILMENT"], [E, NOT]),
        ("entailment", ["ENTAILMENT", "NO ENTAILMENT"], [E, NOT]),
        ("entailment", ["ENTAILMENT", "CONTRADICTION", "UNKNOWN"], [E, C, N]),
    ],
)
def test_rte_label_spellings(save, attribute, spellings, expected):
    pairs = read_pairs(save(rte(attribute, spellings)))
    assert [pair.label for pair in pairs] == expected
    second = pairs[1]
    assert (second.id, second.task, second.text) == ("1", "QA", "Tea & cake.")
    assert second.place.endswith("pairs.txt:6")


def test_no_beside_contradiction_is_not_guessed(save):
    path = save(rte("entailment", ["YES", "NO", "CONTRADICTION"]))
    with pytest.raises(InputError, match=r":6: .* 'NO' is unclear"):
        read_pairs(path)
    assert labels(path, labels={"no": N}) == [E, N, C]


def test_coliee(save):
    first, second = read_pairs(save(COLIEE))
    assert first.text.split("\n") == [
        "(Loan of Tools)",
        "Article 40",
        "(1) A borrower must return a tool by the day set under Article 38 or paragraph (2) of "
        "Article 39.",
        '(2) A "tool" does not include:',
        "(i) a ladder; or",
        "(ii) a rope",
        "Article 41-2",
        "(1)A lender bears the cost of repair.",
    ]
    assert (first.hypothesis, first.label, first.year) == ("A rope is no tool.", E, "H21")
    assert (second.text, second.label) == ("Article 42\nA loan is free.", NOT)


def test_coliee_without_labels(save):
    path = save(COLIEE.replace(' label="Y"', "").replace(' label="N"', ""))
    assert labels(path) == [None, None]
    with pytest.raises(InputError, match=":3: the pair has no label"):
        read_pairs(path, need_labels=True)


def test_xml_in_the_encoding_that_it_declares(save):
    xml = '<?xml version="1.0" encoding="{}"?><d><pair><t>{}</t><h>b</h></pair></d>'
    for declared, real, text in [
        ("Shift_JIS", "shift_jis", "犬が走る"),
        ("ISO-8859-1", "latin-1", "café"),
        ("windows-1252", "utf-8", "café"),
        ("UTF-8", "utf-16", "café"),
    ]:
        assert read_pairs(save(xml.format(declared, text).encode(real)))[0].text == text


@pytest.mark.parametrize(
    "table",
    [
        "pair_ID|sentence_A|sentence_B|relatedness_score|entailment_judgment\n"
        "7|A hen sits |A hen stands|3.5|CONTRADICTION",
        "pair_ID|sentence_A|sentence_B|entailment_judgment|relatedness_score\n"
        "7|A hen sits|A hen stands|CONTRADICTION|3.5",
        "pair_ID|sentence_A|sentence_B|entailment_label|relatedness_score|entailment_AB|"
        "sentence_A_original|SemEval_set\n"
        "7|A hen sits|A hen stands|CONTRADICTION|3.5|A_contradicts_B|Hens sit.|TRIAL",
    ],
    ids=["SemEval", "RTE+SR", "full release"],
)
def test_sick(save, table):
    (pair,) = read_pairs(save(gzip.compress(table.replace("|", "\t").encode())))
    assert (pair.id, pair.text, pair.hypothesis) == ("7", "A hen sits", "A hen stands")
    assert (pair.label, pair.relatedness) == (C, 3.5)
    assert pair.split == ("dev" if "TRIAL" in table else None)


@pytest.mark.parametrize("form", ["jsonl", "tsv"])
def test_snli_skips_and_counts_undecided_pairs(save, notes, form):
    row = {
        "label1": N,
        "gold_label": E,
        "sentence1_binary_parse": "( Hens sit )",
        "sentence1_parse": "(ROOT (S (NNS Hens) (VBP sit)))",
        "sentence2_parse": "(ROOT (S (NNS Birds) (VBP sit)))",
        "sentence1": "Hens sit",
        "sentence2": "Birds sit",
        "pairID": "a#1",
        "genre": "fiction",
    }
    rows = [row, row | {"gold_label": "-"}]
    lines = (
        map(json.dumps, rows) if form == "jsonl" else map("\t".join, [row, *map(dict.values, rows)])
    )
    (pair,) = read_pairs(save("\n".join(lines)))
    assert (pair.id, pair.label, pair.task) == ("a#1", E, "fiction")
    assert pair.brackets == (row["sentence1_parse"], row["sentence2_parse"])
    assert "skipped 1 of 2 pairs, labelled '-'" in notes.text


def test_glue_and_superglue(save):
    assert labels(save("index\tsentence1\tsentence2\tlabel\n0\ta\tb\tnot_entailment\n")) == [NOT]
    (pair,) = read_pairs(
        save('{"premise": "a", "hypothesis": "b", "label": "entailment", "idx": 0}')
    )
    assert (pair.id, pair.label) == ("0", E)


def test_numbers_need_a_mapping(save):
    path = save("premise,hypothesis,label\na,b,0\na,c,1.0\na,d,-1\n")
    with pytest.raises(InputError, match=r":2: the label is 0, .*labels="):
        read_pairs(path)
    with pytest.raises(InputError, match=r":3: the label is 1\.0"):
        labels(path, labels={"0": E})
    assert labels(path, labels={"0": E, "1": NOT}) == [E, NOT]
    assert labels(path, labels={"0": C, "1": E, "-1": N}) == [C, E, N]
    with pytest.raises(InputError, match="'maybe' is none of"):
        labels(path, labels={"0": "maybe"})


def test_a_file_whose_labels_are_all_withheld_is_unlabelled(save):
    path = save("premise,hypothesis,label\na,b,-1\na,c,-1\n")
    assert labels(path) == [None, None]
    with pytest.raises(InputError, match="the labels are withheld"):
        read_pairs(path, need_labels=True)


def test_columns_by_name(save):
    path = save("#,Passage,Claim,Verdict,label\n4,a,b,yes,x\n")
    with pytest.raises(InputError, match="text_column="):
        read_pairs(path)
    names = {"text_column": "passage", "hypothesis_column": "Claim", "id_column": "#"}
    (pair,) = read_pairs(path, ReadOptions(**names, label_column="verdict"))
    assert (pair.id, pair.text, pair.hypothesis, pair.label) == ("4", "a", "b", E)
    with pytest.raises(InputError, match="there is no column 'verdikt'"):
        read_pairs(path, ReadOptions(**names, label_column="verdikt"))


def test_two_columns_that_fit_are_not_chosen_between(save):
    path = save("premise,hypothesis,Label,label\na,b,yes,no\n")
    with pytest.raises(InputError, match=r":1: 'Label' and 'label' .*label_column="):
        read_pairs(path)
    assert labels(path, label_column="label") == [NOT]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_list(save, indent):
    items = [{"text": "a", "hypothesis": "b", "label": value} for value in (True, False)]
    pairs = read_pairs(save(json.dumps(items, indent=indent)))
    assert [pair.label for pair in pairs] == [E, NOT]
    assert pairs[1].place.endswith(":item 2")
