"""ListOps (Nangia and Bowman 2018): the value of nested operations on lists of digits."""

from collections.abc import Sequence

from treelstm_np.data import listops
from treelstm_np.data.examples import LabelledTree
from treelstm_np.tasks.base import Task


class ListOps(Task):
    """Only the root's value is a target. The values inside a tree serve `explain` alone."""

    def true_labels(self, example: LabelledTree) -> list[Sequence[str | None]]:
        return [[None if value is None else str(value) for value in listops.values(example.tree)]]
