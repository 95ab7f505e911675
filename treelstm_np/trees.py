"""`Tree`, one parsed text, and `Forest`, a validated batch of trees as flat integer arrays.

A tree is a list of parents: `parents[j]` is the node above node j, and -1 marks the root.
Nothing here recurses, so a tree may be as deep as memory allows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from numbers import Integral
from typing import Any

import numpy as np

from treelstm_np.arrays import Indices
from treelstm_np.errors import InputError

NO_WORD = ""  # the "word" of a phrase or of a virtual root; its vector is zero
ANNOTATIONS = ("lemmas", "tags", "relations", "entities")


class TreeError(InputError):
    """The parents do not form a tree. `node` lets a reader name the line at fault."""

    def __init__(self, reason: str, node: int | None = None, word: str = NO_WORD) -> None:
        place = "the tree" if node is None else f"node {node}" + (f" ({word!r})" if word else "")
        super().__init__(f"{place} {reason}")
        self.reason, self.node = reason, node


def node_heights(parents: Sequence[int], words: Sequence[str] = ()) -> list[int]:
    """Check that `parents` is one tree, and return each node's distance from its deepest leaf."""

    def refuse(reason: str, node: int) -> TreeError:
        return TreeError(reason, node, words[node] if words else NO_WORD)

    size = len(parents)
    if size == 0:
        raise TreeError("is empty")
    waiting = [0] * size  # children whose height is not yet known
    root = None
    for j, parent in enumerate(parents):
        if type(parent) is not int and not isinstance(parent, Integral):
            raise refuse(f"has a head that is not a whole number: {parent!r}", j)
        if parent == j:
            raise refuse("is its own head", j)
        if not -1 <= parent < size:
            raise refuse(f"has a head out of range: the tree has {size} nodes", j)
        if parent >= 0:
            waiting[parent] += 1
        elif root is None:
            root = j
        else:
            raise refuse("is a second root", j)
    heights = [0] * size
    ready = [j for j in range(size) if not waiting[j]]
    for j in ready:  # the list grows as parents become ready
        if (parent := parents[j]) >= 0:
            heights[parent] = heights[j] + 1  # the tallest child comes last
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    if len(ready) < size:
        raise refuse("is part of a cycle", next(j for j in range(size) if waiting[j]))
    return heights


