"""From what a user names (files, folders, corpora) to training, validation and test pairs."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from treelstm_np.data.downloads import (
    fetch,
    find_nltk_corpus,
    is_fetched,
    nltk_corpus,
    open_archive,
)
from treelstm_np.data.readers import SPLIT_NAMES, ReadOptions, parse_pairs, read_pairs
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair

log = logging.getLogger(__name__)

CORPORA = ("rte1", "rte2", "rte3", "sick", "snli", "synthetic", "behaviour")
SPLITS = ("train", "dev", "test")
_PAIR_FILE = re.compile(r"(?![.~]|readme|licen[cs]e).*\.(xml|jsonl?|csv|tsv|txt|xlsx)(\.gz)?", re.I)


@dataclass(frozen=True)
class Splits:
    """The pairs of one run. `dev` and `test` may be empty."""

    name: str
    train: list[Pair]
    dev: list[Pair]
    test: list[Pair]
    synthetic: bool = False


def load_pairs(
    source: PathLike, options: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Pair]:
    """The pairs of a file or folder, or the test split of a named corpus.

    `options.split` chooses another split, or one of those that the data names.
    """
    chosen = options.split if options else None
    pairs = read_source(source, chosen or "test", options, need_labels)
    if chosen and not corpus_name(source):
        pairs = [pair for pair in pairs if pair.split == chosen]
        if not pairs:
            raise InputError(f"{source}: no pair is marked as {chosen} data")
    log.info(f"{source}: {describe(pairs)}.")
    if len(splits := {pair.split for pair in pairs} - {None}) > 1:
        named = ", ".join(split for split in SPLITS if split in splits)
        log.warning(f"{source} has several splits ({named}), and all are read: --split takes one.")
    return pairs


def load_splits(
    data: Sequence[PathLike] | PathLike = (),
    dev: PathLike | None = None,
    test: PathLike | None = None,
    options: ReadOptions | None = None,
    *,
    dev_years: Sequence[str] = (),
    test_years: Sequence[str] = (),
) -> Splits:
    """Gather the three splits. With no `data`, they are the built-in synthetic corpus's.

    Corpora, and files with a column of splits, bring their own; `dev` and `test` replace those.
    """
    sources = [data] if isinstance(data, str | os.PathLike) else list(data) or ["synthetic"]
    if options and options.split:
        raise InputError("training takes every split, so --split does not go with it")
    given = {"dev": dev, "test": test}
    parts: dict[str, list[Pair]] = {split: [] for split in SPLITS}
    for source in sources:
        if corpus := corpus_name(source):
            for split in SPLITS:
                parts[split] += [] if given.get(split) else corpus_split(corpus, split)
            continue
        for pair in read_source(source, "train", options, True):
            if (split := pair.split or "train") not in SPLITS:
                raise InputError(f"{pair.place}: the split {split!r} is not train, dev or test")
            parts[split].append(pair)
    for split, named in given.items():
        if named is not None:
            if parts[split]:
                log.info(f"{named} replaces the data's own {len(parts[split]):,} {split} pairs.")
            pairs = read_source(named, split, options, True)
            if len({pair.split for pair in pairs}) > 1:  # such as SICK's full release
                pairs = [pair for pair in pairs if pair.split == split] or pairs
            parts[split] = pairs
    _hold_out_years(parts, {"dev": dev_years, "test": test_years})

    synthetic = all(corpus_name(source) == "synthetic" for source in sources)
    names = (corpus_name(source) or Path(source).absolute().name for source in sources)
    name = "the built-in synthetic corpus" if synthetic else " + ".join(names)
    if not parts["train"]:
        raise InputError(f"{name}: no pairs are left to train on")
    if len({pair.label for pair in parts["train"]}) == 1:
        first = parts["train"][0]
        raise InputError(
            f"{first.place}: this and every other training pair is labelled {first.label}, "
            "and training needs two classes or more"
        )
    splits = Splits(name, parts["train"], parts["dev"], parts["test"], synthetic)
    report(splits)
    return splits


def describe(pairs: Sequence[Pair]) -> str:
    """Such as `800 pairs (412 entailment, 388 not_entailment)`."""
    counts = Counter(pair.label or "unlabelled" for pair in pairs)
    labels = ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
    return f"{len(pairs):,} pair{'s' * (len(pairs) != 1)} ({labels})"


def report(splits: Splits) -> None:
    """Log what each split holds, and warn of pairs that training shares with the others."""

    def key(pair: Pair) -> tuple[str, ...]:
        # Copies of a corpus differ in spacing and quotes, as GLUE's RTE does from the XML.
        return tuple(re.sub(r"\W+", "", side).casefold() for side in (pair.text, pair.hypothesis))

    log.info(f"Training on {splits.name}: {describe(splits.train)}.")
    for name, pairs in (("validation", splits.dev), ("test", splits.test)):
        if not pairs:
            continue
        log.info(f"{name.capitalize()}: {describe(pairs)}.")
        places = {key(pair): pair.place for pair in pairs}
        shared = {k: pair.place for pair in splits.train if (k := key(pair)) in places}
        if shared:
            first = next(iter(shared))
            log.warning(
                f"{sum(key(pair) in shared for pair in pairs):,} of the {name} pairs are also in "
                f"the training data, such as {places[first]} and {shared[first]}."
            )


def corpus_name(source: PathLike) -> str | None:
    """The corpus that `source` names. A file of that name wins; write a folder as `./sick`."""
    if not isinstance(source, str) or Path(source).is_file():
        return None
    name = source.lower().replace("rte-", "rte")
    return name if name in CORPORA else None


def is_at_hand(name: str) -> bool:
    """Can the named corpus be read without a download?"""
    if name == "sick":
        return all(is_fetched(f"sick-{split}") for split in SPLITS)
    if name.startswith("rte"):
        return is_fetched("rte") or find_nltk_corpus("rte") is not None
    return is_fetched(name) if name == "snli" else name in CORPORA


def corpus_split(name: str, split: str) -> list[Pair]:
    """One split of a named corpus, which is downloaded if need be."""
    if name == "synthetic":
        from treelstm_np.data import synthetic

        return synthetic.splits()[SPLITS.index(split)]
    if name == "behaviour":
        from treelstm_np.data import behaviour

        if split != "test":
            raise InputError("the behavioural suite is for testing only")
        return behaviour.pairs()
    if name == "sick":
        path = fetch(f"sick-{split}")
        return parse_pairs(path.read_bytes(), path.name, need_labels=True)
    if name == "snli":
        source, folder, file = fetch("snli"), "snli_1.0", f"snli_1.0_{split}.jsonl"
    elif split == "dev":  # what RTE calls its development set is its training data
        return []
    else:
        source, folder = nltk_corpus("rte"), "rte"
        file = f"{name}_{'dev' if split == 'train' else 'test'}.xml"
    if source.is_dir():
        return read_pairs(source / file, need_labels=True)
    with open_archive(source) as archive:
        return parse_pairs(archive.read(f"{folder}/{file}"), file, need_labels=True)


def read_source(
    source: PathLike, split: str, options: ReadOptions | None, need_labels: bool
) -> list[Pair]:
    """All the pairs of a file or folder, or one `split` of a named corpus, with no report."""
    if corpus := corpus_name(source):
        if not (pairs := corpus_split(corpus, split)):
            raise InputError(f"{corpus} has no validation split")
        return pairs
    if source == "":  # as a path, it would be the current folder
        raise InputError("the name of a file of pairs is empty")
    path = Path(source)
    if not path.exists():
        raise InputError(f"{source}: no such file or folder, nor one of {', '.join(CORPORA)}")
    if not path.is_dir():
        return read_pairs(source, options, need_labels=need_labels)
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if entry.is_file() and _PAIR_FILE.fullmatch(entry.name)]
    if not files:
        raise InputError(
            f"{source}: the folder has no .xml, .jsonl, .csv, .tsv, .txt or .xlsx file"
        )
    if others := [entry.name for entry in entries if entry not in files]:
        log.info(f"{source}: not read: {', '.join(others)}.")
    return _read_files(files, options, need_labels, training=need_labels and split == "train")


def _read_files(
    files: Sequence[Path], options: ReadOptions | None, need_labels: bool, *, training: bool
) -> list[Pair]:
    """A folder as corpora ship it: with test labels withheld, or with each file in two formats."""
    gathered: list[Pair] = []
    seen: dict[object, Path] = {}
    for file, split in _file_splits(files).items():
        optional = training and split == "test" and len(files) > 1
        if optional and not any(pair.label for pair in read_pairs(file, options)):
            log.info(f"{file}: left out, because these test pairs have no labels.")
            continue
        pairs = read_pairs(file, options, need_labels=need_labels)
        content = tuple((pair.text, pair.hypothesis, pair.label) for pair in pairs)
        stem = Path(file.name.removesuffix(".gz")).stem
        if (twin := seen.setdefault((stem, content), file)) != file:
            log.info(f"{file}: left out, because it has the same pairs as {twin.name}.")
            continue
        gathered += [replace(p, split=split) if split and not p.split else p for p in pairs]
    return gathered


def _file_splits(files: Sequence[Path]) -> dict[Path, str | None]:
    """The split that each file's name gives, so that a folder's test file is never trained on."""
    splits: dict[Path, str | None] = {}
    for file in files:
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", file.name)
        named = {SPLIT_NAMES.get(word.lower()) for word in words} - {None}
        splits[file] = named.pop() if len(named) == 1 else None
    if set(splits.values()) <= {"dev", "test"}:  # RTE calls its training data a development set
        return {file: "train" if split == "dev" else split for file, split in splits.items()}
    return splits


def year_key(year: str) -> str:
    """`r1` and `R01` are one year."""
    return re.sub(r"(?<=\D)0+(?=\d)", "", year.strip().upper())


def _hold_out_years(parts: dict[str, list[Pair]], years: dict[str, Sequence[str]]) -> None:
    """Move the chosen years out of the training pairs."""
    present = sorted({pair.year for pair in parts["train"] if pair.year})
    homes: dict[str, str] = {}
    for split, chosen in years.items():
        for year in chosen:
            if year_key(year) not in map(year_key, present):
                has = f"it has {', '.join(present)}" if present else "its pairs have no years"
                raise InputError(f"the data has no year {year}: {has}")
            if homes.setdefault(year_key(year), split) != split:
                raise InputError(f"{year} cannot be both a validation year and a test year")
    if homes:
        pairs, parts["train"] = parts["train"], []
        for pair in pairs:
            parts[homes.get(year_key(pair.year or ""), "train")].append(pair)
