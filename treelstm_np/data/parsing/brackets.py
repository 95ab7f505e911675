"""Constituency trees: read from brackets through `nltk.Tree`, and made binary.

Words are the leaves. A phrase has `NO_WORD`, its label in `relations`, and stands after its words.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from treelstm_np.data.parsing.conllu import Sentence
from treelstm_np.data.parsing.treebank import universal_tag
from treelstm_np.data.readers.brackets import escape, join_lines, unescape
from treelstm_np.errors import InputError
from treelstm_np.trees import ANNOTATIONS, NO_WORD, Tree

MAX_PHRASES = 100_000  # five for each token of the longest text
# Brackets that were not escaped: as a word and its tag, as in (( (); as a word, as in (-LRB- ();
# or inside a word, as in (CD 3(1)).
_BARE_PAIR = re.compile(r"\(([()]) \1\)")
_BARE_TOKEN = re.compile(r"(\([^\s()]+ )([()])(?=\))")
_BARE_INSIDE = re.compile(r"(?<= )[^\s()]*(?:\([^\s()]+\)[^\s()]*)+(?=[ )])")
_EMPTY = re.compile(r"\(\s*\)|\([^\s()]+\s*\)")


def _protect(text: str) -> str:
    """Escape the brackets that belong to words."""
    text = _BARE_PAIR.sub(lambda m: f"({escape(m[1])} {escape(m[1])})", text)
    text = _BARE_TOKEN.sub(lambda m: m[1] + escape(m[2]), text)
    return _BARE_INSIDE.sub(lambda m: escape(m[0]), text)


def read_brackets(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """Each tree of a file. A tree may run over several lines."""
    for line, text in join_lines(map(_protect, lines), name):
        tree = parse_brackets(text, f"{name}:{line}")
        yield Sentence(tree.text, tree, tree.text, line)


def parse_brackets(text: str, place: str) -> Tree:
    """One tree: `(S (NP dogs) (VP bark))`, or SNLI's unlabelled `( ( the dog ) barks )`."""
    import nltk

    text = _protect(text.strip())
    if text.count("(") > MAX_PHRASES:
        raise InputError(f"{place}: the tree is over the limit of {MAX_PHRASES:,} phrases")
    if not re.search(r"\([^\s()]", text):  # no labels: add some, or NLTK takes words for labels
        text = f"(X {text.replace('(', '(X ')})" if text[:1] != "(" else text.replace("(", "(X ")
    if empty := _EMPTY.search(text):  # NLTK would drop it, and with it any brackets of the text
        raise InputError(
            f"{place}: the tree has a phrase with no words, {empty[0][:40]!r}. "
            "Write brackets that are words as -LRB- and -RRB-"
        )
    try:
        return from_nltk(nltk.Tree.fromstring(text, leaf_pattern=r"[^ \t\n()]+"))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except ValueError as error:
        reason = str(error).removeprefix("Tree.read(): ").splitlines()[0]
        raise InputError(f"{place}: not a bracketed tree: {reason}") from None


def from_nltk(top: Any) -> Tree:
    """Convert an `nltk.Tree`. A word and its tag become one leaf, and traces are dropped."""
    words: list[str] = []
    labels: list[str] = []
    parents: list[int] = []
    stack: list[tuple[str, Iterator[Any], list[int]]] = [("", iter([top]), [])]
    while stack:
        label, rest, children = stack[-1]
        node = next(rest, None)
        if node is None:
            stack.pop()
            # ROOT and TOP only wrap the sentence, and are not phrases.
            if not children or (len(children) == 1 and label in ("", "ROOT", "TOP")):
                if stack:
                    stack[-1][2].extend(children)
                continue
            word = NO_WORD
            for child in children:
                parents[child] = len(words)
        elif isinstance(node, tuple):  # a chunker's (word, tag)
            word, label = str(node[0]), str(node[-1])
        elif not isinstance(node, list):
            word, label = str(node), ""
        elif len(node) == 1 and isinstance(node[0], str):
            word, label = node[0], str(node.label())  # type: ignore[attr-defined]
            if label == "-NONE-":
                continue
        else:
            stack.append((str(node.label()), iter(node), []))  # type: ignore[attr-defined]
            continue
        if stack:
            stack[-1][2].append(len(words))
        words.append(sys.intern(unescape(word)))
        labels.append(sys.intern(label))
        parents.append(-1)
    tags = [universal_tag(tag) if word else "" for word, tag in zip(words, labels, strict=True)]
    return Tree(words, parents, tags=None if set(tags) <= {"X", ""} else tags, relations=labels)


def binarise(tree: Tree) -> Tree:
    """Give every phrase two children: `a b c` becomes `a (b c)`; an only child replaces it."""
    children = tree.children()
    if any(tree.words[j] != NO_WORD and below for j, below in enumerate(children)):
        raise InputError(f"{tree.text[:70]!r}: only a constituency tree can be made binary")
    if all(len(below) in (0, 2) for below in children):
        return tree
    origins: list[int] = []  # for each new node, the old node that it copies
    parents: list[int] = []
    made: list[int] = []  # finished subtrees that wait for a parent
    stack = [(tree.root, False)]
    while stack:
        j, ready = stack.pop()
        if not children[j]:
            made.append(len(origins))
            origins.append(j)
            parents.append(-1)
        elif not ready:
            stack += [(j, True), *((k, False) for k in reversed(children[j]))]
        else:
            for _ in children[j][1:]:
                parents[made.pop()] = parents[made.pop()] = len(origins)
                made.append(len(origins))
                origins.append(j)
                parents.append(-1)
    columns = {
        name: [column[j] for j in origins]
        for name in ("words", *ANNOTATIONS)
        if (column := getattr(tree, name)) is not None
    }
    return Tree(parents=parents, **columns)
