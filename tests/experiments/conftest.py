import json
from xml.sax.saxutils import escape

import pytest

from treelstm_np.data import downloads, named_corpora, synthetic
from treelstm_np.errors import MissingResourceError
from treelstm_np.experiments import runs


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Work in an empty folder, with nothing to download and no corpus but the tests' own."""

    def missing(name):
        raise MissingResourceError(f"{name} is not at hand")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloads, "fetch_file", missing)
    monkeypatch.setattr(named_corpora, "fetch", missing)
    monkeypatch.setattr(named_corpora, "nltk_corpus", missing)


@pytest.fixture
def fits(monkeypatch):
    """The settings, training pairs and validation pairs of every model trained in this process."""
    calls, fit = [], runs.fit_model

    def spy(settings, material, *rest, **options):
        calls.append((settings, material.splits.train, material.splits.dev))
        return fit(settings, material, *rest, **options)

    monkeypatch.setattr(runs, "fit_model", spy)
    return calls


@pytest.fixture(scope="session")
def pairs():
    return synthetic.splits()[0][:100]


def sick(pairs):
    rows = ["pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment"]
    for n, p in enumerate(pairs):
        rows.append(f"{p.id}\t{p.text}\t{p.hypothesis}\t{1 + n % 9 / 2}\t{p.label.upper()}")
    return "\n".join(rows)


def snli(pairs):
    def row(p):
        fields = {"pairID": p.id, "gold_label": p.label}
        for key, text in {"sentence1": p.text, "sentence2": p.hypothesis}.items():
            leaves = " ".join(f"(NN {word})" for word in text.split())
            fields |= {key: text, f"{key}_parse": f"(ROOT (S {leaves}))"}
        return json.dumps(fields)

    return "\n".join(map(row, pairs))


def xml(pairs, year=None):
    """RTE's form or, with a year, COLIEE's."""
    rows = []
    for n, p in enumerate(pairs):
        t, h, yes = escape(p.text), escape(p.hypothesis), p.label == "entailment"
        rows.append(
            f'<pair id="{year}-{n}-1" label="{"NY"[yes]}"><t1>\n{t}\n</t1><t2>\n{h}\n</t2></pair>'
            if year
            else f'<pair id="{n}" entailment="{["NO", "YES"][yes]}"><t>{t}</t><h>{h}</h></pair>'
        )
    return "<dataset>\n" + "\n".join(rows) + "\n</dataset>"


def conllu(pairs):
    lines = []
    for text in dict.fromkeys(side for p in pairs for side in (p.text, p.hypothesis)):
        tree = synthetic.parse(text, "dependency")
        lines.append(f"# text = {text}")
        for j, (word, parent) in enumerate(zip(tree.words, tree.parents, strict=True), 1):
            lines.append(f"{j}\t{word}\t_\t_\t_\t_\t{parent + 1}\tdep\t_\t_")
        lines.append("")
    return "\n".join(lines)


@pytest.fixture(scope="session")
def files(tmp_path_factory, pairs):
    """Synthetic pairs in the form of each corpus, under the corpora's own file names."""
    root = tmp_path_factory.mktemp("corpora")
    train, dev, test = pairs[:60], pairs[60:80], pairs[80:]
    contents = {
        "trees.conllu": conllu(pairs),
        "sick/SICK_train.txt": sick(train),
        "sick/SICK_trial.txt": sick(dev),
        "sick/SICK_test_annotated.txt": sick(test),
        "rte3/rte3_dev.xml": xml(train),
        "rte3/rte3_test.xml": xml(test),
        "snli/snli_1.0_train.jsonl": snli(train),
        "snli/snli_1.0_dev.jsonl": snli(dev),
        "snli/snli_1.0_test.jsonl": snli(test),
        "coliee/riteval_H18_en.xml": xml(train, "H18"),
        "coliee/riteval_H30_en.xml": xml(pairs[60:76], "H30"),
        "coliee/riteval_R01_en.xml": xml(pairs[76:], "R01"),
    }
    for name, content in contents.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(content + "\n", encoding="utf-8")
    return root
