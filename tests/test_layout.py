"""The package's layout. import-linter checks the direction of its imports."""

import subprocess
import sys
from pathlib import Path

import pytest

import treelstm_np

PACKAGE = Path(treelstm_np.__file__).parent


def imported_by(program):
    """The modules that a fresh interpreter has loaded after running `program`."""
    command = [sys.executable, "-c", f"{program}\nimport sys; print(); print(*sys.modules)"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())


def test_no_folder_but_cli_has_over_15_files():
    sizes = {
        folder.relative_to(PACKAGE).as_posix(): sum(
            path.is_file() and path.suffix not in (".so", ".pyd") for path in folder.iterdir()
        )
        for folder in (PACKAGE, *PACKAGE.rglob("*"))
        if folder.is_dir() and folder.name not in ("cli", "__pycache__")
    }
    assert {name: size for name, size in sizes.items() if size > 15} == {}


def test_the_papers_network_loads_no_alignment_or_data_code():
    modules = imported_by("import treelstm_np.networks.sentence")
    assert "treelstm_np.cells.child_sum" in modules
    assert not modules & {"treelstm_np.aligned", "treelstm_np.data"}


def test_a_run_on_plain_trees_loads_no_entailment_code():
    modules = imported_by(
        "from treelstm_np import train\n"
        "rows = [{'words': ['not', w], 'parents': [-1, 0], 'label': w < 'c'} for w in 'abcdef']\n"
        "model = train(rows, epochs=1)\n"
        "model.evaluate(rows), model.explain(rows[0])"
    )
    ours = {"aligned", "cascade", "tasks.entailment", "data.wordnet"}
    assert not modules & {"spacy", "nltk", *(f"treelstm_np.{name}" for name in ours)}


def test_predicting_a_cached_pair_imports_nothing_heavy(real_data, wordnet, tmp_path):
    pytest.importorskip("spacy")
    from treelstm_np.data.corpora import corpus_split

    model = treelstm_np.train(corpus_split("rte3", "train")[:20], epochs=1, members=1, threads=1)
    model.save(tmp_path / "model")
    pair = ["The zebra left Oban at noon.", "An animal left Oban."]
    model.predict(*pair)
    arguments = ["predict", str(tmp_path / "model"), *pair]
    modules = imported_by(
        f"from treelstm_np.cli import main; main({arguments!r}, standalone_mode=False)"
    )
    assert not modules & {"spacy", "nltk", "sklearn", "gensim", "matplotlib", "pandas", "requests"}
