"""The stepper: one offline page that walks a tree forward and backward, a line at a time."""

from collections.abc import Sequence

from treelstm_np.errors import InputError
from treelstm_np.trees import Tree
from treelstm_np.viz.layout import layout
from treelstm_np.viz.pages import fill, frame
from treelstm_np.viz.stepper_steps import record
from treelstm_np.viz.tree_rows import label

SAMPLE = Tree(["the", "old", "dog", "chased", "cats"], [2, 2, 3, -1, 3])
MAX_NODES = 200
BROAD = 4  # a tree with more leaves than this gets the full width of the window


def page(tree: Tree | Sequence[int] | None = None, seed: int = 0, *, manual: str = "") -> str:
    """Make the stepper for one tree.

    Args:
        tree: A `Tree`, or each node's parent with -1 for the root. The default is a sample.
        seed: Seeds the random weights and word vectors.
        manual: The address of the manual's page on the stepper, if the page should link to it.

    Returns:
        The HTML of a page that needs no other file.

    Raises:
        InputError: The parents do not form a tree, or it has more than 200 nodes.

    Example:
        >>> page([2, 2, -1]).splitlines()[0]
        '<!DOCTYPE html>'
    """
    tree = SAMPLE if tree is None else tree
    if len(tree) > MAX_NODES:
        raise InputError(f"the tree has {len(tree):,} nodes, and the stepper takes {MAX_NODES}")
    if not isinstance(tree, Tree):
        tree = Tree([f"node {j}" for j in range(len(tree))], tree)
    x, y = layout(tree.parents)
    names = [word or (tree.relations or [""] * len(tree))[j] for j, word in enumerate(tree.words)]
    nodes = [
        {"word": label(names[j] or f"node {j}", 14), "parent": int(parent), "x": x[j], "y": y[j]}
        for j, parent in enumerate(tree.parents)
    ]
    run = record(tree, seed) | {"nodes": nodes}
    return fill("stepper.html", run=run, broad=x.max() + 1 > BROAD, manual=manual)


class Frame(str):
    """HTML that a notebook displays."""

    def _repr_html_(self) -> str:
        return str(self)


def show(tree: Tree | Sequence[int] | None = None, seed: int = 0, height: int = 860) -> Frame:
    """Show the stepper in a notebook, as the last line of a cell.

    Args:
        tree: As for `page`.
        seed: As for `page`.
        height: The frame's height in pixels.

    Returns:
        An HTML `iframe` that holds the page.

    Raises:
        InputError: As for `page`.
    """
    return Frame(frame(page(tree, seed), "The stepper", height))
