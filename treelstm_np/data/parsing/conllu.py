"""Dependency trees from CoNLL-U (https://universaldependencies.org/format.html).

CoNLL-X and the seven columns that Stanford CoreNLP writes are read as well.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from treelstm_np.data.parsing.treebank import universal_tag
from treelstm_np.data.readers.brackets import unescape
from treelstm_np.errors import InputError, option
from treelstm_np.trees import NO_WORD, Tree, TreeError

_MULTIWORD = re.compile(r"\d+-(\d{1,9})")  # "don't", on a line above "do" and "n't"
_EMPTY_NODE = re.compile(r"\d+\.\d+")  # not in the basic tree
_HEAD = re.compile(r"[0-9]{1,9}")


class Sentence(NamedTuple):
    """A tree from a file: the text that it is for, its tokens as written, and its first line."""

    text: str
    tree: Tree
    tokens: str
    line: int


class _Word(NamedTuple):
    form: str
    lemma: str
    tag: str  # universal; "" if there is none that we know
    parent: int  # from 0; -1 for a root
    relation: str
    line: int


def read_conllu(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """Each sentence. Without a `# text` comment, its text is its tokens."""
    for filled, group in groupby(enumerate(lines, 1), lambda item: bool(item[1].strip())):
        if filled and (sentence := _sentence(list(group), name)):
            yield sentence


def _sentence(block: list[tuple[int, str]], name: str) -> Sentence | None:
    text = ""
    words: list[_Word] = []
    tokens: list[str] = []
    covered = 0  # the last word of the latest multiword token
    for number, line in block:
        if line.lstrip().startswith("#"):
            if comment := re.match(r"\s*#\s*text\s*=(.*)", line, re.I):
                text = comment[1].strip()
            continue
        place = f"{name}:{number}"
        index, form, lemma, upos, xpos, _, head, relation = _cells(line, place)
        if span := _MULTIWORD.fullmatch(index):
            tokens.append(form)
            covered = int(span[1])
        elif not _EMPTY_NODE.fullmatch(index):
            if index != str(len(words) + 1):
                raise InputError(f"{place}: word {len(words) + 1} is due, not {index[:20]!r}")
            if not form:
                raise InputError(f"{place}: the word is empty")
            if not _HEAD.fullmatch(head):
                raise InputError(f"{place}: the word {form[:40]!r} has no head")
            tag = next((tag for tag in map(universal_tag, (upos, xpos)) if tag != "X"), "X")
            tag = "" if tag == "X" and upos != "X" else tag
            form = " " if upos == "SPACE" or xpos == "_SP" else form
            words.append(_Word(form, lemma, tag, int(head) - 1, relation, number))
            if len(words) > covered:
                tokens.append(form)
    if not any(word.form.strip() for word in words):
        if text:
            raise InputError(f"{name}:{block[0][0]}: the sentence {text[:70]!r} has no parse")
        return None
    tree = _tree(words, name)  # this checks the heads, which dropping words relies on
    if any(word.form.isspace() for word in words):
        tree = _tree(_without_spaces(words), name)
    written = " ".join(token for token in tokens if not token.isspace())
    return Sentence(text or written, tree, written, block[0][0])


def _cells(line: str, place: str) -> list[str]:
    """The first eight columns of CoNLL-U, from a line of that or of CoreNLP's seven columns."""
    # Only tabs separate columns, since a token may hold spaces; but editors turn tabs to spaces.
    cells = [cell.strip() or cell for cell in line.split("\t")] if "\t" in line else line.split()
    if len(cells) == 7 and _HEAD.fullmatch(cells[5]):
        index, form, lemma, tag, _entity, head, relation = cells
        return [index, form, lemma, "_", tag, "_", head, relation]
    is_2009 = len(cells) >= 12 and _HEAD.fullmatch(cells[8]) and not _HEAD.fullmatch(cells[6])
    if len(cells) < 8 or ("\t" not in line and len(cells) != 10) or is_2009:
        malt = len(cells) in (3, 4) and _HEAD.fullmatch(cells[2]) and not cells[0].isdecimal()
        known = "This is CoNLL-2009. " if is_2009 else "This is Malt-TAB. " if malt else ""
        raise InputError(
            f"{place}: CoNLL-U has 10 tab-separated columns, not {len(cells)}. {known}"
            f"Have the parser write CoNLL-U, or parse the texts here with {option('parser')}"
        )
    return cells[:8]


def _without_spaces(words: list[_Word]) -> list[_Word]:
    """Drop the tokens that spaCy makes of extra white space. Their dependents move up."""
    kept = [j for j, word in enumerate(words) if not word.form.isspace()]
    position = {-1: -1} | {j: n for n, j in enumerate(kept)}

    def parent(j: int) -> int:
        while (j := words[j].parent) not in position:
            pass
        return position[j]

    return [words[j]._replace(parent=parent(j)) for j in kept]


def _tree(words: list[_Word], name: str) -> Tree:
    def column(values: Iterable[str], *blank: str) -> list[str] | None:
        interned = list(map(sys.intern, values))  # a large file repeats most of its strings
        return None if {value.strip() for value in interned} <= {"", *blank} else interned

    forms = [sys.intern(unescape(word.form)) for word in words]
    lemmas = None
    if any(word.lemma.strip() not in ("_", "") for word in words):
        given = (w.form if w.lemma.strip() in ("_", "") else w.lemma for w in words)
        lemmas = column(map(unescape, given))
    tags = [word.tag or "X" for word in words] if any(word.tag for word in words) else None
    relations = column((word.relation for word in words), "_")
    try:
        return dependency_tree(forms, [word.parent for word in words], lemmas, tags, relations)
    except TreeError as error:
        word = words[min(error.node or 0, len(words) - 1)]
        raise InputError(f"{name}:{word.line}: {word.form[:40]!r} {error.reason}") from None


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
