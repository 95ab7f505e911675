"""Small changes to a dependency tree, which keep its lemmas, tags and arcs in step."""

from collections.abc import Sequence
from typing import NamedTuple

from treelstm_np.trees import ANNOTATIONS, Tree


class Node(NamedTuple):
    """One word of one tree."""

    tree: Tree
    j: int


def new_word(word: str, lemma: str, tag: str, arc: str) -> Node:
    """A word that stands in no sentence yet."""
    return Node(Tree([word], [-1], [lemma], [tag], [arc], [""]), 0)


def replace(tree: Tree, changes: dict[int, Node]) -> Tree:
    """Put other words at some nodes. The arcs stay."""
    nodes = [changes.get(j, Node(tree, j)) for j in range(len(tree))]
    return _build(tree, nodes, tree.parents, tree.relations)


def drop(tree: Tree, top: int) -> Tree:
    """Remove a node and all below it."""
    gone = _below(tree, top)
    return _reorder(tree, [j for j in range(len(tree)) if j not in gone])


def insert(tree: Tree, at: int, node: Node, head: int) -> Tree:
    """Put a word before node `at`, as a child of `head`."""
    nodes = [Node(tree, j) for j in range(len(tree))]
    longer = _build(tree, [*nodes, node], [*tree.parents, head])
    return _reorder(longer, [*range(at), len(tree), *range(at, len(tree))])


def passive(tree: Tree, agent: int, patient: int) -> Tree:
    """The passive of a sentence whose root has these children. The verb keeps its form."""
    n, verb, arcs = len(tree), tree.root, list(tree.relations or ())
    added = [new_word("is", "be", "AUX", "auxpass"), new_word("by", "by", "ADP", "agent")]
    parents = [*tree.parents, verb, verb]
    parents[agent], arcs[agent], arcs[patient] = n + 1, "pobj", "nsubjpass"
    nodes = [*(Node(tree, j) for j in range(n)), *added]
    longer = _build(tree, nodes, parents, [*arcs, "auxpass", "agent"])
    doer, done_to = _below(tree, agent), _below(tree, patient)
    auxiliaries = [j for j in range(verb) if arcs[j] == "aux" and parents[j] == verb]
    gone = {j for auxiliary in auxiliaries for j in _below(tree, auxiliary)}
    rest = [j for j in range(n) if j not in (verb, *doer, *done_to, *gone)]
    return _reorder(longer, [*done_to, n, verb, n + 1, *doer, *rest])


def _below(tree: Tree, top: int) -> list[int]:
    children, nodes = tree.children(), [top]
    for j in nodes:
        nodes += children[j]
    return sorted(nodes)


def _reorder(tree: Tree, order: list[int]) -> Tree:
    parents = [order.index(tree.parents[j]) if tree.parents[j] >= 0 else -1 for j in order]
    return _build(tree, [Node(tree, j) for j in order], parents)


def _build(
    like: Tree, nodes: Sequence[Node], parents: Sequence[int], arcs: Sequence[str] | None = None
) -> Tree:
    """A tree of these nodes, with the annotations that `like` has."""
    columns = {
        name: [(getattr(tree, name) or [""] * len(tree))[j] for tree, j in nodes]
        for name in ("words", *ANNOTATIONS)
        if getattr(like, name) is not None
    }
    return Tree(parents=parents, **columns | ({} if arcs is None else {"relations": list(arcs)}))
