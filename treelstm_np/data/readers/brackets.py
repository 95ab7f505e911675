"""Trees in round brackets, such as `(3 (2 not) (1 bad))`. Nothing here recurses."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from treelstm_np.data.examples import check_nodes
from treelstm_np.errors import InputError
from treelstm_np.trees import NO_WORD, Tree

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"``": '"', "''": '"', "\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.I)
# A bracket with its tag, and its word if it holds just one; or a bare word; or a closing bracket.
# Only ASCII white space separates words, since some of SST's hold a non-breaking space.
_TOKEN = re.compile(r"(\()([^\s()]*+)(?:\s++([^\s()]++)\s*+\))?|([^\s()]+)|\)", re.ASCII)


def unescape(word: str) -> str:
    """Undo the Penn Treebank's spellings of brackets and quotes."""
    return _ESCAPE.sub(lambda match: _ESCAPES[match[0].upper()], word)


@lru_cache(maxsize=2**16)
def _word(token: str) -> str:
    return unescape(token)  # the cache also stores each word once


def escape(word: str) -> str:
    """Spell round brackets as the Penn Treebank does."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def join_lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
    """Each tree of a file, with its first line's number. A tree may run over several lines."""
    pending: list[str] = []
    start = depth = 0
    for number, line in enumerate(lines, 1):
        if not pending and (not line.strip() or line.startswith("#")):
            continue
        start = start if pending else number
        pending.append(line)
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            yield start, " ".join(pending)
            pending, depth = [], 0
    if pending:
        raise InputError(f"{name}:{start}: the tree's brackets are never closed")


def read_tagged(text: str, place: str) -> tuple[Tree, list[str]]:
    """Read one tree. A bracket's tag is what follows its `(` with no space between.

    The words are the leaves, and a bracket round one word is that word's node. Any other bracket
    is a node with no word, which comes after its children.

    Returns:
        The tree, and each node's tag, which may be "".

    >>> tree, tags = read_tagged("(3 not (1 bad))", "here")
    >>> tree.words, tags
    (('not', 'bad', ''), ['', '1', '3'])
    """
    check_nodes(text.count("("), place)
    words: list[str] = []
    tags: list[str] = []
    parents: list[int] = []
    heights: list[int] = []
    unclosed: list[tuple[str, list[int]]] = []  # each open bracket's tag, and its earlier siblings
    siblings: list[int] = []
    for opens, tag, word, bare in _TOKEN.findall(text):
        height = 0
        if word or bare:
            words.append(_word(word or bare))
        elif opens:
            unclosed.append((tag, siblings))
            siblings = []
            continue
        elif not unclosed:
            raise InputError(f"{place}: not a bracketed tree: a ')' has no '('")
        elif not siblings:
            raise InputError(
                f"{place}: the tree has a phrase with no words, '({unclosed[-1][0][:40]})'. "
                "Write brackets that are words as -LRB- and -RRB-"
            )
        else:
            for k in siblings:
                parents[k] = len(words)
                height = heights[k] + 1 if heights[k] >= height else height
            tag, siblings = unclosed.pop()
            words.append(NO_WORD)
        siblings.append(len(tags))
        tags.append(tag)
        parents.append(-1)
        heights.append(height)
    check_nodes(len(words), place)
    if unclosed:
        raise InputError(f"{place}: the tree's brackets are never closed")
    if len(siblings) != 1:
        raise InputError(
            f"{place}: {text[:60]!r} is not one tree in brackets, such as ((not bad) (at all))"
        )
    if not tags[-1] and parents.count(len(words) - 1) == 1:  # the Penn Treebank's outer brackets
        words, parents, heights, tags = words[:-1], [*parents[:-2], -1], heights[:-1], tags[:-1]
    return Tree.unchecked(tuple(words), tuple(parents), tuple(heights)), tags


def read_untagged(text: str, place: str) -> Tree:
    """Read a tree in which every token is a leaf, as in `((the hen) sits)`."""
    return read_tagged(text.replace("(", "( "), place)[0]


def read_prefix(text: str, place: str) -> Tree:
    """Read a tree in which a bracket's first word is the parent of the rest, as in `(max 2 7)`."""
    tree = read_untagged(text, place)
    # For each bracket that starts with a word, that word, which takes the bracket's place.
    heads = {
        j: below[0] for j, below in enumerate(tree.children()) if below and tree.words[below[0]]
    }
    kept = {j: n for n, j in enumerate(j for j in range(len(tree)) if j not in heads)} | {-1: -1}
    above = list(tree.parents)
    for bracket, head in heads.items():
        above[head] = tree.parents[bracket]
    nodes = [j for j in kept if j >= 0]
    return Tree(
        [tree.words[j] for j in nodes], [kept[heads.get(above[j], above[j])] for j in nodes]
    )


def from_nltk(top: Any) -> str:
    """An `nltk.Tree` in brackets. Its own methods recurse, and so fail on a deep tree."""
    pieces, stack = [], [top]
    while stack:
        if (node := stack.pop()) is None:
            pieces.append(")")
        elif isinstance(node, list):
            tag = "" if (label := node.label()) is None else _token(label)  # type: ignore[attr-defined]
            pieces.append(f"({tag}")
            stack += [None, *reversed(node)]
        elif isinstance(node, tuple):  # a chunker's (word, tag)
            pieces.append(f"({_token(node[-1])} {_token(node[0])})")
        else:
            pieces.append(_token(node))
    return " ".join(pieces)


def _token(value: Any) -> str:
    return "\xa0".join(escape(str(value)).split())
