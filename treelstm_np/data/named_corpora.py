"""The corpora that can be given by name, and their official splits."""

from dataclasses import replace
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

from treelstm_np.data import formulas, listops, synthetic
from treelstm_np.data.downloads import (
    fetch,
    find_nltk_corpus,
    is_fetched,
    nltk_corpus,
    open_archive,
)
from treelstm_np.data.examples import FormulaPair
from treelstm_np.data.readers import ReadOptions, parse_pairs, read_pairs
from treelstm_np.errors import InputError
from treelstm_np.pairs import SPLITS

SUITES = ("everyday", "legal", "statutes", "behaviour")  # built in, and never trained on
_TREE_CORPORA = ("logic", "listops", "sst", "sst2")
CORPORA = ("rte1", "rte2", "rte3", "sick", "snli", "synthetic", *SUITES, *_TREE_CORPORA)

# Each generated split's part of one draw. Logic's validation and test pairs are the longer ones.
_LISTOPS = {"train": slice(90_000), "dev": slice(90_000, 92_000), "test": slice(92_000, None)}
_LOGIC = {"dev": slice(4_000), "test": slice(4_000, None)}
_SST2 = {"0": "negative", "1": "negative", "2": "-", "3": "positive", "4": "positive"}


def corpus_name(source: Any) -> str | None:
    """The corpus that `source` names. A file of that name wins; write a folder as `./sick`."""
    if not isinstance(source, str):
        return None
    name = source.lower().replace("rte-", "rte").replace("sst-", "sst")
    return name if name in CORPORA and not Path(source).is_file() else None


def is_at_hand(name: str) -> bool:
    """Can the named corpus be read without a download?"""
    if name == "sick":
        return all(is_fetched(f"sick-{split}") for split in SPLITS)
    if name.startswith("rte"):
        return is_fetched("rte") or find_nltk_corpus("rte") is not None
    return is_fetched(name.rstrip("2")) if name in ("snli", "sst", "sst2") else name in CORPORA


def corpus_split(name: str, split: str, *, every_row: bool = False) -> list[Any]:
    """One split of a named corpus, which is downloaded if need be.

    Args:
        name: One of `CORPORA`, such as `"sick"`.
        split: `"train"`, `"dev"` or `"test"`.
        every_row: Keep SNLI's pairs that have no agreed label, and `sst2`'s neutral sentences.

    Returns:
        The examples, or an empty list if the corpus has no validation split.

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
    if name == "listops":
        return listops.generate(102_000, part=_LISTOPS[split])
    if name == "logic":
        return formulas.generate(135_000) if split == "train" else _long_formulas()[_LOGIC[split]]
    if name in SUITES:
        if split == "train":
            raise InputError(f"the {name} suite is for testing only")
        table = resources.files("treelstm_np.data") / "suites" / f"{name}-{split}.tsv"
        return parse_pairs(table.read_bytes(), table.name) if table.is_file() else []
    if name == "sick":
        path = fetch(f"sick-{split}")
        return parse_pairs(path.read_bytes(), path.name)
    if name in ("sst", "sst2"):
        with open_archive(fetch("sst")) as archive:
            content = archive.read(f"trees/{split}.txt")
        labels = _SST2 if name == "sst2" else {}
        options = ReadOptions("utf-8", every_row=every_row, labels=labels, kind="sst")
        return parse_pairs(content, f"{split}.txt", options)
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


@lru_cache(maxsize=1)  # the validation and test splits are cut from one draw
def _long_formulas() -> list[FormulaPair]:
    pairs = formulas.generate(17_500, sizes=range(7, 23), seed=1)
    # As in the published files, the last group holds 12 operators and more.
    return [replace(pair, task="12") if int(str(pair.task)) > 12 else pair for pair in pairs]
