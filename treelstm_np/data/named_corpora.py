"""The corpora that can be given by name, and their official splits."""

from importlib import resources
from pathlib import Path
from typing import Any

from treelstm_np.data import synthetic
from treelstm_np.data.downloads import (
    fetch,
    find_nltk_corpus,
    is_fetched,
    nltk_corpus,
    open_archive,
)
from treelstm_np.data.readers import ReadOptions, parse_pairs, read_pairs
from treelstm_np.errors import InputError
from treelstm_np.pairs import SPLITS, Pair

SUITES = ("everyday", "legal", "behaviour")  # built in, and never trained on
CORPORA = ("rte1", "rte2", "rte3", "sick", "snli", "synthetic", *SUITES)


def corpus_name(source: Any) -> str | None:
    """The corpus that `source` names. A file of that name wins; write a folder as `./sick`."""
    if not isinstance(source, str):
        return None
    name = source.lower().replace("rte-", "rte")
    return name if name in CORPORA and not Path(source).is_file() else None


def is_at_hand(name: str) -> bool:
    """Can the named corpus be read without a download?"""
    if name == "sick":
        return all(is_fetched(f"sick-{split}") for split in SPLITS)
    if name.startswith("rte"):
        return is_fetched("rte") or find_nltk_corpus("rte") is not None
    return is_fetched(name) if name == "snli" else name in CORPORA


def corpus_split(name: str, split: str, *, every_row: bool = False) -> list[Pair]:
    """One split of a named corpus, which is downloaded if need be.

    Args:
        name: One of `CORPORA`, such as `"sick"`.
        split: `"train"`, `"dev"` or `"test"`.
        every_row: Keep SNLI's pairs that have no agreed label.

    Returns:
        The pairs, or an empty list if the corpus has no validation split.

    Raises:
        InputError: If there is no such corpus or split.
        MissingResourceError: If the download fails.

    Example:
        >>> corpus_split("synthetic", "dev")[0].split
        'dev'
    """
    if name not in CORPORA or split not in SPLITS:
        raise InputError(
            f"there is no split {split!r} of {name!r}: the corpora are {', '.join(CORPORA)}, "
            "and the splits are train, dev and test"
        )
    if name == "synthetic":
        return synthetic.splits()[SPLITS.index(split)]
    if name in SUITES:
        if split == "train":
            raise InputError(f"the {name} suite is for testing only")
        table = resources.files("treelstm_np.data") / "suites" / f"{name}-{split}.tsv"
        return parse_pairs(table.read_bytes(), table.name) if table.is_file() else []
    if name == "sick":
        path = fetch(f"sick-{split}")
        return parse_pairs(path.read_bytes(), path.name)
    if name == "snli":
        source, folder, file = fetch("snli"), "snli_1.0", f"snli_1.0_{split}.jsonl"
    elif split == "dev":  # what RTE calls its development set is its training data
        return []
    else:
        source, folder = nltk_corpus("rte"), "rte"
        file = f"{name}_{'dev' if split == 'train' else 'test'}.xml"
    options = ReadOptions(every_row=every_row)
    if source.is_dir():
        return read_pairs(source / file, options)
    with open_archive(source) as archive:
        return parse_pairs(archive.read(f"{folder}/{file}"), file, options)