@dataclass(frozen=True, slots=True, init=False)
class Tree:
    """One parsed text. Node j has the word `words[j]`, and hangs from node `parents[j]`.

    Words stand in reading order, and so do the children of any node. Each annotation is `None` if
    the parser gave none, and otherwise has one string for each node.

    Args:
        words: One for each node. A phrase node, or the root over several sentences, has "".
        parents: For each node, the position of its head, counted from 0. The root has -1.
        lemmas: The dictionary forms of the words.
        tags: Universal parts of speech, such as `NOUN`.
        relations: The label of the arc to the parent, such as `nsubj`, or a phrase's label.
        entities: The type of the name that the word is part of, such as `PERSON`, or "".

    Raises:
        InputError: If the parents do not form one tree, or the lengths differ.

    Examples:
        >>> tree = Tree(["a", "dog", "barks"], [1, 2, -1])
        >>> tree.root, tree.children()
        (2, [[], [0], [1]])
    """

    words: tuple[str, ...]
    parents: tuple[int, ...]
    lemmas: tuple[str, ...] | None
    tags: tuple[str, ...] | None
    relations: tuple[str, ...] | None
    entities: tuple[str, ...] | None
    heights: tuple[int, ...] = field(init=False, repr=False, compare=False)

    def __init__(
        self,
        words: Iterable[str],
        parents: Iterable[int],
        lemmas: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        relations: Iterable[str] | None = None,
        entities: Iterable[str] | None = None,
    ) -> None:
        object.__setattr__(self, "parents", tuple(parents))
        columns = (words, lemmas, tags, relations, entities)
        for name, given in zip(("words", *ANNOTATIONS), columns, strict=True):
            values = None if given is None else tuple(given)
            if values is not None and len(values) != len(self.parents):
                raise TreeError(f"has {len(values)} {name} but {len(self.parents)} heads")
            object.__setattr__(self, name, values)
        object.__setattr__(self, "heights", tuple(node_heights(self.parents, self.words)))

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def root(self) -> int:
        """The one node that has no parent."""
        return self.parents.index(-1)

    @property
    def text(self) -> str:
        """The words, with a space between each two."""
        return " ".join(word for word in self.words if word != NO_WORD)

    def children(self) -> list[list[int]]:
        """The tree read downwards.

        Returns:
            For each node, the positions of its children from left to right.
        """
        return _children(self.parents)

    def subtree(self, top: int) -> Tree:
        """The part of the tree that hangs from one node.

        Args:
            top: That node's position.

        Returns:
            Its words, in the same order, with no annotations.
        """
        children, nodes = self.children(), [top]
        for j in nodes:  # the list grows as it is read
            nodes += children[j]
        new = {j: n for n, j in enumerate(sorted(nodes))}
        return Tree([self.words[j] for j in new], [new.get(self.parents[j], -1) for j in new])

    def _repr_svg_(self) -> str:
        """Jupyter calls this to draw the tree."""
        from treelstm_np.viz.tree_svg import tree_svg

        return tree_svg(self)

    @classmethod
    def unchecked(
        cls, words: tuple[str, ...], parents: tuple[int, ...], heights: tuple[int, ...]
    ) -> Tree:
        """A tree from a reader that has already proved it sound. Nothing is checked here.

        Args:
            words: One for each node.
            parents: For each node, the position of its head. The root has -1.
            heights: For each node, its distance from its deepest leaf.

        Returns:
            The tree, with no annotations.
        """
        tree = cls.__new__(cls)
        for name, values in (("words", words), ("parents", parents), ("heights", heights)):
            object.__setattr__(tree, name, values)
        for name in ANNOTATIONS:
            object.__setattr__(tree, name, None)
        return tree

    @classmethod
    def chain(cls, words: Sequence[str]) -> Tree:
        """The tree that a sequential LSTM walks.

        Args:
            words: In reading order.

        Returns:
            A tree in which each word is the only child of the next.
        """
        return cls(words, [*range(1, len(words)), -1] if words else [])

    @classmethod
    def join(cls, sentences: Sequence[Tree]) -> Tree:
        """One tree for a whole text.

        Args:
            sentences: The text's trees, in order.

        Returns:
            The only sentence, or a root with no word, placed last, over the sentences' roots.

        Raises:
            InputError: If there are no sentences.
        """
        if not sentences:
            raise TreeError("is empty")
        if len(sentences) == 1:
            return sentences[0]
        top = sum(map(len, sentences))
        parents: list[int] = []
        for tree in sentences:
            offset = len(parents)
            parents += [top if parent < 0 else parent + offset for parent in tree.parents]
        columns = {
            name: [*chain.from_iterable(getattr(tree, name) for tree in sentences), NO_WORD]
            for name in ("words", *ANNOTATIONS)
            if all(getattr(tree, name) is not None for tree in sentences)
        }
        return cls(parents=[*parents, -1], **columns)


