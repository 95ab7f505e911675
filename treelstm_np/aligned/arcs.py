"""A dependency tree whose arcs can be moved."""

from collections.abc import Iterable

from treelstm_np.trees import Tree


class Arcs:
    """Each list has one item for each node. Words and lemmas are in lower case."""

    def __init__(self, tree: Tree, arcs: Iterable[str]) -> None:
        self.words = [word.lower() for word in tree.words]
        self.lemmas = [lemma.lower() for lemma in tree.lemmas] if tree.lemmas else self.words
        self.tags = list(tree.tags or ("",) * len(tree))
        self.heads, self.children, self.arcs = list(tree.parents), tree.children(), list(arcs)

    def tree(self, like: Tree) -> Tree:
        """The words of `like`, with these arcs and tags."""
        tags = like.tags and self.tags
        return Tree(like.words, self.heads, like.lemmas, tags, self.arcs, like.entities)

    def word(self, j: int) -> str:
        """The word at j, or "" beyond either end."""
        return self.words[j] if 0 <= j < len(self.words) else ""

    def find(self, j: int, *arcs: str) -> list[int]:
        """Node j's children on these arcs, from left to right."""
        return sorted([k for k in self.children[j] if self.arcs[k] in arcs])

    def attach(self, j: int, head: int, arc: str) -> None:
        """Move node j, with all below it."""
        if self.heads[j] >= 0:
            self.children[self.heads[j]].remove(j)
        if head >= 0:
            self.children[head].append(j)
        self.heads[j], self.arcs[j] = head, arc

    def promote(self, k: int, arc: str) -> None:
        """Child k takes its head's place and other children. The head hangs from k by `arc`."""
        j = self.heads[k]
        self.attach(k, self.heads[j], self.arcs[j])
        for sibling in self.children[j].copy():
            self.attach(sibling, k, self.arcs[sibling])
        self.attach(j, k, arc)
