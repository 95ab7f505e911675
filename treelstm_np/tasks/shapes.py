"""Give a tree the shape that a binary cell needs."""

from collections import Counter
from collections.abc import Collection

from treelstm_np.data.parsing.brackets import binarise
from treelstm_np.trees import NO_WORD, Tree


def as_binary(tree: Tree, allowed: Collection[int]) -> Tree:
    """The tree itself if each parent has an allowed number of children, and else a binary one."""
    counts = Counter(tree.parents)
    del counts[-1]
    return tree if set(counts.values()) <= set(allowed) else binarise(phrases_from(tree))


def phrases_from(tree: Tree) -> Tree:
    """A phrase tree from a dependency tree: each word with dependents heads a phrase of them."""
    children = tree.children()
    words: list[str] = []
    parents: list[int] = []
    waiting = [(tree.root, -1, True)]  # a node, the phrase above it, and whether to open it up
    while waiting:
        j, above, whole = waiting.pop()
        is_phrase = whole and bool(children[j])
        if is_phrase:
            parts = sorted(children[j] + [j] * (tree.words[j] != NO_WORD))
            waiting += [(k, len(words), k != j) for k in reversed(parts)]
        words.append(NO_WORD if is_phrase else tree.words[j])
        parents.append(above)
    return Tree(words, parents)
