"""Decide which split each example is in, so that a doubt stops training and never leaks into it.

1. An example's split comes from its source alone: its column, else its file's name, else its
   folder's.
2. A hint of held-out data that the first step did not use makes the split unclear.
3. Whatever the names say, `gate.py` keeps copies of held-out examples out of training.

`possible_splits` makes the decision for every command and for Python. `divide` applies it for
training, `select` takes one split for validation or scoring, and `marked` records it.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from treelstm_np.data.readers.options import read_option
from treelstm_np.data.readers.split_names import split_name, splits_in_name
from treelstm_np.errors import InputError, option
from treelstm_np.pairs import SPLITS

log = logging.getLogger(__name__)

TRAIN, DEV, TEST = (frozenset([split]) for split in SPLITS)
UNMARKED: frozenset[str] = frozenset()
UNKNOWN = frozenset(SPLITS)


class Name(NamedTuple):
    """The name of a file, a folder or a dict's key, and the splits that it allows."""

    text: str
    splits: frozenset[str]


@dataclass(frozen=True)
class Part:
    """The examples of one file, one table in memory, or one split of a corpus or `DatasetDict`."""

    name: str
    examples: list[Any]
    names: tuple[Name, ...] = ()  # those that say something about its split, the nearest first


def examples_of(parts: Sequence[Part]) -> list[Any]:
    """The examples of all the parts, in order."""
    return [example for part in parts for example in part.examples]


def possible_splits(part: Part) -> dict[str | None, frozenset[str]]:
    """For each mark that the part's examples have, the splits that they may be in.

    There are none if nothing says, and several if it is unclear.
    """
    own = {mark: _mark_splits(mark) for mark in {example.split for example in part.examples}}
    column_holds_out = any(splits in (DEV, TEST) for splits in own.values())
    possible = {}
    for mark, splits in own.items():
        for name in part.names:
            # `train_test.csv` is explained by a column or a nearer name that tells the two apart.
            explained = splits <= name.splits and (splits != TRAIN or column_holds_out or not mark)
            if not splits or (not explained and _rank(name.splits) > _rank(splits)):
                splits |= name.splits
        possible[mark] = splits
    return possible


def divide(parts: Sequence[Part]) -> dict[str, list[Part]]:
    """Divide training data into its splits. Unmarked examples are for training.

    Raises:
        InputError: If the split of any example is unclear.
    """
    divided: dict[str, list[Part]] = {split: [] for split in SPLITS}
    for splits, group in _groups(parts):
        if len(splits) > 1:
            raise _question(group)
        divided[min(splits or TRAIN)].append(group)
    # RTE's training data is called a development set. With nothing else to train on, so is any.
    if not divided["train"] and divided["dev"] and all(map(_is_called_dev, divided["dev"])):
        log.info("There is no other training data, so the development set is trained on.")
        divided["train"], divided["dev"] = divided["dev"], []
    return divided


def select(parts: Sequence[Part], split: str, name: str, *, strict: bool = False) -> list[Part]:
    """The examples of `split`, from data that was given for that purpose.

    Data that is not divided into splits is taken whole, except that test examples never serve for
    validation. With `strict`, only examples that are marked as `split` will do.

    Raises:
        InputError: If the data has no examples that can serve.
    """
    found: dict[frozenset[str], list[Part]] = {}
    for splits, group in _groups(parts):
        found.setdefault(splits, []).append(group)
    if split == "train" and TRAIN not in found and DEV in found:
        found[TRAIN] = [group for group in found[DEV] if _is_called_dev(group)]
    if chosen := found.get(frozenset([split])):
        if (count := len(examples_of(chosen))) < (total := len(examples_of(parts))):
            log.info(
                f"{name}: taking its {split} split, {count:,} of {total:,} examples. "
                f"{read_option('split', 'all')} takes them all."
            )
        return chosen
    if not found:
        return []
    is_undivided = len(found) == 1 or all(len(splits) != 1 for splits in found)
    can_serve = split == "test" or all("dev" in splits or "test" not in splits for splits in found)
    if is_undivided and can_serve and not strict:
        return list(parts)
    has = ", ".join(sorted(" or ".join(sorted(splits)) or "unmarked" for splits in found))
    advice = {
        "train": "",
        "dev": f". Test data is never used for validation: give other data, or no {option('dev')}",
        "test": f". Choose train, dev or all with {read_option('split')}",
    }[split]
    raise InputError(
        f"{name}: no example is marked as {split} data (it has {has} ones){advice * (not strict)}"
    )


