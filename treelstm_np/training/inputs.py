"""Turn what a Python caller hands over into `Pair` records."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from treelstm_np.data.corpora import load_pairs
from treelstm_np.data.parsing.parsers import as_tree
from treelstm_np.data.readers import ReadOptions
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair

Source: TypeAlias = str | os.PathLike[str]
# A file, folder or corpus name; or `Pair` records; or tuples as `as_pair` takes them.
Data: TypeAlias = Source | Iterable[Any]


def as_pair(item: Any, place: str = "") -> Pair:
    """Take a `Pair`, or (text, hypothesis[, label[, relatedness]]) with strings or trees."""
    if isinstance(item, Pair):
        return item if item.place else dataclasses.replace(item, place=place)
    fields = [] if isinstance(item, str | dict) or not isinstance(item, Iterable) else list(item)
    if not 2 <= len(fields) <= 4:
        raise InputError(f"{place}: expected (text, hypothesis[, label[, relatedness]])")
    trees = [None if isinstance(side, str) else as_tree(side) for side in fields[:2]]
    texts = [str(fields[n]) if tree is None else tree.text for n, tree in enumerate(trees)]
    for name, text in zip(("text", "hypothesis"), texts, strict=True):
        if not text.strip():
            raise InputError(f"{place}: the {name} is empty")
    label, relatedness = [*fields[2:], None, None][:2]
    if relatedness is not None and not 1 <= relatedness <= 5:
        raise InputError(f"{place}: relatedness runs from 1 to 5, and this is {relatedness}")
    return Pair(
        texts[0],
        texts[1],
        label,
        relatedness,
        place=place,
        text_tree=trees[0],
        hypothesis_tree=trees[1],
    )


def as_pairs(
    data: Data, reading: ReadOptions | None = None, *, need_labels: bool = False
) -> list[Pair]:
    """Read a file, folder or corpus, or convert pairs that are already in memory."""
    if isinstance(data, str | os.PathLike):
        return load_pairs(os.fspath(data), reading or ReadOptions(), need_labels=need_labels)
    return [as_pair(item, f"pair {n + 1}") for n, item in enumerate(data)]
