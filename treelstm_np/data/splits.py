"""Decide which split each pair is in.

`possible_splits` makes the decision for every command and for Python. `divide` applies it for
training, and `select` takes one split for validation or scoring.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from treelstm_np.data.readers.split_names import split_name, splits_in_name
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.errors import InputError
from treelstm_np.pairs import SPLITS

log = logging.getLogger(__name__)

TRAIN, DEV, TEST = (frozenset([split]) for split in SPLITS)
UNMARKED: frozenset[str] = frozenset()
UNKNOWN = frozenset(SPLITS)


@dataclass(frozen=True)
class Part:
    """The pairs of one file, one table in memory, or one split of a corpus or `DatasetDict`."""

    name: str
    pairs: list[Any]
    named: frozenset[str] = UNMARKED  # the splits that its name suggests
    # Files whose names are compared: those of one folder, or those that were named one by one.
    # It is None if the split is certain, as in a named corpus.
    group: str | None = None


def possible_splits(part: Part) -> list[frozenset[str]]:
    """For each pair, the splits that it may be in: none if nothing says, several if it is unclear.

    A pair's own mark, from a split column or `Pair.split`, comes before the name of its file.

    Raises:
        InputError: If a split column is blank in some rows and not in others.
    """
    marks = {pair.split for pair in part.pairs}
    if "" in marks:
        blank = next(pair for pair in part.pairs if pair.split == "")
        raise InputError(
            f"{blank.place}: the split is blank here, but not in other rows. Fill it in, name the "
            "right column with --split-column, or take every pair with --split all"
        )
    meanings: dict[str | None, frozenset[str]] = {None: part.named}
    for mark in filter(None, marks):
        split = split_name(mark)
        meanings[mark] = frozenset([split]) if split else splits_in_name(mark) or UNKNOWN
    if len(marks) == 1 and len(part.named) == 1:
        # A constant column may only say where the rows were taken from, as when test.csv was cut
        # out of a training set. If test data is at stake, neither source is trusted.
        both = meanings[part.pairs[0].split] | part.named
        return [both if "test" in both and both != UNKNOWN else part.named] * len(part.pairs)
    return [meanings[pair.split] for pair in part.pairs]


def divide(parts: Sequence[Part]) -> dict[str, list[Part]]:
    """Divide training data into its splits. Unmarked pairs are training pairs.

    Raises:
        InputError: If the split of any pair is unclear.
    """
    divided: dict[str, list[Part]] = {split: [] for split in SPLITS}
    for part in _dev_as_training(parts):
        found: dict[str, list[Any]] = {}
        for pair, splits in zip(part.pairs, possible_splits(part), strict=True):
            if len(splits) > 1:
                raise _unclear(part, pair)
            found.setdefault(min(splits or TRAIN), []).append(pair)
        for split, pairs in found.items():
            divided[split].append(replace(part, pairs=pairs))
    return divided


def select(parts: Sequence[Part], split: str, name: str, *, marked: bool = False) -> list[Any]:
    """The pairs of `split`, from data that was given for that purpose.

    Data that is not divided into splits is taken whole, except that test pairs never serve for
    validation. With `marked`, only pairs that are marked as `split` will do.

    Raises:
        InputError: If the data has no pairs that can serve.
    """
    found: dict[frozenset[str], list[Any]] = {}
    for part in parts if split == "dev" else _dev_as_training(parts):
        for pair, splits in zip(part.pairs, possible_splits(part), strict=True):
            found.setdefault(splits, []).append(pair)
    total = sum(map(len, found.values()))
    if chosen := found.get(frozenset([split])):
        if len(chosen) < total:
            log.info(f"{name}: taking its {split} split, {len(chosen):,} of {total:,} pairs.")
        return chosen
    if not found:
        return []
    if len(found) == 1 and not marked:
        [(splits, pairs)] = found.items()
        if split == "test" or "dev" in splits or "test" not in splits:
            return pairs
    has = ", ".join(sorted(" or ".join(sorted(splits)) or "unmarked" for splits in found))
    advice = {
        "train": "",
        "dev": ". Test pairs are never used for validation: give other pairs, or leave --dev out",
        "test": ". Choose a split with --split train or --split dev, or take all with --split all",
    }[split]
    raise InputError(
        f"{name}: no pair is marked as {split} data (it has {has} pairs){advice * (not marked)}"
    )


def marked_pairs(parts: Sequence[Part]) -> list[Any]:
    """Every pair, marked with the split that its file's name gave, so that no copy loses it."""
    if len(parts) == 1:
        return parts[0].pairs
    parts = list(_dev_as_training(parts))
    any_marks = any(part.named or any(pair.split for pair in part.pairs) for part in parts)
    pairs = []
    for part in parts:
        split = " or ".join(sorted(part.named or TRAIN)) if any_marks else None
        pairs += [replace(p, split=split) if split and p.split is None else p for p in part.pairs]
    return pairs


def is_test_file(path: PathLike) -> bool:
    """Does the name of a plain text file suggest that it holds test data?"""
    return "test" in splits_in_name(Path(path).name)


def _dev_as_training(parts: Sequence[Part]) -> Iterator[Part]:
    """RTE calls its training data a development set: `dev` files with no training file are that."""
    with_training = {part.group for part in parts if part.named not in (DEV, TEST)}
    for part in parts:
        alone = part.group is not None and part.group not in with_training
        yield replace(part, named=TRAIN) if alone and part.named == DEV else part


def _unclear(part: Part, pair: Any) -> InputError:
    if pair.split and not split_name(pair.split):
        problem = f"{pair.place}: the split {pair.split[:40]!r} is not train, dev or test"
        advice = "Correct it, or name the right column with --split-column"
    elif pair.split:
        problem = f"{pair.place}: the pair is marked {pair.split}, but the name says otherwise"
        advice = "Make the two agree, or give the data with --dev or --test"
    else:
        problem = f"{part.name}: cannot tell from the name whether these are test pairs"
        advice = "Give them with --dev or --test, or put one of train, dev and test in the name"
    return InputError(f"{problem}. {advice}. To train on every pair, give --split all")