def held_out(parts: Sequence[Part], split: str) -> list[Any]:
    """The examples that are certainly in `split`."""
    return examples_of([group for splits, group in _groups(parts) if splits == {split}])


def marked(parts: Sequence[Part]) -> list[Any]:
    """Every example, with what the names say in its `split`, so that no copy of it loses that."""
    possible = [possible_splits(part) for part in parts]
    if all(splits <= TRAIN and not mark for each in possible for mark, splits in each.items()):
        return examples_of(parts)
    examples = []
    for part, each in zip(parts, possible, strict=True):
        marks = {
            mark: mark if splits == _mark_splits(mark) != UNMARKED else mark_of(splits or TRAIN)
            for mark, splits in each.items()
        }
        examples += [
            x if x.split == marks[x.split] else replace(x, split=marks[x.split])
            for x in part.examples
        ]
    return examples


def _groups(parts: Sequence[Part]) -> Iterator[tuple[frozenset[str], Part]]:
    """Each part, cut into the groups of examples that have the same possible splits."""
    for part in parts:
        possible = possible_splits(part)
        groups: dict[frozenset[str], list[Any]] = {}
        for example in part.examples:
            groups.setdefault(possible[example.split], []).append(example)
        yield from ((splits, replace(part, examples=found)) for splits, found in groups.items())


def mark_of(splits: frozenset[str]) -> str:
    """The `split` of an example that may be in any of these splits, such as `dev or test?`."""
    return " or ".join(sorted(splits)) + "?" * (len(splits) > 1)


def _mark_splits(mark: str | None) -> frozenset[str]:
    """The splits that an example's own mark allows. This undoes `mark_of`."""
    if mark is None:
        return UNMARKED
    splits = {split_name(word) for word in str(mark).removesuffix("?").split(" or ")}
    return UNKNOWN if None in splits else frozenset(filter(None, splits))


def _rank(splits: frozenset[str]) -> int:
    """How strictly the examples may have to be held out: 0 for training data, 2 for test data."""
    return max(map(SPLITS.index, splits))


def _is_called_dev(part: Part) -> bool:
    names = [name.text for name in part.names] or [Path(part.examples[0].place).name]
    return bool(re.search("dev", names[0], re.I))


def _question(group: Part) -> InputError:
    first = group.examples[0]
    hints = [name.text for name in group.names if name.splits != TRAIN]
    column, apart = read_option("split_column"), f"{option('dev')} or {option('test')}"
    if first.split == "":
        problem = f"{first.place}: the split is blank here, but not in other rows"
        advice = f"Fill it in, or name the right column with {column}"
    elif len(_mark_splits(first.split)) > 1:
        mark = str(first.split).removesuffix("?")[:80]
        problem = f"{first.place}: {mark!r} may mark held-out data, but is not train, dev or test"
        advice = f"Write one of those, or name the column that gives the splits with {column}"
    elif first.split:
        problem = f"{first.place}: it is marked {first.split}, but {hints[0]!r} says otherwise"
        advice = f"Make the two agree, or give the data with {apart}"
    else:
        problem = f"{group.name}: cannot tell from the name {hints[0]!r} whether this is held out"
        advice = f"Give it with {apart}, or put just one of train, dev and test in the name"
    return InputError(
        f"{problem}. {advice}. To train on every example, give {read_option('split', 'all')}"
    )


def name_of(text: str) -> tuple[Name, ...]:
    """The `Part.names` for a file's name, or another name that is the source's very own."""
    return (Name(text, splits),) if (splits := splits_in_name(text)) else ()