class Forest:
    """A batch of T trees with N nodes in all, numbered tree after tree.

    It is checked when built and read-only afterwards, so the kernel can trust every index.

    Args:
        trees: `Tree` objects or plain lists of parents, as in `Forest([[2, 2, -1]])`.

    Raises:
        InputError: If there are no trees, or a list of parents is not a tree.

    Attributes:
        parents: (N,) each node's parent, or -1.
        heights: (N,) 0 for a leaf, otherwise one more than the tallest child.
        starts: (T + 1,) tree t owns nodes `starts[t]:starts[t + 1]`.
        roots: (T,) each tree's root.
        words: (N,) the id of each node's word, or `None`. See `with_ids`.
        relations: (N,) the id of each node's relation to its parent, or `None`.
    """

    parents: Indices
    heights: Indices
    starts: Indices
    roots: Indices
    words: Indices | None = None
    relations: Indices | None = None

    def __init__(self, trees: Iterable[Tree | Sequence[int]]) -> None:
        parents: list[Sequence[int]] = []
        heights: list[Sequence[int]] = []
        for t, tree in enumerate(trees):
            try:
                heights.append(tree.heights if isinstance(tree, Tree) else node_heights(tree))
            except TreeError as error:
                raise InputError(f"tree {t}: {error}") from None
            parents.append(tree.parents if isinstance(tree, Tree) else tree)
        if not parents:
            raise InputError("a forest needs at least one tree")
        starts = np.array([0, *accumulate(map(len, parents))], np.intp)
        flat = np.fromiter(chain.from_iterable(parents), np.intp, starts[-1])
        np.add(flat, starts[:-1].repeat(starts[1:] - starts[:-1]), out=flat, where=flat >= 0)
        self._fill(flat, np.fromiter(chain.from_iterable(heights), np.intp, starts[-1]), starts)

    def _fill(self, parents: Indices, heights: Indices, starts: Indices) -> None:
        roots = (parents < 0).nonzero()[0]
        arrays = {"parents": parents, "heights": heights, "starts": starts, "roots": roots}
        for array in arrays.values():
            array.setflags(write=False)
        vars(self).update(arrays)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Forest is read-only: build a new one")

    def __setstate__(self, state: dict[str, Indices]) -> None:
        vars(self).update(words=state.get("words"), relations=state.get("relations"))
        self._fill(state["parents"], state["heights"], state["starts"])  # copies are read-only too

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def order(self) -> Indices:
        """(N,) the nodes sorted by height, so children come before their parents."""
        # NumPy sorts 16-bit integers by radix, which is several times faster.
        keys = self.heights.astype(np.uint16) if self.heights.max() < 2**16 else self.heights
        order = keys.argsort(kind="stable")
        order.setflags(write=False)
        return order

    @cached_property
    def children(self) -> list[list[int]]:
        """For each node, its children from left to right."""
        return _children(self.parents.tolist())

    def with_ids(self, words: Indices | None, relations: Indices | None = None) -> Forest:
        """The same trees, for a cell that asks for its `word` or its children's `relation`.

        Args:
            words: (N,) the id of each node's word.
            relations: (N,) the id of each node's relation to its parent.

        Returns:
            A forest that carries the ids. So does every batch that is selected from it.

        Raises:
            InputError: If there is not one id for each node.
        """
        if any(ids is not None and len(ids) != len(self) for ids in (words, relations)):
            raise InputError(f"the forest has {len(self)} nodes, and needs one id for each")
        forest = Forest.__new__(Forest)
        vars(forest).update(vars(self), words=words, relations=relations)
        return forest

    def without_edges(self) -> Forest:
        """Hide every node's children.

        Returns:
            A forest of the same N nodes, in which each is a tree by itself.
        """
        forest, N = Forest.__new__(Forest), len(self)
        forest._fill(np.full(N, -1, np.intp), np.zeros(N, np.intp), np.arange(N + 1))
        return forest.with_ids(self.words, self.relations)

    def select(self, trees: Indices) -> tuple[Forest, Indices]:
        """Cut a batch out of this forest.

        Args:
            trees: The positions of the trees to take. They may repeat.

        Returns:
            Those trees as a forest of their own, and for each of its nodes the position here.

        Raises:
            InputError: If no tree is chosen.
        """
        if not len(trees):
            raise InputError("a forest needs at least one tree")
        if len(trees) == len(self.roots) and trees.tolist() == list(range(len(trees))):
            return self, np.arange(len(self))  # as when one pair is predicted
        nodes, starts, shift = spans(self.starts, trees)
        parents = self.parents.take(nodes)
        # Whole trees of a valid forest are valid, so they are not checked again.
        forest = Forest.__new__(Forest)
        forest._fill(np.where(parents < 0, -1, parents - shift), self.heights.take(nodes), starts)
        for name in ("words", "relations"):
            if (ids := getattr(self, name)) is not None:
                vars(forest)[name] = ids[nodes]
        return forest, nodes


def spans(starts: Indices, trees: Indices) -> tuple[Indices, Indices, Indices]:
    """Gather some trees' nodes, where tree t owns nodes `starts[t]:starts[t + 1]`.

    Returns:
        The old position of each node, the new starts, and how far each node has moved.
    """
    first = starts[:-1][trees]
    sizes = starts[1:][trees] - first
    new_starts = np.zeros(len(trees) + 1, np.intp)
    sizes.cumsum(out=new_starts[1:])
    shift = (first - new_starts[:-1]).repeat(sizes)
    return np.arange(new_starts[-1]) + shift, new_starts, shift


def chunks(examples: Sequence[Sequence[Tree]], nodes: int) -> Iterator[slice]:
    """Cut examples, each of one tree or two, into slices of about `nodes` nodes."""
    first = total = 0
    for n, trees in enumerate(examples, 1):
        total += sum(map(len, trees))
        if total >= nodes or n == len(examples):
            yield slice(first, n)
            first, total = n, 0


def concatenate(forests: Iterable[Forest], N: int) -> Forest:
    """One forest of all these trees, which have N nodes in all. No part is kept once copied."""
    parents, heights, starts = np.empty(N, np.intp), np.empty(N, np.intp), [np.zeros(1, np.intp)]
    ids: list[Any] = []
    for part in forests:
        if part.words is not None:
            ids.append((part.words, part.relations))
        first = starts[-1][-1]
        nodes = slice(first, first + len(part))
        parents[nodes] = np.where(part.parents < 0, -1, part.parents + first)
        heights[nodes] = part.heights
        starts.append(part.starts[1:] + first)
    if starts[-1][-1] != N:
        raise ValueError(f"the forests have {starts[-1][-1]} nodes, not {N}")
    forest = Forest.__new__(Forest)
    forest._fill(parents, heights, np.concatenate(starts))
    return forest.with_ids(*np.concatenate(ids, axis=1)) if ids else forest


def _children(parents: Sequence[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for k, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(k)
    return children
