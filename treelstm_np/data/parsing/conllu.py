"""Dependency trees from CoNLL-U (https://universaldependencies.org/format.html)."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from treelstm_np.errors import InputError
from treelstm_np.trees import NO_WORD, Tree, TreeError

_MULTIWORD = re.compile(r"\d+-(\d{1,9})")  # "don't", on a line above "do" and "n't"
_EMPTY_NODE = re.compile(r"\d+\.\d+")  # no part of the basic tree
_HEAD = re.compile(r"[0-9]{1,9}")


class Sentence(NamedTuple):
    """A tree from a file: the text that it is for, its tokens as written, and its first line."""

    text: str
    tree: Tree
    tokens: str
    line: int


def read_conllu(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """Each sentence. Without a `# text` comment, its text is its tokens."""
    for filled, group in groupby(enumerate(lines, 1), lambda item: bool(item[1].strip())):
        if filled and (sentence := _sentence(list(group), name)):
            yield sentence


def _sentence(block: list[tuple[int, str]], name: str) -> Sentence | None:
    text = ""
    rows: list[list[str]] = []
    numbers: list[int] = []
    tokens: list[str] = []
    covered = 0  # the last word of the latest multiword token
    for number, line in block:
        if line.lstrip().startswith("#"):
            if comment := re.match(r"\s*#\s*text\s*=(.*)", line, re.I):
                text = comment[1].strip()
            continue
        # Only tabs separate columns, since a token may hold spaces; but editors turn tabs to those.
        cells = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
        place = f"{name}:{number}"
        if len(cells) < 8 or ("\t" not in line and len(cells) != 10):
            raise InputError(f"{place}: CoNLL-U has 10 tab-separated columns, not {len(cells)}")
        if span := _MULTIWORD.fullmatch(cells[0]):
            tokens.append(cells[1])
            covered = int(span[1])
        elif not _EMPTY_NODE.fullmatch(cells[0]):
            if cells[0] != str(len(rows) + 1):
                raise InputError(f"{place}: word {len(rows) + 1} is due, not {cells[0][:20]!r}")
            if not cells[1]:
                raise InputError(f"{place}: the word is empty")
            if not _HEAD.fullmatch(cells[6]):
                raise InputError(f"{place}: the word {cells[1][:40]!r} has no head")
            rows.append(cells)
            numbers.append(number)
            if len(rows) > covered:
                tokens.append(cells[1])
    if not rows:
        if text:
            raise InputError(f"{name}:{block[0][0]}: the sentence {text[:70]!r} has no parse")
        return None

    def column(n: int) -> list[str] | None:
        values = [sys.intern(row[n]) for row in rows]  # a large file repeats most of its strings
        return None if set(values) <= {"_", ""} else values

    words, lemmas = [sys.intern(row[1]) for row in rows], column(2)
    if lemmas:
        lemmas = [
            w if lemma in ("_", "") else lemma for w, lemma in zip(words, lemmas, strict=True)
        ]
    try:
        tree = dependency_tree(
            words, [int(row[6]) - 1 for row in rows], lemmas, column(3), column(7)
        )
    except TreeError as error:
        node = min(error.node or 0, len(rows) - 1)
        raise InputError(f"{name}:{numbers[node]}: {words[node][:40]!r} {error.reason}") from None
    return Sentence(text or " ".join(tokens), tree, " ".join(tokens), block[0][0])


def dependency_tree(words: list[str], parents: list[int], *annotations: list[str] | None) -> Tree:
    """A tree from each word's head. Several roots, one a sentence, get a virtual root."""
    if parents.count(-1) < 2:
        return Tree(words, parents, *annotations)
    top = len(words)
    if top in parents:
        raise TreeError(f"has a head out of range: the tree has {top} nodes", parents.index(top))
    return Tree(
        [*words, NO_WORD],
        [*(top if parent == -1 else parent for parent in parents), -1],
        *(None if column is None else [*column, ""] for column in annotations),
    )
