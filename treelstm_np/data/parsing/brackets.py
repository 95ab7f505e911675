"""Constituency trees: read from brackets, and made binary.

Words are the leaves. A phrase has `NO_WORD`, its label in `relations`, and stands after its words.
"""

import re
import sys
from collections.abc import Iterable, Iterator

from treelstm_np.data.parsing.conllu import Sentence
from treelstm_np.data.parsing.treebank import universal_tag
from treelstm_np.data.readers.brackets import escape, join_lines, read_tagged
from treelstm_np.errors import InputError
from treelstm_np.trees import ANNOTATIONS, NO_WORD, Tree

# Brackets that were not escaped: as a word and its tag, as in (( (); as a word, as in (-LRB- ();
# or inside a word, as in (CD 3(1)).
_BARE_PAIR = re.compile(r"\(([()]) \1\)")
_BARE_TOKEN = re.compile(r"(\([^\s()]+ )([()])(?=\))")
_BARE_INSIDE = re.compile(r"(?<= )[^\s()]*(?:\([^\s()]+\)[^\s()]*)+(?=[ )])")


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
    text = _protect(text.strip())
    if not re.search(r"\([^\s()]", text):  # no labels: add some, or words are taken for them
        text = f"(X {text.replace('(', '(X ')})" if text[:1] != "(" else text.replace("(", "(X ")
    return phrase_tree(re.sub(r"\(\s+", "(", text), place)


def phrase_tree(text: str, place: str) -> Tree:
    """Read labelled brackets. Traces are dropped, and so is a ROOT that only wraps the sentence."""
    tree, labels = read_tagged(text, place)
    kept: list[int] = []  # the old node of each new one
    parents: list[int] = []
    stands_for: dict[int, int] = {}  # the new node of each old one that has words below it
    for j, below in enumerate(tree.children()):  # children come first
        children = [stands_for[k] for k in below if k in stands_for]
        if len(children) == 1 and labels[j] in ("", "ROOT", "TOP"):
            stands_for[j] = children[0]
        elif children or (not below and labels[j] != "-NONE-"):
            for k in children:
                parents[k] = len(kept)
            stands_for[j] = len(kept)
            kept.append(j)
            parents.append(-1)
    if not kept:
        raise InputError(f"{place}: the tree has no words")
    words, relations = [tree.words[j] for j in kept], [sys.intern(labels[j]) for j in kept]
    tags = [universal_tag(labels[j]) if tree.words[j] else "" for j in kept]
    return Tree(words, parents, tags=None if set(tags) <= {"X", ""} else tags, relations=relations)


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
