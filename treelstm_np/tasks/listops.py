"""ListOps (Nangia and Bowman 2018): the value of nested operations on lists of digits."""

from collections.abc import Sequence

from treelstm_np.data import listops
from treelstm_np.data.examples import LabelledTree
from treelstm_np.networks.interface import Trees
from treelstm_np.settings import Settings
from treelstm_np.tasks.base import Examples, Task
from treelstm_np.trees import Tree


class ListOps(Task):
    """Only the root's value is a target. The values inside a tree serve `explain` alone."""

    def trees(self, settings: Settings, examples: Examples) -> Trees:
        """An expression's tree is binary already, and to look would take seconds."""
        if settings.trees != "chain" and all(example.kind == self.kind for example in examples):
            return [example.trees for example in examples]
        return super().trees(settings, examples)

    def true_labels(self, example: LabelledTree) -> list[Sequence[str | None]]:
        if example.kind != self.kind:  # some other tree, whose values are not known
            return super().true_labels(example)
        return [[None if value is None else str(value) for value in listops.values(example.tree)]]

    def fragments(self, tree: Tree) -> Sequence[bool]:
        """All but the root and the nodes that a closing bracket completes."""
        whole = {tree.root, *(tree.parents[j] for j, word in enumerate(tree.words) if word == "]")}
        return [j not in whole for j in range(len(tree))]
