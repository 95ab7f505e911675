"""ListOps (Nangia and Bowman 2018): the value of nested operations on lists of digits."""

from collections.abc import Sequence

from treelstm_np.data import listops
from treelstm_np.data.examples import LabelledTree
from treelstm_np.networks.interface import Trees
from treelstm_np.settings import Settings
from treelstm_np.tasks.base import Task
from treelstm_np.trees import Tree


class ListOps(Task):
    """Only the root's value is a target. The values inside a tree serve `explain` alone."""

    def reshaped(self, settings: Settings, trees: Trees) -> Trees:
        """An expression's tree is binary already, and to look would take seconds."""
        return super().reshaped(settings, trees) if settings.trees == "chain" else trees

    def true_labels(self, example: LabelledTree) -> list[Sequence[str | None]]:
        return [[None if value is None else str(value) for value in listops.values(example.tree)]]

    def fragments(self, tree: Tree) -> Sequence[bool]:
        """All but the root and the nodes that a closing bracket completes."""
        whole = {tree.root, *(tree.parents[j] for j, word in enumerate(tree.words) if word == "]")}
        return [j not in whole for j in range(len(tree))]
