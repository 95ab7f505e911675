import shutil

import pytest

from treelstm_np.data.corpora import is_at_hand, load_pairs, load_splits
from treelstm_np.data.parsing.tree_files import read_trees
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.vectors.files import read_vectors
from treelstm_np.errors import InputError


def table(*names):
    return "t,h,label\n" + "".join(f"{name},one,yes\n{name},two,no\n" for name in names)


def coliee(year):
    pair = '<pair id="{0}-{1}" label="{1}"><t1>Law {0}.</t1><t2>Claim {1}.</t2></pair>'
    return f"<dataset>{pair.format(year, 'Y')}{pair.format(year, 'N')}</dataset>"


def texts(splits):
    return [sorted({p.text for p in part}) for part in (splits.train, splits.dev, splits.test)]


def test_no_data_is_the_synthetic_corpus():
    splits = load_splits()
    assert splits.synthetic
    assert "synthetic" in splits.name
    assert load_pairs("synthetic") == splits.test


def test_the_behavioural_suite_is_never_trained_on():
    assert load_pairs("behaviour")
    with pytest.raises(InputError, match="for testing only"):
        load_splits(["behaviour"])


def test_years_of_a_folder(save, tmp_path, notes):
    for year in ("H30", "R01", "R02"):
        save(coliee(year), f"riteval_{year}_en.xml")
    save("Read me.", "README.txt")
    splits = load_splits([tmp_path], dev_years=["r1"], test_years=["R02"])
    assert texts(splits) == [["Law H30."], ["Law R01."], ["Law R02."]]
    assert f"Not read: {tmp_path / 'README.txt'}" in notes.text
    for years, message in [
        ({"dev_years": ["H18"]}, "no year H18: it has H30, R01, R02"),
        ({"dev_years": ["R01"], "test_years": ["R01"]}, "cannot be both"),
        ({"test_years": ["H30", "R01", "R02"]}, "no examples are left"),
    ]:
        with pytest.raises(InputError, match=message):
            load_splits([tmp_path], **years)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["x_train.csv", "x_trial.csv", "TestData.csv"], [["0"], ["1"], ["2"]]),
        (["rte4_dev.csv", "rte4_test.csv"], [["0"], [], ["1"]]),
        (["contest.csv", "latest.csv"], [["0", "1"], [], []]),
    ],
)
def test_a_folders_file_names_give_its_splits(save, tmp_path, files, expected):
    for n, name in enumerate(files):
        save(table(n), name)
    assert texts(load_splits([tmp_path])) == expected


def test_a_column_gives_the_splits(save, notes):
    rows = ["a,x,yes,TRAIN", "a,y,no,TRAIN", "b,x,no,TRIAL", "c,x,no,TEST"]
    path = save("\n".join(["t,h,label,SemEval_set", *rows]))
    assert texts(load_splits([path])) == [["a"], ["b"], ["c"]]
    assert texts(load_splits([path], save(table("d"), "dev.csv"), path)) == [["a"], ["d"], ["c"]]
    assert [pair.text for pair in load_pairs(path, ReadOptions(split="test"))] == ["c"]
    assert len(load_pairs(path)) == 4
    assert "several splits (train, dev, test)" in notes.text


def test_one_class_and_missing_files(save, tmp_path):
    with pytest.raises(InputError, match=r"pairs\.txt:2: .* labelled entailment"):
        load_splits([save("t,h,label\na,b,yes\nc,d,yes\n")])
    with pytest.raises(InputError, match="no such file or folder, nor one of rte1"):
        load_pairs("rte9")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="the folder has no"):
        load_pairs(tmp_path / "empty")


def test_real_sick(real_data, cache):
    assert not is_at_hand("sick")
    (cache / "downloads").mkdir(parents=True)
    for path in real_data.glob("sick/SICK_*"):
        shutil.copyfile(path, cache / "downloads" / path.name)
    assert is_at_hand("sick")  # so the pinned checksums are right
    splits = load_splits("sick")
    assert [len(splits.train), len(splits.dev), len(splits.test)] == [4440, 495, 4927]
    assert sum(len(block.words) for block in read_vectors(real_data / "sick/glove.txt")) == 2402
    for name in ("stanford.conllu", "stanford-binary.ptb"):
        assert len(list(read_trees(real_data / "sick" / name)[1])) == 6077


def test_real_rte(real_data, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(real_data / "nltk_data")])
    rte1, rte2, rte3 = (load_splits(f"rte{n}") for n in (1, 2, 3))
    assert [len(rte1.test), len(rte2.train), len(rte3.train), len(rte3.test)] == [
        800,
        400,
        800,
        800,
    ]
    yes = [sum(pair.label == "entailment" for pair in part) for part in (rte3.train, rte3.test)]
    assert yes == [412, 410]


def test_real_snli_glue_and_ud(real_data):
    assert len(load_pairs(real_data / "snli/snli_1.0_dev.jsonl.gz")) == 10_000 - 158
    assert len(load_pairs(real_data / "snli/snli_1.0_dev.head.txt")) == 10
    for path in (real_data / "glue").iterdir():
        rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
        assert [pair.text.split() for pair in load_pairs(path)] == [row[1].split() for row in rows]
    sentences = list(read_trees(real_data / "ud/en_ewt-ud-dev.conllu")[1])
    assert (len(sentences), sum(len(one.tree) for one in sentences)) == (2001, 25_147)
