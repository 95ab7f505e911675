"""The answer at each node of one tree, and where the wrong ones began. Nothing here recurses.

Shapes: N nodes, C labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from treelstm_np.arrays import Array
from treelstm_np.trees import Tree
from treelstm_np.viz.tree_rows import visible

LONGEST_PHRASE = 200  # characters


@dataclass(frozen=True)
class NodeAnswers:
    """One tree, with the model's answer at each node.

    Attributes:
        tree: The tree as it was given, or the chain that the model made of it.
        labels: The model's C labels.
        probabilities: (N, C) each label's probability at each node.
        truth: Each node's true label, or `None` where that is not known.
        fragments: Which nodes are only part of an expression, as `[MAX 2` is. They are not judged.
    """

    tree: Tree
    labels: Sequence[str]
    probabilities: Array
    truth: Sequence[str | None]
    fragments: Sequence[bool]

    @cached_property
    def answers(self) -> list[str]:
        """Each node's likeliest label."""
        return [self.labels[k] for k in self.probabilities.argmax(axis=1)]

    @cached_property
    def right(self) -> list[bool | None]:
        """Is each node's answer the true one? `None` if the node is not judged."""
        nodes = zip(self.answers, self.truth, self.fragments, strict=True)
        return [None if true is None or skip else answer == true for answer, true, skip in nodes]

    @cached_property
    def origins(self) -> list[int]:
        """The lowest wrong nodes from which every judged node up to the root is wrong too.

        A mistake under a node that is right did no harm, so it is not among them.
        """
        children, wrong = self.tree.children(), []
        waiting, has_wrong_below = [(self.tree.root, -1)], set()
        for j, above in waiting:  # `above` is the nearest wrong ancestor
            if self.right[j] is False:
                wrong.append(j)
                has_wrong_below.add(above)
                above = j
            if not self.right[j]:
                waiting += [(k, above) for k in children[j]]
        return sorted(set(wrong) - has_wrong_below)

    @cached_property
    def top_down(self) -> list[int]:
        """The nodes in pre-order: each one, and then its children's subtrees from the left."""
        children, order, stack = self.tree.children(), [], [self.tree.root]
        while stack:
            order.append(stack.pop())
            stack += reversed(children[order[-1]])
        return order

    @cached_property
    def enclosing(self) -> list[int]:
        """Each node's nearest ancestor that is not a fragment, or -1 for the root."""
        above = list(self.tree.parents)
        for j in self.top_down[1:]:
            if self.fragments[above[j]]:
                above[j] = above[above[j]]
        return above

    @cached_property
    def below(self) -> list[list[int]]:
        """Each node's children, when the fragments are taken out of the tree."""
        below: list[list[int]] = [[] for _ in self.fragments]
        for j in self.top_down[1:]:
            if not self.fragments[j]:
                below[self.enclosing[j]].append(j)
        return below

    @cached_property
    def phrases(self) -> list[str]:
        """The words under each node. A long phrase loses its middle."""
        words, children, phrases = self.tree.words, self.tree.children(), [""] * len(self.tree)
        for j in reversed(self.top_down):
            # Where operators are parents, as in `not (a and b)`, only brackets show their scope.
            parts = {
                k: f"({phrases[k]})" if words[k] and children[k] else phrases[k]
                for k in children[j]
            } | {j: visible(" ".join(words[j].split()))}
            text = " ".join(parts[k] for k in sorted(parts) if parts[k])
            phrases[j] = shorten(text, LONGEST_PHRASE)
        return phrases

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {
            "words": self.tree.words,
            "parents": self.tree.parents,
            "answers": self.answers,
            "probabilities": self.probabilities.tolist(),
            "truth": list(self.truth),
            "right": self.right,
        }


def shorten(text: str, longest: int) -> str:
    """The text, with its middle left out if it is too long."""
    end = longest // 3
    return text if len(text) <= longest else f"{text[: longest - end - 5]} ... {text[-end:]}"
